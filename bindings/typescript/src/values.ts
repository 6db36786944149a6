// The types that a schema's built-in types become.

declare const brand: unique symbol;

/** The id of an object, which is the same on the server and on every client. Compare ids with `===`. */
export type NetId = bigint & { readonly [brand]: "NetId" };

/** The id of a client. */
export type ClientId = number & { readonly [brand]: "ClientId" };

/** The id of no object, and the default of a `ref` field. */
export const NO_OBJECT = 0n as NetId;

/** The id of no client, and the default of a `client` field. */
export const NO_CLIENT = 0 as ClientId;

/** A vector of two floats. */
export type Vec2 = [x: number, y: number];
/** A vector of three floats. */
export type Vec3 = [x: number, y: number, z: number];
/** A vector of four floats, or a quaternion. */
export type Vec4 = [x: number, y: number, z: number, w: number];
