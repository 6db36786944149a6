//! Draws the world: the player as predicted, and everything else as sampled.

use macroquad::prelude::*;

use super::palette::{self, CENTRE, EDGE, FAINT, FLOOR, FOE, FRIEND, GRID, STONE, TEXT, VOID, bar, write};
use super::player::Player;
use crate::geometry::{PLAYER_RADIUS, VIEW_RADIUS, pillars};
use crate::schema::{Body, Fighter, HALF_WIDTH, MAX_HEALTH, Stock, Supply, Tracer};

const GRID_METRES: usize = 3;

/// Maps metres to pixels.
pub(super) struct Camera {
    /// Where the middle of the arena is on the screen.
    pub(super) origin: Vec2,
    pub(super) scale: f32,
}

impl Camera {
    /// Fits the width of the view, around `centre`, to the window.
    pub(super) fn on(centre: Vec2) -> Self {
        let scale = screen_width() / (2.6 * VIEW_RADIUS);
        Self { origin: vec2(screen_width(), screen_height()) / 2.0 - centre * scale, scale }
    }

    pub(super) fn at(&self, position: impl Into<Vec2>) -> Vec2 {
        self.origin + position.into() * self.scale
    }

    pub(super) fn disc(&self, position: impl Into<Vec2>, radius: f32, color: Color) {
        let at = self.at(position);
        draw_poly(at.x, at.y, 48, radius * self.scale, 0.0, color);
    }

    pub(super) fn ring(&self, position: impl Into<Vec2>, radius: f32, pixels: f32, color: Color) {
        let at = self.at(position);
        draw_poly_lines(at.x, at.y, 64, radius * self.scale, 0.0, pixels, color);
    }

    fn line(&self, from: Vec2, to: Vec2, metres: f32, color: Color) {
        let (from, to) = (self.at(from), self.at(to));
        draw_line(from.x, from.y, to.x, to.y, metres * self.scale, color);
    }
}

pub(super) fn draw(player: &Player, camera: &Camera) {
    clear_background(VOID);
    draw_floor(camera);
    let client = &player.client;
    for (stock, body) in client.samples::<Stock>().filter_map(|(id, stock)| Some((stock, client.sample(id)?))) {
        draw_pickup(camera, &body, stock.supply);
    }
    for (tracer, age) in player.tracers() {
        draw_tracer(camera, &tracer, age, if tracer.shot.shooter == player.id() { FRIEND } else { FOE });
    }
    for (id, body) in player.others() {
        draw_player(camera, &body, &client.sample(id).unwrap_or_default(), FOE);
    }
    let Some(body) = player.body() else { return };
    // Where the server last said that the player was, to show how far the prediction is ahead.
    if let Some(known) = client.get::<Body>(player.id()) {
        camera.ring(known.position, PLAYER_RADIUS, 1.5, FRIEND.with_alpha(0.45));
    }
    draw_player(camera, &body, &player.fighter(), FRIEND);
    for step in 0..6 {
        camera.ring(body.position, VIEW_RADIUS - 2.5 + 0.5 * step as f32, screen_width(), VOID.with_alpha(0.22));
    }
}

fn draw_floor(camera: &Camera) {
    let (corner, width) = (camera.at([-HALF_WIDTH; 2]), 2.0 * HALF_WIDTH * camera.scale);
    draw_rectangle(corner.x, corner.y, width, width, FLOOR);
    for along in (0..2 * HALF_WIDTH as usize).step_by(GRID_METRES).map(|metres| metres as f32 - HALF_WIDTH) {
        camera.line(vec2(along, -HALF_WIDTH), vec2(along, HALF_WIDTH), 0.05, GRID);
        camera.line(vec2(-HALF_WIDTH, along), vec2(HALF_WIDTH, along), 0.05, GRID);
    }
    draw_rectangle_lines(corner.x - 4.0, corner.y - 4.0, width + 8.0, width + 8.0, 8.0, EDGE);
    for pillar in pillars() {
        camera.disc(Vec2::from(pillar.centre) + vec2(0.2, 0.3), pillar.radius, VOID.with_alpha(0.6));
        camera.disc(pillar.centre, pillar.radius, EDGE);
        camera.disc(pillar.centre, pillar.radius - 0.1, STONE);
    }
}

fn draw_pickup(camera: &Camera, body: &Body, supply: Supply) {
    let (at, color) = (Vec2::from(body.position), palette::of_supply(supply));
    camera.disc(at, 0.6, color.with_alpha(0.14));
    match supply {
        Supply::Health => [Vec2::X, Vec2::Y].into_iter().for_each(|arm| {
            camera.line(at - arm * 0.33, at + arm * 0.33, 0.2, color);
        }),
        Supply::Ammo => [-0.22, 0.0, 0.22].into_iter().for_each(|x| {
            camera.line(at + vec2(x, -0.26), at + vec2(x, 0.26), 0.13, color);
        }),
    }
}

fn draw_tracer(camera: &Camera, Tracer { body, shot }: &Tracer, age: f32, color: Color) {
    let (from, direction) = (Vec2::from(body.position), Vec2::from_angle(body.heading));
    let (tail, end) = (from + direction * shot.length * age * age, from + direction * shot.length);
    camera.line(tail, end, 0.28, color.with_alpha(0.25 * (1.0 - age)));
    camera.line(tail, end, 0.08, color.with_alpha(1.0 - age));
    if !shot.victim.is_none() {
        camera.ring(end, 0.2 + 0.8 * age, 2.5, TEXT.with_alpha(1.0 - age));
    }
}

fn draw_player(camera: &Camera, body: &Body, fighter: &Fighter, color: Color) {
    let at = Vec2::from(body.position);
    if fighter.health == 0 {
        return [vec2(0.4, 0.4), vec2(0.4, -0.4)]
            .into_iter()
            .for_each(|arm| camera.line(at - arm, at + arm, 0.16, color.with_alpha(0.5)));
    }
    camera.disc(at + vec2(0.1, 0.15), PLAYER_RADIUS, VOID.with_alpha(0.6));
    camera.line(at, at + Vec2::from_angle(body.heading) * 1.2, 0.26, TEXT);
    camera.disc(at, PLAYER_RADIUS, color);
    camera.disc(at, PLAYER_RADIUS * 0.6, VOID.with_alpha(0.3));
    let above = camera.at(at - vec2(0.0, PLAYER_RADIUS + 0.5));
    bar(Rect::new(above.x - 20.0, above.y, 40.0, 4.0), f32::from(fighter.health) / f32::from(MAX_HEALTH), color);
    write(&fighter.name, above - vec2(0.0, 5.0), CENTRE, 1, FAINT);
}
