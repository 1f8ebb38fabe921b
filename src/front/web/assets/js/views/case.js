// One case: its verdict, its strip of commits and its receipts, live or recorded.

import { h } from "../dom.js";
import { baseName, dotted, hidden, minute, short, spaced } from "../format.js";
import { commitButton } from "../parts/diffs.js";
import { action, notice } from "../parts/states.js";
import { banner, facts, section } from "../parts/widgets.js";
import { link } from "../route.js";
import { inPageTerms } from "../terms.js";
import { searchSection } from "./commit-strip.js";
import { measurementSection } from "./measurement.js";
import { autopsySection, causeSection, replaySection } from "./postmortem.js";
import { receiptList } from "./receipts.js";

const EXPORTS = { md: "Report", json: "Data", issue: "Bug-report draft", html: "Recorded page" };

/** @param {{state: string, verdict: string}} report */
export function stateTag({ state, verdict }) {
  const word = state === "finished" ? verdict : state;
  return h(`span.tag.${word}`, spaced(word));
}

/** @param {RecordedCase} recording */
export function recordedCase({ case: report, diff }) {
  return h(
    "article.case",
    caseHeading(report),
    caseFindings(report, causeSection(report, diff), null),
  );
}

/**
 * @param {CaseReport} report
 * @param {string} [repo] where its repository can be read
 * @param {CommitReader} [readCommit]
 */
export function caseHeading(report, repo, readCommit) {
  const { commits, good, bad, parents, landed_in, range, repository } = report;
  const confidence = report.confidence_in_words;
  const culprit = report.culprit ? commits[report.culprit] : undefined;
  const name = baseName(repository);
  const place = repo ? h("a", { href: link("cases", { repo }), title: repo }, name) : name;
  const event = report.change === "fixed" ? "Brought back to life" : "Time of death";
  const end = (/** @type {End} */ it) => [
    !it.commit.startsWith(it.name) && `${it.name} `,
    commitButton(it.commit, readCommit),
  ];
  return banner(
    [place, " · case ", h("span.id", report.case), " ", stateTag(report)],
    culprit ? `${event}: ${minute(culprit.date)}` : inPageTerms(report.summary),
    culprit &&
      h(
        "p.lede",
        commitButton(culprit.commit, readCommit),
        " ",
        h("b", culprit.subject),
        `, by ${culprit.author}`,
      ),
    report.remarks.map((remark) => h("p.aside", inPageTerms(remark))),
    facts([
      ["Check", h("code", report.check)],
      ["Good", end(good)],
      ["Bad", end(bad)],
      [report.is_merge ? "The merge" : "The commit", culprit && inPageTerms(culprit.runs_in_words)],
      [
        parents.length > 1 ? "Its parents" : "Its parent",
        inPageTerms(parents.flatMap((id) => commits[id]?.runs_in_words ?? []).join("; ")),
      ],
      ["Every suspect is in", range && h("code", `${short(range.from)}..${short(range.to)}`)],
      ["Landed in", landed_in && commitButton(landed_in, readCommit)],
      ["Confidence", confidence && `${confidence}${report.flaky ? ", a flaky check" : ""}`],
    ]),
  );
}

/**
 * @param {CaseReport} report
 * @param {import("../dom.js").Child} cause
 * @param {LiveCase | null} live none in a recording
 */
export function caseFindings(report, cause, live) {
  const isOver = !live?.isSearching;
  const said = new Map([...report.advice, ...report.notices].map((it) => [it.text, it]));
  const suspects = report.suspects.flatMap((id) => report.commits[id] ?? []);
  const isListed =
    report.state === "finished" &&
    suspects.length > 0 &&
    suspects.length === report.suspects.length;
  const suspect = (/** @type {Tested} */ it) =>
    h("li", commitButton(it.commit, live?.readCommit), h("span.grow", it.subject));
  const isSolved = isOver && report.culprit !== null;
  return [
    report.recipe.measure ? measurementSection(report) : searchSection(report, isOver),
    [...said.values()].map(({ level, text }) => notice(level, text)),
    h(
      "div.columns",
      h(
        "div",
        report.failure && section("How it fails", null, h("pre.verbatim.symptom", report.failure)),
        isListed && section("Suspects", suspects.length, h("ul.rows", suspects.map(suspect))),
        cause,
        isSolved && [
          report.change !== "fixed" && replaySection(report, live),
          autopsySection(report, live),
        ],
      ),
      h(
        "div",
        receiptList(report),
        isOver && live?.keep("exports", null, () => exportSection(live)),
      ),
    ),
    h("p.small-print", dotted(`opened ${minute(report.created)}`, hidden(report.secrets_hidden))),
  ];
}

/** @param {LiveCase} live */
function exportSection({ actions, signal }) {
  const status = h("div");
  const button = (/** @type {[string, string]} */ [format, label]) =>
    h(
      "button.button",
      { onclick: action(status, signal, "Writing", (call) => actions.save(format, call)) },
      label,
    );
  const reminder =
    "They are redacted, but hold logs and paths: read one before you share it. Nothing is posted anywhere.";
  return section(
    "Export",
    null,
    h("div.actions", Object.entries(EXPORTS).map(button)),
    h("p.aside", reminder),
    status,
  );
}
