// Why: open a file, choose a line, and ask.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, dotted, hidden } from "../format.js";
import { sampleButton, withRepository } from "../parts/repositories.js";
import { awaiting, empty } from "../parts/states.js";
import { banner, field } from "../parts/widgets.js";
import { amendAddress, go, link } from "../route.js";
import { lineAnswer } from "./line-answer.js";

const MOST_FILES = 200;
/** Lines are laid out a block at a time, so that a long file opens at once. */
const BLOCK = 100;

/** @param {Visit} visit */
export function whyView(visit) {
  const { place, signal } = visit;
  const sample = sampleButton("Try the synthetic shop", signal, ({ shop }) => go("why", shop));
  const draw = (/** @type {string} */ repo, /** @type {HTMLElement} */ chooser) => {
    const listing = awaiting(
      signal,
      "Listing its files",
      (call) => get("files", { repo }, call),
      (it) => finder(repo, it.files, place.path),
    );
    const opened = place.path
      ? awaiting(
          signal,
          "Opening the file",
          (call) => get("file", { repo, path: place.path }, call),
          (file) => reader(repo, file, visit),
        )
      : empty(
          "Open a file, then choose a line",
          h("p", "The answer is in its authors’ own words, checked against git."),
          sample,
        );
    return h(
      `div.why.${place.path ? "reading" : ""}`,
      h("nav.files", { "aria-label": "Files" }, chooser, listing),
      opened,
    );
  };
  return [
    banner("git pamyo", "Why is this line here?"),
    withRepository("why", visit, draw, sample),
  ];
}

/**
 * @param {string} repo
 * @param {string[]} files
 * @param {string | undefined} current
 */
function finder(repo, files, current) {
  if (files.length === 0) return h("p.aside", "Nothing has been committed yet.");
  const search = h("input", { type: "search", placeholder: count(files.length, "file") });
  const list = h("ul.paths");
  const folderOf = (/** @type {string} */ path) => path.slice(0, path.lastIndexOf("/") + 1);
  const byFolder = [...files].sort(
    (a, b) => Number(folderOf(a) > folderOf(b)) - Number(folderOf(a) < folderOf(b)),
  );
  /** @type {(path: string, index: number, shown: string[]) => import("../dom.js").Child} */
  const entry = (path, index, shown) => {
    const folder = folderOf(path);
    const attributes = {
      href: link("why", { repo, path }),
      title: path,
      "aria-current": path === current,
    };
    return [
      folder !== folderOf(shown[index - 1] ?? "") && h("li.place", folder || "./"),
      h("li", h("a", attributes, path.slice(folder.length))),
    ];
  };
  const draw = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = byFolder.filter((path) =>
      words.every((word) => path.toLowerCase().includes(word)),
    );
    if (search.value) found.sort((a, b) => a.length - b.length);
    // In a large repository the list starts near the open file.
    const from = found.length > MOST_FILES ? Math.max(0, found.indexOf(current ?? "") - 5) : 0;
    const shown = found.slice(from, from + MOST_FILES);
    const rest = found.length - shown.length;
    fill(
      list,
      shown.map(entry),
      rest > 0 && h("li.aside", `${rest} more: type to narrow`),
      !found.length && h("li.aside", "No such file."),
    );
  };
  search.addEventListener("input", draw);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    list.querySelector("a")?.click();
  };
  draw();
  centre(list, list.querySelector("[aria-current=true]"));
  return h("form.finder", { onsubmit }, field("Find a file", search), list);
}

/**
 * @param {string} repo
 * @param {SourceFile} file
 * @param {Visit} visit
 */
