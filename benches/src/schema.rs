//! The generated types, and how they relate to the simulation's values.

use std::f32::consts::{PI, TAU};

use netschema_workload::Object;

netschema_runtime::include_schema!("bench");

/// How far from the origin the schema lets a position be, on each axis.
pub(crate) const EXTENT_M: f32 = 1024.0;

/// Half a step, and a little for `f32`'s own rounding.
const POSITION_ERROR_M: f32 = 0.005 + EXTENT_M * f32::EPSILON;
const YAW_ERROR: f32 = PI / 1024.0 + 1e-5;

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
        let turn = (f64::from(self.yaw) - f64::from(exact.yaw)).rem_euclid(std::f64::consts::TAU) as f32;
        let mut axes = self.position.iter().zip(exact.position);
        turn.min(TAU - turn) <= YAW_ERROR && axes.all(|(held, exact)| (held - exact).abs() <= POSITION_ERROR_M)
    }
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
