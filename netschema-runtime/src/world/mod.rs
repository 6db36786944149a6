//! The objects of a world, and the rules that relate them.

pub(crate) mod error;
pub(crate) mod interpolation;
pub(crate) mod store;
pub(crate) mod target;
