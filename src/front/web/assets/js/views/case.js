// One case: its verdict, its strip of commits and its receipts, live or recorded.

import { fill, h } from "../dom.js";
import { baseName, dotted, hidden, minute, short, spaced } from "../format.js";
import { action, awaiting, failure, notice, waiting } from "../parts/states.js";
import { banner, facts, hash, section } from "../parts/widgets.js";
import { link } from "../route.js";
import { searchSection } from "./commit-strip.js";
import { autopsySection, causeSection, replaySection } from "./postmortem.js";
import { receiptList } from "./receipts.js";

const WATCH_MS = 400;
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
    heading(report, false),
    findings(report, causeSection(report, diff), null),
  );
}

/**
 * @param {CaseReport} first
 * @param {CaseActions} actions
 * @param {AbortSignal} signal
 */
export function liveCase(first, actions, signal) {
  const [top, body, status] = [h("div"), h("div"), h("div")];
  const wait = waiting("Investigating");
  // These two stay while the rest is drawn again, so that a click or the focus is never lost.
  const cancel = h("button.button", "Cancel");
  const resume = h("button.button.primary");
  const controls = h("div.controls", cancel, resume, wait.element);
  let [drawn, timer, pause] = ["", 0, WATCH_MS];

  const show = (/** @type {WatchedCase} */ report) => {
    const { activity, ...saved } = report;
    const isRunning = Boolean(activity?.running) || report.state === "running";
    wait.element.hidden = cancel.hidden = !isRunning;
    resume.hidden = isRunning || !report.resumable;
    fill(resume, report.verdict === "ready" ? "Begin the search" : "Resume");
    wait.onEvent({ event: "progress", text: progress(report) });
    clearTimeout(timer);
    if (isRunning) timer = window.setTimeout(watch, pause);

    const testing = (isRunning && activity?.progress?.testing) || [];
    const state = JSON.stringify([saved, isRunning, testing, activity?.error]);
    if (state === drawn) return;
    drawn = state;
    const focused = body.contains(document.activeElement) && document.activeElement?.id;
    const cause =
      report.culprit &&
      !isRunning &&
      awaiting(signal, "Reading the culprit’s diff", actions.diff, (diff) =>
        causeSection(report, diff),
      );
    fill(top, heading(report, true), activity?.error && failure(activity.error));
    fill(body, findings(report, cause, { actions, signal, isRunning }));
    if (isRunning) body.querySelector(".receipts")?.scrollTo(0, 1e6);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  };
  const watch = async () => {
    try {
      const asked = performance.now();
      const report = await actions.read({ signal, onEvent() {} });
      // A large case is read less often, so that watching takes little from the checks.
      pause = Math.max(WATCH_MS, 4 * (performance.now() - asked));
      status.querySelector(".failure.lost")?.remove();
      show(report);
    } catch (cause) {
      if (signal.aborted) return;
      wait.element.hidden = true;
      fill(status, failure(cause, watch));
      status.firstElementChild?.classList.add("lost");
    }
  };
  /** @type {(doing: string, work: CaseActions["cancel"], next: HTMLElement) => (event: any) => unknown} */
  const control = (doing, work, next) =>
    action(status, signal, doing, async (call) => {
      show(await work(call));
      next.focus();
    });
  cancel.addEventListener("click", control("Stopping the check", actions.cancel, resume));
  resume.addEventListener("click", control("Resuming", actions.resume, cancel));
  show(first);
  return h("article.case", top, controls, status, body);
}

/** @param {WatchedCase} report */
function progress({ activity }) {
  if (!activity?.running) return "in another process";
  return dotted(activity.progress?.summary, activity.doing);
}

/**
 * @param {CaseReport} report
 * @param {boolean} isLive
 */
function heading(report, isLive) {
  const { commits, good, bad, parents, landed_in, range, repository } = report;
  const confidence = report.confidence_in_words;
  const culprit = report.culprit ? commits[report.culprit] : undefined;
  const name = baseName(repository);
  const place = isLive ? h("a", { href: link("cases", { repo: repository }) }, name) : name;
  const event = report.change === "fixed" ? "Brought back to life" : "Time of death";
  const end = (/** @type {End} */ it) => [
    !it.commit.startsWith(it.name) && `${it.name} `,
    hash(it.commit),
  ];
  return banner(
    [place, ` · case ${report.case} `, stateTag(report)],
    culprit ? `${event}: ${minute(culprit.date)}` : report.summary,
    culprit &&
      h("p.lede", hash(culprit.commit), " ", h("b", culprit.subject), `, by ${culprit.author}`),
    report.remarks.map((remark) => h("p.aside", remark)),
    facts([
      ["Check", h("code", report.check)],
      ["Good", end(good)],
      ["Bad", end(bad)],
      [report.is_merge ? "The merge" : "The commit", culprit?.runs_in_words],
      [
        parents.length > 1 ? "Its parents" : "Its parent",
        parents.flatMap((id) => commits[id]?.runs_in_words ?? []).join("; "),
      ],
      ["Every suspect is in", range && h("code", `${short(range.from)}..${short(range.to)}`)],
      ["Landed in", landed_in && hash(landed_in)],
      ["Confidence", confidence && `${confidence}${report.flaky ? ", a flaky check" : ""}`],
    ]),
  );
}

/**
 * @param {CaseReport} report
 * @param {import("../dom.js").Child} cause
 * @param {LiveCase | null} live none in a recording
 */
function findings(report, cause, live) {
  const isOver = !live?.isRunning;
  const said = new Map([...report.advice, ...report.notices].map((it) => [it.text, it]));
  const suspects = report.suspects.flatMap((id) => report.commits[id] ?? []);
  const isListed =
    report.state === "finished" &&
    suspects.length > 0 &&
    suspects.length === report.suspects.length;
  const suspect = (/** @type {Tested} */ it) =>
    h("li", hash(it.commit), h("span.grow", it.subject));
  const isSolved = isOver && report.culprit !== null;
  return [
    searchSection(report, isOver),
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
      h("div", receiptList(report), live && isOver && exportSection(live)),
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
