// What the cases share.

import { assert } from "chai";
import { type Client, type ClientEvent, type ClientEventMap, type ConnectOptions, type NetId, type Protocol, connect } from "netschema";

import { type Action, Conformance, Perform } from "./generated/conformance.ts";

/** Resolves with the next event of a type. */
export function next<P extends Protocol, Type extends keyof ClientEventMap>(client: Client<P>, type: Type) {
  return new Promise<ClientEvent<P, Type>>((resolve) => {
    const stop = client.on(type, (event) => {
      stop();
      resolve(event);
    });
  });
}

/** Runs frames until `frame` returns true. The runner's timeout ends a case in which it never does. */
export async function until(client: Client, frame: () => boolean): Promise<void> {
  for (let isDone = false; !isDone; ) {
    await new Promise(requestAnimationFrame);
    client.receive();
    isDone = frame();
    client.send();
  }
}

/** The error that an action throws or rejects with. */
export async function failure<E>(type: new (...parameters: never[]) => E, action: () => unknown): Promise<E> {
  try {
    await action();
  } catch (error) {
    if (error instanceof type) return error;
    throw error;
  }
  assert.fail("it succeeded");
}

export interface Session {
  client: Client<Conformance>;
  player: NetId;
  server: ConnectOptions;
  perform: (action: Action) => void;
}

export async function join(server: ConnectOptions): Promise<Session> {
  const client = await connect(Conformance, server);
  const [spawned, synced] = [new Array<ClientEvent<Conformance, "spawned">>(), next(client, "synced")];
  const stop = client.on("spawned", (event) => spawned.push(event));
  await synced;
  stop();
  const player = spawned.find(({ kind, owner }) => kind === "Player" && owner === client.id)?.id;
  assert.isDefined(player);
  return { client, player, server, perform: (action) => client.call(Perform, { action }, player) };
}
