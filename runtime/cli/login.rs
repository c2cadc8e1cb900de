//! Logging in to an upstream server, and out.

use std::{
    io::IsTerminal,
    process::{Command, Stdio},
    time::Duration,
};

use serde_json::json;

use crate::{
    Cause, Error, Result,
    cli::{
        common::{Common, block_on},
        output,
    },
};

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(super) struct Login {
    /// Its name in mcp.json
    server: String,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

impl Login {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, server) = (common.host()?, &self.server);
        let log_in = async {
            let login = host.log_in(server).await?;
            output::note("open", login.address());
            output::note("hint", "if the browser is on another machine, paste here the address that it ends at");
            if !self.no_browser {
                open_browser(login.address());
            }
            let back = async {
                tokio::select! {
                    address = login.browser() => address,
                    address = pasted() => address,
                }
            };
            let late = |_| Error::limit(Cause::Login, "nobody approved the login within 10 minutes");
            login.finish(&tokio::time::timeout(PATIENCE, back).await.map_err(late)?).await?;
            host.refresh_server(server).await?.errors.into_iter().next().map_or(Ok(()), Err)
        };
        block_on(&host, log_in)??;
        output::either(common.json, &json!({"server": server, "logged_in": true}), || {
            format!("Logged in to `{server}`.\n")
        })
    }
}

/// The address is printed too, so a failure here loses nothing.
fn open_browser(address: &str) {
    let usual = crate::base::system::OPENS_WEB_PAGES;
    let browser = std::env::var_os("BROWSER").or(std::io::stderr().is_terminal().then(|| usual.into()));
    let _ = browser.map(|program| {
        Command::new(program).arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    });
}

async fn pasted() -> String {
    let (sender, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| {
        std::io::stdin()
            .lines()
            .map_while(std::io::Result::ok)
            .find(|line| line.contains("://"))
            .map(|line| sender.send(line))
    });
    match line.await {
        Ok(address) => address.trim().into(),
        Err(_) => std::future::pending().await,
    }
}

#[derive(clap::Args)]
pub(super) struct Logout {
    /// Its name in mcp.json
    server: String,
}

impl Logout {
    pub fn run(self, common: &Common) -> Result<u8> {
        let server = &self.server;
        if !common.host()?.log_out(server)? {
            return Err(Error::invalid(Cause::Login, format!("nobody is logged in to `{server}`")));
        }
        output::either(common.json, &json!({"server": server, "logged_in": false}), || {
            format!("Forgot the tokens for `{server}`.\n")
        })
    }
}
