// Plays the built page in Chromium, as a person would. `.ci/web` sets CHROMIUM and ARENA to those programs.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { createServer } from "vite";

import { serve } from "../serve.js";

const LIMIT = { timeout: 120_000 };
const BOTS = 6;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "" });
after(() => browser.close());

/** @typedef {import("playwright-core").Page} Page */

/**
 * Starts a match and opens its page.
 * @param {import("node:test").TestContext} context
 * @param {number} seconds
 */
async function open(context, seconds) {
  /** @type {string[]} */
  const printed = [];
  /** @type {string[]} */
  const uncaught = [];
  const page = await browser.newPage({ viewport: { width: 640, height: 480 } });
  page.on("pageerror", (error) => uncaught.push(error.message));
  const { url = "", arena, exited } = await serve(["--seconds", String(seconds), "--bots", String(BOTS)], (line) => printed.push(line));
  context.after(async () => {
    arena.kill();
    await Promise.all([exited, page.close()]);
    assert.deepEqual(uncaught, []);
  });
  await page.goto(url);
  return { page, arena, exited, printed };
}

/** @type {(page: Page, transport: string, name?: string) => Promise<void>} */
async function join(page, transport, name = "Chromium") {
  await page.getByLabel("Name").fill(name);
  await page.selectOption("#choice", { label: transport });
  await page.getByRole("button", { name: "Join" }).click();
}

/** @type {(page: Page, id: string) => Promise<number>} The first number of one of the page's figures. */
const figure = async (page, id) => parseFloat((await page.locator(id, { hasText: /\d/ }).textContent()) ?? "");

/** @type {(page: Page, id: string, accepts: (value: number) => boolean) => Promise<void>} */
async function until(page, id, accepts) {
  while (!accepts(await figure(page, id))) assert.ok(await page.isHidden("#lobby"), `the match ended while waiting for ${id}`);
}

/** @type {(page: Page) => Promise<string>} */
const outcome = async (page) => (await page.locator("#outcome", { hasText: /Cannot play|over/ }).textContent({ timeout: 90_000 })) ?? "";

/** @type {(page: Page) => Promise<void>} Runs towards the middle, until the server says that the player has moved. */
async function run(page) {
  const x = await figure(page, "#position");
  const key = x > 0 ? "a" : "d";
  await page.keyboard.down(key);
  await until(page, "#position", (now) => Math.sign(x) * (x - now) > 1);
  await page.keyboard.up(key);
}

for (const transport of ["WebTransport", "WebSocket"]) {
  void test(`${transport}: a player runs, shoots, leaves the tab and ends with the server's world`, LIMIT, async (context) => {
    const { page, exited, printed } = await open(context, 20);
    await join(page, transport);
    await run(page);
    assert.equal(await page.textContent("#transport"), transport);

    await page.mouse.move(500, 100);
    await page.mouse.down();
    await until(page, "#ammo", (ammo) => ammo < 18);
    await page.mouse.up();

    // The debugger stops the page's frames and its timers, which is the most that a browser does to a tab in the background.
    const session = await page.context().newCDPSession(page);
    await session.send("Debugger.enable");
    const [before, rows] = [await figure(page, "#tick"), printed.length];
    await session.send("Debugger.pause");
    while (printed.length < rows + 4) await new Promise((resolve) => setTimeout(resolve, 50));
    await session.send("Debugger.disable");
    // The server prints a row a second. A page that played the missed ticks in order would show each of them.
    let shown = before;
    await until(page, "#tick", (tick) => (shown = tick) > before + 30);
    assert.ok(shown > before + 80, `it showed the tick ${shown} after ${before}`);
    await run(page);

    assert.equal(await outcome(page), "The match is over. This page's world matches the server's.");
    assert.equal(await exited, 0);
    assert.match(printed.at(-1) ?? "", new RegExp(`^All ${BOTS + 1} bots match the server`));
  });
}

void test("each failure is shown, and the player can try again", LIMIT, async (context) => {
  const { page, arena } = await open(context, 100);
  await join(page, "WebTransport", "");
  assert.equal(await outcome(page), "Cannot play: refused: a name is 1 to 24 bytes of text");

  await page.route("**/server.json", async (route) => {
    await route.fulfill({ body: (await (await route.fetch()).text()).replace(/[0-9a-f]{64}/, "0".repeat(64)) });
  });
  await join(page, "WebTransport");
  assert.match(await outcome(page), /^Cannot play: .*WebTransport to .* could not connect.*certificate has the given hash/);

  await join(page, "WebTransport, or else WebSocket");
  await figure(page, "#position");
  assert.equal(await page.textContent("#transport"), "WebSocket");
  arena.kill("SIGKILL");
  assert.match(await outcome(page), /^Cannot play: .*the WebSocket connection to .* was lost/);
});

void test("Vite's development server finds the wasm module of the installed package", LIMIT, async (context) => {
  const vite = await createServer({
    root: `${import.meta.dirname}/..`,
    logLevel: "error",
    server: { host: "127.0.0.1", port: 0, hmr: false, watch: null },
    plugins: [{
      name: "only-the-package",
      transformIndexHtml: {
        order: "pre",
        handler: () => `<script type="module">import { init } from "netschema"; init().then(() => "loaded", String).then((text) => document.title = text);</script>`,
      },
    }],
  });
  const page = await browser.newPage();
  context.after(() => Promise.all([page.close(), vite.close()]));
  await page.goto((await vite.listen()).resolvedUrls?.local[0] ?? "");
  await page.waitForFunction("document.title");
  assert.equal(await page.title(), "loaded");
});
