//! The reliable messages that take a new connection to a joined client.
//!
//! The client sends `Hello`. If the fingerprints agree and the game accepts the client, the server answers `Welcome`.
//! It sends state only once that is acknowledged, because the client needs the welcome to read a packet's tick. If the
//! fingerprints differ, the server asks for the client's `Manifest`, so that it can name the difference.
//!
//! A server that admits compatible clients instead adds its description to the welcome of a client of another build. That
//! client decides whether it can play, and from then on uses the server's tables. The server therefore never parses a
//! stranger's tables, and shows its own only to a client that it has accepted.
//!
//! After the welcome, `Sync` messages tell the client whether it is held, and how much of the world has arrived.

use std::sync::Arc;
use std::time::Duration;

use super::reliable::Payload;
use super::{MessageId, Outbox, Quota, SeatGrant, SeatToken, StreamId};
use crate::base::bits::{BitWriter, Malformed};
use crate::value::layout::Fingerprint;
use crate::value::layout::limits::MAX_DESCRIPTION_BYTES;
use crate::{ClientId, Tick};

/// The largest credentials that a client may present.
pub(crate) const MAX_CREDENTIALS_BYTES: usize = 16 << 10;

/// The largest manifest, which is enough for about 50,000 fields.
const MAX_MANIFEST_BYTES: usize = 1 << 20;

/// The most bytes that a hello has before its credentials, and that a welcome has before its description.
const MAX_HELLO_FIELDS: usize = 39;
const MAX_WELCOME_FIELDS: usize = 63;

/// A peer that has not joined may send one message at a time. A hello is the largest, unless a manifest was requested.
pub(crate) const HELLO: Quota = Quota::single(MAX_HELLO_FIELDS + MAX_CREDENTIALS_BYTES);
pub(crate) const MANIFEST: Quota = Quota::single(1 + MAX_MANIFEST_BYTES);

/// What a server may send before its client is welcomed.
pub(crate) const WELCOME: Quota = Quota::single(MAX_WELCOME_FIELDS + MAX_DESCRIPTION_BYTES);

/// The latest tick at which a client may be welcomed. No server runs for so long, and counting on from here cannot
/// overflow.
const MAX_EPOCH: Tick = Tick(1 << 52);

/// The highest request id that a welcome may tell a client to count on from, for the same reason.
pub(crate) const MAX_REQUEST_ID: u64 = 1 << 52;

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

/// How much a client will hold. The server needs this to replace one world with another without exceeding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClientLimits {
    pub objects: u32,
    pub bytes: u64,
}

