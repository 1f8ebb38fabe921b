// Cited speech. A real citation opens its evidence, a loose one is dashed, a phantom is struck.

import { fill, h } from "../dom.js";
import { count, dotted, hidden, spokenBy } from "../format.js";
import { sheet } from "./dialogs.js";
import { changedFiles } from "./diffs.js";
import { awaiting } from "./states.js";
import { patch, verbatim } from "./widgets.js";

/** @typedef {(citation: Citation) => void} Opener */

/**
 * Writes speech down as it comes. Only the words since the last citation are ever drawn again.
 * @param {HTMLElement} words
 * @param {Opener} open
 * @returns {(speech: Speech) => void}
 */
export function speechWriter(words, open) {
  let [stop, run, text] = [h("span"), h("span"), ""];
  words.append(stop, run);
  return (speech) => {
    if (speech.kind === "text") {
      text += speech.text;
      // A full stop stays on the line of the citation before it.
      const [punctuation] = /^[.,;:!?)]{0,3}/.exec(text) ?? [""];
      fill(stop, punctuation);
      return fill(run, prose(text.slice(punctuation.length)));
    }
    [stop, run, text] = [h("span"), h("span"), ""];
    if (speech.kind === "restart") fill(words, stop, run);
    else words.append(h("span.unbroken", chip(speech, open), stop), run);
  };
}

/**
 * @param {Citation} citation
 * @param {Opener} open
 */
function chip(citation, open) {
  const { id, verdict, reason } = citation;
  if (verdict === "phantom") {
    const label = h("span.screen-reader-only", " (phantom memory)");
    return h("s.citation.phantom", { title: `Phantom memory: ${reason}` }, id, label);
  }
  const label = `Evidence ${id}${verdict === "loose" ? ", loose" : ""}`;
  const attributes = {
    type: "button",
    title: reason,
    "aria-label": label,
    onclick: () => open(citation),
  };
  return h(`button.citation.${verdict}`, attributes, id, verdict === "loose" && "†");
}

/**
 * What stands between backticks is set as code. It is still only text.
 * @param {string} text
 */
function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

/**
 * @param {Cited} cited
 * @param {Opener} open
 */
export function speech({ pieces }, open) {
  const words = h("span");
  pieces.forEach(speechWriter(words, open));
  return words;
}

/**
 * @param {Citable[]} evidence
 * @param {CommitReader} [readCommit]
 * @returns {Opener}
 */
export function evidenceOpener(evidence, readCommit) {
  return (citation) => {
    const found = evidence.find(({ id }) => id === citation.id);
    if (!found) return;
    sheet(`Evidence ${found.id}`, found.title, (closed) =>
      evidenceDetails(found, citation, closed, readCommit),
    );
  };
}

/**
 * @param {Citable} evidence
 * @param {Citation} citation
 * @param {AbortSignal} signal
 * @param {CommitReader} [readCommit]
 */
export function evidenceDetails(
  { text, is_diff, kind, commit },
  { verdict, reason },
  signal,
  readCommit,
) {
  return [
    verdict === "loose" &&
      h("p.doubt.loose", `This is real, but does not bear the claim out: ${reason}`),
    is_diff ? patch(text) : verbatim(text),
    kind === "commit" &&
      commit &&
      readCommit &&
      awaiting(signal, "Reading its diff", (call) => readCommit(commit, call), changedFiles),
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

/** @param {Pick<Autopsy, "sentences" | "sound_sentences" | "secrets_hidden" | "speaker">} testimony */
export function tally({ sentences, sound_sentences, secrets_hidden, speaker }) {
  const sound = `${sound_sentences} of ${count(sentences, "sentence")} with sound evidence`;
  return h("p.tally", dotted(sentences > 0 && sound, hidden(secrets_hidden), spokenBy(speaker)));
}
