//! One repository's record: a death certificate, or a briefing for whoever returns to it.

use super::{heading, heartbeat, hidden_secrets, quoted, risk};
use crate::base::text::count;
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::phrases::days_ago;
use crate::jobs::seance::report::{
    FileChange, FileStatus, GraveStatus, OmenKind, Owner, RepoRecord, TodoKind,
};

/// How much of each list is shown.
struct Limits {
    items: usize,
    /// The files whose diff is shown, and the lines of each.
    diffs: usize,
    diff_lines: usize,
    names_in_a_line: usize,
}

const SHORT: Limits = Limits {
    items: 8,
    diffs: 3,
    diff_lines: 6,
    names_in_a_line: 3,
};
const WHOLE: Limits = Limits {
    items: usize::MAX,
    diffs: usize::MAX,
    diff_lines: usize::MAX,
    names_in_a_line: usize::MAX,
};

pub fn record(screen: &mut Screen, record: &RepoRecord, is_whole: bool) {
    let limits = if is_whole { &WHOLE } else { &SHORT };
    let is_dead = record.grave.died.is_some();
    certificate(screen, record);
    heartbeat::draw(screen, record);

    if let Some(operation) = &record.operation {
        heading(screen, "Unfinished", "");
        screen.item("  ", Line::of(Tone::Warn, &operation.text));
    }
    if record.counts.uncommitted > 0 {
        let title = if is_dead {
            "Died holding"
        } else {
            "Uncommitted"
        };
        heading(screen, title, &count(record.counts.uncommitted, "file"));
        files(
            screen,
            "  ",
            &record.uncommitted,
            record.counts.uncommitted,
            limits,
        );
    }
    stashes(screen, record, limits);
    commits(screen, record, if is_whole { usize::MAX } else { 4 });
    unmerged(screen, record, limits);
    todos(screen, record, limits);
    omens(screen, record);
    only_here(screen, record, limits);

    screen.gap();
    for note in &record.unread {
        screen.item(Line::of(Tone::Warn, "Note: "), note);
    }
    hidden_secrets(screen, record.secrets_hidden);
}

fn certificate(screen: &mut Screen, record: &RepoRecord) {
    let grave = &record.grave;
    let silence = grave.silent_days.map(days_ago).unwrap_or_default();
    let state = match grave.status {
        GraveStatus::Alive => {
            Line::of(Tone::Good, "alive").plain(format!(", last active {silence}"))
        }
        GraveStatus::Dead if grave.owner == Owner::Other => {
            Line::of(Tone::Bad, format!("✝ this copy died {silence}"))
        }
        GraveStatus::Dead => Line::of(Tone::Bad, "✝ died ").and(Tone::Bad, &silence),
        GraveStatus::Stillborn => {
            Line::of(Tone::Bad, "✝ stillborn").plain(": it never had a commit")
        }
        GraveStatus::Unreadable => Line::of(Tone::Warn, "unreadable"),
    };
    screen.line(Line::of(Tone::Bold, &grave.name).plain("  ").join(&state));

    let mut facts = Vec::new();
    if let Some(born) = grave.born {
        let counts = record.counts;
        facts.push(format!(
            "{} {}",
            if grave.shallow { "known from" } else { "born" },
            born.day()
        ));
        facts.push(match (&grave.author, counts.authors) {
            (Some(author), 1) => format!("{} by {author}", count(counts.commits, "commit")),
            _ => format!(
                "{} by {}",
                count(counts.commits, "commit"),
                count(counts.authors, "author")
            ),
        });
        facts.push(
            record
                .branch
                .as_ref()
                .map_or("HEAD detached".to_owned(), |name| format!("on {name}")),
        );
        screen.line(Line::of(Tone::Dim, facts.join(" · ")));
    }
    if grave.owner == Owner::Other {
        let remark = "A clone of somebody else's project, which may have moved on since.";
        screen.line(Line::of(Tone::Dim, remark));
    }

    screen.gap();
    if let Some(sign) = &grave.last_sign {
        let title = if grave.died.is_some() {
            "Time of death"
        } else {
            "Where you were"
        };
        field(
            screen,
            title,
            Line::from(sign.date.minute()).and(Tone::Dim, format!(", {}", sign.text)),
        );
    }
    if let Some(words) = &grave.last_words {
        field(screen, "Last words", quoted(words).into());
    }
    if let Some(cause) = grave.cause.filter(|_| grave.status == GraveStatus::Dead) {
        field(
            screen,
            "Cause of death",
            Line::of(Tone::Accent, cause.phrase()).and(Tone::Dim, " (a guess)"),
        );
        for evidence in &grave.cause_evidence {
            let indent = if is_narrow(screen) { 2 } else { LABEL };
            screen.item(Line::of(Tone::Dim, format!("{:indent$}· ", "")), evidence);
        }
    }
    if let Some(heir) = &grave.successor {
        field(
            screen,
            "Survived by",
            Line::from(&heir.name).and(Tone::Dim, format!(", born {}", heir.born.day())),
        );
    }
}

