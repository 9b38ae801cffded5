// The `lattice` command, which `LATTICE` names.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const program = process.env.LATTICE ?? assert.fail("run `cargo xtask test-booth`");
/** The exit status of `status` before the end. */
const INCOMPLETE = 4;
const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill()));

/** Runs it to its end, and gives its JSON. */
export async function run(cwd, line) {
  const ended = promisify(execFile)(program, [...line.split(" "), "--json"], { cwd });
  const { stdout } = await ended.catch((error) => (error.code === INCOMPLETE ? error : Promise.reject(error)));
  return JSON.parse(stdout);
}

/** Leaves it running. */
export function start(cwd, line) {
  const child = spawn(program, [...line.split(" "), "--json"], { cwd });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const exited = once(child, "close");
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  running.add(child);
  return {
    pressEnter: () => child.stdin.write("\n"),
    json: async () => JSON.parse((await lines.next()).value ?? assert.fail(`${line}: ${said}`)),
    succeeds: async () => assert.equal((await exited)[0], 0, `${line}: ${said}`),
    stop: () => (child.kill(), exited),
  };
}
