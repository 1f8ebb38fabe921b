use std::fs;

use super::*;
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::is_above_projects;
use crate::jobs::seance::report::Risk;
use crate::testing::{changes_since, snapshot};

/// Each risk as "text: items".
pub(super) fn risks(repo: &TestRepo) -> Vec<String> {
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

pub(super) fn doubts(repo: &TestRepo) -> String {
    let mut stones = scan(&repo.sandbox).repos.into_iter();
    let stone = stones.find(|stone| stone.path == repo.path).unwrap();
    assert_eq!(stone.risk, Risk::Unknown, "{stone:?}");
    stone.doubts.join("\n")
}

/// From now on nothing can be learned by looking at the remote. It is never contacted.
pub(super) fn move_the_remote_away(repo: &TestRepo) {
    repo.git(&[
        "remote",
        "set-url",
        "origin",
        "https://example.invalid/a.git",
    ]);
}

fn weighed(repo: &TestRepo, fetch: bool) -> (Tombstone, Graveyard) {
    let mut request = GraveyardRequest::new([repo.sandbox.root()]);
    (request.sizes, request.fetch) = (true, fetch);
    let yard = graveyard(&repo.context(), &request, &mut |_| {}).unwrap();
    let stone = yard.repos.iter().find(|it| it.path == repo.path);
    (stone.unwrap().clone(), yard)
}

pub(super) fn publish(repo: &TestRepo) {
    repo.git(&["push", "-q", "origin", "HEAD:refs/heads/published"]);
}

#[test]
fn a_pushed_clone_is_safe_whatever_its_remote_and_branch_are_called() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["remote", "rename", "origin", "my.forge"]);
    repo.git(&["checkout", "-qb", "no-upstream", "HEAD~1"]);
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
    let repo = upstream.clone_as("clone", &[]);
    assert_eq!(risks(&repo), [""; 0]);
    move_the_remote_away(&repo);
    repo.git(&["gc", "-q"]);
    assert_eq!(risks(&repo), [""; 0]);
}

#[test]
fn refs_left_by_a_remote_that_was_removed_keep_nothing_safe() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["config", "--remove-section", "remote.origin"]);
    assert_eq!(
        risks(&repo),
        [
            "no remote: ",
            "3 unpushed commits: main, refs/remotes/origin/main"
        ]
    );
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
            "remote 'origin' is gone: origin",
            "3 unpushed commits: main, refs/remotes/origin/main"
        ]
    );
}

#[test]
fn a_local_remote_that_was_made_anew_holds_nothing() {
    let repo = pushed(&Sandbox::new());
    fs::remove_dir_all(repo.sandbox.path("origin")).unwrap();
    repo.sandbox.repo("origin");
    assert_eq!(
        risks(&repo),
        ["3 unpushed commits: main, refs/remotes/origin/main"]
    );
}

#[test]
fn a_stray_file_anywhere_in_the_git_folder_is_never_safe() {
    let repo = pushed(&Sandbox::new());
    for folder in
        "refs refs/remotes/origin logs logs/refs objects/ab objects/info branches hooks".split(' ')
    {
        let path = format!(".git/{folder}/mine.sample");
        repo.write(&path, "the only copy");
        assert_ne!(record_of(&repo).grave.risk, Risk::None, "{path}");
        fs::remove_file(repo.path.join(path)).unwrap();
    }
    assert_eq!(risks(&repo), [""; 0]);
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
    let expected = [
        "1 untracked file: data/answers.csv",
        "1 ignored file: data/other.csv",
    ];
    assert_eq!(risks(&repo), expected);
}

#[test]
fn ignored_files_stashes_and_nested_repositories_are_found() {
    let repo = pushed(&Sandbox::new());
    repo.write("src/app.py", "x");
    repo.git(&["stash", "-qm", "an idea"]);
    repo.write(".env", "").write("data/live/shop.db", "");
    repo.sandbox.repo("clone/tools/inner").commit("Begin");
    let expected = [
        "1 stash: On main: an idea",
        "2 ignored files: .env, data/live/shop.db",
        "1 nested repository: tools/inner (no remote, 1 unpushed commit)",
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
            "1 dirty worktree: clone/.trees/one (1 ignored file)"
        ]
    );
    fs::remove_dir_all(&tree.path).unwrap();
    assert_eq!(stone(&repo).only_here[0].text, "1 unpushed commit");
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
    let mirror = repo.clone_as("mirror.git", &["--mirror"]);
    assert_eq!(risks(&mirror), [""; 0]);
    move_the_remote_away(&mirror);
    assert!(doubts(&mirror).contains("no remote-tracking refs"));
    repo.git(&["worktree", "add", "-q", "--lock", "../on-a-stick"]);
    fs::remove_dir_all(repo.sandbox.path("on-a-stick")).unwrap();
    assert!(doubts(&repo).ends_with("is locked, and not on this disk"));
}

