//! Peers whose packets are not what a correct one would send.

use std::sync::mpsc;
use std::time::Instant;

use netschema_runtime::sim::{Direction, Frames, Link};
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use netschema_runtime::{Client, ClientConfig, DisconnectReason, Predicted, Server, ServerConfig, ServerEvent};

use crate::game::*;

/// A client's transport, whose datagrams `tap` may read and change.
struct Tapped<T, F> {
    transport: T,
    tap: F,
}

impl<T: Transport, F: FnMut(Direction, &mut [u8]) + Send + 'static> Transport for Tapped<T, F> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.transport.receive(now, &mut |event| {
            let TransportEvent::Datagram { peer, bytes } = event else { return report(event) };
            let mut bytes = bytes.to_vec();
            (self.tap)(Direction::Down, &mut bytes);
            report(TransportEvent::Datagram { peer, bytes: &bytes });
        });
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.transport.capacity(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        let mut bytes = datagram.to_vec();
        (self.tap)(Direction::Up, &mut bytes);
        self.transport.send(peer, &bytes);
    }

    fn flush(&mut self, now: Instant) {
        self.transport.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.transport.close(peer);
    }
}

/// Flips bits in half of the datagrams that go one way, once the handshake is over.
fn garbler(seed: u64) -> impl FnMut(Direction, &mut [u8]) + Send {
    let (mut rng, mut count) = (fastrand::Rng::with_seed(seed), 0);
    move |way, bytes| {
        count += 1;
        if count > 16 && (way == Direction::Up) == seed.is_multiple_of(2) && bytes.len() > 8 && rng.bool() {
            // Mostly past the header, where the inputs and their reports are.
            let first = if rng.u8(..8) == 0 { 0 } else { 7 };
            for _ in 0..rng.u8(1..4) {
                bytes[rng.usize(first..bytes.len())] ^= 1 << rng.u8(..8);
            }
        }
    }
}

#[test]
fn garbled_packets_harm_no_one_else() {
    let (mut sim, honest) = start_with(ServerConfig::new().rewind_window(ms(500)), 1, clean(), Frames::per_second(30));
    let id = sim.server().spawn(&(at(0.0),)).unwrap();
    let (mut violations, mut repeats) = (0, 0);
    for seed in 0..100 {
        let transport = Tapped { transport: sim.transport(Link::new()), tap: garbler(seed) };
        let (mut client, mut predicted) = (Client::<Game>::connect(transport, ClientConfig::new()), Predicted::new(id));
        for frame in 0..25 {
            client.receive(sim.now());
            _ = client.input(&Controls { push: 0.5, fire: frame % 2 == 0, aim: f32::from(frame) });
            _ = client.input(&Typing { line: "ab".repeat(frame.into()), keys: vec![frame] });
            predicted.update(&mut client, |body: &mut Body, controls: &Controls, _| body.x += controls.push);
            assert!(client.samples::<Body>().all(|(_, body)| body.x.abs() <= 4096.0));
            client.send(sim.now());

            move_steadily(&mut sim, id);
            sim.step_frames(|_, client| _ = client.input(&Controls::default()).unwrap());
            let server = sim.server();
            assert!(server.inputs::<Typing>().all(|(_, input)| input.value.keys.len() <= 8));
            for (sender, input) in server.inputs::<Controls>() {
                assert!(input.value.push.abs() <= 1.0 && input.value.aim.abs() <= 4096.0);
                let is_within =
                    input.view_time <= server.tick().into() && server.tick().since(input.view_time.tick()) <= 15;
                assert!(is_within || server.rewind(sender, input.view_time).get::<Body>(id).is_none());
                repeats += u32::from(sender == honest && input.is_repeat() && seed > 0);
            }
        }
        while let Some(event) = sim.server().poll_event() {
            violations += u32::from(matches!(event, ServerEvent::Left { reason: DisconnectReason::Violation(_), .. }));
        }
    }
    assert!(violations > 50 && repeats == 0, "{violations} violations, {repeats} repeats");
}

/// Copies to a server all that a client sends to one that allows its call, and returns the last event there.
fn outcome_of_a_call(config: ServerConfig) -> String {
    let (mut sims, (sender, sent)) = ([Sim::new(1), Sim::with_server(1, Server::new(config))], mpsc::channel());
    let tap = move |way, bytes: &mut [u8]| sender.send((way, bytes.to_vec())).unwrap();
    let transport = Tapped { transport: sims[0].transport(Link::new()), tap };
    let (mut client, mut copier) =
        (Client::<Game>::connect(transport, ClientConfig::new()), sims[1].transport(Link::new()));
    for frame in 0..20 {
        client.receive(sims[0].now());
        if frame == 10 {
            Shoot { aim: 1.0 }.send(&mut client).unwrap();
        }
        client.send(sims[0].now());
        copier.receive(sims[1].now(), &mut |_| {});
        sent.try_iter().filter(|(way, _)| *way == Direction::Up).for_each(|(_, bytes)| copier.send(PeerId(0), &bytes));
        copier.flush(sims[1].now());
        sims.iter_mut().for_each(Sim::step);
    }
    format!("{:?}", std::iter::from_fn(|| sims[1].server().poll_event()).last())
}

#[test]
fn a_client_that_calls_a_server_of_inputs_is_disconnected() {
    let [lenient, strict] = [false, true].map(|only| outcome_of_a_call(ServerConfig::new().inputs_only(only)));
    assert!(lenient.contains("Shoot"), "{lenient}");
    assert!(strict.contains("Violation") && strict.contains("that a client may not send"), "{strict}");
}
