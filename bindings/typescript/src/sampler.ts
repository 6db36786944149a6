// Samples many objects into a typed array.

import { Scalar, readU64 } from "./codecs.js";
import { type Connection, Source } from "./connection.js";
import { NetschemaError } from "./errors.js";
import { memoryView } from "./module.js";
import type { ObjectState } from "./protocol.js";
import type { NetId } from "./values.js";

type Numeric = number | boolean | readonly Numeric[];

/** The fields of `T` that are numbers, booleans, vectors or arrays. A `list` has no fixed length, and cannot be sampled. */
export type NumericField<T> = T extends readonly unknown[] ? never : { [K in keyof T & string]: T[K] extends Numeric ? K : never }[keyof T & string];

/** The arrays that a sampler can fill. */
export type FloatArray = Float32Array | Float64Array;

/** The bytes of each {@link Scalar}. */
const SIZES = [1, 1, 2, 2, 4, 4, 4, 8, 8, 8] as const;

/** The chosen fields of every object that is shown, side by side in one array. It allocates only when the objects change. */
export class Sampler<Values extends FloatArray = Float32Array> {
  /** How many numbers each object has. */
  readonly stride: number;
  readonly #connection: Connection;
  readonly #state: ObjectState;
  readonly #allocate: new (length: number) => Values;
  readonly #columns: { offset: number; scalar: Scalar }[] = [];
  readonly #ids: NetId[] = [];
  /** The two halves of each id, since reading a bigint would allocate it. */
  #halves = new Int32Array(0);
  #values: Values;

  /** @internal */
  constructor(connection: Connection, state: ObjectState, fields: readonly string[], allocate: new (length: number) => Values) {
    connection.indexOf(state, "states");
    for (const field of fields) {
      const [offset = 0, codec] = state.codec.parts.get(field) ?? [];
      if (!codec?.numbers) {
        throw new NetschemaError("invalidArgument", `\`${state.name}.${field}\` is not a number, a vector or an array of numbers`);
      }
      const { scalar, count } = codec.numbers;
      for (let index = 0; index < count; index++) this.#columns.push({ offset: offset + index * SIZES[scalar], scalar });
    }
    this.stride = this.#columns.length;
    this.#connection = connection;
    this.#state = state;
    this.#allocate = allocate;
    this.#values = new allocate(0);
  }

  /** The objects of the last update, in no particular order. */
  get ids(): readonly NetId[] {
    return this.#ids;
  }

  /** The numbers of the object `ids[i]` start at `i * stride`. An update replaces the array when it needs a longer one. */
  get values(): Values {
    return this.#values;
  }

  /** Samples every object that is shown and has the state, and returns their number. */
  update(): number {
    const { wasm } = this.#connection;
    const count = this.#connection.fetchAll(this.#state, Source.sampled);
    if (2 * count > this.#halves.length) {
      const room = Math.max(count, this.#halves.length);
      this.#halves = new Int32Array(2 * room);
      this.#values = new this.#allocate(room * this.stride);
    }
    this.#copyIds(wasm.objectsAddress(), count);
    const first = wasm.valuesAddress();
    for (let column = 0; column < this.stride; column++) this.#copyColumn(column, first, count);
    return count;
  }

  #copyIds(address: number, count: number): void {
    const view = memoryView();
    const halves = this.#halves;
    if (this.#ids.length > count) this.#ids.length = count;
    for (let index = 0, at = address; index < count; index++, at += 8) {
      const low = view.getInt32(at, true);
      const high = view.getInt32(at + 4, true);
      if (index < this.#ids.length && halves[2 * index] === low && halves[2 * index + 1] === high) continue;
      halves[2 * index] = low;
      halves[2 * index + 1] = high;
      this.#ids[index] = view.getBigUint64(at, true) as NetId;
    }
  }

  #copyColumn(column: number, first: number, count: number): void {
    const source = this.#columns[column];
    if (!source) return;
    const view = memoryView();
    const values = this.#values;
    const size = this.#state.codec.size;
    // Each case stores its own result, since a float that is returned from a function may be allocated.
    for (let to = column, at = first + source.offset; to < count * this.stride; to += this.stride, at += size) {
      switch (source.scalar) {
        case Scalar.F32: values[to] = view.getFloat32(at, true); break;
        case Scalar.F64: values[to] = view.getFloat64(at, true); break;
        case Scalar.U8: values[to] = view.getUint8(at); break;
        case Scalar.I8: values[to] = view.getInt8(at); break;
        case Scalar.U16: values[to] = view.getUint16(at, true); break;
        case Scalar.I16: values[to] = view.getInt16(at, true); break;
        case Scalar.U32: values[to] = view.getUint32(at, true); break;
        case Scalar.I32: values[to] = view.getInt32(at, true); break;
        case Scalar.Ticks: values[to] = readU64(view, at); break;
        case Scalar.Seconds: values[to] = readU64(view, at) / 1e9; break;
      }
    }
  }
}
