//! Serving over MCP.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use crate::{
    Cause, Error, Host, Result, Session,
    base::{disk, text},
    cli::{
        common::{self, Common},
        output, tenant,
    },
    mcp::{HttpOptions, serve_http, serve_stdio, serve_tenants},
};

#[derive(clap::Args)]
pub(super) struct Serve {
    /// Serve Streamable HTTP at /mcp, on a port of loopback or at ADDRESS:PORT, in place of standard input and output
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "8765")]
    http: Option<String>,
    /// Read the bearer token from here. By default it is SKILLCELL_TOKEN, or else one that is made in the configuration folder
    #[arg(long, value_name = "FILE", requires = "http")]
    token_file: Option<PathBuf>,
    /// Serve the tenants of this file, each by its own token. By default it is tenants.yaml in the configuration folder
    #[arg(long, value_name = "FILE", requires = "http", conflicts_with = "token_file")]
    tenants: Option<Option<PathBuf>>,
    /// A name that clients may reach it by, beside loopback's
    #[arg(long, value_name = "HOST", requires = "http")]
    allow_host: Vec<String>,
    /// A web origin that may call it
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    allow_origin: Vec<String>,
    /// Keep no session between requests, for replicas behind a balancer
    #[arg(long, requires = "http")]
    stateless: bool,
    /// Work in this folder, wherever the client starts the server
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

impl Serve {
    pub fn run(self, common: &Common) -> Result<u8> {
        if let Some(folder) = &self.cwd {
            std::env::set_current_dir(folder).map_err(|error| Error::unreadable(folder, error))?;
        }
        let tenants = self.tenants.as_ref().map(|named| tenant::file(named.as_deref())).transpose()?;
        let host =
            common::build(self.token_file.iter().chain(&tenants).fold(common.builder()?, crate::HostBuilder::protect))?;
        let for_client = |is_operator: bool| {
            let asks = is_operator && !common.no_ask;
            move |session: Session| if asks { session.ask_client() } else { session }
        };
        let Some(address) = &self.http else {
            // One thread answers quickest. A call that takes long moves to a thread of its own.
            return common::block_on(&host, serve_stdio(for_client(true)(host.session("stdio"))))?.map(|()| 0);
        };
        let address =
            address.parse().map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port)).or_else(|_| address.parse());
        let address = address.map_err(|_| Error::invalid(Cause::Usage, "`--http` takes a port, or ADDRESS:PORT"))?;
        // Where others can reach the server, having the token does not make a client the operator.
        let is_operators_alone =
            address.ip().is_loopback() && self.allow_host.is_empty() && self.allow_origin.is_empty() && !self.stateless;
        let options = HttpOptions {
            token: if tenants.is_some() { String::new() } else { self.token(&host)? },
            hosts: self.allow_host,
            origins: self.allow_origin,
            stateless: self.stateless,
        };
        match &tenants {
            Some(file) => drop(tenant::load(file)?),
            None => options.check()?,
        }
        let serve = async {
            let failed = |error| Error::failed(Cause::Http, format!("cannot listen on {address}: {error}"));
            let listener = tokio::net::TcpListener::bind(address).await.map_err(failed)?;
            output::note("serving", &format!("http://{}/mcp", listener.local_addr().map_err(failed)?));
            if !address.ip().is_loopback() {
                output::note("warning", "the token travels in the clear; put a proxy with TLS in front");
            }
            match &tenants {
                Some(file) => serve_tenants(host.clone(), listener, options, file).await,
                None => serve_http(host.clone(), listener, options, for_client(is_operators_alone)).await,
            }
        };
        let runtime = tokio::runtime::Runtime::new().map_err(|error| Error::failed(Cause::Host, error.to_string()))?;
        common::block_on_with(runtime, &host, serve)?.map(|()| 0)
    }

    fn token(&self, host: &Host) -> Result<String> {
        if let Some(token) = std::env::var("SKILLCELL_TOKEN").ok().filter(|_| self.token_file.is_none()) {
            return Ok(token);
        }
        let file = self.token_file.clone().unwrap_or_else(|| host.home().config.join("token"));
        if self.token_file.is_none() {
            let _lock = disk::lock_dir(&host.home().config)?;
            if !file.exists() {
                disk::write_private(&file, tenant::new_token().as_bytes())?;
            }
            output::note("token", &format!("in {}", file.display()));
        }
        Ok(text::decode(&std::fs::read(&file).map_err(|error| Error::unreadable(&file, error))?)?.trim().into())
    }
}
