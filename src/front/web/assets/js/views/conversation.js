// The séance: a conversation that is kept until its tab is closed.

import { ghost } from "../art/ghost.js";
import { h } from "../dom.js";
import { keepDraft, keepInTab, keptInTab } from "../storage.js";
import { turnView } from "./turn.js";

const MOST_TURNS_KEPT = 50;

/**
 * @param {GraveRecord} record
 * @param {GhostSource} source
 * @param {() => void} onWord
 * @param {AbortSignal} signal
 */
export function conversationPanel(record, source, onWord, signal) {
  const { storageKey, questions } = source;
  /** @type {Turn[]} */
  const turns = storageKey ? (keptInTab(`${storageKey} turns`) ?? []) : [];
  const save = () => storageKey && keepInTab(`${storageKey} turns`, turns.slice(-MOST_TURNS_KEPT));
  const invitation = h(
    "p.invitation",
    "The candle is lit. It can speak only of what its history holds.",
  );
  const transcript = h("div.transcript", { role: "log", "aria-label": "Conversation" }, invitation);
  let speaking = new AbortController();
  const stop = h(
    "button.button",
    { type: "button", hidden: true, onclick: () => speaking.abort() },
    "Stop",
  );

  // A question that is asked while the ghost speaks waits for its turn.
  let queue = Promise.resolve();
  /** @type {(speak: (signal: AbortSignal) => Promise<void>) => void} */
  const enqueue = (speak) => {
    queue = queue.then(async () => {
      if (signal.aborted) return;
      speaking = new AbortController();
      stop.hidden = false;
      panel.classList.add("speaking");
      await speak(AbortSignal.any([signal, speaking.signal]));
      panel.classList.remove("speaking");
      stop.hidden = true;
    });
  };
  const show = (/** @type {Turn} */ turn) => {
    const view = turnView(turn, { source, onWord, enqueue, onAnswer: save });
    invitation.remove();
    transcript.append(view.element);
    return view;
  };
  const ask = (/** @type {Turn} */ turn) => {
    turns.push(turn);
    save();
    show(turn).ask();
  };
  const suggestion = (/** @type {string} */ question, /** @type {number} */ index) => {
    const onclick = () => {
      ask({ question, suggestion: index });
      const next = button.nextElementSibling ?? button.previousElementSibling;
      (next instanceof HTMLElement ? next : form?.querySelector("input"))?.focus({
        preventScroll: true,
      });
      button.remove();
    };
    const button = h("button.suggestion", { type: "button", onclick }, question);
    return !turns.some((turn) => turn.suggestion === index) && button;
  };

  const form = storageKey ? questionForm(record.name, storageKey, stop, ask) : null;
  turns.forEach((turn) => show(turn).recall());
  if (!form && questions.length > 0) ask({ question: questions[0], suggestion: 0 });
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Escape" && speaking.abort();
  const panel = h(
    "div.conversation",
    { onkeydown },
    h("aside.ghost-side", ghost(), legend(), source.remark && h("p.aside", source.remark)),
    h(
      "div.dialogue",
      transcript,
      h("div.suggestions", questions.map(suggestion)),
      form ?? h("p.aside", "This is a recording, so it answers only what was asked at the time."),
    ),
  );
  return panel;
}

/**
 * @param {string} name the ghost's
 * @param {string} storageKey
 * @param {HTMLElement} stop
 * @param {(turn: Turn) => void} ask
 */
function questionForm(name, storageKey, stop, ask) {
  const box = h("input", {
    name: "question",
    "aria-label": "Your question",
    placeholder: `Ask ${name} something`,
    maxlength: 2000,
    autocomplete: "off",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const question = box.value.trim();
    box.value = "";
    draft.forget();
    if (question) ask({ question });
  };
  const form = h("form.asking", { onsubmit }, box, stop, h("button.button.primary", "Ask"));
  const draft = keepDraft(form, `${storageKey} draft`);
  return form;
}

function legend() {
  return h(
    "ul.legend",
    h("li", h("span.citation.real", "C1"), "real: opens its evidence"),
    h("li", h("span.citation.loose", "C2†"), "loose: real, but no support"),
    h("li", h("s.citation.phantom", "C9"), "phantom: invented"),
  );
}
