// The player's client: it gives inputs, and predicts their own body and gun.

import { type Client, NO_OBJECT, type NetId, type Predicted } from "netschema";

import { type Arena, Body, Controls, Defeated, Fighter, Gun, KnockedOut, Shot } from "./arena.ts";
import { type Circle, PLAYER_RADIUS, trace } from "./geometry.ts";
import { TICK_SECONDS, step } from "./step.ts";

const TRACER_TICKS = 8;
const NEWS_SECONDS = 5;

/** A shot to draw. Its age runs from 0 to 1. */
export interface Tracer {
  from: Body;
  length: number;
  hits: boolean;
  isOwn: boolean;
  age: number;
}

export class Player {
  readonly client: Client<Arena>;
  id = NO_OBJECT;
  rollbacks = 0;
  news: { text: string; until: number }[] = [];
  #predicted: Predicted<[Body, Gun]> | undefined;
  /** A step cannot use the client, so it reads and leaves what it needs here. */
  #isUp = true;
  readonly #firedFrom: Body[] = [];
  /** The player's own shots, which are shown before the server has heard of them. */
  #shots: Tracer[] = [];
  /** The tick of each tracer that came from the server. */
  readonly #tracers = new Map<NetId, number>();
  #seconds = 0;

  constructor(client: Client<Arena>) {
    this.client = client;
    client.on("spawned", ({ id, kind, owner, tick }) => {
      if (owner === client.id) {
        this.id = id;
        this.#predicted = client.predict(id, [Body, Gun], Controls, ([body, gun], controls, { isReplay }) => {
          if (this.#isUp && step(body, gun, controls) && !isReplay) this.#firedFrom.push(body);
        });
      } else if (kind === "Tracer") {
        for (const other of this.#tracers.keys()) if (!client.object(other)) this.#tracers.delete(other);
        this.#tracers.set(id, tick);
      }
    });
    client.onCall(Defeated, ({ target, args }) => {
      const name = (id: NetId) => client.get(Fighter, id)?.name ?? "someone";
      const news = { text: `${name(args.by)} defeated ${name(target)}`, until: performance.now() + NEWS_SECONDS * 1000 };
      this.news = [...this.news.slice(-7), news];
    });
  }

  /** Runs one frame. Once the match is over, there are no controls. */
  frame(seconds: number, controls: Controls | undefined): void {
    const elapsed = seconds - this.#seconds;
    this.#seconds = seconds;
    this.#shots = this.#shots.filter((shot) => (shot.age += elapsed / (TRACER_TICKS * TICK_SECONDS)) < 1);
    this.news = this.news.filter(({ until }) => performance.now() < until);

    this.client.receive();
    if (controls && this.client.status === "connected") this.client.input(Controls, controls);
    this.#isUp = !this.client.has(KnockedOut, this.id);
    if (this.#predicted?.update()) this.rollbacks += 1;
    for (const from of this.#firedFrom.splice(0)) this.#fire(from);
    this.client.send();
  }

  /** Where the player is to be drawn. */
  get body(): Body | undefined {
    return this.#predicted?.sample()?.[0];
  }

  get gun(): Gun | undefined {
    return this.#predicted?.get()?.[1];
  }

  *tracers(): Iterable<Tracer> {
    yield* this.#shots;
    for (const [id, tick] of this.#tracers) {
      const [from, shot, object] = [this.client.sample(Body, id), this.client.sample(Shot, id), this.client.object(id)];
      if (!from || !shot || shot.shooter === this.id || !object?.isShown) continue;
      const age = Math.min(Math.max(((object.renderTime ?? tick) - tick) / TRACER_TICKS, 0), 1);
      yield { from, length: shot.length, hits: shot.victim !== NO_OBJECT, isOwn: false, age };
    }
  }

  #fire(from: Body): void {
    const others: Circle[] = [];
    for (const [id, fighter] of this.client.samples(Fighter)) {
      const body = id !== this.id && fighter.health > 0 && this.client.sample(Body, id);
      if (body) others.push({ x: body.position[0], y: body.position[1], radius: PLAYER_RADIUS });
    }
    this.#shots.push({ from, ...trace(from, others), isOwn: true, age: 0 });
  }
}
