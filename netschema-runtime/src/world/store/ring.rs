//! Rows of one width, each stamped with a tick, in one allocation.

use crate::Tick;
use crate::base::prefetch::prefetch;

/// A row's tick takes the words before its lanes.
const STAMP: usize = 2;

/// A ring buffer that is never empty. Ticks rise from the oldest row to the newest, and a row's *age* is the number of
/// rows after it.
#[derive(Clone, Debug)]
pub(super) struct Ring {
    words: Box<[u32]>,
    stride: u32,
    /// A power of two, so that an index wraps with a mask.
    capacity: u16,
    len: u16,
    newest: u16,
}

impl Ring {
    pub(super) fn new(tick: Tick, lanes: &[u32]) -> Self {
        let words: Box<[u32]> = [&stamp(tick), lanes].concat().into();
        Self { stride: words.len() as u32, words, capacity: 1, len: 1, newest: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        usize::from(self.len)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.words)
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len == self.capacity
    }

    #[inline]
    fn start(&self, age: usize) -> usize {
        (usize::from(self.newest).wrapping_sub(age) & usize::from(self.capacity - 1)) * self.stride as usize
    }

    #[inline]
    pub(super) fn tick(&self, age: usize) -> Tick {
        let words = &self.words[self.start(age)..][..STAMP];
        Tick(u64::from(words[0]) | u64::from(words[1]) << 32)
    }

    #[inline]
    pub(super) fn lanes(&self, age: usize) -> &[u32] {
        &self.words[self.start(age)..][STAMP..self.stride as usize]
    }

    #[inline]
    pub(super) fn newest_mut(&mut self) -> &mut [u32] {
        let start = self.start(0);
        &mut self.words[start..][STAMP..self.stride as usize]
    }

    /// The age of the newest row that is no later than `tick`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn age_as_of(&self, tick: Tick) -> Option<usize> {
        // There is at most one row for each tick, so the answer is no older than this guess. For an object that changes
        // in every tick, the guess is right.
        let mut age = self.tick(0).since(tick).min(u64::from(self.len - 1)) as usize;
        if self.tick(age) > tick {
            return None;
        }
        while age > 0 && self.tick(age - 1) <= tick {
            age -= 1;
        }
        Some(age)
    }

    /// The lanes of the newest row, and of the rows that held at each of `ticks`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn newest_and_as_of(&self, ticks: [Tick; 2]) -> Option<[&[u32]; 3]> {
        let (newest_tick, newest) = self.row(0);
        Some([newest, self.lanes_as_of(ticks[0], newest_tick)?, self.lanes_as_of(ticks[1], newest_tick)?])
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn lanes_as_of(&self, tick: Tick, newest: Tick) -> Option<&[u32]> {
        // An object that changes in every tick needs no search.
        match self.row(newest.since(tick).min(u64::from(self.len - 1)) as usize) {
            (guess, lanes) if guess == tick => Some(lanes),
            _ => Some(self.lanes(self.age_as_of(tick)?)),
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn row(&self, age: usize) -> (Tick, &[u32]) {
        let start = self.start(age);
        let [low, high, lanes @ ..] = &self.words[start..start + self.stride as usize] else { unreachable!() };
        (Tick(u64::from(*low) | u64::from(*high) << 32), lanes)
    }

    /// [Prefetches](crate::base::prefetch) the newest row, and the two rows that are likely to be `ticks` older.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn prefetch(&self, ticks: [u64; 2]) {
        for ticks in [0, ticks[0], ticks[1]] {
            // The first and the last word cover a row of up to a cache line, as most rows are, without a loop. In a
            // longer row, the processor sees for itself that the lanes are read in order.
            let start = self.start(ticks.min(u64::from(self.len - 1)) as usize);
            if let Some([first, .., last]) = self.words.get(start..start + self.stride as usize) {
                prefetch(first);
                prefetch(last);
            }
        }
    }

    /// Adds a copy of the newest row.
    #[inline]
    pub(super) fn push(&mut self, tick: Tick) {
        if self.is_full() {
            self.resize(2 * self.capacity);
        }
        let from = self.start(0);
        self.newest = (self.newest + 1) & (self.capacity - 1);
        self.len += 1;
        let to = self.start(0);
        self.words.copy_within(from..from + self.stride as usize, to);
        self.restamp(tick);
    }

    /// Moves the newest row to a later tick.
    #[inline]
    pub(super) fn restamp(&mut self, tick: Tick) {
        let start = self.start(0);
        self.words[start..start + STAMP].copy_from_slice(&stamp(tick));
    }

    /// Keeps the `len` newest rows, at least one.
    #[inline]
    pub(super) fn truncate(&mut self, len: usize) {
        self.len = len.clamp(1, self.len()) as u16;
    }

    pub(super) fn shrink_to_fit(&mut self) {
        if self.len.next_power_of_two() < self.capacity {
            self.resize(self.len.next_power_of_two());
        }
    }

    #[cold]
    fn resize(&mut self, capacity: u16) {
        let stride = self.stride as usize;
        let mut words = Vec::with_capacity(usize::from(capacity) * stride);
        for age in (0..self.len()).rev() {
            words.extend_from_slice(&self.words[self.start(age)..][..stride]);
        }
        words.resize(usize::from(capacity) * stride, 0);
        *self = Self { words: words.into(), capacity, newest: self.len - 1, ..*self };
    }
}

#[inline]
fn stamp(tick: Tick) -> [u32; STAMP] {
    [tick.0 as u32, (tick.0 >> 32) as u32]
}
