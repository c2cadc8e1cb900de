use crate::{CallOptions, Cause, Changes, Denial, Error, ExecInput, ExecOutput, Result};

/// What `exec` runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ExecProgram {
    /// A script or a `wasi:cli/run` component, by its path in the bundle.
    File(String),
    /// A Python module, as with `python -m`.
    Module(String),
    /// Python source, as with `python -c`.
    Code(String),
    /// A command line, as with `bash -c`. The arguments are its `$1`, `$2` and so on.
    Command(String),
}

impl ExecProgram {
    pub(crate) fn one_of(
        file: Option<String>,
        command: Option<String>,
        module: Option<String>,
        code: Option<String>,
    ) -> Result<Self> {
        match (file, command, module, code) {
            (Some(file), None, None, None) => Ok(Self::File(file)),
            (None, Some(line), None, None) => Ok(Self::Command(line)),
            (None, None, Some(module), None) => Ok(Self::Module(module)),
            (None, None, None, Some(code)) => Ok(Self::Code(code)),
            _ => Err(Error::invalid(Cause::Input, "give one of `file`, `command`, `module` and `code`")),
        }
    }
}

/// One run of a program of a skill's.
#[non_exhaustive]
pub struct Exec {
    pub skill: String,
    pub program: ExecProgram,
    pub args: Vec<String>,
    /// A path in the cell, such as `/skill`. By default, the session's.
    pub cwd: Option<String>,
    pub stdin: ExecInput,
    pub output: ExecOutput,
    /// A file, which the grant must allow writing, that takes standard output if the program succeeds.
    pub stdout_to: Option<String>,
    /// The program writes its output at once, as it does to a terminal.
    pub unbuffered: bool,
    pub options: CallOptions,
    pub(crate) stdin_is_device: bool,
}

impl Exec {
    pub fn new(skill: impl Into<String>, program: ExecProgram) -> Self {
        Self {
            skill: skill.into(),
            program,
            args: Vec::new(),
            cwd: None,
            stdin: ExecInput::default(),
            output: ExecOutput::default(),
            stdout_to: None,
            unbuffered: false,
            options: CallOptions::default(),
            stdin_is_device: false,
        }
    }

    /// A script or component, by its path in the bundle.
    pub fn file(skill: impl Into<String>, file: impl Into<String>) -> Self {
        Self::new(skill, ExecProgram::File(file.into()))
    }

    /// A command line for the sandbox's shell.
    pub fn command(skill: impl Into<String>, line: impl Into<String>) -> Self {
        Self::new(skill, ExecProgram::Command(line.into()))
    }

    pub fn args(mut self, args: impl IntoIterator<Item: Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }
}

/// How a run ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct ExecOutcome {
    /// The program's own, or 125 if there is an `error`.
    pub exit_code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Why the program could not start or finish.
    pub error: Option<Error>,
    pub denials: Vec<Denial>,
    /// Likely causes of a failure, what the program wanted and the sandbox lacks, and what was lost with the cell.
    pub hints: Vec<String>,
    pub changes: Changes,
    /// Those of the hints that most likely ask nothing of the user.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) minor_hints: Vec<String>,
}

impl ExecOutcome {
    pub const OWN_FAILURE: i32 = 125;

    pub(crate) fn failed(error: Error) -> Self {
        Self { exit_code: Self::OWN_FAILURE, error: Some(error), ..Self::default() }
    }
}
