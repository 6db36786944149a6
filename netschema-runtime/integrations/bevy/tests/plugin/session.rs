//! A server's app and its clients', on one virtual clock.

use std::convert::Infallible;
use std::iter;
use std::time::{Duration, Instant};

use bevy_app::{App, FixedMain, Update};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use netschema_bevy::{NetClock, NetEntities, NetEntity, NetError, NetPlugin, NetWorld, RelationPlugin};
use netschema_runtime::sim::{Link, LinkId, Network};
use netschema_runtime::{Client, ClientConfig, ClientId, NetId, Server, ServerConfig};

use crate::game::{AimsAt, Game, Turret};

pub(crate) struct Session {
    pub server: App,
    pub clients: Vec<App>,
    network: Network,
    /// The link of each client.
    links: Vec<LinkId>,
    now: Instant,
    /// If Bevy's own clocks run the ticks, this chooses the length of each frame.
    frames: Option<fastrand::Rng>,
    /// What a test adds to each app.
    setup: fn(&mut App),
}

#[derive(Resource, Default)]
struct Errors(Vec<NetError>);

pub(crate) fn lossy() -> Link {
    Link::new().latency(Duration::from_millis(75)).jitter(Duration::from_millis(30)).loss(0.2)
}

pub(crate) fn rough() -> Link {
    lossy().loss(0.05)
}

pub(crate) fn host(world: &mut World, server: Server<Game>) {
    world.host(server, ClientConfig::new()).unwrap();
}

fn app(now: Instant) -> App {
    let mut app = App::new();
    app.add_plugins((NetPlugin::<Game>::new(), RelationPlugin::<Turret, AimsAt>::new(|turret| &mut turret.target)));
    app.insert_resource(NetClock::Manual(now)).init_resource::<Errors>();
    app.add_systems(Update, |mut new: MessageReader<NetError>, mut all: ResMut<Errors>| {
        all.0.extend(new.read().cloned())
    });
    app
}

impl Session {
    /// A server with one client on a clean link.
    pub(crate) fn pair(config: ServerConfig) -> Self {
        let mut session = Self::new(1, config, World::serve);
        session.connect(Link::new());
        session
    }

    pub(crate) fn new(seed: u64, config: ServerConfig, start: impl FnOnce(&mut World, Server<Game>)) -> Self {
        let now = Instant::now();
        let (network, mut server, mut app) = (Network::new(seed, now), Server::new(config), app(now));
        server.listen(network.server_transport()).unwrap();
        start(app.world_mut(), server);
        Self { server: app, clients: Vec::new(), network, links: Vec::new(), now, frames: None, setup: |_| {} }
    }

    /// Apps with Bevy's clocks at their defaults, and frames in which anything from no tick to three is due.
    pub(crate) fn timed(seed: u64, start: impl FnOnce(&mut World, Server<Game>)) -> Self {
        let mut session = Self::new(seed, ServerConfig::new(), start);
        session.server.add_plugins(TimePlugin);
        session.frames = Some(fastrand::Rng::with_seed(seed));
        session
    }

    pub(crate) fn with(mut self, setup: fn(&mut App)) -> Self {
        setup(&mut self.server);
        self.setup = setup;
        self
    }

    pub(crate) fn new_client(&self, link: Link) -> Client<Game> {
        Client::connect(self.network.connect(link).1, ClientConfig::new())
    }

    pub(crate) fn connect(&mut self, link: Link) -> ClientId {
        self.start_to_connect(link);
        self.settle();
        self.client_id(self.clients.len() - 1)
    }

    /// Loses everything on a client's link for a while.
    pub(crate) fn outage(&mut self, index: usize, duration: Duration) {
        self.network.outage(self.links[index], self.now + duration);
    }

    pub(crate) fn start_to_connect(&mut self, link: Link) {
        let mut app = app(self.now);
        if self.frames.is_some() {
            app.add_plugins(TimePlugin);
        }
        (self.setup)(&mut app);
        let ((link, transport), network) = (self.network.connect(link), self.network.clone());
        let mut client = Client::<Game>::connect(transport, ClientConfig::new());
        client.reconnect_with(move || Ok::<_, Infallible>(network.reconnect(link)));
        app.world_mut().join(client);
        self.clients.push(app);
        self.links.push(link);
    }

