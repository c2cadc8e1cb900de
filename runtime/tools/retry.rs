//! Trying again, where that can do no harm.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Call, Cause, Error, ErrorKind, Result};

const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

/// The pauses between up to three attempts.
pub(crate) struct Backoff {
    deadline: Instant,
    paused: usize,
}

impl Backoff {
    pub fn until(deadline: Instant) -> Self {
        Self { deadline, paused: 0 }
    }

    /// Wait for the next attempt, or give false if there is to be none. `asked` is the other side's own pause.
    pub async fn wait(&mut self, asked: Option<Duration>) -> bool {
        let Some(pause) = self.next_pause(asked, Instant::now()) else { return false };
        tokio::time::sleep(pause).await;
        true
    }

    fn next_pause(&mut self, asked: Option<Duration>, now: Instant) -> Option<Duration> {
        let usual = *PAUSES.get(self.paused)?;
        self.paused += 1;
        Some(asked.unwrap_or(usual)).filter(|pause| *pause < self.deadline.saturating_duration_since(now))
    }
}

/// A failure's partial data is `{"tool", "attempts", "errors", "suggestion"}`.
pub(crate) async fn call(caller: &Call, name: &str, input: Value) -> Result<Value> {
    let (mut backoff, mut errors) = (Backoff::until(caller.deadline()), Vec::new());
    loop {
        let logged = caller.record(|outcome| outcome.logs.len());
        let mut error = match caller.call(name, input.clone()).await {
            Ok(data) => return Ok(data),
            Err(error) => error,
        };
        errors.push(error.message.clone());
        let harmless = error.kind == ErrorKind::Failed && (error.never_sent || is_repeatable(caller, name).await);
        if harmless && backoff.wait(None).await {
            continue;
        }
        let suggestion = suggestion(&error, harmless);
        let mut report = json!({"tool": name, "attempts": errors.len(), "errors": errors, "suggestion": suggestion});
        if let Some(partial) = error.partial.take() {
            report["partial"] = *partial;
        } else if error.cause == Cause::Time {
            let logs = caller.record(|outcome| outcome.logs.get(logged..).unwrap_or_default().to_vec());
            if !logs.is_empty() {
                report["partial"] = json!({"logs": logs});
            }
        }
        return Err(error.partial(report));
    }
}

async fn is_repeatable(caller: &Call, name: &str) -> bool {
    caller.resolve(name).await.is_ok_and(|bound| bound.tool.definition.read_only || bound.tool.definition.idempotent)
}

fn suggestion(error: &Error, harmless: bool) -> String {
    let ours = match (error.kind, harmless) {
        (ErrorKind::Failed, true) => "check the parameters and the server, or search for another tool",
        (ErrorKind::Failed, false) => "it may have taken effect, so it was not repeated; check before calling it again",
        _ => "the same call will fail the same way; change it",
    };
    error.hint.as_ref().map_or_else(|| ours.into(), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_two_pauses_and_none_past_the_deadline() {
        let (now, seconds) = (Instant::now(), Duration::from_secs);
        let mut backoff = Backoff::until(now + seconds(10));
        assert_eq!(backoff.next_pause(None, now), Some(seconds(1)));
        assert_eq!(backoff.next_pause(Some(seconds(7)), now), Some(seconds(7)));
        assert_eq!(backoff.next_pause(None, now), None);
        assert_eq!(Backoff::until(now + seconds(10)).next_pause(Some(Duration::MAX), now), None);
    }
}
