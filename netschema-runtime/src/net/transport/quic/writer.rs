//! Hands packets to a socket, and keeps a batch for which the socket has no room yet.

use std::io;
use std::mem;

use quinn_proto::Transmit;

use super::socket::Socket;

#[derive(Default)]
pub(super) struct Writer {
    /// Empty except between quinn's filling it and [`write`](Self::write).
    buffer: Vec<u8>,
    /// The one batch that the socket has refused. Everything behind it waits in its connection.
    refused: Option<(Transmit, Vec<u8>)>,
    has_sent: bool,
    error: Option<io::Error>,
}

impl Writer {
    /// The buffer for quinn to write the next packets to.
    pub(super) fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.refused.is_some()
    }

    /// Offers the refused batch again, and returns whether the socket may take another.
    pub(super) fn unblock(&mut self, socket: &Socket) -> bool {
        if let Some((transmit, bytes)) = self.refused.take() {
            self.offer(socket, transmit, bytes);
        }
        !self.is_blocked()
    }

    /// Sends what quinn wrote to the buffer, or drops it if the socket is still full. Connections write only after
    /// [`unblock`](Self::unblock) has succeeded, so only an answer to a new peer can be dropped, and that peer tries
    /// again.
    pub(super) fn write(&mut self, socket: &Socket, transmit: Transmit) {
        if self.unblock(socket) {
            let bytes = mem::take(&mut self.buffer);
            self.buffer = self.offer(socket, transmit, bytes);
        }
        self.buffer.clear();
    }

    /// The system's last error in sending, if nothing has ever been sent. Later errors are outages, which may end.
    pub(super) fn error(&self) -> Option<&io::Error> {
        self.error.as_ref().filter(|_| !self.has_sent)
    }

    /// Returns `bytes` for reuse, unless they have to be kept.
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
