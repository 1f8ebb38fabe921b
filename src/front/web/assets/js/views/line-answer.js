// The answer about a line: its quotes, kept or struck, its leads, and its history as a timeline.

import { h } from "../dom.js";
import { day, dotted, hidden, spaced, spokenBy } from "../format.js";
import { notice } from "../parts/states.js";
import { externalLink, hash } from "../parts/widgets.js";

/** @param {LineAnswer} answer */
export function lineAnswer(answer) {
  const {
    path,
    line,
    end_line,
    uncommitted,
    summary,
    quotes,
    built_in = [],
    leads,
    tickets,
    next,
    history,
    speaker,
  } = answer;
  return [
    h("p.kicker", end_line > line ? `Lines ${line}–${end_line}` : `Line ${line}`),
    uncommitted?.state === "edited" &&
      notice("note", [
        "edited and not committed; this is about what it replaces: ",
        h("code", uncommitted.replaces),
      ]),
    answer.remarks.map((it) => notice("note", it)),
    quotes.map(quote),
    summary && h(`p.finding.${answer.outcome}`, summary),
    built_in.map(quote),
    leads.length > 0 && h("div.leads", leads.map(lead)),
    answer.gaps.map(({ cause, remedy }) => notice("warning", `${cause}: ${remedy}`)),
    (next || tickets.length > 0) && nextStep(next, tickets),
    history.length > 0 && [
      h("h3", "Its history"),
      h(
        "ol.timeline",
        history.map((it) => step(it, path)),
      ),
    ],
    h("p.tally", dotted(speaker && spokenBy(speaker), hidden(answer.secrets_hidden))),
  ];
}

/** @param {Quote} quote */
export function quote({ text, verdict, reason, nearest, ...by }) {
  const label = { kept: "✓ in the record", struck: "✗ struck", set_aside: "set aside" }[verdict];
  return h(
    `figure.quote.${verdict}`,
    h("p.ruling", label, reason && `: ${reason}`),
    h("blockquote", verdict === "struck" ? h("s", `“${text}”`) : `“${text}”`),
    by.source && credit(/** @type {Credit} */ (by)),
    nearest && [
      h("p.word-diff", h("b", "The record says: "), nearest.diff.map(word)),
      credit(nearest),
    ],
  );
}

/** @param {Lead} lead */
function lead({ text, label, continues, place, caveat, author, date, commit, url }) {
  return h(
    continues ? "figure.lead.continues" : "figure.lead",
    !continues && [
      h("p.ruling", label, caveat && h("em", ` (${caveat})`)),
      h("p.credit", `${author}, ${day(date)} · `, reference(commit, url), place && ` ${place}`),
    ],
    h("blockquote", `“${text}”`),
  );
}

/** @param {WordChange} change */
function word({ in: where, text }) {
  return where === "both" ? text : h(where === "record" ? "ins" : "del", text);
}

/** @param {Credit} credit */
function credit({ author, date, commit, url, source, path, subject }) {
  const place = path ? `${spaced(source)} in ${path}` : subject;
  return h("p.credit", `${author}, ${day(date)} · `, reference(commit, url), ` ${place}`);
}

/**
 * Words from a forge have an address in place of a commit.
 * @param {string | null | undefined} commit
 * @param {string | null | undefined} url
 */
function reference(commit, url) {
  return commit ? hash(commit) : externalLink(url ?? null, "on the forge");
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
 * @param {string} presentPath
 */
function step({ change, date, author, commit, subject, text, path, line }, presentPath) {
  return h(
    `li.${change}`,
    h("p.row", h("b.grow", change), h("span.when", dotted(author, day(date)))),
    h("p", hash(commit), ` ${subject}`),
    text.trim() && h("code.then", text.trim()),
    path !== presentPath && h("p.place", `${path}:${line}`),
  );
}
