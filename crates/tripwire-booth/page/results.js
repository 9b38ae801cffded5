// The signed result: the winners, how sure they are, and the totals.

/** An upper bound in words, never rounded down. @param {number} chance */
function atMost(chance) {
  if (chance > 0.1) return `${Math.ceil(100 * chance)}%`;
  const odds = Math.floor(Math.min(1 / chance, 1e9));
  const unit = 10 ** (`${odds}`.length - 2);
  return odds >= 1e9 ? "1 in a billion" : `1 in ${figure(odds - (odds % unit))}`;
}

/** @param {Contest} contest @param {Count} count @param {number} at */
function winnersCard(contest, count, at) {
  const names = count.winners.map((it) => h("li", {}, quoted(contest.candidates[it])));
  const seats = Math.min(contest.seats ?? 1, standing(contest).length);
  const open = seats - names.length;
  const label = contest.kind === "yes-no" ? "The answer" : names.length > 1 ? "The winners" : "The winner";
  const gap = count.lead !== 0 ? "These ballots could not be counted here."
    : count.totals.every((it) => it === 0) ? "Every ballot left this question blank."
    : `It is a tie${names.length ? ` for ${counted(open, "more place")}` : ""}. The election's own rules must settle it.`;
  return card(
    h("h2", {}, questionTitle(contest, at)),
    names.length > 0 && soft(label),
    names.length > 0 && h("ul", { class: "plain winners" }, ...names),
    open > 0 && h("p", { class: "blank" }, gap),
  );
}

/** @param {Contest} contest @param {Count} count @param {number} at @param {Outcome} outcome */
function assuranceNotice(contest, { assurance, changes, delta }, at, { covered, risk }) {
  const title = (/** @type {string} */ verdict) => h("h3", {}, questionTitle(contest, at), h("span", { class: "verdict" }, verdict));
  if (assurance === "unknown" || changes === null || delta === null) {
    const reach = covered === null ? "With so few ballots, tampering could well have passed unnoticed."
      : `Changing ${counted(covered, "ballot")} or more would pass unnoticed with a chance of at most ${atMost(risk)}.`;
    return card(title("No figure"), p(`It is not known how many changed ballots would alter this outcome. ${reach}`));
  }
  const words = changes === 0 ? "The lead is too small for the checks to rule out tampering."
    : `To alter this outcome, someone would have had to change at least ${counted(changes, "ballot")}. The chance of doing that unnoticed is at most ${atMost(delta)}.`;
  return assurance === "confirmed" ? notice("good", title("Safe"), p(words)) : notice("warn", title("Too close to be sure"), p(words));
}

/** @param {Contest} contest @param {Count} count @param {number} at */
function totalsCard(contest, { totals, winners }, at) {
  const most = totals.reduce((a, b) => Math.max(a, b), 1);
  const bar = (/** @type {number} */ it) => h(
    "li",
    { class: winners.includes(it) ? "won" : "lost" },
    h("div", { class: "row" }, h("span", {}, quoted(contest.candidates[it]), contest.withdrawn.includes(it) && " (withdrawn)"), h("strong", {}, figure(totals[it]))),
    h("progress", { value: totals[it], max: most, "aria-hidden": "true" }),
  );
  const order = [...totals.keys()].sort((a, b) => totals[b] - totals[a]);
  const note = contest.kind === "ranked" && soft("First choices. Later choices can change who wins.");
  return card(h("h3", {}, questionTitle(contest, at)), note, h("ul", { class: "plain totals" }, ...order.map(bar)));
}

/** @param {Election} election @param {Outcome} outcome */
function resultOf({ style: { contests }, auditors, recovered }, outcome) {
  const vouched = outcome.cosigners.length;
  // One honest auditor is enough only if that one is among those who vouch.
  const isAgreed = vouched === auditors;
  return [
    !isAgreed && notice("warn", h("h2", {}, "This result is provisional"), p(`Only ${vouched} of the ${counted(auditors, "auditor")} ${vouched === 1 ? "has" : "have"} vouched for it.`)),
    ...contests.map((contest, at) => winnersCard(contest, outcome.contests[at], at)),
    h("h2", {}, "How sure is this?"),
    p(isAgreed
      ? "Every auditor has signed this result. This page has checked the signatures, and has not repeated the audit."
      : "This page cannot tell until every auditor has signed it. If one never does, only the full audit below can."),
    recovered && notice("warn", p("An official was absent, and the others set about taking over that official's part. The full audit gives this result only a qualified pass.")),
    ...contests.map((contest, at) => isAgreed && assuranceNotice(contest, outcome.contests[at], at, outcome)),
    h("h2", {}, "The votes"),
    ...contests.map((contest, at) => totalsCard(contest, outcome.contests[at], at)),
  ];
}
