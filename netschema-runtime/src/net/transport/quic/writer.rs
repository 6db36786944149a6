//! Collects the packets of several connections for one system call, and keeps those for which the socket has no room.

use std::io;
use std::mem;

use quinn_proto::Transmit;

use super::socket::{Outgoing, Socket, WRITE_BATCH, packet_count};

#[derive(Default)]
pub(super) struct Writer {
    /// Empty except between quinn's filling it and [`write`](Self::write).
    buffer: Vec<u8>,
    /// The packets that have not been sent yet. While the socket is full, all others wait in their connections.
    queue: Vec<Outgoing>,
    queued_packets: usize,
    /// Empty buffers. quinn needs one for each entry of the queue, since it writes from a buffer's start.
    spare: Vec<Vec<u8>>,
    is_blocked: bool,
    has_sent: bool,
    error: Option<io::Error>,
}

impl Writer {
    /// The buffer for quinn to write the next packets to.
    pub(super) fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    /// Whether the socket was full at the last attempt.
    pub(super) fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// Offers the refused packets again, and returns whether the socket may take others.
    pub(super) fn unblock(&mut self, socket: &Socket) -> bool {
        !self.is_blocked || self.flush(socket)
    }

    /// Queues what quinn wrote to the buffer, or drops it if the socket is still full. Connections write only while the
    /// writer is not blocked, so only an answer to a new peer can be dropped, and that peer tries again.
    pub(super) fn write(&mut self, socket: &Socket, transmit: Transmit) {
        if !self.unblock(socket) {
            return self.buffer.clear();
        }
        self.queued_packets += packet_count(&transmit);
        let buffer = mem::replace(&mut self.buffer, self.spare.pop().unwrap_or_default());
        self.queue.push(Outgoing { transmit, buffer });
        if self.queued_packets >= WRITE_BATCH {
            self.flush(socket);
        }
    }

    /// Sends the queue, and returns whether the socket had room for all of it.
    pub(super) fn flush(&mut self, socket: &Socket) -> bool {
        let mut done = 0;
        while let Some(next) = self.queue.get(done) {
            match socket.send(&self.queue[done..]) {
                Ok(count) => (done, self.has_sent) = (done + count, true),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) => {
                    tracing::debug!(%error, to = %next.transmit.destination, "a packet was not sent");
                    (done, self.error) = (done + 1, Some(error));
                }
            }
        }
        for Outgoing { transmit, mut buffer } in self.queue.drain(..done) {
            self.queued_packets -= packet_count(&transmit);
            buffer.clear();
            if self.spare.len() < WRITE_BATCH {
                self.spare.push(buffer);
            }
        }
        self.is_blocked = !self.queue.is_empty();
        !self.is_blocked
    }

    /// Takes over the packets that the socket has refused to `other`.
    #[cfg(feature = "parallel")]
    pub(super) fn take_refused(&mut self, other: &mut Self) {
        self.queue.append(&mut other.queue);
        self.queued_packets += mem::take(&mut other.queued_packets);
        self.is_blocked |= mem::take(&mut other.is_blocked);
    }

    /// The system's last error in sending, if nothing has ever been sent. Later errors are outages, which may end.
    pub(super) fn error(&self) -> Option<&io::Error> {
        self.error.as_ref().filter(|_| !self.has_sent)
    }
}
