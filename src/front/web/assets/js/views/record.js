// The record: what a repository died holding, and the signs of how it ended.

import { h } from "../dom.js";
import { capitalised, count, day, dotted, exactPath, hidden } from "../format.js";
import { commitButton, fileChange } from "../parts/diffs.js";
import { notice } from "../parts/states.js";
import { section, shortList } from "../parts/widgets.js";
import { link } from "../route.js";
import { archiveOffer } from "./archive.js";

/**
 * @param {GraveRecord} record
 * @param {GhostSource} source
 * @param {AbortSignal} signal
 */
export function recordPanel(record, source, signal) {
  const { kind, archive } = source;
  const offer = archive && archiveOffer(record, archive, signal);
  // A recording holds only the commits that its ghost cited.
  const readCommit = kind === "recording" ? undefined : source.commit;
  const { counts, uncommitted, stashes, unmerged, todos, latest, operation } = record;
  const held = record.status === "alive" ? "Uncommitted work" : "It died holding";
  const todo = (/** @type {Todo} */ { path, line, kind: marker, text }) => {
    const place = `${path}:${line}`;
    const href = link("why", { repo: exactPath(record), path, line });
    return [
      h("span.tag", marker === "box" ? "unchecked" : marker.toUpperCase()),
      h("span.grow", text),
      kind === "console" ? h("a.place", { href }, place) : h("span.place", place),
    ];
  };
  return [
    record.unread.map((text) => notice("note", text)),
    h(
      "div.columns",
      h(
        "div",
        operation && section("Left unfinished", null, h("p", capitalised(operation.text))),
        counts.uncommitted > 0 &&
          section(held, counts.uncommitted, shortList(uncommitted, fileChange, counts.uncommitted)),
        counts.stashes > 0 &&
          section("Stashes", counts.stashes, shortList(stashes, stash, counts.stashes)),
        counts.unmerged > 0 &&
          section(
            "Never merged",
            counts.unmerged,
            shortList(unmerged, (it) => branch(it, readCommit), counts.unmerged),
          ),
        counts.todos > 0 &&
          section("Unfinished business", counts.todos, shortList(todos, todo, counts.todos)),
        section(
          "Last commits",
          counts.commits,
          latest.length
            ? shortList(latest, (it) => commitRow(it, readCommit))
            : h("p.aside", "It never had one."),
        ),
      ),
      // In the public room, "this disk" is the room's own clone.
      h("div", coroner(record), kind !== "room" && onlyHere(record, offer)),
    ),
    h(
      "p.small-print",
      dotted(
        record.branch && `on ${record.branch}`,
        count(counts.files, "file"),
        count(counts.authors, "author"),
        record.worktrees.length > 0 && `worktrees: ${record.worktrees.join(", ")}`,
        hidden(record.secrets_hidden),
      ),
    ),
  ];
}

/** @param {GraveRecord} record */
function coroner({ cause, omens, cause_evidence }) {
  if (!cause && omens.length === 0) return null;
  const others = omens.map(({ text }) => text).filter((text) => !cause_evidence.includes(text));
  const list = (/** @type {string[]} */ texts) =>
    h(
      "ul.bullets",
      texts.map((text) => h("li", capitalised(text))),
    );
  return section(
    cause ? "The coroner’s guess" : "Omens",
    null,
    cause && [h("p.finding", capitalised(cause)), list(cause_evidence)],
    others.length > 0 && [cause && h("h3", "Other omens"), list(others)],
  );
}

/**
 * @param {GraveRecord} record
 * @param {HTMLElement} [offer]
 */
function onlyHere({ risk, only_here, doubts, safe_because, as_of, size_text, reflog_only }, offer) {
  const loss = (/** @type {OnlyHere} */ { text, items, item_count: total }) => {
    const names = items.length > 0 && items.join(", ") + (total > items.length ? ", …" : "");
    return h("li", h("b.at-risk", capitalised(text)), names && h("p.place", names));
  };
  const card = section(
    "Only on this disk",
    null,
    safe_because && h("p", `Nothing: ${safe_because}.`),
    h("ul.bullets", only_here.map(loss)),
    doubts.map((doubt) => notice("warning", doubt)),
    h(
      "p.aside",
      dotted(
        size_text,
        as_of,
        reflog_only && `${count(reflog_only, "commit")} that only the reflog holds`,
      ),
    ),
    offer,
  );
  card.classList.toggle("lit", risk === "at_risk");
  return card;
}

/** @param {Stash} stash */
function stash({ name, message, date, files, file_count }) {
  const heading = h(
    "p.row",
    h("code.hash", name),
    h("span.grow", message),
    h("span.when", day(date)),
  );
  return h("div.grow", heading, shortList(files, fileChange, file_count));
}

/**
 * @param {Branch} branch
 * @param {CommitReader} [readCommit]
 */
function branch({ name, commit, subject, ahead, date }, readCommit) {
  return [
    h("code", name),
    commitButton(commit, readCommit),
    h("span.grow", subject),
    h("span.when", dotted(`${ahead} ahead`, day(date))),
  ];
}

/**
 * @param {CommitLine} line
 * @param {CommitReader} [readCommit]
 */
function commitRow({ commit, subject, author, date }, readCommit) {
  const when = h("span.when", { title: author }, day(date));
  return [commitButton(commit, readCommit), h("span.grow", subject), when];
}
