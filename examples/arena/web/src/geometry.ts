// Moving and measuring on the arena's floor, as the server's geometry.rs does.

import { type Body, HALF_WIDTH, RANGE } from "./arena.ts";

/** The server computes in 32 bits. Rounding after each operation gives the same bits here, and so no rollbacks. */
export const f32 = Math.fround;

/** In metres, like all lengths here. */
export const PLAYER_RADIUS = f32(0.7);
export const VIEW_RADIUS = 18;
/** How much farther an object must go to leave the view. */
export const VIEW_MARGIN = 1;

export interface Circle {
  x: number;
  y: number;
  radius: number;
}

const QUARTER = [[8, 4, 1.6], [-3, 16, 1.2], [19, 13, 2.4], [9, 27, 1.5], [28, 27, 1.8]] as const;

/** What stops players and shots: the same few pillars in each quarter of the arena. */
export const PILLARS: readonly Circle[] = QUARTER.flatMap(([x, y, radius]) =>
  [{ x, y }, { x: -y, y: x }, { x: -x, y: -y }, { x: y, y: -x }].map((centre) => ({ ...centre, radius: f32(radius) })),
);

export function length(x: number, y: number): number {
  return f32(Math.sqrt(f32(f32(x * x) + f32(y * y))));
}

/** Moves as far as the walls allow, sliding around pillars. */
export function shift(body: Body, dx: number, dy: number): void {
  let x = f32(body.position[0] + dx);
  let y = f32(body.position[1] + dy);
  for (const pillar of PILLARS) {
    const awayX = f32(x - pillar.x);
    const awayY = f32(y - pillar.y);
    const push = f32(f32(pillar.radius + PLAYER_RADIUS) / Math.max(length(awayX, awayY), f32(0.01)));
    if (push > 1) {
      x = f32(pillar.x + f32(awayX * push));
      y = f32(pillar.y + f32(awayY * push));
    }
  }
  const wall = f32(HALF_WIDTH - PLAYER_RADIUS);
  body.position = [Math.min(Math.max(x, -wall), wall), Math.min(Math.max(y, -wall), wall)];
}

/** How far a shot goes, and whether it ends in one of the `players`. */
export function trace({ position: [x, y], heading }: Body, players: Circle[]): { length: number; hits: boolean } {
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  const toWall = (from: number, share: number) => (HALF_WIDTH - from * Math.sign(share)) / Math.abs(share);
  const toCircle = (circle: Circle) => {
    const ahead = (circle.x - x) * cos + (circle.y - y) * sin;
    const aside = (circle.y - y) * cos - (circle.x - x) * sin;
    if (ahead <= 0 || Math.abs(aside) >= circle.radius) return Infinity;
    return Math.max(ahead - Math.sqrt(circle.radius ** 2 - aside ** 2), 0);
  };
  const miss = Math.min(RANGE, toWall(x, cos), toWall(y, sin), ...PILLARS.map(toCircle));
  const hit = Math.min(...players.map(toCircle));
  return { length: Math.min(miss, hit), hits: hit < miss };
}
