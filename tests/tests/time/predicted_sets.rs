//! A player that pushes a crate and fires bullets, all predicted together.

use std::collections::BTreeMap;

use netschema_runtime::sim::{Direction, Frames, Link};
use netschema_runtime::{ClientEvent, ClientId, NetId, PredictedSet, ServerEvent, Tick};

use crate::game::*;

/// Only a bullet has a speed.
type Thing = (Body, Option<Speed>);

const BULLET_SPEED: f32 = 2.0;
const BULLET_RANGE: f32 = 60.0;

/// Advances the player, the crate and the bullets, and returns the bullet that was fired.
fn step<'a>(things: impl Iterator<Item = (NetId, &'a mut Thing)>, controls: &Controls) -> Option<Thing> {
    let (mut bodies, mut fired) = (Vec::new(), None);
    for (_, (body, speed)) in things {
        match speed {
            Some(speed) => body.x += speed.x,
            None => bodies.push(body),
        }
    }
    if let [player, pushed] = &mut bodies[..] {
        player.x += controls.push / 2.0;
        pushed.x = pushed.x.max(player.x + 1.0);
        fired = controls.fire.then(|| bullet(player.x));
    }
    fired
}

fn bullet(x: f32) -> Thing {
    (at(x), Some(Speed { x: BULLET_SPEED, steps: 0 }))
}

struct Match {
    sim: Sim,
    client: ClientId,
    player: NetId,
    pushed: NetId,
    set: PredictedSet<Thing>,
    rollbacks: Vec<Tick>,
    /// Where each object was drawn in each frame, by the first id that it had.
    paths: BTreeMap<NetId, Vec<f32>>,
    first_ids: BTreeMap<NetId, NetId>,
    withdrawn: Vec<NetId>,
    bullets: usize,
    has_ammunition: bool,
    is_crate_fixed: bool,
}

impl Match {
    fn new(seed: u64, link: Link, frames: Frames) -> Self {
        let (mut sim, client) = start(seed, link, frames);
        let [player, pushed] = [0.0, 5.0].map(|x| sim.server().spawn(&(at(x),)).unwrap());
        sim.server().set_owner(player, Some(client)).unwrap();
        let mut set = PredictedSet::new();
        [player, pushed].into_iter().for_each(|id| set.insert(id));
        let (rollbacks, paths, first_ids, withdrawn) = Default::default();
        let mut game = Self {
            sim,
            client,
            player,
            pushed,
            set,
            rollbacks,
            paths,
            first_ids,
            withdrawn,
            bullets: 0,
            has_ammunition: true,
            is_crate_fixed: false,
        };
        game.play(90, |_| Controls::default());
        game.paths.clear();
        game
    }

