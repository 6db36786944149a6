// Uses a report in Chromium, as a person would. `.ci/page` makes the report, and names it in PAGE.
const assert = require("node:assert/strict");
const { after, afterEach, before, beforeEach, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

let browser, page, complaints;

before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
});
after(() => browser.close());

beforeEach(async () => {
  const address = pathToFileURL(process.env.PAGE).href;
  page = await browser.newPage({ viewport: { width: 1400, height: 1100 }, offline: true });
  complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url() === address || complaints.push(request.url()));
  await page.goto(address);
});
afterEach(async () => {
  await page.close();
  assert.deepEqual(complaints, []);
});

const causes = () => page.locator("#causes td:first-child").allTextContents();
const field = (name) => page.locator("#fields tr", { hasText: name }).locator("td").last().textContent();

test("the bytes can be grouped by kind, state, field and call", async () => {
  const expected = { kind: "Scout", state: "Status", field: "Status.energy", call: "Shout()" };
  for (const [grouping, name] of Object.entries(expected)) {
    await page.selectOption("#grouping", grouping);
    assert.ok((await causes()).includes(name), name);
    assert.ok((await page.locator(".u-legend").textContent()).includes(name), name);
  }
});

test("a spike leads to its field, its object and that object's value", async () => {
  await page.click("#spike");
  assert.equal((await causes())[0], "Status.pack");
  await page.locator("#costliest button").first().click();
  assert.equal(await page.textContent("#chosen"), "3v1 Scout");
  assert.match(await field("Status.pack"), /^\[0, 7919, /);
  await page.focus("#time");
  await page.keyboard.press("Home");
  assert.equal(await field("Status.pack"), "[]");
});

test("a click on the chart chooses a tick, and a drag chooses several", async () => {
  const { x, y, width } = await page.locator(".u-over").boundingBox();
  await page.mouse.move(x + width / 4, y + 50);
  await page.mouse.click(x + width / 4, y + 50);
  const [, tick] = (await page.textContent("#selection")).match(/^Tick (\d+):/);
  assert.equal(await page.textContent("#tick"), `tick ${tick}`);

  await page.mouse.down();
  await page.mouse.move(x + width * 0.4, y + 50, { steps: 5 });
  await page.mouse.up();
  await page.locator("#selection", { hasText: /^Ticks \d+ to \d+:/ }).waitFor();
  assert.ok(!(await causes()).includes("Status.pack"));
  await page.click("#whole");
  assert.ok((await causes()).includes("Status.pack"));
});

test("a dot on the map can be clicked, and moves with the slider", async () => {
  const firstDot = () =>
    page.locator("#map").evaluate((map) => {
      const pixels = map.getContext("2d").getImageData(0, 0, map.width, map.height).data;
      const index = pixels.findIndex((value, at) => at % 4 === 3 && value === 255) >> 2;
      return { x: index % map.width, y: Math.floor(index / map.width) };
    });
  await page.click("#map", { position: await firstDot() });
  assert.match(await page.textContent("#chosen"), /^\dv1 Scout$/);
  const before = await field("Body.at");
  await page.focus("#time");
  await page.keyboard.press("ArrowRight");
  assert.notEqual(await field("Body.at"), before);
});

test("a name from the file stays text", async () => {
  await page.fill("#filter", "1v1");
  await page.locator("#objects button").first().click();
  assert.ok((await field("Status.name")).startsWith('"</script><img src=x'));
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.title(), "A recording of Skirmish");
});
