//! Measures what a tick costs an origin and its edges, against one server that does it all.
//!
//! It needs a NATS server, whose URL is its argument, and a socket for each of 2,000 players.

mod rig;
mod world;

use std::error::Error;

use rig::{Costs, Scenario};

fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("give the URL of a NATS server, such as 127.0.0.1:4222")?;
    let usual = Scenario { objects: 10_000, players: 0, edges: 4, inputs: false };
    let watching = [0, 100, 500, 1000, 2000].map(|players| Scenario { players, ..usual });
    let others = [
        Scenario { players: 2000, inputs: true, ..usual },
        Scenario { objects: 100_000, ..usual },
        Scenario { players: 100, edges: 0, ..usual },
        Scenario { players: 2000, edges: 0, ..usual },
    ];
    println!("Medians for one tick. Without edges, the players are the origin's own.");
    println!("objects  players  inputs  edges  origin ms  each edge ms  stream B  to edges B  from edges B  in view");
    for scenario in watching.into_iter().chain(others) {
        let Scenario { objects, players, edges, inputs } = scenario;
        let Costs { origin_ms, edge_ms, bytes: [stream, down, up], in_view } = rig::measure(&url, scenario)?;
        println!(
            "{objects:>7}{players:>9}{inputs:>8}{edges:>7}{origin_ms:>11.3}{edge_ms:>14.3}{stream:>10}{down:>12}{up:>14}{in_view:>9}"
        );
    }
    Ok(())
}
