// One whole election, with a mirror and each kind of question. Each test goes on from the one before.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import jsQR from "jsqr";
import { PNG } from "pngjs";

import { Election, YES_NO } from "./support/election.js";
import { Phone, launch } from "./support/phone.js";
import { CORS, FAULTS } from "./support/servers.js";

const TREES = ["Alder", "Birch", "Cedar", "Damson", "Elm"];
const OUTINGS = ["The arboretum", "The flower show", "The seed bank", "The walled garden"];
const USUAL = "[1]\nCedar > Alder\n[2]\nThe seed bank\nThe arboretum\n[3]\nNo";
/** The first voter's first ballot: a rank for each name of each question. */
const RANKS = [2, 0, 1, 2, 0, 1, 0, 1, 0, 0, 1];
const encoded = (ranks) => Buffer.from(Uint16Array.from(ranks).buffer);

const checks = [];
let browser, election, voter, first, second;

before(async () => {
  browser = await launch();
  election = await Election.start({
    voters: 12,
    isMirrored: true,
    terms: `title = "Riverside Garden Society: annual ballot"
      description = "Three questions from the annual meeting."
      rehearsal = true
      margin = 4
      revoting = "last"`,
    contests: `[[contest]]
      title = "A tree for the green"
      description = "The old elm has come down, and one tree will take its place."
      candidates = ${JSON.stringify(TREES)}
      withdrawn = ["Elm"]
      ties = true
      [[contest]]
      title = "Summer outings"
      kind = "choose"
      min = 2
      max = 3
      seats = 2
      candidates = ${JSON.stringify(OUTINGS)}
      ${YES_NO}`,
  });
  voter = await Phone.open({ after: (check) => checks.push(check) }, browser, election.links[0]);
});

after(async () => {
  try {
    for (const check of checks) await check();
  } finally {
    await Promise.all([browser?.close(), election?.stop()]);
  }
});

async function fill(phone, trees, outings, motion) {
  await phone.press(...trees, "Next");
  await phone.mark(...outings);
  await phone.press("Next");
  await phone.mark(motion);
  await phone.press("Review");
  await phone.sees("Your ballot is sealed");
  return phone.tracker();
}

async function disclose(phone) {
  await phone.press("Test this booth first", "Test this ballot");
  await phone.sees("This test ballot is not cast");
  return phone.page.locator("textarea").inputValue();
}

test("a voter answers each kind of question, and casts the ballot", async () => {
  await voter.inspect("01-welcome", "Three questions from the annual meeting.", `Voter ${election.numbers.get(election.links[0])}`);
  await voter.press("Start");
  await voter.inspect("02-ranked", "Question 1 of 3", "No longer standing: Elm");
  await voter.press("Birch", "Alder", "Cedar", "Damson", "1 Birch", "Move Cedar up", "Rank Damson level with the name above");
  await voter.inspect("03-ranked-filled", "1. Cedar", "2. Alder", "2. Damson");
  await voter.press("Next");
  await voter.mark(OUTINGS[0]);
  await voter.press("Next");
  await voter.inspect("04-too-few", "Add 1 more");
  await voter.mark(...OUTINGS.slice(1));
  await voter.press("Next");
  await voter.sees("the most is 3");
  await voter.mark(OUTINGS[1], OUTINGS[3]);
  await voter.press("Next");
  await voter.mark("Yes");
  await voter.inspect("05-yes-no", "Choose one.");
  await voter.press("Review");
  const discarded = await voter.tracker();
  await voter.press("Change your answer to question 3");
  await voter.mark("No");
  await voter.press("Review", "Test this booth first");
  await voter.inspect("06-review", "Your ballot is sealed", "1. Cedar", OUTINGS[2]);
  first = await voter.tracker();
  assert.notEqual(first, discarded);
  assert.equal((await election.status()).ballots, 0);

  await voter.press("Cast my vote");
  await voter.inspect("07-cast", "Your vote is cast", first);
  const [download] = await Promise.all([voter.page.waitForEvent("download"), voter.press("Save the receipt")]);
  await download.saveAs(election.path("first.txt"));
  assert.equal((await election.run("mix check-receipt BOARD first.txt")).tracker, first);
});

