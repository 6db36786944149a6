//! Fields of every number, range and attribute, from `set` to `get`.

use netschema_runtime::reflect::Value;
use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::{Error, Protocol, Replicated, Server, ServerConfig, State};
use netschema_tests::world::{Birth, Stats, Unit, rough, simulation};

/// Declares a state of `u16` fields for each list of names, each with the fields of those before it too.
macro_rules! wide_states {
    ([$($have:ident)*]) => {};
    ([$($have:ident)*] $name:ident [$($more:ident)*] $($rest:tt)*) => {
        #[derive(Replicated, Clone, Debug, Default, PartialEq)]
        struct $name { $($have: u16,)* $($more: u16,)* }

        impl Wide for $name {
            fn fields(&mut self) -> Vec<&mut u16> {
                vec![$(&mut self.$have,)* $(&mut self.$more,)*]
            }
        }
        wide_states!([$($have)* $($more)*] $($rest)*);
    };
}

trait Wide: State<Fields> + Clone + std::fmt::Debug + Default + PartialEq {
    fn fields(&mut self) -> Vec<&mut u16>;
}

wide_states!([]
    Of32 [
        f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19
        f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30 f31
    ]
    Of33 [
        f32
    ]
    Of64 [
        f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45 f46 f47 f48 f49 f50 f51 f52
        f53 f54 f55 f56 f57 f58 f59 f60 f61 f62 f63
    ]
    Of65 [
        f64
    ]
    Of300 [
        f65 f66 f67 f68 f69 f70 f71 f72 f73 f74 f75 f76 f77 f78 f79 f80 f81 f82 f83 f84
        f85 f86 f87 f88 f89 f90 f91 f92 f93 f94 f95 f96 f97 f98 f99 f100 f101 f102 f103 f104
        f105 f106 f107 f108 f109 f110 f111 f112 f113 f114 f115 f116 f117 f118 f119 f120 f121 f122 f123 f124
        f125 f126 f127 f128 f129 f130 f131 f132 f133 f134 f135 f136 f137 f138 f139 f140 f141 f142 f143 f144
        f145 f146 f147 f148 f149 f150 f151 f152 f153 f154 f155 f156 f157 f158 f159 f160 f161 f162 f163 f164
        f165 f166 f167 f168 f169 f170 f171 f172 f173 f174 f175 f176 f177 f178 f179 f180 f181 f182 f183 f184
        f185 f186 f187 f188 f189 f190 f191 f192 f193 f194 f195 f196 f197 f198 f199 f200 f201 f202 f203 f204
        f205 f206 f207 f208 f209 f210 f211 f212 f213 f214 f215 f216 f217 f218 f219 f220 f221 f222 f223 f224
        f225 f226 f227 f228 f229 f230 f231 f232 f233 f234 f235 f236 f237 f238 f239 f240 f241 f242 f243 f244
        f245 f246 f247 f248 f249 f250 f251 f252 f253 f254 f255 f256 f257 f258 f259 f260 f261 f262 f263 f264
        f265 f266 f267 f268 f269 f270 f271 f272 f273 f274 f275 f276 f277 f278 f279 f280 f281 f282 f283 f284
        f285 f286 f287 f288 f289 f290 f291 f292 f293 f294 f295 f296 f297 f298 f299
    ]
);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Gauge {
    #[net(range = -10.0..=25.0, step = 0.3)]
    value: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Pose {
    #[net(quat, bits = 9)]
    rotation: [f32; 4],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Note {
    #[net(max = 300)]
    a_text: String,
    b_after: u32,
    #[net(skip)]
    local: u8,
}

netschema_runtime::protocol! { Fields { states: [Of32, Of33, Of64, Of65, Of300, Gauge, Pose, Note] } }

fn connected<P: Protocol>(config: ServerConfig) -> (Simulation<P>, netschema_runtime::ClientId) {
    let mut sim = Simulation::with_server(1, Server::new(config));
    let client = sim.connect(Link::new()).unwrap();
    (sim, client)
}

fn change_each_field_alone<S: Wide>(count: usize) {
    let ((mut sim, client), mut state) = (connected::<Fields>(ServerConfig::new()), S::default());
    let id = sim.server().spawn(&(state.clone(),)).unwrap();
    sim.settle().unwrap();
    sim.record(client);
    assert_eq!(state.fields().len(), count);
    for field in 0..count {
        *state.fields()[field] = 40_000 + field as u16;
        sim.server().set(id, &state).unwrap();
        sim.step();
        assert_eq!(sim.client(client).get(id).as_ref(), Some(&state));
    }
    assert!(sim.recorded(client, Direction::Down).iter().all(|datagram| datagram.len() <= 24));
}

#[test]
fn each_field_of_a_wide_state_changes_alone() {
    change_each_field_alone::<Of32>(32);
    change_each_field_alone::<Of33>(33);
    change_each_field_alone::<Of64>(64);
    change_each_field_alone::<Of65>(65);
    change_each_field_alone::<Of300>(300);
}

#[test]
fn zero_the_ends_of_a_range_and_the_identity_come_back_exactly() {
    let (mut sim, client) = connected::<Fields>(ServerConfig::new());
    let identity = Pose { rotation: [0.0, 0.0, 0.0, 1.0] };
    let id = sim.server().spawn(&(Pose { rotation: [0.5; 4] },)).unwrap();
    for value in [-10.0, 0.0, 25.0] {
        sim.server().set(id, &Gauge { value }).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get(id), Some(Gauge { value }));
    }
    sim.server().set(id, &identity).unwrap();
    sim.settle().unwrap();
    assert_eq!(sim.client(client).get(id), Some(identity));
}

#[test]
fn a_value_resting_between_steps_sends_nothing_and_a_creeping_one_is_followed() {
    let (mut sim, client) = connected::<Fields>(ServerConfig::new());
    let id = sim.server().spawn(&(Gauge { value: 0.4 },)).unwrap();
    sim.settle().unwrap();
    let rested = sim.client(client).updated_at(id);
    for _ in 0..50 {
        sim.server().set(id, &Gauge { value: 0.4 }).unwrap();
        sim.step();
    }
    assert_eq!(sim.client(client).updated_at(id), rested);
    for tick in 0..200 {
        let value = 0.4 + 0.03 * tick as f32;
        sim.server().set(id, &Gauge { value }).unwrap();
        sim.step();
        assert!((sim.client(client).get::<Gauge>(id).unwrap().value - value).abs() <= 0.1501);
    }
}

#[test]
fn strings_of_every_awkward_length_are_exact_and_so_is_the_next_field() {
    let (mut sim, client) = connected::<Fields>(ServerConfig::new());
    let id = sim.server().spawn(&(Note::default(),)).unwrap();
    for (len, letter) in
        [0, 127, 128, 255, 256, 300].into_iter().flat_map(|len| ["x", "é", "€", "🦀"].map(|letter| (len, letter)))
    {
        let a_text = letter.repeat(len / letter.len()) + &"y".repeat(len % letter.len());
        let note = Note { a_text, b_after: !(len as u32), local: 0 };
        sim.server().set(id, &note).unwrap();
        let new = sim.server().spawn(&(note.clone(),)).unwrap();
        sim.settle().unwrap();
        assert_eq!([id, new].map(|id| sim.client(client).get(id)), [Some(note.clone()), Some(note)]);
    }
}

#[test]
fn a_string_over_its_max_is_an_error_that_names_the_field_and_changes_nothing() {
    let (mut sim, client) = connected::<Fields>(ServerConfig::new());
    let id = sim.server().spawn(&(Note::default(),)).unwrap();
    let long = Note { a_text: "x".repeat(301), b_after: 1, local: 0 };
    assert!(sim.server().set(id, &long).unwrap_err().to_string().contains("a_text"));
    assert!(sim.server().spawn(&(Gauge::default(), long)).is_err());
    sim.settle().unwrap();
    assert_eq!(sim.server().objects().collect::<Vec<_>>(), [id]);
    assert_eq!(sim.client(client).iter().collect::<Vec<_>>(), [(id, Note::default())]);
}

#[test]
fn numbers_out_of_range_are_refused() {
    let mut server = Server::<Fields>::new(ServerConfig::new());
    let id = server.spawn(&(Gauge::default(),)).unwrap();
    for value in [99.0, f32::NAN] {
        assert!(matches!(server.set(id, &Gauge { value }), Err(Error::Value(error)) if error.field() == "value"));
    }
    assert_eq!(server.get(id), Some(Gauge::default()));
}

#[test]
fn read_into_keeps_skipped_fields_and_a_tool_reads_fields_by_name() {
    let (mut sim, client) = connected::<Fields>(ServerConfig::new());
    let id = sim.server().spawn(&(Note { a_text: "hi".into(), b_after: 5, local: 1 },)).unwrap();
    sim.settle().unwrap();
    let mut own = Note { local: 9, ..Note::default() };
    assert!(sim.client(client).read_into(id, &mut own) && !sim.client(client).read_into(id, &mut Gauge::default()));
    assert_eq!(own, Note { a_text: "hi".into(), b_after: 5, local: 9 });

    let states = sim.client(client).inspect(id).unwrap();
    assert_eq!((states[0].0, states[0].1.field("b_after")), ("Note", Some(&Value::Int(5))));
    assert_eq!(sim.server().inspect(id), Some(states));
}

#[test]
fn a_once_field_is_fixed_after_the_tick_that_added_its_state() {
    let mut sim = simulation(1, ServerConfig::new());
    let id = sim.server().spawn(&Unit::default()).unwrap();
    sim.step();
    sim.server().set(id, &Birth { seed: 1, age: 0 }).unwrap();
    sim.server().set(id, &Birth { seed: 2, age: 0 }).unwrap();
    sim.step();
    assert_eq!(sim.server().set(id, &Birth { seed: 3, age: 1 }), Err(Error::Once { state: "Birth", field: "seed" }));
    assert_eq!(sim.server().get(id), Some(Birth { seed: 2, age: 0 }));
    sim.server().set(id, &Birth { seed: 2, age: 1 }).unwrap();
    sim.server().remove::<Birth>(id).unwrap();
    sim.server().set(id, &Birth { seed: 4, age: 0 }).unwrap();
}

#[test]
fn a_conditional_field_that_is_off_reads_as_its_default_and_sends_nothing() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(rough(0.2)).unwrap();
    let id = sim.server().spawn(&(Stats { aura: 5, ..Stats::default() },)).unwrap();
    let aura = |sim: &mut Simulation<_>| {
        sim.settle().unwrap();
        let client = sim.client(client);
        (client.get::<Stats>(id).unwrap().aura, client.sees::<Stats>(id, "aura"), client.updated_at(id))
    };
    assert!(matches!(aura(&mut sim), (5, true, _)));

    sim.server().set_condition::<Stats>(id, "aura", false).unwrap();
    let off = aura(&mut sim);
    assert!(matches!(off, (0, false, _)));
    sim.server().set(id, &Stats { aura: 6, ..Stats::default() }).unwrap();
    assert_eq!(aura(&mut sim), off);
    assert_eq!(sim.server().get::<Stats>(id).unwrap().aura, 6);

    sim.server().set_condition::<Stats>(id, "aura", true).unwrap();
    assert!(matches!(aura(&mut sim), (6, true, _)));
    assert!(matches!(sim.server().set_condition::<Stats>(id, "ammo", false), Err(Error::NoSuchCondition { .. })));
}
