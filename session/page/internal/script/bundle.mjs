// Bundles js/ into bundle.json, which the package embeds. With --check, it
// fails instead if bundle.json is out of date.
//
// esbuild splits the modules into parts, so that a document is sent only what
// its operations use, and nothing twice. A page cannot import without a server
// or eval, so each part is wrapped as a function from the parts before it to its exports.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string} path */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const requireTool = createRequire(here("../../../../.ci/node/"));
/** @type {import("../../../../.ci/node/node_modules/esbuild/lib/main.js")} */
const esbuild = requireTool("esbuild");
/** @type {import("../../../../.ci/node/node_modules/acorn/dist/acorn.js")} */
const acorn = requireTool("acorn");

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

const { outputFiles, metafile: { outputs } } = esbuild.buildSync({
  absWorkingDir: here("js"), entryPoints: ["runtime.js", ...readdirSync(here("js/operations")).sort().map((name) => "operations/" + name)],
  bundle: true, splitting: true, format: "esm", target: "es2019", minify: true, metafile: true, write: false, outdir: ".", entryNames: "[name]",
});

const files = Object.keys(outputs);
/** @param {string} path */
const nameOf = (path) => "p" + files.indexOf(basename(path)).toString(36);

/**
 * Turns a module's import and export statements into a parameter and a result.
 * @param {string} code
 */
const asFunction = (code) => `function(_p){'use strict';${tighten(code
  .replace(/import(?:\{([^}]*)\}from)?"(\.[^"]*)";/g, (_, names, path) => (names ? `let{${names.replaceAll(" as ", ":")}}=_p.${nameOf(path)};` : ""))
  .replace(/export\{([^}]*)\};\s*$/, (_, names) => `return{${names.replace(/([\w$]+) as ([\w$]+)/g, "$2:$1")}}`))}}`;

/** @type {(file: string) => string[]} */
const withImports = (file) => [...new Set([...outputs[file].imports.flatMap(({ path }) => withImports(path)), nameOf(file)])];

const bundle = JSON.stringify({
  parts: Object.fromEntries(outputFiles.map(({ path, text }) => [nameOf(path), asFunction(text)])),
  operations: Object.fromEntries(files.filter((file) => outputs[file].entryPoint).flatMap((file) => outputs[file].exports.map((name) => [name, withImports(file)]))),
}, null, 1) + "\n";

if (!process.argv.includes("--check")) {
  writeFileSync(here("bundle.json"), bundle);
} else if (readFileSync(here("bundle.json"), "utf8") !== bundle) {
  console.error("bundle.json is out of date; run: go generate ./session/page/...");
  process.exit(1);
}
