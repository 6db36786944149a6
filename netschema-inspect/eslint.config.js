const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["src/report/page/uplot"] },
  js.configs.recommended,
  { files: ["src/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["*.js", "tests/*.js"], languageOptions: { sourceType: "commonjs", globals: { ...globals.node, ...globals.browser } } },
];
