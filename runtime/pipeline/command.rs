//! A provider that is a program: the prompt on its standard input, the reply on its standard output. No shell.

use std::process::Stdio;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::{Call, Result, base::group::Group, providers::Provider, tools::Quantity};

pub(super) async fn ask(provider: &Provider, call: &Call, context: &str) -> Result<String> {
    let mut command = tokio::process::Command::new(&provider.command[0]);
    command
        .args(&provider.command[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .process_group(0);
    let mut child = command
        .spawn()
        .map_err(|error| provider.failed(format_args!("cannot run `{}`: {error}", provider.command[0])))?;
    let mut group = Group::of(&child);
    let (input, reply, said) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // It may answer before it has read everything, or never read at all.
    let send = async move { input?.write_all(context.as_bytes()).await.ok() };
    let exchange = async {
        let (_, reply, said) = tokio::try_join!(async { Ok(send.await) }, read(call, reply), read(call, said))?;
        match child.wait().await.inspect(|_| group.forget()).map_err(|error| provider.failed(error))? {
            status if status.success() => Ok(reply),
            status => Err(provider.failed(format_args!("ended with {status}: {}", said.trim()))),
        }
    };
    tokio::time::timeout(provider.timeout(), exchange).await.map_err(|_| provider.too_slow())?
}

async fn read(call: &Call, stream: Option<impl AsyncRead + Unpin>) -> Result<String> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let _ = stream.take(call.grant().limits().output.0 + 1).read_to_end(&mut bytes).await;
    }
    call.spend(Quantity::Output, bytes.len() as u64).map(|()| String::from_utf8_lossy(&bytes).into())
}
