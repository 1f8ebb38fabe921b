use std::fs;

use super::*;
use crate::jobs::seance::report::Risk;

/// Each risk as "text: items".
fn risks(repo: &TestRepo) -> Vec<String> {
    let stone = stone(repo);
    assert_eq!(stone.doubts, [""; 0]);
    assert_eq!(stone.risk == Risk::None, stone.only_here.is_empty());
    let root = format!("{}/", repo.sandbox.root().display());
    let entries = stone.only_here.iter();
    entries
        .map(|entry| {
            format!(
                "{}: {}",
                entry.text,
                entry.items.join(", ").replace(&root, "")
            )
        })
        .collect()
}

fn doubts(repo: &TestRepo) -> String {
    let mut stones = scan(&repo.sandbox).repos.into_iter();
    let stone = stones.find(|stone| stone.path == repo.path).unwrap();
    assert_eq!(stone.risk, Risk::Unknown, "{stone:?}");
    stone.doubts.join("\n")
}

#[test]
fn a_pushed_clone_is_safe_whatever_its_remote_and_branch_are_called() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["remote", "rename", "origin", "my.forge"]);
    repo.git(&["checkout", "-qb", "no-upstream", "HEAD~1"]);
    repo.write("node_modules/x/.env", "")
        .write("build/cache.db", "");
    assert_eq!(risks(&repo), [""; 0]);
}

#[test]
fn commits_on_a_branch_a_tag_and_a_detached_head_are_all_found() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["checkout", "-qb", "side"]);
    repo.commit("On a branch");
    repo.git(&["checkout", "-q", "--detach", "main"]);
    repo.commit("Under a tag");
    repo.git(&["tag", "-am", "Keep", "keep"]);
    repo.git(&["checkout", "-q", "--detach", "main"]);
    let detached = repo.commit("Nowhere");
    repo.git(&["pack-refs", "--all"]);
    let expected = format!("3 unpushed commits: side, a detached HEAD at {detached:.7}, tag keep");
    assert_eq!(risks(&repo), [expected]);
}

#[test]
fn a_strangers_tag_that_came_with_the_clone_is_not_the_users_to_lose() {
    let upstream = project(&Sandbox::new(), "upstream", "2020-01-01");
    as_a_stranger(&upstream);
    upstream.commit("An old release");
    upstream.git(&["tag", "v0.1"]);
    upstream.git(&["reset", "-q", "--hard", "HEAD~1"]);
    assert_eq!(risks(&upstream.clone_as("clone", &[])), [""; 0]);
}

#[test]
fn refs_left_by_a_remote_that_was_removed_keep_nothing_safe() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["config", "--remove-section", "remote.origin"]);
    assert_eq!(risks(&repo), ["no remote: ", "3 unpushed commits: main"]);
}

#[test]
fn a_local_remote_that_is_gone_is_a_risk_however_it_is_spelled() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["remote", "add", "near", "../origin"]);
    repo.git(&["remote", "add", "far", "git@example.invalid:a/b.git"]);
    assert_eq!(risks(&repo), [""; 0]);
    fs::remove_dir_all(repo.sandbox.path("origin/.git")).unwrap();
    assert_eq!(
        risks(&repo),
        [
            "remote 'near' is gone: clone/../origin",
            "remote 'origin' is gone: origin"
        ]
    );
}

#[test]
fn files_that_config_hides_from_git_status_are_found() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["config", "status.showUntrackedFiles", "no"]);
    repo.git(&[
        "update-index",
        "--assume-unchanged",
        "src/app.py",
        ".gitignore",
    ]);
    repo.git(&[
        "update-index",
        "--skip-worktree",
        "src/web.py",
        "src/store.py",
    ]);
    repo.write("src/app.py", "x")
        .write("src/web.py", "routes = {}\n")
        .write("new/idea.py", "");
    fs::remove_file(repo.path.join("src/store.py")).unwrap();
    assert_eq!(repo.git(&["status", "--short"]), "");
    assert_eq!(
        risks(&repo),
        [
            "2 modified files: src/app.py, src/web.py",
            "1 untracked file: new/idea.py"
        ]
    );
}

