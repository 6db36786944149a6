//! Holds incoming calls until it is their turn.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::header::{self, Order};
use super::{Channel, Load, MAX_LEAD, MAX_OPEN_BYTES, MAX_OPEN_CALLS, RpcMessage};
use crate::base::bits::{BitReader, Malformed};
use crate::protocol::tables::Tables;
use crate::{NetId, Tick};

/// How long an unreliable call waits for what precedes it.
const PATIENCE: Duration = Duration::from_secs(1);

/// An unreliable call this far below the floor is dropped, so that channels with nothing newer can be forgotten.
const MEMORY: u64 = 1024;

/// More than a sender's [`Occupancy`](super::Occupancy) admits: its own limit and the heavy callers' part, each passed by
/// one call of the largest size, and the small calls of light callers.
const MAX_WAITING_BYTES: usize = 6 * MAX_OPEN_BYTES;

#[derive(Debug)]
struct Waiting {
    call: RpcMessage,
    order: Order,
    channel: Option<Channel>,
    /// `None` for a reliable call.
    expires: Option<Instant>,
}

#[derive(Debug, Default)]
pub(crate) struct CallReceiver {
    floor: u64,
    waiting: BTreeMap<u64, Waiting>,
    /// Of the unreliable and of the reliable calls that wait.
    load: [Load; 2],
    /// The number of the last call that ran on each channel.
    ran: FxHashMap<Channel, u64>,
    /// `ran` is cleared of old channels at this size.
    prune_at: usize,
}

impl CallReceiver {
    /// Takes in a call, from a frame or a reliable message.
    pub(crate) fn read(&mut self, input: &mut BitReader<'_>, tables: &Tables, now: Instant) -> Result<(), Malformed> {
        const TOO_MANY: Malformed = Malformed("more calls under way than the limit");
        let (call, order) = header::read(input, tables)?;
        let routing = &call.routing(tables);
        self.floor = self.floor.max(order.floor);
        if self.ran.len() >= self.prune_at {
            self.ran.retain(|_, ran| ran.saturating_add(MEMORY) >= self.floor);
            self.prune_at = self.ran.len() + 256;
        }
        if self.ran.len() as u64 > MAX_LEAD + MEMORY + 256 || self.waiting.contains_key(&order.number) {
            return Err(TOO_MANY);
        }
        let load = &mut self.load[usize::from(routing.reliable)];
        if load.calls >= MAX_OPEN_CALLS || load.bytes >= MAX_WAITING_BYTES {
            return if routing.reliable { Err(TOO_MANY) } else { Ok(()) };
        }
        *load += Load::of(call.args.len());
        let (channel, expires) = (Channel::of(&call, routing), (!routing.reliable).then(|| now + PATIENCE));
        self.waiting.insert(order.number, Waiting { call, order, channel, expires });
        Ok(())
    }

    /// Hands over the calls whose turn has come. `has_reached` tells whether a target is here as of a tick.
    #[inline]
    pub(crate) fn release(
        &mut self,
        now: Instant,
        has_reached: impl Fn(NetId, Tick) -> bool,
        mut run: impl FnMut(RpcMessage),
    ) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.retain(|&number, Waiting { call, order, channel, expires }| {
            let ran = channel.and_then(|channel| self.ran.get(&channel).copied());
            let overtaken = channel.is_some() && (ran > Some(number) || number.saturating_add(MEMORY) < self.floor);
            let dropped = expires.is_some_and(|expires| overtaken || now > expires);
            let ready = order.after.is_none_or(|after| after < self.floor || ran >= Some(after))
                && order.needs.is_none_or(|tick| has_reached(call.info.target, tick));
            if !dropped && !ready {
                return true;
            }
            self.load[usize::from(expires.is_none())] -= Load::of(call.args.len());
            if !dropped {
                self.ran.extend(channel.map(|channel| (channel, number)));
                run(call.clone());
            }
            false
        });
    }
}
