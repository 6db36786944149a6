// What `browser.test.js` can have the page do.

import { type ConnectOptions, ConnectionError, connect } from "netschema";

import { cases, sampling } from "./cases.ts";
import { Conformance } from "./generated/conformance.ts";
import { join, next } from "./session.ts";

const tests = {
  names: Object.keys(cases),

  async run(name: string, server: ConnectOptions) {
    const session = await join(server);
    try {
      await cases[name]?.(session);
    } finally {
      await session.client.disconnect();
    }
  },

  /** The transport that a client gets, or why it gets none. */
  async tryToJoin(server: ConnectOptions) {
    try {
      const client = await connect(Conformance, server);
      await client.disconnect();
      return client.transport;
    } catch (error) {
      if (error instanceof ConnectionError) return `${error.reason}: ${error.message}`;
      throw error;
    }
  },

  /** Joins, and returns what waits for the connection's end. */
  async watch(server: ConnectOptions) {
    const ended = next((await join(server)).client, "disconnected");
    return { end: async () => ended.then(({ error }) => `${error.reason}: ${error.message}`) };
  },

  /** The growth of the heap and the time, for one frame of each way to sample. */
  async measure(server: ConnectOptions, count: number) {
    const session = await join(server);
    const { sampler, samples } = await sampling(session, count);
    const { gc, performance } = globalThis as unknown as { gc: () => void; performance: Performance & { memory: { usedJSHeapSize: number } } };
    const measure = (frame: () => number, frames: number) => {
      for (let warm = 0; warm < frames; warm++) frame();
      gc();
      const [bytes, start] = [performance.memory.usedJSHeapSize, performance.now()];
      for (let index = 0; index < frames; index++) frame();
      return { milliseconds: (performance.now() - start) / frames, bytes: (performance.memory.usedJSHeapSize - bytes) / frames };
    };
    const figures = { sampler: measure(sampler, 1500), samples: measure(samples, 2) };
    session.perform({ type: "Props", value: 0 });
    await session.client.disconnect();
    return figures;
  },
};

declare global {
  interface Window {
    tests: typeof tests;
  }
}
window.tests = tests;
