//! Proposals as people really have them.

use bstr::ByteSlice;

use super::*;
use crate::outside::git::FileAlteration;
use crate::testing::snapshot;

fn patch(bytes: impl Into<Vec<u8>>) -> Proposal {
    Proposal::Patch {
        name: "fix.patch".to_owned(),
        bytes: bytes.into(),
    }
}

fn output(repo: &TestRepo, script: &str) -> String {
    let output = repo
        .sandbox
        .command("sh", &repo.path)
        .args(["-c", script])
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// What a saved patch does to the tag `bad`.
fn changes(repo: &TestRepo, saved: &[u8]) -> Vec<FileAlteration> {
    let (context, source) = (repo.context(), repo.open());
    let patcher = Patcher::new(&source, &repo.sandbox.path("scratch")).unwrap();
    let fitter = Fitter {
        context: &context,
        repo: &source,
        patcher,
        folder: "",
    };
    let patch = fitter.read_patch("fix.patch", saved).unwrap();
    let fitted = fitter
        .fit(&patch, &[source.resolve("bad").unwrap()])
        .unwrap();
    fitted
        .unwrap_or_else(|why| panic!("{why:?} for {}", saved.as_bstr()))
        .changes
}

#[test]
fn a_patch_means_the_same_however_it_was_made_and_saved() {
    let repo = project();
    repo.write("src/app.sh", FIXED);
    let git = output(&repo, "git diff");
    let made = [
        "git diff --no-prefix",
        "git diff --color",
        "git diff -U0",
        "git show HEAD:src/app.sh > ../before; git diff --no-index ../before src/app.sh",
        "git show HEAD:src/app.sh > ../app.sh.orig; diff -u ../app.sh.orig src/app.sh",
        "mkdir ../old ../new; git archive HEAD | tar xC ../old; cp -R * ../new; cd ..; diff -ruN old new",
        "git commit -qam 'Fix it' -m '- in seconds'; git format-patch -1 --stdout",
    ];
    let made = made.map(|script| output(&repo, script));
    let mail = made.last().unwrap().clone();
    let windows = git.replace('\n', "\r\n");
    let (headers, body) = mail.split_once("\n\n").unwrap();
    let encoded = body
        .replace('=', "=3D")
        .replace('é', "=C3=A9")
        .replace("echo 30\n", "ec=\nho 30\n");
    let saved = [
        windows.clone(),
        git.replace('\n', "\r"),
        mail.replace('\n', "\r\n"),
        format!("{headers}\nContent-Transfer-Encoding: quoted-printable\n\n{encoded}"),
        format!("\u{feff}{git}"),
        format!("\u{feff}{}", windows.trim_end()),
        git.trim_end().to_owned(),
        git.replace("\n \n", "\n\n"),
        git.replace('\n', "   \n"),
        mail.replace('\n', " \r\n"),
        format!("Try this:\n\n```diff\n{git}```\n"),
    ];
    let marked = format!("\u{feff}{windows}");
    let wide = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ];
    let expected = changes(&repo, git.as_bytes());
    assert_eq!(
        expected[0].new.as_ref().unwrap().text().unwrap(),
        FIXED.as_bytes()
    );
    for variant in made
        .into_iter()
        .chain(saved)
        .map(String::into_bytes)
        .chain(wide)
    {
        assert_eq!(changes(&repo, &variant), expected, "{}", variant.as_bstr());
    }
}

#[test]
fn a_file_keeps_its_own_line_endings_whatever_those_of_the_patch() {
    let repo = Sandbox::new().repo("project");
    repo.write("dos.txt", b"caf\xe9\r\nold\r\nend")
        .write("unix.txt", "a\nold\n");
    commit_as(&repo, "bad", "Start");
    repo.write("dos.txt", b"caf\xe9\r\nnew\r\nend")
        .write("unix.txt", "a\nnew\n");
    let exact = repo.try_git(&["diff"]).stdout;
    let (unix, expected) = (exact.replace("\r\n", "\n"), changes(&repo, &exact));
    assert_eq!(expected.len(), 2);
    for saved in [
        unix.replace("\n", "\r\n"),
        exact.replace("\n", "\r\n"),
        unix,
    ] {
        assert_eq!(changes(&repo, &saved), expected);
    }
}

#[test]
fn added_deleted_renamed_and_binary_files_come_through_a_series_of_mails() {
    let repo = project();
    repo.git(&["mv", "util.sh", "도구 [1].sh"]);
    repo.write("logo.png", b"\0\r\n\xff").commit("One");
    repo.git(&["rm", "-q", "CHANGES.md"]);
    repo.write("도구 [1].sh", "tidy() { echo $1; }\n# more\n")
        .commit("Two");
    let mails = output(&repo, "git format-patch --stdout bad");
    let source = repo.open();
    let [bad, head] = ["bad", "HEAD"].map(|name| source.resolve(name).unwrap());
    for saved in [mails.replace('\n', "\r\n"), mails] {
        assert_eq!(
            changes(&repo, saved.as_bytes()),
            source.changes_between(bad, head).unwrap()
        );
    }
}

