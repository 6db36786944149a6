//! The generated types, and how they relate to the simulation's values.

use std::f32::consts::{PI, TAU};

use netschema_workload::Object;

netschema_runtime::include_schema!("bench");

/// How far from the origin the schema lets a position be, on each axis.
pub(crate) const EXTENT_M: f32 = 1024.0;

impl From<&Object> for Actor {
    fn from(object: &Object) -> Self {
        Self {
            transform: Transform { position: object.position, yaw: object.yaw },
            health: Health { points: object.health },
            stance: Stance { index: object.stance },
        }
    }
}

impl Transform {
    /// Whether this is `exact`, as nearly as the schema can say it.
    pub(crate) fn is_quantized(&self, exact: &Self) -> bool {
        is_quantized((self.position, self.yaw), (exact.position, exact.yaw), EXTENT_M)
    }
}

/// Whether a position to 1 cm and a yaw in 10 bits are the nearest to exact ones, for a position up to `extent_m`.
pub(crate) fn is_quantized(held: ([f32; 3], f32), exact: ([f32; 3], f32), extent_m: f32) -> bool {
    // Half a step, and a little for `f32`'s own rounding.
    let (position_error_m, yaw_error) = (0.005 + extent_m * f32::EPSILON, PI / 1024.0 + 1e-5);
    let turn = (f64::from(held.1) - f64::from(exact.1)).rem_euclid(std::f64::consts::TAU) as f32;
    let mut axes = held.0.iter().zip(exact.0);
    turn.min(TAU - turn) <= yaw_error && axes.all(|(held, exact)| (held - exact).abs() <= position_error_m)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_off_is_noticed() {
        let at = |x, yaw| Transform { position: [x, 0.0, 0.0], yaw };
        assert!(at(1.0, 0.0).is_quantized(&at(1.004, TAU - 0.003)));
        assert!(!at(1.0, 0.0).is_quantized(&at(1.01, 0.0)));
        assert!(!at(1.0, 0.0).is_quantized(&at(1.0, TAU / 1024.0)));
    }
}
