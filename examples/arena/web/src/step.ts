// What one tick's controls do to a player. It must match the server's step.rs, or the prediction is rolled back.

import { type Body, type Controls, type Gun, RELOAD_TICKS } from "./arena.ts";
import { f32, length, shift } from "./geometry.ts";

export const TICK_SECONDS = f32(1 / 30);
/** In metres a second. */
const RUN_SPEED = 7;

/** Returns whether the player fired. */
export function step(body: Body, gun: Gun, { run: [x, y], aim, fire }: Controls): boolean {
  const stride = f32(f32(RUN_SPEED * TICK_SECONDS) / Math.max(length(x, y), 1));
  shift(body, f32(x * stride), f32(y * stride));
  body.heading = aim;

  gun.reloadTicks = Math.max(gun.reloadTicks - 1, 0);
  const fires = fire && gun.reloadTicks === 0 && gun.ammo > 0;
  if (fires) {
    gun.ammo -= 1;
    gun.reloadTicks = RELOAD_TICKS;
  }
  return fires;
}
