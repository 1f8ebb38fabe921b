//! Narrowing in real repositories.

use super::shown::{HunkChange, Withheld};
use super::*;
use crate::jobs::time_of_death::Outcome;
use crate::jobs::time_of_death::case::LogEntry;
use crate::jobs::time_of_death::trial::fixture::{command, commit_as, narrow, searched};
use crate::outside::git::Oid;
use crate::testing::{Sandbox, TestRepo, snapshot};

const CHECK: &str = "sh -c '! grep -rq poison --exclude-dir=.git .'";

/// Settings far enough apart to be hunks of their own.
fn settings(values: &[&str]) -> String {
    let line = |(at, value)| format!("key{at}={value}\n# about {at}\n");
    values.iter().enumerate().map(line).collect()
}

fn repo_from(files: &[(&str, &[u8])]) -> TestRepo {
    let repo = Sandbox::new().repo("project");
    for (path, content) in files {
        repo.write(path, content);
    }
    commit_as(&repo, "good", "Start");
    repo
}

fn found(repo: &TestRepo, check: &str) -> Narrowing {
    narrow(repo, &mut searched(repo, command(check)), None)
}

fn places(found: &Narrowing) -> Vec<String> {
    found.hunks.iter().map(Hunk::place).collect()
}

fn with_64_hunks() -> TestRepo {
    let repo = repo_from(&[]);
    for (tag, value) in [("good", "old"), ("bad", "new")] {
        for file in 0..8 {
            let mut values = [value; 8];
            if (tag, file) == ("bad", 5) {
                values[6] = "poison";
            }
            repo.write(format!("{file}.conf"), settings(&values));
        }
        commit_as(
            &repo,
            tag,
            "Renew the settings\n\nThe old values made the server run out of memory.",
        );
    }
    repo
}

#[test]
fn one_hunk_in_64_is_found_and_undone_in_16_checks_without_touching_the_repository() {
    let repo = with_64_hunks();
    let before = snapshot(&repo.path);
    let found = found(&repo, CHECK);
    assert_eq!(snapshot(&repo.path), before);
    assert_eq!(places(&found), ["5.conf:13"]);
    let cause = found.cause;
    assert_eq!(cause.summary, "1 of its 64 hunks is enough");
    assert_eq!((cause.failures, cause.runs), (3, 3));
    assert!(cause.checks <= 16, "{}", cause.checks);
    assert_eq!(
        cause.reasons[0].text,
        "The old values made the server run out of memory."
    );
    repo.git(&["apply", &cause.undo.unwrap().patch.unwrap()]);
    assert_eq!(repo.git(&["diff", "--numstat"]), "1\t1\t5.conf");
}

#[test]
fn stopped_after_every_check_it_repeats_none_and_ends_the_same() {
    let repo = with_64_hunks();
    let straight = found(&repo, CHECK);
    let mut case = searched(&repo, command(CHECK));
    let first = narrow(&repo, &mut case, Some(2));
    assert_eq!(
        first.cause.summary,
        "48 of its 64 hunks are enough so far (stopped at --max-checks)"
    );
    let last = (0..30)
        .map(|_| narrow(&repo, &mut case, Some(1)))
        .find(|found| !found.cause.resumable)
        .unwrap();
    assert_eq!(
        (last.hunks, last.cause.checks),
        (straight.hunks, straight.cause.checks)
    );
}

#[test]
fn a_use_and_its_declaration_fail_together_and_the_use_is_undone() {
    let repo = repo_from(&[("app.sh", b"set -u\n#1\n#2\n#3\necho ok\n")]);
    repo.write("app.sh", "set -u\nlimit=0\n#1\n[ $limit = 1 ] || { echo 'FAIL: limit too low'; exit 1; }\n#2\n: $limit\n#3\necho ok\n");
    commit_as(&repo, "bad", "Add a limit");
    let found = found(
        &repo,
        "sh -c 'sh app.sh 2>/dev/null; s=$?; [ $s -lt 2 ] && exit $s; exit 125'",
    );
    assert_eq!(places(&found), ["app.sh:2", "app.sh:4"]);
    let undo = found.cause.undo.unwrap();
    assert_eq!(
        (undo.outcome, undo.hunks),
        (UndoOutcome::Passes, vec![2]),
        "{}",
        undo.summary
    );
}

