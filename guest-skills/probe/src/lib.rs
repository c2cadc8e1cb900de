//! The conformance probe as a skill's tools. It does what a case tells it to, and reports what happened.

#[path = "../../../runtime/conformance/probe/acts.rs"]
#[allow(dead_code, reason = "only the command takes all its steps at once")]
mod acts;
mod wasi;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_sdk::{Error, Level, Result, http};

#[derive(Deserialize, JsonSchema)]
struct Script {
    /// Each is a verb and its arguments.
    steps: Vec<Vec<Value>>,
}

/// Take the steps in order, and give `{"ok": …}` or `{"error": …}` for each.
#[skillcell_sdk::tool]
fn act(script: Script) -> Result<Vec<Value>> {
    script.steps.iter().map(|step| take(acts::Step(step))).collect()
}

/// As `act`, from a tool that calls itself read-only.
#[skillcell_sdk::tool(read_only)]
fn look(script: Script) -> Result<Vec<Value>> {
    act(script)
}

skillcell_sdk::export!(act, look);

fn take(step: acts::Step<'_>) -> Result<Value> {
    let report = |result: Result<Value>| acts::report(result.map_err(|error| format!("{:?}: {error}", error.kind)));
    Ok(match step.text(0) {
        "call" => report(skillcell_sdk::call(step.text(1), step.value(2))),
        "call-all" => {
            let calls = step.0[1..].iter().map(|call| (call[0].as_str().unwrap_or_default(), &call[1]));
            report(Ok(skillcell_sdk::call_all(calls).into_iter().map(report).collect()))
        }
        "call-often" => {
            report((0..step.number(3)).try_fold(Value::Null, |_, _| skillcell_sdk::call(step.text(1), step.value(2))))
        }
        "log" => {
            (0..step.number(2).max(1)).for_each(|_| skillcell_sdk::log(Level::Info, step.text(1)));
            report(Ok(Value::Null))
        }
        "progress" => {
            skillcell_sdk::progress(step.number(1) as f64, Some(100.0), Some(step.text(2)));
            report(Ok(Value::Null))
        }
        "http" => report(fetch(step)),
        "fail" => return Err(Error::failed(step.text(1))),
        "claim-denied" => return Err(Error { kind: skillcell_sdk::ErrorKind::Denied, message: step.text(1).into() }),
        _ => acts::take(step, wasi::take),
    })
}

/// `["http", url, headers, body]`, in which `$NAME` stands for an environment variable.
fn fetch(step: acts::Step<'_>) -> Result<Value> {
    let fill = |text: &str| {
        std::env::vars().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${name}"), &value))
    };
    let body = fill(step.text(3));
    let mut request = http::request(if body.is_empty() { "GET" } else { "POST" }, fill(step.text(1))).body(body);
    for (name, value) in step.value(2).as_object().into_iter().flatten() {
        request = request.header(name, fill(value.as_str().unwrap_or_default()));
    }
    let response = request.send()?;
    Ok(json!({"status": response.status, "headers": response.headers, "body": response.text()}))
}
