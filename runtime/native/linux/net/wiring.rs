//! Setting the cell's network up from outside, through sockets that were made inside it.

use std::{
    collections::BTreeSet,
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket},
    os::fd::{AsRawFd, OwnedFd},
};

use rustix::net::{AddressFamily, SocketType, ipproto};
use socket2::Socket;

use crate::{
    Call, HostPattern,
    native::linux::{net::knocks, start::SocketKind},
    terms::{Endpoint, Target},
};

const MAX_ASKED_PORTS: usize = 32;

/// Where the cell's proxy listens.
pub(in crate::native::linux) struct Wiring(BTreeSet<SocketAddr>);

pub(in crate::native::linux) struct Sockets {
    pub(super) names: UdpSocket,
    /// A raw one, which sees each connection that is refused.
    pub(super) knocks: OwnedFd,
    pub(super) listeners: Vec<TcpListener>,
}

impl Wiring {
    pub fn for_call(call: &Call) -> Self {
        let address = |host: &HostPattern| match host.names(&Target::Address(Ipv6Addr::LOCALHOST.into())) {
            true => SocketAddr::from((Ipv6Addr::LOCALHOST, host.port())),
            false => SocketAddr::from((Ipv4Addr::UNSPECIFIED, host.port())),
        };
        Self(call.grant().summary().net.iter().chain(&to_ask_for(call)).map(address).collect())
    }

    pub fn socket_kinds(&self) -> Vec<SocketKind> {
        let family = |address: &SocketAddr| if address.is_ipv6() { AddressFamily::INET6 } else { AddressFamily::INET };
        let listeners = self.0.iter().map(|address| (family(address), SocketType::STREAM, None));
        let own = [
            (AddressFamily::INET, SocketType::DGRAM, None),
            (AddressFamily::INET, SocketType::RAW, Some(ipproto::TCP)),
        ];
        own.into_iter().chain(listeners).collect()
    }

    /// The sockets are of `socket_kinds`.
    pub fn connect(&self, sockets: Vec<OwnedFd>) -> io::Result<Sockets> {
        let mut sockets = sockets.into_iter().map(Socket::from);
        let (names, knocks) = sockets.next().zip(sockets.next()).ok_or(io::ErrorKind::NotFound)?;
        make_every_address_local(&names)?;
        names.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 53)).into())?;
        knocks.attach_filter(&knocks::FILTER)?;
        let listen = |(socket, address): (Socket, &SocketAddr)| {
            socket.bind(&(*address).into())?;
            socket.listen(1024).map(|()| socket.into())
        };
        let listeners = sockets.zip(&self.0).map(listen).collect::<io::Result<_>>()?;
        Ok(Sockets { names: names.into(), knocks: knocks.into(), listeners })
    }
}

/// A question needs a connection to be taken first, and only ports that are known beforehand can be listened on.
fn to_ask_for(call: &Call) -> Vec<HostPattern> {
    let Some(desk) = call.desk().filter(|_| call.can_ask()) else { return Vec::new() };
    let web = ["https://example.com", "http://example.com"].into_iter().filter_map(Endpoint::parse);
    let named = call.grant().named_hosts().cloned().chain(desk.mentions.endpoints().into_iter().map(Into::into));
    // A port of loopback may be meant for a server that the cell itself will start.
    let is_outside = |host: &HostPattern| {
        host.exact().is_none_or(|endpoint| !endpoint.host.is_this_machine() || host_listens_on(endpoint.port))
    };
    web.map(Into::into).chain(named.take(MAX_ASKED_PORTS).filter(is_outside)).collect()
}

fn host_listens_on(port: u16) -> bool {
    const LISTENING: &str = "0A";
    let is_it = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, ..] => local.ends_with(&format!(":{port:04X}")),
        _ => false,
    };
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|file| std::fs::read_to_string(file).ok());
    tables.into_iter().any(|table| table.lines().any(is_it))
}

/// The whole network of an address on the loopback device is local, and these two make up all of IPv4.
fn make_every_address_local(socket: &Socket) -> io::Result<()> {
    configure(socket, "lo", libc::SIOCSIFFLAGS, &(libc::IFF_UP as i16).to_ne_bytes())?;
    let socket_address = |octets: [u8; 4]| [&(libc::AF_INET as u16).to_ne_bytes()[..], &[0, 0], &octets].concat();
    for (label, address) in [("lo:low", [10, 255, 255, 254]), ("lo:high", [198, 19, 255, 254])] {
        configure(socket, label, libc::SIOCSIFADDR, &socket_address(address))?;
        configure(socket, label, libc::SIOCSIFNETMASK, &socket_address([128, 0, 0, 0]))?;
    }
    Ok(())
}

/// It acts on the network that the socket is in.
#[allow(unsafe_code, reason = "no library has these requests")]
fn configure(socket: &Socket, device: &str, request: libc::c_ulong, value: &[u8]) -> io::Result<()> {
    let mut message = [0u8; size_of::<libc::ifreq>()];
    message[..device.len()].copy_from_slice(device.as_bytes());
    message[libc::IFNAMSIZ..][..value.len()].copy_from_slice(value);
    // SAFETY: each of these requests reads one `ifreq`.
    match unsafe { libc::ioctl(socket.as_raw_fd(), request as _, message.as_ptr()) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
