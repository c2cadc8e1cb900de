//! A kernel asks about one name after another in the same folder, and finding that folder is half the work of each.

use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use rustix::fs::AtFlags;

use crate::{
    Call,
    broker::files::{FileResult, Stat, permit::Permit},
};

/// Another program may move the folder. This is far less than the kernel goes on believing an answer.
const KEPT_FOR: Duration = Duration::from_millis(10);

/// It serves only to tell a name's attributes. Nothing is opened or changed through it.
#[derive(Default)]
pub(super) struct LastFolder(Option<(String, Dir, Instant)>);

impl LastFolder {
    pub fn stat(&mut self, call: &Call, permit: &Permit) -> FileResult<Stat> {
        let (path, name) = permit.real().rsplit_once('/').unwrap_or_default();
        let kept = self.0.take().filter(|(known, _, opened)| known == path && opened.elapsed() < KEPT_FOR);
        let (_, folder, _) = match kept {
            Some(kept) => self.0.insert(kept),
            None => self.0.insert((path.into(), permit.parent(call)?.folder, Instant::now())),
        };
        Ok(Stat::on_disk(&rustix::fs::statat(
            folder,
            if name.is_empty() { "." } else { name },
            AtFlags::SYMLINK_NOFOLLOW,
        )?))
    }

    /// For when the cell itself is about to change something.
    pub fn forget(&mut self) {
        self.0 = None;
    }
}