/// A commit with one of every kind of change.
fn with_every_kind() -> TestRepo {
    let text = settings(&["a"; 20]);
    let repo = repo_from(&[
        ("gone.txt", b"bye\n"),
        ("old name.txt", text.as_bytes()),
        ("logo.png", b"\0one"),
        ("run", b"true\n"),
        ("becomes-folder", b"file\n"),
        ("becomes-link", b"plain\n"),
        ("crlf \"파묘\".txt", b"a\r\nb\r\nc\xe9\r\nd"),
    ]);
    repo.git(&[
        "rm",
        "-q",
        "gone.txt",
        "old name.txt",
        "becomes-folder",
        "becomes-link",
    ]);
    repo.write("added.txt", "hello\n")
        .write("new name.txt", text.replace("key3=a", "key3=b"))
        .write("logo.png", b"\0two")
        .write("becomes-folder/inner", "inside\n")
        .write("crlf \"파묘\".txt", b"A\r\nb\r\nc\xe9\r\nd\r\ne");
    let script = "chmod +x run && ln -s run becomes-link";
    assert!(
        repo.sandbox
            .command("sh", &repo.path)
            .args(["-c", script])
            .status()
            .unwrap()
            .success()
    );
    commit_as(&repo, "bad", "Change everything");
    repo
}

#[test]
fn each_kind_of_change_can_be_the_fatal_one_and_be_undone() {
    let repo = with_every_kind();
    for (check, path, change) in [
        ("test ! -e added.txt", "added.txt", HunkChange::Added),
        ("test -e gone.txt", "gone.txt", HunkChange::Deleted),
        (
            "test -e 'old name.txt'",
            "new name.txt",
            HunkChange::Renamed,
        ),
        (
            "sh -c 'cat *name.txt | grep -q key3=a'",
            "new name.txt",
            HunkChange::Lines,
        ),
        ("grep -q one logo.png", "logo.png", HunkChange::Replaced),
        ("test ! -x run", "run", HunkChange::Mode),
        (
            "test ! -L becomes-link",
            "becomes-link",
            HunkChange::Replaced,
        ),
    ] {
        let found = found(&repo, check);
        let hunks = Vec::from_iter(
            found
                .hunks
                .iter()
                .map(|hunk| (hunk.path.as_str(), hunk.change)),
        );
        assert_eq!(hunks, [(path, change)], "{check}");
        repo.git(&[
            "apply",
            "--check",
            &found.cause.undo.unwrap().patch.unwrap(),
        ]);
    }
}

#[test]
fn all_the_hunks_give_the_culprits_tree_and_some_give_exact_bytes() {
    let repo = with_every_kind();
    let source = repo.open();
    let [good, bad] = ["good", "bad"].map(|tag| source.resolve(tag).unwrap());
    let split = Split::of(&source, good, bad).unwrap();
    let clone =
        crate::outside::git::DisposableClone::create(&source, &repo.sandbox.path("clone")).unwrap();
    let altered = |hunks: &[usize]| {
        clone
            .alter(good, &split.alterations(&source, hunks).unwrap())
            .unwrap()
    };
    let tree_of = |commit: Oid| source.commit(commit).unwrap().tree;
    assert_eq!(
        altered(&Vec::from_iter(0..split.total())).tree,
        tree_of(bad)
    );
    let trees: std::collections::BTreeSet<_> = (0..split.total())
        .map(|hunk| altered(&[hunk]).tree)
        .collect();
    assert_eq!(trees.len(), split.total());

    let file = split
        .files
        .iter()
        .find(|file| file.path().starts_with(b"crlf"))
        .unwrap();
    let (_, state) = file
        .with(&source, |hunk| hunk == file.first + 1)
        .unwrap()
        .unwrap();
    assert_eq!(state.text().unwrap(), b"a\r\nb\r\nc\xe9\r\nd\r\ne");
}

