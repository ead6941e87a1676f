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
 * Shortens what a minifier leaves, since a phone may be far away: a member, global or
 * string that is used often becomes a variable, and double quotes, which take
 * two bytes in JSON, become single ones.
 * @param {string} script
 */
const tighten = (script) => {
  const { string, dot, colon, _const } = acorn.tokTypes;
  const tokens = Array.from(acorn.tokenizer(script, { ecmaVersion: 2019 }), ({ type, start, end }) => {
    const text = script.slice(start, end);
    return { type, start, end, text: type === string && /^"[^']*"$/.test(text) ? `'${text.slice(1, -1)}'` : type === _const ? "let" : text };
  });
  const uses = tokens.map(({ type, text }, i) => {
    const member = tokens[i - 1]?.type === dot;
    const key = tokens[i + 1]?.type === colon && /[{,]/.test(tokens[i - 1].text);
    return { member, value: member ? `'${text}'` : !key && (type === string || /^(document|window|Object|Math|Reflect)$/.test(text)) ? text : "" };
  });
  const letters = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  const free = [...letters, ...letters.flatMap((letter) => ["$" + letter, "_" + letter])].filter((candidate) => !tokens.some(({ text }) => text === candidate));
  /** @type {(value: string) => number} */
  const saving = (value) => uses.reduce((sum, use) => sum + (use.value === value ? value.length - (use.member ? 5 : 2) : 0), -value.length - 4);
  const variables = new Map([...new Set(uses.map(({ value }) => value))].filter((value) => value && saving(value) > 0)
    .sort((a, b) => saving(b) - saving(a)).slice(0, free.length).map((value, i) => [value, free[i]]));
  let tight = variables.size ? `let ${Array.from(variables, ([value, variable]) => `${variable}=${value}`)};` : "";
  tokens.forEach(({ start, text }, i) => {
    const variable = variables.get(uses[i].value);
    const piece = !variable ? text : uses[i].member ? `[${variable}]` : variable;
    if (variable && uses[i].member) tight = tight.slice(0, -1);
    const joins = (variable || variables.has(uses[i - 1]?.value)) && /[\w$]$/.test(tight.slice(-1)) && /^[\w$]/.test(piece);
    tight += (script.slice(tokens[i - 1]?.end ?? start, start) || (joins ? " " : "")) + piece;
  });
  return tight;
};

const { outputFiles, metafile: { outputs } } = esbuild.buildSync({
  absWorkingDir: here("js"), entryPoints: ["runtime.js", ...readdirSync(here("js/operations")).filter((name) => name.endsWith(".js")).sort().map((name) => "operations/" + name)],
  inject: ["builtins.js"],
  // These members are the scripts' own, and never cross to Go or the DOM.
  mangleProps: /^(settled|judge|stop|acted|leaving|since|astray|outlived|release|handed|operations|surface|point|hit|blind|scripted|seen|current|unsure|fingers)$/,
  bundle: true, splitting: true, format: "esm", target: "es2019", minify: true, metafile: true, write: false, outdir: ".", entryNames: "[name]",
});

const files = Object.keys(outputs);
/** @param {string} path */
const nameOf = (path) => "p" + files.indexOf(basename(path)).toString(36);

/**
 * Lists what a shared part exports, in that part's order. `renames` holds entries such as "a as b", whose side `shared` is the exported name.
 * @type {(file: string, renames: string, shared: 0 | 1) => string}
 */
const byPosition = (file, renames, shared) => {
  const pairs = renames.split(",").map((entry) => [entry.split(" as ")[0], entry.split(" as ").at(-1)]);
  return `[${outputs[basename(file)].exports.map((name) => pairs.find((pair) => pair[shared] === name)?.[1 - shared]).join().replace(/,+$/, "")}]`;
};

/**
 * Turns a module's import and export statements into a parameter and a result. Only operations need their names.
 * @type {(file: string, code: string) => string}
 */
const asFunction = (file, code) => `(_0=>{${tighten(code
  .replace(/import(?:\{([^}]*)\}from)?"(\.[^"]*)";/g, (_, names, path) => (names ? `let${byPosition(path, names, 0)}=_0.${nameOf(path)};` : ""))
  .replace(/export\{([^}]*)\};\s*$/, (_, names) => `return${outputs[basename(file)].entryPoint ? `{${names.replace(/([\w$]+) as ([\w$]+)/g, "$2:$1")}}` : byPosition(file, names, 1)}`))}})`;

/** @type {(file: string) => string[]} */
const withImports = (file) => [...new Set([...outputs[file].imports.flatMap(({ path }) => withImports(path)), nameOf(file)])];

const bundle = JSON.stringify({
  parts: Object.fromEntries(outputFiles.map(({ path, text }) => [nameOf(path), asFunction(path, text)])),
  operations: Object.fromEntries(files.filter((file) => outputs[file].entryPoint).flatMap((file) => outputs[file].exports.map((name) => [name, withImports(file)]))),
}, null, 1) + "\n";

if (!process.argv.includes("--check")) {
  writeFileSync(here("bundle.json"), bundle);
} else if (readFileSync(here("bundle.json"), "utf8") !== bundle) {
  console.error("bundle.json is out of date; run: go generate ./session/page/...");
  process.exit(1);
}