test("the browser's Back button neither shows the answers of a cast ballot nor denies it", async () => {
  for (let presses = 0; presses < 3; presses++) await voter.page.goBack();
  assert.doesNotMatch(await voter.text(), /Cedar|arboretum/);
  await voter.page.reload();
  await voter.sees("Your ballot is in the ballot box");
});

test("an audited ballot opens in the command and in a saved booth, and is not cast", async (t) => {
  const phone = await Phone.open(t, browser, election.links[1]);
  await phone.press("Start");
  const tracker = await fill(phone, ["Damson", "Birch"], OUTINGS.slice(1), "Leave this question blank");
  const [link, number] = [await disclose(phone), election.numbers.get(election.links[1])];
  await phone.inspect("08-test", tracker, `voter ${number},`);
  await phone.page.setViewportSize({ width: 640, height: 568 });
  const code = PNG.sync.read(await phone.page.locator(".qr").screenshot());
  assert.equal(jsQR(code.data, code.width, code.height).data, link);

  const ranks = [0, 2, 0, 1, 0, 0, 1, 1, 1, 0, 0];
  assert.deepEqual(await election.run(`mix audit-ballot BOARD ${link}`), { fingerprint: election.fingerprint, tracker, voter: number, ranks });
  // The search of the requests below would find a choice in this form.
  assert.ok(Buffer.from(link.split("mixaudit1-")[1], "base64url").includes(encoded(ranks)));
  const other = await Phone.open(t, browser, pathToFileURL(election.path("booth.html")).href);
  await other.inspect("09-no-link", "To vote, open the personal link");
  await other.paste(link);
  await other.inspect("10-tested", tracker, `Sealed for voter ${number}`, "1. Damson", "2. Birch", "Left blank");
  assert.equal((await election.status()).ballots, 1);

  await phone.press("Fill in my real ballot");
  assert.notEqual(await fill(phone, ["Birch"], [OUTINGS[0], OUTINGS[1]], "Yes"), tracker);
  await phone.press("Cast my vote");
  await phone.sees("Your vote is cast");
});

test("an audit and `mix booth --check` expose a booth that changes the vote", async (t) => {
  const honest = election.host.pages["/"];
  const lax = honest.replace(/<meta http-equiv[^>]*>/, "");
  election.host.pages["/cheat"] = lax.replace("answers.flat()", "answers.flatMap((it, at) => (at === 2 ? [1, 0] : it))");
  const phone = await Phone.open(t, browser, election.links[2].replace("/#", "/cheat#"));
  await phone.press("Start");
  await fill(phone, [], [], "No");
  assert.deepEqual((await election.run(`mix audit-ballot BOARD ${await disclose(phone)}`)).ranks.slice(-2), [1, 0]);
  await election.run(`mix booth --check ${election.host.url}/`);
  await assert.rejects(election.run(`mix booth --check ${election.host.url}/cheat`), { code: 1 });
});

test("a voter changes the vote on another device, and the first device says so", async (t) => {
  const phone = await Phone.open(t, browser, election.links[0]);
  await phone.inspect("11-has-voted", "Your ballot is in the ballot box", first);
  await phone.press("Change my vote");
  second = await fill(phone, ["Cedar", "Birch"], [OUTINGS[0], OUTINGS[2]], "Yes");
  await phone.sees("It will replace the ballot");
  await phone.press("Cast my vote");
  await phone.sees("replaces your earlier ballot");
  await voter.open(election.publicPage);
  await voter.inspect("12-public-open", "Voting is open", "2 of 12 voters", "A later ballot replaces this one", first, second);
});

test("a replaced link says so, and its successor votes", async (t) => {
  await election.vote(election.links[3], "[1]\nDamson\n[2]\nblank\n[3]\nYes");
  const renewed = await election.amend("replace", "member-4");
  const phone = await Phone.open(t, browser, election.links[3]);
  await phone.inspect("13-replaced", "This link has been replaced");
  await phone.open(renewed);
  await phone.inspect("14-old-link-voted", "A ballot was cast with your old link", `Voter ${election.numbers.get(election.links[3])}`);
  await phone.press("Start");
  await fill(phone, ["Cedar"], [OUTINGS[0], OUTINGS[2]], "No");
  await phone.press("Cast my vote");
  await phone.sees("Your vote is cast");
});

