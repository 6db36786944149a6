//! Inputs, and how far a client's clocks lag.

use netschema_runtime::*;

use crate::game::*;

/// Gives an input in each of so many ticks.
fn play(sim: &mut Sim, ticks: usize) {
    (0..ticks).for_each(|_| sim.step_frames(|_, client| _ = client.input(&Keys::default()).unwrap()));
}

#[test]
fn an_input_is_bounded_in_memory_however_well_it_is_coded() {
    let (mut sim, client) = usual_pair();
    let mut give = |keys| sim.client(client).input(&Keys { down: vec![false; keys] }).map(drop);
    // The count is a number too.
    assert_eq!((give(1023), give(1024)), (Ok(()), Err(InputError::TooLarge("Keys"))));
}

#[test]
fn old_inputs_are_forgotten() {
    let (mut sim, client) = usual_pair();
    play(&mut sim, 600);
    let client = sim.client(client);
    let is_kept = |age| client.input_at::<Keys>(Tick(client.newest_input::<Keys>().unwrap().0 - age)).is_some();
    assert!(is_kept(512) && !is_kept(513));
}

#[test]
fn a_long_pause_is_not_filled_with_inputs() {
    let (mut sim, client) = usual_pair();
    play(&mut sim, 300);
    run(&mut sim, 100);
    let now = sim.server().tick();
    let stamped = sim.client(client).input(&Keys::default()).unwrap();
    let newest = sim.client(client).newest_input::<Keys>().unwrap();
    assert!(stamped > 0 && u64::from(stamped) <= newest.since(now) + 1, "{stamped} up to {newest} in {now}");
}

#[test]
fn one_frame_fills_only_so_many_ticks() {
    let mut sim = Sim::with_server(1, Server::new(ServerConfig::new().tick_rate(1000)));
    sim.connect_at(sim::Link::new(), ClientConfig::new(), sim::Frames::per_second(3)).unwrap();
    let mut most = 0;
    (0..10_000).for_each(|_| sim.step_frames(|_, client| most = most.max(client.input(&Keys::default()).unwrap())));
    assert_eq!(most, 256);
}

#[test]
fn large_values_are_kept_for_rewinding_only_once_the_game_rewinds() {
    let (mut sim, client) = usual_pair();
    let mut hoards = [Hoard::of(100), Hoard::of(800)];
    let ids = hoards.clone().map(|hoard| sim.server().spawn(&(hoard,)).unwrap());
    for expected in [[true, false], [true, true]] {
        for word in 0..40 {
            for (&id, hoard) in ids.iter().zip(&mut hoards) {
                hoard.words[0] = word;
                sim.server().set(id, hoard).unwrap();
            }
            sim.step();
        }
        let then = Tick(sim.server().tick().0 - 25).into();
        assert_eq!(ids.map(|id| sim.server().rewind(client, then).get::<Hoard>(id).is_some()), expected);
    }
}

#[test]
fn the_render_margin_is_cut() {
    let [below, at, past] = [29, 30, 31].map(|ticks| {
        let (mut sim, client) = pair(ServerConfig::new(), ClientConfig::new().render_margin(ticks));
        run(&mut sim, 100);
        sim.client(client).render_time().unwrap()
    });
    assert!(below > at && at == past);
}

#[test]
fn a_very_slow_object_is_not_shown_a_whole_period_late() {
    let (mut sim, client) = usual_pair();
    run(&mut sim, 400);
    let id = sim.server().spawn(&Glacier::default()).unwrap();
    sim.settle().unwrap();
    let client = sim.client(client);
    let delay = client.render_time().unwrap().as_ticks() - client.render_time_of(id).unwrap().as_ticks();
    // The render time allows for one tick of a period.
    assert_eq!(delay.round() + 1.0, 4.0 * 30.0);
}
