//! Running as `bash`.

use std::{sync::Arc, time::Duration};

use system::Descriptors;

use super::substitutions::with_detached;
use crate::{
    Bash, ExecutionExtensions, ExecutionLimits, FileSystem, MemoryLimits, Result, SessionLimits,
    builtins::{BASH_BUILTIN_NAMES, ExecutionDeadline},
    execution_capability::ExecutionScope,
    interpreter::{Interpreter, VarAttrs, is_valid_var_name, jobs},
};

/// Deeper calls would overrun the stack that `link.rs` gives the shell, and crash with no word of why.
const MAX_FUNCTION_DEPTH: usize = 400;

/// The linker drops bashkit's other commands.
pub(crate) const fn is_shell_builtin(name: &str) -> bool {
    const fn same(one: &[u8], other: &[u8]) -> bool {
        match (one, other) {
            ([a, one @ ..], [b, other @ ..]) => *a == *b && same(one, other),
            _ => one.is_empty() && other.is_empty(),
        }
    }
    let mut rest = BASH_BUILTIN_NAMES;
    while let [first, others @ ..] = rest {
        if same(first.as_bytes(), name.as_bytes()) {
            // bashkit's `ulimit` only remembers its arguments.
            return !same(name.as_bytes(), b"ulimit");
        }
        rest = others;
    }
    false
}

impl Bash {
    /// Be the program `name`, which is `bash`, `sh` or one of bashkit's utilities, and give its exit code.
    pub fn run_as(name: &str, args: &[String], files: Arc<dyn FileSystem>) -> i32 {
        let mut shell = Box::new(Interpreter::for_this_process(files));
        let _extensions = shell.scoped_execution_extensions(extensions());
        let ended = match name {
            "bash" | "sh" => system::block_on(with_detached(shell.run_as_shell(name, args))),
            _ => system::block_on(shell.run_as_utility(name, args)),
        };
        ended.unwrap_or_else(|error| system::differs(&format!("`{name}` gave up: {error}")))
    }
}

impl Interpreter {
    fn for_this_process(files: Arc<dyn FileSystem>) -> Self {
        let keep = Some(Arc::new(is_shell_builtin) as _);
        let (custom, features) = Default::default();
        let mut shell = Self::with_config(files, None, None, None, None, custom, None, features, keep, false);
        shell.set_limits(no_limits());
        shell.set_session_limits(SessionLimits::unlimited());
        shell.set_memory_limits(MemoryLimits::unlimited());
        shell.begin_execution_budget();
        shell.descriptors = Descriptors::inherited();
        for (name, value) in std::env::vars() {
            shell.set_env(&name, &value);
            if is_valid_var_name(&name) {
                shell.set_var(&name, &value);
                shell.add_var_attr(&name, VarAttrs::EXPORT);
            }
        }
        let folder = system::enter_folder();
        shell.set_var("PWD", &folder);
        shell.set_cwd(folder.into());
        shell
    }

    async fn run_as_shell(mut self: Box<Self>, name: &str, args: &[String]) -> Result<i32> {
        let script = match Self::parse_shell_args(name, args) {
            Ok((None, None, ..)) => Some(system::text::decode(&self.read_script("/dev/stdin").await?).into()),
            _ => None,
        };
        let table = Arc::clone(&self.jobs);
        let mut result = jobs::with_jobs(&table, self.execute_shell_unredirected(name, args, script, &[])).await?;
        self.send_output(&mut result).await;
        drop(self);
        table.finish_all().await;
        Ok(result.exit_code)
    }
}

fn extensions() -> ExecutionExtensions {
    let mut extensions = ExecutionExtensions::new();
    extensions.insert(no_limits());
    extensions.insert(ExecutionDeadline::new(Duration::MAX));
    extensions.bind(ExecutionScope::new());
    extensions
}

/// The call's limits on time, memory and the stack bound all of these.
fn no_limits() -> ExecutionLimits {
    ExecutionLimits {
        max_work_units: u64::MAX,
        max_aggregate_input_bytes: u64::MAX,
        max_live_intermediate_bytes: u64::MAX,
        max_function_depth: MAX_FUNCTION_DEPTH,
        parser_timeout: Duration::MAX,
        max_input_bytes: usize::MAX,
        max_parser_operations: usize::MAX,
        max_stdout_bytes: usize::MAX,
        max_stderr_bytes: usize::MAX,
        max_subst_depth: usize::MAX,
        max_subshell_depth: usize::MAX,
        max_word_split_fields: usize::MAX,
        max_word_split_bytes: usize::MAX,
        max_background_jobs: usize::MAX,
        ..ExecutionLimits::cli()
    }
}
