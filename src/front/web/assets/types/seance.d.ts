// The parts of git seance's reports that the page reads. Dates are RFC 3339.

type Speaker = { engine: "built_in" } | { engine: "model"; model: string; local: boolean };

interface Graveyard {
  roots: string[];
  dead_after_days: number;
  repos: Tombstone[];
  unsearched: string[];
  secrets_hidden: number;
}

interface Tombstone {
  path: string;
  name: string;
  status: "alive" | "dead" | "stillborn" | "unreadable";
  reason: string | null;
  owner: "you" | "other" | "unknown";
  author: string | null;
  born: string | null;
  died: string | null;
  last_sign: { kind: string; date: string; text: string } | null;
  lived: string | null;
  silent_days: number | null;
  last_words: string | null;
  cause: string | null;
  cause_evidence: string[];
  survived_by: string | null;
  successor: { name: string; path: string } | null;
  risk: "none" | "at_risk" | "unknown";
  only_here: OnlyHere[];
  doubts: string[];
  last_fetch: string | null;
  worktrees: string[];
}

interface GraveRecord extends Tombstone {
  branch: string | null;
  counts: Record<
    "commits" | "authors" | "files" | "uncommitted" | "stashes" | "unmerged" | "todos",
    number
  >;
  latest: CommitLine[];
  uncommitted: FileChange[];
  stashes: Stash[];
  operation: { text: string } | null;
  unmerged: Branch[];
  todos: Todo[];
  omens: { text: string }[];
  heartbeat: { commits: number }[];
  unread: string[];
  secrets_hidden: number;
}

interface OnlyHere {
  text: string;
  items: string[];
  item_count: number;
}
interface CommitLine {
  commit: string;
  date: string;
  author: string;
  subject: string;
}
interface FileChange {
  path: string;
  change: string;
  date: string | null;
  added: number;
  removed: number;
  diff: string;
  note: string | null;
}
interface Stash {
  name: string;
  date: string;
  message: string;
  file_count: number;
  files: FileChange[];
}
interface Branch {
  name: string;
  date: string;
  subject: string;
  ahead: number;
}
interface Todo {
  path: string;
  line: number;
  kind: string;
  text: string;
}

interface Citation {
  kind: "citation";
  id: string;
  verdict: "real" | "loose" | "phantom";
  reason: string | null;
}
type Piece = Citation | { kind: "text"; text: string };
/** `restart` takes back what a model said before it broke off. */
type Speech = Piece | { kind: "restart" };
interface Cited {
  pieces: Piece[];
}

interface Evidence {
  id: string;
  title: string;
  text: string;
  is_diff?: boolean;
}

interface Testimony {
  evidence: Evidence[];
  sentences: number;
  sound_sentences: number;
  speaker: Speaker;
  secrets_hidden: number;
}
interface GhostAnswer extends Testimony, Cited {
  question: string;
  unread: string[];
}
interface Autopsy extends Testimony {
  status: Tombstone["status"];
  cause: string | null;
  coroner_cause: string | null;
  cause_evidence: string[];
  overruled: boolean;
  wanted_to_be: Cited;
  last_moment: Cited;
  epitaph: Cited;
}
interface Resurrection extends Testimony {
  wants_to_rise: boolean;
  reason: Cited;
  steps: Cited[];
  commit_message: string;
}
interface Obituary extends Testimony {
  name: string;
  paragraphs: Cited[];
  markdown: string;
  saved_to: string | null;
}
