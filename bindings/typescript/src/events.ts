// What a client tells the game.

import type { Codec } from "./codecs.js";
import { type RawEvent, present } from "./connection.js";
import { type ConnectionError, type NetschemaError, connectionErrorOf, errorOf } from "./errors.js";
import type { KindOf, Protocol, RpcType, StateType } from "./protocol.js";
import type { ClientId, NetId } from "./values.js";

/** The numbers of `EventKind` in the language-neutral client. */
export const Kind = {
  connected: 0, reconnecting: 1, reconnected: 2, held: 3, synced: 4, spawned: 5, spawnWithdrawn: 6, stateAdded: 7,
  stateRemoved: 8, ownerChanged: 9, parentChanged: 10, notify: 11, elementAdded: 12, elementChanged: 13, elementRemoved: 14,
  corrected: 15, evicted: 16, despawned: 17, call: 18, answered: 19, callFailed: 20, clamped: 21, disconnected: 22,
} as const;

const END_REASONS = ["destroyed", "outOfView", "cached", "tornOff"] as const;
const CORRECTIONS = ["reassigned", "overwritten", "refused", "amended"] as const;

/** Something that happened to an object. */
export interface ObjectEvent {
  /** The object. */
  id: NetId;
  /** The server's tick of the update. */
  tick: number;
}

/** The events of a client, by their types. */
export interface ClientEventMap<P extends Protocol = Protocol> {
  /** The connection is lost, and the client is trying to return to its seat. `reconnected` or `disconnected` follows. */
  reconnecting: { error: ConnectionError };
  /** The client has its seat again. */
  reconnected: object;
  /** The server is holding back this client's state. `synced` follows the release. */
  held: object;
  /** Everything that was in view on joining, on reconnecting or at the end of a hold has arrived. */
  synced: { tick: number };
  /** An object has arrived, with all its states. */
  spawned: ObjectEvent & {
    kind: KindOf<P> | undefined;
    owner: ClientId | undefined;
    parent: NetId | undefined;
    /** Its key, if it was placed in a map. */
    key: bigint | undefined;
    /** Whether it returns from the client's cache. */
    returned: boolean;
    /** The provisional id of the predicted spawn whose place it takes. */
    predicted: NetId | undefined;
  };
  /** The server has not confirmed a predicted spawn. */
  spawnWithdrawn: { id: NetId };
  /** An object has gained a state. Compare `state` with a generated state. */
  stateAdded: ObjectEvent & { state: StateType };
  /** An object has lost a state. */
  stateRemoved: ObjectEvent & { state: StateType };
  /** An object has a new owner, or none. */
  ownerChanged: ObjectEvent & { owner: ClientId | undefined };
  /** An object has a new parent, or none. */
  parentChanged: ObjectEvent & { parent: NetId | undefined };
  /** The server has overruled this client's writes to a state. */
  corrected: ObjectEvent & { state: StateType; cause: (typeof CORRECTIONS)[number] };
  /** An object has been dropped from the cache. */
  evicted: ObjectEvent;
  /** An object has ended. A listener can still read it. */
  despawned: ObjectEvent & { reason: (typeof END_REASONS)[number] };
  /** A reliable call of this client was refused, or could not reach a recipient. */
  callFailed: { target: NetId; rpc: RpcType | undefined; error: NetschemaError };
  /** A server of another build has sent a value that `field` cannot hold. */
  clamped: { id: NetId; field: string };
  /** The connection has ended. This is the last event, and objects can still be read as they were. */
  disconnected: { error: ConnectionError };
}

/** An event of one of the types `Type`, which are all of them by default. */
export type ClientEvent<P extends Protocol = Protocol, Type extends keyof ClientEventMap = keyof ClientEventMap> = {
  [T in Type]: { type: T } & ClientEventMap<P>[T];
}[Type];

/** A call that is to run on this client. */
export interface Call<Args> {
  /** Its arguments. */
  args: Args;
  /** Its target, or `NO_OBJECT` if it is global. */
  target: NetId;
  /** The client that made it, unless the server did. */
  caller: ClientId | undefined;
  /** Whether the caller owned the target. */
  byOwner: boolean;
  /** The group that it was sent to. */
  group: number | undefined;
  /** The server's tick. */
  tick: number;
  /** What the caller was looking at, in ticks. */
  viewTime: number;
}

