//! Tracing, on real repositories.

use std::collections::HashSet;

use proptest::prelude::*;

use super::Change::{Changed, Introduced, Moved, Removed, Restyled};
use super::*;
use crate::base::context::Cancel;
use crate::testing::{Sandbox, TestRepo, seeded};

/// The trail of the line that holds `code`.
fn trail(repo: &TestRepo, path: &str, code: &str) -> Trail {
    let opened = repo.open();
    let mut reader = HistoryReader::new(&opened, Cancel::default());
    let head = opened.head().unwrap().unwrap();
    let version = reader.version_at(head, path.into()).unwrap().unwrap();
    let line = version.line_at(version.text.find(code).unwrap());
    let mut focus = tokens::tokens(code);
    focus.retain(Token::is_chosen_number);
    let trails = trace(
        &mut reader,
        head,
        &version,
        &[Target { line, focus }],
        &HashSet::new(),
    )
    .unwrap();
    trails[0].clone()
}

/// What each commit, newest first and by its subject, did to the line that holds `code`.
fn changes(repo: &TestRepo, path: &str, code: &str) -> Vec<(String, Change)> {
    let steps = trail(repo, path, code).steps.into_iter();
    steps
        .map(|step| (step.commit.subject(), step.change))
        .collect()
}

fn assert_trail(repo: &TestRepo, path: &str, code: &str, expected: &[(&str, Change)]) {
    let expected: Vec<_> = expected
        .iter()
        .map(|&(subject, change)| (subject.to_owned(), change))
        .collect();
    assert_eq!(changes(repo, path, code), expected);
}

#[test]
fn a_value_is_followed_through_respelling_a_move_and_a_rename() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("main.c", "int run(void);\n#define BUFFER_SIZE 4096\n")
        .commit("write");
    repo.write("main.c", "int run(void);\n#define BUFFER_SIZE (100*1024)\n")
        .commit("raise");
    repo.write("main.c", "int run(void);\n#define BUFFER_SIZE 102400L\n")
        .commit("respell");
    repo.write("main.c", "int run(void);\n")
        .write("io.c", "#define BUFFER_SIZE 102400L\n")
        .commit("move");
    repo.git(&["mv", "io.c", "net.c"]);
    repo.commit("rename");
    let expected = [
        ("rename", Moved),
        ("move", Moved),
        ("respell", Restyled),
        ("raise", Changed),
        ("write", Introduced),
    ];
    assert_trail(&repo, "net.c", "102400L", &expected);
}

#[test]
fn a_new_line_does_not_inherit_the_past_of_the_neighbour_that_changed_with_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "READ_TIMEOUT = 30\n").commit("read");
    repo.write("a.py", "WRITE_TIMEOUT = 30\nREAD_TIMEOUT = 45\n")
        .commit("both");
    assert_trail(&repo, "a.py", "WRITE_TIMEOUT", &[("both", Introduced)]);
    assert_trail(
        &repo,
        "a.py",
        "READ_TIMEOUT",
        &[("both", Changed), ("read", Introduced)],
    );
}

#[test]
fn twin_lines_keep_to_their_own_functions_when_those_change_files() {
    let upload =
        "def upload(photo):\n    check_quota(photo)\n    retries = 3\n    send_photo(photo)\n";
    let refund =
        "def refund(order):\n    lock_ledger(order)\n    retries = 3\n    post_credit(order)\n";
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("all.py", upload).commit("upload");
    repo.write("all.py", format!("{upload}\n{refund}"))
        .commit("refund");
    repo.write("all.py", "import money\n")
        .write("money.py", refund)
        .write("photos.py", upload)
        .commit("split");
    assert_trail(
        &repo,
        "money.py",
        "retries = 3",
        &[("split", Moved), ("refund", Introduced)],
    );
    assert_trail(
        &repo,
        "photos.py",
        "retries = 3",
        &[("split", Moved), ("upload", Introduced)],
    );
}

