use std::io;

use rustix::io::Errno;

use crate::{
    Call, Cause, Error,
    journal::Unrecorded,
    policy::{Act, Refusal},
};

/// An error that the program can handle, or one that ends its call.
#[derive(Debug)]
pub(crate) enum FileError {
    Os(Errno),
    Fatal(Error),
}

pub(crate) type FileResult<T> = Result<T, FileError>;

impl FileError {
    /// Record a refusal. The program sees only that it has no permission.
    pub(super) fn refused(call: &Call, refusal: Refusal, act: Act<'_>) -> Self {
        call.refuse(refusal, act);
        Self::Os(Errno::ACCESS)
    }

    pub(super) fn unrecorded(call: &Call, path: &str, why: Unrecorded) -> Self {
        let refusal = match why {
            Unrecorded::Failed(error) => return error.into(),
            Unrecorded::Stopped => return Error::failed(Cause::Cancelled, "the call has been stopped").into(),
            Unrecorded::TooLarge(limit) => Refusal::too_large_to_keep(limit),
            Unrecorded::NotKept(error) => Refusal::not_kept(&error),
        };
        Self::refused(call, refusal, Act::new("change", path))
    }
}

impl From<Errno> for FileError {
    fn from(errno: Errno) -> Self {
        Self::Os(errno)
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Os(Errno::from_io_error(&error).unwrap_or(Errno::IO))
    }
}

impl From<Error> for FileError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
