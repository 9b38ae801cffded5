// Reading the link, and choosing the first screen.

/** Mail programs wrap, quote and escape links. @param {string} text */
function fieldsOf(text) {
  const joined = text.replace(/^[> ]+|\s+/gm, "").replaceAll("&amp;", "&");
  const isPlain = /#.*\b(credential|fingerprint|audit)=/.test(joined);
  const link = isPlain ? joined : joined.replace(/%(2[356F]|3[AD])/gi, (it) => decodeURIComponent(it));
  return new URLSearchParams(link.split("#").at(-1));
}

function linkForm() {
  const field = h("textarea", { rows: 4, required: "", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const form = h("form", {}, h("label", {}, "Paste your link", field), h("button", { class: "primary" }, "Open"));
  form.onsubmit = (event) => {
    event.preventDefault();
    follow(fieldsOf(field.value));
  };
  return form;
}

/** @param {string} board @param {string} fingerprint @param {(election: Election, again: () => unknown) => unknown} screen */
async function visit(board, fingerprint, screen) {
  const again = () => visit(board, fingerprint, screen);
  leaveBallot();
  showWaiting("Opening the election…");
  try {
    const election = { ...(await ask("status")), board, fingerprint };
    showBanner(election);
    await screen(election, again);
  } catch (error) {
    const isWaiting = PASSING.includes(problemOf(error).kind) && unsentBallots({ board, fingerprint }).length > 0;
    showProblem(error, again, isWaiting && p(h("strong", {}, "A ballot that you cast is not confirmed yet."), " It is saved on this device, and will be sent when you try again."));
    // A board that has dropped a ballot must not keep its voter from the proof.
    const receipt = lastReceipt(savedBallots(fingerprint));
    if (receipt) byId("screen").append(card(p("This device has the receipt of a ballot that was cast earlier."), receiptButton({ board, fingerprint }, null, receipt)));
  }
}

/** @param {URLSearchParams} link @param {number} [votingAt] When a ballot was being filled in, before a reload. */
async function follow(link, votingAt) {
  showWaiting("Opening the election…");
  try {
    const board = boardOf(link.get("board"));
    if (!board) throw new Problem("brokenLink", "it has no board's URL");
    worker?.terminate();
    await startWorker(board);
    const [credential, disclosure] = [link.get("credential"), link.get("audit")];
    const fingerprint = await (credential !== null ? ask("credential", credential)
      : disclosure !== null ? ask("disclosure", disclosure)
      : ask("fingerprint", /^\w*/.exec(link.get("fingerprint") ?? "")?.[0]));
    link.delete("credential");
    history.replaceState(null, "", fragment(board, "fingerprint", fingerprint));
    if (votingAt && savedBallots(fingerprint).every((it) => it.time < votingAt)) return showReloaded();
    await visit(board, fingerprint, credential !== null ? welcome : disclosure !== null ? showAudited : showPublic);
  } catch (error) {
    showProblem(error, () => location.reload());
  }
}

function showReloaded() {
  show(
    notice("warn", heading("Open your link again to vote"), p("This page was reloaded. To keep them secret, it remembers neither your link nor your answers."), p(h("strong", {}, "The ballot that you were filling in was not cast."))),
    p("Go back to your message and open the link, or paste it here."),
    linkForm(),
  );
}

function start() {
  const [link, votingAt] = [fieldsOf(location.hash), history.state?.time];
  const isEmpty = location.hash.length < 2;
  // The secret leaves the address bar and this tab's history before anything else happens.
  if (!link.has("fingerprint") || link.has("credential")) history.replaceState(null, "", location.href.split("#")[0]);
  addEventListener("hashchange", () => location.reload());
  addEventListener("popstate", ({ state }) => showStep?.(state?.step ?? -1));
  if (window.top !== window) showProblem(new Problem("framed", ""), () => {});
  else if (isEmpty) show(heading("Voting booth"), p("To vote, open the personal link that you were sent. You can also paste it here, or the link of a test ballot or of an election's public page."), linkForm());
  else follow(link, link.has("credential") ? undefined : votingAt);
}
