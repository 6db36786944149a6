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

mod application;
mod backlog;
mod connection;
mod connection_table;
mod connector;
mod crypto;
mod endpoint;
mod error;
mod hash;
mod identity;
#[cfg(target_os = "linux")]
mod linux;
mod overhead;
#[cfg(feature = "parallel")]
mod parallel;
mod queue;
mod renewal;
mod round_robin;
#[cfg(feature = "webtransport")]
mod session;
mod settings;
mod slots;
mod socket;
#[cfg(test)]
mod tests;
mod trust;
mod window;
mod writer;

use std::fmt;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Instant;

pub use error::QuicError;
pub use hash::CertificateHash;
pub use identity::Identity;
pub use renewal::IdentityHandle;
pub use trust::Trust;

#[cfg(feature = "webtransport")]
use super::origins::{OriginCheck, Origins};
use super::{Capacity, PeerId, Transport, TransportEvent};
#[cfg(feature = "websocket")]
pub(super) use {backlog::host, connection::HANDSHAKE_TIMEOUT, settings::server_tls, socket::canonical};

use application::Application;
use connector::Connector;
use endpoint::Endpoint;
use socket::Socket;

/// A UDP socket that accepts clients. Dropping it tells them that the server has closed.
pub struct QuicServer(Endpoint, IdentityHandle);

impl QuicServer {
    /// Listens on `address`. If that resolves to several addresses, the first that this machine has is used.
    ///
    /// `[::]:PORT` serves both IPv6 and IPv4 clients, or only IPv4 on a system without IPv6. With port 0 the system
    /// picks a free port: see [`local_addr`](Self::local_addr).
    pub fn bind(address: impl ToSocketAddrs, identity: &Identity) -> Result<Self, QuicError> {
        let identity = IdentityHandle::new(identity);
        let settings = settings::server(&identity)?;
        Ok(Self(listen(address, settings, Application::Native)?, identity))
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    /// A handle for renewing its certificate later.
    pub fn identity_handle(&self) -> IdentityHandle {
        self.1.clone()
    }
}

/// A UDP socket that accepts web pages over WebTransport. Dropping it tells them that the server has closed.
#[cfg(feature = "webtransport")]
pub struct WebTransportServer(Endpoint, IdentityHandle);

#[cfg(feature = "webtransport")]
impl WebTransportServer {
    /// Listens on `address`, as [`QuicServer::bind`] does, for pages from `origins`. A page connects to
    /// `https://HOST:PORT`, with any path.
    ///
    /// The certificate must come from an authority that browsers trust, or from [`Identity::development`].
    pub fn bind(address: impl ToSocketAddrs, identity: &Identity, origins: Origins) -> Result<Self, QuicError> {
        let identity = IdentityHandle::new(identity);
        let application = Application::WebTransport(Box::new(session::Session::new(OriginCheck::new(origins))));
        Ok(Self(listen(address, settings::web_transport_server(&identity)?, application)?, identity))
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    /// A handle for renewing its certificate later.
    pub fn identity_handle(&self) -> IdentityHandle {
        self.1.clone()
    }
}

/// A connection to one server. Dropping it tells the server that the client has closed.
pub struct QuicClient(Connector);

impl QuicClient {
    /// Opens a socket. The handshake runs as the transport is polled. If it fails, a [`TransportEvent::Closed`] gives
    /// the reason for each address.
    ///
    /// Given a host name, this blocks while the system resolves it. Each address is then tried 250 ms after the
    /// previous one, or as soon as the previous one has failed. The first to finish its handshake is kept.
    pub fn connect(server: impl ToSocketAddrs, trust: Trust) -> Result<Self, QuicError> {
        Connector::new(&resolve(server)?, trust).map(Self)
    }
}

fn listen(
    address: impl ToSocketAddrs,
    settings: quinn_proto::ServerConfig,
    application: Application,
) -> Result<Endpoint, QuicError> {
    let socket = bind_first(&resolve(address)?)?;
    if let Some(warning) = socket.buffer_warning() {
        tracing::warn!("{warning}");
    }
    Ok(Endpoint::listening(socket, settings, application))
}

/// Returns at least one address.
fn resolve(address: impl ToSocketAddrs) -> Result<Vec<SocketAddr>, QuicError> {
    let addresses: Vec<_> = address.to_socket_addrs().map_err(QuicError::Resolve)?.collect();
    if addresses.is_empty() { Err(QuicError::Resolve(io::ErrorKind::NotFound.into())) } else { Ok(addresses) }
}

/// Binds the first of `addresses` that works. There is at least one. A port that is in use ends the search, since
/// clients of that address would reach the other program.
fn bind_first(addresses: &[SocketAddr]) -> Result<Socket, QuicError> {
    let everywhere = addresses.iter().filter(|address| address.ip() == Ipv6Addr::UNSPECIFIED);
    let without_ipv6 = everywhere.map(|address| SocketAddr::from((Ipv4Addr::UNSPECIFIED, address.port())));
    let mut outcome = Socket::bind(addresses[0]);
    for address in addresses[1..].iter().copied().chain(without_ipv6) {
        if matches!(&outcome, Err(QuicError::Socket { error, .. }) if error.kind() != io::ErrorKind::AddrInUse) {
            outcome = Socket::bind(address);
        }
    }
    outcome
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

            fn overhead(&mut self, peer: PeerId) -> usize {
                self.0.overhead(peer)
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

            fn allow_parallel(&mut self) {
                self.0.allow_parallel();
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
#[cfg(feature = "webtransport")]
delegate_to_endpoint!(WebTransportServer);
