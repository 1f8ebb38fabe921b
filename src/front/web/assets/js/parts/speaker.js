// Who speaks: a model, or the built-in engine. No view waits to know, since a server may hang.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { sheet } from "./dialogs.js";
import { notice } from "./states.js";
import { facts } from "./widgets.js";

/** @typedef {Extract<Speaker, {engine: "model"}>} Model */

/**
 * `model` is undefined until the first look-up ends. `lost` names one that should speak and cannot.
 * @type {{model?: Model | null, lost?: string | null, status?: ModelStatus | null}}
 */
let known = {};
let lookUp = new AbortController();
const changes = new EventTarget();

export async function refreshSpeaker() {
  lookUp.abort();
  lookUp = new AbortController();
  // A view's own request will say so if the console has gone.
  const session = await get("session", {}, { signal: lookUp.signal, onEvent() {} }).catch(
    () => null,
  );
  if (!session) return;
  const { speaker, model: status } = session;
  const named = speaker?.engine === "model" ? speaker : null;
  const isMissing =
    status?.api === "ollama" && status.problem && status.configured === named?.model;
  const model = isMissing ? null : named;
  const lost = model ? null : (known.model?.model ?? known.lost ?? status?.configured);
  known = { model, lost, status };
  changes.dispatchEvent(new Event("change"));
}

/**
 * For a request that a model may answer. If none did, the header and the answer both say why.
 * @template {{speaker: Speaker | null}} Report
 * @param {Call} call
 * @param {(call: Call) => Promise<Report>} request
 */
export async function askingModel(call, request) {
  let wasWarned = false;
  const onEvent = (/** @type {ServerEvent} */ event) => {
    wasWarned ||= event.event === "warning";
    call.onEvent(event);
  };
  const report = await request({ ...call, onEvent });
  refreshSpeaker().then(() => {
    if (known.lost && !wasWarned && report.speaker?.engine === "built_in")
      call.onEvent({ event: "warning", text: lossInWords() });
  });
  return report;
}

/**
 * Text that follows who speaks, until the signal is aborted.
 * @param {AbortSignal | undefined} signal
 * @param {(model: Model | null | undefined) => import("../dom.js").Child} draw
 */
export function bySpeaker(signal, draw) {
  const element = h("span", draw(known.model));
  changes.addEventListener("change", () => fill(element, draw(known.model)), { signal });
  return element;
}

export function speakerButton() {
  const label = bySpeaker(undefined, (model) => [name(), model?.local === false && " (remote)"]);
  const button = h("button.speaker", { onclick: explain }, label);
  changes.addEventListener("change", () => {
    button.classList.toggle("model", Boolean(known.model?.local));
    button.classList.toggle("away", Boolean(known.lost) || known.model?.local === false);
  });
  return button;
}

export function lostModelNotice() {
  const text = bySpeaker(undefined, () => known.lost && lossInWords());
  return h("p.lost-model", { role: "status" }, text);
}

function name() {
  return known.model === undefined ? "Looking for a model" : (known.model?.model ?? "No model");
}

function lossInWords() {
  return `${known.lost} is not answering, so the built-in engine speaks`;
}

function explain() {
  const { model, status, lost } = known;
  const evidence =
    model?.local === false
      ? `is sent, redacted, to ${status?.evidence_goes_to ?? "another machine"}`
      : "stays on this machine";
  sheet("Who speaks", name(), () => [
    h(
      "p",
      model
        ? "The model may choose and phrase. What it cites or quotes is checked against git before you see it."
        : "Everything works without one: the built-in engine answers from the same evidence, in plainer words.",
    ),
    status && [
      facts([
        ["Server", status.server],
        ["Evidence", evidence],
      ]),
      !model &&
        status.problem && [
          notice(lost ? "warning" : "note", status.problem),
          status.hints.map((hint) => notice("hint", hint)),
        ],
    ],
  ]);
}
