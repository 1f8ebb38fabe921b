//! Every way of asking: by name, about a file, about what is gone, in a submodule, mid-merge.

use crate::run::Ran;
use crate::support::{Sandbox, TestRepo, changes_since, snapshot};

const WHY: &str = "The relay drops idle sockets after fifty seconds, so ping sooner than that.";
const WHY_GONE: &str = "The relay now keeps idle sockets open, so pinging only wasted battery.";

fn client(seconds: u32) -> String {
    format!("import time\n\nPING_SECONDS = {seconds}\n")
}

fn explained(sandbox: &Sandbox, name: &str) -> TestRepo {
    let repo = sandbox.repo(name);
    repo.write("net.py", client(90)).commit("Add the client");
    repo.write("net.py", client(45))
        .commit(&format!("Ping more often\n\n{WHY}"));
    repo
}

fn ask(repo: &TestRepo, args: &[&str]) -> Ran {
    repo.run(&[&["pamyo", "--json"], args].concat())
}

#[test]
fn a_name_is_asked_about_where_it_is_defined() {
    let repo = explained(&Sandbox::new(), "r");
    let ran = ask(&repo, &["net.py:PING_SECONDS", "why 45?"]).prints(WHY);
    assert_eq!(ran.json()["line"], 3);
    ask(&repo, &["net.py:PONG"])
        .exits(2)
        .complains("--gone PONG");
    ask(&repo, &["net.py", "3"]).exits(2).complains("net.py:3");
}

#[test]
fn a_file_is_explained_by_the_commit_that_made_it_and_never_by_its_licence() {
    let reason = "Phones lose their connection in tunnels, so the app needs a client that resumes.";
    let licence = "# Talks to the relay.\n# Copyright 2020. You may not use this file, because the License forbids it.\n";
    let repo = Sandbox::new().repo("r");
    repo.write("old.py", format!("{licence}{}", client(90)))
        .commit(&format!("Add a resuming client\n\n{reason}"));
    repo.git(&["mv", "old.py", "net.py"]);
    repo.commit("Rename");
    let ran = ask(&repo, &["net.py"])
        .prints(reason)
        .prints("Talks to the relay");
    assert!(!ran.stdout.contains("Copyright"));
    let answer = ran.json();
    assert_eq!(answer["about"], "file");
    assert_eq!(answer["history"][0]["change"], "moved");
    assert_eq!(answer["history"][1]["path"], "old.py");
    ask(&repo, &["old.py"]).prints("renamed to net.py");
}

#[test]
fn what_is_gone_is_explained_by_the_commit_that_removed_it() {
    let repo = explained(&Sandbox::new(), "r");
    repo.write("README.md", "Set PING_SECONDS.\n")
        .write("docs/net.html", "<p>Set PING_SECONDS.</p>\n")
        .commit("Document");
    let before = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["rm", "-q", "net.py"]);
    let remover = repo.commit(&format!("Stop pinging\n\n{WHY_GONE}"));
    repo.write("README.md", "")
        .write("docs/net.html", "")
        .commit("Tidy the manual");
    for args in [
        &["net.py"][..],
        &["net.py:3", "why was this removed?"],
        &["net.py:3", "why was this removed?", "--rev", &before],
        &["--gone", "PING_SECONDS"],
        &["--gone", "PING_SECONDS", "why", "did it go?"],
        &["net.py", "--gone", "PING_SECONDS = 45"],
    ] {
        let ran = ask(&repo, args).exits(0).prints(WHY_GONE);
        assert!(!ran.stdout.contains(WHY), "{args:?}");
        let step = &ran.json()["history"][0];
        assert_eq!(step["change"], "removed", "{args:?}");
        assert_eq!(step["commit"], *remover, "{args:?}");
    }
    ask(&repo, &["net.py:3", "why 45?"])
        .prints(WHY)
        .prints("as it last stood");
    ask(&repo, &["--gone", "PONG"])
        .exits(2)
        .complains("no commit removed 'PONG'");
    ask(&repo, &["nte.py", "--gone", "PING"]).complains("no such file");
    ask(&repo, &["--gone", "import", "--rev", &before]).complains("still committed, at net.py:1");
}

#[test]
fn text_is_found_under_its_files_earlier_name_and_a_move_is_no_removal() {
    let rest = "def connect(host):\n    return open_socket(host, port_of(host))\n";
    let repo = Sandbox::new().repo("r");
    repo.write("a.py", format!("send_ping()\n{rest}"))
        .write("b.py", "import os\nsend_ping()\n")
        .commit("Start");
    let remover = repo.write("a.py", rest).commit("Stop pinging");
    repo.git(&["mv", "a.py", "net.py"]);
    repo.git(&["mv", "b.py", "idle.py"]);
    repo.commit("Rename");
    for args in [
        &["net.py", "--gone", "send_ping"][..],
        &["--gone", "send_ping"],
    ] {
        assert_eq!(ask(&repo, args).json()["history"][0]["commit"], *remover);
    }
}

