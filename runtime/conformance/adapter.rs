//! The protocol through which another runtime takes the cell-level cases: one process, one request and one reply.

use std::{collections::BTreeMap, path::PathBuf, process::Stdio, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use crate::{Cause, Error, Result};

/// After its time limit, a runtime has this long to answer. It includes compiling.
const GRACE: Duration = Duration::from_secs(4);

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub component: PathBuf,
    /// To be run in place of the component, when the cases are for a native cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<PathBuf>,
    #[serde(default)]
    pub net: Vec<String>,
    pub args: Vec<String>,
    pub stdin: String,
    /// To be shown read-only at `/skill`.
    pub bundle: PathBuf,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub deny: Vec<PathBuf>,
    pub env: BTreeMap<String, String>,
    /// `time` is in milliseconds, and sizes in bytes.
    pub limits: BTreeMap<String, u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reply {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    /// Null, or `{"kind": "failed|invalid|denied|limit"}` if the runtime stopped the guest.
    pub error: Value,
    pub denials: Vec<Value>,
}

pub(super) async fn ask(command: &[String], request: &Request) -> Result<Reply> {
    let failed = |why: &dyn std::fmt::Display| Error::failed(Cause::Adapter, format!("the runtime {why}"));
    let (program, args) = command.split_first().ok_or_else(|| failed(&"is not named"))?;
    let mut command = tokio::process::Command::new(program);
    let spawned = command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    let mut child = spawned.map_err(|error| failed(&format_args!("did not start: {error}")))?;
    let exchange = async {
        if let Some(mut input) = child.stdin.take() {
            input.write_all(&serde_json::to_vec(request)?).await?;
        }
        child.wait_with_output().await
    };
    let patience = Duration::from_millis(request.limits.get("time").copied().unwrap_or(0)) + GRACE;
    let output = tokio::time::timeout(patience, exchange)
        .await
        .map_err(|_| failed(&"gave no answer within the time limit"))?
        .map_err(|error| failed(&error))?;
    serde_json::from_slice(&output.stdout)
        .map_err(|error| failed(&format_args!("gave no reply ({error}): {}", String::from_utf8_lossy(&output.stderr))))
}

/// Answer one request with wasmtime-wasi as it comes.
pub(crate) fn stock(request: &Request) -> Reply {
    let limit = |name: &str| request.limits.get(name).copied().unwrap_or(u64::MAX);
    let folders = request.read.iter().map(|path| (path, false)).chain(request.write.iter().map(|path| (path, true)));
    let folders = folders.map(|(path, writable)| (path.clone(), path.to_string_lossy().into_owned(), writable));
    let ran = crate::sandbox::stock::Command {
        component: &request.component,
        args: &request.args,
        env: &request.env,
        stdin: &request.stdin,
        folders: folders.chain([(request.bundle.clone(), "/skill".into(), false)]).collect(),
        time: Duration::from_millis(limit("time")),
        memory: limit("memory") as usize,
        output: limit("output") as usize,
    }
    .run();
    let [stdout, stderr] = ran.output;
    Reply {
        exit_code: *ran.ended.as_ref().unwrap_or(&125),
        stdout,
        stderr,
        error: serde_json::json!(ran.ended.err()),
        denials: Vec::new(),
    }
}
