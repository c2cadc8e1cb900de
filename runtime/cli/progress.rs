//! A spinner on the terminal for whatever takes more than a moment.

use std::{
    io::IsTerminal,
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;

use crate::base::text;

const QUIET_FOR: Duration = Duration::from_millis(500);

static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// It is gone when dropped.
pub(super) struct Spinner(Option<(mpsc::Sender<()>, std::thread::JoinHandle<()>)>);

impl Spinner {
    pub fn start(message: &str) -> Self {
        if !std::io::stderr().is_terminal() {
            return Self(None);
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = SHOWN.lock().insert(ProgressBar::hidden().with_style(style)).clone();
        say(message);
        let (stop, stopped) = mpsc::channel();
        let spin = move || {
            let mut pause = QUIET_FOR;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                if pause == QUIET_FOR {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.tick();
                pause = Duration::from_millis(100);
            }
            bar.finish_and_clear();
        };
        Self(std::thread::Builder::new().spawn(spin).ok().map(|thread| (stop, thread)))
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
            SHOWN.lock().take();
        }
    }
}

/// Change the spinner's message, and tell whether there is one.
pub(super) fn say(message: &str) -> bool {
    SHOWN.lock().as_ref().inspect(|bar| bar.set_message(text::one_line(&text::visible(message)))).is_some()
}

/// Write without tearing the spinner.
pub(super) fn above<T>(write: impl FnOnce() -> T) -> T {
    let shown = SHOWN.lock().clone();
    match shown {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}
