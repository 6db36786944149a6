//! The window's colours, and its lettering.

use macroquad::prelude::*;

use crate::schema::Supply;

pub(super) const VOID: Color = Color::from_hex(0x0b0e14);
pub(super) const FLOOR: Color = Color::from_hex(0x1a2130);
pub(super) const GRID: Color = Color::from_hex(0x232c3f);
pub(super) const STONE: Color = Color::from_hex(0x36425c);
pub(super) const EDGE: Color = Color::from_hex(0x52628a);
pub(super) const TEXT: Color = Color::from_hex(0xe3e8f4);
pub(super) const FAINT: Color = Color::from_hex(0x8f9bb8);
pub(super) const FRIEND: Color = Color::from_hex(0x4cc9f0);
pub(super) const FOE: Color = Color::from_hex(0xf4695f);
pub(super) const HEALTH: Color = Color::from_hex(0x6ee7a0);
pub(super) const AMMO: Color = Color::from_hex(0xffd166);

pub(super) fn of_supply(supply: Supply) -> Color {
    match supply {
        Supply::Health => HEALTH,
        Supply::Ammo => AMMO,
    }
}

/// The share of a text's width that lies left of where it is put.
pub(super) const LEFT: f32 = 0.0;
pub(super) const CENTRE: f32 = 0.5;
pub(super) const RIGHT: f32 = 1.0;

/// The built-in font is sharp only at multiples of 16, on whole pixels.
pub(super) fn write(text: &str, at: Vec2, align: f32, scale: u16, color: Color) {
    let width = measure_text(text, None, 16 * scale, 1.0).width;
    draw_text(text, (at.x - width * align).round(), at.y.round(), f32::from(16 * scale), color);
}

/// A bar that is filled to `share`.
pub(super) fn bar(Rect { x, y, w, h }: Rect, share: f32, color: Color) {
    draw_rectangle(x, y, w, h, color.with_alpha(0.2));
    draw_rectangle(x, y, w * share, h, color);
}
