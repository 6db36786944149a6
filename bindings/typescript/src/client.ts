// The client, and how it connects.

import { client as clientCodec, encode, u32 } from "./codecs.js";
import { Connection, type ObjectInfo, type RawEvent, Source, type Stats, checkId } from "./connection.js";
import { ConnectionError, NetschemaError, errorOf } from "./errors.js";
import {
  type Call, type Change, type ClientEvent, type ClientEventMap, type ElementChangeOf,
  Kind, callOf, changeOf, clientEventOf, elementChangeOf,
} from "./events.js";
import { Listeners, type Unsubscribe } from "./listeners.js";
import { init } from "./module.js";
import { type CheckedOptions, type ConnectOptions, checkOptions, toHex } from "./options.js";
import { type PredictOptions, Predicted, PredictedSet, type StateTypes, type StepFunction, type SetStepFunction } from "./prediction.js";
import type { CallType, Destination, InputType, ObjectState, Protocol, RequestType, Route, StateType } from "./protocol.js";
import { type FloatArray, type NumericField, Sampler } from "./sampler.js";
import { startTimer } from "./timer.js";
import { type ClientId, NO_CLIENT, NO_OBJECT, type NetId } from "./values.js";

/** The client receives or sends by itself once the game has not done so for this many milliseconds. */
const IDLE_AFTER = 250;

/** Checks a client's id or a group, which the wasm module would silently truncate. */
const addressView = new DataView(new ArrayBuffer(4));

/**
 * Joins a server. Add listeners as soon as the promise resolves, since the first objects arrive right afterwards.
 *
 * It rejects with a {@link ConnectionError} if the server cannot be reached or does not accept the client.
 */
export async function connect<P extends Protocol>(protocol: P, options: ConnectOptions): Promise<Client<P>> {
  const checked = checkOptions(options);
  const { signal } = options;
  await unlessAborted(init(), signal);
  const connection = open(protocol, checked);
  let onJoined = (): void => undefined;
  const client = new Client(connection, () => onJoined());
  const joined = new Promise<void>((resolve, reject) => {
    onJoined = resolve;
    client.on("disconnected", ({ error }) => reject(error));
  });
  try {
    await unlessAborted(joined, signal);
    return client;
  } catch (error) {
    // Nothing else has this client. Freeing it closes a socket that is still connecting.
    void client.disconnect().then(() => connection.wasm.free());
    throw error;
  }
}

function open<P extends Protocol>(protocol: P, options: CheckedOptions): Connection<P> {
  try {
    return new Connection(protocol, options);
  } catch (error) {
    throw error instanceof NetschemaError && error.code === "transport" ? new ConnectionError("transport", error.message) : error;
  }
}

function unlessAborted(work: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason as Error);
    signal?.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
    if (signal?.aborted) abort();
  });
}

/**
 * One connection to a server, and the part of its world that is in view.
 *
 * In each frame, call {@link receive}, give the input and draw, and call {@link send}. While no frames run, as in a tab in
 * the background, a timer does the receiving and the sending, so listeners still run and promises still settle.
 */
export class Client<P extends Protocol = Protocol> {
  readonly #connection: Connection<P>;
  readonly #listeners = new Listeners();
  readonly #requests = new Map<bigint, { resolve: (reply: never) => void; reject: (error: Error) => void }>();
  readonly #onJoined: () => void;
  readonly #stopped: Promise<void>;
  #id = NO_CLIENT;
  #lastReceive = -Infinity;
  #lastSend = -Infinity;
  /** Whether the timer has received since the game did, so that the game has missed what changed then. */
  #hasMissedChanges = false;
  #changes: Source = Source.changed;
  #isReceiving = false;
  #hasEnded = false;

