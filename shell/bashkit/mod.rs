//! A part of bashkit's interpreter, which `patches/bashkit-*.patch` puts in the place of its own input and output.
//!
//! By itself bashkit passes each command's whole output on as a value. Here every command reads and writes a table of
//! descriptors, as in bash, and whatever is not one of bash's own builtins is a process in a cell of its own.

mod file_tests;
mod input;
mod lists;
mod output;
mod pipelines;
mod programs;
mod redirects;
mod regexes;
mod start;
mod substitutions;
mod unfollowed;
mod utilities;

pub(crate) use self::{
    file_tests::test_file,
    lists::with_whole_jobs,
    programs::starting_umask,
    regexes::from_posix,
    start::is_shell_builtin,
    unfollowed::refuse_unfollowed,
    utilities::{standard_input, standard_text},
};

/// The interpreter calls itself at every level of a script, so its futures are boxed.
type Running<'a, T> = std::pin::Pin<Box<dyn Future<Output = crate::Result<T>> + Send + 'a>>;
