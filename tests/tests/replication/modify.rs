//! Changes through `modify` add up, even if each is smaller than a step.

use std::collections::HashMap;
use std::f32::consts::TAU;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::*;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Mana {
    #[net(range = 0.0..=100.0, step = 0.1)]
    points: f32,
    #[net(range = 0.0..=10.0, step = 0.1, clamp)]
    heat: f32,
}

#[derive(Replicated, Clone, Debug)]
enum Effect {
    None,
    Burning(#[net(step = 0.5)] f64),
}

#[derive(Replicated, Clone, Debug)]
struct Everything {
    #[net(max = 8)]
    name: String,
    #[net(range = -100.0..=100.0, step = 0.5)]
    at: [f32; 3],
    #[net(angle, bits = 6)]
    yaw: f32,
    #[net(unit, bits = 6)]
    aim: [f32; 2],
    #[net(quat, bits = 8)]
    turn: [f32; 4],
    #[net(max = 4)]
    effects: Vec<Option<Effect>>,
    #[net(max = 20, each(max = 2, each(step = 0.5)))]
    timers: HashMap<u8, Vec<f32>>,
    #[net(conditional, step = 0.5)]
    charge: f32,
}

#[derive(Replicated, Clone, Debug, Default)]
#[net(authority = owner)]
struct Cart {
    x: u16,
    #[net(audience = others, step = 1.0)]
    wear: f32,
}

protocol! { Game { states: [Mana, Everything, Cart] } }

fn with_mana() -> (Server<Game>, NetId) {
    let mut server = Server::new(ServerConfig::new());
    let id = server.spawn(&(Mana::default(),)).unwrap();
    (server, id)
}

fn unrounded(server: &mut Server<Game>, id: NetId) -> Mana {
    server.modify(id, |mana: &mut Mana| mana.clone()).unwrap()
}

#[test]
fn two_a_second_for_ten_seconds_is_twenty_at_any_tick_rate() {
    for tick_rate in [10, 30, 60, 240] {
        let mut sim = Simulation::<Game>::with_server(1, Server::new(ServerConfig::new().tick_rate(tick_rate)));
        let (client, id) = (sim.connect(Link::new()).unwrap(), sim.server().spawn(&(Mana::default(),)).unwrap());
        for _ in 0..10 * tick_rate {
            sim.server().modify(id, |mana: &mut Mana| mana.points += 2.0 / tick_rate as f32).unwrap();
            sim.step();
        }
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get::<Mana>(id).unwrap().points, 20.0);
    }
}

#[test]
fn small_changes_add_up_in_every_kind_of_float() {
    let mut server = Server::<Game>::new(ServerConfig::new());
    let start = Everything {
        effects: vec![None, Some(Effect::None), Some(Effect::Burning(0.0))],
        timers: (0..20).map(|key| (key, vec![0.0; 1 + usize::from(key % 2)])).collect(),
        ..Everything::wire_default()
    };
    let id = server.spawn(&(start,)).unwrap();
    server.set_condition::<Everything>(id, "charge", false).unwrap();
    let rotate = |x: f32, y: f32, angle: f32| [x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()];
    for round in 0..1000 {
        let step = |all: &mut Everything| {
            all.name = "x".repeat(round % 8);
            (all.at[1], all.charge) = (all.at[1] - 0.01, all.charge + 0.01);
            assert!((0.0..=TAU).contains(&all.yaw));
            all.yaw += 1.25 * TAU / 1000.0;
            all.aim = rotate(all.aim[0], all.aim[1], TAU / 4000.0);
            [all.turn[3], all.turn[2]] = rotate(all.turn[3], all.turn[2], TAU / 4000.0);
            if let Some(Effect::Burning(left)) = &mut all.effects[2] {
                *left += 0.01;
            }
            all.timers.iter_mut().for_each(|(&key, timers)| timers[0] += f32::from(key) / 1000.0);
        };
        server.modify(id, step).unwrap();
    }
    let all = server.get::<Everything>(id).unwrap();
    assert_eq!((all.at, all.charge, all.yaw), ([0.0, -10.0, 0.0], 10.0, TAU / 4.0));
    assert_eq!((all.aim, all.turn), ([0.0, 1.0], [0.0, 0.0, 1.0, 0.0]));
    assert!(matches!(all.effects[2], Some(Effect::Burning(10.0))));
    assert!(
        all.timers
            .iter()
            .all(|(&key, timers)| timers[0] == f32::from(key) && timers[1..].iter().all(|&rest| rest == 0.0))
    );
}

#[test]
fn a_clamped_field_does_not_wind_up_and_another_fails_at_its_end() {
    let (mut server, id) = with_mana();
    server.modify(id, |mana: &mut Mana| (mana.points, mana.heat) = (100.0, 500.0)).unwrap();
    server.modify(id, |mana: &mut Mana| (mana.points, mana.heat) = (mana.points + 0.03125, mana.heat - 1.0)).unwrap();
    let before = unrounded(&mut server, id);
    assert_eq!(before, Mana { points: 100.03125, heat: 9.0 });
    assert!(server.modify(id, |mana: &mut Mana| (mana.points, mana.heat) = (mana.points + 0.03125, 0.01)).is_err());
    assert_eq!(unrounded(&mut server, id), before);
}

#[test]
fn setting_a_state_or_stepping_it_snapped_starts_from_the_rounded_value() {
    let resets: [fn(&mut Server<Game>, NetId); 3] = [
        |server, id| server.set(id, &Mana::default()).unwrap(),
        |server, id| server.remove::<Mana>(id).and_then(|_| server.set(id, &Mana::default())).unwrap(),
        |server, id| server.modify_snapped(id, |mana: &mut Mana| mana.points += 0.04).unwrap(),
    ];
    for reset in resets {
        let (mut server, id) = with_mana();
        server.modify(id, |mana: &mut Mana| mana.points = 0.04).unwrap();
        assert_eq!((unrounded(&mut server, id).points, server.get(id)), (0.04, Some(Mana::default())));
        reset(&mut server, id);
        assert_eq!(unrounded(&mut server, id), Mana::default());
    }
}

#[test]
fn an_owners_writes_to_other_fields_lose_nothing() {
    let mut sim = Simulation::<Game>::new(1);
    let (owner, id) = (sim.connect(Link::new()).unwrap(), sim.server().spawn(&(Cart::default(),)).unwrap());
    sim.server().set_owner(id, Some(owner)).unwrap();
    sim.settle().unwrap();
    for x in 1..=100 {
        sim.client(owner).set(id, &Cart { x, wear: 0.0 }).unwrap();
        sim.server().modify(id, |cart: &mut Cart| cart.wear += 0.1).unwrap();
        sim.step();
    }
    sim.settle().unwrap();
    assert!(matches!(sim.server().get(id), Some(Cart { x: 100, wear: 10.0 })));
}
