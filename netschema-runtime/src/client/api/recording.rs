//! The part of a client's API that makes recordings and plays them.

use std::io::{self, Read, Seek, Write};

use web_time::Instant;

use crate::client::replay::Replay;
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent};
use crate::protocol::Protocol;
use crate::recording::{FileError, Reader, Recording};
use crate::{Client, ClientConfig};

/// Recordings and replays.
impl<P: Protocol> Client<P> {
    /// Records the objects, calls and replies that this client receives, and its own writes, from its next packet on.
    ///
    /// # Errors
    ///
    /// The recording's thread could not be started, or this client plays a recording itself.
    pub fn record<W: Write + Send + 'static>(&mut self, writer: W) -> io::Result<Recording<W>> {
        if self.core.is_replaying() {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "a replay cannot be recorded"));
        }
        let (recorders, tables) = self.core.recorders_mut();
        recorders.start(tables, writer)
    }

    /// A client that plays a recording in the place of a server. The game drives it and reads it like any other client, and
    /// [`replay_mut`](Self::replay_mut) has the controls.
    ///
    /// Its [`id`](Self::id) is that of the client or the observer that was recorded, or else
    /// [`ClientId::NONE`](crate::ClientId::NONE). Its inputs and replies are ignored, its calls and writes fail, and its
    /// predictions follow the recording.
    ///
    /// Another build can have made the recording. If that build is incompatible, the first event is a
    /// [`Disconnected`](crate::ClientEvent::Disconnected) that names the difference. Damage that is met later ends the replay
    /// with that event too.
    ///
    /// # Errors
    ///
    /// As for [`Reader::open`].
    pub fn play(source: impl Read + Seek + Send + 'static, config: ClientConfig) -> Result<Self, FileError> {
        let (reader, mut client) = (Reader::open(source)?, Self::connect(NoTransport, config));
        client.core.start_replay(reader);
        Ok(client)
    }

    /// The state of the replay, if this client [plays](Self::play) one that has not ended in a disconnect.
    pub fn replay(&self) -> Option<&Replay> {
        self.core.replay()
    }

    /// The controls of the [replay](Self::replay).
    pub fn replay_mut(&mut self) -> Option<&mut Replay> {
        self.core.replay_mut()
    }
}

/// The transport of a replay.
struct NoTransport;

impl Transport for NoTransport {
    fn receive(&mut self, _: Instant, _: &mut dyn FnMut(TransportEvent<'_>)) {}

    fn capacity(&mut self, _: PeerId) -> Capacity {
        Capacity::NONE
    }

    fn send(&mut self, _: PeerId, _: &[u8]) {}

    fn flush(&mut self, _: Instant) {}

    fn close(&mut self, _: PeerId) {}
}
