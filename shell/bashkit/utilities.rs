//! Running as one of bashkit's utilities, which then has a process to itself and may block.

use std::sync::{Arc, LazyLock};

use system::Descriptors;

use crate::{
    Builtin, Result, StreamData,
    builtins::{self, BuiltinAccess},
    interpreter::Interpreter,
};

/// All of it. It is read only if a utility asks, so that `jq . file` in a loop leaves the loop's input alone.
pub(crate) fn standard_input() -> Option<&'static StreamData> {
    static INPUT: LazyLock<Option<StreamData>> = LazyLock::new(|| {
        let input = Descriptors::inherited().get(0).ok()?.clone();
        Some(system::block_on(input.read_to_end()).ok()?.into())
    });
    INPUT.as_ref()
}

/// For a utility that would replace the bytes that are not UTF-8.
pub(crate) fn standard_text() -> Option<&'static StreamData> {
    if standard_input().is_some_and(|input| input.text().is_err()) {
        system::differs("a program that reads only UTF-8 here was given other bytes");
    }
    standard_input()
}

impl Interpreter {
    pub(super) async fn run_as_utility(&mut self, name: &str, args: &[String]) -> Result<i32> {
        let Some(utility) = utility(name).or_else(|| self.builtins.get(name).cloned()) else {
            system::differs(&format!("the host knows of a program `{name}` that this component lacks"))
        };
        // So that a complaint about its arguments is only its own failure.
        self.builtins.insert(name.into(), utility.clone());
        let mut result = self.call_builtin(name, utility, BuiltinAccess::TrustedHost, args, None, &[]).await?;
        // A utility's bytes are no shell's text.
        let stdout = std::mem::take(&mut result.stdout);
        self.send_output(&mut result).await;
        Ok(match system::print(stdout.as_bytes()) {
            Ok(()) => result.exit_code,
            Err(error) => {
                eprintln!("{name}: write error: {}", system::describe(&error));
                1
            }
        })
    }
}

fn utility(name: &str) -> Option<Arc<dyn Builtin>> {
    Some(match name {
        "awk" | "gawk" => Arc::new(builtins::Awk::with_clock(builtins::Date::new())),
        "column" => Arc::new(builtins::Column),
        "envsubst" => Arc::new(builtins::Envsubst),
        "gunzip" => Arc::new(builtins::Gunzip),
        "gzip" => Arc::new(builtins::Gzip),
        "hexdump" => Arc::new(builtins::Hexdump),
        "hostname" => Arc::new(builtins::Hostname::with_hostname("localhost")),
        "id" => Arc::new(builtins::Id::with_username(system::USER_NAME)),
        "jq" => Arc::new(builtins::Jq),
        "nproc" => Arc::new(builtins::Nproc),
        "rev" => Arc::new(builtins::Rev),
        "shasum" => Arc::new(builtins::Shasum),
        "timeout" => Arc::new(builtins::Timeout),
        "uname" => Arc::new(builtins::Uname::with_hostname("localhost")),
        "uuidgen" => Arc::new(builtins::Uuidgen),
        "which" => Arc::new(builtins::Which),
        "whoami" => Arc::new(builtins::Whoami::with_username(system::USER_NAME)),
        "xxd" => Arc::new(builtins::Xxd),
        _ => return None,
    })
}
