use futures::future::BoxFuture;

use crate::{
    Call, Result,
    broker::{self, files::Inheritance},
    engine::{Channels, Input, Output, Process},
};

/// A program that is ready to run. Whoever starts it knows nothing else about it.
pub(crate) trait Engine: Send + Sync {
    /// Run it in a fresh cell, under the call's grant and budget, and give its exit code.
    fn run<'a>(&'a self, call: &'a Call, launch: Launch) -> BoxFuture<'a, Result<i32>>;

    /// What a child is charged for its stack and its handles, so that many small cells cannot outgrow the limit.
    fn bytes_in_host(&self) -> u64 {
        1 << 20
    }
}

/// What a program starts with, beside its grant.
#[derive(Default)]
pub(crate) struct Launch {
    /// Without the program's own name, which the engine knows.
    pub args: Vec<String>,
    /// All that a child has. The first program also has what the grant gives.
    pub env: Vec<(String, String)>,
    /// The session's, if none.
    pub cwd: Option<String>,
    pub channels: Channels,
    /// For a native cell: its standard streams, in place of those channels.
    pub streams: Option<[std::os::fd::OwnedFd; 3]>,
    /// Someone is watching, so the program should not hold its output back.
    pub unbuffered: bool,
    /// None for the first program.
    pub files: Option<Inheritance>,
    /// None for a tool, which starts no programs. It comes last, since its parent learns of its end when this is dropped.
    pub process: Option<Process>,
}

impl Launch {
    /// With no input, and output that counts against the call but is shown only if the program crashes.
    pub fn unheard() -> Self {
        Self { channels: Channels::standard(Input::default(), &Output::default()), ..Self::default() }
    }

    pub fn is_child(&self) -> bool {
        self.process.as_ref().is_some_and(Process::is_child)
    }

    pub fn environment(&self, call: &Call) -> Vec<(String, String)> {
        if self.is_child() { self.env.clone() } else { broker::environment(call, &self.env) }
    }
}
