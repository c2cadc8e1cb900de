//! One socket: a request, the calls back that it causes, and its reply.

use std::{io, sync::Arc};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    sync::oneshot,
};

use crate::{
    Cause, Error, Result,
    cli::bridge::{
        requests::{Request, Sessions},
        way_back::{CallsBack, Line, Lines, Returned},
    },
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Request(Request),
    /// Sessions that Python has let go of.
    Forget(Vec<u64>),
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // The place is one in a text that the caller has never seen.
    let without_place = |error: serde_json::Error| error.to_string().split(" at line ").next().map(String::from);
    serde_json::from_str(text).map_err(|error| Error::invalid(Cause::Input, without_place(error).unwrap_or_default()))
}

/// `answer` is JSON.
pub(super) fn reply(answer: Result<String>) -> String {
    match answer {
        Ok(json) => format!("{{\"ok\":{json}}}\n"),
        Err(error) => format!("{}\n", json!({"error": error})),
    }
}

pub(super) async fn serve(socket: std::os::unix::net::UnixStream, lines: Arc<Lines>, sessions: Arc<Sessions>) {
    let (line, calls_back) = lines.open();
    // An error is the other end's going away.
    let _ = converse(socket, &line, calls_back, &sessions).await;
    lines.close(&line);
}

async fn converse(
    socket: std::os::unix::net::UnixStream,
    line: &Line,
    mut calls_back: CallsBack,
    sessions: &Sessions,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let mut socket = UnixStream::from_std(socket)?;
    let (input, mut output) = socket.split();
    let mut input = BufReader::with_capacity(64 << 10, input).lines();
    while let Some(text) = input.next_line().await? {
        let request = match parse(&text) {
            Ok(Message::Request(request)) => request,
            Ok(Message::Forget(numbers)) => {
                sessions.forget(&numbers);
                continue;
            }
            Err(error) => {
                output.write_all(reply(Err(error)).as_bytes()).await?;
                continue;
            }
        };
        let mut work = Box::pin(sessions.answer(request, line));
        // Python runs one function at a time, and reads nothing until it has written what that returned.
        let mut waiting: Option<oneshot::Sender<Returned>> = None;
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut work => break answer,
                text = input.next_line() => {
                    let Some((text, sender)) = text?.zip(waiting.take()) else { return Ok(()) };
                    let unreadable = |error: Error| Returned { value: Value::Null, failure: Some(error.message) };
                    let _ = sender.send(parse(&text).unwrap_or_else(unreadable));
                }
                Some((what, sender)) = calls_back.recv(), if waiting.is_none() => {
                    if !sender.is_closed() {
                        waiting = Some(sender);
                        output.write_all(format!("{}\n", json!({"back": what})).as_bytes()).await?;
                    }
                }
            }
        };
        drop(work);
        if waiting.is_some() {
            input.next_line().await?;
        }
        output.write_all(reply(answer).as_bytes()).await?;
        sessions.host.use_pause();
    }
    Ok(())
}
