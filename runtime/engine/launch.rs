use futures::future::BoxFuture;

use crate::{
    Call, Result,
    engine::{Input, Output},
};

/// A program that is ready to run. Whoever starts it knows nothing else about it.
pub(crate) trait Engine: Send + Sync {
    /// Run it in a fresh cell, under the call's grant and budget, and give its exit code.
    fn run<'a>(&'a self, call: &'a Call, launch: Launch) -> BoxFuture<'a, Result<i32>>;
}

/// What a program starts with, beside its grant.
#[derive(Default)]
pub(crate) struct Launch {
    /// Without the program's own name, which the engine knows.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// The session's, if none.
    pub cwd: Option<String>,
    pub input: Input,
    pub output: Output,
    /// Someone is watching, so the program should not hold its output back.
    pub unbuffered: bool,
}
