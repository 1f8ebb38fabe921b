//! Where reasons are found, and who is credited with them.

use super::*;
use crate::evidence::history::Change;
use crate::evidence::reasons::reasons_for_hunk;
use crate::evidence::record::Source;
use crate::testing::Sandbox;

fn credit(repo: &TestRepo, place: &str) -> Credit {
    shown(&ask(repo, place, ""), REASON).clone()
}

#[test]
fn the_merge_that_landed_a_commit_is_read() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("pay.py", "MAX_RETRIES = 3\n")
        .commit("Take payments");
    repo.git(&["checkout", "-qb", "topic"]);
    repo.write("pay.py", "MAX_RETRIES = 7\n").commit("wip");
    repo.git(&["checkout", "-q", "-"]);
    repo.git(&[
        "merge",
        "-q",
        "--no-ff",
        "-m",
        &format!("Merge pull request #4\n\n{REASON}"),
        "topic",
    ]);
    repo.write("other.py", "x = 1\n").commit("Later");
    assert_eq!(credit(&repo, "pay.py:1").source, Source::Merge);
}

#[test]
fn a_git_note_is_read() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, "wip");
    repo.git(&["notes", "add", "-m", REASON]);
    assert_eq!(credit(&repo, "pay.py:1").source, Source::Note);
}

#[test]
fn a_changelog_entry_of_the_same_commit_is_read_after_it_is_gone() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("pay.py", "MAX_RETRIES = 3\n")
        .commit("Take payments");
    repo.write("pay.py", "MAX_RETRIES = 7\n")
        .write("changelog/4.rst", REASON)
        .commit("wip");
    repo.git(&["rm", "-q", "changelog/4.rst"]);
    repo.commit("Release");
    let credit = credit(&repo, "pay.py:1");
    assert_eq!(
        (credit.source, credit.path.as_deref()),
        (Source::Changelog, Some("changelog/4.rst"))
    );
}

#[test]
fn a_comment_is_credited_to_who_worded_it_and_not_to_who_rewrapped_or_moved_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, "wip");
    repo.write(
        "pay.py",
        format!("# {}\nMAX_RETRIES = 7\n", REASON.replace("six", "some")),
    )
    .commit("Draft");
    let worded = repo
        .write("pay.py", format!("# {REASON}\nMAX_RETRIES = 7\n"))
        .commit("Reword");
    let wrapped = format!(
        "#  {}\nMAX_RETRIES = 7\n",
        REASON.replace(" in a", "\n#  in a")
    );
    repo.write("pay.py", &wrapped).commit("Rewrap");
    repo.write("pay.py", "import limits\n")
        .write("limits.py", &wrapped)
        .commit("Move");
    let credit = credit(&repo, "limits.py:3");
    assert_eq!(
        (credit.commit.unwrap().to_string(), credit.path.as_deref()),
        (worded, Some("pay.py"))
    );
}

#[test]
fn a_deleted_comment_is_credited_to_its_writer_even_if_it_came_after_the_line() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, "wip");
    let written = repo
        .write("pay.py", format!("# {REASON}\nMAX_RETRIES = 7\n"))
        .commit("Explain");
    repo.write("pay.py", "MAX_RETRIES = 7\n").commit("Tidy");
    let credit = credit(&repo, "pay.py:1");
    assert_eq!(
        (credit.source, credit.commit.unwrap().to_string()),
        (Source::DeletedComment, written)
    );
}

#[test]
fn the_definition_of_a_constant_in_another_file_is_read() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    let raised = raise(&repo, &format!("Raise the retry count\n\n{REASON}"));
    repo.write(
        "use.py",
        "for attempt in range(pay.MAX_RETRIES):\n    charge()\n",
    )
    .commit("Loop");
    assert_eq!(
        credit(&repo, "use.py:1").commit.unwrap().to_string(),
        raised
    );
}

#[test]
fn a_commit_that_blame_is_told_to_ignore_only_restyles() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "label = 'order %s' % number\n")
        .commit("Write");
    let swept = repo
        .write("a.py", "label = 'order {}'.format(number)\n")
        .commit("Modernise");
    assert_eq!(ask(&repo, "a.py:1", "").history[0].change, Change::Changed);
    repo.write(".git-blame-ignore-revs", format!("# sweeps\n{swept}\n"))
        .commit("Ignore");
    assert_eq!(ask(&repo, "a.py:1", "").history[0].change, Change::Restyled);
}

#[test]
fn secrets_in_the_line_and_in_its_reason_are_hidden_and_counted() {
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "token = None\n").commit("Start");
    repo.write("a.py", format!("token = '{key}'\n"))
        .commit(&format!(
            "Log in\n\nWe use {key} because anonymous calls were throttled."
        ));
    let answer = ask(&repo, "a.py:1", "");
    assert!(best(&answer).text.contains("[REDACTED]") && answer.secrets_hidden == 2);
    assert!(
        !serde_json::to_string(&answer)
            .unwrap()
            .to_lowercase()
            .contains("a1b2")
    );
}

#[test]
fn silence_names_the_author_and_links_the_ticket() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, "Update pay.py (#41)");
    repo.git(&["remote", "add", "origin", "git@example.org:shop/pay.git"]);
    let next = ask(&repo, "pay.py:1", "").next.unwrap();
    assert_eq!(next.searched, ["2 commit messages"]);
    assert_eq!(next.ask[0].name, repo.git(&["log", "-1", "--format=%an"]));
    assert_eq!(
        next.tickets[0].url.as_deref(),
        Some("https://example.org/shop/pay/issues/41")
    );
}

#[test]
fn a_hunk_is_given_the_reason_of_its_own_commit_even_if_it_only_deletes() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "start()\nwait()\nstop()\n")
        .commit("Start");
    let reason = "Waiting here made shutdown hang on Windows.";
    let commit = repo
        .write("a.py", "start()\nstop()\n")
        .commit(&format!("Drop the wait\n\n{reason}"));
    let reasons = reasons_for_hunk(
        &repo.context(),
        &repo.open(),
        commit.parse().unwrap(),
        "a.py".into(),
        2..2,
    )
    .unwrap();
    assert_eq!(reasons[0].text, reason);
}
