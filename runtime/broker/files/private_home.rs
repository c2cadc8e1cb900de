//! The hidden entries of a native cell's home folder, where programs keep their caches and settings.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::SystemTime,
};

use crate::{Call, Digest, Home, Result, base::disk, broker::files::scratch::remove_all};

/// One that has grown past this is emptied when its call ends.
const MAX_BYTES: u64 = 1 << 30;
/// What each entry counts for at least.
const ENTRY_BYTES: u64 = 4096;
/// Of one skill. Those that were used longest ago go first.
const MAX_HOMES: usize = 16;
/// Programs take these for granted.
const FIRST_FOLDERS: [&str; 3] = [".cache", ".config", ".local/share"];

/// It is made when a program first looks into it.
pub(crate) struct PrivateHome {
    call: Call,
    folder: PathBuf,
    made: OnceLock<String>,
    pub(super) was_written: bool,
    /// The last path that a program looked for here, and that only the user's own home has.
    pub(super) last_missed: Option<String>,
}

impl PrivateHome {
    /// Calls share one if they are of the same skill and have the same `key`.
    pub fn new(call: &Call, skill: &str, key: Digest) -> Self {
        let folder = of_skill(&call.caller().own_home, skill).join(&key.hex()[..32]);
        Self { call: call.clone(), folder, made: OnceLock::new(), was_written: false, last_missed: None }
    }

    pub fn remove_all_of(home: &Home, skill: &crate::SkillName) {
        home.with_tenants().iter().for_each(|home| remove_all(&of_skill(home, skill)));
    }

    /// Resolved.
    pub(super) fn get(&self) -> Result<&str> {
        if let Some(folder) = self.made.get() {
            return Ok(folder);
        }
        // One level down, since a program can set its folders' times, by which the oldest is found.
        let files = self.folder.join("files");
        if !files.exists() {
            self.make_room();
            FIRST_FOLDERS.iter().try_for_each(|name| disk::make_private_dir(&files.join(name)))?;
        }
        let _ = File::open(&self.folder).and_then(|folder| folder.set_modified(SystemTime::now()));
        Ok(self.made.get_or_init(|| disk::resolve(&files).to_string_lossy().into()))
    }

    fn make_room(&self) {
        let others = self.folder.parent().and_then(|all| all.read_dir().ok()).into_iter().flatten().flatten();
        let mut others: Vec<_> =
            others.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
        others.sort_unstable_by(|one, other| other.cmp(one));
        others.iter().skip(MAX_HOMES - 1).for_each(|(_, folder)| remove_all(folder));
    }
}

impl Drop for PrivateHome {
    fn drop(&mut self) {
        if self.was_written && is_too_large(&self.folder) {
            remove_all(&self.folder);
            self.call.suggest("its private home folder grew past 1 GiB, and has been emptied".into());
        }
    }
}

fn of_skill(home: &Home, skill: &str) -> PathBuf {
    home.cache.join("homes").join(skill)
}

/// A folder that cannot be read could hide anything.
fn is_too_large(top: &Path) -> bool {
    let (mut total, mut folders) = (0, vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        let entries = match folder.read_dir() {
            Ok(entries) => entries,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            Err(_) => return true,
        };
        for entry in entries.flatten() {
            let Ok(about) = entry.metadata() else { continue };
            total += about.len().max(ENTRY_BYTES);
            folders.extend(about.is_dir().then(|| entry.path()));
        }
        if total > MAX_BYTES {
            return true;
        }
    }
    false
}
