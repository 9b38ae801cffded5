// Each failure in plain words: what happened, and what to do.

const ORGANISER = "whoever sent you the link";

/** @type {Record<ProblemKind, [string, string]>} */
const PROBLEMS = {
  brokenLink: ["This link does not work", `Part of it is missing or has been changed. Copy the whole link from your message and paste it below. If that fails too, ask ${ORGANISER} to send it again.`],
  otherElection: ["This election cannot be found", `The link points to a ballot box that does not hold its election. It may be from an earlier one. Look for a newer link, or ask ${ORGANISER}.`],
  oldElection: ["This election has no web booth", `Ask ${ORGANISER} how to vote in it.`],
  notOnRoll: ["This link is not on the list of voters", `Ask ${ORGANISER} to check that you are on the list, and to send your link again.`],
  replaced: ["This link has been replaced", `A new link was made for you, and this one can no longer vote. Use the newest one that you were sent. If you did not ask for one, tell ${ORGANISER} and an auditor now.`],
  early: ["Voting has not opened yet", "Keep your link, and come back once it has."],
  late: ["Voting has closed", "No more ballots can be cast."],
  stopped: ["This election has been stopped", `No ballot in it will be counted. Ask ${ORGANISER} whether there will be a new vote.`],
  cap: ["You cannot change your vote again", `Your link has cast as many ballots as this election allows, and the last one counts. If they were not all yours, ask ${ORGANISER} for a new link.`],
  overtaken: ["Another ballot from your link counts", `The other one was cast in another tab or on another device. Open your link again to see its tracking code. If that was not you, ask ${ORGANISER} for a new link.`],
  offline: ["The ballot box cannot be reached", `Check your internet connection, and try again. If other sites work, wait a few minutes, and then tell ${ORGANISER}.`],
  busy: ["The ballot box is busy", "Wait a minute, and try again."],
  faulty: ["The ballot box gave a faulty answer", `Wait a minute, and try again. If it keeps happening, tell ${ORGANISER} and an auditor.`],
  unsound: ["Something is wrong with this election", "Its records do not pass this page's checks, so do not vote for now. Send the details below to an auditor."],
  badReceipt: ["This is not a receipt of this election", "Choose the file that you saved after voting, and make sure that it has not been edited."],
  browser: ["This browser cannot run the booth", "Open your link in an up-to-date browser, such as Chrome, Edge, Firefox or Safari. On an iPhone in Lockdown Mode, allow this site first."],
  framed: ["This booth is inside another page", "That page could watch or mislead you. Open your link by itself, in a new tab."],
  bug: ["The booth has run into a fault", `Open your link again. It will show whether you have voted. If this keeps happening, send the details below to ${ORGANISER}.`],
};

/** Those after which the same step may succeed. @type {ProblemKind[]} */
const PASSING = ["offline", "busy", "faulty", "early"];

/** @param {unknown} error */
const problemOf = (error) => (error instanceof Problem ? error : new Problem("bug", `${error}`));

/** @param {Problem} problem */
const detailsOf = ({ message }) => message && more("Details for a helper", h("code", {}, visible(message)));

/** For a part of a screen. @param {unknown} error @param {() => unknown} retry @param {Child[]} children */
function problemNotice(error, retry, ...children) {
  const problem = problemOf(error);
  const [title, advice] = PROBLEMS[problem.kind];
  announce(`${title}. ${advice}`);
  const again = PASSING.includes(problem.kind) && primary("Try again", retry);
  return notice("bad", h("h2", {}, title), ...children, p(advice), again, detailsOf(problem));
}

/** @param {unknown} error @param {() => unknown} retry @param {Child[]} children What it means for the vote. */
function showProblem(error, retry, ...children) {
  const problem = problemOf(error);
  const [title, advice] = PROBLEMS[problem.kind];
  const mayPass = PASSING.includes(problem.kind);
  show(
    notice(mayPass ? "warn" : "bad", heading(title), ...children, p(advice), detailsOf(problem)),
    mayPass && primary("Try again", retry),
    problem.kind === "brokenLink" && linkForm(),
  );
}
