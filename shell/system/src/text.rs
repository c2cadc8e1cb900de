//! Any bytes as a `String`, and back. A byte that is no part of a character becomes one of the last 128 code points.

use std::{
    borrow::Cow,
    ffi::{OsStr, OsString},
};

/// Plus a byte from 0x80 up.
const RAW: u32 = 0x10FF00;
/// The first of the four bytes of each such code point.
const LEAD: u8 = 0xF4;

pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        if has_raw_bytes(chunk.valid()) {
            // Those code points themselves have to come back as they were.
            for character in chunk.valid().chars() {
                match raw_byte(character) {
                    Some(_) => text.extend(character.to_string().bytes().map(escaped)),
                    None => text.push(character),
                }
            }
        } else {
            text.push_str(chunk.valid());
        }
        text.extend(chunk.invalid().iter().copied().map(escaped));
    }
    text
}

/// `text` may have plain bytes among its characters, as the output of `printf` has.
pub fn encode(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&LEAD) {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match raw_byte(character) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        bytes.extend_from_slice(chunk.invalid());
    }
    bytes.into()
}

pub(crate) fn has_raw_bytes(text: &str) -> bool {
    text.as_bytes().contains(&LEAD) && text.chars().any(|character| raw_byte(character).is_some())
}

fn escaped(byte: u8) -> char {
    char::from_u32(RAW + u32::from(byte)).expect("it is below the last code point")
}

fn raw_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(RAW).filter(|byte| *byte >= 0x80).map(|byte| byte as u8)
}

/// Rust has these two on Unix, and not yet on WASI 0.2.
pub trait OsStrExt {
    fn from_bytes(bytes: &[u8]) -> &Self;
    fn as_bytes(&self) -> &[u8];
}

pub trait OsStringExt {
    fn from_vec(bytes: Vec<u8>) -> Self;
    fn into_vec(self) -> Vec<u8>;
}

impl OsStrExt for OsStr {
    fn from_bytes(bytes: &[u8]) -> &Self {
        // SAFETY: on WASI, as on Unix, any bytes are an `OsStr`.
        unsafe { Self::from_encoded_bytes_unchecked(bytes) }
    }

    fn as_bytes(&self) -> &[u8] {
        self.as_encoded_bytes()
    }
}

impl OsStringExt for OsString {
    fn from_vec(bytes: Vec<u8>) -> Self {
        OsStr::from_bytes(&bytes).into()
    }

    fn into_vec(self) -> Vec<u8> {
        self.into_encoded_bytes()
    }
}
