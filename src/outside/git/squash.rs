//! Whether branches' work reached another branch in new commits: squashed, rebased or picked.
//!
//! The usual ways to ask (`merge-tree`, or `cherry` on a commit made for the purpose) write
//! objects, and read the whole history again for each branch. Here one pass finds the commits
//! that touch a key file of any branch, and only those are compared.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::sync::OnceLock;

use bstr::{BString, ByteSlice};
use git2::MergeFileInput;
use rayon::prelude::*;

use super::side_branches::SideBranch;
use super::{FileDiff, FileMode, FileSide, Oid, Repo};
use crate::base::context::Cancel;
use crate::base::error::Result;
use crate::base::redact::is_secret_file;

/// A larger file, like a secret one, must have landed byte for byte.
const LARGEST_COMPARED: u64 = 8 << 20;
/// More would overflow a command line on Windows, and git tries every path on every file.
const MOST_ARGUMENTS: usize = 200;

/// How a branch stands to its targets.
pub struct BranchStanding {
    /// Its commits that they lack.
    pub ahead: usize,
    pub has_landed: Result<bool>,
}

/// A branch, with the first file of its whole change and of its last commit. Only these are kept:
/// the whole changes of a stack of branches grow as its square.
struct KeyedBranch {
    side: SideBranch,
    /// Where it last left the targets; none if nothing of it can have landed.
    base: Option<Oid>,
    keys: [Option<FileDiff>; 2],
}

/// A file's content before and after a change.
#[derive(Clone, Copy)]
struct BlobPair {
    old: Option<Oid>,
    new: Option<Oid>,
}

impl BlobPair {
    fn of(file: &FileDiff) -> Self {
        let id = |side: &Option<FileSide>| side.as_ref().and_then(|side| side.id);
        Self {
            old: id(&file.old),
            new: id(&file.new),
        }
    }
}

/// What the targets' commits did to each key file, newest first.
type KeyChanges = HashMap<BString, Vec<KeyChange>>;

struct KeyChange {
    commit: Oid,
    blobs: BlobPair,
    /// In bytes. The same edit makes the same growth wherever in the file it lands.
    growth: Option<i64>,
    line_sum: OnceLock<Option<u64>>,
}

impl Repo {
    /// One for each tip, in order.
    pub fn standings(
        &self,
        tips: &[Oid],
        targets: &[Oid],
        cancel: &Cancel,
    ) -> Result<Vec<BranchStanding>> {
        let sides = self.side_branches(tips, targets)?.into_par_iter();
        let keyed = sides.map(|side| cancel.check().and_then(|()| self.keyed(side, targets)));
        let branches: Vec<_> = keyed.collect::<Result<_>>()?;
        let changes = self.key_changes(targets, &branches)?;
        let standing = |branch: &KeyedBranch| {
            cancel.check().map(|()| BranchStanding {
                ahead: branch.side.commits,
                has_landed: self.has_landed(branch, targets, &changes),
            })
        };
        branches.par_iter().map(standing).collect()
    }

    fn keyed(&self, side: SideBranch, targets: &[Oid]) -> Result<KeyedBranch> {
        let base = match side.bases[..] {
            // Nothing can have landed where nothing has happened since.
            _ if side.commits == 0 || targets.iter().all(|it| side.bases.contains(it)) => None,
            [] => None,
            [only] => Some(only),
            // The target was merged into it along the way.
            _ => {
                let newest = self.git(["merge-base", &side.tip.to_string()])?;
                let newest = newest.args(side.bases.iter().map(Oid::to_string));
                Some(Oid::from_output(&newest.run()?)?)
            }
        };
        let mut keys = [None, None];
        if base.is_some() {
            keys[0] = self.files_changed_by(base, side.tip)?.into_iter().next();
            keys[1] = self.last_change(&side)?.into_iter().next();
        }
        Ok(KeyedBranch { side, base, keys })
    }

    /// Empty where that is its whole change.
    fn last_change(&self, side: &SideBranch) -> Result<Vec<FileDiff>> {
        match side.last_step.filter(|_| side.commits > 1) {
            Some((parent, commit)) => self.files_changed_by(Some(parent), commit),
            None => Ok(Vec::new()),
        }
    }

