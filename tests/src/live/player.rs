//! A client that checks each of its events against those before it.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use netschema_runtime::sim::{Link, LinkId, Network};
use netschema_runtime::transport::Transport;
use netschema_runtime::{Client, ClientConfig, ClientEvent, NetId};

use super::{Camp, CampClientRpc, Sheet};

/// Where a player's next connection goes.
struct Route {
    networks: Vec<Network>,
    site: usize,
    link: Link,
    down_until: Instant,
    /// The site and the link of the last connection.
    current: Option<(usize, LinkId)>,
    attempts: usize,
}

impl Route {
    fn connect(&mut self) -> impl Transport + use<> {
        let (id, transport) = self.networks[self.site].connect(self.link);
        self.networks[self.site].outage(id, self.down_until);
        self.current = Some((self.site, id));
        self.attempts += 1;
        transport
    }
}

pub struct Player {
    pub client: Client<Camp>,
    /// A player that is not running is loading a map, or has crashed.
    pub is_running: bool,
    /// The objects that its events have told of, with their keys.
    pub objects: BTreeMap<NetId, Option<u64>>,
    /// The name and the number of each call that has run.
    pub calls: Vec<(&'static str, u32)>,
    pub events: Vec<ClientEvent<Camp>>,
    route: Arc<Mutex<Route>>,
}

impl Player {
    pub(super) fn new(networks: Vec<Network>, site: usize, link: Link, config: ClientConfig, now: Instant) -> Self {
        let mut route = Route { networks, site, link, down_until: now, current: None, attempts: 0 };
        let mut client = Client::connect(route.connect(), config);
        let route = Arc::new(Mutex::new(route));
        let shared = Arc::clone(&route);
        client.reconnect_with(move || Ok::<_, Infallible>(shared.lock().unwrap().connect()));
        let (objects, calls, events) = Default::default();
        Self { client, is_running: true, objects, calls, events, route }
    }

    pub(super) fn cut(&mut self, until: Instant, site: usize) {
        let route = &mut *self.route.lock().unwrap();
        (route.down_until, route.site) = (until, site);
        route.current.into_iter().for_each(|(site, id)| route.networks[site].outage(id, until));
    }

    /// How many transports it has made.
    pub fn attempts(&self) -> usize {
        self.route.lock().unwrap().attempts
    }

    /// How many of its events have this name.
    pub fn count(&self, name: &str) -> usize {
        self.names().filter(|other| other == name).count()
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.events.iter().map(|event| format!("{event:?}").chars().take_while(char::is_ascii_alphabetic).collect())
    }

    /// The numbers of the calls of one RPC that have run.
    pub fn numbers(&self, rpc: &str) -> Vec<u32> {
        self.calls.iter().filter(|(name, _)| *name == rpc).map(|&(_, number)| number).collect()
    }

    pub(super) fn receive(&mut self, now: Instant) {
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            assert!(
                !matches!(self.events.last(), Some(ClientEvent::Disconnected { .. })),
                "{event:?} came after the end"
            );
            match &event {
                &ClientEvent::Spawned { id, key, .. } => {
                    assert!(
                        key.is_none() || !self.objects.values().any(|&other| other == key),
                        "{key:?} is held twice"
                    );
                    assert!(self.objects.insert(id, key).is_none(), "{id} has arrived twice");
                }
                ClientEvent::Despawned { id, .. } => assert!(self.objects.remove(id).is_some(), "{id} never arrived"),
                ClientEvent::Rpc(rpc) => self.calls.push(match rpc {
                    CampClientRpc::Chat(call) => ("Chat", call.args.0),
                    CampClientRpc::Notice(call) => ("Notice", call.args.0),
                    CampClientRpc::Fanfare(call) => ("Fanfare", call.args.0),
                    CampClientRpc::Rattle(call) => ("Rattle", call.args.0),
                    CampClientRpc::Hint(call) => ("Hint", call.args.0),
                    CampClientRpc::Reward(call) => {
                        let sheet =
                            self.client.get::<Sheet>(call.target).expect("a call runs after its target arrives");
                        assert!(sheet.score >= call.args.0, "a call has overtaken its state");
                        ("Reward", call.args.0)
                    }
                    other => panic!("{other:?} is for the server"),
                }),
                _ => {}
            }
            self.events.push(event);
        }
    }
}
