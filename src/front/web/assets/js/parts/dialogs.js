// What opens over a view. The browser's own dialog keeps the focus inside, and gives it back.

import { h } from "../dom.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * A drawer for a piece of evidence or a receipt.
 * @param {string} kicker
 * @param {string} title
 * @param {(closed: AbortSignal) => Child} draw
 */
export function sheet(kicker, title, draw) {
  const closed = new AbortController();
  const close = h("button.button.quiet", { onclick: () => dialog.close() }, "Close");
  const heading = h("header", h("div", h("p.kicker", kicker), h("h2", title)), close);
  const dialog = open("sheet", title, heading, draw(closed.signal));
  dialog.addEventListener("close", () => closed.abort());
}

/**
 * @param {string} question
 * @param {Child} detail
 * @param {string} yes
 * @returns {Promise<boolean>}
 */
export function confirmation(question, detail, yes) {
  const buttons = h(
    "form.actions",
    { method: "dialog" },
    h("button.button", { value: "", autofocus: true }, "Cancel"),
    h("button.button.primary", { value: "yes" }, yes),
  );
  const dialog = open("prompt", question, h("h2", question), h("p", detail), buttons);
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")),
  );
}

/**
 * @param {string} kind
 * @param {string} label
 * @param {...Child} content
 */
export function open(kind, label, ...content) {
  const dialog = h(`dialog.${kind}`, { "aria-label": label }, h("div.inside", content));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
