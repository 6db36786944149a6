//! The messages that take a connection from a greeting to a joined client.
//!
//! The client says `Hello`. If the fingerprints agree and the game accepts it, the server answers `Welcome`, and sends
//! state once that is acknowledged. If they differ, the server asks for the client's `Manifest`, to name the difference.

use std::io;

use bitstream_io::{ByteRead, ByteReader, LittleEndian};

use super::{Outbox, ParcelId, Topic};
use crate::layout::Fingerprint;
use crate::wire::Malformed;
use crate::{ClientId, Tick};

/// The largest credentials that a client may present.
pub(crate) const MAX_CREDENTIALS_BYTES: usize = 16 << 10;

/// The largest message: a manifest of some 50,000 fields.
pub(crate) const MAX_MESSAGE_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Message<'a> {
    Hello {
        fingerprint: Fingerprint,
        credentials: &'a [u8],
    },
    ManifestWanted,
    Manifest(&'a [u8]),
    /// `epoch` is the server's tick in round 0.
    Welcome {
        client: ClientId,
        epoch: Tick,
        tick_rate: u32,
    },
    /// So many objects were in view on joining.
    Syncing {
        objects: u32,
    },
    /// Everything that was in view on joining has arrived.
    Synced {
        tick: Tick,
    },
}

impl<'a> Message<'a> {
    pub(crate) fn post(&self, outbox: &mut Outbox) -> ParcelId {
        let bytes = match *self {
            Self::Hello { fingerprint, credentials } => {
                [&[0], &fingerprint.to_bits().to_le_bytes()[..], credentials].concat()
            }
            Self::ManifestWanted => vec![1],
            Self::Manifest(manifest) => [&[2], manifest].concat(),
            Self::Welcome { client, epoch, tick_rate } => {
                [&[3][..], &client.0.to_le_bytes(), &epoch.0.to_le_bytes(), &tick_rate.to_le_bytes()].concat()
            }
            Self::Syncing { objects } => [&[5][..], &objects.to_le_bytes()].concat(),
            Self::Synced { tick } => [&[4][..], &tick.0.to_le_bytes()].concat(),
        };
        outbox.push(Topic::Control, bytes)
    }

    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::read(ByteReader::endian(bytes, LittleEndian)).map_err(|_| Malformed("an unreadable handshake message"))
    }

    fn read(mut input: ByteReader<&'a [u8], LittleEndian>) -> io::Result<Self> {
        Ok(match input.read::<u8>()? {
            0 => Self::Hello { fingerprint: Fingerprint::from_bits(input.read()?), credentials: input.into_reader() },
            1 => Self::ManifestWanted,
            2 => Self::Manifest(input.into_reader()),
            3 => {
                Self::Welcome { client: ClientId(input.read()?), epoch: Tick(input.read()?), tick_rate: input.read()? }
            }
            4 => Self::Synced { tick: Tick(input.read()?) },
            5 => Self::Syncing { objects: input.read()? },
            _ => return Err(io::ErrorKind::InvalidData.into()),
        })
    }
}
