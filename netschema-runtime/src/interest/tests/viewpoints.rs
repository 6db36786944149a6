//! A client with enough viewpoints for a tree gets what testing every viewpoint would give.

use super::{ME, World};
use crate::NetId;
use crate::base::ids::ClientIndex;
use crate::interest::{Axes, Proximity, Region, Viewpoint};

fn place(rng: &mut fastrand::Rng) -> [f32; 3] {
    [(); 3].map(|()| rng.i32(-60..60) as f32)
}

#[test]
fn many_viewpoints_see_what_any_one_of_them_does() {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(1), World::new(None));
    world.add(Proximity::new(Axes::Xyz, 8.0));
    let mut objects: Vec<(NetId, [f32; 3], f32)> = (0..400).map(|_| (world.spawn(), place(&mut rng), 0.0)).collect();
    let mut spheres: Vec<([f32; 3], f32)> = Vec::new();
    for tick in 0..200 {
        for (id, at, radius) in &mut objects {
            if tick == 0 || rng.u8(..10) == 0 {
                (*at, *radius) = (place(&mut rng), [0.0, 0.0, 3.0, 12.0][rng.usize(..4)]);
                world.interest.set_position(id.slot, Some(*at));
                world.interest.set_extent(id.slot, Region::sphere(*radius));
            }
        }
        if rng.bool() {
            spheres.truncate(rng.usize(..60));
            spheres.extend((0..rng.usize(..20)).map(|_| (place(&mut rng), rng.u8(1..30) as f32)));
        }
        let viewpoints: Vec<_> =
            spheres.iter().map(|&(at, radius)| Viewpoint::at(at).seeing(Region::sphere(radius))).collect();
        world.interest.set_viewpoints(ME, &viewpoints).unwrap();
        world.tick();
        for &(id, at, extent) in &objects {
            let touches = |&(centre, radius): &([f32; 3], f32)| {
                (0..3).map(|axis| (at[axis] - centre[axis]).powi(2)).sum::<f32>() <= (radius + extent).powi(2)
            };
            assert_eq!(world.sees(id), spheres.iter().any(touches), "{id} in tick {tick}");
        }
    }
}

#[test]
fn many_viewpoints_give_the_greatest_weight_that_any_one_of_them_does() {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(2), World::new(None));
    let viewpoints: Vec<_> = (0..50).map(|_| Viewpoint::at(place(&mut rng)).facing(place(&mut rng))).collect();
    world.interest.set_viewpoints(ME, &viewpoints).unwrap();
    for &viewpoint in &viewpoints {
        let client = world.join();
        world.interest.set_viewpoints(client, &[viewpoint]).unwrap();
    }
    for _ in 0..300 {
        let id = world.spawn();
        world.interest.set_position(id.slot, Some(place(&mut rng).map(|axis| axis * 1.5)));
        world.tick();
        let World { interest, store, ranking, .. } = &world;
        let weight = |index| interest.weights(ClientIndex(index), store, ranking)(id.slot);
        assert_eq!(Some(weight(0)), (1..=viewpoints.len()).map(weight).reduce(f32::max));
    }
}
