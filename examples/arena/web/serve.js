// Serves the built page and one match on loopback, until the match ends. ARENA is the `arena` program.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { preview } from "vite";

/**
 * Starts `arena web` with these options, and resolves when a page can join.
 * @param {string[]} options
 * @param {(line: string) => void} print
 */
export async function serve(options, print) {
  const arena = spawn(process.env.ARENA ?? "arena", ["web", ...options], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(arena, "close").then(() => arena.exitCode ?? 1);
  /** @type {string | undefined} The first line says where the server listens. */
  const server = await new Promise((resolve, reject) => {
    const lines = createInterface(arena.stdout).once("line", (first) => {
      lines.on("line", print);
      // It is help or an error instead, if the options ask for no match.
      if (first.startsWith("{")) resolve(first);
      else print(first);
    });
    exited.then(() => resolve(undefined), reject);
  });
  if (server === undefined) return { url: undefined, arena, exited };

  const site = await preview({
    root: import.meta.dirname,
    preview: { host: "127.0.0.1" },
    plugins: [{
      name: "matchmaker",
      configurePreviewServer({ middlewares }) {
        middlewares.use("/server.json", (_, response) => response.setHeader("Cache-Control", "no-store").end(server));
      },
    }],
  });
  return { url: site.resolvedUrls?.local[0], arena, exited: exited.finally(() => site.close()) };
}

if (process.argv[1] === import.meta.filename) {
  const { url, arena, exited } = await serve(process.argv.slice(2), console.log);
  process.on("exit", () => arena.kill());
  if (url) console.log(`Open ${url} to play.`);
  process.exitCode = await exited;
}
