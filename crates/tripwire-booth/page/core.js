// The page's side of the worker, and the links that name an election.

class Problem extends Error {
  /** @param {ProblemKind} kind @param {string} detail */
  constructor(kind, detail) {
    super(detail);
    this.kind = kind;
  }
}

/** @type {Worker} */
let worker;
/** @type {Promise<never>} */
let workerFailure;
let skew = 0;

/** The board's clock decides when voting ends, and a phone's may be wrong. */
const boardTime = () => (Date.now() + skew) / 1000;

/** @param {unknown} message */
async function tell(message) {
  const { port1, port2 } = new MessageChannel();
  /** @type {Promise<Reply>} */
  const replied = new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
  worker.postMessage(message, [port2]);
  const reply = await Promise.race([replied, workerFailure]);
  if (reply.problem) throw new Problem(reply.problem.kind, reply.problem.detail);
  if (reply.now) skew = reply.now - Date.now();
  return reply.value;
}

/** @param {string} board */
async function startWorker(board) {
  if (!window.Worker) throw new Problem("browser", "it has no workers");
  worker = new Worker(URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" })));
  workerFailure = new Promise((_, reject) => {
    worker.onerror = () => reject(new Problem("browser", "the worker did not start"));
  });
  await tell({ module: MODULE, board });
}

/**
 * @template {keyof Commands} C
 * @param {C} name
 * @param {Commands[C][0]} [argument]
 * @returns {Promise<Commands[C][1]>}
 */
function ask(name, argument) {
  return /** @type {any} */ (tell({ command: argument === undefined ? name : { [name]: argument } }));
}

/** The board's URL as a link gives it, if paths can be put after it. @param {string | null} text */
function boardOf(text) {
  try {
    const { protocol, origin, pathname, href } = new URL(text ?? "");
    const isPlain = /^https?:$/.test(protocol) && href === origin + pathname;
    return isPlain ? href.replace(/\/+$/, "") : null;
  } catch {
    return null;
  }
}

/** @param {string} board @param {string} name @param {string} value */
function fragment(board, name, value) {
  return `#board=${encodeURIComponent(board).replace(/%3A|%2F/g, decodeURIComponent)}&${name}=${value}`;
}

/** A link to this booth. @param {Place} election */
function linkTo(election, name = "fingerprint", value = election.fingerprint) {
  return location.href.split("#")[0] + fragment(election.board, name, value);
}

/** Where voting stands by the board's clock. @param {Election} election */
function phaseOf({ phase, opens, closes }) {
  if (phase === "stopped") return phase;
  if (phase === "closed" || (closes !== null && boardTime() >= closes)) return "late";
  return phase === "preparing" || (opens !== null && boardTime() < opens) ? "early" : "open";
}
