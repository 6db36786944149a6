// The package's exceptions.

/** By the numbers of `ErrorCode` in the language-neutral client. A code that cannot arise in a page has no name. */
const ERROR_CODES = [
  undefined, undefined, undefined, "staleHandle", "bufferSize", "invalidValue", "invalidArgument", "invalidSchema",
  "invalidValue", "transport", "busy", "internal", "notConnected", "noSuchObject", "notAllowed", "queueFull", "wrongTarget",
  "noRecipient", "refused", "overRate", "outOfView", "expired", "timedOut", "wrongKind", "unknownCall", "badReply",
] as const;

/** By the numbers of `DisconnectCode`. */
const DISCONNECT_REASONS = [
  "left", "kicked", "refused", "full", "notAccepting", "shutDown", "replaced", "noSeat", "timedOut", "clientNotPolling",
  "serverNotPolling", "mismatch", "wireVersion", "violation", "closed", "edge", "transport",
] as const;

/** The kind of a {@link NetschemaError}. */
export type ErrorCode = NonNullable<(typeof ERROR_CODES)[number]>;

/** The kind of a {@link ConnectionError}. */
export type DisconnectReason = (typeof DISCONNECT_REASONS)[number];

/** A value, a write, a call or an argument was not accepted. The client can go on. */
export class NetschemaError extends Error {
  override readonly name = "NetschemaError";
  /** The kind of failure. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The connection could not be made, or has ended. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  /** Why. */
  readonly reason: DisconnectReason;

  constructor(reason: DisconnectReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The wasm module imports this function. */
export function errorOf(code: number, message: string): NetschemaError {
  return new NetschemaError(ERROR_CODES[code] ?? "internal", message);
}

export function connectionErrorOf(code: number, message: string): ConnectionError {
  const reason = DISCONNECT_REASONS[code] ?? "closed";
  // The runtime's text is for both ends, and does not say who was silent.
  return new ConnectionError(reason, reason === "timedOut" ? `${message}: the server does not answer` : message);
}
