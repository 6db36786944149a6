// Plays the wasm client in Chromium against a real server on loopback. Each test waits for a state, never for a time.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { chromium } from "playwright-core";

const wasm = readFileSync(`${process.env.PLAYER}/player_bg.wasm`);
const files = {
  "/": ["text/html", readFileSync(new URL("page.html", import.meta.url))],
  "/player.js": ["text/javascript", readFileSync(`${process.env.PLAYER}/player.js`)],
  "/player_bg.wasm": ["application/wasm", wasm],
};

// The browser treats this name as loopback, so a page from it has WebTransport, but the server does not know it.
const STRANGER = "stranger.localhost";

let browser, site;
before(async () => {
  site = createServer((request, response) => {
    const [type, body] = files[request.url] ?? ["text/plain", ""];
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
});
after(async () => {
  await browser.close();
  site.close();
});

/** Returns the first truthy result of `check`. */
async function until(check) {
  for (let attempt = 0; attempt < 1200; attempt += 1) {
    const result = await check();
    if (result) return result;
    await sleep(50);
  }
  assert.fail(`it never came about that ${check}`);
}

/** Starts a server. The result has its URLs, and its world as of the last tick. */
async function serve(t, { timeout = 30, seats = 0 } = {}) {
  const child = spawn(process.env.SERVER, [timeout, seats], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill());
  const server = { child };
  createInterface(child.stdout).on("line", (line) => Object.assign(server, JSON.parse(line)));
  await until(() => server.events);
  return server;
}

async function open(t, options, { host = "127.0.0.1", trustsAll = true, script } = {}) {
  const page = await browser.newPage({ ignoreHTTPSErrors: trustsAll, viewport: { width: 100, height: 100 } });
  const exceptions = [];
  page.on("pageerror", (error) => exceptions.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(exceptions, []);
  });
  if (script) await page.addInitScript(script);
  await page.goto(`http://${host}:${site.address().port}/`);
  await until(() => page.evaluate("'game' in window"));
  await page.evaluate((options) => game.start(options), options);
  return page;
}

const holds = (page, condition) => until(() => page.evaluate(condition));
const ending = (page) => holds(page, "game.events.find((event) => event.startsWith('disconnected'))");

/** Runs for a while and stops. The prediction must lead the server's state, and then agree with the server's world. */
async function play(page, server) {
  await holds(page, "game.player.predicted() >= 0");
  const start = await page.evaluate("game.isRunning = true, game.ahead = game.blended = 0, game.player.confirmed()");
  await holds(page, `game.player.confirmed() > ${start + 15} && game.ahead > 5 && game.blended > 5`);
  await page.evaluate("game.isRunning = false");
  await until(async () => {
    const [predicted, confirmed] = await page.evaluate("[game.player.predicted(), game.player.confirmed()]");
    return predicted === confirmed && server.runners.includes(confirmed);
  });
}

/** Waits until the page draws the world less than half a second behind the server. */
const isCurrent = (page, server) => until(async () => (await page.evaluate("game.player.shown()")) > server.comet - 15);

const routes = {
  WebTransport: ({ webTransport, hash }) => ({ webTransport, hash }),
  ws: ({ ws }) => ({ webSocket: ws }),
  wss: ({ wss }) => ({ webSocket: wss }),
};

test("the client has not grown beyond 295 KB gzipped", (t) => {
  const bytes = gzipSync(wasm, { level: 9 }).length;
  t.diagnostic(`${wasm.length} bytes, ${bytes} gzipped`);
  assert.ok(bytes <= 295_000);
});

for (const [name, route] of Object.entries(routes)) {
  test(`${name}: a player predicts, interpolates and leaves`, async (t) => {
    const server = await serve(t);
    const page = await open(t, route(server));
    await play(page, server);
    assert.equal(await page.evaluate("game.player.carrier()"), name.startsWith("ws") ? "WebSocket" : name);
    await page.evaluate("game.player.leave()");
    assert.equal(await until(() => server.events[0]), "left: the client left");
  });

  test(`${name}: each end hears when the other is dropped`, async (t) => {
    const server = await serve(t);
    const [leaver, stayer] = [await open(t, route(server)), await open(t, route(server))];
    await until(() => server.runners.length === 2);
    await leaver.evaluate("game.pace = 'none', game.player.free()");
    assert.equal(await until(() => server.events[0]), "left: the other end closed the connection");
    server.child.stdin.end();
    // The page goes on sending, so the system's news that the socket is gone can overtake the server's own close.
    assert.match(await ending(stayer), /the other end closed the connection|connection to .* was lost/);
  });
}

for (const name of ["WebTransport", "ws"]) {
  test(`${name}: a tab that runs once a second stays connected, and catches up`, async (t) => {
    const server = await serve(t);
    const page = await open(t, routes[name](server));
    await play(page, server);
    await page.evaluate("game.pace = 'seconds', game.frames = 0");
    await holds(page, "game.frames >= 4");
    await page.evaluate("game.pace = 'frames'");
    await isCurrent(page, server);
    await play(page, server);
    assert.deepEqual([await page.evaluate("game.events"), server.events], [["connected"], []]);
  });

  test(`${name}: a tab that is frozen for longer than the timeout returns to its seat`, async (t) => {
    const server = await serve(t, { timeout: 5, seats: 120 });
    const page = await open(t, routes[name](server));
    await play(page, server);
    // The debugger stops every callback of the page, as freezing does.
    const tools = await page.context().newCDPSession(page);
    await tools.send("Debugger.enable");
    await tools.send("Debugger.pause");
    assert.equal(await until(() => server.events[0]), "dropped: timed out");
    const dropped = server.comet;
    await until(() => server.comet > dropped + 120);
    await tools.send("Debugger.disable");
    await holds(page, "game.events.includes('reconnected')");
    await isCurrent(page, server);
    await play(page, server);
    assert.equal(server.runners.length, 1);
  });

  test(`${name}: a server that is killed is reported`, async (t) => {
    const server = await serve(t);
    const page = await open(t, routes[name](server));
    await holds(page, "game.player.predicted() >= 0");
    server.child.kill("SIGKILL");
    assert.match(await ending(page), /timed out|connection to .* was lost/);
  });
}

test("the browser takes the server's close of a session as orderly", async (t) => {
  const { webTransport, hash } = await serve(t, { timeout: 1 });
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  // This connection never joins, so the server closes it.
  const closed = page.evaluate(
    ([url, hash]) => {
      const serverCertificateHashes = [{ algorithm: "sha-256", value: Uint8Array.from(hash) }];
      return new WebTransport(url, { serverCertificateHashes }).closed;
    },
    [webTransport, hash],
  );
  assert.deepEqual(await closed, { closeCode: 0, reason: "" });
});

test("a refused join gives the server's reason", async (t) => {
  const page = await open(t, { ...routes.WebTransport(await serve(t)), credentials: "forged" });
  assert.equal(await ending(page), "disconnected: refused: no ticket");
});

test("a wrong certificate is named for each transport", async (t) => {
  const { webTransport, wss } = await serve(t);
  const page = await open(t, { webTransport, hash: Array(32).fill(7), webSocket: wss }, { trustsAll: false });
  assert.match(await ending(page), /WebTransport to .* has the given hash.*WebSocket to .* trusts its certificate/);
});

test("a page from another origin is refused by both transports", async (t) => {
  const server = await serve(t);
  const page = await open(t, { ...routes.WebTransport(server), webSocket: server.ws }, { host: STRANGER });
  assert.match(await ending(page), /WebTransport to .* page's origin.*WebSocket to .* page's origin/);
  assert.deepEqual(server.runners, []);
});

test("WebSocket takes over if WebTransport is missing, fails or gets no answer", async (t) => {
  const server = await serve(t);
  const silent = createSocket("udp4");
  await once(silent.bind(0, "127.0.0.1"), "listening");
  t.after(() => silent.close());
  const both = { ...routes.WebTransport(server), webSocket: server.ws };
  for (const [options, setting] of [
    [both, { script: "delete window.WebTransport" }],
    [{ ...both, hash: Array(32).fill(7) }, { trustsAll: false }],
    [{ ...both, webTransport: `https://127.0.0.1:${silent.address().port}` }, {}],
  ]) {
    const page = await open(t, options, setting);
    await holds(page, "game.events.includes('connected')");
    assert.equal(await page.evaluate("game.player.carrier()"), "WebSocket");
  }
});

test("options that cannot work fail at once", async (t) => {
  await assert.rejects(open(t, {}), /no server was named/);
  await assert.rejects(open(t, { webTransport: "nonsense", webSocket: "ftp://127.0.0.1" }), /WebTransport to .*WebSocket to /);
});
