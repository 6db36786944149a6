//! Numbers to integers and back.
//!
//! Only operations that IEEE 754 defines exactly are used, so every platform gets the same integers.

mod direction;
mod float;
mod grid;
mod int;
mod math;
mod quantized;
mod rotation;

pub use direction::Direction;
pub use float::{Float, Precision};
pub use grid::Grid;
pub use int::{Int, IntKind};
pub(crate) use math::unit_default;
pub use quantized::{FaultKind, Quantized};
pub use rotation::Rotation;
