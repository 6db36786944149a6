//! The share of recent packets that the link lost, for a connection's statistics and for the input clock.

/// About how many packets each mean covers. Statistics should respond quickly, and the input clock should be steady.
const SHORT_TERM_PACKETS: f32 = 64.0;
const LONG_TERM_PACKETS: f32 = 256.0;

/// The long-term loss assumed for a new connection, so that its first inputs have time to be sent twice.
const FIRST_LOSS: f32 = 0.03;

/// Two running means.
#[derive(Debug)]
pub(super) struct LossRate {
    short_term: f32,
    long_term: f32,
    packets: u64,
    lost: u64,
}

impl Default for LossRate {
    fn default() -> Self {
        Self { short_term: 0.0, long_term: FIRST_LOSS, packets: 0, lost: 0 }
    }
}

impl LossRate {
    /// Records that the peer has missed `lost` of the first `packets`. Neither count ever falls.
    pub(super) fn add(&mut self, packets: u64, lost: u64) {
        debug_assert!(packets >= self.packets && lost >= self.lost);
        let packets = (packets - std::mem::replace(&mut self.packets, packets)) as f32;
        let lost = (lost - std::mem::replace(&mut self.lost, lost)) as f32;
        self.short_term = ((self.short_term * SHORT_TERM_PACKETS + lost) / (SHORT_TERM_PACKETS + packets)).min(1.0);
        self.long_term = ((self.long_term * LONG_TERM_PACKETS + lost) / (LONG_TERM_PACKETS + packets)).min(1.0);
    }

    pub(super) fn short_term(&self) -> f32 {
        self.short_term
    }

    pub(super) fn long_term(&self) -> f32 {
        self.long_term
    }
}
