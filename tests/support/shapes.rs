//! One history in every shape that a repository can have.

use std::path::PathBuf;

use super::{Sandbox, TestRepo};

pub struct Shaped {
    pub name: &'static str,
    pub repo: TestRepo,
    /// Where the user stands.
    pub cwd: PathBuf,
}

/// Settings that change what git prints, and programs that reading must never run.
const NOISE: [(&str, &str); 19] = [
    ("color.ui", "always"),
    ("color.diff", "always"),
    ("core.abbrev", "5"),
    ("diff.noprefix", "true"),
    ("diff.mnemonicPrefix", "true"),
    ("diff.suppressBlankEmpty", "true"),
    ("format.pretty", "oneline"),
    ("log.showSignature", "true"),
    ("log.decorate", "full"),
    ("i18n.logOutputEncoding", "UTF-16"),
    ("blame.ignoreRevsFile", "no-such-file"),
    ("status.showUntrackedFiles", "no"),
    ("core.fsmonitor", TRIPWIRE),
    ("core.pager", TRIPWIRE),
    ("diff.external", TRIPWIRE),
    ("diff.noisy.textconv", TRIPWIRE),
    ("filter.noisy.clean", TRIPWIRE),
    ("filter.noisy.smudge", TRIPWIRE),
    ("filter.noisy.required", "true"),
];

/// Leaves a file that a snapshot of the repository will notice.
const TRIPWIRE: &str = "touch tripwire #";

/// `build` commits a history on `main` that has a folder `src` and at least three commits.
/// The sparse shapes check out `src` and the top; the shallow one has the last two commits.
pub fn shapes_of(sandbox: &Sandbox, build: impl Fn(&TestRepo)) -> Vec<Shaped> {
    let built = |name, options: &[&str]| {
        let repo = sandbox.repo_with(name, options);
        build(&repo);
        repo
    };
    let plain = built("plain", &[]);
    let cloned = |name, commands: &[&[&str]]| {
        let repo = plain.clone_as(name, &[]);
        for command in commands {
            repo.git(command);
        }
        repo
    };
    // The oldest git has no cones by default, and ignores `index.sparse`.
    let sparse = |name, is_index_sparse| {
        let steps: [&[&str]; 3] = [
            &["sparse-checkout", "init", "--cone"],
            &["config", "--worktree", "index.sparse", is_index_sparse],
            &["sparse-checkout", "set", "src"],
        ];
        cloned(name, &steps)
    };
    let at = |path| TestRepo::at(sandbox, sandbox.path(path));

    cloned(
        "worktree-owner",
        &[&["worktree", "add", "-q", "../linked-worktree"]],
    );
    let outer = sandbox.repo("superproject");
    outer.git(&[
        "submodule",
        "add",
        "-q",
        plain.path.to_str().unwrap(),
        "submodule",
    ]);
    let noisy = cloned("noisy-config", &[]);
    noisy.write(".git/info/attributes", "* filter=noisy diff=noisy\n");
    for (key, value) in NOISE {
        noisy.git(&["config", key, value]);
    }

    let mut shapes = vec![
        ("bare", plain.clone_as("bare.git", &["--bare"])),
        ("linked-worktree", at("linked-worktree")),
        ("submodule", at("superproject/submodule")),
        ("sha256", built("sha256", &["--object-format=sha256"])),
        (
            "split-index",
            cloned("split-index", &[&["update-index", "--split-index"]]),
        ),
        ("sparse", sparse("sparse", "false")),
        ("sparse-index", sparse("sparse-index", "true")),
        ("shallow", plain.clone_as("shallow", &["--depth=2"])),
        (
            "blobless",
            plain.clone_as("blobless", &["--filter=blob:none"]),
        ),
        (
            "detached",
            cloned("detached", &[&["checkout", "-q", "--detach"]]),
        ),
        ("noisy-config", noisy),
        ("subdirectory", cloned("subdirectory", &[])),
    ];
    // Before 2.45 git has no reftables, and so neither have its users.
    if plain
        .try_git(&["init", "-q", "--ref-format=reftable", "../reftable-probe"])
        .status
        .success()
    {
        shapes.push(("reftable", built("reftable", &["--ref-format=reftable"])));
    }
    shapes.insert(0, ("plain", plain));
    let shaped = shapes.into_iter().map(|(name, repo)| {
        let cwd = if name == "subdirectory" {
            repo.path.join("src")
        } else {
            repo.path.clone()
        };
        Shaped { name, repo, cwd }
    });
    shaped.collect()
}
