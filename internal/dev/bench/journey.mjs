// The peers' side of journey.go, each library used as its own manual shows.
import { once } from "node:events";
import { createRequire } from "node:module";

const requirePeer = createRequire(new URL("../../../.ci/bench/", import.meta.url));
const [peer, hubURL, pageURL] = process.argv.slice(2);
const fields = { "#name": "Ada Lovelace", "#email": "ada@example.test", "#city": "Oslo" };
const controls = "input, select, button, a";

/** Lets the runner read its clock and the hub's log. @param {string} text */
async function mark(text) {
  console.log(text);
  await once(process.stdin, "data");
}

async function selenium() {
  const { Builder, By, Select, until } = requirePeer("selenium-webdriver");
  const driver = await new Builder().usingServer(hubURL).forBrowser("chrome").build();
  try {
    await mark("");
    await driver.get(pageURL);
    for (const [selector, text] of Object.entries(fields)) {
      const field = await driver.findElement(By.css(selector));
      await field.clear();
      await field.sendKeys(text);
    }
    await new Select(await driver.findElement(By.css("#country"))).selectByVisibleText("Norway");
    await driver.findElement(By.css("#terms")).click();
    await driver.findElement(By.css("#submit")).click();
    const result = await driver.wait(until.elementLocated(By.css("#result")), 10_000).getText();
    await driver.switchTo().frame(await driver.findElement(By.css("#payment")));
    await driver.findElement(By.css("#pay")).click();
    await driver.switchTo().defaultContent();
    await mark(result);
    const listing = [];
    for (const control of await driver.findElements(By.css(controls))) {
      listing.push(`${await control.getAriaRole()} "${(await control.getAccessibleName()).trim()}"`);
    }
    await mark(listing.join(" "));
  } finally {
    await driver.quit();
  }
}

async function webdriverio() {
  const { hostname, port, pathname } = new URL(hubURL);
  const browser = await requirePeer("webdriverio").remote({
    protocol: "http", hostname, port: Number(port), path: pathname, logLevel: "silent",
    capabilities: { browserName: "chrome", "wdio:enforceWebDriverClassic": true },
  });
  try {
    await mark("");
    await browser.url(pageURL);
    for (const [selector, text] of Object.entries(fields)) await browser.$(selector).setValue(text);
    await browser.$("#country").selectByVisibleText("Norway");
    await browser.$("#terms").click();
    await browser.$("#submit").click();
    const result = await browser.$("#result").getText(); // waits by itself
    await browser.switchFrame(await browser.$("#payment"));
    await browser.$("#pay").click();
    await browser.switchFrame(null);
    await mark(result);
    const listing = [];
    for (const control of await browser.$$(controls)) {
      listing.push(`${await control.getComputedRole()} "${(await control.getComputedLabel()).trim()}"`);
    }
    await mark(listing.join(" "));
  } finally {
    await browser.deleteSession();
  }
}

await (peer === "webdriverio" ? webdriverio() : selenium());
process.stdin.destroy();
