//! The values that each language spells out for itself, and compares with what the server sends.

use std::time::Duration;

use netschema_runtime::{ClientId, NetId, Tick};

use crate::schema::{Effect, Everything, Keys, Lives, Side, Slot, Stance, Unit, Watched, Wide};

/// The sample of the client `who`, whose player is `player`. Quantizing changes none of its numbers.
pub fn everything(player: NetId, who: ClientId) -> Everything {
    Everything {
        y: -2,
        x: 3,
        yes: true,
        tiny: 255,
        small: 65_535,
        medium: 4_000_000_000,
        large: u64::MAX - 1,
        signed_tiny: -128,
        signed_small: -32_768,
        signed_medium: -2_000_000_000,
        signed_large: i64::MIN + 1,
        ranged: 17,
        narrow: -16,
        stepped: -35,
        short_when_small: 300,
        clamped: 100,
        exact: 0.1,
        precise: -1e300,
        endless: f32::INFINITY,
        gridded: -7.75,
        coarse: 11.0,
        unbounded: 1234.5,
        heading: std::f32::consts::PI,
        flat: [1.5, -2.5],
        point: [1.0, -2.0, 3.5],
        color: [0.0, 0.125, 0.5, 1.0],
        facing: [0.0, 0.0, -1.0],
        turn: [0.5, -0.5, 0.5, 0.5],
        packed_turn: [0.0, 1.0, 0.0, 0.0],
        text: "Grüße 🎮".into(),
        label: "sword".into(),
        blob: vec![0, 255, 7],
        anything: player,
        player,
        who,
        when: Tick(1 << 40),
        elapsed: Duration::from_micros(1_500_001),
        cooldown: Duration::from_millis(2_250),
        some: Some(513),
        none: None,
        twice: Some(None),
        triple: [-1, 0, 1],
        pair_of_floats: [0.25, -0.75],
        many: std::array::from_fn(|index| 3 * index as u8),
        slots: vec![Slot { item: "axe".into(), count: 1 }, Slot { item: "".into(), count: 200 }],
        rows: vec![vec![1, 2, 3], vec![]],
        tags: [5, 600].into(),
        scores: [("al".into(), -5), ("bo".into(), 1 << 40)].into(),
        tuple: (7, 2.5, true),
        nothing: (),
        unit: Unit,
        side: Side::Nobody,
        stance: Stance::Prone,
        effects: vec![
            Effect::Burning { damage: 50, source: "lava".into() },
            Effect::Nothing,
            Effect::Scaled(1.5, true),
        ],
        keys: Keys::DOWN | Keys::FIRE,
        wide: Wide::HIGH,
        lives: Lives(9),
        scratch: 0,
    }
}

/// What a player's `Watched` starts as.
pub fn watched_before() -> Watched {
    Watched { health: 100, items: vec![1, 2, 3], scores: [(1, "one".into())].into(), tags: [-1].into() }
}

/// What `Action::Change` makes of it.
pub fn watched_after() -> Watched {
    Watched { health: 60, items: vec![1, 3], scores: [(1, "uno".into())].into(), tags: [-1, 8].into() }
}
