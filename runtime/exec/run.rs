use std::{path::Path, sync::Arc, time::Duration};

use crate::{
    Call, Cause, Error, Exec, ExecInput, ExecOutcome, ExecProgram, Grant, Outcome, Result, ToolDefinition,
    broker::{files::Files, time_zone::TimeZone},
    engine::{Channels, Family, Input, Launch, Loaded, Output, Stream},
    exec::{Engines, hints, runnable::Kind},
    terms::{full_name, programs},
    tools::gate::{self, Job},
};

/// After a failure. A reader that has stopped reading may be why the time ran out.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// All that one run needs from the host.
pub(crate) struct Runner<'a> {
    pub caller: Call,
    pub cwd: &'a Path,
    /// The user's home folder.
    pub user: Option<&'a Path>,
    /// What the skill's own code may do.
    pub skills_grant: Grant,
    /// What this program may do.
    pub grant: Grant,
}

/// To the audit log, an exit code other than 0 is a failure. To the caller it is the program's own answer.
enum Failure {
    Exited(i32),
    Stopped(Error),
}

impl Runner<'_> {
    pub async fn run(self, engines: Engines, exec: Exec) -> ExecOutcome {
        let mut hints = hints::about_request(&engines.skill, &exec, self.cwd);
        hints.extend(hints::rule_withheld(&engines.skill, &self.skills_grant, &self.grant));
        let (input_size, output) = (input_size(&exec), Output::new(exec.output, exec.stdout_to.is_some()));
        let launch = Launch {
            args: exec.args,
            cwd: Some(self.cwd.to_string_lossy().into()),
            channels: Channels::standard(Input::from(exec.stdin).marked_as_device(exec.stdin_is_device), &output),
            unbuffered: exec.unbuffered,
            ..Launch::default()
        };
        let saving = exec.stdout_to.as_deref().map(|path| (path, output.clone()));
        let ended = self.pass_gate(engines, exec.program, input_size, launch, saving).await;
        let (exit_code, error) = match finish_output(&output, ended).await {
            Ok(()) => (0, None),
            Err(Failure::Exited(code)) => (code, None),
            Err(Failure::Stopped(error)) => (ExecOutcome::OWN_FAILURE, Some(error)),
        };
        let Outcome { denials, suggestions, minor_suggestions, changes, .. } =
            self.caller.finish(Ok(serde_json::Value::Null));
        if exit_code == 0 {
            hints.clear();
        }
        hints.extend(suggestions);
        let (stdout, stderr) = (output.take(Stream::Stdout), output.take(Stream::Stderr));
        ExecOutcome { exit_code, stdout, stderr, error, denials, hints, changes, minor_hints: minor_suggestions }
    }

    async fn pass_gate(
        &self,
        engines: Engines,
        program: ExecProgram,
        input_size: usize,
        launch: Launch,
        saving: Option<(&str, Output)>,
    ) -> Result<(), Failure> {
        let name = full_name(engines.skill.name(), "exec");
        let skill = Some(engines.skill.clone());
        let job = Job { event: "exec", name: name.as_str().into(), skill, grant: self.grant.clone() };
        let admit = async {
            gate::permit(&self.caller, ToolDefinition::default().facts(&name, false))?;
            gate::check_size(input_size, self.grant.limits().input)?;
            self.load_first(engines, program, launch).await
        };
        let mut exit_code = None;
        let passed =
            gate::pass(&self.caller, job, admit, async |call, first| match first.run_and_save(call, saving).await? {
                0 => Ok(()),
                code => {
                    exit_code = Some(code);
                    Err(Error::failed(Cause::ExitCode, "the program failed"))
                }
            });
        passed.await.map_err(|error| exit_code.map_or(Failure::Stopped(error), Failure::Exited))
    }

    async fn load_first(&self, engines: Engines, program: ExecProgram, mut launch: Launch) -> Result<First> {
        let runnable = engines.first(program, std::mem::take(&mut launch.args), self.cwd)?;
        if !matches!(runnable.kind, Kind::Component(_)) {
            launch.env.extend(self.user.map(|home| ("HOME".into(), home.to_string_lossy().into())));
        }
        if matches!(runnable.kind, Kind::Shell { .. }) {
            launch.env.extend(shell_variables());
            // Compiling is not the call's own time.
            engines.sandbox.prepare_shell().await?;
        }
        let loaded = engines.load_runnable(runnable, false).await?;
        Ok(First { family: Family::new(engines), loaded, launch })
    }
}

fn shell_variables() -> Vec<(String, String)> {
    let mut variables = vec![("PATH".into(), programs::SEARCH_PATH.into()), ("LANG".into(), "C.UTF-8".into())];
    // Any other zone is the cell's `/etc/localtime`.
    if let Some(TimeZone::Named(rule)) = std::env::var_os("TZ").and_then(|_| TimeZone::of_user()) {
        variables.push(("TZ".into(), rule));
    }
    variables
}

/// A call's first program, ready to run.
struct First {
    family: Arc<Family>,
    loaded: Loaded,
    launch: Launch,
}

impl First {
    /// `saving` is the file that takes standard output, and where that is captured until then.
    async fn run_and_save(self, call: &Call, saving: Option<(&str, Output)>) -> Result<i32> {
        let cwd = self.launch.cwd.clone();
        let running = self.family.run(call, &*self.loaded.engine, Launch { args: self.loaded.args, ..self.launch });
        let Some((path, output)) = saving else { return running.await };
        let files = Files::new(call, cwd, Vec::new(), None);
        let path = files.output_path(path)?;
        let exit_code = running.await?;
        if exit_code == 0 {
            let _if_abandoned = files.stop_guard();
            crate::tools::aside(move || files.save_output(&path, &output.take(Stream::Stdout))).await?;
        }
        Ok(exit_code)
    }
}

/// Output that could not be written makes a failure of the run, whatever the program made of it.
async fn finish_output(output: &Output, ended: Result<(), Failure>) -> Result<(), Failure> {
    if let Err(Failure::Stopped(stop)) = ended {
        return Err(Failure::Stopped(match tokio::time::timeout(LAST_OUTPUT, output.drain()).await {
            // Many programs crash when they cannot write.
            Ok(Err(unwritten)) if stop.kind == crate::ErrorKind::Failed => unwritten,
            _ => stop,
        }));
    }
    output.drain().await.map_err(Failure::Stopped).and(ended)
}

/// A stream is counted as it is read.
fn input_size(exec: &Exec) -> usize {
    let stdin = if let ExecInput::Bytes(bytes) = &exec.stdin { bytes.len() } else { 0 };
    let code = if let ExecProgram::Code(code) | ExecProgram::Command(code) = &exec.program { code.len() } else { 0 };
    stdin + code + exec.args.iter().map(String::len).sum::<usize>()
}
