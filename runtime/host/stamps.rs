//! Telling at the start of each call whether the operator has decided anything since the host last read.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;

/// File times come from a clock that may be this far behind.
pub(super) const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// Files as they were just before they were read.
#[derive(Default)]
pub(crate) struct Stamps {
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// The contents of those that were changed so lately that a further change might leave the same stamp.
    fresh: Mutex<Vec<Fresh>>,
}

struct Fresh {
    file: PathBuf,
    content: Option<Vec<u8>>,
    until: SystemTime,
}

#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: SystemTime,
}

impl Stamps {
    pub fn take(files: Vec<PathBuf>) -> Self {
        let now = SystemTime::now();
        let files: Vec<_> = files.into_iter().map(|file| (file.clone(), Stamp::of(&file))).collect();
        let fresh = files.iter().filter_map(|(file, stamp)| {
            let changed = stamp.as_ref()?.changed;
            let is_fresh = (now - CLOCK_SLACK..now + CLOCK_SLACK).contains(&changed);
            is_fresh.then(|| Fresh { file: file.clone(), content: fs::read(file).ok(), until: changed + CLOCK_SLACK })
        });
        Self { fresh: Mutex::new(fresh.collect()), files }
    }

    /// It takes one system call for each file.
    pub fn are_current(&self) -> bool {
        if self.files.is_empty() {
            return true;
        }
        self.files.iter().all(|(file, stamp)| Stamp::of(file) == *stamp) && self.fresh_ones_are_the_same()
    }

    fn fresh_ones_are_the_same(&self) -> bool {
        let (mut fresh, now) = (self.fresh.lock(), SystemTime::now());
        let same = fresh.iter().all(|known| fs::read(&known.file).ok() == known.content);
        if same {
            fresh.retain(|known| now < known.until);
        }
        same
    }
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let about = file.metadata().ok()?;
        let since_epoch = Duration::new(about.ctime().try_into().unwrap_or(0), about.ctime_nsec() as u32);
        Some(Self { inode: about.ino(), size: about.size(), changed: SystemTime::UNIX_EPOCH + since_epoch })
    }
}
