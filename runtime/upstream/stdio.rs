//! A server on standard streams. rmcp's own transport passes over a line that does not parse, and its call then hangs.

use std::{
    collections::{HashSet, VecDeque},
    io,
    sync::Arc,
    time::Duration,
};

use futures::StreamExt;
use parking_lot::Mutex;
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::unix::pipe::{Receiver, Sender},
    task::JoinHandle,
};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

use crate::{
    base::text,
    upstream::{
        messages::{self, MAX_MESSAGE, Remains},
        process::{Pipes, Process},
        variables::Keys,
    },
};

const ERRORS_KEPT: usize = 16 << 10;
/// For the last of what a server that has ended wrote to its standard error.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub(super) struct Stdio {
    input: Arc<tokio::sync::Mutex<Option<Sender>>>,
    lines: FramedRead<Receiver, AnyDelimiterCodec>,
    /// The end of its standard error, and the task that reads it.
    errors: (Arc<Mutex<Vec<u8>>>, JoinHandle<()>),
    keys: Keys,
    awaited: HashSet<RequestId>,
    /// Errors that stand in for answers.
    owed: VecDeque<ServerJsonRpcMessage>,
    has_ended: bool,
    process: Process,
}

impl Stdio {
    pub fn new(process: Process, Pipes { input, output, errors }: Pipes, keys: Keys) -> Self {
        let said = Arc::<Mutex<Vec<u8>>>::default();
        Self {
            input: Arc::new(Some(input).into()),
            lines: FramedRead::new(
                output,
                AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE),
            ),
            errors: (said.clone(), tokio::spawn(keep_the_end(errors, said))),
            keys,
            awaited: HashSet::new(),
            owed: VecDeque::new(),
            has_ended: false,
            process,
        }
    }

    /// Servers print banners and logs among their messages.
    fn read(&mut self, line: &str) -> Option<ServerJsonRpcMessage> {
        let why = match messages::parse(line) {
            Ok(message) => return Some(message),
            Err(why) => self.keys.hide(&why),
        };
        match Remains::of(line) {
            Remains { is_answer: true, id: Some(id) } => return Some(messages::unreadable(id, &why)),
            Remains { is_answer: true, id: None } => {
                self.owed.extend(self.awaited.drain().map(|id| messages::unreadable(id, &why)))
            }
            _ => {}
        }
        None
    }

    fn end(&mut self, why: &str) {
        self.owed.extend(self.awaited.drain().map(|id| messages::in_place_of_answer(id, why)));
        self.has_ended = true;
    }

    /// Node names the cause first, and Python last.
    async fn last_words(&mut self) -> String {
        if !self.errors.1.is_finished() {
            let _ = tokio::time::timeout(LAST_WORDS, &mut self.errors.1).await;
        }
        let said = text::one_line(&self.keys.hide(&String::from_utf8_lossy(&self.errors.0.lock())));
        let end = said.ceil_char_boundary(said.len().saturating_sub(400));
        let said = format!("{}{}", text::shorten(&said[..end], 600), &said[end..]);
        let all: Vec<_> = [said].into_iter().chain(self.process.fate()).filter(|words| !words.is_empty()).collect();
        if all.is_empty() {
            "ended without an answer".into()
        } else {
            format!("ended without an answer: {}", all.join("; "))
        }
    }
}

/// It is read to its end, or the server would block on it. It is cut between lines, so that no key is left in part.
async fn keep_the_end(mut errors: Receiver, said: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 4096];
    while let Ok(count @ 1..) = errors.read(&mut chunk).await {
        let mut said = said.lock();
        said.extend_from_slice(&chunk[..count]);
        if let Some(over) = said.len().checked_sub(ERRORS_KEPT) {
            let cut = memchr::memchr(b'\n', &said[over..]).map_or(said.len(), |end| over + end);
            said.drain(..cut);
        }
    }
}

impl Transport<RoleClient> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let is_request = matches!(message, ClientJsonRpcMessage::Request(_));
        match &message {
            ClientJsonRpcMessage::Request(request) => _ = self.awaited.insert(request.id.clone()),
            ClientJsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification {
                    cancelled.params.request_id.as_ref().map(|id| self.awaited.remove(id));
                }
            }
            _ => {}
        }
        let (input, line) = (self.input.clone(), serde_json::to_vec(&message));
        async move {
            let mut line = line?;
            line.push(b'\n');
            match input.lock().await.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(&line).await {
                // The end of its output follows, with its last words.
                Err(error) if is_request && error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written,
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.owed.is_empty() && !self.has_ended {
            match self.lines.next().await {
                Some(Ok(line)) => {
                    let Some(message) = self.read(&String::from_utf8_lossy(&line)) else { continue };
                    let answered = match &message {
                        ServerJsonRpcMessage::Response(response) => Some(&response.id),
                        ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
                        _ => None,
                    };
                    answered.map(|id| self.awaited.remove(id));
                    return Some(message);
                }
                Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => {
                    self.end(&format!("sent a message that is over the limit of {} MiB", MAX_MESSAGE >> 20));
                }
                _ => {
                    let why = self.last_words().await;
                    self.end(&why);
                }
            }
        }
        self.owed.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        // A write may be stuck, and then so would this be.
        if let Ok(mut input) = self.input.try_lock() {
            input.take();
        }
        self.process.end().await;
        Ok(())
    }
}
