use netschema_runtime::ServerEvent;
use netschema_runtime::mirror::EdgeEvent;
use netschema_tests::cluster::{Cluster, Site, config};

use crate::broker::{Broker, expect_play, fill, origin_on};

const CASES: [(&str, &str); 4] =
    [("origin", "subscribe"), ("origin", "publish"), ("edge", "subscribe"), ("edge", "publish")];

/// Settings with a user for the origin and one for the edges, of which one may be denied a verb.
fn settings(denied: Option<(&str, &str)>) -> String {
    let users = ["origin", "edge"].map(|user| {
        let denied = denied.filter(|&(who, _)| who == user).map(|(_, verb)| verb);
        let rule = |verb| if denied == Some(verb) { "elsewhere" } else { "netschema.arena.>" };
        let permissions = format!("publish: {:?}, subscribe: {:?}", rule("publish"), rule("subscribe"));
        format!("{{ user: {user}, password: sesame, permissions: {{ {permissions} }} }}")
    });
    format!("authorization {{ timeout: 10, users: [{}] }}", users.join(", "))
}

/// An origin, and two edges that may never get to serve.
fn cluster(broker: &Broker) -> Cluster {
    let mut cluster = origin_on(broker.world("arena").user("origin", "sesame"));
    for _ in 0..2 {
        let edge = broker.world("arena").user("edge", "sesame").edge(config()).unwrap();
        cluster.sites.push(Site { edge, is_stalled: false });
    }
    cluster
}

fn wait_for_edges(cluster: &mut Cluster) {
    cluster.until("the edges serve", |cluster| cluster.sites.iter().all(|site| site.edge.is_serving()));
}

#[track_caller]
fn expect_advice(cluster: &mut Cluster, (who, verb): (&str, &str)) {
    let mut advice = Vec::new();
    for _ in 0..600 {
        cluster.step();
        match (who, cluster.events.pop(), cluster.sites[0].edge.poll_event()) {
            ("origin", Some(ServerEvent::BusError { message: text, .. }), _)
            | ("edge", _, Some(EdgeEvent::BusError { message: text, .. })) => {
                advice.push(text);
                break;
            }
            _ => {}
        }
    }
    let remedy = format!("allow this user to {verb} to `netschema.arena.>`");
    assert!(matches!(&advice[..], [text] if text.ends_with(&remedy)), "{who}, {verb}: {advice:?}");
}

#[ignore = "needs nats-server"]
#[test]
fn a_permission_that_is_missing_is_reported_and_can_be_granted() {
    for case in CASES {
        let broker = Broker::start(&settings(Some(case)));
        let mut cluster = cluster(&broker);
        expect_advice(&mut cluster, case);
        cluster.run(15);
        assert!(cluster.events.is_empty() && cluster.sites[0].edge.poll_event().is_none(), "it is reported once");
        broker.server.reload(&settings(None));
        wait_for_edges(&mut cluster);
        expect_play(&mut cluster);
    }
}

#[ignore = "needs nats-server"]
#[test]
fn a_permission_that_is_taken_away_is_reported_and_can_be_given_back() {
    for case in CASES {
        let broker = Broker::start(&settings(None));
        let mut cluster = cluster(&broker);
        wait_for_edges(&mut cluster);
        fill(&mut cluster, 2);
        broker.server.reload(&settings(Some(case)));
        expect_advice(&mut cluster, case);
        broker.server.reload(&settings(None));
        expect_play(&mut cluster);
    }
}