#[test]
fn a_folder_is_regenerable_by_evidence_and_never_by_its_name() {
    let repo = pushed(&Sandbox::new());
    repo.write(".git/info/exclude", "env\ncache\n")
        .write("node_modules/x/index.js", "")
        .write("build/thesis.tex", "")
        .write("cache/a", "")
        .write("cache/CACHEDIR.TAG", "not the signature")
        .write("env/pyvenv.cfg", "")
        .write("env/lib/six.py", "")
        .write("env/scratch.py", "");
    let expected = "5 ignored files: build/thesis.tex, cache/CACHEDIR.TAG, cache/a, \
        env/scratch.py, node_modules/x/index.js";
    assert_eq!(risks(&repo), [expected]);

    repo.write("package.json", r#"{"scripts": {"build": "tsc"}}"#)
        .commit("Add a manifest");
    publish(&repo);
    repo.write("build/index.js", "");
    assert!(risks(&repo)[0].contains("build/index.js, build/thesis.tex"));
    fs::remove_file(repo.path.join("build/thesis.tex")).unwrap();
    repo.write("dist/by-hand.js", "");
    assert_eq!(risks(&repo)[0], "1 untracked file: dist/by-hand.js");
    repo.write(".git/info/exclude", "env\ncache\ndist\n");
    repo.write(
        "cache/CACHEDIR.TAG",
        "Signature: 8a477f597d28d172789f06886806bc55\n",
    );
    fs::remove_file(repo.path.join("env/scratch.py")).unwrap();
    assert_eq!(risks(&repo), [""; 0]);

    let inner = repo.clone_as("clone/node_modules/x/node_modules/y", &[]);
    inner.git(&[
        "remote",
        "set-url",
        "origin",
        repo.sandbox.path("origin").to_str().unwrap(),
    ]);
    assert_eq!(risks(&repo), [""; 0]);
    inner.commit("A patch");
    let nested = "1 nested repository: node_modules/x/node_modules/y (1 unpushed commit)";
    assert_eq!(risks(&repo), [nested]);
}

#[test]
fn litter_and_bytecode_raise_no_alarm_but_a_shelved_patch_does() {
    let repo = pushed(&Sandbox::new());
    for path in [
        ".DS_Store",
        "src/.app.py.swp",
        "src/app.py~",
        "src/__pycache__/app.cpython-311.pyc",
        ".idea/workspace.xml",
        ".git/.DS_Store",
        ".git/ORIG_HEAD",
    ] {
        repo.write(path, "");
    }
    assert_eq!(risks(&repo), [""; 0]);
    repo.write(".idea/shelf/x/shelved.patch", "");
    assert_eq!(
        risks(&repo),
        ["1 untracked file: .idea/shelf/x/shelved.patch"]
    );
}

#[test]
fn refs_in_any_namespace_notes_and_annotated_tags_are_safe_once_pushed() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["tag", "only-a-name"]);
    repo.git(&["tag", "-am", "Release notes", "v1"]);
    repo.git(&["notes", "add", "-m", "A reason"]);
    let aside = repo.git(&["commit-tree", "-m", "Aside", "HEAD^{tree}"]);
    repo.git(&["update-ref", "refs/wip/idea", &aside]);
    repo.git(&["update-ref", "refs/keep/file", "HEAD:src/app.py"]);
    let expected = [
        "1 unpushed commit: refs/wip/idea",
        "2 unpushed refs: refs/keep/file, tag v1",
        "1 unpushed notes ref: refs/notes/commits",
    ];
    assert_eq!(risks(&repo), expected);
    repo.git(&["pack-refs", "--all"]);
    assert_eq!(risks(&repo), expected);
    let refs = [
        "v1",
        "refs/notes/commits",
        "refs/wip/idea",
        "refs/keep/file",
    ];
    repo.git(&[&["push", "-q", "origin"], &refs[..]].concat());
    assert_eq!(risks(&repo), [""; 0]);
}

