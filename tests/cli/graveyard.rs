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

#[test]
fn at_risk_gives_sizes_the_safe_and_what_is_in_no_repository() {
    let (sandbox, dead) = yard();
    dead.clone_as("code/copy", &[]);
    sandbox.write("code/photos/a.jpg", [0; 2000]);
    sandbox.write("code/living/data", [0; 900_000]);
    let args = ["seance", "graveyard", "--at-risk", ".."];
    let ran = dead
        .run(&args)
        .exits(0)
        .prints("✓ copy")
        .prints("photos/  2.00 kB");
    let ran = ran.prints("deleting 1 safe repository would lose nothing");
    assert!(
        ran.stdout.find("living") < ran.stdout.find("dead"),
        "{ran:?}"
    );
    let report = dead.run(&[&args[..], &["--json"]].concat()).json();
    assert!(report["repos"][0]["bytes"].as_u64() > Some(900_000));
    assert_eq!(report["repos"][0]["regenerable_bytes"], 0);
}

#[test]
fn a_project_is_archived_and_restored() {
    let (sandbox, dead) = yard();
    dead.write(".env", "KEY=1").write("app.pyc", "made");
    let ran = sandbox.run(sandbox.root(), &["seance", "archive", "code/dead", "."]);
    ran.exits(0)
        .prints("app.pyc")
        .prints("Nothing was deleted")
        .complains("such as .env");
    let restore = ["seance", "restore", "dead.tar.zst", "back", "--json"];
    assert_eq!(
        sandbox.run(sandbox.root(), &restore).exits(0).json()["schema"],
        1
    );
    assert_eq!(std::fs::read(sandbox.path("back/.env")).unwrap(), b"KEY=1");
    sandbox
        .run(sandbox.root(), &restore)
        .exits(2)
        .complains("nothing is overwritten");
}
