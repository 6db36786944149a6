//! The work of a change follows what it changes in views, and not the size of the tree or the number of rules.

use super::{ME, World};
use crate::interest::{Axes, Bitmasks, Levels, Proximity, Region, Rooms, Viewpoint};
use crate::value::view::Roles;
use crate::world::hierarchy;
use crate::world::links::Relation::{Batch, Dependency, Parent};
use crate::{ClientId, Level, NetId};

/// Checks that each of the costs is the same in a world of size 64 and in one of size 640.
#[track_caller]
fn assert_constant<const N: usize>(costs: impl Fn(usize) -> [usize; N]) {
    let small = costs(64);
    assert!(small.iter().all(|&cost| cost > 0));
    assert_eq!(small, costs(640));
}

/// Checks that ten times the size costs little more than ten times as much. The square would cost a hundred times.
#[track_caller]
fn assert_linear<const N: usize>(size: usize, costs: impl Fn(usize) -> [usize; N]) {
    let (small, large) = (costs(size), costs(10 * size));
    assert!(small.iter().zip(large).all(|(&small, large)| small > 0 && large <= 16 * small), "{small:?}, {large:?}");
}

/// A root with `size` units under it, each of which has a child.
fn tree(world: &mut World, size: usize) -> (NetId, Vec<NetId>) {
    let root = world.spawn();
    let units: Vec<_> = (0..size).map(|_| world.spawn_linked(Parent, root)).collect();
    units.iter().for_each(|&unit| _ = world.spawn_linked(Parent, unit));
    (root, units)
}

/// Fills the last block, so that the blocks in play do not depend on the world's size.
fn align(world: &mut World) {
    while !world.store.len().is_multiple_of(64) {
        world.spawn();
    }
}

#[test]
fn a_change_in_a_wide_tree_does_not_visit_the_rest_of_it() {
    for levels in [None, Some(Levels::new(200, 0))] {
        assert_constant(|size| {
            let mut world = World::new(levels);
            let (root, units) = tree(&mut world, size);
            align(&mut world);
            let (other_root, owned) = (world.spawn(), world.spawn());
            hierarchy::set_owner(&mut world.store, owned, ME).unwrap();
            world.tick();
            let costs = [
                world.cost_of(|world| {
                    let unit = world.spawn_linked(Parent, root);
                    world.spawn_linked(Parent, unit);
                }),
                world.cost_of(|world| world.link(units[1], Parent, units[2])),
                world.cost_of(|world| world.set_visible(units[3], Some(false))),
                world.cost_of(|world| world.link(units[4], Dependency, units[5])),
                world.cost_of(|world| world.link(units[6], Batch, units[7])),
                world.cost_of(|world| world.link(units[8], Parent, owned)),
                world.cost_of(|world| world.link(root, Parent, other_root)),
                world.cost_of(|world| hierarchy::set_link(&mut world.store, root, Parent, None).unwrap()),
                world.cost_of(|world| hierarchy::set_owner(&mut world.store, root, ClientId::NONE).unwrap())
                    + world.cost_of(|world| world.interest.set_audience(root.slot, 0, Some(1))),
                world.cost_of(|world| world.despawn(units[0])),
            ];
            assert_eq!(world.seen_count(), world.store.len() - 2);
            assert!(!world.sees(units[3]));
            costs
        });
    }
}

