//! An owner writes only the fields that it is sent, and is sent no echo of its writes.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::*;
use netschema_tests::world::{client_events, ms, noise, rough, run};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
struct Avatar {
    #[net(range = 0.0..=1000.0, step = 1.0, interpolate)]
    x: f32,
    #[net(audience = others)]
    bounty: u16,
    #[net(conditional)]
    curse: u8,
    #[net(audience = guild, max = 8)]
    rank: String,
    #[net(audience = owner | guild, max = 500)]
    notes: Vec<u8>,
    #[net(serde, max = 20, audience = others)]
    marks: Vec<u8>,
}

#[derive(Replicated, Clone, Debug)]
struct Clock(u32);

protocol! { Game { states: [Avatar, Clock], audiences: [guild] } }

fn start() -> Avatar {
    Avatar { x: 0.0, bounty: 500, curse: 3, rank: "chief".into(), notes: Vec::new(), marks: vec![1] }
}

fn owned(seed: u64, link: Link) -> (Simulation<Game>, ClientId, NetId) {
    let mut sim = Simulation::new(seed);
    let me = sim.connect(link).unwrap();
    let id = sim.server().spawn(&(start(), Clock(0))).unwrap();
    sim.server().set_owner(id, Some(me)).unwrap();
    sim.server().set_audience(id, "guild", Some(1)).unwrap();
    sim.settle().unwrap();
    (sim, me, id)
}

fn edit(sim: &mut Simulation<Game>, me: ClientId, id: NetId, change: impl FnOnce(&mut Avatar)) -> Result<(), Error> {
    let mut avatar = sim.client(me).get::<Avatar>(id).unwrap();
    change(&mut avatar);
    sim.client(me).set(id, &avatar)
}

fn corrections(sim: &mut Simulation<Game>, me: ClientId) -> usize {
    client_events(sim, me).iter().filter(|event| matches!(event, ClientEvent::Corrected { .. })).count()
}

fn show(sim: &mut Simulation<Game>, me: ClientId, id: NetId, curse: bool, rank: bool) {
    sim.server().set_condition::<Avatar>(id, "curse", curse).unwrap();
    sim.server().set_client_audience(me, "guild", if rank { &[1] } else { &[] }).unwrap();
}

#[test]
fn writes_leave_hidden_fields_alone_however_those_are_switched() {
    for seed in 0..20 {
        let (mut sim, me, id) = owned(seed, rough(0.2));
        let mut rng = fastrand::Rng::with_seed(seed);
        for tick in 1..=200u16 {
            if rng.u8(..4) == 0 {
                show(&mut sim, me, id, rng.bool(), rng.bool());
            }
            sim.server().modify(id, |avatar: &mut Avatar| avatar.bounty += 1).unwrap();
            edit(&mut sim, me, id, |avatar| avatar.x += 1.0).unwrap();
            sim.step();
            let on_server = sim.server().get::<Avatar>(id).unwrap();
            assert_eq!(on_server, Avatar { x: on_server.x, bounty: 500 + tick, ..start() }, "seed {seed}");
            let (read, client) = (sim.client(me).get::<Avatar>(id).unwrap(), sim.client(me));
            let sees = ["curse", "rank"].map(|field| client.sees::<Avatar>(id, field));
            assert_eq!([read.curse == 3, read.rank == "chief"], sees, "seed {seed}");
        }
        sim.settle().unwrap();
        assert_eq!((sim.server().get::<Avatar>(id).unwrap().x, corrections(&mut sim, me)), (200.0, 0));
    }
}

#[test]
fn an_owner_that_edits_fields_while_they_are_switched_ends_up_agreeing_with_the_server() {
    for seed in 0..400 {
        let (mut sim, me, id) = owned(seed, rough(0.2));
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..rng.usize(5..40) {
            match rng.u8(..8) {
                4 => sim.server().modify(id, |avatar: &mut Avatar| avatar.curse = rng.u8(..3)).unwrap(),
                5 => sim.server().modify(id, |avatar: &mut Avatar| avatar.rank = rng.u8(..3).to_string()).unwrap(),
                0 | 1 => show(&mut sim, me, id, rng.bool(), rng.bool()),
                2 => edit(&mut sim, me, id, |avatar| avatar.curse = rng.u8(..)).unwrap(),
                3 => edit(&mut sim, me, id, |avatar| avatar.rank = rng.u8(..).to_string()).unwrap(),
                _ => {}
            }
            sim.step();
        }
        show(&mut sim, me, id, true, true);
        sim.settle().unwrap();
        let on_server = sim.server().get::<Avatar>(id).unwrap();
        assert_eq!(sim.client(me).get(id), Some(Avatar { bounty: 0, marks: Vec::new(), ..on_server }), "seed {seed}");
    }
}

