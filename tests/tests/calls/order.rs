//! The order of calls among themselves, and after state.

use netschema_runtime::sim::Direction;

use crate::game::*;

#[test]
fn code_order_is_run_order() {
    for seed in 0..8 {
        let mut game @ Match { bob, unit, .. } = Match::new(seed, rough());
        for n in 0..120 {
            let server = game.sim.server();
            match n % 3 {
                0 => Hit { n }.send(server, unit),
                1 => Spark { n }.send(server, unit),
                _ => Toll { n }.send(server, unit),
            }
            .unwrap();
            if n % 2 == 0 {
                game.sim.step();
            }
        }
        game.settle();
        let ran: Vec<u32> = game.log(bob).iter().map(|line| line.split_once(' ').unwrap().1.parse().unwrap()).collect();
        assert!(ran.is_sorted(), "{ran:?}");
        assert_eq!(ran.iter().filter(|&n| n % 3 != 1).count(), 80);
    }
}

#[test]
fn a_stall_on_one_object_holds_up_no_other_unless_they_share_a_channel() {
    let mut game @ Match { bob, unit, .. } = Match::clean();
    let other = game.spawn();
    game.catch_up();
    game.sim.drop_next(bob, Direction::Down, 1);
    Hit { n: 1 }.send(game.sim.server(), unit).unwrap();
    Score { n: 1 }.send(game.sim.server(), unit).unwrap();
    game.sim.step();
    Score { n: 2 }.send(game.sim.server(), other).unwrap();
    Hit { n: 2 }.send(game.sim.server(), other).unwrap();
    game.settle();
    assert_eq!(game.log(bob), ["Hit 2", "Hit 1", "Score 1", "Score 2"]);
}

#[test]
fn state_first() {
    for seed in 0..8 {
        let mut game @ Match { bob, unit, .. } = Match::new(seed, rough());
        // A unit is updated once a second, so only the call can bring this write so soon.
        game.set_health(unit, 7);
        Hit { n: 7 }.send(game.sim.server(), unit).unwrap();
        assert_eq!(game.health_at_hits(bob), [(7, Some(7))]);
    }
}

#[test]
fn a_call_forces_its_state_out_whatever_the_rate() {
    let mut game @ Match { bob, unit, .. } = Match::clean();
    for n in 1..10 {
        game.set_health(unit, n);
        Hit { n }.send(game.sim.server(), unit).unwrap();
        game.sim.step();
        assert_eq!(game.log(bob), [format!("Hit {n}")]);
        assert_eq!(game.sim.client(bob).get::<Health>(unit).unwrap().points, n);
    }
}
