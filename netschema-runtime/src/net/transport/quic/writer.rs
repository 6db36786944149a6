//! Hands packets to a socket, and keeps the ones for which it has no room yet.

use std::io;
use std::mem;

use quinn_proto::Transmit;

use super::socket::Socket;

#[derive(Default)]
pub(super) struct Writer {
    /// Where quinn writes packets. Empty between calls.
    pub(super) buffer: Vec<u8>,
    /// The one batch that the socket has refused. Everything behind it waits in its connection.
    refused: Option<(Transmit, Vec<u8>)>,
    has_sent: bool,
    error: Option<io::Error>,
}

impl Writer {
    pub(super) fn is_blocked(&self) -> bool {
        self.refused.is_some()
    }

    /// Offers the refused batch again, and says whether the socket may take another.
    pub(super) fn unblock(&mut self, socket: &Socket) -> bool {
        if let Some((transmit, bytes)) = self.refused.take() {
            self.offer(socket, transmit, bytes);
        }
        !self.is_blocked()
    }

    /// Sends what quinn wrote to the buffer. A connection first [unblocks](Self::unblock) the writer, so only an answer
    /// to a stranger can be dropped here, and the stranger then asks again.
    pub(super) fn write(&mut self, socket: &Socket, transmit: Transmit) {
        if self.unblock(socket) {
            let bytes = mem::take(&mut self.buffer);
            self.buffer = self.offer(socket, transmit, bytes);
        }
        self.buffer.clear();
    }

    /// Why the system would not send, if it has never sent anything. Later errors are outages, which may end.
    pub(super) fn error(&self) -> Option<&io::Error> {
        self.error.as_ref().filter(|_| !self.has_sent)
    }

    /// Gives `bytes` back for reuse, unless they have to be kept.
    fn offer(&mut self, socket: &Socket, transmit: Transmit, bytes: Vec<u8>) -> Vec<u8> {
        match socket.send(&transmit, &bytes) {
            Ok(()) => self.has_sent = true,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                self.refused = Some((transmit, bytes));
                return Vec::new();
            }
            Err(error) => {
                tracing::debug!(%error, to = %transmit.destination, "a packet was not sent");
                self.error = Some(error);
            }
        }
        bytes
    }
}
