// Time of death: a repository's saved cases, the form for a new one, and a case as it runs.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { baseName, count, dotted, minute } from "../format.js";
import { sampleButton, withRepository } from "../parts/repositories.js";
import { action, awaiting, notice } from "../parts/states.js";
import { banner, download, field, section, shortList } from "../parts/widgets.js";
import { go, link } from "../route.js";
import { liveCase, stateTag } from "./case.js";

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
  const draw = (/** @type {string} */ repo, /** @type {HTMLElement} */ chooser) =>
    h(
      "div.columns.even",
      section("A new investigation", null, chooser, searchForm(repo, signal)),
      awaiting(
        signal,
        "Opening the files",
        (call) => get("cases", {}, call),
        (it) => savedCases(it, sample),
      ),
    );
  const lede = "Find the commit, then the hunk, that broke a check. Every run leaves a receipt.";
  return [
    banner("git time-of-death", "When did it die?", h("p.lede", lede)),
    withRepository("cases", visit, draw, sample),
  ];
}

/**
 * @param {CaseList} list
 * @param {HTMLElement} sample
 */
function savedCases({ cases, unreadable }, sample) {
  const row = (/** @type {CaseSummary} */ it) =>
    h(
      "a.saved-case",
      { href: link("case", { case: it.case }) },
      h("span.row", stateTag(it), h("b.grow", it.summary)),
      h("code", `${it.good.name}..${it.bad.name}  ${it.check}`),
      h(
        "span.when",
        dotted(baseName(it.repository), minute(it.created), count(it.checks, "check"), it.case),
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

/**
 * @param {string} repo
 * @param {AbortSignal} signal
 */
function searchForm(repo, signal) {
  /** @type {(name: string, placeholder: string, more?: import("../dom.js").Attributes) => HTMLElement} */
  const input = (name, placeholder, more = {}) =>
    h("input", { name, placeholder, spellcheck: "false", autocapitalize: "none", ...more });
  const number = { type: "number", min: 1 };
  /** @type {(name: string, label: string) => HTMLElement} */
  const tick = (name, label) => h("label.tick", h("input", { type: "checkbox", name }), label);
  const status = h("div");
  const onsubmit = action(status, signal, "Opening the case", async (call, event) => {
    const data = new FormData(form, event.submitter);
    const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim() || undefined;
    const paths = (/** @type {string} */ name) =>
      text(name)
        ?.split(/\s*,\s*/)
        .filter(Boolean);
    const body = {
      repo,
      [data.has("is_script") ? "check" : "command"]: text("command"),
      ...Object.fromEntries(["good", "bad", "setup", "expect"].map((name) => [name, text(name)])),
      ...Object.fromEntries(["keep", "carry"].map((name) => [name, paths(name)])),
      ...Object.fromEntries(
        ["jobs", "repeat", "timeout_seconds"].map((name) => [
          name,
          Number(text(name)) || undefined,
        ]),
      ),
      ...Object.fromEntries(
        ["first_parent", "no_narrow", "ready"].map((name) => [name, data.has(name)]),
      ),
    };
    go("case", { case: (await post("cases", body, call)).case });
  });
  const form = h(
    "form",
    { onsubmit },
    h(
      "div.fields",
      field("Good: it passed here", input("good", "v1.2.0", { required: true })),
      field("Bad: it fails here", input("bad", "HEAD", { required: true, value: "HEAD" })),
    ),
    field(
      "The check",
      input("command", "npm test", { required: true }),
      "It runs as you, in a disposable clone. That is no sandbox. Exit 0 is good, and 125 untestable.",
    ),
    h(
      "details",
      h("summary", "More options"),
      tick("is_script", "The check is the path of a script, to carry into every revision"),
      tick("first_parent", "Treat each merged branch as one step"),
      tick("no_narrow", "Stop at the commit, without looking for the hunk"),
      h(
        "div.fields",
        field("Set-up command", input("setup", "npm ci")),
        field("The failure matches", input("expect", "a regular expression")),
        field("Paths to carry in", input("carry", "test/a.js, fixtures")),
        field("Paths to keep", input("keep", "target")),
        field("Clones at once", input("jobs", "1", number)),
        field("Runs of each commit", input("repeat", "1", number)),
        field("Seconds for a check", input("timeout_seconds", "automatic", number)),
      ),
    ),
    h(
      "div.actions",
      h("button.button.primary", "Begin"),
      h("button.button", { name: "ready" }, "Check readiness"),
    ),
    status,
  );
  return form;
}

/** @param {Visit} visit */
export function caseView({ place, signal, session }) {
  const filed = { case: place.case ?? "" };
  /** @type {CaseActions} */
  const actions = {
    hasModel: session.speaker.engine === "model",
    read: (call) => get("case", filed, call),
    diff: (call) => get("case/diff", filed, call),
    cancel: (call) => post("case/cancel", filed, call),
    resume: (call) => post("case/resume", filed, call),
    replay: (proposal, call) => post("case/replay", { ...filed, ...proposal }, call),
    autopsy: (call) => post("case/autopsy", filed, call),
    async save(format, call) {
      const { name, text } = await get("case/export", { ...filed, format }, call);
      download(name, text);
    },
  };
  return awaiting(signal, "Opening the case", actions.read, (report) =>
    liveCase(report, actions, signal),
  );
}
