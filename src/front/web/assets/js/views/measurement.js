// A measured search: the number along history, and each shift with its before and after.

import { fill, h, rovingFocus, svg } from "../dom.js";
import { count, dotted, short } from "../format.js";
import { hash, section } from "../parts/widgets.js";
import { openReceipts } from "./receipts.js";

/**
 * It takes the place of the strip of commits, whose passes and failures say little of a number.
 * @param {CaseReport} report
 */
export function measurementSection(report) {
  const { plot, ends, shifts, commits } = report;
  const row = (/** @type {Shift} */ { summary, commit, runs }) =>
    h(
      "li",
      h("b", summary),
      h("span.grow", hash(commit), " ", commits[commit]?.subject),
      h("span.when", `${count(runs, "run")} each`),
    );
  return h(
    "div.measurement",
    section(
      "The number along history",
      null,
      plot ? figure(plot, report) : h("p.aside", "No two commits have a value yet."),
      shifts.length > 0 &&
        h("ol.rows.shifts", { "aria-label": "Shifts, largest first" }, shifts.map(row)),
      h(
        "p.caption",
        dotted(
          ends && `Between the ends: ${ends.summary}`,
          report.effort,
          `over ${count(report.commits_in_range, "commit")}`,
        ),
      ),
    ),
  );
}

/**
 * @param {Plot} plot
 * @param {CaseReport} report
 */
function figure({ points, bottom, top }, report) {
  const line = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polyline", { points: points.map(({ x, y }) => `${x},${1 - y}`).join(" ") }),
  );
  const area = h("div.area", { role: "group", "aria-label": "Measured commits, from good to bad" });
  fill(
    area,
    line,
    points.map((point) => dot(point, report)),
  );
  const name = (/** @type {PlotPoint | undefined} */ point) => {
    const end = [report.good, report.bad].find(({ commit }) => commit === point?.commit);
    return h(
      "span",
      point && (end && !end.commit.startsWith(end.name) ? end.name : short(point.commit)),
    );
  };
  return h(
    "figure",
    h("div.values", h("span", top), h("span", bottom)),
    rovingFocus(area),
    h("div.ends", name(points[0]), name(points.at(-1))),
  );
}

/**
 * @param {PlotPoint} point
 * @param {CaseReport} report
 */
function dot({ commit, x, y, is_shift }, report) {
  const tested = report.commits[commit];
  const label = dotted(
    short(commit),
    tested?.subject,
    tested?.runs_in_words,
    is_shift && "a shift",
  );
  const runs = report.receipts.filter((run) => run.commit === commit && !run.altered);
  return h(`button.dot.${is_shift ? "shift" : ""}`, {
    id: `dot-${commit}`,
    "aria-label": label,
    title: label,
    "--x": x,
    "--y": y,
    onclick: () => openReceipts(runs, report),
  });
}
