//! The clone as a repository: what it inherits from the user's, and what a check may do to it.

use super::tests::{one_commit, outputs, runs, shell};
use crate::testing::snapshot;

#[test]
fn whatever_a_check_does_to_the_repository_is_undone() {
    let repo = one_commit();
    repo.git(&["tag", "v1"]);
    let vandal = "git for-each-ref --format='%(refname)'; git config a.b; git status --short; cat a.txt; ls .git | grep _HEAD; \
        { git tag -d v1; git tag mine; git config a.b c; echo z >b.txt; git stash; git switch -c topic; \
        git update-index --skip-worktree a.txt; echo z >a.txt; echo '* -text' >.git/info/attributes; \
        git rev-parse HEAD >.git/MERGE_HEAD; rm .git/objects/info/alternates; } >/dev/null 2>&1; true";
    let ran = runs(&repo, shell(vandal), &[("HEAD", true); 3]);
    assert_eq!(outputs(&ran), ["refs/heads/main\nrefs/tags/v1\na"; 3]);
}

#[test]
fn the_repositorys_filters_run_with_their_keys() {
    let repo = one_commit();
    repo.write(".git/git-crypt/keys/default", "n-za-m");
    let cipher = r#"tr a-z "$(cat "$(git rev-parse --git-dir)/git-crypt/keys/default")""#;
    repo.git(&["config", "filter.git-crypt.clean", cipher]);
    repo.git(&["config", "filter.git-crypt.smudge", cipher]);
    repo.write(".gitattributes", "secret filter=git-crypt\n")
        .write("secret", "plain\n")
        .commit("Encrypt");
    let ran = runs(
        &repo,
        shell("git show HEAD:secret; cat secret; git status --short"),
        &[("HEAD", true)],
    );
    assert_eq!(outputs(&ran), ["cynva\nplain"]);
}

#[test]
fn setup_can_fetch_a_submodule_by_its_relative_address_and_nothing_can_push() {
    let upstream = one_commit();
    let library = upstream.sandbox.repo("library");
    library.write("v", "one\n").commit("One");
    upstream.git(&["submodule", "add", "-q", "../library", "lib"]);
    upstream.commit("Add the library");
    library.write("v", "two\n").commit("Two");
    upstream.git(&["submodule", "update", "-q", "--remote"]);
    upstream.commit("Update the library");
    let repo = upstream.clone_as("mine", &[]);
    let before = [&upstream, &repo].map(|repo| snapshot(&repo.path));

    let mut recipe =
        shell("cat lib/v; git push -q origin HEAD:refs/heads/new 2>/dev/null || echo refused");
    recipe.setup = Some("git submodule update --init".to_owned());
    let ran = runs(&repo, recipe, &[("HEAD~", true), ("HEAD", true)]);
    assert_eq!(outputs(&ran), ["one\nrefused", "two\nrefused"]);
    assert!(before == [&upstream, &repo].map(|repo| snapshot(&repo.path)));
}
