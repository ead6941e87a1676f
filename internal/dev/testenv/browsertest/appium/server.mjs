// What the stand-ins for both kinds of phone share.
import { realpathSync } from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import net from "node:net";
import path from "node:path";
import { pathToFileURL } from "node:url";

// Appium takes seconds to load, in which another test could be given its port.
const port = Number(process.argv[2]);
const placeholder = net.createServer((socket) => socket.destroy()).listen(port, "127.0.0.1");
replace(http.Server, {
  /** @param {unknown[]} args */
  listen(...args) {
    if (args[0] === port) placeholder.close();
    return Reflect.apply(net.Server.prototype.listen, this, args);
  },
});

/** @type {new (url: string) => {send: (text: string) => void, close: () => void, on: (event: string, listener: (data: Buffer) => void) => void}} */
export const Socket = createRequire(import.meta.url)("ws");

/**
 * Finds the folder of a package as seen from another's.
 * @param {string} name
 * @param {string} from
 */
export function locate(name, from = process.cwd()) {
  return path.dirname(realpathSync(createRequire(from + path.sep).resolve(`${name}/package.json`)));
}

/**
 * Imports a file of a package, whether or not the package exports it.
 * @param {string} folder
 * @param {string} file
 */
export function load(folder, file) {
  return import(pathToFileURL(path.join(folder, file)).href);
}

/**
 * Replaces methods of one of Appium's objects. It fails if one is gone, since a
 * new version would then look for a real phone.
 * @param {object} object
 * @param {Record<string, Function>} methods
 */
export function replaceOn(object, methods) {
  for (const name of Object.keys(methods)) {
    if (!(name in object)) throw new Error(`${object.constructor.name} has no method ${name} to replace`);
  }
  Object.assign(object, methods);
}

/**
 * @param {{prototype: object}} type one of Appium's classes
 * @param {Record<string, Function>} methods
 */
export function replace(type, methods) {
  replaceOn(type.prototype, methods);
}

/**
 * Runs the Appium server on the port that the command line names.
 * @param {Record<string, string>} defaultCapabilities what a cloud adds when it picks the device
 */
export async function serve(defaultCapabilities) {
  const { main } = await load(locate("appium"), "build/lib/main.js");
  const logFile = process.env.APPIUM_LOG;
  await main({
    address: "127.0.0.1",
    port,
    defaultCapabilities,
    logNoColors: true,
    ...(logFile ? { logFile, loglevel: "warn:debug", logTimestamp: true } : { loglevel: "warn" }),
  });
}
