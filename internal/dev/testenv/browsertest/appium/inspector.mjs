// A phone's Web Inspector service, made from WebKitGTK's inspector server. Both
// carry the same protocol; only the envelopes and the list of pages differ.
import { setTimeout as sleep } from "node:timers/promises";
import { Socket } from "./server.mjs";

/**
 * @typedef {{path: string, title: string, url: string}} Page
 * @typedef {{__selector: string, __argument: {WIRPageIdentifierKey: number, WIRSocketDataKey: Buffer}}} Command
 */

const application = { WIRApplicationIdentifierKey: "PID:100" };
const safari = {
  ...application,
  WIRApplicationBundleIdentifierKey: "com.apple.mobilesafari",
  WIRApplicationNameKey: "Safari",
  WIRAutomationAvailabilityKey: "WIRAutomationAvailabilityAvailable",
  WIRIsApplicationActiveKey: 1,
  WIRIsApplicationProxyKey: false,
};

/** One row of the server's index page. */
const row = /"targetname">(?<title>.*?)<\/div>.*?"targeturl">(?<url>.*?)<\/div>.*?(?<path>\/socket\/\d+\/(?<id>\d+)\/\w+)/gs;

export class Inspector {
  /** @type {Map<number, Page>} */
  #pages = new Map();
  /** @type {Map<number, {socket: InstanceType<typeof Socket>, open: Promise<Buffer>}>} */
  #links = new Map();
  #announced = "";
  #closed = false;
  #address;
  #deliver;

  /**
   * @param {string} address host and port
   * @param {(message: object) => Promise<void>} deliver
   */
  constructor(address, deliver) {
    this.#address = address;
    this.#deliver = deliver;
    this.#watch();
  }

  /** @param {Command} command */
  sendMessage({ __selector: selector, __argument: { WIRPageIdentifierKey: id, WIRSocketDataKey: data } }) {
    const link = this.#links.get(id);
    switch (selector) {
      case "_rpc_reportIdentifier:":
        this.#emit("_rpc_reportConnectedApplicationList:", { WIRApplicationDictionaryKey: { [safari.WIRApplicationIdentifierKey]: safari } });
        break;
      case "_rpc_forwardGetListing:":
        this.#announced = "";
        break;
      case "_rpc_forwardSocketSetup:":
        if (!link) this.#link(id);
        break;
      case "_rpc_forwardSocketData:":
        link?.open.then(() => link.socket.send(data.toString()));
        break;
      case "_rpc_forwardDidClose:":
        link?.socket.close();
        this.#links.delete(id);
        break;
    }
  }

  close() {
    this.#closed = true;
    for (const { socket } of this.#links.values()) socket.close();
  }

  /**
   * @param {string} selector
   * @param {object} argument
   */
  #emit(selector, argument) {
    // As over a cable, never during the call that asked.
    setImmediate(() => this.#deliver({ __selector: selector, __argument: argument }).catch(console.error));
  }

  /** @param {number} id */
  #link(id) {
    const page = this.#pages.get(id);
    if (!page) return;
    const socket = new Socket(`ws://${this.#address}${page.path}`);
    socket.on("error", () => {}); // a phone says nothing of a page that has gone
    socket.on("message", (data) => this.#emit("_rpc_applicationSentData:", { ...application, WIRMessageDataKey: data }));
    this.#links.set(id, { socket, open: new Promise((resolve) => socket.on("open", resolve)) });
  }

  /** A phone announces each change to its pages. WebKitGTK has to be asked. */
  async #watch() {
    for (; !this.#closed; await sleep(100)) {
      const index = await fetch(`http://${this.#address}/`).then((reply) => reply.text()).catch(() => "");
      if (!index || index === this.#announced) continue;
      this.#announced = index;
      this.#pages = new Map([...index.matchAll(row)].map(({ groups: { id, path, title, url } = {} }) => [Number(id), { path, title, url }]));
      const listing = [...this.#pages].map(([id, { title, url }]) => [
        id, { WIRPageIdentifierKey: id, WIRTitleKey: title, WIRURLKey: url, WIRTypeKey: "WIRTypeWebPage" },
      ]);
      this.#emit("_rpc_applicationSentListing:", { ...application, WIRListingKey: Object.fromEntries(listing) });
    }
  }
}
