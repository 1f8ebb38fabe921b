// The graveyard: a folder's tombstones, filtered and sorted, as stones or as a ledger.

import { get } from "../api.js";
import { fate, lifespan, silence, stone } from "../art/stone.js";
import { fill, h } from "../dom.js";
import { capitalised, count, distinctNames, dotted, exactPath, hidden } from "../format.js";
import { open } from "../parts/dialogs.js";
import { setCurrentFolder } from "../parts/navigation.js";
import { addFolder, offeringFolder, sampleButton } from "../parts/repositories.js";
import { action, awaiting, empty, notice } from "../parts/states.js";
import { banner, field, menu, section, shortList } from "../parts/widgets.js";
import { amendAddress, go, link } from "../route.js";
import { keepDraft } from "../storage.js";
import { inPageTerms } from "../terms.js";

const PAGE = 60;
/** A scan that ends sooner shows its stones only once, in their order. */
const EARLY_MS = 250;

/** @type {{[id: string]: [label: string, admits: (grave: Tombstone) => boolean]}} */
const FILTERS = {
  graves: ["Graves", (it) => it.status !== "alive" && it.owner !== "other"],
  risk: ["At risk", (it) => it.risk !== "none"],
  living: ["Living", (it) => it.status === "alive"],
  clones: ["Others’ clones", (it) => it.owner === "other"],
  all: ["All", () => true],
};

const NEVER = Number.MAX_SAFE_INTEGER;
/** @param {Tombstone} grave */
const life = ({ born, last_sign }) =>
  born && last_sign ? Date.parse(last_sign.date) - Date.parse(born) : 0;

/** @param {Tombstone} grave */
const stake = (grave) => (grave.only_here_bytes ?? 0) + grave.only_here.length;

/** @type {{[id: string]: [label: string, order: (a: Tombstone, b: Tombstone) => number]}} */
const ORDERS = {
  recent: ["Latest death", (a, b) => (a.silent_days ?? NEVER) - (b.silent_days ?? NEVER)],
  silent: ["Longest silence", (a, b) => (b.silent_days ?? -1) - (a.silent_days ?? -1)],
  lived: ["Longest life", (a, b) => life(b) - life(a)],
  risk: ["Most at risk", (a, b) => stake(b) - stake(a)],
  size: ["Largest", (a, b) => (b.bytes ?? 0) - (a.bytes ?? 0)],
  cause: ["Cause", (a, b) => (a.cause ?? "").localeCompare(b.cause ?? "")],
  name: ["Name", (a, b) => a.name.localeCompare(b.name)],
};

/** @param {Visit} visit */
export function graveyardView(visit) {
  const { place, signal } = visit;
  const early = h("ul.plots.early", { hidden: true });
  /** @type {Tombstone[]} */
  let read = [];
  const showEarly = (/** @type {Tombstone} */ grave) => {
    // The first of the user's own graves changes the filter, once.
    const before = firstFilter(place, read);
    read.push(grave);
    const show = firstFilter(place, read);
    if (show !== before) fill(early);
    if (
      early.childElementCount < PAGE &&
      FILTERS[show][1](grave) &&
      matches(grave, place.find ?? "", "")
    )
      early.append(plot(grave, 0, ""));
  };
  const work = (/** @type {Call} */ call) => {
    const onEvent = (/** @type {ServerEvent} */ event) =>
      event.event === "tombstone" ? showEarly(event.tombstone) : call.onEvent(event);
    read = [];
    fill(early);
    const asked = get("graveyard", { dir: place.dir }, { ...call, onEvent });
    return asked.catch(offeringFolder(place.dir ?? "", signal));
  };
  setTimeout(() => (early.hidden = false), EARLY_MS);
  const change = h("button.link", { onclick: () => chooseFolder(signal) }, "Choose a folder");
  const heading = h("div", banner("The graveyard", "Who lies here?", h("p.lede", change)));
  return [
    heading,
    awaiting(signal, "Walking among the stones", work, (yard) => {
      setCurrentFolder(place.dir ?? "");
      // Stones that are standing already do not rise again.
      const hasRisen = early.checkVisibility() && early.childElementCount > 0;
      early.remove();
      const drawHeadline = () => fill(heading, headline(yard, change));
      drawHeadline();
      if (yard.repos.length > 0) return graveList(yard, visit, hasRisen, drawHeadline);
      const advice = h(
        "p",
        "No repository was found here. Choose the folder that holds your projects.",
      );
      return [empty("An empty field", advice, sampleGraveyardButton(signal)), smallPrint(yard)];
    }),
    early,
  ];
}

