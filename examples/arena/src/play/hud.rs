//! Draws the panels: the link, the bandwidth, the minimap and the player's own figures.

use macroquad::prelude::*;
use netschema_runtime::ViewTime;

use super::line::{Line, SAMPLES};
use super::palette::{
    self, AMMO, CENTRE, EDGE, FAINT, FLOOR, FOE, FRIEND, HEALTH, LEFT, RIGHT, STONE, TEXT, VOID, bar, write,
};
use super::player::Player;
use super::scene::Camera;
use crate::clock::TICK_SECONDS;
use crate::geometry::{VIEW_RADIUS, pillars};
use crate::schema::{Body, HALF_WIDTH, MAX_AMMO, MAX_HEALTH, Stock};

/// In pixels.
const GAP: f32 = 12.0;
const ROW: f32 = 18.0;
const WIDTH: f32 = 236.0;

pub(super) fn draw(player: &Player, line: &Line) {
    let (right, bottom, middle) = (screen_width() - GAP, screen_height() - GAP, screen_width() / 2.0);
    draw_link(panel(Rect::new(GAP, GAP, WIDTH, 7.0 * ROW + GAP)), player, line);
    draw_graph(panel(Rect::new(GAP, bottom - 130.0, WIDTH, 130.0)), line);
    draw_minimap(panel(Rect::new(right - WIDTH, bottom - WIDTH - ROW, WIDTH, WIDTH + ROW)), player);
    draw_vitals(panel(Rect::new(middle - 170.0, bottom - 54.0, 340.0, 54.0)), player);
    write(&format!("score {}", player.fighter().score), vec2(right, GAP + 22.0), RIGHT, 2, TEXT);
    for (row, (news, _)) in (3..).zip(player.news.iter().rev().take(5)) {
        write(news, vec2(right, GAP + row as f32 * ROW), RIGHT, 1, FAINT);
    }
    write("WASD runs, the mouse aims and fires, Esc quits", vec2(middle, bottom - 62.0), CENTRE, 1, FAINT);
    if player.body().is_none() || !player.is_up() {
        let status = if player.is_up() { "joining" } else { "knocked out" };
        write(status, vec2(middle, screen_height() / 3.0), CENTRE, 3, TEXT);
    }
}

/// Returns the room inside.
fn panel(Rect { x, y, w, h }: Rect) -> Rect {
    draw_rectangle(x, y, w, h, VOID.with_alpha(0.88));
    draw_rectangle_lines(x, y, w, h, 2.0, STONE);
    Rect::new(x + GAP, y + GAP, w - 2.0 * GAP, h - 2.0 * GAP)
}

fn draw_row(area: Rect, row: f32, label: &str, value: &str, color: Color) {
    let y = area.y + 9.0 + row * ROW;
    write(label, vec2(area.x, y), LEFT, 1, FAINT);
    write(value, vec2(area.right(), y), RIGHT, 1, color);
}

fn draw_link(area: Rect, player: &Player, line: &Line) {
    for (row, dial) in (0u8..).zip(&line.dials) {
        draw_row(area, row.into(), dial.label, &format!("{} {}", dial.value, dial.unit), AMMO);
    }
    let client = &player.client;
    let ms_from_server = |time: Option<ViewTime>| {
        let ticks = time.zip(client.server_time()).map_or(0.0, |(time, server)| time.as_ticks() - server.as_ticks());
        format!("{:+.0} ms", (ticks * f64::from(TICK_SECONDS) * 100.0).round() * 10.0)
    };
    let figures = [
        ("you, predicted", ms_from_server(client.input_time())),
        ("others, sampled", ms_from_server(client.render_time())),
        ("rollbacks", player.rollbacks.to_string()),
    ];
    for (row, (label, value)) in (3u8..).zip(figures) {
        draw_row(area, f32::from(row) + 0.5, label, &value, TEXT);
    }
}

fn draw_graph(area: Rect, line: &Line) {
    let top = (line.rates.iter().flatten().fold(1.0, |most: f32, &rate| most.max(rate)) / 1000.0).ceil() * 1000.0;
    let (width, height) = (area.w / SAMPLES as f32, area.h - 2.0 * ROW - 4.0);
    for (way, (label, color)) in [("down", FRIEND), ("up", AMMO)].into_iter().enumerate() {
        let last_second: f32 = line.rates.iter().rev().take(4).map(|rates| rates[way] / 4.0).sum();
        draw_row(area, way as f32, label, &format!("{last_second:.0} bytes/s"), color);
        let points =
            line.rates.iter().rev().zip(0u8..).map(|(rates, age)| {
                vec2(area.right() - f32::from(age) * width, area.bottom() - rates[way] / top * height)
            });
        for (to, from) in points.clone().zip(points.skip(1)) {
            draw_rectangle(from.x, to.y, width, area.bottom() - to.y, color.with_alpha(0.13));
            draw_line(from.x, from.y, to.x, to.y, 1.5, color);
        }
    }
    draw_line(area.x, area.bottom(), area.right(), area.bottom(), 1.0, EDGE);
}

/// Shows all that the client has, which is only what the server finds near enough.
fn draw_minimap(area: Rect, player: &Player) {
    let client = &player.client;
    draw_row(area, 0.0, "in view", &format!("{} objects", client.objects().count()), TEXT);
    let map = Rect::new(area.x, area.y + ROW, area.w, area.w);
    let camera = Camera { origin: map.center(), scale: map.w / (2.0 * HALF_WIDTH) };
    let Some(body) = player.body() else { return };

    // The view, in strips that end at the walls.
    let (eye, radius) = (camera.at(body.position), VIEW_RADIUS * camera.scale);
    for y in (-radius as i32..radius as i32).map(|y| y as f32) {
        let half = (radius * radius - y * y).sqrt();
        if let Some(strip) = Rect::new(eye.x - half, eye.y.round() + y, 2.0 * half, 1.0).intersect(map) {
            draw_rectangle(strip.x, strip.y, strip.w, strip.h, FLOOR);
        }
    }
    draw_rectangle_lines(map.x, map.y, map.w, map.h, 2.0, EDGE);
    pillars().for_each(|pillar| camera.disc(pillar.centre, pillar.radius, STONE));
    for (id, Stock { supply }) in client.samples() {
        camera.disc(client.sample::<Body>(id).unwrap_or_default().position, 0.6, palette::of_supply(supply));
    }
    player.others().for_each(|(_, other)| camera.disc(other.position, 1.0, FOE));
    camera.disc(body.position, 1.2, FRIEND);
}

fn draw_vitals(area: Rect, player: &Player) {
    let gauges = [("health", player.fighter().health, MAX_HEALTH, HEALTH), ("ammo", player.gun().ammo, MAX_AMMO, AMMO)];
    for (row, (label, value, max, color)) in (0u8..).zip(gauges) {
        draw_row(area, row.into(), label, &value.to_string(), color);
        let gauge = Rect::new(area.x + 56.0, area.y + 1.0 + f32::from(row) * ROW, area.w - 90.0, 8.0);
        bar(gauge, f32::from(value) / f32::from(max), color);
    }
}
