//! Moving and measuring on the arena's floor.

use crate::schema::{Body, HALF_WIDTH, RANGE};

/// In metres, like all lengths here.
pub(crate) const PLAYER_RADIUS: f32 = 0.7;
pub(crate) const VIEW_RADIUS: f32 = 18.0;
/// How much farther an object must go to leave the view.
pub(crate) const VIEW_MARGIN: f32 = 1.0;

#[derive(Clone, Copy)]
pub(crate) struct Circle {
    pub(crate) centre: [f32; 2],
    pub(crate) radius: f32,
}

/// What stops players and shots: the same few pillars in each quarter of the arena.
pub(crate) fn pillars() -> impl Iterator<Item = Circle> {
    let quarter = [(8.0, 4.0, 1.6), (-3.0, 16.0, 1.2), (19.0, 13.0, 2.4), (9.0, 27.0, 1.5), (28.0, 27.0, 1.8)];
    quarter
        .into_iter()
        .flat_map(|(x, y, radius)| [[x, y], [-y, x], [-x, -y], [y, -x]].map(|centre| Circle { centre, radius }))
}

impl Body {
    pub(crate) fn anywhere(rng: &mut fastrand::Rng) -> Self {
        let mut body = Self::default();
        body.shift([(); 2].map(|()| (rng.f32() * 2.0 - 1.0) * HALF_WIDTH));
        body
    }

    pub(crate) fn distance_to(&self, other: &Self) -> f32 {
        (other.position[0] - self.position[0]).hypot(other.position[1] - self.position[1])
    }

    pub(crate) fn heading_to(&self, other: &Self) -> f32 {
        (other.position[1] - self.position[1]).atan2(other.position[0] - self.position[0])
    }

    /// Moves as far as the walls allow, sliding around pillars.
    pub(crate) fn shift(&mut self, [dx, dy]: [f32; 2]) {
        let [mut x, mut y] = [self.position[0] + dx, self.position[1] + dy];
        for Circle { centre: [cx, cy], radius } in pillars() {
            // Unlike `hypot`, `sqrt` gives the same bits on every platform, as a predicted step should.
            let distance = ((x - cx) * (x - cx) + (y - cy) * (y - cy)).sqrt().max(0.01);
            let push = (radius + PLAYER_RADIUS) / distance;
            if push > 1.0 {
                [x, y] = [cx + (x - cx) * push, cy + (y - cy) * push];
            }
        }
        self.position = [x, y].map(|axis| axis.clamp(PLAYER_RADIUS - HALF_WIDTH, HALF_WIDTH - PLAYER_RADIUS));
    }

    /// How far a shot from here goes, and which of the `players` it hits, if any.
    pub(crate) fn trace<T>(&self, players: impl Iterator<Item = (T, Self)>) -> (f32, Option<T>) {
        let ([x, y], (sin, cos)) = (self.position, self.heading.sin_cos());
        let players = players.map(|(id, body)| (Circle { centre: body.position, radius: PLAYER_RADIUS }, Some(id)));
        let hits = pillars().map(|pillar| (pillar, None)).chain(players).filter_map(|(circle, id)| {
            let [dx, dy] = [circle.centre[0] - x, circle.centre[1] - y];
            let (ahead, aside) = (dx * cos + dy * sin, dy * cos - dx * sin);
            (ahead > 0.0 && aside.abs() < circle.radius)
                .then(|| ((ahead - (circle.radius.powi(2) - aside.powi(2)).sqrt()).max(0.0), id))
        });
        let to_wall = |from: f32, share: f32| (HALF_WIDTH - from * share.signum()) / share.abs();
        let miss = (RANGE.min(to_wall(x, cos)).min(to_wall(y, sin)), None);
        hits.fold(miss, |nearest, hit| if hit.0 < nearest.0 { hit } else { nearest })
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    fn body(x: f32, y: f32, heading: f32) -> Body {
        Body { position: [x, y], heading }
    }

    #[test]
    fn a_shot_stops_at_the_first_thing_in_its_way() {
        let players = [("far", body(5.0, 0.0, 0.0)), ("near", body(3.0, 0.0, 0.0)), ("hidden", body(12.0, 4.0, 0.0))];
        let trace = |from: Body| {
            let (length, victim) = from.trace(players.into_iter());
            ((length * 10.0).round() / 10.0, victim)
        };
        assert_eq!(trace(body(0.0, 0.0, 0.0)), (2.3, Some("near")));
        assert_eq!(trace(body(0.0, 0.0, PI)), (RANGE, None));
        assert_eq!(trace(body(0.0, 4.0, 0.0)), (6.4, None));
        assert_eq!(trace(body(30.0, 0.0, 0.0)), (6.0, None));
    }
}
