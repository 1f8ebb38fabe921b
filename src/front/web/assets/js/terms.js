// Hints, in the page's terms. Jobs word them for a terminal, and saved cases keep those words.

/** The label of the control that stands for each flag. The forms take their labels from here. */
export const LABELS = {
  check: "The check is a script",
  "first-parent": "Treat each merged branch as one step",
  "no-narrow": "Stop at the commit",
  setup: "Set-up command",
  expect: "The failure matches",
  measure: "A number to follow",
  carry: "Paths to carry in",
  keep: "Paths to keep",
  jobs: "Clones at once",
  repeat: "Runs of each commit",
  timeout: "Seconds for a check",
  rev: "Revision",
  patch: "A patch",
  allow: "Also admit these files",
};

/** @type {[RegExp, string][]} What a label alone would not put right. */
const PHRASES = [
  [/^run ('git time-of-death resume \w+') in one/, "in a terminal, run $1"],
  [/(?<!run )'git time-of-death resume \w+'/, "“Resume”"],
  [/run 'git time-of-death replay --patch FILE' again/, "replay the patch again"],
  [/'git time-of-death list --all' shows/, "“Time of death” lists"],
  [
    /if the repository has moved, run this inside it/,
    "name a repository that has the case’s commits",
  ],
  [/'-- (env .*?) COMMAND'/, "'$1' before the check"],
  [/pass the fix as a file, with --patch/, "paste the fix, as --patch"],
  [/--check takes a script; put a command after '--'/, "for a command, untick --check"],
  [/--carry (.+) brings (.*), so does --check .+/, "$1 in --carry brings $2, so does --check"],
  [/pass --measure time, memory or REGEX/, "put time, memory or a pattern in --measure"],
  [/pass --measure REGEX/, "put a pattern in --measure"],
  [/as in --measure/, "as in"],
  [/--setup 'COMMAND'/, "its installer in --setup"],
  [/pass (?=its installer|--setup ')/, "put "],
  [/(?:pass )?(--setup|--rev|--measure|--repeat) ('[^']*'|\w+\.\.\w+|time\b|\d+\b)/, "$2 in $1"],
  [
    /pass the oldest commit of the history as --rev/,
    "ask in a terminal, about the oldest commit here",
  ],
  [/lines are numbered as in the working copy;.*/, "choose one of its lines"],
  [/^paths start at the current folder;.*/, "paths start at the top of the repository"],
  [
    /^run this inside a repository.*/,
    "choose one in the graveyard, where a damaged one’s stone says why",
  ],
  [/stop it with Ctrl-C/, "press “Cancel”"],
  [/pass --fetch to download/, "--fetch gets"],
  [/(?<!serve )--fetch\b/, "restarting the console with 'git seance serve --fetch'"],
  [/^'git pamyo --index'/, "in a terminal, 'git pamyo --index'"],
  [/^pass --model NAME, or run /, "run "],
  [/^try a larger model with --model NAME.*/, "restart the console with a larger model"],
  [/ --max-checks/, " the limit on checks"],
  [/an older GOOD/, "an older “Good”"],
];

/** Where a check's output or a commit's subject begins: after a bar, or a commit's id. */
const OTHERS_WORDS = /^ {2}\| |(?<=\b(?:at|by|:) [\da-f]{7})[: ]/;
/** A quotation is the user's own text, or another program's command line. */
const QUOTED = String.raw`(?<=^|[\s(])'[^']*'(?!\w)`;
const FLAG = String.raw`(?<=^|[\s(])(?:pass )?--([a-z][a-z-]*)(?: [A-Z]+\b)?`;
const QUOTED_OR_FLAG = new RegExp(`${QUOTED}|${FLAG}`, "g");
/** A command of ours that the page has no control for, unless the text says where to type it. */
const TERMINAL_ONLY =
  /^(?!in a terminal).*(?:git (?:pamyo|time-of-death|seance(?! serve|'))|'--gone|'resume )/;

/**
 * For an error, a warning or a finding, all of which is kept.
 * @param {string} text
 */
export function inPageTerms(text) {
  const start = text.search(OTHERS_WORDS);
  const [ours, theirs] = start < 0 ? [text, ""] : [text.slice(0, start), text.slice(start)];
  const rephrased = PHRASES.reduce((it, [phrase, better]) => it.replace(phrase, better), ours);
  const labelled = rephrased.replace(QUOTED_OR_FLAG, (whole, /** @type {keyof LABELS} */ flag) =>
    Object.hasOwn(LABELS, flag) ? `“${LABELS[flag]}”` : whole,
  );
  return labelled + theirs;
}

/**
 * For a hint, which also loses each clause that only a terminal could follow. It may come out empty.
 * @param {string} text
 */
export function hintInPageTerms(text) {
  const isOfUse = (/** @type {string} */ clause) =>
    !TERMINAL_ONLY.test(clause) && ![...clause.matchAll(QUOTED_OR_FLAG)].some(([, flag]) => flag);
  const clauses = inPageTerms(text).split(/(?=; |, or )/);
  return clauses
    .filter(isOfUse)
    .join("")
    .replace(/^(; |, or )/, "");
}
