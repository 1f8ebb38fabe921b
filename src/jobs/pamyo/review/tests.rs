use super::*;
use crate::testing::{Sandbox, TestRepo, changes_since, shapes_of, snapshot};

const PAYMENT: &str = "\
TIMEOUT = 30
MAX_RETRIES = 7


def charge(order):
    log(order)
    # Do not remove: the gateway needs a moment.
    pause(2)
    return post(order, MAX_RETRIES)
";

fn history(repo: &TestRepo) {
    repo.write("README.md", "A shop\n").commit("Begin");
    repo.write("src/pay.py", PAYMENT.replace("= 7", "= 3"))
        .commit("Add payments");
    repo.write("src/pay.py", PAYMENT)
        .commit("Raise the retry count\n\nThe gateway drops up to six calls in a row, so three retries lost orders.");
}

fn shop() -> TestRepo {
    let repo = Sandbox::new().repo("shop");
    history(&repo);
    repo
}

fn reviewed(repo: &TestRepo, scope: Scope) -> Review {
    review(&repo.context(), &repo.open(), &scope).unwrap()
}

fn lines_found(repo: &TestRepo, scope: Scope) -> Vec<usize> {
    reviewed(repo, scope)
        .findings
        .iter()
        .map(|finding| finding.line)
        .collect()
}

fn after_edit(from: &str, to: &str) -> Review {
    assert!(PAYMENT.contains(from));
    reviewed(
        shop().write("src/pay.py", PAYMENT.replace(from, to)),
        Scope::Uncommitted,
    )
}

#[test]
fn altering_a_value_shows_why_it_was_chosen() {
    let review = after_edit("= 7", "= 2");
    let [finding] = &review.findings[..] else {
        panic!("{review:?}")
    };
    assert_eq!(finding.lines[0].becomes.as_deref(), Some("MAX_RETRIES = 2"));
    assert!(finding.quotes[0].text.contains("lost orders") && !finding.warning);
}

#[test]
fn removing_or_commenting_out_a_guarded_line_shows_the_warning() {
    for replacement in ["", "    # pause(2)\n"] {
        let review = after_edit("    pause(2)\n", replacement);
        assert_eq!(
            review.findings[0].quotes[0].text,
            "Do not remove: the gateway needs a moment."
        );
        assert!(review.findings[0].warning);
    }
}

#[test]
fn lines_with_no_recorded_reason_are_passed_over() {
    for (from, to) in [("= 30", "= 60"), ("    log(order)\n", "")] {
        let review = after_edit(from, to);
        assert_eq!(
            (review.outcome, review.lines_checked),
            (AnswerOutcome::Silent, 1),
            "{from}"
        );
    }
}

#[test]
fn restyling_and_renaming_lose_no_reason() {
    let edits = [
        ("\n", "\r\n"),
        (" = ", "="),
        ("pause(2)", "pause(\n        2,\n    )"),
        ("MAX_RETRIES", "MAX_ATTEMPTS"),
    ];
    for (from, to) in edits {
        assert_eq!(
            after_edit(from, to).outcome,
            AnswerOutcome::Silent,
            "{to:?}"
        );
    }
}

#[test]
fn a_name_that_changes_on_many_lines_is_a_rename_and_a_number_is_not() {
    let repo = shop();
    let code = |owner: &str, limit: u32| {
        ["read", "write", "close"]
            .map(|verb| format!("{owner}.{verb}({limit})\n"))
            .concat()
    };
    repo.write("src/io.py", code("pool.0", 45))
        .commit("Bound the calls\n\nThe pool hangs forever without a limit, and 45 is enough.");
    repo.write("src/io.py", code("pool.inner", 45));
    assert_eq!(reviewed(&repo, Scope::Uncommitted).lines_checked, 0);
    repo.write("src/io.py", code("pool.0", 5));
    assert_eq!(reviewed(&repo, Scope::Uncommitted).lines_checked, 3);
}

#[test]
fn a_moved_file_loses_nothing_and_a_deleted_one_loses_all() {
    let repo = shop();
    repo.git(&["mv", "src/pay.py", "src/payment.py"]);
    assert_eq!(lines_found(&repo, Scope::Staged), [] as [usize; 0]);
    repo.git(&["rm", "-qf", "src/payment.py"]);
    assert_eq!(lines_found(&repo, Scope::Staged), [2, 8]);
}

#[test]
fn only_what_is_staged_counts_as_staged() {
    let repo = shop();
    repo.write("src/pay.py", PAYMENT.replace("= 7", "= 2"))
        .git(&["add", "."]);
    repo.write("src/pay.py", PAYMENT.replace("pause(2)", "pause(1)"));
    assert_eq!(lines_found(&repo, Scope::Staged), [2]);
    assert_eq!(lines_found(&repo, Scope::Uncommitted), [8]);
}

