//! What the shell and its programs need of POSIX, over the host's `skillcell:posix`.

mod c_library;
mod channel;
mod child;
mod descriptors;
pub mod files;
pub mod probes;
pub mod process;
mod reactor;
pub mod text;

pub use c_library::{ignore_sigpipe, printed};
pub use channel::{Channel, Kind, Opening};
pub use child::{Child, Ending, Launch, find_programs};
pub use descriptors::Descriptors;
pub use reactor::{block_on, sleep, timeout};

use std::io::{self, Write};

wit_bindgen::generate!({ path: "../../runtime/sandbox/posix/posix.wit", world: "guest" });
use skillcell::posix::{processes as host, system as posix};

/// The user that every cell runs as.
pub const USER_NAME: &str = "sandbox";
pub const USER_ID: u32 = 1000;

/// Go to the folder that this process was started in, and give its path.
pub fn enter_folder() -> String {
    let folder = wasip2::cli::environment::initial_cwd().unwrap_or_else(|| "/".into());
    // If it has gone, so have all the relative paths.
    if std::env::set_current_dir(&folder).is_err() {
        differs(&format!("the working directory {folder} cannot be entered"));
    }
    folder
}

pub fn process_id() -> u32 {
    host::id()
}

/// End the whole call with an error that no script can catch, rather than go on to a wrong answer.
pub fn differs(reason: &str) -> ! {
    posix::stop(reason);
    unreachable!("the host has ended the call")
}

/// Give the umask, and set a new one.
pub fn umask(new: Option<u32>) -> u32 {
    posix::umask(new)
}

/// Write to standard output at once. If nobody reads it, that ends the process.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout();
    output.write_all(bytes)?;
    output.flush()
}

/// The system's words for an error, without the number that Rust adds.
pub fn describe(error: &io::Error) -> String {
    let words = error.to_string();
    words.split(" (os error").next().unwrap_or_default().into()
}

fn os_error(name: String) -> io::Error {
    io::Error::from_raw_os_error(match name.as_str() {
        "E2BIG" => libc::E2BIG,
        "EACCES" => libc::EACCES,
        "EBADF" => libc::EBADF,
        "EDQUOT" => libc::EDQUOT,
        "EEXIST" => libc::EEXIST,
        "EINVAL" => libc::EINVAL,
        "EISDIR" => libc::EISDIR,
        "ENAMETOOLONG" => libc::ENAMETOOLONG,
        "ENOENT" => libc::ENOENT,
        "ENOEXEC" => libc::ENOEXEC,
        "ENOSPC" => libc::ENOSPC,
        "ENOTDIR" => libc::ENOTDIR,
        "EPERM" => libc::EPERM,
        "EPIPE" => libc::EPIPE,
        "EROFS" => libc::EROFS,
        "ESPIPE" => libc::ESPIPE,
        _ => libc::EIO,
    })
}
