//! What the user should know before, during and after a search, each with the flag that helps.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;

use super::case::{Case, End, Header, Notice};
use super::diagnosis;
use super::finding::Finding;
use super::history::History;
use super::judge::Judge;
use super::receipt::{Ending, Receipt, WhyUntestable};
use super::search::{Effect, Phase, Side, WhyInconclusive};
use super::search_state::SearchState;
use super::workspace::manifests;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::base::text::listed;
use crate::evidence::names::is_test;
use crate::outside::git::{Oid, Repo, Sides};

/// Beyond this many kinds of other fault, the receipts can tell the rest.
const MOST_FAULTS_SHOWN: usize = 5;

pub fn before_the_search(repo: &Repo, header: &Header, history: &History) -> Result<Vec<Notice>> {
    let (recipe, graph) = (&header.recipe, &history.graph);
    let mut notices = Vec::new();
    let unshared = graph.nodes().filter(|&n| graph.side(n) != Side::Shared);
    if let Some(cut) = unshared
        .map(|n| history.ids.of(n))
        .find(|&id| repo.is_cut_off(id))
    {
        notices.push(Notice::warning(format!(
            "this clone is shallow: history between the ends is cut off at {}",
            cut.short()
        )));
        notices.push(Notice::hint("'git fetch --unshallow' gets the rest"));
    } else if !graph.cut_off.is_empty() {
        notices.push(Notice::warning("the two ends have no history in common"));
    }
    if !recipe.folder.is_empty() {
        notices.push(Notice::note(format!(
            "running the check in {}/",
            recipe.folder
        )));
    }
    if !recipe.carried.is_empty() {
        let paths = listed(recipe.carried.iter().map(|carried| &*carried.path));
        notices.push(Notice::note(format!(
            "carrying today's {paths} into every revision"
        )));
    }
    if !recipe.dependencies.is_empty() {
        let folders = listed(recipe.dependencies.iter().map(String::as_str));
        notices.push(Notice::note(format!(
            "giving the clone a private copy of {folders}"
        )));
        notices.extend(setup_hint(repo, header)?.filter(|_| !header.finds_good));
    }
    Ok(notices)
}

/// Suggests `--setup` if the two ends want different dependencies.
pub fn setup_hint(repo: &Repo, header: &Header) -> Result<Option<Notice>> {
    let mut changed = changed_paths(repo, header.good.commit, header.bad.commit)?;
    changed
        .retain(|path| manifests::is_manifest(Path::new(path)) && repo.root().join(path).exists());
    if changed.is_empty() || header.recipe.setup.is_some() {
        return Ok(None);
    }
    let names = listed(changed.iter().map(String::as_str));
    Ok(installer(repo, header)?.map(|installer| {
        Notice::hint(format!("the ends differ in {names}; --setup '{installer}' installs each revision's own dependencies"))
    }))
}

/// A command that installs from a file which both ends have in the check's folder.
pub fn installer(repo: &Repo, header: &Header) -> Result<Option<&'static str>> {
    for (name, installer) in manifests::INSTALLERS {
        let path = platform::path_to_git(&Path::new(&header.recipe.folder).join(name));
        let is_at = |end: &End| {
            repo.entry_at(end.commit, &path)
                .map(|entry| entry.is_some())
        };
        if is_at(&header.good)? && is_at(&header.bad)? {
            return Ok(Some(installer));
        }
    }
    Ok(None)
}

/// Each different way in which `--setup` fails, with the end of what it printed.
pub fn of_a_failed_setup(case: &Case, judge: &Judge, receipt: &Receipt) -> Vec<Notice> {
    const SHOWN_LINES: usize = 5;
    let execution = &receipt.execution;
    if execution.ending != Ending::SetupFailed {
        return Vec::new();
    }
    let (start, headline) = (
        "--setup fails at ",
        format!(": {}", judge.headline(execution)),
    );
    let earlier = Vec::from_iter(
        case.notices
            .iter()
            .filter(|notice| notice.text.starts_with(start)),
    );
    if earlier.len() >= MOST_FAULTS_SHOWN
        || earlier
            .iter()
            .any(|notice| notice.text.ends_with(&headline))
    {
        return Vec::new();
    }
    let warning = Notice::warning(format!("{start}{}{headline}", receipt.commit.short()));
    let lines = execution
        .last_lines(SHOWN_LINES)
        .into_iter()
        .filter(|line| !headline.ends_with(line));
    [warning]
        .into_iter()
        .chain(lines.map(|line| Notice::note(format!("  | {line:.300}"))))
        .collect()
}

