//! What travels over a connection. A stream writes frames or reliable messages, reads them, and learns each packet's outcome.

pub(crate) mod call;
pub(crate) mod input;
pub(crate) mod state;
pub(crate) mod token;
pub(crate) mod write;
