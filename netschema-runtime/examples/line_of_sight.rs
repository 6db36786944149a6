//! A game's own interest handler: what is behind a pillar is not sent, so no cheat can show it.
//!
//! `cargo run -p netschema-runtime --example line_of_sight`

use std::collections::HashSet;
use std::error::Error;

use netschema_runtime::interest::{Axes, InterestHandler, Matches, Proximity, Region, Scene, Viewpoint};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientId, NetId, Replicated};

#[derive(Replicated)]
struct Place {
    #[net(each(range = -1000..=1000), position)]
    at: [i16; 2],
}

netschema_runtime::protocol! { Hall { states: [Place] } }

struct Pillar {
    centre: [f32; 2],
    radius: f32,
}

impl Pillar {
    fn blocks(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let ([x, y], [a, b]) =
            ([to[0] - from[0], to[1] - from[1]], [self.centre[0] - from[0], self.centre[1] - from[1]]);
        let nearest = ((a * x + b * y) / (x * x + y * y).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (a - nearest * x).hypot(b - nearest * y) < self.radius
    }
}

/// Matches a client and each object to which one of its viewpoints has a clear line.
struct LineOfSight {
    pillars: Vec<Pillar>,
    /// The objects that have a position.
    placed: HashSet<NetId>,
}

impl LineOfSight {
    fn is_in_sight(&self, scene: &Scene<'_>, client: ClientId, id: NetId) -> bool {
        let Some(target) = scene.position(id) else { return false };
        let mut eyes = scene.viewpoints(client).iter().filter_map(Viewpoint::position);
        eyes.any(|eye| !self.pillars.iter().any(|pillar| pillar.blocks(eye, target)))
    }
}

impl InterestHandler for LineOfSight {
    // Matches last from tick to tick, so only the pairs of which one has moved are judged.
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for id in scene.moved() {
            let is_placed = scene.position(id).is_some();
            matches.claim(id, is_placed);
            if is_placed {
                self.placed.insert(id);
                scene.clients().for_each(|client| matches.set(client, id, self.is_in_sight(scene, client, id)));
            } else {
                self.placed.remove(&id);
            }
        }
        for client in scene.moved_clients() {
            self.placed.iter().for_each(|&id| matches.set(client, id, self.is_in_sight(scene, client, id)));
        }
        for id in scene.removed() {
            self.placed.remove(id);
        }
    }
}

/// Where a player looks from and where a thief stands, with a pillar at [10, 0], and whether the player is sent the thief.
const SCENES: [([f32; 3], [i16; 2], bool); 5] = [
    ([0.0, 0.0, 0.0], [20, 0], false),
    ([0.0, 0.0, 0.0], [20, 10], true),
    ([0.0, -10.0, 0.0], [20, 10], false),
    ([0.0, 10.0, 0.0], [20, 10], true),
    ([0.0, 10.0, 0.0], [200, 10], false),
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut sim = Simulation::<Hall>::new(1);
    let pillars = vec![Pillar { centre: [10.0, 0.0], radius: 2.0 }];
    sim.server().add_interest(Proximity::new(Axes::Xy, 20.0));
    // As a filter, it narrows down what proximity lets through.
    sim.server().add_interest_filter(LineOfSight { pillars, placed: HashSet::new() });
    let player = sim.connect(Link::new())?;
    let thief = sim.server().spawn(&(Place { at: [0, 0] },))?;

    for (eye, at, expected) in SCENES {
        sim.server().set_viewpoints(player, &[Viewpoint::at(eye).seeing(Region::sphere(60.0))])?;
        sim.server().set(thief, &Place { at })?;
        sim.settle()?;
        println!("from {eye:?}, the thief at {at:?} is {}", sim.server().explain(player, thief)?);
        assert_eq!(sim.client(player).contains(thief), expected);
    }
    Ok(())
}

#[test]
fn the_thief_is_sent_only_while_near_and_in_sight() -> Result<(), Box<dyn Error>> {
    main()
}
