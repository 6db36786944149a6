//! A game's protocol as the runtime sees it: traits, tables, call types and what generated code calls.

mod call_info;
pub(crate) mod elements;
pub mod generated;
pub(crate) mod include;
pub(crate) mod input;
pub(crate) mod loaded;
pub(crate) mod locator;
pub(crate) mod notify;
pub(crate) mod rate;
pub(crate) mod rpc;
pub(crate) mod tables;
pub(crate) mod traits;
pub mod visit;

pub use traits::*;
