//! A non-blocking UDP socket that reads and writes in batches.
//!
//! An IPv6 socket also serves IPv4, and the system gives those peers mapped addresses such as `::ffff:a.b.c.d`. This
//! module converts them in both directions, so no other module sees one.

use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};

use bytes::BytesMut;
use quinn_proto::Transmit;
use quinn_udp::{RecvMeta, UdpSocketState};
use socket2::{Domain, Protocol, Type};

use super::QuicError;

/// Room for a tick of packets to or from every client. The system may grant less.
pub(super) const SYSTEM_BUFFER_BYTES: usize = 4 * 1024 * 1024;

/// The largest UDP payload that quinn tells its peers to send.
const PACKET_BYTES: usize = 1472;

/// How many buffers one system call fills.
const READ_BATCH: usize = 16;

/// How many packets one system call sends. If they are for one peer, they must fit one UDP datagram of 64 KiB.
pub(super) const WRITE_BATCH: usize = 32;

/// What quinn wrote for one peer: a packet, or several of one size that the system will separate.
pub(super) struct Outgoing {
    pub(super) transmit: Transmit,
    pub(super) buffer: Vec<u8>,
}

impl Outgoing {
    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.transmit.size]
    }
}

pub(super) fn packet_count(transmit: &Transmit) -> usize {
    transmit.segment_size.map_or(1, |each| transmit.size.div_ceil(each))
}

pub(super) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
    address: SocketAddr,
}

impl Socket {
    pub(super) fn bind(address: SocketAddr) -> Result<Self, QuicError> {
        Self::open(address).map_err(|error| QuicError::Socket { address, error })
    }

