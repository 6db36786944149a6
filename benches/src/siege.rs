//! Runs the siege: a whole game, with owners, inputs, links, private fields and calls, on the default settings.

use std::hint::black_box;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::{Client, ClientId, NetId, Server, ServerConfig};
use netschema_workload::siege::{self as script, Kind, MARGIN_M, Op, Thing, VIEW_M, WARMUP_TICKS};
use netschema_workload::{Report, Sample};

use crate::check::DOUBT_M;
use crate::options::Options;
use crate::schema::is_quantized;
use crate::session::Session;

mod schema {
    netschema_runtime::include_schema!("siege");
}

pub(crate) use schema::Siege;
use schema::SiegeClientRpc;
use schema::{Controls, Creature, Fired, Gear, Health, Hit, Loot, Model, Player, Pose, Rocket, Stack, UseItem, Weapon};

const DEFAULT_PLAYERS: usize = 100;
const DEFAULT_TICKS: usize = 300;

/// How far from the origin the schema lets a position be, on each axis.
const EXTENT_M: f32 = 4096.0;

/// The script, and what it has become on the server.
struct Game {
    script: script::Siege,
    clients: Vec<ClientId>,
    /// By key.
    ids: Vec<NetId>,
}

/// How many calls were made, or have run.
#[derive(Default)]
struct Calls {
    /// Every call runs on the server.
    made: usize,
    /// For each client, the hits on its own player.
    hits_made: Vec<usize>,
    hits_run: Vec<usize>,
}

pub(crate) fn run(options: &Options, seed: u64) -> Result<Report> {
    let (players, join_bytes, samples) = play(options, seed, |_| Ok(()))?;
    Ok(Report::new(players, join_bytes, &samples))
}

/// Returns the number of players, the bytes of their joining, and each measured tick. `before_tick` is not measured.
pub(crate) fn play(
    options: &Options,
    seed: u64,
    mut before_tick: impl FnMut(&mut Server<Siege>) -> Result<()>,
) -> Result<(usize, usize, Vec<Sample>)> {
    ensure!(
        options.objects.is_none(),
        "the siege has 20 objects for each client, so give `--clients` instead of `--objects`"
    );
    let players = options.clients.map_or(DEFAULT_PLAYERS, NonZeroUsize::get);
    let mut session = Session::<Siege>::new(players, ServerConfig::new(), options)?;
    let (mut game, join_bytes) = Game::join(script::Siege::new(players, seed), &mut session)?;
    let mut calls = Calls { hits_made: vec![0; players], hits_run: vec![0; players], ..Calls::default() };

    let mut samples = Vec::new();
    for _ in 0..WARMUP_TICKS + options.ticks.map_or(DEFAULT_TICKS, NonZeroUsize::get) {
        game.script.step();
        let mut uses = vec![false; players];
        for &op in &game.script.ops {
            calls.made += usize::from(matches!(op, Op::Use(_) | Op::Hit(..) | Op::Fired(_)));
            match op {
                Op::Use(player) => uses[player] = true,
                Op::Hit(key, _) if key < players => calls.hits_made[key] += 1,
                _ => {}
            }
        }
        let own: Vec<_> = (0..players).map(|player| (game.ids[player], game.script.thing(player).yaw)).collect();
        let play = |player: usize, client: &mut Client<Siege>, ran: &[SiegeClientRpc]| {
            let (id, yaw) = own[player];
            calls.hits_run[player] += hits_on(id, ran);
            read_out(client);
            client.input(&Controls { keys: 15, yaw })?;
            if uses[player] {
                UseItem { slot: 0 }.send(client, id)?;
            }
            Ok(())
        };
        before_tick(&mut session.server)?;
        samples.push(session.tick_with(|server| game.write(server), play)?);
    }

    session.settle_with(|player, _, ran| {
        calls.hits_run[player] += hits_on(game.ids[player], ran);
        Ok(())
    })?;
    ensure!(
        session.server_calls == calls.made && calls.hits_run == calls.hits_made,
        "a reliable call did not run once"
    );
    for (player, client) in session.clients.iter().enumerate() {
        game.check(client, player).with_context(|| format!("client {player} differs from the simulation"))?;
    }
    Ok((players, join_bytes, samples.split_off(WARMUP_TICKS)))
}

/// Reads what a frame draws: every pose between its two updates, and the other states that have changed.
fn read_out(client: &Client<Siege>) {
    client.samples::<Pose>().for_each(|pose| _ = black_box(pose));
    client.changed::<Health>().for_each(|health| _ = black_box(health));
    client.changed::<Model>().for_each(|model| _ = black_box(model));
    client.changed::<Gear>().for_each(|gear| _ = black_box(gear));
}

