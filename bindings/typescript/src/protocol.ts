// What generated code says about a protocol and its members.

import type { Codec, RecordCodec } from "./codecs.js";
import type { ClientId, NetId } from "./values.js";

/** A state, an input or an RPC. */
export interface Member<T> {
  /** Its name in the schema. */
  readonly name: string;
  /** Makes a value that has the schema's defaults. */
  readonly create: () => T;
  /** Its place in the protocol's tables. Only the library uses this, and a release may change it. */
  readonly index: number;
  /** How its values cross to the wasm module. Only the library uses this, and a release may change it. */
  readonly codec: RecordCodec<T>;
}

/** What a state's attributes allow. */
export interface StateTraits {
  /** Whether there is one in the world, which is read without an id. */
  readonly singleton: boolean;
  /** Whether the object's owner writes it. */
  readonly owned: boolean;
  /** Its fields, in the order of their names in the schema. */
  readonly fields: readonly string[];
  /** The fields with `notify`. */
  readonly notify: readonly string[];
  /** The fields with `notify_elements`. */
  readonly notifyElements: readonly string[];
}

/** A state whose values are `T`. */
export type StateType<T = unknown, Traits = unknown> = Member<T> & StateTraits & Traits & { readonly role: "state" };

/** A state that objects have, as opposed to a singleton. */
export type ObjectState<T = unknown> = StateType<T, { readonly singleton: false }>;

/** An input whose values are `T`. */
export type InputType<T = unknown> = Member<T> & { readonly role: "input" };

interface Addresses {
  target: NetId;
  client: ClientId;
  group: number;
}

/** What a caller names beside the arguments, or `null` if no client may make the call. */
export type Route = readonly (keyof Addresses)[] | null;

/** The parameters of a {@link Route}. */
export type Destination<R extends NonNullable<Route>> = { -readonly [I in keyof R]: Addresses[R[I]] };

/** An RPC whose arguments are `Args`. */
export interface RpcType<Args = unknown, R extends Route = Route> extends Member<Args> {
  readonly role: "rpc" | "request";
  readonly route: R;
}

/** An RPC without a reply. */
export interface CallType<Args = unknown, R extends Route = Route> extends RpcType<Args, R> {
  readonly role: "rpc";
}

/** An RPC with a reply. */
export interface RequestType<Args = unknown, Reply = unknown, R extends Route = Route> extends RpcType<Args, R> {
  readonly role: "request";
  /** Only the library uses this, and a release may change it. */
  readonly reply: Codec<Reply>;
}

/** A protocol, as generated code exports it. `Kind` is the names of its kinds of objects. */
export interface Protocol<Kind extends string = string> {
  readonly name: string;
  readonly kinds: readonly Kind[];
  readonly states: readonly StateType[];
  readonly inputs: readonly InputType[];
  readonly rpcs: readonly (CallType | RequestType)[];
  /** Its tables, in Base64. Only the library uses this, and a release may change it. */
  readonly schema: string;
}

/** The names of a protocol's kinds of objects. */
export type KindOf<P extends Protocol> = P["kinds"][number];