#[test]
fn a_merge_is_taken_apart_against_its_first_parent() {
    let repo = repo_from(&[("base", b"")]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("left", "1\n")
        .write("harmless", "2\n")
        .commit("Add left");
    repo.git(&["switch", "-q", "main"]);
    repo.write("right", "3\n").commit("Add right");
    repo.git(&["merge", "-q", "--no-edit", "topic"]);
    repo.git(&["tag", "bad"]);
    assert_eq!(
        places(&found(&repo, "sh -c '! test -e left -a -e right'")),
        ["left"]
    );
}

#[test]
fn a_merge_whose_first_parent_fails_already_is_compared_with_the_other() {
    let repo = repo_from(&[("base", b"")]);
    repo.write("a", "harmless\n")
        .write("b", "poison\n")
        .commit("Break it");
    repo.git(&["switch", "-q", "--orphan", "other"]);
    commit_as(repo.write("c", "fine\n"), "good", "Start elsewhere");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&[
        "merge",
        "-q",
        "--no-edit",
        "--allow-unrelated-histories",
        "other",
    ]);
    repo.git(&["tag", "bad"]);
    let mut case = searched(&repo, command(CHECK));
    let source = repo.open();
    let merge = source.commit(source.resolve("bad").unwrap()).unwrap();
    let mut finding = case.finding.clone().unwrap();
    (finding.culprit, finding.parents) = (Some(merge.id), merge.parents);
    case.append(LogEntry::Finding(finding)).unwrap();
    assert_eq!(places(&narrow(&repo, &mut case, None)), ["b"]);
}

#[test]
fn it_has_as_long_as_the_search_took_and_at_least_30_seconds() {
    let repo = repo_from(&[]);
    commit_as(repo.write("a", "poison"), "bad", "Break it");
    let mut case = Case::clone(&searched(&repo, command(CHECK)));
    let mut allowed = |check_ms, search_took| {
        case.receipts.truncate(4);
        case.receipts
            .iter_mut()
            .for_each(|run| run.execution.duration_ms = check_ms);
        let budget = NarrowingBudget {
            search_took: Duration::from_secs(search_took),
            max_checks: None,
        };
        time_allowed(&case, budget).as_secs()
    };
    assert_eq!(
        [allowed(10, 1), allowed(10, 90), allowed(20_000, 0)],
        [30, 90, 80]
    );
}

#[test]
fn a_subject_is_the_reason_only_if_it_says_what_the_commit_cured() {
    for (message, reasons) in [
        ("Fix handling of deep stacks\n\ncloses #12", 1),
        ("Add a setting", 0),
    ] {
        let repo = repo_from(&[]);
        commit_as(repo.write("a.conf", "poison\n"), "bad", message);
        assert_eq!(
            found(&repo, CHECK).cause.reasons.len(),
            reasons,
            "{message}"
        );
    }
}

#[test]
fn the_undo_follows_a_later_rename_and_says_when_it_cannot_help() {
    let text = |fatal| settings(&["a", "a", "a", "a", fatal, "a", "a", "a"]);
    let repo = repo_from(&[("a.conf", text("fine").as_bytes())]);
    repo.write("a.conf", text("poison")).commit("Break it");
    repo.git(&["mv", "a.conf", "b.conf"]);
    repo.write("b.conf", format!("# new\n{}", text("poison")));
    commit_as(&repo, "bad", "Rename");
    let outcome = || {
        found(&repo, CHECK)
            .cause
            .undo
            .map(|undo| (undo.outcome, undo.patch.is_some()))
            .unwrap()
    };
    assert_eq!(outcome(), (UndoOutcome::Passes, true));

    repo.write("other", "poison\n");
    commit_as(&repo, "bad", "Break it again");
    assert_eq!(outcome(), (UndoOutcome::Fails, false));

    repo.write("b.conf", text("more poison"));
    commit_as(&repo, "bad", "Change the same line");
    assert_eq!(outcome(), (UndoOutcome::Conflicts, false));
}

#[test]
fn when_the_search_found_a_fix_the_curing_hunk_is_found_and_not_undone() {
    let repo = repo_from(&[("a.conf", settings(&["a", "poison", "a"]).as_bytes())]);
    repo.write("a.conf", settings(&["b", "b", "b"]));
    commit_as(&repo, "bad", "Cure it");
    let found = found(&repo, CHECK);
    assert_eq!(
        (places(&found), found.cause.undo),
        (vec!["a.conf:3".to_owned()], None)
    );
}