    fn serve(&mut self) {
        let server = self.sim.server();
        let mut things: Vec<(NetId, Thing)> =
            server.iter::<Body>().map(|(id, body)| (id, (body, server.get(id)))).collect();
        let controls = server.input::<Controls>(self.client).map(|input| input.value).unwrap_or_default();
        let mut fired = Vec::from_iter(step(things.iter_mut().map(|(id, thing)| (*id, thing)), &controls));
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Rpc(GameServerRpc::Shoot(call)) = event {
                fired.push(bullet(call.args.aim));
            }
        }
        for (id, (body, speed)) in things.into_iter().filter(|&(id, _)| !(self.is_crate_fixed && id == self.pushed)) {
            server.set(id, &body).unwrap();
            if speed.is_some() && body.x > BULLET_RANGE {
                server.despawn(id).unwrap();
            }
        }
        for (body, speed) in fired.into_iter().filter(|_| self.has_ammunition) {
            let id = server.spawn(&(body, speed.unwrap())).unwrap();
            server.confirm_spawn(self.client, id).unwrap();
            self.bullets += 1;
        }
    }

    /// `controls` is given the number of the frame.
    fn play(&mut self, ticks: u32, mut controls: impl FnMut(u32) -> Controls) {
        let mut frame = 0;
        for _ in 0..ticks {
            self.serve();
            self.sim.step_frames(|_, client| {
                while let Some(event) = client.poll_event() {
                    match event {
                        ClientEvent::Spawned { id, predicted: Some(first), .. } => _ = self.first_ids.insert(id, first),
                        ClientEvent::SpawnWithdrawn { id, .. } => self.withdrawn.push(id),
                        _ => {}
                    }
                }
                client.input(&controls(frame)).unwrap();
                frame += 1;
                let rollback = self.set.update(client, |objects, controls: &Controls, _| {
                    if let Some(fired) = step(objects.iter_mut(), controls) {
                        objects.spawn(fired);
                    }
                });
                self.rollbacks.extend(rollback.map(|rollback| rollback.tick));
                let predicted = self.set.iter().map(|(id, _)| (id, self.set.sample(client, id).unwrap().0));
                for (id, body) in predicted.chain(client.samples::<Body>().filter(|&(id, _)| !self.set.contains(id))) {
                    self.paths.entry(*self.first_ids.get(&id).unwrap_or(&id)).or_default().push(body.x);
                }
            });
        }
    }

    /// Where the server has an object, and where the client predicts it.
    fn places(&mut self, id: NetId) -> (f32, f32) {
        (self.sim.server().get::<Body>(id).unwrap().x, self.set.get(id).unwrap().0.x)
    }

    fn bullet_paths(&self) -> Vec<&Vec<f32>> {
        self.paths.iter().filter(|(id, _)| ![self.player, self.pushed].contains(id)).map(|(_, path)| path).collect()
    }
}

fn pushing(push: f32) -> impl Fn(u32) -> Controls {
    move |_| Controls { push, ..Controls::default() }
}

fn firing(frames: u32) -> impl Fn(u32) -> Controls {
    move |frame| Controls { fire: frame % frames == 0, ..Controls::default() }
}

#[test]
fn an_object_that_the_client_does_not_own_is_pushed_at_once_and_never_corrected() {
    for (seed, frames) in machines() {
        let mut game = Match::new(seed, clean(), frames);
        game.play(30, pushing(1.0));
        let (actual, predicted) = game.places(game.pushed);
        assert!(predicted > actual && predicted == game.places(game.player).1 + 1.0, "{actual} {predicted}");
        game.play(30, pushing(0.0));
        let (actual, predicted) = game.places(game.pushed);
        assert_eq!((predicted, &game.rollbacks[..]), (actual, &[][..]), "{frames:?}");
    }
}

#[test]
fn a_push_that_the_server_never_makes_is_taken_back() {
    let mut game = Match::new(1, rough(), Frames::per_second(60));
    game.is_crate_fixed = true;
    game.play(15, pushing(1.0));
    game.play(30, pushing(-1.0));
    game.play(30, pushing(0.0));
    assert!(game.paths[&game.pushed].iter().any(|&x| x > 6.0));
    assert_eq!(game.places(game.pushed), (5.0, 5.0));
}

#[test]
fn one_rollback_corrects_the_whole_set_smoothly_unless_it_is_a_teleport() {
    for is_teleport in [false, true] {
        let mut game = Match::new(2, clean(), Frames::per_second(120));
        let tick = game.sim.server().tick();
        game.sim.server().set(game.player, &at(14.0)).unwrap();
        if is_teleport {
            game.sim.server().teleport(game.player).unwrap();
        }
        game.play(30, pushing(0.0));
        assert_eq!((game.places(game.pushed), &game.rollbacks[..]), ((15.0, 15.0), &[tick][..]));
        let longest = |id| game.paths[&id].windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max);
        assert!(longest(game.pushed) < 1.0 && (longest(game.player) > 1.0) == is_teleport, "{:?}", game.paths);
        assert_eq!(game.paths[&game.pushed].last(), Some(&15.0));
    }
}

