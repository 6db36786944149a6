// One number for all that the page holds, which the server compares with its own. It must match the server's digest.rs.

import type { Client, NetId } from "netschema";

import { type Arena, Body, Fighter, Gun, Shot, Stock } from "./arena.ts";
import { VIEW_MARGIN, VIEW_RADIUS } from "./geometry.ts";

const ROUNDING = 0.01;

export function digest(client: Client<Arena>, player: NetId): bigint {
  const [x, y] = client.get(Body, player)?.position ?? [0, 0];
  let sum = 0n;
  for (const [id, { position }] of client.all(Body)) {
    // In the margin of the view, the server cannot say whether the page should have an object.
    const distance = Math.hypot(position[0] - x, position[1] - y);
    if (distance < VIEW_RADIUS - ROUNDING || distance >= VIEW_RADIUS + VIEW_MARGIN + ROUNDING) sum += hash(bytesOf(client, id));
  }
  return BigInt.asUintN(64, sum);
}

/** An object's id and then its fields, with states and fields in the order of their names. */
function bytesOf(client: Client<Arena>, id: NetId): number[] {
  const int = (value: number | bigint) => [...new Uint8Array(BigUint64Array.of(BigInt(value)).buffer)];
  const floats = (...values: number[]) => [...new Uint8Array(Float32Array.from(values).buffer)];
  const text = (value: string) => [...new TextEncoder().encode(value)];
  const [body, fighter, gun] = [client.get(Body, id), client.get(Fighter, id), client.get(Gun, id)];
  const [shot, stock] = [client.get(Shot, id), client.get(Stock, id)];
  return [
    int(id),
    body ? floats(body.heading, ...body.position) : [],
    fighter ? [...int(fighter.health), ...text(fighter.name), ...int(fighter.score)] : [],
    gun ? [...int(gun.ammo), ...int(gun.reloadTicks)] : [],
    shot ? [...floats(shot.length), ...int(shot.shooter), ...int(shot.victim)] : [],
    stock ? text(stock.supply) : [],
  ].flat();
}

/** FNV-1a. */
function hash(bytes: number[]): bigint {
  return bytes.reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100_0000_01b3n), 0xcbf2_9ce4_8422_2325n);
}
