//! Why a connection to NATS was not made.

/// Why a connection to NATS was not made. Once made, it is restored whenever it breaks.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The world's name cannot be part of a subject.
    #[error("{0:?} cannot name a world; use 1 to 64 ASCII letters, digits, `-` or `_`")]
    WorldName(String),
    /// A URL or a certificate is unusable, no server could be reached, or it refused the login or the TLS handshake.
    #[error("cannot connect to NATS: {0}")]
    Connect(async_nats::ConnectError),
    /// The world's subjects could not be subscribed to.
    #[error("cannot subscribe to the world's subjects: {0}")]
    Subscribe(async_nats::SubscribeError),
    /// The credentials file could not be read or parsed.
    #[error("cannot use the NATS credentials in {}: {error}", path.display())]
    Credentials {
        /// The file.
        path: std::path::PathBuf,
        /// What was wrong.
        error: std::io::Error,
    },
    /// The connection's thread could not be started.
    #[error("cannot start the thread for NATS: {0}")]
    Thread(std::io::Error),
}