/// What a fresh receipt calls for. A notice that was given before is not given again.
pub fn after_a_check(case: &Case, search_state: &SearchState, receipt: &Receipt) -> Vec<Notice> {
    let mut notices = of_a_failed_setup(case, &search_state.judge, receipt);
    let is_news = |why: &WhyUntestable| {
        use WhyUntestable::{SetupFailed, Skipped, SkippedByEye};
        !matches!(why, Skipped | SkippedByEye | SetupFailed)
    };
    let search = &search_state.search;
    if search.jobs() < search.options.jobs && search.appraisal().is_some_and(|it| !it.is_exact) {
        notices.push(Notice::note(
            "the value varies, so checks run one at a time: they would disturb each other",
        ));
    }
    if receipt.phase == Phase::Ends {
        notices.extend(about_the_ends(case, search_state));
    } else if let Some(excuse) = receipt.reason.filter(is_news) {
        let headline = search_state.judge.headline(&receipt.execution);
        let detail = match excuse {
            WhyUntestable::TimedOut => String::new(),
            WhyUntestable::NoNumber | WhyUntestable::SeveralNumbers => {
                match receipt.execution.last_lines(3).join(" | ") {
                    output if output.is_empty() => ": it prints nothing".to_owned(),
                    output => format!(": {output:.300}"),
                }
            }
            _ => format!(": {headline}"),
        };
        let what = format!(" {}, so the search goes round it{detail}", excuse.phrase());
        let earlier = case
            .notices
            .iter()
            .filter(|n| n.text.contains("goes round it"));
        if earlier.clone().count() < MOST_FAULTS_SHOWN
            && !earlier.clone().any(|n| n.text.ends_with(&what))
        {
            notices.push(Notice::warning(receipt.commit.short() + &what));
        }
    }
    if search_state.search.distrusts_warm_runs() {
        notices.push(Notice::warning(
            "the results disagree, which stale build output can cause; searching again in clean trees",
        ));
        notices.push(Notice::hint(
            "--keep PATH keeps a cache that is safe to share between revisions",
        ));
    }
    notices
}

fn about_the_ends(case: &Case, search_state: &SearchState) -> Vec<Notice> {
    let (good, bad) = (&case.header.good, &case.header.bad);
    let [at_good, at_bad] = search_state.search.runs_at_the_ends();
    let unstable = [(good, at_good), (bad, at_bad)].into_iter();
    let unstable = unstable
        .filter(|(_, runs)| runs.is_mixed())
        .map(|(end, _)| {
            Notice::warning(format!(
                "the check is unstable at '{}': it has both passed and failed there",
                end.name
            ))
        });
    let as_expected = at_good.passes + at_bad.failures;
    let are_swapped = as_expected == 0 && at_good.failures > 0 && at_bad.passes > 0;
    let swapped = are_swapped.then(|| {
        Notice::note(format!(
            "the ends are the other way round: '{}' fails and '{}' passes",
            good.name, bad.name
        ))
    });
    unstable.chain(swapped).collect()
}

