use super::wording::PlainSubject;
use super::*;
use crate::base::date::Date;
use crate::jobs::seance::phrases::DAY;
use crate::outside::git::Signature;

/// Commits given oldest first, each with its hour.
fn commits(life: &[(i64, &str)]) -> Vec<Commit> {
    let commit = |&(hour, subject): &(i64, &str)| {
        let author = Signature {
            date: Date::new(1_600_000_000 + hour * 3600, 0),
            ..Signature::default()
        };
        let id = format!("{hour:040x}").parse().unwrap();
        Commit {
            id,
            tree: id,
            parents: Vec::new(),
            cut_off: false,
            committer: author.clone(),
            author,
            message: subject.to_owned(),
        }
    };
    life.iter().rev().map(commit).collect()
}

/// An ordinary project, with a commit every five days, that ends on these subjects.
fn ending_on(subjects: &[&str]) -> Vec<Commit> {
    let start = ["Add the parser", "Add the store", "Add the router"];
    let hours = (0..).map(|step| step * 5 * DAY / 3600);
    commits(
        &hours
            .zip(start.iter().chain(subjects).copied())
            .collect::<Vec<_>>(),
    )
}

fn facts(commits: &[Commit]) -> Facts<'_> {
    let contents = Contents {
        files: 12,
        work_bytes: Some(20_000),
        ..Contents::default()
    };
    Facts {
        commits,
        is_whole_life: true,
        contents,
        ..Facts::default()
    }
}

fn verdict(facts: &Facts<'_>) -> WhyAbandoned {
    cause(&omens(facts)).0
}

fn assert_last_words(expected: WhyAbandoned, subjects: &[&str]) {
    for subject in subjects {
        assert_eq!(
            verdict(&facts(&ending_on(&[subject]))),
            expected,
            "{subject}"
        );
    }
}

#[test]
fn last_words_of_unfinished_work_mean_abandoned_mid_thought() {
    assert_last_words(
        WhyAbandoned::AbandonedMidThought,
        &[
            "wip",
            "WIP: oauth callback",
            "feat(auth): login page (wip)",
            "not finished yet",
            "Fix the importer, not done yet",
            "halfway through the export",
            "start on the sync engine",
            "checkpoint",
            "로그인 작업 중",
        ],
    );
}

#[test]
fn last_words_of_a_release_mean_finished() {
    assert_last_words(
        WhyAbandoned::FinishedThenForgotten,
        &[
            "v1.0.0",
            "Release 2.1",
            "chore(release): 1.4.0",
            "Bump version to 1.2",
            "final version",
            "done!",
        ],
    );
}

#[test]
fn last_words_of_a_struggle_mean_blocked() {
    assert_last_words(
        WhyAbandoned::BlockedByABug,
        &[
            "still broken",
            "try to fix the deadlock",
            "why doesn’t this work",
            "websocket not working",
            "I give up",
        ],
    );
}

#[test]
fn a_keyword_alone_decides_nothing() {
    assert_last_words(
        WhyAbandoned::QuietlyForgotten,
        &[
            "Bump checkout from v3 to v4",
            "Update serde to 1.0.200",
            "Fix broken link",
            "Fix login not working on Safari",
            "Finish the login page",
            "Release the lock before sleeping",
            "Add a WIP limit to each column",
            "Remove WIP",
            "Handle incomplete uploads",
            "Give up after three retries",
            "Start the server on port 80",
            "Mark a task as done",
            "Use a temp folder",
            "Start testing with Python 3.14",
            "Broken link in the README",
            "t7508: skip a test that is broken on 32 bits",
            "The flag is deprecated in favor of a setting",
            "Update version detection",
            "Bump version to 2.0-SNAPSHOT",
        ],
    );
}

