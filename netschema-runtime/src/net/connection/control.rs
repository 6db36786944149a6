//! The datagrams that open and close a connection. Their layout is the same in every wire version.

use std::time::{Duration, Instant};

use super::DisconnectReason;
use crate::net::transport::{PeerId, Transport};

/// Changes whenever packets of one release would be misread by another.
pub(crate) const WIRE_VERSION: u16 = 2;

/// A reason's text is cut to this, so that a notice fits the smallest datagram.
const MAX_TEXT_BYTES: usize = 250;

/// How long a reason is repeated to a peer that does not confirm it.
const LINGER: Duration = Duration::from_secs(3);

/// No more than this of the time between two repeats counts toward that, so that a stall does not use it up.
const MAX_PAUSE: Duration = Duration::from_millis(250);
const REPEAT: Duration = Duration::from_millis(30);

// A numbered packet's first byte is even.
const GREETING: u8 = 1;
const CLOSE: u8 = 3;
const CLOSED: u8 = 5;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ControlDatagram {
    /// From a client, until the server answers. The server reads nothing before it.
    Connect {
        version: u16,
    },
    Close(DisconnectReason),
    /// Confirms a `Close`.
    Closed,
}

impl ControlDatagram {
    pub(crate) fn parse(datagram: &[u8]) -> Option<Self> {
        match *datagram {
            [GREETING, low, high, ..] => Some(Self::Connect { version: u16::from_le_bytes([low, high]) }),
            [CLOSE, code, ref detail @ ..] => Some(Self::Close(parse_reason(code, detail))),
            [CLOSED, ..] => Some(Self::Closed),
            _ => None,
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Connect { version } => [&[GREETING][..], &version.to_le_bytes()].concat(),
            Self::Close(reason) => reason_to_bytes(reason),
            Self::Closed => vec![CLOSED],
        }
    }
}

fn reason_to_bytes(reason: &DisconnectReason) -> Vec<u8> {
    let with = |code: u8, detail: &[u8]| [&[CLOSE, code], detail].concat();
    let with_text = |code: u8, text: &str| with(code, &text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
    match reason {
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
        _ => DisconnectReason::Closed,
    }
}

/// All that is left of an ended connection: the last thing to tell the peer.
#[derive(Debug)]
pub(crate) struct CloseHandshake {
    datagram: Vec<u8>,
    /// Whether one more send is the last.
    confirmed: bool,
    last_sent: Option<Instant>,
    /// For how long it had been repeated by then, without this end's stalls.
    lingered: Duration,
}

impl CloseHandshake {
    /// Tells the peer why this end closed.
    pub(crate) fn new(reason: &DisconnectReason) -> Self {
        Self { datagram: reason_to_bytes(reason), confirmed: false, last_sent: None, lingered: Duration::ZERO }
    }

    /// Sends the notice only once.
    pub(crate) fn once(self) -> Self {
        Self { confirmed: true, ..self }
    }

    /// Tells the peer that its reason arrived.
    pub(crate) fn reply() -> Self {
        Self {
            datagram: ControlDatagram::Closed.to_bytes(),
            confirmed: true,
            last_sent: None,
            lingered: Duration::ZERO,
        }
    }

    pub(crate) fn receive(&mut self, datagram: &[u8]) {
        if matches!(ControlDatagram::parse(datagram), Some(ControlDatagram::Close(_) | ControlDatagram::Closed)) {
            *self = Self::reply();
        }
    }

    /// Repeats the notice, and in the end closes the transport's connection. Returns whether there is more to do.
    pub(crate) fn send(&mut self, transport: &mut dyn Transport, peer: PeerId, now: Instant) -> bool {
        let pause = self.last_sent.map(|last| now.saturating_duration_since(last));
        let lingered = self.lingered + pause.unwrap_or_default().min(MAX_PAUSE);
        if pause.is_none_or(|pause| pause >= REPEAT) {
            transport.send(peer, &self.datagram);
            (self.last_sent, self.lingered) = (Some(now), lingered);
        }
        let done = self.confirmed || lingered >= LINGER;
        if done {
            transport.close(peer);
        }
        !done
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
            let notice = ControlDatagram::Close(reason);
            assert_eq!(ControlDatagram::parse(&notice.to_bytes()), Some(notice));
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
