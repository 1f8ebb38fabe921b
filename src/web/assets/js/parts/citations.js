// Cited speech. A real citation opens its evidence, a loose one is dashed, a phantom is struck.

import { h } from "../dom.js";
import { count, dotted, hidden, minute, short, spokenBy } from "../words.js";
import { sheet } from "./dialogs.js";
import { patch, verbatim } from "./pieces.js";

/** @typedef {(citation: Citation) => void} Opener */

/**
 * @param {Piece} piece
 * @param {Opener} open
 */
export function piece(piece, open) {
  if (piece.kind === "text") return prose(piece.text);
  const { id, verdict, reason } = piece;
  if (verdict === "phantom") {
    const label = h("span.unseen", " (phantom memory)");
    return h("s.citation.phantom", { title: `Phantom memory: ${reason}` }, id, label);
  }
  const label = `Evidence ${id}${verdict === "loose" ? ", loose" : ""}`;
  const attributes = {
    type: "button",
    title: reason,
    "aria-label": label,
    onclick: () => open(piece),
  };
  return h(`button.citation.${verdict}`, attributes, id, verdict === "loose" && "†");
}

/**
 * What stands between backticks is set as code. It is still only text.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

/**
 * @param {Cited} cited
 * @param {Evidence[]} evidence
 */
export function speech({ pieces }, evidence) {
  return pieces.map((each) => piece(each, opener(evidence)));
}

/**
 * @param {Evidence[]} evidence
 * @returns {Opener}
 */
export function opener(evidence) {
  return (citation) => {
    const found = evidence.find(({ id }) => id === citation.id);
    if (found) sheet(`Evidence ${found.id}`, found.title, exhibit(found, citation));
  };
}

/**
 * @param {Evidence} evidence
 * @param {Citation} citation
 */
export function exhibit({ text, is_diff, commit, author, date, path, line }, { verdict, reason }) {
  const place = path && (line ? `${path}:${line}` : path);
  return [
    verdict === "loose" &&
      h("p.doubt.loose", `This is real, but does not bear the claim out: ${reason}`),
    h("p.aside", dotted(commit && short(commit), author, date && minute(date), place)),
    is_diff ? patch(text) : verbatim(text),
  ];
}

/**
 * Why each doubtful citation is so, in words, since colour alone must not carry a verdict.
 * @param {Cited[]} passages
 */
export function doubts(passages) {
  const citations = passages.flatMap(({ pieces }) => pieces).filter((it) => it.kind === "citation");
  const doubtful = citations.filter(({ verdict }) => verdict !== "real");
  const distinct = new Map(doubtful.map((it) => [`${it.id} ${it.reason}`, it]));
  return [...distinct.values()].map(({ id, verdict, reason }) =>
    h(
      `p.doubt.${verdict}`,
      h("b", verdict === "loose" ? `${id}† is loose` : `${id} is a phantom memory`),
      reason && `: ${reason}`,
    ),
  );
}

/** @param {Testimony} testimony */
export function tally({ sentences, sound_sentences, secrets_hidden, speaker }) {
  const sound = `${sound_sentences} of ${count(sentences, "sentence")} with sound evidence`;
  return h("p.tally", dotted(sentences > 0 && sound, hidden(secrets_hidden), spokenBy(speaker)));
}
