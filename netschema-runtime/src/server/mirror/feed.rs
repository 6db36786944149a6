//! Puts the state stream together on an edge, and finds its gaps.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::message::{Fragment, RunId};
use super::record::Order;
use crate::Tick;
use crate::value::wire::Bytes;

/// How long a frame may be later than its tick's orders before it counts as lost.
const PATIENCE: Duration = Duration::from_millis(20);
/// What keeping a frame costs besides its bytes.
const FRAME_OVERHEAD: usize = 128;

#[derive(Debug, Default)]
struct Frame {
    bytes: Vec<u8>,
    is_whole: bool,
}

#[derive(Debug, Default)]
pub(super) struct Feed {
    /// The run that is followed, once the origin has named it.
    run: Option<RunId>,
    /// The last tick that was taken.
    taken: Tick,
    /// For each tick after that, its orders and when they came.
    orders: VecDeque<(Vec<Order>, Instant)>,
    /// Every frame up to this is here or has been asked for.
    checked: Tick,
    frames: BTreeMap<(RunId, Tick), Frame>,
    bytes: usize,
}

impl Feed {
    /// Follows `run` from the tick after `tick`.
    pub(super) fn start(&mut self, run: RunId, tick: Tick) {
        (self.run, self.taken, self.checked) = (Some(run), tick, tick);
        self.frames.retain(|&(of, at), _| of == run && at > tick);
        self.bytes = self.frames.values().map(|frame| frame.bytes.len() + FRAME_OVERHEAD).sum();
    }

    pub(super) fn follows(&self, run: RunId) -> bool {
        self.run == Some(run)
    }

    /// How many ticks have begun to arrive and are not yet taken.
    pub(super) fn lag(&self) -> usize {
        self.orders.len()
    }

    /// Keeps a fragment that follows on from the last, while fewer than `max_bytes` are kept. Any other leaves a gap.
    pub(super) fn add_fragment(&mut self, fragment: &Fragment, max_bytes: usize) {
        if self.run.is_some_and(|run| run != fragment.run || fragment.tick <= self.taken) || self.bytes > max_bytes {
            return;
        }
        let frame = self.frames.entry((fragment.run, fragment.tick)).or_insert_with(|| {
            self.bytes += FRAME_OVERHEAD;
            Frame::default()
        });
        if !frame.is_whole && frame.bytes.len() == fragment.offset {
            frame.bytes.extend_from_slice(&fragment.bytes);
            frame.is_whole = fragment.is_last;
            self.bytes += fragment.bytes.len();
        }
    }

    pub(super) fn add_repair(&mut self, tick: Tick, frame: &Bytes) {
        if let Some(run) = self.run.filter(|_| self.taken < tick && tick <= self.checked) {
            self.remove(run, tick);
            self.add_fragment(&Fragment { run, tick, offset: 0, is_last: true, bytes: frame.clone() }, usize::MAX);
        }
    }

    pub(super) fn add_orders(&mut self, orders: Vec<Order>, now: Instant) {
        self.orders.push_back((orders, now));
    }

    fn has(&self, tick: Tick) -> bool {
        self.run.and_then(|run| self.frames.get(&(run, tick))).is_some_and(|frame| frame.is_whole)
    }

    fn remove(&mut self, run: RunId, tick: Tick) -> Option<Frame> {
        self.frames.remove(&(run, tick)).inspect(|frame| self.bytes -= frame.bytes.len() + FRAME_OVERHEAD)
    }

    /// The next tick whose frame is lost. Each is given once.
    pub(super) fn next_gap(&mut self, now: Instant) -> Option<Tick> {
        loop {
            let (_, since) = self.orders.get(self.checked.since(self.taken) as usize)?;
            let tick = Tick(self.checked.0 + 1);
            if !self.has(tick) && now < *since + PATIENCE {
                return None;
            }
            self.checked = tick;
            if !self.has(tick) {
                return Some(tick);
            }
        }
    }

    /// The next tick's frame and orders, if both are here.
    pub(super) fn take(&mut self) -> Option<(Vec<u8>, Vec<Order>)> {
        let tick = Tick(self.taken.0 + 1);
        let run = self.run.filter(|_| self.has(tick))?;
        let (orders, _) = self.orders.pop_front()?;
        (self.taken, self.checked) = (tick, self.checked.max(tick));
        Some((self.remove(run, tick)?.bytes, orders))
    }
}
