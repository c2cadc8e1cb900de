//! Keeping other people's text as text.
//!
//! Control, bidirectional and invisible characters are taken out or spelled out. Joiners, selectors and
//! direction marks stay where a script or an emoji needs them, one at a time, so they cannot carry a payload.

use std::{borrow::Cow, fmt::Write};

use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{BidiClass, DefaultIgnorableCodePoint, Emoji, Ideographic, JoiningType, Script},
};

use crate::{Cause, Error, Result};

/// The only tag sequences that Unicode recommends: the flags of England, Scotland and Wales.
const FLAGS: [&str; 3] = [
    "\u{1f3f4}\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{1f3f4}\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Spell hidden characters as `\u001b`, for terminals, logs and tool results. JSON stays equal JSON.
pub fn visible(text: &str) -> Cow<'_, str> {
    replace_hidden(text, |c, out| {
        for unit in c.encode_utf16(&mut [0; 2]) {
            let _ = write!(out, "\\u{unit:04x}");
        }
    })
}

/// Drop hidden characters and defuse the tags that frame skills, for a prompt.
pub fn for_prompt(text: &str) -> String {
    let text = replace_hidden(text, |c, out| {
        if c.is_whitespace() {
            out.push('\n');
        }
    });
    defuse(text).into_owned()
}

/// As [`visible`], with our tags defused too, for a result that a model reads.
pub fn for_result(text: &str) -> Cow<'_, str> {
    defuse(visible(text))
}

/// [`for_result`] on every key and string of a value.
pub fn clean_json(value: &mut serde_json::Value) {
    use serde_json::Value;
    match value {
        Value::String(text) => {
            if let Cow::Owned(clean) = for_result(text) {
                *text = clean;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(clean_json),
        Value::Object(fields) => {
            if fields.keys().any(|key| matches!(for_result(key), Cow::Owned(_))) {
                *fields =
                    std::mem::take(fields).into_iter().map(|(key, field)| (for_result(&key).into(), field)).collect();
            }
            fields.values_mut().for_each(clean_json);
        }
        _ => {}
    }
}

fn defuse(text: Cow<'_, str>) -> Cow<'_, str> {
    const TAGS: [&str; 7] = [
        "available_skills",
        "skill_content",
        "skill_access",
        "skill_arguments",
        "skill_resources",
        "skill_tools",
        "skill_hints",
    ];
    let is_ours = |at: &usize| {
        let name = text[at + 1..].trim_start_matches(|c: char| c == '/' || c.is_whitespace()).as_bytes();
        TAGS.iter().any(|tag| name.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes())))
    };
    let (mut out, mut done) = (String::new(), 0);
    for at in memchr::memchr_iter(b'<', text.as_bytes()).filter(is_ours) {
        out.extend([&text[done..at], "&lt;"]);
        done = at + 1;
    }
    if done == 0 { text } else { (out + &text[done..]).into() }
}

/// Collapse all white space, so that a value cannot pass for a further line of a list.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `bytes` bytes of the text, ending in an ellipsis if any is missing.
pub(crate) fn shorten(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let Some(room) = bytes.checked_sub('…'.len_utf8()) else { return "".into() };
    let kept = &text[..text.floor_char_boundary(room)];
    format!("{}…", kept.trim_end_matches([' ', '\u{200c}', '\u{200d}'])).into()
}

/// A file's text, with `\n` line ends: UTF-8, or what its byte order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.starts_with('\0') || text.get(1..2) == Some("\0") {
        let line = text.split(['\u{fffd}', '\0']).next().map_or(1, |good| line_at(good, good.len()));
        return Err(
            Error::invalid(Cause::Encoding, format!("line {line} is not valid utf-8")).hint("save the file as UTF-8")
        );
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
}

