//! Whole games, through `Server` and `Client`.

use std::time::Instant;

use netschema_runtime::transport::quic::{QuicClient, QuicServer, Trust};
use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};
use netschema_runtime::{Client, ClientConfig, DisconnectReason, Replicated, Rpc, Server, ServerConfig, ServerEvent};

use crate::harness::{LOOPBACK, PAGE, identity, tick};
use crate::session_client::{SessionClient, request};
use crate::socket_client::SocketClient;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Mark(u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable, global)]
pub struct Place(u32);

netschema_runtime::protocol! {
    pub Board { states: [Mark], rpcs: [Place] }
}

struct Game {
    server: Server<Board>,
    clients: Vec<Client<Board>>,
    now: Instant,
}

impl Game {
    fn new() -> Self {
        Self { server: Server::new(ServerConfig::new().tick_rate(30)), clients: Vec::new(), now: Instant::now() }
    }

    fn step(&mut self) {
        self.server.receive(tick(&mut self.now));
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Rpc(BoardServerRpc::Place(call)) = event {
                self.server.spawn(&(Mark(call.args.0),)).unwrap();
            }
        }
        self.server.send(self.now);
        for client in &mut self.clients {
            client.receive(self.now);
            while client.poll_event().is_some() {}
            client.send(self.now);
        }
    }

    #[track_caller]
    fn until_each(&mut self, holds: impl Fn(&Client<Board>) -> bool) {
        assert!((0..3000).any(|_| {
            self.step();
            self.clients.iter().all(&holds)
        }));
    }
}

#[test]
fn native_clients_and_pages_play_in_one_world() {
    let (mut game, identity) = (Game::new(), identity());
    let quic = QuicServer::bind(LOOPBACK, &identity).unwrap();
    let session = WebTransportServer::bind(LOOPBACK, &identity, Origins::default()).unwrap();
    let plain = WebSocketServer::bind(LOOPBACK, Origins::default()).unwrap();
    let secure = WebSocketServer::bind_tls(LOOPBACK, &identity, Origins::default()).unwrap();
    game.clients = vec![
        Client::connect(
            QuicClient::connect(quic.local_addr(), Trust::pinned(identity.hash())).unwrap(),
            ClientConfig::new(),
        ),
        Client::connect(SessionClient::new(session.local_addr(), request(PAGE)), ClientConfig::new()),
        Client::connect(SocketClient::new(plain.local_addr(), false, PAGE), ClientConfig::new()),
        Client::connect(SocketClient::new(secure.local_addr(), true, PAGE), ClientConfig::new()),
    ];
    game.server.listen(quic).unwrap();
    game.server.listen(session).unwrap();
    game.server.listen(plain).unwrap();
    game.server.listen(secure).unwrap();
    game.until_each(|client| client.id().is_some());

    for (index, client) in game.clients.iter_mut().enumerate() {
        Place(1 << index).send(client).unwrap();
    }
    game.until_each(|client| client.iter::<Mark>().map(|(_, mark)| mark.0).sum::<u32>() == 0b1111);

    game.server.shut_down("time is up");
    game.until_each(|client| client.disconnect_reason() == Some(&DisconnectReason::ShutDown("time is up".into())));
}

#[test]
fn a_slow_client_gets_newer_state_and_no_growing_backlog() {
    let mut game = Game::new();
    let transport = WebSocketServer::bind(LOOPBACK, Origins::default()).unwrap();
    let mut slow = SocketClient::new(transport.local_addr(), false, PAGE);
    // That is one datagram in a tick, and the world changes by four.
    slow.bytes_per_receive = 1;
    game.server.listen(transport).unwrap();
    game.clients.push(Client::connect(slow, ClientConfig::new()));
    let marks: Vec<_> = (0..1000).map(|_| game.server.spawn(&(Mark(0),)).unwrap()).collect();
    game.until_each(|client| client.id().is_some());

    let (mut rng, mut most_behind) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..900 {
        marks.iter().for_each(|&id| game.server.set(id, &Mark(rng.u32(..))).unwrap());
        game.step();
        most_behind = most_behind.max(game.server.tick().0 - game.clients[0].tick().0);
    }
    // A queue of every update would leave the client more than 600 ticks behind.
    assert!(most_behind < 45, "{most_behind} ticks behind");

    let world: Vec<_> = game.server.iter::<Mark>().collect();
    game.until_each(|client| world.iter().all(|(id, mark)| client.get(*id).as_ref() == Some(mark)));
}
