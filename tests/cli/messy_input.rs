//! Files, names, terminals and machines as people really have them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::run::{Ran, binaries};
use crate::support::{Sandbox, TestRepo};

const REASON: &str =
    "Kept high because the café gateway drops up to six calls in a row, and orders would be lost.";
/// 결제, as macOS stores it.
const DECOMPOSED: &str = "\u{1100}\u{1167}\u{11af}\u{110c}\u{1166}.py";
/// Passes while the file named after it says 3, in any encoding.
const SAYS_THREE: [&str; 3] = ["sh", "-c", r#"tr -d '\0' < "./$0" | grep -aq '= 3'"#];

type Saver = fn(&str) -> Vec<u8>;

fn plain(text: &str) -> Vec<u8> {
    text.into()
}

fn crlf(text: &str) -> Vec<u8> {
    text.replace('\n', "\r\n").into()
}

fn with_bom(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").into()
}

fn utf_16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

fn trimmed(text: &str) -> Vec<u8> {
    text.trim_end().into()
}

const FILES: [(&str, Saver); 11] = [
    ("crlf.py", crlf),
    ("bom.py", with_bom),
    ("utf16.py", utf_16),
    ("latin1.py", latin_1),
    ("unended.py", trimmed),
    ("a b.py", plain),
    ("a:1.py", plain),
    ("[ab]*.py", plain),
    ("-notes.py", plain),
    ("주문.py", plain),
    (DECOMPOSED, plain),
];

/// Two commits, of which the second turns 3 into 7 on line 3 of each file.
fn shop(files: &[(&str, Saver)]) -> TestRepo {
    let repo = Sandbox::new().repo("my 가게 [1]");
    for (retries, subject) in [(3, "Start"), (7, "Raise the count")] {
        let text = format!("import menu  # TODO: add crème\n# {REASON}\nRETRIES = {retries}\n");
        for (name, save) in files {
            repo.write(name, save(&text));
        }
        repo.commit(subject);
    }
    repo
}

fn search(repo: &TestRepo, flags: &[&str], file: &str) -> Ran {
    let ends = ["time-of-death", "HEAD~", "HEAD"];
    repo.run(&[&ends, flags, &["--"], &SAYS_THREE, &[file]].concat())
}

fn run_with(repo: &TestRepo, name: &str, value: impl Into<std::ffi::OsString>, line: &str) -> Ran {
    let args = Vec::from_iter(line.split(' '));
    repo.sandbox.with_var(name, value).run(&repo.path, &args)
}

#[test]
fn a_reason_and_a_todo_are_found_however_the_file_is_saved_or_named() {
    let repo = shop(&FILES);
    let record = repo.run(&["seance", "record", "--all"]).exits(0);
    for (name, _) in FILES {
        repo.run(&["pamyo", "--", &format!("{name}:3")])
            .exits(0)
            .prints(&format!("✓ \"{REASON}\""))
            .prints("3 → 7");
        let todo = format!("{name}:1 add crème");
        assert!(record.stdout.contains(&todo), "{name}: {record:?}");
    }
}

#[test]
fn a_file_in_gb18030_is_read_and_one_that_mixes_encodings_is_named() {
    let reason = "网关会连续丢弃六次请求，所以必须重试七次。";
    let code = format!("import os\n# {reason}\nRETRIES = 7\n");
    let repo = Sandbox::new().repo("shop");
    repo.write("whole.py", encoding_rs::GB18030.encode(&code).0)
        .write("mixed.py", [code.as_bytes(), b"# caf\xe9\n"].concat())
        .commit("Start");
    let whole = repo.run(&["pamyo", "whole.py:3"]).prints(reason);
    assert!(!whole.stderr.contains("encoding"), "{whole:?}");
    let cause = "another encoding";
    repo.run(&["pamyo", "mixed.py:3"])
        .prints(reason)
        .complains(cause);
    repo.run(&["seance", "record"]).prints(cause);
}

#[test]
fn the_fatal_hunk_shows_only_what_changed_however_the_file_is_saved_or_named() {
    let repo = shop(&FILES);
    for name in ["utf16.py", "latin1.py", "[ab]*.py", "-notes.py", DECOMPOSED] {
        search(&repo, &[], name)
            .exits(0)
            .prints(&format!("1 of its 11 hunks is enough\n  {name}"))
            .prints(")\n    - RETRIES = 3\n    + RETRIES = 7\n");
    }
}

#[test]
fn a_name_in_decomposed_hangul_is_found_by_its_typed_spelling() {
    let repo = shop(&FILES);
    let found = repo.run(&["seance", "search", "결제"]).exits(0);
    found.prints(DECOMPOSED).prints("1 match in");
    repo.run(&["pamyo", "결제.py:3"]).exits(0).prints(REASON);
}

#[test]
fn a_location_may_be_pasted_from_a_tool_and_a_wrong_case_is_put_right() {
    let repo = shop(&[("a.py", plain)]);
    for pasted in ["a.py:3:RETRIES = waits[1:2", "a.py(3,1): error", "a.py:3\r"] {
        repo.run(&["pamyo", pasted]).exits(0).prints(REASON);
    }
    repo.run(&["pamyo", "A.PY:3", "--rev", "HEAD"])
        .exits(2)
        .complains("did you mean 'a.py'");
}

#[test]
fn a_patch_that_an_editor_saved_again_still_fixes() {
    let repo = shop(&FILES);
    for (name, save) in [
        ("crlf.py", crlf as Saver),
        ("latin1.py", latin_1),
        ("latin1.py", with_bom),
        ("utf16.py", trimmed),
        ("utf16.py", crlf),
        ("주문.py", with_bom),
    ] {
        search(&repo, &["--no-narrow"], name).exits(0);
        let diff = repo.try_git(&["diff", "--binary", "HEAD", "HEAD~", "--", name]);
        let text = String::from_utf8(diff.stdout)
            .unwrap_or_else(|legacy| legacy.as_bytes().iter().copied().map(char::from).collect());
        let patch = save(&text.replace('\r', ""));
        let patch = repo.sandbox.write("my fix.patch", patch);
        let replay = ["time-of-death", "replay", "--patch"];
        repo.run(&[&replay[..], &[patch.to_str().unwrap()]].concat())
            .exits(0)
            .prints("Fixed");
    }
}

#[test]
fn a_search_may_be_typed_with_a_range_and_with_variables() {
    let repo = shop(&[("a.py", plain)]);
    let line = r#"grep -q "= $WANTED" a.py"#;
    let whole_line = format!("WANTED=3; {line}");
    for (range, check) in [
        ("HEAD~..HEAD", &["WANTED=3", "sh", "-c", line][..]),
        ("HEAD~..", &[whole_line.as_str()][..]),
    ] {
        repo.run(&[&["time-of-death", range, "--no-narrow", "--"], check].concat())
            .exits(0)
            .prints("Time of death: 2020-01-02");
    }
    repo.run(&["time-of-death", "HEAD~...HEAD", "--", "true"])
        .exits(2)
        .complains("needs two commits");
}

#[test]
fn a_forgotten_double_dash_is_pointed_out() {
    let repo = shop(&[("-notes.py", plain)]);
    repo.run(&["pamyo", "-notes.py:3"])
        .exits(2)
        .complains("starts with a dash goes after '--'");
    repo.run(&["time-of-death", "HEAD~", "HEAD", "npm", "test"])
        .exits(2)
        .complains("the check and its own flags go after '--'");
}

#[test]
fn a_fix_whose_passing_run_prints_nothing_is_described_as_such() {
    let repo = shop(&[("a.py", plain)]);
    let fix = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    let check = "grep -q '= 7' a.py || { echo too few; exit 1; }";
    repo.run(&["time-of-death", "HEAD~", "HEAD", "--", check])
        .exits(0);
    repo.run(&["time-of-death", "autopsy"])
        .prints("passing  (no output)");
    repo.run(&["time-of-death", "show", "--format", "issue"])
        .prints(&format!("# Fails until {fix}: too few"));
}

#[test]
fn a_removal_is_remembered_whichever_word_its_author_chose() {
    let repo = shop(&[("a.py", plain)]);
    repo.commit("Deprecate the coupons");
    repo.run(&["seance", "ask", "why were coupons removed?"])
        .exits(0)
        .prints("Deprecate the coupons");
    repo.run(&["seance", "ask", "why was the menu removed?"])
        .exits(1);
}

#[test]
fn forty_columns_are_never_exceeded_and_still_show_what_matters() {
    let padded: Saver = |text| {
        let name = "THE_NUMBER_OF_TIMES_THAT_THE_GATEWAY_IS_CALLED";
        text.replace("RETRIES", name).into()
    };
    let repo = shop(&[("a.py", padded)]);
    search(&repo, &[], "a.py").exits(0);
    for (line, wanted) in [
        ("pamyo a.py:3", "café"),
        ("seance record", "Raise the count"),
        ("seance graveyard", "Raise the count"),
        ("seance ask crème", "add crème"),
        ("time-of-death list", "Broken by"),
        ("time-of-death show", "CALLED = 7"),
    ] {
        let ran = run_with(&repo, "COLUMNS", "40", line).exits(0);
        let rows = ran.stdout.lines().filter(|row| !row.contains("git apply"));
        for row in rows {
            let width = unicode_width::UnicodeWidthStr::width(row);
            assert!(width <= 40, "{line}: {row}");
        }
        ran.prints(wanted);
    }
}

#[test]
fn no_color_beats_the_config_and_the_flag_beats_both() {
    let repo = shop(&[("a.py", plain)]);
    repo.git(&["config", "--global", "color.ui", "always"]);
    let is_coloured = |value, line| {
        let ran = run_with(&repo, "NO_COLOR", value, line).exits(0);
        ran.stdout.contains('\x1b')
    };
    assert!(is_coloured("", "pamyo a.py:3"));
    assert!(!is_coloured("1", "pamyo a.py:3"));
    assert!(is_coloured("1", "pamyo --color=always a.py:3"));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let repo = shop(&[("a.py", plain)]);
    for (line, code) in [
        ("pamyo a.py:3", 0),
        ("pamyo --diff --check HEAD~..HEAD", 1),
        ("seance record --json", 0),
        ("seance search zeppelin", 1),
        ("time-of-death HEAD~ HEAD --max-checks 1 -- true", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let args = Vec::from_iter(line.split(' '));
        let mut git = repo.sandbox.git_command(&repo.path, &args);
        let ran = Ran::from(git.stdout(writer).output().unwrap()).exits(code);
        assert!(!ran.stderr.contains("error"), "{line}: {ran:?}");
    }
}

#[test]
fn an_unwritable_folder_is_done_without_or_named_with_its_variable() {
    let repo = shop(&[("a.py", plain)]);
    let blocked = repo.sandbox.write("in the way", "").join("folder");
    for line in ["pamyo a.py:3", "seance record", "seance autopsy"] {
        run_with(&repo, "XDG_CACHE_HOME", &blocked, line).exits(0);
    }
    for (variable, line) in [
        ("XDG_CACHE_HOME", "pamyo --index"),
        ("XDG_STATE_HOME", "time-of-death HEAD~ HEAD -- true"),
        ("TMPDIR", "time-of-death HEAD~ HEAD -- true"),
    ] {
        run_with(&repo, variable, &blocked, line)
            .exits(2)
            .complains("in the way")
            .complains(variable);
    }
}

#[test]
fn a_missing_or_old_git_is_named_by_every_command() {
    let repo = shop(&[("a.py", plain)]);
    let script = "#!/bin/sh\ncase $* in *version*) echo git version 2.17.1;; *) exit 129;; esac\n";
    let old = repo.sandbox.write("old/git", script);
    fs::set_permissions(old, fs::Permissions::from_mode(0o755)).unwrap();
    for (folder, complaint) in [("none", "cannot find 'git'"), ("old", "2.17.1 is too old")] {
        let sandbox = repo.sandbox.with_var("PATH", repo.sandbox.path(folder));
        for (program, argument) in [
            ("git-pamyo", "a.py:3"),
            ("git-seance", "record"),
            ("git-time-of-death", "list"),
        ] {
            let mut command = sandbox.command(binaries().join(program), &repo.path);
            Ran::from(command.arg(argument).output().unwrap())
                .exits(2)
                .complains(complaint)
                .complains("hint: install git");
        }
    }
}

#[test]
fn no_repository_and_no_commit_are_told_apart() {
    let sandbox = Sandbox::new();
    let unborn = sandbox.repo("unborn");
    unborn.write("a.py", "x\n");
    for (line, code, words) in [
        ("pamyo a.py:1", 2, "has no history"),
        ("time-of-death HEAD~ HEAD -- true", 2, "no commits yet"),
        ("seance record", 0, "stillborn"),
    ] {
        let args = Vec::from_iter(line.split(' '));
        let outside = sandbox.run(&sandbox.home(), &args).exits(2);
        outside.complains("not in a git repository");
        let ran = unborn.run(&args).exits(code);
        assert!((ran.stdout + &ran.stderr).contains(words), "{line}");
    }
}
