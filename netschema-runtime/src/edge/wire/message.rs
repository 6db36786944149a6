//! The messages on a [`Bus`].

use serde::{Deserialize, Serialize};

use super::encoding::{BAD_VALUE, Bytes, bytes, decode, encode, get_number, put_number};
use super::stream::Segment;
use crate::Tick;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::edge::bus::{Bus, EdgeId};

/// The version of what an origin and its edges say. They are updated together, so any release may raise it.
pub(in crate::edge) const BUS_VERSION: u16 = 2;

/// This is more than any message takes besides its payload.
const HEADER_BYTES: usize = 128;
/// Longer messages would only hold up the messages behind them.
const MAX_PAYLOAD_BYTES: usize = 256 << 10;
/// How many messages are read at a time, so that a flood cannot keep a tick from ending.
pub(in crate::edge) const MAX_MESSAGES: usize = 1 << 16;

/// How much of a stream fits one message.
pub(in crate::edge) fn payload_bytes(bus: &dyn Bus) -> usize {
    bus.max_message_bytes().saturating_sub(HEADER_BYTES).clamp(HEADER_BYTES, MAX_PAYLOAD_BYTES)
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "EdgeId")]
struct EdgeIdDefinition(u64);

/// One of an edge's attempts to connect to its origin. They are numbered upwards, so that a stale one can be ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::edge) struct Attempt {
    #[serde(with = "EdgeIdDefinition")]
    pub edge: EdgeId,
    pub number: u64,
}

/// Names one run of an origin. An origin that restarts reuses ticks and ids, so its frames must be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::edge) struct RunId(pub u64);

/// Names an origin's answer to an [`Attempt`]. A join that arrives twice can get two answers, which must not be mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::edge) struct ConnectionId(pub u64);

/// A piece of one frame of the state stream.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) struct Fragment {
    pub run: RunId,
    pub tick: Tick,
    pub offset: usize,
    pub is_last: bool,
    #[serde(with = "bytes")]
    pub bytes: Bytes,
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) enum BusMessage {
    Join {
        attempt: Attempt,
        version: u16,
        fingerprint: u64,
    },
    /// Refuses a join, and names the origin's version and fingerprint.
    Mismatch {
        attempt: Attempt,
        version: u16,
        fingerprint: u64,
    },
    Segment {
        attempt: Attempt,
        connection: ConnectionId,
        segment: Segment,
    },
    /// The sender has given up on the connection, or does not know it.
    Close {
        attempt: Attempt,
        connection: ConnectionId,
        why: String,
    },
    Fragment(Fragment),
    /// The origin has been dropped.
    Stopped(RunId),
}

impl BusMessage {
    /// The order of the code in which a message's first number is written. That number is 0 for a join, 1 for a mismatch,
    /// and otherwise [`Self::OTHER`].
    const TAG_ORDER: u32 = 2;
    const OTHER: u64 = 6;

    /// A join and a mismatch have the same bits in every wire version, so that two versions can tell each other apart.
    /// The other messages follow a first byte, in postcard's format.
    pub(in crate::edge) fn to_bytes(&self) -> Vec<u8> {
        let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
        if let &(Self::Join { attempt, version, fingerprint } | Self::Mismatch { attempt, version, fingerprint }) = self
        {
            bits.put_golomb(matches!(self, Self::Mismatch { .. }).into(), Self::TAG_ORDER);
            for number in [attempt.edge.0, attempt.number, version.into(), fingerprint] {
                put_number(&mut bits, number);
            }
            bits.write_to(&mut bytes);
        } else {
            bits.put_golomb(Self::OTHER, Self::TAG_ORDER);
            bits.write_to(&mut bytes);
            bytes.extend(encode(self));
        }
        bytes
    }

    pub(in crate::edge) fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let input = &mut BitReader::new(bytes);
        let tag = input.get_golomb(Self::TAG_ORDER)?;
        if tag == Self::OTHER {
            return decode(&bytes[1..]);
        }
        let attempt = Attempt { edge: EdgeId(get_number(input)?), number: get_number(input)? };
        let (version, fingerprint) = (get_number(input)?, get_number(input)?);
        match tag {
            0 => Ok(Self::Join { attempt, version, fingerprint }),
            1 => Ok(Self::Mismatch { attempt, version, fingerprint }),
            _ => Err(BAD_VALUE),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_has_the_bits_of_every_wire_version() {
        // A tag of three bits, and then 2, 3, 1 and 5 in five bits each.
        let bytes = u32::to_le_bytes(0b001 | 0b00101 << 3 | 0b00111 << 8 | 0b00011 << 13 | 0b01011 << 18);
        let join = BusMessage::parse(&bytes).unwrap();
        let attempt = Attempt { edge: EdgeId(2), number: 3 };
        assert!(matches!(join, BusMessage::Join { attempt: read, version: 1, fingerprint: 5 } if read == attempt));
        assert_eq!(join.to_bytes(), bytes[..3]);
    }
}
