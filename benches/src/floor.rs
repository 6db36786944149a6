//! The least that encrypted datagrams can cost a server: the cipher and batched system calls, with no protocol.
//!
//! A packet is a client's index, a packet number and a sealed datagram. It has no acknowledgements, no header
//! protection and no timers. The cipher is the one that the QUIC transport negotiates.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use netschema_workload::timed;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

/// The packets in one system call.
const BATCH: usize = 32;
const PACKET_BYTES: usize = 1200;

/// The header is the nonce: four bytes of index, and eight of packet number.
const HEADER_BYTES: usize = NONCE_LEN;

/// As much as the QUIC transport asks for.
const SOCKET_BUFFER_BYTES: usize = 4 * 1024 * 1024;

/// What one side of a connection has sent in a tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sent {
    pub(crate) datagrams: u64,
    pub(crate) bytes: u64,
}

impl Sent {
    /// The bytes, spread evenly over the datagrams.
    fn sizes(self) -> impl Iterator<Item = usize> {
        (0..self.datagrams).map(move |index| ((self.bytes + index) / self.datagrams) as usize)
    }
}

/// One end's keys for one connection.
struct Cipher {
    client: u32,
    sealing: LessSafeKey,
    opening: LessSafeKey,
    packets: u64,
}

impl Cipher {
    /// The server's and the client's. The keys protect nothing, so they need not be secret.
    fn pair(client: u32) -> Result<[Self; 2]> {
        let key = |direction: u8| {
            let mut bytes = [direction; 32];
            bytes[..4].copy_from_slice(&client.to_le_bytes());
            UnboundKey::new(&AES_256_GCM, &bytes).map(LessSafeKey::new).map_err(|_| anyhow!("a key was refused"))
        };
        let end =
            |sealing, opening| anyhow::Ok(Self { client, sealing: key(sealing)?, opening: key(opening)?, packets: 0 });
        Ok([end(0, 1)?, end(1, 0)?])
    }

    fn seal(&mut self, datagram_bytes: usize, packet: &mut Vec<u8>) -> Result<()> {
        self.packets += 1;
        let mut header = [0; HEADER_BYTES];
        header[..4].copy_from_slice(&self.client.to_le_bytes());
        header[4..].copy_from_slice(&self.packets.to_le_bytes());
        packet.clear();
        packet.extend(header);
        packet.resize(HEADER_BYTES + datagram_bytes, 0);
        let nonce = Nonce::assume_unique_for_key(header);
        let tag = self.sealing.seal_in_place_separate_tag(nonce, Aad::from(header), &mut packet[HEADER_BYTES..]);
        packet.extend(tag.map_err(|_| anyhow!("a datagram was not sealed"))?.as_ref());
        Ok(())
    }

    fn open(&self, packet: &mut [u8]) -> Result<()> {
        let (&mut header, sealed) = packet.split_first_chunk_mut().context("a packet has no header")?;
        let opened = self.opening.open_in_place(Nonce::assume_unique_for_key(header), Aad::from(header), sealed);
        opened.map(drop).map_err(|_| anyhow!("a packet was not authentic"))
    }
}

pub(crate) struct Floor {
    server: UdpSocket,
    /// The server's record of each client.
    peers: Vec<(SocketAddrV4, Cipher)>,
    clients: Vec<(UdpSocket, Cipher)>,
    buffers: [Vec<u8>; BATCH],
    /// The datagrams that have been sent in either direction, and have not been opened.
    missing: u64,
}

impl Floor {
    pub(crate) fn new(clients: usize) -> Result<Self> {
        let (server, _) = open_socket()?;
        let mut floor =
            Self { server, peers: Vec::new(), clients: Vec::new(), buffers: Default::default(), missing: 0 };
        for index in 0..u32::try_from(clients)? {
            let ((socket, address), [at_server, at_client]) = (open_socket()?, Cipher::pair(index)?);
            floor.peers.push((address, at_server));
            floor.clients.push((socket, at_client));
        }
        Ok(floor)
    }

    /// The clients' half of a tick, which is not timed.
    pub(crate) fn tick_clients(&mut self, up: &[Sent]) -> Result<()> {
        let (server, mut buffer, mut packet) = (self.server.local_addr()?, [0; PACKET_BYTES], Vec::new());
        for ((socket, cipher), sent) in self.clients.iter_mut().zip(up) {
            while let Some(length) = unless_empty(socket.recv(&mut buffer))? {
                cipher.open(&mut buffer[..length])?;
                self.missing -= 1;
            }
            for size in sent.sizes() {
                cipher.seal(size, &mut packet)?;
                socket.send_to(&packet, server)?;
                self.missing += 1;
            }
        }
        Ok(())
    }

