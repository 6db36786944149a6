// The figures around the scene.

import { Body, Fighter } from "./arena.ts";
import type { Player } from "./player.ts";

export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${type.name} with the id ${id}`);
}

function write(id: string, value: string | number | undefined): void {
  const [place, text] = [element(id, HTMLElement), String(value ?? "")];
  if (place.textContent !== text) place.textContent = text;
}

export function showFigures({ client, id, gun, rollbacks, news }: Player): void {
  const fighter = client.get(Fighter, id);
  write("transport", client.status === "connected" ? client.transport : client.status);
  write("round-trip", `${client.stats().roundTrip.toFixed(0)} ms`);
  write("rollbacks", rollbacks);
  write("tick", client.renderTime?.toFixed(0));
  write("health", fighter?.health);
  write("ammo", gun?.ammo);
  write("score", fighter?.score);
  write("position", client.get(Body, id)?.position.map((metres) => metres.toFixed(1)).join(", "));
  write("news", news.map(({ text }) => text).join("\n"));
}
