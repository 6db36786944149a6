//! What `protocol!` and the derives for objects, RPCs and inputs generate.

use netschema_runtime::__private::Request;
use netschema_runtime::layout::{Callers, OutOfView, Recipients, Routing, Target};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{
    Call, ClientEvent, Input, InputId, InputOf, Level, Object, Protocol, Relevance, Replicated, Rpc, ServerEvent,
    protocol,
};

const PATIENCE: f32 = 1.5;

#[derive(Replicated)]
struct Wallet(u32);

#[derive(Replicated)]
struct Body;

#[derive(Object)]
#[net(priority = 2, rate = PATIENCE * 4.0, relevance = always)]
struct Trader(Wallet, Body, #[net(skip)] ());

#[derive(Rpc)]
#[net(to = server, reliable, on = Wallet, rate = 20, burst = 3, validated, returns = String, reply(max = 3), timeout = PATIENCE)]
struct Buy(u8);

#[derive(Rpc)]
#[net(to = team, from = owner, on = Trader, reliable, out_of_view = queue, expires = 0.25, level = midground)]
struct Rally;

#[derive(Rpc)]
#[net(to = server, reliable, global)]
struct Login {
    #[net(max = 8)]
    name: String,
}

#[derive(Rpc)]
#[net(to = client, unreliable, global, channel = chat)]
struct Whisper(u8);

#[derive(Input)]
struct Controls {
    #[net(pulse)]
    jump: bool,
}

protocol! {
    /// A game of no `Debug` types.
    Market {
        rpcs: [Whisper, Rally, Login, self::Buy], states: [Wallet, Body], objects: [Trader], inputs: [Controls],
        audiences: [team, guild],
    }
}

protocol!(Lobby { rpcs: [Login, Whisper] });
protocol!(Empty {});
protocol!(Second { states: [Wallet] });

#[test]
fn the_tables_are_sorted_and_carry_every_attribute() {
    let tables = Market::TABLES;
    assert_eq!(Vec::from_iter(tables.rpcs.iter().map(|rpc| rpc.name)), ["Buy", "Login", "Rally", "Whisper"]);
    assert_eq!((tables.name, tables.audiences), ("Market", &["guild", "team"][..]));

    let trader = &tables.objects[0];
    assert_eq!((trader.priority, trader.rate, trader.relevance), (2.0, Some(6.0), Relevance::Always));
    assert_eq!(Vec::from_iter(tables.states_of(0).map(|state| tables.states[state].name)), ["Body", "Wallet"]);

    let buy = Routing {
        to: Recipients::Server,
        from: Callers::Owner,
        global: false,
        reliable: true,
        ordered: true,
        channel: None,
        out_of_view: OutOfView::Drop,
        level: Level::Background,
        rate: Some(20.0),
        burst: Some(3),
        validated: true,
        timeout_ms: Some(1500),
    };
    assert_eq!(
        (tables.rpcs[0].routing, tables.rpcs[0].on, tables.rpcs[0].max_bytes()),
        (buy, Some(Target::State(1)), 1)
    );
    assert_eq!(tables.rpcs[1].routing.from, Callers::Any);
    let Routing { to, out_of_view, level, .. } = tables.rpcs[2].routing;
    assert_eq!(
        (to, out_of_view, level),
        (Recipients::Audience("team"), OutOfView::Queue { expires_ms: Some(250) }, Level::Midground)
    );
    assert_eq!(tables.rpcs[2].on, Some(Target::Object(0)));
    assert_eq!((tables.rpcs[3].routing.from, tables.rpcs[3].routing.channel), (Callers::Server, Some("chat")));

    assert!(tables.inputs[0].descriptor.fields()[0].replication.pulse);
    assert_eq!(<Controls as InputOf<Market>>::ID, InputId(0));
    assert_ne!(Empty::fingerprint(), Second::fingerprint());
}

#[test]
fn a_reply_is_encoded_as_its_attributes_say() {
    let mut bytes = Vec::new();
    assert!(Buy::write_reply(&"sold".to_owned(), &mut bytes).is_err());
    Buy::write_reply(&"yes".to_owned(), &mut bytes).unwrap();
    assert_eq!(bytes.len(), Market::TABLES.rpcs[0].reply.unwrap().size().bytes());
    assert_eq!(Buy::read_reply(&bytes).unwrap(), "yes");
}

#[test]
fn calls_arrive_in_enums_that_need_no_arm_for_the_impossible() {
    let mut sim = Simulation::<Lobby>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    Login { name: "Ada".into() }.send(sim.client(client)).unwrap();
    Whisper(7).send(sim.server(), client).unwrap();
    sim.settle().unwrap();

    let rpc = std::iter::from_fn(|| sim.server().poll_event())
        .find_map(|event| if let ServerEvent::Rpc(rpc) = event { Some(rpc) } else { None })
        .unwrap();
    let shown = format!("{rpc:?}");
    let LobbyServerRpc::Login(call) = rpc;
    let Call { caller, tick, view_time, .. } = call;
    let rest = format!("caller: {caller:?}, by_owner: false, tick: {tick:?}, view_time: {view_time:?}");
    assert_eq!(shown, format!(r#"Login(Call {{ args: Login {{ name: "Ada" }}, target: no object, {rest} }})"#));
    assert_eq!(call.args.name, "Ada");

    let LobbyClientRpc::Whisper(call) = std::iter::from_fn(|| sim.client(client).poll_event())
        .find_map(|event| if let ClientEvent::Rpc(rpc) = event { Some(rpc) } else { None })
        .unwrap();
    assert_eq!(call.args.0, 7);
}

#[test]
fn a_member_with_cfg_is_in_only_some_builds() {
    protocol! {
        /// Documented.
        Conditional {
            states: [#[cfg(any())] Missing, #[cfg(test)] Wallet as Purse, #[cfg(test)] #[cfg(any())] Gone, Body],
            rpcs: [#[cfg(not(test))] Missing],
            audiences: [#[cfg(test)] team, #[cfg(any())] guild],
        }
    }
    protocol! { Plain { states: [Body, Wallet as Purse], audiences: [team] } }
    assert_eq!(Conditional::fingerprint(), Plain::fingerprint());
}
