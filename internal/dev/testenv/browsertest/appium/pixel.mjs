// A Pixel 9 made from desktop Chromium: its screen, its storage, and a stand-in
// for the UiAutomator2 server.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, copyFileSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { Socket } from "./server.mjs";

const pixelRatio = 2.625;
const userAgent = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
const metrics = {
  PORTRAIT: { width: 411, height: 778, screenWidth: 411, screenHeight: 923, screenOrientation: { type: "portraitPrimary", angle: 0 } },
  LANDSCAPE: { width: 864, height: 304, screenWidth: 923, screenHeight: 411, screenOrientation: { type: "landscapePrimary", angle: 90 } },
};

/** @type {Record<string, unknown>} */
const fixedAnswers = {
  "POST /session": { sessionId: "device", capabilities: {} },
  "POST /appium/settings": null,
  "GET /appium/settings": {},
  "GET /appium/device/pixel_ratio": pixelRatio,
  "GET /appium/device/system_bars": { statusBar: 142 },
  "GET /window/current/size": { width: 1080, height: 2424 },
  "GET /appium/device/info": {
    apiVersion: "35", platformVersion: "15", manufacturer: "Google", model: "Pixel 9", realDisplaySize: "1080x2424", displayDensity: 420,
  },
};

export class Pixel {
  static args = [
    "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-component-update",
    `--force-device-scale-factor=${pixelRatio}`, `--user-agent=${userAgent}`,
  ];

  serial = randomUUID();
  /** @type {keyof typeof metrics} */
  #orientation = "PORTRAIT";
  /** @type {Set<string>} the DevTools session of each tab */
  #tabs = new Set();
  /** @type {Map<number, (value?: undefined) => void>} */
  #awaited = new Map();
  #lastID = 0;
  /** @type {InstanceType<typeof Socket> | undefined} */
  #devtools;
  #server = createServer(async (request, response) => {
    const command = `${request.method} ${request.url?.replace(/^\/session\/[^/]+/, "")}`;
    const value = await this.#answer(command, /** @type {{orientation: string}} */ (await json(request).catch(() => ({}))));
    const unknown = { error: "unknown command", message: `the stand-in for UiAutomator2 lacks ${command}` };
    response.writeHead(value === undefined ? 404 : 200, { "Content-Type": "application/json" });
    response.end(JSON.stringify({ sessionId: "device", value: value === undefined ? unknown : value }));
  });

  /** Starts the server and returns its port. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return /** @type {import("node:net").AddressInfo} */ (this.#server.address()).port;
  }

  switchOff() {
    this.#server.close();
    this.#devtools?.close();
  }

  /**
   * Gives every tab the phone's screen. This goes past chromedriver, which would
   * dismiss dialogs, and with its own emulation would click unlike on a phone.
   * @param {string} address of the browser's DevTools
   */
  async emulate(address) {
    const version = await fetch(`http://${address.replace("localhost", "127.0.0.1")}/json/version`);
    const socket = (this.#devtools = new Socket(/** @type {{webSocketDebuggerUrl: string}} */ (await version.json()).webSocketDebuggerUrl));
    socket.on("error", console.error);
    socket.on("message", (data) => {
      const { id, method, params } = JSON.parse(data.toString());
      this.#awaited.get(id)?.();
      this.#awaited.delete(id);
      if (method === "Target.detachedFromTarget") this.#tabs.delete(params.sessionId);
      if (method !== "Target.attachedToTarget") return;
      this.#tabs.add(params.sessionId);
      this.#send("Emulation.setTouchEmulationEnabled", { enabled: true, maxTouchPoints: 5 }, params.sessionId);
      this.#fit(params.sessionId);
      this.#send("Runtime.runIfWaitingForDebugger", {}, params.sessionId);
    });
    await new Promise((resolve) => socket.on("open", resolve));
    await this.#send("Target.setAutoAttach", { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter: [{ type: "page" }] });
    await Promise.all([...this.#tabs].map((tab) => this.#fit(tab)));
  }

  /**
   * Returns where a file of the phone's is kept. One that was never pushed is
   * empty, as chromedriver checks no path on a phone.
   * @param {string} file
   */
  stored(file) {
    const kept = path.join(path.resolve(this.serial), path.resolve("/", file));
    mkdirSync(path.dirname(kept), { recursive: true });
    appendFileSync(kept, "");
    return kept;
  }

  /**
   * @param {string} from on the host
   * @param {string} to on the phone
   */
  async push(from, to) {
    copyFileSync(from, this.stored(to));
  }

  /**
   * @param {string} command
   * @param {{orientation: string}} body
   */
  async #answer(command, { orientation }) {
    if (command === "POST /orientation" && (orientation === "PORTRAIT" || orientation === "LANDSCAPE")) {
      this.#orientation = orientation;
      for (const tab of this.#tabs) this.#fit(tab); // not awaited: a tab under a dialog does not answer
      return orientation;
    }
    return command === "GET /orientation" ? this.#orientation : fixedAnswers[command];
  }

  /** @param {string} tab */
  #fit(tab) {
    return this.#send("Emulation.setDeviceMetricsOverride", { ...metrics[this.#orientation], deviceScaleFactor: pixelRatio, mobile: true }, tab);
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {string} [sessionId]
   * @returns {Promise<undefined>}
   */
  #send(method, params, sessionId) {
    const id = ++this.#lastID;
    this.#devtools?.send(JSON.stringify({ id, method, params, sessionId }));
    return new Promise((resolve) => this.#awaited.set(id, resolve));
  }
}
