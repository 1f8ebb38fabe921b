// The public room's way in: paste an address.

import { post } from "../api.js";
import { ghost } from "../art/ghost.js";
import { h } from "../dom.js";
import { action } from "../parts/states.js";
import { banner } from "../parts/widgets.js";
import { go } from "../route.js";
import { keepDraft } from "../storage.js";

/** @param {Visit} visit */
export function summonView({ place, signal, session: { room } }) {
  const hosts = room?.hosts ?? [];
  const address = h("input", {
    "aria-label": "The address of a public repository",
    placeholder: `https://${hosts[0]}/owner/name`,
    name: "address",
    required: true,
    spellcheck: "false",
    autocapitalize: "none",
    inputmode: "url",
  });
  const status = h("div");
  const onsubmit = action(status, signal, "Digging it up", async (call) => {
    const record = await post("summon", { url: address.value }, call);
    draft.forget();
    go("grave", { repo: record.path });
  });
  const form = h("form.asking", { onsubmit }, address, h("button.button.primary", "Summon"));
  const draft = keepDraft(form, "address");
  address.value = place.repo ?? address.value;
  const lede =
    "Name a public repository. Its ghost answers from its own history, and every citation is checked.";
  return [
    banner("The public room", "Whom shall we summon?", h("p.lede", lede)),
    h(
      "div.summon",
      ghost(),
      form,
      status,
      h(
        "p.small-print",
        `From ${hosts.join(", ")}, up to ${room?.megabytes} MB. Nothing in it is run, and nothing is written to it. `,
        "For private repositories and uncommitted work, run ",
        h("code", "git seance"),
        " on your own machine.",
      ),
    ),
  ];
}
