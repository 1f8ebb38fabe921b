// A short tour, shown on the first visit and again on request.

import { ghost } from "../art/ghost.js";
import { fill, h } from "../dom.js";
import { recall, remember } from "../storage.js";
import { open } from "./dialogs.js";

const SEEN = "git-seance.toured";

const STOPS = [
  {
    title: "Your repositories, at rest",
    text: "Each one that has gone silent gets a stone. A candle marks work that exists only on this disk. Open a grave to see where you left off.",
    sample: ghost,
  },
  {
    title: "Ghosts must show receipts",
    text: "Every citation is checked against git. A real one opens its evidence, a dashed one does not bear the claim out, and a pink one was invented.",
    sample: () => [
      h("span.citation.real", "C3"),
      h("span.citation.loose", "T1†"),
      h("s.citation.phantom", "C99"),
    ],
  },
  {
    title: "Ask a line why",
    text: "Open a file and choose a line. The answer is what its authors really wrote, or the news that nobody wrote it down.",
    sample: () => h("code", "MAX_RETRIES = 7"),
  },
  {
    title: "Find the time of death",
    text: "Name a good commit, a bad one and a check. It finds the commit, then the hunk, that broke it, and keeps a receipt for every run.",
    sample: () =>
      ["good", "untested", "good", "culprit", "bad", "untested", "bad"].map((state) =>
        h(`span.bead.${state}`),
      ),
  },
];

export function tourOnce() {
  if (!recall(SEEN)) tour();
}

export function tour() {
  let at = 0;
  const stop = h("div.stop", { "aria-live": "polite" });
  const next = h("button.button.primary", { autofocus: true, onclick: () => show(at + 1) });
  const skip = h("button.button.quiet", { onclick: () => dialog.close() }, "Dismiss");
  const show = (/** @type {number} */ index) => {
    at = index;
    if (at === STOPS.length) return dialog.close();
    const { title, text, sample } = STOPS[at];
    const picture = h("div.sample", { "aria-hidden": true }, sample());
    fill(
      stop,
      picture,
      h("p.kicker", `${at + 1} of ${STOPS.length}`),
      h("h2", title),
      h("p", text),
    );
    fill(next, at + 1 < STOPS.length ? "Next" : "Begin");
  };
  show(0);
  const dialog = open("prompt.tour", "Tour", stop, h("div.actions", skip, next));
  remember(SEEN, "yes");
}
