//! The guards, asked as any adapter would ask them, with no cell.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
};

use rustix::io::Errno;

use crate::{
    Call, Cause, ChangeKind, Home, Host, Outcome, Policy,
    broker::files::{FileError, FileKind, FileResult, Files, LockKind, OpenFile, Opening},
    policy::GuestPath,
};

const READ: Opening = Opening {
    read: true,
    write: false,
    create: false,
    exclusive: false,
    truncate: false,
    folder: false,
    mode: None,
    to_run: false,
};
const REWRITE: Opening = Opening { write: true, create: true, truncate: true, ..READ };

/// A program that may read `in` and write `out`. Each of those holds a `file`, and so does the folder above.
struct Program {
    files: Files,
    call: Call,
    top: PathBuf,
    _temp: tempfile::TempDir,
}

impl Program {
    fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        for folder in ["", "in", "out"] {
            fs::create_dir_all(top.join(folder)).unwrap();
            fs::write(top.join(folder).join("file"), "old").unwrap();
        }
        let policy = Policy::default().read(top.join("in")).write(top.join("out"));
        let builder = Host::builder().home(Home::at(top.join("home")).unwrap()).working_directory(&top);
        let call = builder.policy(policy).build().unwrap().call_for_tests();
        Self { files: Files::new(&call, None, Vec::new(), None), call, top, _temp: temp }
    }

    fn path(&self, relative: &str) -> GuestPath {
        GuestPath::join(self.top.to_str().unwrap(), relative).unwrap()
    }

    fn open(&mut self, relative: &str, how: Opening) -> FileResult<OpenFile> {
        self.files.open(&self.path(relative), how).map(Option::unwrap)
    }

    fn content(&self, relative: &str) -> String {
        fs::read_to_string(self.top.join(relative)).unwrap()
    }

    fn outcome(&self) -> Outcome {
        self.call.finish(Ok(serde_json::Value::Null))
    }
}

fn errno<T>(result: FileResult<T>) -> Errno {
    match result {
        Err(FileError::Os(errno)) => errno,
        Err(FileError::Fatal(error)) => panic!("the call was ended: {error}"),
        Ok(_) => panic!("it was allowed"),
    }
}

#[test]
fn only_granted_files_open_and_each_refusal_is_recorded() {
    let mut program = Program::new();
    assert_eq!(program.open("in/file", READ).unwrap().read(10, 0).unwrap(), b"old");
    assert_eq!(errno(program.open("file", READ)), Errno::ACCESS);
    assert_eq!(errno(program.open("in/file", REWRITE)), Errno::ACCESS);
    assert_eq!(errno(program.open("out/../file", REWRITE)), Errno::ACCESS);
    assert_eq!([program.content("file"), program.content("in/file")], ["old", "old"]);
    let outcome = program.outcome();
    assert_eq!((outcome.denials.len(), outcome.changes.is_empty()), (3, true));
}

#[test]
fn no_link_is_followed() {
    let mut program = Program::new();
    symlink(program.top.join("file"), program.top.join("out/to-file")).unwrap();
    symlink(&program.top, program.top.join("out/to-folder")).unwrap();
    for path in ["out/to-file", "out/to-folder/file"] {
        assert_eq!(errno(program.open(path, READ)), Errno::ACCESS, "{path}");
        assert_eq!(errno(program.open(path, REWRITE)), Errno::ACCESS, "{path}");
    }
    assert_eq!(program.content("file"), "old");
}

#[test]
fn a_reserved_name_is_neither_written_nor_moved_onto() {
    let mut program = Program::new();
    assert_eq!(errno(program.open("out/.mcp.json", REWRITE)), Errno::ACCESS);
    let (from, to) = (program.path("out/file"), program.path("out/.mcp.json"));
    assert_eq!(errno(program.files.rename(&from, &to)), Errno::ACCESS);
    assert!(!program.top.join("out/.mcp.json").exists());
}

#[test]
fn a_mode_is_set_unless_it_would_lend_the_user() {
    let mut program = Program::new();
    let path = program.path("out/file");
    program.files.set_mode(&path, 0o700).unwrap();
    assert_eq!(errno(program.files.set_mode(&path, 0o4755)), Errno::ACCESS);
    assert_eq!(program.top.join("out/file").metadata().unwrap().permissions().mode() & 0o7777, 0o700);
}

#[test]
fn a_hole_counts_as_written() {
    let mut program = Program::new();
    let file = program.open("out/new", REWRITE).unwrap();
    let Err(FileError::Fatal(error)) = file.write(b"x", Some(1 << 50)) else { panic!("it was allowed") };
    assert_eq!((error.cause, program.content("out/new")), (Cause::Written, String::new()));
}

#[test]
fn closing_a_file_releases_its_lock_while_another_handle_is_open() {
    let mut program = Program::new();
    let how = Opening { write: true, ..READ };
    let (first, second) = (program.open("out/file", how).unwrap(), program.open("out/file", how).unwrap());
    first.lock(LockKind::Exclusive).unwrap();
    assert_eq!(errno(second.lock(LockKind::Exclusive)), Errno::AGAIN);
    first.close();
    drop(first);
    second.lock(LockKind::Exclusive).unwrap();
}

#[test]
fn a_stop_puts_back_what_is_open_and_lists_what_is_finished() {
    let mut program = Program::new();
    let finished = program.open("out/finished", REWRITE).unwrap();
    finished.write(b"whole", None).unwrap();
    finished.close();
    let half = program.open("out/file", REWRITE).unwrap();
    half.write(b"ha", None).unwrap();

    program.files.stop();
    assert!(half.write(b"lf", None).is_err());
    assert!(program.files.remove(&program.path("out/finished"), FileKind::File).is_err());
    assert_eq!([program.content("out/file"), program.content("out/finished")], ["old", "whole"]);
    let listed: Vec<_> = program.outcome().changes.listed.into_iter().map(|one| (one.path, one.kind)).collect();
    assert_eq!(listed, [(program.path("out/finished").text, ChangeKind::Created)]);
}

#[test]
fn a_stop_finds_an_open_file_whose_folder_has_moved() {
    let mut program = Program::new();
    fs::create_dir(program.top.join("out/a")).unwrap();
    fs::write(program.top.join("out/a/file"), "old").unwrap();
    let _half = program.open("out/a/file", REWRITE).unwrap();
    program.files.rename(&program.path("out/a"), &program.path("out/b")).unwrap();
    program.files.stop();
    assert_eq!(program.content("out/b/file"), "old");
}
