// The wasm module's client, with checked arguments and decoded results.

import { type Codec, encode, readText } from "./codecs.js";
import { NetschemaError } from "./errors.js";
import { Words, memoryView } from "./module.js";
import type { CheckedOptions } from "./options.js";
import type { CallType, InputType, KindOf, Protocol, RequestType, StateType } from "./protocol.js";
import type { ClientId, NetId } from "./values.js";
import { Connection as WasmConnection } from "./wasm/netschema.js";

/** Which value of a state is read. */
export const Source = { newest: 0, sampled: 1, changed: 2 } as const;
export type Source = (typeof Source)[keyof typeof Source];

const LEVELS = ["foreground", "midground", "background"] as const;

/** What a client knows of an object, apart from its states. */
export interface ObjectInfo<P extends Protocol = Protocol> {
  /** Its kind, unless it was spawned without one. */
  kind: KindOf<P> | undefined;
  /** The client that owns it. */
  owner: ClientId | undefined;
  /** Its newest parent. */
  parent: NetId | undefined;
  /** Its parent at its render time. Draw a sample under this one. */
  sampledParent: NetId | undefined;
  /** The tick of its last update. */
  updatedAt: number;
  /** The moment at which it is sampled, in ticks. */
  renderTime: number | undefined;
  /** The level of detail of its last update. */
  level: (typeof LEVELS)[number];
  /** Whether it is in view. An object that has ended is still shown for a moment. */
  isInView: boolean;
  /** Whether its render time is between its arrival and its end. */
  isShown: boolean;
}

/** A connection's statistics. Those of the link are 0 unless it is open. */
export interface Stats {
  /** The smoothed round-trip time, in milliseconds. */
  roundTrip: number;
  /** The share of recent packets that were lost. */
  loss: number;
  /** The bytes handed to the transport. */
  bytesSent: number;
  /** The bytes received from the transport. */
  bytesReceived: number;
  /** The packets handed to the transport. */
  packetsSent: number;
  /** How many of those packets were lost. */
  packetsLost: number;
  /** The bytes of reliable calls and large values that the server has not acknowledged. */
  queuedBytes: number;
  /** The calls that were skipped because this build lacks them. */
  skippedCalls: number;
  /** How many ticks the server has run without their input. */
  missedInputs: number;
  /** How many ticks the most recent input had to spare. It is negative if the input was late. */
  inputMargin: number;
}

export type RawEvent = NonNullable<ReturnType<Connection["pollEvent"]>>;

/** The module uses 0 for no object and for no client. */
export function present<T extends NetId | ClientId>(id: T): T | undefined {
  return id ? id : undefined;
}

export function checkId(id: unknown): NetId {
  if (typeof id === "bigint") return id as NetId;
  throw new NetschemaError("invalidArgument", `an object's id is a bigint, and this one is ${typeof id}`);
}

export class Connection<P extends Protocol = Protocol> {
  readonly protocol: P;
  readonly #wasm: WasmConnection;
  isStepping = false;

  constructor(protocol: P, options: CheckedOptions) {
    this.protocol = protocol;
    this.#wasm = new WasmConnection(Uint8Array.from(atob(protocol.schema), (byte) => byte.charCodeAt(0)), options);
  }

  /** @internal */
  get wasm(): WasmConnection {
    this.checkIdle();
    return this.#wasm;
  }

  /** The module is still running while it calls a step. */
  checkIdle(): void {
    if (!this.isStepping) return;
    throw new NetschemaError("busy", "a step cannot use the client or a prediction; read what it needs before `update`");
  }

  /** An index means something else in another protocol. */
  indexOf(member: StateType | InputType | CallType | RequestType, table: "states" | "inputs" | "rpcs"): number {
    if (this.protocol[table][member.index] === member) return member.index;
    throw new NetschemaError("invalidArgument", `\`${member.name}\` is not among the ${table} of \`${this.protocol.name}\``);
  }

