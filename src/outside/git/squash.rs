//! Whether branches' work reached another branch in new commits: squashed, rebased or picked.
//!
//! The usual ways to ask (`merge-tree`, or `cherry` on a commit made for the purpose) write
//! objects, and read the whole history again for each branch. Here one pass finds the commits
//! that touch a key file of any branch, and only those are compared.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::{BString, ByteSlice};

use super::{FileDiff, FileMode, FileSide, Oid, Repo, Sides};
use crate::base::error::Result;
use crate::base::redact::is_secret_file;

/// A larger file, like a secret one, must have landed byte for byte.
const LARGEST_COMPARED: u64 = 8 << 20;

/// A branch's own commits, and what they changed.
pub struct SideBranch {
    tip: Oid,
    pub commits: usize,
    /// Where it last left the target; none for an unrelated history.
    base: Option<Oid>,
    whole: Vec<FileDiff>,
    last_commit: Vec<FileDiff>,
    /// A merge can hold changes that no other commit has.
    has_merges: bool,
}

/// A file's content before and after a change.
#[derive(Clone, Copy)]
struct Edit {
    old: Option<Oid>,
    new: Option<Oid>,
}

impl Edit {
    fn of(file: &FileDiff) -> Self {
        let id = |side: &Option<FileSide>| side.as_ref().and_then(|side| side.id);
        Self {
            old: id(&file.old),
            new: id(&file.new),
        }
    }
}

/// The commits of the target that touched the branches' key files, newest first.
#[derive(Default)]
pub struct Landings {
    targets: Vec<Oid>,
    touches: HashMap<BString, Vec<Touch>>,
}

struct Touch {
    commit: Oid,
    new: Option<Oid>,
    /// In bytes. The same edit makes the same growth wherever in the file it lands.
    growth: Option<i64>,
}

impl Repo {
    /// `outside` holds the commits, of this branch and any others, that the target lacks.
    pub fn side_branch(&self, tip: Oid, outside: &HashSet<Oid>) -> Result<SideBranch> {
        let (mut own, mut bases) = (Vec::new(), Vec::new());
        let (mut seen, mut pending) = (HashSet::from([tip]), vec![tip]);
        while let Some(id) = pending.pop() {
            let commit = self.unmapped_commit(id)?;
            if outside.contains(&id) {
                pending.extend(
                    commit
                        .parents
                        .iter()
                        .rev()
                        .filter(|&&parent| seen.insert(parent)),
                );
                own.push((id, commit.parents));
            } else {
                bases.push(id);
            }
        }
        let base = match bases[..] {
            [] => None,
            [only] => Some(only),
            // The target was merged into it along the way.
            _ => {
                let newest = self
                    .git(["merge-base", &tip.to_string()])?
                    .args(bases.iter().map(Oid::to_string));
                Some(Oid::from_output(&newest.run()?)?)
            }
        };
        let changes = |from, to| {
            base.map_or(Ok(Vec::new()), |_| {
                self.changed_files(Sides::Commits(from, to))
            })
        };
        let whole = changes(base, tip)?;
        let last_commit = match own.iter().find(|(_, parents)| parents.len() == 1) {
            Some((id, parents)) if own.len() > 1 => changes(parents.first().copied(), *id)?,
            _ => Vec::new(),
        };
        Ok(SideBranch {
            tip,
            commits: own.len(),
            base,
            whole,
            last_commit,
            has_merges: own.iter().any(|(_, parents)| parents.len() > 1),
        })
    }

    pub fn landings(&self, targets: &[Oid], branches: &[SideBranch]) -> Result<Landings> {
        let mut landings = Landings {
            targets: targets.to_vec(),
            ..Landings::default()
        };
        let changes = branches
            .iter()
            .flat_map(|branch| [&branch.whole, &branch.last_commit]);
        let keys: BTreeSet<_> = changes
            .filter_map(|files| Some(files.first()?.path()))
            .collect();
        if keys.is_empty() {
            return Ok(landings);
        }
        let bases: BTreeSet<_> = branches.iter().filter_map(|branch| branch.base).collect();
        let oldest = self
            .git(["merge-base", "--octopus"])?
            .args(bases.iter().map(Oid::to_string))
            .run_or_no()?;
        let log = self
            .git([
                "log",
                "-z",
                "--format=%H",
                "--raw",
                "--no-abbrev",
                "--no-renames",
                "--no-merges",
                "--full-history",
            ])?
            .args(targets.iter().map(Oid::to_string))
            .args(oldest.map(|id| format!("^{}", id.trim().as_bstr())))
            .paths(keys)
            .run()?;

        let mut fields = log
            .split_str("\0")
            .map(|field| field.trim_start_with(|mark| mark == '\n'));
        let mut commit = None;
        while let Some(field) = fields.next() {
            // `:MODE MODE OLD NEW STATUS`, and then the path.
            let Some(change) = field.strip_prefix(b":") else {
                commit = Oid::from_hex(field);
                continue;
            };
            let mut ids = change
                .split_str(" ")
                .skip(2)
                .map(|id| Oid::from_hex(id).filter(|id| !id.is_zero()));
            let edit = Edit {
                old: ids.next().flatten(),
                new: ids.next().flatten(),
            };
            if let (Some(commit), Some(path)) = (commit, fields.next()) {
                let touch = Touch {
                    commit,
                    new: edit.new,
                    growth: self.growth(edit).ok(),
                };
                landings.touches.entry(path.into()).or_default().push(touch);
            }
        }
        Ok(landings)
    }

