//! A game in which both ends make a numbered call in every tick, and check that none is lost.

use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::thread;
use std::time::{Duration, Instant};

use netschema_runtime::transport::quic::{CertificateHash, Identity, IdentityHandle, QuicClient, QuicServer, Trust};
use netschema_runtime::{
    Caller, Client, ClientConfig, ClientEvent, ClientId, DisconnectReason, NetId, OnLeave, Replicated, Rpc, Server,
    ServerConfig, ServerEvent,
};

use crate::relay::Relay;

pub const TICKET: &str = "ticket";

/// How many shouts an avatar's owner has been sent.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Avatar(u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = owner, reliable)]
pub struct Shout(u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable, global)]
pub struct Report(u32);

netschema_runtime::protocol! {
    pub Duel { states: [Avatar], rpcs: [Shout, Report] }
}

pub struct Clock {
    pub now: Instant,
}

impl Clock {
    pub fn new() -> Self {
        Self { now: Instant::now() }
    }

    /// Moves on by a tick, after a pause in which the system can deliver what was sent.
    pub fn tick(&mut self) -> Instant {
        thread::sleep(Duration::from_micros(200));
        self.now += Duration::from_millis(33);
        self.now
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(Instant) -> bool) {
        assert!((0..PATIENCE_TICKS).any(|_| holds(self.tick())), "it never came about that {what}");
    }
}

/// A hundred virtual seconds: many timeouts of the game's, and less than one of QUIC's.
const PATIENCE_TICKS: usize = 3000;

/// What the server's game is told of its clients.
#[derive(Debug, PartialEq)]
pub enum Told {
    Joined(ClientId),
    JoinFailed(DisconnectReason),
    Left(ClientId, DisconnectReason, Vec<NetId>),
}

pub struct Host {
    server: Server<Duel>,
    pub address: SocketAddr,
    pub hash: CertificateHash,
    handle: IdentityHandle,
    pub avatars: BTreeMap<ClientId, NetId>,
    /// How many reports each client has made.
    pub reports: BTreeMap<ClientId, u32>,
    /// How many credentials it has been shown.
    pub screened: usize,
    told: Vec<Told>,
}

impl Host {
    pub fn new(config: ServerConfig) -> Self {
        let identity = Identity::self_signed().unwrap();
        let transport = QuicServer::bind("127.0.0.1:0", &identity).unwrap();
        let (address, mut server) = (transport.local_addr(), Server::new(config.on_leave(OnLeave::Despawn)));
        let handle = transport.identity_handle();
        server.listen(transport).unwrap();
        let (avatars, reports, screened, told) = Default::default();
        Self { server, address, hash: identity.hash(), handle, avatars, reports, screened, told }
    }

    pub fn renew(&mut self, identity: &Identity) {
        self.handle.set(identity);
        self.hash = identity.hash();
    }

    pub fn take_told(&mut self) -> Vec<Told> {
        std::mem::take(&mut self.told)
    }

    pub fn step(&mut self, now: Instant) {
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            self.handle(event);
        }
        for &avatar in self.avatars.values() {
            let Avatar(shouts) = self.server.get(avatar).unwrap();
            self.server.set(avatar, &Avatar(shouts + 1)).unwrap();
            Shout(shouts).send(&mut self.server, avatar).unwrap();
        }
        self.server.send(now);
    }

    fn handle(&mut self, event: ServerEvent<Duel>) {
        match event {
            ServerEvent::JoinRequested { client, credentials, address, .. } => {
                assert!(address.unwrap().ip().is_loopback());
                self.screened += 1;
                match str::from_utf8(&credentials).unwrap() {
                    TICKET => self.server.accept(client).unwrap(),
                    other => self.server.refuse(client, format!("{other} is no ticket")).unwrap(),
                }
            }
            ServerEvent::Joined { client, .. } => {
                let avatar = self.server.spawn(&(Avatar(0),)).unwrap();
                self.server.set_owner(avatar, Some(client)).unwrap();
                self.avatars.insert(client, avatar);
                self.reports.insert(client, 0);
                self.told.push(Told::Joined(client));
            }
            ServerEvent::JoinFailed { reason, .. } => self.told.push(Told::JoinFailed(reason)),
            ServerEvent::Left { client, reason, objects, .. } => {
                self.avatars.remove(&client);
                self.told.push(Told::Left(client, reason, objects));
            }
            ServerEvent::Rpc(DuelServerRpc::Report(call)) => {
                let Caller::Client(client) = call.caller else { panic!("only clients report") };
                assert_eq!(self.reports.insert(client, call.args.0 + 1), Some(call.args.0));
            }
            // The shout of the tick in which its client timed out.
            ServerEvent::CallFailed { client, .. } if !self.avatars.contains_key(&client) => {}
            event => panic!("{event:?}"),
        }
    }
}

