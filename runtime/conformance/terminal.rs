use std::{
    fs::File,
    io::{self, Read},
    os::unix::process::CommandExt,
    process::Command,
};

use rustix::{
    fs::{Mode, OFlags},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
};

/// Run a command with a terminal for its output, and give its exit code and all that the terminal was sent.
pub(super) fn run(mut command: Command) -> io::Result<(Option<i32>, Vec<u8>)> {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    grantpt(&screen).and_then(|()| unlockpt(&screen))?;
    let terminal =
        rustix::fs::open(ptsname(&screen, [])?, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    take_control_of_output(&mut command);
    let mut child = command.stdout(terminal.try_clone()?).stderr(terminal).spawn()?;
    // The read ends, with an error, when the last handle on the other side is closed.
    drop(command);
    let mut shown = Vec::new();
    let _ = File::from(screen).read_to_end(&mut shown);
    Ok((child.wait()?.code(), shown))
}

/// Make it the command's controlling terminal, as a user's is.
#[allow(unsafe_code, reason = "it has to happen between fork and exec")]
fn take_control_of_output(command: &mut Command) {
    let take =
        || Ok(rustix::process::setsid().and_then(|_| rustix::process::ioctl_tiocsctty(rustix::stdio::stdout()))?);
    // SAFETY: it makes two system calls and nothing else.
    unsafe { command.pre_exec(take) };
}
