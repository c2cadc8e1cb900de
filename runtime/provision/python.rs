//! Building the Python engine from its pinned packages.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use crate::{
    Cause, Digest, Error, Home, Result, SetupStep,
    base::{embedded, staging::Staging, toolchain},
    provision::Report,
    sandbox::{
        posix,
        python::{Installation, SOURCES, WIT},
    },
};

const BUILT: &str = "out";

pub(crate) fn set_up(home: &Home, again: bool, report: Report<'_>) -> Result<()> {
    let installation = Installation::within(&home.store);
    let engines = installation.0.parent().unwrap_or(&installation.0);
    let staging = Staging::within(engines)?;
    if !again && installation.digest().is_ok() {
        return Ok(());
    }
    build(&staging, report)?;
    staging.publish(BUILT, &installation.0)?;
    // Engines for other versions of skillcell are of no more use, and take 100 MB each.
    for other in engines.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if other != installation.0 {
            fs::remove_dir_all(&other).map_err(|error| Error::unwritable(&other, error))?;
        }
    }
    Ok(())
}

fn build(staging: &Staging, report: Report<'_>) -> Result<()> {
    let (sources, wit, built) = (staging.path("engine"), staging.path("wit"), staging.path(BUILT));
    embedded::unpack(&SOURCES, &sources)?;
    embedded::unpack(&WIT, &wit)?;
    fs::remove_file(wit.join("skill.wit"))
        .and_then(|()| fs::copy(sources.join("python.wit"), wit.join("python.wit")))
        .map_err(|error| Error::unwritable(&wit, error))?;
    embedded::put(&wit.join("deps/posix.wit"), posix::WIT.as_bytes())?;

    let mut command = Command::new("python3");
    command.current_dir(&sources).arg("build.py").args([&wit, &built]);
    run_reporting(&mut command, &staging.path("errors"), report)?;

    let component = built.join(Installation::COMPONENT);
    let digest = Digest::of(fs::read(&component).map_err(|error| Error::unreadable(&component, error))?);
    embedded::put(&built.join(Installation::DIGEST), digest.to_string().as_bytes())
}

/// Each line that it prints is a stage.
fn run_reporting(command: &mut Command, error_log: &Path, report: Report<'_>) -> Result<()> {
    let errors = fs::File::create(error_log).map_err(|error| Error::unwritable(error_log, error))?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors);
    let mut child =
        command.spawn().map_err(|error| toolchain::missing(command, &error, "your system's package manager"))?;
    if let Some(stdout) = child.stdout.take() {
        for line in BufReader::new(stdout).lines().map_while(Result::ok) {
            report(SetupStep::Began(&line));
        }
    }
    if child.wait().is_ok_and(|status| status.success()) {
        return Ok(());
    }
    let errors = fs::read_to_string(error_log).unwrap_or_default();
    Err(Error::failed(Cause::Toolchain, format!("building the Python engine failed:\n{}", errors.trim_end())))
}
