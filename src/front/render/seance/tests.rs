use unicode_width::UnicodeWidthStr;

use super::*;
use crate::jobs::seance::{self, GraveyardRequest, RecordRequest};
use crate::testing::{Sandbox, TestRepo};

fn grave(sandbox: &Sandbox, name: &str, last_words: &str) -> TestRepo {
    let repo = sandbox.repo(name);
    repo.write(
        "a.py",
        "# FIXME: 网关会连续丢弃请求所以需要重试很多次才能成功\n",
    )
    .commit("Begin");
    repo.on("2020-02-01T12:00:00Z").commit(last_words);
    repo
}

fn drawn(sandbox: &Sandbox, columns: usize, view: View) -> String {
    let (context, _) = sandbox.context(sandbox.root());
    let mut screen = Screen::new(Some(columns));
    graveyard(
        &mut screen,
        &seance::graveyard(
            &context,
            &GraveyardRequest::new([sandbox.root()]),
            &mut |_| {},
        )
        .unwrap(),
        view,
    );
    screen.plain()
}

fn assert_fits(text: &str, columns: usize) {
    assert!(
        text.lines().all(|line| line.width() <= columns),
        "wider than {columns}:\n{text}"
    );
}

#[test]
fn a_tombstone_keeps_its_edges_round_wide_characters() {
    let sandbox = Sandbox::new();
    grave(
        &sandbox,
        "파묘",
        "wip: 日本語のテキストも入れる予定だったのに",
    );
    let expected = "
      ╭────────────────────────╮
   ╭──╯           ✝            ╰──╮
 ╭─╯                              ╰─╮
 │               파묘               │
 │     2020-01-01 – 2020-02-01      │
 │          lived 31 days           │
 │                                  │
 │ \"wip: 日本語のテキストも入れる予 │
 │          定だったのに\"           │
 │                                  │
 │      abandoned mid-thought       │
 │                                  │
 │           ! no remote            │
━┷━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┷━
";
    let text = drawn(&sandbox, 40, View::Graves);
    assert!(text.contains(expected), "{text}");
}

#[test]
fn many_graves_are_a_table_that_names_every_one_at_any_width() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..10)
        .map(|number| format!("무덤-{number}{}", "x".repeat(number * 3)))
        .collect();
    for name in &names {
        grave(
            &sandbox,
            name,
            "A long subject \x1b[2J that goes on and on, and then some more",
        );
    }
    for columns in [40, 80, 132] {
        for view in [View::Graves, View::AtRisk] {
            let text = drawn(&sandbox, columns, view);
            assert_fits(&text, columns);
            assert!(
                !text.contains(['╭', '\x1b']) && names.iter().all(|name| text.contains(name)),
                "{text}"
            );
        }
    }
}

#[test]
fn a_record_flatlines_and_fits_any_width() {
    let repo = grave(&Sandbox::new(), "app", "wip");
    repo.write(
        "a.py",
        "# TODO: 서버가 느려서 재시도 횟수를 늘려야 한다 정말로 그렇다\n".repeat(12),
    );
    let report = seance::record(&repo.context(), &RecordRequest::default()).unwrap();
    let draw = |columns| {
        let mut screen = Screen::new(Some(columns));
        record(&mut screen, &report, false);
        screen.plain()
    };
    for columns in 20..=120 {
        assert_fits(&draw(columns), columns);
    }
    let text = draw(40);
    let pulse =
        "  ─╯╰──────────────────╯╰✝── 4 years ──\n  2020-01-01        2020-02-01    today\n";
    assert!(
        text.contains(pulse) && text.contains("and 4 more"),
        "{text}"
    );
}
