// Prediction. The wasm module keeps the histories and rolls back, and calls the game's step.

import { encode } from "./codecs.js";
import { type Connection, Source, checkId, present } from "./connection.js";
import { NetschemaError } from "./errors.js";
import { memoryView } from "./module.js";
import type { InputType, ObjectState } from "./protocol.js";
import type { NetId } from "./values.js";
import { Prediction } from "./wasm/netschema.js";

/** The generated states whose values are the tuple `States`. */
export type StateTypes<States extends unknown[]> = { readonly [I in keyof States]: ObjectState<States[I]> };

/** One run of the game's step. */
export interface Step {
  /** The tick in which the server runs it. */
  tick: number;
  /** Whether this tick has been predicted before, so that its sounds and effects have been played. */
  isReplay: boolean;
}

/** One run of the step of a {@link PredictedSet}. */
export interface SetStep<States> extends Step {
  /** Predicts that the server spawns an object in this tick, and returns a provisional id. In a replay it does nothing. */
  spawn: (states: States) => NetId | undefined;
}

/** Advances the objects of a set by one tick, by changing their states in place. It cannot use the client. */
export type SetStepFunction<States, Input> = (objects: ReadonlyMap<NetId, States>, input: Input, step: SetStep<States>) => void;

/** Advances one object by one tick, by changing its states in place. It cannot use the client. */
export type StepFunction<States, Input> = (states: States, input: Input, step: Step) => void;

/** The settings of a prediction. */
export interface PredictOptions {
  /** The milliseconds over which `sample` fades out the error of a rollback. Default: 250. */
  smoothing?: number | undefined;
}

/** The server's state differed from the prediction. */
export interface Rollback {
  /** The tick in which it differed. */
  tick: number;
}

/** What the wasm module calls. `objects`, `records` and `input` are addresses. */
export interface Stepper {
  step(tick: number, isReplay: boolean, count: number, objects: number, records: number, input: number, spawn: (record: Uint8Array) => bigint): void;
}

/** Predicts objects that act on each other, whether or not this client owns them. They roll back together. */
export class PredictedSet<States extends unknown[]> {
  readonly #connection: Connection;
  readonly #prediction: Prediction;
  readonly #input: InputType;
  readonly #step: SetStepFunction<States, unknown>;
  /** Where each state lies in an object's record. */
  readonly #parts: { state: ObjectState; offset: number }[] = [];
  readonly #record: Uint8Array;
  readonly #recordView: DataView;
  #misfit: NetschemaError | undefined;

  /** @internal */
  constructor(connection: Connection, states: StateTypes<States>, input: InputType, step: SetStepFunction<States, unknown>, options: PredictOptions) {
    const indices = Uint32Array.from(states, (state) => connection.indexOf(state, "states"));
    this.#prediction = new Prediction(connection.wasm, indices, connection.indexOf(input, "inputs"), options.smoothing ?? 250);
    let size = 0;
    for (const state of states) {
      this.#parts.push({ state, offset: size });
      size += Math.ceil(state.codec.size / 8) * 8;
    }
    this.#record = new Uint8Array(size);
    this.#recordView = new DataView(this.#record.buffer);
    this.#connection = connection;
    this.#input = input;
    this.#step = step;
  }

