// What every widget draws with. Nothing here parses HTML, so people's text can only be text.

const main = document.querySelector("main");
const SVG_TAGS = new Set(["svg", "path", "line"]);
const ICONS = {
  arrow: "M3 8h10M9 4l4 4-4 4",
  check: "M3 8.5l3.2 3.2L13 4.8",
  next: "M6 3.5L10.5 8 6 12.5",
  previous: "M10 3.5L5.5 8 10 12.5",
  open: "M5 11l6-6M6 5h5v5",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H7",
  warning: "M8 5v3.5M8 11v.01M8 14.5a6.5 6.5 0 100-13 6.5 6.5 0 000 13z",
};

/** Text, whether it came fenced or plain. */
const plain = (text) => text?.untrusted ?? text;
const isGiven = (value) => value !== undefined && value !== null && value !== false;

/** An element: `h("span.pill.good", {title}, "Won")`. Children may be fenced, absent or lists. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const hasAttributes = rest[0]?.constructor === Object && !("untrusted" in rest[0]);
  for (const [name, value] of Object.entries(hasAttributes ? rest.shift() : {})) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, plain(value));
  }
  element.append(...rest.flat(Infinity).filter(isGiven).map(plain));
  return element;
}

/** Replaces what is drawn. The keyboard stays on the control with the same `data-key`. */
function show(...parts) {
  const hadFocus = document.hasFocus() && main.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  main.replaceChildren(...h("div", parts).childNodes);
  const same = key && main.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (hadFocus) (same || main.querySelector("h1"))?.focus({ preventScroll: true });
}

function announce(words) {
  document.querySelector("body > [role=status]").textContent = words;
}

/** Starts the widget: `draw(answer, extras)` is called with its tool's answer. */
function widget(draw) {
  show(h("div.skeleton", { role: "img", "aria-label": "Loading" }, h("i"), h("i"), h("i")));
  host.connect(({ answer, extras, refusal }) => {
    if (refusal) return show(notice(refusal));
    try {
      draw(answer, extras);
    } catch (error) {
      show(notice({ message: "This answer could not be drawn. The assistant has it." }));
      throw error;
    }
  });
}

/** A tool's outcome. A refusal is put above the buttons, and what is drawn stays. */
async function attempt(tool, given, remedy = () => null) {
  const outcome = await host.call(tool, given);
  if (outcome.refusal) complain(outcome.refusal, remedy(outcome.refusal));
  return outcome;
}

function complain(refusal, remedy) {
  main.querySelector(":scope > .complaint")?.remove();
  const complaint = notice(refusal, remedy);
  complaint.classList.add("complaint");
  main.insertBefore(complaint, main.querySelector(":scope > footer"));
}

// Words and figures

const label = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;
const percent = (share) => `${Math.min(Math.max(share, 0), 1) * 100}%`;
const COMPACT = { notation: "compact", minimumFractionDigits: 0, maximumFractionDigits: 1 };

/** A decimal that comes as a string is formatted as one, so no digit is lost to a float. */
const number = (figure, options) =>
  new Intl.NumberFormat(host.context.locale, { maximumFractionDigits: 4, ...options }).format(
    figure,
  );

function money(amount, currency, options) {
  const minimumFractionDigits = /\.\d*[1-9]/.test(amount) ? 2 : 0;
  return number(amount, { style: "currency", currency, minimumFractionDigits, ...options });
}

/** Amounts by currency, which are never added together. */
const moneys = (totals) =>
  Object.entries(totals ?? {})
    .map(([currency, amount]) => money(amount, currency))
    .join(" + ");

/** A total with its other currencies. A zero in the home currency is said only if it is all. */
function worthOf({ total_amount: amount, other_currency_totals: others }, currency) {
  return moneys(others && !Number(amount) ? others : { [currency]: amount, ...others });
}

/** A calendar day is the same day in every time zone. */
const day = (iso, options = { day: "numeric", month: "short", year: "numeric" }) =>
  new Date(iso).toLocaleDateString(host.context.locale, { timeZone: "UTC", ...options });
const shortDay = (iso) =>
  iso.startsWith(new Date().getFullYear())
    ? day(iso, { day: "numeric", month: "short" })
    : day(iso);

const moment = (iso, options = { dateStyle: "medium", timeStyle: "short" }) =>
  new Date(iso).toLocaleString(host.context.locale, {
    timeZone: host.context.timeZone,
    ...options,
  });

// Parts

const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));
const pill = (words, tone = "") => h(`span.pill.${tone}`, words);

/** Things side by side, with a dot between them. */
const dotted = (...things) =>
  h(
    "span.dotted",
    things.filter(Boolean).map((thing) => h("bdi", thing)),
  );

/** The host opens it, since the page itself can go nowhere. */
function link(url, ...content) {
  if (!host.can.openLinks || !/^https?:/.test(url)) return h("bdi", content);
  const onclick = (event) => (event.preventDefault(), host.open(url));
  return h("a", { href: url, dir: "auto", onclick }, content);
}

const openLink = (url) =>
  host.can.openLinks &&
  url &&
  h("span.outward", link(url, `Open in ${WIDGET.product}`, icon("open")));

function header(eyebrow, title, aside) {
  const titles = h("div", h("p.eyebrow", eyebrow), h("h1", { tabindex: -1 }, h("bdi", title)));
  return h("header", titles, aside);
}

const footer = (words, ...buttons) => h("footer", h("p", words), h("div.buttons", buttons));

/** One press is worked on at a time, and a double click is one press. */
function button(content, act, { kind = "", ...attributes } = {}) {
  async function onclick({ currentTarget: pressed, detail: clicks }) {
    if (main.ariaBusy || clicks > 1) return;
    main.ariaBusy = pressed.ariaBusy = "true";
    try {
      await act();
    } finally {
      main.ariaBusy = pressed.ariaBusy = null;
    }
  }
  return h(`button.${kind}`, { type: "button", onclick, ...attributes }, content);
}

/** One of a few, by name and words. */
function segments(name, options, chosen, choose) {
  const buttons = Object.entries(options).map(([option, words]) =>
    button(words, () => choose(option), {
      "aria-pressed": String(option === chosen),
      "data-key": `${name} ${option}`,
    }),
  );
  return h("div.segments", { role: "group", "aria-label": name }, buttons);
}

const stat = (name, figure, note) =>
  h("div", h("dt", name), h("dd", figure, note && h("small", note)));
const empty = (title, words) => h("div.empty", h("strong", title), h("p", words));
const scrolling = (name, content) =>
  h("div.scrolls", { tabindex: 0, role: "group", "aria-label": name }, content);

function notice({ message, reason, detail, hint, candidates = [] }, remedy) {
  const more = plain(reason ?? detail);
  const words = h(
    "div",
    // The list of a tool's inputs is for the model.
    h("strong", message.replace(/ It takes: .*/, "")),
    more && more !== message && h("p", h("bdi", more)),
    candidates.length > 0 &&
      h(
        "ul",
        candidates.map((one) => h("li", h("bdi", one.label))),
      ),
    !remedy && !candidates.length && hint && h("p", hint),
  );
  return h("div.notice", { role: "alert" }, icon("warning"), words, remedy);
}
