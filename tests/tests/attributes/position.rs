//! The forms of a `position`, and calls that go to the clients who see one.

use std::sync::mpsc;

use netschema_runtime::interest::{Axes, InterestHandler, Matches, Proximity, Region, Rooms, Scene, Viewpoint};
use netschema_runtime::sim::Link;
use netschema_runtime::{ClientEvent, ClientId, ServerConfig, ServerEvent};
use netschema_tests::seeds;
use netschema_tests::world::rough;

use crate::game::*;
use crate::rig::{Rig, on_server_and_edge};

fn look_from(rig: &mut Rig, client: ClientId, x: f32, y: f32) {
    rig.server.set_viewpoints(client, &[Viewpoint::at([x, y, 0.0]).seeing(Region::sphere(10.0))]).unwrap();
}

/// Clients at x = 0, 15 and 80, who each see 10 far.
fn three_clients(rig: &mut Rig) -> [ClientId; 3] {
    [0.0, 15.0, 80.0].map(|x| {
        let client = rig.join(Link::new());
        look_from(rig, client, x, 0.0);
        client
    })
}

/// How many calls each client runs, once all have been delivered.
fn calls_run<const N: usize>(rig: &mut Rig, clients: [ClientId; N]) -> [usize; N] {
    rig.settle();
    clients.map(|client| rig.client_events(client).iter().filter(|event| matches!(event, ClientEvent::Rpc(_))).count())
}

fn marked(x: f32) -> Marked {
    Marked { at: [x, 0.0], label: "bell".into() }
}

/// Reports the positions that the server has read.
struct Spy(mpsc::Sender<Option<[f32; 3]>>);

impl InterestHandler for Spy {
    fn update(&mut self, scene: &Scene<'_>, _: &mut Matches<'_>) {
        scene.moved().for_each(|id| self.0.send(scene.position(id)).unwrap());
    }
}

#[test]
fn an_object_is_placed_by_separate_axes_or_by_a_struct() {
    let (mut rig, (sender, positions)) = (Rig::new(0, ServerConfig::new(), false), mpsc::channel());
    rig.server.add_interest(Spy(sender));
    rig.server.spawn(&(Flat { name: "flag".into(), x: -1, y: 2 },)).unwrap();
    rig.server.spawn(&(Ground { pos_x: 3.5, pos_z: -4.5 },)).unwrap();
    rig.server.spawn(&(Tile { cell: Cell { x: 5, y: 6 } },)).unwrap();
    rig.server.spawn(&(Character { armor: 1, core: Core { velocity_z: 99, x: 7, y: 8 } },)).unwrap();
    let drone = rig.server.spawn(&(Drone { at: [1.0, 2.0, 3.0] },)).unwrap();
    rig.step();
    let expected = [[-1.0, 2.0, 0.0], [3.5, 0.0, -4.5], [5.0, 6.0, 0.0], [7.0, 8.0, 0.0], [1.0, 2.0, 3.0]];
    assert_eq!(Vec::from_iter(positions.try_iter()), expected.map(Some));

    rig.server.set(drone, &Drone { at: [9.0; 3] }).unwrap();
    rig.step();
    assert_eq!(positions.try_recv(), Ok(Some([9.0; 3])), "interest does not wait for a `rate`");
}

#[test]
fn a_call_goes_to_those_who_see_its_place() {
    on_server_and_edge(|rig| {
        rig.server.add_interest(Proximity::new(Axes::Xy, 5.0));
        let clients = three_clients(rig);
        for (x, expected) in [(0.0, [1, 0, 0]), (8.0, [1, 1, 0]), (50.0, [0, 0, 0]), (85.0, [0, 0, 1])] {
            Blast { at: [x, 0.0, 70.0] }.send(&mut rig.server).unwrap();
            assert_eq!(calls_run(rig, clients), expected);
            Sound { marked: marked(x) }.send(&mut rig.server).unwrap();
            assert_eq!(calls_run(rig, clients), expected);
        }
        let on_server = rig.server_events().iter().filter(|event| matches!(event, ServerEvent::Rpc(_))).count();
        assert_eq!(on_server, 8);
        let server = rig.edge.as_ref().map_or(&rig.server, |edge| edge.server());
        assert_eq!(server.call_counts().skipped, 16);

        Blast { at: [0.0; 3] }.send(&mut rig.server).unwrap();
        look_from(rig, clients[2], 1.0, 1.0);
        assert_eq!(calls_run(rig, clients), [1, 0, 1], "viewpoints count as of the end of the tick");
    });
}

