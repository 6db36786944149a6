//! The unnumbered datagrams that open and close a connection.
//!
//! Their layout is the same in every wire version, so two releases can tell each other why they cannot connect.

use super::DisconnectReason;

/// Changes whenever packets of one release would be misread by another.
pub(crate) const WIRE_VERSION: u16 = 2;

/// A reason's text is cut to this length, so that a close fits the smallest datagram.
const MAX_TEXT_BYTES: usize = 250;

// These first bytes are odd, and a numbered packet's first byte is even.
const CONNECT: u8 = 1;
const CLOSE: u8 = 3;
const CLOSED: u8 = 5;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ControlDatagram {
    /// A client sends this until the server answers. The server ignores packets until it has seen the version.
    Connect {
        version: u16,
    },
    Close(DisconnectReason),
    /// Confirms a `Close`.
    Closed,
}

impl ControlDatagram {
    /// Gives `None` for any other datagram, which the caller reads as a numbered packet.
    pub(crate) fn parse(datagram: &[u8]) -> Option<Self> {
        match *datagram {
            [CONNECT, low, high, ..] => Some(Self::Connect { version: u16::from_le_bytes([low, high]) }),
            [CLOSE, code, ref detail @ ..] => Some(Self::Close(parse_reason(code, detail))),
            [CLOSED, ..] => Some(Self::Closed),
            _ => None,
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Connect { version } => [&[CONNECT][..], &version.to_le_bytes()].concat(),
            Self::Close(reason) => reason_to_bytes(reason),
            Self::Closed => vec![CLOSED],
        }
    }
}

fn reason_to_bytes(reason: &DisconnectReason) -> Vec<u8> {
    let with = |code: u8, detail: &[u8]| [&[CLOSE, code], detail].concat();
    let with_text = |code: u8, text: &str| with(code, &text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
    match reason {
        // A transport's failure is local, so the peer is told only that the connection closed.
        DisconnectReason::Closed | DisconnectReason::Transport(_) => with(0, &[]),
        DisconnectReason::Left => with(1, &[]),
        DisconnectReason::Kicked(text) => with_text(2, text),
        DisconnectReason::Refused(text) => with_text(3, text),
        DisconnectReason::Full => with(4, &[]),
        DisconnectReason::TimedOut => with(5, &[]),
        DisconnectReason::Mismatch { type_name, field: None } => with_text(6, type_name),
        DisconnectReason::Mismatch { type_name, field: Some(field) } => with_text(6, &format!("{type_name}\n{field}")),
        DisconnectReason::WireVersion { server, client } => {
            with(7, [server.to_le_bytes(), client.to_le_bytes()].as_flattened())
        }
        DisconnectReason::Violation(text) => with_text(8, text),
        DisconnectReason::Edge(text) => with_text(9, text),
        DisconnectReason::ClientNotPolling => with(10, &[]),
        DisconnectReason::ServerNotPolling => with(11, &[]),
        DisconnectReason::ShutDown(text) => with_text(12, text),
        DisconnectReason::NotAccepting => with(13, &[]),
        DisconnectReason::Replaced => with(14, &[]),
        DisconnectReason::NoSeat => with(15, &[]),
    }
}

fn parse_reason(code: u8, detail: &[u8]) -> DisconnectReason {
    let text = String::from_utf8_lossy(&detail[..detail.len().min(MAX_TEXT_BYTES)]).into_owned();
    match (code, detail) {
        (1, _) => DisconnectReason::Left,
        (2, _) => DisconnectReason::Kicked(text),
        (3, _) => DisconnectReason::Refused(text),
        (4, _) => DisconnectReason::Full,
        (5, _) => DisconnectReason::TimedOut,
        (6, _) => match text.split_once('\n') {
            Some((name, field)) => DisconnectReason::Mismatch { type_name: name.into(), field: Some(field.into()) },
            None => DisconnectReason::Mismatch { type_name: text, field: None },
        },
        (7, &[a, b, c, d]) => {
            DisconnectReason::WireVersion { server: u16::from_le_bytes([a, b]), client: u16::from_le_bytes([c, d]) }
        }
        (8, _) => DisconnectReason::Violation(text),
        (9, _) => DisconnectReason::Edge(text),
        (10, _) => DisconnectReason::ClientNotPolling,
        (11, _) => DisconnectReason::ServerNotPolling,
        (12, _) => DisconnectReason::ShutDown(text),
        (13, _) => DisconnectReason::NotAccepting,
        (14, _) => DisconnectReason::Replaced,
        (15, _) => DisconnectReason::NoSeat,
        // A code that this release does not know still closes the connection.
        _ => DisconnectReason::Closed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_come_back() {
        use DisconnectReason::*;
        let mismatch = |field: Option<&str>| Mismatch { type_name: "Vitals".into(), field: field.map(Into::into) };
        let texts = [Kicked("é".into()), Refused(String::new()), Violation("x".into())];
        let others =
            [Left, Full, TimedOut, Closed, ClientNotPolling, ServerNotPolling, WireVersion { server: 1, client: 513 }];
        for reason in texts.into_iter().chain(others).chain([mismatch(None), mismatch(Some("health"))]) {
            let close = ControlDatagram::Close(reason);
            assert_eq!(ControlDatagram::parse(&close.to_bytes()), Some(close));
        }
    }

    #[test]
    fn a_long_text_is_cut_between_characters() {
        let bytes = ControlDatagram::Close(DisconnectReason::Kicked("€".repeat(200))).to_bytes();
        assert_eq!(
            ControlDatagram::parse(&bytes),
            Some(ControlDatagram::Close(DisconnectReason::Kicked("€".repeat(83))))
        );
    }
}
