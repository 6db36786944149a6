//! Why a connection ended.

use crate::base::bits::Malformed;

/// Why a connection ended or could not be made. Both ends learn the same reason, if the link still works.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client left.
    #[error("the client left")]
    Left,
    /// The game kicked the client, with this text.
    #[error("kicked: {0}")]
    Kicked(String),
    /// The game refused the client's credentials, with this text. A reason from a later release also arrives as this.
    #[error("refused: {0}")]
    Refused(String),
    /// The server has as many clients as it allows.
    #[error("the server is full")]
    Full,
    /// The server is [not accepting](crate::Server::set_accepting) new clients.
    #[error("the server is not accepting players")]
    NotAccepting,
    /// The game has [shut the server down](crate::Server::shut_down), with this text.
    #[error("the server has shut down: {0}")]
    ShutDown(String),
    /// Another connection has presented this client's [token](crate::SeatToken), and has taken its seat.
    #[error("another connection has taken this client's seat")]
    Replaced,
    /// The server does not know the client's [token](crate::SeatToken). It was used before, or the seat is no longer kept.
    #[error("the seat is no longer kept; join again as a new client")]
    NoSeat,
    /// Nothing was heard for too long, or the handshake was not finished in time.
    #[error("timed out")]
    TimedOut,
    /// The client's game left its event queue full for the whole of the client's timeout.
    #[error("the client's event queue stayed full; call `Client::poll_event` in every frame until it gives `None`")]
    ClientNotPolling,
    /// The server's game left no room for this client's events for the whole of the server's timeout.
    #[error("the server's event queue stayed full; call `Server::poll_event` in every tick until it gives `None`")]
    ServerNotPolling,
    /// The two builds have different protocols, or incompatible ones. This is the first difference that counts.
    #[error("the builds' protocols differ in `{type_name}{}`", field.as_ref().map(|f| format!(".{f}")).unwrap_or_default())]
    Mismatch {
        /// The state, object, RPC or value type.
        type_name: String,
        /// Its field, unless the difference is in the type itself.
        field: Option<String>,
    },
    /// The two builds use releases of netschema with different wire formats.
    #[error("the server has wire format {server} and the client has {client}; update the older one")]
    WireVersion {
        /// The server's version.
        server: u16,
        /// The client's version.
        client: u16,
    },
    /// One end sent something that no correct peer would send. The text says what.
    #[error("protocol violation: {0}")]
    Violation(String),
    /// The other end closed the transport without a reason, as a server does when it is dropped.
    #[error("the other end closed the connection")]
    Closed,
    /// The client's edge server has lost contact with the origin, and the text says how. The client can
    /// reconnect to any edge that is still serving the world.
    #[error("the edge server is cut off: {0}")]
    Edge(String),
    /// The transport failed, with this text.
    #[error("transport failure: {0}")]
    Transport(String),
}

impl DisconnectReason {
    /// Whether the connection was lost, and was not ended by a decision of either end.
    pub(crate) fn is_outage(&self) -> bool {
        matches!(self, Self::TimedOut | Self::Closed | Self::Edge(_) | Self::Transport(_))
    }

    /// The reason behind [`TransportEvent::Closed`](crate::transport::TransportEvent::Closed).
    pub(crate) fn of_transport(error: Option<String>) -> Self {
        error.map_or(Self::Closed, Self::Transport)
    }
}

impl From<Malformed> for DisconnectReason {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Violation(what.to_owned())
    }
}
