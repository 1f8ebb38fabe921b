// What follows a verdict: the fatal hunks, replaying a fix, and the autopsy.

import { fill, h } from "../dom.js";
import { capitalised, commaList, count, dotted, spaced, spokenBy } from "../format.js";
import { doubts, evidenceOpener, speech } from "../parts/citations.js";
import { action, notice } from "../parts/states.js";
import { copyButton, field, hash, menu, section } from "../parts/widgets.js";
import { keepDraft } from "../storage.js";
import { inPageTerms, LABELS } from "../terms.js";
import { quote } from "./line-answer.js";
import { openReceipts } from "./receipts.js";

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
 * @param {CommitReader} [readCommit]
 * @returns {HTMLElement | null}
 */
export function causeSection({ culprit, cause, hunks: fatal, inside }, diff, readCommit) {
  if (!culprit) return null;
  const hunks = diff?.hunks ?? fatal;
  const isNarrowed = hunks.some((it) => it.fatal);
  const ordered = [...hunks.filter((it) => it.fatal), ...hunks.filter((it) => !it.fatal)];
  return section(
    cause ? "Cause of death" : "The culprit’s diff",
    null,
    cause && h("p.finding", capitalised(inPageTerms(cause.summary))),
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
        cause.reasons.map((reason) =>
          quote({ ...reason, verdict: "kept", reason: null }, readCommit),
        ),
      ],
    inside
      ? [
          h("h3", `Inside the submodule ${inside.path}`),
          h("p", inPageTerms(inside.report.summary)),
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
 * @param {WatchedCase} report
 * @param {LiveCase | null} live
 */
export function replaySection(report, live) {
  const { replays, bare, cause, unfinished_replay: unfinished } = report;
  if (!live?.repo && replays.length === 0) return null;
  const canUndo = cause?.undo?.outcome === "passes";
  return section(
    "Fix replay",
    null,
    replays.map((it) => replay(it, report)),
    unfinished && h("p.replay.at-risk", unfinished.summary),
    live?.repo &&
      live.keep("proposal", canUndo, () => proposalForm(report.case, { canUndo, bare }, live)),
  );
}

/**
 * @param {string} id the case's
 * @param {{canUndo: boolean, bare?: boolean}} possible
 * @param {LiveCase} live
 */
function proposalForm(id, { canUndo, bare }, { actions, refresh }) {
  const plain = { required: true, spellcheck: "false" };
  const rev = h("input", { ...plain, name: "rev", placeholder: "a branch or a commit" });
  const patch = h("textarea", { ...plain, name: "patch", rows: 6, placeholder: "diff --git …" });
  const allow = h("input", {
    name: "allow",
    placeholder: "src/a.js, src/b.js",
    spellcheck: "false",
  });
  const [detail, status] = [h("div"), h("div")];
  /** @type {{[kind: string]: [label: string, field: HTMLElement | null, proposal: () => object]}} */
  const kinds = {
    rev: ["A commit or a branch", field(LABELS.rev, rev), () => ({ rev: rev.value.trim() })],
    ...(!bare && { uncommitted: ["My uncommitted changes", null, () => ({})] }),
    patch: [LABELS.patch, field("Patch", patch), () => ({ patch: patch.value })],
    ...(canUndo && { undo: ["Undoing the fatal hunks", null, () => ({ undo: true })] }),
  };
  const showKind = () => fill(detail, kinds[kind.value][1]);
  const kind = menu(
    Object.entries(kinds).map(([name, [label]]) => [name, label]),
    "rev",
    showKind,
  );
  kind.name = "kind";
  const onsubmit = action(status, null, "Replaying", (call) =>
    actions
      .replay({ ...kinds[kind.value][2](), allow: commaList(allow.value) }, call)
      .finally(refresh),
  );
  const why =
    "A fix may not pass by weakening the check, so files outside the culprit’s are left out.";
  const more = h("details", h("summary", "More options"), field(LABELS.allow, allow, why));
  const form = h(
    "form",
    { onsubmit },
    h("div.fields", field("The proposed fix", kind), detail),
    more,
    h(
      "div.actions",
      h("button.button.primary", "Replay the fix"),
      h("span.aside", "Your working tree is not touched."),
    ),
    status,
  );
  // Every control is in the form while the draft finds them.
  fill(detail, kinds.rev[1], kinds.patch[1]);
  keepDraft(form, `proposal ${id}`);
  kind.value ||= "rev";
  more.open = allow.value !== "";
  showKind();
  return form;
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
      h("span", inPageTerms(it.summary)),
    );
  const leftOut = files.filter(({ applied }) => applied !== "whole");
  return h(
    "div.replay",
    h(
      "p.row",
      h(`span.tag.${verdict}`, dotted(spaced(verdict), restricted && "restricted")),
      h("code.grow", proposal),
    ),
    suspicious ? notice("warning", summary) : h("p", inPageTerms(summary)),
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
  if (!live?.repo && !autopsy) return null;
  const offer = live?.repo ? live.keep("autopsy", null, () => autopsyOffer(live)) : null;
  const card = section(
    "Autopsy",
    null,
    h("div.saved-autopsy", autopsy && findings(autopsy)),
    offer,
  );
  card.classList.add("autopsy");
  return card;
}

/** @param {LiveCase} live */
function autopsyOffer({ actions, signal, refresh }) {
  const [early, status] = [h("div.early-autopsy"), h("div")];
  const onclick = action(status, signal, "Examining", async (call) => {
    const onEvent = (/** @type {ServerEvent} */ event) =>
      event.event === "built_in" ? fill(early, findings(event.built_in)) : call.onEvent(event);
    await actions.autopsy({ ...call, onEvent });
    await refresh();
    fill(early);
  });
  const button = h("button.button", { onclick }, "Hold the autopsy");
  return [early, h("div.actions", button, h("span.aside", actions.autopsyRemark)), status];
}

/** @param {CaseAutopsy} autopsy */
function findings({ speaker, first_difference: difference, hypothesis, evidence }) {
  const claim = (/** @type {Claim} */ it) => [
    h("p.words", speech(it, evidenceOpener(evidence))),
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
