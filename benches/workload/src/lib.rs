//! The simulations that netschema and its peers are measured on, and the figures that they report.

mod report;
mod rng;
pub mod rubble;
pub mod siege;
mod world;

pub use report::{Report, Sample, timed};
pub use world::{Object, World};

/// Ticks a second.
pub const TICK_RATE: u32 = 30;

/// Ticks that run between the join and the measurement.
pub const WARMUP_TICKS: usize = 30;

/// For [`View::Tiered`]: how many objects are in each tier, nearest first, and the ticks between their updates. Beyond
/// the first tier, only transforms are sent.
pub const TIERS: [(usize, u32); 3] = [(50, 1), (450, 3), (usize::MAX, 15)];

/// How many ticks old the ranking into [`TIERS`] may be.
pub const RANK_TICKS: u32 = 8;

/// A world and its audience.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// Its name on a command line.
    pub name: &'static str,
    /// How many clients there are. Each one's player is the object of the same index.
    pub clients: usize,
    /// How many objects there are.
    pub objects: usize,
    /// How many of them move, counting from the first.
    pub moving: usize,
    /// The side of the square that they are in.
    pub side_m: f32,
    /// What a client sees.
    pub view: View,
}

/// What a client sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// Every object.
    Everything,
    /// The objects within this many metres of its player, ignoring height.
    Within(f32),
    /// Every object, in the [`TIERS`] of its distance.
    Tiered,
}

impl Workload {
    /// A hundred players who all see each other.
    pub const CROWD: Self =
        Self { name: "crowd", clients: 100, objects: 100, moving: 100, side_m: 100.0, view: View::Everything };

    /// Thousands of moving objects, seen by all.
    pub const SWARM: Self = Self { name: "swarm", objects: 2_000, moving: 2_000, side_m: 200.0, ..Self::CROWD };

    /// A large world, mostly at rest, of which each player sees a little.
    pub const ROYALE: Self = Self {
        name: "royale",
        clients: 100,
        objects: 50_000,
        moving: 5_000,
        side_m: 2000.0,
        view: View::Within(150.0),
    };

    /// The same world, wholly at rest.
    pub const IDLE: Self = Self { name: "idle", moving: 0, ..Self::ROYALE };

    /// Thousands of players who all see each other, the far ones less often. No peer runs it.
    pub const STADIUM: Self =
        Self { name: "stadium", clients: 5_000, objects: 5_000, moving: 5_000, side_m: 300.0, view: View::Tiered };

    /// The same world with other numbers of clients and objects, of which the same share moves.
    #[must_use]
    pub fn resized(self, clients: Option<usize>, objects: Option<usize>) -> Self {
        let clients = clients.unwrap_or(self.clients);
        // A client with a view of its own looks from its player.
        let objects = objects.unwrap_or(self.objects).max(if self.view == View::Everything { 0 } else { clients });
        Self { clients, objects, moving: self.moving * objects / self.objects, ..self }
    }

    /// The workload with this name, among those that peers run.
    pub fn named(name: &str) -> Option<Self> {
        [Self::CROWD, Self::SWARM, Self::ROYALE, Self::IDLE].into_iter().find(|workload| workload.name == name)
    }
}

/// Whether two points on the ground are at most `radius` apart.
#[inline]
pub fn within(a: [f32; 2], b: [f32; 2], radius: f32) -> bool {
    let (dx, dy) = (a[0] - b[0], a[1] - b[1]);
    dx * dx + dy * dy <= radius * radius
}
