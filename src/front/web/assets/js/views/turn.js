// One question to a ghost and its answer, whose citations are checked as it streams.

import { add, fill, h, prefersReducedMotion } from "../dom.js";
import {
  doubts,
  evidenceDetails,
  evidenceOpener,
  speech,
  speechWriter,
  tally,
} from "../parts/citations.js";
import { sheet } from "../parts/dialogs.js";
import { awaiting, failure, MEANWHILE, notice, stopped, waiting } from "../parts/states.js";

const WORD_MS = 26;
/** For the question box, which stays at the foot of the window. */
const ROOM_BELOW_PX = 100;

/**
 * @typedef {object} Surroundings
 * @property {GhostSource} source
 * @property {(speak: (signal: AbortSignal) => Promise<void>) => void} enqueue
 * @property {() => void} onWord
 * @property {() => void} onAnswer
 */

/**
 * @param {Turn} turn it is given its answer
 * @param {Surroundings} surroundings
 */
export function turnView(turn, { source, enqueue, onWord, onAnswer }) {
  const reply = h("div");
  const element = h("div.turn", h("p.question", turn.question), reply);
  const wordsOf = (/** @type {GhostAnswer} */ answer) =>
    speech(answer, evidenceOpener(answer.evidence, source.commit));

  const open = (/** @type {Citation} */ citation) => {
    if (turn.answer) return evidenceOpener(turn.answer.evidence, source.commit)(citation);
    const work = (/** @type {Call} */ call) => source.evidence(citation.id, call);
    sheet("Evidence", citation.id, (closed) =>
      awaiting(closed, "Fetching", work, (it) => [
        h("h3", it.title),
        evidenceDetails(it, citation, closed, source.commit),
      ]),
    );
  };

  const speak = async (/** @type {AbortSignal} */ signal) => {
    const [wait, words] = [waiting("The ghost is gathering itself"), h("p.words")];
    const builtIn = h("p.words.built-in");
    fill(reply, wait.notices, words, wait.element, builtIn);
    const write = speechWriter(words, open);
    const paced = pace(signal, (piece) => {
      wait.element.remove();
      builtIn.remove();
      keepingInView(element, () => write(piece));
      onWord();
    });
    const onEvent = (/** @type {ServerEvent} */ event) => {
      if (event.event === "speech") return paced.say(event.speech);
      if (event.event !== "built_in") return wait.onEvent(event);
      wait.relabel(MEANWHILE);
      keepingInView(element, () => fill(builtIn, wordsOf(event.built_in)));
    };
    try {
      const answer = (turn.answer = await source.ask(turn, { signal, onEvent }));
      onAnswer();
      await paced.done();
      keepingInView(element, () => add(reply, footnotes(answer)));
      if (prefersReducedMotion()) element.scrollIntoView({ block: "nearest" });
    } catch (cause) {
      add(reply, signal.aborted ? stopped(ask) : failure(cause, ask));
    }
    wait.element.remove();
    element.removeAttribute("aria-busy");
  };

  const ask = () => {
    element.setAttribute("aria-busy", "true");
    fill(reply, waiting("Waiting for its turn").element);
    element.scrollIntoView({ block: "nearest" });
    enqueue(speak);
  };
  /** Shows a turn from before the view was left. */
  const recall = () => {
    const { answer } = turn;
    fill(reply, answer ? [h("p.words", wordsOf(answer)), footnotes(answer)] : stopped(ask));
  };
  return { element, ask, recall };
}

/** @param {GhostAnswer} answer */
function footnotes(answer) {
  return [answer.unread.map((text) => notice("note", text)), doubts([answer]), tally(answer)];
}

/**
 * Keeps the end of a growing answer in sight, unless the reader has scrolled away from it.
 * @param {HTMLElement} element
 * @param {() => void} grow
 */
function keepingInView(element, grow) {
  const below = () => element.getBoundingClientRect().bottom + ROOM_BELOW_PX - innerHeight;
  const wasInSight = below() < 2;
  grow();
  if (wasInSight && below() > 0 && !prefersReducedMotion()) scrollBy(0, below());
}

/**
 * Lets speech out a word at a time, however it arrives, and hurries when it falls behind.
 * @param {AbortSignal} signal
 * @param {(piece: Speech) => void} utter
 */
function pace(signal, utter) {
  let said = Promise.resolve();
  let behind = 0;
  const queue = (/** @type {Speech} */ each) => {
    behind += 1;
    said = said.then(() => {
      utter(each);
      behind -= 1;
      if (signal.aborted || document.hidden || prefersReducedMotion()) return;
      return new Promise((resume) => setTimeout(resume, behind > 80 ? WORD_MS / 4 : WORD_MS));
    });
  };
  return {
    /** @param {Speech} speech */
    say(speech) {
      if (speech.kind !== "text") return queue(speech);
      for (const text of speech.text.split(/(?<=\s)/)) queue({ kind: "text", text });
    },
    done: () => said,
  };
}
