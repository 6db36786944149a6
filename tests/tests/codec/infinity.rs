//! A client sends an infinity only in a field with `infinite`.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{
    Client, ClientEvent, ClientId, DisconnectReason, Input, NetId, Replicated, Rpc, ServerEvent, protocol,
};

const INFINITY: f32 = f32::INFINITY;

#[derive(Replicated, Clone, Debug, PartialEq)]
enum Mark {
    Nowhere,
    At([f64; 2]),
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Floats {
    #[net(infinite)]
    allowed: [f32; 2],
    #[net(default = f32::INFINITY)]
    implied: f32,
    #[net(max = 4)]
    marks: Vec<Option<Mark>>,
    plain: f32,
    #[net(quat)]
    turn: [f32; 4],
}

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(authority = owner)]
struct Written(Floats);

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Served(Floats);

#[derive(Input, Clone, Debug, PartialEq)]
struct Controls(Floats);

#[derive(Rpc, Debug)]
#[net(to = server, reliable)]
struct Throw(Floats);

#[derive(Rpc, Debug)]
#[net(to = owner, reliable, returns = Floats)]
struct Ask(Floats);

protocol!(Game { states: [Written, Served], inputs: [Controls], rpcs: [Throw, Ask] });

fn allowed() -> Floats {
    let marks = vec![None, Some(Mark::Nowhere), Some(Mark::At([f64::MAX, f64::MIN]))];
    Floats { allowed: [INFINITY, -INFINITY], marks, plain: f32::MAX, ..Floats::wire_default() }
}

