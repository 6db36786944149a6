//! bevy_replicon on the siege, with hand-quantized components. Its one argument is the number of ticks.
//!
//! A player's private gear is an entity of its own, which only that player sees. Finding what is in view is not timed.

use std::collections::HashMap;
use std::f32::consts::TAU;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimePlugin};
use bevy_replicon::{
    prelude::*,
    server::visibility::{client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry},
    shared::{replication::registry::ReplicationRegistry, server_entity_map::ServerEntityMap},
    test_app::{ServerTestAppExt, TestClientEntity},
};
use netschema_workload::siege::{Kind, MARGIN_M, Op, Siege, Thing, VIEW_M, WARMUP_TICKS};
use netschema_workload::{Report, Sample, timed};
use peer_harness::ViewChange;
use serde::{Deserialize, Serialize};

const PLAYERS: usize = 100;

/// Centimetres and a 10-bit yaw.
#[derive(Component, Serialize, Deserialize, PartialEq, Debug)]
struct Pose([i32; 3], u16);

impl Pose {
    fn of(thing: &Thing) -> Self {
        let position = thing.position.map(|metres| (metres * 100.0).round() as i32);
        Self(position, (thing.yaw * (1024.0 / TAU)).round() as u16 & 1023)
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Health(u8);
#[derive(Component, Serialize, Deserialize)]
struct Model(u8);
#[derive(Component, Serialize, Deserialize)]
struct Holder(usize);
#[derive(Component, Serialize, Deserialize)]
struct Ammo(u8);
#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Bag(Vec<(u16, u8)>);

#[derive(Message, Serialize, Deserialize)]
struct Fired(usize);
#[derive(Message, Serialize, Deserialize)]
struct Hit(usize, u8);
#[derive(Message, Serialize, Deserialize)]
struct UseItem(u8);
#[derive(Message, Serialize, Deserialize)]
struct Controls(u8, u16);

fn new_app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))))
        .replicate::<Pose>()
        .replicate::<Health>()
        .replicate::<Model>()
        .replicate::<Holder>()
        .replicate::<Ammo>()
        .replicate::<Bag>()
        .add_server_message::<Fired>(Channel::Unreliable)
        .add_server_message::<Hit>(Channel::Ordered)
        .add_client_message::<UseItem>(Channel::Ordered)
        .add_client_message::<Controls>(Channel::Unreliable)
        .finish();
    app
}

/// The script, and what it has become in the server's world.
struct Game {
    script: Siege,
    /// The entity of each key.
    entities: Vec<Entity>,
    /// For each player: its gear, its connection, and whether it sees each key.
    gear: Vec<Entity>,
    links: Vec<Entity>,
    sees: Vec<Vec<bool>>,
    in_view: FilterBit,
}

impl Game {
    fn new(world: &mut World, links: Vec<Entity>) -> Self {
        let script = Siege::new(PLAYERS, 1);
        let in_view = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        let spawn_gear = |owner: usize| {
            let player = script.thing(owner);
            let gear = world.spawn((Replicated, Ammo(player.ammo), Bag(player.bag.clone()))).id();
            for &link in links.iter().filter(|&&link| link != links[owner]) {
                world.get_mut::<ClientVisibility>(link).unwrap().set(gear, in_view, false);
            }
            gear
        };
        let gear = (0..PLAYERS).map(spawn_gear).collect();
        Self { script, entities: Vec::new(), gear, links, sees: vec![Vec::new(); PLAYERS], in_view }
    }

    /// Works out what each player sees. A new entity is visible until it is hidden.
    fn update_views(&mut self) -> Vec<ViewChange> {
        let (known, mut changes) = (self.entities.len(), Vec::new());
        let keys = known + self.script.ops.iter().filter(|op| matches!(op, Op::Spawn(_))).count();
        for (client, sees) in self.sees.iter_mut().enumerate() {
            sees.resize(keys, true);
            for &object in self.script.living() {
                let margin = if object < known && sees[object] { MARGIN_M } else { 0.0 };
                let visible = self.script.distance(client, object) <= VIEW_M + margin;
                if std::mem::replace(&mut sees[object], visible) != visible {
                    changes.push(ViewChange { client, object, visible });
                }
            }
        }
        changes
    }

