//! What a datagram costs on the link, beyond its own bytes.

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
    /// The packets and the datagrams that had been sent at the last measurement.
    counted: (u64, u64),
    bytes: u64,
}

impl Overhead {
    pub(super) fn of(&mut self, quic: &quinn_proto::Connection) -> usize {
        let headers = QUIC_AND_UDP + if quic.remote_address().ip().to_canonical().is_ipv4() { IPV4 } else { IPV6 };
        let stats = quic.stats();
        let sent = (stats.udp_tx.datagrams, stats.frame_tx.datagram);
        let (packets, datagrams) = (sent.0 - self.counted.0, sent.1 - self.counted.1);
        if datagrams >= DATAGRAMS {
            (self.counted, self.bytes) = (sent, headers * packets / datagrams);
        }
        self.bytes.max(headers) as usize
    }
}
