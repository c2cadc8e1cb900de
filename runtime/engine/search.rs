//! Finding a program along a `PATH`. Looking is no request for access, so it records no refusal.

use rustix::io::Errno;

use crate::{
    Call, HintStyle,
    broker::files::{FileKind, FileResult, Files, Opening},
    policy::GuestPath,
    terms::programs,
};

/// As on Linux.
const MAX_SHEBANG: u64 = 256;
/// Of a search path.
const MAX_FOLDERS: usize = 256;
const RUN_BITS: u32 = 0o111;

/// The ones that a cell can run, as the search path spells them.
pub(crate) fn find<'a>(
    files: &'a mut Files,
    name: &'a str,
    search_path: &'a str,
    folder: &'a str,
) -> impl Iterator<Item = String> {
    let spelled =
        move |entry: &str| format!("{}/{name}", if entry.is_empty() { "." } else { entry.trim_end_matches('/') });
    let is_path = name.contains('/');
    let searched = search_path.split(':').take(if is_path { 0 } else { MAX_FOLDERS }).map(spelled);
    let candidates = is_path.then(|| name.to_owned()).into_iter().chain(searched);
    candidates.filter(move |path| GuestPath::seen_from(folder, path).is_ok_and(|path| can_run(files, &path)))
}

fn can_run(files: &mut Files, path: &GuestPath) -> bool {
    match programs::name_in_system_folder(&path.text) {
        Some(name) => programs::provider(name).is_some(),
        None => files.may_read(&path.text) && head(files, path).is_ok_and(|head| !is_machine_code(&head)),
    }
}

/// The start of a file that is marked as a program.
pub(crate) fn head(files: &mut Files, path: &GuestPath) -> FileResult<Vec<u8>> {
    let stat = files.stat(path, true)?;
    if stat.kind == FileKind::File && stat.mode & RUN_BITS == 0 {
        return Err(Errno::ACCESS.into());
    }
    files.open(path, Opening { read: true, ..Opening::default() })?.ok_or(Errno::ISDIR)?.read(MAX_SHEBANG, 0)
}

pub(crate) fn is_machine_code(head: &[u8]) -> bool {
    head.contains(&0) && !head.starts_with(b"\0asm") && !head.starts_with(b"#!")
}

/// Scripts often carry on without a program, so the call's hints name it.
pub(crate) fn note_missing(call: &Call, program: &str) {
    let name = crate::base::text::plain_name(program.rsplit('/').next().unwrap_or(program));
    if !name.is_empty() {
        call.suggest(format!("the script wanted the program `{name}`, which the sandbox lacks{}", about_native(call)));
    }
}

/// The end of a sentence about what only a native cell has.
fn about_native(call: &Call) -> String {
    let advice = call.grant().check_native().err().map(|refusal| refusal.advice(HintStyle::Rule).0);
    advice.map(|advice| format!("; the machine's own programs need `native`: {advice}")).unwrap_or_default()
}
