// The packaged extension with its real language client and the real server, in a stand-in for VS Code.
// `npm run package` must have run, and `netschema` and `unzip` must be on the PATH.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");
const { pathToFileURL } = require("node:url");

const unpacked = fs.mkdtempSync(path.join(os.tmpdir(), "netschema-"));
after(() => fs.rmSync(unpacked, { recursive: true }));
execFileSync("unzip", ["-q", path.join(__dirname, "../netschema.vsix"), "-d", unpacked]);
const folder = path.join(unpacked, "extension");

/**
 * An object that has the members of `known`. Any other member can be called, constructed or extended, and does nothing.
 * @param {object} known
 * @returns {any}
 */
function lenient(known = {}) {
  const members = Object.assign(function () {}, { then: undefined, [Symbol.toPrimitive]: () => "" }, known);
  return new Proxy(members, {
    get(target, key) {
      if (!(key in target)) {
        Reflect.set(target, key, lenient());
      }
      return Reflect.get(target, key);
    },
    apply: () => lenient(),
  });
}

/** @type {Record<string, unknown>} */
const settings = {};
/** @type {string[]} */
const errors = [];
/** @type {((event: object) => unknown)[]} */
const settingsListeners = [];
/** @type {{ provideWorkspaceSymbols: (query: string, token: object) => Promise<{ name: string }[]> }[]} */
const symbolProviders = [];

const workspace = path.join(unpacked, "game");
fs.mkdirSync(workspace);
fs.mkdirSync(path.join(unpacked, "common"));
fs.writeFileSync(path.join(workspace, "game.netschema"), 'protocol Game; import "items.netschema";');
fs.writeFileSync(path.join(unpacked, "common/items.netschema"), "struct Item {}");

/** @param {string} fsPath */
const fileUri = (fsPath) => ({ scheme: "file", fsPath, toString: () => pathToFileURL(fsPath).href });

const { CancellationTokenSource, Emitter } = require(path.join(folder, "node_modules/vscode-jsonrpc/lib/node/main.js"));

const vscode = lenient({
  CancellationTokenSource,
  EventEmitter: Emitter,
  Uri: lenient({ file: fileUri }),
  version: "1.91.0",
  env: { appName: "test", language: "en" },
  SymbolInformation: class {
    constructor(/** @type {string} */ name) {
      this.name = name;
    }
  },
  window: lenient({
    tabGroups: lenient({ all: [] }),
    visibleTextEditors: [],
    showErrorMessage: async (/** @type {string} */ message) => void errors.push(message),
  }),
  languages: lenient({
    registerWorkspaceSymbolProvider: (/** @type {any} */ provider) => (symbolProviders.push(provider), lenient()),
  }),
  workspace: lenient({
    textDocuments: [],
    notebookDocuments: [],
    workspaceFolders: [{ uri: fileUri(workspace), name: "game", index: 0 }],
    getConfiguration: () => ({ get: (/** @type {string} */ key, /** @type {unknown} */ usual) => settings[key] ?? usual }),
    onDidChangeConfiguration: (/** @type {any} */ listener) => (settingsListeners.push(listener), lenient()),
  }),
});

// VS Code supplies this module itself.
Object.assign(globalThis, { vscode });
fs.writeFileSync(path.join(folder, "node_modules/vscode.js"), "module.exports = globalThis.vscode;");
const manifest = require(path.join(folder, "package.json"));
const extension = require(path.join(folder, manifest.main));

/** @param {Record<string, unknown>} changed */
async function changeSettings(changed) {
  Object.assign(settings, changed);
  await settingsListeners[0]({ affectsConfiguration: (/** @type {string} */ section) => section === "netschema" });
}

/** The names of the workspace's items, from the server that was started last. */
async function symbols() {
  const { token } = new CancellationTokenSource();
  const found = await symbolProviders[symbolProviders.length - 1].provideWorkspaceSymbols("", token);
  return found.map(({ name }) => name).sort();
}

test("the package has the files that its manifest names", () => {
  for (const file of [manifest.contributes.grammars[0].path, manifest.contributes.languages[0].configuration]) {
    assert(JSON.parse(fs.readFileSync(path.join(folder, file), "utf8")));
  }
});

test("it starts the server, and restarts it with new settings", { timeout: 60_000 }, async (context) => {
  context.after(extension.deactivate);
  await extension.activate({ subscriptions: [] });
  assert.deepEqual(errors, []);
  assert.deepEqual(await symbols(), ["Game"]);

  await changeSettings({ importPaths: ["../common"], externTypes: { Color: "crate::Color" } });
  assert.deepEqual(await symbols(), ["Game", "Item"]);

  await changeSettings({ path: path.join(unpacked, "missing") });
  assert.match(errors.join("\n"), /Cannot start ".*missing lsp"/);
});
