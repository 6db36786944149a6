//! Owners' writes, from a client to the server.
//!
//! A record holds every state of one object whose newest value the server is not known to have, so what was written
//! together arrives together. It is stamped with the client's round, and travels as a run or, if large, as a reliable message.
//! As with state in the other direction, nothing is queued: a loss makes the object due again.
//!
//! ```text
//! record  = id { 1 state footing covered length row } 0
//! footing = 0 write epoch            coded against the defaults
//!         | ahead span         coded against two acknowledged values, which were written behind the same write epoch
//! covered = one bit for each of the state's switchable fields: whether the write is meant to change it
//! ```
//!
//! A record may race with a correction, a change of owner or the object's end. The server then passes over its rows by
//! their lengths, so it keeps nothing about objects that the client does not own.

mod history;
mod receiver;
mod sender;

pub(crate) use receiver::{ReceivedWrite, WriteReceiver};
pub(crate) use sender::{Write, WriteSender};

use self::history::Base;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::net::connection::SendTick;
use crate::world::store::WriteEpoch;

/// Some of a state's [switchable](crate::protocol::tables::StateTable::switchable) fields, by index.
pub(crate) type FieldSet = smallvec::SmallVec<[u16; 4]>;

const LENGTH_ORDER: u32 = 5;

/// What a state's row is coded against.
#[derive(Clone, Copy, Debug)]
enum Footing {
    First(WriteEpoch),
    On(Base),
}

impl Footing {
    const WRITE_EPOCH_ORDER: u32 = 16;

    fn base(self) -> Option<Base> {
        if let Self::On(base) = self { Some(base) } else { None }
    }

    fn write(self, out: &mut BitWriter, stamp: SendTick) {
        out.put_golomb(self.base().map_or(0, |base| stamp.0 - base.newer.0), 2);
        match self {
            Self::First(write_epoch) => out.put_golomb(write_epoch.0, Self::WRITE_EPOCH_ORDER),
            Self::On(Base { newer, older }) => out.put_golomb(newer.0 - older.0, 1),
        }
    }

    fn read(input: &mut BitReader<'_>, stamp: SendTick) -> Result<Self, Malformed> {
        let before = |round: SendTick, rounds| {
            round.0.checked_sub(rounds).map(SendTick).ok_or(Malformed("a write against one before the connection"))
        };
        Ok(match input.get_golomb(2)? {
            0 => Self::First(WriteEpoch(input.get_golomb(Self::WRITE_EPOCH_ORDER)?)),
            ahead => {
                let newer = before(stamp, ahead)?;
                Self::On(Base { newer, older: before(newer, input.get_golomb(1)?)? })
            }
        })
    }
}
