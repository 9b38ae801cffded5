// From a voter's link to the sealed ballot: the welcome, the questions and the review.

/** Shows a step of the ballot that is being filled in. @type {((step: number) => void) | null} */
let showStep = null;

/** Each step is in the browser's history, so that its Back button works. @param {number} step */
function goTo(step) {
  history.pushState({ step, time: Date.now() }, "");
  showStep?.(step);
}

/** After this, no history entry leads back to the answers. */
function leaveBallot() {
  showStep = null;
  history.replaceState(null, "");
}

/** @param {Election} election @param {() => unknown} refresh */
async function welcome(election, refresh) {
  const { number, last } = await ask("voter");
  const own = savedBallots(election.fingerprint).filter((it) => it.number === number);
  const unsent = unsentBallots(election).find((it) => it.number === number);
  if (unsent) return send(election, unsent, refresh);

  const phase = phaseOf(election);
  const hasVoted = last?.isOwn ?? false;
  const mayVote = phase === "open" && (!hasVoted || election.revoting);
  const { opens, closes, style } = election;
  const notices = phase === "stopped" ? [] : await voterNotices(election, lastReceipt(own), last, refresh);
  const begin = () => {
    fillBallot(election, number, hasVoted, draw);
    goTo(0);
  };
  const rule = election.revoting
    ? "You can change your vote until voting closes. Only your last ballot counts."
    : "You can vote once. A ballot that you have cast cannot be changed.";
  const draw = () => show(
    heading(titleOf(election)),
    !hasVoted && phase === "open" && prose(style.description),
    phaseNotice(election),
    ...notices,
    phase === "late" && !last && p("No ballot was cast with your link."),
    facts(
      phase === "early" && opens !== null && ["Opens", moment(opens)],
      phase !== "stopped" && closes !== null && [phase === "late" ? "Closed" : "Closes", moment(closes)],
      mayVote && ["Questions", figure(style.contests.length)],
      ["You are", `Voter ${number}`],
    ),
    phase === "open" && p(rule),
    mayVote && (hasVoted ? button("Change my vote", begin) : primary("Start", begin)),
    mayVote && soft("Your answers are sealed on this device, and stay secret. Keep your link to yourself, since anyone who has it can vote as you."),
    phase === "early" && primary("Check again", refresh),
    publicLink(election),
  );
  draw();
  // It is the one long download, so it runs while the voter reads. Sealing reports any failure.
  if (mayVote) ask("prepare").catch(() => {});
}

/** @param {Election} election @param {number} number @param {boolean} hasVoted @param {() => void} showWelcome */
function fillBallot(election, number, hasVoted, showWelcome) {
  const { contests } = election.style;
  /** @type {Answers} */
  const answers = contests.map((contest) => contest.candidates.map(() => 0));
  let isReviewed = false;

  /** @param {number} at */
  function question(at) {
    const [contest, ranks] = [contests[at], answers[at]];
    const complaint = h("div", { role: "alert" });
    const check = () => {
      const reason = objection(contest, ranks);
      fill(complaint, reason && notice("bad", p(reason)));
      return !reason;
    };
    const changed = () => (complaint.firstChild || inOrder(ranks).length > (limitsOf(contest)?.max ?? 0)) && check();
    const isLast = isReviewed || at + 1 === contests.length;
    const next = () => check() && goTo(isLast ? contests.length : at + 1);
    const withdrawn = contest.withdrawn.flatMap((it, place) => [place > 0 && ", ", quoted(contest.candidates[it])]);
    const title = heading(questionTitle(contest, at));
    title.id = "question";
    show(
      contests.length > 1 && h("div", { class: "step" }, soft(`Question ${at + 1} of ${contests.length}`), h("progress", { value: at + 1, max: contests.length + 1, "aria-hidden": "true" })),
      title,
      prose(contest.description),
      h("p", { id: "instruction" }, h("strong", {}, instruction(contest))),
      contest.kind === "ranked" ? ranking(contest, ranks) : choices(contest, ranks, changed),
      withdrawn.length > 0 && soft("No longer standing: ", ...withdrawn),
      complaint,
      h("div", { class: "actions" }, button("Back", () => goTo(at - 1)), primary(isLast ? "Review" : "Next", next)),
    );
  }

  function review() {
    isReviewed = true;
    const summaries = contests.map((contest, at) => {
      const change = button("Change", () => goTo(at), { class: "small", "aria-label": `Change your answer to question ${at + 1}` });
      return card(h("div", { class: "row" }, h("h2", {}, questionTitle(contest, at)), change), answerOf(contest, answers[at]));
    });
    const sealing = h("div", { class: "stack" });
    show(heading("Check your answers"), p("Nothing is cast until you press the button below."), ...summaries, sealing);
    seal(sealing);
  }

  /** @param {HTMLElement} place */
  async function seal(place) {
    fill(place, p("Sealing your ballot…"), h("progress", { "aria-label": "Sealing your ballot" }));
    try {
      const tracker = await ask("seal", answers.flat());
      const again = () => {
        fillBallot(election, number, hasVoted, showWelcome);
        goTo(0);
      };
      fill(
        place,
        card(h("h2", {}, "Your ballot is sealed"), soft("Its tracking code finds it later, and shows nothing of your answers."), trackerCode(tracker)),
        hasVoted && p("It will replace the ballot that you cast before."),
        !election.revoting && p("Once it is cast, you cannot change it."),
        primary("Cast my vote", () => cast(election, number, tracker)),
        auditOffer(() => audit(election, number, tracker, again)),
      );
      if (place.isConnected) announce("Your ballot is sealed, and ready to cast.");
    } catch (error) {
      fill(place, problemNotice(error, () => seal(place), p("Nothing has been cast. Your answers stay here while this page is open.")));
    }
  }

  showStep = (step) => {
    // The browser's Forward button can pass a question that is not in order.
    const faulty = contests.findIndex((contest, at) => at < step && objection(contest, answers[at]));
    if (step < 0) showWelcome();
    else if (faulty >= 0 || step < contests.length) question(faulty >= 0 ? faulty : step);
    else review();
  };
}
