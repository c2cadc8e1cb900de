//! The record of what was activated, called and refused. It holds no argument values.

use std::{
    collections::VecDeque,
    fs::{File, OpenOptions},
    io::Write,
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use parking_lot::Mutex;
use serde::{Serialize, Serializer};

use crate::{
    Digest, Error, ErrorKind, Grant, Refuser, Result, Snapshot,
    base::{disk, text},
};

/// One line of the audit log.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct AuditEvent<'a> {
    #[serde(serialize_with = "time")]
    pub time: SystemTime,
    /// `activate`, `call`, `exec` or `denial`.
    pub event: &'static str,
    pub session: &'a str,
    pub skill: Option<&'a str>,
    pub digest: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<&'a str>,
    #[serde(serialize_with = "grant")]
    pub grant: Option<&'a Grant>,
    pub duration_us: u64,
    /// None, written `ok`, for success.
    #[serde(serialize_with = "outcome")]
    pub outcome: Option<ErrorKind>,
    /// The error's code, or the verb that was refused, such as `read`. Its object may be an argument, so it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Refuser>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<&'a str>,
}

fn time<S: Serializer>(time: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&humantime::format_rfc3339_millis(*time))
}

fn grant<S: Serializer>(grant: &Option<&Grant>, to: S) -> Result<S::Ok, S::Error> {
    grant.and_then(|grant| grant.summary().json()).serialize(to)
}

fn outcome<S: Serializer>(outcome: &Option<ErrorKind>, to: S) -> Result<S::Ok, S::Error> {
    match outcome {
        Some(kind) => kind.serialize(to),
        None => to.serialize_str("ok"),
    }
}

/// Where a host sends its events. It is called in line, so it should be quick.
pub trait AuditSink: Send + Sync {
    fn record(&self, event: &AuditEvent<'_>);
}

impl<F: Fn(&AuditEvent<'_>) + Send + Sync> AuditSink for F {
    fn record(&self, event: &AuditEvent<'_>) {
        self(event);
    }
}

/// One session's way to the sink.
#[derive(Clone)]
pub(crate) struct Audit {
    pub sink: Option<std::sync::Arc<dyn AuditSink>>,
    pub session: String,
}

impl Audit {
    /// Record that there was nothing to run. `skill` is a name in the catalogue, never a caller's own text.
    pub fn refused(&self, event: &'static str, skill: Option<&str>, error: &Error) {
        self.record(event, None, |event| AuditEvent {
            skill,
            outcome: Some(error.kind),
            cause: Some(error.code),
            ..event
        });
    }

    /// Record an event, which `fill` completes.
    pub fn record<'a>(
        &'a self,
        event: &'static str,
        skill: Option<&'a Snapshot>,
        fill: impl FnOnce(AuditEvent<'a>) -> AuditEvent<'a>,
    ) {
        if let Some(sink) = &self.sink {
            sink.record(&fill(AuditEvent {
                time: SystemTime::now(),
                event,
                session: &self.session,
                skill: skill.map(|skill| &**skill.name()),
                digest: skill.map(Snapshot::digest),
                tool: None,
                grant: None,
                duration_us: 0,
                outcome: None,
                cause: None,
                by: None,
                trace: None,
            }));
        }
    }
}

/// A JSON line for each event, in two files of about 8 MiB at most: the given one and, before it, the same with `.1`.
pub struct AuditFile {
    path: PathBuf,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    file: Option<File>,
    unwritten: VecDeque<Vec<u8>>,
    /// Written since the size was last looked at. Other processes append too.
    unchecked: usize,
}

const MAX_BYTES: u64 = 8 << 20;
const CHECK_EVERY: usize = 64 << 10;
const MAX_UNWRITTEN: usize = 2000;
/// It follows the time at the start of each line. No value holds it, since a quote in one is escaped.
const AFTER_TIME: &str = "Z\",\"event\":";

impl AuditFile {
    /// The file is made when there is first something to write.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), writer: Mutex::default() }
    }

    /// Every line that is kept, oldest first.
    pub fn lines(&self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for path in [older(&self.path), self.path.clone()] {
            let bytes = disk::read_optional(&path)?.unwrap_or_default();
            // Another process may have appended to a line that a full disk had cut short.
            let whole = |line: &str| {
                let start = line.rfind(AFTER_TIME).and_then(|end| line[..end].rfind('{'));
                line[start.unwrap_or(0)..].to_owned()
            };
            lines.extend(String::from_utf8_lossy(&bytes).lines().map(whole));
        }
        Ok(lines)
    }

    /// What cannot be written waits for the next event, as far as there is room.
    fn append(&self, line: &[u8]) -> Result<()> {
        let mut writer = self.writer.lock();
        if writer.unwritten.len() < MAX_UNWRITTEN {
            writer.unwritten.push_back(line.into());
        }
        let mut file = match writer.file.take() {
            Some(file) if writer.unchecked < CHECK_EVERY => file,
            _ => {
                writer.unchecked = 0;
                self.open_with_room()?
            }
        };
        while let Some(line) = writer.unwritten.front() {
            file.write_all(line).map_err(|error| Error::unwritable(&self.path, error))?;
            writer.unchecked += line.len();
            writer.unwritten.pop_front();
        }
        writer.file = Some(file);
        Ok(())
    }

    fn open_with_room(&self) -> Result<File> {
        let full = || self.path.metadata().map(|metadata| metadata.size() >= MAX_BYTES);
        let folder = self.path.parent().unwrap_or(&self.path);
        if !matches!(full(), Ok(false)) {
            let _lock = disk::lock_dir(folder)?;
            if matches!(full(), Ok(true)) {
                std::fs::rename(&self.path, older(&self.path)).map_err(|error| Error::unwritable(&self.path, error))?;
            }
        }
        let opened = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(&self.path);
        opened.and_then(end_last_line).map_err(|error| Error::unwritable(&self.path, error))
    }
}

/// A full disk may have cut the last line short, and the next must not be lost with it.
fn end_last_line(mut file: File) -> std::io::Result<File> {
    let mut last = *b"\n";
    if let Some(offset) = file.metadata()?.size().checked_sub(1) {
        file.read_at(&mut last, offset)?;
    }
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

fn older(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

impl AuditSink for AuditFile {
    fn record(&self, event: &AuditEvent<'_>) {
        let mut line = Vec::with_capacity(768);
        let _ = serde_json::to_writer(&mut line, event);
        line.push(b'\n');
        if let Err(error) = self.append(text::visible(&String::from_utf8_lossy(&line)).as_bytes()) {
            tracing::warn!("an audit event has not been written: {error}");
        }
    }
}
