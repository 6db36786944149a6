//! The protocols in `schemas/` have the shapes that they claim, and carry values whole.

use netschema_runtime::Replicated;
use netschema_runtime::sim::{Link, Simulation};

pub mod blocks {
    netschema_runtime::include_schema!("blocks");
}

pub mod sandbox {
    netschema_runtime::include_schema!("sandbox");
}

pub mod shooter {
    netschema_runtime::include_schema!("shooter");
}

/// Spawns `$object` and expects its `$state` to reach a client over a lossy link, as `snap` predicts.
macro_rules! assert_arrives {
    ($protocol:ty, $object:ident . $state:ident $(, validating $rpc:ty)?) => {
        let mut sim = Simulation::<$protocol>::new(3);
        $(sim.server().validate_calls::<$rpc>(|_, _| true);)?
        let client = sim.connect(Link::new().loss(0.2)).unwrap();
        let id = sim.server().spawn(&$object).unwrap();
        sim.settle().unwrap();
        $object.$state.snap().unwrap();
        assert_eq!(sim.client(client).get(id), Some($object.$state));
    };
}

#[test]
fn a_rocket_arrives_with_its_trajectory() {
    use shooter::{Class, Curve, Entity, Missile, Path};
    assert_eq!(Entity::DESCRIPTOR.fields().len(), 50);

    let path =
        Path { curve: Curve::Straight, from: [10.1, -20.0, 64.0], velocity: [900.0, 0.0, -3.3], ..Path::default() };
    let mut rocket = Missile { entity: Entity { class: Class::Missile, path, model: 511, ..Entity::default() } };
    assert_arrives!(shooter::Shooter, rocket.entity);
}

#[test]
fn a_creature_arrives_with_its_metadata() {
    use blocks::{BlockPos, Creature, Datum, Stack};
    assert_eq!(BlockPos::DESCRIPTOR.size.bits, 64);

    let sword = Stack { item: "iron_sword".into(), charms: [("sharp".into(), 3)].into(), ..Stack::default() };
    let bed = BlockPos { x: -(1 << 25), z: (1 << 25) - 1, y: -2048 };
    let mut creature = Creature::default();
    creature.metadata.entries =
        [(0, Datum::Text("Bjørn".into())), (7, Datum::Item(Some(sword))), (31, Datum::Block(Some(bed)))].into();
    assert_arrives!(blocks::Blocks, creature.metadata, validating blocks::Dig);
}

#[test]
fn a_tumbling_prop_arrives() {
    use sandbox::{Prop, RigidBody, Velocity};
    let velocity = Some(Velocity { linear: [0.0, -9.81, 0.0], angular: [1.0, 2.0, 3.0] });
    let body = RigidBody { position: [511.9, 3.0, -0.003], rotation: [0.5, -0.5, 0.5, 0.5], velocity };
    let mut prop = Prop { body, ..Prop::default() };
    assert_arrives!(sandbox::Sandbox, prop.body, validating sandbox::Connect);
}
