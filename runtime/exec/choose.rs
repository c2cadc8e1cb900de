//! What a request runs first, and whose program that is.

use std::path::Path;

use crate::{
    Cause, Error, ExecProgram, Result,
    base::{disk, text},
    exec::{
        Engines, one_call,
        runnable::{Kind, Runnable},
    },
    inspect::scripts::{self, Language},
    sandbox::python::PythonMain,
    terms::programs::Provider,
};

impl Engines {
    pub(super) fn first(&self, program: ExecProgram, args: Vec<String>, cwd: &Path) -> Result<Runnable> {
        Ok(match program {
            ExecProgram::File(file) => self.bundled(&file, args)?,
            ExecProgram::Module(name) => Runnable::python(PythonMain::Module(name), args),
            ExecProgram::Code(source) => Runnable::python(PythonMain::Code(source), args),
            // No shell reads such a line, so none can read more into it than we did.
            ExecProgram::Command(line) => self.own_call(&line, cwd).unwrap_or_else(|| Runnable {
                kind: Kind::Shell { provider: Provider::Bash, name: "bash".into() },
                args: ["-c", "--", &line, "bash"].into_iter().map(String::from).chain(args).collect(),
            }),
        })
    }

    /// Instructions name a script by its path in the bundle, as in `python scripts/x.py`. If a line is one such call, and
    /// the working directory has nothing of that name, this is the line with the path in the cell.
    pub fn with_script_in_bundle(&self, line: &str, cwd: &Path) -> Option<String> {
        let mut words = one_call::words(line).filter(|_| self.own_call(line, cwd).is_none())?;
        let is_program_name = |place: usize| place == 0 && !words[0].contains('/');
        let is_script = |place: &usize| {
            !is_program_name(*place) && self.skill.file(words[*place].trim_start_matches("./")).is_some()
        };
        let place = (0..words.len()).find(is_script).filter(|place| !cwd.join(&words[*place]).exists())?;
        words[place] = format!("/skill/{}", words[place].trim_start_matches("./"));
        let line = text::shell_line(&words);
        self.own_call(&line, cwd).map(|_| line)
    }

    /// Whether the program is the bundle's, and not something that the caller wrote or chose from Python's library.
    pub fn is_skills_own(&self, program: &ExecProgram, cwd: &Path) -> bool {
        match program {
            ExecProgram::File(_) => true,
            ExecProgram::Module(name) => self.is_own_module(name, cwd),
            ExecProgram::Code(_) => false,
            ExecProgram::Command(line) => self.own_call(line, cwd).is_some(),
        }
    }

    /// It tells which of the bundle's scripts runs, and nothing of what a caller wrote.
    pub fn name_for_log(&self, program: &ExecProgram, cwd: &Path) -> String {
        let in_bundle = |path: &str| self.skill.find(path).ok().map(|(path, _)| path.to_string());
        let module = |name: &str| format!("-m {}", text::plain_name(name));
        let of_call = |call: Runnable| match &call.kind {
            Kind::Component(path) => Some(path.clone()),
            Kind::Python { main: PythonMain::Module(name), .. } => Some(module(name)),
            _ => call.words()?.iter().find_map(|word| in_bundle(word.strip_prefix("/skill/")?)),
        };
        match program {
            ExecProgram::File(file) => in_bundle(file).unwrap_or_else(|| "file".into()),
            ExecProgram::Module(name) => module(name),
            ExecProgram::Code(_) => "code".into(),
            ExecProgram::Command(line) => {
                self.own_call(line, cwd).and_then(of_call).unwrap_or_else(|| "command".into())
            }
        }
    }

    fn bundled(&self, file: &str, args: Vec<String>) -> Result<Runnable> {
        let (path, found) = self.skill.find(file)?;
        let in_cell = format!("/skill/{path}");
        let bytes = found.bytes();
        Ok(match scripts::language(path, bytes) {
            Some(Language::Python) => Runnable::python(PythonMain::File(in_cell), args),
            Some(Language::Component) => Runnable { kind: Kind::Component(path.to_string()), args },
            Some(Language::Other { program }) if !bytes.starts_with(b"#!") => {
                Runnable { kind: Kind::Machine(program.into()), args: [vec![in_cell], args].concat() }
            }
            None if bytes.starts_with(b"\x7fELF") => Runnable { kind: Kind::Machine(in_cell), args },
            None if !bytes.starts_with(b"#!") => {
                let message = format!("{path} cannot run: it is no script, program or component");
                return Err(Error::invalid(Cause::NotRunnable, message));
            }
            _ => Runnable::any_script(&in_cell, bytes, &args),
        })
    }

    /// A command line that is just one call of a bundled script is that script.
    fn own_call(&self, line: &str, cwd: &Path) -> Option<Runnable> {
        let mut args = one_call::words(line)?;
        let name = args.remove(0);
        let bundled = |path: &str| {
            let path = disk::tidy(&cwd.join(path)).strip_prefix("/skill").ok()?.to_str()?.to_owned();
            let bytes = self.skill.file(&path)?.bytes();
            Some((scripts::language(&path, bytes)?, path, bytes))
        };
        // A script gets the path that was checked: the caller's spelling of it could steer what it does with `$0`.
        let in_cell = |path: &str| format!("/skill/{path}");
        if name.contains('/') {
            return match bundled(&name)? {
                (Language::Component, path, _) => Some(Runnable { kind: Kind::Component(path), args }),
                (_, path, bytes) if bytes.starts_with(b"#!") => {
                    Some(Runnable::any_script(&in_cell(&path), bytes, &args))
                }
                _ => None,
            };
        }
        if let Some((Language::Other { program }, path, _)) = args.first().and_then(|script| bundled(script))
            && program == name
        {
            args[0] = in_cell(&path);
            return Some(Runnable { kind: Kind::Machine(name), args });
        }
        let mut runnable = Runnable::built_in(&name, args)?;
        let (script, wanted) = match &mut runnable.kind {
            Kind::Python { main: PythonMain::Module(module), .. } => {
                return self.is_own_module(module, cwd).then_some(runnable);
            }
            Kind::Python { main: PythonMain::File(path), .. } => (path, Language::Python),
            Kind::Shell { name, .. } if name == "bash" || name == "sh" => {
                (runnable.args.first_mut().filter(|path| !path.starts_with(['-', '+']))?, Language::Shell)
            }
            _ => return None,
        };
        let (_, path, _) = bundled(script).filter(|(language, ..)| *language == wanted)?;
        *script = in_cell(&path);
        Some(runnable)
    }

    fn is_own_module(&self, module: &str, cwd: &Path) -> bool {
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