#[test]
fn paperwork_after_the_end_changes_nothing() {
    let released = ending_on(&["v1.0.0", "Fix typo", "Bump checkout from v3 to v4"]);
    assert_eq!(
        verdict(&facts(&released)),
        WhyAbandoned::FinishedThenForgotten
    );
    let grew = ending_on(&["v1.0.0", "Add share links"]);
    assert_eq!(verdict(&facts(&grew)), WhyAbandoned::QuietlyForgotten);
    let moved = ending_on(&["Deprecate in favour of app2"]);
    assert_eq!(verdict(&facts(&moved)), WhyAbandoned::ReplacedByANewerIdea);
    let went_on = ending_on(&["wip", "Add the exporter"]);
    assert_eq!(verdict(&facts(&went_on)), WhyAbandoned::QuietlyForgotten);
}

#[test]
fn only_a_version_tag_on_the_last_change_is_a_release() {
    let life = ending_on(&[]);
    let tagged = |place, tag| {
        verdict(&Facts {
            tags: vec![(place, tag)],
            ..facts(&life)
        })
    };
    assert_eq!(tagged(0, "v1.2"), WhyAbandoned::FinishedThenForgotten);
    assert_eq!(tagged(2, "v1.2"), WhyAbandoned::QuietlyForgotten);
    assert_eq!(tagged(0, "backup-2021"), WhyAbandoned::QuietlyForgotten);
}

#[test]
fn a_run_of_fixes_is_upkeep_in_a_mature_project_unless_it_is_one_bug() {
    let various = ending_on(&["Fix the header", "Fix sorting", "Fix a leak"]);
    assert_eq!(verdict(&facts(&various)), WhyAbandoned::BlockedByABug);
    let mature = |commits| Facts {
        is_whole_life: false,
        ..facts(commits)
    };
    assert_eq!(verdict(&mature(&various)), WhyAbandoned::QuietlyForgotten);
    let one = ending_on(&[
        "Fix the deadlock",
        "fix deadlock on exit",
        "Fix that deadlock again",
    ]);
    assert_eq!(verdict(&mature(&one)), WhyAbandoned::BlockedByABug);
}

#[test]
fn work_left_lying_about_outweighs_a_release() {
    let life = ending_on(&["v1.0.0"]);
    let facts = Facts {
        edited: vec!["src/sync.py".to_owned()],
        ..facts(&life)
    };
    let evidence = vec!["it was left with uncommitted work in src/sync.py".to_owned()];
    assert_eq!(
        cause(&omens(&facts)),
        (WhyAbandoned::AbandonedMidThought, evidence)
    );
}

#[test]
fn a_weekend_of_commits_is_a_hackathon() {
    let life = commits(&[
        (0, "init"),
        (3, "map"),
        (9, "pins"),
        (20, "chat"),
        (31, "colours"),
    ]);
    let evidence = vec!["all 5 of its commits came within 31 hours".to_owned()];
    assert_eq!(
        cause(&omens(&facts(&life))),
        (WhyAbandoned::HackathonEnded, evidence)
    );
}

#[test]
fn a_lone_initial_commit_is_setup_only_when_it_holds_little() {
    let life = commits(&[(0, "Initial commit")]);
    let mut facts = facts(&life);
    assert_eq!(verdict(&facts), WhyAbandoned::QuietlyForgotten);
    facts.contents.work_bytes = Some(80);
    assert_eq!(verdict(&facts), WhyAbandoned::NeverGotPastSetup);
}

#[test]
fn a_heap_of_plans_means_swallowed_by_scope() {
    let life = ending_on(&[]);
    let mut facts = facts(&life);
    facts.contents.open_boxes = 9;
    assert_eq!(verdict(&facts), WhyAbandoned::SwallowedByScope);
}

#[test]
fn widening_gaps_mean_a_slow_fade() {
    let life = commits(&[0, 2, 4, 7, 30, 90, 260].map(|day| (day * 24, "Add a command")));
    let evidence = vec!["the gaps between its commits widened from 2 days to 60 days".to_owned()];
    assert_eq!(
        cause(&omens(&facts(&life))),
        (WhyAbandoned::SlowFade, evidence)
    );
}

proptest::proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn no_subject_is_both_a_release_and_unfinished(text in r"(wip|v1\.0|done|not |\(|\):| |é|İ){0,8}") {
        let subject = PlainSubject::new(&text);
        proptest::prop_assert!(!(subject.is_release() && subject.is_unfinished()));
    }
}
