//! The unnumbered datagrams that open and close a connection.
//!
//! Their layout is the same in every wire version, so two releases can tell each other why they cannot connect.

use super::DisconnectReason;

/// Shipped clients speak this version, so a release that adds another must go on serving this one.
pub(crate) const WIRE_VERSION: u16 = 2;

/// A reason's text is cut to this length, so that a close fits the smallest datagram.
const MAX_TEXT_BYTES: usize = 250;

// These first bytes are odd, and a numbered packet's first byte is even.
const CONNECT: u8 = 1;
const CLOSE: u8 = 3;
const CLOSED: u8 = 5;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ControlDatagram {
    /// A client sends this until the server answers. The server ignores packets until it has seen the version. It also
    /// ignores any bytes after the version, in which a later client can say what else it understands.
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
        (0, _) => DisconnectReason::Closed,
        (1, _) => DisconnectReason::Left,
        (2, _) => DisconnectReason::Kicked(text),
        (4, _) => DisconnectReason::Full,
        (5, _) => DisconnectReason::TimedOut,
        (6, _) => match text.split_once('\n') {
            Some((name, field)) => DisconnectReason::Mismatch { type_name: name.into(), field: Some(field.into()) },
            None => DisconnectReason::Mismatch { type_name: text, field: None },
        },
        (7, &[a, b, c, d, ..]) => {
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
        // A later release's code reads as a refusal, which keeps its text and is no reason to reconnect.
        _ => DisconnectReason::Refused(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_control_datagram_keeps_its_bytes() {
        use DisconnectReason::*;
        let mismatch = |field: Option<&str>| Mismatch { type_name: "A".into(), field: field.map(Into::into) };
        let reasons: [(_, &[u8]); _] = [
            (Closed, b"\x00"),
            (Left, b"\x01"),
            (Kicked("é".into()), b"\x02\xc3\xa9"),
            (Refused(String::new()), b"\x03"),
            (Full, b"\x04"),
            (TimedOut, b"\x05"),
            (mismatch(None), b"\x06A"),
            (mismatch(Some("b")), b"\x06A\nb"),
            (WireVersion { server: 1, client: 513 }, b"\x07\x01\x00\x01\x02"),
            (Violation("x".into()), b"\x08x"),
            (Edge("x".into()), b"\x09x"),
            (ClientNotPolling, b"\x0a"),
            (ServerNotPolling, b"\x0b"),
            (ShutDown("x".into()), b"\x0cx"),
            (NotAccepting, b"\x0d"),
            (Replaced, b"\x0e"),
            (NoSeat, b"\x0f"),
        ];
        let closes = reasons.map(|(reason, bytes)| (ControlDatagram::Close(reason), [&[3], bytes].concat()));
        let others =
            [(ControlDatagram::Connect { version: WIRE_VERSION }, vec![1, 2, 0]), (ControlDatagram::Closed, vec![5])];
        for (datagram, bytes) in closes.into_iter().chain(others) {
            assert_eq!(datagram.to_bytes(), bytes);
            assert_eq!(ControlDatagram::parse(&bytes), Some(datagram));
        }
    }

    #[test]
    fn a_later_release_can_add_to_a_connect_and_can_add_reasons() {
        assert_eq!(ControlDatagram::parse(b"\x01\x02\x00more"), Some(ControlDatagram::Connect { version: 2 }));
        let refused = DisconnectReason::Refused("banned".into());
        assert_eq!(ControlDatagram::parse(b"\x03\xc8banned"), Some(ControlDatagram::Close(refused)));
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
