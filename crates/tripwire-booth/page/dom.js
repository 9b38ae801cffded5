// Building screens. Strings only ever become text nodes, so no name or title can be markup.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return fill(element, ...children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
  return element;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {Child[]} children */
const p = (...children) => h("p", {}, ...children);
/** @param {Child[]} children */
const soft = (...children) => h("p", { class: "soft" }, ...children);
/** @param {Child[]} children */
const card = (...children) => h("section", { class: "card" }, ...children);
/** @param {Child[]} children */
const heading = (...children) => h("h1", { tabindex: -1 }, ...children);
/** @param {Tone} tone @param {Child[]} children */
const notice = (tone, ...children) => h("section", { class: `notice ${tone}` }, ...children);
/** @param {string} summary @param {Child[]} children */
const more = (summary, ...children) => h("details", {}, h("summary", {}, summary), ...children);

/** Spells out the characters that could hide or reorder others. @param {string} text */
function visible(text) {
  const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g;
  return text.replace(hidden, (it) => `[U+${it.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}]`);
}

/** Someone else's words. @param {string} text */
const quoted = (text) => h("bdi", {}, visible(text));
/** @param {string} text */
const prose = (text) => text && h("p", { class: "prose", dir: "auto" }, visible(text));

/** @param {string} label @param {() => unknown} action @param {Record<string, string>} attributes */
function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.onclick = () => void action();
  return element;
}

/** @param {string} label @param {() => unknown} action */
const primary = (label, action) => button(label, action, { class: "primary" });

/** @param {([string, Child] | false)[]} rows */
function facts(...rows) {
  const cells = rows.flatMap((row) => (row ? [h("dt", {}, row[0]), h("dd", {}, row[1])] : []));
  return h("dl", { class: "card" }, ...cells);
}

/** A line breaks only between its groups. @param {string} tracker */
function trackerCode(tracker) {
  const groups = tracker.split(/\b(?=\w)/).map((group) => h("span", {}, group));
  return h("p", { class: "tracker", translate: "no" }, ...groups);
}

/** @param {number} count */
const figure = (count) => count.toLocaleString("en");
/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds A POSIX time. */
function moment(seconds) {
  return new Date(1000 * seconds).toLocaleString(undefined, {
    day: "numeric", month: "long", year: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });
}

/** For screen readers. @param {string} words */
function announce(words) {
  byId("spoken").textContent = words;
}

/** For this many milliseconds a new screen takes no taps, so that a double tap neither marks nor casts. */
const SETTLING = 800;
let settling = 0;

/** Replaces the screen, and takes the reader to its heading. @param {Child[]} children */
function show(...children) {
  const screen = fill(byId("screen"), ...children);
  screen.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => screen.classList.remove("settling"), SETTLING);
  const title = screen.querySelector("h1");
  document.title = title?.textContent ?? document.title;
  announce("");
  scrollTo(0, 0);
  title?.focus({ preventScroll: true });
}

/** @param {string} title @param {Child[]} children */
function showWaiting(title, ...children) {
  show(heading(title), h("progress", { "aria-label": title }), ...children);
}

/** @param {Election} election */
const titleOf = (election) => quoted(election.style.title || "Election");

/** @param {Election} election */
function showBanner(election) {
  const rehearsal = h("p", { class: "rehearsal" }, "A rehearsal: it decides nothing.");
  fill(byId("banner"), p(titleOf(election)), election.rehearsal && rehearsal);
}
