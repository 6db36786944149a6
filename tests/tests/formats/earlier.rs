//! A client of another build, which has less than the frozen protocol, under other names and with other encodings.

use std::time::Instant;

use netschema_runtime::{Client, ClientConfig, ClientEvent, Input, Object, Replicated, Rpc, Token};

use crate::frozen::{Bag, Clock, Defaults, Dot, Effect};
use crate::player::{note_event, note_world};
use crate::tape::{End, Port};
use crate::transcript::{Transcript, typed};

#[derive(Replicated, Clone, Debug)]
pub struct Pose {
    #[net(range = -20.0..=20.0, step = 0.5)]
    at: [f32; 3],
    retired: bool,
}

#[derive(Replicated, Clone, Debug)]
pub struct Sheet {
    life: u16,
    plan: u8,
}

#[derive(Replicated, Clone, Debug)]
#[net(authority = owner)]
pub struct Hand {
    reach: f32,
}

#[derive(Object, Clone, Debug)]
pub struct Player {
    pose: Pose,
    hand: Hand,
}

#[derive(Input, Clone, Debug)]
pub struct Pointer {
    choice: u32,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = server, global, reliable, returns = Effect)]
pub struct Purchase {
    #[net(max = 20)]
    item: Token,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = server, from = any, unreliable)]
pub struct Honk;

#[derive(Rpc, Clone, Debug)]
#[net(to = all, from = any, global, reliable)]
pub struct Chat {
    #[net(max = 9)]
    text: String,
}

netschema_runtime::protocol! {
    pub Earlier {
        objects: [Player],
        states: [Bag, Pose, Sheet, Hand, Dot, Clock, Defaults],
        rpcs: [Purchase, Honk, Chat],
        inputs: [Pointer],
    }
}

pub struct Veteran {
    client: Client<Earlier>,
    seen: Transcript,
}

impl Veteran {
    pub fn new(port: &Port) -> Self {
        Self { client: Client::connect(port.clone(), ClientConfig::new()), seen: Transcript::default() }
    }
}

impl End for Veteran {
    fn step(&mut self, tick: u64, now: Instant) {
        let Self { client, seen } = self;
        seen.heading(tick.to_string());
        client.receive(now);
        while let Some(event) = client.poll_event() {
            note_event(seen, &event);
            match event {
                ClientEvent::Rpc(EarlierClientRpc::Chat(call)) => seen.call("Chat", &call),
                ClientEvent::Answered(answer) => {
                    seen.answer("Purchase", answer.get::<Purchase>().map(|reply| reply.map(|effect| typed(&effect))));
                }
                _ => {}
            }
        }
        note_world(seen, client);
        let hero = client.objects().find(|&id| client.can_set::<Hand>(id)).unwrap_or_default();
        match tick {
            40..50 => _ = client.input(&Pointer { choice: 200 }),
            52 => _ = client.set(hero, &Hand { reach: 4.26 }),
            54 => _ = Purchase { item: "bow".into() }.send(client),
            56 => _ = Honk.send(client, hero),
            _ => {}
        }
        client.send(now);
    }

    fn transcript(&self) -> &str {
        &self.seen.text
    }
}
