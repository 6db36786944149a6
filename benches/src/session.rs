//! A server and its clients on a virtual clock, with a stopwatch on each side.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use netschema_runtime::transport::Transport;
use netschema_runtime::{Bandwidth, Client, ClientConfig, ClientEvent, Protocol, Server, ServerConfig, ServerEvent};
use netschema_workload::{Sample, TICK_RATE, timed};

use crate::ALLOCATOR;
use crate::acknowledger::Acknowledger;
use crate::network::Network;
use crate::options::Options;
use crate::schema::Bench;

/// How long a world at rest may take to reach every client.
const PATIENCE_TICKS: usize = 3000;

/// The settings of a workload that measures the bytes that there are to send, so that no budget may hold any back.
pub(crate) fn without_budget() -> ServerConfig {
    ServerConfig::new().bandwidth(Bandwidth::Unlimited)
}

pub(crate) struct Session<P = Bench> {
    pub(crate) server: Server<P>,
    pub(crate) clients: Vec<Client<P>>,
    /// How many calls have run on the server.
    pub(crate) server_calls: usize,
    acknowledgers: Vec<Acknowledger>,
    /// Absent when the transports carry their own datagrams.
    network: Option<Network>,
    threads: Option<rayon::ThreadPool>,
    now: Instant,
    synced_clients: usize,
}

impl<P: Protocol> Session<P> {
    /// The clients join during the first ticks.
    pub(crate) fn new(clients: usize, config: ServerConfig, options: &Options) -> Result<Self> {
        let (network, server_end, client_ends) = Network::new(clients, options);
        Ok(Self { network: Some(network), ..Self::over(server_end, client_ends, config, options)? })
    }

    /// The same over transports that reach each other by themselves. Its ticks count no bytes.
    pub(crate) fn over(
        server_end: impl Transport,
        client_ends: Vec<impl Transport>,
        config: ServerConfig,
        options: &Options,
    ) -> Result<Self> {
        let clients = client_ends.len();
        let config = config.tick_rate(TICK_RATE).max_clients(clients);
        let config = options.budget.into_iter().fold(config, |config, bytes| config.bandwidth(Bandwidth::UpTo(bytes)));
        let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads = Some(options.threads.get()).filter(|&threads| threads > 1).map(pool).transpose()?;
        let mut server = Server::new(config.parallel(threads.is_some()));
        server.listen(server_end)?;
        let clients = client_ends.into_iter().map(|end| Client::connect(end, ClientConfig::new())).collect();
        Ok(Self {
            server,
            clients,
            server_calls: 0,
            acknowledgers: Vec::new(),
            network: None,
            threads,
            now: Instant::now(),
            synced_clients: 0,
        })
    }

    /// Replaces all but the first `count` clients, which have joined, by stand-ins that only acknowledge.
    pub(crate) fn keep_real(&mut self, count: usize) {
        let Some(network) = &self.network else { return };
        self.acknowledgers.extend((count..self.clients.len()).map(|index| Acknowledger::new(network.end_of(index))));
        self.clients.truncate(count);
    }

    /// Runs one tick, in which `write` makes the game's changes on the server's time.
    pub(crate) fn tick(&mut self, write: impl FnOnce(&mut Server<P>) -> Result<()>) -> Result<Sample> {
        self.tick_with(write, |_, _, _| Ok(()))
    }

    /// The same, and `play` runs each client's frame. It is given the client's index and the calls that ran there.
    pub(crate) fn tick_with(
        &mut self,
        write: impl FnOnce(&mut Server<P>) -> Result<()>,
        play: impl FnMut(usize, &mut Client<P>, &[P::ClientRpc]) -> Result<()>,
    ) -> Result<Sample> {
        self.now += Duration::from_secs(1) / TICK_RATE;
        let mut sample = Sample::default();
        let allocations = || ALLOCATOR.stats().allocations + ALLOCATOR.stats().reallocations;
        let before = allocations();
        timed(&mut sample.server, || self.tick_server(write))?;
        sample.allocations = Some(allocations() - before);
        sample.bytes = self.network.as_mut().map_or(0, Network::carry_down);
        timed(&mut sample.clients, || self.tick_clients(play))?;
        // The figure is per client, so the real ones stand for all.
        sample.clients = sample.clients.mul_f64(1.0 + self.acknowledgers.len() as f64 / self.clients.len() as f64);
        self.acknowledgers.iter_mut().try_for_each(|acknowledger| acknowledger.tick(self.now))?;
        self.network.iter_mut().for_each(Network::carry_up);
        Ok(sample)
    }

    /// Runs until every client has joined and acknowledged everything. Returns the bytes that the server sent.
    pub(crate) fn settle(&mut self) -> Result<usize> {
        self.settle_with(|_, _, _| Ok(()))
    }

    /// The same, with each client's frame as in [`tick_with`](Self::tick_with).
    pub(crate) fn settle_with(
        &mut self,
        mut play: impl FnMut(usize, &mut Client<P>, &[P::ClientRpc]) -> Result<()>,
    ) -> Result<usize> {
        let mut bytes = 0;
        for _ in 0..PATIENCE_TICKS {
            bytes += self.tick_with(|_| Ok(()), &mut play)?.bytes;
            if self.synced_clients >= self.clients.len()
                && self.server.is_settled()
                && self.clients.iter().all(Client::is_settled)
            {
                return Ok(bytes);
            }
        }
        bail!("the clients have not caught up after {PATIENCE_TICKS} ticks at rest");
    }

    fn tick_server(&mut self, write: impl FnOnce(&mut Server<P>) -> Result<()>) -> Result<()> {
        match &self.threads {
            Some(threads) => threads.install(|| self.server.receive(self.now)),
            None => self.server.receive(self.now),
        }
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Rpc(_) => self.server_calls += 1,
                ServerEvent::Left { client, reason, .. } => bail!("{client} was disconnected: {reason}"),
                ServerEvent::CallFailed { error, .. } => bail!("a call failed: {error}"),
                _ => {}
            }
        }
        write(&mut self.server)?;
        match &self.threads {
            Some(threads) => threads.install(|| self.server.send(self.now)),
            None => self.server.send(self.now),
        }
        Ok(())
    }

    fn tick_clients(
        &mut self,
        mut play: impl FnMut(usize, &mut Client<P>, &[P::ClientRpc]) -> Result<()>,
    ) -> Result<()> {
        let mut calls = Vec::new();
        for (index, client) in self.clients.iter_mut().enumerate() {
            client.receive(self.now);
            while let Some(event) = client.poll_event() {
                match event {
                    ClientEvent::Rpc(call) => calls.push(call),
                    ClientEvent::Synced { .. } => self.synced_clients += 1,
                    ClientEvent::Disconnected { reason, .. } => bail!("a client was disconnected: {reason}"),
                    _ => {}
                }
            }
            play(index, client, &calls)?;
            calls.clear();
            client.send(self.now);
        }
        Ok(())
    }
}
