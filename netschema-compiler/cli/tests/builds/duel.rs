//! Plays two random builds against each other. This file is part of the crate that is built from their schemas.

use std::time::Duration;

use fastrand::Rng;
use netschema_runtime::reflect::Value;
use netschema_runtime::save::LoadError;
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::*;

use crate::model::{Build, Part, Type};
use crate::trial::mutated;

const ROUNDS: usize = 25;

/// The members that each build has.
pub trait Members: Protocol {
    type Shown: State<Self>;
    type Owned: State<Self>;
    type Keys: InputOf<Self>;
    type Down: Replicated;
    type Up: Replicated;

    fn send_down(call: &Self::Down, server: &mut Server<Self>);
    fn send_up(call: &Self::Up, client: &mut Client<Self>) -> bool;
    fn down(call: Self::ClientRpc) -> Value;
    fn up(call: Self::ServerRpc) -> Option<Value>;
}

macro_rules! duel {
    ($seed:literal, $test:ident, $old:ident, $new:ident: $shown:ident) => {
        duel!($old: Shown);
        duel!($new: $shown);

        #[test]
        fn $test() {
            let model::Patch { old, new } = model::Patch::new($seed);
            duel::play::<$new::Game, $old::Game>($seed, &new, &old);
            duel::play::<$old::Game, $new::Game>($seed, &old, &new);
            duel::load::<$old::Game, $new::Game>($seed, &old, &new);
            duel::load::<$new::Game, $old::Game>($seed, &new, &old);
        }
    };
    ($build:ident: $shown:ident) => {
        mod $build;

        impl duel::Members for $build::Game {
            type Shown = $build::$shown;
            type Owned = $build::Owned;
            type Keys = $build::Keys;
            type Down = $build::Down;
            type Up = $build::Up;

            fn send_down(call: &Self::Down, server: &mut netschema_runtime::Server<Self>) {
                call.send(server).unwrap();
            }

            fn send_up(call: &Self::Up, client: &mut netschema_runtime::Client<Self>) -> bool {
                call.send(client).is_ok()
            }

            fn down($build::GameClientRpc::Down(call): Self::ClientRpc) -> netschema_runtime::reflect::Value {
                duel::value(&call.args)
            }

            fn up(call: Self::ServerRpc) -> Option<netschema_runtime::reflect::Value> {
                if let $build::GameServerRpc::Up(call) = call { Some(duel::value(&call.args)) } else { None }
            }
        }
    };
}

pub fn value<T: Replicated>(value: &T) -> Value {
    Value::of(value).unwrap()
}

fn random<T: Replicated>(rng: &mut Rng) -> T {
    (0..rng.u8(1..12)).fold(T::wire_default(), |value, _| mutated(&value, rng))
}

/// What the table makes of a value, as text that has ids for names.
struct Expected {
    text: String,
    fits: bool,
}

impl Expected {
    fn of(value: &Value, written: &Type, read: &Type) -> Self {
        let mut expected = Self { text: String::new(), fits: true };
        expected.text = expected.convert(value, written, read);
        expected
    }

    fn limit<T: Ord + Copy>(&mut self, value: T, min: T, max: T) -> T {
        self.fits &= (min..=max).contains(&value);
        value.clamp(min, max)
    }

    fn convert(&mut self, value: &Value, written: &Type, read: &Type) -> String {
        let named = |parts: &[Part], name: &str| parts.iter().find(|part| part.name().eq_ignore_ascii_case(name)).cloned();
        match (value, written, read) {
            (Value::Bool(flag), ..) => flag.to_string(),
            (&Value::Int(int), _, &Type::Int { min, max }) => self.limit(int as i32, min, max).to_string(),
            (Value::Float(float), _, &Type::Float { limit, steps }) => {
                self.limit((float * f64::from(steps)).round() as i32, -limit * steps, limit * steps).to_string()
            }
            (Value::Text(text), _, &Type::Text { max }) => {
                format!("{:?}", &text[..text.floor_char_boundary(self.limit(text.len(), 0, max))])
            }
            (Value::Option(held), Type::Option(written), Type::Option(read)) => {
                held.as_ref().map_or("none".to_owned(), |held| format!("some {}", self.convert(held, written, read)))
            }
            (Value::List(values), Type::List { element: written, .. }, Type::List { element: read, max }) => {
                let kept = &values[..self.limit(values.len(), 0, *max)];
                format!("[{}]", Vec::from_iter(kept.iter().map(|it| self.convert(it, written, read))).join(", "))
            }
            (_, Type::Struct(written), Type::Struct(read)) => {
                let field = |field: &Part| match field.among(written) {
                    Some(source) => self.convert(value.field(&source.name()).unwrap(), &source.ty, &field.ty),
                    None => default(&field.ty),
                };
                format!("({})", Vec::from_iter(read.iter().map(field)).join(", "))
            }
            (Value::Variant(record), Type::Enum { variants: written, .. }, Type::Enum { variants: read, .. }) => {
                match named(written, record.name).and_then(|source| Some((source.among(read)?, source))) {
                    Some((target, source)) => format!("{} {}", target.id, self.convert(value, &source.ty, &target.ty)),
                    None => "unknown".to_owned(),
                }
            }
            (Value::Flags(names), Type::Flags(written), Type::Flags(read)) => {
                let set = Vec::from_iter(names.iter().map(|name| named(written, name).unwrap()));
                format!("{:?}", Vec::from_iter(read.iter().filter_map(|flag| Some(flag.among(&set)?.id))))
            }
            _ => panic!("{value} is no {written:?}"),
        }
    }

