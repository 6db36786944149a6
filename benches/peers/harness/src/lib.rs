//! What every peer's program needs: its arguments, and someone to work out what is in view.

mod grid;

pub use grid::{Grid, ViewChange};
use netschema_workload::Workload;

/// `WORKLOAD plain|packed TICKS`.
pub struct Args {
    pub workload: Workload,
    /// Whether components are quantized by hand, rather than plain floats.
    pub packed: bool,
    pub ticks: usize,
}

impl Args {
    /// Exits with a usage message if the arguments are wrong.
    pub fn from_env() -> Self {
        Self::parse(&std::env::args().skip(1).collect::<Vec<_>>()).unwrap_or_else(|| {
            eprintln!("usage: crowd|swarm|royale|idle plain|packed TICKS");
            std::process::exit(2)
        })
    }

    fn parse(args: &[String]) -> Option<Self> {
        let [workload, mode, ticks] = args else { return None };
        Some(Self {
            workload: Workload::named(workload)?,
            packed: ["plain", "packed"].contains(&mode.as_str()).then_some(mode == "packed")?,
            ticks: ticks.parse().ok().filter(|&ticks| ticks > 0)?,
        })
    }
}
