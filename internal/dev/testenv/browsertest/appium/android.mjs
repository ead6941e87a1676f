// Appium with its real UiAutomator2 driver, which starts and proxies a real
// chromedriver. Replaced are adb, the server on the device, and the browser that
// chromedriver opens; the rest of its capabilities are those that Appium builds.
import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { Pixel } from "./pixel.mjs";
import { load, locate, replace, replaceOn, serve } from "./server.mjs";

/**
 * @typedef {{command: (url: string, method: string, body?: object) => Promise<unknown>}} Proxy
 * @typedef {{adb: {phone: Pixel}, jwproxy: Proxy}} Chromedriver
 */

// Appium ends old chromedrivers by name, and could hit another test's.
mkdirSync("bin");
symlinkSync("/bin/true", "bin/pkill");
process.env.PATH = path.resolve("bin") + path.delimiter + process.env.PATH;

const nothing = async () => {};

/** @param {Pixel} phone */
const adbFor = (phone) => ({
  phone,
  curDeviceId: phone.serial,
  executable: { defaultArgs: ["-s", phone.serial] },
  getApiLevel: async () => 35,
  getForwardList: async () => [],
  resolveLaunchableActivity: async () => "com.google.android.apps.chrome.Main",
  push: phone.push.bind(phone),
  addToDeviceIdleWhitelist: nothing,
  setDefaultHiddenApiPolicy: nothing,
  setHiddenApiPolicy: nothing,
  shell: async () => "",
  stopLogcat: nothing,
});

const uiautomator2 = locate("appium-uiautomator2-driver");
const { AndroidUiautomator2Driver } = await load(uiautomator2, "build/lib/driver.js");
const { createSession } = AndroidUiautomator2Driver.prototype;
replace(AndroidUiautomator2Driver, {
  /**
   * These methods belong to each driver object, not to its class.
   * @this {{systemPort: number, opts: {chromedriverExecutable?: string}}}
   * @param {unknown[]} args
   */
  createSession(...args) {
    const phone = new Pixel();
    replaceOn(this, {
      getDeviceInfoFromCaps: async () => ({ udid: phone.serial }),
      createADB: async () => {
        this.opts.chromedriverExecutable = process.env.CHROMEDRIVER;
        return adbFor(phone);
      },
      allocateSystemPort: async () => (this.systemPort = await phone.listen()),
      releaseSystemPort: async () => phone.switchOff(),
      getCurrentActivity: nothing,
      getLaunchInfo: nothing,
      initAUT: nothing,
      initDevice: nothing,
      unlock: nothing,
    });
    return createSession.apply(this, args);
  },
});

replace((await load(uiautomator2, "build/lib/uiautomator2-server/core.js")).UiAutomator2Server, {
  installServerApk: nothing,
  deleteSession: nothing,
  /** @this {{jwproxy: Proxy}} */
  startSession() {
    return this.jwproxy.command("/session", "POST", { capabilities: {} });
  },
});

const { Chromedriver } = await load(locate("appium-chromedriver", uiautomator2), "build/lib/chromedriver.js");
const { start, proxyReq } = Chromedriver.prototype;
replace(Chromedriver, {
  /**
   * @this {Chromedriver}
   * @param {{chromeOptions: {args?: string[]}}} capabilities
   */
  async start(capabilities) {
    const kept = Object.entries(capabilities.chromeOptions).filter(([name]) => !name.startsWith("android"));
    const args = [...Pixel.args, String(process.env.CHROMIUM_ARG), ...(capabilities.chromeOptions.args ?? [])];
    const granted = await start.call(this, { ...capabilities, chromeOptions: { ...Object.fromEntries(kept), binary: process.env.CHROMIUM, args } });
    await this.adb.phone.emulate(granted["goog:chromeOptions"].debuggerAddress);
    return granted;
  },
  /**
   * A file input takes paths on the phone, where this browser would read the host's.
   * @this {Chromedriver}
   * @param {{originalUrl: string, body: {text?: string}}} request
   * @param {object} response
   */
  async proxyReq(request, response) {
    const element = /(\/element\/[^/]+)\/value$/.exec(request.originalUrl)?.[1];
    const paths = request.body?.text;
    if (element && paths?.startsWith("/") && (await this.jwproxy.command(`${element}/property/type`, "GET").catch(nothing)) === "file") {
      request.body = { text: paths.split("\n").map((file) => this.adb.phone.stored(file)).join("\n") };
    }
    return proxyReq.call(this, request, response);
  },
});

await serve({ platformName: "Android", browserName: "Chrome", "appium:automationName": "UiAutomator2" });
