// Why: the files on one side, and the open one on the other.

import { get } from "../api.js";
import { h } from "../dom.js";
import { offeringFolder, sampleButton, withRepository } from "../parts/repositories.js";
import { awaiting, empty } from "../parts/states.js";
import { banner } from "../parts/widgets.js";
import { go } from "../route.js";
import { finder } from "./finder.js";
import { fileReader } from "./reader.js";

/** @param {Visit} visit */
export function whyView(visit) {
  const { place, signal } = visit;
  const sample = sampleButton("Try the synthetic shop", signal, ({ shop }) => go("why", shop));
  const promise = h("p", "The answer is in its authors’ own words, checked against git.");
  const draw = (/** @type {string} */ repo, /** @type {HTMLElement} */ chooser) => {
    const work = (/** @type {Call} */ call) =>
      get("files", { repo }, call).catch(offeringFolder(repo, signal));
    const side = (/** @type {import("../dom.js").Child} */ files) =>
      h("nav.files", { "aria-label": "Files" }, chooser, files);
    const page = awaiting(signal, "Listing its files", work, ({ files }) => {
      alone.remove();
      return h(
        `div.why.${place.path ? "reading" : ""}`,
        side(finder(repo, files, visit)),
        place.path
          ? fileReader(repo, place.path, signal)
          : empty("Open a file, then choose a line", promise, sample),
      );
    });
    // Another repository can be chosen even if this one cannot be read.
    const alone = h("div.why", side(null));
    return [alone, page];
  };
  return [
    banner("git pamyo", "Why is this line here?"),
    withRepository("why", visit, draw, sample),
  ];
}
