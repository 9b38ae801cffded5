// The public page: where the election stands, its result, and the check of a receipt.

/** It needs no secret, so the page drops any that it has. @param {Election} election */
function publicLink(election) {
  const link = h("a", { href: linkTo(election) }, election.result ? "See the result" : "See the election's public page");
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    leaveBallot();
    location.reload();
  };
  return p(link);
}

/** Unless voting is open. @param {Election} election */
function phaseNotice(election) {
  const phase = phaseOf(election);
  if (phase === "open") return null;
  const [title, advice] = PROBLEMS[phase];
  const isShort = election.phase !== "closed" && election.turnout < election.leastTurnout;
  const count = election.result ? "The result is out."
    : isShort ? `Too few people voted for their ballots to be opened: it takes ${figure(election.leastTurnout)}.`
    : "The ballots are being counted. The result will appear on the election's public page.";
  const reasons = election.aborted.map(({ reason }) => p("The reason given: ", quoted(reason)));
  return notice(phase === "stopped" ? "bad" : "warn", h("h2", {}, title), p(phase === "late" ? count : advice), ...reasons);
}

/** @param {Election} election */
function turnoutCard({ turnout, roll }) {
  const share = roll > 0 && ` (${Math.round((100 * turnout) / roll)}%)`;
  return card(p(h("strong", {}, `${figure(turnout)} of ${counted(roll, "voter")}`), share, " voted"), h("progress", { value: turnout, max: roll || 1, "aria-hidden": "true" }));
}

/** @param {Election} election @param {() => unknown} refresh */
async function showPublic(election, refresh) {
  const [unsent] = unsentBallots(election);
  if (unsent) return send(election, unsent, refresh);

  const { result, opens, closes, board, fingerprint } = election;
  const phase = phaseOf(election);
  const saved = savedBallots(fingerprint);
  // On a device that voters share, the last ballot need not be this reader's.
  const voters = [...new Set(saved.map((it) => it.number))];
  const kept = phase !== "stopped" && voters.length === 1 && lastReceipt(saved);
  const command = `lattice mix verify '${board.replaceAll("'", "%27")}' --fingerprint ${fingerprint}`;
  show(
    heading(titleOf(election)),
    turnoutCard(election),
    ...(result ? resultOf(election, result) : [
      phaseNotice(election) ?? notice("good", h("h2", {}, "Voting is open"), p("To vote, open the personal link that you were sent.")),
      phase === "early" && opens !== null && p(`Voting opens on ${moment(opens)}.`),
      (phase === "early" || phase === "open") && closes !== null && p(`Voting closes on ${moment(closes)}.`),
      prose(election.style.description),
      phase !== "stopped" && button("Refresh", refresh),
    ]),
    h("h2", {}, "Check a ballot"),
    receiptForm(election, kept && soft(`The ballot of voter ${voters[0]}, cast on this device:`), kept && (await receiptNotice(election, kept, refresh))),
    more(
      "Audit this election yourself",
      p("This page runs no audit, and takes the turnout on the ballot box's word. This command checks everything:"),
      h("code", {}, command),
      p("Anyone can make up an election, so compare that long fingerprint with the one that the organisers announced."),
    ),
  );
}
