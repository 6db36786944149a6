//! Inputs, from the client's frames to the server's ticks.

use netschema_runtime::sim::{Direction, Frames, Link};
use netschema_runtime::{CallErrorKind, Client, ClientConfig, ClientId, InputError, ServerConfig, transport};

use crate::game::*;

/// Plays with controls that change in every frame, checks each input that the server reads against the client's record,
/// and returns the share that were applied on their own tick.
fn share_on_time(sim: &mut Sim, id: ClientId, ticks: u32) -> f64 {
    let (mut frame, mut on_time) = (0.0f32, 0);
    for _ in 0..ticks {
        sim.step_frames(|_, client| {
            frame += 1.0;
            client.input(&Controls { push: (frame / 20.0).sin(), fire: false, aim: frame / 10.0 }).unwrap();
        });
        let tick = sim.server().tick();
        if let Some(read) = sim.server().input::<Controls>(id).filter(|input| !input.is_repeat()) {
            let given = sim.client(id).input_at::<Controls>(tick).unwrap();
            assert_eq!((read.value, 0), (given.value, given.repeats));
            assert!((read.view_time.as_ticks() - given.view_time.as_ticks()).abs() < 0.02);
            on_time += 1;
        }
    }
    f64::from(on_time) / f64::from(ticks)
}

#[test]
fn over_99_percent_are_applied_on_their_own_tick() {
    for (seed, frames) in machines() {
        let (mut sim, client) = start(seed, rough(), frames);
        share_on_time(&mut sim, client, 15);
        let share = share_on_time(&mut sim, client, 1800);
        let lead = sim.client(client).input_time().unwrap().as_ticks() - sim.server().tick().0 as f64;
        println!("{frames:?}: {share:.4} on time, {lead:.1} ticks ahead");
        assert!(share > 0.99, "{share} with {frames:?}");
        assert!(lead < 9.0, "{lead} ticks ahead with {frames:?}");
    }
}

#[test]
fn the_lead_follows_the_way_up() {
    let (mut sim, client) = start(1, clean(), Frames::per_second(60));
    for (up, ticks) in [(clean(), 2.25), (clean().latency(ms(400)), 12.0), (Link::new(), 0.0)] {
        sim.set_link(client, clean(), up);
        share_on_time(&mut sim, client, 300);
        assert_eq!(share_on_time(&mut sim, client, 100), 1.0);
        let lead = sim.client(client).input_time().unwrap().as_ticks() - sim.server().tick().0 as f64;
        assert!(lead < ticks + 2.5, "{lead} ticks ahead for a trip of {ticks}");
    }
}

#[test]
fn heavy_loss_is_met_with_more_copies() {
    let (mut sim, client) = start(2, clean().loss(0.25), Frames::per_second(60));
    share_on_time(&mut sim, client, 450);
    let share = share_on_time(&mut sim, client, 1500);
    assert!(share > 0.99, "{share}");
}

#[test]
fn a_pulse_is_read_once_at_any_frame_rate() {
    for (seed, frames) in machines() {
        let (mut sim, id) = start(seed, clean(), frames);
        share_on_time(&mut sim, id, 60);
        let (mut frame, mut given, mut read) = (0, 0, 0);
        for tick in 0..330 {
            sim.step_frames(|_, client| {
                frame += 1;
                let fire = frame % 11 == 0 && tick < 300;
                given += u32::from(fire);
                client.input(&Controls { fire, ..Controls::default() }).unwrap();
            });
            read += u32::from(sim.server().input::<Controls>(id).unwrap().value.fire);
        }
        assert!(given > 5 && read == given, "{read} of {given} with {frames:?}");
    }
}

