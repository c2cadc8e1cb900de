use std::{path::Path, process::Command};

use serde_json::Value;

use crate::{Cause, Error, Result, author::sdk, base::toolchain};

const TARGET: &str = "wasm32-wasip2";

/// Compile the sources in a skill's folder. None if it has none that we know.
///
/// This runs the author's own code, as their toolchain always does: it is not for other people's skills.
pub(super) fn compile(skill: &Path) -> Result<Option<Vec<u8>>> {
    let has = |file| skill.join(file).is_file();
    let temp = tempfile::tempdir().map_err(|error| Error::unwritable(&std::env::temp_dir(), error))?;
    let (sdk, wit, mut out) = (temp.path().join("sdk"), temp.path().join("wit"), temp.path().join("skill.wasm"));
    if has("Cargo.toml") {
        out = rust(skill)?.into();
    } else if has("tools.py") {
        sdk::unpack_script(true, temp.path())?;
        let mut command = Command::new("componentize-py");
        command.current_dir(skill).env("RUST_BACKTRACE", "0");
        if std::env::var_os("VIRTUAL_ENV").is_none() && skill.join(".venv").is_dir() {
            command.env("VIRTUAL_ENV", skill.join(".venv"));
        }
        command.args(["-q", "-w", "skill-with-wasi", "-d"]).arg(wit).args(["componentize", "-p"]).arg(sdk).args([
            "-p",
            ".",
            "skillcell_main",
            "-o",
        ]);
        toolchain::run(command.arg(&out), "`pip install componentize-py==0.25.1`")?;
    } else if has("tools.js") {
        sdk::unpack_script(false, temp.path())?;
        let mut command = Command::new("jco");
        command
            .current_dir(skill)
            .arg("componentize")
            .arg(sdk.join("main.js"))
            .args(["--bundle", "--bundle-config"])
            .arg(sdk.join("bundle.config.mjs"));
        command.arg("--wit").arg(wit).args(["-n", "skill-with-wasi", "--disable", "fetch-event", "-o"]);
        toolchain::run(command.arg(&out), "`npm install -g @bytecodealliance/jco@1.42.0`, on Node 22 or later")?;
    } else {
        return Ok(None);
    }
    std::fs::read(&out).map(Some).map_err(|error| Error::unreadable(&out, error))
}

/// The path of the component, wherever the author's settings put it.
fn rust(skill: &Path) -> Result<String> {
    const INSTALL: &str = "rustup, from https://rustup.rs";
    let library = toolchain::run(
        Command::new("rustc").current_dir(skill).args(["--print", "target-libdir", "--target", TARGET]),
        INSTALL,
    )?;
    if !Path::new(library.trim()).is_dir() {
        return Err(Error::invalid(Cause::Toolchain, format!("Rust's `{TARGET}` target is not installed"))
            .hint(format!("install it with `rustup target add {TARGET}`")));
    }
    sdk::unpack_rust(skill)?;
    let arguments =
        ["build", "--release", "--quiet", "--lib", "--target", TARGET, "--message-format=json-render-diagnostics"];
    let messages = toolchain::run(Command::new("cargo").current_dir(skill).args(arguments), INSTALL)?;
    let built =
        messages.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok()).find_map(|message| {
            message["filenames"]
                .as_array()?
                .iter()
                .filter_map(Value::as_str)
                .find(|file| file.ends_with(".wasm"))
                .map(String::from)
        });
    built.ok_or_else(|| {
        Error::invalid(Cause::Toolchain, "cargo made no component")
            .hint("set `crate-type = [\"cdylib\"]` under `[lib]`")
    })
}
