import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { test } from "node:test";

import { start } from "./support/command.js";
import { Phone, launch } from "./support/phone.js";

test("a link of `lattice demo booth` votes, and its public page has the result", async (t) => {
  const [browser, demo] = [await launch(), start(tmpdir(), "demo booth")];
  const site = await demo.json();
  const phone = await Phone.open(t, browser, site.links[0]);
  t.after(() => Promise.all([browser.close(), demo.stop()]));
  await phone.press("Start", "Damson", "Next", "Next");
  await phone.mark("Yes");
  await phone.press("Review", "Cast my vote");
  await phone.sees("Your vote is cast");

  demo.pressEnter();
  assert.deepEqual((await demo.json()).contests.map((it) => it.winners), [["Damson"], [], ["Yes"]]);
  await phone.open(site.public);
  await phone.inspect("40-blank-result", "Damson", "too close to be sure", "Every ballot left this question blank.", "Your ballot is in the count");
  demo.pressEnter();
  await demo.succeeds();
});
