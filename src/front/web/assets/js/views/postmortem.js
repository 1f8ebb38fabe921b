// What follows a verdict: the fatal hunks, replaying a fix, and the autopsy.

import { add, fill, h } from "../dom.js";
import { capitalised, count, dotted, spaced, spokenBy } from "../format.js";
import { doubts, speech } from "../parts/citations.js";
import { action, notice } from "../parts/states.js";
import { copyButton, field, hash, menu, section } from "../parts/widgets.js";
import { quote } from "./line-answer.js";
import { openReceipts, receiptList } from "./receipts.js";

const STAGES = {
  parent: "The parent",
  broken: "The broken revision",
  new_files: "Its new files alone, on",
  proposal: "The proposal, on",
  unrestricted: "With what was left out, on",
};

/**
 * @param {CaseReport} report
 * @param {CulpritDiff | null} diff
 * @returns {HTMLElement | null}
 */
export function causeSection({ culprit, cause, hunks: fatal, inside }, diff) {
  if (!culprit) return null;
  const hunks = diff?.hunks ?? fatal;
  const isNarrowed = hunks.some((it) => it.fatal);
  const ordered = [...hunks.filter((it) => it.fatal), ...hunks.filter((it) => !it.fatal)];
  return section(
    cause ? "Cause of death" : "The culprit’s diff",
    null,
    cause && h("p.finding", capitalised(cause.summary)),
    ordered.map((it, index) => hunk(it, isNarrowed ? it.fatal : index < 5)),
    diff && diff.hunks_omitted > 0 && h("p.aside", `and ${count(diff.hunks_omitted, "more hunk")}`),
    cause?.packages.map((it) => h("p", "Package: ", h("code", it.summary))),
    cause?.undo && h("p", capitalised(cause.undo.summary)),
    cause?.undo?.patch &&
      h(
        "p.row",
        h("span.place.grow", cause.undo.command ?? `The patch: ${cause.undo.patch}`),
        copyButton(cause.undo.command ?? cause.undo.patch),
      ),
    cause &&
      cause.reasons.length > 0 && [
        h("h3", "Why its author made the change"),
        cause.reasons.map((reason) => quote({ ...reason, verdict: "kept", reason: null })),
      ],
    inside
      ? [
          h("h3", `Inside the submodule ${inside.path}`),
          h("p", inside.report.summary),
          causeSection(inside.report, null),
        ]
      : cause && h("p.aside", cause.caveat),
  );
}

/**
 * @param {Hunk} hunk
 * @param {boolean} open
 */
function hunk(
  { number, path, old_path, change, line, fatal, lines, lines_omitted, withheld },
  open,
) {
  const signs = { added: "+", removed: "-", context: " " };
  const row = (/** @type {HunkLine} */ it) =>
    h(
      `span.line.${it.kind}`,
      { "data-line": it.new_line ?? it.old_line },
      `${signs[it.kind]}${it.text}\n`,
    );
  return h(
    `details.change.hunk.${fatal ? "fatal" : ""}`,
    { open },
    h(
      "summary",
      h(`span.tag.${fatal ? "fatal" : ""}`, fatal ? "† fatal" : `hunk ${number}`),
      h(
        "code.grow",
        old_path && old_path !== path && `${old_path} → `,
        path,
        line ? `:${line}` : "",
      ),
      change !== "lines" && h("span.when", change),
    ),
    lines.length > 0 && h("pre.verbatim.patch", { tabindex: 0 }, h("code", lines.map(row))),
    withheld && h("p.aside", `Not shown: a ${withheld} file.`),
    lines_omitted > 0 && h("p.aside", `and ${count(lines_omitted, "more line")}`),
  );
}

/**
 * @param {CaseReport} report
 * @param {LiveCase | null} live
 */
export function replaySection(report, live) {
  if (!live && report.replays.length === 0) return null;
  const results = h(
    "div",
    { "aria-live": "polite" },
    report.replays.map((it) => replay(it, report)),
  );
  return section("Fix replay", null, results, live && proposalForm(report, live, results));
}

/**
 * @param {CaseReport} report
 * @param {LiveCase} live
 * @param {HTMLElement} results
 */
