//! An object that loses an attribute or a state stays as hidden as it was.

use netschema_runtime::interest::{Axes, InterestHandler, Matches, Proximity, Region, Rooms, Scene, Viewpoint};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientId, NetId, Relevance};
use netschema_tests::world::{run, seen};

use crate::game::*;

fn add(sim: &mut Simulation<Game>, handler: impl InterestHandler, as_filter: bool) {
    if as_filter { sim.server().add_interest_filter(handler) } else { sim.server().add_interest(handler) }
}

fn look(sim: &mut Simulation<Game>, client: ClientId) {
    sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(60.0))]).unwrap();
}

#[test]
fn an_object_in_no_room_is_seen_by_nobody_until_the_handler_ignores_it() {
    for as_filter in [false, true] {
        let (mut sim, [member, stranger]) = with_clients(1, Link::new());
        add(&mut sim, Rooms::new(), as_filter);
        let [moved_out, never_in] = [(); 2].map(|()| spawn_at(&mut sim, 0.0));
        let rooms = sim.server().interest::<Rooms>().unwrap();
        rooms.set_client(member, &[2]);
        rooms.set_object(moved_out, &[2]);
        rooms.set_object(never_in, &[]);
        sim.settle().unwrap();
        assert_eq!([seen(&mut sim, member), seen(&mut sim, stranger)], [vec![moved_out], vec![]]);

        sim.server().interest::<Rooms>().unwrap().set_object(moved_out, &[]);
        sim.settle().unwrap();
        assert_eq!([seen(&mut sim, member), seen(&mut sim, stranger)], [[], []]);

        sim.server().interest::<Rooms>().unwrap().ignore_object(moved_out);
        sim.settle().unwrap();
        assert_eq!(seen(&mut sim, stranger), [moved_out]);
    }
}

/// A game's own handler, which claims what has a position and matches what is near the middle.
struct Middle;

impl InterestHandler for Middle {
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for id in scene.moved() {
            matches.claim(id, scene.position(id).is_some());
            if let Some([x, ..]) = scene.position(id) {
                scene.clients().for_each(|client| matches.set(client, id, x < 60.0));
            }
        }
    }
}

#[test]
fn an_object_that_loses_its_position_is_near_nobody() {
    for case in 0..32 {
        let [as_filter, is_custom, by_hand, in_first_tick, is_added_late] = [1, 2, 4, 8, 16].map(|bit| case & bit != 0);
        let (mut sim, [client]) = with_clients(1, Link::new());
        let add_handler = |sim: &mut _| match is_custom {
            true => add(sim, Middle, as_filter),
            false => add(sim, Proximity::new(Axes::Xz, 20.0), as_filter),
        };
        look(&mut sim, client);
        if !is_added_late {
            add_handler(&mut sim);
        }
        let ids = [10.0, 900.0].map(|x| {
            let id = spawn_at(&mut sim, x);
            if by_hand {
                sim.server().despawn(id).unwrap();
                let id = sim.server().spawn(&(Loot::default(),)).unwrap();
                sim.server().set_position(id, Some([x, 0.0, 0.0])).unwrap();
                return id;
            }
            id
        });
        if !in_first_tick {
            sim.settle().unwrap();
        }
        for id in ids {
            sim.server().set_position(id, None).unwrap();
            sim.server().remove::<Place>(id).unwrap();
        }
        if is_added_late {
            sim.settle().unwrap();
            add_handler(&mut sim);
        }
        let rules = sim.server().spawn(&(Loot::default(),)).unwrap();
        sim.settle().unwrap();
        assert_eq!(seen(&mut sim, client), [rules], "case {case}");

        sim.server().set(ids[0], &Place::default()).unwrap();
        sim.server().set_relevance(ids[1], Relevance::Always).unwrap();
        sim.settle().unwrap();
        assert!(ids.iter().all(|&id| sim.client(client).contains(id)), "case {case}");
    }
}

#[test]
fn a_field_that_is_switched_off_stays_off_when_its_state_is_removed_and_set_again() {
    for in_one_tick in [false, true] {
        let (mut sim, [client]) = with_clients(1, Link::new());
        let id = spawn_at(&mut sim, 0.0);
        sim.server().set_condition::<Loot>(id, "trap", false).unwrap();
        sim.server().remove::<Loot>(id).unwrap();
        if !in_one_tick {
            sim.settle().unwrap();
        }
        sim.server().set(id, &Loot { worth: 1, trap: 9 }).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get(id), Some(Loot { worth: 1, trap: 0 }));

        sim.server().set_condition::<Loot>(id, "trap", true).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get(id), Some(Loot { worth: 1, trap: 9 }));
    }
}

#[test]
fn the_next_object_in_a_slot_starts_with_no_secrets() {
    let (mut sim, [client]) = with_clients(1, Link::new());
    add(&mut sim, Proximity::new(Axes::Xz, 20.0), false);
    let old = spawn_at(&mut sim, 0.0);
    sim.server().set_condition::<Loot>(old, "trap", false).unwrap();
    assert!(sim.server().remove::<Loot>(old).unwrap() && sim.server().remove::<Place>(old).unwrap());
    sim.server().despawn(old).unwrap();
    sim.settle().unwrap();
    let new = sim.server().spawn_blank(None, None).unwrap();
    sim.server().set(new, &Loot { worth: 1, trap: 9 }).unwrap();
    sim.settle().unwrap();
    assert_eq!(sim.client(client).get(new), Some(Loot { worth: 1, trap: 9 }));
}

/// A game's own handler, which matches nobody. In every tick it claims the objects that it is given, by `claims`.
struct Guard {
    objects: Vec<NetId>,
    claims: fn(&Scene<'_>, NetId) -> bool,
}

impl InterestHandler for Guard {
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        self.objects.iter().for_each(|&id| matches.claim(id, (self.claims)(scene, id)));
    }
}

#[test]
fn a_games_own_handler_keeps_what_loses_its_position_or_its_leader() {
    let (mut sim, [client]) = with_clients(1, Link::new());
    let unplaced = spawn_at(&mut sim, 0.0);
    let [leader, member] = [(); 2].map(|()| sim.server().spawn(&(Loot::default(),)).unwrap());
    add(&mut sim, Guard { objects: vec![unplaced], claims: |scene, id| scene.position(id).is_some() }, false);
    add(&mut sim, Guard { objects: vec![leader], claims: |_, _| true }, true);
    sim.server().set_batch(member, Some(leader)).unwrap();
    sim.settle().unwrap();
    sim.server().remove::<Place>(unplaced).unwrap();
    sim.server().despawn(leader).unwrap();
    run(&mut sim, 10);
    assert_eq!(seen(&mut sim, client), []);
}
