// The autopsy, and the two rites: resurrection and rest.

import { candle } from "../art/stone.js";
import { fill, h } from "../dom.js";
import { doubts, speech, tally } from "../parts/citations.js";
import { confirmation } from "../parts/dialogs.js";
import { copyButton, download, verbatim } from "../parts/pieces.js";
import { action, awaiting } from "../parts/states.js";
import { capitalised, unbroken } from "../words.js";

const ALREADY_THERE = 409;

/**
 * @param {Medium} medium
 * @param {AbortSignal} signal
 */
export function autopsyPanel(medium, signal) {
  return awaiting(signal, "The examination is under way", medium.autopsy, (autopsy) => {
    const { cause, coroner_cause, cause_evidence, overruled, evidence } = autopsy;
    const { status, wanted_to_be, last_moment, epitaph } = autopsy;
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
        h("section", h("h3", "What it wanted to be"), h("p.words", speech(wanted_to_be, evidence))),
        h("section", h("h3", "Its last moment"), h("p.words", speech(last_moment, evidence))),
      ),
      h("blockquote.epitaph", speech(epitaph, evidence)),
      doubts([wanted_to_be, last_moment, epitaph]),
      tally(autopsy),
    );
  });
}

/**
 * @param {GraveRecord} record
 * @param {Medium} medium
 * @param {AbortSignal} signal
 */
export function ritesPanel(record, medium, signal) {
  /** @type {(title: string, promise: string, label: string, perform: () => HTMLElement) => HTMLElement} */
  const rite = (title, promise, label, perform) => {
    const body = h("div", { tabindex: -1 });
    const onclick = () => {
      fill(body, perform());
      body.focus({ preventScroll: true });
    };
    const offer = [h("p.aside", promise), h("button.button.primary", { onclick }, label)];
    fill(body, medium.kind === "recording" ? perform() : offer);
    return h("section.card.rite", candle(), h("h2", title), body);
  };
  return h(
    "div.rites",
    rite(
      "Resurrection",
      "Whether it wants to rise, and three small steps back to life.",
      "Resurrect it",
      () => awaiting(signal, "Calling it back", medium.resurrect, resurrection),
    ),
    rite(
      "Rest",
      "Its obituary. Nothing is written to the repository unless you say so.",
      "Lay it to rest",
      () =>
        awaiting(signal, "Writing the obituary", medium.rest, (it) =>
          obituary(it, record, medium, signal),
        ),
    ),
  );
}

/** @param {Resurrection} rite */
function resurrection(rite) {
  const { wants_to_rise, reason, steps, commit_message, evidence } = rite;
  return [
    h("p.finding", wants_to_rise ? "It wants to rise." : "It would rather rest."),
    h("p.words", speech(reason, evidence)),
    h(
      "ol.steps",
      steps.map((step) => h("li.words", speech(step, evidence))),
    ),
    h("div.row", h("h3.grow", "The first commit of its second life"), copyButton(commit_message)),
    verbatim(commit_message),
    doubts([reason, ...steps]),
    tally(rite),
  ];
}

/**
 * @param {Obituary} rite
 * @param {GraveRecord} record
 * @param {Medium} medium
 * @param {AbortSignal} signal
 */
function obituary(rite, record, { save }, signal) {
  const [status, saved] = [h("div"), h("p.saved", { role: "status" })];
  const onclick = action(status, signal, "Saving", async (call) => {
    const where = ["This writes one file in ", h("code", record.path), ". Nothing is committed."];
    if (!save || !(await confirmation("Save OBITUARY.md?", where, "Save it"))) return;
    const written = await save(rite.markdown, false, call).catch(async (cause) => {
      if (cause.status !== ALREADY_THERE) throw cause;
      const isSure = await confirmation(
        "Replace OBITUARY.md?",
        "There is one already, and it will be lost.",
        "Replace it",
      );
      return isSure ? save(rite.markdown, true, call) : null;
    });
    if (written) fill(saved, "Saved as ", h("code", written.saved_to));
  });
  return [
    h("p.finding", `In memory of ${rite.name}`),
    rite.paragraphs.map((paragraph) => h("p.words", speech(paragraph, rite.evidence))),
    doubts(rite.paragraphs),
    tally(rite),
    h(
      "div.actions",
      h("button.button", { onclick: () => download("OBITUARY.md", rite.markdown) }, "Download"),
      save && h("button.button.primary", { onclick }, "Save as OBITUARY.md"),
    ),
    status,
    saved,
  ];
}
