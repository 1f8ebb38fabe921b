// The form that begins an investigation. What is typed in it is kept, to be edited and tried again.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { commaList } from "../format.js";
import { action, notice } from "../parts/states.js";
import { field } from "../parts/widgets.js";
import { go } from "../route.js";
import { keepDraft, keepInTab } from "../storage.js";
import { LABELS } from "../terms.js";

const DRAFT = "search form";
const HIDDEN_SECRET = "[REDACTED]";

/**
 * The next form opens with this case's search in it.
 * @param {CaseReport} report
 */
export function draftFrom({ good, bad, check, recipe, options }) {
  const { command, script, folder, measure } = recipe;
  const isShellLine = command.length === 3 && command[0] === "sh" && command[1] === "-c";
  const line = isShellLine ? command[2] : check;
  /** @type {Draft} */
  const draft = {
    good: good.name,
    bad: bad.name,
    // The form's check starts at the top of the repository.
    command: folder && !script ? `cd '${folder.replaceAll("'", "'\\''")}' && ${line}` : line,
    is_script: Boolean(script),
    setup: recipe.setup,
    expect: recipe.expect,
    measure: typeof measure === "string" ? measure : (measure?.pattern ?? null),
    carry: recipe.carried.map(({ path }) => path).join(", "),
    keep: recipe.keep.join(", "),
    first_parent: options.first_parent,
    no_narrow: !options.narrow,
    jobs: options.jobs > 1 ? options.jobs : null,
    repeat: options.repeat > 1 ? options.repeat : null,
    timeout_seconds: options.timeout_ms && Math.ceil(options.timeout_ms / 1000),
  };
  keepInTab(DRAFT, draft);
}

/**
 * @param {string} repo
 * @param {AbortSignal} signal
 */
export function searchForm(repo, signal) {
  /** @type {(name: string, placeholder: string, more?: import("../dom.js").Attributes) => HTMLElement} */
  const input = (name, placeholder, more = {}) =>
    h("input", { name, placeholder, spellcheck: "false", autocapitalize: "none", ...more });
  const number = { type: "number", min: 1 };
  /** @type {(name: string, label: string) => HTMLElement} */
  const tick = (name, label) => h("label.tick", h("input", { type: "checkbox", name }), label);
  const status = h("div");
  const onsubmit = action(status, signal, "Opening the case", async (call, event) => {
    const body = { repo, ...planIn(new FormData(form, event.submitter)) };
    go("case", { case: (await post("cases", body, call)).case });
  });
  const more = h(
    "details",
    h("summary", "More options"),
    tick("is_script", `${LABELS.check}: today’s, carried into every revision`),
    tick("first_parent", LABELS["first-parent"]),
    tick("no_narrow", `${LABELS["no-narrow"]}, without looking for the hunk`),
    h(
      "div.fields",
      field(LABELS.setup, input("setup", "npm ci")),
      field(LABELS.expect, input("expect", "a regular expression")),
      field(LABELS.measure, input("measure", "time, memory or a pattern")),
      field(LABELS.carry, input("carry", "test/a.js, fixtures")),
      field(LABELS.keep, input("keep", "target")),
      field(LABELS.jobs, input("jobs", "1", number)),
      field(LABELS.repeat, input("repeat", "1", number)),
      field(LABELS.timeout, input("timeout_seconds", "automatic", number)),
    ),
  );
  const form = h(
    "form",
    { onsubmit },
    h(
      "div.fields",
      field("Good: it passed here", input("good", "v1.2.0; if empty, it is looked for")),
      field("Bad: it fails here", input("bad", "HEAD", { required: true, value: "HEAD" })),
    ),
    field(
      "The check",
      input("command", "npm test", { required: true }),
      "A line for sh. It runs as you, at the top of a disposable clone, which is no sandbox. Exit 0 is good, and 125 untestable.",
    ),
    more,
    h(
      "div.actions",
      h("button.button.primary", "Begin"),
      h("button.button", { name: "ready" }, "Check readiness"),
    ),
    status,
  );
  keepDraft(form, DRAFT);
  // Nothing that will shape the search is out of sight.
  more.open = [...more.querySelectorAll("input")].some((it) =>
    it.type === "checkbox" ? it.checked : it.value,
  );
  if ([...form.querySelectorAll("input")].some((it) => it.value.includes(HIDDEN_SECRET)))
    fill(status, notice("warning", `${HIDDEN_SECRET} stands for a secret: type it again`));
  return form;
}

/** @param {FormData} data */
function planIn(data) {
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim() || undefined;
  /** @type {(names: string[], read: (name: string) => unknown) => object} */
  const each = (names, read) => Object.fromEntries(names.map((name) => [name, read(name)]));
  return {
    [data.has("is_script") ? "check" : "command"]: text("command"),
    ...each(["good", "bad", "setup", "expect", "measure"], text),
    ...each(["keep", "carry"], (name) => commaList(text(name) ?? "")),
    ...each(["jobs", "repeat", "timeout_seconds"], (name) => Number(text(name)) || undefined),
    ...each(["first_parent", "no_narrow", "ready"], (name) => data.has(name)),
  };
}
