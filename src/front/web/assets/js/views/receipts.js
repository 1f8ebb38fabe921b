// Receipts: one for every run of the check.

import { h } from "../dom.js";
import { count, duration, short, spaced } from "../format.js";
import { sheet } from "../parts/dialogs.js";
import { facts, hash, section, verbatim } from "../parts/widgets.js";

/** @param {{outcome: Outcome}} receipt */
export function outcomeWord({ outcome }) {
  return { good: "passes", bad: "fails", untestable: "is untestable" }[outcome];
}

/** @param {CaseReport} report */
export function receiptList(report) {
  const row = (/** @type {Receipt} */ receipt, /** @type {number} */ index) =>
    h(
      "li",
      h(
        "button.receipt",
        { id: `receipt-${index}`, onclick: () => openReceipts([receipt], report) },
        h(`span.bead.${receipt.outcome}`),
        hash(receipt.commit),
        h("span.grow", receipt.altered ?? report.commits[receipt.commit]?.subject),
        h("span.screen-reader-only", outcomeWord(receipt)),
        h("span.when", receipt.phase),
      ),
    );
  const all = report.receipts;
  const list = all.length
    ? h("ol.receipts", all.map(row))
    : h("p.aside", "No check has finished yet.");
  return h("div", { id: "receipts" }, section("Receipts", all.length, list));
}

/**
 * @param {Receipt[]} runs
 * @param {CaseReport} report
 */
export function openReceipts(runs, report) {
  const subjects = new Set(
    runs.map(({ commit }) => report.commits[commit]?.subject ?? short(commit)),
  );
  sheet(count(runs.length, "receipt"), [...subjects].join(" · "), () => runs.map(receiptDetails));
}

/** @param {Receipt} receipt */
function receiptDetails(receipt) {
  const { outcome, phase, exit_code, signal, ending, reason, altered, worker, output } = receipt;
  return h(
    "section.receipt-details",
    facts([
      ["Outcome", h(`b.${outcome}`, outcome, reason && ` (${spaced(reason)})`)],
      ["Commit", hash(receipt.commit)],
      ["Phase", phase],
      [
        "Exit code",
        exit_code === null ? (signal ? `signal ${signal}` : "none") : String(exit_code),
      ],
      ["Ending", ending !== "exited" && spaced(ending)],
      [
        "Value",
        receipt.value
          ?.toLocaleString("en", { maximumSignificantDigits: 12 })
          ?.concat(" ", receipt.unit ?? ""),
      ],
      ["Took", duration(receipt.duration_ms)],
      ["Tree", altered ?? (receipt.clean ? "clean" : "with earlier build output")],
      ["Worker", worker],
    ]),
    output ? verbatim(output) : h("p.aside", "It printed nothing."),
  );
}