/**
 * @param {Visit["place"]} place
 * @param {Tombstone[]} repos
 */
function firstFilter({ show }, repos) {
  if (Object.hasOwn(FILTERS, show)) return show;
  return repos.some(FILTERS.graves[1]) ? "graves" : "all";
}

/**
 * @param {Graveyard} yard
 * @param {HTMLElement} change
 */
function headline({ repos, roots }, change) {
  const dead = repos.filter((it) => FILTERS.graves[1](it) && it.status !== "unreadable").length;
  const risky = repos.filter((it) => it.risk === "at_risk").length;
  const title = dead
    ? `Here ${dead === 1 ? "lies" : "lie"} ${count(dead, "project")}`
    : "None of yours lies here";
  const risk = risky > 0 && [
    h("b.at-risk", count(risky, "repository holds", "repositories hold")),
    " work that exists only on this disk.",
  ];
  const folder = h("p.folder", h("code", roots.join(", ")), " ", change);
  return banner(
    "The graveyard",
    title,
    h(
      "p.lede",
      risk ||
        (repos.every((it) => it.risk === "none") &&
          repos.length > 0 &&
          "No repository here holds work that exists only on this disk."),
    ),
    folder,
  );
}

/**
 * @param {Graveyard} yard
 * @param {Visit} visit
 * @param {boolean} hasRisen
 * @param {() => void} onNewVerdict
 */
function graveList(yard, { place, signal }, hasRisen, onNewVerdict) {
  const total = (/** @type {string} */ id) => yard.repos.filter(FILTERS[id][1]).length;
  const state = {
    show: firstFilter(place, yard.repos),
    sort: Object.hasOwn(ORDERS, place.sort) ? place.sort : "recent",
    as: place.as ?? "stones",
    find: place.find ?? "",
  };
  const whereIs = namesakes(yard.repos);
  const results = h(`div.results.${hasRisen ? "risen" : ""}`);
  const found = h("p.screen-reader-only", { role: "status" });
  const draw = (most = PAGE) => {
    const graves = yard.repos
      .filter(FILTERS[state.show][1])
      .filter((it) => matches(it, state.find, whereIs(it)))
      .sort(ORDERS[state.sort][1]);
    const showRest = () => {
      draw(Infinity);
      results.querySelectorAll("a")[most]?.focus();
    };
    fill(found, count(graves.length, "repository", "repositories"));
    fill(
      results,
      graves.length === 0
        ? empty("Nobody by that description", h("p", "Try other words, or another filter."))
        : (state.as === "ledger" ? ledger : stones)(graves.slice(0, most), whereIs),
      graves.length > most &&
        h("button.button.rest", { onclick: showRest }, `Show all ${graves.length}`),
    );
  };
  const change = (/** @type {Partial<typeof state>} */ changes) => {
    Object.assign(state, changes);
    amendAddress(changes);
    draw();
  };
  /** @type {(name: "show" | "as", value: string, ...label: import("../dom.js").Child[]) => HTMLElement} */
  const choice = (name, value, ...label) => {
    const onchange = () => change({ [name]: value });
    return h(
      "label",
      h("input", { type: "radio", name, checked: state[name] === value, onchange }),
      label,
    );
  };
  const filters = Object.keys(FILTERS).filter((id) => total(id) > 0 || id === state.show);
  const search = h("input", {
    type: "search",
    value: state.find,
    placeholder: "A name, a cause, last words",
  });
  search.addEventListener("input", () => change({ find: search.value }));
  /** @type {[string, string][]} */
  const orders = Object.entries(ORDERS).map(([id, [label]]) => [id, label]);
  // Weighing reads every file's size, so the stones do not wait for it.
  const weigh = (/** @type {Call} */ call) =>
    get("graveyard", { dir: place.dir, sizes: "true" }, call);
  const weighed = awaiting(signal, "Weighing them", weigh, (heavy) => {
    const byPath = new Map(heavy.repos.map((it) => [exactPath(it), it]));
    const verdicts = () =>
      JSON.stringify(yard.repos.map((it) => [it.status, it.risk, it.only_here]));
    const before = verdicts();
    // This reading is later and more thorough, and the advice on clearing rests on it.
    for (const grave of yard.repos) Object.assign(grave, byPath.get(exactPath(grave)));
    if (verdicts() !== before || ["risk", "size"].includes(state.sort)) {
      const focused = results.querySelector("a:focus")?.getAttribute("href");
      results.classList.add("risen");
      draw(Math.max(PAGE, results.querySelectorAll("a").length));
      [...results.querySelectorAll("a")].find((it) => it.getAttribute("href") === focused)?.focus();
      onNewVerdict();
    }
    for (const slot of results.querySelectorAll("p.size"))
      fill(slot, byPath.get(slot.getAttribute("data-path") ?? "")?.size_text);
    return clearance(heavy);
  });
  draw();
  return [
    h(
      "div.toolbar",
      h(
        "div.choices",
        { role: "radiogroup", "aria-label": "Show" },
        filters.map((id) => choice("show", id, FILTERS[id][0], " ", h("span.total", total(id)))),
      ),
      field("Filter", search),
      field(
        "Sort by",
        menu(orders, state.sort, (sort) => change({ sort })),
      ),
      h(
        "div.choices",
        { role: "radiogroup", "aria-label": "Layout" },
        choice("as", "stones", "Stones"),
        choice("as", "ledger", "Ledger"),
      ),
    ),
    found,
    results,
    weighed,
    smallPrint(yard),
  ];
}