#[test]
fn a_relayed_call_goes_by_its_place_and_not_by_its_caller() {
    on_server_and_edge(|rig| {
        rig.server.add_interest(Proximity::new(Axes::Xy, 5.0));
        let clients @ [first, _, far] = three_clients(rig);
        let shout = Shout { a_text: "over here".into(), x: 8, y: 0 };
        shout.send(rig.client(far)).unwrap();
        assert_eq!(calls_run(rig, clients), [1, 1, 0]);
        shout.send(rig.client(first)).unwrap();
        assert_eq!(calls_run(rig, clients), [0, 1, 0], "`to = others` leaves out the caller");
        Sound { marked: marked(0.0) }.send(rig.client(far)).unwrap();
        assert_eq!(calls_run(rig, clients), [1, 0, 1], "`to = all` runs on its caller");
        Sound { marked: marked(0.0) }.send(rig.client(first)).unwrap();
        assert_eq!(calls_run(rig, clients), [1, 0, 0]);
    });
}

#[test]
fn a_position_that_is_only_inside_an_argument_does_not_count() {
    on_server_and_edge(|rig| {
        rig.server.add_interest(Proximity::new(Axes::Xy, 5.0));
        let clients = three_clients(rig);
        Announce { marked: marked(0.0) }.send(&mut rig.server).unwrap();
        assert_eq!(calls_run(rig, clients), [1, 1, 1]);
    });
}

/// Shows every place to some clients.
struct Cameras(Vec<ClientId>);

impl InterestHandler for Cameras {
    fn update(&mut self, _: &Scene<'_>, _: &mut Matches<'_>) {}

    fn viewers_of(&mut self, _: &Scene<'_>, _: [f32; 3]) -> Option<Vec<ClientId>> {
        Some(self.0.clone())
    }
}

#[test]
fn handlers_and_filters_combine_as_for_an_object() {
    let rig = &mut Rig::new(0, ServerConfig::new(), false);
    let clients @ [first, second, far] = three_clients(rig);
    let blast = |rig: &mut Rig| {
        Blast { at: [0.0; 3] }.send(&mut rig.server).unwrap();
        calls_run(rig, clients)
    };
    rig.server.add_interest(Rooms::new());
    assert_eq!(blast(rig), [1, 1, 1], "no handler goes by places");
    rig.server.add_interest_filter(Cameras(vec![far, first, ClientId::from_bits(99)]));
    assert_eq!(blast(rig), [1, 0, 1]);
    rig.server.add_interest(Proximity::new(Axes::Xy, 5.0));
    assert_eq!(blast(rig), [1, 0, 0]);
    rig.server.add_interest(Cameras(vec![far, second, first]));
    assert_eq!(blast(rig), [1, 0, 1]);
}

#[test]
fn reliable_calls_reach_exactly_their_viewers_in_order_under_loss_and_churn() {
    for seed in seeds(0..4) {
        let (mut rig, mut rng) = (Rig::new(seed, ServerConfig::new(), seed % 2 == 1), fastrand::Rng::with_seed(seed));
        rig.server.add_interest(Proximity::new(Axes::Xy, 5.0));
        // Each client with the places that it looks from, and the calls that it must get.
        let mut viewers: Vec<(ClientId, [[i32; 2]; 3], Vec<String>)> = Vec::new();
        for step in 0..200 {
            if step % 25 == 0 {
                viewers.push((rig.join(rough(0.2)), [[0; 2]; 3], Vec::new()));
            }
            if step == 130 {
                rig.server.kick(viewers.remove(0).0, "bye").unwrap();
            }
            let mut point = || [rng.i32(-25..25), rng.i32(-25..25)];
            for (client, eyes, _) in viewers.iter_mut().filter(|_| step % 5 == 0) {
                *eyes = [point(), point(), point()];
                let seeing = |[x, y]: [i32; 2]| Viewpoint::at([x as f32, y as f32, 0.0]).seeing(Region::sphere(10.0));
                rig.server.set_viewpoints(*client, &eyes.map(seeing)).unwrap();
            }
            let [x, y] = point();
            Shout { a_text: step.to_string(), x, y }.send(&mut rig.server).unwrap();
            for (_, eyes, expected) in &mut viewers {
                let is_seen = eyes.iter().any(|eye| (eye[0] - x).pow(2) + (eye[1] - y).pow(2) <= 100);
                expected.extend(is_seen.then(|| step.to_string()));
            }
            rig.step();
        }
        rig.settle();
        for (client, _, expected) in viewers {
            let heard = rig.client_events(client).into_iter().filter_map(|event| match event {
                ClientEvent::Rpc(GameClientRpc::Shout(call)) => Some(call.args.a_text),
                _ => None,
            });
            assert!(!expected.is_empty());
            assert_eq!(Vec::from_iter(heard), expected);
        }
    }
}
