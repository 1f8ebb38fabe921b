//! Where to look for the ancestor of a line that a commit touched: in place, elsewhere in the
//! file, in the other files that it changed, behind what it reverts, and in what it copied.

use std::sync::{Arc, LazyLock};

use bstr::{BString, ByteSlice};
use regex::Regex;

use super::archive::{Archive, stem_and_extension};
use super::lineage::{Ancestor, CONVINCING, Heir, PLAUSIBLE, Rewrite};
use super::tokens::{self, Token};
use super::version::Version;
use crate::base::error::Result;
use crate::base::redact::is_secret_file;
use crate::evidence::comments::is_prose_file;
use crate::outside::git::{Commit, Oid};

/// How many of a commit's other files are searched, the likeliest first.
const MOST_DONORS: usize = 300;
/// A line is taken for a copy only as part of this many new lines.
const SMALLEST_COPY: usize = 20;

pub struct Found {
    /// The commit at which the ancestor stands.
    pub parent: Oid,
    pub ancestor: Ancestor,
    /// A revert brought the line back.
    pub is_restored: bool,
}

/// One commit's file, compared with each parent's.
pub struct Parents<'c> {
    commit: &'c Commit,
    version: &'c Arc<Version>,
    own: Vec<(Oid, Option<Rewrite>)>,
}

impl<'c> Parents<'c> {
    pub fn read(
        archive: &mut Archive,
        commit: &'c Commit,
        version: &'c Arc<Version>,
    ) -> Result<Self> {
        let mut own = Vec::new();
        for &parent in &commit.parents {
            let old = archive.previous(parent, commit.id, version)?;
            let rewrite = old.map(|old| Rewrite::between(old, Arc::clone(version)));
            own.push((parent, rewrite.transpose()?));
        }
        Ok(Self {
            commit,
            version,
            own,
        })
    }

    pub fn rewrite(&self, parent: Oid) -> Option<&Rewrite> {
        self.own.iter().find(|(id, _)| *id == parent)?.1.as_ref()
    }

    pub fn ancestor(
        &mut self,
        archive: &mut Archive,
        line: usize,
        (focus, today): (&[Token], &[Token]),
        is_ignored: bool,
    ) -> Result<Option<Found>> {
        let found = |parent, ancestor| Found {
            parent,
            ancestor,
            is_restored: false,
        };
        let rewrites = || {
            self.own
                .iter()
                .filter_map(|(parent, own)| Some((*parent, own.as_ref()?)))
        };
        for (parent, own) in rewrites() {
            if let Ok(line) = own.source_of(line) {
                let version = Arc::clone(&own.old);
                return Ok(Some(found(
                    parent,
                    Ancestor {
                        version,
                        line,
                        in_place: true,
                        score: CONVINCING,
                    },
                )));
            }
        }

        let heir = Heir::new(self.version, line, focus).leading_to(today);
        let clues = heir.clues();
        let mut best: Option<Found> = None;
        let offer = |best: &mut Option<Found>, parent, ancestor: Option<Ancestor>| {
            let beats = |new: &Ancestor| {
                best.as_ref()
                    .is_none_or(|best| new.score > best.ancestor.score)
            };
            if let Some(ancestor) = ancestor.filter(beats) {
                *best = Some(found(parent, ancestor));
            }
        };
        for (parent, own) in rewrites() {
            offer(&mut best, parent, heir.search(own, clues.as_ref()));
        }
        let score = |best: &Option<Found>| best.as_ref().map_or(0.0, |best| best.ancestor.score);
        if let Some(clues) = &clues {
            for &parent in &self.commit.parents {
                if score(&best) >= CONVINCING {
                    break;
                }
                for file in archive.donors(
                    parent,
                    self.commit.id,
                    self.version.path.as_ref(),
                    MOST_DONORS,
                )? {
                    let is_alike = is_prose(&file.path().into()) == is_prose(&self.version.path);
                    if !is_alike || score(&best) >= CONVINCING + 0.15 {
                        continue;
                    }
                    let old = archive.side(&file, file.old.as_ref())?;
                    if clues.is_match(&old.text) {
                        let rewrite =
                            Rewrite::between(old, archive.side(&file, file.new.as_ref())?)?;
                        offer(&mut best, parent, heir.search(&rewrite, Some(clues)));
                    }
                }
            }
        }
        let enough = if is_ignored {
            PLAUSIBLE / 2.0
        } else {
            PLAUSIBLE
        };
        if score(&best) >= enough {
            return Ok(best.map(|best| self.through_constant(best, focus)));
        }
        let lifted = |(parent, own)| Some(found(parent, heir.lifted_from(own)?));
        if let Some(lifted) = rewrites().find_map(lifted) {
            return Ok(Some(lifted));
        }
        if let Some(restored) = self.restored(archive, &heir)? {
            return Ok(Some(restored));
        }
        self.copied(archive, &heir, line)
    }