    #[track_caller]
    fn check(&self, arrived: Option<Value>, read: &Type) {
        assert_eq!(arrived.map(|value| Self::of(&value, read, read).text).as_ref(), Some(&self.text));
    }
}

fn default(ty: &Type) -> String {
    match ty {
        Type::Bool => "false".to_owned(),
        Type::Int { .. } | Type::Float { .. } => "0".to_owned(),
        Type::Text { .. } => "\"\"".to_owned(),
        Type::Option(_) => "none".to_owned(),
        Type::List { .. } | Type::Flags(_) => "[]".to_owned(),
        Type::Struct(fields) => format!("({})", Vec::from_iter(fields.iter().map(|it| default(&it.ty))).join(", ")),
        Type::Enum { variants, .. } => format!("{} {}", variants[0].id, default(&variants[0].ty)),
    }
}

/// What each end has been told.
#[derive(Default)]
struct Told {
    down: Option<Value>,
    up: Option<Value>,
    is_clamped: bool,
}

fn run<S: Members, C: Members>(sim: &mut Simulation<S>, client: &mut Client<C>, keys: &C::Keys, told: &mut Told) {
    for _ in 0..60 {
        _ = client.input(keys);
        client.send(sim.now());
        sim.step();
        client.receive(sim.now());
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Rpc(call) => told.down = Some(C::down(call)),
                ClientEvent::Clamped { .. } => told.is_clamped = true,
                ClientEvent::Corrected { .. } => panic!("a write was corrected"),
                _ => {}
            }
        }
        while let Some(event) = sim.server().poll_event() {
            told.up = if let ServerEvent::Rpc(call) = event { S::up(call) } else { None }.or(told.up.take());
        }
    }
}

pub fn play<S: Members, C: Members>(seed: u64, theirs: &Build, ours: &Build) {
    let mut sim = Simulation::<S>::with_server(seed, Server::new(ServerConfig::new().compatible_clients(true)));
    let link = Link::new().latency(Duration::from_millis(40)).jitter(Duration::from_millis(20)).loss(0.15);
    let mut client = Client::<C>::connect(sim.transport(link), ClientConfig::new());
    let (rng, told) = (&mut Rng::with_seed(seed), &mut Told::default());
    (0..2).for_each(|_| run(&mut sim, &mut client, &C::Keys::wire_default(), told));
    if !theirs.serves(ours) {
        assert!(matches!(client.disconnect_reason(), Some(DisconnectReason::Mismatch { .. })));
        return assert_eq!(sim.server().clients().count(), 0);
    }

    let (me, shown_id) = (client.id().unwrap(), sim.server().spawn_blank(None, None).unwrap());
    let mut has_misfit = false;
    for _ in 0..ROUNDS {
        let (shown, down) = (random::<S::Shown>(rng), random::<S::Down>(rng));
        let (owned, keys, up) = (random::<C::Owned>(rng), random::<C::Keys>(rng), random::<C::Up>(rng));
        let owned_id = sim.server().spawn(&(S::Owned::wire_default(),)).unwrap();
        sim.server().set_owner(owned_id, Some(me)).unwrap();
        sim.server().set(shown_id, &shown).unwrap();
        S::send_down(&down, sim.server());
        let accepted = [client.input(&keys).is_ok(), C::send_up(&up, &mut client)];
        run(&mut sim, &mut client, &keys, told);
        let is_written = client.set(owned_id, &owned).is_ok();
        run(&mut sim, &mut client, &keys, told);

        let state = client.get::<C::Shown>(shown_id).map(|it| value(&it));
        for (sent, arrived, written, read) in
            [(value(&shown), state, &theirs.shown, &ours.shown), (value(&down), told.down.take(), &theirs.down, &ours.down)]
        {
            let expected = Expected::of(&sent, written, read);
            expected.check(arrived, read);
            has_misfit |= !expected.fits;
        }
        assert_eq!(told.is_clamped, has_misfit);

        let input = sim.server().input::<S::Keys>(me).map(|it| value(&it.value));
        let stored = sim.server().get::<S::Owned>(owned_id).map(|it| value(&it));
        for (sent, is_accepted, arrived, written, read) in [
            (value(&keys), accepted[0], input, &ours.input, &theirs.input),
            (value(&up), accepted[1], told.up.take(), &ours.up, &theirs.up),
            (value(&owned), is_written, stored, &ours.owned, &theirs.owned),
        ] {
            let expected = Expected::of(&sent, written, read);
            assert_eq!(is_accepted, expected.fits, "{sent}");
            if is_accepted {
                expected.check(arrived, read);
            }
        }
    }
}

pub fn load<W: Members, R: Members>(seed: u64, written: &Build, read: &Build) {
    let rng = &mut Rng::with_seed(seed);
    for _ in 0..ROUNDS {
        let (mut writer, mut reader) = (Server::<W>::new(ServerConfig::new()), Server::<R>::new(ServerConfig::new()));
        let (shown, mut save) = (random::<W::Shown>(rng), Vec::new());
        let sent = value(&shown);
        let id = writer.spawn(&(shown,)).unwrap();
        writer.save(&mut save).unwrap();
        let result = reader.load(&save[..]);
        if !read.loads(written) {
            return assert!(matches!(result, Err(LoadError::Incompatible { .. })));
        }
        match Expected::of(&sent, &written.shown, &read.shown) {
            Expected { fits: false, .. } => assert!(matches!(result, Err(LoadError::DoesNotFit { .. })), "{sent}"),
            expected => expected.check(reader.get::<R::Shown>(id).map(|it| value(&it)), &read.shown),
        }
    }
}
