//! A non-blocking UDP socket that reads and writes in batches.

use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};

use bytes::BytesMut;
use quinn_proto::Transmit;
use quinn_udp::{RecvMeta, UdpSocketState};

use super::QuicError;

/// Room for a tick of packets to or from every client. The system may grant less.
const SYSTEM_BUFFER_BYTES: usize = 4 * 1024 * 1024;

/// The largest UDP payload that quinn tells its peers to send.
const PACKET_BYTES: usize = 1472;

/// How many buffers one system call fills.
const READ_BATCH: usize = 16;

/// How many packets one system call sends. Together they must fit one UDP datagram of 64 KiB.
const WRITE_BATCH: usize = 32;

pub(super) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
    pub(super) address: SocketAddr,
}

impl Socket {
    pub(super) fn bind(address: SocketAddr) -> Result<Self, QuicError> {
        Self::open(address).map_err(|error| QuicError::Socket { address, error })
    }

    fn open(address: SocketAddr) -> io::Result<Self> {
        let udp = UdpSocket::bind(address)?;
        let state = UdpSocketState::new((&udp).into())?;
        let receiving = state.set_recv_buffer_size((&udp).into(), SYSTEM_BUFFER_BYTES);
        if let Err(error) = receiving.and(state.set_send_buffer_size((&udp).into(), SYSTEM_BUFFER_BYTES)) {
            tracing::warn!(%error, "cannot enlarge the socket's buffers, so bursts of packets may be lost");
        }
        Ok(Self { address: udp.local_addr()?, udp, state })
    }

    pub(super) fn packets_per_write(&self) -> usize {
        self.state.max_gso_segments().min(WRITE_BATCH)
    }

    /// Sends what quinn wrote to `buffer`, and empties it. What the system cannot take now is lost, as on any link.
    pub(super) fn write(&self, transmit: &Transmit, buffer: &mut Vec<u8>) {
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            // Marking a packet would promise to slow down when a router asks.
            ecn: None,
            contents: &buffer[..transmit.size],
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        if let Err(error) = self.state.try_send((&self.udp).into(), &transmit) {
            tracing::debug!(%error, to = %transmit.destination, "a packet was not sent");
        }
        buffer.clear();
    }
}

/// The buffers for reading from a [`Socket`].
pub(super) struct Reader {
    batch: Box<[u8]>,
    /// quinn decrypts in a buffer that it owns. It has usually let go of this one by the next packet.
    packet: BytesMut,
}

impl Reader {
    pub(super) fn new(socket: &Socket) -> Self {
        let batch = vec![0; READ_BATCH * socket.state.gro_segments() * PACKET_BYTES].into();
        Self { batch, packet: BytesMut::with_capacity(PACKET_BYTES) }
    }

    /// Hands over the packets that wait, stopping after the batch in which it reaches `limit`.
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
            for (buffer, origin) in buffers.iter().zip(&origins).take(filled) {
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