#[test]
fn uncommitted_changes_are_staged_unstaged_and_new_and_nothing_is_touched() {
    let repo = project();
    let mut case = case_of(&repo, Check::Script("verify.sh".into()));
    repo.write("src/app.sh", ". ./src/staged.sh\n")
        .write("src/staged.sh", ". ./src/new.sh\n");
    repo.git(&["add", "src/staged.sh"]);
    repo.write("src/new.sh", FIXED)
        .write(".git/info/exclude", "*.log\n")
        .write("ignored.log", "");
    repo.write("pytest.ini", "SKIP=\n\n");
    let before = snapshot(&repo.path);
    let replay = attempt(&repo, &mut case, Proposal::Uncommitted).unwrap();
    assert_eq!(snapshot(&repo.path), before);
    let paths = Vec::from_iter(replay.files.iter().map(|file| file.path.as_str()));
    assert_eq!(
        (replay.verdict, paths),
        (
            ReplayVerdict::Fixed,
            vec!["src/app.sh", "src/staged.sh", "src/new.sh"]
        )
    );
}

#[test]
fn a_later_fix_is_carried_back_past_a_changelog_that_no_longer_fits() {
    let repo = project();
    let mut case = case_of(&repo, command("sh verify.sh"));
    repo.write("CHANGES.md", "- three\n")
        .commit("Rewrite the changelog");
    repo.write("CHANGES.md", "- fix\n")
        .write("src/app.sh", FIXED);
    let fix = repo.commit("Fix it");
    repo.write("src/app.sh", "rewritten\n").commit("Go on");
    let mail = output(&repo, &format!("git format-patch -1 --stdout {fix}"));
    for proposal in [Proposal::Rev(fix), patch(mail)] {
        let replay = attempt(&repo, &mut case, proposal).unwrap();
        assert_eq!(
            (replay.verdict, replay.applied_to),
            (ReplayVerdict::Fixed, case.header.bad.commit)
        );
        assert!(
            replay.files[1]
                .why
                .as_ref()
                .unwrap()
                .starts_with("it does not apply")
        );
    }
}

#[test]
fn a_proposal_that_only_applies_to_the_culprit_is_tried_there() {
    let repo = project();
    let fix = output(repo.write("src/app.sh", FIXED), "git diff");
    commit_as(
        repo.write("src/app.sh", BROKEN.replace("3000", "4000")),
        "bad",
        "Make it worse",
    );
    let replay = attempt(
        &repo,
        &mut case_of(&repo, command("sh verify.sh")),
        patch(fix),
    )
    .unwrap();
    assert_eq!(
        (replay.verdict, replay.applied_to),
        (ReplayVerdict::Fixed, replay.culprit)
    );
    assert_eq!(replay.receipts[1].commit, replay.culprit);
}

#[test]
fn a_patch_that_was_cut_short_is_not_passed_off_as_whole() {
    let repo = project();
    let mut case = searched(&repo, command("sh verify.sh"));
    let whole = output(repo.write("src/app.sh", FIXED), "git diff");
    let replay = attempt(&repo, &mut case, patch(whole.replace(" # end\n", ""))).unwrap();
    assert!(replay.notes[0].contains("wrong line counts"));
    assert!(
        attempt(&repo, &mut case, patch(whole))
            .unwrap()
            .notes
            .is_empty()
    );
}

#[test]
fn what_cannot_be_replayed_is_an_error_that_names_the_cause_and_runs_nothing() {
    let repo = project();
    let mut case = searched(&repo, command("sh verify.sh"));
    let receipts = case.receipts.len();
    let hunk = "@@ -1 +1 @@\n-no such line\n+other\n";
    for (proposal, cause) in [
        (Proposal::Uncommitted, "no uncommitted changes"),
        (patch(""), "holds no unified diff"),
        (
            patch(utf16(hunk, u16::to_le_bytes)),
            "UTF-16 with no byte-order mark",
        ),
        (
            patch(format!("--- a/util.sh\n+++ b/util.sh\n{hunk}")),
            "does not apply to 'bad'",
        ),
        (
            patch(format!("--- a/absent\n+++ b/absent\n{hunk}")),
            "absent",
        ),
        (Proposal::Rev("bad".to_owned()), "changes nothing"),
        (Proposal::Rev("good".to_owned()), "has no parent"),
        (Proposal::Rev("nowhere".to_owned()), "unknown revision"),
    ] {
        let error = attempt(&repo, &mut case, proposal).unwrap_err();
        assert!(
            error.message.contains(cause) && !error.hints.is_empty(),
            "{error:?}"
        );
    }
    assert!(case.receipts.len() == receipts && pending(&case).unwrap().is_none());
}

#[test]
fn a_branch_is_replayed_whole_and_a_commit_says_what_was_left_untried() {
    let repo = project();
    let mut case = searched(&repo, command("sh verify.sh"));
    repo.git(&["switch", "-qc", "fix"]);
    repo.write("src/app.sh", FIXED).commit("Fix it");
    let tip = repo.write("README.md", "Fixed.\n").commit("Say so");
    let mut replay =
        |revision: &str| attempt(&repo, &mut case, Proposal::Rev(revision.to_owned())).unwrap();
    assert_eq!(replay("fix").verdict, ReplayVerdict::Fixed);
    let alone = replay(&tip);
    assert!(alone.verdict == ReplayVerdict::NotFixed && alone.notes[0].contains("tries them all"));
}
