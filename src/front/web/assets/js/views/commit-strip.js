// The range as a strip of commits, tested and untested, and the search replayed check by check.

import { fill, h, rovingFocus } from "../dom.js";
import { count, dotted, short } from "../format.js";
import { openReceipts, outcomeWord } from "./receipts.js";

const STEP_MS = 850;
const SEARCH_PHASES = ["ends", "search", "confirm"];
/** @type {{[state: string]: string}} */
const STATES = {
  good: "passes",
  bad: "fails",
  culprit: "the culprit",
  mixed: "passes and fails",
  untestable: "untestable",
  untested: "never tested",
};

/**
 * @param {WatchedCase} report
 * @param {boolean} canReplay
 */
export function searchSection(report, canReplay) {
  const checks = report.receipts.filter(({ phase }) => SEARCH_PHASES.includes(phase));
  const strip = h("div");
  const caption = h("p.caption", { "aria-live": canReplay ? "polite" : "off" });
  const slider = h("input", {
    type: "range",
    min: 0,
    max: checks.length,
    value: checks.length,
    "aria-label": "Checks done",
  });
  const play = h("button.button", "Replay the search");
  let timer = 0;

  const draw = (/** @type {number} */ done) => {
    const isWhole = done === checks.length;
    const latest = isWhole ? undefined : checks[done - 1];
    const marks = report.strip.map((mark) => (isWhole ? mark : asOf(mark, checks.slice(0, done))));
    const testing = isWhole ? (report.activity?.progress?.testing ?? []) : latest ? [latest] : [];
    const active = canReplay && isWhole ? [] : testing.map(({ commit }) => commit);
    const group = h("div.strip", { role: "group", "aria-label": "Commits, oldest first" });
    fill(
      group,
      marks.map((mark) => bead(mark, report, active)),
    );
    fill(strip, rovingFocus(group));
    slider.value = String(done);
    const whole = `${report.effort} · over ${count(report.commits_in_range, "commit")}`;
    fill(
      caption,
      isWhole
        ? whole
        : latest
          ? step(latest, done, report)
          : "Nothing is known yet: any commit could be the one.",
    );
  };
  const pause = () => {
    clearInterval(timer);
    timer = 0;
    fill(play, "Replay the search");
  };
  const moveTo = (/** @type {number} */ done) => {
    pause();
    draw(Math.max(0, Math.min(done, checks.length)));
  };
  slider.addEventListener("input", () => moveTo(slider.valueAsNumber));
  play.addEventListener("click", () => {
    if (timer) return pause();
    draw(slider.valueAsNumber % checks.length);
    fill(play, "Pause");
    timer = window.setInterval(() => {
      draw(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === checks.length || !strip.isConnected) pause();
    }, STEP_MS);
  });
  /** @type {(label: string, sign: string, by: number) => HTMLElement} */
  const stepper = (label, sign, by) =>
    h(
      "button.button.quiet",
      { "aria-label": label, onclick: () => moveTo(slider.valueAsNumber + by) },
      sign,
    );
  draw(checks.length);
  const shown = Object.keys(STATES).filter((state) =>
    report.strip.some((mark) => mark.state === state),
  );
  const suspects =
    report.strip.some((mark) => mark.suspect) &&
    h("li.suspect", h("span.bead.untested"), "still suspect");
  return h(
    "section.card.search",
    h(
      "div.row",
      h("h2.grow", "The search"),
      h(
        "ul.legend",
        shown.map((it) => h("li", h(`span.bead.${it}`), STATES[it])),
        suspects,
      ),
    ),
    strip,
    caption,
    canReplay &&
      checks.length > 0 &&
      h(
        "div.player",
        play,
        stepper("Previous check", "‹", -1),
        slider,
        stepper("Next check", "›", 1),
      ),
  );
}

/**
 * A mark as it stood after only these checks.
 * @param {Mark} mark
 * @param {Receipt[]} checks
 * @returns {Mark}
 */
function asOf(mark, checks) {
  const outcomes = new Set(
    checks.filter(({ commit }) => commit === mark.commit).map((it) => it.outcome),
  );
  const clear = /** @type {const} */ (["good", "bad", "untestable"]).find((it) => outcomes.has(it));
  return {
    ...mark,
    suspect: false,
    state: outcomes.has("good") && outcomes.has("bad") ? "mixed" : (clear ?? "untested"),
  };
}

/**
 * @param {Receipt} receipt
 * @param {number} number
 * @param {CaseReport} report
 */
function step(receipt, number, { commits, checks }) {
  const { commit, suspects_left, phase } = receipt;
  const said = `${short(commit)} ${commits[commit]?.subject ?? ""}`;
  const left = suspects_left && `${count(suspects_left, "suspect")} left`;
  return [
    `Check ${number} of ${checks} (${phase}): ${said} `,
    h(`b.${receipt.outcome}`, outcomeWord(receipt)),
    left && ` · ${left}`,
  ];
}

/**
 * @param {Mark} mark
 * @param {CaseReport} report
 * @param {string[]} active
 */
function bead({ state, commit, count: length, suspect }, report, active) {
  const classes = `mark.${suspect ? "suspect" : ""}.${commit && active.includes(commit) ? "active" : ""}`;
  const subject = commit && report.commits[commit]?.subject;
  const label = dotted(
    commit ? short(commit) : count(length, "commit"),
    subject,
    STATES[state],
    suspect && "suspect",
  );
  if (state === "untested" || !commit) {
    const dots = Array.from({ length: Math.min(length, 3) }, () => h("span.bead.untested"));
    const attributes = {
      role: "img",
      "aria-label": label,
      title: label,
      "--weight": 1 + Math.log2(length) / 2,
    };
    return h(
      `span.${classes}`,
      attributes,
      h("span.beads", dots),
      h("span.under", length > 3 && length.toLocaleString("en")),
    );
  }
  const runs = report.receipts.filter(
    (it) => it.commit === commit && SEARCH_PHASES.includes(it.phase),
  );
  const attributes = {
    id: `mark-${commit}`,
    "aria-label": label,
    title: label,
    onclick: () => openReceipts(runs, report),
  };
  return h(
    `button.${classes}`,
    attributes,
    h("span.beads", h(`span.bead.${state}`)),
    h("span.under", short(commit)),
  );
}
