// Appium with its real XCUITest driver and remote debugger. Only what touches a
// device is replaced: finding one, its ports and logs, and the cable to Web Inspector.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import { Inspector } from "./inspector.mjs";
import { load, locate, replace, serve } from "./server.mjs";

/**
 * @typedef {{agent: string, inspector: string, switchOff: () => void}} IPhone
 * @typedef {{opts: {udid?: string, webDriverAgentUrl?: string, platformVersion?: string}}} Driver
 * @typedef {{udid: string, service: Inspector, isConnected: boolean, receive: (message: object) => Promise<void>}} RpcClient
 */

/** @type {Map<string | undefined, IPhone>} by UDID */
const phones = new Map();

/**
 * Starts a program and waits for the line with which it says that it is ready.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
async function launch(program, args, env) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "exit").then(() => [])]);
  if (!line) throw new Error(`${program} ended before it was ready`);
  return { child, line: String(line) };
}

/**
 * Each session gets a new phone, with a display and a home of its own.
 * @param {string} udid
 * @returns {Promise<IPhone>}
 */
async function switchOn(udid) {
  const home = path.resolve(udid);
  await mkdir(home, { mode: 0o700 });
  const screen = await launch("Xvfb", "-displayfd 1 -nolisten unix -nolisten tcp -noreset -screen 0 2556x2556x24".split(" "), {});
  const phone = await launch(String(process.env.PYTHON), ["-B", "agent.py"], {
    DISPLAY: `:${screen.line}`, GDK_SCALE: "3", HOME: home, XDG_RUNTIME_DIR: home,
  });
  phone.child.once("exit", () => screen.child.kill());
  return { ...JSON.parse(phone.line), switchOff: () => phone.child.kill() };
}

const xcuitest = locate("appium-xcuitest-driver");
const { XCUITestDriver } = await load(xcuitest, "build/lib/driver.js");
const { start, stop } = XCUITestDriver.prototype;
replace(XCUITestDriver, {
  /** @this {Driver} */
  async start() {
    const udid = randomUUID();
    const phone = await switchOn(udid);
    phones.set(udid, phone);
    Object.assign(this.opts, {
      udid,
      platformVersion: this.opts.platformVersion ?? "18.0",
      webDriverAgentUrl: phone.agent,
      wdaRemotePort: Number(new URL(phone.agent).port), // Safari's first page is the agent's
    });
    await start.call(this);
  },
  /** @this {Driver} */
  async determineDevice() {
    const { udid, platformVersion } = this.opts;
    // The driver knows a real device by its devicectl.
    return { udid, realDevice: true, device: { udid, platformVersion, devicectl: {}, attachRemoteXPCFacade() {}, async reset() {} } };
  },
  /** @this {Driver} */
  async stop() {
    try {
      await stop.call(this);
    } finally {
      phones.get(this.opts.udid)?.switchOff();
      phones.delete(this.opts.udid);
    }
  },
});

const [device, logs] = existsSync(path.join(xcuitest, "build/lib/device")) ? ["build/lib/device", "build/lib/device/log"] : ["build/lib", "build/lib/device-log"];
// Forwarding a phone's port would take a fixed one of the host.
replace((await load(xcuitest, `${device}/device-connections-factory.js`)).DeviceConnectionsFactory, { async requestConnection() {} });
const silent = { async startCapture() {}, async stopCapture() {} };
replace((await load(xcuitest, `${logs}/ios-device-log.js`)).IOSDeviceLog, silent);
replace((await load(xcuitest, `${logs}/ios-crash-log.js`)).IOSCrashLog, silent);

const rpc = await load(locate("appium-remote-debugger", xcuitest), "build/lib/rpc/index.js");
replace(rpc.RpcClientRealDevice, {
  /** @this {RpcClient} */
  async connect() {
    if (this.isConnected) return;
    const phone = phones.get(this.udid);
    if (!phone) throw new Error(`no phone has the UDID ${this.udid}`);
    this.service = new Inspector(phone.inspector, (message) => this.receive(message));
    this.isConnected = true;
  },
});
if (rpc.RpcClientRealDeviceShim) {
  // Newer versions try a tunnel first, and without one fall back to the client above.
  replace(rpc.RpcClientRealDeviceShim, { connect: () => Promise.reject(new Error("this phone has no tunnel")) });
  // The driver would also ask the host's own device daemons for one.
  replace((await load(xcuitest, "build/lib/device/remote-xpc/facade.js")).RemoteXPCFacade, { async initialize() {} });
}

await serve({ platformName: "iOS", browserName: "Safari", "appium:automationName": "XCUITest" });