const LABEL: usize = 16;

fn is_narrow(screen: &Screen) -> bool {
    screen.width() < 60
}

fn field(screen: &mut Screen, title: &str, value: Line) {
    let title = Line::of(Tone::Bold, format!("{title}:"));
    if is_narrow(screen) {
        screen.line(title);
        screen.item("  ", value);
    } else {
        screen.item(title.fit(LABEL), value);
    }
}

/// Says how many of `total` things were not shown, when the report holds `held` of them.
fn and_more(screen: &mut Screen, indent: &str, held: usize, total: usize, limits: &Limits) {
    let shown = held.min(limits.items);
    if total > shown {
        let remedy = if held > shown {
            " (git seance record --all)"
        } else {
            ""
        };
        screen.item(
            indent,
            Line::of(Tone::Dim, format!("and {} more{remedy}", total - shown)),
        );
    }
}

fn files(screen: &mut Screen, indent: &str, files: &[FileChange], total: usize, limits: &Limits) {
    for (number, file) in files.iter().take(limits.items).enumerate() {
        let (tone, change) = match file.change {
            FileStatus::Modified => (Tone::Plain, "modified"),
            FileStatus::Added => (Tone::Plain, "added"),
            FileStatus::Deleted => (Tone::Plain, "deleted"),
            FileStatus::Conflicted => (Tone::Bad, "conflicted"),
            FileStatus::Untracked => (Tone::Plain, "untracked"),
        };
        let mut line = Line::of(tone, change)
            .plain(" ")
            .and(Tone::Accent, &file.path);
        for (tone, sign, lines) in [
            (Tone::Good, '+', file.added),
            (Tone::Bad, '-', file.removed),
        ] {
            if lines > 0 {
                line = line.and(tone, format!(" {sign}{lines}"));
            }
        }
        if let Some(note) = &file.note {
            line = line.and(Tone::Dim, format!(" ({note})"));
        }
        screen.item(indent, line);
        if number < limits.diffs {
            diff(screen, indent, &file.diff, limits.diff_lines);
        }
    }
    and_more(screen, indent, files.len(), total, limits);
}

/// A short diff keeps only the lines that changed and say something.
fn diff(screen: &mut Screen, indent: &str, diff: &str, most: usize) {
    let is_telling = |line: &&str| {
        line.strip_prefix(['+', '-'])
            .is_some_and(|rest| !rest.trim().is_empty())
    };
    let lines: Vec<_> = diff
        .lines()
        .filter(|line| most == usize::MAX || is_telling(line))
        .collect();
    let margin = Line::of(Tone::Dim, format!("{indent}│ "));
    for line in lines.iter().take(most) {
        screen.clipped(margin.clone().and(Tone::of_diff(line, Tone::Dim), line));
    }
    if lines.len() > most {
        screen.clipped(margin.and(Tone::Dim, "…"));
    }
}

