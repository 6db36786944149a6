// What generated code imports. It changes between releases, so a game should not use it.
//
// A schema may name a type `Map` or `Infinity`, so generated code reaches even the globals through this module.

import type { CallType, InputType, Member, Protocol, RequestType, Route, StateTraits, StateType } from "./protocol.js";
import type { Codec } from "./codecs.js";

export * from "./codecs.js";
export * from "./values.js";
export type * from "./protocol.js";

export type Bytes = Uint8Array;
export type MapOf<K, V> = Map<K, V>;
export type SetOf<T> = Set<T>;
export type Empty = Record<string, never>;

export const INFINITY = Infinity;
export const newBytes = (bytes: number[]): Bytes => Uint8Array.from(bytes);
export const newMap = <K, V>(): Map<K, V> => new Map();
export const newSet = <T>(): Set<T> => new Set();
export const repeat = <T>(length: number, make: () => T): T[] => Array.from({ length }, make);

export function value<T>(type: { codec: Codec<T>; create: () => T }): { readonly codec: Codec<T>; readonly create: () => T } {
  return type;
}

export function state<T, const Traits extends StateTraits>(member: Member<T>, traits: Traits): StateType<T, Traits> {
  return { ...member, ...traits, role: "state" };
}

export function input<T>(member: Member<T>): InputType<T> {
  return { ...member, role: "input" };
}

export function rpc<Args, const R extends Route>(member: Member<Args>, route: R): CallType<Args, R> {
  return { ...member, route, role: "rpc" };
}

export function request<Args, Reply, const R extends Route>(member: Member<Args>, route: R, reply: Codec<Reply>): RequestType<Args, Reply, R> {
  return { ...member, route, reply, role: "request" };
}

export function protocol<const Kind extends string = never>(protocol: Protocol<Kind>): Protocol<Kind> {
  return protocol;
}
