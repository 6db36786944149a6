//! An interest handler for which walls hide objects.

use std::collections::BTreeSet;

use netschema_runtime::interest::{InterestHandler, Matches, Scene, Viewpoint};
use netschema_runtime::{ClientId, NetId};

type Point = [f32; 2];

/// A line on the ground between two ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall(pub Point, pub Point);

impl Wall {
    /// Whether the line from `eye` to `target` crosses this. Looking exactly past an end counts, so corners do not leak.
    fn blocks(self, eye: Point, target: Point) -> bool {
        let side = |a: Point, b: Point, of: Point| (b[0] - a[0]) * (of[1] - a[1]) - (b[1] - a[1]) * (of[0] - a[0]);
        let Self(start, end) = self;
        side(start, end, eye) * side(start, end, target) < 0.0
            && side(eye, target, start) * side(eye, target, end) <= 0.0
    }
}

/// Matches a client and each object with a position that no wall hides from one of its viewpoints.
#[derive(Debug, Default)]
pub(crate) struct Sight {
    walls: Vec<Wall>,
    has_new_walls: bool,
    /// The objects that have a position.
    placed: BTreeSet<NetId>,
}

impl Sight {
    pub(crate) fn set_walls(&mut self, walls: &[Wall]) {
        walls.clone_into(&mut self.walls);
        self.has_new_walls = true;
    }

    fn judge(&self, client: ClientId, id: NetId, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        let Some([x, y, _]) = scene.position(id) else { return };
        let mut eyes = scene.viewpoints(client).iter().filter_map(Viewpoint::position);
        let is_clear = eyes.any(|eye| !self.walls.iter().any(|wall| wall.blocks([eye[0], eye[1]], [x, y])));
        matches.set(client, id, is_clear);
    }
}

impl InterestHandler for Sight {
    // Results last until they are changed, so only the pairs in which something moved are judged again.
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for id in scene.moved() {
            let is_placed = scene.position(id).is_some();
            matches.claim(id, is_placed);
            if is_placed {
                self.placed.insert(id);
                scene.clients().for_each(|client| self.judge(client, id, scene, matches));
            } else {
                self.placed.remove(&id);
            }
        }

        let has_new_walls = std::mem::take(&mut self.has_new_walls);
        let mut look_around = |client| self.placed.iter().for_each(|&id| self.judge(client, id, scene, matches));
        if has_new_walls {
            scene.clients().for_each(&mut look_around);
        } else {
            scene.moved_clients().for_each(&mut look_around);
        }

        for id in scene.removed() {
            self.placed.remove(id);
        }
    }
}