#[test]
fn a_constant_goes_back_to_the_literal_that_it_replaced() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    let body = "import socket\n\ndef serve(server):\n    server.bind()\n    server.listen(511)\n";
    repo.write("a.py", body).commit("literal");
    repo.write(
        "a.py",
        format!("BACKLOG = 511\n{}", body.replace("511", "BACKLOG")),
    )
    .commit("name it");
    assert_eq!(
        changes(&repo, "a.py", "BACKLOG = 511").last().unwrap().0,
        "literal"
    );
}

#[test]
fn an_edit_that_brings_no_new_word_is_still_a_change() {
    for (was, is, change) in [
        ("if a and len(b):", "if a and b and len(b):", Changed),
        ("a.lower() == b", "a.lower() == b.lower()", Changed),
        ("row = '<a href=%s/>'", "row = '<a href=./%s/>'", Changed),
        ("head = 'qop=auth'", "head = 'qop=\"auth\"'", Changed),
        ("head = 'qop=\"a\"'", "head = \"qop=\\\"a\\\"\"", Restyled),
        ("send( body,body )", "send(body, body)", Restyled),
    ] {
        let repo = Sandbox::new().repo("r");
        repo.write("a.py", format!("{was}\n")).commit("write");
        repo.write("a.py", format!("{is}\n")).commit("edit");
        assert_trail(
            &repo,
            "a.py",
            is,
            &[("edit", change), ("write", Introduced)],
        );
    }
}

#[test]
fn a_line_of_short_names_moves_with_its_function() {
    let function = "int exepath(char *buffer) {\n  n = size - 1;\n  if (n > 0)\n    n = readlink(SELF, buffer, n);\n}\n";
    let repo = Sandbox::new().repo("r");
    let rest = "int uptime(void);\n".repeat(20);
    repo.write("core.c", format!("{rest}{function}"))
        .commit("write");
    repo.write("core.c", rest).write("path.c", function);
    repo.commit("move");
    let expected = [("move", Moved), ("write", Introduced)];
    assert_trail(&repo, "path.c", "if (n > 0)", &expected);
}

#[test]
fn both_halves_of_a_wrapped_line_keep_its_past() {
    let repo = Sandbox::new().repo("r");
    repo.write("a.cc", "auto max_digits = limits<double>::max_digits;\n")
        .commit("write");
    repo.write(
        "a.cc",
        "auto max_digits =\n    limits<double>::max_digits;\n",
    )
    .commit("wrap");
    for half in ["auto max", "limits<"] {
        let expected = [("wrap", Restyled), ("write", Introduced)];
        assert_trail(&repo, "a.cc", half, &expected);
    }
}

#[test]
fn an_item_of_a_list_that_was_wrapped_is_only_restyled() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "SKIP = ['build', 'dist', 'venv']\n")
        .commit("list");
    repo.write(
        "a.py",
        "SKIP = [\n    \"build\",\n    \"dist\",\n    \"venv\",\n]\n",
    )
    .commit("wrap");
    assert_trail(
        &repo,
        "a.py",
        "venv",
        &[("wrap", Restyled), ("list", Introduced)],
    );
}

#[test]
fn a_condition_that_was_joined_and_split_again_keeps_to_its_own_part() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    let (direct, proxied) = (
        "request.is_encrypted_connection(strict)",
        "forwarded_proto(headers)",
    );
    repo.write("a.py", format!("if {direct}: secure()\n"))
        .commit("direct");
    repo.write(
        "a.py",
        format!("if {direct}: secure()\nif {proxied}: secure()\n"),
    )
    .commit("proxied");
    repo.write("a.py", format!("if {direct} or {proxied}: secure()\n"))
        .commit("join");
    repo.write(
        "a.py",
        format!("if ({direct} or\n    {proxied}): secure()\n"),
    )
    .commit("wrap");
    assert_eq!(changes(&repo, "a.py", proxied).last().unwrap().0, "proxied");
}

#[test]
fn a_change_is_followed_into_the_branch_that_made_it_while_the_other_renamed_the_file() {
    let file = |limit| {
        format!("import os\nimport sys\n\nNAME = 'a long enough name'\n\nMAX_RETRIES = {limit}\n")
    };
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("old.py", file(3)).commit("write");
    repo.git(&["checkout", "-qb", "topic"]);
    repo.write("old.py", file(7)).commit("raise");
    repo.git(&["checkout", "-q", "-"]);
    repo.git(&["mv", "old.py", "new.py"]);
    repo.commit("rename");
    repo.git(&["merge", "-q", "--no-edit", "topic"]);
    assert_trail(
        &repo,
        "new.py",
        "MAX_RETRIES = 7",
        &[("raise", Changed), ("write", Introduced)],
    );
}

