//! Inputs between apps whose frames are uneven, and whose ticks come in bursts as they do with a fixed timestep.

use std::time::{Duration, Instant};

use bevy_app::{App, FixedMain, FixedUpdate, Update};
use bevy_ecs::prelude::*;
use netschema_bevy::{NetClock, NetPlugin, NetWorld};
use netschema_runtime::sim::{Link, Network};
use netschema_runtime::{Client, ClientConfig, Server, ServerConfig};

use crate::game::{Game, Pad};

/// Bevy skips the ticks of a frame beyond this many seconds.
const MAX_DELTA: f64 = 0.25;
const SECONDS: f64 = 16.0;

/// What an app's systems know and have seen. Times are in seconds.
#[derive(Resource, Default)]
struct Tally {
    time: f64,
    next_press: f64,
    presses: u32,
    /// Each tick's time, the age of its controls, and whether they were a repeat.
    ticks: Vec<(f64, f64, bool)>,
}

fn give(mut client: NonSendMut<Client<Game>>, mut tally: ResMut<Tally>) {
    let fire = (tally.next_press.max(2.0)..SECONDS - 2.0).contains(&tally.time);
    if client.input(&Pad { given_at: (tally.time * 1000.0) as u32, fire }).is_ok() && fire {
        (tally.presses, tally.next_press) = (tally.presses + 1, tally.time + 0.3);
    }
}

fn read(server: NonSend<Server<Game>>, mut tally: ResMut<Tally>) {
    for (_, input) in server.inputs::<Pad>() {
        let time = tally.time;
        tally.presses += u32::from(input.value.fire);
        tally.ticks.push((time, time - f64::from(input.value.given_at) / 1000.0, input.is_repeat()));
    }
}

/// Plays with frames that vary by half around `frame_rates`. The server's app stalls from 6 s to 7 s, and the client's
/// from 10 s to 11 s. Returns what the server and the client have seen.
fn play(tick_rate: u32, frame_rates: [f64; 2]) -> [Tally; 2] {
    let (start, mut rng) = (Instant::now(), fastrand::Rng::with_seed(tick_rate.into()));
    let network = Network::new(1, start);
    let mut apps = [(); 2].map(|()| App::new());
    apps.iter_mut().for_each(|app| _ = app.add_plugins(NetPlugin::<Game>::new()).init_resource::<Tally>());
    let mut server = Server::<Game>::new(ServerConfig::new().tick_rate(tick_rate));
    server.listen(network.server_transport()).unwrap();
    apps[0].add_systems(FixedUpdate, read).world_mut().serve(server);
    let transport = network.connect(Link::new().latency(Duration::from_millis(40))).1;
    apps[1].add_systems(Update, give).world_mut().join(Client::<Game>::connect(transport, ClientConfig::new()));

    let (mut next_frames, mut ticks_due) = ([0.0f64; 2], 0.0);
    while next_frames[0] < SECONDS {
        let end = usize::from(next_frames[1] < next_frames[0]);
        let (app, time) = (&mut apps[end], next_frames[end]);
        app.insert_resource(NetClock::Manual(start + Duration::from_secs_f64(time)));
        let delta = time - std::mem::replace(&mut app.world_mut().resource_mut::<Tally>().time, time);
        if end == 0 {
            ticks_due += delta.min(MAX_DELTA) * f64::from(tick_rate);
            (0..ticks_due as u32).for_each(|_| app.world_mut().run_schedule(FixedMain));
            ticks_due = ticks_due.fract();
        }
        app.update();
        let (next, stall) = (time + (0.5 + rng.f64()) / frame_rates[end], [6.0..7.0, 10.0..11.0][end].clone());
        next_frames[end] = if stall.contains(&next) { stall.end } else { next };
    }
    apps.map(|mut app| app.world_mut().remove_resource().unwrap())
}

#[test]
fn uneven_frames_and_stalls_lose_no_press_and_leave_controls_fresh() {
    for (tick_rate, frame_rates) in [(64, [60.0, 20.0]), (30, [20.0, 144.0]), (240, [30.0, 15.0]), (10, [60.0, 60.0])] {
        let [server, client] = play(tick_rate, frame_rates);
        assert!(client.presses > 25 && server.presses == client.presses, "{tick_rate}: {}", server.presses);
        let fresh = 0.15 + 2.0 / f64::from(tick_rate) + 2.0 / frame_rates[0] + 2.5 / frame_rates[1];
        let is_calm = |time| [2.0..6.0, 8.0..10.0, 12.0..SECONDS].iter().any(|calm| calm.contains(&time));
        let calm = Vec::from_iter(server.ticks.into_iter().filter(|&(time, ..)| is_calm(time)));
        let faults = Vec::from_iter(calm.iter().filter(|&&(_, age, is_repeat)| is_repeat || age > fresh));
        assert!(calm.len() > 9 * tick_rate as usize && faults.is_empty(), "{tick_rate}: {faults:?}");
    }
}
