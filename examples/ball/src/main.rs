//! Two players push a ball on links with a round trip of 150 ms and 5% loss. Each client predicts both players and the
//! ball with rapier.
//!
//! `cargo run -p ball [SEED]` plays without a window, prints how well each client predicted, and fails if it did badly.

mod physics;
mod player;
mod referee;
mod server;

mod schema {
    netschema_runtime::include_schema!("ball");
}

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use netschema_runtime::sim::{Frames, Link, Simulation};
use netschema_runtime::{ClientConfig, ClientId, NetId, Server, ServerConfig};

use physics::{BALL_RADIUS, TICK_RATE};
use player::Player;
use referee::Score;
use schema::{Body, Pitch};

fn main() -> Result<()> {
    let seed = std::env::args().nth(1).map_or(Ok(1), |seed| seed.parse()).context("the seed must be a whole number")?;
    play_match(seed)
}

fn play_match(seed: u64) -> Result<()> {
    let mut game = Match::new(seed)?;
    game.play("Warming up", 2, [false, false])?;

    let [alone, _] = game.play("One player has the ball", 5, [true, false])?;
    ensure!(alone.interpolated_error > BALL_RADIUS, "the ball hardly moved");
    ensure!(alone.predicted_error < 0.01, "a player's own pushes should be predicted exactly");

    for score in game.play("Both go for it", 8, [true, true])? {
        ensure!(score.rollbacks > 0, "the players never surprised each other");
        ensure!(score.predicted_error < score.interpolated_error / 4.0, "the prediction is not worth having");
        ensure!(score.longest_move < BALL_RADIUS, "a correction was drawn as a jump");
    }

    game.play("It rolls to a stop", 6, [false, false])?;
    for (_, player) in &game.players {
        let is_exact = |(id, body): &(NetId, &Body)| game.sim.server().get::<Body>(*id).as_ref() == Some(body);
        ensure!(player.predictions().filter(is_exact).count() == 3, "a client has not come to the server's state");
    }
    println!("Both clients end with the server's state.");
    Ok(())
}

struct Match {
    sim: Simulation<Pitch>,
    ball: NetId,
    players: [(ClientId, Player); 2],
}

impl Match {
    fn new(seed: u64) -> Result<Self> {
        let mut sim = Simulation::with_server(seed, Server::new(ServerConfig::new().tick_rate(TICK_RATE)));
        let link = Link::new().latency(Duration::from_millis(70)).jitter(Duration::from_millis(10)).loss(0.05);
        let ball = sim.server().spawn(&(Body::default(),))?;
        let mut join = |position| -> Result<_> {
            let client = sim.connect_at(link, ClientConfig::new(), Frames::per_second(60).uneven(0.2))?;
            Ok((client, Player::new(server::spawn_player(sim.server(), client, position)?, ball)))
        };
        let players = [join([-2.0, 0.5])?, join([1.0, 2.0])?];
        Ok(Self { sim, ball, players })
    }

    /// Plays for some seconds, in which each player either runs at the ball or stands still.
    fn play(&mut self, title: &str, seconds: u32, are_running: [bool; 2]) -> Result<[Score; 2]> {
        let (mut balls, mut frames) = (BTreeMap::new(), Vec::new());
        for _ in 0..seconds * TICK_RATE {
            let server = self.sim.server();
            server::tick(server)?;
            balls.insert(server.tick(), server.get::<Body>(self.ball).context("the ball is gone")?.position.into());
            self.sim.step_frames(|id, client| {
                let players = self.players.iter_mut().zip(are_running).filter(|((own, _), _)| *own == id);
                frames.extend(players.map(|((_, player), is_running)| player.frame(client, is_running)));
            });
            frames.drain(..).collect::<Result<()>>()?;
        }
        let scores = self.players.each_mut().map(|(_, player)| std::mem::take(&mut player.seen).score(&balls));
        println!("{title}:\n  first client: {}\n  second client: {}", scores[0], scores[1]);
        Ok(scores)
    }
}

#[test]
fn the_clients_predict_the_ball() {
    (1..=3).for_each(|seed| play_match(seed).unwrap());
}