/**
 * @param {Tombstone} grave
 * @param {string} typed
 * @param {string} place
 */
function matches({ name, last_words, cause, author }, typed, place) {
  const text = dotted(name, place, last_words, cause, author).toLowerCase();
  return typed
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/**
 * Where a repository lies, if another has the same name.
 * @param {Tombstone[]} all
 * @returns {(grave: Tombstone) => string}
 */
function namesakes(all) {
  const places = distinctNames(all.map(exactPath));
  const counts = new Map();
  for (const { name } of all) counts.set(name, (counts.get(name) ?? 0) + 1);
  return (grave) => (counts.get(grave.name) > 1 && places.get(exactPath(grave))) || "";
}

/**
 * @param {Tombstone} grave
 * @param {import("../dom.js").Child} content
 */
function graveLink(grave, content) {
  const repo = exactPath(grave);
  return h("a", { href: link("grave", { repo }), title: repo }, content);
}

/**
 * @param {Tombstone[]} graves
 * @param {(grave: Tombstone) => string} whereIs
 */
function stones(graves, whereIs) {
  return h(
    "ul.plots",
    graves.map((grave, index) => plot(grave, index, whereIs(grave))),
  );
}

/**
 * @param {Tombstone} grave
 * @param {number} order in which it rises
 * @param {string} place
 */
function plot(grave, order, place) {
  return h(
    "li.plot",
    { "--order": Math.min(order, 12) },
    graveLink(grave, stone(grave)),
    place && h("p.place", place),
    grave.survived_by && h("p.survivor", "survived by ", h("i", grave.survived_by)),
    risk(grave, 2),
    size(grave),
  );
}

/**
 * @param {Tombstone[]} graves
 * @param {(grave: Tombstone) => string} whereIs
 */
function ledger(graves, whereIs) {
  const row = (/** @type {Tombstone} */ grave) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        graveLink(grave, grave.name),
        whereIs(grave) && h("p.place", whereIs(grave)),
      ),
      h("td.when", lifespan(grave)),
      h("td.when", grave.died && `silent for ${silence(grave)}`),
      h("td.said", grave.last_words ?? grave.reason),
      h(
        "td",
        fate(grave),
        grave.survived_by && h("p.survivor", `survived by ${grave.survived_by}`),
      ),
      h(
        "td",
        risk(grave, Infinity) ?? h("p.risk", "nothing at risk"),
        size(grave),
        grave.as_of && h("p.risk", grave.as_of),
      ),
    );
  const titles = ["Name", "Lived", "Silence", "Last words", "Cause (a guess)", "Only on this disk"];
  const head = h(
    "tr",
    titles.map((title) => h("th", { scope: "col" }, title)),
  );
  return h("table.ledger", h("thead", head), h("tbody", graves.map(row)));
}

