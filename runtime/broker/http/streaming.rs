//! A request whose bodies are passed on as they come, counted and searched on the way.

use bytes::{Bytes, BytesMut};
use futures::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    HeaderMap, Method, Request, Response,
    body::{Body, Frame, Incoming},
    header,
};

use crate::{
    Error,
    broker::http::{AnyBody, Client, HttpError, admission::Admitted, exchange::whole, network::AnyError, secrets},
    terms::Endpoint,
    tools::Quantity,
};

/// A request up to this size is checked whole before any of it is sent.
const CHECKED_FIRST: u64 = 1 << 20;

/// These are about one connection, and a request makes another.
const OF_THE_CONNECTION: [&str; 6] =
    ["connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "expect"];

impl Client {
    /// `over_limit` is told if the bodies go past the call's limit, which may be long after the answer has begun.
    pub async fn stream(
        &self,
        request: Request<Incoming>,
        over_limit: impl Fn(Error) + Clone + Send + 'static,
    ) -> Result<Response<AnyBody>, HttpError> {
        let (mut head, body) = request.into_parts();
        let mut admitted = self.admit(&head).await?;
        head.headers.remove(header::UPGRADE);
        drop_those_of_the_connection(&mut head.headers);
        let is_short = body.size_hint().exact().is_some_and(|length| length <= CHECKED_FIRST);
        let mut sent = self.counted(body, over_limit.clone());
        let mut start = BytesMut::new();
        while is_short && let Some(bytes) = sent.try_next().await.map_err(HttpError::Broken)? {
            start.extend_from_slice(&bytes);
        }
        admitted.secrets.fill(&self.call, &admitted.request, &mut head, &start).map_err(|_| HttpError::Denied)?;
        let body =
            if is_short { whole(start.freeze()) } else { self.without_placeholders(&admitted.request.endpoint, sent) };

        let has_body = head.method != Method::HEAD;
        let (response, connection) = self.send(&admitted, Request::from_parts(head, body), None).await?;
        let (mut head, body) = response.into_parts();
        drop_those_of_the_connection(&mut head.headers);
        if has_body && !admitted.secrets.are_none() {
            head.headers.remove(header::CONTENT_LENGTH);
        }
        let received = self.counted(body, over_limit).inspect(move |_| {
            let _open_until_the_end = &connection;
        });
        Ok(Response::from_parts(head, scrubbed(admitted, received.boxed())))
    }

    fn counted(&self, body: Incoming, over_limit: impl Fn(Error) + Send + 'static) -> Chunks {
        let call = self.call.clone();
        let count = move |chunk: hyper::Result<Bytes>| {
            let chunk = chunk?;
            call.spend(Quantity::Http, chunk.len() as u64).inspect_err(|limit| over_limit(limit.clone()))?;
            Ok(chunk)
        };
        body.into_data_stream().map(count).boxed()
    }

    fn without_placeholders(&self, endpoint: &Endpoint, chunks: Chunks) -> AnyBody {
        let (call, endpoint, mut seen) = (self.call.clone(), endpoint.clone(), Vec::new());
        as_body(chunks.map(move |chunk| {
            let chunk = chunk?;
            seen.drain(..seen.len().saturating_sub(secrets::PREFIX.len()));
            seen.extend_from_slice(&chunk);
            if secrets::stray(&seen) {
                return Err(secrets::misplaced(&call, &endpoint, secrets::ONLY_IN_HEAD).into());
            }
            Ok(chunk)
        }))
    }
}

type Chunks = stream::BoxStream<'static, Result<Bytes, AnyError>>;

/// What might be the start of a value is held back until the next chunk tells.
fn scrubbed(admitted: Admitted, chunks: Chunks) -> AnyBody {
    let mut held = BytesMut::new();
    let with_end = chunks.map_ok(Some).chain(stream::iter([Ok(None)]));
    as_body(with_end.map_ok(move |chunk| {
        let admitted = &admitted;
        let secrets = &admitted.secrets;
        let settled = match chunk {
            Some(chunk) if secrets.are_none() => return chunk,
            Some(chunk) => {
                held.extend_from_slice(&chunk);
                held.split_to(secrets.settled(&held))
            }
            None => held.split(),
        };
        secrets.scrub(&settled).map_or(settled.freeze(), Bytes::from)
    }))
}

fn as_body(chunks: impl futures::Stream<Item = Result<Bytes, AnyError>> + Send + 'static) -> AnyBody {
    StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()
}

fn drop_those_of_the_connection(headers: &mut HeaderMap) {
    for name in OF_THE_CONNECTION {
        headers.remove(name);
    }
}
