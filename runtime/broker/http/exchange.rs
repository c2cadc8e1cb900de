//! One request from a cell.

use std::{net::IpAddr, sync::Arc, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{
    Method, Request, Response, Uri,
    body::{Body, Incoming},
    header,
    http::request::Parts,
};

use crate::{
    Call, HostPattern,
    broker::http::{
        HttpError, Network, addresses,
        network::{AnyBody, AnyError, Connection},
        secrets::Secrets,
    },
    policy::{Act, Refusal},
    terms::{Endpoint, Target},
    tools::{Charge, Quantity},
};

/// One call's way to the network.
#[derive(Clone)]
pub(crate) struct Client {
    pub(super) call: Call,
    network: Arc<Network>,
}

/// A request that the grant allows.
pub(super) struct Admitted {
    pub endpoint: Endpoint,
    pub secrets: Secrets,
    _handle: Charge,
}

impl Client {
    pub fn new(call: &Call, network: &Arc<Network>) -> Self {
        Self { call: call.clone(), network: network.clone() }
    }

    /// With both bodies held whole. `patience` is how long the program will wait for the answer to start.
    pub async fn exchange(
        &self,
        request: Request<impl Body<Data = Bytes, Error: Into<AnyError>> + Unpin>,
        patience: Option<Duration>,
    ) -> Result<Response<Bytes>, HttpError> {
        let (mut head, body) = request.into_parts();
        let mut admitted = self.admit(&head)?;
        let body = self.collect(body, HttpError::RequestTooLarge).await?;
        admitted.secrets.fill(&self.call, &admitted.endpoint, &mut head, &body).map_err(|_| HttpError::Denied)?;
        let (response, _connection) = self.send(&admitted, Request::from_parts(head, whole(body)), patience).await?;
        let (mut head, body) = response.into_parts();
        let received = self.collect(body, HttpError::ResponseTooLarge).await?;
        let body = admitted.secrets.scrub(&received).map_or(received.clone(), Bytes::from);
        if body.len() != received.len() {
            head.headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        Ok(Response::from_parts(head, body))
    }

    pub(super) fn admit(&self, head: &Parts) -> Result<Admitted, HttpError> {
        let endpoint = endpoint(&head.uri).ok_or(HttpError::BadAddress)?;
        let refuse = |refusal| self.refuse(&endpoint, refusal);
        self.call.grant().check_host(&endpoint).map_err(refuse)?;
        if head.method == Method::CONNECT {
            return Err(refuse(Refusal::never("a cell opens no tunnels")));
        }
        if !head.method.is_safe() {
            self.call.grant().check_changing_request(&endpoint.to_string()).map_err(refuse)?;
        }
        let _handle = Charge::of(self.call.meter(), Quantity::Handles, 1)
            .map_err(|error| self.over(error, HttpError::TooManyConnections))?;
        Ok(Admitted { endpoint, secrets: Secrets::of(&self.call), _handle })
    }

    /// The answer's headers are scrubbed of secrets. Its body is not yet.
    pub(super) async fn send(
        &self,
        Admitted { endpoint, secrets, .. }: &Admitted,
        request: Request<AnyBody>,
        patience: Option<Duration>,
    ) -> Result<(Response<Incoming>, Connection), HttpError> {
        let addresses = self.addresses(endpoint).await?.map_err(|refusal| self.refuse(endpoint, refusal))?;
        let sending = self.network.send(endpoint, &addresses, request);
        let sent = tokio::time::timeout(patience.unwrap_or(self.call.grant().limits().time.0), sending).await;
        let (mut response, connection) = sent.map_err(|_| HttpError::TimedOut)??;
        // The words after the status can repeat a secret too.
        response.extensions_mut().clear();
        secrets.scrub_headers(response.headers_mut()).map_err(|refusal| self.refuse(endpoint, refusal))?;
        Ok((response, connection))
    }

    pub(super) fn refuse(&self, endpoint: &Endpoint, refusal: Refusal) -> HttpError {
        self.call.refuse(refusal, Act::new("reach", &endpoint.to_string()));
        HttpError::Denied
    }

    /// Look the name up once, and keep the addresses that are public or granted themselves.
    async fn addresses(&self, endpoint: &Endpoint) -> Result<Result<Vec<IpAddr>, Refusal>, HttpError> {
        let found = match &endpoint.host {
            Target::Address(address) => return Ok(Ok(vec![*address])),
            Target::Name(name) => self.network.resolve(name).await?,
        };
        let verdict = |address: &IpAddr| match addresses::is_public(*address) {
            true => Ok(()),
            false => (self
                .call
                .grant()
                .check_address(&Endpoint { host: Target::Address(address.to_canonical()), ..endpoint.clone() }))
            .map_err(|refusal| {
                refusal.because(format!("it resolves to {address}, a private address that the policy does not name"))
            }),
        };
        let allowed: Vec<_> = found.iter().copied().filter(|address| verdict(address).is_ok()).collect();
        Ok(found.first().filter(|_| allowed.is_empty()).map_or(Ok(()), verdict).map(|()| allowed))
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

    fn over(&self, limit: crate::Error, error: HttpError) -> HttpError {
        self.call.ran_into(limit);
        error
    }
}

pub(super) fn whole(body: Bytes) -> AnyBody {
    Full::new(body).map_err(AnyError::from).boxed_unsync()
}

/// None for anything that a grant could not name, such as a user name or an address in octal.
fn endpoint(uri: &Uri) -> Option<Endpoint> {
    format!("{}://{}", uri.scheme_str()?, uri.authority()?).parse::<HostPattern>().ok()?.exact().cloned()
}
