//! After any edits on any link, every client's world is the server's.

use std::collections::BTreeMap;
use std::iter;
use std::time::Duration;

use fastrand::Rng;
use hecs::{Entity, World};
use netschema_hecs::{Cached, Kind, Owner, Parent, Replicate, TornOff};
use netschema_runtime::sim::Link;
use netschema_runtime::{Error, NetId, ServerConfig};

use crate::session::*;

type Shown<'a> = (
    Option<&'a Score>,
    Option<&'a Friends>,
    Option<&'a Asleep>,
    Option<&'a Cursor>,
    Option<&'a Owner>,
    Option<&'a Kind<GameKind>>,
);

fn picture(world: &World) -> BTreeMap<NetId, String> {
    let id_of = |parent: &Parent| world.get::<&NetId>(parent.0).ok().map(|id| *id);
    let mut objects = world.query::<(&NetId, Shown, Option<&Parent>)>().without::<&Cached>();
    objects.iter().map(|(&id, shown, parent)| (id, format!("{shown:?} below {:?}", parent.and_then(id_of)))).collect()
}

fn edit(session: &mut Session, rng: &mut Rng) {
    let all: Vec<_> = session.world.query_mut::<Entity>().without::<&TornOff>().into_iter().collect();
    let client = session.remotes[rng.usize(..2)].id;
    let (Some(&this), Some(&other), 1..) = (rng.choice(&all), rng.choice(&all), rng.u8(..5)) else {
        match rng.bool() {
            true => session.world.spawn((Replicate, score(0), Kind(GameKind::Team))),
            false => session.world.spawn((Replicate, Cursor(0), Owner(client))),
        };
        return;
    };
    let other_id = session.id_of(other);
    let world = &mut session.world;
    let mut ancestors =
        iter::successors(Some(other), |&entity| world.get::<&Parent>(entity).ok().map(|parent| parent.0));
    let makes_cycle = ancestors.any(|above| above == this);
    match rng.u8(..16) {
        0 | 1 => world.insert_one(this, score(rng.u8(..))).unwrap(),
        2 => world.insert(this, (Asleep, Friends(vec![other_id; rng.usize(..=3)]))).unwrap(),
        3 => _ = world.remove_one::<Asleep>(this),
        4 => _ = world.remove_one::<Friends>(this),
        5 | 6 if !makes_cycle => world.insert_one(this, Parent(other)).unwrap(),
        7 => _ = world.remove_one::<Parent>(this),
        8 if !world.satisfies::<&Parent>(this) => world.insert_one(this, Owner(client)).unwrap(),
        9 if !world.satisfies::<&Parent>(this) => _ = world.remove_one::<Owner>(this),
        10 => world.despawn(this).unwrap(),
        11 if rng.bool() => world.insert_one(this, TornOff).unwrap(),
        12 => _ = world.remove_one::<Replicate>(this),
        _ => session.sim.server().set_visible(client, other_id, Some(rng.bool())).unwrap(),
    }
}

#[test]
fn worlds_equal_the_servers_after_random_edits_under_loss() {
    let link = Link::new().latency(Duration::from_millis(75)).jitter(Duration::from_millis(30)).loss(0.2);
    for seed in 0..12 {
        let mut session = Session::new(seed, ServerConfig::new().client_cache(seed as usize % 2 * 4), &[link; 2]);
        let mut rng = Rng::with_seed(seed);
        for _ in 0..150 {
            (0..rng.u8(..8)).for_each(|_| edit(&mut session, &mut rng));
            for remote in &mut session.remotes {
                let cursors = remote.world.query_mut::<(&mut Cursor, &Owner)>().into_iter();
                cursors.filter(|(_, owner)| owner.0 == remote.id).for_each(|(cursor, _)| cursor.0 = rng.u16(..=60_000));
            }
            // The edits may give one entity both a parent and an owner, and nothing else that is wrong.
            for refusal in session.export().err().unwrap_or_default().0 {
                assert!(matches!(refusal.error, Error::HasParent { .. }), "seed {seed}: {refusal}");
            }
            session.exchange();
        }
        let server = session.sim.server();
        for id in server.objects().collect::<Vec<_>>() {
            session.remotes.iter().for_each(|remote| server.set_visible(remote.id, id, None).unwrap());
        }
        session.settle();

        let truth = picture(&session.world);
        assert!(truth.len() > 10 && truth.len() == session.sim.server().objects().count(), "seed {seed}");
        for remote in &mut session.remotes {
            let seen = picture(&remote.world);
            assert!(seen.keys().eq(truth.keys()), "seed {seed}");
            iter::zip(&seen, &truth).for_each(|(seen, truth)| assert_eq!(seen, truth, "seed {seed}"));
            let kept = remote.world.query_mut::<()>().without::<&TornOff>().into_iter().count();
            assert_eq!(kept, truth.len(), "seed {seed} leaked an entity");
        }
    }
}
