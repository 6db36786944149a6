//! Finds what enters and leaves each client's view. The peers leave that to the game, and are not timed for it.

use netschema_workload::{View, World, within};
use std::collections::{BTreeSet, HashMap};

/// An object has entered or left a client's view.
#[derive(Clone, Copy, Debug)]
pub struct ViewChange {
    pub client: usize,
    pub object: usize,
    pub visible: bool,
}

/// Remembers what each client saw.
pub struct Grid {
    seen: Vec<BTreeSet<usize>>,
}

impl Grid {
    pub fn new(world: &World) -> Self {
        Self { seen: vec![BTreeSet::new(); world.workload.clients] }
    }

    /// The changes since the last call, grouped by client. There are none when everyone sees everything.
    pub fn update(&mut self, world: &World) -> Vec<ViewChange> {
        let View::Within(radius) = world.workload.view else { return Vec::new() };
        let cell_of = |point: [f32; 2]| point.map(|metres| (metres / radius).floor() as i32);
        let mut cells = HashMap::<_, Vec<usize>>::new();
        for (index, object) in world.objects.iter().enumerate() {
            cells.entry(cell_of(object.ground())).or_default().push(index);
        }

        let mut changes = Vec::new();
        for (client, before) in self.seen.iter_mut().enumerate() {
            let player = world.objects[client].ground();
            let [x, y] = cell_of(player);
            let around = (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| [x + dx, y + dy]));
            let near = around.filter_map(|cell| cells.get(&cell)).flatten().copied();
            let now: BTreeSet<_> =
                near.filter(|&index| within(player, world.objects[index].ground(), radius)).collect();
            let change = |&object| ViewChange { client, object, visible: now.contains(&object) };
            changes.extend(now.symmetric_difference(before).map(change));
            *before = now;
        }
        changes
    }
}