/** The change of a `notify` field. The id of a singleton is `NO_OBJECT`. */
export interface Change<T> extends ObjectEvent {
  /** What this client read before. */
  old: T;
  /** The new value. */
  value: T;
}

/** The change of one element of a `notify_elements` field. In a list or an array, the key is the index. */
export type ElementChange<Key, Value> = ObjectEvent & { key: Key } & (
  | { type: "added"; value: Value }
  | { type: "changed"; old: Value; value: Value }
  | { type: "removed"; old: Value }
);

/** The changes of a collection. The element of a set is both the key and the value. */
export type ElementChangeOf<C> =
  C extends Map<infer K, infer V> ? ElementChange<K, V>
  : C extends Set<infer K> ? ElementChange<K, K>
  : C extends ArrayLike<infer V> ? ElementChange<number, V>
  : never;

/** The event for `Client.on`, unless it is of a kind that has a method of its own. */
export function clientEventOf<P extends Protocol>(protocol: P, raw: RawEvent): ClientEvent<P> | undefined {
  const { id, tick, index, code } = raw;
  const [state, owner, parent] = [protocol.states[index], present(raw.client), present(raw.parent)];
  switch (raw.kind) {
    case Kind.reconnecting:
      return { type: "reconnecting", error: connectionErrorOf(code, raw.message.text()) };
    case Kind.reconnected:
      return { type: "reconnected" };
    case Kind.held:
      return { type: "held" };
    case Kind.synced:
      return { type: "synced", tick };
    case Kind.spawned: {
      const [kind, key, predicted] = [protocol.kinds[index], raw.hasMapKey ? raw.mapKey : undefined, present(raw.predicted)];
      return { type: "spawned", id, tick, kind, owner, parent, key, returned: raw.returned, predicted };
    }
    case Kind.spawnWithdrawn:
      return { type: "spawnWithdrawn", id };
    case Kind.stateAdded:
      return state && { type: "stateAdded", id, tick, state };
    case Kind.stateRemoved:
      return state && { type: "stateRemoved", id, tick, state };
    case Kind.ownerChanged:
      return { type: "ownerChanged", id, tick, owner };
    case Kind.parentChanged:
      return { type: "parentChanged", id, tick, parent };
    case Kind.corrected:
      return state && { type: "corrected", id, tick, state, cause: CORRECTIONS[code] ?? "overwritten" };
    case Kind.evicted:
      return { type: "evicted", id, tick };
    case Kind.despawned:
      return { type: "despawned", id, tick, reason: END_REASONS[code] ?? "destroyed" };
    case Kind.callFailed:
      return { type: "callFailed", target: id, rpc: protocol.rpcs[index], error: errorOf(code, raw.message.text()) };
    case Kind.clamped:
      return { type: "clamped", id, field: raw.message.text() };
    case Kind.disconnected:
      return { type: "disconnected", error: connectionErrorOf(code, raw.message.text()) };
    default:
      return undefined;
  }
}

export function callOf<Args>(codec: Codec<Args>, raw: RawEvent): Call<Args> {
  const { id: target, byOwner, tick, viewTime } = raw;
  const group = raw.hasGroup ? raw.group : undefined;
  return { args: raw.value.as(codec), target, caller: present(raw.client), byOwner, group, tick, viewTime };
}

export function changeOf<T>(codec: Codec<T>, raw: RawEvent): Change<T> {
  return { id: raw.id, tick: raw.tick, old: raw.old.as(codec), value: raw.value.as(codec) };
}

export function elementChangeOf(collection: Codec<unknown>, raw: RawEvent): ElementChange<unknown, unknown> {
  const key = collection.key ? raw.key.as(collection.key) : raw.position;
  const read = (part: RawEvent["value"]) => (collection.element ? part.as(collection.element) : key);
  const common = { id: raw.id, tick: raw.tick, key };
  if (raw.kind === Kind.elementAdded) return { type: "added", ...common, value: read(raw.value) };
  if (raw.kind === Kind.elementRemoved) return { type: "removed", ...common, old: read(raw.old) };
  return { type: "changed", ...common, old: read(raw.old), value: read(raw.value) };
}
