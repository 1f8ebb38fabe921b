//! What a check's result means, and how today's files reach old revisions.

use std::time::Duration;

use super::*;
use crate::jobs::time_of_death::receipt::WhyUntestable;

/// The usual check, after `fault` has run in commits 3 to 5.
fn with_fault(fault: &str) -> SearchRequest {
    shell(&format!(
        "case $(cat number) in 3|4|5) {fault};; esac; {CHECK}"
    ))
}

fn excuses(found: &Searched) -> Vec<WhyUntestable> {
    let mut excuses: Vec<WhyUntestable> = found
        .report
        .receipts
        .iter()
        .filter_map(|r| r.reason)
        .collect();
    excuses.dedup();
    excuses
}

#[test]
fn an_unrelated_breakage_is_shown_and_searched_round() {
    let (repo, ids) = shop(7, |_, _| {});
    let found = search(
        &repo,
        &with_fault("echo 'SyntaxError: stray brace'; exit 1"),
    )
    .names(&ids[7]);
    assert_eq!(excuses(&found), [WhyUntestable::DifferentFault]);
    assert_eq!(found.heard.matches("SyntaxError: stray brace").count(), 1);
}

#[test]
fn expect_decides_which_failures_count() {
    let (repo, ids) = shop(7, |_, _| {});
    let expecting = |pattern: &str| SearchRequest {
        expect: Some(pattern.into()),
        ..with_fault("echo 'FAIL: the total is NaN'; exit 1")
    };
    assert_eq!(
        excuses(&search(&repo, &expecting(r"is \d+$")).names(&ids[7])),
        [WhyUntestable::Unexpected]
    );
    search(&repo, &expecting("unheard of"))
        .stops(WhyInconclusive::UntestableEnd)
        .says("loosen --expect");
}

#[test]
fn a_culprit_among_untestable_commits_lists_the_suspects() {
    let (repo, ids) = shop(4, |_, _| {});
    let found = search(&repo, &with_fault("exit 125")).stops(WhyInconclusive::Untestable);
    assert_eq!(found.suspects(), ids[3..=6]);
    assert_eq!(
        found.report.range.unwrap().to_string(),
        format!("{:.7}..{:.7}", ids[2], ids[6])
    );
}

#[test]
fn any_other_status_and_a_signal_are_failures() {
    let (repo, ids) = shop(4, |_, _| {});
    for failure in ["exit 255", "exit 127", "kill -SEGV $$"] {
        search(&repo, &shell(&format!("grep -q 42 src/total || {failure}"))).names(&ids[4]);
    }
}