#[test]
fn offline_the_users_own_tags_are_safe_only_if_they_came_with_the_clone() {
    let upstream = project(&Sandbox::new(), "upstream", "2020-01-01");
    upstream.commit("An old release");
    upstream.git(&["tag", "-am", "Old", "v0.1"]);
    upstream.git(&["tag", "plain"]);
    upstream.git(&["reset", "-q", "--hard", "HEAD~1"]);
    let repo = upstream.clone_as("clone", &[]);
    move_the_remote_away(&repo);
    assert_eq!(risks(&repo), [""; 0]);
    repo.git(&["tag", "-am", "New", "v0.2"]);
    assert_eq!(
        doubts(&repo),
        "git does not record whether it pushed tag v0.2; --fetch asks"
    );
    repo.git(&["gc", "-q"]);
    assert_ne!(stone(&repo).risk, Risk::None);
}

#[test]
fn a_squashed_or_rebased_branch_is_safe_until_it_holds_anything_more() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["checkout", "-qb", "squashed"]);
    repo.write("a", "1").commit("One");
    repo.write("a", "2").commit("Two");
    repo.git(&["checkout", "-qb", "rebased", "main"]);
    repo.write("b", "1").commit("Three");
    repo.git(&["checkout", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "squashed"]);
    repo.commit("Both (#3)");
    repo.git(&["cherry-pick", "rebased"]);
    assert_eq!(
        risks(&repo),
        ["5 unpushed commits: main, rebased, squashed"]
    );
    repo.git(&["-C", "../origin", "checkout", "-q", "--detach"]);
    repo.git(&["push", "-q"]);
    assert_eq!(risks(&repo), [""; 0]);

    repo.git(&["checkout", "-q", "squashed"]);
    repo.git(&["config", "core.fileMode", "false"]);
    repo.git(&["update-index", "--chmod=+x", "a"]);
    repo.commit("Let it run");
    assert_eq!(risks(&repo), ["3 unpushed commits: squashed"]);
}

#[test]
fn a_remote_inside_the_folder_or_that_relies_on_this_clone_is_no_backup() {
    let repo = project(&Sandbox::new(), "one", "2020-01-01");
    repo.clone_as("one/build/up.git", &["--bare"]);
    repo.git(&["remote", "add", "origin", "build/up.git"]);
    repo.git(&["fetch", "-q"]);
    assert_eq!(
        risks(&repo)[0],
        "remote 'origin' is inside this folder: one/build/up.git"
    );
    fs::remove_dir_all(repo.path.join("build")).unwrap();

    let two = repo.clone_as("two", &[]);
    repo.git(&["remote", "set-url", "origin", "../two"]);
    for clone in [&repo, &two] {
        assert!(risks(clone)[0].starts_with("remote 'origin' relies on this clone in turn"));
    }
    repo.git(&["clone", "-q", "--bare", "--shared", ".", "../shared.git"]);
    repo.git(&["remote", "set-url", "origin", "../shared.git"]);
    assert!(risks(&repo)[0].starts_with("remote 'origin' borrows its objects"));
    crate::base::platform::remove_tree(&repo.sandbox.path("shared.git")).unwrap();

    let backup = repo.clone_as("backup.git", &["--bare"]);
    repo.git(&["remote", "set-url", "origin", "../backup.git"]);
    assert_eq!(risks(&repo), [""; 0]);
    assert_eq!(stone(&backup).risk, Risk::AtRisk);
}

#[test]
fn what_lies_in_the_git_folder_is_listed_or_doubted() {
    let repo = pushed(&Sandbox::new());
    let lfs = "#!/bin/sh\ngit lfs pre-push \"$@\"\n";
    repo.write(".git/hooks/pre-push", lfs)
        .write(".git/hooks/update.sample", "exit 1")
        .write(
            ".git/hooks/pre-commit",
            "# File generated by pre-commit\nexec x\n",
        );
    assert_eq!(risks(&repo), [""; 0]);
    repo.write(".git/ideas.txt", "")
        .write(".git/objects/pack/hoard", "");
    let doubt = "its git folder holds '.git/ideas.txt' and '.git/objects/pack/hoard', \
        which we do not recognise";
    assert_eq!(doubts(&repo), doubt);

    let repo = pushed(&Sandbox::new());
    repo.write(".git/hooks/pre-push", format!("{lfs}make test\n"))
        .write(".git/git-crypt/keys/default", "key")
        .write(".git/lfs/objects/ab/cd/abcd", "art");
    let expected = [
        "1 unpushed Git LFS object: abcd",
        "1 encryption key: .git/git-crypt/keys/default",
        "1 hand-written hook: .git/hooks/pre-push",
    ];
    assert_eq!(risks(&repo), expected);
    repo.write("../origin/.git/lfs/objects/ab/cd/abcd", "art");
    assert_eq!(risks(&repo), expected[1..]);
}

