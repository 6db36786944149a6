//! The objects of a world, and the rules that relate them.

pub(crate) mod error;
pub(crate) mod hierarchy;
pub(crate) mod interpolation;
mod ownership;
pub(crate) mod store;
pub(crate) mod target;
pub(crate) mod tokens;
