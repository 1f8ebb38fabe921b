// Time of death: the saved cases beside the form for a new one, and one case on the server.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, distinctNames, dotted, minute } from "../format.js";
import { sampleButton, withRepository } from "../parts/repositories.js";
import { askingModel, bySpeaker } from "../parts/speaker.js";
import { awaiting, notice } from "../parts/states.js";
import { banner, download, section, shortList } from "../parts/widgets.js";
import { go, link } from "../route.js";
import { inPageTerms } from "../terms.js";
import { stateTag } from "./case.js";
import { liveCase } from "./live-case.js";
import { searchForm } from "./search-form.js";

/** @param {Visit} visit */
export function casesView(visit) {
  const { signal } = visit;
  const sample = sampleButton("Open the synthetic case", signal, async ({ regression }, call) => {
    const { cases } = await get("cases", { repo: regression.repo }, call);
    const solved = cases.find(
      ({ verdict, check }) => verdict === "confirmed" && check === regression.command,
    );
    go("case", { case: (solved ?? (await post("cases", regression, call))).case });
  });
  const form = withRepository("cases", visit, (repo, chooser) => [
    chooser,
    searchForm(repo, signal),
  ]);
  const list = (/** @type {Call} */ call) => get("cases", {}, call);
  const draw = (/** @type {CaseList} */ shown) => {
    const element = h("div", savedCases(shown, sample));
    // Another tab or a terminal may have added to them meanwhile.
    const readAgain = async () => {
      const now = await list({ signal, onEvent() {} }).catch(() => shown);
      if (JSON.stringify(now) !== JSON.stringify(shown))
        fill(element, savedCases((shown = now), sample));
    };
    addEventListener("focus", readAgain, { signal });
    return element;
  };
  const lede = "Find the commit, then the hunk, that broke a check. Every run leaves a receipt.";
  return [
    banner("git time-of-death", "When did it die?", h("p.lede", lede)),
    h(
      "div.columns.even",
      section("A new investigation", null, form),
      awaiting(signal, "Opening the files", list, draw),
    ),
  ];
}

/**
 * @param {CaseList} list
 * @param {HTMLElement} sample
 */
function savedCases({ cases, unreadable }, sample) {
  const names = distinctNames(cases.map((it) => it.repository));
  const row = (/** @type {CaseSummary} */ it) =>
    h(
      "a.saved-case",
      { href: link("case", { case: it.case }) },
      h("span.row", stateTag(it), h("b.grow", inPageTerms(it.summary))),
      h("code", `${it.good.name}..${it.bad.name}  ${it.check}`),
      it.unfinished_replay && h("span.when.at-risk", it.unfinished_replay.summary),
      h(
        "span.when",
        dotted(names.get(it.repository), minute(it.created), count(it.checks, "check"), it.case),
      ),
    );
  return section(
    "Saved cases",
    cases.length,
    cases.length > 0
      ? shortList(cases, row)
      : h("p.invitation", "No death has been looked into here."),
    unreadable.map((id) => notice("warning", `case ${id} cannot be read`)),
    sample,
  );
}

/** @param {Visit} visit */
export function caseView({ place, signal }) {
  const filed = { case: place.case ?? "", repo: place.repo };
  /** @type {CaseActions} */
  const actions = {
    movedTo: place.repo,
    autopsyRemark: bySpeaker(signal, (model) =>
      model
        ? "Nothing that it suggests is run."
        : "With no model, it shows where the passing and failing output part.",
    ),
    read: (call) => get("case", filed, call),
    diff: (call) => get("case/diff", filed, call),
    commitsOf: (repo) => (commit, call, path) => get("commit", { repo, commit, path }, call),
    cancel: (call) => post("case/cancel", filed, call),
    resume: (call) => post("case/resume", filed, call),
    replay: (proposal, call) => post("case/replay", { ...filed, ...proposal }, call),
    autopsy: (call) => askingModel(call, (it) => post("case/autopsy", filed, it)),
    async save(format, call) {
      const { name, text } = await get("case/export", { ...filed, format }, call);
      download(name, text);
    },
  };
  return awaiting(signal, "Opening the case", actions.read, (report) =>
    liveCase(report, actions, signal),
  );
}
