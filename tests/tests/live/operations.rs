//! Metrics, and the pace of the loop.

use std::time::Duration;

use metrics_exporter_prometheus::PrometheusBuilder;
use netschema_runtime::sim::Simulation;
use netschema_runtime::{Server, ServerEvent, Ticker};
use netschema_tests::live::*;

#[test]
fn prometheus_gets_the_figures_that_the_manual_lists() {
    let recorder = PrometheusBuilder::new().build_recorder();
    let mut sim = Simulation::with_server(1, Server::<Camp>::new(config().max_clients(2).metrics("eu-1")));
    let (stays, last_stats) = metrics::with_local_recorder(&recorder, || {
        let [stays, goes] = [(); 2].map(|()| sim.connect(rough().loss(0.3)).unwrap());
        sim.connect(rough()).unwrap_err();
        let hero = sim.server().spawn(&Hero::default()).unwrap();
        sim.server().set_owner(hero, Some(stays)).unwrap();
        sim.server().set_read_only(stays, true).unwrap();
        for score in 0..100 {
            sim.server().set(hero, &Sheet { score, ..Sheet::default() }).unwrap();
            sim.step();
        }
        Order(1).send(sim.client(stays)).unwrap();
        sim.client(stays).set(hero, &Aim { angle: 1, ..Aim::default() }).unwrap();
        sim.server().kick(goes, "text of any kind").unwrap();
        (0..120).for_each(|_| sim.step());
        let mut events = std::iter::from_fn(|| sim.server().poll_event());
        (
            stays,
            events.find_map(|event| if let ServerEvent::Left { stats, .. } = event { stats } else { None }).unwrap(),
        )
    });

    let page = recorder.handle().render();
    let value = |name: &str, reason: &str| -> u64 {
        let line =
            page.lines().find_map(|line| line.strip_prefix(&format!("netschema_{name}{{server=\"eu-1\"{reason}}} ")));
        line.unwrap_or_else(|| panic!("{name} is not in {page}")).parse().unwrap()
    };
    assert_eq!(
        ["clients", "objects", "calls_refused_total", "writes_refused_total"].map(|name| value(name, "")),
        [1; 4]
    );
    assert_eq!(
        [value("joins_failed_total", ",reason=\"full\""), value("disconnects_total", ",reason=\"kicked\"")],
        [1; 2]
    );
    assert!(value("tick_seconds_count", "") > 220 && value("lost_packets_total", "") > 30);
    assert!(value("sent_bytes_total", "") > last_stats.bytes_sent + sim.server().stats(stays).unwrap().bytes_sent / 2);
    let manual = include_str!("../../../docs/live.md");
    for name in page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(manual.contains(&format!("`{name}`")), "the manual lacks {name}");
    }
}

#[tokio::test(start_paused = true)]
async fn tokios_ticks_keep_their_rate_even_if_the_wait_is_cancelled() {
    let mut ticker = Ticker::new(30);
    let start = ticker.tick().await;
    let mut ticks = 0;
    while ticks < 300 {
        ticks += u32::from(tokio::time::timeout(Duration::from_millis(10), ticker.tick()).await.is_ok());
    }
    assert_eq!((tokio::time::Instant::now().into_std() - start).as_millis() / 10, 1000);
}
