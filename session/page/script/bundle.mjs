// Minifies library/*.js into library.min, which the package embeds. The library
// is uploaded once per document, often over a slow link, so its size counts.
// With --check, it fails instead if library.min is out of date.
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** @param {string} path */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

// main.js goes last, as it lists what the others define.
const names = readdirSync(here("library")).filter((name) => name !== "main.js").sort().concat("main.js");
const sources = names.map((name) => readFileSync(here("library/" + name), "utf8"));
const input = `function library(key, prefix) {\n${sources.join("\n")}\nreturn install(key, prefix);\n}`;
const minified = execFileSync(here("../../../.ci/node/node_modules/.bin/esbuild"), ["--minify", "--target=es2019"], { input, encoding: "utf8" });

if (!process.argv.includes("--check")) {
  writeFileSync(here("library.min"), minified);
} else if (readFileSync(here("library.min"), "utf8") !== minified) {
  console.error("library.min is out of date; run: go generate ./session/page");
  process.exit(1);
}