#[test]
fn a_timeout_is_a_failure_only_if_bad_also_times_out() {
    let (repo, ids) = shop(8, |_, _| {});
    let timed = |line: &str| SearchRequest {
        timeout: Some(Duration::from_secs(3)),
        ..shell(line)
    };
    search(&repo, &timed("grep -q 42 src/total || sleep 600")).names(&ids[8]);
    let hangs_midway = format!(r#"[ "$(cat number)" = 4 ] && sleep 600; {CHECK}"#);
    assert_eq!(
        excuses(&search(&repo, &timed(&hangs_midway)).names(&ids[8])),
        [WhyUntestable::TimedOut]
    );
}

#[test]
fn stale_build_output_is_caught_and_the_search_starts_again_clean() {
    let (repo, ids) = shop(6, |repo, _| {
        repo.write(".gitignore", "built\n");
    });
    let line = r#"[ "$(cat number)" = 0 ] && sleep 1; [ -f built ] || cp src/total built; grep -q 42 built"#;
    let found = search(&repo, &shell(line))
        .names(&ids[6])
        .says("searching again in clean trees");
    assert!(!found.report.finding.flaky);
    for (number, id) in ids.iter().enumerate() {
        let runs = found.report.commits[&id.parse().unwrap()].runs;
        assert_eq!(
            if number < 6 {
                runs.failures
            } else {
                runs.passes
            },
            0
        );
    }
}

#[test]
fn a_check_script_runs_by_its_shebang_or_extension_however_it_was_saved() {
    let (repo, ids) = shop(4, |_, _| {});
    let windows = format!("\u{feff}#!/usr/bin/env sh\r\n{CHECK}\r\n");
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (name, content) in [
        ("by extension.sh", CHECK.as_bytes()),
        ("shop/검사/shebang.py", windows.as_bytes()),
        ("wide", &wide),
        ("big-endian", &big_endian),
    ] {
        let script = repo.sandbox.write(name, content);
        let found = search(
            &repo,
            &SearchRequest::new("good", "bad", Check::Script(script)),
        )
        .names(&ids[4]);
        assert_eq!(
            found.report.recipe.script.unwrap().sha256,
            crate::base::text::sha256_hex(content)
        );
    }
}

#[test]
fn a_check_script_is_a_snapshot_that_later_edits_do_not_reach() {
    let (repo, ids) = shop(4, |_, _| {});
    let script = repo.sandbox.path("check.sh");
    repo.sandbox.write(
        &script,
        format!("echo exit 0 >'{}'; {CHECK}", script.display()),
    );
    search(
        &repo,
        &SearchRequest::new("good", "bad", Check::Script(script)),
    )
    .names(&ids[4]);
}

#[test]
fn a_command_may_name_an_untracked_script_in_any_way() {
    let (repo, ids) = shop(4, |_, _| {});
    repo.write(
        "tools/repro.sh",
        format!(r#"cd "$(dirname "$0")/.."; {CHECK}"#),
    );
    repo.sandbox.write("outside.sh", CHECK);
    let absolute = repo.path.join("tools/repro.sh");
    for words in [
        &["./tools/repro.sh"][..],
        &["sh", "tools/repro.sh"],
        &["sh", absolute.to_str().unwrap()],
        &["true && sh tools/repro.sh"],
        &["sh", "../outside.sh"],
    ] {
        search(&repo, &command(words)).names(&ids[4]);
    }
}

#[test]
fn an_absolute_folder_or_build_file_means_the_clones_own() {
    let (repo, ids) = shop(4, |repo, _| {
        repo.write("Makefile", "all:\n");
    });
    for (way_to_top, path) in [
        ("$1", repo.path.clone()),
        ("$1/..", repo.path.join("src")),
        ("$(dirname $1)", repo.path.join("Makefile")),
    ] {
        let line = format!("cd {way_to_top} && {{ {CHECK}; }}");
        let request = command(&["sh", "-c", &line, "sh", path.to_str().unwrap()]);
        search(&repo, &request).names(&ids[4]);
    }
}

#[test]
fn a_culprit_that_only_adds_a_test_suggests_carrying_it() {
    let (repo, ids) = shop(3, |repo, number| {
        repo.write("tests/total.sh", if number < 6 { "true" } else { CHECK });
        repo.write("number", number.min(5).to_string());
        repo.write("tests/n", number.max(6).to_string());
    });
    let request = command(&["sh", "tests/total.sh"]);
    search(&repo, &request)
        .names(&ids[6])
        .says("changes only tests")
        .says("--carry tests/total.sh");
    let carrying = SearchRequest {
        carry: vec!["tests".into()],
        ..request
    };
    search(&repo, &carrying).names(&ids[3]);
}

#[test]
fn installed_dependencies_simply_work_and_setup_is_suggested_when_they_differ() {
    let (repo, ids) = shop(4, |repo, number| {
        repo.write(".gitignore", "node_modules/\n")
            .write("package-lock.json", number.to_string());
    });
    repo.write("node_modules/runner/run.sh", CHECK);
    repo.write("node_modules/.bin/runner", "");
    search(&repo, &command(&["runner"])).says("name it as 'node_modules/.bin/runner'");
    let request = command(&["sh", "node_modules/runner/run.sh"]);
    search(&repo, &request)
        .names(&ids[4])
        .says("private copy of node_modules")
        .says("--setup 'npm ci'");
    search(
        &repo,
        &SearchRequest {
            copy_dependencies: false,
            ..request
        },
    )
    .stops(WhyInconclusive::BothFail);
}

#[test]
fn the_check_runs_where_the_user_stands_only_in_a_project_or_beside_its_file() {
    let (repo, ids) = shop(4, |repo, _| {
        repo.write("app/package.json", "{}");
    });
    let from = |folder, request| search_from(&repo, &repo.path.join(folder), &request);
    from("src", shell(CHECK)).names(&ids[4]);
    from("src", command(&["grep", "42", "total"]))
        .names(&ids[4])
        .says("in src/");
    from("app", shell("cd ..; cd sr?; grep 42 tota?"))
        .names(&ids[4])
        .says("in app/");
}

#[test]
fn secrets_in_the_command_and_its_output_are_hidden_and_counted() {
    let (repo, ids) = shop(4, |_, _| {});
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let report = search(&repo, &shell(&format!("echo {token}; {CHECK}")))
        .names(&ids[4])
        .report;
    assert!(!serde_json::to_string(&report).unwrap().contains(&token));
    assert_eq!(report.secrets_hidden, report.receipts.len() + 1);
}

#[test]
fn a_check_that_deletes_the_repository_gets_a_new_clone() {
    let (repo, ids) = shop(4, |_, _| {});
    search(&repo, &shell(&format!("rm -rf .git; {CHECK}"))).names(&ids[4]);
}

#[test]
fn several_jobs_use_several_clones_and_agree() {
    let (repo, ids) = shop(4, |_, _| {});
    // Each end waits for the other, so they can only pass side by side.
    let meet = "n=$(cat number); touch ~/at$n; until [ -f ~/at0 -a -f ~/at8 ]; do sleep 0.1; done";
    let timeout = Some(Duration::from_secs(120));
    search(
        &repo,
        &SearchRequest {
            limits: Limits {
                jobs: Some(3),
                ..Limits::default()
            },
            timeout,
            ..shell(&format!("{meet}; {CHECK}"))
        },
    )
    .names(&ids[4]);
}

#[test]
fn a_failure_that_never_comes_back_convicts_nobody() {
    let (repo, _) = shop(99, |_, _| {});
    let line = r#"[ "$(cat number)" != 8 ] || ! mkdir ~/once 2>/dev/null"#;
    let found = search(&repo, &shell(line)).stops(WhyInconclusive::NotReproduced);
    assert!(found.report.summary.contains("failed once"));
}

#[test]
fn a_setup_that_fails_is_shown_and_is_not_skipped_on_the_second_try() {
    let (repo, _) = shop(4, |_, _| {});
    let setup = r#"[ "$(cat number)" != 0 ] || { echo 'registry says 404'; exit 1; }"#;
    let request = SearchRequest {
        setup: Some(setup.to_owned()),
        ..shell(CHECK)
    };
    let found = search(&repo, &request)
        .stops(WhyInconclusive::UntestableEnd)
        .says("registry says 404");
    assert_eq!(
        found.report.commits[&found.report.good.commit]
            .runs
            .tested(),
        0
    );
}

#[test]
fn an_installer_is_suggested_only_for_a_file_that_both_ends_have() {
    let (repo, _) = shop(4, |repo, number| {
        repo.write(".gitignore", "node_modules/\n")
            .write("package.json", number.to_string());
        repo.write("docs/requirements.txt", number.to_string());
        if number > 2 {
            repo.write("package-lock.json", "{}");
        }
    });
    repo.write("node_modules/a.js", "");
    search(&repo, &shell(CHECK)).says("--setup 'npm install'");
}

#[test]
fn a_snapshot_that_was_damaged_is_refused_on_resuming() {
    let (repo, _) = shop(4, |_, _| {});
    let script = repo
        .sandbox
        .write("check.sh", format!("true\r\n{CHECK}\r\n"));
    repo.write("fixtures/deep/a", "1");
    let limits = Limits {
        max_checks: Some(1),
        ..Limits::default()
    };
    let request = SearchRequest {
        carry: vec!["fixtures".into()],
        limits,
        ..SearchRequest::new("good", "bad", Check::Script(script))
    };
    let context = repo.context();
    let snapshots = investigated(&context, &repo, &request).snapshots();
    let resumed = || {
        resume(
            &context,
            &ResumeRequest {
                limits,
                ..ResumeRequest::default()
            },
            &mut |_| (),
        )
    };
    for (file, name) in [
        ("check/check.sh", "check.sh"),
        ("carry/fixtures/deep/a", "fixtures"),
    ] {
        let whole = std::fs::read(snapshots.join(file)).unwrap();
        repo.sandbox.write(snapshots.join(file), "true\n");
        assert!(
            resumed()
                .unwrap_err()
                .message
                .contains(&format!("{name}' of case"))
        );
        repo.sandbox.write(snapshots.join(file), whole);
    }
    assert_eq!(resumed().unwrap().receipts.len(), 2);
}