#[test]
fn riders_come_and_go_without_a_visit_to_their_ship_or_to_the_other_riders() {
    for levels in [None, Some(Levels::new(10, 0))] {
        assert_constant(|size| {
            let mut world = World::new(levels);
            world.add(Bitmasks::new());
            world.handler::<Bitmasks>().set_client(ME, 1);
            let (ship, seats) = tree(&mut world, size);
            let riders: Vec<_> = (0..size)
                .map(|seat| world.spawn_linked(Dependency, if seat % 2 == 0 { ship } else { seats[seat] }))
                .collect();
            let set_matched =
                |world: &mut World, id, matched: bool| world.handler::<Bitmasks>().set_object(id, Some(matched.into()));
            riders.iter().chain([&ship]).for_each(|&id| set_matched(&mut world, id, id == riders[0]));
            align(&mut world);
            world.tick();
            let costs = [1, 2, 3].map(|next| {
                world.cost_of(|world| {
                    set_matched(world, riders[next - 1], false);
                    set_matched(world, riders[next], true);
                })
            });
            assert_eq!([ship, seats[size - 1], riders[3]].map(|id| world.level(id)), [Some(Level::Foreground); 3]);
            set_matched(&mut world, riders[3], false);
            world.tick();
            assert!(!world.sees(ship) && !world.sees(seats[3]));
            costs
        });
    }
}

#[test]
fn a_whole_tree_or_chain_costs_its_size() {
    assert_linear(100, |size| {
        let mut world = World::new(Some(Levels::new(1, 1)));
        let mut root = NetId::NONE;
        [
            world.cost_of(|world| root = tree(world, size).0),
            world.cost_of(|world| _ = world.join()),
            world.cost_of(|world| world.set_visible(root, Some(false))),
            world.cost_of(|world| hierarchy::set_owner(&mut world.store, root, ME).unwrap()),
            world.cost_of(|world| world.despawn(root)),
        ]
    });
    for relation in [Parent, Dependency] {
        assert_linear(6, |links| {
            let mut world = World::new(Some(Levels::new(1, 1)));
            let top = world.spawn();
            let bottom = (0..links).fold(top, |above, _| world.spawn_linked(relation, above));
            let costs = [
                world.cost_of(|_| {}),
                world.cost_of(|world| world.set_visible(top, Some(false))),
                world.cost_of(|world| world.set_visible(top, None)),
                world.cost_of(|world| _ = world.spawn_linked(relation, bottom)),
            ];
            assert_eq!(world.seen_count(), links + 2);
            costs
        });
    }
}

#[test]
fn a_leaf_at_the_end_of_a_long_chain_costs_a_client_no_more_than_any_other() {
    assert_constant(|size| {
        let mut world = World::new(Some(Levels::new(1, 1)));
        let top = world.spawn();
        let bottom = (0..size / 11).fold(top, |above, _| world.spawn_linked(Parent, above));
        let older_leaf = world.spawn_linked(Parent, bottom);
        world.tick();
        let mut leaf = NetId::NONE;
        let costs = [
            world.cost_of(|world| leaf = world.spawn_linked(Parent, bottom)),
            world.cost_of(|world| world.despawn(older_leaf)),
        ];
        assert_eq!(world.level(leaf), Some(Level::Foreground));
        costs
    });
}

#[test]
fn a_batch_costs_its_size_to_build_join_and_hide_member_by_member() {
    assert_linear(25, |size| {
        let mut world = World::new(None);
        let (leader, mut members) = (world.spawn(), Vec::new());
        let costs = [
            world.cost_of(|world| members.extend((1..size).map(|_| world.spawn_linked(Batch, leader)))),
            world.cost_of(|world| _ = world.join()),
            world.cost_of(|world| members.iter().for_each(|&member| world.set_visible(member, Some(false)))),
        ];
        assert_eq!((world.seen_count(), world.views[1].0.len()), (0, size));
        costs
    });
}

