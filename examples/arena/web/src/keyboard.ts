// Turns the keyboard and the mouse into controls.

import type { Controls } from "./arena.ts";

const held = new Set<string>();
/** A click may begin and end between two frames. */
let hasFired = false;
let aim = 0;

function press(code: string): void {
  held.add(code);
  hasFired ||= code === "Space" || code === "Mouse";
}

addEventListener("keydown", ({ code }) => { press(code); });
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("pointerdown", ({ button, target }) => {
  if (button === 0 && target instanceof HTMLCanvasElement) press("Mouse");
});
addEventListener("pointerup", () => held.delete("Mouse"));
// A window that has lost the focus is not told when a key is released.
addEventListener("blur", () => { held.clear(); });
// The player is always in the middle of the window.
addEventListener("pointermove", ({ x, y }) => (aim = Math.atan2(y - innerHeight / 2, x - innerWidth / 2)));

export function readControls(): Controls {
  const any = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  const fire = hasFired || any("Space", "Mouse") > 0;
  hasFired = false;
  const x = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
  const y = any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp");
  return { run: [x, y], aim, fire };
}
