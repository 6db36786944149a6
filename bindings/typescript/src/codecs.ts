// Reads and writes values in the plain format. Generated code supplies every size and offset.
//
// A write checks only what the bytes could not hold, such as 300 in a `u8`. The wasm module checks the schema's ranges.

import { NetschemaError } from "./errors.js";
import type { ClientId, NetId, Vec2, Vec3, Vec4 } from "./values.js";

/** How a sampler reads one number. */
export const Scalar = { U8: 0, I8: 1, U16: 2, I16: 3, U32: 4, I32: 5, F32: 6, F64: 7, Ticks: 8, Seconds: 9 } as const;
export type Scalar = (typeof Scalar)[keyof typeof Scalar];

export interface Codec<T> {
  readonly size: number;
  read(view: DataView, at: number): T;
  write(view: DataView, at: number, value: T): void;
  /** The type and the number of its numbers, if it is a number or an array of them. */
  readonly numbers?: { scalar: Scalar; count: number };
  /** The elements of a collection, or the values of a map. */
  readonly element?: Codec<unknown>;
  /** The keys of a map, or the elements of a set. */
  readonly key?: Codec<unknown>;
}

/** A value that does not fit. The path grows as the exception leaves each enclosing value. */
class Misfit extends Error {
  path = "";
}

function misfit(value: unknown, expected: string): never {
  const text = typeof value === "bigint" ? `${value}n` : typeof value === "string" ? JSON.stringify(value) : undefined;
  const other = Array.isArray(value) ? `an array of ${value.length}` : isObject(value) ? "an object" : undefined;
  throw new Misfit(`expected ${expected}, and found ${text ?? other ?? String(value)}`);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function writePart(codec: Codec<unknown>, view: DataView, at: number, value: unknown, key: string | number): void {
  try {
    codec.write(view, at, value);
  } catch (error) {
    if (error instanceof Misfit) error.path = (typeof key === "number" ? `[${key}]` : `.${key}`) + error.path;
    throw error;
  }
}

/** Writes a whole value. An error names the field that does not fit. */
export function encode<T>(name: string, codec: Codec<T>, view: DataView, at: number, value: T): void {
  try {
    codec.write(view, at, value);
  } catch (error) {
    throw error instanceof Misfit ? new NetschemaError("invalidValue", `\`${name}${error.path}\`: ${error.message}`) : error;
  }
}

type Read<T> = Codec<T>["read"];
type Write<T> = Codec<T>["write"];

function integer(scalar: Scalar, size: number, isSigned: boolean, read: Read<number>, write: Write<number>): Codec<number> {
  const min = isSigned ? -(2 ** (8 * size - 1)) : 0;
  const max = Math.min(min + 2 ** (8 * size) - 1, Number.MAX_SAFE_INTEGER);
  return {
    size,
    numbers: { scalar, count: 1 },
    read,
    write(view, at, value) {
      if (!Number.isInteger(value) || value < min || value > max) misfit(value, `an integer from ${min} to ${max}`);
      write(view, at, value);
    },
  };
}

function big(min: bigint, read: Read<bigint>): Codec<bigint> {
  const max = min + 2n ** 64n - 1n;
  return {
    size: 8,
    read,
    write(view, at, value: unknown) {
      if (typeof value !== "bigint" || value < min || value > max) misfit(value, `a bigint from ${min} to ${max}`);
      view.setBigUint64(at, value, true);
    },
  };
}

function float(scalar: Scalar, size: number, read: Read<number>, write: Write<number>): Codec<number> {
  return {
    size,
    numbers: { scalar, count: 1 },
    read,
    write(view, at, value: unknown) {
      if (typeof value !== "number") misfit(value, "a number");
      write(view, at, value);
    },
  };
}

export const bool: Codec<boolean> = {
  size: 1,
  numbers: { scalar: Scalar.U8, count: 1 },
  read: (view, at) => view.getUint8(at) !== 0,
  write(view, at, value: unknown) {
    if (typeof value !== "boolean") misfit(value, "true or false");
    view.setUint8(at, Number(value));
  },
};

export const u8 = integer(Scalar.U8, 1, false, (v, at) => v.getUint8(at), (v, at, n) => v.setUint8(at, n));
export const i8 = integer(Scalar.I8, 1, true, (v, at) => v.getInt8(at), (v, at, n) => v.setInt8(at, n));
export const u16 = integer(Scalar.U16, 2, false, (v, at) => v.getUint16(at, true), (v, at, n) => v.setUint16(at, n, true));
export const i16 = integer(Scalar.I16, 2, true, (v, at) => v.getInt16(at, true), (v, at, n) => v.setInt16(at, n, true));
export const u32 = integer(Scalar.U32, 4, false, (v, at) => v.getUint32(at, true), (v, at, n) => v.setUint32(at, n, true));
export const i32 = integer(Scalar.I32, 4, true, (v, at) => v.getInt32(at, true), (v, at, n) => v.setInt32(at, n, true));
export const u64 = big(0n, (v, at) => v.getBigUint64(at, true));
export const i64 = big(-(2n ** 63n), (v, at) => v.getBigInt64(at, true));
export const f32 = float(Scalar.F32, 4, (v, at) => v.getFloat32(at, true), (v, at, n) => v.setFloat32(at, n, true));
export const f64 = float(Scalar.F64, 8, (v, at) => v.getFloat64(at, true), (v, at, n) => v.setFloat64(at, n, true));
export const ref = u64 as Codec<NetId>;
export const client = u32 as Codec<ClientId>;
export const tick = integer(Scalar.Ticks, 8, false, readU64, (v, at, n) => v.setBigUint64(at, BigInt(n), true));

/** A duration. */
export const seconds = float(Scalar.Seconds, 8, (view, at) => readU64(view, at) / 1e9, (view, at, value) => {
  const nanoseconds = Math.round(value * 1e9);
  if (!(nanoseconds >= 0 && nanoseconds <= 2 ** 64)) misfit(value, "a duration of 0 seconds to 584 years");
  // The longest duration is read as 2 ** 64, which is the nearest number.
  view.setBigUint64(at, BigInt(nanoseconds) - BigInt(nanoseconds === 2 ** 64), true);
});

export function readU64(view: DataView, at: number): number {
  return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;
}

const encoder = new TextEncoder();
// A leading byte order mark is part of the game's text.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function readText(view: DataView, at: number, length: number): string {
  return decoder.decode(new Uint8Array(view.buffer, at, length));
}

