//! Random messes in a pushed clone: a verdict of none is true, and an archive loses nothing.

use std::collections::BTreeSet;

use super::archives::{contents, round_trip};
use super::*;
use crate::jobs::seance::report::Risk;

const MESSES: u64 = 24;

/// Whatever anybody made holds this word. Litter and what tools make do not.
const WORK: &str = "handiwork";

type Step = fn(&TestRepo, &str);

/// Each is given a word that no other step has.
const HARMLESS: [Step; 8] = [
    |repo, _| _ = repo.write("node_modules/x/index.js", "made"),
    |repo, _| _ = repo.write("src/__pycache__/app.pyc", "made"),
    |repo, _| _ = repo.write("src/.DS_Store", "litter"),
    |repo, _| drop(repo.git(&["gc", "-q"])),
    |repo, word| drop(repo.git(&["checkout", "-qb", word])),
    |repo, _| drop(repo.git(&["push", "-q", "--all"])),
    |repo, _| drop(repo.git(&["push", "-q", "--mirror", "../up.git"])),
    |repo, word| {
        repo.write(word, word).commit(word);
        repo.git(&["push", "-q", "origin", &format!("HEAD:refs/heads/{word}")]);
    },
];

const RISKY: [Step; 14] = [
    |repo, word| drop(repo.write(word, word).commit(word)),
    |repo, word| _ = repo.write(format!("src/{word}.py"), word),
    |repo, word| _ = repo.write("src/app.py", word),
    |repo, word| _ = repo.write(format!("build/{word}/data"), word),
    |repo, word| _ = repo.write(format!("{word}.db"), word),
    |repo, word| drop(repo.write("src/web.py", word).git(&["stash", "-q"])),
    |repo, word| drop(repo.git(&["tag", "-am", word, word])),
    |repo, word| drop(repo.git(&["notes", "append", "-m", word])),
    |repo, word| {
        let commit = repo.git(&["commit-tree", "-m", word, "-p", "HEAD", "HEAD^{tree}"]);
        repo.git(&["update-ref", &format!("refs/wip/{word}"), &commit]);
    },
    |repo, word| _ = repo.write(format!(".git/{word}"), word),
    |repo, word| _ = repo.write(".git/hooks/post-rewrite", word),
    |repo, word| _ = repo.write(format!(".git/lfs/objects/aa/bb/{word}"), word),
    |repo, word| {
        let inner = repo.sandbox.repo(&format!("clone/node_modules/{word}"));
        inner.write(word, word).commit(word);
    },
    |repo, word| {
        repo.git(&["update-index", "--assume-unchanged", "src/store.py"]);
        repo.write("src/store.py", word);
    },
];

/// Every object that a ref or a stash reaches.
fn objects(repo: &TestRepo) -> BTreeSet<String> {
    let stashes = repo.git(&["rev-list", "--ignore-missing", "-g", "refs/stash", "--"]);
    let mut args = vec!["rev-list", "--objects", "--no-object-names", "--all"];
    args.extend(stashes.lines());
    repo.git(&args).lines().map(str::to_owned).collect()
}

#[test]
fn a_verdict_of_none_is_true_and_an_archive_loses_nothing() {
    let mut safe = 0;
    for seed in 0..MESSES {
        let origin = project(&Sandbox::new(), "origin", "2020-01-01");
        origin.write("package.json", "{}").commit("Add a manifest");
        let remote = origin.clone_as("up.git", &["--bare"]);
        let repo = remote.clone_as("clone", &[]);
        repo.write(".git/info/exclude", "*.pyc\n");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut steps: Vec<_> = (0..4)
            .map(|_| HARMLESS[random.usize(..HARMLESS.len())])
            .collect();
        // Every risky step is met alone at least once, where no other can raise the alarm for it.
        steps.extend(RISKY.get(seed as usize));
        let more = if seed as usize >= RISKY.len() {
            random.usize(..2) * 3
        } else {
            0
        };
        steps.extend((0..more).map(|_| RISKY[random.usize(..RISKY.len())]));
        random.shuffle(&mut steps);
        for (number, step) in steps.iter().enumerate() {
            step(&repo, &format!("{WORK}{number}"));
        }

        let (mut files, reached) = (contents(&repo.path), objects(&repo));
        files.retain(|_, (_, content)| content != b"made");
        if stone(&repo).risk == Risk::None {
            safe += 1;
            let fresh = remote.clone_as("fresh", &["--mirror"]);
            let held = objects(&fresh);
            assert!(reached.is_subset(&held), "seed {seed}");
            let is_work = |content: &[u8]| content.starts_with(WORK.as_bytes());
            let work = files
                .iter()
                .filter(|(name, it)| is_work(&it.1) && !name.ends_with("_EDITMSG"));
            for (name, _) in work {
                assert!(
                    held.contains(&repo.git(&["hash-object", name])),
                    "seed {seed}: {name}"
                );
            }
        }
        let (_, back) = round_trip(&repo, &["clone", "up.git", "origin"]);
        assert_eq!(contents(&back.path), files, "seed {seed}");
        assert_eq!(objects(&back), reached, "seed {seed}");
    }
    assert!((4..MESSES - 8).contains(&safe), "{safe} were safe");
}
