// One file, and the question asked of it. The address holds the whole question.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, dotted, hidden } from "../format.js";
import { askingModel, bySpeaker } from "../parts/speaker.js";
import { awaiting, empty, failure, notice } from "../parts/states.js";
import { amendAddress, here } from "../route.js";
import { STATUS } from "../status.js";
import { keepDraft } from "../storage.js";
import { lineAnswer, tracedLine } from "./line-answer.js";
import { listing } from "./listing.js";

/**
 * What a question is about, as the address has it: lines, a definition's name, or the file.
 * @typedef {{line?: number, end?: number, name?: string, about?: "file"}} Subject
 */

const NO_SUBJECT = { line: null, end: null, name: null, about: null };
/** @type {Subject} */
const WHOLE_FILE = { about: "file" };

/**
 * @param {string} repo
 * @param {string} path
 * @param {AbortSignal} signal
 */
export function fileReader(repo, path, signal) {
  const element = h("div");
  // A file that was deleted, or is too long to show, can still be asked about.
  const load = (/** @type {Call} */ call) =>
    get("file", { repo, path }, call).catch((/** @type {Problem} */ problem) => {
      if (problem.status !== STATUS.notFound && problem.status !== STATUS.tooLarge) throw problem;
      return { path, lines: [], secrets_hidden: 0, problem };
    });
  const open = (/** @type {ShownFile | undefined} */ stale) => {
    const draw = (/** @type {ShownFile} */ file) =>
      reader(repo, file, signal, stale && followChange(stale, file), () => open(file));
    fill(element, awaiting(signal, "Opening the file", load, draw));
  };
  open(undefined);
  return element;
}

/**
 * Moves the address to where the chosen lines stand now, if that is beyond doubt.
 * @param {ShownFile} before
 * @param {ShownFile} now
 */
function followChange(before, now) {
  const { line, end = line } = subjectIn(here().place) ?? {};
  const changed = "this file has changed on disk, and is shown afresh";
  if (!line || !end) return changed;
  const chosen = before.lines.slice(line - 1, end);
  const startsIn = (/** @type {ShownFile} */ { lines }) =>
    [...lines.keys()].filter((at) => chosen.every((text, index) => lines[at + index] === text));
  const starts = startsIn(now);
  if (starts.length !== 1 || startsIn(before).length !== 1) {
    amendAddress(NO_SUBJECT);
    return `${changed}; choose the line again`;
  }
  amendAddress(range(starts[0] + 1, starts[0] + chosen.length));
  return starts[0] + 1 === line ? changed : `${changed}; line ${line} is now line ${starts[0] + 1}`;
}

/**
 * @param {number} first
 * @param {number} last
 * @returns {Subject}
 */
function range(first, last) {
  return { line: first, end: last > first ? last : undefined };
}

/**
 * @param {Visit["place"]} place
 * @returns {Subject | null} with NaN for a line that is no number
 */
function subjectIn({ line, end = line, name, about }) {
  if (!line) return name ? { name } : about === "file" ? { about } : null;
  const ends = [line, end].map((text) => (/^\d{1,9}$/.test(text) ? Number(text) : NaN));
  return range(Math.min(...ends), Math.max(...ends));
}

/**
 * @param {string} repo
 * @param {ShownFile} file
 * @param {AbortSignal} signal
 * @param {string | undefined} warning
 * @param {() => void} onStale
 */
