//! Putting a refusal on record: in the call's outcome, and in the audit log.

use crate::{
    AuditEvent, Call, Error, ErrorKind, Need, Refuser,
    base::text,
    policy::{Act, Refusal},
};

impl Call {
    /// Record a refusal, and give it back as an error.
    pub(crate) fn refuse(&self, refusal: Refusal, act: Act<'_>) -> Error {
        let subject = match (self.skill(), self.name()) {
            (Some(skill), _) => format!("`{}`", skill.name()),
            (None, "") => "this session".into(),
            (None, name) => format!("`{name}`"),
        };
        let mut refusal = self.grant().settle(refusal);
        let need = refusal.need.take().map(|need| *need);
        if need.as_ref().is_some_and(|need| self.was_refused_by_operator(need)) {
            refusal = refusal.because("the operator said no");
        }
        let denial = refusal.into_denial(&subject, act, self.caller().hints);
        if self.record(|outcome| outcome.add_denial(&denial)) {
            self.log_refusal(act, denial.by, need.as_ref());
            if let Some(suspension) =
                self.skill().filter(|_| need.is_some()).and_then(|skill| self.scope().suspension(skill))
            {
                self.suggest(suspension.message);
            }
        }
        self.ran_into(denial.into())
    }

    pub(crate) fn log_refusal(&self, act: Act<'_>, by: Refuser, need: Option<&Need>) {
        let object = text::shorten(act.object, 1024);
        self.log_event("denial", |event| AuditEvent {
            outcome: Some(ErrorKind::Denied),
            cause: Some(act.verb),
            by: Some(by),
            object: Some(&object),
            need,
            project: need.map(|_| self.grant().project()),
            ..event
        });
    }
}
