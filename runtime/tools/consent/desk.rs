//! What the questions of one top call share.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use parking_lot::Mutex;

use crate::{
    Answer, Question, Result, Rule,
    tools::consent::{Answers, mentions::Mentions},
};

const MAX_QUESTIONS: u32 = 5;

pub(crate) type Asker = Arc<dyn Fn(Question) -> BoxFuture<'static, Answer> + Send + Sync>;
pub(crate) type RuleWriter = Arc<dyn Fn(&Rule) -> Result<()> + Send + Sync>;

pub(crate) struct Desk {
    asker: Asker,
    pub(super) of_session: Arc<Answers>,
    pub(super) of_call: Answers,
    /// None if the policy is in no file.
    pub(super) rule_writer: Option<RuleWriter>,
    /// Whoever holds this may ask. It counts the questions that are left.
    pub(super) turn: tokio::sync::Mutex<u32>,
    pub mentions: Mentions,
    waited: Mutex<Waited>,
}

#[derive(Default)]
struct Waited {
    before: Duration,
    since: Option<Instant>,
}

impl Desk {
    pub fn new(asker: Asker, of_session: Arc<Answers>, rule_writer: Option<RuleWriter>) -> Self {
        Self {
            asker,
            of_session,
            of_call: Answers::default(),
            rule_writer,
            turn: MAX_QUESTIONS.into(),
            mentions: Mentions::default(),
            waited: Mutex::default(),
        }
    }

    /// For answers, up to now.
    pub fn waited(&self) -> Duration {
        let waited = self.waited.lock();
        waited.before + waited.since.map(|since| since.elapsed()).unwrap_or_default()
    }

    pub(super) async fn put(&self, question: Question) -> Answer {
        self.waited.lock().since = Some(Instant::now());
        let _until_answered_or_dropped = Waiting(&self.waited);
        (self.asker)(question).await
    }
}

struct Waiting<'a>(&'a Mutex<Waited>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let mut waited = self.0.lock();
        let this_time = waited.since.take().map(|since| since.elapsed()).unwrap_or_default();
        waited.before += this_time;
    }
}
