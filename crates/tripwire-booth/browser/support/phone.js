// A voter's phone: Chromium at 320 px, worked by the keyboard alone.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

const PATIENCE = 60_000;
const SCREENSHOTS = process.env.BOOTH_SCREENSHOTS;

export function launch() {
  const places = process.env.PATH.split(delimiter).flatMap((it) => [join(it, "chromium"), join(it, "chromium-browser")]);
  return chromium.launch({
    executablePath: places.find(existsSync) ?? assert.fail("`chromium` must be on PATH"),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run"],
  });
}

export class Phone {
  /** Errors of the script, and breaches of the content security policy. */
  #faults = [];
  /** Where its requests went. */
  origins = new Set();

  /** It is checked and put away when `test` ends. */
  static async open(test, browser, link, prepare) {
    const phone = new Phone();
    phone.context = await browser.newContext({ viewport: { width: 320, height: 568 }, locale: "en-GB", timezoneId: "UTC" });
    phone.context.setDefaultTimeout(PATIENCE);
    phone.context.on("weberror", (it) => phone.#faults.push(`${it.error()}`));
    phone.context.on("console", (it) => /Content Security Policy/.test(it.text()) && phone.#faults.push(it.text()));
    phone.context.on("request", (it) => it.url().startsWith("http") && phone.origins.add(new URL(it.url()).origin));
    if (prepare) await phone.context.addInitScript(prepare);
    test.after(async () => {
      await phone.context.close();
      assert.deepEqual(phone.#faults, []);
    });
    await phone.open(link);
    return phone;
  }

  /** In a new tab, as from a message. */
  async open(link) {
    this.page = await this.context.newPage();
    await this.page.goto(link);
  }

  text = () => this.page.locator("body").innerText();
  storage = () => this.page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie, history.state, location.href]));

  async sees(...texts) {
    for (const text of texts) {
      const shown = this.page.locator("main").getByText(text).first().waitFor();
      await shown.catch(async () => assert.fail(`no "${text}" in:\n${await this.page.locator("main").textContent()}`));
    }
  }

  async tracker(which = 0) {
    return (await this.page.locator(".tracker").nth(which).textContent()).trim();
  }

  async #reach(target, key = "Tab") {
    await target.first().waitFor().catch(async () => assert.fail(`no ${target} in:\n${await this.text()}`));
    for (let presses = 0; !(await target.evaluateAll((all) => all.includes(document.activeElement))); presses++) {
      assert.ok(presses < 100, `the keyboard cannot reach ${target}`);
      await this.page.keyboard.press(key);
    }
  }

  /** Buttons, links and summaries, in turn. */
  async press(...names) {
    for (const name of names) {
      const byRole = (role) => this.page.getByRole(role, { name, exact: true });
      await this.#reach(byRole("button").or(byRole("link")).or(this.page.locator("summary", { hasText: name })));
      await this.page.keyboard.press("Enter");
    }
  }

  /** Check boxes and radio buttons. */
  async mark(...names) {
    for (const name of names) {
      const input = this.page.getByLabel(name, { exact: true });
      const isRadio = (await input.getAttribute("type")) === "radio";
      if (isRadio) await this.#reach(this.page.getByRole("radio"));
      await this.#reach(input, isRadio ? "ArrowDown" : "Tab");
      await this.page.keyboard.press("Space");
    }
  }

  async paste(link) {
    await this.#reach(this.page.getByLabel("Paste your link"));
    await this.page.keyboard.insertText(link);
    await this.press("Open");
  }

  /** Answers an election's one yes-no question, and gives the sealed ballot's tracker. */
  async answer(choice, start = "Start") {
    await this.press(start);
    await this.mark(choice);
    await this.press("Review");
    await this.sees("Your ballot is sealed");
    return this.tracker();
  }

  /** Waits for the texts, and checks the screen in both colour schemes. */
  async inspect(name, ...texts) {
    await this.sees(...texts);
    await this.page.evaluate(`window.axe ?? void function () { ${axe.source} }.call(window)`);
    for (const colorScheme of ["dark", "light"]) {
      await this.page.emulateMedia({ colorScheme });
      if (SCREENSHOTS) await this.page.screenshot({ path: join(SCREENSHOTS, `${name}.${colorScheme}.png`), fullPage: true });
      const { violations, passes } = await this.page.evaluate(() => axe.run({ rules: { "target-size": { enabled: true } } }));
      assert.deepEqual(violations.flatMap(({ id, nodes }) => nodes.map((it) => `${name}, ${colorScheme}: ${id}: ${it.html}`)), []);
      assert.ok(passes.some(({ id }) => id === "color-contrast"));
    }
    assert.equal(await this.page.evaluate(() => document.documentElement.scrollWidth), 320, `${name} is too wide`);
  }
}
