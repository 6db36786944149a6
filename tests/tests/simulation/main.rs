//! Random games under random faults, checked against a plain model while the faults run and after they stop.
//!
//! `NETSCHEMA_SEEDS=A..B` runs other seeds than the usual ones. A failure names its seed and the guarantee.

#[macro_use]
mod guarantees;

mod actions;
mod calls;
mod capacity;
mod clocks;
mod copies;
mod ending;
mod events;
mod freshness;
mod game;
mod guests;
mod history;
mod ledger;
mod live;
mod lobby;
mod model;
mod outcomes;
mod routing;
mod runs;
mod schema;
mod wire;
mod writes;

use std::ops::Range;
use std::sync::Mutex;
use std::{panic, thread};

use game::Game;
use guarantees::{Check, Tally};

const USUAL_SEEDS: Range<u64> = 0..300;

/// These play two policers that are easy to overrun, a small delay spike, bursts of loss that follow a real limit, and two
/// clients whose frames hide the server's pace. A change to the simulation's actions gives them other games.
const REGRESSION_SEEDS: [u64; 6] = [41_688, 61_160, 52_392, 93_450, 51_011, 55_978];

#[test]
fn every_seed_keeps_the_guarantees() {
    let seeds = netschema_tests::seeds(USUAL_SEEDS);
    let (tally, failed) = play(seeds.clone(), Game::play);
    println!("{tally}");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    if seeds.end - seeds.start >= USUAL_SEEDS.end {
        let idle: Vec<_> = Check::all().filter(|&check| tally.of(check) == 0).collect();
        assert!(idle.is_empty(), "no game put these to the test: {idle:#?}");
    }
}

#[test]
fn seeds_that_have_found_faults_keep_the_guarantees() {
    REGRESSION_SEEDS.into_iter().for_each(|seed| _ = Game::play(seed));
}

#[test]
fn every_seed_of_a_live_game_converges() {
    let (_, failed) = play(netschema_tests::seeds(0..100), |seed| {
        live::play(seed);
        Tally::default()
    });
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn a_seed_plays_the_same_game_every_time() {
    (0..4).for_each(|seed| assert_eq!(Game::play(seed), Game::play(seed)));
}

/// Plays on every core. Returns how often each check was made, and the seeds that failed.
fn play(seeds: Range<u64>, game: fn(u64) -> Tally) -> (Tally, Vec<u64>) {
    let (seeds, results) = (Mutex::new(seeds), Mutex::new((Tally::default(), Vec::new())));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let result = panic::catch_unwind(|| game(seed));
            let (total, failed) = &mut *results.lock().unwrap();
            match result {
                Ok(tally) => total.add(&tally),
                Err(payload) => {
                    let text = payload.downcast_ref::<String>().map(String::as_str);
                    println!("seed {seed}: {}", text.or(payload.downcast_ref().copied()).unwrap_or("a panic"));
                    failed.push(seed);
                }
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    let (tally, mut failed) = results.into_inner().unwrap();
    failed.sort_unstable();
    (tally, failed)
}