#[test]
fn a_field_that_comes_into_view_is_listed_as_changed() {
    let (mut sim, me, id) = owned(1, Link::new());
    edit(&mut sim, me, id, |avatar| avatar.x = 5.0).unwrap();
    sim.settle().unwrap();
    show(&mut sim, me, id, true, true);
    sim.step();
    let changed: Vec<_> = sim.client(me).changed::<Avatar>().collect();
    assert_eq!(changed, [(id, Avatar { x: 5.0, bounty: 0, marks: Vec::new(), ..start() })]);
}

#[test]
fn changing_a_field_that_no_owner_is_sent_is_an_error() {
    let (mut sim, me, id) = owned(1, Link::new());
    let result = edit(&mut sim, me, id, |avatar| (avatar.x, avatar.bounty) = (1.0, 1));
    assert_eq!(result, Err(Error::HiddenFromOwner { state: "Avatar", field: "bounty" }));
    sim.settle().unwrap();
    assert_eq!(sim.server().get(id), Some(start()));
}

#[test]
fn a_validator_sees_the_servers_values_in_hidden_fields() {
    let (mut sim, me, id) = owned(1, Link::new());
    let verdict = |write: OwnerWrite<'_, Game, Avatar>| match write.new == (Avatar { x: 1.0, ..start() }) {
        true => WriteVerdict::Accept,
        false => WriteVerdict::Refuse,
    };
    sim.server().validate_writes::<Avatar>(verdict).unwrap();
    edit(&mut sim, me, id, |avatar| avatar.x = 1.0).unwrap();
    sim.settle().unwrap();
    assert_eq!(sim.server().get::<Avatar>(id).unwrap().x, 1.0);
}

#[test]
fn an_owner_is_sent_no_echo_even_while_the_server_updates_its_object() {
    let (mut sim, me, id) = owned(1, Link::new().latency(ms(50)));
    show(&mut sim, me, id, true, true);
    sim.settle().unwrap();
    sim.server().start_profile();
    for tick in 1..100 {
        edit(&mut sim, me, id, |avatar| (avatar.x, avatar.notes) = (tick as f32, noise(tick.into(), 400))).unwrap();
        sim.server().set(id, &Clock(tick)).unwrap();
        sim.step();
    }
    let profile = sim.server().stop_profile();
    let states: Vec<_> =
        profile.iter().filter(|&(_, bits)| bits > 0).map(|(expense, _)| format!("{expense:?}")).collect();
    assert!(
        states.iter().any(|row| row.contains("Clock")) && !states.iter().any(|row| row.contains("Avatar")),
        "{profile}"
    );
    assert_eq!(sim.client(me).get::<Avatar>(id).unwrap().x, 99.0);
}

#[test]
fn an_owners_last_write_outlasts_the_object_the_connection_and_its_ownership() {
    for ending in 0..3 {
        let (mut sim, me, id) = owned(1, Link::new().latency(ms(50)));
        for tick in 1..=100 {
            edit(&mut sim, me, id, |avatar| (avatar.x, avatar.notes) = (tick as f32, vec![tick])).unwrap();
            sim.client(me).sample::<Avatar>(id).unwrap();
            sim.step();
        }
        run(&mut sim, 10);
        match ending {
            0 => sim.server().despawn(id),
            1 => sim.server().kick(me, "bye"),
            _ => sim.server().set_owner(id, None),
        }
        .unwrap();
        for _ in 0..20 {
            sim.step();
            assert_eq!(sim.client(me).get::<Avatar>(id).unwrap().x, 100.0);
            assert!(sim.client(me).sample::<Avatar>(id).is_none_or(|avatar| avatar.x == 100.0));
        }
        assert_eq!(sim.client(me).get::<Avatar>(id).unwrap().notes, if ending == 2 { vec![] } else { vec![100] });
    }
}

#[test]
fn the_servers_changes_of_hidden_fields_do_not_correct_the_owner() {
    let (mut sim, me, id) = owned(1, Link::new().latency(ms(50)));
    show(&mut sim, me, id, false, false);
    sim.settle().unwrap();
    for tick in 1..=100 {
        sim.server().modify(id, |avatar: &mut Avatar| (avatar.curse, avatar.rank) = (tick, tick.to_string())).unwrap();
        edit(&mut sim, me, id, |avatar| avatar.x += 1.0).unwrap();
        sim.step();
    }
    show(&mut sim, me, id, true, true);
    sim.settle().unwrap();
    let read = sim.client(me).get::<Avatar>(id).unwrap();
    assert_eq!((read.x, read.curse, &*read.rank, corrections(&mut sim, me)), (100.0, 100, "100", 0));
    assert_eq!(sim.server().get::<Avatar>(id).unwrap().x, 100.0);
}
