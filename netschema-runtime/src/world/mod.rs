//! The objects of a world, and the rules that relate them: owners, links and map keys.
//!
//! Nothing here knows about connections or about who sees what. The layers above read what has changed.

pub(crate) mod end;
pub(crate) mod error;
pub(crate) mod hierarchy;
pub(crate) mod interpolation;
pub(crate) mod links;
mod ownership;
pub(crate) mod store;
pub(crate) mod target;
pub(crate) mod tokens;
pub(crate) mod work;
