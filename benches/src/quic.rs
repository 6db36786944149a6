//! The crowd over real QUIC on loopback and over in-memory links, to show what encryption and system calls add.
//! That is compared with the [floor](crate::floor), which carries as many datagrams and bytes as QUIC did.
//!
//! The three take turns, tick by tick, so that whatever else the machine does slows them all. On loopback, a
//! sender's system call also delivers to the receiver's socket, so the server pays for some of its clients' work.

use std::net::Ipv4Addr;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use clap::Parser;
use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_runtime::{Client, ConnectionStats, NetId};
use netschema_workload::{Report, Sample, WARMUP_TICKS, Workload, World};

use crate::check::{Past, Truth};
use crate::floor::{Floor, Sent};
use crate::schema::Actor;
use crate::session::{Session, without_budget};
use crate::simulate::{DEFAULT_TICKS, write};

/// Open files besides the clients' sockets.
const SPARE_FILES: u64 = 64;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Clients, each with sockets of its own
    #[arg(long, value_name = "N", default_value = "500", value_parser = clap::value_parser!(u16).range(1..=2000))]
    clients: u16,
    /// Ticks to measure [default: 150 after a warm-up]
    #[arg(long, value_name = "N")]
    ticks: Option<NonZeroUsize>,
    /// Threads for the server's per-client work and its encryption. The floor always has one
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroUsize,
    /// Print one line of JSON instead of a table
    #[arg(long)]
    pub(crate) json: bool,
}

pub(crate) fn run(options: &Options) -> Result<Report> {
    let clients = usize::from(options.clients);
    let mut world = World::new(Workload { clients, ..Workload::CROWD });
    let perfect_link = crate::options::Options::parse_from(["quic", "--threads", &options.threads.to_string()]);
    let mut memory = Run::join(Session::new(clients, without_budget(), &perfect_link)?, &world)?;
    let (server, sockets) = open_sockets(clients)?;
    let session = Session::over(server, sockets, without_budget(), &perfect_link)?;
    let mut quic = Run::join(session, &world).context("the clients did not join over QUIC")?;
    let (mut floor, mut floor_samples) = (Floor::new(clients).context("cannot open the floor's sockets")?, Vec::new());

    for tick in 0..WARMUP_TICKS + options.ticks.map_or(DEFAULT_TICKS, NonZeroUsize::get) {
        world.step();
        if tick == WARMUP_TICKS {
            memory.start_measuring();
            quic.start_measuring();
            floor_samples.clear();
        }
        memory.tick(&world)?;
        let before = quic.sent_so_far();
        quic.tick(&world)?;
        let [down, up] = quic.sent_since(&before);
        floor_samples.push(Sample { server: floor.tick_server(&down)?, ..Sample::default() });
        floor.tick_clients(&up)?;
    }
    if !floor.has_delivered_all()? {
        eprintln!("warning: the floor's datagrams were lost or late. On Linux, raise net.core.rmem_max to 4194304");
    }
    let floor_ms = figure(&Report::new(clients, 0, &floor_samples), "server_ms_median")?;
    let memory = memory.finish(&world).context("over in-memory links")?;
    let quic = quic.finish(&world).context("over QUIC")?;

    let added_ms = quic.server_ms_median - memory.server_ms_median;
    Ok(Report(vec![
        ("memory_server_ms_median", memory.server_ms_median),
        ("memory_server_ms_p99", memory.server_ms_p99),
        ("memory_client_ms_median", memory.client_ms_median),
        ("memory_bytes_per_client", memory.bytes_per_client_tick),
        ("quic_server_ms_median", quic.server_ms_median),
        ("quic_server_ms_p99", quic.server_ms_p99),
        ("quic_client_ms_median", quic.client_ms_median),
        ("quic_bytes_per_client", quic.bytes_per_client_tick),
        ("quic_loss_percent", quic.loss * 100.0),
        ("datagrams_out_per_tick", quic.datagrams_out),
        ("datagrams_in_per_tick", quic.datagrams_in),
        ("added_ms_per_tick", added_ms),
        ("added_us_per_datagram", added_ms * 1e3 / (quic.datagrams_out + quic.datagrams_in)),
        ("floor_ms_per_tick", floor_ms),
        ("floor_us_per_datagram", floor_ms * 1e3 / (quic.datagrams_out + quic.datagrams_in)),
        ("added_to_floor_ratio", added_ms / floor_ms),
    ]))
}

fn figure(report: &Report, wanted: &'static str) -> Result<f64> {
    report.0.iter().find(|(name, _)| *name == wanted).map(|&(_, value)| value).context(wanted)
}

fn open_sockets(clients: usize) -> Result<(QuicServer, Vec<QuicClient>)> {
    // The floor needs a second socket for each client.
    rlimit::increase_nofile_limit(2 * clients as u64 + SPARE_FILES).context("cannot raise the limit on open files")?;
    let identity = Identity::self_signed()?;
    let server = QuicServer::bind((Ipv4Addr::LOCALHOST, 0), &identity)?;
    let connect = |_| QuicClient::connect(server.local_addr(), Trust::pinned(identity.hash()));
    let sockets = (0..clients).map(connect).collect::<Result<_, _>>();
    let advice = || format!("cannot open {clients} sockets: raise `ulimit -n`, or lower --clients");
    Ok((server, sockets.with_context(advice)?))
}

