// The controls of each kind of question. They change `ranks` in place.

/** @param {Contest} contest @param {number} at */
const questionTitle = (contest, at) => quoted(contest.title || `Question ${at + 1}`);

/** How many names a ballot chooses, unless it ranks them. @param {Contest} contest */
function limitsOf({ kind }) {
  return kind === "ranked" ? null : kind === "yes-no" ? { min: 1, max: 1 } : kind.choose;
}

/** @param {Contest} contest */
const standing = (contest) => [...contest.candidates.keys()].filter((it) => !contest.withdrawn.includes(it));

/** The chosen candidates, favourite first. @param {number[]} ranks */
const inOrder = (ranks) => [...ranks.keys()].filter((it) => ranks[it]).sort((a, b) => ranks[a] - ranks[b]);

/** @param {Contest} contest */
function instruction(contest) {
  const limits = limitsOf(contest);
  const seats = (contest.seats ?? 1) > 1 ? ` There are ${contest.seats} places to fill.` : "";
  if (!limits) return `Pick your favourite first, then the next, for as many as you like.${seats}`;
  const { min, max } = limits;
  if (min === max) return `Choose ${max === 1 ? "one" : max}.${seats}`;
  if (min > 1) return `Choose from ${min} to ${max}.${seats}`;
  return `Choose ${max >= standing(contest).length ? "as many as you like" : `up to ${max}`}.${seats}`;
}

/** Why these ranks cannot go on a ballot, if so. @param {Contest} contest @param {number[]} ranks */
function objection(contest, ranks) {
  const [limits, chosen] = [limitsOf(contest), inOrder(ranks).length];
  if (!limits || chosen === 0) return null;
  if (chosen > limits.max) return `You have chosen ${chosen}, and the most is ${limits.max}. Remove ${chosen - limits.max}.`;
  return chosen < limits.min ? `You have chosen ${chosen}. Add ${limits.min - chosen} more, or choose none to leave it blank.` : null;
}

/** @param {Contest} contest @param {number[]} ranks @param {() => void} changed */
function choices(contest, ranks, changed) {
  const type = limitsOf(contest)?.max === 1 ? "radio" : "checkbox";
  /** @param {number | null} candidate @param {Child} label */
  const option = (candidate, label) => {
    const input = h("input", { type, name: "answer" });
    input.checked = candidate !== null && ranks[candidate] > 0;
    input.onchange = () => {
      if (type === "radio") ranks.fill(0);
      if (candidate !== null) ranks[candidate] = Number(input.checked);
      changed();
    };
    return h("label", { class: "option" }, input, label);
  };
  const options = standing(contest).map((it) => option(it, quoted(contest.candidates[it])));
  const blank = type === "radio" && option(null, h("span", { class: "soft" }, "Leave this question blank"));
  return h("fieldset", { "aria-labelledby": "question instruction" }, ...options, blank);
}

/** Names keep their places and get numbers, as on paper. @param {Contest} contest @param {number[]} ranks */
function ranking(contest, ranks) {
  /** Favourite first. `tied` is with the name above. */
  const order = inOrder(ranks).map((candidate, at, all) => ({ candidate, tied: ranks[candidate] === ranks[all[at - 1]] }));
  const nameOf = (/** @type {number} */ candidate) => visible(contest.candidates[candidate]);
  const list = h("div", {});

  /** @param {number} candidate */
  const toggle = (candidate) => {
    const at = order.findIndex((it) => it.candidate === candidate);
    if (at < 0) order.push({ candidate, tied: false });
    else if (!order.splice(at, 1)[0].tied && order[at]) order[at].tied = false;
    update(candidate);
  };
  const options = standing(contest).map((candidate) => {
    const box = h("span", { class: "rank" });
    const element = h("button", { type: "button", class: "option" }, box, quoted(contest.candidates[candidate]));
    element.onclick = () => toggle(candidate);
    return { candidate, box, element };
  });

  /** @param {{ candidate: number, tied: boolean }} entry @param {number} at */
  const row = (entry, at) => {
    const { candidate } = entry;
    /** @param {string} sign @param {string} label @param {boolean} isPossible @param {() => void} act */
    const control = (sign, label, isPossible, act) => {
      const id = `${sign}${candidate}`;
      const press = () => {
        if (!isPossible) return;
        act();
        update(candidate);
        byId(id).focus();
      };
      return button(sign, press, { id, class: "small", "aria-label": label, "aria-disabled": `${!isPossible}` });
    };
    /** @param {number} to */
    const swap = (to) => () => void ([entry.candidate, order[to].candidate] = [order[to].candidate, candidate]);
    const name = nameOf(candidate);
    const tie = contest.ties && control("=", `Rank ${name} level with the name above`, at > 0, () => (entry.tied = !entry.tied));
    if (tie) tie.setAttribute("aria-pressed", `${entry.tied}`);
    const up = control("↑", `Move ${name} up`, at > 0, swap(at - 1));
    const down = control("↓", `Move ${name} down`, at + 1 < order.length, swap(at + 1));
    return h("li", { class: "row" }, h("span", {}, `${ranks[candidate]}. `, quoted(name)), tie, up, down);
  };

  /** @param {number} [moved] */
  function update(moved) {
    ranks.fill(0);
    order.reduce((rank, { candidate, tied }) => (ranks[candidate] = tied ? rank : rank + 1), 0);
    for (const { candidate, box, element } of options) {
      box.textContent = `${ranks[candidate] || ""}`;
      element.setAttribute("aria-pressed", `${ranks[candidate] > 0}`);
    }
    const ties = contest.ties && soft("The = button ranks a name level with the one above.");
    fill(list, order.length > 1 && card(h("h2", {}, "Your order"), ties, h("ol", { class: "plain" }, ...order.map(row))));
    if (moved !== undefined) announce(`${nameOf(moved)} is ${ranks[moved] ? `number ${ranks[moved]}` : "not ranked"}.`);
  }

  update();
  const names = h("fieldset", { "aria-labelledby": "question instruction" }, ...options.map((it) => it.element));
  return h("div", { class: "stack" }, names, soft("Pick a name again to take its number away."), list);
}

/** One question's answer, to read. @param {Contest} contest @param {number[]} ranks */
function answerOf(contest, ranks) {
  const line = (/** @type {number} */ it) => h("li", {}, contest.kind === "ranked" && `${ranks[it]}. `, quoted(contest.candidates[it]));
  const lines = inOrder(ranks).map(line);
  return lines.length ? h("ul", { class: "plain" }, ...lines) : h("p", { class: "blank" }, "Left blank");
}
