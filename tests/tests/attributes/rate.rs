//! Fields and states with a `rate`.

use std::collections::{BTreeMap, BTreeSet};

use netschema_runtime::sim::Link;
use netschema_runtime::{ClientEvent, ClientId, NetId, ServerConfig, Tick, WriteVerdict};
use netschema_tests::seeds;
use netschema_tests::world::rough;

use crate::game::*;
use crate::rig::{Rig, SECOND, on_server_and_edge};

/// Enough ticks for a change to cross a perfect link and an edge, and far fewer than a period.
const TRIP: usize = 4;

fn score(number: u32) -> Score {
    Score { kills: number, ping: number, loss: number, log: vec![number; 3], hand: number, aura: number }
}

/// A player whose score has just been released as 1, so that the next change of its ping is held for most of a second.
fn player_and_viewer(rig: &mut Rig) -> (NetId, ClientId) {
    let viewer = rig.join(Link::new());
    let player = rig.server.spawn(&Player { score: score(1) }).unwrap();
    rig.run(TRIP);
    assert_eq!(rig.client(viewer).get(player), Some(Score { hand: 0, ..score(1) }), "a spawn is not held");
    (player, viewer)
}

fn seen(rig: &mut Rig, client: ClientId, id: NetId) -> Score {
    rig.client(client).get(id).unwrap()
}

#[test]
fn each_field_changes_at_its_own_rate_and_the_server_reads_the_truth() {
    on_server_and_edge(|rig| {
        let (player, viewer) = player_and_viewer(rig);
        rig.server.set(player, &Board::default()).unwrap();
        rig.run(2 * SECOND);
        let mut values: [BTreeSet<u32>; 5] = Default::default();
        for number in 2..2 + 6 * SECOND as u32 + TRIP as u32 {
            if number < 2 + 6 * SECOND as u32 {
                rig.server.set(player, &score(number)).unwrap();
                rig.server.set(player, &Board { round: number, title: number.to_string(), leader: number }).unwrap();
                assert_eq!(rig.server.get(player), Some(score(number)));
            }
            rig.step();
            let (score, board) = (seen(rig, viewer, player), rig.client(viewer).get::<Board>(player).unwrap());
            let read = [score.kills, score.ping, score.log[0], board.round, board.leader];
            values.iter_mut().zip(read).filter(|(_, value)| *value > 1).for_each(|(all, value)| _ = all.insert(value));
        }
        // The last value follows the others by a period too, except that it is one tick older by then.
        let steps = |period: usize| BTreeSet::from_iter((2..182).step_by(period).chain([181]));
        assert_eq!(values, [1, 30, 6, 15, 3].map(steps));
    });
}

#[test]
fn a_change_after_a_rest_is_not_held_and_modify_adds_up_while_one_is() {
    on_server_and_edge(|rig| {
        let (player, viewer) = player_and_viewer(rig);
        for _ in 0..10 {
            rig.server.modify(player, |score: &mut Score| score.ping += 1).unwrap();
            rig.step();
        }
        assert_eq!(seen(rig, viewer, player).ping, 1);
        assert!(!rig.server.is_settled(), "a held change has yet to be sent");
        rig.settle();
        assert_eq!(seen(rig, viewer, player).ping, 11);
        let events = rig.client_events(viewer);
        assert_eq!(events.iter().filter(|event| matches!(event, ClientEvent::Notify { .. })).count(), 1);

        rig.run(SECOND);
        rig.server.modify(player, |score: &mut Score| score.ping += 1).unwrap();
        rig.run(TRIP);
        assert_eq!(seen(rig, viewer, player).ping, 12);
    });
}

#[test]
fn a_held_change_costs_no_bytes() {
    let mut rig = Rig::new(0, ServerConfig::new(), false);
    let (player, viewer) = player_and_viewer(&mut rig);
    rig.run(TRIP);
    let packets = |rig: &Rig| rig.server.stats(viewer).unwrap().packets_sent;
    let before = packets(&rig);
    for ping in 2..20 {
        rig.server.set(player, &Score { ping, ..score(1) }).unwrap();
        rig.step();
    }
    assert!(packets(&rig) - before <= 2, "only keep-alives are sent");
}

