// Made from the Rust types by 'UPDATE_TYPES=1 cargo test --lib generated'.
interface GetRoutes { "case": WatchedCase }
interface GetRoutes { "case/diff": CulpritDiff }
interface GetRoutes { "case/export": ExportedCase }
interface GetRoutes { "cases": CaseList }
interface GetRoutes { "commit": CommitDiff }
interface GetRoutes { "evidence": Evidence }
interface GetRoutes { "file": SourceFile }
interface GetRoutes { "files": FileNames }
interface GetRoutes { "graveyard": Graveyard }
interface GetRoutes { "location": TypedLocation }
interface GetRoutes { "record": GraveRecord }
interface GetRoutes { "repositories": RepositoryList }
interface GetRoutes { "session": Session }
interface PostRoutes { "archive": Archived }
interface PostRoutes { "ask": GhostAnswer }
interface PostRoutes { "autopsy": Autopsy }
interface PostRoutes { "case/autopsy": CaseAutopsy }
interface PostRoutes { "case/cancel": WatchedCase }
interface PostRoutes { "case/replay": Replay }
interface PostRoutes { "case/resume": WatchedCase }
interface PostRoutes { "cases": WatchedCase }
interface PostRoutes { "demo": Samples }
interface PostRoutes { "folders": ChosenFolder }
interface PostRoutes { "obituary": Obituary }
interface PostRoutes { "rest": Obituary }
interface PostRoutes { "resurrect": Resurrection }
interface PostRoutes { "summon": GraveRecord }
interface PostRoutes { "why": LineAnswer }
type About = "lines" | "file" | "removed_lines" | "removed_file";
type Activity = { running: boolean, progress: Progress | null, doing: Redacted | null, error: ErrorReply | null, };
type AnswerOutcome = "answered" | "silent" | "incomplete";
type Api = "ollama" | "openai";
type Applied = "whole" | "partly" | "no";
type Archived = { path: string, archive: string, files: number, bytes: number, archive_bytes: number, summary: string, proof: string, left_out: Array<LeftOut>, brought_in: Array<BroughtIn>, secret_files: Array<string>, warnings: Array<string>, };
type Autopsy = { name: string, status: GraveStatus, cause: CauseOfDeath | null, coroner_cause: CauseOfDeath | null, cause_evidence: Array<string>, overruled: boolean, wanted_to_be: Checked, last_moment: Checked, epitaph: Checked, cached: boolean, sentences: number, sound_sentences: number, evidence: Array<Evidence>, speaker: Speaker, secrets_hidden: number, };
type Beat = { start: Moment, commits: number, };
type Branch = { name: string, commit: string, date: Moment, subject: string, ahead: number, };
type BroughtIn = { from: string, to: string, };
type Carried = { path: string, sha256: string, };
type CaseAutopsy = { case: string, culprit: Oid, first_difference: Difference | null, speaker: Speaker, hypothesis: Hypothesis | null, evidence: Array<Exhibit>, replies: Array<Reply>, secrets_hidden: number, };
type CaseList = { cases: Array<CaseSummary>, unreadable: Array<string>, };
type CaseReport = { case: string, state: State, summary: string, remarks: Array<string>, range: SuspectRange | null, resumable: boolean, repository: string, created: Moment, good: End, bad: End, check: string, recipe: Recipe, options: SearchOptions, commits_in_range: number, checks: number, check_time_ms: number, effort: string, confidence_in_words: string | null, commits: { [key in Oid]: Tested }, strip: Array<Mark>, plot: Plot | null, receipts: Array<Receipt>, notices: Array<Notice>, secrets_hidden: number, verdict: SearchVerdict, reason: WhyInconclusive | null, culprit: Oid | null, change: Effect | null, parents: Array<Oid>, landed_in: Oid | null, is_merge: boolean, suspects: Array<Oid>, confidence: number | null, flaky: boolean, warm_runs_discarded: boolean, shifts: Array<Shift>, ends: Shift | null, rest: WhyInconclusive | null, failure: string | null, advice: Array<Notice>, hunks: Array<Hunk>, cause: Cause | null, inside: Inside | null, replays: Array<Replay>, unfinished_replay: UnfinishedReplay | null, autopsy: CaseAutopsy | null, };
type CaseSummary = { case: string, state: State, verdict: SearchVerdict, summary: string, culprit: Oid | null, repository: string, created: Moment, good: End, bad: End, check: string, checks: number, unfinished_replay: UnfinishedReplay | null, };
type Cause = { status: NarrowingStatus, summary: string, fatal_hunks: number, total_hunks: number, checks: number, runs: number, failures: number, value: string | null, flaky: boolean, resumable: boolean, undo: Undo | null, reasons: Array<Reason>, packages: Array<Package>, caveat: string, };
type CauseOfDeath = string;
type Change = "introduced" | "changed" | "removed" | "moved" | "restyled";
type Checked = { text: string, pieces: Array<Piece>, sentences: number, sound_sentences: number, };
type ChosenFolder = { folder: string, };
type Citation = { id: string, verdict: Standing, reason: string | null, };
type Claim = { quote: ClaimQuote | null, contradiction: string | null, text: string, pieces: Array<Piece>, sentences: number, sound_sentences: number, };
type ClaimQuote = { text: string, verdict: QuoteVerdict, reason: string | null, evidence: string | null, };
type Clearance = { safe_bytes: number, safe_text: string, unversioned: Array<Unversioned>, };
type CommitDiff = { commit: Oid, author: string, date: Moment, message: string, remark: string | null, files: Array<FileChange>, file_count: number, secrets_hidden: number, };
type CommitLine = { commit: string, date: Moment, author: string, subject: string, };
type Counts = { commits: number, authors: number, files: number, uncommitted: number, stashes: number, unmerged: number, todos: number, };
type Credit = { source: Source, commit?: Oid | null, url?: string | null, author: string, date: Moment, subject: Redacted, path?: string | null, };
type CulpritDiff = { hunks: Array<Hunk>, hunks_omitted: number, secrets_hidden: number, };
type Difference = { line: number, passing: string | null, failing: string | null, };
type Effect = "broke" | "fixed";
type End = { name: string, commit: Oid, };
type Ending = "exited" | "timed_out" | "not_started" | "setup_failed";
type ErrorReply = { status: number, message: Redacted, hints: Array<Redacted>, };
type Evidence = { id: string, kind: EvidenceKind, title: Redacted, text: Redacted, is_diff: boolean, commit: string | null, author: Redacted | null, date: Moment | null, path: Redacted | null, line: number | null, changes: Array<Redacted>, };
type EvidenceKind = "commit" | "todo" | "readme" | "file" | "uncommitted" | "successor" | "dossier";
type Exchange = { prompt_tokens: number, replies: Array<Reply>, };
type Exhibit = { id: string, title: string, text: string, };
type ExportedCase = { name: string, text: string, };
type FileChange = { path: string, change: FileStatus, date: Moment | null, added: number, removed: number, diff: string, note: string | null, };
type FileNames = { files: Array<string>, };
type FileStatus = "modified" | "added" | "deleted" | "conflicted" | "untracked";
type GhostAnswer = { question: Redacted, outcome: AnswerOutcome, text: string, pieces: Array<Piece>, unread: Array<string>, prompt_tokens: number | null, prompt_ms: number | null, sentences: number, sound_sentences: number, evidence: Array<Evidence>, speaker: Speaker, secrets_hidden: number, };
type GraveRecord = { bare: boolean, branch: string | null, head: string | null, default_branch: string | null, counts: Counts, latest: Array<CommitLine>, uncommitted: Array<FileChange>, stashes: Array<Stash>, operation: Operation | null, unmerged: Array<Branch>, todos: Array<Todo>, omens: Array<Omen>, heartbeat: Array<Beat>, heartbeat_days: number, lifeline: Array<Beat>, unread: Array<string>, secrets_hidden: number, path: string, escaped_path?: string | null, name: string, status: GraveStatus, reason: string | null, owner: Owner, author: string | null, born: Moment | null, shallow: boolean, died: Moment | null, last_sign: SignOfLife | null, lived: string | null, silent_days: number | null, last_words: string | null, last_commit: string | null, cause: CauseOfDeath | null, cause_evidence: Array<string>, survived_by: string | null, successor: Successor | null, risk: Risk, only_here: Array<OnlyHere>, doubts: Array<string>, safe_because: string | null, as_of: string | null, reflog_only: number | null, last_fetch: Moment | null, worktrees: Array<string>, } & Partial<Sizes>;
type GraveStatus = "alive" | "dead" | "stillborn" | "unreadable";
type Graveyard = { roots: Array<string>, dead_after_days: number, repos: Array<Tombstone>, unsearched: Array<string>, remotes_asked: boolean, secrets_hidden: number, } & Partial<Clearance>;
type HistoryStep = { commit: Oid, path: string, line: number, asked_line: number, change: Change, text: string, author: string, date: Moment, subject: string, };
type Hunk = { number: number, path: string, old_path: string | null, change: HunkChange, line: number | null, fatal: boolean, lines: Array<HunkLine>, lines_omitted: number, withheld: Withheld | null, secrets_hidden: number, };
type HunkChange = "lines" | "added" | "deleted" | "renamed" | "mode" | "replaced";
type HunkLine = { kind: LineKind, text: string, old_line: number | null, new_line: number | null, };
type Hypothesis = { summary: Claim, hypotheses: Array<Claim>, next_checks: Array<string>, };
type Inside = { path: string, report: CaseReport, };
type Lead = { text: string, label: string, continues: boolean, place: string | null, caveat: string | null, source: Source, commit?: Oid | null, url?: string | null, author: string, date: Moment, subject: Redacted, path?: string | null, };
type LeftOut = { path: string, bytes: number, reason: string, };
type Level = "note" | "warning" | "hint";
type LineAnswer = { about: About, path: string, submodule?: string | null, line: number, end_line: number, rev: Oid | null, code: Array<string>, question: string, uncommitted: Uncommitted | null, remarks: Array<string>, outcome: AnswerOutcome, summary: string | null, quotes: Array<Quote>, leads: Array<Lead>, built_in?: Array<Quote>, history: Array<HistoryStep>, trail: Array<string>, gaps: Array<Unread>, tickets: Array<Ticket>, next: NextStep | null, speaker: Speaker | null, exchange?: Exchange | null, secrets_hidden: number, };
type LineKind = "context" | "added" | "removed";
type Listed = { name: string, remote_host: string | null, };
type Mark = { state: MarkState, commit: Oid | null, count: number, suspect: boolean, };
type MarkState = "untested" | "good" | "bad" | "mixed" | "untestable" | "culprit";
type Measure = "time" | "memory" | { "pattern": string };
type ModelStatus = { server: string | null, api: Api | null, reachable: boolean, models: Array<Listed>, configured: string | null, speaker: Speaker, evidence_goes_to: string | null, problem: string | null, hints: Array<string>, };
type Moment = string;
type NarrowingStatus = "minimal" | "out_of_time" | "out_of_checks" | "interrupted" | "unsettled" | "not_reproduced";
type NearestSentence = { text: string, diff: Array<WordChange>, source: Source, commit?: Oid | null, url?: string | null, author: string, date: Moment, subject: Redacted, path?: string | null, };
type NextStep = { searched: Array<string>, ask: Array<Witness>, suggestions: Array<string>, tickets: Array<Ticket>, };
type Notice = { level: Level, text: string, };
type Obituary = { name: string, dates: string, epitaph: string, paragraphs: Array<Checked>, markdown: string, saved_to: string | null, sentences: number, sound_sentences: number, evidence: Array<Evidence>, speaker: Speaker, secrets_hidden: number, };
type Oid = string;
type Omen = { kind: OmenKind, text: string, commits: Array<string>, };
type OmenKind = "unfinished_words" | "unfinished_operation" | "uncommitted_work" | "stashed_work" | "stuck_words" | "fix_run" | "released" | "superseded" | "sprint" | "hackathon" | "setup_only" | "rewrite" | "open_plans" | "todo_pile" | "widening_gaps" | "successor";
type OnlyHere = { kind: OnlyHereKind, text: string, count: number, items: Array<string>, item_count: number, };
type OnlyHereKind = "no_remote" | "remote_gone" | "no_backup" | "commits" | "refs" | "notes" | "stashes" | "modified" | "untracked" | "ignored" | "large_files" | "keys" | "hooks" | "patches" | "worktree" | "submodule" | "nested_repository";
type Operation = { kind: string, text: string, has_autostash: boolean, };
type OutOfReach = "moved" | "not_chosen";
type Outcome = "good" | "bad" | "untestable";
type Owner = "you" | "other" | "unknown";
type Package = { name: string, from: string | null, to: string | null, summary: string, };
type Phase = "ends" | "search" | "confirm" | "narrow" | "replay";
type Piece = { "kind": "text", text: string, } | { "kind": "citation" } & Citation;
type Plot = { points: Array<PlotPoint>, bottom: string, top: string, };
type PlotPoint = { commit: Oid, value: number, x: number, y: number, is_shift: boolean, };
type Progress = { testing: Array<Testing>, checks: number, suspects: number, remaining_ms: number | null, summary: string, };
type ProposedFile = { path: string, role: Role, applied: Applied, why: string | null, };
type Quote = { text: string, verdict: Verdict, reason: string | null, corrected?: boolean, nearest?: NearestSentence | null, } & Partial<Credit>;
type QuoteVerdict = "kept" | "struck";
type Reason = { text: string, source: Source, commit?: Oid | null, url?: string | null, author: string, date: Moment, subject: Redacted, path?: string | null, };
type Receipt = { commit: Oid, phase: Phase, outcome: Outcome, reason?: WhyUntestable | null, altered?: string | null, tree?: Oid | null, suspects_left?: number | null, ending: Ending, exit_code: number | null, signal?: number | null, duration_ms: number, clean: boolean, output: string, output_bytes: number, secrets_hidden: number, expected?: boolean | null, value?: number | null, unit?: ValueUnit | null, is_ambiguous?: boolean, answer?: Outcome | null, worker?: string | null, };
type Recipe = { command: Array<string>, script: Script | null, folder: string, setup: string | null, keep: Array<string>, carried: Array<Carried>, dependencies: Array<string>, expect: string | null, measure: Measure | null, manual: boolean, };
type RecordedCase = { case: CaseReport, diff: CulpritDiff | null, };
type RecordedSeance = { record: GraveRecord, autopsy: Autopsy, conversation: Array<GhostAnswer>, resurrection: Resurrection, obituary: Obituary, commits: { [key in string]: CommitDiff }, };
type Recording = { schema: number, recorded: Moment, room: string | null, };
type Redacted = string;
type Replay = { case: string, verdict: ReplayVerdict, summary: string, proposal: string, culprit: Oid, applied_to: Oid, restricted: boolean, files: Array<ProposedFile>, left_out: Array<string>, allowed: Array<string>, steps: Array<ReplayStep>, receipts: Array<Receipt>, notes: Array<string>, suspicious: boolean, secrets_hidden: number, };
type ReplayStep = { step: Stage, commit: Oid, outcome: Outcome, summary: string, failure: string | null, runs: number, receipt_indices: Array<number>, };
type ReplayVerdict = "fixed" | "not_fixed" | "refused";
type Reply = { text: string, problem: string | null, prompt_tokens: number | null, reply_tokens: number | null, duration_ms: number, prompt_ms: number | null, };
type RepositoryList = { repos: Array<string>, };
type Resurrection = { name: string, status: GraveStatus, wants_to_rise: boolean, reason: Checked, steps: Array<Checked>, commit_message: string, sentences: number, sound_sentences: number, evidence: Array<Evidence>, speaker: Speaker, secrets_hidden: number, };
type Risk = "none" | "at_risk" | "unknown";
type Role = "source" | "check" | "helper" | "test" | "test_configuration" | "outside";
type RoomOffer = { hosts: Array<string>, megabytes: number, };
type SampleLine = { repo: string, path: string, line: number, };
type SampleSearch = { repo: string, good: string, bad: string, command: string, };
type Samples = { graveyard: string, shop: SampleLine, regression: SampleSearch, };
type Script = { name: string, sha256: string, path: string | null, };
type SearchOptions = { first_parent: boolean, narrow: boolean, repeat: number, jobs: number, timeout_ms: number | null, };
type SearchVerdict = "confirmed" | "inconclusive" | "ready" | "not_ready";
type ServerEvent = { "event": "progress", text: Redacted, } | { "event": "note", text: Redacted, } | { "event": "warning", text: Redacted, } | { "event": "hint", text: Redacted, } | { "event": "speech", speech: Speech, } | { "event": "built_in", built_in: any, } | { "event": "traced", traced: LineAnswer, } | { "event": "tombstone", tombstone: Tombstone, } | { "event": "waiting" } | { "event": "error", error: ErrorReply, };
type Session = { suggestions: Array<string>, folders?: Array<string>, earlier_folders?: Array<string>, room?: RoomOffer, speaker?: Speaker, model?: ModelStatus | null, };
type Shift = { commit: Oid, parent: Oid, before: number, after: number, before_spread: number, after_spread: number, percent: number | null, runs: number, summary: string, };
type SignKind = "commit" | "stash" | "edit" | "init";
type SignOfLife = { kind: SignKind, date: Moment, text: string, };
type Sizes = { bytes: number, regenerable_bytes: number, only_here_bytes: number, size_text: string, };
type Source = "message" | "merge" | "note" | "revert" | "comment" | "deleted_comment" | "changelog" | "doc" | "test" | "code" | "pull_request" | "issue" | "review" | "discussion";
type SourceFile = { path: string, lines: Array<string>, digest: string, secrets_hidden: number, };
type Speaker = { "engine": "built_in" } | { "engine": "model", model: string, local: boolean, };
type Speech = { "kind": "restart" } | Piece;
type Stage = "parent" | "broken" | "new_files" | "proposal" | "unrestricted";
type Standing = "real" | "loose" | "phantom";
type Stash = { name: string, commit: string, date: Moment, message: string, file_count: number, files: Array<FileChange>, };
type State = "running" | "stopped" | "finished";
type Successor = { name: string, path: string, born: Moment, days_after: number, first_words: string, };
type SuspectRange = { from: Oid, to: Oid, };
type Tested = { runs_in_words: string, commit: Oid, subject: string, author: string, date: Moment, secrets_hidden: number, passes: number, failures: number, untestable: number, };
type Testing = { commit: Oid, subject: string, phase: Phase, };
type Ticket = { id: string, url: string | null, };
type Todo = { path: string, line: number, kind: TodoKind, text: string, };
type TodoKind = "todo" | "fixme" | "box";
type Tombstone = { path: string, escaped_path?: string | null, name: string, status: GraveStatus, reason: string | null, owner: Owner, author: string | null, born: Moment | null, shallow: boolean, died: Moment | null, last_sign: SignOfLife | null, lived: string | null, silent_days: number | null, last_words: string | null, last_commit: string | null, cause: CauseOfDeath | null, cause_evidence: Array<string>, survived_by: string | null, successor: Successor | null, risk: Risk, only_here: Array<OnlyHere>, doubts: Array<string>, safe_because: string | null, as_of: string | null, reflog_only: number | null, last_fetch: Moment | null, worktrees: Array<string>, } & Partial<Sizes>;
type TypedLocation = { path: string, line?: number | null, end_line?: number | null, name?: string | null, };
type Uncommitted = { "state": "edited", replaces: string, } | { "state": "new" };
type Undo = { outcome: UndoOutcome, summary: string, commit: Oid, hunks: Array<number>, patch: string | null, command: string | null, };
type UndoOutcome = "passes" | "fails" | "untestable" | "conflicts";
type UnfinishedReplay = { running: boolean, summary: string, };
type Unread = { cause: string, remedy: string, };
type Unversioned = { path: string, is_folder: boolean, bytes: number, size_text: string, };
type ValueUnit = "seconds" | "bytes";
type Verdict = "kept" | "struck" | "set_aside";
type WatchedCase = { activity?: Activity | null, in_use_elsewhere?: boolean, out_of_reach?: OutOfReach | null, bare?: boolean, case: string, state: State, summary: string, remarks: Array<string>, range: SuspectRange | null, resumable: boolean, repository: string, created: Moment, good: End, bad: End, check: string, recipe: Recipe, options: SearchOptions, commits_in_range: number, checks: number, check_time_ms: number, effort: string, confidence_in_words: string | null, commits: { [key in Oid]: Tested }, strip: Array<Mark>, plot: Plot | null, receipts: Array<Receipt>, notices: Array<Notice>, secrets_hidden: number, verdict: SearchVerdict, reason: WhyInconclusive | null, culprit: Oid | null, change: Effect | null, parents: Array<Oid>, landed_in: Oid | null, is_merge: boolean, suspects: Array<Oid>, confidence: number | null, flaky: boolean, warm_runs_discarded: boolean, shifts: Array<Shift>, ends: Shift | null, rest: WhyInconclusive | null, failure: string | null, advice: Array<Notice>, hunks: Array<Hunk>, cause: Cause | null, inside: Inside | null, replays: Array<Replay>, unfinished_replay: UnfinishedReplay | null, autopsy: CaseAutopsy | null, };
type WhyInconclusive = "both_pass" | "both_fail" | "untestable_end" | "bad_passes" | "uncommitted" | "no_change" | "gradual" | "lost_in_noise" | "untestable" | "history_ends" | "no_culprit" | "not_reproduced" | "contradictory" | "too_flaky" | "max_checks" | "unfinished";
type WhyUntestable = "skipped" | "timed_out" | "not_started" | "setup_failed" | "different_fault" | "unexpected" | "skipped_by_eye" | "failed" | "no_number" | "several_numbers";
type Withheld = "binary" | "secret" | "large";
type Witness = { name: string, email: string, change: Change, commit: Oid, date: Moment, };
type WordChange = { "in": "both", "text": string } | { "in": "quote", "text": string } | { "in": "record", "text": string };
