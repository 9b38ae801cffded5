/** The text of `worker.js`, and `booth.wasm` in Base64. `src/page.rs` adds both. */
declare const WORKER: string;
declare const MODULE: string;

type Child = Node | string | false | null | undefined;
type Tone = "good" | "warn" | "bad";

interface Contest {
  title: string;
  description: string;
  kind: "ranked" | "yes-no" | { choose: { min: number; max: number } };
  seats: number | null;
  candidates: string[];
  withdrawn: number[];
  ties: boolean;
}

interface Count {
  totals: number[];
  winners: number[];
  lead: number | null;
  changes: number | null;
  delta: number | null;
  assurance: "confirmed" | "narrow" | "unknown";
}

interface Outcome {
  contests: Count[];
  cosigners: unknown[];
  /** The fewest changed ballots that pass with a chance of at most `risk`. */
  covered: number | null;
  risk: number;
}

interface Overview {
  style: { title: string; description: string; contests: Contest[] };
  phase: "preparing" | "voting" | "closed" | "stopped";
  /** POSIX times. */
  opens: number | null;
  closes: number | null;
  rehearsal: boolean;
  revoting: boolean;
  auditors: number;
  roll: number;
  turnout: number;
  leastTurnout: number;
  aborted: { reason: string }[];
  recovered: boolean;
  result: Outcome | null;
}

interface Place {
  board: string;
  fingerprint: string;
}

interface Election extends Overview, Place {}

/** A voter's answers: for each contest, a rank for each candidate, or 0. */
type Answers = number[][];

/** A ballot that this device has cast. It has `board` and `ballot` until it has `receipt`. */
interface Saved {
  number: number;
  tracker: string;
  time: number;
  board?: string;
  ballot?: string;
  receipt?: string;
}

interface Followed {
  standing: "recorded" | "superseded" | "missing";
  /** How many auditors confirm that it is in the count. */
  vouched: number;
  tracker: string | null;
  later: string | null;
}

/** What each command of `src/session.rs` takes and gives. */
interface Commands {
  credential: [string, string];
  fingerprint: [string, string];
  disclosure: [string, string];
  status: [null, Overview];
  voter: [null, { number: number; last: { isOwn: boolean; receipt: string } | null }];
  prepare: [null, null];
  seal: [number[], string];
  disclose: [null, string];
  reseal: [null, { tracker: string; number: number; ranks: number[] | null }];
  sign: [null, string];
  send: [string, { receipt: string; replaces: boolean; wasKnown: boolean }];
  check: [string, Followed];
  qr: [string, string[] | null];
}

type ProblemKind =
  | "brokenLink" | "otherElection" | "oldElection" | "notOnRoll" | "replaced" | "early" | "late"
  | "stopped" | "cap" | "overtaken" | "busy" | "faulty" | "unsound" | "badReceipt" | "bug"
  | "offline" | "browser" | "framed";

interface Wanted {
  path: string;
  body: string | null;
  limit: number;
}

interface Reply {
  value?: unknown;
  problem?: { kind: ProblemKind; detail: string };
  wanted?: Wanted[];
  /** By the board's clock, in milliseconds. */
  now?: number;
}

interface Exports {
  memory: WebAssembly.Memory;
  booth_input(length: number): number;
  booth_run(isRepeated: boolean): number;
  booth_output(): number;
  booth_answer(status: number): void;
}