function reader(repo, file, signal, warning, onStale) {
  const { path, lines, digest, secrets_hidden, problem } = file;
  const { place } = here();
  let subject = subjectIn(place);
  /** @type {Subject | null} */
  let answered = null;
  let asking = new AbortController();
  const remark = h("div", { role: "status" });
  const invitation =
    "Choose a line, or drag over several. With none, a question is about the file.";
  const answer = h("div.reply", { "aria-live": "polite" }, h("p.invitation", invitation));

  /** @type {(about: Subject, question: string, model: boolean) => void} */
  const show = (about, question, model) => {
    asking.abort();
    asking = new AbortController();
    subject = answered = about;
    compareWithHighlight();
    const body = { repo, path, digest, line: about.line, end_line: about.end, name: about.name };
    const early = h("div.early");
    /** @type {(it: LineAnswer, view: typeof lineAnswer) => import("../dom.js").Child} */
    const present = (it, view) => {
      if (subject === about && about.name && it.about === "lines") code.show(it.line, it.end_line);
      const inner = it.submodule ? `${repo}/${it.submodule}` : repo;
      return view(it, (commit, call, path) => get("commit", { repo: inner, commit, path }, call));
    };
    const request = (/** @type {Call} */ call) => {
      const onEvent = (/** @type {ServerEvent} */ event) =>
        event.event === "traced"
          ? fill(early, present(event.traced, tracedLine))
          : call.onEvent(event);
      return post("why", { ...body, question, model }, { ...call, onEvent }).catch((cause) => {
        if (cause.status === STATUS.conflict) onStale();
        throw cause;
      });
    };
    const work = (/** @type {Call} */ call) => (model ? askingModel(call, request) : request(call));
    const draw = (/** @type {LineAnswer} */ it) => {
      fill(early);
      return present(it, lineAnswer);
    };
    fill(answer, awaiting(AbortSignal.any([signal, asking.signal]), "Digging", work, draw), early);
    requestAnimationFrame(bringIntoView);
  };
  const ask = (/** @type {boolean} */ model) => {
    const [about, question] = [subject ?? WHOLE_FILE, box.value.trim()];
    amendAddress({ ...NO_SUBJECT, ...about, q: question, model: Number(model) });
    draft.forget();
    show(about, question, model);
  };
  const compareWithHighlight = () => {
    const isOutdated = answered !== null && JSON.stringify(answered) !== JSON.stringify(subject);
    answer.classList.toggle("outdated", isOutdated);
    fill(remark, isOutdated && notice("note", "the highlight has moved: Enter asks about it"));
  };
  const bringIntoView = () => {
    const [left, right] = [source, side].map((it) => it.getBoundingClientRect());
    if (right.left === left.left || right.top < 0) element.scrollIntoView();
  };

  const onMove = (/** @type {number} */ first, /** @type {number} */ last) => {
    subject = range(first, last);
    compareWithHighlight();
  };
  // A model takes minutes on a CPU, so only the Ask button wakes it.
  const code = listing(lines, onMove, () => ask(false));
  const askOfFile = () => {
    subject = null;
    code.show();
    ask(false);
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    ask(true);
  };
  const box = h("input", {
    name: "question",
    "aria-label": "Your question",
    value: place.q,
    placeholder: "Why?",
    maxlength: 2000,
    autocomplete: "off",
  });
  const label = bySpeaker(signal, (model) => (model ? `Ask ${model.model}` : "Ask"));
  const form = h("form.asking", { onsubmit }, box, h("button.button.primary", label));
  const draft = keepDraft(form, "why question");

  const about = dotted(count(lines.length, "line"), secrets_hidden > 0 && hidden(secrets_hidden));
  const source = h(
    "section.source",
    h(
      "header",
      h("h2.grow", path),
      !problem && h("span.when", about),
      h("button.link.when", { onclick: askOfFile }, "Why this file?"),
    ),
    problem ? failure(problem) : lines.length > 0 ? code.element : empty("This file is empty"),
  );
  const side = h("section.answer", { "aria-label": "Answer" }, form, remark, answer);
  const element = h("div.reader", source, side);

  if (Number.isNaN(subject?.line)) {
    subject = null;
    fill(answer, failure({ message: "the line in this address is not a number" }));
  } else if (subject) {
    code.show(subject.line, subject.end);
    show(subject, place.q ?? "", place.model === "1");
  }
  if (warning) fill(remark, notice("warning", warning));
  return element;
}