#[test]
fn a_client_that_changes_one_of_many_rooms_groups_or_bits_pays_for_that_one() {
    assert_constant(|size| {
        let [mut rooms, mut groups, mut masks] = [(); 3].map(|()| World::new(None));
        rooms.add(Rooms::new());
        masks.add(Bitmasks::new());
        let mut ids = Vec::new();
        for n in 0..=size {
            let [id, ..] = [&mut rooms, &mut groups, &mut masks].map(World::spawn);
            rooms.handler::<Rooms>().set_object(id, &[n as u64]);
            groups.interest.set_audience(id.slot, 0, Some(n as u32));
            masks.handler::<Bitmasks>().set_object(
                id,
                Some(if n == 0 {
                    1
                } else if n == size {
                    2
                } else {
                    4
                }),
            );
            ids.push(id);
        }
        let [_, costs] = [0, 1].map(|first| {
            let mine = first..first + size;
            [
                rooms.cost_of(|world| {
                    world.handler::<Rooms>().set_client(ME, &Vec::from_iter(mine.clone().map(|n| n as u64)))
                }),
                groups.cost_of(|world| {
                    world.interest.set_client_audience(ME, 0, &Vec::from_iter(mine.map(|n| n as u32))).unwrap()
                }),
                masks.cost_of(|world| world.handler::<Bitmasks>().set_client(ME, 4 | 1 << first)),
            ]
        });
        for (n, id) in ids.into_iter().enumerate() {
            let is_in_group = groups.views[0].0[&id.slot].roles.intersects(Roles::named(0));
            assert_eq!([rooms.sees(id), masks.sees(id), is_in_group], [n > 0; 3]);
        }
        costs
    });
}

#[test]
fn many_rules_of_one_client_cost_their_number() {
    assert_linear(100, |size| {
        let mut world = World::new(None);
        world.add(Rooms::new());
        let ids: Vec<_> = (0..size).map(|_| world.spawn()).collect();
        let numbers = || 0..size as u32;
        let costs = [
            world.cost_of(|world| {
                for (n, &id) in numbers().zip(&ids) {
                    world.handler::<Rooms>().set_object(id, &[n.into()]);
                    world.interest.set_audience(id.slot, 0, Some(n));
                }
                world.handler::<Rooms>().set_client(ME, &Vec::from_iter(numbers().map(u64::from)));
                world.interest.set_client_audience(ME, 0, &Vec::from_iter(numbers())).unwrap();
            }),
            world.cost_of(|world| ids.iter().for_each(|&id| world.set_visible(id, Some(false)))),
            world.cost_of(|world| ids.iter().for_each(|&id| hierarchy::set_owner(&mut world.store, id, ME).unwrap())),
        ];
        assert_eq!(world.seen_count(), size);
        costs
    });
}

#[test]
fn many_viewpoints_cost_their_number_to_match_and_to_rank() {
    assert_linear(300, |size| {
        let mut world = World::new(Some(Levels::new(10, 10)));
        world.add(Proximity::new(Axes::Xz, 10.0));
        let place = |n: usize| [(n % 20 * 70) as f32, 0.0, (n / 20 * 70) as f32];
        for n in 0..=size {
            for offset in [0.0, 28.0] {
                let (id, [x, y, z]) = (world.spawn(), place(n));
                world.interest.set_position(id.slot, Some([x + offset, y, z]));
            }
        }
        [0, 1].map(|first| {
            let viewpoints =
                Vec::from_iter((first..first + size).map(|n| Viewpoint::at(place(n)).seeing(Region::sphere(30.0))));
            let cost = world.cost_of(|world| world.interest.set_viewpoints(ME, &viewpoints).unwrap());
            assert_eq!(world.seen_count(), 2 * size);
            cost
        })
    });
}

#[test]
fn a_spawn_or_a_new_owner_costs_nothing_for_the_clients_that_it_does_not_concern() {
    assert_constant(|clients| {
        let mut world = World::new(None);
        world.add(Rooms::new());
        (0..clients).for_each(|_| _ = world.join());
        world.handler::<Rooms>().set_client(ME, &[1]);
        world.tick();
        let id = world.spawn();
        let costs = [
            world.cost_of(|world| world.handler::<Rooms>().set_object(id, &[1])),
            world.cost_of(|world| hierarchy::set_owner(&mut world.store, id, ME).unwrap()),
        ];
        assert!(world.sees(id) && world.views[1..].iter().all(|view| view.0.is_empty()));
        costs
    });
}
