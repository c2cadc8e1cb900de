//! One request from a cell.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{
    Request, Response,
    body::{Body, Incoming},
    header,
};

use crate::{
    Call,
    broker::http::{
        HttpError, Network,
        admission::Admitted,
        network::{AnyBody, AnyError, Connection},
    },
    terms::Outgoing,
    tools::Quantity,
};

/// One call's way to the network.
#[derive(Clone)]
pub(crate) struct Client {
    pub(super) call: Call,
    pub(super) network: Arc<Network>,
    has_given_up: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Client {
    pub fn new(call: &Call, network: &Arc<Network>) -> Self {
        Self { call: call.clone(), network: network.clone(), has_given_up: None }
    }

    /// A program that tires of waiting for the operator may try again, and its first request must not be sent as well.
    pub fn for_program_that(&self, has_given_up: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { has_given_up: Some(Arc::new(has_given_up)), ..self.clone() }
    }

    /// With both bodies held whole. `patience` is how long the program will wait for the answer to start.
    pub async fn exchange(
        &self,
        request: Request<impl Body<Data = Bytes, Error: Into<AnyError>> + Unpin>,
        patience: Option<Duration>,
    ) -> Result<Response<Bytes>, HttpError> {
        let (mut head, body) = request.into_parts();
        let mut admitted = self.admit(&head).await?;
        let body = self.collect(body, HttpError::RequestTooLarge).await?;
        admitted.secrets.fill(&self.call, &admitted.request, &mut head, &body).map_err(|_| HttpError::Denied)?;
        let (response, _connection) = self.send(&admitted, Request::from_parts(head, whole(body)), patience).await?;
        let (mut head, body) = response.into_parts();
        let received = self.collect(body, HttpError::ResponseTooLarge).await?;
        let body = admitted.secrets.scrub(&received).map_or(received.clone(), Bytes::from);
        if body.len() != received.len() {
            head.headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        Ok(Response::from_parts(head, body))
    }

    /// The answer's headers are scrubbed of secrets. Its body is not yet.
    pub(super) async fn send(
        &self,
        admitted: &Admitted,
        message: Request<AnyBody>,
        patience: Option<Duration>,
    ) -> Result<(Response<Incoming>, Connection), HttpError> {
        let (Admitted { request, secrets, proxy, waited_before, .. }, network) = (admitted, &self.network);
        let addresses = self.addresses(admitted).await?;
        if self.call.waited() > *waited_before && self.has_given_up.as_ref().is_some_and(|has_given_up| has_given_up())
        {
            return Err(HttpError::GivenUp);
        }
        let sending = async {
            match proxy {
                Some(proxy) => network.send_through(proxy, &request.endpoint, message).await,
                None => network.send(&request.endpoint, &addresses, message).await,
            }
        };
        let number = self.call.trail().start_request(request);
        let sent = tokio::time::timeout(patience.unwrap_or(self.call.grant().limits().time.0), sending).await;
        let sent = sent.unwrap_or(Err(HttpError::TimedOut));
        self.call.trail().end_request(number, sent.as_ref().ok().map(|(response, _)| response.status().as_u16()));
        let (mut response, connection) = sent.map_err(|error| self.explain(request, error))?;
        // The words after the status can repeat a secret too.
        response.extensions_mut().clear();
        secrets.scrub_headers(response.headers_mut()).map_err(|refusal| self.refuse(request, refusal))?;
        Ok((response, connection))
    }

    /// A program knows nothing of the proxy, so it cannot tell the user what went wrong there.
    pub(super) fn explain(&self, request: &Outgoing, error: HttpError) -> HttpError {
        if let HttpError::Proxy(why) = &error {
            self.call.suggest(format!("a request to {} failed: {why}", request.endpoint));
        }
        error
    }

    async fn collect(
        &self,
        mut body: impl Body<Data = Bytes, Error: Into<AnyError>> + Unpin,
        too_large: HttpError,
    ) -> Result<Bytes, HttpError> {
        let mut whole = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(bytes) = frame.map_err(|error| HttpError::Broken(error.into()))?.into_data() else { continue };
            if let Err(limit) = self.call.spend(Quantity::Http, bytes.len() as u64) {
                return Err(self.over(limit, too_large));
            }
            whole.extend_from_slice(&bytes);
        }
        Ok(whole.into())
    }

    pub(super) fn over(&self, limit: crate::Error, error: HttpError) -> HttpError {
        self.call.ran_into(limit);
        error
    }
}

pub(super) fn whole(body: Bytes) -> AnyBody {
    Full::new(body).map_err(AnyError::from).boxed_unsync()
}
