//! What [`Server::save`](crate::Server::save) and [`Server::load`](crate::Server::load) use and return.

mod error;
mod read;
mod record;
#[cfg(feature = "fs")]
mod replace;
mod restore;
mod write;

pub use error::LoadError;
#[doc(inline)]
pub use netschema_layout::compat::Loss;
#[doc(inline)]
pub use netschema_layout::file::FileError;
pub(super) use read::read;
#[cfg(feature = "fs")]
pub use replace::replace_file;
pub use restore::Loaded;
pub(super) use restore::restore;
pub(super) use write::write;
