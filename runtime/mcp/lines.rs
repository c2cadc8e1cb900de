//! MCP over standard input and output. rmcp's own transport drops a line that is not JSON without a word,
//! and ends at a response that comes before `initialize`; this one answers the first and passes over the second.

use std::{io, sync::Arc};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{CallToolRequest, ClientJsonRpcMessage, JsonRpcRequest, RequestId, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::{
        Transport,
        io::{StdioReader, StdioWriter, stdio_pipes},
    },
};
use serde::Deserialize;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    sync::Mutex,
};

use crate::{
    Cause, Error, Host, Result, Session,
    mcp::{MAX_MESSAGE, backlog::Backlog, keys::Keys, server::Server, watch},
};

const MAX_IN_A_ROW: usize = 8;

/// Serve one client until it closes standard input. Nothing else may write to standard output meanwhile.
pub async fn serve_stdio(session: Session) -> Result<()> {
    let (reader, writer) = stdio_pipes();
    let backlog = Backlog::new();
    let lines = Lines {
        host: session.host().clone(),
        backlog: backlog.clone(),
        reader: BufReader::with_capacity(64 << 10, reader),
        line: Vec::new(),
        oversized: false,
        writer: Arc::new(writer.into()),
        owed: None,
        taken_in_a_row: 0,
        has_asked: false,
    };
    let changes = watch::start(session.host().clone());
    match Server::new(session, Keys::random(), backlog, Arc::default(), changes).serve(lines).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| Error::failed(Cause::Mcp, error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::failed(Cause::Mcp, error.to_string())),
    }
}

/// `receive` may be dropped at any await, so all of its progress is kept here.
struct Lines {
    host: Host,
    backlog: Arc<Backlog>,
    reader: BufReader<StdioReader>,
    line: Vec<u8>,
    oversized: bool,
    writer: Arc<Mutex<StdioWriter>>,
    /// An error that is being sent.
    owed: Option<tokio::task::JoinHandle<io::Result<()>>>,
    taken_in_a_row: usize,
    /// Until we have sent a request, no response is awaited.
    has_asked: bool,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, ServerJsonRpcMessage::Request(_));
        let (writer, host) = (self.writer.clone(), self.host.clone());
        let line = serde_json::to_vec(&message);
        let unread = self.backlog.sending(line.as_deref().unwrap_or_default());
        async move {
            let (mut line, _until_written) = (line?, unread);
            line.push(b'\n');
            let mut writer = writer.lock().await;
            writer.write_all(&line).await?;
            writer.flush().await?;
            host.use_pause();
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(owed) = &mut self.owed {
                owed.await.ok()?.ok()?;
                self.owed = None;
            }
            // An answer counts as unread only once it is made, so reading must not outrun the answering.
            if self.taken_in_a_row >= MAX_IN_A_ROW {
                tokio::task::yield_now().await;
                self.taken_in_a_row = 0;
            }
            self.backlog.until_read().await;
            self.read_line().await?;
            self.taken_in_a_row += 1;
            let parsed =
                if std::mem::take(&mut self.oversized) { Err(too_large(&self.line)) } else { parse(&self.line) };
            self.line.clear();
            self.line.shrink_to(64 << 10);
            match parsed {
                Ok(Some(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_))) if !self.has_asked => {}
                Ok(Some(message)) => return Some(message),
                Ok(None) => {}
                Err((error, id)) => self.owed = Some(tokio::spawn(self.send(ServerJsonRpcMessage::error(error, id)))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.lock().await.flush().await
    }
}

impl Lines {
    /// None at the end of the input.
    async fn read_line(&mut self) -> Option<()> {
        loop {
            let ready = self.reader.fill_buf().await.ok()?;
            if ready.is_empty() {
                return (!self.line.is_empty()).then_some(());
            }
            let end = memchr::memchr(b'\n', ready);
            let count = end.map_or(ready.len(), |end| end + 1);
            self.oversized |= self.line.len() + count > MAX_MESSAGE;
            if !self.oversized {
                self.line.extend_from_slice(&ready[..count]);
            }
            self.reader.consume(count);
            if end.is_some() {
                return Some(());
            }
        }
    }
}

type Refusal = (ErrorData, Option<RequestId>);

#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<String>,
    result: Option<serde::de::IgnoredAny>,
    error: Option<serde::de::IgnoredAny>,
}

/// None for what needs no answer and no handling.
#[expect(clippy::result_large_err, reason = "a message is larger still")]
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Refusal> {
    // Nearly every message is a tool call, and trying each kind of message in turn takes longer than running one.
    if let Ok(call) = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(line) {
        return Ok(Some(ClientJsonRpcMessage::request(call.request.into(), call.id)));
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let invalid = |why: &str, id| (ErrorData::invalid_request(why.to_owned(), None), id);
    match serde_json::from_slice::<Envelope>(line) {
        _ if line.trim_ascii().is_empty() => Ok(None),
        Err(error) if !error.is_data() => Err((ErrorData::parse_error(error.to_string(), None), None)),
        Ok(Envelope { method: Some(_), id: Some(id), .. }) => match serde_json::from_slice(line) {
            Ok(request @ ClientJsonRpcMessage::Request(_)) => Ok(Some(request)),
            _ => Err(invalid("the request is not valid for its method", Some(id))),
        },
        Ok(Envelope { method: Some(_), .. }) => Ok(serde_json::from_slice(line).ok()),
        // Answering a faulty response could start an endless exchange.
        Ok(Envelope { result, error, .. }) if result.is_some() || error.is_some() => {
            Ok(serde_json::from_slice(line).ok())
        }
        envelope => {
            Err(invalid("a message is one JSON-RPC object to a line", envelope.ok().and_then(|envelope| envelope.id)))
        }
    }
}

/// With the request's id, if it comes before the bulk.
fn too_large(start: &[u8]) -> Refusal {
    let head = String::from_utf8_lossy(&start[..start.len().min(512)]);
    let id = head
        .split_once("\"params\"")
        .and_then(|(before, _)| serde_json::from_str::<Envelope>(&format!("{before}\"params\":0}}")).ok()?.id);
    (ErrorData::invalid_request(format!("the message is over the limit of {} MiB", MAX_MESSAGE >> 20), None), id)
}
