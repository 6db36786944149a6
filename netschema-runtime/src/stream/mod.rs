//! What travels over a connection. A stream writes frames or parcels, reads them, and learns each packet's fate.

pub(crate) mod call;
pub(crate) mod input;
pub(crate) mod state;
pub(crate) mod token;
pub(crate) mod write;
