//! Running a skill's script or plain component.

use std::path::Path;

use crate::{
    Audience, CallOptions, Denial, Error, ExecInput, ExecOutput, ExecProgram, Grant, Result, Session, Snapshot,
    ToolDefinition,
    base::disk,
    inspect::scripts::{self, Language},
    sandbox::{self, Export, Launch, Streams},
    terms::full_name,
    tools::gate::{self, Job},
};

const EXITED: &str = "exit-code";

/// One run of a program of a skill's.
#[non_exhaustive]
pub struct Exec {
    pub skill: String,
    pub program: ExecProgram,
    pub args: Vec<String>,
    /// A path in the cell, such as `/skill`. By default, the session's.
    pub cwd: Option<String>,
    pub stdin: ExecInput,
    pub output: ExecOutput,
    /// A file, which the grant must allow writing, that takes standard output if the program succeeds.
    pub stdout_to: Option<String>,
    /// Python writes its output at once, as it does to a terminal.
    pub unbuffered: bool,
    pub options: CallOptions,
}

impl Exec {
    pub fn new(skill: impl Into<String>, program: ExecProgram) -> Self {
        let (args, cwd, stdin, output, stdout_to, unbuffered, options) = Default::default();
        Self { skill: skill.into(), program, args, cwd, stdin, output, stdout_to, unbuffered, options }
    }

    /// A script or component, by its path in the bundle.
    pub fn file(skill: impl Into<String>, file: impl Into<String>) -> Self {
        Self::new(skill, ExecProgram::File(file.into()))
    }

    pub fn args(mut self, args: impl IntoIterator<Item: Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }
}

/// How a run ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct ExecOutcome {
    /// The program's own, or 125 if there is an `error`.
    pub exit_code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Why the program could not start or finish.
    pub error: Option<Error>,
    pub denials: Vec<Denial>,
    /// Likely causes of a failure.
    pub hints: Vec<String>,
}

impl ExecOutcome {
    pub const OWN_FAILURE: i32 = 125;

    pub(crate) fn failed(error: Error) -> Self {
        Self { exit_code: Self::OWN_FAILURE, error: Some(error), ..Self::default() }
    }
}

impl Session {
    /// Run a Python script or a `wasi:cli/run` component in a fresh cell. The policy knows it as `<skill>__exec`.
    pub async fn exec(&self, exec: Exec) -> ExecOutcome {
        self.try_exec(exec).await.unwrap_or_else(ExecOutcome::failed)
    }

    async fn try_exec(&self, exec: Exec) -> Result<ExecOutcome> {
        let Exec { skill, mut program, args, cwd, stdin, output, stdout_to, unbuffered, options } = exec;
        let ((view, caller), sandbox) = (self.as_caller(options)?, &self.host.0.runtime.sandbox);
        let (found, skill) = view.open_for("exec", &skill, self.terms.audience)?;
        let cwd = disk::tidy(&self.terms.cwd.join(cwd.unwrap_or_default()));
        let own = view.grant(skill)?;
        let grant = match self.terms.audience == Audience::Operator || self.is_skills_own(skill, &program, &cwd) {
            true => own.clone(),
            false => view.world.authority()?.grant_for_commands(skill)?.under(&view.ceiling),
        };
        let mut hints = bundle_only_arguments(skill, &args, &cwd);
        hints.extend(rule_withheld(skill, &own, &grant));
        let job =
            Job { event: "exec", name: full_name(skill.name(), "exec").into(), skill: Some(skill.clone()), grant };
        let (cwd, streams) = (cwd.to_string_lossy().into_owned(), Streams::new(stdin, output, stdout_to.is_some()));
        let (name, input_limit, site) = (job.name.clone(), job.grant.limits().input, self.host.site_packages(skill));
        let admit = async {
            gate::permit(&caller, ToolDefinition::default().facts(&name, false))?;
            let code = if let ExecProgram::Code(code) = &program { code.len() } else { 0 };
            gate::check_size(streams.input_len() + code + args.iter().map(String::len).sum::<usize>(), input_limit)?;
            let (first, component) = match &mut program {
                ExecProgram::Module(_) => ("-m".into(), None),
                ExecProgram::Code(_) => ("-c".into(), None),
                ExecProgram::File(file) => {
                    let (path, is_component) = runnable(skill, file)?;
                    let component = if is_component {
                        Some(sandbox.bundled_program(skill, path, Export::Run).await?)
                    } else {
                        None
                    };
                    *file = format!("/skill/{path}");
                    (file.clone(), component)
                }
            };
            if component.is_none() {
                sandbox.python_engine().await?;
            }
            Ok((first, component, program))
        };
        let run = gate::pass(&caller, job, admit, async |call, (first, component, program)| {
            let save = stdout_to.as_ref().map(|path| sandbox::save_output(call, &cwd, path)).transpose()?;
            let args = [first].into_iter().chain(args.iter().cloned()).collect();
            let mut launch = Launch { args, cwd: Some(cwd.clone()), streams: streams.clone(), ..Launch::default() };
            let code = match component {
                Some(component) => sandbox::run_command(sandbox, &component, call, launch).await?,
                None => {
                    launch.env.extend(
                        self.host.0.settings.user.as_ref().map(|user| ("HOME".into(), user.to_string_lossy().into())),
                    );
                    launch.env.extend(unbuffered.then(|| ("PYTHONUNBUFFERED".into(), "1".into())));
                    sandbox.run_python(call, program, site.clone().transpose()?.as_deref(), launch).await?
                }
            };
            if code != 0 {
                // A failure to the audit log, and the program's own answer to the caller.
                return Err(Error::failed(EXITED, "the program failed").partial(code.into()));
            }
            save.map_or(Ok(()), |save| save(&streams.take_stdout())).map(|()| 0)
        });
        let result = run.await.or_else(|error| {
            match error.partial.as_ref().and_then(|code| code.as_i64()).filter(|_| error.code == EXITED) {
                Some(code) => Ok(code as i32),
                None => Err(view.without_place(error, found, self.terms.audience)),
            }
        });
        // A reader that has stopped reading may be why the time ran out.
        let patience = if result.is_ok() {
            std::time::Duration::from_secs(1 << 24)
        } else {
            std::time::Duration::from_millis(200)
        };
        let _ = tokio::time::timeout(patience, streams.drain()).await;
        let [stdout, stderr] = streams.take_captured();
        let ended =
            result.map_or_else(ExecOutcome::failed, |exit_code| ExecOutcome { exit_code, ..ExecOutcome::default() });
        let hints = if ended.exit_code == 0 { Vec::new() } else { hints };
        Ok(ExecOutcome { stdout, stderr, denials: caller.record(std::mem::take).denials, hints, ..ended })
    }

