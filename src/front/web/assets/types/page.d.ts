// The routes, and what stands between a view and its source: a server, or a recording.

interface GetRoutes {
  session: Session;
  graveyard: Graveyard;
  record: GraveRecord;
  evidence: Evidence;
  commit: CommitDiff;
  repositories: { repos: string[] };
  files: { files: string[] };
  location: TypedLocation;
  file: SourceFile;
  cases: CaseList;
  case: WatchedCase;
  "case/diff": CulpritDiff;
  "case/export": { name: string; text: string };
}

interface PostRoutes {
  folders: { folder: string };
  demo: Samples;
  summon: GraveRecord;
  ask: GhostAnswer;
  autopsy: Autopsy;
  resurrect: Resurrection;
  rest: Obituary;
  obituary: Obituary;
  archive: Archived;
  why: LineAnswer;
  cases: CaseReport;
  "case/cancel": CaseReport;
  "case/resume": CaseReport;
  "case/replay": Replay;
  "case/autopsy": CaseAutopsy;
}

interface Session {
  speaker?: Speaker;
  suggestions: string[];
  folders?: string[];
  earlier_folders?: string[];
  room?: { hosts: string[]; megabytes: number };
  model?: ModelStatus | null;
}

interface SourceFile {
  path: string;
  lines: string[];
  digest?: string;
  secrets_hidden: number;
  /** Why there are no lines to show. */
  problem?: Problem;
}

interface TypedLocation {
  path: string;
  line?: number;
  end_line?: number;
  name?: string;
}

/** The activity comes only from the console that is running the case. */
type WatchedCase = CaseReport & {
  activity?: Activity | null;
  in_use_elsewhere?: boolean;
  out_of_reach?: OutOfReach;
  bare?: boolean;
};
type Citable = Exhibit & Partial<Pick<Evidence, "is_diff" | "kind" | "commit">>;
type Cited = Pick<Checked, "pieces">;

interface Samples {
  graveyard: string;
  shop: { repo: string; path: string; line: number };
  regression: { repo: string; command: string };
}
interface Problem {
  status?: number;
  message: string;
  hints?: string[];
  /** The page's own addition. */
  remedy?: Remedy;
}

/** Something that one click can do, after which the failed request is made again. */
interface Remedy {
  label: string;
  doing: string;
  apply: (call: Call) => Promise<unknown>;
  signal: AbortSignal;
}

/** A form's values, by the names of its controls. */
type Draft = { [name: string]: string | number | boolean | null };

type ServerEvent =
  | { event: "progress" | "note" | "warning" | "hint"; text: string }
  | { event: "speech"; speech: Speech }
  // The route's own report, as it stands without a model.
  | { event: "built_in"; built_in: any }
  | { event: "waiting" };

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
  read: (call: Call) => Promise<CaseReport>;
  diff: (call: Call) => Promise<CulpritDiff>;
  cancel: (call: Call) => Promise<CaseReport>;
  resume: (call: Call) => Promise<CaseReport>;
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

interface RecordedCase {
  case: CaseReport;
  diff: CulpritDiff | null;
}
type Recording = { recorded: string; room: string | null } & (RecordedSeance | RecordedCase);
