// What a page does against the conformance server. Each case has a client of its own, and runs over each transport.

import { assert } from "chai";
import { ConnectionError, NO_OBJECT, type NetId, NetschemaError, connect } from "netschema";

import * as schema from "./generated/conformance.ts";
import { Ask, Body, Chat, Check, Conformance, Controls, Defaults, Echo, Even, type Everything } from "./generated/conformance.ts";
import { Ignored, Marker, Mirror, Private, Round, STRIDE, Sample, Seen, Show, Verdict, Watched, Whisper } from "./generated/conformance.ts";
import { Incompatible } from "./generated/incompatible.ts";
import * as older from "./generated/older.ts";
import { defaults, everything } from "./samples.ts";
import { type Session, failure, next, until } from "./session.ts";

const STILL: Controls = { run: [0, 0], jump: false };

function run(body: Body, controls: Controls): void {
  body.position = [body.position[0] + controls.run[0] * STRIDE, body.position[1] + controls.run[1] * STRIDE];
}

async function placeProps({ client, perform }: Session, count: number): Promise<Map<NetId, number>> {
  const keys = new Map<NetId, number>();
  const stop = client.on("spawned", ({ id, key }) => keys.set(id, Number(key)));
  perform({ type: "Props", value: count });
  await until(client, () => keys.size === count && client.samples(Body).size === count + 1 && [...keys.keys()].every((id) => client.object(id)?.isShown));
  stop();
  return keys;
}

