//! The share of recent packets that the link lost, for a connection's statistics.

/// About how many packets the mean is over.
const PACKETS: f32 = 64.0;

/// A running mean.
#[derive(Debug, Default)]
pub(super) struct LossRate {
    mean: f32,
    packets: u64,
    lost: u64,
}

impl LossRate {
    /// Takes in that the peer has missed `lost` of the first `packets`. Neither count ever falls.
    pub(super) fn add(&mut self, packets: u64, lost: u64) {
        let packets = (packets - std::mem::replace(&mut self.packets, packets)) as f32;
        let lost = (lost - std::mem::replace(&mut self.lost, lost)) as f32;
        self.mean = ((self.mean * PACKETS + lost) / (PACKETS + packets)).min(1.0);
    }

    pub(super) fn get(&self) -> f32 {
        self.mean
    }
}