function reader(repo, { path, lines, secrets_hidden }, { place, signal, session }) {
  if (lines.length === 0) return empty("This file is empty");
  const question = h("input", {
    "aria-label": "Your question",
    placeholder: "Why?",
    maxlength: 2000,
  });
  const answer = h(
    "div",
    { "aria-live": "polite" },
    h("p.invitation", "Choose a line. Hold Shift for several."),
  );
  let chosen = { first: 0, last: 0 };
  let asking = new AbortController();

  const ask = (/** @type {boolean} */ model) => {
    asking.abort();
    asking = new AbortController();
    const body = {
      repo,
      path,
      line: chosen.first,
      end_line: chosen.last,
      question: question.value,
      model,
    };
    const doing = model ? "The model is reading the record" : "Digging";
    const work = (/** @type {Call} */ call) => post("why", body, call);
    fill(answer, awaiting(AbortSignal.any([signal, asking.signal]), doing, work, lineAnswer));
  };
  const code = listing(lines, Number(place.line), Number(place.end), (first, last) => {
    chosen = { first, last };
    amendAddress({ line: first, end: last > first ? last : null });
    question.value = "";
    // A model takes minutes on a CPU, so only a question wakes it.
    ask(false);
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (chosen.first) ask(true);
    else code.focus();
  };
  const { speaker } = session;
  const label = speaker.engine === "model" ? `Ask ${speaker.model}` : "Ask";
  const about = dotted(count(lines.length, "line"), secrets_hidden > 0 && hidden(secrets_hidden));
  return h(
    "div.reader",
    h("section.source", h("header", h("h2", path), h("span.when", about)), code),
    h(
      "section.answer",
      { "aria-label": "Answer" },
      h("form.asking", { onsubmit }, question, h("button.button.primary", label)),
      answer,
    ),
  );
}

/**
 * The file's lines. Arrow keys move, Shift extends, and Enter or a click chooses.
 * @param {string[]} lines
 * @param {number} first
 * @param {number} last
 * @param {(first: number, last: number) => void} onChoose
 */
function listing(lines, first, last, onChoose) {
  const rows = lines.map((text, index) =>
    h(
      "div.code-line",
      { role: "option", id: `L${index + 1}`, "data-line": index + 1 },
      h("code", text),
    ),
  );
  const element = h("div.listing", {
    role: "listbox",
    tabindex: 0,
    "aria-label": "Lines",
    "aria-multiselectable": true,
  });
  for (let start = 0; start < rows.length; start += BLOCK) {
    element.append(h("div.block", { role: "presentation" }, rows.slice(start, start + BLOCK)));
  }
  let [anchor, cursor] = [0, 0];
  const span = () => /** @type {const} */ ([Math.min(anchor, cursor), Math.max(anchor, cursor)]);
  const move = (/** @type {number} */ to, /** @type {boolean} */ extend) => {
    element
      .querySelectorAll("[aria-selected]")
      .forEach((row) => row.removeAttribute("aria-selected"));
    cursor = Math.max(1, Math.min(Math.trunc(to), rows.length));
    if (!extend || !anchor) anchor = cursor;
    rows
      .slice(span()[0] - 1, span()[1])
      .forEach((row) => row.setAttribute("aria-selected", "true"));
    element.setAttribute("aria-activedescendant", `L${cursor}`);
  };
  element.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());
  element.addEventListener("click", (event) => {
    const row = event.target instanceof Element && event.target.closest(".code-line");
    if (!row || !getSelection()?.isCollapsed) return;
    move(Number(row.getAttribute("data-line")), event.shiftKey);
    onChoose(...span());
  });
  element.addEventListener("keydown", (event) => {
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -20,
      PageDown: 20,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    const step = steps[/** @type {keyof steps} */ (event.key)];
    if (step === undefined) return;
    event.preventDefault();
    move(cursor + step, event.shiftKey || step === 0);
    rows[cursor - 1].scrollIntoView({ block: "nearest" });
    if (step === 0) onChoose(...span());
  });
  if (first) {
    move(first, false);
    move(last || first, true);
    onChoose(...span());
    centre(element, rows[anchor - 1]);
  }
  return element;
}

/**
 * Scrolls a list, once it is on the page, without moving the page.
 * @param {HTMLElement} list
 * @param {Element | null} item
 */
function centre(list, item) {
  const scroll = () => {
    const below = (item ?? list).getBoundingClientRect().top - list.getBoundingClientRect().top;
    list.scrollTop += below - list.clientHeight / 2;
  };
  // Twice, since the blocks that come into sight are only then given their true height.
  requestAnimationFrame(() => {
    scroll();
    requestAnimationFrame(scroll);
  });
}
