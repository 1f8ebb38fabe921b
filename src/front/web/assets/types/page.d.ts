// What stands between a view and its source: a server, or a recording.
// Whatever crosses from Rust is in reports.d.ts.

/** A file that is gone, or too long, has no lines to show but can be asked about. */
type ShownFile = Omit<SourceFile, "digest"> & { digest?: string; problem?: Problem };
type Citable = Exhibit & Partial<Pick<Evidence, "is_diff" | "kind" | "commit">>;
type Cited = Pick<Checked, "pieces">;

/** A refusal by the server, or a failure of the page's own. */
type Problem = Partial<ErrorReply> & { message: string; remedy?: Remedy };

/** Something that one click can do, after which the failed request is made again. */
interface Remedy {
  label: string;
  doing: string;
  apply: (call: Call) => Promise<unknown>;
  signal: AbortSignal;
}

/** A form's values, by the names of its controls. */
type Draft = { [name: string]: string | number | boolean | null };

interface Call {
  signal: AbortSignal;
  onEvent: (event: ServerEvent) => void;
}

/** What a view is drawn from. The signal is aborted when the user leaves it. */
interface Visit {
  place: Record<string, string>;
  session: Session;
  signal: AbortSignal;
}

/** `path` names the file to show first. */
type CommitReader = (commit: string, call: Call, path?: string | null) => Promise<CommitDiff>;

interface Turn {
  question: string;
  /** Its place among the source's own questions. */
  suggestion?: number;
  answer?: GhostAnswer;
}

/** Whatever a grave's ghost speaks through. */
interface GhostSource {
  kind: "console" | "room" | "recording";
  questions: string[];
  /** A remark on who is speaking. */
  remark?: HTMLElement;
  /** Where the conversation is kept. A recording has none, and takes no new question. */
  storageKey?: string;
  commit: CommitReader;
  evidence: (id: string, call: Call) => Promise<Evidence>;
  ask: (turn: Turn, call: Call) => Promise<GhostAnswer>;
  autopsy: (call: Call) => Promise<Autopsy>;
  resurrect: (call: Call) => Promise<Resurrection>;
  rest: (call: Call) => Promise<Obituary>;
  save?: (markdown: string, replace: boolean, call: Call) => Promise<Obituary>;
  archive?: (out: string, call: Call) => Promise<Archived>;
}

/** What can be done to a live case. */
interface CaseActions {
  /** Where the user says that the repository is now. */
  movedTo?: string;
  autopsyRemark: HTMLElement;
  commitsOf: (repo: string) => CommitReader;
  read: (call: Call) => Promise<WatchedCase>;
  diff: (call: Call) => Promise<CulpritDiff>;
  cancel: (call: Call) => Promise<WatchedCase>;
  resume: (call: Call) => Promise<WatchedCase>;
  replay: (proposal: object, call: Call) => Promise<Replay>;
  autopsy: (call: Call) => Promise<CaseAutopsy>;
  save: (format: string, call: Call) => Promise<void>;
}
interface LiveCase {
  actions: CaseActions;
  signal: AbortSignal;
  isSearching: boolean;
  /** Where its repository can be read, if anywhere. */
  repo?: string;
  readCommit?: CommitReader;
  /** Builds a part once, so that it outlasts redrawing, and again when its basis changes. */
  keep: <Part>(name: string, basis: unknown, build: () => Part) => Part;
  refresh: () => Promise<void>;
}
