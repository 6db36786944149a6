//! Replicates the entities of a Bevy world with netschema.
//!
//! A protocol's states are components. Mark an entity with [`Replicate`] on the server, and clients get an entity that
//! follows it: its states' inserts, changes and removals, its [`Owner`], its `ChildOf` and its despawn. Calls arrive as
//! [`ServerCall`] and [`ClientCall`] messages. A singleton is a resource.
//!
//! ```
//! use bevy_app::{App, PostUpdate, PreUpdate};
//! use bevy_ecs::prelude::*;
//! use netschema_bevy::{NetPlugin, NetWorld, Replicate};
//! use netschema_runtime::{Client, ClientConfig, Replicated, Server, ServerConfig, protocol, transport::memory};
//!
//! #[derive(Component, Replicated)]
//! struct Health {
//!     points: u8,
//! }
//! protocol! { Game { states: [Health] } }
//!
//! let [mut server_app, mut client_app] = [App::new(), App::new()].map(|mut app| {
//!     app.add_plugins(NetPlugin::<Game>::new().tick_in(PreUpdate, PostUpdate));
//!     app
//! });
//! let (near, far) = memory::pair();
//! let mut server = Server::<Game>::new(ServerConfig::new());
//! server.listen(far)?;
//! server_app.world_mut().serve(server);
//! client_app.world_mut().join(Client::<Game>::connect(near, ClientConfig::new()));
//!
//! server_app.world_mut().spawn((Replicate, Health { points: 75 }));
//! for _ in 0..10 {
//!     server_app.update();
//!     client_app.update();
//! }
//! let world = client_app.world_mut();
//! assert_eq!(world.query::<&Health>().single(world)?.points, 75);
//! # Ok::<(), BevyError>(())
//! ```
//!
//! The runtime's whole API stays at hand: a system takes `NonSendMut<Server<P>>` or `NonSendMut<Client<P>>` to make
//! calls, set interest rules or kick. Leave `receive`, `poll_event` and `send` to the plugin, and change an entity's
//! states, owner and parent through its components.

mod client;
mod components;
mod entities;
mod error;
mod messages;
mod net_world;
mod plugin;
mod prediction;
mod protocol;
mod readers;
mod relation;
mod role;
mod schedule;
mod server;
mod singletons;
mod synced;
#[cfg(feature = "transform")]
mod transform;
mod unfiltered;

pub use client::Interpolated;
pub use components::{Ending, InView, Kind, MapKey, Mine, Owner, Predict, Replicate, TornOff, Unsaved};
pub use entities::{NetEntities, NetEntity};
pub use error::{NetError, NetErrorKind};
pub use messages::{ClientCall, NetClientEvent, NetServerEvent, ServerCall};
pub use net_world::NetWorld;
pub use plugin::NetPlugin;
pub use prediction::{
    CurrentStep, PlayerInput, PredictedSpawn, PredictedStates, PredictedStep, PredictionPlugin, RolledBack,
};
pub use protocol::BevyProtocol;
pub use relation::{RefField, RelationPlugin};
pub use role::{Role, is_client, is_server};
pub use schedule::{NetClock, NetSystems};
#[cfg(feature = "transform")]
pub use transform::{NetTransform, TransformReplicationPlugin, TransformState};
