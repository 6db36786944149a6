// Draws the world: the player as predicted, and everything else as sampled. The canvas is scaled to metres.

import { Body, Fighter, HALF_WIDTH, MAX_HEALTH, Stock, type Supply } from "./arena.ts";
import { PILLARS, PLAYER_RADIUS, VIEW_RADIUS } from "./geometry.ts";
import type { Player, Tracer } from "./player.ts";

const VOID = "#0b0e14";
const FLOOR = "#1a2130";
const GRID = "#232c3f";
const STONE = "#36425c";
const EDGE = "#52628a";
const TEXT = "#e3e8f4";
const FAINT = "#8f9bb8";
const FRIEND = "#4cc9f0";
const FOE = "#f4695f";
const SUPPLIES: Record<Supply, string> = { Health: "#6ee7a0", Ammo: "#ffd166" };
const GRID_METRES = 3;

export class Scene {
  readonly #pen: CanvasRenderingContext2D;

  constructor(canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) throw new Error("this browser cannot draw on a canvas");
    this.#pen = pen;
  }

  draw(player: Player): void {
    const { client, body } = player;
    if (!body) return;
    const [x, y] = body.position;
    this.#lookAt(x, y);
    this.#floor();
    for (const [id, { supply }] of client.samples(Stock)) {
      const at = client.sample(Body, id);
      if (at) this.#pickup(at, supply);
    }
    for (const tracer of player.tracers()) this.#tracer(tracer);
    for (const [id, fighter] of client.samples(Fighter)) {
      const at = id !== player.id && client.sample(Body, id);
      if (at) this.#fighter(at, fighter, FOE);
    }
    // The ring is where the server last said that the player was, to show how far the prediction is ahead.
    const [known, fighter] = [client.get(Body, player.id), client.get(Fighter, player.id)];
    if (known) this.#ring(...known.position, PLAYER_RADIUS, 0.05, FRIEND, 0.45);
    if (fighter) this.#fighter(body, fighter, FRIEND);
    // The floor fades out where the server stops sending objects.
    for (let step = 0; step < 3; step++) this.#ring(x, y, 2 * VIEW_RADIUS - 2 + step, 2 * VIEW_RADIUS, VOID, 0.4);
  }

  #lookAt(x: number, y: number): void {
    const { canvas } = this.#pen;
    const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const scale = Math.max(width, height) / (2.6 * VIEW_RADIUS);
    this.#pen.resetTransform();
    this.#box(0, 0, width, height, VOID);
    this.#pen.setTransform(scale, 0, 0, scale, width / 2 - x * scale, height / 2 - y * scale);
  }

  #floor(): void {
    this.#box(-HALF_WIDTH - 0.15, -HALF_WIDTH - 0.15, 2 * HALF_WIDTH + 0.3, 2 * HALF_WIDTH + 0.3, EDGE);
    this.#box(-HALF_WIDTH, -HALF_WIDTH, 2 * HALF_WIDTH, 2 * HALF_WIDTH, FLOOR);
    for (let along = GRID_METRES - HALF_WIDTH; along < HALF_WIDTH; along += GRID_METRES) {
      this.#box(along, -HALF_WIDTH, 0.05, 2 * HALF_WIDTH, GRID);
      this.#box(-HALF_WIDTH, along, 2 * HALF_WIDTH, 0.05, GRID);
    }
    for (const { x, y, radius } of PILLARS) {
      this.#disc(x, y, radius, EDGE);
      this.#disc(x, y, radius - 0.1, STONE);
    }
  }

  #pickup({ position: [x, y] }: Body, supply: Supply): void {
    const colour = SUPPLIES[supply];
    this.#disc(x, y, 0.6, colour, 0.14);
    if (supply === "Health") {
      this.#box(x - 0.33, y - 0.1, 0.66, 0.2, colour);
      this.#box(x - 0.1, y - 0.33, 0.2, 0.66, colour);
    } else {
      for (const left of [-0.285, -0.065, 0.155]) this.#box(x + left, y - 0.26, 0.13, 0.52, colour);
    }
  }

  #tracer({ from, length, hits, isOwn, age }: Tracer): void {
    this.#ray(from, length * age * age, length, 0.28, isOwn ? FRIEND : FOE, 0.25 * (1 - age));
    this.#ray(from, length * age * age, length, 0.08, isOwn ? FRIEND : FOE, 1 - age);
    if (hits) this.#ring(...ahead(from, length), 0.2 + 0.8 * age, 0.08, TEXT, 1 - age);
  }

  #fighter(body: Body, { name, health }: Fighter, colour: string): void {
    const [x, y] = body.position;
    if (health === 0) {
      for (const heading of [Math.PI / 4, -Math.PI / 4]) this.#ray({ ...body, heading }, -0.55, 0.55, 0.16, colour, 0.5);
      return;
    }
    this.#ray(body, 0, 1.2, 0.26, TEXT);
    this.#disc(x, y, PLAYER_RADIUS, colour);
    this.#disc(x, y, PLAYER_RADIUS * 0.6, VOID, 0.3);
    this.#box(x - 0.75, y - 1.25, 1.5, 0.15, colour, 0.2);
    this.#box(x - 0.75, y - 1.25, (1.5 * health) / MAX_HEALTH, 0.15, colour);

    // Browsers round the size of a very small font, so the name is written in a larger one and scaled down.
    const pen = this.#ink(FAINT);
    pen.save();
    pen.transform(0.04, 0, 0, 0.04, x, y - 1.45);
    pen.font = "12px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.fillText(name, 0, 0);
    pen.restore();
  }

  #ink(colour: string, alpha = 1, width = 1): CanvasRenderingContext2D {
    const pen = this.#pen;
    pen.fillStyle = pen.strokeStyle = colour;
    pen.globalAlpha = alpha;
    pen.lineWidth = width;
    pen.beginPath();
    return pen;
  }

  #box(x: number, y: number, width: number, height: number, colour: string, alpha = 1): void {
    this.#ink(colour, alpha).fillRect(x, y, width, height);
  }

  #disc(x: number, y: number, radius: number, colour: string, alpha = 1): void {
    this.#ink(colour, alpha).arc(x, y, radius, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  #ring(x: number, y: number, radius: number, width: number, colour: string, alpha: number): void {
    this.#ink(colour, alpha, width).arc(x, y, radius, 0, 2 * Math.PI);
    this.#pen.stroke();
  }

  #ray(from: Body, start: number, end: number, width: number, colour: string, alpha = 1): void {
    this.#ink(colour, alpha, width).moveTo(...ahead(from, start));
    this.#pen.lineTo(...ahead(from, end));
    this.#pen.stroke();
  }
}

function ahead({ position: [x, y], heading }: Body, distance: number): [number, number] {
  return [x + Math.cos(heading) * distance, y + Math.sin(heading) * distance];
}
