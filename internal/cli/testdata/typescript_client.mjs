// Drives the server with the official TypeScript SDK, which validates each reply against the MCP schema.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [project, shop] = process.argv.slice(2);
const require = createRequire(project + "/");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "typescript", version: "1" });
client.onerror = (error) => assert.fail(error); // such as a line on stdout that is not JSON-RPC
await client.connect(new StdioClientTransport({ command: "horizon-browser", args: ["mcp", "--verbose", "--emulate", "phone"], env: process.env }));
assert.equal(client.getServerVersion().name, "horizon-browser");
assert.ok((await client.listTools()).tools.some((tool) => tool.name === "browser_act"));

const { panel_id } = (await client.callTool({ name: "browser_list" })).structuredContent.panels[0];
const call = (name, args) => client.callTool({ name: "browser_" + name, arguments: { panel_id, ...args } });
await call("navigate", { url: shop });
assert.match((await call("snapshot")).content[0].text, /button "Add Desk lamp to cart"/);
assert.match((await call("act", { action: "click", role: "button", name: "Add Desk lamp to cart", observe: true })).structuredContent.changes, /^\+ /m);
assert.equal((await call("evaluate", { expression: "screen.width" })).structuredContent.value, 390);
assert.equal((await call("screenshot")).content[1].type, "image");
const refused = await call("act", { action: "click", selector: "[[" });
assert.ok(refused.isError && refused.content[0].text.includes("(invalid_selector)"));
assert.equal((await call("close")).structuredContent.closed, true);
await client.close();
