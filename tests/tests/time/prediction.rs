//! A player that the client moves before the server does.

use netschema_runtime::sim::{Frames, Link};
use netschema_runtime::{ClientId, NetId, Predicted, Rollback};

use crate::game::*;

type Mover = (Body, Speed);

fn step((body, speed): &mut Mover, controls: &Controls) {
    speed.x = (speed.x + controls.push * 0.137) * 0.8;
    speed.x = if speed.x.abs() < 0.01 { 0.0 } else { speed.x };
    speed.steps += 1;
    body.x += speed.x;
}

struct Match {
    sim: Sim,
    client: ClientId,
    id: NetId,
    predicted: Predicted<Mover>,
    rollbacks: Vec<Rollback<Mover>>,
    /// The ticks that were stepped for the first time.
    fresh: Vec<u64>,
    drawn: Vec<f32>,
    is_stunned: bool,
}

impl Match {
    fn new(seed: u64, link: Link, frames: Frames) -> Self {
        let (mut sim, client) = start(seed, link, frames);
        let id = sim.server().spawn(&Mover::default()).unwrap();
        sim.server().set_owner(id, Some(client)).unwrap();
        let (predicted, rollbacks, fresh, drawn) = (Predicted::new(id), Vec::new(), Vec::new(), Vec::new());
        let mut game = Self { sim, client, id, predicted, rollbacks, fresh, drawn, is_stunned: false };
        game.play(60, || 0.0);
        game
    }

    fn truth(&mut self) -> Mover {
        (self.sim.server().get(self.id).unwrap(), self.sim.server().get(self.id).unwrap())
    }

    fn play(&mut self, ticks: u32, mut push: impl FnMut() -> f32) {
        for _ in 0..ticks {
            if let Some(input) = self.sim.server().input(self.client).filter(|_| !self.is_stunned) {
                let mut mover = self.truth();
                step(&mut mover, &input.value);
                self.sim.server().set(self.id, &mover.0).unwrap();
                self.sim.server().set(self.id, &mover.1).unwrap();
            }
            self.sim.step_frames(|_, client| {
                client.input(&Controls { push: push(), ..Controls::default() }).unwrap();
                self.rollbacks.extend(self.predicted.update(client, |mover, controls, this| {
                    self.fresh.extend((!this.is_replay).then_some(this.tick.0));
                    step(mover, controls);
                }));
                self.drawn.extend(self.predicted.sample(client).map(|(body, _)| body.x));
            });
        }
    }

    fn predicted_x(&self) -> f32 {
        self.predicted.get().unwrap().0.x
    }
}

#[test]
fn a_predicted_player_matches_the_server_when_it_stops() {
    for (seed, frames) in machines() {
        let (mut game, mut rng) = (Match::new(seed, rough(), frames), fastrand::Rng::with_seed(seed));
        for round in 0..6 {
            if round % 2 == 1 {
                game.sim.outage(game.client, ms(400));
            }
            game.play(60, || rng.f32() * 1.5 - 0.5);
            game.play(60, || 0.0);
            assert_eq!(game.predicted_x(), game.truth().0.x, "{frames:?}");
        }
        assert!(game.predicted_x() > 10.0 && !game.rollbacks.is_empty());
        assert!(game.fresh.is_sorted_by(|a, b| a < b), "a tick was taken for new twice");
    }
}

#[test]
fn a_deterministic_game_on_a_clean_link_is_never_corrected() {
    for (seed, frames) in machines() {
        let (mut game, mut rng) = (Match::new(seed, clean(), frames), fastrand::Rng::with_seed(seed));
        game.play(600, || rng.f32() * 1.5 - 0.5);
        game.play(20, || 1.0);
        assert_eq!(game.rollbacks, [], "{frames:?}");
        assert!(game.predicted_x() > game.sim.client(game.client).get::<Body>(game.id).unwrap().x);
        assert!(game.predicted.get().unwrap().1.steps > 600, "a `skip` field was lost");
    }
}

#[test]
fn the_player_moves_at_once_and_smoothly_between_ticks() {
    let mut game = Match::new(1, rough(), Frames::per_second(150));
    game.play(2, || 1.0);
    assert!(game.predicted_x() > 0.0 && game.truth().0.x == 0.0);
    game.play(60, || 1.0);
    game.drawn.clear();
    game.play(120, || 1.0);
    // It has reached 0.55 metres a tick, and a tick has five frames.
    assert!(game.drawn.windows(2).all(|pair| (pair[1] - pair[0] - 0.11).abs() < 0.02), "{:?}", game.drawn);
}

#[test]
fn a_shove_on_the_server_is_rolled_back_and_replayed_once() {
    let mut game = Match::new(2, clean(), Frames::per_second(60));
    game.play(30, || 1.0);
    let (tick, x) = (game.sim.server().tick(), game.truth().0.x);
    game.sim.server().set(game.id, &at(x - 20.0)).unwrap();
    game.play(30, || 1.0);
    let [rollback] = &game.rollbacks[..] else { panic!("{:?}", game.rollbacks) };
    assert_eq!(rollback.tick, tick);
    assert!((rollback.before.0.x - rollback.after.0.x - 20.0).abs() < 0.02, "{rollback:?}");
}

#[test]
fn smoothing_spreads_a_shove_over_many_frames() {
    let largest_step = |smoothing| {
        let mut game = Match::new(2, clean(), Frames::per_second(60));
        game.predicted = Predicted::new(game.id).smoothing(smoothing);
        game.play(30, || 0.0);
        game.sim.server().set(game.id, &at(20.0)).unwrap();
        game.play(30, || 0.0);
        assert_eq!(game.drawn.last(), Some(&20.0));
        game.drawn.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max)
    };
    assert!(largest_step(ms(0)) > 19.0 && largest_step(ms(250)) < 3.0);
}

#[test]
fn a_move_that_the_server_never_makes_is_taken_back() {
    let mut game = Match::new(3, rough(), Frames::per_second(60));
    game.is_stunned = true;
    game.play(120, || 1.0);
    assert!(game.drawn.iter().all(|&x| x < 6.0), "the prediction ran away");
    game.play(40, || 0.0);
    assert_eq!(game.predicted_x(), 0.0);
}

#[test]
fn a_long_rest_and_an_end_are_followed() {
    let mut game = Match::new(4, clean(), Frames::per_second(30));
    game.play(1100, || 0.0);
    game.play(20, || 1.0);
    game.play(40, || 0.0);
    assert_eq!((game.predicted_x(), game.rollbacks.len()), (game.truth().0.x, 0));
    game.is_stunned = true;
    game.sim.server().despawn(game.id).unwrap();
    game.play(10, || 1.0);
    assert_eq!(game.predicted.get(), None);
}

#[test]
fn an_object_that_is_no_longer_the_clients_follows_the_server_until_it_is_again() {
    let mut game = Match::new(5, rough(), Frames::per_second(60));
    game.play(30, || 1.0);
    game.is_stunned = true;
    game.sim.server().set_owner(game.id, None).unwrap();
    game.play(30, || 1.0);
    let (stopped_at, steps) = (game.truth().0.x, game.fresh.len());
    game.play(60, || 1.0);
    assert_eq!((game.predicted_x(), game.drawn.last(), game.fresh.len()), (stopped_at, Some(&stopped_at), steps));

    game.is_stunned = false;
    game.sim.server().set_owner(game.id, Some(game.client)).unwrap();
    game.play(30, || 1.0);
    assert!(game.predicted_x() > game.truth().0.x && game.truth().0.x > stopped_at + 10.0);
    game.play(60, || 0.0);
    assert_eq!(game.predicted_x(), game.truth().0.x);
}