fn forbidden() -> [(Floats, &'static str); 3] {
    let marks = vec![None, Some(Mark::At([0.0, f64::NEG_INFINITY]))];
    [
        (Floats { plain: INFINITY, ..allowed() }, "plain`: it is infinite"),
        (Floats { turn: [0.0, 0.0, -INFINITY, 1.0], ..allowed() }, "turn`: it is infinite"),
        (Floats { marks, ..allowed() }, "marks[1].At.0`: it is infinite"),
    ]
}

fn start() -> (Simulation<Game>, ClientId, NetId) {
    let mut sim = Simulation::<Game>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    let id = sim.server().spawn(&(Written::wire_default(),)).unwrap();
    sim.server().set_owner(id, Some(client)).unwrap();
    sim.settle().unwrap();
    while sim.server().poll_event().is_some() {}
    while sim.client(client).poll_event().is_some() {}
    (sim, client, id)
}

#[test]
fn a_client_is_told_of_an_infinity_that_it_may_not_send() {
    let (mut sim, client, id) = start();
    Ask(allowed()).send(sim.server(), id).unwrap();
    (0..5).for_each(|_| sim.step());
    let Some(ClientEvent::Rpc(GameClientRpc::Ask(ask))) = sim.client(client).poll_event() else { panic!("no call") };
    for (floats, expected) in forbidden() {
        let errors = [
            sim.client(client).set(id, &Written(floats.clone())).unwrap_err().to_string(),
            sim.client(client).input(&Controls(floats.clone())).unwrap_err().to_string(),
            Throw(floats.clone()).send(sim.client(client), id).unwrap_err().to_string(),
            ask.reply(sim.client(client), &floats).unwrap_err().to_string(),
            sim.server().set(id, &Written(floats.clone())).unwrap_err().to_string(),
            Written(floats).snap().unwrap_err().to_string(),
        ];
        assert!(errors.iter().all(|error| error.contains(expected)), "{errors:#?}");
    }
    ask.reply(sim.client(client), &allowed()).unwrap();
    sim.settle().unwrap();
    assert!(matches!(sim.server().poll_event(), Some(ServerEvent::Answered(_))));
    assert!(sim.server().poll_event().is_none());
}

#[test]
fn a_field_with_infinite_takes_one_from_a_client() {
    let (mut sim, client, id) = start();
    sim.client(client).set(id, &Written(allowed())).unwrap();
    Throw(allowed()).send(sim.client(client), id).unwrap();
    for _ in 0..10 {
        sim.client(client).input(&Controls(allowed())).unwrap();
        sim.step();
    }
    assert_eq!(sim.server().get(id), Some(Written(allowed())));
    assert_eq!(sim.server().input(client).map(|input| input.value), Some(Controls(allowed())));
    let Some(ServerEvent::Rpc(GameServerRpc::Throw(call))) = sim.server().poll_event() else { panic!("no call") };
    assert_eq!(call.args.0, allowed());
}

#[test]
fn the_server_sends_an_infinity_in_any_exact_float() {
    let (mut sim, client, id) = start();
    for (floats, _) in forbidden() {
        sim.server().set(id, &Served(floats.clone())).unwrap();
        Ask(floats.clone()).send(sim.server(), id).unwrap();
        (0..5).for_each(|_| sim.step());
        assert_eq!(sim.client(client).get(id), Some(Served(floats.clone())));
        let mut events = std::iter::from_fn(|| sim.client(client).poll_event());
        assert!(events.any(|event| matches!(event, ClientEvent::Rpc(GameClientRpc::Ask(ask)) if ask.args.0 == floats)));
    }
}

/// The same bits as `Game`, from a client that allows itself every infinity.
mod lax {
    use netschema_runtime::{Input, Replicated, Rpc, protocol};

    #[derive(Replicated)]
    pub enum Mark {
        Nowhere,
        At(#[net(infinite)] [f64; 2]),
    }

    #[derive(Replicated)]
    pub struct Floats {
        #[net(infinite)]
        pub allowed: [f32; 2],
        #[net(default = f32::INFINITY)]
        pub implied: f32,
        #[net(max = 4)]
        pub marks: Vec<Option<Mark>>,
        #[net(infinite)]
        pub plain: f32,
        #[net(infinite, default = [0, 0, 0, 1])]
        pub turn: [f32; 4],
    }

    #[derive(Replicated)]
    #[net(authority = owner)]
    pub struct Written(pub Floats);

    #[derive(Replicated)]
    pub struct Served(Floats);

    #[derive(Input)]
    pub struct Controls(pub Floats);

    #[derive(Rpc)]
    #[net(to = server, reliable)]
    pub struct Throw(pub Floats);

    #[derive(Rpc)]
    #[net(to = owner, reliable, returns = Floats)]
    pub struct Ask(Floats);

    protocol!(pub Lax { states: [Written, Served], inputs: [Controls], rpcs: [Throw, Ask] });
}

type Forgery = fn(&mut Client<lax::Lax>, NetId, lax::Floats);

/// Has a client without checks send `floats`. Says whether the server then disconnects it for that.
fn is_a_violation(floats: &Floats, forge: Forgery) -> bool {
    let (mut sim, _, id) = start();
    let mut forger = Client::<lax::Lax>::__connect_as::<Game>(sim.transport(Link::new()));
    for _ in 0..30 {
        forger.receive(sim.now());
        if forger.can_set::<lax::Written>(id) {
            forge(&mut forger, id, lax::Floats::decode(&floats.encode().unwrap()).unwrap());
        }
        forger.send(sim.now());
        sim.step();
        while let Some(event) = sim.server().poll_event() {
            match event {
                ServerEvent::Joined { client, .. } => {
                    sim.server().set_owner(id, Some(client)).unwrap();
                    Ask(allowed()).send(sim.server(), id).unwrap();
                }
                ServerEvent::Left { reason: DisconnectReason::Violation(why), .. } => {
                    assert_eq!(sim.server().get(id), Some(Written::wire_default()));
                    return why.contains("finite");
                }
                ServerEvent::Rpc(GameServerRpc::Throw(call)) => assert_eq!(call.args.0, allowed()),
                _ => {}
            }
        }
    }
    false
}

#[test]
fn the_server_disconnects_a_client_that_sends_one_all_the_same() {
    let forgeries: [Forgery; 4] = [
        |client, id, floats| client.set(id, &lax::Written(floats)).unwrap(),
        |client, _, floats| _ = client.input(&lax::Controls(floats)).unwrap(),
        |client, id, floats| _ = lax::Throw(floats).send(client, id).unwrap(),
        |client, _, floats| {
            while let Some(event) = client.poll_event() {
                if let ClientEvent::Rpc(lax::LaxClientRpc::Ask(ask)) = event {
                    ask.reply(client, &floats).unwrap();
                }
            }
        },
    ];
    for (index, forge) in forgeries.into_iter().enumerate() {
        assert!(!is_a_violation(&allowed(), forge), "{index}");
        assert!(forbidden().iter().all(|(floats, _)| is_a_violation(floats, forge)), "{index}");
    }
}
