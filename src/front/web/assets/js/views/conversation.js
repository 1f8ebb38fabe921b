// The séance: a conversation whose citations are checked as it streams.

import { ghost } from "../art/ghost.js";
import { add, fill, h, prefersReducedMotion } from "../dom.js";
import { doubts, evidenceOpener, exhibit, speechWriter, tally } from "../parts/citations.js";
import { sheet } from "../parts/dialogs.js";
import { awaiting, failure, notice, waiting } from "../parts/states.js";

const WORD_MS = 26;
/** For the question box, which stays at the foot of the window. */
const ROOM_BELOW_PX = 100;

/**
 * @param {GraveRecord} record
 * @param {GhostSource} source
 * @param {() => void} twitch
 * @param {AbortSignal} signal
 */
export function conversationPanel(record, source, twitch, signal) {
  const transcript = h("div.transcript", { role: "log", "aria-label": "Conversation" });
  const question = h("input", {
    "aria-label": "Your question",
    placeholder: `Ask ${record.name} something`,
    maxlength: 2000,
    autocomplete: "off",
  });
  const send = h("button.button.primary", "Ask");
  /** @type {AbortController | null} */
  let speaking = null;

  const ask = async (/** @type {string} */ text) => {
    if (speaking) return;
    speaking = new AbortController();
    fill(send, "Stop");
    panel.classList.add("speaking");
    await turn(transcript, text, source, twitch, AbortSignal.any([signal, speaking.signal]));
    panel.classList.remove("speaking");
    fill(send, "Ask");
    speaking = null;
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const text = question.value.trim();
    if (speaking) return speaking.abort();
    question.value = "";
    if (text) ask(text);
  };
  const suggestion = (/** @type {string} */ text) => {
    const onclick = () => {
      if (speaking) return;
      ask(text);
      const next = button.nextElementSibling ?? button.previousElementSibling;
      (next instanceof HTMLElement ? next : question).focus({ preventScroll: true });
      button.remove();
    };
    const button = h("button.suggestion", { type: "button", onclick }, text);
    return button;
  };
  const isRecorded = source.kind === "recording";
  const panel = h(
    "div.conversation",
    {
      onkeydown: (/** @type {KeyboardEvent} */ event) =>
        event.key === "Escape" && speaking?.abort(),
    },
    h("aside.ghost-side", ghost(), legend(), source.remark && h("p.aside", source.remark)),
    h(
      "div.dialogue",
      transcript,
      h("div.suggestions", source.questions.slice(isRecorded ? 1 : 0).map(suggestion)),
      isRecorded
        ? h("p.aside", "This is a recording, so it answers only what was asked at the time.")
        : h("form.asking", { onsubmit }, question, send),
    ),
  );
  if (isRecorded) source.questions.slice(0, 1).forEach(ask);
  else
    add(
      transcript,
      h("p.invitation", "The candle is lit. It can speak only of what its history holds."),
    );
  return panel;
}

function legend() {
  return h(
    "ul.legend",
    h("li", h("span.citation.real", "C1"), "real: opens its evidence"),
    h("li", h("span.citation.loose", "C2†"), "loose: real, but no support"),
    h("li", h("s.citation.phantom", "C9"), "phantom: invented"),
  );
}

/**
 * One question and its answer.
 * @param {HTMLElement} transcript
 * @param {string} question
 * @param {GhostSource} source
 * @param {() => void} twitch
 * @param {AbortSignal} signal
 */
async function turn(transcript, question, source, twitch, signal) {
  const wait = waiting("The ghost is gathering itself");
  const words = h("p.words");
  const element = h(
    "div.turn",
    { "aria-busy": true },
    h("p.question", question),
    wait.notices,
    words,
    wait.element,
  );
  transcript.querySelector(".invitation")?.remove();
  transcript.append(element);
  element.scrollIntoView({ block: "nearest" });

  /** @type {GhostAnswer | null} */
  let answer = null;
  const open = (/** @type {Citation} */ citation) => {
    if (answer) return evidenceOpener(answer.evidence)(citation);
    const work = (/** @type {Call} */ call) => source.evidence(citation.id, call);
    const found = awaiting(new AbortController().signal, "Fetching", work, (it) => [
      h("h3", it.title),
      exhibit(it, citation),
    ]);
    sheet("Evidence", citation.id, found);
  };
  const write = speechWriter(words, open);
  const paced = pace(signal, (each) => {
    wait.element.remove();
    keepingInView(element, () => write(each));
    twitch();
  });
  try {
    const onEvent = (/** @type {ServerEvent} */ event) =>
      event.event === "speech" ? paced.say(event.speech) : wait.onEvent(event);
    answer = await source.ask(question, { signal, onEvent });
    await paced.done();
    const notes = [
      answer.unread.map((text) => notice("note", text)),
      doubts([answer]),
      tally(answer),
    ];
    keepingInView(element, () => add(element, notes));
    if (prefersReducedMotion()) element.scrollIntoView({ block: "nearest" });
  } catch (cause) {
    add(element, signal.aborted ? h("p.tally", "Stopped.") : failure(cause));
  }
  wait.element.remove();
  element.removeAttribute("aria-busy");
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
