//! Ends that do not differ, and what the user is told about them.

use super::*;

#[test]
fn a_check_that_always_passes_or_always_fails_blames_nobody() {
    let (repo, _) = shop(4, |_, _| {});
    search(&repo, &shell("echo all is well"))
        .stops(WhyInconclusive::BothPass)
        .says("passes at both ends")
        .says("| all is well")
        .says("--carry");
    search(&repo, &shell("echo FAIL: no licence; exit 1"))
        .stops(WhyInconclusive::BothFail)
        .says("| FAIL: no licence")
        .says("older GOOD");
}

#[test]
fn a_missing_command_file_or_dependency_names_the_flag_that_helps() {
    let (repo, _) = shop(4, |repo, number| {
        repo.write("package-lock.json", "{}");
        if number > 5 {
            repo.write("check.sh", CHECK);
        }
    });
    search(&repo, &command(&["nmp", "test"]))
        .stops(WhyInconclusive::UntestableEnd)
        .says("command was not found");
    search(&repo, &shell("nmp test"))
        .stops(WhyInconclusive::BothFail)
        .says("command was not found");
    search(&repo, &command(&["sh", "check.sh"]))
        .stops(WhyInconclusive::BothFail)
        .says("--check check.sh");
    search(&repo, &command(&["./check.sh"]))
        .stops(WhyInconclusive::UntestableEnd)
        .says("--carry check.sh");
    search(
        &repo,
        &shell("echo \"Error: Cannot find module 'left-pad'\"; exit 1"),
    )
    .says("--setup 'npm ci'");
}

#[test]
fn a_check_of_the_working_tree_is_recognised() {
    let (repo, _) = shop(4, |_, _| {});
    let top = repo.path.display();
    search(&repo, &shell(&format!("cd {top}; {CHECK}")))
        .says("working tree and not the clone: the command");

    repo.sandbox.write(
        "venv/lib/python3.11/site-packages/__editable__.shop.pth",
        format!("{top}/src\n"),
    );
    let activated = repo
        .sandbox
        .with_var("VIRTUAL_ENV", repo.sandbox.path("venv"));
    search(
        &TestRepo::at(&activated, repo.path.clone()),
        &shell("exit 1"),
    )
    .says("editable mode")
    .says("PYTHONPATH=src");
}

#[test]
fn an_unstable_end_is_a_warning_and_the_search_goes_on() {
    let (repo, ids) = shop(4, |_, _| {});
    let line = format!(r#"[ "$(cat number)" = 8 ] && mkdir ~/once 2>/dev/null && exit 0; {CHECK}"#);
    let found = search(&repo, &shell(&line))
        .names(&ids[4])
        .says("unstable at 'bad'");
    assert!(found.report.finding.flaky);
}