  /** Writes a value to the buffer, for the next call of the module. Returns its size. */
  put<T>(name: string, codec: Codec<T>, value: T): number {
    const address = this.wasm.reserve(codec.size);
    encode(name, codec, memoryView(), address, value);
    return codec.size;
  }

  /** Returns the address of a state's value, or 0. */
  find(state: StateType, id: NetId, source: Source): number {
    return this.wasm.read(checkId(id), this.indexOf(state, "states"), source, state.codec.size);
  }

  read<T>(state: StateType<T>, id: NetId, source: Source): T | undefined {
    const address = this.find(state, id, source);
    return address === 0 ? undefined : state.codec.read(memoryView(), address);
  }

  /** Has the module read a state of every object, and returns their number. */
  fetchAll(state: StateType, source: Source): number {
    const count = this.wasm.readAll(this.indexOf(state, "states"), source, state.codec.size);
    if (count >= 0) return count;
    throw new NetschemaError("bufferSize", `every \`${state.name}\` at once does not fit in the page's memory; read them one by one`);
  }

  readAll<T>(state: StateType<T>, source: Source): Map<NetId, T> {
    const { codec } = state;
    const count = this.fetchAll(state, source);
    const [ids, values, view] = [this.wasm.objectsAddress(), this.wasm.valuesAddress(), memoryView()];
    const all = new Map<NetId, T>();
    for (let index = 0; index < count; index++) {
      all.set(view.getBigUint64(ids + 8 * index, true) as NetId, codec.read(view, values + index * codec.size));
    }
    return all;
  }

  status() {
    const words = new Words(this.wasm.status());
    return {
      tick: words.number(),
      serverTime: words.time(),
      renderTime: words.time(),
      inputTime: words.time(),
      client: words.number() as ClientId,
      tickRate: words.number(),
      syncProgress: words.number(),
      hasEnded: words.boolean(),
      isReconnecting: words.boolean(),
      isHeld: words.boolean(),
      isSettled: words.boolean(),
    };
  }

  stats(): Stats {
    const words = new Words(this.wasm.stats());
    return {
      roundTrip: words.number(),
      loss: words.number(),
      bytesSent: words.number(),
      bytesReceived: words.number(),
      packetsSent: words.number(),
      packetsLost: words.number(),
      queuedBytes: words.number(),
      skippedCalls: words.number(),
      missedInputs: words.number(),
      inputMargin: words.number(),
    };
  }

  object(id: NetId): ObjectInfo<P> | undefined {
    const address = this.wasm.object(checkId(id));
    if (address === 0) return undefined;
    const words = new Words(address);
    return {
      kind: this.protocol.kinds[words.number()],
      owner: present(words.number() as ClientId),
      parent: present(words.bigint() as NetId),
      sampledParent: present(words.bigint() as NetId),
      updatedAt: words.number(),
      renderTime: words.time(),
      level: LEVELS[words.number()] ?? "background",
      isInView: words.boolean(),
      isShown: words.boolean(),
    };
  }

  /** The parts of the event can be read until the next one is polled. */
  pollEvent() {
    const address = this.wasm.pollEvent();
    if (address === 0) return undefined;
    const words = new Words(address);
    const part = () => {
      const [at, length] = [words.number(), words.number()];
      return { as: <T>(codec: Codec<T>) => codec.read(memoryView(), at), text: () => readText(memoryView(), at, length) };
    };
    return {
      kind: words.number(),
      id: words.bigint() as NetId,
      parent: words.bigint() as NetId,
      predicted: words.bigint() as NetId,
      mapKey: words.bigint(),
      request: words.bigint(),
      tick: words.number(),
      viewTime: words.number(),
      index: words.number(),
      field: words.number(),
      position: words.number(),
      client: words.number() as ClientId,
      group: words.number(),
      code: words.number(),
      hasMapKey: words.boolean(),
      hasGroup: words.boolean(),
      returned: words.boolean(),
      byOwner: words.boolean(),
      value: part(),
      old: part(),
      key: part(),
      message: part(),
    };
  }
}
