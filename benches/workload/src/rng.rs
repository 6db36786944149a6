//! SplitMix64. The numbers drawn are part of a workload's definition, so no dependency may change them.

pub(crate) struct Rng(pub(crate) u64);

impl Rng {
    /// Uniform in `0..1`.
    pub(crate) fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut z = self.0;
        z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((z ^ (z >> 31)) >> 40) as f32 / (1 << 24) as f32
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    pub(crate) fn one_in(&mut self, times: f32) -> bool {
        self.unit() < 1.0 / times
    }
}
