use std::{path::Path, time::SystemTime};

use serde::{Serialize, Serializer};

use crate::{Author, CallId, CellKind, Changes, Digest, Error, ErrorKind, Grant, Need, Refuser, SentRequest, Snapshot};

/// One line of the audit log.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct AuditEvent<'a> {
    #[serde(serialize_with = "time")]
    pub time: SystemTime,
    /// `activate`, `call`, `exec`, `denial` or `consent`.
    pub event: &'static str,
    pub session: &'a str,
    /// The same in all the events of a top call, and of the calls that it makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallId>,
    pub skill: Option<&'a str>,
    pub digest: Option<Digest>,
    /// Where the skill lies, unless it is built in.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "path")]
    pub folder: Option<&'a Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<&'a str>,
    /// What `exec` ran: a path in the bundle, `-m MODULE`, `code` or `command`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<CellKind>,
    #[serde(serialize_with = "grant")]
    pub grant: Option<&'a Grant>,
    pub duration_us: u64,
    /// None, written `ok`, for success.
    #[serde(serialize_with = "outcome")]
    pub outcome: Option<ErrorKind>,
    /// The error's code, or the verb that was refused, such as `read`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Refuser>,
    /// The path, host or name that was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<&'a str>,
    /// What the operator was asked for, or could give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub need: Option<&'a Need>,
    /// Where that was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<&'a str>,
    /// `once`, `session`, `always`, `no` or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub requests: &'a [SentRequest],
    /// Of a top call, with those of the calls that it made.
    #[serde(flatten)]
    pub changes: Option<&'a Changes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<&'a str>,
}

fn time<S: Serializer>(time: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&humantime::format_rfc3339_millis(*time))
}

fn path<S: Serializer>(path: &Option<&Path>, to: S) -> Result<S::Ok, S::Error> {
    path.map(Path::to_string_lossy).serialize(to)
}

fn grant<S: Serializer>(grant: &Option<&Grant>, to: S) -> Result<S::Ok, S::Error> {
    grant.and_then(|grant| grant.summary().json()).serialize(to)
}

fn outcome<S: Serializer>(outcome: &Option<ErrorKind>, to: S) -> Result<S::Ok, S::Error> {
    match outcome {
        Some(kind) => kind.serialize(to),
        None => to.serialize_str("ok"),
    }
}

/// Where a host sends its events. It is called in line, so it should be quick.
pub trait AuditSink: Send + Sync {
    fn record(&self, event: &AuditEvent<'_>);
}

impl<F: Fn(&AuditEvent<'_>) + Send + Sync> AuditSink for F {
    fn record(&self, event: &AuditEvent<'_>) {
        self(event);
    }
}

/// One session's way to the sink.
#[derive(Clone)]
pub(crate) struct Audit {
    pub sink: Option<std::sync::Arc<dyn AuditSink>>,
    pub session: String,
}

impl Audit {
    /// Record that there was nothing to run. `skill` is a name in the catalogue, never a caller's own text.
    pub fn refused(&self, event: &'static str, skill: Option<&str>, error: &Error) {
        self.record(event, None, |event| AuditEvent {
            skill,
            outcome: Some(error.kind),
            cause: Some(error.code),
            ..event
        });
    }

    /// Record an event, which `fill` completes.
    pub fn record<'a>(
        &'a self,
        event: &'static str,
        skill: Option<&'a Snapshot>,
        fill: impl FnOnce(AuditEvent<'a>) -> AuditEvent<'a>,
    ) {
        if let Some(sink) = &self.sink {
            sink.record(&fill(AuditEvent {
                time: SystemTime::now(),
                event,
                session: &self.session,
                skill: skill.map(|skill| &**skill.name()),
                digest: skill.map(Snapshot::digest),
                folder: skill.and_then(|skill| skill.source().on_disk()),
                call: None,
                tool: None,
                program: None,
                author: None,
                cell: None,
                grant: None,
                duration_us: 0,
                outcome: None,
                cause: None,
                by: None,
                object: None,
                need: None,
                project: None,
                answer: None,
                requests: &[],
                changes: None,
                trace: None,
            }));
        }
    }
}
