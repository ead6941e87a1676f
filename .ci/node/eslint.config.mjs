import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-eval": "error", "no-implied-eval": "error", "no-new-func": "error", "no-var": "error", "prefer-const": "error" } },
  // Page scripts run on older mobile Safari. They share one scope, in which tsc checks the names.
  {
    files: ["session/page/**/*.js"],
    languageOptions: { ecmaVersion: 2019, sourceType: "script", globals: globals.browser },
    rules: { "no-undef": "off", "no-redeclare": ["error", { builtinGlobals: false }], "no-unused-vars": ["error", { vars: "local" }] },
  },
  { files: ["mcpserver/console/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["internal/dev/fixture/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["webdriver/**/*.js", "session/sessiontest/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
