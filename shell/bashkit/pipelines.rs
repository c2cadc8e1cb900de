//! Pipelines. Each stage is a copy of the shell, and they take turns on the cell's one thread.

use std::sync::Arc;

use futures_util::future::{join, join_all};
use system::{Channel, Descriptors};

use super::Running;
use crate::{
    Result,
    interpreter::{ControlFlow, DebugTrapOutput, ExecResult, Interpreter, PipelineAcc, jobs},
    parser::{Command, CompoundCommand, Pipeline},
};

impl Interpreter {
    pub(in crate::interpreter) fn execute_pipeline<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
    ) -> Running<'a, ExecResult> {
        let [first @ .., last] = pipeline.commands.as_slice() else { return self.execute_lone_command(pipeline) };
        if first.is_empty() {
            return self.execute_lone_command(pipeline);
        }
        Box::pin(async move {
            if self.has_debug_trap()
                && let Some(exit) = DebugTrapOutput::exit_result(&mut self.pipeline_debug_traps(pipeline).await)
            {
                return Ok(exit);
            }
            self.send_queued().await;
            let mut input = self.descriptors.get(0).ok().cloned();
            let mut stages = Vec::new();
            for command in first {
                let (reader, writer) = Channel::pipe();
                let mut stage = self.fork_for_stage(command, input.replace(reader));
                stage.descriptors.replace(1, Some(writer));
                stages.push(stage.run_as_subshell(std::slice::from_ref(command)));
            }
            let (ended, last) = join(join_all(stages), self.run_last_stage(last, input)).await;
            let (mut statuses, last) = (ended.into_iter().collect::<Result<Vec<_>>>()?, last?);
            statuses.push(last.exit_code);
            Ok(self.finish_pipeline(pipeline, PipelineAcc { statuses, last, ..PipelineAcc::default() }))
        })
    }

    async fn run_last_stage(&mut self, command: &Command, input: Option<Channel>) -> Result<ExecResult> {
        let stays_in_this_shell = self.scoped.variables.get("SHOPT_lastpipe").is_some_and(|value| value == "1");
        if !stays_in_this_shell {
            let status = self.fork_for_stage(command, input).run_as_subshell(std::slice::from_ref(command)).await?;
            return Ok(ExecResult::with_code("", status));
        }
        let before = self.descriptors.replace(0, input);
        self.err_trap_skip_stage = true;
        let result = self.execute_command(command).await;
        self.descriptors.replace(0, before);
        result
    }

    fn fork_for_stage(&self, command: &Command, input: Option<Channel>) -> Box<Self> {
        let mut stage = Box::new(self.fork_for_job());
        stage.descriptors.replace(0, input);
        // The pipeline as a whole sets off the traps.
        stage.err_trap_skip_stage = true;
        stage.debug_trap_dormant = true;
        if matches!(command, Command::Simple(_) | Command::Compound(CompoundCommand::Subshell(_), _)) {
            stage.bash_subshell = self.bash_subshell;
        }
        stage
    }

    /// Run commands in this copy of the shell, close its descriptors, and give its status.
    pub(super) fn run_as_subshell(mut self: Box<Self>, commands: &[Command]) -> Running<'_, i32> {
        Box::pin(async move {
            self.traps_mut().remove("EXIT");
            let table = Arc::clone(&self.jobs);
            let status = jobs::with_jobs(&table, self.run_to_exit(commands)).await;
            drop(self);
            table.finish_all().await;
            status
        })
    }

    async fn run_to_exit(&mut self, commands: &[Command]) -> Result<i32> {
        let status = status_of(&self.execute_command_sequence(commands).await?);
        let Some(Ok(trap)) = self.traps_mut().remove("EXIT").map(|trap| self.parse_shell_text(&trap)) else {
            return Ok(status);
        };
        self.last_exit_code = status;
        let ended = self.execute_command_sequence(&trap.commands).await?;
        Ok(if let ControlFlow::Exit(status) = ended.control_flow { status } else { status })
    }

    /// For `command &`, which reads nothing unless the script has redirected its input.
    pub(in crate::interpreter) fn fork_for_background(&self) -> Self {
        let mut job = self.fork_for_job();
        if job.descriptors.get(0).ok() == Descriptors::inherited().get(0).ok() {
            job.descriptors.replace(0, Some(Channel::null()));
        }
        job
    }
}

fn status_of(result: &ExecResult) -> i32 {
    match result.control_flow {
        ControlFlow::Exit(status) | ControlFlow::Return(status) => status,
        _ => result.exit_code,
    }
}
