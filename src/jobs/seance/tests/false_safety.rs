//! Repositories that look safe to delete at first sight, and are not.

use std::fs;

use super::archives::round_trip;
use super::risk::{doubts, move_the_remote_away, publish, risks};
use super::*;
use crate::jobs::seance::report::Risk;

fn squash_and_push(repo: &TestRepo, branch: &str) {
    repo.git(&["checkout", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", branch]);
    repo.commit("Squash");
    repo.git(&["-C", "../origin", "checkout", "-q", "--detach"]);
    repo.git(&["push", "-q"]);
}

#[test]
fn lines_that_were_reordered_after_a_squash_are_not_upstream() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["checkout", "-qb", "topic"]);
    repo.write("src/web.py", "routes = []\nsave()\nlock()\n")
        .commit("Save");
    squash_and_push(&repo, "topic");
    assert_eq!(risks(&repo), [""; 0]);
    repo.git(&["checkout", "-q", "topic"]);
    for text in [
        "routes = []\nlock()\nsave()\n",
        "save()\nroutes = []\nlock()\n",
    ] {
        repo.write("src/web.py", text).commit("Move a line");
        assert!(risks(&repo)[0].ends_with("unpushed commits: topic"));
    }
}

#[test]
fn a_squashed_branch_does_not_vouch_for_a_branch_that_keeps_what_it_undid() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["checkout", "-qb", "topic"]);
    repo.write("a", "1").write("experiment", "1").commit("Try");
    repo.git(&["branch", "keep-the-experiment"]);
    repo.git(&["rm", "-q", "experiment"]);
    repo.commit("Tidy");
    squash_and_push(&repo, "topic");
    assert_eq!(risks(&repo), ["1 unpushed commit: keep-the-experiment"]);
}

#[test]
fn notes_that_are_fetched_onto_themselves_are_not_taken_for_the_remotes() {
    let repo = pushed(&Sandbox::new());
    move_the_remote_away(&repo);
    repo.git(&[
        "config",
        "--add",
        "remote.origin.fetch",
        "+refs/notes/*:refs/notes/*",
    ]);
    repo.git(&["notes", "add", "-m", "A reason"]);
    assert_eq!(risks(&repo), ["1 unpushed notes ref: refs/notes/commits"]);
}

#[test]
fn a_repository_that_another_borrows_from_is_not_safe_in_the_graveyard_or_the_record() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["clone", "-q", "--shared", ".", "../borrower"]);
    assert!(doubts(&repo).contains("borrower' borrows its objects"));
    assert!(record_of(&repo).grave.has_same_verdict(&stone(&repo)));
    repo.git(&["-C", "../borrower", "repack", "-qa"]);
    fs::remove_file(repo.sandbox.path("borrower/.git/objects/info/alternates")).unwrap();
    assert_eq!(risks(&repo), [""; 0]);
}

#[test]
fn a_shallow_remote_does_not_hold_the_history() {
    let repo = pushed(&Sandbox::new());
    let url = format!("file://{}", repo.path.display());
    repo.git(&["clone", "-q", "--bare", "--depth=1", &url, "../cut.git"]);
    repo.git(&["remote", "set-url", "origin", "../cut.git"]);
    assert!(doubts(&repo).contains("is a shallow clone"));
}

#[test]
fn large_files_that_were_committed_in_another_worktree_are_a_doubt() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["worktree", "add", "-q", "../tree"]);
    let tree = TestRepo::at(&repo.sandbox, repo.sandbox.path("tree"));
    tree.write("art.bin", "a pointer").commit("Add art");
    publish(&tree);
    repo.git(&["worktree", "remove", "../tree"]);
    repo.write(".git/lfs/objects/ab/cd/abcd", "art");
    move_the_remote_away(&repo);
    assert!(doubts(&repo).contains("git lfs push --all"));
}

#[cfg(unix)]
#[test]
fn a_file_in_place_of_a_submodule_or_an_unwatched_link_is_modified() {
    let repo = pushed(&Sandbox::new());
    std::os::unix::fs::symlink("src/app.py", repo.path.join("settings")).unwrap();
    let head = repo.commit("Add a link");
    repo.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        "160000",
        &head,
        "part",
    ]);
    repo.git(&["commit", "-qm", "Add a part"]);
    publish(&repo);
    fs::create_dir(repo.path.join("part")).unwrap();
    repo.git(&["update-index", "--skip-worktree", "settings"]);
    assert_eq!(risks(&repo), [""; 0]);
    fs::remove_file(repo.path.join("settings")).unwrap();
    fs::remove_dir(repo.path.join("part")).unwrap();
    repo.write("settings", "mine").write("part", "mine");
    let mut items = record_of(&repo).grave.only_here.remove(0).items;
    items.sort();
    assert_eq!(items, ["part", "settings"]);
}

#[test]
fn work_that_was_left_in_a_regenerable_folder_is_listed_and_archived() {
    let repo = pushed(&Sandbox::new());
    let tag = "Signature: 8a477f597d28d172789f06886806bc55";
    repo.write("package.json", "{}")
        .write("data/seed.csv", "1,2")
        .write("tool.c", "")
        .write("Tool.java", "")
        .write("sub/build.gradle", "")
        .commit("Add manifests");
    publish(&repo);
    repo.write(".git/info/exclude", "cache\nvenv\n")
        .write("build/CMakeCache.txt", "")
        .write("build/copied/seed.csv", "1,2")
        .write("build/_deps/lib/test.csv", "")
        .write("node_modules/x/fixture.db", "")
        .write("cache/CACHEDIR.TAG", tag)
        .write("cache/index.db", "")
        .write("Tool$1.class", "")
        .write("venv/CACHEDIR.TAG", tag)
        .write("venv/pyvenv.cfg", "")
        .write("tool", "\x7fELF");
    assert_eq!(stone(&repo).risk, Risk::None, "{:?}", stone(&repo));

    let strays = [
        "build/copied/seed.csv",
        "build/run/1/results.h5",
        "node_modules/ideas.md",
        "sub/build",
        "tool",
        "venv/try.py",
    ];
    for path in strays {
        let before = fs::read(repo.path.join(path));
        repo.write(path, "3,4");
        assert_eq!(stone(&repo).only_here[0].items, [path]);
        match before {
            Ok(content) => _ = repo.write(path, content),
            Err(_) => fs::remove_file(repo.path.join(path)).unwrap(),
        }
    }
    strays.iter().for_each(|path| _ = repo.write(path, "3,4"));
    let (_, back) = round_trip(&repo, &["clone"]);
    for path in strays {
        assert_eq!(fs::read(back.path.join(path)).unwrap(), b"3,4");
    }
    assert!(!back.path.join("build/CMakeCache.txt").exists());
}
