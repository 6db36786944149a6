//! Where a world is on NATS, and how to get in.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use async_nats::{ConnectOptions, Event};
use netschema_runtime::mirror::{Address, Edge, EdgeId, MirrorConfig};
use netschema_runtime::{Protocol, Server, ServerConfig};

use crate::bus::Plan;
use crate::subjects::Subjects;
use crate::{Error, NatsBus};

/// Players wait out an outage, so the pause between two tries to reconnect stays short.
const RECONNECT_STEP: Duration = Duration::from_millis(50);
const RECONNECT_STEPS: usize = 5;

/// Where a world is on NATS, and how to get in. Each way of connecting blocks until it has succeeded or failed.
#[must_use]
pub struct Nats {
    servers: Vec<String>,
    world: String,
    options: ConnectOptions,
    credentials_file: Option<PathBuf>,
    mirror: MirrorConfig,
}

impl Nats {
    /// The world called `world`, on the servers whose URLs `servers` lists with commas between them.
    ///
    /// Worlds with different names do not hear each other. Each has one origin.
    pub fn new(servers: &str, world: impl Into<String>) -> Self {
        let options = ConnectOptions::new()
            .name("netschema")
            .reconnect_delay_callback(|tries| RECONNECT_STEP * tries.saturating_sub(1).min(RECONNECT_STEPS) as u32)
            .event_callback(|event| async move {
                match event {
                    Event::Connected => tracing::info!("NATS: {event}"),
                    _ => tracing::warn!("NATS: {event}"),
                }
            });
        let servers = servers.split(',').map(|server| server.trim().to_owned()).collect();
        Self { servers, world: world.into(), options, credentials_file: None, mirror: MirrorConfig::new() }
    }

    /// Logs in with a user name and a password.
    pub fn user(self, user: impl Into<String>, password: impl Into<String>) -> Self {
        self.options(|options| options.user_and_password(user.into(), password.into()))
    }

    /// Logs in with a token.
    pub fn token(self, token: impl Into<String>) -> Self {
        self.options(|options| options.token(token.into()))
    }

    /// Logs in with the JWT and the key in a `.creds` file.
    pub fn credentials_file(self, path: impl Into<PathBuf>) -> Self {
        Self { credentials_file: Some(path.into()), ..self }
    }

    /// Insists on TLS, and trusts the authorities in a PEM file.
    pub fn root_certificates(self, path: impl Into<PathBuf>) -> Self {
        self.options(|options| options.require_tls(true).add_root_certificates(path.into()))
    }

    /// Insists on TLS, and presents the certificate and the key in two PEM files.
    pub fn client_certificate(self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.options(|options| options.require_tls(true).add_client_certificate(certificate.into(), key.into()))
    }

    /// Changes any other of the connection's options.
    pub fn options(self, change: impl FnOnce(ConnectOptions) -> ConnectOptions) -> Self {
        Self { options: change(self.options), ..self }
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
        let Self { servers, world, mut options, credentials_file, .. } = self;
        let subjects = Subjects::of(world)?;
        if let Some(path) = credentials_file {
            let with_credentials = std::fs::read_to_string(&path).and_then(|text| options.credentials(&text));
            options = with_credentials.map_err(|error| Error::Credentials { path, error })?;
        }
        NatsBus::connect(Plan { servers, options, subjects, addresses })
    }
}

/// Leaves out the URLs and the options, which can hold secrets.
impl fmt::Debug for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nats").field("world", &self.world).field("mirror", &self.mirror).finish_non_exhaustive()
    }
}
