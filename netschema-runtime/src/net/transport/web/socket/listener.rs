//! Opens the listening socket, and sets up the sockets that it accepts.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};

use socket2::{Domain, Protocol, SockRef, Socket, Type};

use super::WebSocketError;
use crate::net::transport::quic::canonical;

/// The system would let the buffer grow to megabytes of stale state. It also holds the data that is in flight, so this
/// size allows at least 640 kB a second at a round-trip time of 100 ms.
const SEND_BUFFER_BYTES: usize = 64 * 1024;

/// Linux can limit the part of that buffer that is not yet in flight.
#[cfg(any(target_os = "linux", target_os = "android"))]
const UNSENT_BYTES: u32 = 16 * 1024;

/// How many connections the system holds until they are accepted.
const SYSTEM_BACKLOG: i32 = 1024;

pub(super) struct Listener {
    tcp: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Binds the first address that this machine has. A port that is in use ends the search, since clients of that
    /// address would reach the other program.
    pub(super) fn bind(address: impl ToSocketAddrs) -> Result<Self, WebSocketError> {
        let addresses: Vec<_> = address.to_socket_addrs().map_err(WebSocketError::Resolve)?.collect();
        let everywhere = addresses.iter().filter(|address| address.ip() == Ipv6Addr::UNSPECIFIED);
        let without_ipv6 = everywhere.map(|address| SocketAddr::from((Ipv4Addr::UNSPECIFIED, address.port())));
        let mut failure = WebSocketError::Resolve(io::ErrorKind::NotFound.into());
        for address in addresses.iter().copied().chain(without_ipv6) {
            match Self::open(address) {
                Ok(listener) => return Ok(listener),
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
                    return Err(WebSocketError::Socket { address, error });
                }
                Err(error) => failure = WebSocketError::Socket { address, error },
            }
        }
        Err(failure)
    }

    fn open(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, Some(Protocol::TCP))?;
        if let IpAddr::V6(ip) = address.ip() {
            socket.set_only_v6(!ip.is_unspecified() && ip.to_ipv4_mapped().is_none())?;
        }
        // A server that restarts must not wait for its old connections to expire. On Windows it need not, and the option
        // would let another program take the port.
        socket.set_reuse_address(cfg!(not(windows)))?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        socket.listen(SYSTEM_BACKLOG)?;
        let tcp = TcpListener::from(socket);
        Ok(Self { address: tcp.local_addr()?, tcp })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(super) fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let (tcp, address) = self.tcp.accept()?;
        tcp.set_nonblocking(true)?;
        tcp.set_nodelay(true)?;
        // A connection works without these two, with more delay on a slow link.
        _ = SockRef::from(&tcp).set_send_buffer_size(SEND_BUFFER_BYTES);
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let _ = SockRef::from(&tcp).set_tcp_notsent_lowat(UNSENT_BYTES);
        Ok((tcp, canonical(address)))
    }
}
