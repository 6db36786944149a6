//! Quantized values and their encodings.

pub(crate) mod codec;
pub(crate) mod form;
pub(crate) mod heap;
pub mod layout;
pub mod reflect;
pub(crate) mod snapshot;
pub(crate) mod view;
pub(crate) mod wire;
