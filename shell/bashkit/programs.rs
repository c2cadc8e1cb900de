//! Starting a program, and what it inherits.

use std::{io, sync::LazyLock};

use system::Launch;

use crate::{
    interpreter::{ExecResult, Interpreter},
    parser::{Command, function_string},
};

const CANNOT_RUN: i32 = 126;
const NOT_FOUND: i32 = 127;

pub(crate) fn starting_umask() -> u32 {
    static UMASK: LazyLock<u32> = LazyLock::new(|| system::umask(None));
    *UMASK
}

/// bash passes a function on in a variable of this name.
fn variable_for(function: &str) -> String {
    format!("BASH_FUNC_{function}%%")
}

fn function_in(variable: &str) -> Option<&str> {
    variable.strip_prefix("BASH_FUNC_")?.strip_suffix("%%")
}

impl Interpreter {
    pub(in crate::interpreter) async fn run_program(&mut self, name: &str, args: &[String]) -> ExecResult {
        self.apply_umask();
        let launch = Launch {
            program: name.into(),
            search_path: Some(self.expand_variable("PATH")),
            arguments: args.to_vec(),
            variables: self.exported(),
            folder: self.cwd.to_string_lossy().into(),
            descriptors: self.descriptors.clone(),
        };
        let error = match launch.start() {
            Ok(child) => return ExecResult::with_code("", child.wait().await.status()),
            Err(error) => error,
        };
        let (why, status) = match error.kind() {
            io::ErrorKind::NotFound if !name.contains('/') => ("command not found".into(), NOT_FOUND),
            io::ErrorKind::NotFound => (system::describe(&error), NOT_FOUND),
            _ => (system::describe(&error), CANNOT_RUN),
        };
        ExecResult::err(self.diag(format!("{name}: {why}\n")), status)
    }

    pub(in crate::interpreter) fn find_program(&self, name: &str) -> Option<String> {
        system::find_programs(name, &self.expand_variable("PATH"), &self.cwd.to_string_lossy()).into_iter().next()
    }

    /// Subshells share one process, so the umask of this one is set before each use.
    pub(super) fn apply_umask(&self) {
        let own = self.scoped.variables.get("_UMASK").and_then(|mask| u32::from_str_radix(mask, 8).ok());
        let wanted = own.unwrap_or(starting_umask());
        if system::umask(None) != wanted {
            system::umask(Some(wanted));
        }
    }

    fn exported(&self) -> Vec<(String, String)> {
        let value_of = |name: &str, value: &String| match function_in(name) {
            Some(function) => Some(function_string("", &self.scoped.functions.get(function)?.body).trim_start().into()),
            None => Some(value.clone()),
        };
        let mut variables: Vec<_> =
            self.env.iter().filter_map(|(name, value)| Some((name.clone(), value_of(name, value)?))).collect();
        variables.sort();
        variables
    }

    pub(in crate::interpreter) fn export_functions(&mut self, names: &[String], is_exported: bool) {
        for name in names {
            match is_exported {
                true => self.env_mut().insert(variable_for(name), String::new()),
                false => self.env_mut().remove(&variable_for(name)),
            };
        }
    }

    /// A value that is more than one function's definition is never run.
    pub(in crate::interpreter) fn import_functions(&mut self) {
        let definition = |(variable, body): (&String, &String)| Some(format!("{} {body}", function_in(variable)?));
        for text in self.env.iter().filter_map(definition).collect::<Vec<_>>() {
            if let Ok(script) = self.parse_shell_text(&text)
                && let [Command::Function(function)] = script.commands.as_slice()
            {
                self.define_function(function);
            }
        }
    }
}
