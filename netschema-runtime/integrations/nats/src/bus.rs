//! A connection to NATS, on a thread of its own.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use async_nats::{Client, ConnectErrorKind};
use bytes::Bytes;
use netschema_runtime::mirror::{Address, Bus};
use tokio::runtime::Runtime;
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;

use crate::connection::{Connection, End, Plan, RENEW_INTERVAL};
use crate::{Error, queue};

/// How much may wait in each direction.
const QUEUE_BYTES: usize = 64 << 20;
/// How long the last messages are given when the bus is dropped.
const LINGER: Duration = Duration::from_millis(500);

/// One member's connection to its world. Dropping it gives its last messages up to half a second to leave.
#[derive(Debug)]
pub struct NatsBus {
    client: watch::Receiver<Client>,
    incoming: queue::Receiver<Bytes>,
    errors: tokio::sync::mpsc::Receiver<String>,
    /// `None` only while it is dropped.
    worker: Option<Worker>,
}

#[derive(Debug)]
struct Worker {
    outgoing: queue::Sender<(Address, Vec<u8>)>,
    /// Dropping it starts the time that the thread has left.
    running: oneshot::Receiver<()>,
    thread: JoinHandle<()>,
}

/// The thread's ends of what it shares with the bus.
struct Channels {
    outgoing: queue::Receiver<(Address, Vec<u8>)>,
    incoming: queue::Sender<Bytes>,
    running: oneshot::Sender<()>,
}

impl NatsBus {
    /// Returns once connected.
    pub(crate) fn connect(plan: Plan, errors: tokio::sync::mpsc::Receiver<String>) -> Result<Self, Error> {
        let (outgoing, to_send) = queue::bounded(QUEUE_BYTES);
        let (received, incoming) = queue::bounded(QUEUE_BYTES);
        let ((report, connected), (is_running, running)) = (mpsc::channel(), oneshot::channel());
        let mut channels = Channels { outgoing: to_send, incoming: received, running: is_running };
        let work = move || match open(&plan, &mut channels) {
            Err(error) => _ = report.send(Err(error)),
            Ok(None) => {}
            Ok(Some((runtime, connection))) => {
                let (current, client) = watch::channel(connection.client());
                _ = report.send(Ok(client));
                let mut end = run(runtime, connection, &plan, &mut channels);
                while end == End::Renewed
                    && let Some((runtime, connection)) = reopen(&plan, &mut channels)
                {
                    current.send_replace(connection.client());
                    end = run(runtime, connection, &plan, &mut channels);
                }
            }
        };
        let thread = thread::Builder::new().name("netschema-nats".into()).spawn(work).map_err(Error::Thread)?;
        let client = connected.recv().map_err(|error| Error::Thread(std::io::Error::other(error)))??;
        Ok(Self { client, incoming, errors, worker: Some(Worker { outgoing, running, thread }) })
    }
}

/// Connects, unless the bus is dropped first.
///
/// Each connection has a runtime of its own, because nothing else stops a client that is trying to reconnect.
fn open(plan: &Plan, channels: &mut Channels) -> Result<Option<(Runtime, Connection)>, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Thread)?;
    let connection = runtime.block_on(async {
        tokio::select! {
            biased;
            () = channels.running.closed() => Ok(None),
            connection = Connection::open(plan) => connection.map(Some),
        }
    })?;
    Ok(connection.map(|connection| (runtime, connection)))
}

/// Keeps trying to connect, until the bus is dropped.
fn reopen(plan: &Plan, channels: &mut Channels) -> Option<(Runtime, Connection)> {
    loop {
        let opened = open(plan, channels);
        // As in any outage, the repair asks for just what is missing.
        while channels.outgoing.try_next().is_some() {}
        match opened {
            Ok(opened) => return opened,
            Err(Error::Connect(error))
                if matches!(
                    error.kind(),
                    ConnectErrorKind::Io | ConnectErrorKind::TimedOut | ConnectErrorKind::Dns
                ) =>
            {
                tracing::warn!("NATS: {error}");
            }
            Err(error) => plan.faults.cannot_reconnect(&error.to_string()),
        }
        thread::sleep(RENEW_INTERVAL);
    }
}

fn run(runtime: Runtime, connection: Connection, plan: &Plan, channels: &mut Channels) -> End {
    let Channels { outgoing, incoming, running } = channels;
    runtime.block_on(async {
        tokio::select! {
            end = connection.run(plan, outgoing, incoming) => end,
            () = async { running.closed().await; sleep(LINGER).await } => End::Closed,
        }
    })
}

impl Bus for NatsBus {
    fn max_message_bytes(&self) -> usize {
        self.client.borrow().max_payload()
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

    fn poll_error(&mut self) -> Option<String> {
        self.errors.try_recv().ok()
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
