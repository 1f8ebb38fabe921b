use proptest::prelude::*;

use super::*;

fn notes(path: &str, text: &str) -> Vec<(usize, String)> {
    in_file(path, text)
        .into_iter()
        .map(|todo| (todo.line, todo.text))
        .collect()
}

#[test]
fn each_bullet_of_a_todo_file_is_a_plan_unless_it_is_done() {
    let text = "* RSS feed\n\nCoding\n---\n\n* Paging\n\n# Done\n\n* Login\n";
    let expected = [(1, "RSS feed".to_owned()), (6, "Paging".to_owned())];
    assert_eq!(notes("TODO", text), expected);
    assert_eq!(notes("README.md", text), []);
}

#[test]
fn notes_are_found_in_every_style_of_comment() {
    for (path, line, words) in [
        ("a.py", "x = 1  # TODO: cache this", "cache this"),
        ("a.py", "#todo: cache this\r", "cache this"),
        (
            "a.py",
            "    TODO: describe the arguments",
            "describe the arguments",
        ),
        (
            "a.py",
            "raise NotImplementedError(\"TODO: parse dates\")",
            "parse dates",
        ),
        (
            "a.c",
            "/* FIXME leaks on error */ free(x);",
            "leaks on error",
        ),
        ("a.go", "// TODO(kim): retry", "retry"),
        ("a.js", " * @todo handle errors", "handle errors"),
        ("a.js", "// This is slow. TODO use a map", "use a map"),
        ("a.js", "// TODO", ""),
        ("a.rs", "    todo!(\"parse flags\")", "parse flags"),
        ("a.kt", "fun sync() = TODO(\"sync\")", "sync"),
        ("a.py", "# FIXME, this type is wrong", "this type is wrong"),
        ("a.c", "/* FIXME: !overwrite */", "!overwrite"),
        ("a.m4", "dnl FIXME: enable it", "enable it"),
        ("a.html", "<!-- TODO: alt text -->", "alt text"),
        ("a.sql", "-- TODO 색인 추가", "색인 추가"),
        ("a.md", "TODO: write this part", "write this part"),
    ] {
        assert_eq!(
            notes(path, &format!("\n{line}\n")),
            [(2, words.to_owned())],
            "{line}"
        );
    }
}

#[test]
fn the_word_alone_is_not_a_note() {
    for line in [
        "ctx := context.TODO()",
        "dispatch(ADD_TODO)",
        "  TODO: 'todo',",
        "  TODO = 1",
        "  TODO, DOING, DONE",
        "case TODO: return items",
        "// See the TODO file for more",
        "// todo items are sorted by date",
        "if (status === \"TODO\") {",
        "#todo { color: red }",
        "let todo = next();",
    ] {
        assert_eq!(notes("a.js", line), [], "{line}");
    }
}

#[test]
fn a_wrapped_note_is_read_to_the_end_of_its_sentence() {
    let text = "// TODO: once the old clients are gone we should be able to drop the\n\
                // second lookup.\n// unrelated\n# TODO: short\n# another remark\n";
    let whole = "once the old clients are gone we should be able to drop the second lookup.";
    assert_eq!(
        notes("a.js", text),
        [(1, whole.to_owned()), (4, "short".to_owned())]
    );
}

#[test]
fn only_unchecked_boxes_of_a_plan_count() {
    let text = "## TODO\n- [x] done\n- [ ] TODO: sync\n- themes\n## Use\n- run it\n1. [ ] ship\n```\n- [ ] sample\n```\n";
    let expected = [(3, "TODO: sync"), (4, "themes"), (7, "ship")];
    assert_eq!(
        notes("README.md", text),
        expected.map(|(line, text)| (line, text.to_owned()))
    );
    assert_eq!(
        notes(".github/PULL_REQUEST_TEMPLATE.md", "- [ ] tests pass\n"),
        []
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn any_text_gives_lines_that_exist(text in r#"(TODO|fixme|\n|\r|//|#|\(|\)|:|"|- \[ \]| |é|한|x){0,40}"#) {
        for path in ["README.md", "a.rs"] {
            for todo in in_file(path, &text) {
                prop_assert!((1..=text.lines().count()).contains(&todo.line));
            }
        }
    }
}
