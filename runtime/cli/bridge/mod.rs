//! The Python package's side of a host. The protocol is private to the two, which ship together.
//!
//! Standard input is a Unix socket. It brings one line of settings, and from then on only descriptors of further sockets.
//! Each of those is a line for one request at a time, in lines of JSON, and closing it stops that request.

mod line;
mod requests;
mod settings;
mod way_back;

use std::{
    io::{BufRead, BufReader, IoSliceMut, Write},
    mem::MaybeUninit,
    os::{fd::AsFd, unix::net::UnixStream},
    sync::Arc,
};

use rustix::{
    io::{Errno, FdFlags},
    net::{RecvAncillaryBuffer, RecvAncillaryMessage},
};
use tokio::sync::mpsc;

use crate::{
    Cause, Error, Result,
    base::system,
    cli::common::{self, Common},
};
use requests::Sessions;
use way_back::{Lines, to_json};

#[derive(clap::Args)]
pub(super) struct Bridge {}

impl Bridge {
    pub fn run(self, _: &Common) -> Result<u8> {
        let lost = |error| Error::invalid(Cause::Usage, format!("this command is for the Python package: {error}"));
        let mut control = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().map_err(lost)?);
        let (mut first, lines) = (String::new(), Arc::<Lines>::default());
        BufReader::new(&control).read_line(&mut first).map_err(lost)?;
        let host = line::parse(&first).and_then(|settings| settings::open(settings, &lines));
        let warnings = host.as_ref().map(|host| to_json(&host.warnings())).map_err(Clone::clone);
        control.write_all(line::reply(warnings).as_bytes()).map_err(lost)?;
        let Ok(host) = host else { return Ok(2) };
        let (sender, mut sockets) = mpsc::unbounded_channel();
        std::thread::spawn(move || std::iter::from_fn(|| receive(&control)).try_for_each(|socket| sender.send(socket)));
        let sessions = Arc::new(Sessions::new(host.clone()));
        common::block_on(&host, async {
            let mut serving = tokio::task::JoinSet::new();
            while let Some(socket) = sockets.recv().await {
                serving.spawn(line::serve(socket, lines.clone(), sessions.clone()));
                while serving.try_join_next().is_some() {}
            }
            serving.shutdown().await;
            0
        })
    }
}

/// None once the package has closed its end.
fn receive(control: &UnixStream) -> Option<UnixStream> {
    loop {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut byte, mut beside) = ([0], RecvAncillaryBuffer::new(&mut space));
        let flags = system::RECEIVE_CLOSED_ON_EXEC;
        match rustix::net::recvmsg(control, &mut [IoSliceMut::new(&mut byte)], &mut beside, flags) {
            Ok(received) if received.bytes > 0 => {}
            Err(Errno::INTR) => continue,
            _ => return None,
        }
        if let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = beside.drain().next()
            && let Some(socket) = descriptors.next()
            && rustix::io::fcntl_setfd(&socket, FdFlags::CLOEXEC).is_ok()
        {
            return Some(socket.into());
        }
    }
}