fn stashes(screen: &mut Screen, record: &RepoRecord, limits: &Limits) {
    if record.stashes.is_empty() {
        return;
    }
    heading(screen, "Stashed", &count(record.counts.stashes, "stash"));
    for (number, stash) in record.stashes.iter().take(limits.items).enumerate() {
        let title =
            Line::of(Tone::Warn, &stash.name).and(Tone::Dim, format!(" {} ", stash.date.day()));
        screen.item("  ", title.plain(&stash.message));
        let diffs = if number < limits.diffs {
            limits.diffs / 3
        } else {
            0
        };
        let limits = Limits {
            items: limits.items / 2,
            diffs,
            ..*limits
        };
        files(screen, "    ", &stash.files, stash.file_count, &limits);
    }
    and_more(
        screen,
        "  ",
        record.stashes.len(),
        record.counts.stashes,
        limits,
    );
}

fn commits(screen: &mut Screen, record: &RepoRecord, most: usize) {
    if !record.latest.is_empty() {
        heading(screen, "Last commits", "");
    }
    for commit in record.latest.iter().take(most) {
        let id = Line::of(Tone::Warn, format!("  {:.7} ", commit.commit));
        let day = if is_narrow(screen) {
            String::new()
        } else {
            commit.date.day() + " "
        };
        screen.clipped(id.and(Tone::Dim, day).plain(&commit.subject));
    }
}

fn unmerged(screen: &mut Screen, record: &RepoRecord, limits: &Limits) {
    let Some(default) = record
        .default_branch
        .as_ref()
        .filter(|_| !record.unmerged.is_empty())
    else {
        return;
    };
    heading(
        screen,
        &format!("Never merged into {default}"),
        &count(record.counts.unmerged, "branch"),
    );
    for branch in record.unmerged.iter().take(limits.items) {
        let facts = format!(" {}, {} ", count(branch.ahead, "commit"), branch.date.day());
        screen.item(
            "  ",
            Line::of(Tone::Accent, &branch.name)
                .and(Tone::Dim, facts)
                .plain(quoted(&branch.subject)),
        );
    }
    and_more(
        screen,
        "  ",
        record.unmerged.len(),
        record.counts.unmerged,
        limits,
    );
}

fn todos(screen: &mut Screen, record: &RepoRecord, limits: &Limits) {
    if record.todos.is_empty() {
        return;
    }
    heading(screen, "Left to do", &count(record.counts.todos, "note"));
    for todo in record.todos.iter().take(limits.items) {
        let marker = match todo.kind {
            TodoKind::Todo => Line::of(Tone::Dim, "  TODO  "),
            TodoKind::Fixme => Line::of(Tone::Warn, "  FIXME "),
            TodoKind::Box => Line::of(Tone::Dim, "  [ ]   "),
        };
        let words = Line::from(&todo.text).clip(limits.items.saturating_mul(20));
        let space = if todo.text.is_empty() { "" } else { " " };
        screen.item(
            marker,
            Line::of(Tone::Accent, format!("{}:{}", todo.path, todo.line))
                .plain(space)
                .join(&words),
        );
    }
    and_more(
        screen,
        "  ",
        record.todos.len(),
        record.counts.todos,
        limits,
    );
}

/// Those that the screen has not already given as evidence, or under a heading of their own.
fn omens(screen: &mut Screen, record: &RepoRecord) {
    let has_own_heading = [
        OmenKind::UncommittedWork,
        OmenKind::StashedWork,
        OmenKind::UnfinishedOperation,
    ];
    let omens = record
        .omens
        .iter()
        .filter(|omen| !has_own_heading.contains(&omen.kind));
    let omens: Vec<_> = omens
        .filter(|omen| !record.grave.cause_evidence.contains(&omen.text))
        .collect();
    if !omens.is_empty() {
        heading(screen, "Omens", "");
    }
    for omen in omens {
        screen.item(Line::of(Tone::Dim, "  · "), &omen.text);
    }
}

fn only_here(screen: &mut Screen, record: &RepoRecord, limits: &Limits) {
    let grave = &record.grave;
    let size = grave.sizes.as_ref().map(|sizes| sizes.size_text.as_str());
    let remarks: Vec<_> = size.into_iter().chain(grave.as_of.as_deref()).collect();
    heading(screen, "Only on this disk", &remarks.join(" · "));
    if let Some(reason) = &grave.safe_because {
        screen.item(Line::of(Tone::Good, "  ✓ "), format!("nothing: {reason}"));
    }
    risk::details(screen, grave, limits.names_in_a_line);
}
