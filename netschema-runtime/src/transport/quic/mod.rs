//! Encrypted datagrams over UDP: QUIC, polled from the game loop, with no thread and no async runtime.
//!
//! ```
//! use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
//!
//! let identity = Identity::self_signed()?;
//! let server = QuicServer::bind("127.0.0.1:0", &identity)?;
//! let client = QuicClient::connect(server.local_addr(), Trust::pinned(identity.hash()))?;
//! # Ok::<(), netschema_runtime::transport::quic::QuicError>(())
//! ```

mod backlog;
mod connection;
mod endpoint;
mod error;
mod hash;
mod identity;
mod settings;
mod socket;
mod switchboard;
#[cfg(test)]
mod tests;
mod trust;
mod window;

use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Instant;

pub use error::QuicError;
pub use hash::CertificateHash;
pub use identity::Identity;
pub use trust::Trust;

use super::{Capacity, PeerId, Transport, TransportEvent};
use endpoint::Endpoint;
use socket::Socket;
use switchboard::Dial;

/// A UDP socket that accepts clients. Dropping it tells them that it closed.
pub struct QuicServer(Endpoint);

impl QuicServer {
    /// Listens on `address`. With port 0 the system picks a free one: see [`local_addr`](Self::local_addr).
    pub fn bind(address: impl ToSocketAddrs, identity: &Identity) -> Result<Self, QuicError> {
        let settings = settings::server(identity)?;
        Ok(Self(Endpoint::listening(Socket::bind(resolve(address)?)?, settings)))
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }
}

/// A connection to one server. Dropping it tells the server that it closed.
pub struct QuicClient(Endpoint);

impl QuicClient {
    /// Opens a socket. The handshake runs as the transport is polled, and its failure is a
    /// [`TransportEvent::Closed`].
    ///
    /// Given a host name, this blocks while the system resolves it, and takes the first address.
    pub fn connect(server: impl ToSocketAddrs, trust: Trust) -> Result<Self, QuicError> {
        let server = resolve(server)?;
        if server.ip().is_unspecified() || server.port() == 0 {
            return Err(QuicError::NotADestination(server));
        }
        let local: IpAddr = match server.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => ip.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let name = trust.server_name().map_or_else(|| server.ip().to_string(), str::to_owned);
        let dial = Dial { server, name, settings: settings::client(trust)? };
        Ok(Self(Endpoint::dialling(Socket::bind((local, 0).into())?, dial)))
    }
}

fn resolve(address: impl ToSocketAddrs) -> Result<SocketAddr, QuicError> {
    let first = address.to_socket_addrs().map_err(QuicError::Resolve)?.next();
    first.ok_or_else(|| QuicError::Resolve(io::ErrorKind::NotFound.into()))
}

macro_rules! delegate_to_endpoint {
    ($($wrapper:ident),*) => {$(
        impl Transport for $wrapper {
            fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
                self.0.receive(now, report);
            }

            fn capacity(&mut self, peer: PeerId) -> Capacity {
                self.0.capacity(peer)
            }

            fn send(&mut self, peer: PeerId, datagram: &[u8]) {
                self.0.send(peer, datagram);
            }

            fn flush(&mut self, now: Instant) {
                self.0.flush(now);
            }

            fn close(&mut self, peer: PeerId) {
                self.0.close(peer);
            }
        }

        impl fmt::Debug for $wrapper {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($wrapper)).field("local_addr", &self.0.local_addr()).finish_non_exhaustive()
            }
        }
    )*};
}

delegate_to_endpoint!(QuicServer, QuicClient);
