//! What runs on a QUIC connection: the game's datagrams as they are, or a WebTransport session that carries them.

use quinn_proto::VarInt;

#[cfg(feature = "webtransport")]
use super::session::{self, Session};

#[derive(Clone)]
pub(super) enum Application {
    Native,
    #[cfg(feature = "webtransport")]
    WebTransport(Box<Session>),
}

#[derive(PartialEq, Eq)]
pub(super) enum Progress {
    Pending,
    /// Datagrams can flow.
    Open,
    /// The session has ended or was refused, with an error unless the peer closed it.
    #[cfg(feature = "webtransport")]
    Ended(Option<String>),
}

#[cfg_attr(not(feature = "webtransport"), expect(unused_variables, reason = "only a session uses streams"))]
impl Application {
    /// Called when QUIC's handshake ends, and afterwards when a stream has news.
    pub(super) fn advance(&mut self, quic: &mut quinn_proto::Connection) -> Progress {
        match self {
            // It has no streams, so the handshake has ended.
            Self::Native => Progress::Open,
            #[cfg(feature = "webtransport")]
            Self::WebTransport(session) => match session.advance(quic) {
                Ok(true) => Progress::Open,
                Ok(false) => Progress::Pending,
                Err(session::End(error)) => Progress::Ended(error),
            },
        }
    }

    pub(super) fn datagram_header(&self) -> &'static [u8] {
        match self {
            Self::Native => &[],
            #[cfg(feature = "webtransport")]
            Self::WebTransport(_) => session::DATAGRAM_HEADER,
        }
    }

    /// The game's part of a QUIC datagram, unless the datagram is not for the game.
    pub(super) fn payload<'a>(&self, datagram: &'a [u8]) -> Option<&'a [u8]> {
        match self {
            Self::Native => Some(datagram),
            #[cfg(feature = "webtransport")]
            Self::WebTransport(_) => session::payload(datagram),
        }
    }

    /// Queues what must be sent before QUIC closes. Returns whether there was anything, which is so at most once.
    pub(super) fn announce_close(&mut self, quic: &mut quinn_proto::Connection) -> bool {
        match self {
            Self::Native => false,
            #[cfg(feature = "webtransport")]
            Self::WebTransport(session) => session.close(quic),
        }
    }

    pub(super) fn close_code(&self) -> VarInt {
        match self {
            Self::Native => VarInt::from_u32(0),
            #[cfg(feature = "webtransport")]
            Self::WebTransport(_) => session::H3_NO_ERROR,
        }
    }
}
