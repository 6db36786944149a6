//! A frame of a replay. The player's client and the drawing are those of a live match, and only the controls are new.

use std::time::Instant;

use anyhow::Result;
use macroquad::prelude::*;
use netschema_runtime::{Replay, Tick};

use super::palette::{CENTRE, FAINT, FRIEND, TEXT, bar, write};
use super::player::Player;
use super::scene::{self, Camera};
use crate::clock::{TICK_RATE, TICK_SECONDS};
use crate::schema::{Controls, HALF_WIDTH};

const SKIP_TICKS: u64 = 2 * TICK_RATE as u64;

pub(super) fn frame(player: &mut Player) -> Result<()> {
    player.client.replay_mut().into_iter().for_each(read_keys);
    player.frame(Instant::now(), &Controls::default())?;

    // A server's recording has no player of its own, and shows the whole arena.
    let middle = vec2(screen_width(), screen_height()) / 2.0;
    let whole = Camera { origin: middle - vec2(0.0, 24.0), scale: (middle.y - 40.0) / HALF_WIDTH };
    scene::draw(player, &player.body().map_or(whole, |body| Camera::on(body.position.into())));
    player.client.replay().into_iter().for_each(draw_controls);
    Ok(())
}

fn read_keys(replay: &mut Replay) {
    let now = replay.time().tick();
    for key in get_keys_pressed() {
        match key {
            KeyCode::Space => replay.set_paused(!replay.is_paused()),
            KeyCode::Left => replay.seek(Tick(now.0.saturating_sub(SKIP_TICKS))),
            KeyCode::Right => replay.seek(Tick(now.0 + SKIP_TICKS)),
            KeyCode::Up => replay.set_speed(replay.speed() * 2.0),
            KeyCode::Down => replay.set_speed((replay.speed() / 2.0).max(0.125)),
            _ => {}
        }
    }
}

fn draw_controls(replay: &Replay) {
    let (first, last) = replay.ticks().into_inner();
    let [played, length] = [replay.time().tick(), last].map(|tick| tick.since(first) as f32 * TICK_SECONDS);
    let (middle, bottom) = (screen_width() / 2.0, screen_height());
    let pace = if replay.is_paused() { "paused".to_owned() } else { format!("x{}", replay.speed()) };
    write(&format!("{played:.1} s of {length:.1} s, {pace}"), vec2(middle, bottom - 40.0), CENTRE, 1, TEXT);
    bar(Rect::new(middle - 250.0, bottom - 32.0, 500.0, 6.0), played / length.max(TICK_SECONDS), FRIEND);
    write(
        "Space pauses, left and right seek, up and down change the speed",
        vec2(middle, bottom - 10.0),
        CENTRE,
        1,
        FAINT,
    );
}
