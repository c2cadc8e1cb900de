//! Giving a session an operator to ask.

use std::sync::Arc;

use crate::{
    Answer, Question, Session,
    tools::consent::{Answers, Asker, Desk, RuleWriter},
};

impl Session {
    /// Ask this function when the policy alone refuses a skill something. The call waits, and the wait is not its time.
    ///
    /// It speaks for the operator, so a model or a tenant must have no say in it. It cannot lift what `deny`, a manifest
    /// or this session's narrowing refuses. Its future is dropped if the call ends first.
    pub fn consent<F, A>(mut self, ask: F) -> Self
    where
        F: Fn(Question) -> A + Send + Sync + 'static,
        A: Future<Output = Answer> + Send + 'static,
    {
        self.asker = Some(Arc::new(move |question| Box::pin(ask(question))));
        self
    }

    /// When it is served over MCP, take the client's user for the operator, and ask them as [`Self::consent`] would.
    #[cfg(feature = "mcp")]
    pub fn ask_client(self) -> Self {
        self.with(|settings| settings.asks_client = true)
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn asks_client(&self) -> bool {
        self.settings.asks_client
    }

    /// The same session, for one request. `answers` stands in for its own, where each request is a new session.
    #[cfg(feature = "mcp")]
    pub(crate) fn asking(&self, asker: Asker, answers: Option<&Arc<Answers>>) -> Self {
        let mut session = self.clone();
        (session.asker, session.answers) = (Some(asker), answers.unwrap_or(&self.answers).clone());
        session
    }

    pub(super) fn desk(&self) -> Option<Desk> {
        let (asker, host) = (self.asker.clone()?, self.host.clone());
        let is_editable = host.0.settings.editable_policy().is_ok();
        let rule_writer: RuleWriter = Arc::new(move |rule| host.allow(rule));
        Some(Desk::new(asker, self.answers.clone(), is_editable.then_some(rule_writer)))
    }
}