/**
 * @param {Tombstone} grave
 * @param {number} most
 */
function risk({ risk: verdict, only_here, doubts }, most) {
  if (verdict === "none") return null;
  if (verdict === "unknown")
    return h("p.risk.unknown", { title: doubts.map(inPageTerms).join("\n") }, "risk unknown");
  const texts = only_here.map(({ text }) => text);
  const kept =
    texts.length > most + 1 ? [...texts.slice(0, most), `and ${texts.length - most} more`] : texts;
  const shown = kept.map((text) => h("span.loss", text, " "));
  return h(
    "p.risk.at-risk",
    { title: texts.join("\n") },
    h("span.screen-reader-only", "At risk: "),
    shown,
  );
}

/** @param {Tombstone} grave */
function size(grave) {
  return h("p.size", { "data-path": exactPath(grave) }, grave.size_text);
}

/** @param {Graveyard} yard */
function clearance({ repos, safe_text = "", unversioned = [] }) {
  const names = distinctNames(repos.map(exactPath));
  const row = (/** @type {Tombstone} */ it) => [
    h("span.grow", graveLink(it, names.get(exactPath(it)))),
    h("span.when", dotted(it.status === "alive" && "still alive", it.size_text, it.as_of)),
  ];
  return section(
    "Clearing this folder",
    null,
    h("p", `${capitalised(safe_text)}. A grave’s record offers to archive it.`),
    shortList(repos.filter((it) => it.risk === "none").sort(ORDERS.size[1]), row),
    unversioned.length > 0 && [
      h("h3", "In no repository"),
      shortList(unversioned, (it) => [h("code.grow", it.path), h("span.when", it.size_text)]),
    ],
  );
}

/** @param {Graveyard} yard */
function smallPrint({ unsearched, remotes_asked, dead_after_days, secrets_hidden }) {
  const rules = dotted(
    `Dead means silent for ${count(dead_after_days, "day")}`,
    `a candle marks work that no remote held ${remotes_asked ? "just now" : "at the last fetch"}`,
    "causes are the coroner’s guesses",
    secrets_hidden > 0 && hidden(secrets_hidden),
  );
  return [
    unsearched.map((why) => notice("warning", `not searched: ${why}`)),
    h("p.small-print", rules),
  ];
}

/** @param {AbortSignal} signal */
function sampleGraveyardButton(signal) {
  return sampleButton("Visit the synthetic graveyard", signal, (it) =>
    go("graveyard", { dir: it.graveyard }),
  );
}

/** @param {AbortSignal} signal */
function chooseFolder(signal) {
  const path = h("input", {
    name: "path",
    required: true,
    autofocus: true,
    placeholder: "~/code",
    spellcheck: "false",
  });
  const status = h("div");
  const onsubmit = action(status, signal, "Opening the gate", async (call) => {
    go("graveyard", { dir: await addFolder(path.value, call) });
    draft.forget();
  });
  const entry = (/** @type {string} */ dir) => {
    const onclick = action(status, signal, "Opening the gate", async (call) =>
      go("graveyard", { dir: await addFolder(dir, call) }),
    );
    return h("button.link", { onclick }, dir);
  };
  const chosen = awaiting(
    signal,
    "Looking",
    (call) => get("session", { model: "false" }, call),
    ({ folders = [], earlier_folders = [] }) =>
      shortList([...new Set([...folders, ...earlier_folders.toReversed()])], entry),
  );
  const help = "The console reads nothing outside the folders chosen in this run.";
  const form = h(
    "form",
    { onsubmit },
    field("Another folder", path, help),
    status,
    h("div.actions", sampleGraveyardButton(signal), h("button.button.primary", "Open")),
  );
  const draft = keepDraft(form, "new folder");
  open("prompt", "Choose a folder", h("h2", "Choose a folder"), chosen, form);
}
