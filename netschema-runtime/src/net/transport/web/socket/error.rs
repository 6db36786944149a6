//! Why a WebSocket transport could not be set up.

use std::io;
use std::net::SocketAddr;

use crate::net::transport::quic::QuicError;

/// Why a [`WebSocketServer`](super::WebSocketServer) could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebSocketError {
    /// The address is malformed, or its host is unknown.
    #[error("cannot resolve the address, which should be HOST:PORT: {0}")]
    Resolve(io::Error),
    /// The system refused a socket.
    #[error("cannot listen on TCP at {address}: {error}")]
    Socket {
        /// The local address that was asked for.
        address: SocketAddr,
        /// The system's reason.
        error: io::Error,
    },
    /// The TLS library refused its settings.
    #[error(transparent)]
    Tls(QuicError),
}
