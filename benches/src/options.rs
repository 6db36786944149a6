//! The options of one run.

use std::num::NonZeroUsize;
use std::str::FromStr;

const MAX_LAG_TICKS: usize = 100;

#[derive(clap::Parser)]
pub(crate) struct Options {
    /// Ticks until the server has a packet's acknowledgement: N, or A..B spread evenly over the clients
    #[arg(long, value_name = "A..B", default_value = "1")]
    pub(crate) lag: Lag,
    /// The share of datagrams that is lost, in each direction
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = fraction_of_percent)]
    pub(crate) loss: f64,
    /// Bytes a second for each client [default: no limit, or in the siege the server's default]
    #[arg(long, value_name = "BYTES")]
    pub(crate) budget: Option<u32>,
    /// Ticks to measure [default: 150 after a warm-up, 300 in the siege, 600 of rubble, or all of a trace]
    #[arg(long, value_name = "N")]
    pub(crate) ticks: Option<NonZeroUsize>,
    /// Threads for the server's per-client work
    #[arg(long, value_name = "N", default_value = "1")]
    pub(crate) threads: NonZeroUsize,
    /// Clients, in place of the workload's number
    #[arg(long, value_name = "N")]
    pub(crate) clients: Option<NonZeroUsize>,
    /// Objects, in place of the workload's number. The same share of them moves
    #[arg(long, value_name = "N")]
    pub(crate) objects: Option<NonZeroUsize>,
    /// Print one line of JSON instead of a table
    #[arg(long)]
    pub(crate) json: bool,
}

impl Options {
    /// Whether every change must reach the clients in its own tick.
    pub(crate) fn is_lossless(&self) -> bool {
        self.loss == 0.0 && self.budget.is_none()
    }
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lag {
    least: usize,
    most: usize,
}

impl Lag {
    pub(crate) fn ticks_of(self, client: usize) -> usize {
        self.least + client % (self.most - self.least + 1)
    }
}

impl FromStr for Lag {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        match (least.parse(), most.parse()) {
            (Ok(least), Ok(most)) if 1 <= least && least <= most && most <= MAX_LAG_TICKS => Ok(Self { least, most }),
            _ => Err(format!("expected N or A..B, from 1 to {MAX_LAG_TICKS} ticks, with the smaller first")),
        }
    }
}

fn fraction_of_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.parse::<f64>().ok().filter(|percent| (0.0..100.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("expected a number from 0 up to, but not including, 100")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_lag_is_spread_evenly() {
        let lag: Lag = "2..4".parse().unwrap();
        assert_eq!([0, 1, 2, 3].map(|client| lag.ticks_of(client)), [2, 3, 4, 2]);
        assert_eq!("3".parse(), Ok(Lag { least: 3, most: 3 }));
    }

    #[test]
    fn nonsense_is_refused() {
        assert!(["", "0", "6..1", "1..", "1..101", "-1"].iter().all(|text| text.parse::<Lag>().is_err()));
        assert!(["", "NaN", "-1", "100"].iter().all(|text| fraction_of_percent(text).is_err()));
    }
}
