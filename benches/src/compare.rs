//! Runs netschema and other libraries in turn, each in a process of its own, and prints the ratios.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};
use std::{env, slice};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

const PEERS_MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/Cargo.toml");

/// A run's figures, by name.
type Figures = BTreeMap<String, f64>;

#[derive(clap::Args)]
#[group(id = "compare")]
pub(crate) struct Options {
    /// What to run [default: all]
    races: Vec<Race>,
    /// The libraries to run [default: in each race, the faster one]. naia needs minutes for swarm
    #[arg(long = "peer", value_name = "PEER")]
    peers: Vec<Peer>,
    /// Ticks to measure of a peer. netschema runs for its default number
    #[arg(long, value_name = "N", default_value = "60")]
    ticks: NonZeroUsize,
    /// How often to run each race. The entrants take turns
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
}

/// A rough race has lag and loss on netschema's links. The peer keeps its perfect link.
#[derive(Clone, Copy, ValueEnum)]
enum Race {
    RoughSiege,
    RoughSwarm,
    RoughRoyale,
    /// 5,000 clients, against the peer's swarm with 100
    RoughStadium,
    Siege,
    Crowd,
    Swarm,
    Royale,
    Idle,
    /// 5,000 clients, against the peer's swarm with 100
    Stadium,
}

impl Race {
    /// netschema's workload, the peer's workload, and the peer that is faster at it.
    fn entrants(self) -> (&'static str, &'static str, Peer) {
        match self {
            Self::Siege | Self::RoughSiege => ("siege", "siege", Peer::BevyReplicon),
            Self::Crowd => ("crowd", "crowd", Peer::BevyReplicon),
            Self::Swarm | Self::RoughSwarm => ("swarm", "swarm", Peer::BevyReplicon),
            Self::Royale | Self::RoughRoyale => ("royale", "royale", Peer::Naia),
            Self::Idle => ("idle", "idle", Peer::Naia),
            Self::Stadium | Self::RoughStadium => ("stadium", "swarm", Peer::BevyReplicon),
        }
    }

    fn link(self) -> &'static [&'static str] {
        match self {
            Self::RoughSiege | Self::RoughSwarm | Self::RoughRoyale | Self::RoughStadium => {
                &["--lag", "1..6", "--loss", "2"]
            }
            _ => &[],
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Peer {
    BevyReplicon,
    Naia,
}

impl Peer {
    fn name(self) -> &'static str {
        match self {
            Self::BevyReplicon => "bevy_replicon",
            Self::Naia => "naia",
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::BevyReplicon => "peer-replicon",
            Self::Naia => "peer-naia",
        }
    }

    /// Measures both plain and hand-quantized components, and keeps the better of each figure.
    fn measure(self, workload: &str, ticks: &str) -> Result<Figures> {
        if workload == "siege" {
            ensure!(matches!(self, Self::BevyReplicon), "only bevy_replicon runs the siege");
            return measure(cargo("run").args(["--quiet", "--bin", "peer-replicon-siege", "--", ticks]));
        }
        let run = |mode| measure(cargo("run").args(["--quiet", "--bin", self.program(), "--", workload, mode, ticks]));
        let (mut best, packed) = (run("plain")?, run("packed")?);
        best.iter_mut().for_each(|(name, value)| *value = packed.get(name).map_or(*value, |other| other.min(*value)));
        Ok(best)
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    ensure!(!cfg!(debug_assertions), "the peers are optimized, so a fair comparison needs --release");
    ensure!(cargo("build").status().context("cannot run cargo")?.success(), "the peers did not build");
    let ticks = options.ticks.to_string();
    for race in if options.races.is_empty() { Race::value_variants() } else { &options.races } {
        let (workload, peers_workload, rival) = race.entrants();
        let args = [&[workload], race.link()].concat();
        for peer in if options.peers.is_empty() { slice::from_ref(&rival) } else { &options.peers } {
            // A shared machine has slow spells, so each ratio is taken between two runs that follow one another.
            let round = |_| {
                let ours = measure(Command::new(env::current_exe()?).args(&args).arg("--json"))?;
                Ok([ours, peer.measure(peers_workload, &ticks)?])
            };
            let rounds = (0..options.rounds.get()).map(round).collect::<Result<Vec<_>>>()?;
            println!("{}", table(&args.join(" "), peer.name(), &rounds));
        }
    }
    println!(
        "Each figure is the median of the rounds, and lower is better. A ratio is the peer's figure over netschema's."
    );
    Ok(())
}

fn cargo(action: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args([action, "--release", "--locked", "--manifest-path", PEERS_MANIFEST]);
    command
}

fn measure(command: &mut Command) -> Result<Figures> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    serde_json::from_slice(&output.stdout).with_context(|| format!("{command:?} printed no figures"))
}

/// The lowest, the median and the highest of some values.
fn spread(values: impl Iterator<Item = f64>) -> Option<[f64; 3]> {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    Some([*values.first()?, values[values.len() / 2], *values.last()?])
}

/// Each round has netschema's figures and the peer's.
fn table(workload: &str, peer: &str, rounds: &[[Figures; 2]]) -> String {
    let mut table = format!("{workload:<32}{:>12}{peer:>16}{:>9}  range", "netschema", "ratio");
    for name in rounds[0][0].keys() {
        let of = |entrant: usize| rounds.iter().filter_map(move |round| round[entrant].get(name).copied());
        table += &format!("\n{name:<32}");
        table.extend(spread(of(0)).map(|[_, median, _]| format!("{median:>12.4}")));
        table.extend(spread(of(1)).map(|[_, median, _]| format!("{median:>16.4}")));
        let ratios = spread(of(1).zip(of(0)).map(|(theirs, ours)| theirs / ours));
        table.extend(ratios.map(|[low, median, high]| format!("{median:>8.1}x  {low:.1} to {high:.1}")));
    }
    table + "\n"
}
