//! The reliable messages that take a new connection to a joined client.
//!
//! The client sends `Hello`. If the fingerprints agree and the game accepts the client, the server answers `Welcome`.
//! It sends state only once that is acknowledged, because the client needs the welcome to read a packet's tick. If the
//! fingerprints differ, the server asks for the client's `Manifest`, so that it can name the difference.
//!
//! A server that admits compatible clients instead adds its description to the welcome of a client of another build. That
//! client decides whether it can play, and from then on uses the server's tables. The server therefore never parses a
//! stranger's tables, and shows its own only to a client that it has accepted.

use std::io;
use std::sync::Arc;

use bitstream_io::{ByteRead, ByteReader, LittleEndian};

use super::reliable::Payload;
use super::{MessageId, Outbox, Quota, StreamId};
use crate::base::bits::{BitWriter, Malformed};
use crate::value::layout::Fingerprint;
use crate::value::layout::limits::MAX_DESCRIPTION_BYTES;
use crate::{ClientId, Tick};

/// The largest credentials that a client may present.
pub(crate) const MAX_CREDENTIALS_BYTES: usize = 16 << 10;

/// The largest manifest, which is enough for about 50,000 fields.
const MAX_MANIFEST_BYTES: usize = 1 << 20;

/// A peer that has not joined may send one message at a time. A hello is the largest, unless a manifest was requested.
pub(crate) const HELLO: Quota = Quota::single(2 + size_of::<u64>() + MAX_CREDENTIALS_BYTES);
pub(crate) const MANIFEST: Quota = Quota::single(1 + MAX_MANIFEST_BYTES);

/// What a server may send before its client is welcomed.
pub(crate) const WELCOME: Quota = Quota::single(64 + MAX_DESCRIPTION_BYTES);

/// The latest tick at which a client may be welcomed. No server runs for so long, and counting on from here cannot
/// overflow.
const MAX_EPOCH: Tick = Tick(1 << 52);

/// A client shows an object later by the period of its updates, but by no more than this many seconds. The server must
/// know the same bound, because it keeps enough history to rewind to what a client showed.
pub(crate) const MAX_PERIOD_SECONDS: u32 = 4;

/// What a client must know of the server's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ServerParameters {
    pub tick_rate: u32,
    /// The ticks between two updates at each level.
    pub periods: [u32; 3],
    pub inputs_only: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Message<'a> {
    Hello {
        fingerprint: Fingerprint,
        /// The server needs this to work out what the client draws.
        render_margin: u8,
        credentials: &'a [u8],
    },
    ManifestWanted,
    Manifest(&'a [u8]),
    /// `epoch` is the server's tick at the connection's send tick 0.
    Welcome {
        client: ClientId,
        epoch: Tick,
        parameters: ServerParameters,
        /// The server's tables, or nothing if the client has the same fingerprint.
        description: &'a [u8],
    },
    /// The number of objects that were in view on joining, for the client's progress bar.
    Syncing {
        objects: u32,
    },
    /// Everything that was in view on joining has arrived.
    Synced {
        tick: Tick,
    },
}

impl<'a> Message<'a> {
    /// Queues the message for sending.
    pub(crate) fn post(&self, outbox: &mut Outbox) -> MessageId {
        outbox.push(StreamId::Handshake, self.to_bytes())
    }

    /// Queues the message followed by bytes that many connections share, such as the description in a welcome.
    pub(crate) fn post_with(&self, shared: Arc<[u8]>, outbox: &mut Outbox) -> MessageId {
        let mut own = BitWriter::default();
        own.put_bytes(&self.to_bytes());
        outbox.push(StreamId::Handshake, Payload::new(&own, shared))
    }

    fn to_bytes(&self) -> Vec<u8> {
        match *self {
            Self::Hello { fingerprint, render_margin, credentials } => {
                [&[0], &fingerprint.to_bits().to_le_bytes()[..], &[render_margin], credentials].concat()
            }
            Self::ManifestWanted => vec![1],
            Self::Manifest(manifest) => [&[2], manifest].concat(),
            Self::Welcome {
                client,
                epoch,
                parameters: ServerParameters { tick_rate, periods: [near, mid, far], inputs_only },
                description,
            } => {
                let numbers = [client.0, tick_rate, near, mid, far].map(u32::to_le_bytes);
                [&[3][..], &epoch.0.to_le_bytes(), numbers.as_flattened(), &[inputs_only.into()], description].concat()
            }
            Self::Syncing { objects } => [&[5][..], &objects.to_le_bytes()].concat(),
            Self::Synced { tick } => [&[4][..], &tick.0.to_le_bytes()].concat(),
        }
    }

    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::read(ByteReader::endian(bytes, LittleEndian)).map_err(|_| Malformed("an unreadable handshake message"))
    }

    fn read(mut input: ByteReader<&'a [u8], LittleEndian>) -> io::Result<Self> {
        Ok(match input.read::<u8>()? {
            0 => {
                let (fingerprint, render_margin) = (Fingerprint::from_bits(input.read()?), input.read()?);
                Self::Hello { fingerprint, render_margin, credentials: input.into_reader() }
            }
            1 => Self::ManifestWanted,
            2 => Self::Manifest(input.into_reader()),
            3 => {
                let (epoch, client, tick_rate) = (Tick(input.read()?), ClientId(input.read()?), input.read()?);
                if epoch > MAX_EPOCH || client == ClientId::NONE {
                    return Err(io::ErrorKind::InvalidData.into());
                }
                let periods = [input.read()?, input.read()?, input.read()?];
                Self::Welcome {
                    client,
                    epoch,
                    parameters: ServerParameters { tick_rate, periods, inputs_only: input.read::<u8>()? != 0 },
                    description: input.into_reader(),
                }
            }
            4 => Self::Synced { tick: Tick(input.read()?) },
            5 => Self::Syncing { objects: input.read()? },
            _ => return Err(io::ErrorKind::InvalidData.into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_welcome_needs_a_client_and_a_tick_that_can_be_counted_on_from() {
        let is_read = |epoch: u64, client: u32| {
            let parameters = [30u32, 1, 1, 1].map(u32::to_le_bytes);
            Message::parse(
                &[&[3][..], &epoch.to_le_bytes(), &client.to_le_bytes(), parameters.as_flattened(), &[0]].concat(),
            )
            .is_ok()
        };
        assert_eq!([is_read(7, 1), is_read(u64::MAX, 1), is_read(7, 0)], [true, false, false]);
    }
}
