//! Writing what a builtin or the shell itself has to say, as soon as it is said.

use std::{io, mem::take};

use system::text;

use crate::{
    StreamData,
    interpreter::{ControlFlow, ExecResult, Interpreter},
};

const KILLED_BY_SIGPIPE: i32 = 141;

impl Interpreter {
    /// Move a result's output to descriptors 1 and 2.
    pub(in crate::interpreter) async fn send_output(&mut self, result: &mut ExecResult) {
        self.send_queued().await;
        let (stdout, stderr) = (take(&mut result.stdout), take(&mut result.stderr));
        self.complain(&stderr).await;
        match self.write(1, &text::encode(stdout.as_bytes())).await {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                result.exit_code = KILLED_BY_SIGPIPE;
                result.control_flow = ControlFlow::Exit(KILLED_BY_SIGPIPE);
            }
            Err(error) => {
                let message = format!("{}: write error: {}\n", self.last_command_name, system::describe(&error));
                self.complain(&self.diag(message).into()).await;
                result.exit_code = 1;
            }
        }
    }

    /// The lines of `set -x`, and warnings from expanding words.
    pub(super) async fn send_queued(&mut self) {
        let queued = take(&mut self.subst_stderr);
        self.complain(&queued).await;
    }

    pub(super) async fn write(&self, descriptor: i32, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.descriptors.get(descriptor)?.write_all(bytes).await }
    }

    /// There is nowhere to report that this has failed.
    async fn complain(&self, message: &StreamData) {
        let _ = self.write(2, &text::encode(message.as_bytes())).await;
    }
}
