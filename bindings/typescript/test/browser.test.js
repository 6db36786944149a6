// Runs the package in Chromium against the Rust conformance server. `.ci/web` sets CHROMIUM and SERVER to those programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { createServer } from "vite";

const LIMIT = { timeout: 60_000 };

const vite = await createServer({ root: import.meta.dirname, logLevel: "error", server: { host: "127.0.0.1", port: 0, hmr: false, watch: null } });
const url = (await vite.listen()).resolvedUrls?.local[0] ?? "";

async function startServer() {
  const child = spawn(process.env.SERVER ?? "", ["--compatible", "--seconds", "600"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  after(() => child.kill());
  /** @type {Record<string, string[]>} */
  const lines = {};
  for await (const line of createInterface(child.stdout)) {
    const [name = "", ...rest] = line.split(" ");
    if (name === "ready") break;
    lines[name] = rest;
  }
  const [[address = "", hash = ""] = [], [socket = ""] = []] = [lines.webtransport, lines.websocket];
  const transports = {
    WebTransport: { webTransport: `https://${address}`, certificateHashes: [hash] },
    WebSocket: { webSocket: `ws://${socket}` },
  };
  return { child, transports };
}

const { child, transports } = await startServer();
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "", args: ["--enable-precise-memory-info", "--js-flags=--expose-gc"] });
after(() => Promise.all([browser.close(), vite.close()]));
const page = await browser.newPage();
/** @type {string[]} */
const uncaught = [];
page.on("pageerror", (error) => uncaught.push(error.message));
await page.goto(url);
const names = await page.evaluate(() => window.tests.names);

for (const [transport, server] of Object.entries(transports)) {
  for (const name of names) {
    void test(`${transport}: ${name}`, LIMIT, async () => {
      await page.evaluate(({ name, server }) => window.tests.run(name, server), { name, server });
      assert.deepEqual(uncaught.splice(0), []);
    });
  }
}

void test("a wrong certificate is an error, unless there is a WebSocket to fall back to", LIMIT, async () => {
  const wrong = { ...transports.WebTransport, certificateHashes: ["0".repeat(64)] };
  assert.match(await page.evaluate((server) => window.tests.tryToJoin(server), wrong), /^transport: .*certificate has the given hash/);
  assert.equal(await page.evaluate((server) => window.tests.tryToJoin(server), { ...wrong, ...transports.WebSocket }), "WebSocket");
});

void test("a client goes on without frames and without the page's timers", LIMIT, async () => {
  const hidden = await browser.newPage();
  await hidden.goto(url);
  await hidden.evaluate(() => Object.assign(window, { requestAnimationFrame: () => 0, setInterval: () => 0, setTimeout: () => 0 }));
  assert.equal(await hidden.evaluate((server) => window.tests.tryToJoin(server), transports.WebTransport), "WebTransport");
  await hidden.close();
});

void test("a sampler leaves no garbage", LIMIT, async (context) => {
  const figures = await page.evaluate((server) => window.tests.measure(server, 2000), transports.WebTransport);
  context.diagnostic(`one frame of 2,001 objects: ${JSON.stringify(figures)}`);
  // The measurement itself allocates a little. The smallest object would be 12 bytes in each frame.
  assert.ok(figures.sampler.bytes < 12);
  assert.ok(figures.samples.bytes > 2000 * 12);
});

void test("a lost server is an error", LIMIT, async () => {
  const watch = (/** @type {object} */ server) => page.evaluateHandle((server) => window.tests.watch(server), { ...server, timeout: 3000, reconnect: false });
  const [datagrams, socket] = [await watch(transports.WebTransport), await watch(transports.WebSocket)];
  child.kill("SIGKILL");
  assert.match(await socket.evaluate((it) => it.end()), /^transport: .*the WebSocket connection to .* was lost/);
  assert.match(await datagrams.evaluate((it) => it.end()), /^(timedOut: .*the server does not answer|transport: .* was lost)/);
  assert.deepEqual(uncaught, []);
});
