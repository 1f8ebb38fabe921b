// Saving a whole project in one file, so that its folder can go.

import { fill, h } from "../dom.js";
import { capitalised } from "../format.js";
import { action, notice } from "../parts/states.js";
import { field, shortList } from "../parts/widgets.js";
import { keepDraft } from "../storage.js";

/**
 * @param {GraveRecord} record
 * @param {NonNullable<GhostSource["archive"]>} archive
 * @param {AbortSignal} signal
 */
export function archiveOffer({ path }, archive, signal) {
  const out = h("input", {
    name: "out",
    required: true,
    spellcheck: "false",
    value: `${path}.tar.zst`,
  });
  const [status, result] = [h("div"), h("div", { role: "status" })];
  const onsubmit = action(status, signal, "Archiving", async (call) => {
    fill(result);
    fill(result, archived(await archive(out.value, call)));
  });
  const help = "Everything that cannot be rebuilt, in one file. Nothing is deleted.";
  const form = h(
    "form.archive",
    { onsubmit },
    field("Archive to", out, help),
    h("div.actions", h("button.button", "Archive it")),
    status,
    result,
  );
  keepDraft(form, `archive ${path}`);
  return form;
}

/** @param {Archived} report */
function archived({ archive, summary, proof, warnings, left_out, brought_in }) {
  return [
    h("p.saved", "Archived to ", h("code", archive), `: ${summary}.`),
    h("p", `${capitalised(proof)}.`),
    h(
      "p.aside",
      "In a terminal, ",
      h("code", "git seance restore ARCHIVE DIR"),
      " brings it back.",
    ),
    warnings.map((text) => notice("warning", text)),
    brought_in.length > 0 && [
      h("h3", "Brought in"),
      shortList(brought_in, (it) => h("code", it.from)),
    ],
    left_out.length > 0 && [
      h("h3", "Left out"),
      shortList(left_out, (it) => [h("code.grow", it.path), h("span.when", it.reason)]),
    ],
  ];
}
