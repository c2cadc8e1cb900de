//! Reviewing one skill, or all of a repository's.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use serde_json::json;

use crate::{
    Cause, Error, Host, Inspection, Result, Skipped, Snapshot,
    base::{disk, parallel},
    bundle::{SKILL_FILES, link_error},
    catalog::walk,
    cli::{
        common::Common,
        gate::{self, GateFlags},
        output, sarif,
    },
};

#[derive(clap::Args)]
pub(super) struct Inspect {
    /// Skills by name, their folders, or folders of them. With a `/`, it is a path
    #[arg(required = true, value_name = "SKILL|PATH")]
    subjects: Vec<String>,
    #[command(flatten)]
    gate: GateFlags,
    /// Accept all that is found in these skills now
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// Write the findings here as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

#[derive(Default)]
struct Reviewed {
    skills: Vec<Inspection>,
    skipped: Vec<Skipped>,
    /// A folder of skills was among the subjects.
    has_searched: bool,
}

impl Inspect {
    pub fn run(self, common: &Common) -> Result<u8> {
        let host = common.host()?;
        let Reviewed { skills, skipped, has_searched } = self.review(&host)?;
        if let Some(file) = self.gate.baseline.as_ref().filter(|_| self.update_baseline) {
            gate::accept(without_link(file, &host)?, &skills)?;
        }
        let gate = self.gate.open(&skills)?;
        if let Some(file) = &self.sarif {
            let log = format!("{:#}\n", sarif::log(&skills, &skipped, &gate, host.project()));
            std::fs::write(without_link(file, &host)?, log).map_err(|error| Error::unwritable(file, error))?;
        }
        match (&skills[..], &skipped[..]) {
            ([], [only]) if !has_searched => return Err(only.error.clone()),
            ([only], []) if !has_searched => output::either(common.json, only, || only.to_string())?,
            _ => output::either(common.json, &json!({"skills": skills, "skipped": skipped}), || {
                skills.iter().map(Inspection::to_string).collect::<Vec<_>>().join("\n")
            })?,
        };
        // A skill that was not read may hold anything.
        skipped.iter().for_each(|skipped| output::note("invalid", &skipped.with_place()));
        let accepted =
            skills.iter().flat_map(|skill| &skill.findings).filter(|finding| gate.has_accepted(finding)).count();
        if accepted > 0 {
            output::note("note", &format!("the baseline accepts {accepted} of these findings"));
        }
        Ok(match gate.check(&skills) {
            Err(refusal) => output::error(&refusal),
            Ok(()) if skipped.is_empty() => 0,
            Ok(()) => 2,
        })
    }

    fn review(&self, host: &Host) -> Result<Reviewed> {
        let (mut reviewed, mut folders) = (Reviewed::default(), BTreeSet::new());
        for subject in &self.subjects {
            // In a gate, a folder of the repository must not be passed over for an installed skill of its name.
            let is_folder = || Path::new(subject).is_dir();
            match (!subject.contains('/')).then(|| host.snapshot(subject)) {
                Some(Ok(_)) if self.gate.is_set() && is_folder() => folders.extend(search(subject, &mut reviewed)?),
                Some(Ok(skill)) => reviewed.skills.push(host.inspect(&skill)?),
                Some(Err(error)) if !is_folder() => return Err(error),
                _ => folders.extend(search(subject, &mut reviewed)?),
            }
        }
        let read: Vec<_> = folders.into_iter().map(|folder| (folder, OnceLock::new())).collect();
        let inspect = |folder: &Path| host.inspect(&Snapshot::read(folder)?);
        parallel::for_each_slow(&read, |(folder, slot)| _ = slot.set(inspect(folder)));
        for (folder, read) in read.into_iter().filter_map(|(folder, slot)| Some((folder, slot.into_inner()?))) {
            match read {
                Ok(inspection) => reviewed.skills.push(inspection),
                Err(error) => reviewed.skipped.push(Skipped::new(folder.display(), &error)),
            }
        }
        Ok(reviewed)
    }
}

/// The repository under review could have put a link there, to a file outside it.
fn without_link<'a>(file: &'a Path, host: &Host) -> Result<&'a Path> {
    let path = disk::tidy(&disk::absolute(file)?);
    let in_project = |part: &&Path| part.starts_with(host.project());
    match path.ancestors().take_while(in_project).find(|part| part.is_symlink()) {
        Some(link) => {
            Err(Error::invalid(Cause::Symlink, format!("{} is a link, and is not written through", link.display()))
                .hint("remove it, or name another file"))
        }
        None => Ok(file),
    }
}

/// The folders of the skills at or below a path.
fn search(subject: &str, reviewed: &mut Reviewed) -> Result<Vec<PathBuf>> {
    let path = disk::absolute(subject.as_ref())?;
    let is_skill_file = SKILL_FILES.iter().any(|file| path.ends_with(file));
    let top = disk::resolve(path.parent().filter(|_| is_skill_file).unwrap_or(&path));
    if !top.is_dir() {
        return Ok(vec![top]);
    }
    let found = walk::walk_for_review(&top);
    if found.skills.is_empty() && found.faults.is_empty() && found.links.is_empty() {
        return Err(Error::invalid(Cause::NoSkillFile, format!("there is no SKILL.md in or below {}", top.display()))
            .hint("name a skill's folder, or a folder of skills"));
    }
    reviewed.has_searched |= found.skills != [top];
    // Repositories link one copy of a skill into each agent's folder.
    let is_covered = |link: &&PathBuf| {
        link.canonicalize().is_ok_and(|target| found.skills.contains(&target) || found.folders.contains(&target))
    };
    let links = found.links.iter().filter(|link| !is_covered(link)).map(|link| (link.clone(), link_error(link)));
    let faults = links.chain(found.faults.iter().cloned());
    reviewed.skipped.extend(faults.map(|(path, error)| Skipped::new(path.display(), &error)));
    Ok(found.skills)
}
