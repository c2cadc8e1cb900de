//! Calling Python's functions, for consent and as tools.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::{Call, CallOptions, Cause, Error, Result, Session};

/// The headers of a call's options, by which a function finds its way back.
const LINE: &str = "line";
const SESSION: &str = "session";

pub(super) type CallsBack = mpsc::UnboundedReceiver<(Value, oneshot::Sender<Returned>)>;

/// The lines that are open, by their numbers.
#[derive(Default)]
pub(super) struct Lines {
    open: Mutex<HashMap<String, Line>>,
    count: AtomicU64,
}

/// The way back to the Python code that made a request.
#[derive(Clone)]
pub(super) struct Line {
    number: String,
    calls_back: mpsc::UnboundedSender<(Value, oneshot::Sender<Returned>)>,
}

/// What Python's function came to.
#[derive(Deserialize)]
pub(super) struct Returned {
    #[serde(default)]
    pub value: Value,
    pub failure: Option<String>,
}

impl Line {
    /// None if the request has ended.
    pub async fn call_back(&self, what: Value) -> Option<Returned> {
        let (sender, returned) = oneshot::channel();
        self.calls_back.send((what, sender)).ok()?;
        returned.await.ok()
    }

    pub fn options(&self, session: &Session) -> CallOptions {
        let headers = vec![(LINE.into(), self.number.clone()), (SESSION.into(), session.name_in_log())];
        CallOptions { headers, ..CallOptions::default() }
    }
}

impl Lines {
    pub fn open(&self) -> (Line, CallsBack) {
        let (sender, calls_back) = mpsc::unbounded_channel();
        let line = Line { number: self.count.fetch_add(1, Relaxed).to_string(), calls_back: sender };
        self.open.lock().insert(line.number.clone(), line.clone());
        (line, calls_back)
    }

    pub fn close(&self, line: &Line) {
        self.open.lock().remove(&line.number);
    }

    /// Run one of the host's own functions, on the thread or task whose request has led to it.
    pub async fn run_function(&self, name: &str, input: Value, call: &Call) -> Result<Value> {
        let header = |name: &str| call.options().headers.iter().find(|(own, _)| own == name).map(|(_, value)| value);
        let gone = || Error::failed(Cause::Host, format!("nobody waits for `{name}` any longer"));
        let line = header(LINE).and_then(|number| self.open.lock().get(number).cloned()).ok_or_else(gone)?;
        let what = json!({"tool": name, "arguments": input, "session": header(SESSION)});
        let Returned { value, failure } = line.call_back(what).await.ok_or_else(gone)?;
        failure.map_or(Ok(value), |why| Err(Error::failed(Cause::Host, why)))
    }
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|_| "null".into())
}
