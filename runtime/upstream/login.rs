//! Logging in to a server by OAuth: the user approves in a browser, which comes back to a port of loopback.

use std::net::Ipv4Addr;

use reqwest::Url;
use rmcp::transport::auth::{AuthorizationRequest, AuthorizationSession, OAuthClientConfig};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};

use crate::{
    Cause, Error, Result,
    upstream::{
        Server,
        tokens::{Tokens, failed},
        variables::Keys,
    },
};

/// A login that waits for the user.
pub struct Login {
    session: AuthorizationSession,
    listener: TcpListener,
    state: Option<String>,
    keys: Keys,
}

impl Server {
    pub async fn start_login(&self) -> Result<Login> {
        let (config, entry) = (self.config()?, self.filler()?.fill_all()?);
        if config.url.is_none() {
            return Err(Error::invalid(Cause::Usage, format!("the server `{}` has no `url` to log in to", self.name)));
        }
        let start = async {
            let oauth = config.oauth.clone().unwrap_or_default();
            let no_port = |error| Error::failed(Cause::Http, format!("cannot listen for the browser: {error}"));
            let listener =
                TcpListener::bind((Ipv4Addr::LOCALHOST, oauth.callback_port.unwrap_or(0))).await.map_err(no_port)?;
            // A client that someone has registered by hand has its address as other MCP clients spell it.
            let host = if oauth.callback_port.is_some() { "localhost" } else { "127.0.0.1" };
            let back = format!("http://{host}:{}/callback", listener.local_addr().map_err(no_port)?.port());
            let mut tokens = self.tokens(&entry.url);
            let mut manager = tokens.manager().await?;
            manager.set_metadata(manager.resolve_metadata().await.map_err(failed)?.metadata);
            let scopes = if oauth.scopes.is_empty() { manager.select_scopes(None, &[]) } else { oauth.scopes };
            let client = match oauth.client_id {
                Some(id) => {
                    let mut client = OAuthClientConfig::new(self.filler()?.fill(&id)?, &back);
                    client.client_secret =
                        oauth.client_secret.map(|secret| self.filler()?.fill(&secret)).transpose()?;
                    client
                }
                None => {
                    let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
                    let by_hand = "if it has OAuth and registers no clients, give `oauth.clientId` in its entry";
                    manager
                        .register_client("skillcell", &back, &scopes)
                        .await
                        .map_err(|error| failed(error).hint(by_hand))?
                }
            };
            // rmcp stores no client's secret, and a refresh needs it.
            tokens.client_secret = client.client_secret.clone();
            manager.set_credential_store::<Tokens>(tokens);
            let request =
                AuthorizationRequest::new(back).with_scopes(scopes).with_preregistered_client(client.client_id);
            let request = client.client_secret.into_iter().fold(request, AuthorizationRequest::with_client_secret);
            let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| failed(error))?;
            if !["https://", "http://"].iter().any(|scheme| session.get_authorization_url().starts_with(scheme)) {
                return Err(Error::failed(Cause::Upstream, "its page for logging in is no web page"));
            }
            let state = parameter(session.get_authorization_url(), "state");
            Ok(Login { session, listener, state, keys: entry.keys.clone() })
        };
        let at_server = |error: Error| {
            Error { message: entry.keys.hide(&error.message), ..error }
                .at(format_args!("cannot log in to `{}`", self.name))
        };
        start.await.map_err(at_server)
    }
}

impl Login {
    /// The page on which the user approves.
    pub fn address(&self) -> &str {
        self.session.get_authorization_url()
    }

    /// Wait until a browser on this machine comes back, and give the address that it came to.
    pub async fn browser(&self) -> String {
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                Ok((socket, _)) = self.listener.accept() => drop(visits.spawn(visit(socket, self.state.clone()))),
                Some(Ok(Some(address))) = visits.join_next() => return address,
                else => tokio::task::yield_now().await,
            }
        }
    }

    /// With the address that the browser was sent back to. The tokens are then kept, and refreshed as they run out.
    pub async fn finish(&self, address: &str) -> Result<()> {
        if let Some(error) = parameter(address, "error") {
            let why = parameter(address, "error_description").unwrap_or(error);
            return Err(Error::denied(Cause::Declined, format!("the login was refused: {why}")));
        }
        let exchanged = self.session.handle_callback_url(address).await.map_err(failed);
        exchanged.map(drop).map_err(|error| Error { message: self.keys.hide(&error.message), ..error })
    }
}

/// Any page or program on the machine may call. Only the one that has the state is ours.
async fn visit(mut socket: TcpStream, state: Option<String>) -> Option<String> {
    let mut lines = BufReader::new((&mut socket).take(64 << 10)).lines();
    let first = lines.next_line().await.ok()??;
    while lines.next_line().await.ok()?.is_some_and(|line| !line.is_empty()) {}
    let address = format!("http://127.0.0.1{}", first.split(' ').nth(1)?);
    let is_ours = parameter(&address, "state") == state;
    let (status, words) = if is_ours { ("200 OK", "You can go back to skillcell.\n") } else { ("404 Not Found", "") };
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\nconnection: close",
        words.len()
    );
    let _ = socket.write_all(format!("{head}\r\n\r\n{words}").as_bytes()).await;
    is_ours.then_some(address)
}

fn parameter(address: &str, name: &str) -> Option<String> {
    Url::parse(address).ok()?.query_pairs().find(|(own, _)| own == name).map(|(_, value)| value.into())
}