pub struct Player {
    pub client: Client<Duel>,
    pub shouts: u32,
    pub ended: Option<DisconnectReason>,
    reports: u32,
}

impl Player {
    pub fn connect(address: impl ToSocketAddrs, hash: CertificateHash, credentials: &str) -> Self {
        let transport = QuicClient::connect(address, Trust::pinned(hash)).unwrap();
        // Longer than QUIC's handshake may take, so that it is the transport that says why that failed.
        let config = ClientConfig::new().credentials(credentials).timeout(Duration::from_secs(15));
        Self { client: Client::connect(transport, config), shouts: 0, ended: None, reports: 0 }
    }

    pub fn step(&mut self, now: Instant) {
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            assert_eq!(self.ended, None, "{event:?} came after the end");
            match event {
                ClientEvent::Rpc(DuelClientRpc::Shout(call)) => {
                    assert_eq!(call.args.0, self.shouts);
                    self.shouts += 1;
                    assert!(self.client.get::<Avatar>(call.target).unwrap().0 >= self.shouts);
                }
                ClientEvent::Disconnected { reason, .. } => self.ended = Some(reason),
                _ => {}
            }
        }
        self.reports += u32::from(Report(self.reports).send(&mut self.client).is_ok());
        self.client.send(now);
    }
}

/// A server with a bystander, who must notice nothing of what happens to the other players.
pub struct Game {
    pub host: Host,
    pub bystander: Player,
    pub players: Vec<Player>,
    pub relay: Option<Relay>,
    pub clock: Clock,
}

impl Game {
    pub fn new(config: ServerConfig) -> Self {
        let host = Host::new(config);
        let bystander = Player::connect(host.address, host.hash, TICKET);
        let mut game = Self { host, bystander, players: Vec::new(), relay: None, clock: Clock::new() };
        assert!(matches!(game.next_told(), Told::Joined(_)));
        game
    }

    /// Plays until something holds.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        for _ in 0..PATIENCE_TICKS {
            self.step();
            if holds(self) {
                return;
            }
        }
        panic!("it never came about that {what}; the server was told {:?}", self.host.told);
    }

    fn step(&mut self) {
        let now = self.clock.tick();
        self.players.iter_mut().chain([&mut self.bystander]).for_each(|player| player.step(now));
        self.relay.iter_mut().for_each(Relay::forward);
        self.host.step(now);
        assert_eq!(self.bystander.ended, None);
    }

    #[track_caller]
    pub fn next_told(&mut self) -> Told {
        self.until("the server is told something", |game| !game.host.told.is_empty());
        self.host.told.remove(0)
    }

    /// Adds a player, whose joining must be the next that the server is told. Gives its id and its avatar.
    #[track_caller]
    pub fn join(&mut self, address: SocketAddr) -> (ClientId, NetId) {
        self.players.push(Player::connect(address, self.host.hash, TICKET));
        self.until("the player plays", |game| game.players.last().unwrap().shouts > 0);
        let client = self.players.last().unwrap().client.id().unwrap();
        assert_eq!(self.host.take_told(), [Told::Joined(client)]);
        (client, self.host.avatars[&client])
    }

    /// Adds a player that is to get no id and no object, and gives what it is told.
    #[track_caller]
    pub fn fail_to_join(&mut self, player: Player) -> DisconnectReason {
        self.players.push(player);
        self.until("the player is turned away", |game| {
            let Player { client, ended, .. } = game.players.last().unwrap();
            assert_eq!((client.id(), client.objects().count()), (None, 0));
            ended.is_some()
        });
        self.players.pop().unwrap().ended.unwrap()
    }

    /// Checks that another player gets in, and that the bystander has missed nothing.
    #[track_caller]
    pub fn expect_free_place(&mut self) {
        let (_, avatar) = self.join(self.host.address);
        let id = self.bystander.client.id().unwrap();
        let (reports, Avatar(shouts)) = (self.bystander.reports, self.host.server.get(self.host.avatars[&id]).unwrap());
        self.until("the bystander catches up", |Self { host, bystander, .. }| {
            bystander.client.contains(avatar) && bystander.shouts >= shouts && host.reports[&id] >= reports
        });
    }
}
