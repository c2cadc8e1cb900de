//! Cutting text into pages that no client cuts again.
//!
//! Codex and Gemini CLI keep 40,000 bytes of a result, Claude Code 50,000 characters, and OpenCode 2,000 lines.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use crate::{Cause, Error, Result, state::HeldResults};

/// The room in one result.
pub(super) const PAGE: usize = 30_000;
const MAX_LINES: usize = 1200;

/// The room that a text takes, with the escapes of the two layers of JSON that it may be put in.
pub(super) fn size(text: &str) -> usize {
    text.bytes().map(byte_size).sum()
}

fn byte_size(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' => 4,
        ..b' ' => 3,
        _ => 1,
    }
}

/// How many of these bytes fit, and how many do if only whole lines count.
fn fitting(bytes: impl Iterator<Item = u8>, room: usize) -> (usize, usize) {
    let (mut used, mut lines, mut count, mut whole_lines) = (0, 0, 0, 0);
    for byte in bytes {
        used += byte_size(byte);
        if used > room || lines == MAX_LINES {
            break;
        }
        count += 1;
        if byte == b'\n' {
            lines += 1;
            whole_lines = count;
        }
    }
    (count, whole_lines)
}

/// As much of the text's start as fits, up to the end of a line if that is near.
pub(super) fn start(text: &str, room: usize) -> &str {
    match fitting(text.bytes(), room) {
        (count, _) if count == text.len() => text,
        (count, whole_lines) if whole_lines > count / 2 => &text[..whole_lines],
        (count, _) => &text[..text.floor_char_boundary(count)],
    }
}

/// A text that has been made to fit, and our words on where the rest is.
pub(super) struct Cut {
    pub shown: String,
    pub rest: Option<String>,
}

pub(super) struct Pages(pub HeldResults);

impl Pages {
    /// `what` names the text for the model.
    pub fn first(&self, what: &str, mut text: String, room: usize) -> Cut {
        let end = start(&text, room).len();
        let rest = (end < text.len()).then(|| match self.0.keep(text.as_bytes()) {
            Some(handle) => read_on(what, &handle, end, text.len()),
            None => not_kept(what, text.len() - end),
        });
        text.truncate(end);
        Cut { shown: text, rest }
    }

    /// For a text whose end matters most, as that of a traceback does.
    pub fn last(&self, what: &str, mut text: String, room: usize) -> Cut {
        let begin = text.ceil_char_boundary(text.len() - fitting(text.bytes().rev(), room).0);
        let rest = (begin > 0).then(|| match self.0.keep(text.as_bytes()) {
            Some(handle) => {
                format!("This is only the end of {what}, which has {} bytes. {}", text.len(), call(&handle, 0))
            }
            None => not_kept(what, begin),
        });
        Cut { shown: text.split_off(begin), rest }
    }

    pub fn further(&self, handle: &str, offset: usize) -> Result<Cut> {
        let read = |path| -> std::io::Result<_> {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            let length = file.metadata()?.len() as usize;
            file.seek(SeekFrom::Start(offset.min(length) as u64))?;
            file.take(PAGE as u64 + 8).read_to_end(&mut bytes)?;
            Ok((bytes, length))
        };
        let (bytes, length) = read(self.0.file(handle)?).map_err(|_| HeldResults::gone())?;
        if offset > length {
            return Err(Error::invalid(Cause::Input, format!("the result has only {length} bytes")));
        }
        // An offset of the model's own choosing may lie inside a character.
        let skipped = bytes.iter().take_while(|byte| matches!(byte, 0x80..0xc0)).count();
        let shown = start(&String::from_utf8_lossy(&bytes[skipped..]), PAGE).to_owned();
        let end = offset + skipped + shown.len();
        Ok(Cut { shown, rest: (end < length).then(|| read_on("the result", handle, end, length)) })
    }
}

fn read_on(what: &str, handle: &str, end: usize, length: usize) -> String {
    format!("This is {what} up to byte {end} of {length}. {}", call(handle, end))
}

fn call(handle: &str, offset: usize) -> String {
    format!(r#"For more, call `read_more` with {{"handle": "{handle}", "offset": {offset}}}."#)
}

fn not_kept(what: &str, missing: usize) -> String {
    format!("{missing} bytes of {what} are missing: they could not be written to skillcell's cache folder.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_join_up_to_the_whole_text() {
        let home = tempfile::tempdir().unwrap();
        let pages = Pages(HeldResults::of_pages(&crate::Home::at(home.path()).unwrap()));
        for piece in ["é", "\"", "line\n", "\n", "語a"] {
            let whole = piece.repeat(40_000);
            let Cut { shown: mut seen, mut rest } = pages.first("it", whole.clone(), PAGE);
            while let Some(words) = rest {
                let handle = words.split('"').nth(3).unwrap();
                let page = pages.further(handle, seen.len()).unwrap();
                assert!(size(&page.shown) <= PAGE && page.shown.lines().count() <= MAX_LINES);
                seen += &page.shown;
                rest = page.rest;
            }
            assert!(seen == whole, "{piece:?}");
        }
    }
}