#[test]
fn a_bullet_is_seen_at_once_and_goes_on_as_the_servers_without_a_jump_or_a_double() {
    for (seed, link) in (1..).zip([clean(), rough(), rough(), rough()]) {
        let mut game = Match::new(seed, link, Frames::per_second(60));
        game.play(2, firing(1000));
        assert_eq!((game.bullet_paths().len(), game.bullets), (1, 0));
        game.play(300, firing(7));
        game.play(90, pushing(0.0));
        // A pulse that misses its tick is withdrawn and fired again.
        assert!(game.bullets > 80 && game.withdrawn.len() <= 2, "{} {:?}", game.bullets, game.withdrawn);
        assert_eq!(
            (game.first_ids.len(), game.bullet_paths().len()),
            (game.bullets, game.bullets + game.withdrawn.len())
        );
        for path in game.bullet_paths() {
            // A bullet waits where it was fired until the next tick, and then moves a metre in each frame.
            assert!(path.windows(2).all(|pair| (0.0..1.3).contains(&(pair[1] - pair[0]))), "seed {seed}: {path:?}");
        }
        assert_eq!(game.set.iter().count(), 2);
        assert!(game.first_ids.keys().all(|&id| !game.set.contains(id)));
    }
}

#[test]
fn a_bullet_that_the_server_refuses_is_withdrawn_and_takes_no_others_place() {
    let mut game = Match::new(1, clean(), Frames::per_second(60));
    game.has_ammunition = false;
    game.play(8, firing(1000));
    game.has_ammunition = true;
    game.play(25, firing(1000));
    let provisional = Vec::from_iter(game.paths.keys().copied().skip(2));
    assert_eq!(
        (&game.withdrawn[..], Vec::from_iter(game.first_ids.values().copied())),
        (&provisional[..1], provisional[1..].to_vec())
    );
    assert_eq!((game.set.iter().count(), &game.rollbacks[..]), (3, &[][..]));
}

#[test]
fn a_pulse_that_misses_its_tick_leaves_one_bullet() {
    let mut game = Match::new(1, clean(), Frames::per_second(30));
    game.sim.drop_next(game.client, Direction::Up, 6);
    game.play(28, firing(1000));
    assert_eq!((game.bullets, game.withdrawn.len(), game.first_ids.len(), game.set.iter().count()), (1, 1, 1, 3));
}

#[test]
fn a_bullet_that_a_call_asks_for_is_confirmed_too() {
    let mut game = Match::new(3, rough(), Frames::per_second(60));
    for _ in 0..10 {
        let client = game.sim.client(game.client);
        Shoot { aim: 0.0 }.send(client).unwrap();
        game.set.spawn(client, bullet(0.0)).unwrap();
        game.play(20, pushing(0.0));
    }
    assert_eq!((game.first_ids.len(), game.bullet_paths().len(), game.withdrawn.len()), (10, 10, 0));
}

#[test]
fn only_so_many_spawns_wait_and_a_disconnect_withdraws_them() {
    let mut game = Match::new(4, clean(), Frames::per_second(30));
    let client = game.sim.client(game.client);
    assert_eq!((0..2000).filter_map(|_| game.set.spawn(client, bullet(0.0))).count(), 1024);
    client.disconnect();
    let events = Vec::from_iter(std::iter::from_fn(|| client.poll_event()));
    assert_eq!(events.iter().filter(|event| matches!(event, ClientEvent::SpawnWithdrawn { .. })).count(), 1024);
    game.set.update(client, |_, _: &Controls, _| {});
    assert_eq!(game.set.iter().count(), 2);
}

#[test]
fn an_object_that_never_arrives_leaves_the_set() {
    let mut game = Match::new(5, clean(), Frames::per_second(30));
    let unknown = NetId::from_bits(1 << 32 | 999);
    game.set.insert(unknown);
    game.play(500, pushing(0.0));
    assert!(game.set.contains(unknown));
    game.play(20, pushing(0.0));
    assert!(!game.set.contains(unknown));
}

#[test]
fn a_set_goes_on_with_a_server_that_has_restarted() {
    let mut old = Match::new(6, clean(), Frames::per_second(30));
    old.play(300, pushing(0.0));
    let mut game = Match { set: old.set, ..Match::new(7, clean(), Frames::per_second(30)) };
    game.play(30, pushing(1.0));
    let (actual, predicted) = game.places(game.player);
    assert!(predicted > actual && actual > 5.0, "{actual} {predicted}");
}
