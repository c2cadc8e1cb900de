//! What the probe does through WASI itself, where the C library would tidy a request or has none like it.

use std::io;

use serde_json::Value;
use wasip2::filesystem::{
    preopens,
    types::{Datetime, Descriptor, DescriptorFlags, ErrorCode, NewTimestamp, OpenFlags, PathFlags},
};

use crate::acts::Step;

pub fn take(step: Step<'_>) -> io::Result<Option<Value>> {
    let (path, other) = (step.text(1), step.text(2));
    match step.text(0) {
        "read-raw" => {
            let (folder, _) = preopened(path)?;
            let file = folder.open_at(PathFlags::SYMLINK_FOLLOW, other, OpenFlags::empty(), DescriptorFlags::READ);
            let (bytes, _) = file.and_then(|file| file.read(4096, 0)).map_err(by_name)?;
            return Ok(Some(String::from_utf8_lossy(&bytes).into()));
        }
        "random" => {
            let bytes = wasip2::random::random::get_random_bytes(step.number(1));
            return Ok(Some(bytes.iter().take(16).map(|byte| format!("{byte:02x}")).collect::<String>().into()));
        }
        "open-truncating" => {
            let (folder, rest) = preopened(path)?;
            folder.open_at(PathFlags::empty(), rest, OpenFlags::TRUNCATE, DescriptorFlags::READ).map_err(by_name)?;
        }
        "touch" => {
            let (folder, rest) = preopened(path)?;
            let time = NewTimestamp::Timestamp(Datetime { seconds: 1_000_000, nanoseconds: 0 });
            folder.set_times_at(PathFlags::SYMLINK_FOLLOW, rest, time, time).map_err(by_name)?;
        }
        "symlink" => preopened(other).and_then(|(folder, rest)| folder.symlink_at(path, rest).map_err(by_name))?,
        "timers" => {
            for _ in 0..step.number(1) {
                std::mem::forget(wasip2::clocks::monotonic_clock::subscribe_duration(1 << 40));
            }
        }
        _ => return Ok(None),
    }
    Ok(Some(Value::Null))
}

/// The deepest preopened folder above a path, and the rest of the path.
fn preopened(path: &str) -> io::Result<(Descriptor, &str)> {
    let above = preopens::get_directories()
        .into_iter()
        .filter_map(|(folder, name)| Some((folder, path.strip_prefix(&name)?.trim_start_matches('/'))));
    above.min_by_key(|(_, rest)| rest.len()).ok_or(io::ErrorKind::NotFound.into())
}

fn by_name(code: ErrorCode) -> io::Error {
    io::Error::other(code.name())
}
