//! Putting a name to how a cell ended badly. A guest's own word counts only where the host saw the same.

use wasmtime::{Trap, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

use crate::{
    Call, Cause, Error, ErrorKind,
    base::text,
    broker,
    engine::Channel,
    sandbox::{cell::Cell, guest_host::GuestError},
    tools::Quantity,
};

const MAX_MESSAGE: usize = 4000;

pub(super) fn wrong_signature(error: wasmtime::Error) -> Error {
    Error::invalid(Cause::Component, format!("its export has the wrong type: {error:#}")).needs_rebuild()
}

pub(super) enum Trapped {
    Exited(i32),
    /// By a fault of its own.
    Crashed(String),
    /// By a limit, or by the host.
    Stopped(Error),
}

pub(super) fn from_trap(trap: wasmtime::Error, cell: &Cell) -> Trapped {
    if let Some(I32Exit(code)) = trap.downcast_ref() {
        return Trapped::Exited(*code);
    }
    if let Some(ours) = trap.downcast_ref::<Error>() {
        return Trapped::Stopped(ours.clone());
    }
    let limits = cell.call.grant().limits();
    let cause = trap.root_cause().to_string();
    // wasmtime keeps the types of these errors to itself. The conformance cases notice if their words change.
    let says = |words: &[&str]| words.iter().any(|words| cause.contains(words));
    Trapped::Stopped(if matches!(trap.downcast_ref(), Some(ResourceTableError::Full)) || says(&["handle limit"]) {
        Quantity::Handles.exceeded(limits.handles)
    } else if says(&["fuel allocated for hostcalls"]) {
        Quantity::Output.exceeded(limits.output.0)
    } else if says(&["resource limit exceeded", "exceeds limit"]) {
        Error::limit(Cause::Memory, format!("the call went past a fixed limit of a cell: {cause}"))
    } else if trap.downcast_ref() == Some(&Trap::StackOverflow) {
        Error::limit(Cause::Stack, "the call went past its limit of 2MiB of stack").hint("recurse less deeply")
    } else {
        return Trapped::Crashed(cause);
    })
}

pub(super) fn of_crash(cell: &Cell, cause: String) -> Error {
    let said = match cell.launch.channels.get(2) {
        Some(Channel::Output(output, _)) => output.last_words(),
        _ => None,
    };
    explained(&cell.call, format!("`{}` crashed: {}", cell.call.name(), said.unwrap_or(cause)))
}

pub(super) fn from_guest(call: &Call, error: GuestError) -> Error {
    let seen = |kind| call.obstacle().filter(|obstacle| obstacle.kind == kind);
    match error {
        GuestError::Invalid(message) => Error::invalid(Cause::Input, text::shorten(&message, MAX_MESSAGE)),
        GuestError::Denied(message) => seen(ErrorKind::Denied).unwrap_or_else(|| explained(call, message)),
        GuestError::Limit(message) => seen(ErrorKind::Limit).unwrap_or_else(|| explained(call, message)),
        GuestError::Failed(message) | GuestError::Other(message) => explained(call, message),
    }
}

/// A failure that follows a refusal or a limit is put down to it, however the guest words it.
fn explained(call: &Call, message: String) -> Error {
    let message = text::shorten(&message, MAX_MESSAGE);
    match call.obstacle() {
        Some(obstacle) => Error { message: format!("{} (then: {message})", obstacle.message), ..obstacle },
        None => Error { hint: broker::missing_variable(call, &message), ..Error::failed(Cause::Tool, message) },
    }
}
