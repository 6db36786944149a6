//! The yard's measures.

/// How far from a crate a worker can pick it up, in metres.
pub(crate) const REACH: f32 = 1.5;

/// The pit is in the middle of the yard.
pub(crate) const PIT: [f32; 2] = [0.0, 0.0];

pub(crate) const PIT_RADIUS: f32 = 2.0;

pub(crate) fn distance(from: [f32; 2], to: [f32; 2]) -> f32 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

/// In metres a second, for a worker who carries `kilograms`.
pub(crate) fn speed(kilograms: u8) -> f32 {
    8.0 - f32::from(kilograms) / 12.0
}
