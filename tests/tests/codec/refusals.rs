//! What a game is told when an input, a call, an amendment or a predicted step does not fit.

use std::time::Duration;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{
    ClientId, Input, NetId, Predicted, Replicated, Rpc, ServerEvent, WriteRefusal, WriteVerdict, protocol,
};

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Height(#[net(range = 0..=10, step = 0.5)] f32);

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Steps(u32);

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(authority = owner)]
struct Volume(#[net(range = 0..=10)] u8);

#[derive(Input, Clone, Debug, PartialEq)]
struct Climb(#[net(range = 0..=1, step = 0.5)] f32);

#[derive(Rpc, Debug)]
#[net(to = server, reliable, returns = f32, reply(range = 0..=1, step = 0.5))]
struct Jump(#[net(range = 0..=1, step = 0.5)] f32);

protocol!(Tower { states: [Height, Steps, Volume], inputs: [Climb], rpcs: [Jump] });

fn start() -> (Simulation<Tower>, ClientId, NetId) {
    let mut sim = Simulation::<Tower>::new(1);
    let client = sim.connect(Link::new().latency(Duration::from_millis(60))).unwrap();
    let id = sim.server().spawn(&(Height(0.0), Steps(0), Volume(1))).unwrap();
    sim.server().set_owner(id, Some(client)).unwrap();
    sim.settle().unwrap();
    while sim.server().poll_event().is_some() {}
    (sim, client, id)
}

#[test]
fn an_input_a_call_and_a_reply_refuse_a_float_out_of_range() {
    let (mut sim, client, id) = start();
    assert!(sim.client(client).input(&Climb(2.0)).unwrap_err().to_string().contains("`Climb.0`: 2.0 is outside"));
    assert_eq!(sim.client(client).newest_input::<Climb>(), None);
    assert!(Jump(2.0).send(sim.client(client), id).unwrap_err().to_string().contains("`Jump.0`: 2.0 is outside"));
    Jump(1.0).send(sim.client(client), id).unwrap();
    (0..10).for_each(|_| sim.step());
    let Some(ServerEvent::Rpc(TowerServerRpc::Jump(call))) = sim.server().poll_event() else { panic!("no call") };
    assert_eq!(call.args.0, 1.0);
    assert!(call.reply(sim.server(), &2.0).unwrap_err().to_string().contains("2.0 is outside"));
    call.reply(sim.server(), &1.0).unwrap();
}

#[test]
fn an_amendment_out_of_range_refuses_the_write() {
    let (mut sim, client, id) = start();
    sim.server().validate_writes::<Volume>(|write| WriteVerdict::Amend(Volume(write.new.0 * 2))).unwrap();
    sim.client(client).set(id, &Volume(6)).unwrap();
    sim.settle().unwrap();
    let Some(ServerEvent::WriteRefused { reason: WriteRefusal::Invalid(error), .. }) = sim.server().poll_event() else {
        panic!("the game was not told")
    };
    assert_eq!(error.to_string(), "`Volume.0`: 12 is outside its range of 0..=10");
    assert_eq!([sim.server().get(id), sim.client(client).get(id)], [Some(Volume(1)), Some(Volume(1))]);
}

#[test]
fn a_predicted_step_that_does_not_fit_is_reported_and_agrees_with_the_server() {
    let (mut sim, client, id) = start();
    let mut predicted = Predicted::<(Height, Steps)>::new(id);
    for tick in 0..120 {
        sim.client(client).input(&Climb(if tick < 60 { 0.0 } else { 1.0 })).unwrap();
        let rollback = predicted.update(sim.client(client), |(height, steps), climb: &Climb, _| {
            height.0 += climb.0;
            steps.0 += climb.0 as u32;
        });
        assert_eq!(rollback, None);
        assert!(tick > 65 || predicted.error().is_none());
        sim.step();
        if let Some(climb) = sim.server().input::<Climb>(client).map(|input| input.value.0) {
            let (Height(height), Steps(steps)) = sim.server().get(id).zip(sim.server().get(id)).unwrap();
            assert_eq!(sim.server().set(id, &Height(height + climb)).is_ok(), height + climb <= 10.0);
            sim.server().set(id, &Steps(steps + climb as u32)).unwrap();
        }
    }
    assert_eq!(predicted.error().unwrap().to_string(), "`Height.0`: 11.0 is outside its range of 0.0..=10.0");
    assert!(matches!(predicted.get(), Some((Height(10.0), Steps(50..)))), "{:?}", predicted.get());
}