function writeLength(view: DataView, at: number, length: number, max: number): void {
  if (length > max) throw new Misfit(`its length is ${length}, which is over its \`max\` of ${max}`);
  view.setUint32(at, length, true);
}

export function text(size: number, max: number): Codec<string> {
  return {
    size,
    read: (view, at) => readText(view, at + 4, view.getUint32(at, true)),
    write(view, at, value: unknown) {
      if (typeof value !== "string") misfit(value, "a string");
      const { read, written } = encoder.encodeInto(value, new Uint8Array(view.buffer, at + 4, max));
      writeLength(view, at, read < value.length ? encoder.encode(value).length : written, max);
    },
  };
}

export function bytes(size: number, max: number): Codec<Uint8Array> {
  return {
    size,
    element: u8,
    read: (view, at) => new Uint8Array(view.buffer, at + 4, view.getUint32(at, true)).slice(),
    write(view, at, value: unknown) {
      if (!(value instanceof Uint8Array)) misfit(value, "a Uint8Array");
      writeLength(view, at, value.length, max);
      new Uint8Array(view.buffer).set(value, at + 4);
    },
  };
}

export function option<T>(size: number, offset: number, inner: Codec<T>): Codec<T | null> {
  return {
    size,
    read: (view, at) => (view.getUint8(at) === 0 ? null : inner.read(view, at + offset)),
    write(view, at, value) {
      view.setUint8(at, Number(value !== null));
      if (value !== null) inner.write(view, at + offset, value);
    },
  };
}

/** Wraps an option that is inside another, so that `Some(None)` differs from `None`. */
export function some<T>(inner: Codec<T>): Codec<{ some: T }> {
  return struct(inner.size, { some: [0, inner] });
}

function readElements<T>(view: DataView, at: number, length: number, element: Codec<T>, stride = element.size): T[] {
  const elements: T[] = [];
  for (let index = 0; index < length; index++) elements.push(element.read(view, at + index * stride));
  return elements;
}

function writeElements(view: DataView, at: number, elements: Iterable<unknown>, element: Codec<unknown>, stride = element.size): void {
  let index = 0;
  for (const value of elements) writePart(element, view, at + index * stride, value, index++);
}

export function array<T>(size: number, length: number, element: Codec<T>): Codec<T[]> {
  return {
    size,
    element,
    ...(element.numbers && { numbers: { ...element.numbers, count: element.numbers.count * length } }),
    read: (view, at) => readElements(view, at, length, element),
    write(view, at, value) {
      if (!Array.isArray(value) || value.length !== length) misfit(value, `an array of ${length}`);
      writeElements(view, at, value, element);
    },
  };
}

export const vec2 = array(8, 2, f32) as Codec<Vec2>;
export const vec3 = array(12, 3, f32) as Codec<Vec3>;
export const vec4 = array(16, 4, f32) as Codec<Vec4>;

export function list<T>(size: number, offset: number, max: number, element: Codec<T>): Codec<T[]> {
  return {
    size,
    element,
    read: (view, at) => readElements(view, at + offset, view.getUint32(at, true), element),
    write(view, at, value) {
      if (!Array.isArray(value)) misfit(value, "an array");
      writeLength(view, at, value.length, max);
      writeElements(view, at + offset, value, element);
    },
  };
}

