//! `skillcell:skill/host`: what a guest may ask of us.

use futures::future::try_join_all;

use crate::{
    Call, Cause, Error, ErrorKind, Progress,
    broker::http,
    sandbox::cell::Cell,
    terms::full_name,
    tools::{Quantity, gate},
};

wasmtime::component::bindgen!({
    path: "wit",
    interfaces: "import skillcell:skill/host@0.1.0;",
    imports: {
        "skillcell:skill/host.call": async | trappable,
        "skillcell:skill/host.call-all": async | trappable,
        default: trappable,
    },
});

use self::skillcell::skill::host::{Host, Level, Request};
pub(super) use self::skillcell::skill::{host::add_to_linker, types::Error as GuestError};

impl Host for Cell {
    async fn call(&mut self, tool: String, input: String) -> wasmtime::Result<Result<String, GuestError>> {
        Ok(relay(&self.call, &tool, &input).await?)
    }

    async fn call_all(&mut self, requests: Vec<Request>) -> wasmtime::Result<Vec<Result<String, GuestError>>> {
        let call = &self.call;
        let most = call.grant().limits().calls;
        if requests.len() as u64 > most {
            return Err(Quantity::Calls.exceeded(most).into());
        }
        Ok(try_join_all(requests.iter().map(|request| relay(call, &request.tool, &request.input))).await?)
    }

    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        let level = match level {
            Level::Debug => "debug",
            Level::Info => "info",
            Level::Warn => "warn",
            Level::Error => "error",
        };
        Ok(self.call.log(level, http::redact(&self.call, message))?)
    }

    fn progress(&mut self, done: f64, total: Option<f64>, message: Option<String>) -> wasmtime::Result<()> {
        self.call.progress(Progress { done, total, message });
        Ok(())
    }
}

/// The outer error ends the guest: one that has used up its calls could otherwise fill the audit log with attempts.
async fn relay(call: &Call, tool: &str, input: &str) -> crate::Result<Result<String, GuestError>> {
    let own = call
        .skill()
        .filter(|skill| skill.tools().iter().any(|own| own.name == tool))
        .map(|skill| full_name(skill.name(), tool));
    let attempt = async {
        gate::check_size(input.len(), call.grant().limits().input)?;
        let input = call
            .parse_json(input.into())
            .await?
            .map_err(|error| Error::invalid(Cause::Input, format!("the input is not JSON: {error}")))?;
        call.call(own.as_deref().unwrap_or(tool), input).await
    };
    let error = match attempt.await {
        Ok(data) => return Ok(Ok(data.to_string())),
        Err(error) if error.cause == Cause::Calls => return Err(error),
        Err(error) => call.ran_into(error),
    };
    // The message goes without its hint, which may name tools that the guest was not given.
    Ok(Err(match error.kind {
        ErrorKind::Invalid => GuestError::Invalid(error.message),
        ErrorKind::Failed => GuestError::Failed(error.message),
        ErrorKind::Denied => GuestError::Denied(error.message),
        ErrorKind::Limit => GuestError::Limit(error.message),
    }))
}