#[test]
fn the_store_of_a_submodule_that_is_not_checked_out_is_read() {
    let repo = pushed(&Sandbox::new());
    let origin = repo.sandbox.path("origin");
    repo.git(&[
        "submodule",
        "add",
        "-q",
        origin.to_str().unwrap(),
        "libs/part",
    ]);
    repo.commit("Add the part");
    publish(&repo);
    let part = TestRepo::at(&repo.sandbox, repo.path.join("libs/part"));
    part.git(&["checkout", "-qb", "idea"]);
    part.commit("Inside");
    part.git(&["checkout", "-q", "main"]);
    repo.git(&["submodule", "deinit", "-f", "libs/part"]);
    let stored = "1 stored submodule: .git/modules/libs/part (1 unpushed commit)";
    assert_eq!(risks(&repo), [stored]);
    repo.write("libs/part/stray", "");
    assert_eq!(risks(&repo), ["1 ignored file: libs/part/stray", stored]);
}

#[test]
fn files_beside_a_bare_git_folder_are_found() {
    for store in [".git", ".bare"] {
        let origin = project(&Sandbox::new(), "origin", "2020-01-01");
        let repo = origin.clone_as(&format!("box/{store}"), &["--bare"]);
        if store != ".git" {
            repo.write("../.git", "gitdir: .bare\n");
        }
        repo.git(&["worktree", "add", "-q", "../main", "main"]);
        let stone = || record_of(&repo).grave;
        assert_eq!(stone().risk, Risk::None, "{:?}", stone());
        repo.write("../plans.md", "");
        assert_eq!(stone().only_here[0].items, ["plans.md"]);
    }
}

#[test]
fn a_copy_of_a_nested_work_tree_is_looked_into() {
    let repo = pushed(&Sandbox::new());
    let inner = TestRepo::at(&repo.sandbox, repo.sandbox.path("origin")).clone_as("clone/a", &[]);
    assert_eq!(risks(&repo), [""; 0]);
    let marker = format!("gitdir: {}/.git", inner.path.display());
    repo.write("b/.git", marker).write("b/idea.txt", "");
    assert_ne!(record_of(&repo).grave.risk, Risk::None);
}

#[test]
fn what_a_clean_filter_strips_is_a_doubt() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["config", "filter.strip.clean", "grep -v output"]);
    repo.write(".gitattributes", "*.ipynb filter=strip\n");
    write_at(&repo, "plain.ipynb", "code\n", "2020-01-01T00:00:00Z");
    write_at(&repo, "run.ipynb", "code\noutput\n", "2020-01-01T00:00:00Z");
    repo.commit("Add notebooks");
    publish(&repo);
    assert!(doubts(&repo).starts_with("a filter alters 'run.ipynb' on"));
}

#[test]
fn commits_that_an_unfinished_rebase_has_yet_to_replay_are_found() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["checkout", "-q", "--detach"]);
    repo.write("a", "1").commit("Only here");
    repo.try_git(&["rebase", "--exec", "false", "HEAD~2"]);
    assert_eq!(risks(&repo), ["1 unpushed commit: rebase-merge/orig-head"]);
}

#[test]
fn a_tag_under_another_name_does_not_vouch_for_its_commits() {
    let repo = pushed(&Sandbox::new());
    move_the_remote_away(&repo);
    as_a_stranger(&repo);
    repo.git(&["tag", "-am", "Fetched", "v1"]);
    assert_eq!(risks(&repo), [""; 0]);
    repo.commit("Under an old address");
    repo.git(&["tag", "-am", "Keep", "keep"]);
    repo.git(&["reset", "-q", "--hard", "HEAD~1"]);
    assert_eq!(risks(&repo), ["1 unpushed commit: tag keep"]);
}

#[test]
fn a_moved_worktree_is_a_doubt_and_its_autostash_and_index_are_found() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["worktree", "add", "-q", "../tree"]);
    let tree = TestRepo::at(&repo.sandbox, repo.sandbox.path("tree"));
    let moved = repo.sandbox.path("moved");
    fs::rename(&tree.path, &moved).unwrap();
    assert!(doubts(&repo).contains("was moved or deleted"));
    let tree = TestRepo::at(&repo.sandbox, moved);
    tree.write("src/app.py", "x");
    tree.try_git(&["rebase", "--autostash", "--exec", "false", "HEAD~1"]);
    tree.write("new.py", "").git(&["add", "new.py"]);
    let texts: Vec<_> = stone(&repo)
        .only_here
        .into_iter()
        .map(|it| it.text)
        .collect();
    assert_eq!(texts, ["1 stash", "1 staged file"]);
}

