//! Walks a path's history in this process. git compares whole trees at each commit; looking up
//! one name takes half as long, and stops as soon as the answer is known.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::{FileMode, Oid, Repo, Touch};
use crate::base::context::Cancel;
use crate::base::error::Result;

/// After this many commits, a line is old enough for the whole history to be worth listing.
const LONG_WALK: usize = 4000;

type Found = Option<(FileMode, Oid)>;

#[derive(Default)]
pub(super) struct PathWalk {
    /// The last touch behind the commits that were asked about, and behind one in sixteen of
    /// those that were passed, at which a walk from another branch can stop.
    touched_by: HashMap<Oid, Option<Oid>>,
    /// For each part of the path, the folder in which it was last looked up, and what was there.
    lookups: Vec<Option<(Oid, Found)>>,
    passed: usize,
}

struct Visit {
    commit: Oid,
    parents: Vec<Oid>,
    found: Found,
}

impl PathWalk {
    /// As `git log --parents --remove-empty -1 AT -- PATH`.
    pub fn last_touch(
        &mut self,
        repo: &Repo,
        path: &[u8],
        at: Oid,
        cancel: &Cancel,
    ) -> Result<Option<Touch>> {
        let Some(commit) = self.toucher(repo, path, at, cancel)? else {
            return Ok(None);
        };
        let (own, mut earlier) = (self.visit(repo, path, commit)?, Vec::new());
        for parent in own.parents {
            if self.visit(repo, path, parent)?.found.is_some() {
                let touch = self.toucher(repo, path, parent, cancel)?;
                earlier.extend(touch.filter(|touch| !earlier.contains(touch)));
            }
        }
        Ok(Some(Touch {
            commit,
            seconds: repo.unmapped_commit(commit)?.committer.date.seconds(),
            blob: own
                .found
                .filter(|(mode, _)| mode.is_file())
                .map(|(_, id)| id),
            earlier,
        }))
    }

    /// Follows the first parent that has the same at the path, until none does.
    fn toucher(
        &mut self,
        repo: &Repo,
        path: &[u8],
        at: Oid,
        cancel: &Cancel,
    ) -> Result<Option<Oid>> {
        let (mut here, mut landmarks) = (self.visit(repo, path, at)?, vec![at]);
        let toucher = 'walk: loop {
            if let Some(&known) = self.touched_by.get(&here.commit) {
                break known;
            }
            cancel.check()?;
            self.passed += 1;
            if self.passed == LONG_WALK {
                repo.list_commits_ahead()?;
            }
            landmarks.extend(Some(here.commit).filter(|id| id.as_bytes()[0] < 16));
            for &parent in &here.parents {
                let parent = self.visit(repo, path, parent)?;
                if parent.found == here.found {
                    here = parent;
                    continue 'walk;
                }
            }
            break (here.found.is_some() || !here.parents.is_empty()).then_some(here.commit);
        };
        let landmarks = landmarks.into_iter().chain(toucher);
        self.touched_by.extend(landmarks.map(|id| (id, toucher)));
        Ok(toucher)
    }

    fn visit(&mut self, repo: &Repo, path: &[u8], commit: Oid) -> Result<Visit> {
        let (tree, parents) = repo.tree_and_parents(commit)?;
        let mut found = Some((FileMode::Folder, tree));
        for (depth, name) in path.split_str("/").filter(|it| !it.is_empty()).enumerate() {
            let Some((FileMode::Folder, folder)) = found else {
                found = None;
                break;
            };
            self.lookups.resize(self.lookups.len().max(depth + 1), None);
            found = match self.lookups[depth] {
                Some((last, there)) if last == folder => there,
                _ => repo.tree_child(folder, name)?,
            };
            self.lookups[depth] = Some((folder, found));
        }
        Ok(Visit {
            commit,
            parents,
            found,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    /// Commits with any parents, in which `a/b` comes and goes as a file or a program.
    fn tangle(rng: &mut fastrand::Rng) -> String {
        let mut stream = String::new();
        for mark in 1..=30 {
            stream +=
                &format!("reset refs/heads/b{mark}\ncommit refs/heads/b{mark}\nmark :{mark}\n");
            stream +=
                &format!("committer S (synthetic) <s@example.invalid> {mark} +0000\ndata 0\n");
            if mark > 1 {
                let (first, second) = (rng.usize(1.max(mark.max(4) - 3)..mark), rng.usize(1..mark));
                stream += &format!("from :{first}\n");
                if second != first && rng.bool() {
                    stream += &format!("merge :{second}\n");
                }
            }
            let content = rng.u8(..3);
            stream += &match rng.u8(..10) {
                0 => "D a\n".to_owned(),
                1 => format!("M 755 inline a/b\ndata 1\n{content}\n"),
                2..6 => format!("M 644 inline a/b\ndata 1\n{content}\n"),
                _ => format!("M 644 inline a/x b\ndata 1\n{content}\n"),
            };
        }
        stream
    }

    #[test]
    fn from_every_commit_it_finds_the_touch_that_git_does() {
        let mut rng = fastrand::Rng::with_seed(1031);
        for _ in 0..4 {
            let source = Sandbox::new().repo("repo");
            let repo = source.open();
            repo.git(["fast-import"])
                .unwrap()
                .input(tangle(&mut rng))
                .run()
                .unwrap();
            let env = source
                .sandbox
                .with_program_reader()
                .context(&source.path)
                .0
                .env;
            let (repo, cancel) = (source.open(), Cancel::default());
            let mut walk = PathWalk::default();
            for at in source.git(&["rev-list", "--all"]).lines() {
                let (at, by_git) = (repo.resolve(at).unwrap(), Repo::current(&env).unwrap());
                assert_eq!(
                    walk.last_touch(&repo, b"a/b", at, &cancel).unwrap(),
                    by_git
                        .path_history("a/b".into())
                        .last_touch(at, &cancel)
                        .unwrap(),
                );
            }
        }
    }
}
