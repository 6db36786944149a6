//! Why a QUIC transport could not be set up.

use std::io;
use std::net::SocketAddr;

/// Why a QUIC transport, an [`Identity`](super::Identity) or a [`Trust`](super::Trust) could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QuicError {
    /// The address is malformed, or its host is unknown.
    #[error("cannot resolve the address, which should be HOST:PORT: {0}")]
    Resolve(io::Error),
    /// The system refused a socket.
    #[error("cannot open a UDP socket on {address}: {error}")]
    Socket {
        /// The local address that was asked for.
        address: SocketAddr,
        /// The system's reason.
        error: io::Error,
    },
    /// The address is one to listen on, like `0.0.0.0:0`.
    #[error("cannot connect to {0}: give the server's own IP address and port")]
    NotADestination(SocketAddr),
    /// A certificate is missing or malformed.
    #[error("cannot use the certificate: {0}")]
    Certificate(String),
    /// The private key is missing, malformed or not the certificate's.
    #[error("cannot use the private key: {0}")]
    Key(String),
    /// The system has no root certificate that can be used.
    #[error("cannot load the system's root certificates: {0}")]
    SystemRoots(String),
    /// The text is not a server's name.
    #[error("{0:?} is neither a DNS name nor an IP address")]
    ServerName(String),
    /// The text is not a [`CertificateHash`](super::CertificateHash).
    #[error("{0:?} is not a certificate hash, which is 64 hexadecimal digits")]
    Hash(String),
    /// The TLS library refused its settings.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
}

impl QuicError {
    pub(super) fn certificate(reason: impl ToString) -> Self {
        Self::Certificate(reason.to_string())
    }

    pub(super) fn key(reason: impl ToString) -> Self {
        Self::Key(reason.to_string())
    }

    pub(super) fn tls(reason: impl ToString) -> Self {
        Self::Tls(reason.to_string())
    }
}
