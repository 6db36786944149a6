// Joins a match, runs the frames, and says how it ended.

import { type ConnectOptions, connect } from "netschema";

import { Arena, Report, TimeUp, Verdict, Whistle } from "./arena.ts";
import { digest } from "./digest.ts";
import { element, showFigures } from "./hud.ts";
import { readControls } from "./keyboard.ts";
import { Player } from "./player.ts";
import { Scene } from "./scene.ts";

const lobby = element("lobby", HTMLFormElement);
const hud = element("hud", HTMLElement);
const scene = new Scene(element("scene", HTMLCanvasElement));

/** In a real game, the matchmaker answers this. */
async function findServer(transport: string): Promise<ConnectOptions> {
  const response = await fetch("/server.json").catch(() => undefined);
  if (!response?.ok) throw new Error("no match is running; start the arena again");
  const server = (await response.json()) as ConnectOptions;
  if (transport === "webSocket") delete server.webTransport;
  if (transport === "webTransport") delete server.webSocket;
  return server;
}

/** Resolves when the server has confirmed that this page holds the same world. */
async function play(name: string, transport: string): Promise<void> {
  const client = await connect(Arena, { ...(await findServer(transport)), credentials: name });
  const player = new Player(client);
  let isOver = false;
  client.onCall(TimeUp, () => (isOver = true));
  client.onCall(Whistle, ({ target }) => client.call(Report, { digest: digest(client, target) }, target));

  let request = requestAnimationFrame(function frame(milliseconds) {
    request = requestAnimationFrame(frame);
    player.frame(milliseconds / 1000, isOver ? undefined : readControls());
    scene.draw(player);
    showFigures(player);
  });
  [lobby.hidden, hud.hidden] = [true, false];
  try {
    await new Promise<void>((resolve, reject) => {
      client.on("disconnected", ({ error }) => reject(error));
      client.onCall(Verdict, ({ args }) => (args.matches ? resolve() : reject(new Error("this page's world differs from the server's"))));
    });
  } finally {
    cancelAnimationFrame(request);
    void client.disconnect();
  }
}

function showLobby(outcome: string, hasFailed: boolean): void {
  Object.assign(element("outcome", HTMLOutputElement), { value: outcome, className: hasFailed ? "failed" : "" });
  [lobby.hidden, hud.hidden] = [false, true];
  element("join", HTMLButtonElement).disabled = false;
}

lobby.addEventListener("submit", (event) => {
  event.preventDefault();
  showLobby("Joining…", false);
  element("join", HTMLButtonElement).disabled = true;
  play(element("name", HTMLInputElement).value, element("choice", HTMLSelectElement).value).then(
    () => showLobby("The match is over. This page's world matches the server's.", false),
    (error: unknown) => showLobby(`Cannot play: ${error instanceof Error ? error.message : String(error)}`, true),
  );
});
