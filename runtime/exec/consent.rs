//! What is settled with the operator before a program starts, since nothing is run twice.

use std::time::Instant;

use crate::{
    Call, Exec, ExecProgram, Need, Refuser, ToolDefinition,
    exec::{Engines, Runner, hints},
    policy::{Act, Refusal},
    terms::full_name,
};

impl Runner<'_> {
    pub fn note_mentions(&self, exec: &Exec) {
        let Some(desk) = self.caller.desk() else { return };
        desk.mentions.add(exec.args.iter().map(String::as_str), self.cwd);
        if let ExecProgram::Command(line) = &exec.program {
            desk.mentions.add(hints::pieces(line), self.cwd);
            desk.mentions.add(shlex::split(line).unwrap_or_default().iter().map(String::as_str), self.cwd);
        }
    }

    /// If the program needs it.
    pub async fn ask_for_native(
        &mut self,
        engines: &Engines,
        program: &ExecProgram,
        has_native_cell: impl Future<Output = bool>,
    ) {
        let Some(refusal) = self.caller.desk().and_then(|_| self.native_refusal(engines)) else { return };
        let call = self.as_call(engines);
        if !call.was_refused_by_operator(&Need::Native)
            && engines.needs_machine(program.clone(), self.cwd, &self.grant)
            && has_native_cell.await
            && call.ask_for(refusal).await
        {
            self.grant = call.grant().clone();
        }
    }

    /// For after a failure, so that the log has it among what the skill was refused.
    pub(super) fn log_lack_of_native(&self, engines: &Engines, program: ExecProgram) {
        if self.native_refusal(engines).is_some() && engines.needs_machine(program, self.cwd, &self.grant) {
            let act = Act::new("run", "this machine's programs");
            self.as_call(engines).log_refusal(act, Refuser::Policy, Some(&Need::Native));
        }
    }

    /// If the operator's word alone would lift it.
    fn native_refusal(&self, engines: &Engines) -> Option<Refusal> {
        let name = full_name(engines.skill.name(), "exec");
        self.caller.grant().check_tool(ToolDefinition::default().facts(&name, false)).ok()?;
        self.grant.check_native().err().filter(|refusal| refusal.need.is_some())
    }

    /// The run as a call in which nothing runs.
    fn as_call(&self, engines: &Engines) -> Call {
        let name = full_name(engines.skill.name(), "exec").into();
        let call = self.caller.below(name, Some(engines.skill.clone()), self.grant.clone(), Instant::now());
        *call.trail() = self.trail.clone();
        call
    }
}
