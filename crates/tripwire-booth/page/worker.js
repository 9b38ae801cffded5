// Runs the WebAssembly module off the page's thread, and carries the requests that it wants.

/** The board may be silent for this many milliseconds. */
const PATIENCE = 30_000;
/** The waits before a request is repeated. Every request to a board may be. */
const WAITS = [300, 1500];

/** @type {Exports} */
let core;
let boardUrl = "";
let boardSkew = 0;
let queue = Promise.resolve();

/** @param {string} text */
const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
/** The board, or a proxy before it, cannot answer for now. @param {[number, Uint8Array]} answer */
const isBusy = ([status]) => status >= 502 && status <= 504;
/** @param {unknown} value */
const toJson = (value) => new TextEncoder().encode(JSON.stringify(value));

/** Moves bytes into the module. @param {Uint8Array[]} inputs */
function give(...inputs) {
  for (const bytes of inputs) {
    const start = core.booth_input(bytes.length);
    new Uint8Array(core.memory.buffer, start, bytes.length).set(bytes);
    bytes.fill(0);
  }
}

/** @param {Wanted} request @returns {Promise<[number, Uint8Array]>} */
async function attempt({ path, body, limit }) {
  const stop = new AbortController();
  let timer = setTimeout(() => stop.abort(), body === null ? PATIENCE : 2 * PATIENCE);
  try {
    const response = await fetch(`${boardUrl}/v1/${path}`, {
      method: body === null ? "GET" : "POST",
      body: body === null ? null : fromBase64(body),
      credentials: "omit",
      redirect: "error",
      signal: stop.signal,
    });
    const date = Date.parse(response.headers.get("date") ?? "");
    if (date) boardSkew = date - Date.now();
    const [chunks, reader] = [/** @type {BlobPart[]} */ ([]), response.body?.getReader()];
    for (let length = 0; reader; ) {
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort(), PATIENCE);
      const { value } = await reader.read();
      if (!value) break;
      if ((length += value.length) > limit) throw new Error("the answer is too long for a board's");
      chunks.push(value);
    }
    return [response.status, new Uint8Array(await new Blob(chunks).arrayBuffer())];
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

/** @param {Wanted} request @returns {Promise<[number, Uint8Array]>} */
async function carry(request) {
  for (const wait of WAITS) {
    try {
      const answer = await attempt(request);
      if (!isBusy(answer)) return answer;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
  return attempt(request);
}

/** @param {unknown} command @returns {Promise<Reply>} */
async function obey(command) {
  for (let isRepeated = false; ; isRepeated = true) {
    give(crypto.getRandomValues(new Uint8Array(32)), toJson(command));
    const length = core.booth_run(isRepeated);
    const output = new Uint8Array(core.memory.buffer, core.booth_output(), length);
    /** @type {Reply} */
    const reply = JSON.parse(new TextDecoder().decode(output));
    if (!reply.wanted) return reply;
    const answers = await Promise.all(reply.wanted.map(carry)).catch(String);
    if (typeof answers === "string") return { problem: { kind: "offline", detail: answers } };
    const busy = answers.find(isBusy);
    if (busy) return { problem: { kind: "busy", detail: `HTTP status ${busy[0]}` } };
    for (const [at, [status, body]] of answers.entries()) {
      give(toJson(reply.wanted[at]), body);
      core.booth_answer(status);
    }
  }
}

/** @param {{ module: string, board: string } | { command: unknown }} message */
async function receive(message) {
  if ("command" in message) return obey(message.command);
  const { instance } = await WebAssembly.instantiate(fromBase64(message.module));
  [core, boardUrl] = [/** @type {any} */ (instance.exports), message.board];
  return {};
}

onmessage = ({ data, ports: [port] }) => {
  queue = queue.then(() => receive(data)).then(
    (reply) => port.postMessage({ ...reply, now: Date.now() + boardSkew }),
    (error) => port.postMessage({ problem: { kind: core ? "bug" : "browser", detail: `${error}` } }),
  );
};