    /// Does to the server's world what happened in the script's last tick.
    fn write(&mut self, world: &mut World, view_changes: &[ViewChange]) {
        for &op in &self.script.ops {
            let thing = |key| self.script.thing(key);
            match op {
                Op::Spawn(key) => self.entities.push(spawn(world, thing(key))),
                Op::Despawn(key) => assert!(world.despawn(self.entities[key])),
                Op::Pose(key) => *world.get_mut(self.entities[key]).unwrap() = Pose::of(thing(key)),
                Op::Health(key) => *world.get_mut(self.entities[key]).unwrap() = Health(thing(key).health),
                Op::Gear(key) => {
                    *world.get_mut(self.gear[key]).unwrap() = Ammo(thing(key).ammo);
                    world.get_mut::<Bag>(self.gear[key]).unwrap().set_if_neq(Bag(thing(key).bag.clone()));
                }
                Op::Fired(key) => self.multicast(world, key, || Fired(key)),
                Op::Hit(key, damage) => self.multicast(world, key, || Hit(key, damage)),
                Op::Use(_) => {}
            }
        }
        for changes in view_changes.chunk_by(|a, b| a.client == b.client) {
            let mut visibility = world.get_mut::<ClientVisibility>(self.links[changes[0].client]).unwrap();
            changes
                .iter()
                .for_each(|change| visibility.set(self.entities[change.object], self.in_view, change.visible));
        }
    }

    fn multicast<M: Message>(&self, world: &mut World, key: usize, message: impl Fn() -> M) {
        let viewers = self.links.iter().zip(&self.sees).filter(|(_, sees)| sees[key]);
        let targets = viewers.map(|(&link, _)| SendTargets::Single(link.into()));
        world.write_message_batch(targets.map(|targets| ToClients { targets, message: message() }));
    }

    /// A client must hold exactly the objects that it can see, with the script's poses.
    fn check(&self, player: usize, client: &App) {
        let local = client.world().resource::<ServerEntityMap>().to_client();
        for &key in self.script.living() {
            let copy = local.get(&self.entities[key]);
            assert_eq!(copy.is_some(), self.sees[player][key]);
            let pose = copy.and_then(|&entity| client.world().get::<Pose>(entity));
            assert!(pose.is_none_or(|pose| *pose == Pose::of(self.script.thing(key))));
        }
    }
}

fn spawn(world: &mut World, thing: &Thing) -> Entity {
    let entity = match thing.kind {
        Kind::Player | Kind::Creature => world.spawn((Replicated, Pose::of(thing), Health(thing.health))),
        Kind::Weapon { holder } => world.spawn((Replicated, Model(thing.model), Holder(holder))),
        Kind::Loot => world.spawn((Replicated, Pose::of(thing), Model(thing.model))),
        Kind::Rocket => world.spawn((Replicated, Pose::of(thing))),
    };
    entity.id()
}

fn main() {
    let ticks: usize = std::env::args().nth(1).and_then(|ticks| ticks.parse().ok()).expect("a number of ticks");
    let mut server = new_app();
    let mut clients: Vec<App> = (0..PLAYERS).map(|_| new_app()).collect();
    clients.iter_mut().for_each(|client| server.connect_client(client));
    let links: Vec<Entity> = clients.iter().map(|client| **client.world().resource::<TestClientEntity>()).collect();
    let player_of: HashMap<Entity, usize> = links.iter().copied().zip(0..).collect();
    let mut game = Game::new(server.world_mut(), links);

    let (mut up, mut down, mut samples) = (Vec::new(), Vec::new(), Vec::new());
    for tick in 0..=WARMUP_TICKS + ticks {
        if tick > 0 {
            game.script.step();
        }
        let (view_changes, mut sample) = (game.update_views(), Sample::default());
        timed(&mut sample.server, || {
            game.write(server.world_mut(), &view_changes);
            let mut messages = server.world_mut().resource_mut::<ServerMessages>();
            for (link, channel, bytes) in up.drain(..) {
                messages.insert_received(link, channel, bytes);
            }
            server.update();
            let world = server.world_mut();
            world.resource_mut::<Messages<FromClient<Controls>>>().clear();
            world.resource_mut::<Messages<FromClient<UseItem>>>().clear();
            down.extend(world.resource_mut::<ServerMessages>().drain_sent());
        });

        for (link, channel, bytes) in down.drain(..) {
            sample.bytes += bytes.len();
            clients[player_of[&link]].world_mut().resource_mut::<ClientMessages>().insert_received(channel, bytes);
        }
        for (player, client) in clients.iter_mut().enumerate() {
            client.world_mut().write_message(Controls(15, Pose::of(game.script.thing(player)).1));
            if game.script.ops.iter().any(|op| matches!(*op, Op::Use(user) if user == player)) {
                client.world_mut().write_message(UseItem(0));
            }
            timed(&mut sample.clients, || client.update());
            let world = client.world_mut();
            world.resource_mut::<Messages<Hit>>().clear();
            world.resource_mut::<Messages<Fired>>().clear();
            let mut messages = world.resource_mut::<ClientMessages>();
            up.extend(messages.drain_sent().map(|(channel, bytes)| (game.links[player], channel, bytes)));
        }
        samples.push(sample);
    }
    clients.iter().enumerate().for_each(|(player, client)| game.check(player, client));
    println!("{}", Report::new(PLAYERS, samples[0].bytes, &samples[1 + WARMUP_TICKS..]).to_json());
}
