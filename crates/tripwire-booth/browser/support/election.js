// An election of separate `lattice` processes, with a host for its booth.

import { existsSync } from "node:fs";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { run, start } from "./command.js";
import { startHost, startRelay } from "./servers.js";

export const YES_NO = '[[contest]]\ntitle = "Shall we build a greenhouse?"\nkind = "yes-no"';

const numbered = (name, count) => Array.from({ length: count }, (_, at) => `${name}-${at + 1}`);
const keys = (states) => JSON.stringify(states.map((state) => `${state}/key.pub`));

export class Election {
  /** The voter's number that goes with each link. */
  numbers = new Map();
  #officials = [];
  #servers = [];

  /** Resolves once the voters have their links. */
  static async start(options) {
    const election = new Election();
    election.dir = await mkdtemp(join(tmpdir(), "booth-"));
    await election.#open(options).catch((error) => election.stop().then(() => Promise.reject(error)));
    return election;
  }

  async #open({ terms, contests = YES_NO, voters, mixers = 2, isMirrored = false }) {
    this.board = this.#start("board serve --dir board --listen 127.0.0.1:0");
    this.url = (await this.board.json()).url;
    this.relay = await startRelay(this.url);
    if (isMirrored) {
      const mirror = await this.#start("board mirror --dir mirror --board board/board.pub --listen 127.0.0.1:0").json();
      await this.run("board backup-key --dir mirror --out mirror.key");
      await this.#restartBoard(() => {}, ` --mirror ${mirror.url}`);
    }
    await this.run("board backup-key --dir board --out board.key");
    await this.run("mix booth --out booth.html");
    this.host = await startHost({ "/": await this.read("booth.html") });

    const [auditors, servers] = [numbered("auditor", mixers), numbered("server", mixers)];
    const states = ["administrator", "authority", ...auditors, ...servers];
    for (const state of states) await this.run(`mix init ${state.split("-")[0]} --state ${state}`);
    await this.write("voters.csv", numbered("member", voters).join("\n"));
    await this.write("election.toml", `version = 2
      voters = ${voters + 1}
      ${terms}
      [officials]
      board = "board/board.pub"
      mirrors = [${isMirrored ? '"mirror/mirror.pub"' : ""}]
      administrator = "administrator/key.pub"
      authority = "authority/key.pub"
      auditors = ${keys(auditors)}
      servers = ${keys(servers)}
      ${contests}`);
    const roll = ` --voters voters.csv --no-headings --credentials credentials.csv ${this.#linking()}`;
    this.#officials = states.map((state) => {
      return this.#start(`mix attend BOARD election.toml --state ${state}${state === "authority" ? roll : ""}`);
    });
    const failure = Promise.all(this.#officials.map((it) => it.succeeds()));
    while (!existsSync(this.path("credentials.csv"))) await Promise.race([sleep(50), failure]);
    this.links = await this.#linksIn("credentials.csv");
    this.fingerprint = /mixvote1-(\w+)/.exec(this.links[0])[1];
    this.publicPage = this.links[0].replace(/credential=.*/, `fingerprint=${this.fingerprint}`);
  }

  path = (name) => join(this.dir, name);
  read = (name) => readFile(this.path(name), "utf8");
  write = (name, text) => writeFile(this.path(name), text);
  run = (line) => run(this.dir, line.replace("BOARD", this.url));
  status = () => this.run("mix status BOARD");
  #linking = () => `--booth ${this.host.url}/ --public-board ${this.relay.url}`;

  async #linksIn(name) {
    const [headings, ...rows] = (await this.read(name)).trim().split(/\r?\n/).map((row) => row.split(","));
    for (const row of rows) this.numbers.set(row.at(-1), Number(row[headings.findIndex((it) => it.includes("number"))]));
    return rows.map((row) => row.at(-1));
  }

  #start(line) {
    const server = start(this.dir, line.replace("BOARD", this.url));
    this.#servers.push(server);
    return server;
  }

  async #restartBoard(meanwhile, flags = "") {
    await this.board.stop();
    await meanwhile();
    this.board = this.#start(`board serve --dir board --listen 127.0.0.1:0${flags}`);
    this.url = this.relay.board = (await this.board.json()).url;
  }

  /** Gives a function that takes the board back to now. The officials go home, and do not notice. */
  async backUpBoard() {
    await Promise.all(this.#officials.map((it) => it.stop()));
    await this.#restartBoard(() => cp(this.path("board"), this.path("old"), { recursive: true }));
    return () => this.#restartBoard(async () => {
      await rm(this.path("board"), { recursive: true });
      await cp(this.path("old"), this.path("board"), { recursive: true });
    });
  }

  /** `change` is `add` or `replace`. Gives the voter's new link. */
  async amend(change, voter) {
    await this.write("amended.csv", voter);
    await this.run(`mix amend BOARD amended.csv --no-headings --${change} --state authority --out ${voter}.csv ${this.#linking()}`);
    return (await this.#linksIn(`${voter}.csv`))[0];
  }

  /** Casts a ballot with the command. */
  async vote(link, ballot, flags = "") {
    const state = await mkdtemp(this.path("voter-"));
    await Promise.all([this.write("link", link), this.write("ballot", ballot)]);
    return this.run(`mix vote BOARD link ballot --state ${state}${flags}`);
  }

  close = () => this.run("mix close BOARD --state auditor-1");
  finish = () => Promise.all(this.#officials.map((it) => it.succeeds()));

  async stop() {
    [this.host, this.relay].forEach((it) => it?.stop());
    await Promise.all(this.#servers.map((it) => it.stop()));
    await rm(this.dir, { recursive: true });
  }
}