test("a ballot that is cast after the close is refused, and said not to count", async (t) => {
  for (const link of election.links.slice(4, 11)) await election.vote(link, USUAL);
  const phone = await Phone.open(t, browser, election.links[11]);
  await phone.press("Start");
  await fill(phone, ["Damson"], [], "Yes");
  await election.close();
  await phone.press("Cast my vote");
  await phone.inspect("15-too-late", "Voting has closed", "This ballot will not be counted.");
  await phone.open(election.links[11]);
  await phone.inspect("16-closed", "Voting has closed", "No ballot was cast with your link.");
});

test("the count has what the voters chose, and the public page shows it", async (t) => {
  await election.finish();
  const { contests } = await election.run("mix count BOARD");
  assert.deepEqual(contests.map((it) => it.winners), [["Cedar"], [OUTINGS[0], OUTINGS[2]], ["No"]]);
  const phone = await Phone.open(t, browser, election.publicPage);
  await phone.press("Audit this election yourself");
  await phone.inspect("17-result", "10 of 12 voters", "Every auditor has signed", /^Safe$/, "runs no audit");
  assert.deepEqual(await phone.page.locator(".winners li").allTextContents(), contests.flatMap((it) => it.winners));
  const totals = await phone.page.locator(".totals .row").allTextContents();
  assert.deepEqual(totals, [
    "Cedar9", "Birch1", "Alder0", "Damson0", "Elm (withdrawn)0",
    "The arboretum10", "The seed bank9", "The flower show1", "The walled garden0", "No8", "Yes2",
  ]);

  await phone.page.getByLabel("Choose a receipt").setInputFiles(election.path("first.txt"));
  await phone.sees("A later ballot replaces this one", second);
  await phone.page.getByLabel("Choose a receipt").setInputFiles(election.path("election.toml"));
  await phone.sees("This is not a receipt of this election");
  await phone.open(election.links[0]);
  await phone.inspect("18-counted", "Your ballot is in the count", second);
  await phone.press("See the result");
  await phone.sees("How sure is this?");
});

test("what an auditor has not signed is provisional, and neither safe nor counted", async (t) => {
  const withoutLastLine = (body) => Buffer.from(`${body}`.replace(/[^\n]+\n$/, ""));
  election.relay.fault = async ({ url }, pass) => {
    const { status, body } = await pass();
    return { status, headers: CORS, body: /checkpoint\/(close|result)$/.test(url) ? withoutLastLine(body) : body };
  };
  t.after(() => (election.relay.fault = FAULTS.none));
  const phone = await Phone.open(t, browser, election.publicPage);
  await phone.inspect("19-provisional", "This result is provisional", "Only 1 of the 2 auditors");
  assert.doesNotMatch(await phone.text(), /Safe/);
  await phone.open(election.links[0]);
  await phone.sees("Your ballot is in the ballot box", "1 of the 2 auditors can confirm");
});

test("no request, and nothing that the browser keeps, holds a credential or a choice", async () => {
  const secrets = election.links.map((link) => Buffer.from(link.split("-").at(-2), "hex"));
  const forms = (bytes) => [bytes, bytes.toString("hex"), bytes.toString("base64").slice(0, -2), bytes.toString("base64url")];
  const banned = [...secrets, encoded(RANKS)].flatMap(forms).concat("mixvote1", "mixaudit1", RANKS.join(), "Cedar", OUTINGS);
  const { requests } = election.relay;
  for (const bytes of [...requests, ...election.host.requests].map((it) => it.whole).concat(Buffer.from(await voter.storage()))) {
    assert.deepEqual(banned.filter((it) => bytes.includes(it)), []);
  }
  const posts = requests.filter((it) => it.method !== "GET");
  assert.ok(posts.length >= 4);
  assert.deepEqual(new Set(posts.map((it) => `${it.url} ${it.body.length}`)).size, 1, "every ballot looks alike");
  assert.deepEqual(voter.origins, new Set([election.host.url, election.relay.url]));

  const session = await voter.context.newCDPSession(voter.context.pages()[0]);
  const { entries } = await session.send("Page.getNavigationHistory");
  assert.deepEqual(entries.filter((it) => it.url.includes("mixvote1")), []);
});
