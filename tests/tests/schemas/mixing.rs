//! Schema types and the game's own types, inside each other.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{Protocol, Replicated};

use self::items::{Item, MAX_STACK};
use self::mixed::{Loot, Mixed, Rarity, SPAWN};

pub mod items {
    netschema_runtime::include_schema!("items");
}

mod mixed {
    netschema_runtime::include_schema!("mixed");
}

#[derive(Replicated, Clone, Copy, Debug, PartialEq)]
pub struct Color(#[net(bits = 5)] u8, #[net(bits = 6)] u8, #[net(bits = 5)] u8);

/// A derived type that holds schema types, which hold a derived type.
#[derive(Replicated, Clone, Debug, PartialEq)]
struct Chest {
    #[net(max = MAX_STACK)]
    contents: Vec<Loot>,
    key: Option<Item>,
    #[net(default = Rarity::Rare)]
    rarity: Rarity,
}

netschema_runtime::protocol! {
    Dungeon { states: [Chest, Loot] }
}

fn loot() -> Loot {
    Loot {
        at: mint::Vector3 { x: 1.25, y: -3.0, z: 64.0 },
        facing: [0.0, 1.0, 0.0, 0.0].into(),
        trail: vec![[0.5, 1.0, -1.5].into()],
        glow: Color(31, 0, 7),
        stripes: vec![None, Some(Color(1, 63, 3))],
        item: Item { id: 4095, count: MAX_STACK },
        rarity: Rarity::Rare,
    }
}

fn replicated<P: Protocol, S: netschema_runtime::State<P> + Clone>(state: &S) -> Option<S> {
    let mut sim = Simulation::<P>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    let id = sim.server().spawn(&(state.clone(),)).unwrap();
    sim.settle().unwrap();
    sim.client(client).get(id)
}

#[test]
fn a_schema_state_holds_the_games_types() {
    assert_eq!(replicated::<Mixed, _>(&loot()), Some(loot()));
    assert_eq!(Loot::default().at, SPAWN.into());
}

#[test]
fn a_derived_protocol_holds_schema_types() {
    let chest = Chest { contents: vec![loot(), Loot::default()], key: Some(Item::default()), rarity: Rarity::Common };
    assert_eq!(replicated::<Dungeon, _>(&chest), Some(chest));
    assert_eq!(replicated::<Dungeon, _>(&loot()), Some(loot()));
    assert_eq!(Chest::wire_default().rarity, Rarity::Rare);
}

#[test]
fn extra_derives_and_attributes_reach_the_type() {
    fn size_of_serializable<T: serde::Serialize>() -> usize {
        size_of::<T>()
    }
    assert_eq!(size_of_serializable::<Rarity>(), 2);
}
