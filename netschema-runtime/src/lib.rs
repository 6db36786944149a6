//! Replicates a multiplayer game's state and calls from generated tables.
//!
//! A game declares its states and calls, in a schema file (see [`include_schema!`]) or with derives. A [`Server`] then
//! holds objects made of those states, and each [`Client`] reads a copy of the ones that it may see.
//!
//! # A first game
//!
//! Apart from recordings and metrics, neither end starts a thread or reads a clock. In each tick the game calls `receive`, polls the events, does its work
//! and calls `send`. Here both ends are in one process, as for a player who hosts.
//!
//! ```
//! # #[cfg(feature = "derive")]
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use std::time::{Duration, Instant};
//!
//! use netschema_runtime::transport::memory;
//! use netschema_runtime::{Client, ClientConfig, ClientEvent, Server, ServerConfig, ServerEvent};
//! use game::{Game, GameServerRpc, Hero, Jump};
//!
//! mod game {
//!     use netschema_runtime::{Replicated, Rpc};
//!
//!     #[derive(Replicated, Clone, Debug, Default, PartialEq)]
//!     pub struct Hero {
//!         #[net(range = 0.0..=100.0, step = 0.25)]
//!         pub height: f32,
//!     }
//!
//!     #[derive(Rpc, Clone, Debug)]
//!     #[net(to = server, reliable)]
//!     pub struct Jump;
//!
//!     netschema_runtime::protocol! {
//!         pub Game { states: [Hero], rpcs: [Jump] }
//!     }
//! }
//!
//! let (server_end, client_end) = memory::pair();
//! let mut server = Server::<Game>::new(ServerConfig::new().tick_rate(50));
//! server.listen(server_end)?;
//! let mut client = Client::<Game>::connect(client_end, ClientConfig::new());
//!
//! let mut now = Instant::now();
//! for _ in 0..20 {
//!     now += Duration::from_millis(20);
//!
//!     // The server gives each player a hero, and decides what a jump does.
//!     server.receive(now);
//!     while let Some(event) = server.poll_event() {
//!         match event {
//!             ServerEvent::Joined { client, .. } => {
//!                 let id = server.spawn(&(Hero::default(),))?;
//!                 server.set_owner(id, Some(client))?;
//!             }
//!             ServerEvent::Rpc(GameServerRpc::Jump(call)) => server.set(call.target, &Hero { height: 1.3 })?,
//!             _ => {}
//!         }
//!     }
//!     server.send(now);
//!
//!     // The client jumps as soon as its hero arrives.
//!     client.receive(now);
//!     while let Some(event) = client.poll_event() {
//!         if let ClientEvent::Spawned { id, .. } = event {
//!             Jump.send(&mut client, id)?;
//!         }
//!     }
//!     client.send(now);
//! }
//!
//! // Values are quantized to their step.
//! let (_, hero) = client.iter::<Hero>().next().ok_or("no hero")?;
//! assert_eq!(hero.height, 1.25);
//! # Ok(())
//! # }
//! # #[cfg(not(feature = "derive"))]
//! # fn main() {}
//! ```
//!
//! Under any loss or reordering, a client's copy of an object is what the server had in one tick, never goes back in
//! time, and ends up equal to the server's. A reliable call runs once, after the state that was written before it.
//!
//! # Next
//!
//! | To | See |
//! |---|---|
//! | Write a schema, and know what it generates | [`include_schema!`] |
//! | Ask and be answered | [`Call::reply`], [`Answer`] |
//! | Send a player's controls | [`Client::input`], [`Server::input`] |
//! | Play over a network | [`transport`] |
//! | Test on a bad link, with a virtual clock | [`sim`] |
//! | Send each client only what is near it | [`interest`], [`Priorities`], [`Levels`] |
//! | Patch the server, and keep the world | [`ServerConfig::compatible_clients`], [`Server::save`] |
//! | Connect a tool to any game | [`untyped`] |
//! | Hide latency | [`Predicted`], [`Rewind`] |
//!
//! The manual, with a tutorial, is in `docs/` of the source repository.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `derive` | yes | The derives and `protocol!` |
//! | `fs` | yes | `save::replace_file` |
//! | `quic` | yes | The encrypted UDP transport |
//! | `webtransport`, `websocket` | no | `transport::web`: a server's transports for web pages |
//! | `browser` | no | `transport::browser`: a client in a web page, on `wasm32-unknown-unknown` |
//! | `edges` | no | `mirror` and `Server::origin`: one world on several machines. `netschema-nats` turns it on |
//! | `metrics` | no | A server's figures, reported to the `metrics` crate |
//! | `tokio` | no | A [`Ticker`] that waits on tokio's timer |
//! | `parallel` | no | A server's per-client work on rayon |
//! | `record` | no | `recording`, `Server::record`, `Client::record` and `Client::play`: recordings and replays |
//! | `serde` | no | Fields of any serde type, and serde's traits for [`NetId`], [`ClientId`], [`Tick`], [`Token`] and [`LargeArray`] |
//! | `glam`, `mint` | no | Fields of those crates' vectors and quaternions |

mod base;
mod client;
#[cfg(feature = "edges")]
mod edge;
mod net;
mod protocol;
mod replicate;
mod server;
mod value;
mod world;

pub mod interest;
#[cfg(feature = "record")]
pub mod recording;
pub mod sim;

pub use base::ids::{ClientId, NetId, Tick};
pub use base::view_time::ViewTime;
/// The bit reader and writer of [`Codec`] and [`Replicated`].
pub use bitstream_io;
#[cfg(feature = "record")]
pub use client::Replay;
#[cfg(feature = "__bindings")]
#[doc(hidden)]
pub use client::dynamic as __dynamic;
pub use client::untyped;
pub use client::{
    Client, ClientConfig, ClientEvent, Predictable, Predicted, PredictedObjects, PredictedSet, Rollback, Step,
};
#[cfg(feature = "edges")]
pub use edge::mirror;
pub use interest::{Levels, Priorities, Prioritizer};
pub use net::connection::{Bandwidth, DisconnectReason, SeatToken};
pub use net::stats::{ConnectionStats, Expense, Profile};
pub use net::transport;
#[cfg(feature = "derive")]
pub use netschema_derive::{Input, Object, Replicated, Rpc, protocol};
#[doc(inline)]
pub use netschema_layout::{Level, Relevance};
#[doc(inline)]
pub use protocol::Request;
pub use protocol::elements::ElementChange;
#[doc(hidden)]
pub use protocol::generated as __private;
pub use protocol::rpc::{Answer, Call, CallCounts, CallError, CallErrorKind, CallLoad, Caller, Peer, RequestId, Sent};
pub use protocol::visit;
pub use protocol::{Bundle, InputId, InputOf, KindId, Protocol, RpcId, RpcOf, State, StateId};
pub use replicate::input::{InputError, InputStats, TickInput};
#[cfg(not(all(target_arch = "wasm32", target_os = "unknown")))]
pub use server::Ticker;
pub use server::save;
pub use server::{
    Handling, NextCall, OnBehalf, OnLeave, OwnerWrite, Rewind, RewindError, Server, ServerConfig, ServerEvent,
    WriteRefusal, WriteVerdict,
};
pub use value::codec::{
    Codec, DecodeError, DecodeErrorKind, LargeArray, Replicated, Token, ValueError, ValueErrorKind,
};
pub use value::{layout, reflect};
/// The time that `receive` and `send` take. It is `std::time::Instant`, except in a browser, where that type panics.
#[doc(no_inline)]
pub use web_time::Instant;
pub use world::end::EndReason;
pub use world::error::{Error, JoinStage};
pub use world::store::Correction;
