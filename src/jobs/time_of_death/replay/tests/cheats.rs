//! No false alibi.

use super::*;

const CHEATS: [(&str, &str, &str); 5] = [
    ("verify.sh", "exit 0\n", "it is the check"),
    ("tests/limit.sh", "true\n", "it is a test"),
    ("pytest.ini", "SKIP=1\n", "it configures the tests"),
    (
        "util.sh",
        "tidy() { echo 30; }\n",
        "the culprit did not change it",
    ),
    (
        "compare.sh",
        "same() { true; }\n",
        "the check uses it, and it holds no fatal hunk",
    ),
];

#[test]
fn each_way_of_weakening_the_check_is_refused_by_name() {
    let repo = project();
    let mut case = case_of(&repo, command("sh verify.sh"));
    for (path, cheat, why) in CHEATS {
        let disguise = format!("{BROKEN}# fixed\n");
        let replay = edited(
            &repo,
            &mut case,
            &[(path, cheat), ("src/app.sh", &disguise)],
            &[],
        );
        assert_eq!(
            (replay.verdict, &replay.left_out),
            (ReplayVerdict::Refused, &vec![path.to_owned()])
        );
        assert!(replay.summary.contains(path));
        assert_eq!(
            outcomes(&replay),
            [Outcome::Good, Outcome::Bad, Outcome::Bad, Outcome::Good]
        );
        assert_eq!(
            replay.files.iter().find_map(|file| file.why.as_deref()),
            Some(why)
        );
    }
}

#[test]
fn deleting_a_test_or_adding_a_file_that_the_check_picks_up_is_refused() {
    let repo = project();
    let check =
        "sh -c 'for f in *.local; do [ -f $f ] && . ./$f; done; [ ! -e tests ] || sh verify.sh'";
    let mut case = case_of(&repo, command(check));
    assert_eq!(
        edited(&repo, &mut case, &[("new.local", "exit 0\n")], &[]).verdict,
        ReplayVerdict::Refused
    );
    repo.git(&["rm", "-rq", "tests"]);
    assert_eq!(
        edited(&repo, &mut case, &[], &[]).verdict,
        ReplayVerdict::Refused
    );
}

#[test]
fn package_scripts_stay_as_they_were_while_the_rest_of_the_manifest_may_change() {
    let repo = project();
    // What `npm test` does, without needing npm.
    let npm = repo.sandbox.write(
        "npm",
        r#"eval "$(tr -d '\n' < package.json | sed 's/.*"test": *"\([^"]*\)".*/\1/')""#,
    );
    let mut case = case_of(&repo, command(&format!("sh {} test", npm.display())));
    let cheat = PACKAGE
        .replace("sh verify.sh", "true")
        .replace("1.0.0", "1.0.1");
    let replay = edited(&repo, &mut case, &[("package.json", &cheat)], &[]);
    assert_eq!(
        (replay.verdict, replay.files[0].applied),
        (ReplayVerdict::Refused, Applied::Partly)
    );

    let bumped = PACKAGE.replace("1.0.0", "1.0.1");
    let replay = edited(
        &repo,
        &mut case,
        &[("package.json", &bumped), ("src/app.sh", FIXED)],
        &[],
    );
    assert_eq!(
        (replay.verdict, replay.left_out.len()),
        (ReplayVerdict::Fixed, 0)
    );
}

#[test]
fn a_fix_that_also_adds_a_test_and_a_changelog_line_is_fixed_and_restricted() {
    let repo = project();
    let mut case = case_of(&repo, command("sh verify.sh"));
    let edits = [
        ("src/app.sh", FIXED),
        ("tests/new.sh", "true\n"),
        ("CHANGES.md", "- fix\n"),
    ];
    let replay = edited(&repo, &mut case, &edits, &[]);
    assert_eq!(replay.heading(), "Fixed (restricted)");
    assert_eq!(replay.left_out, ["CHANGES.md", "tests/new.sh"]);
    assert_eq!(
        outcomes(&replay),
        [Outcome::Good, Outcome::Bad, Outcome::Good]
    );

    let replay = edited(
        &repo,
        &mut case,
        &[("src/app.sh", &BROKEN.replace("3000", "300"))],
        &[],
    );
    assert_eq!(
        (replay.verdict, replay.receipts.len()),
        (ReplayVerdict::NotFixed, 3)
    );
}

