// The options of `connect`.

import { NetschemaError } from "./errors.js";

/** Where the server is, and how to join it. At least one URL is needed. Times are in milliseconds. */
export interface ConnectOptions {
  /** The `https://` URL of the server's WebTransport port, which is tried first. */
  webTransport?: string | undefined;
  /** The `wss://` or `ws://` URL of the server's WebSocket port, which is used if WebTransport is missing or fails. */
  webSocket?: string | undefined;
  /** Has WebTransport trust the certificates with these SHA-256 hashes, each in hexadecimal, in place of the browser's authorities. */
  certificateHashes?: readonly string[] | undefined;
  /** What the server's game sees when it decides whether to accept this client, such as a login ticket. */
  credentials?: string | Uint8Array | undefined;
  /** Returns to the seat of an earlier client's `seatToken`, as after a reload of the page. */
  seatToken?: string | undefined;
  /** Whether to return to the seat after a lost connection, if the server keeps seats. Default: true. */
  reconnect?: boolean | undefined;
  /** How long the server may stay silent. Default: 10,000. */
  timeout?: number | undefined;
  /** How long a request without a `timeout` in the schema waits for its reply. Default: 10,000. */
  requestTimeout?: number | undefined;
  /** How many updates may be lost in a row without a pause in what is shown, up to 30. Each adds a tick of delay. Default: 1. */
  renderMargin?: number | undefined;
  /** Gives up the attempt. It has no effect once the client has joined. */
  signal?: AbortSignal | undefined;
}

/** What the wasm module reads. */
export interface CheckedOptions extends Omit<ConnectOptions, "certificateHashes" | "credentials" | "seatToken"> {
  certificateHashes: Uint8Array;
  credentials: Uint8Array;
  seatToken: Uint8Array | undefined;
  reconnect: boolean;
}

export function checkOptions(options: ConnectOptions): CheckedOptions {
  const { certificateHashes = [], credentials = "", seatToken, reconnect = true } = options;
  for (const name of ["webTransport", "webSocket"] as const) {
    if (options[name] !== undefined && typeof options[name] !== "string") throw invalid(name, "a URL in a string");
  }
  if (options.webTransport === undefined && options.webSocket === undefined) {
    throw new NetschemaError("invalidArgument", "no server was named; give `webTransport`, `webSocket` or both");
  }
  if (!Array.isArray(certificateHashes)) throw invalid("certificateHashes", "an array");
  if (typeof credentials !== "string" && !(credentials instanceof Uint8Array)) throw invalid("credentials", "a string or a Uint8Array");
  return {
    ...options,
    certificateHashes: Uint8Array.from(certificateHashes.flatMap((hash) => fromHex("certificateHashes", hash, 32))),
    credentials: typeof credentials === "string" ? new TextEncoder().encode(credentials) : credentials,
    seatToken: seatToken === undefined ? undefined : Uint8Array.from(fromHex("seatToken", seatToken, 16)),
    reconnect,
  };
}

function invalid(name: string, expected: string): NetschemaError {
  return new NetschemaError("invalidArgument", `\`${name}\` takes ${expected}`);
}

function fromHex(name: string, text: unknown, length: number): number[] {
  if (typeof text !== "string" || text.length !== 2 * length || /[^0-9a-f]/i.test(text)) {
    throw invalid(name, `${2 * length} hexadecimal digits`);
  }
  return Array.from({ length }, (_, index) => parseInt(text.slice(2 * index, 2 * index + 2), 16));
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
