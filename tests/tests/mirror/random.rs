use fastrand::Rng;
use netschema_runtime::{NetId, Token};
use netschema_tests::cluster::*;

/// One random change. Those that the origin refuses, such as a cycle of parents, are part of the game.
pub(crate) fn act(cluster: &mut Cluster, things: &mut Vec<NetId>, rng: &mut Rng) {
    let owner = rng.choice(cluster.heroes.keys().copied()).filter(|_| rng.bool());
    let origin = &mut cluster.origin;
    things.retain(|&id| origin.contains(id));
    let [id, other] = [(); 2].map(|()| rng.choice(things.iter().copied()).unwrap_or_default());
    let text = "x".repeat(rng.usize(..4));
    _ = match rng.u8(..14) {
        0..3 => origin.spawn(&Hero::default()).map(|id| things.push(id)),
        3 => origin.despawn(id),
        4 => origin.tear_off(id),
        5 => origin.set(id, &Sheet { score: rng.u32(..), title: Token::from(&*text), secret: text }),
        6 => origin.set(id, &Scroll { bytes: (0..rng.usize(..1500)).map(|_| rng.u8(..)).collect() }),
        7 => origin.remove::<Scroll>(id).map(drop),
        8 => origin.set_owner(id, owner),
        9 => origin.set_parent(id, rng.bool().then_some(other)),
        10 => origin.set_batch(id, rng.bool().then_some(other)),
        11 => origin.set_rate(id, rng.bool().then_some(5.0)),
        12 => origin.set(id, &Aim { angle: rng.u16(..), taunt: text }),
        _ => origin.set(id, &Place { at: [rng.i16(-99..99), rng.i16(-99..99)] }),
    };
    if let Some(player) = rng.choice(&mut cluster.players) {
        _ = player.client.set(id, &Aim { angle: rng.u16(..), ..Aim::default() });
    }
}

#[test]
fn random_games_converge_and_lose_no_call() {
    for seed in netschema_tests::seeds(0..25) {
        println!("seed {seed}");
        let (broker, mut rng, mut things) = (Broker::new(seed), Rng::with_seed(seed), Vec::new());
        let mut cluster = broker.pair();
        broker.wires().faults = [0.0, 0.05, 0.2][rng.usize(..3)];
        for round in 0..80 {
            (0..rng.usize(..6)).for_each(|_| act(&mut cluster, &mut things, &mut rng));
            if round == 30 {
                cluster.sites.push(Site { edge: broker.edge(), is_stalled: false });
            }
            cluster.sites[0].is_stalled ^= rng.u8(..8) == 0;
            cluster.play(round);
        }
        cluster.sites[0].is_stalled = false;
        cluster.expect_whispers(80);
        cluster.until("the late edge serves", |cluster| cluster.sites[2].edge.is_serving());
        cluster.join(2);
        cluster.expect_convergence();
        cluster.until("all is settled", |cluster| cluster.origin.is_settled());
        assert!(cluster.left.is_empty() && cluster.sites.iter().all(|site| site.edge.stats().snapshots == 1));
    }
}
