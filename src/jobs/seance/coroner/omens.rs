//! The signs of how a project ended. Each rule states its own evidence.

use std::collections::BTreeSet;

use super::Facts;
use super::wording::PlainSubject;
use crate::base::text::{count, some_of};
use crate::evidence::words;
use crate::jobs::seance::phrases::{DAY, span};
use crate::jobs::seance::report::{Omen, OmenKind};
use crate::outside::git::{Commit, Operation};

/// How many of the last commits are read for their words.
const ENDING: usize = 12;
/// Past this many commits, a run of fixes or a list of plans is ordinary upkeep.
pub const YOUNG: usize = 150;

struct LateCommit<'a> {
    commit: &'a Commit,
    /// Its place in `Facts::commits`.
    place: usize,
    subject: PlainSubject,
}

pub fn omens(facts: &Facts<'_>) -> Vec<Omen> {
    let ending: Vec<_> = (facts.commits.iter().enumerate())
        .filter(|(_, commit)| commit.parents.len() < 2 && !commit.author.name.ends_with("[bot]"))
        .map(|(place, commit)| LateCommit {
            commit,
            place,
            subject: PlainSubject::new(&commit.subject()),
        })
        .filter(|said| !said.subject.is_upkeep())
        .take(ENDING)
        .collect();
    let released = released(facts, &ending);
    let found = [
        superseded(&ending),
        last_words(&ending),
        operation(facts),
        hackathon(facts, &ending),
        fix_run(facts, &ending).filter(|_| released.is_none()),
        uncommitted(facts),
        stashed(facts),
        released,
        setup_only(facts, &ending),
        rewrite(&ending),
        sprint(facts),
        open_plans(facts),
        todo_pile(facts),
        widening_gaps(facts),
    ];
    found.into_iter().flatten().collect()
}

fn omen<'a>(kind: OmenKind, text: String, commits: impl IntoIterator<Item = &'a Commit>) -> Omen {
    let commits = commits
        .into_iter()
        .map(|commit| commit.id.to_string())
        .collect();
    Omen {
        kind,
        text,
        commits,
    }
}

/// The commits from the last real change on: a typo mended afterwards changes nothing.
fn since_last_work<'a>(ending: &'a [LateCommit<'a>]) -> &'a [LateCommit<'a>] {
    let work = ending.iter().position(|said| !said.subject.is_chore());
    &ending[..work.map_or(ending.len(), |place| place + 1)]
}

fn quote(kind: OmenKind, said: &LateCommit<'_>) -> Omen {
    let lead = if said.place == 0 {
        "its last words were"
    } else {
        "near the end it said"
    };
    omen(
        kind,
        format!("{lead} \"{}\"", said.commit.subject()),
        [said.commit],
    )
}

fn superseded(ending: &[LateCommit<'_>]) -> Option<Omen> {
    let said = since_last_work(ending)
        .iter()
        .find(|said| said.subject.is_superseded())?;
    Some(quote(OmenKind::Superseded, said))
}

fn last_words(ending: &[LateCommit<'_>]) -> Option<Omen> {
    since_last_work(ending).iter().find_map(|said| {
        if said.subject.is_stuck() {
            return Some(quote(OmenKind::StuckWords, said));
        }
        said.subject
            .is_unfinished()
            .then(|| quote(OmenKind::UnfinishedWords, said))
    })
}

fn operation(facts: &Facts<'_>) -> Option<Omen> {
    let Operation {
        kind: command,
        text,
        ..
    } = facts.operation?;
    // Whoever bisects is hunting a bug.
    let kind = if *command == "bisect" {
        OmenKind::FixRun
    } else {
        OmenKind::UnfinishedOperation
    };
    Some(omen(
        kind,
        format!("it was left in the middle of {text}"),
        [],
    ))
}

fn life_in_seconds(facts: &Facts<'_>) -> Option<i64> {
    let dates = facts
        .commits
        .iter()
        .map(|commit| commit.author.date.seconds());
    facts
        .is_whole_life
        .then_some(dates.clone().max()?.saturating_sub(dates.min()?))
}

fn hackathon(facts: &Facts<'_>, ending: &[LateCommit<'_>]) -> Option<Omen> {
    let life = life_in_seconds(facts).filter(|&life| life <= 7 * DAY)?;
    let said = ending
        .iter()
        .find(|said| said.subject.names_a_hackathon())?;
    let text = format!(
        "it lived {} and said \"{}\"",
        span(life),
        said.commit.subject()
    );
    Some(omen(OmenKind::Hackathon, text, [said.commit]))
}

fn sprint(facts: &Facts<'_>) -> Option<Omen> {
    // Commits made within minutes are an import, not a weekend's work.
    let life = life_in_seconds(facts).filter(|life| (3600..=3 * DAY).contains(life))?;
    let commits = facts.commits.len();
    let text = format!("all {commits} of its commits came within {}", span(life));
    let ends = [facts.commits.first()?, facts.commits.last()?];
    (commits >= 5).then(|| omen(OmenKind::Sprint, text, ends))
}

fn is_young(facts: &Facts<'_>) -> bool {
    facts.is_whole_life && facts.commits.len() <= YOUNG
}

fn fix_run(facts: &Facts<'_>, ending: &[LateCommit<'_>]) -> Option<Omen> {
    let work = ending.iter().filter(|said| !said.subject.is_chore());
    let end = work.clone().next()?.commit.author.date.seconds();
    let run: Vec<_> = work
        .take_while(|said| said.subject.is_fix())
        .take_while(|said| end.saturating_sub(said.commit.author.date.seconds()) <= 30 * DAY)
        .map(|said| said.commit)
        .collect();
    let [last, second, third, ..] = run[..] else {
        return None;
    };
    let topic = |commit: &Commit| -> BTreeSet<_> {
        let subject = commit.subject();
        let (_verb, rest) = subject.split_once(' ').unwrap_or_default();
        words::terms(rest).into_iter().collect()
    };
    let is_one_bug = !(&(&topic(last) & &topic(second)) & &topic(third)).is_empty();
    let text = format!(
        "it ended on {} fixes in a row, the last \"{}\"",
        run.len(),
        last.subject()
    );
    (is_one_bug || is_young(facts) && facts.tags.is_empty())
        .then(|| omen(OmenKind::FixRun, text, run))
}

fn uncommitted(facts: &Facts<'_>) -> Option<Omen> {
    let text = format!(
        "it was left with uncommitted work in {}",
        some_of(&facts.edited, facts.edited.len(), 2)
    );
    (!facts.edited.is_empty()).then(|| omen(OmenKind::UncommittedWork, text, []))
}

fn stashed(facts: &Facts<'_>) -> Option<Omen> {
    let text = format!(
        "work was stashed and never taken up again: \"{}\"",
        facts.late_stash.as_ref()?
    );
    Some(omen(OmenKind::StashedWork, text, []))
}

fn released(facts: &Facts<'_>, ending: &[LateCommit<'_>]) -> Option<Omen> {
    let tail = since_last_work(ending);
    if let Some(said) = tail.iter().find(|said| said.subject.is_release()) {
        return Some(quote(OmenKind::Released, said));
    }
    let last_work = tail.last()?.place;
    let &(place, tag) = facts.tags.iter().filter(|(_, tag)| is_version(tag)).min()?;
    let text = format!("its last real change was released as {tag}");
    (place <= last_work).then(|| omen(OmenKind::Released, text, facts.commits.get(place)))
}