    /// One frame of every app, after one tick unless Bevy's clocks run the ticks.
    pub(crate) fn step(&mut self) {
        if let Some(rng) = &mut self.frames {
            let millis = if rng.u8(..4) == 0 { rng.u64(40..100) } else { rng.u64(4..20) };
            return self.frame_of(Duration::from_millis(millis));
        }
        self.server.world_mut().run_schedule(FixedMain);
        self.frame();
    }

    /// A frame in which no tick is due.
    pub(crate) fn frame(&mut self) {
        self.frame_of(Duration::from_secs(1) / 30);
    }

    pub(crate) fn play(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        while self.now < end {
            self.step();
        }
    }

    pub(crate) fn frame_of(&mut self, length: Duration) {
        self.now += length;
        for app in iter::once(&mut self.server).chain(&mut self.clients) {
            app.insert_resource(TimeUpdateStrategy::ManualDuration(length));
            app.insert_resource(NetClock::Manual(self.now)).update();
        }
    }

    /// Steps until the peers have been quiet for longer than interpolation lags.
    pub(crate) fn settle(&mut self) {
        let mut quiet = 0;
        for _ in 0..2000 {
            self.step();
            let worlds = iter::once(&self.server).chain(&self.clients).map(App::world);
            let is_settled = worlds.filter_map(World::get_non_send).all(Client::<Game>::is_settled);
            quiet = if is_settled && self.runtime().is_settled() { quiet + 1 } else { 0 };
            if quiet == 15 {
                return;
            }
        }
        panic!("the apps did not settle");
    }

    pub(crate) fn world(&mut self) -> &mut World {
        self.server.world_mut()
    }

    pub(crate) fn runtime(&mut self) -> &mut Server<Game> {
        self.world().non_send_mut::<Server<Game>>().into_inner()
    }

    pub(crate) fn client(&mut self, index: usize) -> &mut Client<Game> {
        self.clients[index].world_mut().non_send_mut::<Client<Game>>().into_inner()
    }

    pub(crate) fn host_client(&mut self) -> &mut Client<Game> {
        self.world().non_send_mut::<Client<Game>>().into_inner()
    }

    pub(crate) fn client_id(&mut self, index: usize) -> ClientId {
        self.client(index).id().expect("the client has joined")
    }

    pub(crate) fn spawn(&mut self, bundle: impl Bundle) -> (Entity, NetId) {
        let entity = self.world().spawn(bundle).id();
        (entity, self.world().get::<NetEntity>(entity).expect("an id is given at once").id())
    }

    /// Shows an object to the first client or hides it, and settles.
    pub(crate) fn show(&mut self, id: NetId, visible: bool) {
        let client = self.client_id(0);
        self.runtime().set_visible(client, id, Some(visible)).unwrap();
        self.settle();
    }

    /// The first client's world.
    pub(crate) fn remote(&mut self) -> &mut World {
        self.clients[0].world_mut()
    }

    pub(crate) fn has_replica(&mut self, id: NetId) -> bool {
        self.remote().resource::<NetEntities>().entity(id).is_some()
    }

    /// An object's entity on the first client.
    pub(crate) fn replica(&mut self, id: NetId) -> EntityWorldMut<'_> {
        let entity = self.remote().resource::<NetEntities>().entity(id).expect("the object has an entity");
        self.remote().entity_mut(entity)
    }

    /// Takes the errors of all the apps.
    pub(crate) fn errors(&mut self) -> Vec<NetError> {
        let apps = iter::once(&mut self.server).chain(&mut self.clients);
        apps.flat_map(|app| std::mem::take(&mut app.world_mut().resource_mut::<Errors>().0)).collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.errors().is_empty(), "an error was not expected");
    }
}

/// What a test's systems have seen.
#[derive(Resource, Default)]
pub(crate) struct Log(pub Vec<String>);

pub(crate) fn log(app: &App) -> &[String] {
    &app.world().resource::<Log>().0
}