#[test]
fn a_line_in_a_submodule_is_answered_from_its_own_history() {
    let sandbox = Sandbox::new();
    let (lib, repo) = (explained(&sandbox, "lib"), sandbox.repo("r"));
    repo.git(&["submodule", "-q", "add", "../lib", "deps/lib"]);
    repo.commit("Add lib");
    let before = snapshot(&repo.path);
    let ran = sandbox.run(
        &repo.path.join("deps"),
        &["pamyo", "--json", "lib/net.py:3"],
    );
    let answer = ran.prints(WHY).json();
    assert_eq!(answer["path"], "deps/lib/net.py");
    assert_eq!(answer["submodule"], "deps/lib");
    assert_eq!(answer["rev"], *lib.git(&["rev-parse", "HEAD"]));
    assert!(changes_since(&before, &repo.path).is_empty());

    repo.git(&["-C", "deps/lib", "checkout", "-q", "HEAD~"]);
    ask(&repo, &["deps/lib/net.py:3", "--rev", "HEAD"]).prints(WHY);
    repo.git(&["submodule", "-q", "deinit", "-f", "deps/lib"]);
    ask(&repo, &["deps/lib/net.py:3"])
        .exits(2)
        .complains("git submodule update");
}

#[test]
fn each_side_of_an_unfinished_operation_keeps_its_own_history() {
    let operations: [&[&str]; 4] = [
        &["merge", "topic"],
        &["rebase", "main", "topic"],
        &["cherry-pick", "topic"],
        &["revert", "undone"],
    ];
    for operation in operations {
        let repo = explained(&Sandbox::new(), "r");
        repo.git(&["branch", "topic"]);
        if operation[0] == "revert" {
            repo.write("net.py", client(60)).commit("Round up");
            repo.git(&["tag", "undone"]);
        } else {
            repo.git(&["reset", "-q", "--hard", "HEAD~"]);
        }
        let ours = repo.write("net.py", client(120)).commit("Ping less");
        assert!(!repo.try_git(operation).status.success());
        let incoming = ask(&repo, &["net.py:6", "why 45?"]).prints(WHY);
        let incoming = incoming.prints(&format!("unfinished {}", operation[0]));
        assert!(incoming.json()["uncommitted"].is_null());
        assert_eq!(
            ask(&repo, &["net.py:4"]).json()["history"][0]["commit"],
            *ours
        );
        ask(&repo, &["net.py:3-7"]).prints(WHY).prints(&ours);
    }
}

#[test]
fn a_line_from_a_stash_that_did_not_apply_is_traced_through_the_stash() {
    let repo = Sandbox::new().repo("r");
    repo.write("net.py", client(90)).commit("Add the client");
    repo.write("net.py", client(45));
    repo.git(&["stash", "push", "-qm", "Try pinging sooner"]);
    repo.write("net.py", client(120)).commit("Ping less");
    assert!(!repo.try_git(&["stash", "pop"]).status.success());
    ask(&repo, &["net.py:6"])
        .prints("from stash@{0}")
        .prints("Try pinging sooner");
}

#[test]
fn a_file_that_only_the_incoming_side_has_or_kept_has_a_history() {
    let repo = explained(&Sandbox::new(), "r");
    repo.write("new.py", "import net\n").commit("Use it");
    repo.git(&["branch", "topic"]);
    repo.git(&["reset", "-q", "--hard", "HEAD~2"]);
    repo.git(&["rm", "-q", "net.py"]);
    repo.commit("Drop the client");
    assert!(!repo.try_git(&["merge", "topic"]).status.success());
    ask(&repo, &["net.py:3"]).prints(WHY);
    ask(&repo, &["new.py"]).prints("Use it");
}

#[test]
fn the_history_of_a_range_names_each_line_and_drops_no_step() {
    let file = |keys, mask| format!("KEYS_PER_LOOP = {keys}\nUMASK = {mask}\n");
    let repo = Sandbox::new().repo("r");
    repo.write("a.py", file(10, "0")).commit("Start");
    let both = repo.write("a.py", file(20, "0o22")).commit("Tune");
    repo.write("a.py", format!("import os\n{}", file(20, "0o22")));
    let answer = ask(&repo, &["a.py:2-3"]).json();
    let (id, trail) = (&both[..7], answer["trail"].as_array().unwrap());
    assert!(trail[0].as_str().unwrap().starts_with("lines 2-3: written"));
    assert_eq!(trail[1], format!("line 2: 10 → 20 in {id}"));
    assert_eq!(trail[2], format!("line 3: 0 → 0o22 in {id}"));
    let steps = answer["history"].as_array().unwrap().iter();
    let lines = Vec::from_iter(steps.map(|step| step["asked_line"].as_u64().unwrap()));
    assert_eq!(lines, [2, 3, 2, 3]);
}
