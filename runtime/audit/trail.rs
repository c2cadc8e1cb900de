//! What is noted of one call while it runs.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
};

use serde::{Deserialize, Serialize, Serializer};

use crate::{base::text, terms::Outgoing};

/// Past this many different requests, further ones lose their paths, and past twice as many, their hosts too.
const MAX_WHOLE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallId(u64);

impl CallId {
    pub(crate) fn random() -> Self {
        Self(RandomState::new().hash_one(()) >> 16)
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

impl Serialize for CallId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// Who wrote the code that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    Skill,
    Model,
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CellKind {
    Wasm,
    Native,
}

/// Requests that left a cell, and that are alike in all of this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SentRequest {
    pub method: String,
    pub host: String,
    /// Without its query. `…` stands for what is left out.
    pub path: String,
    /// None if no answer came.
    pub status: Option<u16>,
    pub count: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Trail {
    pub program: Option<String>,
    pub author: Option<Author>,
    pub cell: Option<CellKind>,
    answered: Vec<SentRequest>,
    /// By their numbers.
    under_way: Vec<(u64, SentRequest)>,
    started: u64,
}

impl Trail {
    pub fn of(program: Option<String>, author: Author) -> Self {
        Self { program, author: Some(author), ..Self::default() }
    }

    /// It is on record from now on, so that it shows even if the call ends before its answer.
    pub fn start_request(&mut self, request: &Outgoing) -> u64 {
        let (method, host) = (text::shorten(&request.method, 20).into(), request.endpoint.to_string());
        self.started += 1;
        self.under_way
            .push((self.started, SentRequest { method, host, path: request.shown_path(), status: None, count: 1 }));
        self.started
    }

    pub fn end_request(&mut self, number: u64, status: Option<u16>) {
        let Some(place) = self.under_way.iter().position(|(own, _)| *own == number) else { return };
        let mut request = SentRequest { status, ..self.under_way.remove(place).1 };
        let alike = |known: &SentRequest, new: &SentRequest| {
            (&known.method, &known.host, &known.path, known.status) == (&new.method, &new.host, &new.path, new.status)
        };
        let is_new = |request: &SentRequest| !self.answered.iter().any(|known| alike(known, request));
        if self.answered.len() >= MAX_WHOLE && is_new(&request) {
            request.path = "…".into();
        }
        if self.answered.len() >= 2 * MAX_WHOLE && is_new(&request) {
            (request.method, request.host, request.status) = ("…".into(), "…".into(), None);
        }
        match self.answered.iter_mut().find(|known| alike(known, &request)) {
            Some(known) => known.count += 1,
            None => self.answered.push(request),
        }
    }

    /// Those that have been answered.
    pub fn take_requests(&mut self) -> Vec<SentRequest> {
        std::mem::take(&mut self.answered)
    }

    pub fn add(&mut self, requests: Vec<SentRequest>, cell: CellKind) {
        self.answered.extend(requests);
        self.cell = Some(cell);
    }

    pub fn requests(&self) -> Vec<SentRequest> {
        self.answered.iter().chain(self.under_way.iter().map(|(_, request)| request)).cloned().collect()
    }
}
