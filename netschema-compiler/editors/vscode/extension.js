// Starts `netschema lsp`, and starts it again when its settings change.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** The last restart. Each waits for the one before, so that two servers never run at once. */
let restarted = Promise.resolve();

function serverCommand() {
  const settings = vscode.workspace.getConfiguration("netschema");
  const importPaths = settings.get("importPaths", []).map((path) => `--import-path=${path}`);
  const externTypes = Object.entries(settings.get("externTypes", {})).map(([name, type]) => `--extern=${name}=${type}`);
  return { command: settings.get("path", "netschema"), args: ["lsp", ...importPaths, ...externTypes] };
}

async function start() {
  const server = serverCommand();
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "netschema" }));
  const starting = new LanguageClient("netschema", "netschema", server, { documentSelector });
  try {
    await starting.start();
    client = starting;
  } catch {
    void vscode.window.showErrorMessage(
      `Cannot start "${server.command} lsp". Install the netschema program, or set "netschema.path".`,
    );
  }
}

async function stop() {
  const stopping = client;
  client = undefined;
  await stopping?.dispose();
}

function restart() {
  restarted = restarted.then(stop).then(start, start);
  return restarted;
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  const listener = vscode.workspace.onDidChangeConfiguration(async (event) => {
    if (event.affectsConfiguration("netschema")) {
      await restart();
    }
  });
  context.subscriptions.push(listener);
  return restart();
};

exports.deactivate = () => restarted.then(stop);