#[test]
fn a_line_that_a_revert_restored_keeps_its_past() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "open_file()\nflush_journal(force)\nclose_file()\n")
        .commit("flush");
    repo.write("a.py", "open_file()\nclose_file()\n")
        .commit("drop");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    assert_trail(
        &repo,
        "a.py",
        "flush_journal",
        &[
            ("Revert \"drop\"", Changed),
            ("drop", Removed),
            ("flush", Introduced),
        ],
    );
}

#[test]
fn code_that_was_copied_first_and_deleted_later_has_moved() {
    let steps: String = (0..25)
        .map(|step| format!("step_{step} = prepare()\n"))
        .collect();
    for line in [
        "MAX_CACHE_ENTRIES = 29999",
        r"evict(\Exception, cache_entries, 29999)",
    ] {
        let code = format!("{steps}{line}\n");
        let repo = Sandbox::new().repo("r");
        repo.write("host.py", &code).commit("write");
        repo.write("cache.py", &code).commit("copy");
        repo.write("host.py", "import cache\n").commit("delete");
        assert_trail(
            &repo,
            "cache.py",
            "29999",
            &[("copy", Moved), ("write", Introduced)],
        );
    }
}

#[test]
fn a_name_that_is_changed_throughout_is_only_restyled() {
    let file = |name: &str| {
        format!("def total({name}):\n    check({name})\n\n    return round(sum({name}), 2)\n")
    };
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", file("rows")).commit("write");
    repo.write("a.py", file("prices")).commit("rename");
    assert_trail(
        &repo,
        "a.py",
        "round(sum",
        &[("rename", Restyled), ("write", Introduced)],
    );
}

proptest! {
    #![proptest_config(seeded(256))]
    #[test]
    fn the_shortcut_past_a_commit_lands_on_the_start_of_the_same_line(
        new in "([ab한]{1,2}\n){1,30}",
        extra in "([ab한]{0,2}\n){0,4}",
        place in 0..30_usize,
        line in 0..30_usize,
    ) {
        let new = Version::new("a".into(), new);
        let cut = new.offset_of(place);
        let old = Version::new("a".into(), format!("{}{extra}{}", &new.text[..cut], &new.text[cut..]));
        let line = line % new.line_count();
        if let Some(offset) = version::untouched(&new.text, &old.text, new.offset_of(line)) {
            prop_assert_eq!(old.offset_of(old.line_at(offset)), offset);
            prop_assert_eq!(old.line(old.line_at(offset)), new.line(line));
        }
    }
}

#[test]
fn an_expression_that_is_given_a_name_keeps_its_history() {
    let repo = Sandbox::new().repo("r");
    let call = "render(template, request.locale, escape_markup, strict_mode, ";
    repo.write("a.py", format!("{call}charset or LATIN_1)\n"))
        .commit("write");
    let filler = "prepare()\ncheck()\nwarm_up()\nlog()\n";
    repo.write(
        "a.py",
        format!("fallback = charset or LATIN_1\n{filler}show(page)\n"),
    )
    .commit("name");
    assert_trail(
        &repo,
        "a.py",
        "LATIN_1",
        &[("name", Changed), ("write", Introduced)],
    );
}

#[test]
fn a_line_that_was_removed_and_put_back_keeps_its_past() {
    let repo = Sandbox::new().repo("r");
    let file = |middle: &str, end: &str| format!("open_file()\n{middle}close_file()\n{end}");
    let flush = "flush_journal(force)\n";
    repo.write("a.py", file(flush, "")).commit("flush");
    repo.write("a.py", file("", "")).commit("drop");
    repo.write("a.py", file("", "log()\n")).commit("log");
    repo.write("a.py", file(flush, "log()\n")).commit("again");
    let expected = [("again", Changed), ("drop", Removed), ("flush", Introduced)];
    assert_trail(&repo, "a.py", "flush_journal", &expected);
}

