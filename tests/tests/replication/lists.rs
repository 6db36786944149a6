//! Collections send only what changed.

use std::collections::BTreeMap;

use netschema_runtime::Replicated;
use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_tests::world::{ms, rough, run};

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Item {
    kind: u32,
    #[net(max = 30)]
    label: String,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Shelves {
    #[net(max = 2000)]
    list: Vec<Item>,
    #[net(max = 2000)]
    map: BTreeMap<u32, u32>,
    array: [u32; 1000],
}

netschema_runtime::protocol! { Shop { states: [Shelves] } }

fn item(rng: &mut fastrand::Rng) -> Item {
    Item { kind: rng.u32(..), label: format!("item {}", rng.u16(..)) }
}

fn stocked(rng: &mut fastrand::Rng, len: usize) -> Shelves {
    let list = (0..len).map(|_| item(rng)).collect();
    Shelves {
        list,
        map: (0..len).map(|_| (rng.u32(..), rng.u32(..))).collect(),
        array: std::array::from_fn(|_| rng.u32(..)),
    }
}

#[test]
fn one_edit_among_a_thousand_elements_costs_under_40_bytes_also_under_loss() {
    let edits: [fn(&mut Shelves, &mut fastrand::Rng); 7] = [
        |shelves, rng| shelves.list[rng.usize(..990)] = item(rng),
        |shelves, rng| shelves.list.insert(rng.usize(..990), item(rng)),
        |shelves, rng| drop(shelves.list.remove(rng.usize(..990))),
        |shelves, rng| *shelves.map.values_mut().nth(rng.usize(..990)).unwrap() = rng.u32(..),
        |shelves, rng| _ = shelves.map.insert(rng.u32(..), rng.u32(..)),
        |shelves, rng| _ = shelves.map.remove(&shelves.map.keys().copied().nth(rng.usize(..990)).unwrap()),
        |shelves, rng| shelves.array[rng.usize(..1000)] = rng.u32(..),
    ];
    for loss in [0.0, 0.3] {
        let (mut sim, rng) = (Simulation::<Shop>::new(1), &mut fastrand::Rng::with_seed(1));
        let client = sim.connect(Link::new().latency(ms(50)).loss(loss)).unwrap();
        let mut shelves = stocked(rng, 1000);
        let id = sim.server().spawn(&(shelves.clone(),)).unwrap();
        sim.settle().unwrap();
        sim.record(client);
        for edit in edits.iter().cycle().take(35) {
            edit(&mut shelves, rng);
            sim.server().set(id, &shelves).unwrap();
            sim.settle().unwrap();
            assert!(sim.client(client).get(id).as_ref() == Some(&shelves));
            // Each attempt is a whole packet, headers included.
            let sizes: Vec<_> = sim.recorded(client, Direction::Down).iter().map(Vec::len).collect();
            assert!(
                sizes.iter().all(|&bytes| bytes < 40) && (loss > 0.0 || sizes.iter().sum::<usize>() < 40),
                "{sizes:?}"
            );
        }
    }
}

#[test]
fn random_edits_under_loss_leave_the_client_with_a_plain_vec() {
    for seed in 0..10 {
        let (mut sim, rng) = (Simulation::<Shop>::new(seed), &mut fastrand::Rng::with_seed(seed));
        let client = sim.connect(rough(0.3)).unwrap();
        let mut shelves = stocked(rng, 20);
        let id = sim.server().spawn(&(shelves.clone(),)).unwrap();
        let mut history = BTreeMap::new();
        for _ in 0..120 {
            for _ in 0..rng.usize(..5) {
                let (list, pick) = (&mut shelves.list, rng.u8(..40));
                let (a, b) = (rng.usize(..=list.len()), rng.usize(..=list.len()));
                match pick {
                    0 => list.clear(),
                    1..10 if a < list.len() => drop(list.remove(a)),
                    10..18 if a.max(b) < list.len() => list.swap(a, b),
                    18..28 => list.insert(a, item(rng)),
                    _ => list.push(item(rng)),
                }
                sim.server().set(id, &shelves).unwrap();
            }
            history.insert(sim.server().tick(), shelves.list.clone());
            run(&mut sim, 1);
            let client = sim.client(client);
            assert_eq!(
                client.get::<Shelves>(id).map(|shelves| shelves.list).as_ref(),
                client.updated_at(id).map(|tick| &history[&tick])
            );
        }
        sim.settle().unwrap();
        assert!(sim.client(client).get(id) == Some(shelves));
    }
}
