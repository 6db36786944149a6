//! A short match with a known cause for each of its costs.

use std::time::Duration;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{NetId, Object, Profile, Replicated, Rpc, protocol};

/// The tick of the match in which one scout's pack is filled, and so the tick of its one spike.
pub(crate) const SPIKE: u16 = 90;

/// A name that would do harm if it were taken for markup or for a terminal's commands.
pub(crate) const HOSTILE_NAME: &str = "</script><img src=x onerror=\"document.title='hit'\">\u{1b}[2J\u{9b}\u{202e}";

#[derive(Replicated, Clone, Default)]
struct Body {
    #[net(range = -1000.0..=1000.0, step = 0.01, position, interpolate)]
    at: [f32; 2],
}

#[derive(Replicated, Clone, Default)]
struct Status {
    #[net(max = 80)]
    name: String,
    /// It is declared far wider and finer than it is used.
    energy: f32,
    #[net(max = 400)]
    pack: Vec<u32>,
}

#[derive(Replicated, Clone, Default)]
#[net(singleton)]
struct Round {
    seconds: u16,
}

#[derive(Object)]
struct Scout {
    body: Body,
    status: Status,
}

#[derive(Object)]
struct Flare {
    body: Body,
}

#[derive(Rpc)]
#[net(to = all, reliable, out_of_view = drop)]
struct Shout {
    volume: u8,
}

protocol! { Skirmish { states: [Body, Round, Status], objects: [Scout, Flare], rpcs: [Shout] } }

/// What one match leaves behind.
pub(crate) struct Played {
    pub(crate) on_server: Vec<u8>,
    pub(crate) on_client: Vec<u8>,
    pub(crate) profile: Profile,
}

/// Plays for so many ticks. `pack_len` is how many items the spike puts in a pack.
pub(crate) fn play(ticks: u16, pack_len: u32) -> anyhow::Result<Played> {
    let mut sim = Simulation::<Skirmish>::new(1);
    let client = sim.connect(Link::new().latency(Duration::from_millis(30)))?;
    let recordings = [sim.server().record(Vec::new())?, sim.client(client).record(Vec::new())?];
    sim.server().start_profile();

    let (mut scouts, mut flare) = (Vec::new(), NetId::NONE);
    for tick in 0..ticks {
        let server = sim.server();
        server.set_singleton(&Round { seconds: tick / 30 })?;
        for number in 0..4u8 {
            let (angle, radius) = (f32::from(tick) / 40.0 + 1.5 * f32::from(number), 10.0 + 4.0 * f32::from(number));
            let body = Body { at: [radius * angle.cos(), radius * angle.sin()] };
            let name = if number == 0 { HOSTILE_NAME.to_owned() } else { format!("scout {number}") };
            let pack = (0..pack_len).filter(|_| number == 2 && tick >= SPIKE).map(|item| item * 7919).collect();
            let status = Status { name, energy: f32::from(tick * 7 % 41) / 2.0, pack };
            if let Some(&scout) = scouts.get(usize::from(number)) {
                server.set(scout, &body).and_then(|()| server.set(scout, &status))?;
            } else {
                let scout = server.spawn(&Scout { body, status })?;
                server.set_owner(scout, Some(client))?;
                scouts.push(scout);
            }
        }
        match tick % 60 {
            20 => flare = server.spawn(&Flare { body: Body { at: [3.0, -2.0] } })?,
            30 => _ = Shout { volume: 11 }.send(server, scouts[1])?,
            50 => server.despawn(flare)?,
            _ => {}
        }
        while server.poll_event().is_some() {}
        sim.step_frames(|_, client| while client.poll_event().is_some() {});
    }
    let [on_server, on_client] = recordings.map(|recording| recording.finish());
    Ok(Played { on_server: on_server?, on_client: on_client?, profile: sim.server().stop_profile() })
}
