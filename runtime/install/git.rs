//! One commit of a repository, read from git's object store. With no checkout, no hook, filter or submodule has its turn.

use std::{
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::{
    Cause, Error, Result,
    base::toolchain,
    install::tree::{Entry, Kind, Tree},
};

const INSTALL: &str = "your system's package manager";

pub(super) struct Commit {
    pub id: String,
    entries: Vec<Entry>,
    /// Each entry's object and size.
    objects: Vec<(String, u64)>,
    reader: Child,
    replies: BufReader<ChildStdout>,
    _store: tempfile::TempDir,
}

fn git(store: &Path) -> Command {
    let mut git = Command::new("git");
    // Set when we are run from a hook, these would turn the commands on the user's own repository.
    for name in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"] {
        git.env_remove(name);
    }
    git.current_dir(store).env("GIT_DIR", store).env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
    git.args([
        "--no-replace-objects",
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "gc.auto=0",
        "-c",
        "maintenance.auto=false",
    ]);
    git
}

impl Commit {
    pub fn fetch(url: &str, reference: Option<&str>) -> Result<Self> {
        let store = empty_store()?;
        let run = |args: &[&str]| toolchain::run(git(store.path()).args(args), INSTALL);
        let wanted = reference.unwrap_or("HEAD");
        if wanted.starts_with(['-', '+']) || wanted.contains([':', '*']) {
            return Err(Error::invalid(Cause::Usage, format!("`{wanted}` is not a branch, a tag or a commit")));
        }
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        let name = match run(&[&fetch[..], &["--depth=1", "--", url, wanted]].concat()) {
            Ok(_) => "FETCH_HEAD",
            // Not every server hands out a commit by its id, and none by a short one.
            Err(_) if wanted.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                run(&[&fetch[..], &["--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]].concat())
                    .map(|_| wanted)?
            }
            Err(error) => return Err(error),
        };
        let id = run(&["rev-parse", "--verify", &format!("{name}^{{commit}}")])
            .map_err(|_| Error::failed(Cause::Source, format!("the repository has no commit `{wanted}`")))?
            .trim()
            .to_owned();
        let listing = list(store.path(), &id)?;
        let mut all: Vec<_> = listing.split('\0').filter_map(parse_entry).collect();
        all.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        let (entries, objects) = all.into_iter().unzip();
        let (reader, replies) = start(store.path(), &["cat-file", "--batch"])?;
        Ok(Self { id, entries, objects, reader, replies, _store: store })
    }
}

/// The names of a repository's branches and tags.
pub(super) fn references(url: &str) -> Result<Vec<String>> {
    let store = empty_store()?;
    let listed =
        toolchain::run(git(store.path()).args(["ls-remote", "--heads", "--tags", "--refs", "--", url]), INSTALL)?;
    Ok(listed.lines().filter_map(|line| line.splitn(3, '/').nth(2)).map(String::from).collect())
}

fn empty_store() -> Result<tempfile::TempDir> {
    let store = tempfile::tempdir().map_err(|error| Error::unwritable(&std::env::temp_dir(), error))?;
    toolchain::run(git(store.path()).args(["init", "--quiet", "--bare", "--template="]), INSTALL).map(|_| store)
}

fn start(store: &Path, args: &[&str]) -> Result<(Child, BufReader<ChildStdout>)> {
    let mut command = git(store);
    let spawned = command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|error| toolchain::missing(&command, &error, INSTALL))?;
    let output = child.stdout.take().ok_or_else(|| Error::failed(Cause::Toolchain, "git has no output"))?;
    Ok((child, BufReader::new(output)))
}

/// A few nested trees can list any number of files.
fn list(store: &Path, commit: &str) -> Result<String> {
    const MAX_BYTES: u64 = 32 << 20;
    let ((mut lister, output), mut bytes) = (start(store, &["ls-tree", "-r", "-z", "--long", commit])?, Vec::new());
    let read = output.take(MAX_BYTES).read_to_end(&mut bytes);
    match (read, lister.wait()) {
        (Ok(read), _) if read as u64 == MAX_BYTES => {
            Err(Error::limit(Cause::TooLarge, "the repository's list of files is over the limit of 32 MiB")
                .hint("install from a folder that holds only the skills"))
        }
        (Ok(_), Ok(status)) if status.success() => Ok(String::from_utf8_lossy(&bytes).into()),
        _ => Err(Error::failed(Cause::Toolchain, format!("git cannot list the files of {commit}"))),
    }
}

/// `mode type object size<TAB>path`
fn parse_entry(line: &str) -> Option<(Entry, (String, u64))> {
    let (about, path) = line.split_once('\t')?;
    let [mode, _, object, size] = about.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let kind = match mode {
        "100644" | "100755" | "100664" => Kind::File,
        "120000" => Kind::Link,
        _ => Kind::Other,
    };
    Some((Entry { path: path.into(), kind }, (object.into(), size.parse().unwrap_or(0))))
}

impl Tree for Commit {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn read(&mut self, index: usize, limit: u64) -> Result<Option<Vec<u8>>> {
        let (object, size) = &self.objects[index];
        let mut read = || {
            self.reader
                .stdin
                .as_mut()
                .ok_or(std::io::ErrorKind::BrokenPipe)?
                .write_all(format!("{object}\n").as_bytes())?;
            let (mut header, mut bytes) = (String::new(), vec![0; *size as usize + 1]);
            self.replies.read_line(&mut header)?;
            if !header.ends_with(&format!(" blob {size}\n")) {
                return Err(std::io::Error::other(header));
            }
            self.replies.read_exact(&mut bytes).map(|()| bytes.pop()).map(|_| bytes)
        };
        (*size <= limit)
            .then(|| {
                read().map_err(|error| Error::failed(Cause::Toolchain, format!("git cannot read an object: {error}")))
            })
            .transpose()
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        let _ = self.reader.kill().and_then(|()| self.reader.wait());
    }
}