function proposalForm(report, { actions, signal }, results) {
  const rev = h("input", {
    required: true,
    placeholder: "a branch or a commit",
    spellcheck: "false",
  });
  const patch = h("textarea", {
    required: true,
    rows: 6,
    placeholder: "diff --git …",
    spellcheck: "false",
  });
  const allow = h("input", { placeholder: "src/a.js, src/b.js", spellcheck: "false" });
  const [detail, status] = [h("div"), h("div")];
  /** @type {{[kind: string]: [label: string, field: HTMLElement | null, proposal: () => object]}} */
  const kinds = {
    rev: ["A commit or a branch", field("Revision", rev), () => ({ rev: rev.value.trim() })],
    uncommitted: ["My uncommitted changes", null, () => ({})],
    patch: ["A patch", field("Patch", patch), () => ({ patch: patch.value })],
    ...(report.cause?.undo?.outcome === "passes" && {
      undo: ["Undoing the fatal hunks", null, () => ({ undo: true })],
    }),
  };
  const kind = menu(
    Object.entries(kinds).map(([id, [label]]) => [id, label]),
    "rev",
    (id) => fill(detail, kinds[id][1]),
  );
  fill(detail, kinds.rev[1]);
  const onsubmit = action(status, signal, "Replaying", async (call) => {
    const allowed = allow.value
      .trim()
      .split(/\s*,\s*/)
      .filter(Boolean);
    const replayed = await actions.replay({ ...kinds[kind.value][2](), allow: allowed }, call);
    add(results, replay(replayed, report));
    document.getElementById("receipts")?.replaceWith(receiptList(await actions.read(call)));
  });
  return h(
    "form",
    { onsubmit },
    h("div.fields", field("The proposed fix", kind), detail),
    h(
      "details",
      h("summary", "More options"),
      field(
        "Also admit these files",
        allow,
        "A fix may not pass by weakening the check, so files outside the culprit’s are left out.",
      ),
    ),
    h(
      "div.actions",
      h("button.button.primary", "Replay the fix"),
      h("span.aside", "Your working tree is not touched."),
    ),
    status,
  );
}

/**
 * @param {Replay} replay
 * @param {CaseReport} report
 */
function replay(
  { verdict, summary, proposal, restricted, suspicious, files, allowed, steps, receipts, notes },
  report,
) {
  const step = (/** @type {ReplayStep} */ it) =>
    h(
      "li",
      h(`span.bead.${it.outcome}`),
      h("span.grow", STAGES[it.step], " ", hash(it.commit)),
      h("span", it.summary),
    );
  const leftOut = files.filter(({ applied }) => applied !== "whole");
  return h(
    "div.replay",
    h(
      "p.row",
      h(`span.tag.${verdict}`, dotted(spaced(verdict), restricted && "restricted")),
      h("code.grow", proposal),
    ),
    suspicious ? notice("warning", summary) : h("p", summary),
    h("ul.rows", steps.map(step)),
    leftOut.map(({ path, applied, why }) =>
      notice("note", `${applied === "no" ? "left out" : "partly left out"}: ${dotted(path, why)}`),
    ),
    allowed.length > 0 && notice("note", `admitted on request: ${allowed.join(", ")}`),
    notes.map((text) => notice("note", text)),
    receipts.length > 0 &&
      h(
        "button.more",
        { onclick: () => openReceipts(receipts, report) },
        count(receipts.length, "receipt"),
      ),
  );
}

/**
 * @param {CaseReport} report
 * @param {LiveCase | null} live
 */
export function autopsySection({ autopsy }, live) {
  if (!live && !autopsy) return null;
  const [result, status] = [
    h("div", { "aria-live": "polite" }, autopsy && findings(autopsy)),
    h("div"),
  ];
  const offer = (/** @type {LiveCase} */ { actions, signal }) => {
    const onclick = action(status, signal, "Examining", async (call) =>
      fill(result, findings(await actions.autopsy(call))),
    );
    const note = actions.hasModel
      ? "Nothing that it suggests is run."
      : "With no model, it shows where the passing and failing output part.";
    return h(
      "div.actions",
      h("button.button", { onclick }, "Hold the autopsy"),
      h("span.aside", note),
    );
  };
  const card = section("Autopsy", null, result, live && offer(live), status);
  card.classList.add("autopsy");
  return card;
}

/** @param {CaseAutopsy} autopsy */
function findings({ speaker, first_difference: difference, hypothesis, evidence }) {
  const claim = (/** @type {Claim} */ it) => [
    h("p.words", speech(it, evidence)),
    it.quote && quote(it.quote),
    it.contradiction &&
      h("p.doubt.phantom", h("b", "This contradicts the receipts: "), it.contradiction),
    doubts([it]),
  ];
  /** @type {(kind: string, label: string, text: string | null) => HTMLElement} */
  const side = (kind, label, text) =>
    h(`span.line.${kind}`, `${label} ${text ?? "(the output ends)"}\n`);
  return [
    h("h3", "Observed"),
    difference
      ? [
          h("p", `The output first differs at line ${difference.line}.`),
          h(
            "pre.verbatim.patch",
            { tabindex: 0 },
            h(
              "code",
              side("added", "passing:", difference.passing),
              side("removed", "failing:", difference.failing),
            ),
          ),
        ]
      : h("p", "The passing and the failing run print the same."),
    hypothesis &&
      h(
        "div.hypothesis",
        h("p.kicker", "A hypothesis: not observed, and never run"),
        claim(hypothesis.summary),
        h(
          "ol.steps",
          hypothesis.hypotheses.map((it) => h("li", claim(it))),
        ),
        hypothesis.next_checks.length > 0 && [
          h("h3", "What to check next"),
          h(
            "ul.bullets",
            hypothesis.next_checks.map((it) => h("li", it)),
          ),
        ],
      ),
    h("p.tally", spokenBy(speaker)),
  ];
}
