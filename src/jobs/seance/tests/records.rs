use super::*;
use crate::jobs::seance::report::{FileStatus, GraveStatus, Risk, WhyAbandoned};
use crate::testing::{shapes_of, snapshot};

fn edit(repo: &TestRepo, line: usize, to: &str) {
    let text = std::fs::read_to_string(repo.path.join("src/app.py")).unwrap();
    repo.write(
        "src/app.py",
        text.replace(&format!("line_{line} = {line}\n"), &format!("{to}\n")),
    );
}

fn unmerged(repo: &TestRepo) -> Vec<(String, usize)> {
    record_of(repo)
        .unmerged
        .into_iter()
        .map(|branch| (branch.name, branch.ahead))
        .collect()
}

#[test]
fn it_dies_at_its_last_edit_holding_that_diff() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    write_at(
        &repo,
        "src/web.py",
        "routes = []\r\nlogin()\r\n",
        "2020-01-05T23:41:00Z",
    );
    std::fs::remove_file(repo.path.join("src/store.py")).unwrap();
    repo.write("logo.png", b"\x89PNG\0");
    let record = record_of(&repo);
    assert_eq!(record.grave.died.unwrap().seconds(), 1_578_267_660);
    assert_eq!(record.grave.cause, Some(WhyAbandoned::AbandonedMidThought));
    let files: Vec<_> = record
        .uncommitted
        .iter()
        .map(|file| (&*file.path, file.change, &*file.diff))
        .collect();
    let expected = [
        (
            "src/web.py",
            FileStatus::Modified,
            "@@ -1 +1,2 @@\n routes = []\n+login()\n",
        ),
        (
            "src/store.py",
            FileStatus::Deleted,
            "@@ -1 +0,0 @@\n-rows = []\n",
        ),
        ("logo.png", FileStatus::Untracked, ""),
    ];
    assert_eq!(files, expected);
    assert_eq!(record.uncommitted[2].note.as_deref(), Some("binary"));
}

#[test]
fn a_change_that_is_only_in_the_index_still_has_its_diff() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.write("src/web.py", "staged\n").git(&["add", "-A"]);
    repo.write("src/web.py", "routes = []\n");
    assert!(record_of(&repo).uncommitted[0].diff.ends_with("+staged\n"));
}

#[test]
fn a_stash_shows_its_tracked_and_its_untracked_files() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.write("src/web.py", "first\n").git(&["stash", "-q"]);
    repo.write("src/web.py", "second\n")
        .write("idea.py", "new\n")
        .git(&["stash", "-qum", "an idea"]);
    let stashes = record_of(&repo).stashes;
    assert_eq!(
        (&*stashes[0].message, &*stashes[1].name),
        ("On main: an idea", "stash@{1}")
    );
    let files: Vec<_> = stashes[0]
        .files
        .iter()
        .map(|file| (&*file.path, file.diff.lines().last()))
        .collect();
    assert_eq!(
        files,
        [("src/web.py", Some("+second")), ("idea.py", Some("+new"))]
    );
}

#[test]
fn secret_files_stay_shut_and_a_secret_seen_twice_counts_once() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    let key = format!("ghp_{}", "a1B2".repeat(9));
    repo.write("deploy.pem", "TODO: shut away one\n")
        .commit(&format!("wip: try {key}"));
    repo.write("deploy.pem", "TODO: shut away two\n")
        .git(&["stash", "-q"]);
    repo.write("deploy.pem", "TODO: shut away three\n")
        .write("src/web.py", format!("# TODO: drop {key}\n"));
    let record = record_of(&repo);
    let json = serde_json::to_string(&record).unwrap();
    assert!(
        !json.contains("a1B2") && !json.contains("shut away"),
        "{json}"
    );
    assert_eq!(
        (
            record.secrets_hidden,
            record.counts.uncommitted,
            record.counts.todos
        ),
        (1, 2, 1)
    );
}

#[cfg(unix)]
#[test]
fn nothing_is_read_through_a_symlink() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    let outside = repo
        .sandbox
        .write("outside/app.py", "# TODO: private words\n");
    std::os::unix::fs::symlink(&outside, repo.path.join("README.md")).unwrap();
    std::fs::remove_dir_all(repo.path.join("src")).unwrap();
    std::os::unix::fs::symlink(outside.parent().unwrap(), repo.path.join("src")).unwrap();
    let record = record_of(&repo);
    assert!(!format!("{record:?}").contains("private words"));
    assert_eq!(record.counts.uncommitted, 5);
}

#[test]
fn an_unfinished_rebase_merge_or_pick_is_named() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.git(&["checkout", "-qb", "side"]);
    repo.write("src/web.py", "theirs\n").commit("Theirs");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("src/web.py", "ours\n").commit("Ours");
    for (command, text) in [
        ("rebase", "a rebase of main, at step 1 of 1"),
        ("merge", "a merge (\"Merge branch 'side'\")"),
        ("cherry-pick", "a cherry-pick (\"Theirs\")"),
    ] {
        repo.try_git(&[command, "side"]);
        let record = record_of(&repo);
        assert_eq!(record.operation.unwrap().text, text);
        assert_eq!(record.uncommitted[0].change, FileStatus::Conflicted);
        repo.git(&[command, "--abort"]);
    }
    assert!(record_of(&repo).operation.is_none());
}