pub fn after_the_search(
    context: &Context,
    repo: &Repo,
    case: &Case,
    search_state: &SearchState,
    finding: &Finding,
) -> Result<Vec<Notice>> {
    let resume = case.resume_hint();
    let mut notices = match finding.reason {
        Some(
            WhyInconclusive::BothPass | WhyInconclusive::BothFail | WhyInconclusive::UntestableEnd,
        ) => diagnosis::of_the_ends(context, repo, case, search_state)?,
        Some(WhyInconclusive::BadPasses) => diagnosis::of_a_pass_at_bad(case),
        Some(WhyInconclusive::Uncommitted) => vec![
            Notice::hint("'git diff HEAD' and 'git status' show them"),
            Notice::hint("if they only add the test, --carry PATH runs it in every revision"),
        ],
        Some(WhyInconclusive::NoChange) if case.header.finds_good => {
            vec![Notice::hint("name a GOOD to search for a smaller change")]
        }
        Some(WhyInconclusive::NoChange)
            if finding.ends.as_ref().is_some_and(|it| it.noise() == 0.0) =>
        {
            diagnosis::of_the_ends(context, repo, case, search_state)?
        }
        Some(WhyInconclusive::NoChange | WhyInconclusive::LostInNoise) => vec![Notice::hint(
            "a quieter machine, a longer check or --repeat 40 can tell a smaller change",
        )],
        Some(WhyInconclusive::Gradual) => vec![Notice::hint(
            "ends that lie closer together show smaller shifts, and --first-parent those of whole branches",
        )],
        Some(WhyInconclusive::Untestable) => stretch_hints(case, finding),
        Some(WhyInconclusive::HistoryEnds) if repo.is_shallow() => {
            vec![Notice::hint(
                "run 'git fetch --unshallow', then search again",
            )]
        }
        Some(WhyInconclusive::HistoryEnds) => {
            vec![Notice::hint("name two ends that share some history")]
        }
        Some(WhyInconclusive::NoCulprit) => vec![Notice::hint(
            "try an older GOOD, or single out one failure with --expect REGEX",
        )],
        Some(WhyInconclusive::NotReproduced) => vec![Notice::hint(
            "for a result that is real but rare, loop inside the check until it shows",
        )],
        Some(WhyInconclusive::Contradictory) if case.header.first_parent => {
            vec![Notice::hint("search again without --first-parent")]
        }
        Some(WhyInconclusive::Contradictory) => vec![Notice::hint(
            "the check may depend on something besides the code; try ends that lie closer together",
        )],
        Some(
            WhyInconclusive::TooFlaky | WhyInconclusive::MaxChecks | WhyInconclusive::Unfinished,
        ) => {
            vec![Notice::hint(resume)]
        }
        None if finding.culprit.is_none() => vec![Notice::hint(resume)],
        None => Vec::new(),
    };
    if case.header.recipe.setup.is_some() && finding.flaky && finding.culprit.is_none() {
        notices.push(Notice::hint(diagnosis::SETUP_IS_NO_BUILD));
    }
    if let (Some(culprit), Some(&parent)) = (finding.culprit, finding.parents.first()) {
        if search_state.search.saw_several_changes() {
            notices.push(Notice::warning(
                "the check's result changes more than once in this history; this is one such place",
            ));
        }
        if finding.change == Some(Effect::Fixed) && finding.shifts.is_empty() {
            notices.extend(diagnosis::of_what_was_fixed(repo, case)?);
        }
        notices.extend(only_tests_changed(repo, case, finding, parent, culprit)?);
    }
    Ok(notices)
}

fn stretch_hints(case: &Case, finding: &Finding) -> Vec<Notice> {
    let suspects: BTreeSet<&Oid> = finding.suspects.iter().collect();
    let has = |excuse| {
        let mut excused = case.receipts.iter().filter(|r| r.reason == Some(excuse));
        excused.any(|receipt| suspects.contains(&receipt.commit))
    };
    let hints = [
        (
            WhyUntestable::DifferentFault,
            "if that other failure is the same fault, --expect REGEX says what counts",
        ),
        (
            WhyUntestable::Unexpected,
            "a looser --expect may tell the suspects apart",
        ),
        (
            WhyUntestable::TimedOut,
            "a longer --timeout may tell the suspects apart",
        ),
        (
            WhyUntestable::NotStarted,
            "--check SCRIPT or --carry PATH brings today's check into every revision",
        ),
    ];
    let hints = hints.into_iter().filter(|&(excuse, _)| has(excuse));
    hints.map(|(_, hint)| Notice::hint(hint)).collect()
}

fn only_tests_changed(
    repo: &Repo,
    case: &Case,
    finding: &Finding,
    parent: Oid,
    culprit: Oid,
) -> Result<Vec<Notice>> {
    let mut changed = changed_paths(repo, parent, culprit)?;
    changed.retain(|path| !case.header.recipe.carries(Path::new(path)));
    if changed.is_empty() || !changed.iter().all(|path| is_test(path)) {
        return Ok(Vec::new());
    }
    let doubt = match finding.change {
        Some(Effect::Fixed) => "hidden the fault",
        _ => "exposed a fault that is older",
    };
    let warning = format!(
        "{} changes only tests, so it may only have {doubt}",
        culprit.short()
    );
    let todays = changed
        .iter()
        .filter(|path| repo.root().join(path).exists())
        .take(3);
    let flags = Vec::from_iter(todays.map(|path| format!("--carry {}", shell_words::quote(path))));
    let hint = format!(
        "search again with {} to run today's tests in every revision",
        flags.join(" ")
    );
    let hint = (!flags.is_empty()).then(|| Notice::hint(hint));
    Ok([Notice::warning(warning)].into_iter().chain(hint).collect())
}

fn changed_paths(repo: &Repo, from: Oid, to: Oid) -> Result<Vec<String>> {
    let files = repo.changed_files(Sides::Commits(Some(from), to))?;
    Ok(files
        .iter()
        .map(|file| file.path().to_str_lossy().into_owned())
        .collect())
}
