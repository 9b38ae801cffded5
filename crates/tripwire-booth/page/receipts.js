// Receipts: saving one, and saying what became of its ballot.

/** Far longer than any receipt. */
const RECEIPT_LIMIT = 1 << 20;

/** `lattice mix check-receipt` reads the file too. @param {Place} election @param {string | null} tracker @param {string} receipt */
function receiptButton(election, tracker, receipt) {
  const code = tracker ? `Tracking code: ${tracker}\n` : "";
  const text = `A ballot's receipt. It shows nothing of the vote.\n${code}Check it at ${linkTo(election)}\n\n${receipt}`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  return h("a", { class: "button", href, download: tracker ? `receipt-${tracker.slice(0, 5)}.txt` : "receipt.txt" }, "Save the receipt");
}

/** @param {Election} election @param {Followed} followed @param {string} receipt */
function standingNotice(election, { standing, vouched, tracker, later }, receipt) {
  const [code, keep] = [tracker && trackerCode(tracker), receiptButton(election, tracker, receipt)];
  const compare = soft("If this is not the code that you saw when you voted, tell an auditor.");
  switch (standing) {
    case "recorded":
      if (vouched === election.auditors) return notice("good", h("h2", {}, "Your ballot is in the count"), code, compare, keep);
      return notice("good", h("h2", {}, "Your ballot is in the ballot box"), code, compare, p(vouched
        ? `So far, ${vouched} of the ${election.auditors} auditors can confirm that it is in the count.`
        : "After voting closes, check again to see that it was counted."), keep);
    case "superseded":
      return notice("warn", h("h2", {}, "A later ballot replaces this one"), code, p("The later one has this code:"), later && trackerCode(later), p("If you did not vote again, tell an auditor, and ask for a new link."));
    case "missing":
      return notice("bad", h("h2", {}, "Your ballot is missing"), p("The ballot box took it, and no longer has it. Your receipt proves this. Save the receipt, and send it to an auditor now."), keep);
  }
}

/** @param {Election} election @param {string} receipt @param {() => unknown} retry */
function receiptNotice(election, receipt, retry) {
  return ask("check", receipt).then(
    (followed) => standingNotice(election, followed, receipt),
    (error) => problemNotice(error, retry, p("The receipt could not be checked."), problemOf(error).kind !== "badReceipt" && receiptButton(election, null, receipt)),
  );
}

/**
 * What became of this device's last ballot, which the board cannot deny, and of the one that it shows.
 * @param {Election} election
 * @param {string | undefined} kept
 * @param {Commands["voter"][1]["last"]} last
 * @param {() => unknown} retry
 */
async function voterNotices(election, kept, last, retry) {
  const own = kept ? await receiptNotice(election, kept, retry) : null;
  if (!last) return [own];
  const shown = await receiptNotice(election, last.receipt, retry);
  if (last.isOwn) return [own?.classList.contains("good") ? null : own, shown];
  const remedy = phaseOf(election) === "late" ? "" : " It counts unless you vote with this link.";
  const earlier = notice("warn", h("h2", {}, "A ballot was cast with your old link"), shown.querySelector(".tracker"), p(`If that was not you, tell an auditor.${remedy}`));
  return [own?.classList.contains("bad") ? own : null, earlier];
}

/** @param {Election} election @param {Child[]} shown Until a file is chosen. */
function receiptForm(election, ...shown) {
  const [input, answer] = [h("input", { type: "file", accept: ".txt,text/plain" }), h("div", { class: "stack" }, ...shown)];
  const check = async () => {
    const text = await input.files?.[0]?.slice(0, RECEIPT_LIMIT).text();
    if (text === undefined) return;
    const armored = /-----BEGIN [^]*/.exec(text)?.[0] ?? text;
    fill(answer, h("progress", { "aria-label": "Checking the receipt" }));
    fill(answer, await receiptNotice(election, armored, check));
    announce(answer.querySelector("h2")?.textContent ?? "");
  };
  input.onchange = check;
  return h("div", { class: "stack" }, card(h("label", {}, "Choose a receipt that you saved", input)), answer);
}