    pub fn has_landed(&self, branch: &SideBranch, landings: &Landings) -> Result<bool> {
        if branch.whole.is_empty() {
            return Ok(false);
        }
        for &target in &landings.targets {
            if self.holds(target, &branch.whole)? {
                return Ok(true);
            }
        }
        if self.twin(branch, &branch.whole, landings)?.is_some() {
            return Ok(true);
        }
        // Its last commit was picked; were all the others, by then?
        let Some(twin) = self.twin(branch, &branch.last_commit, landings)? else {
            return Ok(false);
        };
        let unpicked = self.git([
            "rev-list",
            "--cherry-pick",
            "--right-only",
            "--no-merges",
            "-1",
        ])?;
        Ok(self.holds(twin, &branch.whole)?
            || !branch.has_merges
                && unpicked
                    .arg(format!("{twin}...{}", branch.tip))
                    .arg("--")
                    .run()?
                    .is_empty())
    }

    /// Whether a commit has every file just as the changes left it.
    fn holds(&self, commit: Oid, changes: &[FileDiff]) -> Result<bool> {
        for file in changes {
            if self.id_at(commit, file)? != Edit::of(file).new || !self.has_mode(commit, file)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A commit of the target that made these changes after the branch left it.
    fn twin(
        &self,
        branch: &SideBranch,
        changes: &[FileDiff],
        landings: &Landings,
    ) -> Result<Option<Oid>> {
        let Some(key) = changes.first() else {
            return Ok(None);
        };
        let (new, growth) = (Edit::of(key).new, self.growth(Edit::of(key)).ok());
        let touches = landings.touches.get(key.path()).into_iter().flatten();
        let mut likely: Vec<_> = touches
            .filter(|touch| {
                touch.new == new || touch.growth.zip(growth).is_none_or(|(a, b)| a == b)
            })
            .collect();
        // These need no content, which a partial clone may lack.
        likely.sort_by_key(|touch| touch.new != new);
        for touch in likely {
            if self.makes(touch.commit, changes)?
                && !self.only_in(&[touch.commit], &[branch.tip])?.is_empty()
            {
                return Ok(Some(touch.commit));
            }
        }
        Ok(None)
    }

    fn makes(&self, commit: Oid, changes: &[FileDiff]) -> Result<bool> {
        let Some(&parent) = self.unmapped_commit(commit)?.parents.first() else {
            return Ok(false);
        };
        let mut unlike = Vec::new();
        for file in changes {
            let made = Edit {
                old: self.id_at(parent, file)?,
                new: self.id_at(commit, file)?,
            };
            match made.new {
                _ if !self.has_mode(commit, file)? => return Ok(false),
                new if new == Edit::of(file).new => {}
                new if new == made.old => return Ok(false),
                _ => unlike.push((file, made)),
            }
        }
        // The target had changed these files elsewhere, so only the edits can be the same.
        for (file, made) in unlike {
            let wanted = Edit::of(file);
            let is_submodule = file
                .new
                .as_ref()
                .is_some_and(|side| side.mode == Some(FileMode::Submodule));
            if is_submodule || self.growth(wanted)? != self.growth(made)? {
                return Ok(false);
            }
            if is_secret_file(file.path()) || self.size(wanted.new)? > LARGEST_COMPARED {
                return Ok(false);
            }
            let lines = self.lines_gained(wanted)?;
            if lines.is_empty() || lines != self.lines_gained(made)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a commit has the mode that the change gave the file, if it gave it one.
    fn has_mode(&self, commit: Oid, file: &FileDiff) -> Result<bool> {
        let mode = |side: &Option<FileSide>| side.as_ref().and_then(|side| side.mode);
        let found = self.entry_at(commit, file.path())?.map(|entry| entry.mode);
        Ok(mode(&file.old) == mode(&file.new) || found == mode(&file.new))
    }

    fn id_at(&self, commit: Oid, file: &FileDiff) -> Result<Option<Oid>> {
        Ok(self.entry_at(commit, file.path())?.map(|entry| entry.id))
    }

    fn size(&self, blob: Option<Oid>) -> Result<u64> {
        blob.map_or(Ok(0), |id| self.blob_size(id))
    }

    fn growth(&self, edit: Edit) -> Result<i64> {
        Ok(self
            .size(edit.new)?
            .wrapping_sub(self.size(edit.old)?)
            .cast_signed())
    }

    /// How many more, or fewer, there are of each line: a diff without positions.
    fn lines_gained(&self, edit: Edit) -> Result<HashMap<BString, isize>> {
        let content = |blob: Option<Oid>| blob.map_or(Ok(Vec::new()), |id| self.blob(id));
        let (old, new) = (content(edit.old)?, content(edit.new)?);
        let mut gained = HashMap::new();
        for (lines, step) in [(old.lines(), -1), (new.lines(), 1)] {
            lines.for_each(|line| *gained.entry(line).or_insert(0) += step);
        }
        let changed = gained.into_iter().filter(|&(_, count)| count != 0);
        Ok(changed.map(|(line, count)| (line.into(), count)).collect())
    }
}
