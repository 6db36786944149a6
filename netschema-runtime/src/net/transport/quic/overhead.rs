//! What a datagram costs on the link, beyond its own bytes.

use std::net::SocketAddr;

/// QUIC's header, frame header, acknowledgement and tag take about 35 bytes of a packet, and UDP's header takes 8.
const QUIC_AND_UDP: u64 = 35 + 8;
const IPV4: u64 = 20;
const IPV6: u64 = 40;

/// The cost is measured again after this many datagrams.
const DATAGRAMS: u64 = 8;

/// Measures the cost. When datagrams are sparse, QUIC sends acknowledgements in packets of their own, and their cost is
/// spread over the datagrams.
#[derive(Default)]
pub(super) struct Overhead {
    /// What has been sent since the last measurement.
    packets: u64,
    datagrams: u64,
    headers: u64,
    measured: u64,
}

impl Overhead {
    pub(super) fn bytes(&self) -> usize {
        self.measured.max(self.headers) as usize
    }

    /// Counts the `packets` that were sent to `peer`, and the `datagrams` in them.
    pub(super) fn count(&mut self, peer: SocketAddr, packets: usize, datagrams: usize) {
        self.headers = QUIC_AND_UDP + if peer.is_ipv4() { IPV4 } else { IPV6 };
        self.packets += packets as u64;
        self.datagrams += datagrams as u64;
        if self.datagrams >= DATAGRAMS {
            self.measured = self.headers * self.packets / self.datagrams;
            (self.packets, self.datagrams) = (0, 0);
        }
    }
}
