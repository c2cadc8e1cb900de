//! Connections to ports where nothing listens. The cell's kernel refuses them, and this puts them on record.

use std::{
    collections::BTreeSet,
    io,
    net::{Ipv4Addr, SocketAddrV4},
    os::fd::OwnedFd,
};

use parking_lot::Mutex;
use socket2::SockFilter;
use tokio::{io::Interest, net::UdpSocket};

const RST_ACK: u8 = 0x14;
const SYN_ACK: u8 = 0x12;
const PACKET_BYTES: usize = 128;
const MAX_KNOCKS: usize = 200;

/// It lets through the two answers to a `SYN`. A refusal differs from any later reset by its sequence number, 0.
#[rustfmt::skip]
pub(super) const FILTER: [SockFilter; 8] = {
    use libc::{BPF_B, BPF_IND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_LDX, BPF_MSH, BPF_RET, BPF_W};
    const EQUALS: u16 = (BPF_JMP | BPF_JEQ | BPF_K) as u16;
    [
        SockFilter::new((BPF_LDX | BPF_B | BPF_MSH) as u16, 0, 0, 0), // the length of the IP header
        SockFilter::new((BPF_LD | BPF_B | BPF_IND) as u16, 0, 0, 13), // the flags
        SockFilter::new(EQUALS, 3, 0, SYN_ACK as u32),
        SockFilter::new(EQUALS, 0, 3, RST_ACK as u32),
        SockFilter::new((BPF_LD | BPF_W | BPF_IND) as u16, 0, 0, 4), // the sequence number
        SockFilter::new(EQUALS, 0, 1, 0),
        SockFilter::new((BPF_RET | BPF_K) as u16, 0, 0, PACKET_BYTES as u32),
        SockFilter::new((BPF_RET | BPF_K) as u16, 0, 0, 0),
    ]
};

pub(super) struct Knocks {
    /// It is a raw one, which gives datagrams all the same.
    socket: UdpSocket,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    refused: BTreeSet<SocketAddrV4>,
    /// The cell's own server is no refusal, though a program may have knocked before it was up or after it had gone.
    ports_that_answered: BTreeSet<u16>,
}

impl Knocks {
    pub fn new(socket: OwnedFd) -> io::Result<Self> {
        Ok(Self { socket: UdpSocket::from_std(socket.into())?, seen: Mutex::default() })
    }

    pub async fn listen(&self) {
        while self.socket.async_io(Interest::READABLE, || self.note_next()).await.is_ok() {}
    }

    /// For when the cell has ended.
    pub fn unanswered(&self) -> Vec<SocketAddrV4> {
        for _ in 0..MAX_KNOCKS {
            if self.note_next().is_err() {
                break;
            }
        }
        let seen = self.seen.lock();
        seen.refused.iter().filter(|address| !seen.ports_that_answered.contains(&address.port())).copied().collect()
    }

    /// It reads under the lock, so that no packet is ever out of the socket and not yet seen.
    fn note_next(&self) -> io::Result<()> {
        let (mut seen, mut packet) = (self.seen.lock(), [0; PACKET_BYTES]);
        rustix::io::read(&self.socket, &mut packet)?;
        let tcp = &packet[usize::from(packet[0] & 0xf) * 4..];
        let (source, port) =
            (Ipv4Addr::new(packet[12], packet[13], packet[14], packet[15]), u16::from_be_bytes([tcp[0], tcp[1]]));
        if tcp[13] == SYN_ACK {
            seen.ports_that_answered.insert(port);
        } else if seen.refused.len() < MAX_KNOCKS {
            seen.refused.insert(SocketAddrV4::new(source, port));
        }
        Ok(())
    }
}
