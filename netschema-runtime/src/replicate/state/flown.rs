//! The ticks of which state is in flight.

use std::collections::VecDeque;

use crate::Tick;
use crate::base::prefetch::prefetch;
use crate::net::connection::PacketNumber;

/// Each such tick with its last packet, oldest first.
#[derive(Debug, Default)]
pub(super) struct Flown(VecDeque<(PacketNumber, Tick)>);

impl Flown {
    #[inline]
    pub(super) fn note(&mut self, packet: PacketNumber, tick: Tick) {
        match self.0.back_mut() {
            Some((last, known)) if *known == tick => *last = packet,
            _ => self.0.push_back((packet, tick)),
        }
    }

    #[inline]
    pub(super) fn first(&self) -> Option<Tick> {
        self.0.front().map(|&(_, tick)| tick)
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.0.as_slices().0);
    }

    /// Notes that the outcome of every packet up to this one is known.
    #[inline]
    pub(super) fn settle(&mut self, packet: PacketNumber) {
        while self.0.pop_front_if(|&mut (last, _)| last <= packet).is_some() {}
    }
}