    fn open(address: SocketAddr) -> io::Result<Self> {
        let udp = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
        if let IpAddr::V6(ip) = address.ip() {
            // The default differs between systems, and Linux has a setting for it.
            udp.set_only_v6(!ip.is_unspecified() && ip.to_ipv4_mapped().is_none())?;
        }
        udp.bind(&address.into())?;
        let udp = UdpSocket::from(udp);
        let socket = Self { state: UdpSocketState::new((&udp).into())?, address: udp.local_addr()?, udp };
        socket.ask_for_buffers(SYSTEM_BUFFER_BYTES);
        #[cfg(target_os = "linux")]
        super::linux::skip_unused_metadata(&socket.udp);
        Ok(socket)
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Errors are ignored. Some systems refuse a size that is too large and others reduce it, so only
    /// [`buffer_bytes`](Self::buffer_bytes) tells what was granted.
    pub(super) fn ask_for_buffers(&self, bytes: usize) {
        _ = self.state.set_recv_buffer_size((&self.udp).into(), bytes);
        _ = self.state.set_send_buffer_size((&self.udp).into(), bytes);
    }

    /// The sizes that the system has granted, for receiving and for sending.
    fn buffer_bytes(&self) -> [usize; 2] {
        // Linux reports twice what it has granted, and uses the other half for its bookkeeping.
        let factor = if cfg!(any(target_os = "linux", target_os = "android")) { 2 } else { 1 };
        let sizes = [self.state.recv_buffer_size((&self.udp).into()), self.state.send_buffer_size((&self.udp).into())];
        sizes.map(|bytes| bytes.unwrap_or(0) / factor)
    }

    /// What a server's operator should know if the system has granted less than was asked for.
    pub(super) fn buffer_warning(&self) -> Option<String> {
        let [receiving, sending] = self.buffer_bytes();
        (receiving.min(sending) < SYSTEM_BUFFER_BYTES).then(|| {
            format!(
                "the socket on {} got {receiving} bytes for receiving and {sending} for sending, not \
                 {SYSTEM_BUFFER_BYTES} each, which limits the traffic of a tick; on Linux, raise net.core.rmem_max and \
                 net.core.wmem_max",
                self.address
            )
        })
    }

    pub(super) fn packets_per_write(&self) -> usize {
        self.state.max_gso_segments().min(WRITE_BATCH)
    }

    /// Sends as much of `queue` as one system call can. Returns how many entries that was, or the error if not even the
    /// first was sent. The queue is not empty.
    pub(super) fn send(&self, queue: &[Outgoing]) -> io::Result<usize> {
        let count = if cfg!(target_os = "linux") { batch_length(queue) } else { 1 };
        #[cfg(test)]
        let count = super::tests::system::admit(self.address, &queue[..count])?;
        match &queue[..count] {
            #[cfg(target_os = "linux")]
            batch @ [first, _, ..] => {
                // A socket that is bound to one address sends from it without being told.
                let source = first.transmit.src_ip.filter(|&ip| ip != self.address.ip());
                let packets = batch.iter().map(|packet| (packet.transmit.destination, packet.bytes()));
                super::linux::send_many(&self.udp, self.address.is_ipv6(), source, packets)
            }
            _ => self.send_one(&queue[0]).map(|()| 1),
        }
    }

    fn send_one(&self, outgoing: &Outgoing) -> io::Result<()> {
        let transmit = &outgoing.transmit;
        let destination = match transmit.destination {
            SocketAddr::V4(to) if self.address.is_ipv6() => (to.ip().to_ipv6_mapped(), to.port()).into(),
            to => to,
        };
        let transmit = quinn_udp::Transmit {
            destination,
            // ECN would promise to slow down when a router asks, and the congestion controller does not see its marks.
            ecn: None,
            contents: outgoing.bytes(),
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        self.state.try_send((&self.udp).into(), &transmit)
    }
}

/// How many entries at the front of `queue` can share a system call. They also share its options, which are the source
/// address and the segment size.
fn batch_length(queue: &[Outgoing]) -> usize {
    let source = queue[0].transmit.src_ip;
    let fits = |next: &&Outgoing| next.transmit.segment_size.is_none() && next.transmit.src_ip == source;
    queue.iter().take_while(fits).count().max(1)
}

/// Turns an IPv4-mapped address into IPv4. Any other address is unchanged, and keeps its scope.
pub(in crate::net::transport) fn canonical(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        ip @ IpAddr::V4(_) => (ip, address.port()).into(),
        IpAddr::V6(_) => address,
    }
}

/// The buffers for reading from a [`Socket`].
pub(super) struct Reader {
    batch: Box<[u8]>,
    /// quinn decrypts in a buffer that it owns. It has usually released this one by the next packet, so the memory is
    /// reused.
    packet: BytesMut,
}

impl Reader {
    pub(super) fn new(socket: &Socket) -> Self {
        let batch = vec![0; READ_BATCH * socket.state.gro_segments() * PACKET_BYTES].into();
        Self { batch, packet: BytesMut::with_capacity(PACKET_BYTES) }
    }

    /// Passes the waiting packets to `take`, and stops after the batch in which it reaches `limit`.
    pub(super) fn read(&mut self, socket: &Socket, limit: usize, mut take: impl FnMut(&RecvMeta, BytesMut)) {
        let mut chunks = self.batch.chunks_exact_mut(self.batch.len() / READ_BATCH);
        let mut buffers: [_; READ_BATCH] = std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut origins = [RecvMeta::default(); READ_BATCH];
        let mut work = 0;
        while work < limit {
            let filled = match socket.state.recv((&socket.udp).into(), &mut buffers, &mut origins) {
                Ok(filled) => filled,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                // Windows reports here that an earlier packet was unwanted or too large. Others may wait behind it.
                Err(error) => {
                    tracing::debug!(%error, "a packet was not received");
                    0
                }
            };
            work += 1;
            for (buffer, origin) in buffers.iter().zip(&mut origins).take(filled) {
                origin.addr = canonical(origin.addr);
                // The system may have joined several packets of one sender.
                for packet in buffer[..origin.len].chunks(origin.stride.max(1)) {
                    work += 1;
                    self.packet.extend_from_slice(packet);
                    take(origin, self.packet.split());
                }
            }
        }
    }
}
