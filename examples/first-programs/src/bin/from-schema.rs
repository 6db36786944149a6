//! The game, with its types compiled from `arena.netschema`.

include!("../../from_schema.rs");
include!("../../game.rs");