  /** @internal */
  constructor(connection: Connection<P>, onJoined: () => void) {
    this.#connection = connection;
    this.#onJoined = onJoined;
    // The timer holds the client until the connection has ended. Afterwards the garbage collector frees its wasm memory.
    this.#stopped = new Promise((resolve) => {
      const stop = startTimer(() => {
        const now = performance.now();
        if (now - this.#lastReceive >= IDLE_AFTER) {
          this.#hasMissedChanges = true;
          this.#receive();
        }
        // A game may well stop sending while it is not connected, but reconnecting and timeouts happen in `send`.
        if (now - this.#lastSend >= IDLE_AFTER) connection.wasm.send();
        if (this.#hasEnded && connection.status().isSettled) {
          stop();
          resolve();
        }
      });
    });
  }

  /** Reads what has arrived, advances the clocks and runs the listeners. */
  receive(): void {
    this.#lastReceive = performance.now();
    this.#changes = this.#hasMissedChanges ? Source.newest : Source.changed;
    this.#hasMissedChanges = false;
    this.#receive();
  }

  /** Sends the inputs, the writes, the calls and the acknowledgements. */
  send(): void {
    this.#lastSend = performance.now();
    this.#connection.wasm.send();
  }

  /** Leaves the server. It resolves once the reliable calls so far have been delivered, or after three seconds. */
  disconnect(): Promise<void> {
    this.#connection.wasm.disconnect();
    this.#connection.wasm.send();
    return this.#stopped;
  }

  /** This client's id. */
  get id(): ClientId {
    return this.#id;
  }

  /** Inputs, writes and calls need `"connected"`, and throw otherwise. */
  get status(): "connected" | "reconnecting" | "disconnected" {
    const { hasEnded, isReconnecting } = this.#connection.status();
    return hasEnded ? "disconnected" : isReconnecting ? "reconnecting" : "connected";
  }

  /** What the connection runs on. */
  get transport(): "WebTransport" | "WebSocket" {
    return this.#connection.wasm.usesWebSocket() ? "WebSocket" : "WebTransport";
  }

  /** The secret with which a later client can return to this seat, if the server keeps seats. It changes on each reconnect. */
  get seatToken(): string | undefined {
    const token = this.#connection.wasm.seatToken();
    return token && toHex(token);
  }

  /** The newest tick heard from the server. */
  get tick(): number {
    return this.#connection.status().tick;
  }

  /** The server's ticks a second, while the client is connected. */
  get tickRate(): number | undefined {
    return this.#connection.status().tickRate || undefined;
  }

  /** An estimate of the server's time, in ticks. */
  get serverTime(): number | undefined {
    return this.#connection.status().serverTime;
  }

  /** The moment that samples show, in ticks. */
  get renderTime(): number | undefined {
    return this.#connection.status().renderTime;
  }

  /** The moment that inputs are given for, in ticks. It starts with the first input. */
  get inputTime(): number | undefined {
    return this.#connection.status().inputTime;
  }

  /** How far the client is on its way to the `synced` event, from 0 to 1. */
  get syncProgress(): number {
    return this.#connection.status().syncProgress;
  }

  /** Whether the server is holding back this client's state. */
  get isHeld(): boolean {
    return this.#connection.status().isHeld;
  }

  /** The connection's statistics. */
  stats(): Stats {
    return this.#connection.stats();
  }

  /** The objects in view. */
  objects(): NetId[] {
    return Array.from(this.#connection.wasm.objects()) as NetId[];
  }

  /** What is known of an object that can be read or sampled. */
  object(id: NetId): ObjectInfo<P> | undefined {
    return this.#connection.object(id);
  }

  /** Whether an object is in view and has a state. */
  has(state: ObjectState, id: NetId): boolean {
    return this.#connection.find(state, id, Source.newest) !== 0;
  }

  /** The newest value of an object's state, or of a singleton. It is a copy. */
  get<T>(state: ObjectState<T>, id: NetId): T | undefined;
  get<T>(singleton: StateType<T, { singleton: true }>): T | undefined;
  get<T>(state: StateType<T>, id = NO_OBJECT): T | undefined {
    return this.#connection.read(state, id, Source.newest);
  }

  /** A state at the render time. Its `interpolate` fields are between two updates. */
  sample<T>(state: ObjectState<T>, id: NetId): T | undefined;
  sample<T>(singleton: StateType<T, { singleton: true }>): T | undefined;
  sample<T>(state: StateType<T>, id = NO_OBJECT): T | undefined {
    return this.#connection.read(state, id, Source.sampled);
  }

  /** The newest value of every object that has a state. */
  all<T>(state: ObjectState<T>): Map<NetId, T> {
    return this.#connection.readAll(state, Source.newest);
  }

  /**
   * The values of a state that arrived or changed in the last {@link receive}. In the first frame, and in the first after a
   * pause in which the timer received, it is every value, so that no change is missed.
   */
  changed<T>(state: ObjectState<T>): Map<NetId, T> {
    return this.#connection.readAll(state, this.#changes);
  }

  /** A sample of every object that is shown and has a state. A {@link sampler} does this without garbage. */
  samples<T>(state: ObjectState<T>): Map<NetId, T> {
    return this.#connection.readAll(state, Source.sampled);
  }

  /** Makes a sampler, which puts these fields of every object into a `Float32Array`, or into an array of the given type. */
  sampler<T, Values extends FloatArray = Float32Array>(
    state: ObjectState<T>,
    fields: readonly NumericField<T>[],
    arrayType?: new (length: number) => Values,
  ): Sampler<Values> {
    return new Sampler(this.#connection, state, fields, arrayType ?? (Float32Array as unknown as new (length: number) => Values));
  }

  /** Whether this client is sent a field of an object. Otherwise it reads the field's default. */
  sees<S extends ObjectState>(state: S, id: NetId, field: S["fields"][number]): boolean {
    const index = this.#connection.indexOf(state, "states");
    return this.#connection.wasm.sees(checkId(id), index, fieldIndex(state, field, state.fields, "a field"));
  }

  /** Whether {@link set} may write a state of an object. */
  canSet(state: ObjectState, id: NetId): boolean {
    return this.#connection.wasm.canSet(checkId(id), this.#connection.indexOf(state, "states"));
  }

  /** Writes a state with `authority = owner` of an object that this client owns. */
  set<T>(state: StateType<T, { owned: true }>, id: NetId, value: NoInfer<T>): void {
    const index = this.#connection.indexOf(state, "states");
    this.#connection.wasm.set(checkId(id), index, this.#connection.put(state.name, state.codec, value));
  }

  /** Has others show this frame's writes to an object as a jump. */
  teleport(id: NetId): void {
    this.#connection.wasm.teleport(checkId(id));
  }

  /** Gives the player's controls, once a frame. Returns the number of ticks that they went to. */
  input<T>(input: InputType<T>, value: NoInfer<T>): number {
    const index = this.#connection.indexOf(input, "inputs");
    return this.#connection.wasm.input(index, this.#connection.put(input.name, input.codec, value));
  }

  /** Makes a call. After the arguments come the target, the recipient and the group, as far as the RPC has them. */
  call<Args, R extends NonNullable<Route>>(rpc: CallType<Args, R>, args: NoInfer<Args>, ...to: Destination<R>): void {
    this.#call(rpc, args, to);
  }

  /** Makes a call that has a reply. It rejects with a {@link NetschemaError} if the call fails or times out. */
  request<Args, Reply, R extends NonNullable<Route>>(rpc: RequestType<Args, Reply, R>, args: NoInfer<Args>, ...to: Destination<R>): Promise<Reply> {
    return new Promise((resolve, reject) => this.#requests.set(this.#call(rpc, args, to), { resolve, reject }));
  }

  /** Predicts states of an object that this client owns, by running `step` on this client's inputs. */
  predict<States extends unknown[], Input>(
    id: NetId,
    states: readonly [...StateTypes<States>],
    input: InputType<Input>,
    step: StepFunction<NoInfer<States>, NoInfer<Input>>,
    options: PredictOptions = {},
  ): Predicted<States> {
    return new Predicted(this.#connection, id, states as StateTypes<States>, input, step as StepFunction<States, unknown>, options);
  }

  /** Makes an empty set of objects that one `step` predicts together. */
  predictSet<States extends unknown[], Input>(
    states: readonly [...StateTypes<States>],
    input: InputType<Input>,
    step: SetStepFunction<NoInfer<States>, NoInfer<Input>>,
    options: PredictOptions = {},
  ): PredictedSet<States> {
    return new PredictedSet(this.#connection, states as StateTypes<States>, input, step as SetStepFunction<States, unknown>, options);
  }

  /** Listens to the events of one type. */
  on<Type extends keyof ClientEventMap>(type: Type, listener: (event: ClientEvent<P, Type>) => unknown): Unsubscribe {
    return this.#listeners.add(type, listener);
  }

  /** Listens to the events of every type that {@link on} takes. */
  onAny(listener: (event: ClientEvent<P>) => unknown): Unsubscribe {
    return this.#listeners.add("any", listener);
  }

  /** Listens to the calls of an RPC. */
  onCall<Args>(rpc: CallType<Args>, listener: (call: Call<Args>) => unknown): Unsubscribe {
    return this.#listeners.add(`rpc ${this.#connection.indexOf(rpc, "rpcs")}`, listener);
  }

  /** Answers the requests of an RPC. If the handler throws, that is reported, and the request times out. */
  onRequest<Args, Reply>(rpc: RequestType<Args, Reply>, handler: (call: Call<Args>) => NoInfer<Reply> | Promise<NoInfer<Reply>>): Unsubscribe {
    const topic = `rpc ${this.#connection.indexOf(rpc, "rpcs")}`;
    if (this.#listeners.has(topic)) throw new NetschemaError("invalidArgument", `\`${rpc.name}\` already has a handler`);
    return this.#listeners.add(topic, ({ call, request }: { call: Call<Args>; request: bigint }) => {
      const send = (reply: Reply) => {
        // The request ended with the connection.
        if (this.status !== "connected") return;
        this.#connection.wasm.reply(request, rpc.index, this.#connection.put(rpc.name, rpc.reply, reply));
      };
      const reply = handler(call);
      if (reply instanceof Promise) reply.then(send).catch(reportError);
      else send(reply);
    });
  }

  /** Listens to the changes of a field with `notify`. */
  onChange<T, Field extends string, F extends Field & keyof T>(
    state: StateType<T, { notify: readonly Field[] }>,
    field: F,
    listener: (change: Change<T[F]>) => unknown,
  ): Unsubscribe {
    const index = fieldIndex(state, field, state.notify, "a field with `notify`");
    return this.#listeners.add(`field ${this.#connection.indexOf(state, "states")} ${index}`, listener);
  }

  /** Listens to the changes of the elements of a field with `notify_elements`. */
  onElementChange<T, Field extends string, F extends Field & keyof T>(
    state: StateType<T, { notifyElements: readonly Field[] }>,
    field: F,
    listener: (change: ElementChangeOf<T[F]>) => unknown,
  ): Unsubscribe {
    const index = fieldIndex(state, field, state.notifyElements, "a field with `notify_elements`");
    return this.#listeners.add(`field ${this.#connection.indexOf(state, "states")} ${index}`, listener);
  }

  #call(rpc: CallType | RequestType, args: unknown, to: readonly unknown[]): bigint {
    const index = this.#connection.indexOf(rpc, "rpcs");
    let [target, client, group] = [NO_OBJECT, 0, 0];
    rpc.route?.forEach((part, position) => {
      const value = to[position];
      if (part === "target") target = checkId(value);
      else if (part === "client") encode(part, clientCodec, addressView, 0, (client = value as ClientId));
      else encode(part, u32, addressView, 0, (group = value as number));
    });
    return this.#connection.wasm.call(index, target, client, group, this.#connection.put(rpc.name, rpc.codec, args));
  }

  #receive(): void {
    if (this.#isReceiving) throw new NetschemaError("busy", "a listener cannot call `receive`");
    this.#connection.wasm.receive();
    this.#isReceiving = true;
    try {
      for (let raw; (raw = this.#connection.pollEvent()); ) {
        if (raw.kind === Kind.connected) {
          // The other events wait, so that the caller of `connect` can add its listeners first.
          this.#id = raw.client;
          this.#onJoined();
          return;
        }
        this.#dispatch(raw);
      }
    } finally {
      this.#isReceiving = false;
    }
  }

  #dispatch(raw: RawEvent): void {
    const { protocol } = this.#connection;
    const rpc = protocol.rpcs[raw.index];
    if (raw.kind === Kind.call && rpc) {
      const call = callOf(rpc.codec, raw);
      this.#listeners.emit(`rpc ${raw.index}`, rpc.role === "request" ? { call, request: raw.request } : call);
    } else if (raw.kind === Kind.answered && rpc?.role === "request") {
      const request = this.#requests.get(raw.request);
      this.#requests.delete(raw.request);
      if (raw.code === 0) request?.resolve(raw.value.as(rpc.reply) as never);
      else request?.reject(errorOf(raw.code, raw.message.text()));
    } else if (raw.kind >= Kind.notify && raw.kind <= Kind.elementRemoved) {
      const [state, topic] = [protocol.states[raw.index], `field ${raw.index} ${raw.field}`];
      const codec = this.#listeners.has(topic) && state?.codec.parts.get(state.fields[raw.field] ?? "")?.[1];
      if (codec) this.#listeners.emit(topic, raw.kind === Kind.notify ? changeOf(codec, raw) : elementChangeOf(codec, raw));
    } else {
      const event = clientEventOf(protocol, raw);
      if (!event) return;
      if (event.type === "disconnected") this.#end(event.error);
      this.#listeners.emit(event.type, event);
      this.#listeners.emit("any", event);
    }
  }

  #end(cause: ConnectionError): void {
    this.#hasEnded = true;
    for (const { reject } of this.#requests.values()) reject(new NetschemaError("notConnected", cause.message, { cause }));
    this.#requests.clear();
  }
}

/** The index of a field, which must be one of `allowed`. */
function fieldIndex(state: StateType, field: string, allowed: readonly string[], noun: string): number {
  if (allowed.includes(field)) return state.fields.indexOf(field);
  throw new NetschemaError("invalidArgument", `\`${state.name}.${field}\` is not ${noun}`);
}
