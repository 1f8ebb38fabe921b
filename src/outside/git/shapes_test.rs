//! Holds both readers to git's own answers over every shape of repository.

use std::fs::File;
use std::path::PathBuf;
use std::time::SystemTime;

use super::*;
use crate::base::error::ErrorKind;
use crate::testing::{Sandbox, Shaped, TestRepo, changes_since, shapes_of, snapshot};

fn history(repo: &TestRepo) {
    repo.write("src/a.py", "x = 1\n")
        .write("docs/guide.md", "Read me\n")
        .commit("Begin");
    repo.write(".mailmap", "Mapped Name <author@example.invalid>\n");
    repo.write("src/a.py", "x = 2\n").commit("Raise x");
    repo.write("src/a.py", "x = 3\n\ny = 1\n")
        .commit("Raise x again\n\n왜냐하면 느려서.");
}

fn check_history(shape: &Shaped, repo: &Repo) {
    let name = shape.name;
    let head = repo.head().unwrap().unwrap();
    assert_eq!(
        head.to_string(),
        shape.repo.git(&["rev-parse", "HEAD"]),
        "{name}"
    );
    assert_eq!(repo.root(), shape.repo.path, "{name}");
    assert_eq!(repo.work_tree().is_none(), name == "bare", "{name}");

    let commit = repo.commit(head).unwrap();
    assert_eq!(
        commit.message, "Raise x again\n\n왜냐하면 느려서.\n",
        "{name}"
    );
    assert_eq!(commit.author.name, "Mapped Name", "{name}");
    assert_eq!(
        commit.author.date.rfc3339(),
        "2020-01-03T12:00:00+00:00",
        "{name}"
    );
    assert_eq!(commit.parents, [repo.resolve("HEAD~1").unwrap()], "{name}");
    let parent = repo.commit(commit.parents[0]).unwrap();
    assert_eq!(
        (parent.cut_off, parent.parents.is_empty()),
        (name == "shallow", name == "shallow")
    );

    let files = repo.files_at(head).unwrap();
    let paths: Vec<_> = files.iter().map(|file| &file.path).collect();
    assert_eq!(paths, [".mailmap", "docs/guide.md", "src/a.py"], "{name}");
    assert_eq!(repo.blob_size(files[2].id).unwrap(), 13, "{name}");

    let old = repo.blob_at(parent.id, b"src/a.py");
    let diff = repo.diff(Some(parent.id), head);
    if name == "blobless" {
        assert_eq!(old.unwrap_err().kind, ErrorKind::MissingObject);
        assert_eq!(diff.unwrap_err().kind, ErrorKind::MissingObject);
    } else {
        assert_eq!(old.unwrap().unwrap(), b"x = 2\n", "{name}");
        let diff = diff.unwrap();
        assert_eq!(diff[0].path(), "src/a.py", "{name}");
        let hunk = &diff[0].hunks[0];
        assert_eq!((hunk.old_count, hunk.new_count), (1, 3), "{name}");
    }
}

fn check_refs(shape: &Shaped, repo: &Repo) {
    let name = shape.name;
    let lines =
        |args: &[&str]| -> Vec<_> { shape.repo.git(args).lines().map(str::to_owned).collect() };
    let refs: Vec<_> = repo
        .refs()
        .unwrap()
        .all
        .iter()
        .map(|one| format!("{} {}", one.id, one.name))
        .collect();
    assert_eq!(refs, lines(&["show-ref"]), "{name}");
    let remotes: Vec<_> = repo
        .relations()
        .unwrap()
        .remotes
        .into_iter()
        .map(|remote| remote.name)
        .collect();
    assert_eq!(remotes, lines(&["remote"]), "{name}");
    assert_eq!(
        Vec::from_iter(repo.current_branch().unwrap()),
        lines(&["branch", "--show-current"]),
        "{name}"
    );

    let tips = repo.local_tips().unwrap();
    let ids: Vec<_> = repo
        .ancestry(&tips)
        .map(|commit| commit.unwrap().id)
        .collect();
    assert_eq!(
        ids.iter().map(Oid::to_string).collect::<Vec<_>>(),
        lines(&["rev-list", "HEAD"]),
        "{name}"
    );
    assert_eq!(
        Some(&repo.first_ancestor(ids[0], usize::MAX).unwrap().id),
        ids.last(),
        "{name}"
    );
    assert_eq!(
        repo.only_in(&tips, &ids[1..2]).unwrap(),
        [ids[0]].into(),
        "{name}"
    );
}

