//! Records a short match to try the inspector on: `cargo run --example skirmish -- SERVER.netrec CLIENT.netrec`.

mod game;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let [server, client] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        bail!("name two files, for the server's recording and the client's");
    };
    let played = game::play(180, 300)?;
    std::fs::write(server, played.on_server)?;
    std::fs::write(client, played.on_client)?;
    println!("The server's own profile, to compare with the summary:\n{}", played.profile);
    Ok(())
}
