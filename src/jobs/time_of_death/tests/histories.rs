//! Merges, forks, fixes, and every shape of repository.

use super::*;
use crate::jobs::time_of_death::report::MarkState;
use crate::jobs::time_of_death::search::Effect;
use crate::testing::{shapes_of, snapshot};

fn between(good: &str, bad: &str) -> SearchRequest {
    let (good, bad) = (good.to_owned(), bad.to_owned());
    SearchRequest {
        good,
        bad,
        ..shell(CHECK)
    }
}

/// `main` and `topic` each add a commit to a sound base, and are merged as `bad`.
fn merged(on_topic: impl Fn(&TestRepo)) -> (TestRepo, String, String) {
    let (repo, _) = shop(99, |_, _| {});
    repo.git(&["checkout", "-qb", "topic"]);
    repo.write("topic", "1").commit("Start the topic");
    on_topic(&repo);
    let inside = repo.commit("Go on with the topic");
    repo.write("topic", "2").commit("End the topic");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("main", "1").commit("Go on with main");
    repo.git(&["merge", "-q", "--no-edit", "topic"]);
    repo.git(&["tag", "-f", "bad"]);
    let merge = repo.git(&["rev-parse", "HEAD"]);
    (repo, inside, merge)
}

#[test]
fn untested_commits_stay_distinct_from_tested_ones() {
    let (repo, ids) = shop(7, |_, _| {});
    let report = search(&repo, &shell(CHECK)).names(&ids[7]).report;
    assert_eq!(
        report.finding.failure.as_deref(),
        Some("FAIL: the total is 41")
    );
    let states: Vec<MarkState> = report.strip.iter().map(|mark| mark.state).collect();
    assert_eq!(states[..2], [MarkState::Good, MarkState::Untested]);
    assert_eq!(
        states[6..],
        [MarkState::Good, MarkState::Culprit, MarkState::Bad]
    );
    assert_eq!(report.receipts.last().unwrap().suspects_left, Some(1));
}

#[test]
fn a_culprit_inside_a_branch_names_the_merge_that_landed_it() {
    let (repo, inside, merge) = merged(|repo| {
        repo.write("src/total", "41");
    });
    let finding = search(&repo, &shell(CHECK)).names(&inside).report.finding;
    assert_eq!(finding.landed_in.unwrap().to_string(), merge);

    let request = SearchRequest {
        first_parent: true,
        ..shell(CHECK)
    };
    let finding = search(&repo, &request).names(&merge).report.finding;
    assert!(finding.is_merge && finding.landed_in.is_none() && finding.parents.len() == 1);
}

#[test]
fn two_sound_branches_that_clash_blame_their_merge() {
    let (repo, _, merge) = merged(|repo| {
        repo.write("more", "1");
    });
    let report = search(&repo, &shell("! test -f main -a -f topic"))
        .names(&merge)
        .report;
    assert!(report.finding.is_merge);
    let parents = report.finding.parents.iter();
    assert_eq!(
        parents
            .filter(|&&parent| report.commits[&parent].runs.passes >= 2)
            .count(),
        2
    );
}

#[test]
fn ends_in_any_order_find_the_change_and_call_it_what_it_is() {
    let (repo, ids) = shop(3, |_, _| {});
    let swapped = search(&repo, &between("bad", "good"))
        .names(&ids[3])
        .says("other way round");
    assert_eq!(swapped.report.finding.change, Some(Effect::Broke));

    let fix = repo.write("src/total", "42").commit("Mend the total");
    repo.write("later", "1").commit("Go on");
    for request in [between("bad", "HEAD"), between("HEAD", &ids[5])] {
        let report = search(&repo, &request).names(&fix).report;
        assert!(report.summary.starts_with("Fixed by"));
    }
}

#[test]
fn good_need_not_be_an_ancestor_of_bad() {
    let (repo, ids) = shop(5, |_, _| {});
    repo.git(&["checkout", "-qb", "stable", &ids[2]]);
    repo.write("release", "1").commit("Release");
    search(&repo, &between("stable", "bad")).names(&ids[5]);

    repo.git(&["checkout", "-qb", "hotfix", &ids[6]]);
    let fix = repo.write("src/total", "42").commit("Mend the total");
    repo.write("release", "2").commit("Release");
    let finding = search(&repo, &between("hotfix", "bad"))
        .names(&fix)
        .report
        .finding;
    assert_eq!(finding.change, Some(Effect::Fixed));
}

#[test]
fn a_shallow_cut_off_is_reported_and_not_blamed() {
    let (repo, ids) = shop(3, |_, _| {});
    let shallow = repo.clone_as("shallow", &["--depth=3"]);
    shallow.git(&["fetch", "-q", "--depth=1", "origin", "tag", "good"]);
    let found = search(&shallow, &shell(CHECK)).stops(WhyInconclusive::HistoryEnds);
    assert_eq!(
        found.says("cut off at").says("--unshallow").suspects(),
        [ids[6].clone()]
    );
}

