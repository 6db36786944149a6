//! Moving and measuring on the arena's floor.

use crate::clock::TICK_SECONDS;
use crate::schema::{Body, HALF_WIDTH};

impl Body {
    pub(crate) fn anywhere(rng: &mut fastrand::Rng) -> Self {
        Self { position: [(); 2].map(|()| (rng.f32() * 2.0 - 1.0) * HALF_WIDTH), heading: 0.0 }
    }

    pub(crate) fn distance_to(&self, other: &Self) -> f32 {
        (other.position[0] - self.position[0]).hypot(other.position[1] - self.position[1])
    }

    pub(crate) fn heading_to(&self, other: &Self) -> f32 {
        (other.position[1] - self.position[1]).atan2(other.position[0] - self.position[0])
    }

    /// Moves ahead for one tick, as far as the walls allow.
    pub(crate) fn advance(&mut self, metres_per_second: f32) {
        let (sin, cos) = self.heading.sin_cos();
        for (axis, share) in self.position.iter_mut().zip([cos, sin]) {
            *axis = (*axis + share * metres_per_second * TICK_SECONDS).clamp(-HALF_WIDTH, HALF_WIDTH);
        }
    }

    pub(crate) fn is_at_a_wall(&self) -> bool {
        self.position.iter().any(|axis| axis.abs() >= HALF_WIDTH)
    }
}
