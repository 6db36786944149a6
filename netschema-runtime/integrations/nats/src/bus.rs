//! A connection to NATS, on a thread of its own.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::{Client, ConnectOptions, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{SelectAll, select_all};
use netschema_runtime::mirror::{Address, Bus};
use tokio::sync::oneshot;

use crate::subjects::Subjects;
use crate::{Error, queue};

/// How much may wait in each direction.
const QUEUE_BYTES: usize = 64 << 20;
/// How long the last messages are given when the bus is dropped.
const LINGER: Duration = Duration::from_millis(500);

/// One member's connection to its world. Dropping it gives its last messages up to half a second to leave.
#[derive(Debug)]
pub struct NatsBus {
    client: Client,
    incoming: queue::Receiver<Bytes>,
    /// `None` only while it is dropped.
    worker: Option<Worker>,
}

#[derive(Debug)]
struct Worker {
    outgoing: queue::Sender<(Address, Vec<u8>)>,
    /// Dropping it starts the time that the thread has left.
    running: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

/// Where to connect, and what to listen for.
pub(crate) struct Plan {
    pub servers: Vec<String>,
    pub options: ConnectOptions,
    pub subjects: Subjects,
    pub addresses: Vec<Address>,
}

impl NatsBus {
    /// Returns once connected.
    pub(crate) fn connect(plan: Plan) -> Result<Self, Error> {
        let (outgoing, to_send) = queue::bounded(QUEUE_BYTES);
        let (received, incoming) = queue::bounded(QUEUE_BYTES);
        let ((report, connected), (running, stopped)) = (mpsc::channel(), oneshot::channel());
        let work = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Err(error) => _ = report.send(Err(Error::Thread(error))),
            Ok(runtime) => runtime.block_on(async {
                let Plan { servers, options, subjects, addresses } = plan;
                let (client, messages) = match subscribe(servers, options, &subjects, addresses).await {
                    Ok(connection) => connection,
                    Err(error) => return drop(report.send(Err(error))),
                };
                _ = report.send(Ok(client.clone()));
                tokio::select! {
                    () = publish(&client, &subjects, to_send) => {}
                    () = deliver(messages, received) => {}
                    () = async { _ = stopped.await; tokio::time::sleep(LINGER).await } => {}
                }
            }),
        };
        let thread = thread::Builder::new().name("netschema-nats".into()).spawn(work).map_err(Error::Thread)?;
        let client = connected.recv().map_err(|error| Error::Thread(std::io::Error::other(error)))??;
        Ok(Self { client, incoming, worker: Some(Worker { outgoing, running, thread }) })
    }
}

async fn subscribe(
    servers: Vec<String>,
    options: ConnectOptions,
    subjects: &Subjects,
    addresses: Vec<Address>,
) -> Result<(Client, SelectAll<Subscriber>), Error> {
    let (client, mut subscribers) = (options.connect(servers).await.map_err(Error::Connect)?, Vec::new());
    for address in addresses {
        subscribers.push(client.subscribe(subjects.of_address(address)).await.map_err(Error::Subscribe)?);
    }
    Ok((client, select_all(subscribers)))
}

async fn publish(client: &Client, subjects: &Subjects, mut messages: queue::Receiver<(Address, Vec<u8>)>) {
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

async fn deliver(mut messages: SelectAll<Subscriber>, received: queue::Sender<Bytes>) {
    while let Some(message) = messages.next().await {
        let bytes = message.payload.len();
        received.offer(message.payload, bytes);
    }
    tracing::error!("the connection to NATS is closed for good");
}

impl Bus for NatsBus {
    fn max_message_bytes(&self) -> usize {
        self.client.max_payload()
    }

    fn publish(&mut self, to: Address, message: Vec<u8>) {
        let bytes = message.len();
        if let Some(worker) = &self.worker {
            worker.outgoing.offer((to, message), bytes);
        }
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.incoming.try_next().map(Vec::from)
    }
}

impl Drop for NatsBus {
    fn drop(&mut self) {
        if let Some(Worker { outgoing, running, thread }) = self.worker.take() {
            drop((outgoing, running));
            _ = thread.join();
        }
    }
}
