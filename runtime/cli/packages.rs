//! Choosing and pinning a skill's packages, for `allow`.

use std::io::IsTerminal;

use crate::{
    Cause, Error, Host, Package, PinnedPackages, Proposed, Result, Snapshot,
    cli::{common::block_on, output, progress::Spinner},
};

/// Show what the bundle seems to need, and give what the operator takes of it.
pub(super) fn choose(proposed: Vec<Proposed>, yes: bool) -> Result<Vec<Package>> {
    for Proposed { package, source, is_guess } in &proposed {
        output::note(
            "package",
            &format!("{package} ({} {source})", if *is_guess { "a guess, from" } else { "named in" }),
        );
    }
    if !yes && !proposed.is_empty() && !std::io::stdin().is_terminal() {
        return Err(Error::invalid(Cause::Usage, "there is no terminal at which to ask about these packages")
            .hint("add `--yes` to take them all, or name each with `--package`"));
    }
    let question = "Download and pin these? [y]es, [n]o, or ask about [e]ach:";
    let answer = if yes || proposed.is_empty() { "y".into() } else { output::ask(question)?.to_lowercase() };
    let mut chosen = Vec::new();
    for Proposed { package, .. } in proposed {
        if ["y", "yes"].contains(&&*answer)
            || (["e", "each"].contains(&&*answer) && output::confirm(&format!("{package}?"))?)
        {
            chosen.push(package);
        }
    }
    Ok(chosen)
}

pub(super) fn pin(
    host: &Host,
    skill: &Snapshot,
    wanted: &[Package],
    chosen: &[Package],
    has_native: bool,
) -> Result<PinnedPackages> {
    let spinner = Spinner::start("Downloading packages");
    let pinning = block_on(host, host.pin_packages(skill, wanted, chosen))??;
    drop(spinner);
    for (package, why) in &pinning.skipped {
        output::note("skipped", &format!("{package}: {why}"));
    }
    let versions: Vec<_> = pinning.packages.pinned.iter().filter_map(|pin| pin.split(' ').next()).collect();
    output::note("pinned", &versions.join(", "));
    for (package, why) in &pinning.native_only {
        match has_native {
            true => output::note("note", &format!("{package} works only in a native cell: {why}")),
            false => {
                output::note("warning", &format!("{package} needs `skillcell allow {} --native`: {why}", skill.name()))
            }
        }
    }
    if let Some(why) = &pinning.unbuilt {
        output::note(
            "warning",
            &format!("npm's install scripts, which run in a cell with no network, did not finish: {why}"),
        );
    }
    Ok(pinning.packages)
}
