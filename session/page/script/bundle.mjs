// Minifies the page scripts into bundle.json, which the package embeds. With
// --check, it fails instead if bundle.json is out of date.
//
// The files of library/ share one scope and are uploaded once per document,
// often over a slow link. Each file of extensions/ holds rarer operations and is
// sent only with those; it sees the library's constants as if it were part of it.
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** @param {string} path */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/**
 * main.js goes last, as it lists what the others define.
 * @param {string} folder
 */
const sourcesIn = (folder) => readdirSync(here(folder)).sort()
  .sort((a, b) => Number(a === "main.js") - Number(b === "main.js"))
  .map((name) => readFileSync(here(`${folder}/${name}`), "utf8"));

/** @param {string} source */
const constantsOf = (source) => Array.from(source.matchAll(/^const (\w+)/gm), (match) => match[1]);

/** @type {import("../../../.ci/node/node_modules/acorn/dist/acorn.js")} */
const acorn = createRequire(here("../../../.ci/node/"))("acorn"); // ESLint's parser

/**
 * Scripts travel in JSON, where each double quote takes two bytes.
 * @param {string} script
 */
const tighten = (script) => {
  let tight = "";
  let copied = 0;
  for (const { type, start, end } of acorn.tokenizer(script, { ecmaVersion: 2019 })) {
    const token = script.slice(start, end);
    const plainString = type === acorn.tokTypes.string && /^"[^']*"$/.test(token);
    tight += script.slice(copied, start) + (plainString ? `'${token.slice(1, -1)}'` : type === acorn.tokTypes._const ? "let" : token);
    copied = end;
  }
  return tight;
};

/** @type {(parameters: string, body: string) => string} */
const minifiedFunction = (parameters, body) =>
  tighten(execFileSync(here("../../../.ci/node/node_modules/.bin/esbuild"), ["--minify", "--target=es2019"],
    { input: `function f(${parameters}) {\n${body}\n}`, encoding: "utf8" }));

/** @param {string} source */
const tokensOf = (source) => new Set(Array.from(acorn.tokenizer(source, { ecmaVersion: 2019 }), ({ start, end }) => source.slice(start, end)));

const library = sourcesIn("library").join("\n");
const extensions = sourcesIn("extensions");
const wanted = tokensOf(extensions.join("\n"));
const shared = constantsOf(library).filter((name) => wanted.has(name));

const bundle = JSON.stringify({
  library: minifiedFunction("key, prefix", `${library}\nreturn install(key, prefix, [${shared}]);`),
  extensions: Object.fromEntries(extensions.flatMap((source) => {
    const used = tokensOf(source);
    const parameters = shared.map((name) => (used.has(name) ? name : "")).join().replace(/,+$/, "");
    const script = minifiedFunction(`[${parameters}]`, `${source}\nreturn { ${constantsOf(source)} };`);
    return constantsOf(source).map((operation) => [operation, script]);
  })),
}, null, 1) + "\n";

if (!process.argv.includes("--check")) {
  writeFileSync(here("bundle.json"), bundle);
} else if (readFileSync(here("bundle.json"), "utf8") !== bundle) {
  console.error("bundle.json is out of date; run: go generate ./session/page");
  process.exit(1);
}
