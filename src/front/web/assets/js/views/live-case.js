// A case on the server. It is watched even at rest, since another tab or a terminal may add to it.

import { fill, h } from "../dom.js";
import { distinctNames, dotted } from "../format.js";
import { choosingFolder, repositoriesAfresh } from "../parts/repositories.js";
import { action, awaiting, failure, notice, remedyButton, waiting } from "../parts/states.js";
import { field, menu } from "../parts/widgets.js";
import { go } from "../route.js";
import { caseFindings, caseHeading } from "./case.js";
import { causeSection } from "./postmortem.js";
import { draftFrom } from "./search-form.js";

const WATCH_MS = 400;
/** A case at rest is read this many times less often. */
const AT_REST = 4;

/**
 * @param {WatchedCase} first
 * @param {CaseActions} actions
 * @param {AbortSignal} signal
 */
export function liveCase(first, actions, signal) {
  const [top, body, status, outage] = [h("div"), h("div"), h("div"), h("div")];
  const wait = waiting("Investigating");
  let latest = first;
  const editSearch = () => {
    draftFrom(latest);
    go("cases", { repo: repositoryOf(latest, actions) });
  };
  // These stay while the rest is drawn again, so that a click or the focus is never lost.
  const cancel = h("button.button", "Cancel");
  const resume = h("button.button.primary");
  const edit = h("button.button", { onclick: editSearch }, "Edit and search again");
  const controls = h("div.controls", cancel, resume, edit, wait.element);
  const keep = keeper();
  let [drawn, timer, pause, reads] = ["", 0, WATCH_MS, 0];

  const show = (/** @type {WatchedCase} */ report) => {
    latest = report;
    const { activity, ...saved } = report;
    const { unfinished_replay: replay, in_use_elsewhere } = report;
    const repo = repositoryOf(report, actions);
    const isRunning = Boolean(activity?.running || in_use_elsewhere);
    const isSearching = isRunning && (report.state !== "finished" || (report.resumable && !replay));
    cancel.hidden = !activity?.running;
    wait.element.hidden = !isRunning;
    edit.hidden = isRunning || report.recipe.manual;
    resume.hidden = isRunning || !report.resumable || !repo || report.recipe.manual;
    fill(resume, report.verdict === "ready" ? "Begin the search" : "Resume");
    wait.relabel(replay?.running ? "Replaying a fix" : "Investigating");
    const progress = dotted(activity?.progress?.summary, activity?.doing);
    wait.onEvent({ event: "progress", text: in_use_elsewhere ? "in another process" : progress });
    // Whatever read is under way began before this report, and may be older.
    reads += 1;
    clearTimeout(timer);
    timer = window.setTimeout(watch, isRunning ? pause : AT_REST * pause);

    const testing = (isRunning && activity?.progress?.testing) || [];
    const state = JSON.stringify([saved, isSearching, testing, activity?.error]);
    if (state === drawn) return;
    drawn = state;
    const focused = document.activeElement;
    const readCommit = repo ? actions.commitsOf(repo) : undefined;
    /** @type {LiveCase} */
    const live = { actions, signal, isSearching, repo, readCommit, keep, refresh: watch };
    fill(
      top,
      caseHeading(report, repo, readCommit),
      keep("whereabouts", report.out_of_reach, () => whereabouts(report, live)),
      replay && notice(replay.running ? "note" : "warning", replay.summary),
      report.recipe.manual &&
        report.resumable &&
        !isRunning &&
        notice("note", [
          "it is judged by eye, so it goes on in a terminal: ",
          h("code", `git time-of-death resume ${report.case}`),
        ]),
      activity?.error && failure(activity.error),
    );
    fill(body, caseFindings(report, !isSearching && cause(report, live), live));
    if (isRunning) body.querySelector(".receipts")?.scrollTo(0, 1e6);
    const same = focused?.isConnected ? focused : document.getElementById(focused?.id ?? "");
    if (same instanceof HTMLElement) same.focus({ preventScroll: true });
  };
  const watch = async () => {
    if (signal.aborted || document.hidden) return;
    const [asked, read] = [performance.now(), (reads += 1)];
    try {
      const report = await actions.read({ signal, onEvent() {} });
      // A large case is read less often, so that watching takes little from the checks.
      pause = Math.max(WATCH_MS, 4 * (performance.now() - asked));
      fill(outage);
      if (read === reads) show(report);
    } catch (cause) {
      if (signal.aborted) return;
      wait.element.hidden = true;
      fill(outage, failure(cause, watch));
    }
  };
  document.addEventListener("visibilitychange", watch, { signal });

  /** @type {(doing: string, work: CaseActions["cancel"], next: HTMLElement) => (event: any) => unknown} */
  const control = (doing, work, next) => {
    const operate = async (/** @type {Call} */ call) => {
      show(await work(call));
      next.focus();
    };
    return action(status, signal, doing, operate, { canStop: false });
  };
  cancel.addEventListener("click", control("Stopping the check", actions.cancel, resume));
  resume.addEventListener("click", control("Resuming", actions.resume, cancel));
  show(first);
  return h("article.case", top, controls, status, outage, body);
}

/** @returns {LiveCase["keep"]} */
function keeper() {
  const kept = new Map();
  return (name, basis, build) => {
    const key = JSON.stringify([basis]);
    if (kept.get(name)?.key !== key) kept.set(name, { key, built: build() });
    return kept.get(name).built;
  };
}

/**
 * Where the case's repository can be read, if anywhere.
 * @param {WatchedCase} report
 * @param {CaseActions} actions
 */
function repositoryOf({ out_of_reach, repository }, { movedTo }) {
  if (!out_of_reach) return repository;
  return out_of_reach === "moved" ? movedTo : undefined;
}

/**
 * The saved hunks, and the rest of the culprit's diff once it has been read.
 * @param {CaseReport} report
 * @param {LiveCase} live
 */
function cause(report, { actions, signal, repo, readCommit, keep }) {
  if (!report.culprit) return null;
  return keep("cause", [report.culprit, report.cause, report.inside, repo], () => {
    const element = h("div", causeSection(report, null, readCommit));
    const draw = (/** @type {CulpritDiff} */ diff) => {
      fill(element, causeSection(report, diff, readCommit));
      return null;
    };
    return [element, repo && awaiting(signal, "Reading the culprit’s diff", actions.diff, draw)];
  });
}

/**
 * Says why the case's repository cannot be read, and offers the way to it.
 * @param {WatchedCase} report
 * @param {LiveCase} live
 */
function whereabouts({ out_of_reach, repository, case: id }, { actions, signal, refresh }) {
  if (!out_of_reach) return null;
  const path = h("code", repository);
  const limit = ". The case can be read and exported, but running a check needs the repository.";
  if (out_of_reach === "not_chosen") {
    const text = [path, " has not been chosen in this run", limit];
    return h(
      "div.whereabouts",
      notice("note", text),
      remedyButton(choosingFolder(repository, signal), refresh),
    );
  }
  const chooser = awaiting(signal, "Looking for repositories", repositoriesAfresh, (repos) => {
    const onChoose = (/** @type {string} */ repo) => go("case", { case: id, repo });
    const places = menu(
      [["", "Not known"], ...distinctNames(repos)],
      actions.movedTo ?? "",
      onChoose,
    );
    return repos.length > 0 && field("Where it is now", places);
  });
  const text = ["the repository is no longer at ", path, !actions.movedTo && limit];
  return h("div.whereabouts", notice("note", text), chooser);
}
