//! Pairs each tick's frame with its commands, and finds the frames that were lost.
//!
//! Commands come over the reliable stream, so there is a list for every tick. Frames come over the bus alone, so they
//! can be lost, or arrive before their commands.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use web_time::Instant;

use crate::Tick;
use crate::edge::wire::{Bytes, EdgeCommand, Fragment, RunId};

/// How much later than its tick's commands a frame may be before it counts as lost.
const REORDER_TOLERANCE: Duration = Duration::from_millis(20);
/// The memory that a frame takes besides its bytes. Counting it bounds the number of empty frames.
const FRAME_OVERHEAD: usize = 128;

#[derive(Debug, Default)]
struct Frame {
    bytes: Vec<u8>,
    is_whole: bool,
}

#[derive(Debug, Default)]
pub(super) struct TickAssembler {
    /// The origin's run, once the first tick has named it. Until then the frames of any run are kept.
    run: Option<RunId>,
    /// The last tick that was taken.
    taken: Tick,
    /// The commands of each tick after that, with the time that they arrived.
    commands: VecDeque<(Vec<EdgeCommand>, Instant)>,
    /// Every frame up to this tick has arrived or has been asked for.
    checked: Tick,
    frames: BTreeMap<(RunId, Tick), Frame>,
    /// The memory that `frames` take.
    bytes: usize,
}

impl TickAssembler {
    /// Follows `run` from the tick after `tick`.
    pub(super) fn start(&mut self, run: RunId, tick: Tick) {
        (self.run, self.taken, self.checked) = (Some(run), tick, tick);
        self.frames.retain(|&(of, at), _| of == run && at > tick);
        self.bytes = self.frames.values().map(|frame| frame.bytes.len() + FRAME_OVERHEAD).sum();
    }

    pub(super) fn follows(&self, run: RunId) -> bool {
        self.run == Some(run)
    }

    /// How many ticks have their commands here, and have not been taken.
    pub(super) fn lag(&self) -> usize {
        self.commands.len()
    }

    /// Keeps a fragment if it continues its frame, and no more than `max_bytes` are kept already. Any other fragment is
    /// dropped, and its frame is then repaired like a lost one.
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

    /// A repair is kept whatever the limit on memory, since no later tick can run without it.
    pub(super) fn add_repair(&mut self, tick: Tick, frame: Bytes) {
        if let Some(run) = self.run.filter(|_| self.taken < tick && tick <= self.checked) {
            self.remove(run, tick);
            self.add_fragment(&Fragment { run, tick, offset: 0, is_last: true, bytes: frame }, usize::MAX);
        }
    }

    pub(super) fn add_commands(&mut self, commands: Vec<EdgeCommand>, now: Instant) {
        self.commands.push_back((commands, now));
    }

    fn has_frame(&self, tick: Tick) -> bool {
        self.run.and_then(|run| self.frames.get(&(run, tick))).is_some_and(|frame| frame.is_whole)
    }

    fn remove(&mut self, run: RunId, tick: Tick) -> Option<Frame> {
        self.frames.remove(&(run, tick)).inspect(|frame| self.bytes -= frame.bytes.len() + FRAME_OVERHEAD)
    }

    /// The next tick whose frame is lost. Each tick is returned only once, because the repair is reliable.
    pub(super) fn next_gap(&mut self, now: Instant) -> Option<Tick> {
        loop {
            let (_, arrived) = self.commands.get(self.checked.since(self.taken) as usize)?;
            let tick = Tick(self.checked.0 + 1);
            if !self.has_frame(tick) && now < *arrived + REORDER_TOLERANCE {
                return None;
            }
            self.checked = tick;
            if !self.has_frame(tick) {
                return Some(tick);
            }
        }
    }

    /// The next tick's frame and commands, if both are here.
    pub(super) fn take(&mut self) -> Option<(Vec<u8>, Vec<EdgeCommand>)> {
        let tick = Tick(self.taken.0 + 1);
        let run = self.run.filter(|_| self.has_frame(tick))?;
        let (commands, _) = self.commands.pop_front()?;
        (self.taken, self.checked) = (tick, self.checked.max(tick));
        Some((self.remove(run, tick)?.bytes, commands))
    }
}
