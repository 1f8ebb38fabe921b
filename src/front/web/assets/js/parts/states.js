// The states that every view has: waiting, stopped, failed and empty.

import { ghost } from "../art/ghost.js";
import { add, fill, h } from "../dom.js";
import { capitalised } from "../format.js";
import { mayPass } from "../status.js";
import { hintInPageTerms, inPageTerms } from "../terms.js";

/** @typedef {import("../dom.js").Child} Child */

/** Work that ends sooner never shows its Stop button. */
const LONG_MS = 800;
export const MEANWHILE = "The model is thinking. Meanwhile, from the built-in engine:";

/**
 * A place that shows work in progress, then its result or its failure. While a model thinks, it
 * shows the built-in engine's result.
 * @template Result
 * @param {AbortSignal} signal
 * @param {string} doing
 * @param {(call: Call) => Promise<Result>} work
 * @param {(result: Result) => Child} draw
 */
export function awaiting(signal, doing, work, draw) {
  const element = h("div.awaiting");
  const attempt = async () => {
    const stop = new AbortController();
    const wait = waiting(doing, stop);
    fill(element, wait.notices, wait.element);
    const onEvent = (/** @type {ServerEvent} */ event) => {
      if (event.event !== "built_in") return wait.onEvent(event);
      wait.relabel(MEANWHILE);
      add(element, draw(event.built_in));
    };
    try {
      const result = await work({ signal: AbortSignal.any([signal, stop.signal]), onEvent });
      if (!signal.aborted) fill(element, wait.notices, draw(result));
    } catch (cause) {
      if (signal.aborted) return;
      wait.element.replaceWith(stop.signal.aborted ? stopped(attempt) : failure(cause, attempt));
    }
  };
  attempt();
  return element;
}

/**
 * @param {string} doing
 * @param {AbortController} [stop] offered as a button, once the work proves long
 */
export function waiting(doing, stop) {
  const [label, progress, notices] = [h("span", doing), h("span.progress"), h("div.notices")];
  const dots = h("span.dots", h("i"), h("i"), h("i"));
  const element = h("div.waiting", { role: "status" }, dots, label, progress);
  if (stop) {
    const button = h("button.button", { type: "button", onclick: () => stop.abort() }, "Stop");
    setTimeout(() => label.after(button), LONG_MS);
  }
  return {
    element,
    notices,
    /** @param {string} text */
    relabel(text) {
      fill(label, text);
      fill(progress);
    },
    /** @param {ServerEvent} event */
    onEvent(event) {
      if (event.event === "progress") fill(progress, event.text);
      else if ("text" in event) add(notices, notice(event.event, event.text));
    },
  };
}

/** @param {() => unknown} [again] */
export function stopped(again) {
  const button = again && h("button.link", { type: "button", onclick: again }, "Start again");
  return h("p.tally.halted", { role: "status" }, "Stopped. ", button);
}

/**
 * @param {string} level note, warning or hint
 * @param {Child} text
 */
export function notice(level, text) {
  const reword = level === "hint" ? hintInPageTerms : inPageTerms;
  const words = typeof text === "string" ? reword(text) : text;
  return words ? h(`p.notice.${level}`, h("b", level), " ", words) : null;
}

/**
 * @param {unknown} cause
 * @param {() => unknown} [retry] offered only where it can help, or after the problem's remedy
 */
export function failure(cause, retry) {
  const problem = /** @type {Problem} */ (cause);
  const { message, hints = [], remedy } = problem;
  return h(
    "div.failure",
    { role: "alert" },
    h("p.message", capitalised(inPageTerms(message))),
    remedy && retry ? remedyButton(remedy, retry) : hints.map((hint) => notice("hint", hint)),
    retry &&
      mayPass(problem) &&
      h("button.button", { type: "button", onclick: retry }, "Try again"),
  );
}

/**
 * @param {Remedy} remedy
 * @param {() => unknown} then
 */
export function remedyButton({ label, doing, apply, signal }, then) {
  const status = h("div");
  const onclick = action(status, signal, doing, async (call) => {
    await apply(call);
    then();
  });
  return [h("button.button", { type: "button", onclick }, label), status];
}

/**
 * @param {string} title
 * @param {...Child} more
 */
export function empty(title, ...more) {
  return h("div.empty", ghost(), h("h2", title), more);
}

/**
 * A listener that does one thing at a time, and shows its progress or failure in `place`.
 * @param {HTMLElement} place
 * @param {AbortSignal | null} signal null for work that goes on when its view is left
 * @param {string} doing
 * @param {(call: Call, event: SubmitEvent) => Promise<unknown>} work
 * @param {{canStop?: boolean}} [options] not where the server would finish it all the same
 */
export function action(place, signal, doing, work, { canStop = true } = {}) {
  let isBusy = false;
  const listener = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    const stop = new AbortController();
    const wait = waiting(doing, canStop ? stop : undefined);
    fill(place, wait.notices, wait.element);
    const either = AbortSignal.any([stop.signal, signal ?? stop.signal]);
    try {
      await work({ signal: either, onEvent: wait.onEvent }, event);
    } catch (cause) {
      // The control that began it is there to try again with.
      const afterRemedy = /** @type {Problem} */ (cause).remedy && (() => listener(event));
      add(place, either.aborted ? stopped() : failure(cause, afterRemedy));
    }
    wait.element.remove();
    isBusy = false;
  };
  return listener;
}
