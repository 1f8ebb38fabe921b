// A changed file, and a commit that opens on what it changed.

import { h } from "../dom.js";
import { capitalised, count, dotted, hidden, minute, short } from "../format.js";
import { inPageTerms } from "../terms.js";
import { sheet } from "./dialogs.js";
import { awaiting, notice } from "./states.js";
import { hash, patch, verbatim } from "./widgets.js";

/** So many of a commit's files start unfolded. */
const UNFOLDED = 3;

/**
 * @param {FileChange} file
 * @param {boolean} [open]
 */
export function fileChange({ path, change, date, added, removed, diff, note }, open) {
  return h(
    "details.change",
    { open },
    h(
      "summary",
      h("span.tag", change),
      h("code.grow", path),
      added > 0 && h("span.plus", `+${added}`),
      removed > 0 && h("span.minus", `−${removed}`),
      date && h("span.when", minute(date)),
    ),
    diff && patch(diff),
    note && h("p.aside", capitalised(inPageTerms(note))),
  );
}

/**
 * A commit's id, which opens its message and its diff.
 * @param {string} commit
 * @param {CommitReader | undefined} read without one, it is only the id
 * @param {string | null} [path] the file to show first
 */
export function commitButton(commit, read, path) {
  if (!read) return hash(commit);
  const draw = (/** @type {CommitDiff} */ it) => [
    h("p.credit", `${it.author}, ${minute(it.date)}`),
    verbatim(it.message),
    changedFiles(it),
  ];
  const onclick = () =>
    sheet("Commit", short(commit), (closed) =>
      awaiting(closed, "Reading the commit", (call) => read(commit, call, path), draw),
    );
  const label = `Commit ${short(commit)}`;
  return h("button.commit", { type: "button", "aria-label": label, onclick }, hash(commit));
}

/** @param {CommitDiff} commit */
export function changedFiles({ remark, files, file_count, secrets_hidden }) {
  const others = file_count - files.length;
  return [
    file_count > 0 && h("h3", `What it changed: ${count(file_count, "file")}`),
    remark ? notice("note", remark) : file_count === 0 && h("p.aside", "It changed no file."),
    h(
      "ul.rows",
      files.map((file, index) => h("li", fileChange(file, index < UNFOLDED))),
    ),
    h(
      "p.aside",
      dotted(
        others && `and ${count(others, "other file")}`,
        secrets_hidden && hidden(secrets_hidden),
      ),
    ),
  ];
}
