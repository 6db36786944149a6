// The package's public API.

export { type Client, connect } from "./client.js";
export type { ObjectInfo, Stats } from "./connection.js";
export { ConnectionError, type DisconnectReason, type ErrorCode, NetschemaError } from "./errors.js";
export type { Call, Change, ClientEvent, ClientEventMap, ElementChange, ElementChangeOf, ObjectEvent } from "./events.js";
export type { Unsubscribe } from "./listeners.js";
export { type WasmSource, init } from "./module.js";
export type { ConnectOptions } from "./options.js";
export type { PredictOptions, Predicted, PredictedSet, Rollback, SetStep, SetStepFunction, StateTypes, Step, StepFunction } from "./prediction.js";
export type { CallType, Destination, InputType, KindOf, ObjectState, Protocol, RequestType, Route, RpcType, StateType } from "./protocol.js";
export type { FloatArray, NumericField, Sampler } from "./sampler.js";
export { type ClientId, NO_CLIENT, NO_OBJECT, type NetId, type Vec2, type Vec3, type Vec4 } from "./values.js";
