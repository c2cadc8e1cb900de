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
    Grant,
    native::linux::{net::knocks, start::SocketKind},
    terms::Target,
};

/// Where the cell's proxy listens.
pub(in crate::native::linux) struct Wiring(BTreeSet<SocketAddr>);

pub(in crate::native::linux) struct Sockets {
    pub(super) names: UdpSocket,
    /// A raw one, which sees each connection that is refused.
    pub(super) knocks: OwnedFd,
    pub(super) listeners: Vec<TcpListener>,
}

impl Wiring {
    pub fn for_grant(grant: &Grant) -> Self {
        let address = |host: &crate::HostPattern| match host.names(&Target::Address(Ipv6Addr::LOCALHOST.into())) {
            true => SocketAddr::from((Ipv6Addr::LOCALHOST, host.port())),
            false => SocketAddr::from((Ipv4Addr::UNSPECIFIED, host.port())),
        };
        Self(grant.summary().net.iter().map(address).collect())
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
