//! Working copies, encodings and repositories as people really have them.

use super::*;
use crate::jobs::pamyo::report::{AnswerOutcome, Uncommitted};
use crate::testing::{Sandbox, shapes_of, snapshot};

fn explained(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("r");
    raise(&repo, &format!("Raise the retry count\n\n{REASON}"));
    repo
}

#[test]
fn lines_are_numbered_as_in_the_working_copy_with_either_line_ending() {
    let sandbox = Sandbox::new();
    let repo = explained(&sandbox);
    repo.write("pay.py", "import os\r\n\r\nMAX_RETRIES = 7\r\n");
    let (old, new) = (ask(&repo, "pay.py:3", ""), ask(&repo, "pay.py:1", ""));
    assert_eq!((kept(&old), &old.uncommitted), (vec![REASON], &None));
    assert_eq!(
        (new.outcome, new.uncommitted),
        (AnswerOutcome::Silent, Some(Uncommitted::New))
    );
}

#[test]
fn an_edited_line_is_explained_by_what_it_replaces() {
    let sandbox = Sandbox::new();
    let repo = explained(&sandbox);
    repo.write("pay.py", "MAX_RETRIES = 2\n");
    let answer = ask(&repo, "pay.py:1", "");
    assert_eq!(kept(&answer), [REASON]);
    assert_eq!(
        answer.uncommitted,
        Some(Uncommitted::Edited {
            replaces: "MAX_RETRIES = 7".into()
        })
    );
}

#[test]
fn a_staged_rename_keeps_its_history() {
    let sandbox = Sandbox::new();
    let repo = explained(&sandbox);
    repo.git(&["mv", "pay.py", "결제 [1].py"]);
    assert_eq!(kept(&ask(&repo, "결제 [1].py:1", "")), [REASON]);
}

#[test]
fn a_file_that_became_utf_16_and_a_latin_1_comment_are_read() {
    let sandbox = Sandbox::new();
    let repo = explained(&sandbox);
    let wide = "\u{feff}MAX_RETRIES = 7\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    repo.write("pay.py", Vec::from_iter(wide)).write(
        "größe.py",
        b"# Sonst st\xfcrzt der Drucker ab, weil sein Puffer klein ist.\nflush()",
    );
    repo.commit("Save");
    assert_eq!(kept(&ask(&repo, "pay.py:1", "")), [REASON]);
    assert!(best(&ask(&repo, "größe.py:2", "")).text.contains("stürzt"));
}

#[test]
fn what_cannot_be_asked_about_is_refused_by_name_with_a_hint() {
    let sandbox = Sandbox::new();
    let repo = explained(&sandbox);
    repo.write("logo.png", b"\x89PNG\0")
        .write(".env", "A=1\n")
        .write("lib/a.py", "x\n")
        .commit("More");
    repo.write("notes.py", "x\n");
    for (place, cause) in [
        ("pay.py:2", "has only 1 line"),
        ("gone.py:1", "no such file"),
        ("notes.py:1", "not tracked"),
        ("logo.png:1", "binary"),
        (".env:1", "never opened"),
        ("lib:1", "a folder"),
    ] {
        let error = inquire(&repo, place, "", |inquiry| inquiry.answer()).unwrap_err();
        assert!(
            error.message.contains(cause) && !error.hints.is_empty(),
            "{error:?}"
        );
    }
}

#[test]
fn a_message_that_is_too_long_to_read_makes_silence_incomplete() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, "wip");
    let message = sandbox.write("message", format!("wip\n\n{}\n", "-".repeat(200_000)));
    repo.git(&["commit", "-q", "--amend", "-F", message.to_str().unwrap()]);
    let answer = ask(&repo, "pay.py:1", "");
    assert_eq!(answer.outcome, AnswerOutcome::Incomplete);
    assert!(answer.gaps[0].cause.contains("128 KB"));
}

#[test]
fn every_shape_of_repository_answers_or_says_what_it_lacks_and_is_left_unchanged() {
    let sandbox = Sandbox::new();
    let shapes = shapes_of(&sandbox, |repo| {
        raise(repo, &format!("Raise the retry count\n\n{REASON}"));
        repo.write("pay.py", "MAX_RETRIES=7\n").commit("Restyle");
        repo.write("pay.py", "import os\n")
            .write("src/limits.py", "MAX_RETRIES=7\n")
            .commit("Move");
    });
    for shape in shapes {
        let (opened, before) = (shape.repo.open(), snapshot(&shape.repo.path));
        let answer = ask(&shape.repo, "src/limits.py:1", "");
        if opened.is_shallow() || opened.is_partial() {
            assert_eq!(
                (answer.outcome, answer.gaps.len()),
                (AnswerOutcome::Incomplete, 1),
                "{}",
                shape.name
            );
            let is_written = answer
                .leads
                .iter()
                .any(|it| it.label.starts_with("Written"));
            assert!(!(opened.is_shallow() && is_written), "{:?}", answer.leads);
        } else {
            assert_eq!(kept(&answer), [REASON], "{}", shape.name);
        }
        assert!(before == snapshot(&shape.repo.path), "{}", shape.name);
    }
}