export const cases: Record<string, (session: Session) => void | Promise<void>> = {
  "a state of every type arrives"({ client, player, server }) {
    assert.equal(client.transport, server.webTransport ? "WebTransport" : "WebSocket");
    assert.deepEqual(client.get(Sample, player), { value: everything(player, client.id) });
    assert.deepEqual(client.get(Round), client.sample(Round));
    assert.include(client.objects(), player);
    assert.include(client.object(player), { kind: "Player", owner: client.id, parent: undefined, isInView: true });
    assert.isUndefined(client.get(Sample, NO_OBJECT));
  },

  "constants and defaults are the schema's"({ client, player }) {
    assert.deepEqual(Defaults.create(), defaults);
    assert.deepEqual(client.get(Defaults, player), defaults);
    assert.deepEqual(client.get(Mirror, player), Mirror.create());
    const { LOWEST, HIGHEST, THIRD, GREETING, UP } = schema;
    assert.deepEqual([LOWEST, HIGHEST, THIRD, GREETING, UP], [-(2n ** 63n), 2n ** 64n - 1n, 1 / 3, 'Grüße, "world"', [0, 1, 0]]);
  },

  "audiences and conditions hide fields"({ client, player }) {
    assert.deepEqual(client.get(Private, player), { mine: 1, theirs: 0, shared: 1, switched: 0, fixed: 1, slow: 1, near: 1 });
    assert.deepEqual([client.sees(Private, player, "mine"), client.sees(Private, player, "theirs")], [true, false]);
  },

  async "requests carry every type both ways"({ client, player }) {
    const value = everything(player, client.id);
    const [difference, echo] = await Promise.all([client.request(Check, { value }, player), client.request(Echo, { value })]);
    assert.equal(difference, "");
    assert.deepEqual(echo, value);
    const other: Everything = { ...schema.Everything.create(), text: "\uFEFF\0", twice: { some: false }, elapsed: 2 ** 64 / 1e9 };
    assert.deepEqual(await client.request(Echo, { value: other }), other);
    assert.notEqual(await client.request(Check, { value: other }, player), "");
  },

  async "the server's calls and requests carry every type"({ client, player, perform }) {
    const shown: unknown[] = [];
    client.onCall(Show, ({ args, target, caller }) => shown.push([args.value, target, caller]));
    const value = everything(player, client.id);
    for (const [answer, matches] of [[value, true], [Promise.resolve(value), true], [{ ...value, x: 0 }, false]] as const) {
      const stop = client.onRequest(Ask, ({ args }) => (args.number === 42 ? answer : schema.Everything.create()));
      perform({ type: "Quiz" });
      assert.deepEqual(await new Promise((resolve) => client.onCall(Verdict, ({ args }) => resolve(args))), { matches });
      stop();
    }
    assert.deepEqual(shown[0], [value, player, undefined]);
  },

  async "calls reach a group and a chosen client"({ client }) {
    const heard: unknown[] = [];
    client.onCall(Chat, ({ args, caller, group }) => heard.push([args.text, caller, group]));
    client.onCall(Whisper, ({ args, caller, group }) => heard.push([args.text, caller, group]));
    client.call(Chat, { text: "all" }, 3);
    client.call(Whisper, { text: "me" }, client.id);
    await until(client, () => heard.length === 2);
    assert.sameDeepMembers(heard, [["all", client.id, 3], ["me", client.id, undefined]]);
  },

  async "a failed call is an event, and a failed request a rejection"({ client }) {
    client.call(Even, { number: 3 });
    const { rpc, error } = await next(client, "callFailed");
    assert.deepEqual([rpc?.name, error.code], ["Even", "refused"]);
    assert.equal((await failure(NetschemaError, () => client.request(Ignored, {}))).code, "timedOut");
  },

  async "an owner's write reaches the server, which can correct it"({ client, player, perform }) {
    assert.deepEqual([client.canSet(Mirror, player), client.canSet(Sample, player)], [true, false]);
    client.set(Mirror, player, { value: everything(player, client.id) });
    client.teleport(player);
    await until(client, () => client.get(Seen, player)?.mirrorMatches === true);
    perform({ type: "Correct" });
    assert.include(await next(client, "corrected"), { id: player, state: Mirror, cause: "overwritten" });
    assert.deepEqual(client.get(Mirror, player), Mirror.create());
  },

  async "a value that does not fit is an error that names its field"({ client, player }) {
    const value = everything(player, client.id);
    const misfits: [Record<string, unknown>, RegExp][] = [
      [{ tiny: 256 }, /`Mirror.value.tiny`: expected an integer from 0 to 255, and found 256/],
      [{ small: 1.5 }, /small`: expected an integer/],
      [{ large: 1 }, /large`: expected a bigint/],
      [{ ranged: 9 }, /ranged`: 9 is outside its range of 10..=20/],
      [{ exact: NaN }, /exact`/],
      [{ exact: "1" }, /exact`: expected a number, and found "1"/],
      [{ text: "é".repeat(17) }, /text`: its length is 34, which is over its `max` of 32/],
      [{ blob: new Uint8Array(9) }, /blob`: its length is 9/],
      [{ point: [1, 2] }, /point`: expected an array of 3, and found an array of 2/],
      [{ slots: [{ item: "" }] }, /slots\[0\].count`: expected an integer from 0 to 255, and found undefined/],
      [{ tags: [1] }, /tags`: expected a Set/],
      [{ side: "Green" }, /side`: expected one of Nobody, Red, Blue/],
      [{ effects: [{ type: "constructor" }] }, /effects\[0\].type`: expected one of/],
      [{ keys: { up: true } }, /keys`: expected true or false for `down`/],
      [{ elapsed: -1 }, /elapsed`: expected a duration/],
      [{ unit: null }, /unit`: expected an object, and found null/],
    ];
    for (const [misfit, message] of misfits) {
      const error = await failure(NetschemaError, () => client.set(Mirror, player, { value: { ...value, ...misfit } }));
      assert.equal(error.code, "invalidValue");
      assert.match(error.message, message);
    }
    assert.deepEqual(client.get(Mirror, player), Mirror.create());
  },

  async "what the types forbid is an error at run time too"({ client, player }) {
    const misuses: [string, () => unknown][] = [
      // @ts-expect-error: Only the server writes this state.
      ["notAllowed", () => client.set(Body, player, Body.create())],
      // @ts-expect-error: Only the server makes this call.
      ["notAllowed", () => client.call(Verdict, { matches: true }, player)],
      // @ts-expect-error: The target is missing.
      ["invalidArgument", () => client.request(Check, Check.create())],
      // @ts-expect-error: An id is no number.
      ["invalidArgument", () => client.get(Body, 1)],
      // @ts-expect-error: The field has no `notify`.
      ["invalidArgument", () => client.onChange(Watched, "items", () => 0)],
      // @ts-expect-error: The field is no number.
      ["invalidArgument", () => client.sampler(Watched, ["tags"])],
      // @ts-expect-error: The state is no input.
      ["invalidArgument", () => client.input(Body, Body.create())],
      ["invalidArgument", () => client.get(older.Watched, player)],
      ["invalidValue", () => client.call(Chat, { text: "" }, -1)],
    ];
    for (const [code, misuse] of misuses) assert.equal((await failure(NetschemaError, misuse)).code, code, String(misuse));
  },

  async "fields and elements notify"({ client, player, perform }) {
    const changes: unknown[] = [];
    const round = client.get(Round)?.number ?? 0;
    client.onChange(Watched, "health", ({ id, old, value }) => changes.push([id, old - value]));
    client.onChange(Round, "number", ({ id, value }) => changes.push([id, value - round]));
    for (const field of ["items", "scores", "tags"] as const) {
      client.onElementChange(Watched, field, (change) => {
        changes.push([field, change.type, change.key, change.type === "added" ? null : change.old, change.type === "removed" ? null : change.value]);
      });
    }
    perform({ type: "Change" });
    await until(client, () => changes.length >= 5);
    assert.sameDeepMembers(changes, [
      [player, 40],
      [NO_OBJECT, 1],
      ["items", "removed", 1, 2, null],
      ["scores", "changed", 1, "one", "uno"],
      ["tags", "added", 8, null, 8],
    ]);
  },

  async "states come and go, and a hold ends"({ client, player, perform }) {
    const types: string[] = [];
    client.onAny(({ type }) => types.push(type));
    perform({ type: "AddMarker" });
    assert.include(await next(client, "stateAdded"), { id: player, state: Marker });
    assert.isTrue(client.has(Marker, player));
    perform({ type: "RemoveMarker" });
    assert.include(await next(client, "stateRemoved"), { id: player, state: Marker });
    assert.isFalse(client.has(Marker, player));
    perform({ type: "Hold" });
    await next(client, "synced");
    assert.deepEqual(types, ["stateAdded", "stateRemoved", "held", "synced"]);
  },

  async "a sampler follows objects as they come and go"(session) {
    const { client, player } = session;
    const sampler = client.sampler(Body, ["heading", "position"]);
    for (const count of [300, 7, 0]) {
      const keys = await placeProps(session, count);
      assert.deepEqual([sampler.update(), sampler.stride], [count + 1, 3]);
      assert.sameMembers([...sampler.ids], [player, ...keys.keys()]);
      sampler.ids.forEach((id, index) => {
        const key = keys.get(id) ?? 0;
        assert.deepEqual([...sampler.values.subarray(3 * index, 3 * index + 3)], [0, key % 100, Math.floor(key / 100)]);
      });
    }
    const mixed = client.sampler(Defaults, ["health", "least", "wait", "stats"], Float64Array);
    mixed.update();
    assert.deepEqual(mixed.values, Float64Array.of(100, 5, 2, 1, 2, 3));
  },

  async "inputs move the player, and samples lie between its updates"({ client, player }) {
    let [isBetween, hasChanged] = [false, false];
    await until(client, () => {
      client.input(Controls, { run: [1, -0.5], jump: true });
      const [sampled = 0, newest = 0] = [client.sample(Body, player)?.position[0], client.get(Body, player)?.position[0]];
      assert.isAtMost(sampled, newest);
      isBetween ||= sampled % 0.125 !== 0;
      hasChanged ||= client.changed(Body).has(player);
      const seen = client.get(Seen, player);
      return isBetween && hasChanged && seen?.run[1] === -0.5 && seen.jumps > 0;
    });
    assert.isBelow(client.renderTime ?? NaN, client.inputTime ?? NaN);
    assert.isAbove(client.stats().bytesSent, 0);
  },

  async "a prediction runs ahead, and rolls back when the server differs"({ client, player, perform }) {
    let replays = 0;
    const predicted = client.predict(player, [Body], Controls, ([body], controls, { isReplay }) => {
      run(body, controls);
      replays += Number(isReplay);
    });
    const x = () => ({ ahead: predicted.get()?.[0].position[0] ?? NaN, known: client.get(Body, player)?.position[0] ?? NaN });
    await until(client, () => {
      client.input(Controls, { run: [1, 0], jump: false });
      predicted.update();
      return x().known > 0 && x().ahead > x().known;
    });
    perform({ type: "Push" });
    await until(client, () => {
      client.input(Controls, STILL);
      return predicted.update() !== undefined && x().known > 100;
    });
    await until(client, () => {
      client.input(Controls, STILL);
      predicted.update();
      return x().ahead === x().known && predicted.sample()?.[0].position[0] === x().known;
    });
    assert.isAbove(replays, 0);
  },

  async "a step can spawn, throw or leave a bad value, and cannot use the client"({ client, player }) {
    let step: (body: Body, spawn: (states: [Body]) => NetId | undefined) => unknown = () => undefined;
    const set = client.predictSet([Body], Controls, (objects, _, { spawn }) => {
      for (const [body] of objects.values()) step(body, spawn);
    });
    const frames = (isDone: () => boolean) => until(client, () => {
      client.input(Controls, STILL);
      set.update();
      return isDone();
    });
    set.add(player);
    step = () => client.objects();
    assert.equal((await failure(NetschemaError, () => frames(() => false))).code, "busy");
    for (const [position, message] of [[[5000, 0], /outside its range/], [[], /expected an array of 2/]] as const) {
      step = (body) => Object.assign(body, { position });
      await frames(() => message.test(set.error?.message ?? ""));
      assert.deepEqual(set.get(player), [Body.create()]);
    }

    let spawned: NetId | undefined;
    step = (_, spawn) => (spawned ??= spawn([{ position: [4, 2], heading: 0 }]));
    const withdrawn = next(client, "spawnWithdrawn");
    await frames(() => spawned !== undefined);
    assert.deepEqual(set.ids().map((id) => set.get(id)?.[0].position), [[0, 0], [4, 2]]);
    await frames(() => set.ids().length === 1);
    assert.equal((await withdrawn).id, spawned);
  },

  async "a client returns to its seat"({ client, player, perform, server }) {
    const token = client.seatToken;
    perform({ type: "Cut" });
    await next(client, "reconnecting");
    assert.equal(client.status, "reconnecting");
    await next(client, "synced");
    assert.notEqual(client.seatToken, token);
    assert.equal(await client.request(Check, { value: everything(player, client.id) }, player), "");

    const replaced = next(client, "disconnected");
    const reloaded = await connect(Conformance, { ...server, seatToken: client.seatToken });
    assert.equal(reloaded.id, client.id);
    assert.equal((await replaced).error.reason, "replaced");
    await reloaded.disconnect();
  },

  async "a game that sends only while it is connected returns to its seat"({ client, perform }) {
    perform({ type: "Cut" });
    const token = client.seatToken;
    while (client.seatToken === token) {
      await new Promise(requestAnimationFrame);
      client.receive();
      if (client.status === "connected") client.send();
    }
    assert.equal(client.status, "connected");
  },

  async "what changed while no frames ran is among the changes of the next frame"({ client, player, perform }) {
    await until(client, () => client.changed(Watched).size === 0);
    perform({ type: "Change" });
    await new Promise((resolve) => client.onChange(Watched, "health", resolve));
    client.receive();
    assert.deepEqual(client.changed(Watched).get(player), client.get(Watched, player));
    client.receive();
    assert.equal(client.changed(Watched).size, 0);
  },

  async "a kick ends the connection and its requests"({ client, player, perform }) {
    perform({ type: "Kick" });
    const request = failure(NetschemaError, () => client.request(Ignored, {}));
    assert.include((await next(client, "disconnected")).error, { reason: "kicked", message: "kicked: goodbye" });
    assert.oneOf((await request).code, ["notConnected", "timedOut"]);
    assert.equal(client.status, "disconnected");
    assert.isDefined(client.get(Body, player));
    assert.equal((await failure(NetschemaError, () => client.input(Controls, STILL))).code, "notConnected");
  },

  async "a join is refused for its credentials or its protocol"({ server }) {
    const refused = await failure(ConnectionError, () => connect(Conformance, { ...server, credentials: "refuse me" }));
    assert.include(refused, { reason: "refused", message: "refused: as you wish" });
    const mismatch = await failure(ConnectionError, () => connect(Incompatible, server));
    assert.include(mismatch, { reason: "mismatch", message: "the builds' protocols differ in `Watched.health`" });
  },

  async "an older build plays"({ server }) {
    const client = await connect(older.Older, server);
    const clamped = next(client, "clamped");
    await next(client, "synced");
    assert.deepEqual([...client.all(older.Watched).values()], [{ health: 50, mana: 7 }]);
    assert.equal((await clamped).field, "Watched.health");
    await client.disconnect();
  },

  async "bad options and an abort reject the promise"({ server }) {
    assert.match((await failure(NetschemaError, () => connect(Conformance, {}))).message, /no server was named/);
    for (const option of [{ certificateHashes: ["00"] }, { seatToken: "" }, { timeout: NaN }]) {
      const error = await failure(NetschemaError, () => connect(Conformance, { ...server, ...option }));
      assert.include(error.message, Object.keys(option).join());
    }
    assert.equal((await failure(NetschemaError, () => connect({ ...Conformance, schema: "AAAA" }, server))).code, "invalidSchema");
    assert.equal((await failure(DOMException, () => connect(Conformance, { ...server, signal: AbortSignal.abort() }))).name, "AbortError");
    const controller = new AbortController();
    setTimeout(() => controller.abort());
    assert.equal((await failure(DOMException, () => connect(Conformance, { ...server, signal: controller.signal }))).name, "AbortError");
  },
};

/** Returns what samples `count` props, once they have arrived. */
export async function sampling(session: Session, count: number) {
  await placeProps(session, count);
  const sampler = session.client.sampler(Body, ["position", "heading"]);
  return { sampler: () => sampler.update(), samples: () => session.client.samples(Body).size };
}
