// Casting: sign, save, send. A saved ballot is only ever sent again, so no vote is doubled.

/** Those that no later try can undo. @type {ProblemKind[]} */
const REFUSALS = ["late", "cap", "overtaken", "replaced", "stopped"];

/** @param {Election} election @param {number} number @param {string} tracker */
async function cast(election, number, tracker) {
  const steps = showStep;
  showStep = null;
  showWaiting("Casting your vote…", p("Please keep this page open."));
  try {
    const saved = { number, tracker, time: Date.now(), board: election.board, ballot: await ask("sign") };
    save(election.fingerprint, saved);
    leaveBallot();
    await send(election, saved);
  } catch (error) {
    showStep = steps;
    showProblem(error, () => cast(election, number, tracker), p(h("strong", {}, "This ballot has not been cast.")));
  }
}

/** @param {Election} election @param {Saved} saved @param {() => unknown} [onward] Goes on with the voter's link. @returns {Promise<void>} */
async function send(election, saved, onward) {
  showWaiting("Casting your vote…", p("Please keep this page open."));
  const { number, tracker, time } = saved;
  try {
    const { receipt, replaces, wasKnown } = await ask("send", saved.ballot);
    save(election.fingerprint, { number, tracker, time, receipt });
    // Since it first arrived, a later ballot may have replaced it, or the election been stopped.
    const fate = wasKnown && (await receiptNotice(election, receipt, () => send(election, saved, onward)));
    if (fate && !fate.classList.contains("good")) {
      return show(heading("Your ballot had arrived"), fate, onward ? button("Continue", onward) : publicLink(election));
    }
    show(
      notice("good", heading("Your vote is cast"), p(replaces ? "It is in the ballot box, and replaces your earlier ballot." : "It is in the ballot box. Thank you for voting.")),
      onward && p("This is the ballot that you cast earlier on this device, whose arrival had not been confirmed."),
      card(h("h2", {}, "Your tracking code"), trackerCode(tracker), soft("The receipt proves that the ballot box took your ballot. It shows nothing of your answers."), receiptButton(election, tracker, receipt)),
      p(`You can close this page. ${election.revoting ? "To change your vote, or to check later that it was counted" : "To check later that your vote was counted"}, open your link again.`),
      onward && button("Continue", onward),
      publicLink(election),
    );
  } catch (error) {
    const problem = problemOf(error);
    if (!REFUSALS.includes(problem.kind)) {
      showUnconfirmed(problem, tracker, () => send(election, saved, onward));
      // Or a ballot that the board never takes would bar the way to another.
      const giveUp = () => (forget(election.fingerprint, saved), onward?.());
      if (onward && problem.kind === "faulty") byId("screen").append(button("Go on without this ballot", giveUp));
      return;
    }
    forget(election.fingerprint, saved);
    showProblem(problem, () => {}, p(h("strong", {}, "This ballot will not be counted.")));
    byId("screen").append(onward ? button("Continue", onward) : publicLink(election));
  }
}

/** @param {Problem} problem @param {string} tracker @param {() => unknown} retry */
function showUnconfirmed(problem, tracker, retry) {
  const again = primary("Send it again", retry);
  const keeping = unstored.size
    ? "This browser cannot save your ballot, so keep this page open. If you do close it, open your link again to see whether the ballot arrived."
    : "Your sealed ballot is saved on this device. If you close this page, open your link here again before voting closes, and it will be sent.";
  show(
    notice("warn", heading("Your vote is not confirmed yet"), p(`${PROBLEMS[problem.kind][0]}, so your ballot may not have arrived.`), p("Sending it again is safe. It can never count twice."), detailsOf(problem)),
    again,
    p(keeping),
    card(h("h2", {}, "Your tracking code"), trackerCode(tracker)),
  );
  addEventListener("online", () => again.isConnected && retry(), { once: true });
}
