//! One call's file of steps: a JSON line for each record, with old content as bare bytes after its line.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    os::unix::fs::FileExt,
    time::SystemTime,
};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

use crate::journal::{
    state::{State, inode},
    step::{Action, End, Kept, Step},
};

const VERSION: u32 = 1;
/// Old content is moved in pieces of this size.
pub(super) const PIECE: u64 = 1 << 20;
/// While a step goes on, its time is written down again after this many microseconds.
pub(super) const NOTED_EVERY: u64 = 5000;

const RECORD_WEIGHT: u64 = 8;

/// Whose call it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub session: String,
    pub tool: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Record {
    Call { version: u32, heading: Heading },
    Begin { action: Action, path: String, before: Option<State>, time: u64 },
    Inode { step: usize, inode: u64 },
    Keep { step: usize, offset: u64, length: u64 },
    Writing { step: usize, time: u64 },
    End { step: usize, after: Option<State> },
    Void { step: usize },
}

pub(super) struct Log {
    /// None where nothing is kept, and the steps serve only to list the changes.
    file: Option<File>,
    pub heading: Heading,
    pub steps: Vec<Step>,
    /// How much of the file is whole records.
    written: u64,
    /// Of the records that are added, without old content.
    record_bytes: u64,
    /// Records that wait for [`Self::flush`], so that most steps cost one system call.
    pending: Vec<u8>,
}

impl Log {
    pub fn new(file: Option<File>, heading: Heading) -> Self {
        let mut log = Self::empty(file);
        log.add(Record::Call { version: VERSION, heading });
        log
    }

    fn empty(file: Option<File>) -> Self {
        Self { file, heading: Heading::default(), steps: Vec::new(), written: 0, record_bytes: 0, pending: Vec::new() }
    }

    /// A record that a kill cut short is passed over. Its step was never taken.
    pub fn read(file: File) -> io::Result<Self> {
        let (length, mut reader) = (file.metadata()?.len(), BufReader::new(file.try_clone()?));
        let (mut log, mut line) = (Self::empty(Some(file)), Vec::new());
        loop {
            line.clear();
            let end_of_line = log.written + reader.read_until(b'\n', &mut line)? as u64;
            let Some(Ok(record)) = line.strip_suffix(b"\n").map(serde_json::from_slice) else { return Ok(log) };
            let content = match record {
                Record::Call { version, .. } if version != VERSION => {
                    return Err(io::Error::other(format!("its format version is {version}; upgrade skillcell")));
                }
                Record::Keep { length, .. } => length,
                _ => 0,
            };
            if content > length.saturating_sub(end_of_line) {
                return Ok(log);
            }
            reader.seek_relative(content as i64)?;
            log.apply(record, end_of_line);
            log.written = end_of_line + content;
        }
    }

    /// What it counts as against the size that may be kept. Records are held in memory too, so they weigh far more.
    pub fn weight(&self) -> u64 {
        self.size() + self.record_bytes * RECORD_WEIGHT
    }

    fn size(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    pub fn begin(&mut self, action: Action, path: &str, before: Option<State>) -> usize {
        self.add(Record::Begin { action, path: path.into(), before, time: now() });
        self.steps.len() - 1
    }

    /// Say which file a step touches.
    pub fn identify(&mut self, step: usize, file: &Stat) {
        self.add(Record::Inode { step, inode: inode(file) });
    }

    /// Copy bytes of a file that a step is about to destroy.
    pub fn keep(&mut self, step: usize, from: &File, range: std::ops::Range<u64>) -> io::Result<()> {
        if self.file.is_none() {
            return Ok(());
        }
        for offset in range.clone().step_by(PIECE as usize) {
            let mut bytes = vec![0; (range.end - offset).min(PIECE) as usize];
            from.read_exact_at(&mut bytes, offset)?;
            self.add(Record::Keep { step, offset, length: bytes.len() as u64 });
            self.pending.append(&mut bytes);
            if self.pending.len() as u64 >= PIECE {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Say that a step is about to touch its file again. After a kill, a later change is then known to be another's.
    pub fn note_writing(&mut self, step: usize) {
        let time = now();
        if !matches!(self.steps[step].end, End::Unknown { last_write } if time.abs_diff(last_write) < NOTED_EVERY) {
            self.add(Record::Writing { step, time });
        }
    }

    pub fn end(&mut self, step: usize, after: Option<State>) {
        self.add(Record::End { step, after });
    }

    pub fn void(&mut self, step: usize) {
        self.add(Record::Void { step });
    }

    /// After a failure the records still wait, and the next attempt writes over whatever part got through.
    pub fn flush(&mut self) -> io::Result<()> {
        if let Some(file) = &self.file {
            file.write_all_at(&self.pending, self.written)?;
        }
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Drop what a kill left of a last record, before more are added.
    pub fn trim(&self) -> io::Result<()> {
        self.stored()?.set_len(self.written)
    }

    pub fn kept_bytes(&self, kept: Kept) -> io::Result<Vec<u8>> {
        let length = kept.length as usize;
        if let Some(start) = kept.position.checked_sub(self.written) {
            return Ok(self.pending[start as usize..][..length].to_vec());
        }
        let mut bytes = vec![0; length];
        self.stored()?.read_exact_at(&mut bytes, kept.position).map(|()| bytes)
    }

    fn stored(&self) -> io::Result<&File> {
        self.file.as_ref().ok_or_else(|| io::Error::other("no old content is kept"))
    }

    fn add(&mut self, record: Record) {
        let start = self.pending.len();
        // It holds only text and numbers, and goes into memory.
        let _ = serde_json::to_writer(&mut self.pending, &record);
        self.pending.push(b'\n');
        self.record_bytes += (self.pending.len() - start) as u64;
        self.apply(record, self.size());
    }

    /// `position` is where the record's line ends.
    fn apply(&mut self, record: Record, position: u64) {
        let (step, end) = match record {
            Record::Call { heading, .. } => return self.heading = heading,
            Record::Begin { action, path, before, time } => {
                let end = End::Unknown { last_write: time };
                return self.steps.push(Step { action, path, before, end, inode: None, kept: Vec::new() });
            }
            Record::Inode { step, inode } => {
                if let Some(step) = self.steps.get_mut(step) {
                    step.inode = Some(inode);
                }
                return;
            }
            Record::Keep { step, offset, length } => {
                if let Some(step) = self.steps.get_mut(step) {
                    step.kept.push(Kept { offset, length, position });
                }
                return;
            }
            Record::Writing { step, time } => (step, End::Unknown { last_write: time }),
            Record::End { step, after } => (step, End::Left(after)),
            Record::Void { step } => (step, End::Void),
        };
        if let Some(step) = self.steps.get_mut(step) {
            step.end = end;
        }
    }
}

/// In microseconds.
pub(super) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}
