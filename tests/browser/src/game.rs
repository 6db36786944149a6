//! What the server and the page share.

#![allow(missing_docs, reason = "the names say it all")]

use netschema_runtime::{Input, Replicated};

/// A player, whom its client predicts.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Runner {
    #[net(range = 0.0..=100_000.0, step = 0.25, interpolate)]
    pub x: f32,
}

impl Runner {
    pub fn step(&mut self, controls: &Controls) {
        self.x += f32::from(controls.is_running);
    }
}

/// It moves by one in every tick, so its position tells how old a client's picture is.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Comet {
    #[net(range = 0.0..=100_000.0, step = 0.25, interpolate)]
    pub x: f32,
}

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    pub is_running: bool,
}

netschema_runtime::protocol! {
    pub Race { states: [Runner, Comet], inputs: [Controls] }
}
