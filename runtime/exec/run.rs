use std::{path::Path, time::Duration};

use crate::{
    Call, Cause, Error, Exec, ExecInput, ExecOutcome, ExecProgram, Grant, Outcome, Result, ToolDefinition,
    broker::files::Files,
    engine::{Engine, Launch, Output, Stream},
    exec::{Engines, hints},
    terms::full_name,
    tools::gate::{self, Job},
};

/// After a failure. A reader that has stopped reading may be why the time ran out.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// All that one run needs from the host.
pub(crate) struct Runner<'a> {
    pub caller: Call,
    pub engines: Engines<'a>,
    pub cwd: &'a Path,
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

/// The compiler cannot show that the gate's future is `Send` when it is handed a bare trait object.
struct Chosen {
    engine: Box<dyn Engine>,
}

impl Runner<'_> {
    pub async fn run(self, exec: Exec) -> ExecOutcome {
        let skill = self.engines.skill;
        let mut hints = hints::bundle_only_arguments(skill, &exec.args, self.cwd);
        hints.extend(hints::rule_withheld(skill, &self.skills_grant, &self.grant));
        let (input_size, output) = (input_size(&exec), Output::new(exec.output, exec.stdout_to.is_some()));
        let launch = Launch {
            args: exec.args,
            env: Vec::new(),
            cwd: Some(self.cwd.to_string_lossy().into()),
            input: exec.stdin.into(),
            output: output.clone(),
            unbuffered: exec.unbuffered,
        };
        let ended = self.pass_gate(exec.program, input_size, launch, exec.stdout_to.as_deref()).await;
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
        program: ExecProgram,
        input_size: usize,
        launch: Launch,
        stdout_to: Option<&str>,
    ) -> Result<(), Failure> {
        let skill = self.engines.skill;
        let name = full_name(skill.name(), "exec");
        let job =
            Job { event: "exec", name: name.as_str().into(), skill: Some(skill.clone()), grant: self.grant.clone() };
        let admit = async {
            gate::permit(&self.caller, ToolDefinition::default().facts(&name, false))?;
            gate::check_size(input_size, self.grant.limits().input)?;
            Ok(Chosen { engine: self.engines.choose(program).await? })
        };
        let mut exit_code = None;
        let passed = gate::pass(&self.caller, job, admit, async |call, Chosen { engine }| {
            match run_and_save(call, &*engine, launch, stdout_to).await? {
                0 => Ok(()),
                code => {
                    exit_code = Some(code);
                    Err(Error::failed(Cause::ExitCode, "the program failed"))
                }
            }
        });
        passed.await.map_err(|error| exit_code.map_or(Failure::Stopped(error), Failure::Exited))
    }
}

async fn run_and_save(call: &Call, engine: &dyn Engine, launch: Launch, stdout_to: Option<&str>) -> Result<i32> {
    let Some(path) = stdout_to else { return engine.run(call, launch).await };
    let (files, output) = (Files::new(call, launch.cwd.clone(), Vec::new()), launch.output.clone());
    let path = files.output_path(path)?;
    let exit_code = engine.run(call, launch).await?;
    if exit_code == 0 {
        let _if_abandoned = files.stop_guard();
        crate::tools::aside(move || files.save_output(&path, &output.take(Stream::Stdout))).await?;
    }
    Ok(exit_code)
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
    let code = if let ExecProgram::Code(code) = &exec.program { code.len() } else { 0 };
    stdin + code + exec.args.iter().map(String::len).sum::<usize>()
}
