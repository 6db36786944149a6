//! How the time to check and generate a schema grows with its size: `cargo bench -p netschema-compiler`.

use std::error::Error;
use std::fs;
use std::time::{Duration, Instant};

use netschema_compiler::Builder;

const SIZES: [usize; 2] = [200, 2000];
const ROUNDS: usize = 7;

/// Five types that use one another, a constant and an alias. `#` stands for the group's number.
const GROUP: &str = "
const LIMIT_# = 100 + # % 100;
type Place# = vec3 [range = -LIMIT_#..=LIMIT_#, step = 0.01];
enum Effect# { None, Burning { damage: u8 [range = 1..=50] }, Marked(ref) }
struct Slot# { item: token [max = 64], count: u8, effect: Effect# }
/// A documented state.
state Body# {
    at: Place# [position, interpolate],
    yaw: f32 [angle, bits = 10],
    health: u8 [range = 0..=LIMIT_#, default = LIMIT_#, notify],
    slots: list<Slot#> [max = 40, audience = owner],
    name: option<string> [max = 32],
}
object Thing# { body: Body# }
rpc Use#(slot: Slot#, at: Place#) [on = Thing#, to = server, reliable, rate = 20];
";

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = |types| folder.path().join(format!("{types}.netschema"));
    for types in SIZES {
        let groups: String = (0..types / 5).map(|index| GROUP.replace('#', &index.to_string())).collect();
        fs::write(path(types), format!("protocol Large;\n{groups}"))?;
    }

    // The sizes take turns, so that other load on the machine falls on both.
    let mut best = [Duration::MAX; SIZES.len()];
    for _ in 0..ROUNDS {
        for (types, best) in SIZES.into_iter().zip(&mut best) {
            let start = Instant::now();
            Builder::new().generate(path(types))?;
            *best = start.elapsed().min(*best);
        }
    }
    for (types, best) in SIZES.into_iter().zip(best) {
        println!("{types:>5} types: {best:.1?}");
    }
    println!("      ratio: {:.1}", best[1].div_duration_f64(best[0]));
    Ok(())
}
