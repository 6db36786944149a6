//! The game of a client of the server's own build, and what any client's game notes.

use std::time::Instant;

use netschema_runtime::{Client, ClientConfig, ClientEvent, ClientId, NetId, PredictedSet, Protocol, StateId};

use crate::frozen::*;
use crate::host::{BEACON_X, BEACON_Y, SHOT_TICK};
use crate::samples::{dot, noise};
use crate::tape::{End, Port};
use crate::transcript::{self, Transcript, join, object, optional, typed, variant};

pub struct Player {
    pub client: Client<Frozen>,
    shots: PredictedSet<Dot>,
    provisional: Vec<NetId>,
    seen: Transcript,
}

impl Player {
    pub fn new(config: ClientConfig, port: &Port) -> Self {
        let client = Client::connect(port.clone(), config);
        Self { client, shots: PredictedSet::new(), provisional: Vec::new(), seen: Transcript::default() }
    }

    fn handle(&mut self, event: ClientEvent<Frozen>) {
        let Self { client, seen, provisional, .. } = self;
        note_event(seen, &event);
        match event {
            ClientEvent::Rpc(rpc) => {
                note_call(seen, &rpc);
                if let FrozenClientRpc::Quiz(call) = rpc {
                    call.reply(client, &(call.args.question + 1)).unwrap();
                }
            }
            ClientEvent::Answered(answer) => {
                seen.answer("Buy", answer.get::<Buy>().map(|reply| reply.map(|effect| typed(&effect))));
                seen.answer("Quiz", answer.get::<Quiz>());
            }
            ClientEvent::Spawned { predicted: Some(id), .. } => {
                seen.note(format_args!("it is shot {}", optional(provisional.iter().position(|&shot| shot == id))));
            }
            _ => {}
        }
    }

    /// What is refused here shows in a transcript, by the lack of its effect.
    fn act(&mut self, tick: u64, hero: NetId) {
        let Self { client, shots, provisional, .. } = self;
        if tick < 100 {
            _ = client.input(&Stick { push: (tick % 16) as f32 / 16.0, jump: tick.is_multiple_of(7) });
            _ = client.input(&Menu { choice: (tick / 30) as u8 });
        }
        shots.update(client, |objects, _: &Stick, step| {
            if step.tick.0 == SHOT_TICK {
                provisional.extend([-1.0, -2.0].into_iter().filter_map(|y| objects.spawn(dot(0.0, y).0)));
            }
        });
        match tick {
            30..42 => _ = client.set(hero, &Hand { reach: tick as f32 * 0.7, notes: noise(tick as usize / 8) }),
            45 => _ = client.set(hero, &Hand { reach: 2.0, notes: noise(1200) }),
            46 | 47 => _ = Fire { power: 47 - tick as u8 }.send(client, hero),
            48 | 49 => _ = Fire { power: 2 }.send(client, hero),
            52 => _ = Buy { item: "axe".into() }.send(client),
            53 => _ = Honk { pitch: 9 }.send(client, hero),
            55 => _ = Chat { text: "hello ".repeat(100) }.send(client),
            57 => _ = Say { text: "here".into() }.send(client, 40),
            58 => _ = Say { text: "psst".into() }.send(client, 41),
            60 => _ = client.teleport(hero).and_then(|()| client.set(hero, &Hand { reach: 70.0, notes: noise(1201) })),
            66 => _ = client.set(hero, &Hand { reach: -1.0, notes: Vec::new() }),
            70 => _ = Quiz { question: 1 }.send(client, hero, ClientId::from_bits(77)),
            90 => _ = client.set(hero, &Hand { reach: 3.0, notes: vec![4] }),
            91 => _ = Wave { effect: Effect::None }.send(client, hero),
            124 => client.disconnect(),
            _ => {}
        }
    }
}

impl End for Player {
    fn step(&mut self, tick: u64, now: Instant) {
        self.seen.heading(tick.to_string());
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            self.handle(event);
        }
        let Self { client, seen, .. } = self;
        note_world(seen, client);
        for (id, _) in client.iter::<Sheet>() {
            seen.watch(&object(id), [("sees_aura", client.sees::<Sheet>(id, "aura").to_string())]);
        }
        let glides = |Dot { at: [x, y] }| y == BEACON_Y && !BEACON_X.contains(&x);
        assert!(!client.samples().any(|(_, dot)| glides(dot)), "a teleport is shown as a move");