#[test]
fn a_squashed_or_rebased_branch_is_merged_even_when_the_file_moved_on() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.git(&["branch", "-m", "release"]);
    for (name, line) in [("squashed", 1), ("picked", 10), ("open", 20)] {
        repo.git(&["checkout", "-qb", name, "release"]);
        edit(&repo, line, "one");
        repo.commit("One");
        edit(&repo, line + 1, "two");
        repo.commit("Two");
    }
    repo.git(&["checkout", "-q", "release"]);
    edit(&repo, 28, "before");
    repo.commit("Change the same file first");
    repo.git(&["merge", "--squash", "squashed"]);
    repo.commit("Squash");
    repo.git(&["cherry-pick", "picked~2..picked"]);
    repo.write("src/app.py", "rewritten\n").commit("Rewrite");
    assert_eq!(unmerged(&repo), [("open".to_owned(), 2)]);

    repo.git(&["checkout", "-q", "squashed"]);
    edit(&repo, 5, "afterwards");
    repo.commit("Go on after the squash");
    repo.git(&["checkout", "-q", "release"]);
    assert_eq!(
        unmerged(&repo),
        [("squashed".to_owned(), 3), ("open".to_owned(), 2)]
    );
}

#[test]
fn a_branch_that_took_in_the_default_before_its_squash_is_merged() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.git(&["checkout", "-qb", "feature"]);
    edit(&repo, 1, "one");
    repo.commit("One");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("src/web.py", "meanwhile\n").commit("Meanwhile");
    repo.git(&["checkout", "-q", "feature"]);
    repo.git(&["merge", "-q", "--no-edit", "main"]);
    repo.git(&["checkout", "-q", "main"]);
    assert_eq!(unmerged(&repo), [("feature".to_owned(), 2)]);
    repo.git(&["merge", "--squash", "feature"]);
    repo.commit("Squash");
    repo.write("src/app.py", "rewritten\n").commit("Rewrite");
    assert_eq!(unmerged(&repo), []);
}

#[test]
fn a_branch_that_redoes_a_reverted_change_or_shares_no_history_is_unmerged() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.git(&["checkout", "-qb", "older"]);
    repo.write("src/web.py", "older\n").commit("Older");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("src/web.py", "bold\n").commit("Be bold");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.git(&["checkout", "-qb", "again"]);
    repo.write("src/web.py", "bold\n").commit("Be bold again");
    repo.git(&["checkout", "-q", "--orphan", "pages"]);
    repo.commit("Publish");
    assert_eq!(
        unmerged(&repo),
        ["pages", "again", "older"].map(|name| (name.to_owned(), 1))
    );
}

#[test]
fn a_branch_merged_only_on_the_server_is_merged() {
    let repo = pushed(&Sandbox::new());
    repo.git(&["checkout", "-qb", "feature"]);
    repo.write("new.py", "x\n").commit("Add it");
    assert_eq!(unmerged(&repo), [("feature".to_owned(), 1)]);
    TestRepo::at(&repo.sandbox, repo.sandbox.path("origin"))
        .write("new.py", "x\n")
        .commit("Add it (#1)");
    repo.git(&["fetch", "-q"]);
    assert_eq!(unmerged(&repo), []);
}

#[test]
fn counts_are_true_when_lists_are_cut() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    repo.write("src/web.py", "# TODO: more\n".repeat(10_050));
    for number in 0..250 {
        repo.write(format!("new/{number}.txt"), "x");
    }
    let record = record_of(&repo);
    assert_eq!(
        (record.uncommitted.len(), record.counts.uncommitted),
        (200, 251)
    );
    assert_eq!((record.todos.len(), record.counts.todos), (10_000, 10_050));
    assert_eq!(
        (
            record.uncommitted[0].added,
            record.uncommitted[0].diff.lines().count()
        ),
        (10_050, 401)
    );
    let untracked = record.grave.only_here.last().unwrap();
    assert_eq!((untracked.items.len(), untracked.count), (50, 250));
}

#[test]
fn the_fingerprint_follows_dirty_content_stashes_and_branches() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    let mut seen = vec![record_of(&repo).fingerprint];
    assert_eq!(seen[0], record_of(&repo).fingerprint);
    let mut must_be_new = || {
        let fingerprint = record_of(&repo).fingerprint;
        assert!(!seen.contains(&fingerprint));
        seen.push(fingerprint);
    };
    for content in ["a", "b"] {
        write_at(&repo, "src/web.py", content, "2020-02-01T00:00:00Z");
        must_be_new();
    }
    for command in [&["stash", "-q"], &["branch", "side"]] {
        repo.git(command);
        must_be_new();
    }
}