fn check_work_tree(shape: &Shaped, repo: &Repo) {
    let work = repo.work().unwrap();
    assert_eq!(
        (work.tracked.len(), work.changes.len()),
        (3, 0),
        "{}",
        shape.name
    );
    let head = repo.head().unwrap();
    let changed = |sides| repo.changed_files(sides).unwrap();
    assert_eq!(changed(Sides::Staged(head)), [], "{}", shape.name);
    // This one was touched, which git cannot tell from an edit without reading it.
    let on_disk = changed(Sides::WorkTree(head));
    assert!(
        on_disk.iter().all(|file| file.path() == "src/a.py"),
        "{}",
        shape.name
    );
}

#[test]
fn both_readers_agree_with_git_in_every_shape_and_change_nothing() {
    let sandbox = Sandbox::new();
    let shapes = shapes_of(&sandbox, history);
    for shape in shapes.iter().filter(|shape| shape.name != "bare") {
        // A touched file tempts git to run filters and to rewrite the index.
        let file = File::options()
            .write(true)
            .open(shape.repo.path.join("src/a.py"));
        file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    let before = snapshot(sandbox.root());
    for shape in &shapes {
        for world in [sandbox.clone(), sandbox.with_program_reader()] {
            let env = world.env(&shape.cwd);
            for repo in [Repo::current(&env), Repo::open(&env, &shape.repo.path)] {
                let repo = repo.unwrap();
                check_history(shape, &repo);
                check_refs(shape, &repo);
                if repo.work_tree().is_some() {
                    check_work_tree(shape, &repo);
                }
            }
        }
    }
    assert_eq!(changes_since(&before, sandbox.root()), [] as [PathBuf; 0]);
}

#[test]
fn expanding_a_sparse_index_stores_no_tree_in_the_repository() {
    let source = Sandbox::new().repo("colon: and \"quotes\"");
    history(&source);
    source.git(&["sparse-checkout", "set", "--sparse-index", "src"]);
    source.write("src/a.py", "x = 4\n").git(&["add", "src"]);
    let before = snapshot(&source.path);
    let repo = source.open();
    let listing = repo.git(["ls-files", "docs"]).unwrap().run().unwrap();
    assert_eq!(listing, b"docs/guide.md\n");
    assert_eq!(changes_since(&before, &source.path), [] as [PathBuf; 0]);
}

#[test]
fn an_unborn_head_is_no_commit_and_no_error() {
    let sandbox = Sandbox::new();
    let empty = sandbox.repo("empty");
    for world in [sandbox.clone(), sandbox.with_program_reader()] {
        let repo = Repo::current(&world.env(&empty.path)).unwrap();
        assert_eq!(repo.head().unwrap(), None);
        assert_eq!(
            repo.resolve("HEAD").unwrap_err().hints,
            ["the current branch has no commits yet"]
        );
    }
}

#[test]
fn a_damaged_branch_is_an_error_and_not_an_unborn_one() {
    for damage in ["rubbish\n".to_owned(), "1".repeat(40)] {
        let source = Sandbox::new().repo("damaged");
        history(&source);
        source.write(".git/refs/heads/main", &damage);
        assert!(source.open().head().is_err(), "{damage}");
    }
}

#[test]
fn fetching_fills_the_cache_and_leaves_the_partial_clone_alone() {
    let sandbox = Sandbox::new();
    let source = sandbox.repo("source");
    history(&source);
    let clone = source.clone_as("blobless", &["--filter=blob:none"]);
    let before = snapshot(&clone.path);
    let mut repo = clone.open();
    repo.allow_fetching().unwrap();
    let first = repo.resolve("HEAD~2").unwrap();
    repo.prefetch([repo.entry_at(first, b"src/a.py").unwrap().unwrap().id])
        .unwrap();
    let second = repo.resolve("HEAD~1").unwrap();
    assert_eq!(
        repo.blob_at(second, b"src/a.py").unwrap().unwrap(),
        b"x = 2\n"
    );

    std::fs::remove_dir_all(&source.path).unwrap();
    assert_eq!(
        repo.blob_at(first, b"src/a.py").unwrap().unwrap(),
        b"x = 1\n"
    );
    assert!(before == snapshot(&clone.path), "the clone was changed");
}

#[test]
fn an_inherited_git_dir_names_only_the_current_repository() {
    let sandbox = Sandbox::new();
    let (named, other) = (sandbox.repo("named"), sandbox.repo("other"));
    let env = sandbox
        .with_var("GIT_DIR", named.path.join(".git"))
        .env(&other.path);
    assert_eq!(
        Repo::current(&env).unwrap().git_dir(),
        named.path.join(".git")
    );
    assert_eq!(
        Repo::discover(&env, &other.path).unwrap().git_dir(),
        other.path.join(".git")
    );
}

#[test]
fn a_broken_repository_is_not_mistaken_for_the_one_around_it() {
    let outer = Sandbox::new().repo("outer");
    outer.write("inner/.git/HEAD", "rubbish");
    let opened = Repo::open(&outer.sandbox.env(&outer.path), &outer.path.join("inner"));
    assert_eq!(opened.err().unwrap().kind, ErrorKind::NotARepository);
}

#[test]
fn a_replaced_commit_reads_as_git_shows_it() {
    let source = Sandbox::new().repo("grafted");
    history(&source);
    source.git(&["replace", "--graft", "HEAD", "HEAD~2"]);
    let repo = source.open();
    let head = repo.commit(repo.resolve("HEAD").unwrap()).unwrap();
    assert_eq!(repo.commit(head.parents[0]).unwrap().subject(), "Begin");
}

#[test]
fn awkward_paths_survive_a_diff() {
    let source = Sandbox::new().repo("line\nbreak");
    let names = ["-dash", "a b/c b", "say \"hi\"\t", "*.py", "파묘:1"];
    for name in names {
        source.write(name, format!("{name}\nand some more text"));
    }
    source.commit("Add them");
    source.git(&["mv", "a b/c b", "tab\there"]);
    source.commit("Rename one");
    let repo = source.open();
    let (first, second) = (
        repo.resolve("HEAD~").unwrap(),
        repo.resolve("HEAD").unwrap(),
    );

    let added = repo.diff(None, first).unwrap();
    for name in names {
        let file = added.iter().find(|file| file.path() == name).expect(name);
        assert_eq!(file.hunks[0].new_count, 2);
    }
    let renamed = &repo.diff(Some(first), second).unwrap()[0];
    assert_eq!(renamed.old.as_ref().unwrap().path, "a b/c b");
    assert_eq!(renamed.path(), "tab\there");
    assert_eq!(
        repo.changed_files(Sides::Commits(Some(first), second))
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_legacy_message_is_decoded_as_its_header_says() {
    let id = Oid::from_bytes(&[1; 20]).unwrap();
    let mut raw = format!("tree {id}\nauthor A <a> 1 +0900\nencoding EUC-KR\n\n").into_bytes();
    raw.extend(b"\xbf\xd6\r\n");
    assert_eq!(Commit::parse(id, &raw).unwrap().message, "왜\n");
}

proptest::proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn gits_output_is_read_or_refused_without_panic(
        text in r#"(diff --git |@@ -|index |rename from |new file mode |tree |parent |author |[0-9a-f]{40}|[ +\\"<>:,\n\x00-]|[0-9]{1,20}|é|\.\.){0,40}"#
    ) {
        let patch = format!("diff --git a/x b/x\n{text}");
        if let Ok(files) = patch::read(&mut patch.as_bytes()) {
            assert!(files.len() <= patch.matches("diff --git ").count());
        }
        if let Ok(files) = patch::read_raw(text.as_bytes()) {
            assert!(files.len() <= text.matches('\0').count());
        }
        let id = Oid::from_bytes(&[1; 20]).unwrap();
        if let Some(commit) = Commit::parse(id, format!("tree {id}\n{text}").as_bytes()) {
            assert_eq!(commit.tree, id);
        }
    }
}

#[test]
fn both_readers_follow_grafts() {
    let sandbox = Sandbox::new();
    for world in [sandbox.clone(), Sandbox::new().with_program_reader()] {
        let source = world.repo("grafted");
        history(&source);
        let [last, middle, first] =
            ["HEAD", "HEAD~", "HEAD~2"].map(|it| source.git(&["rev-parse", it]));
        source.write(
            ".git/info/grafts",
            format!("# skip one\n{last} {first}\r\n{middle}\n"),
        );
        let repo = source.open();
        let parents = |id: &str| repo.commit(repo.resolve(id).unwrap()).unwrap().parents;
        assert_eq!(parents(&last), [repo.resolve(&first).unwrap()]);
        assert_eq!(parents(&middle), []);
        assert!(!repo.can_be_indexed());
    }
}

#[test]
fn whatever_a_treeless_clone_lacks_is_offered_to_be_fetched() {
    let source = Sandbox::new().repo("source");
    history(&source);
    let clone = source.clone_as("treeless", &["--filter=tree:0"]);
    let repo = clone.open();
    let [head, old] = ["HEAD", "HEAD~2"].map(|it| repo.resolve(it).unwrap());
    let mut walk = repo.path_history("docs/guide.md".into());
    for error in [
        repo.files_at(old).err(),
        repo.blob_at(old, b"src/a.py").err(),
        repo.changed_files(Sides::Commits(Some(old), head)).err(),
        repo.files_holding(old, "x", &["src/a.py".into()]).err(),
        walk.last_touch(head, &Default::default()).err(),
    ] {
        let error = error.unwrap();
        assert_eq!(error.kind, ErrorKind::MissingObject, "{error}");
        assert!(error.hints[0].contains("--fetch"), "{error:?}");
    }
}
