//! What travels over a connection. A stream writes frames or reliable messages, reads them, and learns each packet's outcome.

pub(crate) mod input;
pub(crate) mod owner_write;
pub(crate) mod rpc;
pub(crate) mod state;
pub(crate) mod token;