export function set<T>(size: number, offset: number, max: number, key: Codec<T>): Codec<Set<T>> {
  return {
    size,
    key,
    read: (view, at) => new Set(readElements(view, at + offset, view.getUint32(at, true), key)),
    write(view, at, value: unknown) {
      if (!(value instanceof Set)) misfit(value, "a Set");
      writeLength(view, at, value.size, max);
      writeElements(view, at + offset, value, key);
    },
  };
}

/** A part of a struct, a tuple or a map's entry. */
export type Part<T> = readonly [offset: number, codec: Codec<T>];

export function map<K, V>(size: number, offset: number, max: number, stride: number, key: Codec<K>, value: Part<V>): Codec<Map<K, V>> {
  const entry = tuple<[K, V]>(stride, [[0, key], value]);
  return {
    size,
    key,
    element: value[1],
    read: (view, at) => new Map(readElements(view, at + offset, view.getUint32(at, true), entry)),
    write(view, at, entries: unknown) {
      if (!(entries instanceof Map)) misfit(entries, "a Map");
      writeLength(view, at, entries.size, max);
      writeElements(view, at + offset, entries, entry);
    },
  };
}

export type Parts<T> = { readonly [K in keyof T]: Part<T[K]> };

/** The codec of a struct or a tuple. */
export interface RecordCodec<T> extends Codec<T> {
  readonly parts: ReadonlyMap<string, Part<unknown>>;
}

export function tuple<T extends unknown[]>(size: number, parts: Parts<T>): RecordCodec<T> {
  const all = parts as readonly Part<unknown>[];
  return {
    size,
    parts: new Map(Object.entries(all)),
    read: (view, at) => all.map(([offset, codec]) => codec.read(view, at + offset)) as T,
    write(view, at, value) {
      if (!Array.isArray(value) || value.length !== all.length) misfit(value, `an array of ${all.length}`);
      all.forEach(([offset, codec], index) => writePart(codec, view, at + offset, value[index], index));
    },
  };
}

export function struct<T>(size: number, parts: Parts<T>): RecordCodec<T> {
  const entries = Object.entries<Part<unknown>>(parts);
  const fields = entries.map(([name, [offset, codec]]) => ({ name, offset, codec }));
  return {
    size,
    parts: new Map(entries),
    read(view, at) {
      const value: Record<string, unknown> = {};
      for (const { name, offset, codec } of fields) value[name] = codec.read(view, at + offset);
      return value as T;
    },
    write(view, at, value: unknown) {
      if (!isObject(value)) misfit(value, "an object");
      for (const { name, offset, codec } of fields) writePart(codec, view, at + offset, value[name], name);
    },
  };
}

/** `bits` has the position of each flag. */
export function flags<T>(size: number, bits: Record<keyof T, number>): Codec<T> {
  const entries = Object.entries<number>(bits);
  return {
    size,
    read(view, at) {
      const value: Record<string, boolean> = {};
      for (const [name, bit] of entries) value[name] = (view.getUint8(at + (bit >> 3)) & (1 << (bit & 7))) !== 0;
      return value as T;
    },
    write(view, at, value: unknown) {
      if (!isObject(value)) misfit(value, "an object of flags");
      const bytes = new Uint8Array(view.buffer, at, size).fill(0);
      for (const [name, bit] of entries) {
        const flag = value[name];
        if (typeof flag !== "boolean") misfit(flag, `true or false for \`${name}\``);
        bytes[bit >> 3] = (bytes[bit >> 3] ?? 0) | (Number(flag) << (bit & 7));
      }
    },
  };
}

/** An enum without fields. `tags` has the number of each variant. */
export function names<T extends string>(size: number, tags: Record<T, number>): Codec<T> {
  const byName = new Map(Object.entries<number>(tags));
  const byTag = new Map([...byName].map(([name, tag]) => [tag, name]));
  return {
    size,
    read: (view, at) => byTag.get(view.getInt32(at, true)) as T,
    write(view, at, value) {
      view.setInt32(at, byName.get(value) ?? misfit(value, `one of ${[...byName.keys()].join(", ")}`), true);
    },
  };
}

type Variants<T extends { type: string }> = { [V in T as V["type"]]: readonly [tag: number, parts: Parts<Omit<V, "type">>] };

/** An enum with fields. */
export function union<T extends { type: string }>(size: number, variants: Variants<T>): Codec<T> {
  const entries = Object.entries(variants as Record<string, readonly [number, Record<string, Part<unknown>>]>);
  const tags = names(4, Object.fromEntries(entries.map(([name, [tag]]) => [name, tag])));
  const codecs = new Map(entries.map(([name, [, parts]]) => [name, struct<object>(size, { type: [0, tags], ...parts })]));
  return {
    size,
    read: (view, at) => codecs.get(tags.read(view, at))?.read(view, at) as T,
    write(view, at, value) {
      if (!isObject(value)) misfit(value, "an object with a `type`");
      writePart(tags, view, at, value.type, "type");
      codecs.get(value.type)?.write(view, at, value);
    },
  };
}