#[test]
fn every_shape_of_repository_gives_the_culprit_and_stays_untouched() {
    let build = |repo: &TestRepo| {
        for (number, total) in ["42", "42", "41"].into_iter().enumerate() {
            repo.write("src/total", total)
                .write("docs/n", number.to_string())
                .commit("Count");
        }
    };
    for shape in shapes_of(&Sandbox::new(), build) {
        let (name, repo) = (shape.name, &shape.repo);
        if name == "noisy-config" {
            // The clone has the repository's filters, and this one empties every file.
            repo.git(&["config", "--remove-section", "filter.noisy"]);
        }
        let before = snapshot(&repo.path);
        let (context, _) = repo.sandbox.context(&shape.cwd);
        let mut source = crate::outside::git::Repo::current(&context.env).unwrap();
        let request = SearchRequest {
            check: shell(&format!("test -f docs/n || exit 125; {CHECK}")).check,
            ..between("HEAD~1", "HEAD")
        };
        let mut case = begin(&context, &source, &request).unwrap();
        let mut run = |source: &crate::outside::git::Repo| {
            let runner = LocalRunner::for_case(&context, source, &case);
            find_the_commit(
                &context,
                source,
                &mut case,
                &runner,
                Limits::default(),
                &mut |_| {},
            )
        };
        if name == "blobless" {
            assert!(run(&source).unwrap_err().hints[0].contains("--fetch"));
            source.allow_fetching().unwrap();
        }
        run(&source).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(
            case.finding.as_ref().unwrap().culprit,
            source.head().unwrap(),
            "{name}"
        );
        assert!(before == snapshot(&repo.path), "{name}");
    }
}

/// The whole job, narrowing included.
fn investigated_fully(repo: &TestRepo, request: &SearchRequest) -> Report {
    super::super::search(&repo.context(), request, &mut |_| ()).unwrap()
}

#[test]
fn a_fault_that_came_with_an_imported_history_is_pinned_to_the_merge_and_narrowed() {
    let (repo, _) = shop(99, |_, _| {});
    let library = repo.sandbox.repo("library");
    let import = |file: &str, text: &str| {
        for number in 0..4 {
            library
                .write("README", format!("{file} {number}"))
                .write(file, text)
                .commit("Work on");
        }
        repo.git(&["fetch", "-q", library.path.to_str().unwrap(), "main"]);
        repo.git(&[
            "merge",
            "-q",
            "-s",
            "ours",
            "--no-commit",
            "--allow-unrelated-histories",
            "FETCH_HEAD",
        ]);
        repo.git(&["rm", "-rq", "--ignore-unmatch", "lib"]);
        repo.git(&["read-tree", "--prefix=lib/", "-u", "FETCH_HEAD"]);
        let merge = repo.commit("Import the library");
        repo.write("number", file).commit("Go on");
        merge
    };
    let (first, second) = (import("one", "poison"), import("two", "venom"));
    for (good, word, merge, path) in [
        ("good", "poison", &first, "lib/one"),
        (&first, "venom", &second, "lib/two"),
    ] {
        let check = shell(&format!("cat src/total && ! grep -rs {word} lib")).check;
        let report = investigated_fully(&repo, &SearchRequest::new(good, "HEAD", check));
        assert_eq!(report.finding.culprit.unwrap().to_string(), *merge);
        assert!(report.remarks[0].contains("imported"));
        assert_eq!(report.postmortem.hunks[0].path, path);
    }
}

#[test]
fn a_bump_is_followed_into_nested_submodules_and_its_undo_works_when_pasted() {
    let sandbox = Sandbox::new();
    let (core, middle, app) = (
        sandbox.repo("core"),
        sandbox.repo("middle"),
        sandbox.repo("app"),
    );
    let chain = [(&middle, &core, "core"), (&app, &middle, "lib dir")];
    core.write("a", "old\n")
        .write("b", "fine\n")
        .commit("Start");
    for (outer, inner, path) in chain {
        outer.git(&["submodule", "add", "-q", inner.path.to_str().unwrap(), path]);
        outer.commit("Add it");
    }
    core.write("n", "1").commit("Go on");
    let culprit = core
        .write("a", "new\n")
        .write("b", "poison\n")
        .commit("Break it");
    core.write("n", "2").commit("Go on");
    for (outer, _, _) in chain {
        outer.git(&["submodule", "update", "-q", "--remote"]);
        outer.write("notes", "bumped").commit("Bump it");
        outer.write("notes", "later").commit("Go on");
    }
    app.git(&["submodule", "update", "-q", "--init", "--recursive"]);
    let before = snapshot(&app.path);

    let check = "grep fine 'lib dir/core/b'";
    let limits = Limits {
        max_checks: Some(9),
        ..Limits::default()
    };
    let mut report = investigated_fully(
        &app,
        &SearchRequest {
            limits,
            ..SearchRequest::new("HEAD~2", "HEAD", shell(check).check)
        },
    );
    while report.resumable {
        report = resume(
            &app.context(),
            &ResumeRequest {
                limits,
                ..ResumeRequest::default()
            },
            &mut |_| (),
        )
        .unwrap();
    }
    assert!(before == snapshot(&app.path));
    let outer = report.postmortem.inside.unwrap();
    let inner = outer.report.postmortem.inside.unwrap();
    assert_eq!([outer.path, inner.path], ["lib dir", "core"]);
    assert_eq!(inner.report.finding.culprit.unwrap().to_string(), culprit);
    assert_eq!(inner.report.postmortem.hunks[0].place(), "b:1");

    let undo = report
        .postmortem
        .cause
        .unwrap()
        .undo
        .unwrap()
        .command
        .unwrap();
    let mut pasted = sandbox.command("sh", &app.path);
    assert!(
        pasted
            .args(["-c", &format!("{undo} && {check}")])
            .output()
            .unwrap()
            .status
            .success()
    );
}
