//! Events that own their data, for the tests of each transport.

use web_time::Instant;

use super::{PeerId, Transport, TransportEvent};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Seen {
    Connected(PeerId),
    Datagram(PeerId, Vec<u8>),
    Closed(Option<String>),
}

impl Seen {
    pub(crate) fn datagram(peer: PeerId, bytes: &[u8]) -> Self {
        Self::Datagram(peer, bytes.to_vec())
    }
}

pub(crate) fn events(transport: &mut impl Transport, now: Instant) -> Vec<Seen> {
    let mut seen = Vec::new();
    transport.receive(now, &mut |event| {
        seen.push(match event {
            TransportEvent::Connected { peer, .. } => Seen::Connected(peer),
            TransportEvent::Datagram { peer, bytes } => Seen::datagram(peer, bytes),
            TransportEvent::Closed { error, .. } => Seen::Closed(error),
        });
    });
    seen
}