#[test]
fn a_check_that_fails_every_other_time_is_repeated_until_it_is_clear() {
    let repo = repo_from(&[("a.conf", settings(&["a"; 4]).as_bytes())]);
    repo.write("a.conf", settings(&["b", "b", "poison", "b"]));
    commit_as(&repo, "bad", "Break it");
    let check = r#"sh -c 'grep -q poison a.conf || exit 0; echo >> ~/runs; [ $(($(wc -l < ~/runs) % 2)) = 0 ]'"#;
    let mut case = searched(&repo, command(check));
    let found = narrow(&repo, &mut case, None);
    assert_eq!(places(&found), ["a.conf:5"]);
    assert!(found.cause.flaky && found.cause.failures < found.cause.runs);
    let undone = case
        .receipts
        .iter()
        .rev()
        .take_while(|run| run.outcome == Outcome::Good);
    assert!(undone.count() > 5);
}

#[test]
fn the_whole_diff_marks_the_fatal_hunk_and_shows_no_secret() {
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let repo = repo_from(&[("a.conf", settings(&["a", "a"]).as_bytes())]);
    repo.write("a.conf", settings(&[&token, "poison"]))
        .write(".env", "PIN=1234\n");
    commit_as(&repo, "bad", "Break it");
    let mut case = searched(&repo, command(CHECK));
    narrow(&repo, &mut case, None);
    let diff = diff(&repo.open(), &case).unwrap();
    let marks = Vec::from_iter(diff.hunks.iter().map(|hunk| (hunk.fatal, hunk.withheld)));
    assert_eq!(
        marks,
        [(false, Some(Withheld::Secret)), (false, None), (true, None)]
    );
    let json = serde_json::to_string(&diff).unwrap();
    assert!(!json.contains(&token) && !json.contains("1234") && diff.secrets_hidden == 1);
}

#[test]
fn half_a_commit_that_raises_another_error_in_the_same_test_is_no_evidence() {
    let repo = repo_from(&[("a.conf", settings(&["lock", "use", "5", "5"]).as_bytes())]);
    commit_as(
        repo.write("a.conf", settings(&["none", "idle", "0", "0"])),
        "bad",
        "Drop the lock",
    );
    let script = repo.sandbox.write(
        "check.sh",
        "raise() { echo 'ERROR: test_answers (Worker)'; echo \"$1: no answer from the worker\"; exit 1; }\n\
         grep -q none a.conf && grep -q use a.conf && raise ConnectionRefusedError\n\
         grep -q =5 a.conf || raise TimeoutError\n",
    );
    assert_eq!(
        places(&found(&repo, &format!("sh {}", script.display()))),
        ["a.conf:5", "a.conf:7"]
    );
}

#[test]
fn an_undo_that_is_no_cure_leads_to_the_culprits_other_fatal_hunk() {
    let repo = repo_from(&[("a.conf", settings(&["a"; 4]).as_bytes())]);
    commit_as(
        repo.write("a.conf", settings(&["poison", "b", "poison", "b"])),
        "bad",
        "Break it twice",
    );
    let found = found(&repo, CHECK);
    assert_eq!(places(&found), ["a.conf:1", "a.conf:5"]);
    assert!(found.cause.summary.ends_with("in more than one way"));
    assert_eq!(found.cause.undo.unwrap().outcome, UndoOutcome::Passes);
}

#[test]
fn an_only_hunk_is_not_named_unless_the_failure_comes_back_with_it() {
    let repo = repo_from(&[]);
    commit_as(repo.write("a", "poison"), "bad", "Break it");
    let mut case = searched(
        &repo,
        command("sh -c 'test -e ~/gone && exit 125; ! test -e a'"),
    );
    repo.sandbox.write("home/gone", "");
    let found = narrow(&repo, &mut case, None);
    assert_eq!(
        (found.cause.status, found.hunks.len()),
        (NarrowingStatus::NotReproduced, 0)
    );
}

#[test]
fn a_vendored_bump_names_its_package_with_the_versions_that_the_commit_records() {
    let listed = |pad, other| format!("# example.com/other v{other}\n\n# example.com/pad v{pad}\n");
    let repo = repo_from(&[("vendor/modules.txt", listed("1.2.0", "2.0.0").as_bytes())]);
    repo.write("vendor/modules.txt", listed("1.3.0", "2.1.0"))
        .write("vendor/example.com/pad/a/b.go", "poison\n");
    commit_as(&repo, "bad", "Update the dependencies");
    assert_eq!(
        found(&repo, CHECK).cause.packages_in_words().unwrap(),
        "Packages: example.com/pad v1.2.0 → v1.3.0"
    );
}