#[test]
fn a_bare_blobless_clone_says_what_it_could_not_read() {
    let source = project(&Sandbox::new(), "app", "2020-01-01");
    source.write("README.md", "- [ ] ship\n").commit("Plan");
    for (name, option) in [("bare.git", "--bare"), ("unchecked", "--no-checkout")] {
        let clone = source.clone_as(name, &[option, "--filter=blob:none"]);
        let record = record_of(&clone);
        assert_eq!(
            (
                record.counts.commits,
                record.counts.uncommitted,
                record.counts.todos
            ),
            (4, 0, 0)
        );
        assert!(
            record.unread[0].starts_with("5 files that this partial clone lacks"),
            "{name}"
        );

        clone.git(&["archive", "HEAD"]);
        let record = record_of(&clone);
        assert_eq!(
            (record.counts.todos, record.unread),
            (1, Vec::new()),
            "{name}"
        );
    }
}

#[test]
fn every_shape_of_repository_gives_the_same_record_and_stays_unchanged() {
    let sandbox = Sandbox::new();
    let shapes = shapes_of(&sandbox, |repo| {
        repo.write("src/a.py", "x = 1\n")
            .write("docs/guide.md", "TODO: write it\n")
            .commit("Begin");
        repo.write("src/a.py", "x = 2\n").commit("Raise x");
        repo.write("src/a.py", "x = 3\n").commit("Raise x again");
    });
    for shape in shapes
        .iter()
        .filter(|shape| !matches!(shape.name, "bare" | "noisy-config"))
    {
        shape
            .repo
            .write("src/a.py", "x = 4\n")
            .git(&["stash", "-q"]);
    }
    for shape in shapes.iter().filter(|shape| shape.name != "bare") {
        shape
            .repo
            .write("src/a.py", "x = 5\n")
            .write("src/new.py", "y = 1\n");
    }
    let before = snapshot(sandbox.root());
    for shape in &shapes {
        let name = shape.name;
        let scope = crate::jobs::seance::risk::AuditScope {
            is_thorough: true,
            ..Default::default()
        };
        let [quick, slow] = [sandbox.clone(), sandbox.with_program_reader()].map(|world| {
            let repo = crate::outside::git::Repo::current(&world.env(&shape.cwd)).unwrap();
            record::read(
                &world.context(&shape.cwd).0,
                &repo,
                Neighbours::None,
                scope,
                None,
            )
            .unwrap()
        });
        assert_eq!(serde_json::json!(quick), serde_json::json!(slow), "{name}");
        assert_eq!(
            (quick.grave.status, &quick.grave.last_words),
            (GraveStatus::Dead, &Some("Raise x again".into()))
        );
        assert_eq!(
            quick.counts.commits,
            if name == "shallow" { 2 } else { 3 },
            "{name}"
        );
        assert_eq!(
            (quick.counts.todos, quick.counts.unmerged),
            (1, 0),
            "{name}"
        );
        if name != "bare" {
            let diffs: Vec<_> = quick.uncommitted.iter().map(|file| &file.diff).collect();
            assert_eq!(
                diffs,
                ["@@ -1 +1 @@\n-x = 3\n+x = 5\n", "@@ -0,0 +1 @@\n+y = 1\n"],
                "{name}"
            );
            assert_eq!(
                (quick.grave.risk, quick.grave.doubts),
                (Risk::AtRisk, Vec::new()),
                "{name}"
            );
            assert_eq!(
                quick.counts.stashes,
                usize::from(name != "noisy-config"),
                "{name}"
            );
        }
    }
    assert!(
        scan(&sandbox)
            .repos
            .iter()
            .all(|stone| stone.status != GraveStatus::Unreadable)
    );
    assert!(
        before == snapshot(sandbox.root()),
        "a repository was changed"
    );
}

#[test]
fn hundreds_of_branches_from_as_many_commits_are_each_compared() {
    let repo = project(&Sandbox::new(), "app", "2020-01-01");
    let commit = |branch: &str, from: &str, file: usize| {
        format!(
            "commit refs/heads/{branch}\ncommitter A. Author (synthetic) <a@example.invalid> \
             1600000000 +0000\ndata {}\n{branch}\n{from}M 644 inline {file}\ndata 1\nx\n",
            branch.len()
        )
    };
    let mut stream = commit("main", "from main^0\n", 0);
    for number in 1..=250 {
        stream += &commit(&format!("b{number}"), "from refs/heads/main\n", number);
        // Every other branch is squashed, and its file then deleted.
        stream += &commit("main", "", number + number % 2 * 1000);
        stream += &(commit("main", "", 0) + &format!("D {number}\n"));
    }
    let stream = File::open(repo.sandbox.write("stream", stream)).unwrap();
    let mut import = repo.sandbox.command("git", &repo.path);
    assert!(
        import
            .args(["fast-import", "--quiet"])
            .stdin(stream)
            .status()
            .unwrap()
            .success()
    );
    let mut names: Vec<_> = unmerged(&repo).into_iter().map(|it| it.0).collect();
    let mut odd: Vec<_> = (1..=250).step_by(2).map(|it| format!("b{it}")).collect();
    names.sort();
    odd.sort();
    assert_eq!(names, odd);
}