#[test]
fn a_lost_input_is_repeated_without_its_pulses() {
    let (mut sim, id) = start(3, clean(), Frames::per_second(60));
    assert_eq!(sim.server().input::<Typing>(id), None);
    let typing = Typing { line: "héllo".into(), keys: vec![1, 2] };
    let mut repeats = Vec::new();
    for tick in 0..120 {
        if tick == 60 {
            sim.outage(id, ms(500));
        }
        sim.step_frames(|_, client| _ = client.input(&typing).unwrap());
        let inputs: Vec<_> = sim.server().inputs::<Typing>().collect();
        if tick >= 30 {
            let [(client, input)] = &inputs[..] else { panic!("{inputs:?}") };
            // The input clock waits during the outage, and the ticks that it then jumps over have no press of their own.
            let (now, is_repeat) = (sim.server().tick(), input.is_repeat());
            let keys = if is_repeat { Vec::new() } else { sim.client(id).input_at::<Typing>(now).unwrap().value.keys };
            assert!(is_repeat || keys == typing.keys || (75..90).contains(&tick));
            assert_eq!((*client, &input.value), (id, &Typing { keys, ..typing.clone() }));
            repeats.push(input.repeats);
        }
    }
    assert!(repeats.iter().max() >= Some(&10) && repeats.ends_with(&[0; 20]), "{repeats:?}");
    assert_eq!(sim.server().input::<Controls>(id), None);
}

#[test]
fn inputs_are_small_and_stop_when_the_game_does() {
    let (mut sim, id) = start(4, rough(), Frames::per_second(144));
    share_on_time(&mut sim, id, 60);
    let before = sim.traffic(id, Direction::Up);
    share_on_time(&mut sim, id, 300);
    let bytes = (sim.traffic(id, Direction::Up).bytes - before.bytes) / 300;
    println!("{bytes} bytes a tick");
    assert!(bytes < 48, "{bytes} bytes a tick");

    sim.settle().unwrap();
    (0..30).for_each(|_| sim.step());
    let before = sim.traffic(id, Direction::Up);
    (0..300).for_each(|_| sim.step());
    assert!(sim.traffic(id, Direction::Up).datagrams - before.datagrams <= 40);
    share_on_time(&mut sim, id, 10);
    assert!(share_on_time(&mut sim, id, 100) > 0.97);
}

#[test]
fn inputs_alone_leave_both_ends_settled() {
    let (mut sim, id) = start(8, clean(), Frames::per_second(60));
    share_on_time(&mut sim, id, 60);
    assert!(sim.server().is_settled() && sim.client(id).is_settled());
}

#[test]
fn the_host_and_a_client_in_step_give_one_input_a_frame() {
    let mut sim = Sim::new(5);
    for id in [sim.connect_host().unwrap(), sim.connect(clean()).unwrap()] {
        let mut on_time = 0;
        for _ in 0..100 {
            sim.client(id).input(&Controls::default()).unwrap();
            sim.step();
            on_time += u32::from(sim.server().input::<Controls>(id).is_some_and(|input| !input.is_repeat()));
        }
        assert!(on_time >= 92, "{on_time}");
    }
}

#[test]
fn a_bad_input_is_an_error_and_the_next_is_taken() {
    let mut lonely = Client::<Game>::connect(transport::memory::pair().0, ClientConfig::new());
    assert_eq!(lonely.input(&Controls::default()), Err(InputError::NotConnected));

    let (mut sim, id) = start(6, clean().datagram_bytes(256), Frames::per_second(30));
    let mut rng = fastrand::Rng::with_seed(6);
    let mut line = |len| Typing { line: (0..len).map(|_| rng.alphanumeric()).collect(), keys: Vec::new() };
    assert!(matches!(sim.client(id).input(&line(4001)), Err(InputError::Value(_))));
    assert_eq!(sim.client(id).input(&line(300)), Err(InputError::TooLarge("Typing")));
    for _ in 0..60 {
        sim.step_frames(|_, client| {
            client.input(&line(180)).unwrap();
            for bad in
                [Controls { push: 7.0, ..Controls::default() }, Controls { push: 0.0, fire: true, aim: f32::NAN }]
            {
                assert!(matches!(client.input(&bad), Err(InputError::Value(_))));
            }
            client.input(&Controls { push: 1.0, ..Controls::default() }).unwrap();
        });
    }
    assert_eq!(sim.server().input::<Controls>(id).unwrap().value, Controls { push: 1.0, ..Controls::default() });
    assert_eq!(sim.server().input::<Typing>(id).map(|input| (input.value.line.len(), input.repeats)), Some((180, 0)));
}

#[test]
fn a_server_can_take_nothing_but_inputs() {
    let (mut sim, id) = start_with(ServerConfig::new().inputs_only(true), 7, clean(), Frames::per_second(60));
    assert_eq!(Shoot { aim: 0.0 }.send(sim.client(id)).unwrap_err().kind, CallErrorKind::NotAllowed);
    assert!(share_on_time(&mut sim, id, 100) > 0.9);
}