    /// A commit that all of these descend from, if there is one.
    fn common_ancestor(&self, commits: BTreeSet<Oid>) -> Result<Option<Oid>> {
        let dated = |id| Ok((Reverse(self.unmapped_commit(id)?.committer.date), id));
        let mut commits: Vec<_> = commits.into_iter().map(dated).collect::<Result<_>>()?;
        // git takes them in turn, so from the newest down each step is a short one.
        commits.sort();
        let mut oldest = commits.first().map(|it| it.1);
        for more in commits.get(1..).unwrap_or_default().chunks(MOST_ARGUMENTS) {
            let Some(so_far) = oldest else { break };
            let git = self.git(["merge-base", "--octopus", &so_far.to_string()])?;
            let found = git
                .args(more.iter().map(|it| it.1.to_string()))
                .run_or_no()?;
            oldest = found.map(|id| Oid::from_output(&id)).transpose()?;
        }
        Ok(oldest)
    }

    fn key_changes(&self, targets: &[Oid], branches: &[KeyedBranch]) -> Result<KeyChanges> {
        let keys = branches.iter().flat_map(|it| it.keys.iter().flatten());
        let mut changes: KeyChanges = keys.map(|it| (it.path().into(), Vec::new())).collect();
        if changes.is_empty() {
            return Ok(changes);
        }
        let oldest = self.common_ancestor(branches.iter().filter_map(|it| it.base).collect())?;
        let options = "-z --format=%H --raw --no-abbrev --no-renames --no-merges --full-history";
        let log = (self.git(["log"])?.args(options.split(' ')))
            .args(targets.iter().map(Oid::to_string))
            .args(oldest.map(|id| format!("^{id}")))
            .paths(changes.keys().filter(|_| changes.len() <= MOST_ARGUMENTS))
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
            let blobs = BlobPair {
                old: ids.next().flatten(),
                new: ids.next().flatten(),
            };
            let known = fields.next().and_then(|it| changes.get_mut(it.as_bstr()));
            if let (Some(commit), Some(known)) = (commit, known) {
                known.push(KeyChange {
                    commit,
                    blobs,
                    growth: self.growth(blobs).ok(),
                    line_sum: OnceLock::new(),
                });
            }
        }
        Ok(changes)
    }

    fn has_landed(
        &self,
        branch: &KeyedBranch,
        targets: &[Oid],
        changes: &KeyChanges,
    ) -> Result<bool> {
        let (tip, Some(key)) = (branch.side.tip, &branch.keys[0]) else {
            return Ok(false);
        };
        let is_in_a_target = |files: &[FileDiff]| {
            let mut answers = targets.iter().map(|&target| self.holds(target, files));
            answers
                .find(|it| !matches!(it, Ok(false)))
                .unwrap_or(Ok(false))
        };
        let likely = |key: &FileDiff| self.likely_twins(key, changes);
        let [of_all, of_last] =
            (branch.keys.each_ref()).map(|it| it.as_ref().map(likely).unwrap_or_default());
        if of_all.is_empty() && of_last.is_empty() && !is_in_a_target(std::slice::from_ref(key))? {
            return Ok(false);
        }
        let whole = self.files_changed_by(branch.base, tip)?;
        if is_in_a_target(&whole)? || self.twin(tip, &whole, &of_all)?.is_some() {
            return Ok(true);
        }
        // Its last commit was picked; were all the others, by then?
        let Some(twin) = self.twin(tip, &self.last_change(&branch.side)?, &of_last)? else {
            return Ok(false);
        };
        let options = ["--cherry-pick", "--right-only", "--no-merges", "-1"];
        let unpicked = (self.git(["rev-list"])?.args(options)).arg(format!("{twin}...{tip}"));
        Ok(self.holds(twin, &whole)?
            || !branch.side.has_merges && unpicked.arg("--").run()?.is_empty())
    }

    /// Whether a commit has every file just as the changes left it.
    fn holds(&self, commit: Oid, changes: &[FileDiff]) -> Result<bool> {
        for file in changes {
            if self.id_at(commit, file)? != BlobPair::of(file).new
                || !self.has_mode(commit, file)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The commits that may have made the same change to this file.
    fn likely_twins(&self, key: &FileDiff, changes: &KeyChanges) -> Vec<Oid> {
        let wanted = BlobPair::of(key);
        let (growth, own_sum) = (self.growth(wanted).ok(), OnceLock::new());
        let sum = |blobs| self.line_sum(key, blobs).ok().flatten();
        let is_alike = |it: &KeyChange| {
            it.growth.zip(growth).is_none_or(|(a, b)| {
                a == b
                    && it.line_sum.get_or_init(|| sum(it.blobs))
                        == own_sum.get_or_init(|| sum(wanted))
            })
        };
        let all = changes.get(key.path()).into_iter().flatten();
        let all = all.filter(|it| it.blobs.new == wanted.new || is_alike(it));
        // These come first because they need no content, which a partial clone may lack.
        let (same, alike): (Vec<_>, Vec<_>) = all.partition(|it| it.blobs.new == wanted.new);
        same.into_iter().chain(alike).map(|it| it.commit).collect()
    }

    /// The one among these that made the changes, after the branch left the target.
    fn twin(&self, tip: Oid, changes: &[FileDiff], likely: &[Oid]) -> Result<Option<Oid>> {
        for &commit in likely {
            if self.makes(commit, changes)? && !self.only_in(&[commit], &[tip])?.is_empty() {
                return Ok(Some(commit));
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
            let made = BlobPair {
                old: self.id_at(parent, file)?,
                new: self.id_at(commit, file)?,
            };
            match made.new {
                _ if !self.has_mode(commit, file)? => return Ok(false),
                new if new == BlobPair::of(file).new => {}
                new if new == made.old => return Ok(false),
                _ => unlike.push((file, made)),
            }
        }
        // The target had changed these files elsewhere, so only the edits can be the same.
        for (file, made) in unlike {
            let wanted = BlobPair::of(file);
            let is_submodule = file
                .new
                .as_ref()
                .is_some_and(|side| side.mode == Some(FileMode::Submodule));
            if is_submodule || self.growth(wanted)? != self.growth(made)? {
                return Ok(false);
            }
            if !self.may_open(file, wanted)? || !self.is_merged(wanted, made.new)? {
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

    fn growth(&self, edit: BlobPair) -> Result<i64> {
        Ok(self
            .size(edit.new)?
            .wrapping_sub(self.size(edit.old)?)
            .cast_signed())
    }

    fn may_open(&self, file: &FileDiff, blobs: BlobPair) -> Result<bool> {
        Ok(!is_secret_file(file.path()) && self.size(blobs.new)? <= LARGEST_COMPARED)
    }

    fn content(&self, blob: Option<Oid>) -> Result<Vec<u8>> {
        blob.map_or(Ok(Vec::new()), |id| self.blob(id))
    }

    /// The hashes of the lines gained, less those of the lines lost: a diff without positions.
    fn line_sum(&self, file: &FileDiff, blobs: BlobPair) -> Result<Option<u64>> {
        let hash = |line: &[u8]| {
            let mut hasher = DefaultHasher::new();
            hasher.write(line);
            hasher.finish()
        };
        let sum = |text: Vec<u8>| text.lines().map(hash).fold(0, u64::wrapping_add);
        if !self.may_open(file, blobs)? {
            return Ok(None);
        }
        let (old, new) = (self.content(blobs.old)?, self.content(blobs.new)?);
        Ok(Some(sum(new).wrapping_sub(sum(old))))
    }

    /// Whether merging the change into a file would leave it as it is. The same lines in another
    /// order or place are another change.
    fn is_merged(&self, change: BlobPair, into: Option<Oid>) -> Result<bool> {
        let (base, ours) = (self.content(change.old)?, self.content(into)?);
        let theirs = self.content(change.new)?;
        let [a, b, c] = [&base, &ours, &theirs].map(|text| {
            let mut input = MergeFileInput::new();
            input.content(text);
            input
        });
        let is_unchanged =
            |it: git2::MergeFileResult| it.is_automergeable() && it.content() == ours;
        Ok(!ours.is_empty()
            && !theirs.is_empty()
            && git2::merge_file(&a, &b, &c, None).is_ok_and(is_unchanged))
    }
}
