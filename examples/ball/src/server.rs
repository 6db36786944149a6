//! The server's side: it runs the physics on the players' inputs.

use anyhow::Result;
use netschema_runtime::{ClientId, NetId, Server};

use crate::physics::{self, Thing};
use crate::schema::{Body, Controls, Pitch, Runner};

pub(crate) fn spawn_player(server: &mut Server<Pitch>, client: ClientId, position: [f32; 2]) -> Result<NetId> {
    let id = server.spawn(&(Body { position, ..Body::default() }, Runner::default()))?;
    server.set_owner(id, Some(client))?;
    Ok(id)
}

pub(crate) fn tick(server: &mut Server<Pitch>) -> Result<()> {
    let runner = |id| {
        let controls = server.input::<Controls>(server.owner(id)?);
        Some(Runner { push: controls.map_or([0.0; 2], |controls| controls.value.push) })
    };
    // The result depends on the order of the bodies, and a client's set has them by ascending id.
    let mut things: Vec<(NetId, Thing)> = server.iter::<Body>().map(|(id, body)| (id, (body, runner(id)))).collect();
    things.sort_by_key(|(id, _)| *id);
    physics::step(things.iter_mut().map(|(_, thing)| thing));
    for (id, (body, runner)) in things {
        server.set(id, &body)?;
        runner.map_or(Ok(()), |runner| server.set(id, &runner))?;
    }
    Ok(())
}
