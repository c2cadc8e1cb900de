//! Whether a request may leave: by the grant, or else by the operator's answer.

use std::{net::IpAddr, time::Duration};

use hyper::{Method, header, http::request::Parts};

use crate::{
    Grant,
    broker::http::{
        Client, HttpError, addresses,
        proxy::Proxy,
        secrets::{self, Secrets},
    },
    policy::{Act, Refusal},
    terms::{Endpoint, Outgoing, Target},
    tools::{Charge, Quantity},
};

/// A request that the grant allows.
pub(super) struct Admitted {
    pub request: Outgoing,
    pub secrets: Secrets,
    pub proxy: Option<Proxy>,
    /// For the operator, when the request came.
    pub waited_before: Duration,
    _handle: Charge,
}

impl Client {
    pub(super) async fn admit(&self, head: &Parts) -> Result<Admitted, HttpError> {
        let (request, waited_before) = (self.describe(head).ok_or(HttpError::BadAddress)?, self.call.waited());
        let refuse = |refusal| self.refuse(&request, refusal);
        if head.method == Method::CONNECT || head.headers.get(header::UPGRADE).is_some_and(|protocol| protocol != "h2c")
        {
            return Err(refuse(Refusal::never("a cell opens no tunnels or WebSockets")));
        }
        let _handle = Charge::of(self.call.meter(), Quantity::Handles, 1)
            .map_err(|error| self.over(error, HttpError::TooManyConnections))?;
        self.check_or_ask(|grant| grant.check_request(&request)).await.map_err(refuse)?;
        if self.call.can_ask() {
            for name in secrets::named_in(&head.headers).iter().filter(|name| self.call.caller().secret(name).is_some())
            {
                // Filling the secret in records the refusal.
                if self.check_or_ask(|grant| grant.check_secret(name, &request, false)).await.is_err() {
                    break;
                }
            }
        }
        let proxy = self.network.proxy_for(&request.endpoint).map_err(|error| self.explain(&request, error))?;
        if head.method == Method::TRACE && proxy.as_ref().is_some_and(|proxy| proxy.credentials.is_some()) {
            return Err(refuse(Refusal::never("the answer to TRACE could hold the proxy's password")));
        }
        Ok(Admitted { request, secrets: Secrets::of(&self.call), proxy, waited_before, _handle })
    }

    fn describe(&self, head: &Parts) -> Option<Outgoing> {
        let endpoint = Endpoint::parse(&format!("{}://{}", head.uri.scheme_str()?, head.uri.authority()?))?;
        let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
        let headers = head.headers.keys().map(|name| name.as_str());
        let mut request = Outgoing::new(endpoint, head.method.as_str(), target, headers);
        // Some services take their token in the path, and a cell can only have had that as a plain variable.
        let values = self.call.grant().summary().env.iter().filter_map(|name| std::env::var(&**name).ok());
        values.for_each(|value| request.hide(&value));
        Some(request)
    }

    async fn check_or_ask(&self, check: impl Fn(&Grant) -> Result<(), Refusal>) -> Result<(), Refusal> {
        match check(self.call.grant()) {
            Err(refusal) if self.call.ask_for(refusal.clone()).await => check(self.call.grant()),
            verdict => verdict,
        }
    }

    /// Look the name up once, and keep the addresses that are public or granted themselves.
    pub(super) async fn addresses(&self, Admitted { request, proxy, .. }: &Admitted) -> Result<Vec<IpAddr>, HttpError> {
        let found = match &request.endpoint.host {
            Target::Address(address) => return Ok(vec![*address]),
            // Behind a proxy, it is often only the proxy that can look outside names up.
            Target::Name(name) if proxy.is_some() => self.network.resolve(name).await.unwrap_or_default(),
            Target::Name(name) => self.network.resolve(name).await?,
        };
        let is_allowed = |address: &IpAddr| check_address(self.call.grant(), request, *address).is_ok();
        // A proxy may take any of them. Of a name's addresses, servers most often listen on IPv4.
        let needed: Vec<_> = match proxy {
            Some(_) => found.iter().collect(),
            None if found.iter().any(is_allowed) => Vec::new(),
            None => found.iter().min_by_key(|address| address.is_ipv6()).into_iter().collect(),
        };
        for address in needed {
            let checked = self.check_or_ask(|grant| check_address(grant, request, *address)).await;
            checked.map_err(|refusal| self.refuse(request, refusal))?;
        }
        Ok(found.into_iter().filter(is_allowed).collect())
    }

    pub(super) fn refuse(&self, request: &Outgoing, refusal: Refusal) -> HttpError {
        let Outgoing { method, endpoint, .. } = request;
        let has_a_part =
            self.call.grant().check_host(endpoint).is_ok() && self.call.grant().check_request(request).is_err();
        let object = match has_a_part {
            true => format!("{endpoint}{} with {}", request.shown_path(), crate::text::shorten(method, 20)),
            false => endpoint.to_string(),
        };
        self.call.refuse(refusal, Act::new("reach", &object));
        HttpError::Denied
    }
}

fn check_address(grant: &Grant, request: &Outgoing, address: IpAddr) -> Result<(), Refusal> {
    if addresses::is_public(address) {
        return Ok(());
    }
    let mut to_address = request.clone();
    to_address.endpoint.host = Target::Address(address.to_canonical());
    let reason = format!("it resolves to {address}, a private address that the policy does not name");
    grant.check_address(&to_address).map_err(|refusal| refusal.because(reason))
}
