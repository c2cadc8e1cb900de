use std::{
    collections::VecDeque,
    fs::{File, OpenOptions, Permissions},
    io::Write,
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use crate::{
    AuditEvent, AuditSink, ByteSize, Error, Result,
    base::{disk, text},
};

/// A JSON line for each event, in two files that only the user may read: the given one and, before it, the same with `.1`.
pub struct AuditFile(Mutex<Writer>);

struct Writer {
    path: PathBuf,
    /// Of each of the two files.
    most: u64,
    file: Option<File>,
    unwritten: VecDeque<Vec<u8>>,
    /// Written since the size was last looked at. Other processes append too.
    unchecked: u64,
}

const DEFAULT_SIZE: ByteSize = ByteSize(16 << 20);
const CHECKS_FOR_EACH_FILE: u64 = 128;
const MAX_UNWRITTEN: usize = 2000;
/// It follows the time at the start of each line. No value holds it, since a quote in one is escaped.
const AFTER_TIME: &str = "Z\",\"event\":";

impl AuditFile {
    /// The file is made when there is first something to write.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let most = DEFAULT_SIZE.0 / 2;
        Self(Mutex::new(Writer { path: path.into(), most, file: None, unwritten: VecDeque::new(), unchecked: 0 }))
    }

    /// About how much the two files hold together: 16 MiB by default.
    pub fn size(mut self, size: ByteSize) -> Self {
        self.0.get_mut().most = size.0 / 2;
        self
    }

    /// Write the next event there.
    pub(crate) fn go_to(&self, path: PathBuf, size: Option<ByteSize>) {
        let mut writer = self.0.lock();
        (writer.path, writer.most, writer.file) = (path, size.unwrap_or(DEFAULT_SIZE).0 / 2, None);
    }

    /// The older first.
    pub(crate) fn files(&self) -> [PathBuf; 2] {
        let path = self.0.lock().path.clone();
        [older(&path), path]
    }

    /// Every line that is kept, oldest first.
    pub fn lines(&self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for path in self.files() {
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
}

impl Writer {
    /// What cannot be written waits for the next event, as far as there is room.
    fn append(&mut self, line: &[u8]) -> Result<()> {
        if self.unwritten.len() < MAX_UNWRITTEN {
            self.unwritten.push_back(line.into());
        }
        let mut file = match self.file.take() {
            Some(file) if self.unchecked < self.most / CHECKS_FOR_EACH_FILE => file,
            _ => {
                self.unchecked = 0;
                self.open_with_room()?
            }
        };
        while let Some(line) = self.unwritten.front() {
            file.write_all(line).map_err(|error| Error::unwritable(&self.path, error))?;
            self.unchecked += line.len() as u64;
            self.unwritten.pop_front();
        }
        self.file = Some(file);
        Ok(())
    }

    fn open_with_room(&self) -> Result<File> {
        let unwritable = |error| Error::unwritable(&self.path, error);
        let full = || self.path.metadata().map(|about| about.is_file() && about.size() >= self.most);
        let folder = self.path.parent().unwrap_or(&self.path);
        if !matches!(full(), Ok(false)) {
            let _lock = disk::lock_dir(folder)?;
            if matches!(full(), Ok(true)) {
                open_private(&self.path).map_err(unwritable)?;
                std::fs::rename(&self.path, older(&self.path)).map_err(unwritable)?;
            }
        }
        open_private(&self.path).and_then(end_last_line).map_err(unwritable)
    }
}

/// Even if someone has made it beforehand for all to read.
fn open_private(path: &Path) -> std::io::Result<File> {
    let file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
    let about = file.metadata()?;
    if about.is_file() && about.mode() & 0o077 != 0 {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    Ok(file)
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
        if let Err(error) = self.0.lock().append(text::visible(&String::from_utf8_lossy(&line)).as_bytes()) {
            tracing::warn!("an audit event has not been written: {error}");
        }
    }
}
