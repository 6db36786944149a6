//! Where a world is on NATS, and how to get in.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_nats::{ConnectError, ConnectErrorKind, ConnectOptions, ServerAddr};
use netschema_runtime::mirror::{Address, Edge, EdgeId, MirrorConfig};
use netschema_runtime::{Protocol, Server, ServerConfig};

use crate::connection::Plan;
use crate::faults::Faults;
use crate::files::Paths;
use crate::subjects::Subjects;
use crate::{Error, NatsBus, servers};

/// Players wait out an outage, so the pause between two tries to reconnect stays short.
const RECONNECT_STEP: Duration = Duration::from_millis(50);
const RECONNECT_STEPS: usize = 5;
/// A frozen server is left after three of these intervals, and it may then be the first that is tried again, for the
/// length of [`CONNECT_TIMEOUT`]. Together that must stay well within the default [`MirrorConfig::timeout`].
const PING_INTERVAL: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// The messages that `async-nats` holds while a server does not read. It counts no bytes, so this is kept small.
const CLIENT_CAPACITY: usize = 128;

/// Where a world is on NATS, and how to get in. Each way of connecting blocks until it has succeeded or failed.
#[must_use]
pub struct Nats {
    servers: Result<Vec<ServerAddr>, &'static str>,
    world: String,
    options: ConnectOptions,
    has_own_options: bool,
    paths: Paths,
    faults: Arc<Faults>,
    errors: tokio::sync::mpsc::Receiver<String>,
    mirror: MirrorConfig,
}

impl Nats {
    /// The world called `world`, on the servers whose URLs `servers` lists with commas between them.
    ///
    /// A URL may hold a login, percent-encoded: `nats://user:password@host` or `nats://token@host`. It is used for every
    /// server. No error or log shows the password or the token. A `tls://` URL insists on TLS.
    ///
    /// Worlds with different names do not hear each other. Each has one origin.
    pub fn new(servers: &str, world: impl Into<String>) -> Self {
        let world = world.into();
        let (faults, errors) = Faults::new(world.clone());
        let faults = Arc::new(faults);
        let listener = Arc::clone(&faults);
        let mut options = ConnectOptions::new()
            .name("netschema")
            .ping_interval(PING_INTERVAL)
            .connection_timeout(CONNECT_TIMEOUT)
            .client_capacity(CLIENT_CAPACITY)
            .reconnect_delay_callback(|tries| RECONNECT_STEP * tries.saturating_sub(1).min(RECONNECT_STEPS) as u32)
            .event_callback(move |event| {
                listener.on_event(&event);
                async {}
            });
        let mut parsed = servers::parse(servers);
        if let Some(login) = parsed.as_mut().ok().and_then(|(_, login)| login.take()) {
            options = login.apply(options);
        }
        let (servers, paths, mirror) = (parsed.map(|(servers, _)| servers), Paths::default(), MirrorConfig::new());
        Self { servers, world, options, has_own_options: false, paths, faults, errors, mirror }
    }

    /// Logs in with a user name and a password, in place of any in the URLs.
    pub fn user(self, user: impl Into<String>, password: impl Into<String>) -> Self {
        Self { options: self.options.user_and_password(user.into(), password.into()), ..self }
    }

    /// Logs in with a token, in place of any in the URLs.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { options: self.options.token(token.into()), ..self }
    }

    /// Logs in with the JWT and the key in a `.creds` file. It is read again whenever the connection breaks.
    pub fn credentials_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.credentials = Some(path.into());
        self
    }

    /// Insists on TLS, and trusts the authorities in a PEM file in place of the system's. It is read again whenever the
    /// connection breaks.
    pub fn root_certificates(mut self, path: impl Into<PathBuf>) -> Self {
        let path = self.paths.roots.insert(path.into()).clone();
        Self { options: self.options.require_tls(true).add_root_certificates(path), ..self }
    }

    /// Insists on TLS, and presents the certificate and the key in two PEM files. They are read again whenever the
    /// connection breaks.
    pub fn client_certificate(mut self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        let (certificate, key) = self.paths.identity.insert((certificate.into(), key.into())).clone();
        Self { options: self.options.require_tls(true).add_client_certificate(certificate, key), ..self }
    }

    /// Changes any other of the connection's options.
    ///
    /// `async-nats` then sets up TLS itself, with the process's default rustls provider. If the game has installed none
    /// by the time it connects, ring becomes that default. An `event_callback` takes the place of the one that reports
    /// refused permissions.
    pub fn options(self, change: impl FnOnce(ConnectOptions) -> ConnectOptions) -> Self {
        Self { options: change(self.options), has_own_options: true, ..self }
    }

    /// How far an edge and the origin may fall out of step.
    pub fn mirror(self, mirror: MirrorConfig) -> Self {
        Self { mirror, ..self }
    }

    /// Connects, and makes the world's [origin](Server::origin).
    pub fn origin<P: Protocol>(self, config: ServerConfig) -> Result<Server<P>, Error> {
        let mirror = self.mirror;
        Ok(Server::origin(config, self.origin_bus()?, mirror))
    }

    /// Connects, and makes an [edge](Edge::new) with an id of its own. It waits for the origin if there is none yet.
    pub fn edge<P: Protocol>(self, config: ServerConfig) -> Result<Edge<P>, Error> {
        let (id, mirror) = (EdgeId(RandomState::new().hash_one(())), self.mirror);
        Ok(Edge::new(id, config, self.edge_bus(id)?, mirror))
    }

    /// Connects as the origin, for a caller that wraps the bus, say to meter it.
    pub fn origin_bus(self) -> Result<NatsBus, Error> {
        self.connect(vec![Address::Origin])
    }

    /// Connects as the edge `id`, for a caller that wraps the bus.
    pub fn edge_bus(self, id: EdgeId) -> Result<NatsBus, Error> {
        self.connect(vec![Address::Edges, Address::Edge(id)])
    }

    fn connect(self, addresses: Vec<Address>) -> Result<NatsBus, Error> {
        let Self { servers, world, options, has_own_options, paths, faults, errors, .. } = self;
        let subjects = Subjects::of(world)?;
        let bad_url = |why| Error::Connect(ConnectError::with_source(ConnectErrorKind::ServerParse, why));
        let servers = servers.map_err(bad_url)?;
        NatsBus::connect(Plan { servers, options, has_own_options, paths, subjects, addresses, faults }, errors)
    }
}

/// Leaves out the URLs and the options, which can hold secrets.
impl fmt::Debug for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nats").field("world", &self.world).field("mirror", &self.mirror).finish_non_exhaustive()
    }
}
