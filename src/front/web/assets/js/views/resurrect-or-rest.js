// The two ways on from a grave: steps to revive the project, or its obituary.

import { candle } from "../art/stone.js";
import { fill, h } from "../dom.js";
import { doubts, evidenceOpener, speech, tally } from "../parts/citations.js";
import { confirmation } from "../parts/dialogs.js";
import { action, awaiting } from "../parts/states.js";
import { copyButton, download, verbatim } from "../parts/widgets.js";
import { STATUS } from "../status.js";

/**
 * @param {GraveRecord} record
 * @param {GhostSource} source
 * @param {AbortSignal} signal
 */
export function resurrectOrRestPanel(record, source, signal) {
  /** @type {(title: string, promise: string, label: string, perform: () => HTMLElement) => HTMLElement} */
  const offer = (title, promise, label, perform) => {
    const body = h("div", { tabindex: -1 });
    const onclick = () => {
      fill(body, perform());
      body.focus({ preventScroll: true });
    };
    const unopened = [h("p.aside", promise), h("button.button.primary", { onclick }, label)];
    fill(body, source.kind === "recording" ? perform() : unopened);
    return h("section.card.offer", candle(), h("h2", title), body);
  };
  return h(
    "div.offers",
    offer(
      "Resurrection",
      "Whether it wants to rise, and three small steps back to life.",
      "Resurrect it",
      () => awaiting(signal, "Calling it back", source.resurrect, (it) => resurrection(it, source)),
    ),
    offer(
      "Rest",
      "Its obituary. Nothing is written to the repository unless you say so.",
      "Lay it to rest",
      () =>
        awaiting(signal, "Writing the obituary", source.rest, (it) =>
          obituary(it, record, source, signal),
        ),
    ),
  );
}

/**
 * @param {Resurrection} report
 * @param {GhostSource} source
 */
function resurrection(report, source) {
  const { wants_to_rise, reason, steps, commit_message, evidence } = report;
  const open = evidenceOpener(evidence, source.commit);
  return [
    h("p.finding", wants_to_rise ? "It wants to rise." : "It would rather rest."),
    h("p.words", speech(reason, open)),
    h(
      "ol.steps",
      steps.map((step) => h("li.words", speech(step, open))),
    ),
    h("div.row", h("h3.grow", "The first commit of its second life"), copyButton(commit_message)),
    verbatim(commit_message),
    doubts([reason, ...steps]),
    tally(report),
  ];
}

/**
 * @param {Obituary} report
 * @param {GraveRecord} record
 * @param {GhostSource} source
 * @param {AbortSignal} signal
 */
function obituary(report, record, { save, commit }, signal) {
  const open = evidenceOpener(report.evidence, commit);
  const [status, saved] = [h("div"), h("p.saved", { role: "status" })];
  const write = async (/** @type {Call} */ call) => {
    const where = ["This writes one file in ", h("code", record.path), ". Nothing is committed."];
    if (!save || !(await confirmation("Save OBITUARY.md?", where, "Save it"))) return;
    const written = await save(report.markdown, false, call).catch(async (cause) => {
      if (cause.status !== STATUS.conflict) throw cause;
      const isSure = await confirmation(
        "Replace OBITUARY.md?",
        "There is one already, and it will be lost.",
        "Replace it",
      );
      return isSure ? save(report.markdown, true, call) : null;
    });
    if (written) fill(saved, "Saved as ", h("code", written.saved_to));
  };
  const onclick = action(status, signal, "Saving", write, { canStop: false });
  return [
    h("p.finding", `In memory of ${report.name}`),
    report.paragraphs.map((paragraph) => h("p.words", speech(paragraph, open))),
    doubts(report.paragraphs),
    tally(report),
    h(
      "div.actions",
      h("button.button", { onclick: () => download("OBITUARY.md", report.markdown) }, "Download"),
      save && h("button.button.primary", { onclick }, "Save as OBITUARY.md"),
    ),
    status,
    saved,
  ];
}
