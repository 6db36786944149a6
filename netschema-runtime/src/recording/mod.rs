//! Recordings of a match, tick by tick.
//!
//! [`Server::record`](crate::Server::record) and [`Client::record`](crate::Client::record) write one, and
//! [`Client::play`](crate::Client::play) plays it back. A recording carries its protocol's tables, so a [`Reader`] can read
//! that of any game.
//!
//! ```no_run
//! # use netschema_runtime::{Tick, recording::Reader};
//! let mut reader = Reader::open(std::fs::File::open("match.netrec")?)?;
//! reader.seek(Tick(900))?;
//! for object in reader.objects() {
//!     println!("{} has {:?}", object.id(), object.states());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod capture;
mod chunks;
mod format;
mod frame;
mod index;
mod reader;
mod recorder;
mod scene;
#[doc(hidden)]
pub mod wire_cost;
mod writer;

pub(crate) use capture::{Capture, Sighting};
pub(crate) use frame::Header;
pub use frame::{Frame, RecordedCall, Source, Update};
#[doc(inline)]
pub use netschema_layout::file::FileError;
pub use reader::Reader;
pub(crate) use recorder::Recorder;
pub use recorder::Recording;
pub use scene::{RecordedObject, RecordedState};
