//! The examples that leave something out. They are compiled, and not run.
#![expect(unused, reason = "an example need not use what it makes, and nothing calls these")]
#![allow(clippy::unnecessary_operation, reason = "an example is included as a block")]

use std::thread;
use std::time::{Duration, Instant};

use netschema_runtime::interest::*;
use netschema_runtime::sim::Link;
use netschema_runtime::transport::quic::*;
use netschema_runtime::transport::web::*;
use netschema_runtime::transport::{Transport, memory};
use netschema_runtime::*;

mod game {
    netschema_runtime::include_schema!("game");
}
use game::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Any value that an example is given.
fn given<T>() -> T {
    unreachable!("fragments are not run")
}

mod tutorial_build_script {
    items!("tutorial-1");
}

mod language_schema {
    netschema_runtime::include_schema!("language-1");
}

mod language_derives {
    use super::Vitals;

    #[derive(Default)]
    struct DustTrail;

    #[derive(Replicated)]
    struct Heat(u8);

    items!("language-1");
}

mod compiler {
    items!("compiler-1", "compiler-2");

    fn builder() -> super::Outcome {
        statements!("compiler-3");
        statements!("compiler-4");
        Ok(())
    }

    #[expect(unnameable_test_items, reason = "the example's test is compiled, and not run")]
    fn snapshot() {
        statements!("compiler-5");
    }
}

fn state(mut server: Server<Arena>, now: Instant, id: NetId, transform: Transform) -> Outcome {
    statements!("state-1");
    statements!("state-2");
    Ok(())
}

fn patching(event: ServerEvent<Arena>, retired: Vec<layout::Fingerprint>, transport: impl Transport) -> Outcome {
    statements!("patching-1");
    statements!("patching-2");
    let mut server: Server<Arena> = given();
    statements!("patching-3");
    statements!("patching-4");
    statements!("saves-1");
    Ok(())
}

fn recordings(mut server: Server<Arena>) -> Outcome {
    use std::fs::File;

    statements!("recordings-1");
    statements!("recordings-2");
    statements!("recordings-3");
    Ok(())
}

fn calls(mut server: Server<Arena>, mut client: Client<Arena>, player: NetId, transport: impl Transport) -> Outcome {
    fn shoot(_: NetId, _: [f32; 3], _: ViewTime) {}
    fn gold(_: &Server<Arena>, _: NetId) -> u32 {
        given()
    }
    fn price(_: &Token) -> u32 {
        given()
    }
    fn finish_purchase(_: RequestId, _: Result<bool, CallError>) {}

    let (direction, item, call, event): ([f32; 3], Token, Call<Buy>, ClientEvent<Arena>) = given();
    statements!("calls-1");
    statements!("calls-2");
    statements!("calls-3");
    Ok(())
}

fn authority(mut server: Server<Arena>, mut client: Client<Arena>, event: ClientEvent<Arena>) -> Outcome {
    const MAX_STEP: f32 = 0.5;
    const SLACK_TICKS: u64 = 3;
    fn flash(_: NetId, _: u8) {}

    let (now, cart, pose): (Instant, NetId, Pose) = given();
    statements!("authority-1");
    statements!("authority-2");
    let (change, mut slots, icon): (StockChange, Vec<char>, fn(u16) -> char) = given();
    statements!("authority-3");
    Ok(())
}

fn live(mut server: Server<Arena>, event: ServerEvent<Arena>, mut file: std::fs::File) -> Outcome {
    use metrics_exporter_prometheus::PrometheusBuilder;

    struct Account {
        id: u64,
        party: u32,
        hero: NetId,
    }

    let redeem: fn(&[u8]) -> Option<Account> = given();
    let mut logins: std::collections::HashMap<u64, ClientId> = given();
    let (address, trust, client, map, text, party): (std::net::SocketAddr, Trust, ClientId, u8, String, u32) = given();
    statements!("live-1");
    statements!("live-2");
    statements!("live-3");
    statements!("live-4");
    let mut client: Client<Arena> = given();
    statements!("live-5");
    let text: String = given();
    statements!("live-6");
    statements!("live-7");
    Ok(())
}

fn interest(mut server: Server<Arena>, client: ClientId, player: NetId) -> Outcome {
    statements!("interest-1");
    statements!("interest-2");
    Ok(())
}

impl Body {
    fn run(&mut self, _: &Controls) {}
}

fn prediction_on_a_client(mut client: Client<Arena>, mut me: Predicted<Body>, controls: Controls) -> Outcome {
    fn draw(_: Option<Body>) {}
    fn draw_other(_: (NetId, Body)) {}

    let now: Instant = given();
    statements!("prediction-1");
    Ok(())
}

fn prediction_on_the_server(mut server: Server<Arena>, client: ClientId, player: NetId) -> Outcome {
    fn aim_at(_: impl Iterator<Item = (NetId, Body)>) {}

    statements!("prediction-2");
    Ok(())
}

fn predicted_sets(mut client: Client<Arena>, mut things: PredictedSet<Body>, player: NetId) {
    fn push_apart<'a>(_: impl Iterator<Item = (NetId, &'a mut Body)>) {}
    fn draw(_: Option<Body>) {}
    fn draw_other(_: (NetId, Body)) {}

    statements!("prediction-3");
}

fn predicted_spawns(mut server: Server<Arena>, client: ClientId, objects: &mut PredictedObjects<'_, Body>) -> Outcome {
    let projectile: Body = given();
    statements!("prediction-4");
    Ok(())
}

fn transports(mut server: Server<Arena>, ticket: Vec<u8>) -> Outcome {
    let [chain, key, renewed_chain, renewed_key]: [&str; 4] = given();
    statements!("transports-1");
    statements!("transports-2");
    statements!("transports-3");
    statements!("transports-4");
    statements!("transports-5");
    Ok(())
}

fn edges(config: ServerConfig, identity: Identity) -> Outcome {
    statements!("edges-1")
}

mod bevy {
    use bevy_app::App;
    use bevy_ecs::prelude::*;
    use netschema_bevy::*;
    use netschema_runtime::{Input, Replicated, Rpc, Server, protocol};

    use super::Hit;

    #[derive(Component, Replicated)]
    struct Health(u8);

    #[derive(Rpc)]
    #[net(to = server, reliable)]
    struct Fire;

    #[derive(Component, Replicated, Clone)]
    struct Body;

    impl Body {
        fn run(&mut self, _: &Controls) {}
    }

    #[derive(Input, Clone)]
    struct Controls;

    protocol! { Arena { states: [Health, Body], rpcs: [Fire, Hit], inputs: [Controls] } }

    fn build_script() -> super::Outcome {
        statements!("integrations-1");
        Ok(())
    }

    fn plugin(mut app: App, server: Server<Arena>) {
        statements!("integrations-2");
        statements!("integrations-3");
    }
}

fn hecs(mut server: Server<Arena>, mut client: Client<Arena>, mut world: hecs::World, now: Instant) -> Outcome {
    fn step(_: &mut hecs::World, _: Vec<ServerEvent<Arena>>) {}
    fn frame(_: &mut hecs::World, _: Vec<ClientEvent<Arena>>) {}

    let (mut exporter, mut importer) = (netschema_hecs::Exporter::new(), netschema_hecs::Importer::new());
    statements!("integrations-4");
    Ok(())
}
