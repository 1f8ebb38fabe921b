// The routes, and what stands between a view and its source: a server, or a recording.

interface GetRoutes {
  session: Session;
  graveyard: Graveyard;
  record: GraveRecord;
  evidence: Evidence;
  repositories: { repos: string[] };
  files: { files: string[] };
  file: SourceFile;
  cases: CaseList;
  case: CaseReport;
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
  speaker: Speaker;
  suggestions: string[];
  folders?: string[];
  room?: { hosts: string[]; megabytes: number };
  model?: ModelStatus | null;
}

interface SourceFile {
  path: string;
  lines: string[];
  secrets_hidden: number;
}

/** The activity comes only from the console that is running the case. */
type WatchedCase = CaseReport & { activity?: Activity | null };
type Citable = Exhibit & { is_diff?: boolean };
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
}

type ServerEvent =
  | { event: "progress" | "note" | "warning" | "hint"; text: string }
  | { event: "speech"; speech: Speech }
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

/** Whatever a grave's ghost speaks through. */
interface GhostSource {
  kind: "console" | "room" | "recording";
  questions: string[];
  /** A remark on who is speaking. */
  remark?: string;
  evidence: (id: string, call: Call) => Promise<Evidence>;
  ask: (question: string, call: Call) => Promise<GhostAnswer>;
  autopsy: (call: Call) => Promise<Autopsy>;
  resurrect: (call: Call) => Promise<Resurrection>;
  rest: (call: Call) => Promise<Obituary>;
  save?: (markdown: string, replace: boolean, call: Call) => Promise<Obituary>;
  archive?: (out: string, call: Call) => Promise<Archived>;
}

/** What can be done to a live case. */
interface CaseActions {
  hasModel: boolean;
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
  isRunning: boolean;
}

interface RecordedCase {
  case: CaseReport;
  diff: CulpritDiff | null;
}
type Recording = { recorded: string; room: string | null } & (RecordedSeance | RecordedCase);
