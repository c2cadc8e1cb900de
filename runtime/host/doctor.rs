//! What works on this machine, and how to get the rest.

use serde::Serialize;

use crate::{
    Host, Remedy, Result, broker::machine::Machine, native, provision::packages, sandbox::python::Installation,
};

/// Those that skills use most, each with where to get it.
const PROGRAMS: [(&str, &str); 7] = [
    ("python3", "python3"),
    ("node", "nodejs"),
    ("git", "git"),
    ("curl", "curl"),
    ("soffice", "libreoffice"),
    ("pdftoppm", "poppler-utils"),
    ("pandoc", "pandoc"),
];

/// One line of [`Host::doctor`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub name: String,
    pub works: bool,
    pub detail: String,
    pub fix: Option<String>,
}

impl Check {
    /// The error is what is wrong, and its fix.
    fn new(name: &str, state: Result<String, (String, String)>) -> Self {
        match state {
            Ok(detail) => Self { name: name.into(), works: true, detail, fix: None },
            Err((detail, fix)) => Self { name: name.into(), works: false, detail, fix: Some(fix) },
        }
    }
}

impl Host {
    /// It makes a native cell, to see whether it can.
    pub async fn doctor(&self) -> Result<Vec<Check>> {
        let in_words = |error: crate::Error| (error.message, error.hint.unwrap_or_default());
        let shell = self.prepare_shell().await.map(|()| "components and the shell run".into());
        let python = Installation::within(&self.home().store).digest().map(|_| "set up, with its packages".into());
        let native = self.run_bare_cell(&["true"], None).await.map(|_| match native::has_cgroup() {
            true => "it can be made, and a cgroup holds its limits".into(),
            false => "it can be made; with no cgroup to use, memory and processes are only watched".into(),
        });
        let has_native = native.is_ok();
        let reveal = Remedy::Reveal { skill: "SKILL".into() };
        let or_reveal = |(why, fix)| {
            (why, format!("{fix}. Failing that, {reveal} leaves a skill to the agent's own shell, unconfined"))
        };
        let mut checks = vec![
            Check::new("WebAssembly", shell.map_err(in_words)),
            Check::new("Python in WebAssembly", python.map_err(in_words)),
            Check::new("native cell", native.map_err(in_words).map_err(or_reveal)),
            Check::new("packages from PyPI", packages::python_installer().map_err(in_words)),
        ];
        let machine = Machine::new(&self.0.runtime.native.surroundings, &self.world().authority()?.session_grant());
        let program = |name: &str, package: &str| {
            let missing = || ("not on PATH".into(), format!("install {package}, if a skill needs it"));
            machine.find(name).map(|path| path.display().to_string()).ok_or_else(missing)
        };
        checks.push(Check::new("packages from npm", program("npm", "npm")));
        if has_native {
            checks.extend(PROGRAMS.map(|(name, package)| Check::new(name, program(name, package))));
        }
        Ok(checks)
    }
}
