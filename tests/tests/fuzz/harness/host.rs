//! A server's game, which uses every feature and reads all that its clients send.

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;
use netschema_runtime::interest::{Axes, Bitmasks, Proximity, Region, Rooms, Viewpoint};
use netschema_runtime::recording::Recording;
use netschema_runtime::transport::memory;
use netschema_runtime::{Caller, Client, ClientConfig, ClientId, NetId, Relevance, Server, ServerEvent, WriteVerdict};

use super::Outcome;
use super::port::Port;
use super::protocol::*;

pub struct Host {
    server: Server<Rich>,
    rng: Rng,
    objects: Vec<NetId>,
    /// An honest client, which nothing that another sends may disturb.
    bystander: Client<Rich>,
    pulse: NetId,
}

impl Host {
    pub fn new(mut server: Server<Rich>, port: Option<Port>, seed: u8) -> Self {
        server.add_interest(Proximity::new(Axes::Xy, 20.0));
        server.add_interest(Rooms::new());
        server.add_interest_filter(Bitmasks::new());
        server.validate_calls::<Fire>(|_, call| call.args.0.gold >= 0);
        let judge = |reach| match reach {
            ..1.0 => WriteVerdict::Refuse,
            9.0.. => WriteVerdict::Amend(Hand::default()),
            _ => WriteVerdict::Accept,
        };
        server.validate_writes::<Hand>(move |write| judge(write.new.reach)).unwrap();

        let pulse = server.spawn(&(Pulse::default(),)).unwrap();
        server.set_relevance(pulse, Relevance::Always).unwrap();
        server.set_priority(pulse, 1e9).unwrap();
        let objects = vec![server.spawn_placed(7, &Barge::default()).unwrap(), server.spawn(&Hero::default()).unwrap()];
        let (near, far) = memory::pair();
        server.listen(near).unwrap();
        port.into_iter().for_each(|port| server.listen(port).unwrap());
        let bystander = Client::connect(far, ClientConfig::new());
        Self { server, rng: Rng::with_seed(seed.into()), objects, bystander, pulse }
    }

    pub fn step(&mut self, now: Instant, outcome: &mut Outcome) {
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            outcome.note(&event);
            self.handle(event);
        }
        for (client, input) in self.server.inputs::<Stick>() {
            outcome.note(&input);
            self.server.rewind(client, input.view_time).iter::<Body>().for_each(|body| _ = black_box(body));
        }
        self.server.written::<Hand>().for_each(|hand| _ = black_box(hand));

        let tick = self.server.tick();
        self.server.set(self.pulse, &Pulse(tick)).unwrap();
        for (pace, &id) in self.objects.iter().enumerate() {
            _ = self.server.set(id, &Body::circling(tick, pace));
        }
        (0..3).for_each(|_| _ = self.act());
        self.server.send(now);

        self.bystander.receive(now);
        while let Some(event) = self.bystander.poll_event() {
            assert!(!self.bystander.has_ended(), "the bystander was disconnected: {event:?}");
        }
        if let Some(Pulse(heard)) = self.bystander.get(self.pulse) {
            assert!(tick.since(heard) < 8, "the bystander has {heard} in {tick}");
        }
        self.bystander.send(now);
    }

    /// Starts the recordings of the server and of the bystander.
    pub fn record(&mut self) -> [Recording<Vec<u8>>; 2] {
        [self.server.record(Vec::new()).unwrap(), self.bystander.record(Vec::new()).unwrap()]
    }

    pub fn save(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.server.save(&mut bytes).unwrap();
        bytes
    }

    fn handle(&mut self, event: ServerEvent<Rich>) {
        let Self { server, rng, objects, .. } = self;
        match event {
            ServerEvent::JoinRequested { client, .. } => _ = server.accept(client),
            ServerEvent::Joined { client, .. } => {
                let hero = server.spawn(&Hero::default()).unwrap();
                objects.push(hero);
                server.set_owner(hero, Some(client)).unwrap();
                server.set_viewpoints(client, &[Viewpoint::following(hero).seeing(Region::sphere(60.0))]).unwrap();
                server.set_client_audience(client, "team", &[1]).unwrap();
                server.interest::<Rooms>().unwrap().set_client(client, &[1]);
                server.interest::<Bitmasks>().unwrap().set_client(client, 1);
            }
            ServerEvent::Rpc(RichServerRpc::Buy(call)) => _ = call.reply(server, &Effect::random(rng)),
            ServerEvent::Rpc(RichServerRpc::Fire(call)) => {
                let Caller::Client(client) = call.caller else { panic!("only clients fire") };
                black_box(server.rewind(client, call.view_time).get::<Body>(call.target));
            }
            ServerEvent::Answered(answer) => _ = black_box(answer.get::<Quiz>()),
            _ => {}
        }
    }

    /// Does one thing, which may well be refused: its object may have ended, for one.
    fn act(&mut self) -> Result<(), Box<dyn std::error::Error>> {
        let Self { server, rng, objects, .. } = self;
        let [id, other] = [(); 2].map(|()| objects[rng.usize(..objects.len())]);
        let clients: Vec<ClientId> = server.clients().collect();
        let (client, coin) = (rng.choice(clients).unwrap_or_default(), rng.bool());
        let Sheet { goods, seed, .. } = server.get(id).unwrap_or_default();
        match rng.u8(..28) {
            0..6 => {
                let (secret, aura) = (word(rng).into(), rng.i16(-5..=1000));
                server.set(id, &Sheet { goods: goods.varied(rng), secret, aura, seed })?
            }
            6 => server.set(id, &Flags([(); 40].map(|()| rng.bool())))?,
            7 => _ = server.remove::<Flags>(id)?,
            8 => server.set_condition::<Sheet>(id, "aura", coin)?,
            9 => server.correct(id, &Hand::default())?,
            10 => server.set_owner(id, Some(client))?,
            11 => server.set_parent(id, coin.then_some(other))?,
            12 if coin => server.set_dependency(id, Some(other))?,
            12 => server.set_batch(id, Some(other))?,
            13 | 14 => server.set_visible(client, id, Some(coin))?,
            15 => server.set_audience(id, "team", coin.then_some(1))?,
            16 => server.teleport(id)?,
            17 => objects.push(server.spawn(&Hero::default())?),
            18 if coin => server.despawn(id)?,
            18 => server.tear_off(id)?,
            19 => _ = Wave(Effect::random(rng)).send(server, id)?,
            20 => _ = Chat(word(rng).repeat(rng.usize(..60))).send(server)?,
            21 | 22 => _ = server.set_audience(id, "team", Some(1)).map(|()| Rally(1).send(server, id))?,
            23 | 24 => _ = Quiz(2).send(server, id, client)?,
            25 if coin => server.interest::<Rooms>().unwrap().set_object(id, &[1, 2]),
            25 => server.interest::<Bitmasks>().unwrap().set_object(id, Some(rng.u64(..4))),
            26 if coin => server.set_extent(id, Region::cuboid([30.0; 3]))?,
            26 => server.set_position(id, Some([1.0; 3]))?,
            _ if coin => server.set_rate(id, Some(15.0))?,
            _ => server.set_priority(id, 3.0)?,
        }
        Ok(())
    }
}
