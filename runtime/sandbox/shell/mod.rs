//! The shell and its programs: two components that are part of this binary. `scripts/build-shell` makes them.

mod run;

pub(super) use run::Shell;
pub(crate) use run::ShellProgram;
