//! The incremental view of linked objects equals one that is worked out from nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::{ME, World};
use crate::base::ids::{ClientIndex, Slot};
use crate::interest::{Bitmasks, Levels};
use crate::world::hierarchy;
use crate::world::links::Relation;
use crate::{Level, NetId, Relevance};

/// What the test has said about an object.
#[derive(Clone, Copy, Default)]
struct Rules {
    is_matched: bool,
    is_owner_only: bool,
    priority: u32,
}

/// Applies the manual's rules over and over, until nothing changes. The foreground has one place and the midground two.
fn expected_view(world: &World, rules: &BTreeMap<Slot, Rules>) -> BTreeMap<Slot, Level> {
    let up = |slot, relation| world.store.links.up(slot, relation);
    let leaders = |slot| [Relation::Parent, Relation::Batch].into_iter().filter_map(move |relation| up(slot, relation));
    let owns = |slot| world.store.at(slot).unwrap().newest().header.owner == ME;
    let grow = |holds: &dyn Fn(Slot, &BTreeSet<Slot>) -> bool| {
        let mut set = BTreeSet::new();
        while let Some(&slot) = rules.keys().find(|slot| !set.contains(*slot) && holds(**slot, &set)) {
            set.insert(slot);
        }
        set
    };
    let is_barred =
        |slot| rules[&slot].is_owner_only || (up(slot, Relation::Batch).is_some() && !rules[&slot].is_matched);
    let is_direct = |slot| owns(slot) || (leaders(slot).count() == 0 && rules[&slot].is_matched && !is_barred(slot));
    let blocked =
        grow(&|slot, blocked| !owns(slot) && (is_barred(slot) || leaders(slot).any(|up| blocked.contains(&up))));
    let seen = grow(&|slot, seen| {
        let follows = leaders(slot).count() > 0 && leaders(slot).all(|leader| seen.contains(&leader));
        let needs = |&other: &Slot| {
            up(other, Relation::Dependency) == Some(slot) || (up(other, Relation::Parent) == Some(slot) && !owns(other))
        };
        !blocked.contains(&slot) && (is_direct(slot) || follows || seen.iter().any(needs))
    });

    let mut ranked: Vec<Slot> = rules.keys().copied().filter(|&slot| is_direct(slot) && !owns(slot)).collect();
    ranked.sort_by_key(|slot| std::cmp::Reverse(rules[slot].priority));
    let [foreground, midground] = [1, 3].map(|places| {
        grow(&|slot, within| {
            let passes_level = |&other: &Slot| {
                world.store.links.ups(other).any(|up| up == slot)
                    || leaders(slot).any(|leader| leader == other)
                    || up(slot, Relation::Batch).is_some_and(|leader| up(other, Relation::Batch) == Some(leader))
            };
            seen.contains(&slot)
                && (owns(slot) || ranked.iter().take(places).any(|&top| top == slot) || within.iter().any(passes_level))
        })
    });
    let level = |slot| match (foreground.contains(&slot), midground.contains(&slot)) {
        (true, _) => Level::Foreground,
        (false, true) => Level::Midground,
        (false, false) => Level::Background,
    };
    seen.iter().map(|&slot| (slot, level(slot))).collect()
}

fn change_something(world: &mut World, rules: &mut BTreeMap<Slot, Rules>, rng: &mut fastrand::Rng) {
    let living: Vec<NetId> = world.store.iter().map(|object| object.id).collect();
    let is_spawn = living.len() < 14;
    let id = if is_spawn { world.spawn() } else { living[rng.usize(..living.len())] };
    let own = rules.entry(id.slot).or_default();
    match rng.u8(..20) {
        choice if is_spawn || choice < 5 => {
            // The slot in the low bits keeps any two priorities apart.
            *own = Rules {
                is_matched: rng.u8(..3) > 0,
                is_owner_only: rng.u8(..12) == 0,
                priority: rng.u32(1..100) * 64 + id.slot.0,
            };
            world.handler::<Bitmasks>().set_object(id, Some(own.is_matched.into()));
            world
                .interest
                .set_relevance(id.slot, if own.is_owner_only { Relevance::Owner } else { Relevance::Interest });
            world.ranking.set_priority(id.slot, own.priority as f32);
        }
        5 => world.despawn(id),
        6 => _ = hierarchy::set_owner(&mut world.store, id, if rng.u8(..4) == 0 { ME } else { Default::default() }),
        choice => {
            let to = rng.choice(living).filter(|_| choice > 10);
            _ = hierarchy::set_link(&mut world.store, id, Relation::ALL[rng.usize(..5) / 2], to);
        }
    }
}

#[test]
fn random_changes_give_the_view_and_the_levels_that_the_rules_do() {
    for seed in 0..100 {
        let (mut rng, mut rules) = (fastrand::Rng::with_seed(seed), BTreeMap::new());
        let mut world = World::new(Some(Levels::new(1, 2)));
        world.add(Bitmasks::new());
        world.handler::<Bitmasks>().set_client(ME, 1);
        for tick in 0..300 {
            (0..rng.usize(..4)).for_each(|_| change_something(&mut world, &mut rules, &mut rng));
            world.update_views();
            let view: BTreeMap<_, _> = world.views[0].0.iter().map(|(&slot, view)| (slot, view.level)).collect();
            assert_eq!(view, expected_view(&world, &rules), "seed {seed}, tick {tick}");
            for &slot in rules.keys() {
                let why = world.interest.explain(ClientIndex(0), slot, &world.store).unwrap();
                assert_eq!(why.is_visible(), view.contains_key(&slot), "seed {seed}, tick {tick}: {why}");
            }
            world.store.despawned().iter().for_each(|id| _ = rules.remove(&id.slot));
            world.finish_tick();
        }
    }
}

#[test]
fn a_zigzag_of_reasons_longer_than_any_search_stays_right() {
    let mut world = World::new(None);
    world.add(Bitmasks::new());
    let first = world.spawn();
    let mut last = first;
    // Each parent is seen only because a child of the parent before it depends on one of its children.
    for _ in 0..2000 {
        let parent = world.spawn();
        world.handler::<Bitmasks>().set_object(parent, Some(0));
        let needed = world.spawn_linked(Relation::Parent, parent);
        world.link(last, Relation::Dependency, needed);
        last = world.spawn_linked(Relation::Parent, parent);
    }
    world.tick();
    assert_eq!(world.seen_count(), 6001);
    world.spawn_linked(Relation::Parent, last);
    world.tick();
    assert_eq!(world.seen_count(), 6002);
    world.set_visible(first, Some(false));
    world.tick();
    assert_eq!(world.seen_count(), 0);
}
