//! Which engine runs a program, and whose program it is.

use std::{path::Path, sync::Arc};

use crate::{
    Cause, Error, ExecProgram, Remedy, Result, Snapshot,
    engine::Engine,
    inspect::scripts::{self, Language},
    sandbox::{
        Command, Sandbox,
        python::{Packages, PythonMain, PythonProgram},
    },
};

/// The engines as one skill has them.
pub(crate) struct Engines<'a> {
    pub sandbox: &'a Arc<Sandbox>,
    pub skill: &'a Arc<Snapshot>,
    pub packages: Packages<'a>,
    /// The user's home folder.
    pub user: Option<&'a Path>,
}

impl Engines<'_> {
    /// The program, loaded and compiled.
    pub async fn choose(&self, program: ExecProgram) -> Result<Box<dyn Engine>> {
        let main = match program {
            ExecProgram::Module(name) => PythonMain::Module(name),
            ExecProgram::Code(source) => PythonMain::Code(source),
            ExecProgram::File(file) => {
                let (path, found) = self.skill.find(&file)?;
                match scripts::language(path, found.bytes()) {
                    Some(Language::Python) => PythonMain::File(format!("/skill/{path}")),
                    Some(Language::Component) => {
                        return Ok(Box::new(Command::load(self.sandbox, self.skill, path).await?));
                    }
                    Some(Language::Other(name)) => {
                        return Err(self.not_runnable(path, &format!("a cell has no {name}")));
                    }
                    None => return Err(self.not_runnable(path, "it is neither Python nor a component")),
                }
            }
        };
        self.sandbox.python_interpreter().await?;
        let (site, home) = (self.packages.site()?, self.user.map(Into::into));
        Ok(Box::new(PythonProgram { sandbox: self.sandbox.clone(), main, site, home }))
    }

    fn not_runnable(&self, path: &str, why: &str) -> Error {
        Error::invalid(
            Cause::NotRunnable,
            format!("{path} cannot run: {why}, and skillcell runs nothing outside a cell"),
        )
        .remedy(Remedy::Reveal { skill: self.skill.name().to_string() }, |how| {
            format!("after review, {how} gives the agent's own shell a verified copy")
        })
    }

    /// Whether the program is the bundle's, and not something that the caller wrote or chose from Python's library.
    pub fn is_skills_own(&self, program: &ExecProgram, cwd: &Path) -> bool {
        let module = match program {
            ExecProgram::File(_) => return true,
            ExecProgram::Code(_) => return false,
            ExecProgram::Module(name) => name,
        };
        // The library wins over some of the bundle's folders, and `timeit` or `pdb` would run any code.
        let package = module.split('.').next().unwrap_or_default();
        if self.packages.modules().is_none_or(|library| library.iter().any(|name| name == package)) {
            return false;
        }
        let path = module.replace('.', "/");
        let searched = [cwd.strip_prefix("/skill").unwrap_or("".as_ref()), "".as_ref(), "scripts".as_ref()];
        searched.iter().any(|folder| {
            let files = [format!("{path}.py"), format!("{path}/__main__.py")];
            files.iter().any(|file| self.skill.file(&folder.join(file).to_string_lossy()).is_some())
        })
    }
}
