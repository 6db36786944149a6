//! The [`WebSocketServer`] type: a listening socket and its connections.

use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Instant;
use std::{fmt, io};

use rustls::ServerConnection;

use super::WebSocketError;
use super::backlog::Backlog;
use super::connection::Connection;
use super::handshake::Handshake;
use super::listener::Listener;
use super::stream::Stream;
use crate::net::transport::origins::{OriginCheck, Origins};
use crate::net::transport::quic::{Identity, IdentityHandle, server_tls};
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent, in_fair_order};

/// Further connections wait in the system's queue for a later `receive`.
const ACCEPTS_PER_RECEIVE: usize = 16;

/// A TCP socket that accepts web pages over WebSocket. Dropping it tells them that the server has closed.
pub struct WebSocketServer {
    listener: Listener,
    tls: Option<(Arc<rustls::ServerConfig>, IdentityHandle)>,
    origins: OriginCheck,
    backlog: Backlog,
    connections: BTreeMap<PeerId, Connection>,
    next_peer: u64,
    flushes: u64,
}

impl WebSocketServer {
    /// Listens on `address` for pages from `origins`, without encryption. A page connects to `ws://HOST:PORT`, with any
    /// path. Use it on loopback, or behind a proxy that adds TLS.
    ///
    /// `[::]:PORT` serves both IPv6 and IPv4. With port 0 the system picks a free port: see
    /// [`local_addr`](Self::local_addr).
    pub fn bind(address: impl ToSocketAddrs, origins: Origins) -> Result<Self, WebSocketError> {
        Ok(Self {
            listener: Listener::bind(address)?,
            tls: None,
            origins: OriginCheck::new(origins),
            backlog: Backlog::new(),
            connections: BTreeMap::new(),
            next_peer: 0,
            flushes: 0,
        })
    }

    /// Like [`bind`](Self::bind), but with TLS 1.3, for `wss://HOST:PORT`. The certificate must come from an authority
    /// that the browser trusts, since a page cannot pin one for WebSocket.
    pub fn bind_tls(
        address: impl ToSocketAddrs,
        identity: &Identity,
        origins: Origins,
    ) -> Result<Self, WebSocketError> {
        let identity = IdentityHandle::new(identity);
        let settings = server_tls(&identity, b"http/1.1").map_err(WebSocketError::Tls)?;
        let mut server = Self::bind(address, origins)?;
        server.tls = Some((Arc::new(settings), identity));
        Ok(server)
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.listener.address()
    }

    /// A handle for renewing its certificate later, if it has TLS.
    pub fn identity_handle(&self) -> Option<IdentityHandle> {
        self.tls.as_ref().map(|(_, identity)| identity.clone())
    }

    /// Starts the next connection's handshake, or drops the connection if there is no room for it.
    fn accept(&mut self, now: Instant) -> io::Result<()> {
        let (tcp, address) = self.listener.accept()?;
        if self.backlog.has_room_for(address.ip(), self.connections.len()) {
            let tls = self.tls.as_ref().map(|(settings, _)| ServerConnection::new(Arc::clone(settings)));
            let stream = Stream::new(tcp, tls.transpose().map_err(io::Error::other)?);
            self.backlog.push(Handshake::new(stream, address, self.origins.clone(), now), self.connections.len());
        }
        Ok(())
    }
}

impl Transport for WebSocketServer {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        for _ in 0..ACCEPTS_PER_RECEIVE {
            match self.accept(now) {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) => tracing::debug!(%error, "a connection was not accepted"),
            }
        }
        self.backlog.advance(now, |socket, address| {
            let peer = PeerId(self.next_peer);
            self.next_peer += 1;
            self.connections.insert(peer, Connection::new(socket, address, now));
            report(TransportEvent::Connected { peer, address: Some(address) });
        });
        self.connections.retain(|&peer, connection| {
            connection.receive(peer, now, report);
            !connection.has_ended()
        });
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.connections.get(&peer).map_or(Capacity::NONE, Connection::capacity)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.connections.get(&peer).map_or(0, Connection::overhead)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if let Some(connection) = self.connections.get_mut(&peer) {
            connection.send(datagram);
        }
    }

    fn flush(&mut self, now: Instant) {
        self.flushes += 1;
        in_fair_order(self.connections.values_mut(), self.flushes).for_each(|connection| connection.flush(now));
    }

    fn close(&mut self, peer: PeerId) {
        if let Some(connection) = self.connections.get_mut(&peer) {
            connection.close();
        }
    }
}

impl Drop for WebSocketServer {
    fn drop(&mut self) {
        self.connections.values_mut().for_each(Connection::close_at_once);
    }
}

impl fmt::Debug for WebSocketServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebSocketServer").field("local_addr", &self.local_addr()).finish_non_exhaustive()
    }
}
