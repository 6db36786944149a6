//! Compares the ball that a client showed with the server's.

use std::collections::BTreeMap;
use std::fmt;

use netschema_runtime::Tick;
use rapier2d::prelude::Vector;

/// What one client showed of the ball.
#[derive(Default)]
pub(crate) struct Observations {
    pub rollbacks: u32,
    /// For each tick of the client's inputs: where it predicted the ball, and where it would have interpolated it.
    balls: BTreeMap<Tick, [Vector; 2]>,
    drawn: Option<Vector>,
    longest_move: f32,
}

/// Distances are in metres.
pub(crate) struct Score {
    pub rollbacks: u32,
    pub ticks: usize,
    /// The mean distances from the server's ball of the same tick.
    pub predicted_error: f32,
    pub interpolated_error: f32,
    /// The farthest that the drawn ball moved from one frame to the next.
    pub longest_move: f32,
}

impl Observations {
    pub(crate) fn record_ball(&mut self, tick: Tick, drawn: Vector, predicted: Vector, interpolated: Vector) {
        self.balls.entry(tick).or_insert([predicted, interpolated]);
        let moved = self.drawn.replace(drawn).map_or(0.0, |before| before.distance(drawn));
        self.longest_move = self.longest_move.max(moved);
    }

    /// `actual` has the server's ball in each tick.
    pub(crate) fn score(self, actual: &BTreeMap<Tick, Vector>) -> Score {
        let known: Vec<_> = self.balls.iter().filter_map(|(tick, shown)| Some((shown, *actual.get(tick)?))).collect();
        let [predicted_error, interpolated_error] = [0, 1].map(|index| {
            known.iter().map(|(shown, actual)| shown[index].distance(*actual)).sum::<f32>() / known.len() as f32
        });
        let Self { rollbacks, longest_move, .. } = self;
        Score { rollbacks, ticks: known.len(), predicted_error, interpolated_error, longest_move }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rollbacks, ticks, predicted_error, interpolated_error, longest_move } = self;
        write!(
            f,
            "{rollbacks} rollbacks in {ticks} ticks; the ball is {predicted_error:.3} m off when predicted and "
        )?;
        write!(f, "{interpolated_error:.3} m when interpolated, and moves at most {longest_move:.2} m in a frame")
    }
}