#[test]
fn the_last_state_is_the_true_one() {
    on_server_and_edge(|rig| {
        let (player, viewer) = player_and_viewer(rig);
        let child = rig.server.spawn(&Player { score: score(1) }).unwrap();
        rig.server.set_parent(child, Some(player)).unwrap();
        rig.run(TRIP);
        [player, child].into_iter().for_each(|id| rig.server.set(id, &score(2)).unwrap());
        rig.step();
        rig.server.despawn(player).unwrap();
        rig.run(2 * TRIP);
        let (client, mut last) = (rig.client(viewer), Vec::new());
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Despawned { id, .. } = event {
                last.push(client.get::<Score>(id).unwrap().ping);
            }
        }
        assert_eq!(last, [2, 2]);
        assert!(rig.server.is_settled(), "nothing is held for a destroyed object");
    });
}

#[test]
fn an_ordered_call_releases_its_target_and_an_unordered_one_does_not() {
    on_server_and_edge(|rig| {
        let (player, viewer) = player_and_viewer(rig);
        rig.server.set(player, &score(2)).unwrap();
        Step {}.send(&mut rig.server, player).unwrap();
        rig.run(TRIP);
        assert_eq!(seen(rig, viewer, player).ping, 1);

        // An ECS writes its components after its systems have made their calls.
        Cheer { ping: 3 }.send(&mut rig.server, player).unwrap();
        rig.server.set(player, &score(3)).unwrap();
        rig.run(TRIP);
        assert_eq!(seen(rig, viewer, player).ping, 3);
    });
}

#[test]
fn a_new_owner_or_team_is_not_sent_what_was_meant_for_the_old() {
    for is_by_team in [false, true] {
        on_server_and_edge(|rig| {
            let (player, viewer) = player_and_viewer(rig);
            rig.server.set_client_audience(viewer, "team", &[7]).unwrap();
            match is_by_team {
                true => rig.server.set_audience(player, "team", Some(7)).unwrap(),
                false => rig.server.set_owner(player, Some(viewer)).unwrap(),
            }
            rig.server.set(player, &score(2)).unwrap();
            rig.until("the hand is shown", |rig| rig.clients[0].sees::<Score>(player, "hand"));
            assert_eq!(seen(rig, viewer, player).hand, 2);
        });
    }
}

#[test]
fn a_condition_is_not_held_and_reveals_only_the_final_value_of_its_tick() {
    on_server_and_edge(|rig| {
        let (player, viewer) = player_and_viewer(rig);
        rig.server.set(player, &score(2)).unwrap();
        rig.server.set_condition::<Score>(player, "aura", false).unwrap();
        rig.run(TRIP);
        assert_eq!(seen(rig, viewer, player).aura, 0);
        rig.server.set(player, &score(666)).unwrap();
        rig.settle();
        assert_eq!(seen(rig, viewer, player).aura, 0);

        rig.server.set_condition::<Score>(player, "aura", true).unwrap();
        rig.server.set(player, &score(3)).unwrap();
        rig.until("the aura is shown", |rig| rig.clients[0].sees::<Score>(player, "aura"));
        assert_eq!(seen(rig, viewer, player).aura, 3);
    });
}

#[test]
fn an_owner_writes_at_once_the_others_wait_and_a_correction_does_not() {
    on_server_and_edge(|rig| {
        let [owner, other] = [(); 2].map(|()| rig.join(Link::new()));
        let id = rig.server.spawn(&(Aim { angle: 1 },)).unwrap();
        rig.server.set_owner(id, Some(owner)).unwrap();
        rig.server
            .validate_writes::<Aim>(|write| match write.new.angle - write.old.angle {
                1 => WriteVerdict::Accept,
                _ => WriteVerdict::Refuse,
            })
            .unwrap();
        rig.run(TRIP);
        let last_update = rig.client(other).updated_at(id);
        for angle in 2..=4 {
            rig.client(owner).set(id, &Aim { angle }).unwrap();
            rig.run(TRIP);
            assert_eq!(rig.server.get(id), Some(Aim { angle }));
            assert_eq!(rig.client(other).get(id), Some(Aim { angle: 1 }));
        }
        assert_eq!(rig.client(other).updated_at(id), last_update, "nothing is sent for a held write");
        rig.client(owner).set(id, &Aim { angle: 90 }).unwrap();
        rig.run(2 * TRIP);
        assert_eq!(rig.client(owner).get(id), Some(Aim { angle: 4 }));
        rig.settle();
        assert_eq!(rig.client(other).get(id), Some(Aim { angle: 4 }));
    });
}

