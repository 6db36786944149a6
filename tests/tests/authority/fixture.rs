//! A game in which owners drive their own carts.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{
    ClientEvent, ClientId, Correction, NetId, Object, Replicated, Rpc, Server, ServerConfig, ServerEvent, Token,
};
pub(crate) use netschema_tests::world::{ms, rough};

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Pose {
    #[net(range = -100_000..=100_000)]
    pub x: i32,
    #[net(notify)]
    pub gear: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Load {
    #[net(max = 400_000, notify)]
    pub bytes: Vec<u8>,
    #[net(max = 20)]
    pub label: Token,
}

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Plate {
    #[net(once)]
    pub number: u16,
    pub dirt: u8,
}

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner, audience = others)]
pub(crate) struct Gaze {
    pub yaw: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Health {
    #[net(notify)]
    pub points: u8,
    pub armour: u8,
    #[net(notify, audience = owner)]
    pub fuel: u8,
    #[net(notify, conditional)]
    pub glow: u8,
    #[net(notify, level = foreground)]
    pub dents: u8,
    #[net(notify, max = 20_000)]
    pub log: String,
}

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Drone {
    #[net(infinite, position, interpolate)]
    pub at: [f32; 3],
}

#[derive(Object, Clone, Debug, Default)]
pub(crate) struct Cart {
    pub pose: Pose,
    pub health: Health,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = server, from = any, reliable)]
pub(crate) struct Honk {
    pub x: i32,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = server, unreliable)]
pub(crate) struct Flash {
    pub x: i32,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = all, reliable, out_of_view = drop)]
pub(crate) struct Crash {}

netschema_runtime::protocol! {
    pub(crate) Race { objects: [Cart], states: [Pose, Load, Plate, Gaze, Drone, Health], rpcs: [Honk, Flash, Crash] }
}

/// Alice owns a cart, and Bob watches.
pub(crate) struct Game {
    pub sim: Simulation<Race>,
    pub alice: ClientId,
    pub bob: ClientId,
    pub cart: NetId,
}

impl Game {
    /// On a link that takes three ticks each way and loses nothing.
    pub(crate) fn new() -> Self {
        Self::with(1, slow(), ServerConfig::new())
    }

    pub(crate) fn with(seed: u64, link: Link, config: ServerConfig) -> Self {
        let mut sim = Simulation::with_server(seed, Server::new(config));
        let (alice, bob) = (sim.connect(link).unwrap(), sim.connect(link).unwrap());
        let cart = sim.server().spawn(&Cart::default()).unwrap();
        sim.server().set_owner(cart, Some(alice)).unwrap();
        let mut game = Self { sim, alice, bob, cart };
        game.quiet();
        game
    }

    /// Settles, and discards every event.
    pub(crate) fn quiet(&mut self) {
        self.settle();
        self.events(self.alice);
        self.events(self.bob);
        self.server_events();
    }

    pub(crate) fn settle(&mut self) {
        self.sim.settle().unwrap();
    }

    pub(crate) fn steps(&mut self, count: usize) {
        (0..count).for_each(|_| self.sim.step());
    }

    /// Alice moves the cart.
    pub(crate) fn drive(&mut self, x: i32) {
        self.sim.client(self.alice).set(self.cart, &at(x)).unwrap();
    }

    /// Where the server, Alice and Bob have the cart.
    pub(crate) fn places(&mut self) -> [i32; 3] {
        let [alice, bob] = [self.alice, self.bob].map(|client| self.sim.client(client).get::<Pose>(self.cart));
        [self.sim.server().get(self.cart), alice, bob].map(|pose| pose.unwrap().x)
    }

    pub(crate) fn events(&mut self, client: ClientId) -> Vec<ClientEvent<Race>> {
        std::iter::from_fn(|| self.sim.client(client).poll_event()).collect()
    }

    pub(crate) fn server_events(&mut self) -> Vec<ServerEvent<Race>> {
        std::iter::from_fn(|| self.sim.server().poll_event()).collect()
    }

    /// Takes Alice's events, and gives the corrections among them.
    pub(crate) fn corrections(&mut self) -> Vec<Correction> {
        let cause = |event| if let ClientEvent::Corrected { cause, .. } = event { Some(cause) } else { None };
        self.events(self.alice).into_iter().filter_map(cause).collect()
    }
}

pub(crate) fn slow() -> Link {
    Link::new().latency(ms(90))
}

pub(crate) fn at(x: i32) -> Pose {
    Pose { x, gear: 0 }
}

/// A load that does not compress.
pub(crate) fn noise(seed: u64, len: usize) -> Load {
    let mut rng = fastrand::Rng::with_seed(seed);
    Load { bytes: (0..len).map(|_| rng.u8(..)).collect(), ..Load::default() }
}
