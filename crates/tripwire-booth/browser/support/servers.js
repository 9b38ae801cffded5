// Two loopback servers that note every request: the booth's host, and a relay in front of the board.

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

async function serve(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, rawHeaders } = request;
    try {
      const body = await buffer(request);
      requests.push({ method, url, body, whole: Buffer.concat([Buffer.from([url, ...rawHeaders].join("\n")), body]) });
      await answer({ method, url, body }, response);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => (server.close(), server.closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

/** `pages` maps paths to HTML. */
export async function startHost(pages) {
  const host = await serve(({ url }, response) => {
    response.writeHead(pages[url] ? 200 : 404, { "content-type": "text/html" }).end(pages[url]);
  });
  return Object.assign(host, { pages });
}

export const CORS = { "access-control-allow-origin": "*" };

/** What a network or a board may do with a request. `pass` gives the board's answer. */
export const FAULTS = {
  none: (_, pass) => pass(),
  down: () => Promise.reject(),
  busy: () => ({ status: 503, headers: CORS, body: "" }),
  /** Answers each post with this, and takes none. */
  refuses: (answer) => ({ method }, pass) => (method === "POST" ? answer : pass()),
  losesPosts: ({ method }, pass) => (method === "POST" ? Promise.reject() : pass()),
  losesAnswers: ({ method }, pass) => (method === "POST" ? pass().then(FAULTS.down) : pass()),
  /** Changes a bit in each answer to a path that matches. */
  alters: (path) => async ({ url }, pass) => {
    const answer = await pass();
    if (path.test(url)) answer.body[answer.body.length >> 1] ^= 1;
    return answer;
  },
};

export async function startRelay(board) {
  const relay = await serve(async (request, response) => {
    const { method, url, body } = request;
    const answer = await relay.fault(request, async () => {
      const reply = await fetch(relay.board + url, { method, body: method === "POST" ? body : null });
      return { status: reply.status, headers: Object.fromEntries(reply.headers), body: Buffer.from(await reply.arrayBuffer()) };
    });
    if (method === "POST") relay.lastAnswer = answer;
    response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  return Object.assign(relay, { board, fault: FAULTS.none });
}
