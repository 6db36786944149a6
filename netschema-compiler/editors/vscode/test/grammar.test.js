// The grammar, run by the engine that VS Code uses. `netschema` must be on the PATH.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const ROOT = path.join(__dirname, "../../../..");
const GRAMMAR = path.join(__dirname, "../syntaxes/netschema.tmLanguage.json");

const grammar = new textmate.Registry({
  onigLib: oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: oniguruma.createOnigScanner,
    createOnigString: oniguruma.createOnigString,
  })),
  loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(GRAMMAR, "utf8"), GRAMMAR),
}).loadGrammar("source.netschema");

/**
 * Each token with its innermost scope. It also checks that the text leaves no rule open.
 * @param {string} text
 */
async function tokenize(text) {
  const loaded = await grammar;
  assert(loaded);
  let stack = textmate.INITIAL;
  const tokens = text.split("\n").flatMap((line) => {
    const result = loaded.tokenizeLine(line, stack);
    stack = result.ruleStack;
    return result.tokens.map(({ startIndex, endIndex, scopes }) => ({
      text: line.slice(startIndex, endIndex).trim(),
      scope: scopes[scopes.length - 1].replace(".netschema", ""),
    }));
  });
  assert.equal(stack.depth, 1, `a rule is still open after: ${text}`);
  return tokens;
}

/**
 * @param {string} text
 * @param {Record<string, string>} expected For each scope, all the tokens that have it, with spaces between them.
 */
async function assertScopes(text, expected) {
  const tokens = await tokenize(text);
  for (const [scope, words] of Object.entries(expected)) {
    const found = tokens.filter((token) => token.scope === scope && token.text).map((token) => token.text);
    assert.equal(found.join(" "), words, scope);
  }
}

/**
 * What the language server offers at the end of `text`.
 * @param {string} text
 * @returns {string[]}
 */
function completions(text) {
  const textDocument = { uri: "untitled:a", languageId: "netschema", version: 1, text };
  const position = { line: 0, character: text.length };
  const messages = [
    { id: 1, method: "initialize", params: { processId: null, rootUri: null, capabilities: {} } },
    { method: "textDocument/didOpen", params: { textDocument } },
    { id: 2, method: "textDocument/completion", params: { textDocument, position } },
    { id: 3, method: "shutdown" },
  ];
  const input = messages.map((it) => JSON.stringify(it)).map((it) => `Content-Length: ${it.length}\r\n\r\n${it}`);
  const output = execFileSync("netschema", ["lsp"], { input: input.join(""), encoding: "utf8" });
  const answers = output.split(/Content-Length: \d+\r\n\r\n/).slice(1).map((body) => JSON.parse(body));
  return answers.find(({ id }) => id === 2).result.map((/** @type {{ label: string }} */ { label }) => label);
}

test("it knows every keyword and built-in type that the compiler has", async () => {
  const [keywords, types] = [completions(""), completions("type T = ")];
  assert(keywords.includes("flags") && types.includes("duration"));
  await assertScopes(types.map((type) => `type T = ${type};`).join("\n"), { "support.type": types.join(" ") });
  for (const keyword of keywords) {
    const tokens = await tokenize(`${keyword} A {};`);
    assert.match(tokens[0].scope, /^(storage\.type|keyword\.control\.import)$/, keyword);
  }
});

test("a keyword is a name anywhere but at the start of an item", async () => {
  await assertScopes("struct state { rpc: input, list: u8 } rpc type(flags: state) [to = server];", {
    "storage.type": "struct rpc",
    "entity.name.type": "state input state",
    "entity.name.function": "type",
    "variable.other.property": "rpc list flags",
    "support.type": "u8",
  });
});

test("flags, variants and their values", async () => {
  await assertScopes("flags Keys { Up } enum E { A = -1 [default], B((u8, Keys), i8), C { c: ref<Unit> } }", {
    "variable.other.enummember": "Up A B C",
    "entity.name.type": "Keys E Keys Unit",
    "entity.other.attribute-name": "default",
    "support.type": "u8 i8 ref",
    "constant.numeric": "1",
  });
});

test("spreads, tuples, attributes and defaults", async () => {
  const text = `state Unit [singleton] {
    ..Base,
    pair: (u8 [bits = 3], bool),
    wait: duration [range = 0..=6e1, step = 0.05],
    keys: array<Keys, LEN> [each(default = Keys::Up | Keys::Fire), rate = 0xF],
    home: Base [default = Base { x: [1, 2], on: true }, skip],
  }
  const LEN: u8 = u8::MAX >> 1 & PI;`;
  await assertScopes(text, {
    "entity.other.attribute-name": "singleton bits range step each default rate default skip",
    "variable.other.property": "pair wait keys home x on",
    "entity.name.type": "Unit Base Keys Keys Keys Base Base",
    "variable.other.enummember": "Up Fire MAX",
    "variable.other.constant": "LEN LEN PI",
    "constant.numeric": "3 0 6e1 0.05 0xF 1 2 1",
    "constant.language": "true",
    "keyword.operator": ".. = = ..= = = | = = = >> &",
  });
});

test("comments nest, and strings hide them", async () => {
  await assertScopes('/// doc\n/* a /* b */ state */ const S = "//\\""; /** c */ // d', {
    "comment.line.documentation": "/// doc",
    "comment.block": "/* a /* b */ state */",
    "comment.block.documentation": "/** c */",
    "comment.line.double-slash": "// d",
    "constant.character.escape": '\\"',
    "storage.type": "const",
  });
});

test("every word of the repository's schemas has a scope", async () => {
  const schemas = ["schemas", "tests/schemas", "netschema-compiler/tests/schema/format"].flatMap((folder) => {
    const names = fs.readdirSync(path.join(ROOT, folder)).filter((name) => name.endsWith(".netschema"));
    return names.map((name) => path.join(ROOT, folder, name));
  });
  assert(schemas.length > 3);
  for (const schema of schemas) {
    const tokens = await tokenize(fs.readFileSync(schema, "utf8"));
    assert.deepEqual(tokens.filter(({ text, scope }) => scope === "source" && /\w/.test(text)), [], schema);
  }
});
