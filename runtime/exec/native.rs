//! Which kind of cell a call gets when it may have the machine's programs. It is settled before any code runs.

use std::{cell::LazyCell, path::Path, sync::Arc};

use crate::{
    Cause, Error, ExecProgram, Grant, HintStyle, Remedy, Result,
    base::text,
    broker::machine::Machine,
    exec::{
        Engines,
        runnable::{Kind, Runnable},
    },
    inspect::scripts,
    native::NativeProgram,
};

impl Engines {
    /// With the words of its command. None if only a WebAssembly cell has all that it needs.
    pub(super) fn natively(&self, runnable: &Runnable, grant: &Grant) -> Result<Option<(NativeProgram, Vec<String>)>> {
        let Some(words) = runnable.words() else { return Ok(None) };
        let packages = self.packages.for_native_cell()?;
        let find_machine = if self.imports_from_cwd { Machine::new } else { Machine::with_trusted_programs };
        let mut machine = find_machine(&self.native.surroundings, grant);
        if let Some(programs) = packages.interpreter.as_ref().and_then(|python| python.parent()) {
            machine.add_installation(&crate::base::disk::resolve(programs));
        }
        let is_lacking = |name: &str| match name {
            "python" | "python3" | "uv" => packages.interpreter.is_none() && machine.find("python3").is_none(),
            _ => !name.contains('/') && machine.find(name).is_none(),
        };
        if self.needs_wasm(runnable, is_lacking) {
            return Ok(None);
        }
        if is_lacking(&words[0]) {
            let message = format!("it needs `{}`, which is not on this machine's PATH", text::plain_name(&words[0]));
            return Err(Error::invalid(Cause::NotRunnable, message).hint("install it, where skillcell runs"));
        }
        let (host, imports_from_cwd) = (self.native.clone(), self.imports_from_cwd);
        let home = Some((self.skill.name().to_string(), self.home_key));
        let program =
            NativeProgram { host, machine: Arc::new(machine), packages, home, imports_from_cwd, workshop: None };
        Ok(Some((program, words)))
    }

    pub(super) fn needs_wasm(&self, runnable: &Runnable, is_lacking: impl Fn(&str) -> bool) -> bool {
        scripts::needs_wasm(&self.skill, &runnable.line(), || self.packages.modules(), is_lacking)
    }

    /// Whether it calls a program that a WebAssembly cell lacks, and that this machine has.
    pub(super) fn needs_machine(&self, program: ExecProgram, cwd: &Path, grant: &Grant) -> bool {
        let lacking = match self.first(program, Vec::new(), cwd) {
            Ok(Runnable { kind: Kind::Machine(program), .. }) => vec![program],
            Ok(runnable) => scripts::programs_lacking(&self.skill, &runnable.line()),
            Err(_) => return false,
        };
        let machine = LazyCell::new(|| Machine::new(&self.native.surroundings, grant));
        lacking.iter().any(|name| name.contains('/') || machine.find(name.split(' ').next().unwrap_or(name)).is_some())
    }

    /// For a program that only the machine has, in a call that may not use it.
    pub(super) fn check_is_built_in(&self, runnable: &Runnable, grant: &Grant) -> Result<()> {
        let (Kind::Machine(program), Err(refusal)) = (&runnable.kind, grant.check_native()) else { return Ok(()) };
        let name = text::plain_name(program.rsplit('/').next().unwrap_or_default());
        let ((advice, remedy), reveal) =
            (refusal.advice(HintStyle::Rule), Remedy::Reveal { skill: self.skill.name().to_string() });
        let error =
            Error::invalid(Cause::NotRunnable, format!("it cannot run without `native`: the sandbox has no `{name}`"));
        let hint = format!("{advice}; on a machine with no native cell, {reveal} leaves it to the agent's own shell");
        Err(Error { remedy: remedy.map(Box::new), ..error.hint(hint) })
    }
}
