// The entry of a recorded page. It draws the same views from data in the page, and asks no server.

import { fill, h } from "./dom.js";
import { day } from "./format.js";
import { frame } from "./parts/frame.js";
import { externalLink } from "./parts/widgets.js";
import { amendAddress, here } from "./route.js";
import { recordedCase } from "./views/case.js";
import { grave } from "./views/grave.js";

/** @type {Recording & (RecordedSeance | RecordedCase)} */
const recording = JSON.parse(document.getElementById("recording")?.textContent ?? "");

const main = frame(
  location.hash || "#/",
  h(
    "p.recorded",
    h("b", "A recording"),
    ` made on ${day(recording.recorded)}. Nothing here is live. `,
    recording.room && externalLink(recording.room, "Hold a séance of your own"),
  ),
);

if ("case" in recording) {
  document.body.dataset.view = "case";
  fill(main, recordedCase(recording));
} else {
  document.body.dataset.view = "grave";
  if (!here().place.tab) amendAddress({ tab: "seance" });
  fill(main, grave(recording.record, playback(recording), new AbortController().signal));
}

/**
 * @param {RecordedSeance} seance
 * @returns {GhostSource}
 */
function playback({ autopsy, conversation, resurrection, obituary, commits }) {
  const evidence = conversation.flatMap((answer) => answer.evidence);
  return {
    kind: "recording",
    questions: conversation.map(({ question }) => question),
    evidence: async (id) => evidence.filter((it) => it.id === id)[0],
    commit: async (id) => /** @type {CommitDiff} */ (commits[id]),
    // By its place, since a question that was asked twice may have had two answers.
    async ask({ suggestion = 0 }, { onEvent }) {
      const answer = conversation[suggestion];
      answer.pieces.forEach((speech) => onEvent({ event: "speech", speech }));
      return answer;
    },
    autopsy: async () => autopsy,
    resurrect: async () => resurrection,
    rest: async () => obituary,
  };
}
