//! The tests of files, for `test`, `[` and `[[`.

use std::{
    fs::{self, Metadata},
    path::{Path, PathBuf},
};

use system::files::{self, MetadataExt};

/// None if the operator is no test of one file.
pub(crate) fn test_file(operator: &str, folder: &Path, name: &str) -> Option<bool> {
    let path = path_of(folder, name);
    let holds = |test: fn(Metadata) -> bool| fs::metadata(&path).is_ok_and(test);
    let is_kind = |letter| fs::metadata(&path).is_ok_and(|about| files::mode_in_letters(&about).starts_with(letter));
    Some(match operator {
        "-a" | "-e" | "-G" | "-O" => holds(|_| true),
        "-f" => is_kind('-'),
        "-d" => is_kind('d'),
        "-p" => is_kind('p'),
        "-c" => is_kind('c'),
        "-b" | "-S" => false,
        "-h" | "-L" => path.is_symlink(),
        "-s" => holds(|about| about.len() > 0),
        "-u" => holds(|about| about.mode() & 0o4000 != 0),
        "-g" => holds(|about| about.mode() & 0o2000 != 0),
        "-k" => holds(|about| about.mode() & 0o1000 != 0),
        "-N" => holds(|about| about.modified().ok() > about.accessed().ok()),
        "-r" => files::allows(&path, files::READ),
        "-w" => files::allows(&path, files::WRITE),
        "-x" => files::allows(&path, files::RUN),
        _ => return None,
    })
}

/// Unlike bashkit's own, it leaves `..` and a last slash to the host, and an empty name empty.
fn path_of(folder: &Path, name: &str) -> PathBuf {
    if name.is_empty() { PathBuf::new() } else { folder.join(name) }
}
