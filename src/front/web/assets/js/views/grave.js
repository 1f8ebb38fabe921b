// One grave: its stone and heartbeat, and under them the record, autopsy, conversation, and ways on.

import { heartbeat } from "../art/heartbeat.js";
import { stone } from "../art/stone.js";
import { h } from "../dom.js";
import { count, exactPath, minute } from "../format.js";
import { banner, facts, tabs } from "../parts/widgets.js";
import { link } from "../route.js";
import { autopsyPanel } from "./autopsy.js";
import { conversationPanel } from "./conversation.js";
import { recordPanel } from "./record.js";
import { resurrectOrRestPanel } from "./resurrect-or-rest.js";

/**
 * @param {GraveRecord} record
 * @param {GhostSource} source
 * @param {AbortSignal} signal
 */
export function grave(record, source, signal) {
  const isAlive = record.status === "alive";
  const isLocal = source.kind === "console";
  // "Somebody else’s" means nothing to the reader of a recording.
  const owner = isLocal ? record.owner : "unknown";
  const pulse = heartbeat(record);
  const { list, panels } = tabs([
    {
      id: "record",
      label: isAlive && isLocal ? "Where was I?" : "Record",
      build: () => recordPanel(record, source, signal),
    },
    { id: "autopsy", label: "Autopsy", build: () => autopsyPanel(source, signal) },
    {
      id: "seance",
      label: "Séance",
      build: () => conversationPanel(record, source, pulse.twitch, signal),
    },
    { id: "rites", label: "Rites", build: () => resurrectOrRestPanel(record, source, signal) },
  ]);
  const { successor, last_sign, counts } = record;
  const repo = exactPath(record);

  const heir =
    successor &&
    (isLocal
      ? h("a", { href: link("grave", { repo: successor.path }) }, successor.name)
      : successor.name);
  const heading = banner(
    isAlive ? "Still among the living" : owner === "other" ? "Here lies a copy of" : "Here lies",
    record.name,
    facts([
      ["Time of death", record.died && minute(record.died)],
      [
        "Last sign of life",
        last_sign &&
          (isAlive
            ? `${last_sign.text}, ${minute(last_sign.date)}`
            : last_sign.kind !== "commit" && last_sign.text),
      ],
      [
        isAlive ? "Age" : "Lived",
        record.lived && `${record.lived}, ${count(counts.commits, "commit")}`,
      ],
      ["Mostly by", record.author],
      ["Survived by", heir],
    ]),
    isLocal &&
      h(
        "p.folder",
        h("code", repo),
        h("a", { href: link("why", { repo }) }, "Ask a line why"),
        h("a", { href: link("cases", { repo }) }, "Find what broke it"),
      ),
  );
  return h(
    "article.grave",
    h("div.headstone", stone({ ...record, owner }), heading),
    h("div.grave-bar", pulse.element, list),
    panels,
  );
}