#[test]
fn a_branch_is_not_blamed_for_what_main_gained_since() {
    let repo = shop();
    repo.git(&["switch", "-qc", "topic", "HEAD~"]);
    repo.write(
        "src/pay.py",
        PAYMENT.replace("= 7", "= 3").replace("    pause(2)\n", ""),
    )
    .commit("Go faster");
    assert_eq!(
        lines_found(&repo, Scope::Revisions("main..topic".into())),
        [8]
    );
    assert_eq!(
        lines_found(&repo, Scope::Revisions("main..main~".into())),
        [2]
    );
}

#[test]
fn a_shallow_clone_is_incomplete_and_not_clean() {
    let clone = shop().clone_as("shallow", &["--depth=1"]);
    let review = reviewed(
        clone.write("src/pay.py", PAYMENT.replace("= 30", "= 60")),
        Scope::Uncommitted,
    );
    assert_eq!(review.outcome, AnswerOutcome::Incomplete);
}

#[test]
fn every_shape_of_repository_gives_the_finding_and_is_left_alone() {
    let sandbox = Sandbox::new();
    for shape in shapes_of(&sandbox, history)
        .iter()
        .filter(|shape| shape.name != "bare")
    {
        shape
            .repo
            .write("src/pay.py", PAYMENT.replace("= 7", "= 2"));
        let before = snapshot(&shape.repo.path);
        let review = reviewed(&shape.repo, Scope::Uncommitted);
        let expected = if shape.name == "blobless" {
            AnswerOutcome::Incomplete
        } else {
            AnswerOutcome::Answered
        };
        assert_eq!(review.outcome, expected, "{}", shape.name);
        assert!(
            changes_since(&before, &shape.repo.path).is_empty(),
            "{}",
            shape.name
        );
    }
}

#[test]
fn a_guarded_line_that_is_wrapped_or_bypassed_shows_its_warning() {
    let comment = "    # Do not remove";
    for (from, to, kind) in [
        (
            "    pause(2)\n",
            "    if slow:\n        pause(2)\n".to_owned(),
            FindingKind::Wrapped,
        ),
        (
            comment,
            format!("    if quick:\n        return None\n{comment}"),
            FindingKind::Bypassed,
        ),
    ] {
        let review = after_edit(from, &to);
        let [finding] = &review.findings[..] else {
            panic!("{review:?}")
        };
        assert_eq!(
            (finding.kind, finding.line, finding.warning),
            (kind, 8, true)
        );
    }
    let after = after_edit(
        "    return post",
        "    if quick:\n        return None\n    return post",
    );
    assert_eq!(after.outcome, AnswerOutcome::Silent);
}

#[test]
fn altering_the_line_under_a_workaround_comment_shows_it() {
    let repo = shop();
    let code = "// Workaround for old proxies.\nsend(frame, flush)\n";
    repo.write("src/io.js", code).commit("Send");
    let review = reviewed(
        repo.write("src/io.js", code.replace("flush", "later")),
        Scope::Uncommitted,
    );
    assert_eq!(
        review.findings[0].quotes[0].text,
        "Workaround for old proxies."
    );
}

#[test]
fn a_change_that_was_once_reverted_is_told_why_and_another_is_not() {
    let why = "Batching made the gateway reject whole orders.";
    for redone in [
        PAYMENT.replace("    log(", "    batch.collect(order)\n    log("),
        PAYMENT.replace("    log(order)\n", ""),
    ] {
        let repo = shop();
        let tried = repo.write("src/pay.py", &redone).commit("Go faster");
        repo.write("src/pay.py", PAYMENT).commit(&format!(
            "Revert \"Go faster\"\n\nThis reverts commit {tried}.\n\n{why}"
        ));
        let other = reviewed(
            repo.write("src/pay.py", PAYMENT.replace("= 30", "= 60")),
            Scope::Uncommitted,
        );
        assert_eq!(other.outcome, AnswerOutcome::Silent);
        let review = reviewed(repo.write("src/pay.py", &redone), Scope::Uncommitted);
        let finding = &review.findings[0];
        assert_eq!(
            (finding.kind, finding.quotes[0].text.as_str()),
            (FindingKind::Reapplied, why)
        );
    }
}

#[test]
fn one_commit_is_named_as_git_names_it() {
    let repo = shop();
    repo.write("src/pay.py", PAYMENT.replace("= 7", "= 2"))
        .commit("Retry less");
    repo.write(
        "src/pay.py",
        PAYMENT
            .replace("= 7", "= 2")
            .replace("pause(2)", "pause(1)"),
    )
    .commit("Pause less");
    assert_eq!(lines_found(&repo, Scope::Revisions("HEAD~^!".into())), [2]);
    assert_eq!(
        lines_found(&repo, Scope::Revisions("HEAD~4^!".into())),
        [] as [usize; 0]
    );
}
