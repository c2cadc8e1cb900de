//! The builtins that read: each takes exactly its own part of the input, and leaves the rest to the next command.

use std::{collections::HashMap, io, sync::Arc, time::Duration};

use system::{Channel, Opening, text};

use super::Running;
use crate::{
    Builtin, Result, StreamData,
    builtins::BuiltinAccess,
    interpreter::{ExecResult, Interpreter},
    parser::Redirect,
};

const TIMED_OUT: i32 = 142;

/// The flags of `read` or `mapfile`, with their values.
struct Flags<'a>(HashMap<char, &'a str>);

impl Interpreter {
    pub(in crate::interpreter) fn execute_builtin_arc<'a>(
        &'a mut self,
        name: &'a str,
        builtin: Arc<dyn Builtin>,
        _: BuiltinAccess,
        args: &'a [String],
        _: Option<&'a StreamData>,
        _: &'a [Redirect],
    ) -> Running<'a, ExecResult> {
        let flags = match name {
            "read" => Flags::parse(args, "ers", "adinNptu"),
            "mapfile" | "readarray" => Flags::parse(args, "t", "CcdnOsu"),
            "test" | "[" if args.iter().any(|word| word.starts_with("/dev/")) => {
                return Box::pin(async move {
                    let _for_its_paths = self.descriptors.stand_in_for_inherited();
                    self.call_builtin(name, builtin, BuiltinAccess::TrustedHost, args, None, &[]).await
                });
            }
            _ => return self.call_builtin(name, builtin, BuiltinAccess::TrustedHost, args, None, &[]),
        };
        Box::pin(async move {
            let flags = match flags {
                Ok(flags) => flags,
                Err(flag) => return Ok(ExecResult::err(self.diag(format!("{name}: -{flag}: invalid option\n")), 2)),
            };
            let mut bytes = Vec::new();
            let status = match self.take_input(name, &flags, &mut bytes).await {
                Ok(status) => status,
                Err(error) => {
                    return Ok(ExecResult::err(self.diag(format!("{name}: {}\n", system::describe(&error))), 1));
                }
            };
            let input = text::decode(&bytes).into();
            let result = self.call_builtin(name, builtin, BuiltinAccess::TrustedHost, args, Some(&input), &[]).await?;
            Ok(ExecResult { exit_code: status.unwrap_or(result.exit_code), ..result })
        })
    }

    /// It gives the builtin's status, where that does not follow from the bytes.
    async fn take_input(&self, name: &str, flags: &Flags<'_>, bytes: &mut Vec<u8>) -> io::Result<Option<i32>> {
        let input = self.descriptors.get(flags.number('u').unwrap_or(0))?;
        if name != "read" {
            return read_records(input, flags, bytes).await.map(|()| None);
        }
        let Some(Ok(time)) = flags.number('t').map(Duration::try_from_secs_f64) else {
            return read_record(input, flags, bytes).await.map(|()| None);
        };
        if time.is_zero() {
            return Ok(Some(if input.is_ready() { 0 } else { 1 }));
        }
        match system::timeout(time, read_record(input, flags, bytes)).await {
            Some(read) => read.map(|()| None),
            None => Ok(Some(TIMED_OUT)),
        }
    }

    /// Show the menu of `select`, and read the answer. None at the end of the input.
    pub(in crate::interpreter) async fn ask(&mut self, menu: &StreamData) -> Result<Option<String>> {
        self.write(2, menu.as_bytes()).await?;
        let mut line = Vec::new();
        self.descriptors.get(0)?.read_until(Some(b'\n'), &mut line).await?;
        Ok(line.strip_suffix(b"\n").map(text::decode))
    }

    /// For `source`, whose file may be a pipe that another part of this shell is writing.
    pub(in crate::interpreter) async fn read_script(&self, path: &str) -> io::Result<Vec<u8>> {
        self.open_path(path, Opening::READ)?.read_to_end().await
    }
}

async fn read_record(input: &Channel, flags: &Flags<'_>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let delimiter = Some(flags.delimiter()).filter(|_| !flags.has('N'));
    let length: Option<usize> = flags.number('N').or(flags.number('n'));
    loop {
        if length.is_some_and(|length| characters_in(bytes, flags) >= length) {
            return Ok(());
        }
        let more = input.read(if length.is_some() { 1 } else { usize::MAX }, delimiter).await?;
        // bash passes over these.
        bytes.extend(more.iter().filter(|byte| **byte != 0 || delimiter == Some(0)));
        let ends = more.last().is_none_or(|last| {
            Some(*last) == delimiter && (flags.has('r') || !ends_in_backslash(&bytes[..bytes.len() - 1]))
        });
        if ends {
            return Ok(());
        }
    }
}

/// A character that is not complete does not count, nor does a backslash that quotes one.
fn characters_in(bytes: &[u8], flags: &Flags<'_>) -> usize {
    let is_cut = std::str::from_utf8(bytes).err().filter(|error| error.error_len().is_none());
    let text = text::decode(&bytes[..is_cut.map_or(bytes.len(), |cut| cut.valid_up_to())]);
    if flags.has('r') {
        return text.chars().count();
    }
    text.replace("\\\\", " ").replace("\\\n", "").replace('\\', "").chars().count()
}

fn ends_in_backslash(bytes: &[u8]) -> bool {
    bytes.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1
}

async fn read_records(input: &Channel, flags: &Flags<'_>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let Some(count @ 1..) = flags.number::<usize>('n') else { return input.read_until(None, bytes).await };
    for _ in 0..count.saturating_add(flags.number('s').unwrap_or(0)) {
        let before = bytes.len();
        input.read_until(Some(flags.delimiter()), bytes).await?;
        if bytes.len() == before {
            break;
        }
    }
    Ok(())
}

impl<'a> Flags<'a> {
    /// The error is a flag that is neither plain nor one that takes a value.
    fn parse(args: &'a [String], plain: &str, with_value: &str) -> std::result::Result<Self, char> {
        let (mut found, mut words) = (HashMap::new(), args.iter());
        while let Some(letters) = words.next().and_then(|word| word.strip_prefix('-')).filter(|rest| *rest != "-") {
            for (at, flag) in letters.char_indices() {
                if with_value.contains(flag) {
                    let attached = Some(&letters[at + 1..]).filter(|rest| !rest.is_empty());
                    found.insert(flag, attached.or_else(|| words.next().map(String::as_str)).unwrap_or_default());
                    break;
                }
                if !plain.contains(flag) {
                    return Err(flag);
                }
                found.insert(flag, "");
            }
        }
        Ok(Self(found))
    }

    fn has(&self, flag: char) -> bool {
        self.0.contains_key(&flag)
    }

    fn number<T: std::str::FromStr>(&self, flag: char) -> Option<T> {
        self.0.get(&flag)?.parse().ok()
    }

    fn delimiter(&self) -> u8 {
        self.0.get(&'d').map_or(b'\n', |value| value.bytes().next().unwrap_or(0))
    }
}
