use std::{
    borrow::Cow,
    io::{self, IsTerminal},
};

use serde::Serialize;

use crate::{
    Audience, Changes, Denial, Error, ExecInput, ExecOutcome, ExecOutput, ExecProgram, Result,
    cli::{
        common::{Common, block_on},
        output, terminal,
    },
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("program").required(true))]
pub(super) struct Exec {
    /// A name, or a path if it holds a `/`
    skill: String,
    /// A script or a wasi:cli component, by its path in the bundle
    #[arg(group = "program")]
    file: Option<String>,
    /// Run a command line in the sandbox's shell, as `bash -c` does
    #[arg(long, group = "program", value_name = "LINE", allow_hyphen_values = true)]
    command: Option<String>,
    /// Run a module of the bundle's, as `python -m` does
    #[arg(long, short, group = "program", value_name = "NAME")]
    module: Option<String>,
    /// Run Python source that can import the bundle's modules, as `python -c` does
    #[arg(long, short, group = "program", value_name = "SOURCE")]
    code: Option<String>,
    /// Start in this folder, such as /skill
    #[arg(long, value_name = "PATH")]
    cwd: Option<String>,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<String>,
}

impl Exec {
    pub fn run(self, common: &Common) -> Result<u8> {
        let outcome = self.outcome(common).unwrap_or_else(ExecOutcome::failed);
        if common.json {
            output::json(&Report::of(&outcome, String::from_utf8_lossy))?;
        } else {
            print_notes(&outcome);
        }
        Ok(outcome.exit_code as u8)
    }

    fn outcome(self, common: &Common) -> Result<ExecOutcome> {
        let (host, skill) = common.host_with(&self.skill)?;
        let python = self.module.map(ExecProgram::Module).or(self.code.map(ExecProgram::Code));
        let program = python.or(self.command.map(ExecProgram::Command));
        let mut exec = crate::Exec::new(skill, program.unwrap_or(ExecProgram::File(self.file.unwrap_or_default())))
            .args(self.args);
        exec.cwd = self.cwd;
        if !terminal::input_is_null() {
            exec.stdin = ExecInput::Stream(terminal::input_for_cell());
            exec.stdin_is_device = terminal::input_device().is_some();
        }
        if !common.json {
            exec.output =
                ExecOutput::Stream { stdout: output::guarded(io::stdout()), stderr: output::guarded(io::stderr()) };
            exec.unbuffered = io::stdout().is_terminal();
        }
        block_on(&host, common.asking_session(&host, Audience::Operator).exec(exec))
    }
}

/// The output of `--json`.
#[derive(Serialize)]
pub(super) struct Report<'a> {
    exit_code: i32,
    stdout: Cow<'a, str>,
    stderr: Cow<'a, str>,
    error: &'a Option<Error>,
    denials: &'a [Denial],
    hints: &'a [String],
    #[serde(flatten)]
    changes: &'a Changes,
}

impl<'a> Report<'a> {
    pub fn of(outcome: &'a ExecOutcome, as_text: fn(&[u8]) -> Cow<'_, str>) -> Self {
        Self {
            exit_code: outcome.exit_code,
            stdout: as_text(&outcome.stdout),
            stderr: as_text(&outcome.stderr),
            error: &outcome.error,
            denials: &outcome.denials,
            hints: &outcome.hints,
            changes: &outcome.changes,
        }
    }
}

fn print_notes(outcome: &ExecOutcome) {
    output::changes(&outcome.changes);
    output::denials(&outcome.denials, outcome.error.as_ref());
    // In a pipeline or a log, a run that went well is as quiet as the real program.
    let is_quiet = outcome.exit_code == 0 && !io::stderr().is_terminal();
    for hint in &outcome.hints {
        if !(is_quiet && outcome.minor_hints.contains(hint)) {
            output::note("hint", hint);
        }
    }
    if let Some(error) = &outcome.error {
        output::error(error);
    }
}
