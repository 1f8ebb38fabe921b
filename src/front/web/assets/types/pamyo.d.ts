// The parts of git pamyo's answer that the page reads.

interface SourceFile {
  path: string;
  lines: string[];
  secrets_hidden: number;
}

interface LineAnswer {
  path: string;
  line: number;
  end_line: number;
  uncommitted: { state: "edited"; replaces: string } | { state: "new" } | null;
  outcome: string;
  summary: string | null;
  quotes: Quote[];
  leads: Lead[];
  tickets: Ticket[];
  built_in?: Quote[];
  remarks: string[];
  history: HistoryStep[];
  gaps: { cause: string; remedy: string }[];
  next: NextStep | null;
  speaker: Speaker | null;
  secrets_hidden: number;
}

interface Credit {
  source: string;
  commit?: string;
  url?: string;
  author: string;
  date: string;
  subject: string;
  path?: string;
}
interface Quote extends Partial<Credit> {
  text: string;
  verdict: "kept" | "struck" | "set_aside";
  reason: string | null;
  nearest?: Credit & { diff: WordChange[] };
}
interface WordChange {
  in: "both" | "quote" | "record";
  text: string;
}
interface HistoryStep extends CommitLine {
  path: string;
  line: number;
  change: string;
  text: string;
}
interface NextStep {
  searched: string[];
  ask: Witness[];
  tickets: Ticket[];
}
interface Ticket {
  id: string;
  url: string | null;
}
interface Lead extends Credit {
  text: string;
  label: string;
  continues: boolean;
  place: string | null;
  caveat: string | null;
}
interface Witness {
  name: string;
  email: string;
  change: string;
  date: string;
}