/// Decoded text that is to replace a file, with the line ends that the file had.
pub(crate) fn with_line_ends_of<'a>(file: &[u8], text: &'a str) -> Cow<'a, str> {
    if memchr::memmem::find(file, b"\r\n").is_some() { text.replace('\n', "\r\n").into() } else { text.into() }
}

/// The number of the line that holds the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}

/// Another's text among our words. Nothing in it can close the quotes, be taken for markup, or go unseen.
pub(crate) fn quoted(text: &str) -> String {
    let unseen: Vec<_> = hidden(text).map(|(_, c)| c).collect();
    let spell = |c: char| match (c.is_alphanumeric() || " /._-+,=:~@%()#&".contains(c)) && !unseen.contains(&c) {
        true => c.to_string(),
        false => c.escape_unicode().to_string(),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

/// The text as one word of a shell command.
pub(crate) fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or_else(|_| "''".into())
}

/// The words as a command line that a shell would split into them again.
pub(crate) fn shell_line(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

/// The offset and value of each character that a reader would not see.
pub(crate) fn hidden(text: &str) -> impl Iterator<Item = (usize, char)> + '_ {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let plain = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
            at += text.as_bytes()[at..].iter().position(|byte| !plain(byte))?;
            let (start, c) = (at, text[at..].chars().next()?);
            let flag = FLAGS.iter().find(|flag| c == '\u{1f3f4}' && text[at..].starts_with(**flag));
            at += flag.map_or(c.len_utf8(), |flag| flag.len());
            if is_unseen(c) && !is_needed(&text[..start], c, text[at..].chars().next()) {
                return Some((start, c));
            }
        }
    })
}

fn replace_hidden(text: &str, mut replace: impl FnMut(char, &mut String)) -> Cow<'_, str> {
    let (mut out, mut done) = (String::new(), 0);
    for (at, c) in hidden(text) {
        out.push_str(&text[done..at]);
        replace(c, &mut out);
        done = at + c.len_utf8();
    }
    if done == 0 { text.into() } else { (out + &text[done..]).into() }
}

fn is_unseen(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fff9}'..='\u{fffb}')
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

fn is_needed(before: &str, c: char, next: Option<char>) -> bool {
    if c == '\r' {
        return next == Some('\n');
    }
    let mut earlier = before.chars().rev();
    let Some(previous) = earlier.next() else { return false };
    let emoji = |c: char| !c.is_ascii() && CodePointSetData::new::<Emoji>().contains(c);
    let script = |c| CodePointMapData::<Script>::new().get(c);
    let shaped = |c: char| {
        let marked = CodePointMapData::<JoiningType>::new().get(c) != JoiningType::NonJoining;
        !is_unseen(c) && (marked || matches!(c, '\u{0600}'..='\u{109f}' | '\u{1780}'..='\u{18af}'))
    };
    let right_to_left =
        |c| !is_unseen(c) && matches!(CodePointMapData::new().get(c), BidiClass::RightToLeft | BidiClass::ArabicLetter);
    match c {
        '\u{200c}' => shaped(previous),
        '\u{200d}' => {
            let base = if previous == '\u{fe0f}' { earlier.next() } else { Some(previous) };
            shaped(previous) || (base.is_some_and(emoji) && next.is_some_and(emoji))
        }
        '\u{200e}' | '\u{200f}' | '\u{061c}' => right_to_left(previous) || next.is_some_and(right_to_left),
        '\u{fe0e}' | '\u{fe0f}' => emoji(previous) || (!is_unseen(previous) && next == Some('\u{20e3}')),
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => {
            CodePointSetData::new::<Ideographic>().contains(previous)
        }
        '\u{180b}'..='\u{180f}' => !is_unseen(previous) && script(previous) == Script::Mongolian,
        _ => false,
    }
}

/// As much of a script's name for a program or a package as can stand among our own words.
pub(crate) fn plain_name(name: &str) -> String {
    name.chars().take_while(|c| c.is_alphanumeric() || "._-+/".contains(*c)).take(80).collect()
}