  get #wasm(): Prediction {
    this.#connection.checkIdle();
    return this.#prediction;
  }

  /** Starts to predict an object. It leaves the set by itself once it has ended and is no longer shown. */
  add(id: NetId): void {
    this.#wasm.insert(checkId(id));
  }

  /** Stops predicting an object. */
  delete(id: NetId): void {
    this.#wasm.remove(checkId(id));
  }

  /** Whether an object is in the set, and so should not also be drawn from its samples. */
  has(id: NetId): boolean {
    return this.#wasm.contains(checkId(id));
  }

  /** The objects that have predictions, including those with provisional ids. */
  ids(): NetId[] {
    return Array.from(this.#wasm.objects()) as NetId[];
  }

  /** The tick of the newest predictions. */
  get tick(): number {
    return this.#wasm.tick();
  }

  /** The error, if a step of the last update left a state that does not fit. That state kept its value from before. */
  get error(): NetschemaError | undefined {
    return this.#misfit ?? (this.#wasm.error() as NetschemaError | undefined);
  }

  /** An object's states in the newest predicted tick. */
  get(id: NetId): States | undefined {
    return this.#read(id, Source.newest);
  }

  /** An object's states to draw in this frame. They are blended between the last two ticks. */
  sample(id: NetId): States | undefined {
    return this.#read(id, Source.sampled);
  }

  /** Predicts an object that the client asks for with a call. Use it after `update`, in the frame of that call. */
  spawn(states: States): NetId | undefined {
    return present(this.#wasm.spawn(this.#connection.wasm, this.#encode(states)) as NetId);
  }

  /**
   * Rolls back if the server's states differ from the predictions, and steps on to the newest input. Call it once a frame,
   * after `Client.input`. If a step throws, it changes nothing, and the first such exception is thrown from here.
   */
  update(): Rollback | undefined {
    const [prediction, connection] = [this.#wasm, this.#connection.wasm];
    const thrown: unknown[] = [];
    const stepper: Stepper = {
      step: (...parameters) => {
        try {
          this.#run(...parameters);
        } catch (error) {
          thrown.push(error);
        }
      },
    };
    this.#misfit = undefined;
    this.#connection.isStepping = true;
    try {
      const tick = prediction.update(connection, stepper);
      if (thrown.length > 0) throw thrown[0];
      return tick === undefined ? undefined : { tick };
    } finally {
      this.#connection.isStepping = false;
    }
  }

  #run(...[tick, isReplay, count, ids, records, input, spawn]: Parameters<Stepper["step"]>): void {
    const objects = new Map<NetId, States>();
    const size = this.#record.length;
    for (let index = 0; index < count; index++) {
      objects.set(memoryView().getBigUint64(ids + 8 * index, true) as NetId, this.#decode(records + index * size));
    }
    const values = [...objects.values()];
    this.#step(objects, this.#input.codec.read(memoryView(), input), {
      tick,
      isReplay,
      spawn: (states) => present(spawn(this.#encode(states)) as NetId),
    });
    values.forEach((states, index) => this.#store(states, records + index * size));
  }

  /** A state that does not fit keeps its value, as it does on a server whose write is refused. */
  #store(states: States, address: number): void {
    this.#parts.forEach(({ state: { name, codec }, offset }, index) => {
      try {
        encode(name, codec, this.#recordView, 0, states[index]);
        new Uint8Array(memoryView().buffer).set(this.#record.subarray(0, codec.size), address + offset);
      } catch (error) {
        if (!(error instanceof NetschemaError)) throw error;
        this.#misfit ??= error;
      }
    });
  }

  #encode(states: States): Uint8Array {
    this.#parts.forEach(({ state, offset }, index) => encode(state.name, state.codec, this.#recordView, offset, states[index]));
    return this.#record;
  }

  #decode(address: number): States {
    return this.#parts.map(({ state, offset }) => state.codec.read(memoryView(), address + offset)) as States;
  }

  #read(id: NetId, source: Source): States | undefined {
    const address = this.#wasm.read(this.#connection.wasm, checkId(id), source);
    return address === 0 ? undefined : this.#decode(address);
  }
}

/** Predicts one object while this client owns it. Otherwise it follows the server's updates, and runs no step. */
export class Predicted<States extends unknown[]> {
  /** The object. */
  readonly id: NetId;
  readonly #connection: Connection;
  readonly #states: StateTypes<States>;
  readonly #set: PredictedSet<States>;

  /** @internal */
  constructor(connection: Connection, id: NetId, states: StateTypes<States>, input: InputType, step: StepFunction<States, unknown>, options: PredictOptions) {
    this.id = checkId(id);
    this.#connection = connection;
    this.#states = states;
    const stepAll: SetStepFunction<States, unknown> = (objects, value, { tick, isReplay }) => {
      for (const object of objects.values()) step(object, value, { tick, isReplay });
    };
    this.#set = new PredictedSet(connection, states, input, stepAll, options);
  }

  /** The error, if a step of the last update left a state that does not fit. That state kept its value from before. */
  get error(): NetschemaError | undefined {
    return this.#set.error;
  }

  /** The states in the newest predicted tick. */
  get(): States | undefined {
    return this.#set.get(this.id) ?? this.#follow(Source.newest);
  }

  /** The states to draw in this frame. They are blended between the last two ticks. */
  sample(): States | undefined {
    return this.#set.sample(this.id) ?? this.#follow(Source.sampled);
  }

  /** Does what {@link PredictedSet.update} does. */
  update(): Rollback | undefined {
    const object = this.#connection.object(this.id);
    if (object?.isInView && object.owner === this.#connection.status().client) this.#set.add(this.id);
    else this.#set.delete(this.id);
    return this.#set.update();
  }

  #follow(source: Source): States | undefined {
    const states = this.#states.map((state) => this.#connection.read(state, this.id, source));
    return states.includes(undefined) ? undefined : (states as States);
  }
}
