use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;

use crate::{Call, Error, Result, base::disk};

/// No call lasts this long, so what is older was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(8 * 86_400);
const MAX_NAMED: usize = 10;

/// Made when a program or one of its children first uses it.
pub(super) struct ScratchOnDemand {
    call: Call,
    made: OnceLock<Scratch>,
}

impl ScratchOnDemand {
    pub fn new(call: &Call) -> Arc<Self> {
        Arc::new(Self { call: call.clone(), made: OnceLock::new() })
    }

    pub fn get(&self) -> Result<&Scratch> {
        if let Some(scratch) = self.if_made() {
            return Ok(scratch);
        }
        let scratch = Scratch::new(&self.call.caller().home.cache)?;
        Ok(self.made.get_or_init(|| scratch))
    }

    pub fn if_made(&self) -> Option<&Scratch> {
        self.made.get()
    }
}

impl Drop for ScratchOnDemand {
    fn drop(&mut self) {
        let Some(scratch) = self.if_made() else { return };
        match scratch.left_in_tmp() {
            Some(left) if scratch.was_all_read_back() => self.call.mention(left),
            Some(left) => self.call.suggest(left),
            None => {}
        }
    }
}

/// A program's private folders, deleted with it. They lie in our cache, where no grant reaches.
pub(super) struct Scratch {
    /// The cell's `/scratch`.
    pub files: String,
    /// The names that the cell has made in `/tmp`.
    pub tmp: String,
    /// The files in `tmp` that were opened to be read, by their real paths.
    read_back: Mutex<HashSet<PathBuf>>,
    top: tempfile::TempDir,
}

impl Scratch {
    fn new(cache: &Path) -> Result<Self> {
        let all = cache.join("scratch");
        disk::make_private_dir(&all)
            .map_err(|error| error.hint("set SKILLCELL_HOME to a folder that you can write"))?;
        let abandoned =
            |entry: &std::fs::DirEntry| Some(entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > ABANDONED);
        for entry in all.read_dir().into_iter().flatten().flatten().filter(|entry| abandoned(entry) == Some(true)) {
            remove_all(&entry.path());
        }
        let top = tempfile::tempdir_in(disk::resolve(&all)).map_err(|error| Error::unwritable(&all, error))?;
        // One level down, since the guest can set its folders' times, by which the sweep goes.
        let make = |name| {
            let folder = top.path().join(name);
            disk::make_private_dir(&folder).map(|()| folder.to_string_lossy().into_owned())
        };
        Ok(Self { files: make("files")?, tmp: make("tmp")?, read_back: Mutex::default(), top })
    }

    pub fn note_read(&self, real: &str) {
        if Path::new(real).parent() == Some(self.tmp.as_ref()) {
            self.read_back.lock().insert(real.into());
        }
    }

    /// Whether the program read all that it left in `/tmp`, as it does with files that are for its own use.
    fn was_all_read_back(&self) -> bool {
        let mut entries = Path::new(&self.tmp).read_dir().into_iter().flatten().flatten();
        entries.all(|entry| self.read_back.lock().contains(&entry.path()))
    }

    /// A note on what is about to be lost, which the program may have meant for the user.
    fn left_in_tmp(&self) -> Option<String> {
        let entries = Path::new(&self.tmp).read_dir().ok()?.flatten();
        let mut names: Vec<_> = entries.map(|entry| format!("/tmp/{}", entry.file_name().display())).collect();
        names.sort();
        if names.len() > MAX_NAMED {
            let more = names.split_off(MAX_NAMED).len();
            names.push(format!("{more} more"));
        }
        (!names.is_empty()).then(|| {
            let names = crate::text::one_line(&names.join(", "));
            format!("what it left in its private /tmp is gone: {names}; to keep a file, write it to a granted folder")
        })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_all(self.top.path());
    }
}

/// The program may have taken the permissions off its folders.
pub(crate) fn remove_all(top: &Path) {
    if std::fs::remove_dir_all(top).is_ok() {
        return;
    }
    let mut folders: Vec<PathBuf> = vec![top.into()];
    while let Some(folder) = folders.pop() {
        let _ = std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = folder.read_dir().into_iter().flatten().flatten();
        folders.extend(
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
        );
    }
    let _ = std::fs::remove_dir_all(top);
}
