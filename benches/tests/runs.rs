//! Short runs of the benchmark, which checks its own clients. No time is asserted.

use std::collections::BTreeMap;
use std::process::Command;

fn figures(args: &[&str]) -> BTreeMap<String, f64> {
    let output = Command::new(env!("CARGO_BIN_EXE_netschema-bench")).args(args).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_crowd_converges_under_lag_and_loss() {
    let figures = figures(&["crowd", "--lag", "1..6", "--loss", "2", "--ticks", "5"]);
    assert_eq!(figures.len(), 7);
    assert!(figures["bytes_per_client_tick"] > 0.0);
    assert!(figures["join_bytes_per_client"] > figures["bytes_per_client_tick"]);
}

#[test]
fn a_trace_with_gaps_and_reused_ids_is_replayed() {
    let mut csv = String::from("tick,id,x,y,z,yaw\n");
    for tick in (0..60).filter(|tick| tick % 20 != 10) {
        csv.extend((0..1 + tick % 3).map(|id| format!("{tick},{id},{}.25,-3,{id},-{tick}.5\n", tick * 2)));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, csv).unwrap();
    assert!(figures(&["trace", file.path().to_str().unwrap(), "--lag", "3"])["bytes_per_client_tick"] > 0.0);
}

#[test]
fn small_worlds_with_interest_and_levels_match_the_simulation() {
    for (workload, objects) in [("royale", "3000"), ("idle", "3000"), ("stadium", "700")] {
        let figures = figures(&[workload, "--clients", "24", "--objects", objects, "--ticks", "5", "--threads", "2"]);
        assert!(figures["join_bytes_per_client"] > 100.0, "{workload}");
    }
}

#[test]
fn a_siege_matches_the_simulation_under_lag_and_loss() {
    let figures = figures(&["siege", "--clients", "24", "--lag", "1..6", "--loss", "5", "--ticks", "40"]);
    assert!(figures["bytes_per_client_tick"] > 50.0);
}

#[test]
fn a_swarm_converges_on_a_starved_budget() {
    let figures =
        figures(&["swarm", "--clients", "4", "--budget", "20000", "--lag", "1..6", "--loss", "2", "--ticks", "30"]);
    assert!((400.0..700.0).contains(&figures["bytes_per_client_tick"]), "{figures:?}");
}

#[test]
fn tumbling_bodies_take_few_bits() {
    assert!(figures(&["rubble", "--lag", "3", "--ticks", "60"])["bits_per_update"] < 30.0);
}

#[test]
fn a_steady_tick_allocates_nothing() {
    for workload in ["crowd", "idle"] {
        let in_all = |ticks: u32| {
            let figures = figures(&[workload, "--clients", "10", "--objects", "200", "--ticks", &ticks.to_string()]);
            (figures["server_allocations_tick"] * f64::from(ticks)).round()
        };
        // Runs are deterministic, so these are the allocations of the last 300 ticks. Buffers may still grow before them.
        assert_eq!(in_all(400) - in_all(100), 0.0, "{workload}");
    }
}

#[test]
fn a_crowd_over_quic_matches_the_simulation() {
    let figures = figures(&["quic", "--clients", "20", "--ticks", "5"]);
    assert!(figures["datagrams_out_per_tick"] >= 20.0);
    assert!(figures["quic_bytes_per_client"] > 0.0);
    assert!(figures["floor_ms_per_tick"] > 0.0);
}

#[test]
fn large_calls_and_lists_arrive_beside_moving_objects() {
    let figures = figures(&["stalls", "--clients", "3", "--size", "1"]);
    assert_eq!(figures.len(), 24);
    assert!(figures["relay_structs_worst"] >= figures["relay_structs_median"]);
}
