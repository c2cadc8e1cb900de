//! One component for many programs. Its first argument says which.

mod curl;
mod uutils;

use std::{
    panic::PanicHookInfo,
    process::{ExitCode, exit},
};

const IGNORE_FILES: [&str; 10] = [
    ".git",
    ".jj",
    ".ignore",
    ".rgignore",
    ".gitignore",
    "info/exclude",
    "gitconfig",
    ".gitconfig",
    "git/config",
    "git/ignore",
];

fn main() {
    system::enter_folder();
    std::panic::set_hook(Box::new(end_the_call));
    let arguments: Vec<String> = std::env::args().collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    exit(match words[0] {
        "cmp" => number_of(diffutilslib::cmp::main(std::env::args_os().peekable())),
        "curl" => curl::run(&words),
        "diff" => number_of(diffutilslib::diff::main(std::env::args_os().peekable())),
        "find" => findutils::find::find_main(&words, &findutils::find::StandardDependencies::new()),
        "rg" => {
            system::ignore_sigpipe();
            system::probes::expect(&IGNORE_FILES);
            number_of(ripgrep::main())
        }
        "xargs" => findutils::xargs::xargs_main(&words),
        _ => uutils::run(&words),
    })
}

/// An exit code could be taken for an answer, as in `if sort -c`.
fn end_the_call(panic: &PanicHookInfo) {
    let command = std::env::args().collect::<Vec<_>>().join(" ");
    system::differs(&format!(
        "`{command:.80}` cannot run in the sandbox: {}",
        panic.payload_as_str().unwrap_or_default()
    ))
}

fn number_of(code: ExitCode) -> i32 {
    (0..=u8::MAX).find(|number| ExitCode::from(*number) == code).map_or(1, i32::from)
}
