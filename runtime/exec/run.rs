use std::{path::Path, time::Duration};

use crate::{
    Call, Cause, Error, Exec, ExecInput, ExecOutcome, ExecProgram, Grant, Outcome, Result, ToolDefinition,
    audit::Trail,
    broker,
    engine::{Channels, Input, Launch, Output, Stream},
    exec::{
        Engines,
        first::{First, Setting},
        hints,
    },
    terms::full_name,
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
    pub trail: Trail,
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
        hints.extend(hints::packages_to_pin(&engines.skill, &exec, &engines.packages.pinned.asked));
        let (input_size, output) = (input_size(&exec), Output::new(exec.output, exec.stdout_to.is_some()));
        let launch = Launch {
            args: exec.args,
            cwd: Some(self.cwd.to_string_lossy().into()),
            channels: Channels::standard(Input::from(exec.stdin).marked_as_device(exec.stdin_is_device), &output),
            unbuffered: exec.unbuffered,
            ..Launch::default()
        };
        let saving = (&output, exec.stdout_to.as_deref());
        let ended = self.pass_gate(engines.clone(), exec.program.clone(), input_size, launch, saving).await;
        let (exit_code, error) = match finish_output(&output, ended).await {
            Ok(()) => (0, None),
            Err(Failure::Exited(code)) => (code, None),
            Err(Failure::Stopped(error)) => (ExecOutcome::OWN_FAILURE, Some(error)),
        };
        if exit_code == 0 {
            hints.clear();
        } else {
            self.log_lack_of_native(&engines, exec.program);
        }
        self.caller.record(|outcome| {
            hints.extend(hints::where_to_write(&outcome.denials, &self.grant));
            outcome.suggestions.splice(0..0, hints);
        });
        let Outcome { error, denials, suggestions: hints, minor_suggestions, changes, .. } =
            self.caller.finish(error.map_or(Ok(serde_json::Value::Null), Err));
        let (stdout, stderr) = (output.take(Stream::Stdout), output.take(Stream::Stderr));
        ExecOutcome { exit_code, stdout, stderr, error, denials, hints, changes, minor_hints: minor_suggestions }
    }

    async fn pass_gate(
        &self,
        engines: Engines,
        program: ExecProgram,
        input_size: usize,
        launch: Launch,
        (output, saving): (&Output, Option<&str>),
    ) -> Result<(), Failure> {
        let name = full_name(engines.skill.name(), "exec");
        let skill = Some(engines.skill.clone());
        let job = Job {
            event: "exec",
            name: name.as_str().into(),
            skill,
            grant: self.grant.clone(),
            trail: self.trail.clone(),
        };
        let admit = async {
            gate::permit(&self.caller, ToolDefinition::default().facts(&name, false))?;
            gate::check_size(input_size, self.grant.limits().input)?;
            let setting = Setting { grant: &self.grant, cwd: self.cwd, user: self.user };
            First::load(engines, program, launch, setting).await
        };
        let mut exit_code = None;
        let passed = gate::pass(&self.caller, job, admit, async |call, first| {
            match first.run_and_save(call, output, saving).await? {
                0 => Ok(()),
                code => {
                    exit_code = Some(code);
                    broker::missing_variable(call, &output.last_errors())
                        .into_iter()
                        .for_each(|hint| call.suggest(hint));
                    Err(Error::failed(Cause::ExitCode, "the program failed"))
                }
            }
        });
        passed.await.map_err(|error| exit_code.map_or(Failure::Stopped(error), Failure::Exited))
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
