//! Files that a program looks for of its own accord. Where the grant does not give one, it is simply not there: a
//! refusal would have the user grant what nobody asked for.

use std::{path::Path, sync::OnceLock};

use crate::{files::absolute, posix};

static ENDINGS: OnceLock<&[&str]> = OnceLock::new();

/// By how their paths end.
pub fn expect(endings: &'static [&'static str]) {
    ENDINGS.get_or_init(|| endings);
}

pub(crate) fn is_hidden(spelled: &str) -> bool {
    let path = Path::new(spelled);
    let is_probe = ENDINGS.get().is_some_and(|endings| endings.iter().any(|ending| path.ends_with(ending)));
    if !is_probe || std::env::args().any(|argument| argument == spelled) {
        return false;
    }
    // A folder that may be listed shows even its sealed names.
    let granted = if path.ends_with(".git") { path.with_file_name(".") } else { path.into() };
    !absolute(&granted).is_ok_and(|granted| posix::can_list(&granted))
}