#[test]
fn a_common_line_that_once_stood_elsewhere_was_not_put_back() {
    let repo = Sandbox::new().repo("r");
    let (load, save) = ("def load(path):\n    read(path)\n", "def save(rows):\n");
    repo.write("a.py", format!("{load}    return 0\n"))
        .commit("load");
    repo.write("a.py", "import os\n").commit("drop");
    repo.write("a.py", format!("import os\n{save}    return 0\n"))
        .commit("save");
    assert_trail(&repo, "a.py", "return 0", &[("save", Introduced)]);
}

#[test]
fn both_sides_of_a_merge_that_made_the_same_change_are_followed() {
    // With nothing else changed, git's own log hides one side.
    for (head, tail) in [("", ""), ("import os\n", "done()\n")] {
        let file =
            |head, limit, tail| format!("{head}a()\nb()\nRETRIES = {limit}\nc()\nd()\n{tail}");
        let repo = Sandbox::new().repo("r");
        repo.write("a.py", file("", 3, "")).commit("write");
        repo.git(&["checkout", "-qb", "topic"]);
        repo.write("a.py", file(head, 7, "")).commit("theirs");
        repo.git(&["checkout", "-q", "-"]);
        repo.write("a.py", file("", 7, tail)).commit("ours");
        repo.git(&["merge", "-q", "--no-edit", "topic"]);
        let expected = [
            ("ours", Changed),
            ("theirs", Changed),
            ("write", Introduced),
        ];
        assert_trail(&repo, "a.py", "RETRIES = 7", &expected);
    }
}

#[test]
fn a_copied_line_knows_its_twin_unless_it_says_too_little() {
    let twin = |repo: &TestRepo, path, code| {
        let steps = trail(repo, path, code).twin.into_iter();
        Vec::from_iter(steps.map(|step| step.commit.subject()))
    };
    let function = |name: &str, size: usize| {
        format!("def {name}():\n    {name}_socket.open()\n    set_backlog({size})\n    return\n")
    };
    let repo = Sandbox::new().repo("r");
    repo.write("net/tcp.py", function("tcp", 128)).commit("tcp");
    repo.write("net/tcp.py", function("tcp", 511))
        .commit("raise");
    repo.write("net/unix.py", function("unix", 511))
        .commit("unix");
    assert_trail(&repo, "net/unix.py", "511", &[("unix", Introduced)]);
    assert_eq!(twin(&repo, "net/unix.py", "511"), ["raise", "tcp"]);
    assert!(twin(&repo, "net/unix.py", "return").is_empty());

    let both = function("pipe", 511).replace("511)", "511)  # again") + &function("tcp", 511);
    repo.write("net/tcp.py", both).commit("pipe");
    assert_eq!(twin(&repo, "net/tcp.py", "511)  #"), ["raise", "tcp"]);
}

#[test]
fn a_move_whose_new_file_was_added_a_commit_late_is_still_a_move() {
    let function = "def expire(keys):\n    sample_oldest(keys, 20)\n";
    let repo = Sandbox::new().repo("r");
    repo.write("main.py", function).commit("write");
    repo.write("main.py", "import expire\n").commit("split");
    repo.write("expire.py", function).commit("add it");
    let expected = [("add it", Moved), ("write", Introduced)];
    assert_trail(&repo, "expire.py", "sample_oldest", &expected);
}

#[test]
fn a_signature_that_was_wrapped_as_its_types_changed_keeps_its_past() {
    let repo = Sandbox::new().repo("r");
    let uses = "    return f\n\nafter_request = request_callable(after, request)\n".repeat(9);
    let was = "def after_request(f: ft.AfterRequestCallable) -> ft.AfterRequestCallable:";
    repo.write("a.py", format!("{was}\n{uses}")).commit("write");
    let typed = "ft.AfterRequestCallable[t.Any]";
    let is = format!("def after_request(\n    f: {typed},\n) -> {typed}:");
    repo.write("a.py", format!("{is}\n{uses}")).commit("wrap");
    assert_eq!(
        changes(&repo, "a.py", "def after").last().unwrap().0,
        "write"
    );
}
