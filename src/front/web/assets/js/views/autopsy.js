// A repository's autopsy: its cause of death, what it wanted to be, and its epitaph.

import { h } from "../dom.js";
import { capitalised, unbroken } from "../format.js";
import { doubts, evidenceOpener, speech, tally } from "../parts/citations.js";
import { awaiting } from "../parts/states.js";

/**
 * @param {GhostSource} source
 * @param {AbortSignal} signal
 */
export function autopsyPanel(source, signal) {
  return awaiting(signal, "The examination is under way", source.autopsy, (autopsy) => {
    const { cause, coroner_cause, cause_evidence, overruled, evidence } = autopsy;
    const { status, wanted_to_be, last_moment, epitaph } = autopsy;
    const open = evidenceOpener(evidence, source.commit);
    return h(
      "div.certificate",
      h("p.kicker", cause ? "Cause of death, a guess" : "No cause of death"),
      h(
        "h2",
        unbroken(
          capitalised(
            cause ?? (status === "alive" ? "It is still alive" : "Only this copy is silent"),
          ),
        ),
      ),
      overruled &&
        h("p.overruled", `The model overruled the coroner, who said “${coroner_cause}”:`),
      h(
        "ul.signs",
        cause_evidence.map((text) => h("li", capitalised(text))),
      ),
      h(
        "div.pair",
        h("section", h("h3", "What it wanted to be"), h("p.words", speech(wanted_to_be, open))),
        h("section", h("h3", "Its last moment"), h("p.words", speech(last_moment, open))),
      ),
      h("blockquote.epitaph", speech(epitaph, open)),
      doubts([wanted_to_be, last_moment, epitaph]),
      tally(autopsy),
    );
  });
}
