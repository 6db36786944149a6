// Loads the wasm module, and reads its memory.

import { NetschemaError } from "./errors.js";
import instantiate from "./wasm/netschema.js";

/** Where the wasm module comes from. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

let loading: Promise<void> | undefined;
let memory: WebAssembly.Memory | undefined;
let bytes = new Uint8Array(0);
let view = new DataView(bytes.buffer);

/**
 * Loads the wasm module, once. `connect` calls this, so call it yourself only to load the module early, or from another
 * place than the one where your bundler has put it.
 */
export function init(source?: WasmSource): Promise<void> {
  loading ??= instantiate(source === undefined ? undefined : { module_or_path: source }).then(
    (exports) => {
      memory = exports.memory;
    },
    (cause: unknown) => {
      loading = undefined;
      const advice = "if the bundler has moved it, pass its URL to `init`";
      throw new NetschemaError("transport", `netschema's wasm module could not be loaded (${String(cause)}); ${advice}`, { cause });
    },
  );
  return loading;
}

/** The module's memory. Any call of the module may grow it, which empties the earlier views. */
export function memoryView(): DataView {
  if (bytes.length === 0 && memory) {
    bytes = new Uint8Array(memory.buffer);
    view = new DataView(memory.buffer);
  }
  return view;
}

/** Reads the words of 8 bytes that the module has written, in their order. */
export class Words {
  readonly #view = memoryView();
  #at: number;

  constructor(address: number) {
    this.#at = address - 8;
  }

  number(): number {
    return this.#view.getFloat64((this.#at += 8), true);
  }

  boolean(): boolean {
    return this.number() !== 0;
  }

  bigint(): bigint {
    return this.#view.getBigUint64((this.#at += 8), true);
  }

  /** A time in ticks, which is negative while its clock is not running. */
  time(): number | undefined {
    const ticks = this.number();
    return ticks < 0 ? undefined : ticks;
  }
}
