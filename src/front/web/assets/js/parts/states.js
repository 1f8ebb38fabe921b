// The states that every view has: waiting, failed and empty.

import { ghost } from "../art/ghost.js";
import { add, fill, h } from "../dom.js";
import { capitalised } from "../format.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * A place that shows work in progress, then its result or its failure.
 * @template Result
 * @param {AbortSignal} signal
 * @param {string} doing
 * @param {(call: Call) => Promise<Result>} work
 * @param {(result: Result) => Child} draw
 */
export function awaiting(signal, doing, work, draw) {
  const element = h("div.awaiting");
  const attempt = async () => {
    const wait = waiting(doing);
    fill(element, wait.notices, wait.element);
    try {
      const result = await work({ signal, onEvent: wait.onEvent });
      if (!signal.aborted) fill(element, wait.notices, draw(result));
    } catch (cause) {
      if (!signal.aborted) fill(element, wait.notices, failure(cause, attempt));
    }
  };
  attempt();
  return element;
}

/** @param {string} doing */
export function waiting(doing) {
  const progress = h("span.progress");
  const notices = h("div.notices");
  return {
    element: h(
      "div.waiting",
      { role: "status" },
      h("span.dots", h("i"), h("i"), h("i")),
      doing,
      progress,
    ),
    notices,
    /** @param {ServerEvent} event */
    onEvent(event) {
      if (event.event === "progress") fill(progress, event.text);
      else if ("text" in event) add(notices, notice(event.event, event.text));
    },
  };
}

/**
 * @param {string} level note, warning or hint
 * @param {Child} text
 */
export function notice(level, text) {
  return h(`p.notice.${level}`, h("b", level), " ", text);
}

/**
 * @param {unknown} cause
 * @param {() => unknown} [retry]
 */
export function failure(cause, retry) {
  const { message, hints = [] } = /** @type {Problem} */ (cause);
  return h(
    "div.failure",
    { role: "alert" },
    h("p.message", capitalised(message)),
    hints.map((hint) => notice("hint", hint)),
    retry && h("button.button", { type: "button", onclick: retry }, "Try again"),
  );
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
 * @param {AbortSignal} signal
 * @param {string} doing
 * @param {(call: Call, event: SubmitEvent) => Promise<unknown>} work
 */
export function action(place, signal, doing, work) {
  let isBusy = false;
  return async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    const wait = waiting(doing);
    fill(place, wait.notices, wait.element);
    try {
      await work({ signal, onEvent: wait.onEvent }, event);
    } catch (cause) {
      if (!signal.aborted) add(place, failure(cause));
    }
    wait.element.remove();
    isBusy = false;
  };
}