    /// Whether the program is the bundle's, and not something that the caller wrote or chose from Python's library.
    fn is_skills_own(&self, skill: &Snapshot, program: &ExecProgram, cwd: &Path) -> bool {
        let module = match program {
            ExecProgram::File(_) => return true,
            ExecProgram::Code(_) => return false,
            ExecProgram::Module(name) => name,
        };
        // The library wins over some of the bundle's folders, and `timeit` or `pdb` would run any code.
        let package = module.split('.').next().unwrap_or_default();
        if self.host.python_modules(skill).is_none_or(|library| library.iter().any(|name| name == package)) {
            return false;
        }
        let path = module.replace('.', "/");
        let searched = [cwd.strip_prefix("/skill").unwrap_or("".as_ref()), "".as_ref(), "scripts".as_ref()];
        searched.iter().any(|folder| {
            let files = [format!("{path}.py"), format!("{path}/__main__.py")];
            files.iter().any(|file| skill.file(&folder.join(file).to_string_lossy()).is_some())
        })
    }
}

/// A missing variable or a lower limit causes no refusal, so a failure has to name the rule that did not hold.
fn rule_withheld(skill: &Snapshot, own: &Grant, used: &Grant) -> Option<String> {
    if own.is(used) {
        return None;
    }
    let (own, used) = (own.summary(), used.summary());
    let differs = own.env != used.env || own.secrets != used.secrets || own.limits != used.limits;
    differs.then(|| {
        format!(
            "a model's code gets none of the variables, secrets and limits in the skill's rule; the operator can \
             change that with `skillcell allow {} --commands`",
            skill.name()
        )
    })
}

/// The file's path in the bundle, and whether it is a component rather than Python.
fn runnable<'a>(skill: &'a Snapshot, file: &str) -> Result<(&'a str, bool)> {
    let (path, found) = skill.find(file)?;
    let why = match scripts::language(path, found.bytes()) {
        Some(Language::Other(language)) => format!("a cell has no {language}"),
        Some(language) => return Ok((path, language == Language::Component)),
        None => "it is neither Python nor a component".into(),
    };
    Err(Error::invalid("not-runnable", format!("{path} cannot run: {why}, and skillcell runs nothing outside a cell"))
        .hint(format!(
            "after review, `skillcell allow {} --reveal` gives the agent's own shell a verified copy",
            skill.name()
        )))
}

fn bundle_only_arguments(skill: &Snapshot, args: &[String], cwd: &Path) -> Vec<String> {
    let paths =
        args.iter().map(|arg| arg.rsplit('=').next().unwrap_or(arg).trim_start_matches("./").trim_end_matches('/'));
    let in_bundle =
        |path: &&str| !path.is_empty() && (skill.file(path).is_some() || skill.below(path).next().is_some());
    let only_there = paths.filter(in_bundle).filter(|path| !cwd.starts_with("/skill") && !cwd.join(path).exists());
    only_there
        .take(3)
        .map(|path| {
            format!("`{path}` is in the skill, not the working directory: pass /skill/{path}, or run with cwd /skill")
        })
        .collect()
}
