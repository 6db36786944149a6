//! The server: it holds the world, keeps the clients' connections, and sets the order of a tick.
//!
//! [`Server`] is a typed facade (`api`) over code that knows only the protocol's tables, so that replication is
//! compiled once and not for each game. That code has two levels:
//!
//! - [`Core`] is the data that everything works on: the store, interest, the client table and the event queue.
//! - [`Parts`] are the jobs that keep data of their own: sessions, call routing, owners' writes and leave rules.
//!
//! `receive` and `tick` run the parts in order. Origins and edges plug in through [`ClusterRole`] alone.

mod api;
mod application;
mod calls;
mod client_step;
mod client_table;
mod client_view;
mod config;
mod connected;
mod core;
mod event;
mod leave;
mod locality;
#[cfg(feature = "metrics")]
mod metrics;
#[cfg(feature = "record")]
mod observer;
mod owner_writes;
mod parts;
mod pool;
mod receive;
#[cfg(feature = "record")]
mod recorders;
mod role;
mod routed_call;
pub mod save;
mod schedule;
mod sessions;
mod settings;
mod sync;
#[cfg(feature = "__testing")]
mod testing;
mod tick;
// A page cannot sleep, and is paced by the browser.
#[cfg(not(all(target_arch = "wasm32", target_os = "unknown")))]
mod ticker;
mod transports;
mod unrounded;
mod validate;
mod write_delay;

pub use api::{OnBehalf, Rewind, RewindError, Server};
pub use calls::{Handling, NextCall};
pub use config::ServerConfig;
pub use event::ServerEvent;
pub use leave::OnLeave;
#[cfg(not(all(target_arch = "wasm32", target_os = "unknown")))]
pub use ticker::Ticker;
pub use validate::{OwnerWrite, WriteRefusal, WriteVerdict};

/// What the code of origins and edges may use of the server.
#[cfg(feature = "edges")]
pub(crate) mod seam {
    pub(crate) use super::application::{Acceptance, Application};
    pub(crate) use super::client_table::{ClientTable, ID_LIMIT};
    pub(crate) use super::connected::{ConnectedClient, Stage};
    pub(crate) use super::core::Core;
    pub(crate) use super::event::Event;
    pub(crate) use super::parts::Parts;
    pub(crate) use super::role::{ClientCommand, ClusterRole, Forwarded};
    pub(crate) use super::routed_call::{RoutedCall, RulesAtCall};
    pub(crate) use super::settings::{ClientSetting, ObjectSetting};
}
