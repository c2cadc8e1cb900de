//! Asking the operator at their terminal, in the middle of a call.
//!
//! The cell may be using that terminal too. While a question is open, it neither writes to it nor reads from it.

use std::{
    fs::File,
    io::{self, IsTerminal, Read, Write},
    os::fd::AsFd,
    time::Duration,
};

use parking_lot::Mutex;
use rustix::{
    event::{PollFd, PollFlags, poll},
    fs::FileType,
    termios::{QueueSelector, tcflush, tcgetpgrp},
};
use tokio::sync::oneshot;

use crate::{Answer, Question, base::text, cli::progress};

/// Between two looks at whether the call has ended.
const PAUSE: Duration = Duration::from_millis(50);

pub(super) static TERMINAL: Mutex<()> = Mutex::new(());

/// Whether someone is watching. `</dev/null` and a redirected standard error each say that nobody is.
pub(super) fn has_operator() -> bool {
    io::stderr().is_terminal() && !input_is_null() && tcgetpgrp(io::stderr()) == Ok(rustix::process::getpgrp())
}

pub(super) fn input_device() -> Option<rustix::fs::Stat> {
    rustix::fs::fstat(io::stdin()).ok().filter(|stat| FileType::from_raw_mode(stat.st_mode).is_char_device())
}

pub(super) fn input_is_null() -> bool {
    input_device().zip(rustix::fs::stat("/dev/null").ok()).is_some_and(|(input, null)| input.st_rdev == null.st_rdev)
}

pub(super) async fn ask(question: Question) -> Answer {
    let (reply, answer) = oneshot::channel();
    std::thread::spawn(move || {
        let _held = TERMINAL.lock();
        let said = progress::above(|| converse(&question, || reply.is_closed()));
        reply.send(said.unwrap_or(Answer::Unanswered))
    });
    answer.await.unwrap_or(Answer::Unanswered)
}

fn converse(question: &Question, has_ended: impl Fn() -> bool) -> io::Result<Answer> {
    let mut terminal = File::options().read(true).write(true).open("/dev/tty")?;
    // What was typed before the question showed is no answer to it.
    tcflush(&terminal, QueueSelector::IFlush)?;
    writeln!(terminal, "\nskillcell: {}", text::visible(&question.to_string()))?;
    loop {
        write!(terminal, "  [o]nce, for this [s]ession, [a]lways in this project, or [N]o? ")?;
        while !is_readable(&terminal, Some(PAUSE)) {
            if has_ended() {
                writeln!(
                    terminal,
                    "\nskillcell: That question has lapsed, and the answer is no: the program stopped waiting."
                )?;
                return Ok(Answer::Unanswered);
            }
        }
        let mut line = [0; 256];
        let length = terminal.read(&mut line)?;
        match String::from_utf8_lossy(&line[..length]).trim().to_lowercase().as_str() {
            _ if length == 0 => return writeln!(terminal).map(|()| Answer::Unanswered),
            "o" | "once" | "y" | "yes" => return Ok(Answer::Once),
            "s" | "session" => return Ok(Answer::Session),
            "a" | "always" => return Ok(Answer::Always),
            "" | "n" | "no" => return Ok(Answer::No),
            _ => {}
        }
    }
}

fn is_readable(terminal: impl AsFd, within: Option<Duration>) -> bool {
    let patience = within.and_then(|time| time.try_into().ok());
    poll(&mut [PollFd::new(&terminal, PollFlags::IN)], patience.as_ref()).is_ok_and(|ready| ready > 0)
}

/// Standard input as a cell has it. At a terminal, it leaves the answer to a question alone.
pub(super) fn input_for_cell() -> Box<dyn Read + Send> {
    if io::stdin().is_terminal() { Box::new(BetweenQuestions) } else { Box::new(io::stdin()) }
}

struct BetweenQuestions;

impl Read for BetweenQuestions {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        loop {
            is_readable(io::stdin(), None);
            let _held = TERMINAL.lock();
            if is_readable(io::stdin(), Some(Duration::ZERO)) {
                return Ok(rustix::io::read(io::stdin(), bytes)?);
            }
        }
    }
}