    /// When `f(LIMIT)` became `f(5)`, the 5 goes back to where `LIMIT` was defined.
    fn through_constant(&self, mut found: Found, focus: &[Token]) -> Found {
        let old = Arc::clone(&found.ancestor.version);
        let code = old.code(found.ancestor.line);
        let has_value = |code: &str| {
            tokens::tokens(code)
                .iter()
                .any(|token| token.is_chosen_number() && focus.contains(token))
        };
        let Some(own) = self
            .rewrite(found.parent)
            .filter(|own| Arc::ptr_eq(&own.old, &old) && !has_value(code))
        else {
            return found;
        };
        let mut removed = own.edits.iter().flat_map(|edit| edit.old.clone());
        let defining = removed.find(|&at| {
            tokens::definition(old.code(at)).is_some_and(|(name, value)| {
                tokens::identifiers(code).any(|used| used == name) && has_value(value)
            })
        });
        if let Some(line) = defining {
            found.ancestor.line = line;
            found.ancestor.in_place = false;
        }
        found
    }

    fn restored(&self, archive: &Archive, heir: &Heir) -> Result<Option<Found>> {
        let Some(reverted) = reverted_by(self.commit) else {
            return Ok(None);
        };
        let Some(reverted) = archive.repo.try_resolve(reverted)? else {
            return Ok(None);
        };
        let Some(&parent) = archive.repo.commit(reverted)?.parents.first() else {
            return Ok(None);
        };
        let old = archive.version_at(parent, self.version.path.as_ref())?;
        let ancestor = old.and_then(|old| heir.copied_from(&old));
        Ok(ancestor.map(|ancestor| Found {
            parent,
            ancestor,
            is_restored: true,
        }))
    }

    /// Code often moves in two commits: one copies it, and a later one deletes the original.
    fn copied(&self, archive: &Archive, heir: &Heir, line: usize) -> Result<Option<Found>> {
        const MOST_SEARCHED: usize = 500;
        let [(parent, own)] = self.own.as_slice() else {
            return Ok(None);
        };
        let added = own.as_ref().map_or(self.version.line_count(), |own| {
            own.source_of(line).err().map_or(0, |edit| edit.new.len())
        });
        let text = self.version.line(line).trim();
        let is_searchable = text.len() < 300 && !text.contains('\0') && !archive.repo.is_partial();
        if added < SMALLEST_COPY || !heir.is_distinctive() || !is_searchable {
            return Ok(None);
        }
        let path = &self.version.path;
        let files = archive
            .repo
            .files_at(*parent)?
            .into_iter()
            .map(|file| file.path);
        let mut files: Vec<BString> = files
            .filter(|other| {
                other != path
                    && stem_and_extension(other).1 == stem_and_extension(path).1
                    && !is_secret_file(other)
            })
            .collect();
        files.sort_by_key(|other| {
            let common = path
                .iter()
                .zip(other.iter())
                .take_while(|(a, b)| a == b)
                .count();
            (
                stem_and_extension(other).0 != stem_and_extension(path).0,
                usize::MAX - common,
            )
        });
        files.truncate(MOST_SEARCHED);
        let holders = archive.repo.files_holding(*parent, text, &files)?;
        // A line that many files have is an idiom, with no one origin.
        for holder in holders.iter().filter(|_| holders.len() <= 2) {
            let old = archive.version_at(*parent, holder.as_ref())?;
            if let Some(ancestor) = old.and_then(|old| heir.copied_from(&old)) {
                return Ok(Some(Found {
                    parent: *parent,
                    ancestor,
                    is_restored: false,
                }));
            }
        }
        Ok(None)
    }
}

fn is_prose(path: &BString) -> bool {
    is_prose_file(&path.to_str_lossy())
}

/// The commit that a message says it reverts.
pub fn reverted_by(commit: &Commit) -> Option<&str> {
    static REVERTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[Rr]everts?[ \n](?:commit[ \n])?([0-9a-f]{7,64})")
            .expect("the pattern is fixed")
    });
    Some(REVERTS.captures(&commit.message)?.get(1)?.as_str())
}
