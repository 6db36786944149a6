//! The methods of [`Server`] that record a match.

use std::io::{self, Write};

use super::server::Server;
use crate::ClientId;
use crate::protocol::Protocol;
use crate::recording::Recording;

/// Recordings. A server can make several at once, and a slow writer never holds up a tick.
impl<P: Protocol> Server<P> {
    /// Records every object, field and call from this tick on, whichever clients may see it. Give players only
    /// [an observer's recording](Self::record_observer).
    ///
    /// # Errors
    ///
    /// The recording's thread could not be started.
    pub fn record<W: Write + Send + 'static>(&mut self, writer: W) -> io::Result<Recording<W>> {
        self.parts.recorders.start(&mut self.core, &mut self.parts.router.delivery, None, writer)
    }

    /// Records only what an observer may see, and returns that observer's id with the recording.
    ///
    /// An observer is like a client that has just joined, and whose viewpoint sees infinitely far. Use its id to choose what
    /// it sees: with [`set_client_audience`](Self::set_client_audience), [`set_viewpoints`](Self::set_viewpoints),
    /// [`set_visible`](Self::set_visible) and the rules of the interest handlers. It raises no event, takes no player's
    /// place, and is gone when the recording ends.
    ///
    /// # Errors
    ///
    /// The recording's thread could not be started.
    pub fn record_observer<W: Write + Send + 'static>(&mut self, writer: W) -> io::Result<(Recording<W>, ClientId)> {
        let id = self
            .core
            .role
            .next_client_id(&mut self.core.clients)
            .expect("only an edge can lack ids, and it lends no server");
        Ok((self.parts.recorders.start(&mut self.core, &mut self.parts.router.delivery, Some(id), writer)?, id))
    }
}
