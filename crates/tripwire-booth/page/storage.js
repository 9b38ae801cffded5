// What this device remembers: signed ballots and their receipts. Neither shows a vote.

/** For a browser that stores nothing. @type {Map<string, string>} */
const unstored = new Map();

/** @param {string} fingerprint */
const keyPrefix = (fingerprint) => `lattice booth v1/${fingerprint}/`;

/** Each ballot has its own key, so tabs overwrite nothing. @param {string} fingerprint @param {Saved} saved */
function save(fingerprint, saved) {
  const [key, text] = [keyPrefix(fingerprint) + saved.tracker, JSON.stringify(saved)];
  try {
    localStorage.setItem(key, text);
    unstored.delete(key);
  } catch {
    unstored.set(key, text);
  }
}

/** Unless another tab has got its receipt meanwhile. @param {string} fingerprint @param {Saved} saved */
function forget(fingerprint, { tracker }) {
  if (!savedBallots(fingerprint).some((it) => it.tracker === tracker && it.ballot)) return;
  const key = keyPrefix(fingerprint) + tracker;
  if (!unstored.delete(key)) localStorage.removeItem(key);
}

function storedEntries() {
  try {
    return Object.entries(localStorage);
  } catch {
    return [];
  }
}

/** Oldest first. @param {string} fingerprint @returns {Saved[]} */
function savedBallots(fingerprint) {
  /** @type {(entry: [string, string]) => Saved[]} */
  const read = ([key, text]) => {
    try {
      return key.startsWith(keyPrefix(fingerprint)) ? [JSON.parse(text)] : [];
    } catch {
      return [];
    }
  };
  const all = [...new Map([...storedEntries(), ...unstored])].flatMap(read);
  return all.filter((saved) => saved?.tracker).sort((a, b) => a.time - b.time);
}

/** A link that names another board must not get them. @param {Place} place */
const unsentBallots = ({ board, fingerprint }) => savedBallots(fingerprint).filter((it) => it.ballot && it.board === board);

/** @param {Saved[]} saved */
const lastReceipt = (saved) => saved.flatMap((it) => it.receipt ?? []).at(-1);
