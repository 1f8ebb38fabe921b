// The parts of git time-of-death's reports that the page reads.

type Outcome = "good" | "bad" | "untestable";

interface CaseList {
  cases: CaseSummary[];
  unreadable: string[];
}

interface CaseSummary {
  case: string;
  state: "running" | "stopped" | "finished";
  verdict: string;
  summary: string;
  culprit: string | null;
  repository: string;
  created: string;
  good: End;
  bad: End;
  check: string;
  checks: number;
}

interface CaseReport extends CaseSummary {
  change: "broke" | "fixed" | null;
  parents: string[];
  landed_in: string | null;
  is_merge: boolean;
  suspects: string[];
  confidence_in_words: string | null;
  flaky: boolean;
  failure: string | null;
  advice: Notice[];
  notices: Notice[];
  resumable: boolean;
  commits_in_range: number;
  check_time_ms: number;
  commits: Record<string, Tested | undefined>;
  strip: Mark[];
  receipts: Receipt[];
  hunks: Hunk[];
  cause: Cause | null;
  replays: Replay[];
  autopsy: CaseAutopsy | null;
  secrets_hidden: number;
  /** Only from the console that is running it. */
  activity?: Activity | null;
}

interface Activity {
  running: boolean;
  doing: string | null;
  error: Problem | null;
  progress: {
    testing: { commit: string; subject: string }[];
    summary: string;
  } | null;
}

interface End {
  name: string;
  commit: string;
}
interface Notice {
  level: string;
  text: string;
}
interface Tested extends CommitLine {
  passes: number;
  failures: number;
  untestable: number;
  runs_in_words: string;
}
interface Mark {
  state: Outcome | "untested" | "mixed" | "culprit";
  commit: string | null;
  count: number;
  suspect: boolean;
}

interface Receipt {
  commit: string;
  phase: string;
  outcome: Outcome;
  reason?: string;
  altered?: string;
  suspects_left?: number;
  ending: string;
  exit_code: number | null;
  signal?: number;
  duration_ms: number;
  clean: boolean;
  output: string;
  worker?: string;
}

interface CulpritDiff {
  hunks: Hunk[];
  hunks_omitted: number;
}
interface Hunk {
  number: number;
  path: string;
  old_path: string | null;
  change: string;
  line: number | null;
  fatal: boolean;
  lines: HunkLine[];
  lines_omitted: number;
  withheld: string | null;
}
interface HunkLine {
  kind: "context" | "added" | "removed";
  text: string;
  old_line: number | null;
  new_line: number | null;
}
interface Cause {
  summary: string;
  undo: { outcome: string; summary: string; patch: string | null } | null;
  reasons: (Credit & { text: string })[];
  caveat: string;
}

interface Replay {
  verdict: string;
  summary: string;
  proposal: string;
  restricted: boolean;
  files: { path: string; applied: string; why: string | null }[];
  allowed: string[];
  steps: ReplayStep[];
  receipts: Receipt[];
  notes: string[];
}
interface ReplayStep {
  step: "parent" | "broken" | "proposal" | "unrestricted";
  commit: string;
  outcome: Outcome;
  summary: string;
}

interface CaseAutopsy {
  speaker: Speaker;
  first_difference: { line: number; passing: string | null; failing: string | null } | null;
  hypothesis: { summary: Claim; hypotheses: Claim[]; next_checks: string[] } | null;
  evidence: Evidence[];
}
interface Claim extends Cited {
  quote: Quote | null;
  contradiction: string | null;
}