#[test]
fn rewinding_reads_what_the_client_was_sent() {
    let mut rig = Rig::new(0, ServerConfig::new(), false);
    let viewer = rig.join(Link::new());
    let id = rig.server.spawn(&(Board { round: 1, ..Board::default() },)).unwrap();
    for number in 2..10 {
        rig.step();
        rig.server.set(id, &Board { round: number, leader: number, ..Board::default() }).unwrap();
    }
    rig.step();
    let tick = rig.client(viewer).updated_at(id).unwrap();
    let copy = rig.client(viewer).get::<Board>(id);
    assert_eq!(copy.as_ref().map(|board| board.round), Some(1));
    assert_eq!(rig.server.rewind(viewer, tick.into()).get(id), copy);
}

/// Checks that a copy from `tick` has the fields without a rate as they were then, and each rate's fields as they were in
/// one tick less than a period before.
fn check_copy(copy: &Score, tick: Tick, history: &BTreeMap<Tick, Score>) {
    let as_of = |age: u64| history.range(..=Tick(tick.0.saturating_sub(age))).next_back().map(|(_, score)| score);
    assert_eq!(Some(copy.kills), as_of(0).map(|score| score.kills));
    let mut last_second = (0..30).filter_map(as_of);
    assert!(last_second.any(|score| (score.ping, score.loss, score.aura) == (copy.ping, copy.loss, copy.aura)));
    assert!((0..6).filter_map(as_of).any(|score| score.log == copy.log));
}

#[test]
fn copies_are_whole_by_rate_and_converge_under_loss_and_churn() {
    for seed in seeds(0..8) {
        let (mut rig, mut rng) = (Rig::new(seed, ServerConfig::new(), seed % 2 == 1), fastrand::Rng::with_seed(seed));
        rig.join(rough(0.2));
        let (mut living, mut histories) = (Vec::new(), BTreeMap::<NetId, BTreeMap<Tick, Score>>::new());
        let (mut cheers, mut stale_copies) = (0, 0);
        for step in 0..12 * SECOND {
            if step == 4 * SECOND {
                rig.join(rough(0.3));
            }
            if living.len() < 6 {
                living.push(rig.server.spawn(&Player::default()).unwrap());
            }
            for &id in &living {
                let edit = |score: &mut Score| match rng.u8(..8) {
                    0 => score.kills += 1,
                    1 | 2 => (score.ping, score.loss) = (score.ping + 1, rng.u32(..)),
                    3 => score.aura += 1,
                    4 => score.log = (0..rng.usize(..400)).map(|_| rng.u32(..)).collect(),
                    _ => {}
                };
                rig.server.modify(id, edit).unwrap();
                histories.entry(id).or_default().insert(rig.server.tick(), rig.server.get(id).unwrap());
            }
            let place = rng.usize(..living.len());
            let ping = rig.server.get::<Score>(living[place]).unwrap().ping;
            match rng.u8(..20) {
                0 => rig.server.despawn(living.swap_remove(place)).unwrap(),
                1 => _ = Cheer { ping }.send(&mut rig.server, living[place]).unwrap(),
                _ => {}
            }
            rig.step();
            rig.server_events();
            for client in &mut rig.clients {
                while let Some(event) = client.poll_event() {
                    match event {
                        ClientEvent::Rpc(GameClientRpc::Cheer(call)) => {
                            assert!(client.get::<Score>(call.target).unwrap().ping >= call.args.ping, "state first");
                            cheers += 1;
                        }
                        ClientEvent::Despawned { id, .. } => {
                            assert_eq!(client.get(id).as_ref(), histories[&id].values().last(), "the last state");
                        }
                        _ => {}
                    }
                }
                for (id, copy) in client.iter::<Score>() {
                    let tick = client.updated_at(id).unwrap();
                    check_copy(&copy, tick, &histories[&id]);
                    stale_copies += usize::from(histories[&id].get(&tick).is_some_and(|truth| *truth != copy));
                }
            }
        }
        assert!(cheers > 0 && stale_copies > 0, "{cheers} calls ran, and {stale_copies} copies had a held field");
        rig.settle();
        for client in &rig.clients {
            assert_eq!(BTreeMap::from_iter(client.iter::<Score>()), BTreeMap::from_iter(rig.server.iter::<Score>()));
        }
    }
}