#[test]
fn a_file_that_a_deeper_gitignore_lets_back_in_is_untracked() {
    let repo = project(&Sandbox::new(), "origin", "2020-01-01");
    repo.write(".gitignore", "*.csv\n")
        .write("data/.gitignore", "!answers.csv\n")
        .commit("Ignore");
    let repo = repo.clone_as("clone", &[]);
    repo.write("data/answers.csv", "1")
        .write("data/other.csv", "2");
    assert_eq!(risks(&repo), ["1 untracked file: data/answers.csv"]);
}

#[test]
fn precious_ignored_files_stashes_and_nested_repositories_are_found() {
    let repo = pushed(&Sandbox::new());
    repo.write("src/app.py", "x");
    repo.git(&["stash", "-qm", "an idea"]);
    repo.write(".env", "").write("data/live/shop.db", "");
    repo.sandbox.repo("clone/tools/inner");
    let expected = [
        "1 stash: On main: an idea",
        "2 precious ignored files: .env, data/live/shop.db",
        "1 nested repository: tools/inner",
    ];
    assert_eq!(risks(&repo), expected);
}

#[test]
fn a_linked_worktree_is_a_risk_once_it_is_dirty_or_holds_a_commit() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["worktree", "add", "-q", "--detach", ".trees/one"]);
    assert_eq!(risks(&repo), [""; 0]);
    let tree = TestRepo::at(&repo.sandbox, repo.path.join(".trees/one"));
    let commit = tree.commit("Only here");
    tree.write(".env", "");
    let unpushed = format!("1 unpushed commit: a detached HEAD at {commit:.7}");
    assert_eq!(
        risks(&repo),
        [
            &unpushed,
            "1 dirty worktree: clone/.trees/one (1 precious ignored file)"
        ]
    );
    fs::remove_dir_all(&tree.path).unwrap();
    assert_eq!(risks(&repo), [unpushed]);
}

#[test]
fn a_submodules_own_work_is_found_even_when_config_ignores_it() {
    let repo = pushed(&Sandbox::new());
    repo.git(&[
        "submodule",
        "add",
        "-q",
        repo.sandbox.path("origin").to_str().unwrap(),
        "vendor/part",
    ]);
    repo.commit("Add the part");
    repo.git(&["push", "-q", "origin", "main:other"]);
    repo.git(&["config", "submodule.vendor/part.ignore", "all"]);
    assert_eq!(risks(&repo), [""; 0]);
    TestRepo::at(&repo.sandbox, repo.path.join("vendor/part")).commit("Inside");
    assert_eq!(
        risks(&repo),
        [
            "1 modified file: vendor/part",
            "1 dirty submodule: vendor/part (1 unpushed commit)"
        ]
    );
}

#[test]
fn changes_set_aside_by_an_unfinished_rebase_are_a_stash() {
    let repo = pushed(&Sandbox::new());
    repo.write("src/app.py", "x");
    repo.try_git(&["rebase", "--autostash", "--exec", "false", "HEAD~1"]);
    assert_eq!(risks(&repo), ["1 stash: the autostash of a rebase"]);
}

#[test]
fn any_doubt_is_unknown_and_never_none() {
    let damaged = |path: &str| {
        let repo = pushed(&Sandbox::new());
        repo.write(path, "rubbish");
        doubts(&repo)
    };
    assert!(damaged(".git/index").starts_with("its files could not be read"));
    assert_eq!(
        damaged(".git/refs/heads/side"),
        "the ref 'refs/heads/side' is broken"
    );
    assert_eq!(damaged(".git/refs/stash"), "the ref 'refs/stash' is broken");

    let repo = pushed(&Sandbox::new());
    assert!(
        doubts(&repo.clone_as("mirror.git", &["--mirror"])).contains("no remote-tracking refs")
    );
    repo.git(&["worktree", "add", "-q", "--lock", "../on-a-stick"]);
    fs::remove_dir_all(repo.sandbox.path("on-a-stick")).unwrap();
    assert!(doubts(&repo).ends_with("is locked, and not on this disk"));
}