/// One of the two sessions, and what it has cost.
struct Run {
    session: Session,
    ids: Vec<NetId>,
    samples: Vec<Sample>,
    before: Traffic,
}

/// Datagrams are the server's, per tick, without those that QUIC sends for itself.
struct Figures {
    server_ms_median: f64,
    server_ms_p99: f64,
    client_ms_median: f64,
    bytes_per_client_tick: f64,
    datagrams_out: f64,
    datagrams_in: f64,
    loss: f64,
}

impl Run {
    fn join(mut session: Session, world: &World) -> Result<Self> {
        let spawn = |object| session.server.spawn(&Actor::from(object));
        let ids = world.objects.iter().map(spawn).collect::<Result<_, _>>()?;
        session.settle()?;
        Ok(Self { session, ids, samples: Vec::new(), before: Traffic::default() })
    }

    fn start_measuring(&mut self) {
        self.samples.clear();
        self.before = Traffic::of(&self.session);
    }

    fn tick(&mut self, world: &World) -> Result<()> {
        self.samples.push(self.session.tick(|server| write(server, world, &self.ids))?);
        Ok(())
    }

    /// What the server has sent to each client, and what each client has sent.
    fn sent_so_far(&self) -> [Vec<Sent>; 2] {
        let Session { server, clients, .. } = &self.session;
        let sent = |stats: Option<ConnectionStats>| {
            stats.map_or_else(Sent::default, |stats| Sent { datagrams: stats.packets_sent, bytes: stats.bytes_sent })
        };
        [
            server.clients().map(|client| sent(server.stats(client))).collect(),
            clients.iter().map(|client| sent(client.stats())).collect(),
        ]
    }

    fn sent_since(&self, before: &[Vec<Sent>; 2]) -> [Vec<Sent>; 2] {
        let mut sent = self.sent_so_far();
        for (sent, before) in sent.iter_mut().flatten().zip(before.iter().flatten()) {
            *sent = Sent { datagrams: sent.datagrams - before.datagrams, bytes: sent.bytes - before.bytes };
        }
        sent
    }

    /// Checks every client: in the very last tick, unless the system has lost or delayed a datagram.
    fn finish(mut self, world: &World) -> Result<Figures> {
        let (before, after) = (self.before, Traffic::of(&self.session));
        let bytes = after.bytes_out - before.bytes_out;
        if after.bytes_delivered - before.bytes_delivered != bytes || after.loss > 0.0 {
            eprintln!("warning: datagrams were lost or late. On Linux, raise net.core.rmem_max to 4194304");
            self.session.settle()?;
        }
        let Session { server, clients, .. } = &self.session;
        let truth = Truth { world, past: &Past::new(), ids: &self.ids, server };
        for (index, client) in clients.iter().enumerate() {
            truth.check(client, index).with_context(|| format!("client {index} differs from the simulation"))?;
        }

        let report = Report::new(clients.len(), 0, &self.samples);
        let figure = |wanted| figure(&report, wanted);
        let per_tick = |count: u64| count as f64 / self.samples.len() as f64;
        Ok(Figures {
            server_ms_median: figure("server_ms_median")?,
            server_ms_p99: figure("server_ms_p99")?,
            client_ms_median: figure("client_ms_median")?,
            bytes_per_client_tick: per_tick(bytes) / clients.len() as f64,
            datagrams_out: per_tick(after.datagrams_out - before.datagrams_out),
            datagrams_in: per_tick(after.datagrams_in - before.datagrams_in),
            loss: after.loss,
        })
    }
}

/// The totals of every connection so far. Out is from the server.
#[derive(Clone, Copy, Default)]
struct Traffic {
    bytes_out: u64,
    bytes_delivered: u64,
    datagrams_out: u64,
    datagrams_in: u64,
    /// The recent share, averaged over both ends of every connection.
    loss: f64,
}

impl Traffic {
    fn of(Session { server, clients, .. }: &Session) -> Self {
        let at_server: Vec<ConnectionStats> = server.clients().filter_map(|client| server.stats(client)).collect();
        let at_clients: Vec<ConnectionStats> = clients.iter().filter_map(Client::stats).collect();
        let losses = at_server.iter().chain(&at_clients).map(|stats| f64::from(stats.loss));
        Self {
            bytes_out: at_server.iter().map(|stats| stats.bytes_sent).sum(),
            bytes_delivered: at_clients.iter().map(|stats| stats.bytes_received).sum(),
            datagrams_out: at_server.iter().map(|stats| stats.packets_sent).sum(),
            datagrams_in: at_clients.iter().map(|stats| stats.packets_sent).sum(),
            loss: losses.sum::<f64>() / (2 * clients.len()) as f64,
        }
    }
}
