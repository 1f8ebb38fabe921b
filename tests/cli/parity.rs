//! The terminal, the console and the library, asked the same things, give the same reports.

use std::thread::sleep;
use std::time::Duration;

use git_seance::{Context, pamyo, seance, time_of_death};
use serde_json::{Value, json};

use crate::serve::{Console, project};
use crate::support::{Sandbox, TestRepo, snapshot};

fn printed(repo: &TestRepo, line: &str) -> Value {
    let args = shell_words::split(line).unwrap();
    let mut args = Vec::from_iter(args.iter().map(String::as_str));
    let end = args.iter().position(|&arg| arg == "--");
    args.insert(end.unwrap_or(args.len()), "--json");
    repo.run(&args).json()
}

fn versioned(report: impl serde::Serialize) -> Value {
    let mut report = json!(report);
    report["schema"] = json!(1);
    report
}

#[test]
fn a_grave_and_a_line_are_told_alike_and_nothing_changes() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "yard/app");
    let before = snapshot(&repo.path);
    let console = Console::over_yard(&sandbox);
    for (route, line) in [
        ("graveyard", "seance graveyard .."),
        ("record?repo=app", "seance record"),
        ("cases?repo=app", "time-of-death list"),
    ] {
        assert_eq!(console.get(route).json(), printed(&repo, line), "{line}");
    }
    let app = json!({"repo": "app"});
    let question = json!({"repo": "app", "question": "Where was I?"});
    let place = json!({"repo": "app", "path": "app.py", "line": 1, "question": "why 7?"});
    for (route, body, line) in [
        ("ask", &question, "seance ask 'Where was I?'"),
        ("autopsy", &app, "seance autopsy"),
        ("resurrect", &app, "seance resurrect"),
        ("rest", &app, "seance rest"),
        ("why", &place, "pamyo app.py:1 'why 7?'"),
    ] {
        assert_eq!(
            console.post(route, body).json(),
            printed(&repo, line),
            "{line}"
        );
    }

    let context = Context::new(sandbox.vars(), &repo.path).unwrap();
    let record = seance::record(&context, &seance::RecordRequest::default());
    assert_eq!(versioned(record.unwrap()), printed(&repo, "seance record"));
    let line = pamyo::Location::new("app.py", pamyo::Part::Lines { first: 1, last: 1 });
    let answer = pamyo::why(&context, &pamyo::Request::new(line), &mut |_| {});
    assert_eq!(versioned(answer.unwrap()), printed(&repo, "pamyo app.py:1"));
    assert!(before == snapshot(&repo.path));
}

/// What does not depend on the clock or on the case's own id.
fn findings(report: &Value) -> Value {
    let fields =
        "verdict summary culprit parents confidence confidence_in_words commits strip hunks";
    let found = Vec::from_iter(
        fields
            .split(' ')
            .map(|field| report.get(field).expect(field)),
    );
    let receipts = report["receipts"].as_array().unwrap().iter();
    let runs = Vec::from_iter(receipts.map(|run| [&run["commit"], &run["phase"], &run["outcome"]]));
    json!([found, runs, report["cause"]["summary"]])
}

#[test]
fn a_search_takes_the_same_steps_whoever_starts_it() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "yard/app");
    repo.write("notes.txt", "later\n").commit("Add notes");
    let console = Console::over_yard(&sandbox);
    let typed = printed(&repo, "time-of-death HEAD~2 HEAD -- grep -q 3 app.py");
    assert_eq!(typed["verdict"], "confirmed");

    let plan =
        json!({"repo": "app", "good": "HEAD~2", "bad": "HEAD", "command": "grep -q 3 app.py"});
    let mut watched = console.post("cases", &plan).json();
    let case = watched["case"].as_str().unwrap().to_owned();
    while watched["activity"]["running"] == true {
        sleep(Duration::from_millis(50));
        watched = console.get(&format!("case?case={case}")).json();
    }
    assert_eq!(findings(&watched), findings(&typed));
    watched.as_object_mut().unwrap().remove("activity");
    assert_eq!(
        watched,
        printed(&repo, &format!("time-of-death show {case}"))
    );
    repo.write("app.py", "RETRIES = 3\n");
    let fix = json!({"case": case});
    let pressed = console.post("case/replay", &fix).json();
    let replayed = printed(&repo, "time-of-death replay");
    assert_eq!(replayed["verdict"], "fixed");
    for field in ["verdict", "summary", "files"] {
        assert_eq!(pressed.get(field).expect(field), &replayed[field]);
    }

    let context = Context::new(sandbox.vars(), &repo.path).unwrap();
    let check = time_of_death::Check::Command(["grep", "-q", "3", "app.py"].map(Into::into).into());
    let request = time_of_death::SearchRequest::new("HEAD~2", "HEAD", check);
    let called = time_of_death::search(&context, &request, &mut |_| {}).unwrap();
    assert_eq!(findings(&json!(called)), findings(&typed));

    context.cancel.cancel();
    let stopped = time_of_death::search(&context, &request, &mut |_| {});
    assert_eq!(
        stopped.unwrap_err().kind,
        git_seance::ErrorKind::Interrupted
    );
}
