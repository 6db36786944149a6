//! Holds incoming calls until the calls and the state that they depend on have arrived.

use std::time::Duration;

use rustc_hash::FxHashMap;
use web_time::Instant;

use super::header::{self, Sequencing};
use super::load::{Load, MAX_OPEN_BYTES, MAX_OPEN_CALLS, SEQUENCE_WINDOW};
use super::{Channel, RpcMessage};
use crate::base::bits::{BitReader, Malformed};
use crate::protocol::tables::Tables;
use crate::{NetId, Tick};

/// How long an unreliable call waits for what precedes it before it is dropped.
const MAX_UNRELIABLE_WAIT: Duration = Duration::from_secs(1);

/// An unreliable call this far below the floor is dropped, so that channels with no newer call can be forgotten.
const STALE_DISTANCE: u64 = 1024;

/// Old channels are forgotten each time that this many new ones have been added.
const PRUNE_INTERVAL: usize = 256;

/// More than a correct sender's [`Occupancy`](super::Occupancy) admits. That is its own limit, the heavy callers' part,
/// one call of the largest size beyond each of those, and the small calls of light callers.
const MAX_WAITING_BYTES: usize = 6 * MAX_OPEN_BYTES;

#[derive(Debug)]
struct WaitingCall {
    call: RpcMessage,
    sequencing: Sequencing,
    channel: Option<Channel>,
    /// `None` for a reliable call.
    expires: Option<Instant>,
}

/// The receiving half of the call stream.
#[derive(Debug, Default)]
pub(crate) struct CallReceiver {
    /// The highest [`Sequencing::floor`] that has arrived.
    floor: u64,
    /// By ascending number. The calls are boxed, so that inserting one among thousands moves little.
    waiting: Vec<(u64, Box<WaitingCall>)>,
    /// The load of the waiting unreliable calls, and of the waiting reliable calls.
    load: [Load; 2],
    /// The number of the last call that ran on each channel.
    ran: FxHashMap<Channel, u64>,
    /// The size of `ran` at which its old channels are next removed.
    prune_at: usize,
}

impl CallReceiver {
    /// Reads a call from a frame or a reliable message.
    pub(crate) fn read(&mut self, input: &mut BitReader<'_>, tables: &Tables, now: Instant) -> Result<(), Malformed> {
        const TOO_MANY: Malformed = Malformed("more calls under way than the limit");
        let (call, sequencing) = header::read(input, tables)?;
        let routing = &call.routing(tables);
        self.floor = self.floor.max(sequencing.floor);
        if self.ran.len() >= self.prune_at {
            self.ran.retain(|_, ran| ran.saturating_add(STALE_DISTANCE) >= self.floor);
            self.prune_at = self.ran.len() + PRUNE_INTERVAL;
        }
        if self.ran.len() as u64 > SEQUENCE_WINDOW + STALE_DISTANCE + PRUNE_INTERVAL as u64 {
            return Err(TOO_MANY);
        }
        let Err(place) = self.waiting.binary_search_by_key(&sequencing.number, |&(number, _)| number) else {
            return Err(TOO_MANY);
        };
        let load = &mut self.load[usize::from(routing.reliable)];
        if load.calls >= MAX_OPEN_CALLS || load.bytes >= MAX_WAITING_BYTES {
            // A sender counts its open reliable calls, so only a faulty one has too many. It cannot know how many
            // unreliable calls still wait.
            return if routing.reliable { Err(TOO_MANY) } else { Ok(()) };
        }
        *load += Load::of(call.args.len());
        let (channel, expires) = (Channel::of(&call, routing), (!routing.reliable).then(|| now + MAX_UNRELIABLE_WAIT));
        self.waiting.insert(place, (sequencing.number, Box::new(WaitingCall { call, sequencing, channel, expires })));
        Ok(())
    }

    /// Passes the calls that are ready to `run`, in order. `has_reached` says whether a target has arrived as of a
    /// tick.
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
        // One pass is enough, because a call waits only for calls with lower numbers.
        self.waiting.retain(|&(number, ref waiting)| {
            let WaitingCall { call, sequencing, channel, expires } = &**waiting;
            let ran = channel.and_then(|channel| self.ran.get(&channel).copied());
            let overtaken =
                channel.is_some() && (ran > Some(number) || number.saturating_add(STALE_DISTANCE) < self.floor);
            let dropped = expires.is_some_and(|expires| overtaken || now > expires);
            let ready = sequencing.after.is_none_or(|after| after < self.floor || ran >= Some(after))
                && sequencing.needs.is_none_or(|tick| has_reached(call.info.target, tick));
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
