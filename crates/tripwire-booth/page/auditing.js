// Testing the booth: a sealed ballot is disclosed in place of being cast, and another device checks it.

/** @param {() => unknown} action */
function auditOffer(action) {
  return more(
    "Test this booth first",
    p("You can have another device open this sealed ballot, to see that it holds what you chose. A tested ballot is never cast, so you then fill in a new one."),
    p(h("strong", {}, "Test with made-up answers."), " Anyone who sees the test's link can read them."),
    p("Write down the tracking code before you go on."),
    button("Test this ballot", action),
  );
}

/** @param {string[]} rows */
function qrCode(rows) {
  const [margin, space] = [4, "http://www.w3.org/2000/svg"];
  const [image, path] = [document.createElementNS(space, "svg"), document.createElementNS(space, "path")];
  const side = rows.length + 2 * margin;
  const attributes = { class: "qr", role: "img", "aria-label": "QR code of the test's link", viewBox: `0 0 ${side} ${side}`, "shape-rendering": "crispEdges" };
  for (const [name, value] of Object.entries(attributes)) image.setAttribute(name, value);
  const runs = rows.flatMap((row, y) => [...row.matchAll(/1+/g)].map((run) => `M${run.index + margin} ${y + margin}h${run[0].length}v1h-${run[0].length}z`));
  path.setAttribute("d", runs.join(""));
  return fill(image, path);
}

/** @param {Election} election @param {number} number @param {string} tracker @param {() => unknown} again */
async function audit(election, number, tracker, again) {
  showWaiting("Preparing the test…");
  try {
    const link = linkTo(election, "audit", await ask("disclose"));
    const rows = await ask("qr", link);
    const field = h("textarea", { readonly: "", rows: 3 }, link);
    field.onfocus = () => field.select();
    show(
      notice("warn", heading("This test ballot is not cast"), p("To vote, fill in your real ballot with the button below.")),
      card(
        h("h2", {}, "Open the test on another device"),
        rows && qrCode(rows),
        h("label", {}, "The test's link", field),
        soft("It is a better test to paste the link into a booth that an auditor hosts."),
      ),
      card(h("h2", {}, "What it must show"), p(`The answers that you chose, voter ${number}, and the code that you wrote down:`), trackerCode(tracker)),
      primary("Fill in my real ballot", again),
    );
  } catch (error) {
    showProblem(error, again, p("Nothing has been cast."));
  }
}

/** @param {Election} election */
async function showAudited(election) {
  showWaiting("Opening the test ballot…");
  const { tracker, number, ranks } = await ask("reseal");
  const answers = ranks && election.style.contests.map((contest, at) => {
    return card(h("h2", {}, questionTitle(contest, at)), answerOf(contest, ranks.splice(0, contest.candidates.length)));
  });
  show(
    heading("What the test ballot holds"),
    p("The booth was honest if the code, the voter's number and the answers are all as you expect. If any differs, do not vote with that booth, and tell an auditor."),
    card(h("h2", {}, "Tracking code"), trackerCode(tracker), p(`Sealed for voter ${number}`)),
    ...(answers ?? [notice("bad", h("h2", {}, "This ballot is spoilt"), p("No honest booth seals such a ballot. Tell an auditor."))]),
    soft("This ballot was not cast. To vote, go back to your own link."),
  );
}
