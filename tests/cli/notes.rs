//! `git pamyo --note`.

use serde_json::Value;

use crate::support::{Sandbox, TestRepo, changes_since, shapes_of, snapshot};

const WHY: &str = "Ops asked. The relay drops idle sockets after fifty seconds. So, sooner.";

fn unexplained(repo: &TestRepo) {
    repo.write("net.py", "import time\nPING_SECONDS = 45\nBACKLOG = 511\n")
        .commit("wip");
}

fn kept(repo: &TestRepo, args: &[&str]) -> Vec<Value> {
    let answer = repo.run(&[&["pamyo", "--json"], args].concat()).json();
    let quotes = answer["quotes"].as_array().unwrap().iter();
    quotes.map(|quote| quote["text"].clone()).collect()
}

#[test]
fn a_note_follows_its_own_line_through_a_move_until_the_line_changes() {
    let repo = Sandbox::new().repo("r");
    unexplained(&repo);
    repo.run(&["pamyo", "net.py:2"]).exits(1).prints("--note");
    let before = snapshot(&repo.path);
    repo.run(&["pamyo", "net.py:2", "--note", WHY])
        .exits(0)
        .prints("git push origin refs/notes/pamyo");
    let is_expected = |path: &std::path::PathBuf| {
        let path = path.to_string_lossy();
        path.contains(".git/objects/") || path.ends_with("refs/notes/pamyo")
    };
    assert!(changes_since(&before, &repo.path).iter().all(is_expected));
    repo.run(&["pamyo", "net.py:2", "--note", WHY])
        .prints("Already noted");
    assert!(kept(&repo, &["net.py:3"]).is_empty());

    repo.write("net.py", "import time\nBACKLOG = 511\n")
        .write("idle.py", "PING_SECONDS=45\n")
        .commit("move");
    repo.git(&["config", "notes.displayRef", "refs/notes/*"]);
    assert_eq!(kept(&repo, &["idle.py:1", "why 45?"]), [WHY]);
    repo.run(&[
        "pamyo",
        "idle.py:1",
        "--verify",
        "The relay drops idle sockets after fifty seconds.",
    ])
    .exits(0);

    repo.write("idle.py", "PING_SECONDS=90\n");
    repo.run(&["pamyo", "--diff"]).prints("drops idle sockets");
    repo.commit("wip");
    let ran = repo.run(&["pamyo", "--json", "idle.py:1"]).exits(1);
    assert!(ran.json()["leads"].to_string().contains(WHY));
    assert!(!ran.stdout.contains("\\\"version\\\""));
}

#[test]
fn notes_reach_another_clone_by_the_commands_that_are_printed() {
    let origin = Sandbox::new().repo("origin");
    unexplained(&origin);
    let (mine, theirs) = (origin.clone_as("mine", &[]), origin.clone_as("theirs", &[]));
    mine.git(&["config", "user.name", "Note Writer (synthetic)"]);
    let report = mine
        .run(&["pamyo", "--json", "net.py:2-3", "--note", WHY])
        .json();
    for (repo, command) in [(&mine, "push"), (&theirs, "fetch")] {
        let words = report[command].as_str().unwrap().split(' ');
        repo.git(&Vec::from_iter(words.skip(1)));
    }
    assert_eq!(kept(&theirs, &["net.py:2-3"]), [WHY]);
    let quote = &theirs.run(&["pamyo", "--json", "net.py:3"]).json()["quotes"][0];
    assert_eq!(quote["source"], "note");
    assert_eq!(quote["author"], "Note Writer (synthetic)");
}

#[test]
fn a_file_a_line_and_a_removal_each_keep_their_own_note() {
    let repo = Sandbox::new().repo("r");
    unexplained(&repo);
    repo.write("net.py", "import time\nBACKLOG = 511\n")
        .commit("wip");
    let questions = [&["net.py"][..], &["net.py:1"], &["--gone", "PING_SECONDS"]];
    for (number, args) in questions.iter().enumerate() {
        let note = format!("Reason {number}");
        repo.run(&[&["pamyo", "--note", &note], *args].concat())
            .exits(0);
    }
    for (number, args) in questions.iter().enumerate() {
        assert_eq!(kept(&repo, args), [format!("Reason {number}")]);
    }
}

#[test]
fn what_cannot_be_noted_is_refused_and_a_secret_is_not_stored() {
    let repo = Sandbox::new().repo("r");
    unexplained(&repo);
    repo.write("net.py", "import time\nPING_SECONDS = 50\nBACKLOG = 511\n");
    let before = snapshot(&repo.path);
    for (place, text, cause) in [
        ("net.py:2", WHY, "not committed"),
        ("net.py:3", " ", "no words"),
        ("net.py:3", &"so ".repeat(999), "longer than"),
    ] {
        let ran = repo.run(&["pamyo", place, "--note", text]);
        ran.exits(2).complains(cause).complains("hint:");
    }
    assert!(changes_since(&before, &repo.path).is_empty());
    repo.run(&[
        "pamyo",
        "net.py:3",
        "--note",
        "See https://me:hunter2pass@example.org/x",
    ])
    .complains("secret");
    assert!(
        !repo
            .git(&["notes", "--ref=pamyo", "show"])
            .contains("hunter2")
    );
}

#[test]
fn every_shape_of_repository_keeps_a_note_or_says_why_not() {
    let shapes = shapes_of(&Sandbox::new(), |repo| {
        repo.write("src/net.py", "PING_SECONDS = 45\n")
            .commit("wip");
        repo.write("src/other.py", "x = 1\n").commit("wip");
        repo.write("src/other.py", "x = 2\n").commit("wip");
    });
    for shape in shapes {
        let ran = shape.repo.run(&["pamyo", "src/net.py:1", "--note", WHY]);
        if ran.code == 0 {
            assert_eq!(
                kept(&shape.repo, &["src/net.py:1"]),
                [WHY],
                "{}",
                shape.name
            );
        } else {
            let remedies = ["--unshallow", "--fetch"];
            let has_remedy = remedies.iter().any(|it| ran.stderr.contains(it));
            assert!(has_remedy, "{}: {ran:?}", shape.name);
        }
    }
}
