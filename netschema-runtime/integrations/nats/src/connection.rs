//! One client of NATS, which reconnects by itself until its credentials or certificates are renewed.

use std::sync::Arc;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{SelectAll, select_all};
use netschema_runtime::mirror::Address;
use tokio::time::sleep;

use crate::faults::Faults;
use crate::files::{Files, Paths, crypto};
use crate::subjects::Subjects;
use crate::{Error, queue};

/// A server is given little time to answer, so one that is only slow gets a few tries.
const CONNECT_TRIES: usize = 3;
/// How often a refused subscription is asked for again, since the permission may have been granted.
const RESUBSCRIBE_INTERVAL: Duration = Duration::from_secs(1);
/// How often the files are read while the connection is broken.
pub(crate) const RENEW_INTERVAL: Duration = Duration::from_millis(200);

/// Where to connect, and what to listen for.
pub(crate) struct Plan {
    pub servers: Vec<ServerAddr>,
    pub options: ConnectOptions,
    /// Whether the game may have changed how `options` set up TLS. They cannot be read, so they are then left alone.
    pub has_own_options: bool,
    pub paths: Paths,
    pub subjects: Subjects,
    pub addresses: Vec<Address>,
    pub faults: Arc<Faults>,
}

impl Plan {
    fn options(&self, files: &Files) -> Result<ConnectOptions, Error> {
        let options = files.log_in(self.options.clone())?;
        if self.has_own_options {
            // `async-nats` then uses the process's provider, and panics if there is none and rustls has two.
            _ = crypto().install_default();
            return Ok(options);
        }
        let options = options.tls_client_config(files.tls_config()?);
        let has_tls_url = self.servers.iter().any(|server| matches!(server.scheme(), "tls" | "wss"));
        // To `async-nats`, a configuration for TLS would otherwise be a demand for it.
        Ok(if has_tls_url || self.paths.has_tls() { options } else { options.tls_optional() })
    }

    async fn subscribe(&self, client: &Client) -> Result<SelectAll<Subscriber>, Error> {
        let mut subscribers = Vec::new();
        for &address in &self.addresses {
            subscribers.push(client.subscribe(self.subjects.of_address(address)).await.map_err(Error::Subscribe)?);
        }
        Ok(select_all(subscribers))
    }
}

pub(crate) struct Connection {
    client: Client,
    messages: SelectAll<Subscriber>,
    files: Files,
}

/// Why a connection is not used any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Closed,
    Renewed,
}

impl Connection {
    pub(crate) async fn open(plan: &Plan) -> Result<Self, Error> {
        let files = plan.paths.read()?;
        let (options, mut tries) = (plan.options(&files)?, 1);
        let client = loop {
            match options.clone().connect(&plan.servers[..]).await {
                Err(error) if error.kind() == ConnectErrorKind::TimedOut && tries < CONNECT_TRIES => tries += 1,
                result => break result.map_err(Error::Connect)?,
            }
        };
        Ok(Self { messages: plan.subscribe(&client).await?, client, files })
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    /// Carries messages both ways.
    pub(crate) async fn run(
        self,
        plan: &Plan,
        outgoing: &mut queue::Receiver<(Address, Vec<u8>)>,
        incoming: &queue::Sender<Bytes>,
    ) -> End {
        tokio::select! {
            () = publish(&self.client, &plan.subjects, outgoing) => End::Closed,
            () = deliver(&self.client, plan, self.messages, incoming) => End::Closed,
            () = renewal(&self.client, plan, &self.files) => End::Renewed,
        }
    }
}

async fn publish(client: &Client, subjects: &Subjects, messages: &mut queue::Receiver<(Address, Vec<u8>)>) {
    while let Some((to, message)) = messages.next().await {
        // What was kept through an outage would only delay the repair, which asks for just what is missing.
        if client.connection_state() == State::Connected
            && let Err(error) = client.publish(subjects.of_address(to), message.into()).await
        {
            tracing::warn!("cannot publish to NATS: {error}");
        }
    }
    _ = client.flush().await;
}

async fn deliver(client: &Client, plan: &Plan, mut messages: SelectAll<Subscriber>, incoming: &queue::Sender<Bytes>) {
    loop {
        let forward = async {
            while let Some(message) = messages.next().await {
                let bytes = message.payload.len();
                incoming.offer(message.payload, bytes);
            }
        };
        tokio::select! {
            () = forward => break,
            () = async { plan.faults.subscription_refused().await; sleep(RESUBSCRIBE_INTERVAL).await } => {}
        }
        let Ok(renewed) = plan.subscribe(client).await else { break };
        messages = renewed;
    }
    plan.faults.cannot_reconnect("the connection is closed for good");
}

/// Waits until the connection has broken, and the files are usable and differ from those that it was made with.
async fn renewal(client: &Client, plan: &Plan, used: &Files) {
    let connects = || client.statistics().connects.load(std::sync::atomic::Ordering::Relaxed);
    let mut known_connects = connects();
    loop {
        sleep(RENEW_INTERVAL).await;
        let has_reconnected = std::mem::replace(&mut known_connects, connects()) != known_connects;
        if has_reconnected || client.connection_state() != State::Connected {
            let renewed =
                plan.paths.read().and_then(|files| (files != *used).then(|| plan.options(&files)).transpose());
            match renewed {
                Ok(Some(_)) => return,
                Ok(None) => {}
                Err(error) => plan.faults.cannot_reconnect(&error.to_string()),
            }
        }
    }
}