#[test]
fn fetch_learns_what_the_remote_lost_or_gained_and_writes_nothing() {
    let repo = pushed(&Sandbox::new());
    let origin = TestRepo::at(&repo.sandbox, repo.sandbox.path("origin"));
    origin.write("later", "1").commit("Go on without it");
    repo.write("idea", "1").commit("An idea");
    publish(&repo);
    let ran = repo.sandbox.path("ran");
    repo.git(&[
        "config",
        "remote.origin.uploadpack",
        &format!("touch {} #", ran.display()),
    ]);
    let before = snapshot(&repo.path);
    let (asked, _) = weighed(&repo, true);
    assert_eq!(
        (asked.risk, asked.as_of.unwrap()),
        (Risk::None, "as the remotes have just answered".into())
    );

    origin.git(&["branch", "-D", "published"]);
    let offline = stone(&repo);
    assert!(
        offline
            .as_of
            .unwrap()
            .starts_with("as of the last fetch, 2")
    );
    // A remote on this machine is read, and its lingering object does not count.
    assert_eq!(offline.risk, Risk::AtRisk);
    assert_eq!(
        weighed(&repo, true).0.only_here[0].text,
        "1 unpushed commit"
    );
    assert_eq!(
        changes_since(&before, &repo.path),
        [] as [std::path::PathBuf; 0]
    );
    assert!(!ran.exists());

    repo.git(&["reset", "-q", "--hard", "HEAD~1"]);
    origin.write(".git/HEAD", "rubbish");
    let (asked, _) = weighed(&repo, true);
    assert_eq!(asked.risk, Risk::Unknown);
    assert!(asked.doubts[0].starts_with("its remote 'origin' could not be asked"));
}

#[test]
fn sizes_part_the_regenerable_from_what_is_only_here() {
    let repo = pushed(&Sandbox::new());
    repo.write("package.json", "{}").commit("Add a manifest");
    publish(&repo);
    repo.write("x", "").commit("Think again");
    repo.git(&["reset", "-q", "--hard", "HEAD~1"]);
    repo.write("node_modules/big", [0; 50_000]);
    repo.sandbox.write("photos/2020/a.jpg", [0; 70_000]);
    let (safe, yard) = weighed(&repo, false);
    let (sizes, clearance) = (safe.sizes.unwrap(), yard.clearance.unwrap());
    assert_eq!((safe.risk, safe.reflog_only), (Risk::None, Some(1)));
    assert_eq!(
        (sizes.regenerable_bytes, sizes.only_here_bytes),
        (50_000, 0)
    );
    let all = snapshot(&repo.path)
        .into_values()
        .map(|it| it.0.len() as u64);
    assert_eq!([sizes.bytes, clearance.safe_bytes], [all.sum::<u64>(); 2]);
    let first = &clearance.unversioned[0];
    assert!(first.path.ends_with("/photos") && first.bytes == 70_000);

    repo.write("shop.db", [0; 3000]);
    let (risky, yard) = weighed(&repo, false);
    assert_eq!(risky.sizes.unwrap().only_here_bytes, 3000);
    assert_eq!(yard.clearance.unwrap().safe_bytes, 0);
}

#[test]
fn a_ghost_is_summoned_again_when_the_verdict_has_changed() {
    let repo = pushed(&Sandbox::new());
    let context = repo.context();
    let ghost = Ghost::summon(&context, &RecordRequest::default()).unwrap();
    assert!(ghost.refreshed(&context).unwrap().is_none());
    repo.write("shop.db", "");
    let ghost = ghost.refreshed(&context).unwrap().unwrap();
    assert!(ghost.record().grave.has_same_verdict(&stone(&repo)));
    assert_eq!(ghost.record().grave.risk, Risk::AtRisk);

    let empty = stone(&repo.sandbox.repo("empty"));
    assert_eq!(
        (empty.safe_because.unwrap(), empty.as_of),
        ("it holds no commit and no work".into(), None)
    );
}

#[test]
fn a_home_folder_that_is_a_work_tree_hides_no_graveyard() {
    let sandbox = Sandbox::new();
    let home = sandbox.repo("home");
    home.write(".gitignore", "*")
        .write("notes/a", "")
        .commit("Dotfiles");
    let inner = project(&sandbox, "home/build/p", "2020-01-01");
    let context = home.context();
    let is_above = |path: &str| is_above_projects(&context, Some(path.as_ref()));
    assert!(is_above("build"));
    assert!(!is_above("notes") && !is_above(".") && !is_above("build/p/src"));
    assert_eq!(stone(&inner).name, "p");
}
