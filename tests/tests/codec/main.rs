//! Derived types: their quantizers, their bytes, and their way from a server to a client.

mod adapters;
mod awkward;
mod faults;
mod fingerprints;
mod hostile;
mod infinity;
mod long_lists;
mod protocols;
mod quantizers;
mod reflection;
mod refusals;
mod replication;
mod rust_types;
mod serde_fields;
mod shapes;
mod vectors;

use std::fmt::Debug;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientId, NetId, Protocol, Replicated, State};

/// Declares a struct of one field.
macro_rules! single {
    ($name:ident: $ty:ty $(, $($attributes:tt)*)?) => {
        #[derive(netschema_runtime::Replicated, Clone, Debug, PartialEq)]
        struct $name($(#[net($($attributes)*)])? $ty);
    };
}
use single;

fn round_trip<T: Replicated>(value: &T) -> T {
    let bytes = value.encode().unwrap();
    assert!(bytes.len() <= T::DESCRIPTOR.size.bytes());
    T::decode(&bytes).unwrap()
}

/// One object on a server, and one client that sees it.
struct Watched<P: Protocol> {
    sim: Simulation<P>,
    client: ClientId,
    id: NetId,
}

impl<P: Protocol> Watched<P> {
    fn new<S: State<P>>(state: S) -> Self {
        let mut sim = Simulation::new(1);
        let client = sim.connect(Link::new()).unwrap();
        let id = sim.server().spawn(&(state,)).unwrap();
        sim.settle().unwrap();
        Self { sim, client, id }
    }

    fn seen<S: State<P>>(&mut self) -> S {
        self.sim.client(self.client).get(self.id).unwrap()
    }

    /// What the client reads once `state` has been set.
    fn send<S: State<P>>(&mut self, state: &S) -> S {
        self.sim.server().set(self.id, state).unwrap();
        self.sim.settle().unwrap();
        self.seen()
    }

    /// Checks that `state` survives both as a state and written whole.
    #[track_caller]
    fn assert_exact<S: State<P> + Debug + PartialEq>(&mut self, state: &S) {
        assert_eq!(&self.send(state), state);
        assert_eq!(&round_trip(state), state);
    }
}
