//! Values of the frozen protocol. They use no trigonometry, whose results differ between platforms.

use std::time::Duration;

use netschema_runtime::{ClientId, NetId, Tick};

use crate::exotic;
use crate::frozen::*;

/// A body that speeds up, turns and tumbles.
pub fn body(tick: u64) -> Body {
    let time = tick as f32 / 8.0;
    Body {
        at: [time * time, -3.0 * time, 2.0],
        yaw: time * 2.0,
        turn: [time - 4.0, 0.5, -1.0, 6.0 - time],
        gaze: [1.0, time - 5.0, 4.0 - time],
        exact: f64::from(time) * 1e6,
        odometer: (1 << 40) + tick * tick * 3_000_000,
    }
}

pub fn dot(x: f32, y: f32) -> (Dot,) {
    (Dot { at: [x, y] },)
}

pub fn leaves(hero: NetId) -> Leaves {
    Leaves {
        flag: true,
        whole: i64::MIN + 1,
        ranged: -4,
        stepped: 995,
        narrow: -200_000,
        small: 300,
        either_way: -(1 << 40),
        exact: f32::NEG_INFINITY,
        counted: -0.4,
        positive: 123_456_789.125,
        unbounded: -1234.56,
        axes: [0.5, 7.0, -33.0],
        heading: [-0.6, 0.8],
        four: [0.1, -0.5, 0.5, -0.7],
        spin: [0.5, -0.5, 0.5, 0.5],
        nanoseconds: Duration::new(86_400, 7),
        seconds: Duration::from_millis(2750),
        anything: hero,
        hero,
        user: ClientId::from_bits(1),
        since: Tick(1 << 33),
        exotic: exotic::sample(),
    }
}

/// A value that differs from the default in every field.
pub fn no_defaults() -> Defaults {
    Defaults {
        flag: false,
        signed: 100,
        float: -2.5,
        text: "🦀".into(),
        side: Side::Nobody,
        perks: Perks::STRONG | Perks::SHY,
        stats: [9, 2, 255],
        items: Vec::new(),
        pair: (2, false),
        home: Spot { x: -1, y: 300 },
        lives: Lives(1),
        effect: Effect::Named("frost".into()),
        maybe: None,
        nothing: Some(0),
        aim: [0.0, -0.6, -0.8],
    }
}

pub fn bag() -> Bag {
    Bag {
        effects: vec![Effect::Named("frost".into()), Effect::None, Effect::Burning { damage: 50, by: NetId::NONE }],
        shelves: [("axe".into(), vec![-1, 2]), ("b".into(), Vec::new()), ("shield".into(), vec![300])].into(),
        // These keys are in one order as numbers, and in another by their lanes.
        ledger: [(2, 1), (1 << 32, 2), ((1 << 32) + 3, 3), (2 << 32, 4)].into(),
        badges: [3, 200].into(),
        short: std::array::from_fn(|index| index as u8 % 4),
        long: std::array::from_fn(|index| index as u8 % 3),
        blob: noise(40),
        title: "sir".into(),
    }
}

pub fn hero() -> Hero {
    let sheet = Sheet { health: 100, disguise: 2, secret: "plot".into(), plan: 3, aura: -4, seed: 5, score: 6 };
    Hero { body: body(0), bag: bag(), sheet, hand: Hand { reach: 1.5, notes: noise(3) } }
}

pub fn noise(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index * index / 3 + index * 37) as u8).collect()
}