/// `v2`, `1.0.3` or `cli-v1.2`, but not `before-refactor` or `backup-2021`.
fn is_version(tag: &str) -> bool {
    tag.split(['-', '/', '@', '_']).any(|part| {
        let number = part.strip_prefix(['v', 'V']);
        number
            .unwrap_or(part)
            .starts_with(|digit: char| digit.is_ascii_digit())
            && (number.is_some() || part.contains('.'))
    })
}

fn setup_only(facts: &Facts<'_>, ending: &[LateCommit<'_>]) -> Option<Omen> {
    let commits = facts.commits.len();
    if !facts.is_whole_life || !(1..=8).contains(&commits) {
        return None;
    }
    let all_setup = ending
        .iter()
        .all(|said| said.subject.is_setup() || said.subject.is_chore());
    // A lone "Initial commit" may hold a whole finished program.
    let is_slight = facts.contents.work_bytes.is_some_and(|bytes| bytes < 4000)
        || ending.iter().any(|said| said.subject.is_generated());
    let text = match facts.commits {
        [only] if all_setup && is_slight => format!("its only commit was \"{}\"", only.subject()),
        _ if all_setup && is_slight => format!("all {commits} of its commits only set things up"),
        _ if commits <= 3 && facts.contents.work_bytes == Some(0) => {
            "it holds nothing but a project's usual first files".to_owned()
        }
        _ => return None,
    };
    Some(omen(OmenKind::SetupOnly, text, facts.commits))
}

fn rewrite(ending: &[LateCommit<'_>]) -> Option<Omen> {
    let said = ending
        .iter()
        .take(3)
        .find(|said| said.subject.is_rewrite())?;
    Some(quote(OmenKind::Rewrite, said))
}

fn open_plans(facts: &Facts<'_>) -> Option<Omen> {
    let boxes = facts.contents.open_boxes;
    let text = format!("{boxes} boxes in its plans were never ticked");
    (boxes >= 5 && is_young(facts)).then(|| omen(OmenKind::OpenPlans, text, []))
}

fn todo_pile(facts: &Facts<'_>) -> Option<Omen> {
    let (todos, files) = (facts.contents.todos, facts.contents.files);
    let text = format!("{todos} TODOs had piled up in {}", count(files, "file"));
    (todos >= 8 && todos * 2 >= files && is_young(facts))
        .then(|| omen(OmenKind::TodoPile, text, []))
}

fn widening_gaps(facts: &Facts<'_>) -> Option<Omen> {
    let by_people = facts
        .commits
        .iter()
        .filter(|commit| !commit.author.name.ends_with("[bot]"));
    let days: BTreeSet<_> = by_people
        .map(|commit| commit.author.date.seconds() / DAY)
        .collect();
    let days: Vec<_> = days.into_iter().collect();
    let gaps: Vec<_> = days.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let (early, late) = gaps.split_at(gaps.len() - (gaps.len() / 2).min(5));
    let (usual, lately) = (median(early)?, median(late).filter(|_| late.len() >= 2)?);
    let text = format!(
        "the gaps between its commits widened from {} to {}",
        span(usual * DAY),
        span(lately * DAY)
    );
    (lately >= 14 && lately >= usual * 3).then(|| omen(OmenKind::WideningGaps, text, []))
}

fn median(values: &[i64]) -> Option<i64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    sorted.get(sorted.len().checked_sub(1)? / 2).copied()
}
