use crate::sandbox::files::{Fault, types::ErrorCode};

/// An error that the engine can handle goes by the name of its number.
pub(super) type Answer<T> = wasmtime::Result<Result<T, String>>;

pub(super) fn answer<T>(result: Result<T, impl Into<Fault>>) -> Answer<T> {
    let code = match result.map_err(Into::into) {
        Ok(value) => return Ok(Ok(value)),
        Err(Fault::Trap(trap)) => return Err(trap),
        Err(Fault::Code(code)) => code,
    };
    let name = match code {
        ErrorCode::Access => "EACCES",
        ErrorCode::BadDescriptor => "EBADF",
        ErrorCode::Exist => "EEXIST",
        ErrorCode::InsufficientSpace => "ENOSPC",
        ErrorCode::InvalidSeek => "ESPIPE",
        ErrorCode::Pipe => "EPIPE",
        ErrorCode::Quota => "EDQUOT",
        ErrorCode::Unsupported => "ENOEXEC",
        ErrorCode::Invalid => "EINVAL",
        ErrorCode::IsDirectory => "EISDIR",
        ErrorCode::NameTooLong => "ENAMETOOLONG",
        ErrorCode::NoEntry => "ENOENT",
        ErrorCode::NotDirectory => "ENOTDIR",
        ErrorCode::NotPermitted => "EPERM",
        ErrorCode::ReadOnly => "EROFS",
        ErrorCode::WouldBlock => "EAGAIN",
        _ => "EIO",
    };
    Ok(Err(name.into()))
}
