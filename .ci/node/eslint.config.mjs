import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-eval": "error", "no-implied-eval": "error", "no-new-func": "error", "no-var": "error", "prefer-const": "error" } },
  // Page scripts run on older mobile Safari.
  { files: ["session/page/**/*.js", "session/internal/**/*.js"], languageOptions: { ecmaVersion: 2019, globals: globals.browser } },
  { files: ["session/page/internal/events/*.js", "session/internal/**/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-unused-vars": ["error", { vars: "local" }] } },
  { files: ["mcpserver/console/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["internal/dev/fixture/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["webdriver/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