impl Default for ClientLimits {
    fn default() -> Self {
        Self { objects: u32::MAX, bytes: u64::MAX }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hello<'a> {
    pub fingerprint: Fingerprint,
    /// The server needs this to work out what the client draws.
    pub render_margin: u8,
    pub limits: ClientLimits,
    /// The seat that the client is returning to.
    pub token: Option<SeatToken>,
    pub credentials: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Welcome<'a> {
    pub client: ClientId,
    /// The server's tick at the connection's send tick 0.
    pub epoch: Tick,
    pub parameters: ServerParameters,
    /// How long either end may be silent while the client loads.
    pub load_timeout: Duration,
    pub seat: Option<SeatGrant>,
    /// The server's tables, or nothing if the client has the same fingerprint.
    pub description: &'a [u8],
}

/// How far a client has come in receiving its view. Within one round, a greater status is a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SyncStatus {
    Held,
    Receiving { arrived: u32, total: u32 },
    Synced(Tick),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Message<'a> {
    Hello(Hello<'a>),
    ManifestWanted,
    Manifest(&'a [u8]),
    Welcome(Welcome<'a>),
    /// `round` counts the holds so far. Reliable messages are unordered, so the client needs it to ignore old ones.
    Sync {
        round: u32,
        status: SyncStatus,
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
            Self::Hello(Hello { fingerprint, render_margin, limits, token, credentials }) => [
                &[0][..],
                &fingerprint.to_bits().to_le_bytes(),
                &[render_margin],
                &limits.objects.to_le_bytes(),
                &limits.bytes.to_le_bytes(),
                &optional(token.map(|token| token.to_bytes().into())),
                credentials,
            ]
            .concat(),
            Self::ManifestWanted => vec![1],
            Self::Manifest(manifest) => [&[2], manifest].concat(),
            Self::Welcome(Welcome { client, epoch, parameters, load_timeout, seat, description }) => {
                let ServerParameters { tick_rate, periods: [near, mid, far], inputs_only } = parameters;
                let numbers = [client.0, tick_rate, near, mid, far, millis(load_timeout)].map(u32::to_le_bytes);
                let seat = optional(seat.map(|SeatGrant { token, kept_for, last_request }| {
                    [&token.to_bytes()[..], &millis(kept_for).to_le_bytes(), &last_request.to_le_bytes()].concat()
                }));
                [&[3][..], &epoch.0.to_le_bytes(), numbers.as_flattened(), &[inputs_only.into()], &seat, description]
                    .concat()
            }
            Self::Sync { round, status } => {
                let (code, detail) = match status {
                    SyncStatus::Synced(tick) => (4, tick.0.to_le_bytes().into()),
                    SyncStatus::Receiving { arrived, total } => (5, [arrived, total].map(u32::to_le_bytes).concat()),
                    SyncStatus::Held => (6, Vec::new()),
                };
                [&[code][..], &round.to_le_bytes(), &detail].concat()
            }
        }
    }

    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::read(Fields(bytes)).ok_or(Malformed("an unreadable handshake message"))
    }

    fn read(mut input: Fields<'a>) -> Option<Self> {
        Some(match input.u8()? {
            0 => Self::Hello(Hello {
                fingerprint: Fingerprint::from_bits(input.u64()?),
                render_margin: input.u8()?,
                limits: ClientLimits { objects: input.u32()?, bytes: input.u64()? },
                token: if input.u8()? != 0 { Some(SeatToken::from_bytes(input.array()?)) } else { None },
                credentials: input.0,
            }),
            1 => Self::ManifestWanted,
            2 => Self::Manifest(input.0),
            3 => Self::Welcome(Welcome::read(input)?),
            4 => Self::Sync { round: input.u32()?, status: SyncStatus::Synced(Tick(input.u64()?)) },
            5 => Self::Sync {
                round: input.u32()?,
                status: SyncStatus::Receiving { arrived: input.u32()?, total: input.u32()? },
            },
            6 => Self::Sync { round: input.u32()?, status: SyncStatus::Held },
            _ => return None,
        })
    }
}

impl<'a> Welcome<'a> {
    fn read(mut input: Fields<'a>) -> Option<Self> {
        let (epoch, client, tick_rate) = (Tick(input.u64()?), ClientId(input.u32()?), input.u32()?);
        let periods = [input.u32()?, input.u32()?, input.u32()?];
        let load_timeout = Duration::from_millis(input.u32()?.into());
        let parameters = ServerParameters { tick_rate, periods, inputs_only: input.u8()? != 0 };
        let mut seat = None;
        if input.u8()? != 0 {
            let token = SeatToken::from_bytes(input.array()?);
            let kept_for = Duration::from_millis(input.u32()?.into());
            seat = Some(SeatGrant { token, kept_for, last_request: input.u64()? });
        }
        if epoch > MAX_EPOCH || client == ClientId::NONE || seat.is_some_and(|seat| seat.last_request > MAX_REQUEST_ID)
        {
            return None;
        }
        Some(Self { client, epoch, parameters, load_timeout, seat, description: input.0 })
    }
}

/// The unread part of a message. Its numbers are little-endian.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.first_chunk().copied()
    }

    fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }
}

/// A byte that says whether there is a value, and then the value.
fn optional(value: Option<Vec<u8>>) -> Vec<u8> {
    [vec![value.is_some().into()], value.unwrap_or_default()].concat()
}

fn millis(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A game sees few of these fields, so the stored sessions would not notice if two changed places.
    #[test]
    fn the_layout_of_a_hello_and_a_welcome_stays() {
        let (token, limits) = (SeatToken([9; 16]), ClientLimits { objects: 3, bytes: 4 });
        let fingerprint = Fingerprint::from_bits(1);
        let hello = Hello { fingerprint, render_margin: 2, limits, token: Some(token), credentials: b"me" };
        let hello_bytes = [&b"\0\x01\0\0\0\0\0\0\0\x02\x03\0\0\0\x04\0\0\0\0\0\0\0\x01"[..], &token.0, b"me"];

        let welcome = Welcome {
            epoch: Tick(1),
            client: ClientId(2),
            parameters: ServerParameters { tick_rate: 3, periods: [4, 5, 6], inputs_only: true },
            load_timeout: Duration::from_millis(7),
            seat: Some(SeatGrant { token, kept_for: Duration::from_millis(8), last_request: 10 }),
            description: b"it",
        };
        let numbers = [1, 0, 2, 3, 4, 5, 6, 7].map(u32::to_le_bytes);
        let welcome_bytes = [&[3], numbers.as_flattened(), &[1, 1], &token.0, b"\x08\0\0\0\x0a\0\0\0\0\0\0\0it"];

        let messages =
            [(Message::Hello(hello), hello_bytes.concat()), (Message::Welcome(welcome), welcome_bytes.concat())];
        for (message, bytes) in messages {
            assert_eq!(message.to_bytes(), bytes);
            assert_eq!(Message::parse(&bytes), Ok(message));
        }
    }
}
