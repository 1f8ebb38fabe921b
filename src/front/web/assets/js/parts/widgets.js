// Small pieces of layout that several views use.

import { fill, h, rovingFocus } from "../dom.js";
import { count, short } from "../format.js";
import { amendAddress, here } from "../route.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * The heading that stands in the sky. It also names the browser's tab.
 * @param {Child} kicker
 * @param {string} title
 * @param {...Child} more
 */
export function banner(kicker, title, ...more) {
  document.title = `${title} · git seance`;
  return h("header.banner", h("p.kicker", kicker), h("h1", title), more);
}

/**
 * @param {string} title
 * @param {number | null} total
 * @param {...Child} content
 */
export function section(title, total, ...content) {
  const tally = total !== null && h("span.total", total.toLocaleString("en"));
  return h("section.card", h("h2", title, tally && [" ", tally]), content);
}

/**
 * The first few items, a button for the rest, and the true count if the report cut the list.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} draw
 * @param {number} [total]
 */
export function shortList(items, draw, total = items.length) {
  const few = items.length > 10 ? 8 : 10;
  const row = (/** @type {Item} */ item) => h("li", draw(item));
  const list = h("ul.rows", { tabindex: -1 }, items.slice(0, few).map(row));
  const cut = total > items.length && h("p.aside", `and ${count(total - items.length, "other")}`);
  if (items.length <= few) return [list, cut];
  const showAll = () => {
    list.append(...items.slice(few).map(row));
    more.replaceWith(cut || "");
    list.focus({ preventScroll: true });
  };
  const more = h("button.more", { onclick: showAll }, `Show ${items.length - few} more`);
  return [list, more];
}

/** @param {[string, Child][]} pairs those with no value are left out */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/** @param {string} commit */
export function hash(commit) {
  return h("code.hash", { title: commit }, short(commit));
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [help]
 */
export function field(label, control, help) {
  return h("label.field", h("span", label), control, help && h("small", help));
}

/**
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function menu(options, chosen, onChoose) {
  const select = h(
    "select",

    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
  select.addEventListener("change", () => onChoose(select.value));
  return select;
}

/**
 * Each panel is built when it is first opened, and then kept.
 * @param {{id: string, label: string, build: () => Child}[]} all
 */
export function tabs(all) {
  const panels = all.map(({ id }) =>
    h("div.panel", { role: "tabpanel", id: `panel-${id}`, "aria-labelledby": `tab-${id}` }),
  );
  const show = (/** @type {number} */ chosen) => {
    buttons.forEach((button, index) => button.setAttribute("aria-selected", `${index === chosen}`));
    panels.forEach((panel, index) => (panel.hidden = index !== chosen));
    if (!panels[chosen].firstChild) fill(panels[chosen], all[chosen].build());
  };
  const buttons = all.map(({ id, label }, index) => {
    const onclick = () => {
      amendAddress({ tab: id });
      show(index);
    };
    return h(
      "button",
      { role: "tab", id: `tab-${id}`, "aria-controls": `panel-${id}`, onclick },
      label,
    );
  });
  const asked = all.findIndex(({ id }) => id === here().place.tab);
  show(Math.max(0, asked));
  return { list: rovingFocus(h("div.tabs", { role: "tablist" }, buttons)), panels };
}

/**
 * Only https and http addresses become links.
 * @param {string | null} address
 * @param {string} text
 */
export function externalLink(address, text) {
  const isWeb = /^https?:\/\//i.test(address ?? "");
  return isWeb ? h("a", { href: address, target: "_blank", rel: "noreferrer" }, text) : text;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} text */
export function copyButton(text) {
  const copy = async () => {
    const copied = navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    fill(button, (await copied) ? "Copied" : "The browser refused");
  };
  const button = h(
    "button.button.quiet",
    { type: "button", "aria-live": "polite", onclick: copy },
    "Copy",
  );
  return button;
}

/** @param {string} text */
export function verbatim(text) {
  return h("pre.verbatim", { tabindex: 0 }, text);
}

/** @param {string} text a unified diff */
export function patch(text) {
  /** @type {{[mark: string]: string}} */
  const kinds = { "+": "added", "-": "removed", "@": "range" };
  const line = (/** @type {string} */ it) => h(`span.line.${kinds[it[0]] ?? "context"}`, `${it}\n`);
  return h("pre.verbatim.patch", { tabindex: 0 }, h("code", text.trimEnd().split("\n").map(line)));
}
