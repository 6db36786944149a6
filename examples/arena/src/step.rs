//! What one tick's controls do to a player. The server runs it, and a client runs the same to predict.

use crate::clock::TICK_SECONDS;
use crate::schema::{Body, Controls, Gun, RELOAD_TICKS};

/// In metres a second.
const RUN_SPEED: f32 = 7.0;

/// Returns whether the player fired.
pub(crate) fn step(body: &mut Body, gun: &mut Gun, controls: &Controls) -> bool {
    // A client may send any controls within the schema's ranges, so a diagonal is cut to length here.
    let [x, y] = controls.run;
    let stride = RUN_SPEED * TICK_SECONDS / (x * x + y * y).sqrt().max(1.0);
    body.shift([x * stride, y * stride]);
    body.heading = controls.aim;

    gun.reload_ticks = gun.reload_ticks.saturating_sub(1);
    let fires = controls.fire && gun.reload_ticks == 0 && gun.ammo > 0;
    if fires {
        *gun = Gun { ammo: gun.ammo - 1, reload_ticks: RELOAD_TICKS };
    }
    fires
}
