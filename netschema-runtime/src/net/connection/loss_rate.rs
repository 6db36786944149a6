//! The share of recent packets that the link lost, for a connection's statistics and for the input clock.

/// About how many packets the two means are over.
const PACKETS: f32 = 64.0;
const LASTING_PACKETS: f32 = 256.0;

/// The lasting loss that is assumed of a new connection.
const FIRST_LOSS: f32 = 0.03;

/// Two running means.
#[derive(Debug)]
pub(super) struct LossRate {
    mean: f32,
    lasting: f32,
    packets: u64,
    lost: u64,
}

impl Default for LossRate {
    fn default() -> Self {
        Self { mean: 0.0, lasting: FIRST_LOSS, packets: 0, lost: 0 }
    }
}

impl LossRate {
    /// Takes in that the peer has missed `lost` of the first `packets`. Neither count ever falls.
    pub(super) fn add(&mut self, packets: u64, lost: u64) {
        let packets = (packets - std::mem::replace(&mut self.packets, packets)) as f32;
        let lost = (lost - std::mem::replace(&mut self.lost, lost)) as f32;
        self.mean = ((self.mean * PACKETS + lost) / (PACKETS + packets)).min(1.0);
        self.lasting = ((self.lasting * LASTING_PACKETS + lost) / (LASTING_PACKETS + packets)).min(1.0);
    }

    pub(super) fn get(&self) -> f32 {
        self.mean
    }

    pub(super) fn lasting(&self) -> f32 {
        self.lasting
    }
}