        if let Some(hero) = client.objects().filter(|&id| client.can_set::<Hand>(id)).min() {
            self.act(tick, hero);
        }
        self.client.send(now);
    }

    fn transcript(&self) -> &str {
        &self.seen.text
    }
}

pub fn note_call(seen: &mut Transcript, rpc: &FrozenClientRpc) {
    match rpc {
        FrozenClientRpc::Boom(call) => seen.call("Boom", call),
        FrozenClientRpc::Chat(call) => seen.call("Chat", call),
        FrozenClientRpc::Mark(call) => seen.call("Mark", call),
        FrozenClientRpc::Nudge(call) => seen.call("Nudge", call),
        FrozenClientRpc::Quiz(call) => seen.call("Quiz", call),
        FrozenClientRpc::Rally(call) => seen.call("Rally", call),
        FrozenClientRpc::Say(call) => seen.call("Say", call),
        FrozenClientRpc::Wave(call) => seen.call("Wave", call),
        _ => unreachable!("the other calls run only on the server"),
    }
}

/// Calls and answers are left to the caller, and so are the events that a later release adds.
pub fn note_event<P: Protocol>(seen: &mut Transcript, event: &ClientEvent<P>) {
    let state_name = |state: &StateId| P::TABLES.states[usize::from(state.0)].name;
    let (id, tick, detail) = match event {
        ClientEvent::Connected { client, .. } => return seen.note(format_args!("Connected c{}", client.to_bits())),
        ClientEvent::Held { .. } => return seen.note("Held"),
        ClientEvent::Synced { tick, .. } => return seen.note(format_args!("Synced at {}", tick.0)),
        ClientEvent::CallFailed { error, .. } => return seen.failure(error),
        ClientEvent::Clamped { field, .. } => return seen.note(format_args!("Clamped {field}")),
        ClientEvent::Disconnected { reason, .. } => {
            return seen.note(format_args!("Disconnected {}", transcript::reason(reason)));
        }
        ClientEvent::Spawned { id, kind, owner, parent, key, returned, tick, .. } => {
            let (kind, owner) = (optional(kind.as_ref().map(variant)), transcript::client(*owner));
            (id, tick, join([kind, owner, object(*parent), optional(*key), returned.to_string()]))
        }
        ClientEvent::StateAdded { id, state, tick, .. } | ClientEvent::StateRemoved { id, state, tick, .. } => {
            (id, tick, state_name(state).into())
        }
        ClientEvent::OwnerChanged { id, owner, tick, .. } => (id, tick, transcript::client(*owner)),
        ClientEvent::ParentChanged { id, parent, tick, .. } => (id, tick, object(*parent)),
        ClientEvent::Notify { id, change, tick, .. } => (id, tick, variant(change)),
        ClientEvent::Corrected { id, cause, tick, .. } => (id, tick, variant(cause)),
        ClientEvent::Despawned { id, reason, tick, .. } => (id, tick, variant(reason)),
        ClientEvent::Evicted { id, tick, .. } => (id, tick, "-".into()),
        _ => return,
    };
    seen.note(format_args!("{} {} at {} {detail}", variant(event), object(*id), tick.0));
}

/// Notes what has changed. Samples are left out, because a later release may tune its render clock.
pub fn note_world<P: Protocol>(seen: &mut Transcript, client: &Client<P>) {
    let singletons = client.inspect_singletons();
    let connection = [
        ("rate", optional(client.tick_rate())),
        ("seat", optional(client.seat_token().map(|token| join(token.to_bytes())))),
        ("progress", client.sync_progress().to_string()),
        ("inputs", optional(client.input_stats().map(|stats| format!("{},{}", stats.margin, stats.missed)))),
        ("skipped", client.skipped_calls().to_string()),
        ("singletons", singletons.len().to_string()),
    ];
    seen.watch("client", connection);
    seen.watch_states("singleton", &singletons);
    let mut objects = Vec::from_iter(client.objects());
    objects.sort();
    for id in objects {
        seen.watch(&object(id), [("level", optional(client.level(id).as_ref().map(variant)))]);
        seen.watch_states(&object(id), &client.inspect(id).unwrap());
    }
}
