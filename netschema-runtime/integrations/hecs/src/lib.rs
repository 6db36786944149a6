//! Replicates the entities of a hecs world with netschema.
//!
//! A protocol's states are components. On the server an [`Exporter`] writes the entities that have [`Replicate`] to
//! their objects, and on a client an [`Importer`] keeps an entity for each object in view. The game keeps its own loop,
//! and its own server or client for everything else. A singleton is a component of one entity without `Replicate`.
//!
//! ```
//! use netschema_hecs::{Exporter, Importer, Replicate};
//! use netschema_runtime::sim::{Link, Simulation};
//! use netschema_runtime::{Replicated, protocol};
//!
//! #[derive(Replicated)]
//! struct Health {
//!     points: u8,
//! }
//! protocol! { Game { states: [Health] } }
//!
//! let mut sim = Simulation::<Game>::new(7);
//! let player = sim.connect(Link::new().loss(0.1))?;
//! let (mut world, mut exporter) = (hecs::World::new(), Exporter::new());
//! let (mut replica, mut importer) = (hecs::World::new(), Importer::new());
//!
//! world.spawn((Replicate, Health { points: 75 }));
//! for _ in 0..30 {
//!     exporter.export(&mut world, sim.server())?;
//!     sim.step();
//!     importer.import(&mut replica, sim.client(player));
//! }
//! assert_eq!(replica.query_mut::<&Health>().into_iter().map(|health| health.points).sum::<u8>(), 75);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A host needs no importer: it draws the server's world, and looks up its client's events in [`Exporter::entities`].
//! Its player's writes go through [`Exporter::export_as_owner`].

mod components;
mod entities;
mod error;
mod export;
mod hierarchy;
mod import;
mod parents;
mod sample;
mod saves;
mod singletons;
mod states;

pub use components::{Cached, Ending, Kind, MapKey, Owner, Parent, Replicate, TornOff};
pub use entities::NetEntities;
pub use error::{EntityError, Refusals};
pub use export::Exporter;
pub use import::Importer;
pub use sample::Interpolated;
pub use states::HecsProtocol;
