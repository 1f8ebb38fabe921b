//! `git seance [PATH]`, `graveyard` and `record`.

use crate::support::{Sandbox, TestRepo};

fn yard() -> (Sandbox, TestRepo) {
    let sandbox = Sandbox::new();
    let dead = sandbox.repo("code/dead");
    dead.write("app.py", "# TODO: log in\n")
        .commit("wip: login");
    let living = sandbox.repo("code/living");
    living.on("2024-05-31T12:00:00Z").commit("Add the parser");
    (sandbox, dead)
}

#[test]
fn with_no_command_a_repository_gives_its_record_and_a_folder_its_graveyard() {
    let (sandbox, dead) = yard();
    dead.run(&["seance"])
        .exits(0)
        .prints("Time of death:  2020-01-01 12:00 +0000")
        .prints("(a guess)");
    dead.run(&["seance", "../living"])
        .exits(0)
        .prints("Where you were");
    let graves = dead
        .run(&["seance", ".."])
        .exits(0)
        .prints("abandoned mid-thought");
    assert!(!graves.stdout.contains("living"), "{graves:?}");
    sandbox
        .run(sandbox.root(), &["seance", "graveyard", "--all"])
        .exits(0)
        .prints("code/living");
}

#[test]
fn the_json_holds_every_repository_under_the_fixed_names() {
    let (sandbox, dead) = yard();
    let rooted = sandbox.with_var("SEANCE_ROOT", sandbox.path("code"));
    let report = rooted
        .run(&sandbox.home(), &["seance", "graveyard", "--json"])
        .exits(0)
        .json();
    assert_eq!(report["schema"], 1);
    assert_eq!(report["repos"][0]["status"], "alive");
    let record = dead.run(&["seance", "record", "--json"]).exits(0).json();
    let expected = serde_json::json!({
        "path": dead.path, "name": "dead", "status": "dead", "last_words": "wip: login",
        "born": "2020-01-01T12:00:00+00:00", "died": "2020-01-01T12:00:00+00:00",
        "cause": "abandoned mid-thought", "survived_by": null, "risk": "at_risk",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(
            [report["repos"][1].get(field), record.get(field)],
            [Some(value); 2],
            "{field}"
        );
    }
    for list in [
        "only_here",
        "uncommitted",
        "stashes",
        "unmerged",
        "todos",
        "omens",
        "heartbeat",
    ] {
        assert!(record[list].is_array(), "{list}");
    }
}

#[test]
fn at_risk_lists_the_living_too_and_says_how_old_its_knowledge_is() {
    let (_sandbox, dead) = yard();
    let ran = dead
        .run(&["seance", "graveyard", "--at-risk", ".."])
        .exits(0);
    ran.prints("living")
        .prints("1 unpushed commit on main")
        .prints("as old as its last fetch");
}

#[test]
fn a_bad_path_or_setting_is_an_error_with_a_next_step() {
    let (sandbox, dead) = yard();
    dead.run(&["seance", "graveyard", "nowhere"])
        .exits(2)
        .complains("hint: name a folder");
    dead.run(&["seance", "gravyard"])
        .exits(2)
        .complains("if you meant a command");
    sandbox
        .run(sandbox.root(), &["seance", "record"])
        .exits(2)
        .complains("not in a git repository");
    let soon = sandbox.with_var("SEANCE_DEAD_AFTER_DAYS", "soon");
    soon.run(sandbox.root(), &["seance"])
        .exits(2)
        .complains("bad value 'soon'");
}

#[cfg(unix)]
#[test]
fn a_repository_that_never_answers_is_listed_as_too_slow() {
    let sandbox = Sandbox::new().with_var("SEANCE_SCAN_TIMEOUT", "1");
    let stuck = sandbox.repo("stuck");
    stuck.commit("Begin");
    // Whoever opens a pipe that has no writer waits for ever.
    assert!(
        sandbox
            .command("mkfifo", &stuck.path)
            .arg(".git/shallow")
            .status()
            .unwrap()
            .success()
    );
    let report = sandbox
        .run(sandbox.root(), &["seance", "--json"])
        .exits(0)
        .json();
    assert_eq!(report["repos"][0]["status"], "unreadable");
    assert!(
        report["repos"][0]["reason"]
            .as_str()
            .unwrap()
            .starts_with("too slow")
    );
}