    /// Returns how long the server took to open all that has arrived, and to send `down`.
    pub(crate) fn tick_server(&mut self, down: &[Sent]) -> Result<Duration> {
        let mut time = Duration::ZERO;
        timed(&mut time, || self.receive().and_then(|()| self.send(down)))?;
        Ok(time)
    }

    /// Whether every datagram so far has been received and opened.
    pub(crate) fn has_delivered_all(&mut self) -> Result<bool> {
        self.receive()?;
        self.tick_clients(&vec![Sent::default(); self.clients.len()])?;
        Ok(self.missing == 0)
    }

    fn receive(&mut self) -> Result<()> {
        self.buffers.iter_mut().for_each(|buffer| buffer.resize(PACKET_BYTES, 0));
        let mut lengths = Vec::with_capacity(BATCH);
        while unless_empty(system::receive(&self.server, &mut self.buffers, &mut lengths))?.is_some() {
            for (buffer, length) in self.buffers.iter_mut().zip(lengths.drain(..)) {
                let index = buffer.first_chunk().map(|&index| u32::from_le_bytes(index) as usize);
                let (_, cipher) =
                    index.and_then(|index| self.peers.get(index)).context("a packet is from no client")?;
                cipher.open(&mut buffer[..length])?;
                self.missing -= 1;
            }
        }
        Ok(())
    }

    fn send(&mut self, down: &[Sent]) -> Result<()> {
        let mut addresses = Vec::with_capacity(BATCH);
        for ((address, cipher), sent) in self.peers.iter_mut().zip(down) {
            for size in sent.sizes() {
                if addresses.len() == BATCH {
                    system::send(&self.server, &addresses, &self.buffers)?;
                    addresses.clear();
                }
                cipher.seal(size, &mut self.buffers[addresses.len()])?;
                addresses.push(*address);
                self.missing += 1;
            }
        }
        Ok(system::send(&self.server, &addresses, &self.buffers)?)
    }
}

fn open_socket() -> Result<(UdpSocket, SocketAddrV4)> {
    let socket = UdpSocket::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)))?;
    socket.set_nonblocking(true)?;
    // Some systems refuse this size. If the default is too small, the run warns of lost datagrams.
    _ = socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER_BYTES);
    let address = SocketAddrV4::new(Ipv4Addr::LOCALHOST, socket.local_addr()?.port());
    Ok((socket, address))
}

fn unless_empty<T>(received: io::Result<T>) -> io::Result<Option<T>> {
    match received {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::{self, IoSlice, IoSliceMut};
    use std::net::{SocketAddrV4, UdpSocket};
    use std::os::fd::AsRawFd;

    use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrIn, recvmmsg, sendmmsg};

    use super::BATCH;

    pub(super) fn receive(
        socket: &UdpSocket,
        buffers: &mut [Vec<u8>; BATCH],
        lengths: &mut Vec<usize>,
    ) -> io::Result<()> {
        let mut headers = MultiHeaders::<SockaddrIn>::preallocate(BATCH, None);
        let mut slices = buffers.each_mut().map(|buffer| [IoSliceMut::new(buffer)]);
        let packets = recvmmsg(socket.as_raw_fd(), &mut headers, &mut slices, MsgFlags::empty(), None)?;
        lengths.extend(packets.map(|packet| packet.bytes));
        Ok(())
    }

    /// Sends one packet to each address.
    pub(super) fn send(socket: &UdpSocket, addresses: &[SocketAddrV4], packets: &[Vec<u8>; BATCH]) -> io::Result<()> {
        let mut headers = MultiHeaders::preallocate(BATCH, None);
        let addresses: Vec<_> = addresses.iter().map(|&address| Some(SockaddrIn::from(address))).collect();
        let slices = packets.each_ref().map(|packet| [IoSlice::new(packet)]);
        sendmmsg(socket.as_raw_fd(), &mut headers, &slices, &addresses, [], MsgFlags::empty())?;
        Ok(())
    }
}

/// Other systems get one call for each packet, as they do in the QUIC transport.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::net::{SocketAddrV4, UdpSocket};

    use super::BATCH;

    pub(super) fn receive(
        socket: &UdpSocket,
        buffers: &mut [Vec<u8>; BATCH],
        lengths: &mut Vec<usize>,
    ) -> io::Result<()> {
        socket.recv(&mut buffers[0]).map(|length| lengths.push(length))
    }

    pub(super) fn send(socket: &UdpSocket, addresses: &[SocketAddrV4], packets: &[Vec<u8>; BATCH]) -> io::Result<()> {
        addresses.iter().zip(packets).try_for_each(|(address, packet)| socket.send_to(packet, address).map(drop))
    }
}
