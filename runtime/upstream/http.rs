//! The requests of rmcp's Streamable HTTP transport. Its own client drops an event that does not parse, rounds long
//! integers, and words its errors for a programmer.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use parking_lot::Mutex;
use reqwest::{
    Response, StatusCode, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue, LOCATION, WWW_AUTHENTICATE},
};
use rmcp::{
    model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage},
    transport::streamable_http_client::{
        AuthRequiredError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
    },
};
use sse_stream::{Sse, SseStream};

use crate::{
    base::{text, tls},
    upstream::messages::{self, MAX_MESSAGE, Remains},
};

const MAX_REDIRECTS: usize = 5;
const SESSION: &str = "mcp-session-id";

type Failure = StreamableHttpError<reqwest::Error>;
type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;
type Headers = HashMap<HeaderName, HeaderValue>;

#[derive(Clone)]
pub(super) struct Http {
    client: reqwest::Client,
    /// Where the last redirect led.
    moved_to: Arc<Mutex<Option<Arc<str>>>>,
}

impl Http {
    pub fn new() -> crate::Result<Self> {
        Ok(Self { client: tls::client(false)?, moved_to: Arc::default() })
    }

    fn address(&self, configured: Arc<str>) -> Arc<str> {
        self.moved_to.lock().clone().unwrap_or(configured)
    }

    /// Its keys go along, so only a redirect within the origin is followed. The request stays a POST.
    async fn post(
        &self,
        mut address: Arc<str>,
        request: impl Fn(&str) -> reqwest::RequestBuilder,
    ) -> Result<Response, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let response = request(&address).send().await.map_err(reqwest::Error::without_url)?;
            let location =
                response.headers().get(LOCATION).filter(|_| [301, 302, 307, 308].contains(&response.status().as_u16()));
            let Some(target) = location.and_then(|location| response.url().join(location.to_str().ok()?).ok()) else {
                return Ok(response);
            };
            if target.origin() != response.url().origin() {
                return Err(said(format!(
                    "redirects to {}, which is another origin; if you trust it, put it in `url`",
                    origin(&target)
                )));
            }
            address = self.moved_to.lock().insert(target.as_str().into()).clone();
        }
        Err(said(format!("redirects more than {MAX_REDIRECTS} times")))
    }
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The words follow the server's name in a sentence.
fn said(words: String) -> Failure {
    StreamableHttpError::UnexpectedServerResponse(words.into())
}

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Failure> {
        let request = |address: &str| {
            let request =
                self.client.post(address).header(ACCEPT, "application/json, text/event-stream").json(&message);
            let request = token.iter().fold(request, reqwest::RequestBuilder::bearer_auth);
            session
                .iter()
                .fold(request, |request, id| request.header(SESSION, &**id))
                .headers(headers.clone().into_iter().collect())
        };
        let response = self.post(self.address(uri), request).await?;
        let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok()).map(String::from);
        let (status, new_session) = (response.status(), header(SESSION));
        let awaited =
            if let ClientJsonRpcMessage::Request(request) = &message { Some(request.id.clone()) } else { None };
        let is_stream =
            header(CONTENT_TYPE.as_str()).is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"));
        match (status, awaited) {
            (StatusCode::UNAUTHORIZED, _) => Err(StreamableHttpError::AuthRequired(AuthRequiredError::new(
                header(WWW_AUTHENTICATE.as_str()).unwrap_or_default(),
            ))),
            (StatusCode::NOT_FOUND, _) if session.is_some() => Err(StreamableHttpError::SessionExpired),
            (StatusCode::ACCEPTED, _) => Ok(Posted::Accepted),
            (_, None) if status.is_success() => Ok(Posted::Accepted),
            (_, Some(id)) if status.is_success() && is_stream => {
                Ok(Posted::Sse(mended(events_of(response), Some(id)), new_session))
            }
            (_, awaited) => {
                let body = whole_body(response).await?;
                let body = token.iter().fold(body, |body, token| body.replace(token, "(the token)"));
                Ok(Posted::Json(answer(status, &body, awaited)?, new_session))
            }
        }
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Failure> {
        Ok(mended(self.client.get_stream(self.address(uri), session, last_event, token, headers).await?, None))
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        self.client.delete_session(self.address(uri), session, token, headers).await
    }
}

fn answer(status: StatusCode, body: &str, awaited: Option<RequestId>) -> Result<ServerJsonRpcMessage, Failure> {
    match (messages::parse(body), awaited) {
        // A server that refuses a request unread does not know its id.
        (Ok(ServerJsonRpcMessage::Error(error)), Some(id)) => Ok(ServerJsonRpcMessage::error(error.error, Some(id))),
        (Ok(message), _) if status.is_success() => Ok(message),
        (Err(why), Some(id)) if status.is_success() => Ok(messages::unreadable(id, &why)),
        _ if body.trim().is_empty() || body.trim_start().starts_with('<') => Err(said(format!("answered {status}"))),
        _ => Err(said(format!("answered {status}: {}", text::shorten(body, 16 << 10)))),
    }
}

fn too_large() -> String {
    format!("sent a message that is over the limit of {} MiB", MAX_MESSAGE >> 20)
}

async fn whole_body(mut response: Response) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_MESSAGE {
            return Err(said(too_large()));
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// The events of one request's stream together are held to the limit of a message.
fn events_of(response: Response) -> Events {
    let mut room = MAX_MESSAGE;
    let bounded = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| std::io::Error::other(error.without_url()))?;
        room = room.checked_sub(chunk.len()).ok_or_else(|| std::io::Error::other(too_large()))?;
        Ok::<_, std::io::Error>(chunk)
    });
    SseStream::from_bytes_stream(bounded).boxed()
}

/// With each event as rmcp can read it, and an error in the place of an answer that it cannot.
fn mended(events: Events, awaited: Option<RequestId>) -> Events {
    let mend = move |mut event: Sse| {
        let Some(data) = event.data.as_deref() else { return event };
        let message = messages::parse(data).map(Some).unwrap_or_else(|why| {
            let Remains { is_answer, id } = Remains::of(data);
            id.or(awaited.clone()).filter(|_| is_answer).map(|id| messages::unreadable(id, &why))
        });
        event.data = message.and_then(|message| serde_json::to_string(&message).ok());
        event
    };
    events.map_ok(mend).boxed()
}