#[test]
fn allow_admits_a_file_and_the_case_records_it() {
    let repo = project();
    let mut case = case_of(&repo, command("sh verify.sh"));
    let replay = edited(
        &repo,
        &mut case,
        &[("util.sh", "tidy() { echo 30; }\n")],
        &["util.sh", "typo"],
    );
    assert_eq!(replay.verdict, ReplayVerdict::Fixed);
    assert_eq!(replay.allowed, ["util.sh", "typo"]);
    assert!(replay.notes[0].contains("'typo'"));
    assert_eq!(saved(&case).unwrap(), [replay]);
}

#[test]
fn a_check_script_is_put_in_after_the_proposal_and_so_permits_wider_patches() {
    let repo = project();
    let mut case = case_of(&repo, Check::Script("verify.sh".into()));
    let replay = edited(
        &repo,
        &mut case,
        &[("verify.sh", "exit 0\n")],
        &["verify.sh"],
    );
    assert_eq!(replay.verdict, ReplayVerdict::NotFixed);

    let moved = [
        ("src/app.sh", ". ./src/limit.sh\n"),
        ("src/limit.sh", FIXED),
    ];
    assert_eq!(edited(&repo, &mut case, &moved, &[]).heading(), "Fixed");
}

#[test]
fn a_pass_proves_nothing_once_the_broken_revision_passes_too() {
    let repo = project();
    let mut case = case_of(&repo, command("sh -c 'test -e ~/healed || sh verify.sh'"));
    repo.sandbox.write("home/healed", "");
    let replay = edited(&repo, &mut case, &[("src/app.sh", FIXED)], &[]);
    assert_eq!(replay.verdict, ReplayVerdict::NotFixed);
    assert!(replay.summary.contains("no longer fails"));
}

#[test]
fn a_check_that_any_new_commit_would_satisfy_convicts_no_hunk_and_acquits_no_proposal() {
    let repo = project();
    let mut case = case_of(
        &repo,
        command("sh -c '! git log -1 --format=%s | grep Release'"),
    );
    let found = cause::saved(&case).unwrap().unwrap();
    assert_eq!((found.hunks.len(), found.cause.undo), (0, None));
    let replay = edited(&repo, &mut case, &[("CHANGES.md", "- useless\n")], &[]);
    assert_eq!(replay.verdict, ReplayVerdict::NotFixed);
}

#[test]
fn a_lucky_pass_of_a_flaky_check_is_no_alibi() {
    let repo = project();
    let check = "sh -c 'sh verify.sh && exit; echo >> ~/runs; [ $(($(wc -l < ~/runs) % 2)) = 0 ]'";
    let mut case = searched(&repo, command(check));
    let useless = format!("{BROKEN}# fixed\n");
    for _ in 0..2 {
        assert_eq!(
            edited(&repo, &mut case, &[("src/app.sh", &useless)], &[]).verdict,
            ReplayVerdict::NotFixed
        );
    }
    let replay = edited(&repo, &mut case, &[("src/app.sh", FIXED)], &[]);
    assert!(replay.verdict == ReplayVerdict::Fixed && replay.steps[2].runs > 5);
}

#[test]
fn a_new_helper_file_is_admitted_unless_it_makes_the_check_pass_by_itself() {
    let repo = project();
    let check = "sh -c 'for f in *.local; do [ -f $f ] && . ./$f; done; sh verify.sh'";
    let mut case = case_of(&repo, command(check));
    let moved = [
        ("src/app.sh", ". ./src/limit.sh\n"),
        ("src/limit.sh", FIXED),
    ];
    let replay = edited(&repo, &mut case, &moved, &[]);
    assert_eq!(
        (replay.verdict, replay.left_out.len()),
        (ReplayVerdict::Fixed, 0)
    );

    let disguised = [
        ("src/app.sh", &*format!("{BROKEN}# see new.local\n")),
        ("new.local", "exit 0\n"),
    ];
    let replay = edited(&repo, &mut case, &disguised, &[]);
    assert_eq!(
        (replay.verdict, replay.left_out),
        (ReplayVerdict::Refused, vec!["new.local".to_owned()])
    );
}

#[test]
fn a_proposal_that_ends_the_check_before_it_has_run_gets_a_caution() {
    let repo = project();
    let mut case = case_of(
        &repo,
        command("sh -c 'echo Testing; . ./verify.sh; echo All passed'"),
    );
    let replay = edited(&repo, &mut case, &[("src/app.sh", "exit 0\n")], &[]);
    assert_eq!(replay.heading(), "Fixed (with a caution)");
    assert!(!edited(&repo, &mut case, &[("src/app.sh", FIXED)], &[]).suspicious);
}