fn hits_on(id: NetId, ran: &[SiegeClientRpc]) -> usize {
    ran.iter().filter(|call| matches!(call, SiegeClientRpc::Hit(hit) if hit.target == id)).count()
}

fn pose(thing: &Thing) -> Pose {
    Pose { position: thing.position, yaw: thing.yaw }
}

fn gear(thing: &Thing) -> Gear {
    Gear { ammo: thing.ammo, bag: thing.bag.iter().map(|&(item, count)| Stack { item, count }).collect() }
}

impl Game {
    /// Connects the clients and gives them the world at rest. Also returns the bytes that this took.
    fn join(script: script::Siege, session: &mut Session<Siege>) -> Result<(Self, usize)> {
        let handshake_bytes = session.settle()?;
        let clients = session.clients.iter().map(Client::id).collect::<Option<_>>().context("a client has no id")?;
        let (mut game, server) = (Self { script, clients, ids: Vec::new() }, &mut session.server);
        server.add_interest(Proximity::new(Axes::Xy, VIEW_M / 3.0).margin(MARGIN_M));
        game.write(server)?;
        for (&client, &player) in game.clients.iter().zip(&game.ids) {
            server.set_owner(player, Some(client))?;
            server.set_viewpoints(client, &[Viewpoint::following(player).seeing(Region::sphere(VIEW_M))])?;
        }
        Ok((game, handshake_bytes + session.settle()?))
    }

    /// Reads every client's input, and does to the server what happened in the script's last tick.
    fn write(&mut self, server: &mut Server<Siege>) -> Result<()> {
        self.clients.iter().for_each(|&client| _ = black_box(server.input::<Controls>(client)));
        for &op in &self.script.ops {
            match op {
                Op::Spawn(key) => self.ids.push(spawn(server, self.script.thing(key), &self.ids)?),
                Op::Despawn(key) => server.despawn(self.ids[key])?,
                Op::Pose(key) => server.set(self.ids[key], &pose(self.script.thing(key)))?,
                Op::Health(key) => server.set(self.ids[key], &Health { points: self.script.thing(key).health })?,
                Op::Gear(key) => server.set(self.ids[key], &gear(self.script.thing(key)))?,
                Op::Fired(key) => _ = Fired {}.send(server, self.ids[key])?,
                Op::Hit(key, damage) => _ = Hit { damage }.send(server, self.ids[key])?,
                Op::Use(_) => {}
            }
        }
        Ok(())
    }

    /// Checks that a client has what is in its view, with the script's values, and nothing else.
    fn check(&self, client: &Client<Siege>, player: usize) -> Result<()> {
        let mut held = 0;
        for &key in self.script.living() {
            let (id, thing, distance) = (self.ids[key], self.script.thing(key), self.script.distance(player, key));
            if !client.contains(id) {
                ensure!(distance > VIEW_M - DOUBT_M, "it lacks {id}");
                continue;
            }
            held += 1;
            ensure!(distance <= VIEW_M + MARGIN_M + DOUBT_M, "it should not have {id}");
            let has_pose = client
                .get::<Pose>(id)
                .is_some_and(|held| is_quantized((held.position, held.yaw), (thing.position, thing.yaw), EXTENT_M));
            let has_health = client.get(id) == Some(Health { points: thing.health });
            let has_model = client.get(id) == Some(Model { index: thing.model });
            let is_right = match thing.kind {
                Kind::Player => {
                    let gear = if key == player { gear(thing) } else { Gear::default() };
                    has_pose && has_health && client.get(id) == Some(gear)
                }
                Kind::Weapon { holder } => has_model && client.parent(id) == Some(self.ids[holder]),
                Kind::Creature => has_pose && has_health,
                Kind::Loot => has_pose && has_model,
                Kind::Rocket => has_pose,
            };
            ensure!(is_right, "{id} is {:?}", client.inspect(id));
        }
        ensure!(client.objects().count() == held, "it has objects that were destroyed");
        Ok(())
    }
}

fn spawn(server: &mut Server<Siege>, thing: &Thing, ids: &[NetId]) -> Result<NetId> {
    let (pose, health, model) = (pose(thing), Health { points: thing.health }, Model { index: thing.model });
    Ok(match thing.kind {
        Kind::Player => server.spawn(&Player { pose, health, gear: gear(thing) })?,
        Kind::Creature => server.spawn(&Creature { pose, health })?,
        Kind::Loot => server.spawn(&Loot { pose, model })?,
        Kind::Rocket => server.spawn(&Rocket { pose })?,
        Kind::Weapon { holder } => {
            let id = server.spawn(&Weapon { model })?;
            server.set_parent(id, Some(ids[holder]))?;
            id
        }
    })
}
