use std::{
    io::ErrorKind,
    process::{Command, Stdio},
};

use crate::{Cause, Error, Result};

/// Run one of the user's own programs, and give what it printed. `install` is the command that gets it.
pub(crate) fn run(command: &mut Command, install: &str) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| missing(command, &error, install))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let said = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr })
        .trim_end()
        .to_owned();
    Err(Error::failed(Cause::Toolchain, format!("`{}` failed:\n{said}", command.get_program().display())))
}

pub(crate) fn missing(command: &Command, error: &std::io::Error, install: &str) -> Error {
    let program = command.get_program().display();
    match error.kind() {
        ErrorKind::NotFound => Error::invalid(Cause::Toolchain, format!("`{program}` is not installed"))
            .hint(format!("install it with {install}")),
        _ => Error::failed(Cause::Toolchain, format!("cannot run `{program}`: {error}")),
    }
}
