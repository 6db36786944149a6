//! From each tick's measurements to a run's figures.

use std::time::{Duration, Instant};

/// What one tick cost, over all clients.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    /// The time that the server took.
    pub server: Duration,
    /// The time that the clients took.
    pub clients: Duration,
    /// What the server handed to its transport.
    pub bytes: usize,
    /// How often the server allocated or reallocated, where that is counted.
    pub allocations: Option<usize>,
}

/// Runs `work` and adds the time that it took to `total`.
pub fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

/// A run's figures, each with its name.
#[derive(Clone, Debug)]
pub struct Report(pub Vec<(&'static str, f64)>);

impl Report {
    /// Sums up a run of at least one tick. Memory is the peak of this whole process so far, and 0 off Linux.
    pub fn new(clients: usize, join_bytes: usize, ticks: &[Sample]) -> Self {
        let clients = clients as f64;
        let bytes: usize = ticks.iter().map(|tick| tick.bytes).sum();
        let allocations: Option<usize> = ticks.iter().map(|tick| tick.allocations).sum();
        let mut figures = vec![
            ("server_ms_median", percentile_ms(ticks, |tick| tick.server, 50)),
            ("server_ms_p99", percentile_ms(ticks, |tick| tick.server, 99)),
            ("client_ms_median", percentile_ms(ticks, |tick| tick.clients, 50) / clients),
            ("bytes_per_client_tick", bytes as f64 / ticks.len() as f64 / clients),
            ("join_bytes_per_client", join_bytes as f64 / clients),
            ("peak_rss_mb", peak_rss_kb().unwrap_or(0.0) / 1024.0),
        ];
        figures.extend(allocations.map(|all| ("server_allocations_tick", all as f64 / ticks.len() as f64)));
        Self(figures)
    }

    /// The figures as one line of JSON.
    pub fn to_json(&self) -> String {
        let members = self.0.iter().map(|(name, value)| format!("\"{name}\":{:?}", (value * 1e6).round() / 1e6));
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    }
}

/// By nearest rank.
fn percentile_ms(ticks: &[Sample], time: fn(&Sample) -> Duration, percent: usize) -> f64 {
    let mut times: Vec<_> = ticks.iter().map(time).collect();
    times.sort_unstable();
    times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
}

fn peak_rss_kb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_per_client_and_by_nearest_rank() {
        let tick = |ms| Sample {
            server: Duration::from_millis(ms),
            clients: Duration::from_millis(8),
            bytes: 100,
            allocations: None,
        };
        let ticks: Vec<_> = (1..=200).rev().map(tick).collect();
        let json = Report::new(4, 1000, &ticks).to_json();
        let expected = concat!(
            r#"{"server_ms_median":100.0,"server_ms_p99":198.0,"client_ms_median":2.0,"#,
            r#""bytes_per_client_tick":25.0,"join_bytes_per_client":250.0,"peak_rss_mb":"#
        );
        assert!(json.starts_with(expected), "{json}");
    }
}
