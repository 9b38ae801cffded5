// Each failure says what happened and what to do, and neither loses nor doubles a vote.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";

import { Election } from "./support/election.js";
import { Phone, launch } from "./support/phone.js";
import { CORS, FAULTS } from "./support/servers.js";

const REHEARSAL = 'title = "Riverside Garden Society"\nrehearsal = true\nmargin = 4';

let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

async function startFor(t, options) {
  const election = await Election.start({ voters: 3, terms: REHEARSAL, ...options });
  t.after(() => election.stop());
  return election;
}

describe("where a second ballot would be taken", () => {
  let election, ballots;
  before(async () => (election = await Election.start({ voters: 24, terms: `${REHEARSAL}\nrevoting = "last"\nballots-per-voter = 2` })));
  after(() => election?.stop());
  afterEach(() => (election.relay.fault = FAULTS.none));

  /** A voter who has not voted. */
  async function arrive(t, prepare) {
    ballots = (await election.status()).ballots;
    const link = election.links.pop();
    return [await Phone.open(t, browser, link, prepare), link];
  }
  const added = async () => (await election.status()).ballots - ballots;

  test("a link that is cut short or changed can be pasted again, as mail wraps it", async (t) => {
    const [link] = election.links;
    const phone = await Phone.open(t, browser, link.slice(0, -20));
    await phone.inspect("20-broken-link", "This link does not work");
    assert.doesNotMatch(await phone.storage(), /mixvote1/);
    await phone.paste(link.replace(/.(?=.{20}$)/, (it) => (it === "0" ? "1" : "0")));
    await phone.sees("This link does not work");
    await phone.paste(link.replace(/.{1,70}/g, "> $&\n"));
    await phone.press("Start");

    const [start, fields] = link.split("#");
    for (const escaped of [fields.replace("&", "&amp;"), fields.replace("&", "%26"), encodeURIComponent(fields)]) {
      await phone.open(`${start}#${escaped}`);
      await phone.press("Start");
      assert.doesNotMatch(await phone.storage(), /mixvote1/);
    }
    await phone.open(start);
    await phone.paste(`https://mail.example.org/?url=${encodeURIComponent(link)}&data=1`);
    await phone.press("Start");
  });

  test("a second tap does nothing on a screen that has just appeared", async (t) => {
    const [phone] = await arrive(t);
    await phone.sees("You are");
    await phone.page.clock.install();
    await phone.page.clock.pauseAt(Date.now() + 60_000);
    const tap = async (name) => {
      const target = phone.page.getByText(name, { exact: true });
      await target.evaluate((it) => it.scrollIntoView({ block: "center" }));
      const { x, y } = await target.boundingBox();
      await phone.page.mouse.click(x + 9, y + 9);
    };
    await phone.press("Start");
    for (const isMarked of [false, true]) {
      await phone.page.clock.runFor(600);
      await tap("No");
      assert.equal(await phone.page.getByLabel("No", { exact: true }).isChecked(), isMarked);
    }
    await phone.press("Review");
    for (const heading of ["Check your answers", /Casting your vote|Your vote is cast/]) {
      await phone.page.clock.runFor(600);
      await tap("Cast my vote");
      await phone.sees(heading);
    }
    await phone.sees("Your vote is cast");
  });

  test("on a shared device, each voter sees only their own ballot", async (t) => {
    const [phone, link] = await arrive(t);
    const tracker = await phone.answer("Yes");
    await phone.press("Cast my vote");
    await phone.sees("Your vote is cast");
    await phone.open(election.links.pop());
    await phone.answer("No");
    await phone.press("Cast my vote");
    await phone.sees("Your vote is cast");
    await phone.open(link);
    assert.equal(await phone.tracker(), tracker);
    await phone.press("See the election's public page");
    await phone.sees("Check a ballot");
    assert.equal(await phone.page.locator(".tracker").count(), 0);
  });

  test("a link of another election is not taken for this one", async (t) => {
    const other = await startFor(t);
    const phone = await Phone.open(t, browser, other.links[0].replace(other.relay.url, election.relay.url));
    await phone.inspect("21-other-election", "This election cannot be found");
  });

  test("a late voter's link votes", async (t) => {
    const phone = await Phone.open(t, browser, await election.amend("add", "latecomer"));
    await phone.sees("Voter 25");
    await phone.answer("Yes");
    await phone.press("Cast my vote");
    await phone.sees("Your vote is cast");
  });

  test("with no network, or a busy board, at each step, trying again goes on", async (t) => {
    election.relay.fault = FAULTS.down;
    const [phone] = await arrive(t);
    await phone.inspect("22-offline", "The ballot box cannot be reached");
    election.relay.fault = FAULTS.busy;
    await phone.press("Try again");
    await phone.inspect("23-busy", "The ballot box is busy");
    election.relay.fault = FAULTS.none;
    await phone.press("Try again");
    const tracker = await phone.answer("Yes");
    election.relay.fault = FAULTS.down;
    await phone.press("Cast my vote");
    await phone.inspect("24-not-cast", "This ballot has not been cast.");
    election.relay.fault = FAULTS.none;
    await phone.press("Try again");
    await phone.sees("Your vote is cast", tracker);
    assert.equal(await added(), 1);
  });

  test("the answers outlast a failed download of the keys", async (t) => {
    let hasAsked = false;
    election.relay.fault = (request, pass) => {
      const isDown = hasAsked;
      hasAsked ||= request.url.includes("/latest/");
      return isDown ? FAULTS.down() : pass();
    };
    const [phone] = await arrive(t);
    await phone.press("Start");
    await phone.mark("No");
    await phone.press("Review");
    await phone.inspect("25-cannot-seal", "Nothing has been cast.");
    election.relay.fault = FAULTS.none;
    await phone.press("Try again");
    await phone.sees("Your ballot is sealed", /^No$/);
  });

  for (const [fault, arrived] of [["losesPosts", 0], ["losesAnswers", 1]]) {
    for (const remedy of ["sending again", "a reload", "the link"]) {
      test(`a network that ${fault} is mended by ${remedy}, with one ballot`, async (t) => {
        const [phone, link] = await arrive(t);
        const tracker = await phone.answer("Yes");
        election.relay.fault = FAULTS[fault];
        await phone.press("Cast my vote");
        await phone.inspect("26-unconfirmed", "Your vote is not confirmed yet", tracker);
        assert.equal(await added(), arrived);
        election.relay.fault = FAULTS.none;
        await (remedy === "a reload" ? phone.page.reload() : remedy === "the link" ? phone.open(link) : phone.press("Send it again"));
        await phone.sees("Your vote is cast", tracker);
        assert.equal(await added(), 1);
      });
    }
  }

  test("a reload while filling in casts nothing, and says so", async (t) => {
    const [phone, link] = await arrive(t);
    await phone.answer("Yes");
    await phone.page.reload();
    await phone.inspect("27-reloaded", "The ballot that you were filling in was not cast.");
    await phone.paste(link);
    await phone.press("Start");
    assert.equal(await added(), 0);
  });

  test("an unsent ballot never displaces a later one from another device", async (t) => {
    const [phone, link] = await arrive(t);
    await phone.answer("Yes");
    election.relay.fault = FAULTS.losesPosts;
    await phone.press("Cast my vote");
    await phone.sees("Your vote is not confirmed yet");
    await election.vote(link, "No");
    election.relay.fault = FAULTS.none;
    await phone.press("Send it again");
    await phone.inspect("28-overtaken", "Another ballot from your link counts", "This ballot will not be counted.");
    assert.equal(await added(), 1);

    // The same refusal, of a voter who has no other ballot, is a lie.
    election.relay.fault = FAULTS.refuses(election.relay.lastAnswer);
    const [other, otherLink] = await arrive(t);
    await other.answer("Yes");
    await other.press("Cast my vote");
    await other.sees("Your vote is not confirmed yet");
    await other.open(otherLink);
    await other.press("Go on without this ballot", "Start");
  });

  test("a ballot whose answer was lost, and that another has replaced, is not called cast", async (t) => {
    const [phone, link] = await arrive(t);
    await phone.answer("Yes");
    election.relay.fault = FAULTS.losesAnswers;
    await phone.press("Cast my vote");
    await phone.sees("Your vote is not confirmed yet");
    const { tracker } = await election.vote(link, "No", " --again");
    election.relay.fault = FAULTS.none;
    await phone.press("Send it again");
    await phone.inspect("28-had-arrived", "A later ballot replaces this one", tracker);
    election.relay.fault = FAULTS.down;
    await phone.open(link);
    await phone.inspect("28-receipt-offline", "The ballot box cannot be reached", "Save the receipt");
  });

  test("a link that names another board does not get an unsent ballot", async (t) => {
    const [phone] = await arrive(t);
    await phone.answer("Yes");
    election.relay.fault = FAULTS.losesPosts;
    await phone.press("Cast my vote");
    await phone.sees("Your vote is not confirmed yet");
    await phone.open(election.publicPage.replace(election.relay.url, election.url));
    await phone.sees("Voting is open");
    assert.equal(await added(), 0);
  });

  test("a false refusal neither deletes a receipt nor passes for the cap", async (t) => {
    const refusing = (code) => FAULTS.refuses({ status: 422, headers: CORS, body: `${code}: no\n` });
    const [phone, link] = await arrive(t);
    await phone.answer("Yes");
    election.relay.fault = FAULTS.losesPosts;
    await phone.press("Cast my vote");
    await phone.sees("Your vote is not confirmed yet");
    const firstTab = phone.page;
    election.relay.fault = FAULTS.none;
    await phone.open(link);
    await phone.sees("Your vote is cast");
    election.relay.fault = refusing("late_ballot");
    phone.page = firstTab;
    await phone.press("Send it again");
    await phone.sees("Voting has closed");
    assert.match(await phone.storage(), /receipt/);

    election.relay.fault = refusing("cap");
    await phone.open(link);
    await phone.answer("No", "Change my vote");
    await phone.press("Cast my vote");
    await phone.sees("Your vote is not confirmed yet");
  });

  test("a ballot past the cap is refused", async (t) => {
    const [phone, link] = await arrive(t);
    await phone.answer("Yes");
    await election.vote(link, "No");
    await election.vote(link, "No", " --again");
    await phone.press("Cast my vote");
    await phone.inspect("29-cap", "You cannot change your vote again");
  });

  test("a browser that stores nothing still votes", async (t) => {
    const [phone] = await arrive(t, () => Object.defineProperty(window, "localStorage", { get: () => { throw new Error("denied"); } }));
    await phone.answer("Yes");
    election.relay.fault = FAULTS.losesAnswers;
    await phone.press("Cast my vote");
    await phone.sees("This browser cannot save your ballot");
    election.relay.fault = FAULTS.none;
    await phone.press("Send it again");
    await phone.sees("Your vote is cast");
    assert.equal(await added(), 1);
  });

  test("a board that alters a record, a proof or a receipt is not believed", async (t) => {
    const phone = await Phone.open(t, browser, election.links[0]);
    await phone.answer("Yes");
    election.relay.fault = FAULTS.alters(/records$/);
    await phone.press("Cast my vote");
    await phone.sees("Your vote is not confirmed yet");
    for (const path of [/records\//, /checkpoint/, /voters\//]) {
      election.relay.fault = FAULTS.alters(path);
      const other = await Phone.open(t, browser, election.links[1]);
      await other.inspect("30-faulty", /faulty answer|Something is wrong/);
    }
  });

  test("an old browser, and a page that frames the booth, are refused", async (t) => {
    const phone = await Phone.open(t, browser, election.links[1], () => delete window.Worker);
    await phone.inspect("31-old-browser", "This browser cannot run the booth");
    election.host.pages["/frame"] = `<iframe src="${election.links[1]}"></iframe>`;
    const framed = await Phone.open(t, browser, `${election.host.url}/frame`);
    await framed.page.frameLocator("iframe").getByText("This booth is inside another page").waitFor();
  });
});

test("without re-voting, two tabs cast one ballot", async (t) => {
  const election = await startFor(t);
  const phone = await Phone.open(t, browser, election.links[0]);
  await phone.answer("Yes");
  const firstTab = phone.page;
  await phone.open(election.links[0]);
  const tracker = await phone.answer("No");
  await phone.press("Cast my vote");
  await phone.sees("Your vote is cast");
  phone.page = firstTab;
  await phone.press("Cast my vote");
  await phone.sees("Another ballot from your link counts");
  await phone.open(election.links[0]);
  await phone.sees("Your ballot is in the ballot box", tracker);
  assert.equal(await phone.page.getByRole("button").count(), 0);
  assert.equal((await election.status()).ballots, 1);
});

test("a board that goes back on a receipt is shown up", async (t) => {
  const election = await startFor(t);
  const restore = await election.backUpBoard();
  const phone = await Phone.open(t, browser, election.links[0]);
  await phone.answer("Yes");
  await phone.press("Cast my vote");
  await phone.sees("Your vote is cast");
  await restore();
  await election.vote(election.links[1], "No");
  await phone.open(election.links[0]);
  await phone.inspect("32-missing", "Your ballot is missing", "Save the receipt");
});

test("a real election is early by the board's clock, and then stopped", async (t) => {
  const year = new Date().getUTCFullYear() + 2;
  const terms = `title = "Riverside Garden Society"\nmargin = 4\nmin-ballots = 3\nopens = ${year}-05-01T09:00:00Z\ncloses = ${year}-05-08T21:00:00Z`;
  const election = await startFor(t, { terms, isMirrored: true });
  const phone = await Phone.open(t, browser, election.links[0], `Date.now = () => Date.UTC(${year}, 4, 2)`);
  await phone.inspect("33-early", "Voting has not opened yet", `1 May ${year}`);
  await election.run("mix abort BOARD --state auditor-1 --reason <b>Flooded</b>");
  await phone.press("Check again");
  await phone.inspect("34-stopped", "This election has been stopped", "<b>Flooded</b>");
});

test("names and titles stay text, and long ones fit", async (t) => {
  const hostile = "<img src=x onerror=alert(1)></script>";
  const names = [hostile, "W".repeat(90), "مرشح ثان", "__proto__"];
  const election = await startFor(t, {
    terms: `title = "${hostile}"\ndescription = "${hostile}"\nrehearsal = true\nmargin = 4\nmin-ballots = 1`,
    contests: `[[contest]]\ntitle = "${hostile}"\ndescription = "${hostile}"\ncandidates = ${JSON.stringify(names)}`,
  });
  const phone = await Phone.open(t, browser, election.links[0]);
  await phone.press("Start", ...names);
  await phone.inspect("35-odd-names", ...names);
  await phone.press("Review", "Cast my vote");
  await phone.sees("Your vote is cast");
  await election.close();
  await election.finish();
  await phone.press("See the election's public page");
  await phone.inspect("36-odd-result", "The winner", "no figure");
  assert.deepEqual(await phone.page.locator(".winners li").allTextContents(), [hostile]);
  assert.equal(await phone.page.locator("img").count(), 0);
});
