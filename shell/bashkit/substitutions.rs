//! `$(…)`, `<(…)` and `>(…)`.

use std::{cell::RefCell, future::poll_fn, pin::pin, task::Poll};

use futures_util::future::join;
use system::{Channel, text};

use super::Running;
use crate::{
    Result,
    interpreter::Interpreter,
    parser::{Command, Redirect},
};

/// bash counts down from it.
const FIRST_DESCRIPTOR: i32 = 63;

thread_local! {
    /// The commands of `<(…)` and `>(…)` that are still running. They are no jobs, so `wait` does not wait for them.
    static DETACHED: RefCell<Vec<Running<'static, ()>>> = RefCell::default();
}

impl Interpreter {
    pub(in crate::interpreter) fn execute_cmd_subst<'a>(&'a mut self, commands: &'a [Command]) -> Running<'a, String> {
        Box::pin(async move {
            self.send_queued().await;
            let mut bytes = match Self::cmd_subst_file_read(commands) {
                Some(redirects) => self.read_redirected(redirects).await?,
                None => self.output_of(commands).await?,
            };
            if bytes.contains(&0) {
                bytes.retain(|byte| *byte != 0);
                let warning = self.diag("warning: command substitution: ignored null byte in input\n");
                self.queue_subst_stderr(&warning.into());
            }
            while bytes.pop_if(|byte| *byte == b'\n').is_some() {}
            Ok(text::decode(&bytes))
        })
    }

    async fn output_of(&mut self, commands: &[Command]) -> Result<Vec<u8>> {
        let (reader, writer) = Channel::pipe();
        let before = self.descriptors.replace(1, Some(writer));
        let run = async {
            let ran = self.run_substituted_commands(commands).await;
            self.descriptors.replace(1, before);
            ran
        };
        let (ran, bytes) = join(run, reader.read_to_end()).await;
        ran?;
        Ok(bytes?)
    }

    /// For `$(< file)`.
    async fn read_redirected(&mut self, redirects: &[Redirect]) -> Result<Vec<u8>> {
        self.counters.pop_subst();
        self.subst_generation += 1;
        self.last_exit_code = 1;
        let Ok(replaced) = self.redirect(redirects).await? else { return Ok(Vec::new()) };
        let input = self.descriptors.get(0)?.clone();
        self.put_back(replaced);
        self.last_exit_code = 0;
        Ok(input.read_to_end().await?)
    }

    pub(in crate::interpreter) async fn expand_process_substitution(
        &mut self,
        commands: &[Command],
        is_input: bool,
    ) -> Result<String> {
        let (reader, writer) = Channel::pipe();
        let (ours, theirs, their_number) = if is_input { (reader, writer, 1) } else { (writer, reader, 0) };
        let mut subshell = Box::new(self.fork_for_job());
        subshell.descriptors.replace(their_number, Some(theirs));
        let commands = commands.to_vec();
        let mut running: Running<'static, ()> =
            Box::pin(async move { subshell.run_as_subshell(&commands).await.map(drop) });
        match poll_fn(|context| Poll::Ready(running.as_mut().poll(context))).await {
            Poll::Ready(ended) => ended?,
            Poll::Pending => DETACHED.with_borrow_mut(|detached| detached.push(running)),
        }
        let mut numbers = (3..=FIRST_DESCRIPTOR).rev().chain(FIRST_DESCRIPTOR..);
        let free = numbers.find(|number| !self.descriptors.is_open(*number)).expect("the range has no end");
        self.descriptors.replace(free, Some(ours));
        self.substituted.push(free);
        Ok(format!("/dev/fd/{free}"))
    }

    /// Close the descriptors of the substitutions that a command has made, now that it is over.
    pub(in crate::interpreter) fn close_substituted(&mut self, count_before: usize) {
        for number in self.substituted.split_off(count_before.min(self.substituted.len())) {
            self.descriptors.replace(number, None);
        }
    }
}

/// Run the shell, and its substituted processes until they too have ended.
pub(super) async fn with_detached(shell: impl Future<Output = Result<i32>>) -> Result<i32> {
    let (mut shell, mut status) = (pin!(shell), None);
    poll_fn(|context| {
        if status.is_none()
            && let Poll::Ready(ended) = shell.as_mut().poll(context)
        {
            status = Some(ended?);
        }
        for mut running in DETACHED.take() {
            if running.as_mut().poll(context)?.is_pending() {
                DETACHED.with_borrow_mut(|detached| detached.push(running));
            }
        }
        status.filter(|_| DETACHED.with_borrow(Vec::is_empty)).map_or(Poll::Pending, |status| Poll::Ready(Ok(status)))
    })
    .await
}
