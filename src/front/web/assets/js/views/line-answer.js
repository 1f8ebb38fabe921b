// The answer about a line: its quotes, kept or struck, its leads, and its history as a timeline.

import { h } from "../dom.js";
import { day, dotted, hidden, spaced, spokenBy } from "../format.js";
import { commitButton } from "../parts/diffs.js";
import { notice } from "../parts/states.js";
import { externalLink } from "../parts/widgets.js";

/**
 * @param {LineAnswer} answer
 * @param {CommitReader} readCommit
 * @returns {import("../dom.js").Child}
 */
export function lineAnswer(answer, readCommit) {
  const { summary, quotes, built_in = [], leads, tickets, next, speaker } = answer;
  const read = fileFirst(answer, readCommit);
  return [
    heading(answer),
    quotes.map((it) => quote(it, read)),
    summary && h(`p.finding.${answer.outcome}`, summary),
    built_in.map((it) => quote(it, read)),
    leads.length > 0 && [
      !summary && h("h3", "Also in the record"),
      h(
        "div.leads",
        leads.map((it) => lead(it, read)),
      ),
    ],
    answer.gaps.map(({ cause, remedy }) => [notice("warning", cause), notice("hint", remedy)]),
    (next || tickets.length > 0) && nextStep(next, tickets),
    timeline(answer, read),
    h("p.tally", dotted(speaker && spokenBy(speaker), hidden(answer.secrets_hidden))),
  ];
}

/**
 * What is known before the quotes and leads have been gathered.
 * @type {typeof lineAnswer}
 */
export function tracedLine(answer, readCommit) {
  return [heading(answer), timeline(answer, fileFirst(answer, readCommit))];
}

/**
 * The file's path in the repository whose commits these are.
 * @param {LineAnswer} answer
 */
function ownPath({ path, submodule }) {
  return submodule ? path.slice(submodule.length + 1) : path;
}

/** @type {(answer: LineAnswer, readCommit: CommitReader) => CommitReader} */
function fileFirst(answer, readCommit) {
  return (commit, call, first) => readCommit(commit, call, first ?? ownPath(answer));
}

/** @param {LineAnswer} answer */
function heading(answer) {
  const { question, uncommitted, remarks } = answer;
  return [
    h("p.kicker", subject(answer)),
    question !== "Why?" && h("p.asked", question),
    uncommitted?.state === "edited" &&
      notice("note", [
        "edited and not committed; this is about what it replaces: ",
        h("code", uncommitted.replaces),
      ]),
    remarks.map((it) => notice("note", it)),
  ];
}

/**
 * @param {LineAnswer} answer
 * @param {CommitReader} readCommit
 */
function timeline(answer, readCommit) {
  const steps = answer.history.map((it) => step(it, answer, readCommit));
  if (steps.length === 0) return null;
  return [
    h("h3", "Its history"),
    // It would only repeat a lone step, unless that is where the readable history ends.
    (steps.length > 1 || answer.gaps.length > 0) && h("p.aside.trail", dotted(...answer.trail)),
    h("ol.timeline", steps),
  ];
}

/** @param {LineAnswer} answer */
function subject({ about, line, end_line }) {
  const lines = end_line > line ? `Lines ${line}–${end_line}` : `Line ${line}`;
  return {
    lines,
    file: "The whole file",
    removed_lines: `${lines}, since removed`,
    removed_file: "Why the file was deleted",
  }[about];
}

/**
 * @param {Quote} quote
 * @param {CommitReader} [readCommit]
 */
export function quote({ text, verdict, reason, nearest, ...by }, readCommit) {
  const label = { kept: "✓ in the record", struck: "✗ struck", set_aside: "set aside" }[verdict];
  return h(
    `figure.quote.${verdict}`,
    h("p.ruling", label, reason && `: ${reason}`),
    h("blockquote", verdict === "struck" ? h("s", `“${text}”`) : `“${text}”`),
    by.source && credit(/** @type {Credit} */ (by), text, readCommit),
    nearest && [
      h("p.word-diff", h("b", "The record says: "), nearest.diff.map(word)),
      credit(nearest, nearest.text, readCommit),
    ],
  );
}

/**
 * @param {Lead} lead
 * @param {CommitReader} readCommit
 */
function lead({ text, label, continues, place, caveat, ...by }, readCommit) {
  return h(
    continues ? "figure.lead.continues" : "figure.lead",
    !continues && [
      h("p.ruling", label, caveat && h("em", ` (${caveat})`)),
      h("p.credit", reference(by, readCommit), place && ` ${place}`),
    ],
    h("blockquote", `“${text}”`),
  );
}

/** @param {WordChange} change */
function word({ in: where, text }) {
  return where === "both" ? text : h(where === "record" ? "ins" : "del", text);
}

/**
 * @param {Credit} by
 * @param {string} quoted which need not be said twice
 * @param {CommitReader} [readCommit]
 */
function credit(by, quoted, readCommit) {
  const place = by.path ? `${spaced(by.source)} in ${by.path}` : by.subject;
  return h("p.credit", reference(by, readCommit), place !== quoted && ` ${place}`);
}

/**
 * Words from a forge have an address in place of a commit.
 * @param {Credit} by
 * @param {CommitReader} [readCommit]
 */
function reference({ author, date, commit, url, path }, readCommit) {
  return [
    `${author}, ${day(date)} · `,
    commit ? commitButton(commit, readCommit, path) : externalLink(url ?? null, "on the forge"),
  ];
}

/**
 * @param {NextStep | null} next
 * @param {Ticket[]} tickets
 */
function nextStep(next, tickets) {
  const { searched = [], ask = [] } = next ?? {};
  const witness = (/** @type {Witness} */ it) =>
    h("li", "Ask ", h("b", it.name), ` <${it.email}>, who ${it.change} it on ${day(it.date)}.`);
  return h(
    "ul.bullets",
    searched.length > 0 && h("li", `Searched ${searched.join(", ")}.`),
    ask.map(witness),
    tickets.map(({ id, url }) => h("li", "See ", externalLink(url, id), ".")),
  );
}

/**
 * @param {HistoryStep} step
 * @param {LineAnswer} answer
 * @param {CommitReader} readCommit
 */
function step(
  { change, date, author, commit, subject, text, path, line, asked_line },
  answer,
  readCommit,
) {
  const isRange = answer.about === "lines" && answer.end_line > answer.line;
  const place = dotted(
    isRange && `today’s line ${asked_line}`,
    path !== ownPath(answer) && `${path}:${line}`,
  );
  return h(
    `li.${change}`,
    h("p.row", h("b.grow", change), h("span.when", dotted(author, day(date)))),
    h("p", commitButton(commit, readCommit, path), ` ${subject}`),
    text.trim() && h("code.then", text.trim()),
    place && h("p.place", place),
  );
}
