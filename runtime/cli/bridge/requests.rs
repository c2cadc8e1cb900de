//! What the Python package asks for, each as one method of the library.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Answer, Cause, Error, Exec, ExecInput, ExecProgram, Host, Question, Result, Session,
    cli::{
        bridge::way_back::{Line, to_json},
        changes,
        exec::Report,
    },
    host::SessionSpec,
    mcp::ModelTools,
    tools::aside,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Request {
    Open {
        name: String,
        spec: Box<SessionSpec>,
        asks: bool,
    },
    Changes {
        tenant: Option<String>,
        id: Option<String>,
    },
    Undo {
        tenant: Option<String>,
        id: Option<String>,
    },
    Reload {},
    /// For the session of this number.
    In(u64, Act),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Act {
    Narrow(Box<SessionSpec>),
    Index {
        budget: Option<usize>,
    },
    Activate {
        name: String,
        arguments: String,
    },
    Search {
        query: String,
        limit: usize,
    },
    Call {
        tool: String,
        arguments: Value,
    },
    /// `stdin` is in base64.
    Exec {
        skill: String,
        program: Program,
        args: Vec<String>,
        stdin: String,
        cwd: Option<String>,
    },
    ModelTools {},
    Answer {
        tool: String,
        arguments: String,
    },
}

/// As in MCP's `exec`.
#[derive(Deserialize)]
pub(super) struct Program {
    file: Option<String>,
    command: Option<String>,
    module: Option<String>,
    code: Option<String>,
}

pub(super) struct Sessions {
    pub host: Host,
    open: Mutex<HashMap<u64, Arc<Opened>>>,
    count: AtomicU64,
}

struct Opened {
    session: Session,
    /// Python has a function for consent.
    asks: bool,
}

impl Sessions {
    pub fn new(host: Host) -> Self {
        Self { host, open: Mutex::default(), count: AtomicU64::new(0) }
    }

    pub fn forget(&self, numbers: &[u64]) {
        let mut open = self.open.lock();
        numbers.iter().for_each(|number| drop(open.remove(number)));
    }

    /// It gives JSON.
    pub async fn answer(&self, request: Request, line: &Line) -> Result<String> {
        let host = self.host.clone();
        match request {
            Request::Open { name, spec, asks } => self.keep(Opened { session: spec.apply(host.session(name)), asks }),
            Request::Changes { tenant, id } => {
                slowly(move || Ok(changes::as_json(&host.changes_of(tenant.as_deref(), id.as_deref())?))).await
            }
            Request::Undo { tenant, id } => slowly(move || host.undo_of(tenant.as_deref(), id.as_deref())).await,
            Request::Reload {} => slowly(move || host.reload()).await,
            Request::In(number, act) => {
                let opened = self.open.lock().get(&number).cloned();
                self.act(&*opened.ok_or_else(|| Error::invalid(Cause::Usage, "the session has ended"))?, act, line)
                    .await
            }
        }
    }

    fn keep(&self, opened: Opened) -> Result<String> {
        opened.session.check()?;
        let number = self.count.fetch_add(1, Relaxed);
        self.open.lock().insert(number, opened.into());
        Ok(number.to_string())
    }

    async fn act(&self, Opened { session, asks }: &Opened, act: Act, line: &Line) -> Result<String> {
        let session = if *asks { asking(session.clone(), line.clone()) } else { session.clone() };
        match act {
            Act::Narrow(spec) if spec.audience.is_some() => {
                Err(Error::invalid(Cause::Input, "a session cannot change its `audience`"))
            }
            Act::Narrow(spec) => self.keep(Opened { session: spec.apply(session), asks: *asks }),
            Act::Index { budget } => {
                slowly(move || {
                    session.check().map(|()| session.index_within(budget.unwrap_or(crate::DEFAULT_INDEX_BUDGET)))
                })
                .await
            }
            Act::Activate { name, arguments } => slowly(move || session.activate(&name, &arguments)).await,
            Act::Search { query, limit } => {
                Box::pin(session.discover()).await;
                slowly(move || session.search(&query, limit)).await
            }
            Act::Call { tool, arguments } => {
                Ok(to_json(&session.call_with(&tool, arguments, line.options(&session)).await))
            }
            Act::Exec { skill, program: Program { file, command, module, code }, args, stdin, cwd } => {
                let stdin =
                    BASE64_STANDARD.decode(stdin).map_err(|error| Error::invalid(Cause::Input, error.to_string()))?;
                let exec = Exec::new(skill, ExecProgram::one_of(file, command, module, code)?);
                let exec = Exec { args, stdin: ExecInput::Bytes(stdin), cwd, options: line.options(&session), ..exec };
                Ok(to_json(&Report::of(&Box::pin(session.exec(exec)).await, |bytes| {
                    BASE64_STANDARD.encode(bytes).into()
                })))
            }
            Act::ModelTools {} => slowly(move || session.check().map(|()| ModelTools::of(session).list())).await,
            Act::Answer { tool, arguments } => {
                let options = line.options(&session);
                Ok(to_json(&Box::pin(ModelTools::of(session).answer(&tool, &arguments, options)).await))
            }
        }
    }
}

/// For what reads many files, so that it holds no call up.
async fn slowly<T: Serialize>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<String> {
    aside(move || work().map(|value| to_json(&value))).await
}

/// Only one of the choices that were offered is a yes.
fn asking(session: Session, line: Line) -> Session {
    session.consent(move |question: Question| {
        let line = line.clone();
        async move {
            let choices: Vec<_> = question.choices().into_iter().map(|(choice, _)| choice).collect();
            let what = json!({"question": question, "text": question.to_string(), "choices": choices});
            let said = line.call_back(what).await.map(|returned| returned.value).unwrap_or_default();
            choices.into_iter().find(|choice| said == choice.word()).unwrap_or(Answer::Unanswered)
        }
    })
}
