//! Where to look for the ancestor of a line that a commit touched: in place, elsewhere in the
//! file, in the other files that it changed, behind what it reverts, in the file's recent
//! past, and in what it copied.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use regex::regex;

use super::earlier::{self, Superseded};
use super::lineage::{Ancestor, CONVINCING, Heir, PLAUSIBLE};
use super::reader::{HistoryReader, stem_and_extension};
use super::rewrite::Rewrite;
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

pub struct EarlierLine {
    /// The commit at which the ancestor stands.
    pub parent: Oid,
    pub ancestor: Ancestor,
    /// The commit that took the line away, if this one put it back.
    pub removed_by: Option<Oid>,
}

/// One commit's file, compared with each parent's.
pub struct Parents<'c> {
    commit: &'c Commit,
    version: &'c Arc<Version>,
    own: Vec<(Oid, Option<Rewrite>)>,
    /// Whether a line that seems new may be looked for in older versions and nearby files.
    looks_far: bool,
    /// Those, read when a line first needs them.
    recent: Option<Vec<Superseded>>,
    siblings: Option<Vec<Arc<Version>>>,
}

impl<'c> Parents<'c> {
    pub fn read(
        reader: &mut HistoryReader,
        commit: &'c Commit,
        version: &'c Arc<Version>,
        looks_far: bool,
    ) -> Result<Self> {
        let mut own = Vec::new();
        for &parent in &commit.parents {
            let old = reader.previous(parent, commit.id, version)?;
            let rewrite = old.map(|old| Rewrite::between(old, Arc::clone(version)));
            own.push((parent, rewrite.transpose()?));
        }
        Ok(Self {
            commit,
            version,
            own,
            // What a partial clone lacks is not worth a gap, or a download.
            looks_far: looks_far && !reader.repo.is_partial(),
            recent: None,
            siblings: None,
        })
    }

    pub fn has_looked_far(&self) -> bool {
        self.recent.is_some() || self.siblings.is_some()
    }

    pub fn rewrite(&self, parent: Oid) -> Option<&Rewrite> {
        self.own.iter().find(|(id, _)| *id == parent)?.1.as_ref()
    }

    pub fn ancestor(
        &mut self,
        reader: &mut HistoryReader,
        line: usize,
        (focus, today): (&[Token], &[Token]),
        is_ignored: bool,
    ) -> Result<Option<EarlierLine>> {
        let found = |parent, ancestor| EarlierLine {
            parent,
            ancestor,
            removed_by: None,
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
        let mut best: Option<EarlierLine> = None;
        let offer = |best: &mut Option<EarlierLine>, parent, ancestor: Option<Ancestor>| {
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
        let score =
            |best: &Option<EarlierLine>| best.as_ref().map_or(0.0, |best| best.ancestor.score);
        if let Some(clues) = &clues {
            for &parent in &self.commit.parents {
                if score(&best) >= CONVINCING {
                    break;
                }
                for file in reader.donors(
                    parent,
                    self.commit.id,
                    self.version.path.as_ref(),
                    MOST_DONORS,
                )? {
                    let is_alike = is_prose(&file.path().into()) == is_prose(&self.version.path);
                    if !is_alike || score(&best) >= CONVINCING + 0.15 {
                        continue;
                    }
                    let old = reader.side(&file, file.old.as_ref())?;
                    if clues.is_match(&old.text) {
                        let rewrite =
                            Rewrite::between(old, reader.side(&file, file.new.as_ref())?)?;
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
        if let Some(restored) = self.restored(reader, &heir)? {
            return Ok(Some(restored));
        }
        if let Some(put_back) = self.put_back(reader, &heir, line)? {
            return Ok(Some(put_back));
        }
        if let Some(copied) = self.copied(reader, &heir, line)? {
            return Ok(Some(copied));
        }
        self.added_late(reader, &heir, line)
    }

    /// A move to a new file takes two commits when its author forgets `git add`.
    fn added_late(
        &self,
        reader: &mut HistoryReader,
        heir: &Heir,
        line: usize,
    ) -> Result<Option<EarlierLine>> {
        const MOST_FILES: usize = 8;
        let ([(remover, None)], true) = (self.own.as_slice(), self.looks_far) else {
            return Ok(None);
        };
        let [parent] = reader.repo.commit(*remover)?.parents[..] else {
            return Ok(None);
        };
        let copies = |file: &Version| file.lines_reading(self.version.line(line)).count();
        for file in reader.donors(parent, *remover, self.version.path.as_ref(), MOST_FILES)? {
            let old = reader.side(&file, file.old.as_ref())?;
            if let Some(ancestor) = heir.copied_from(&old)
                && copies(&*reader.side(&file, file.new.as_ref())?) < copies(&old)
            {
                return Ok(Some(EarlierLine {
                    parent,
                    ancestor,
                    removed_by: None,
                }));
            }
        }
        Ok(None)
    }

    /// For a line with no ancestor, the one that it repeats in this file or one beside it.
    pub fn twin(&mut self, reader: &HistoryReader, line: usize) -> Result<Option<(Oid, Ancestor)>> {
        let (heir, code) = (Heir::new(self.version, line, &[]), self.version.code(line));
        let [(parent, own)] = self.own.as_slice() else {
            return Ok(None);
        };
        if !self.version.is_code(line) || !heir.is_distinctive() {
            return Ok(None);
        }
        let own = own.as_ref().map(|own| Arc::clone(&own.old));
        let own = own.filter(|old| old.text.contains(code.trim()));
        if own.is_none() && self.looks_far && self.siblings.is_none() {
            self.siblings = Some(earlier::siblings(reader, *parent, &self.version.path)?);
        }
        let files = match &own {
            Some(own) => std::slice::from_ref(own),
            None => self.siblings.as_deref().unwrap_or_default(),
        };
        Ok(earlier::twin((&heir, code), files).map(|twin| (*parent, twin)))
    }

    fn put_back(
        &mut self,
        reader: &mut HistoryReader,
        heir: &Heir,
        line: usize,
    ) -> Result<Option<EarlierLine>> {
        let text = self.version.line(line);
        let [(parent, Some(own))] = self.own.as_slice() else {
            return Ok(None);
        };
        if !self.looks_far || !text.contains(char::is_alphanumeric) {
            return Ok(None);
        }
        let recent = match &mut self.recent {
            Some(recent) => recent,
            unread => unread.insert(earlier::recent_versions(
                reader,
                self.commit,
                *parent,
                &own.old,
            )?),
        };
        let removal = earlier::removal((heir, text), &own.old, recent)?;
        Ok(removal.map(|(holder, ancestor)| EarlierLine {
            parent: holder.at,
            ancestor,
            removed_by: Some(holder.by),
        }))
    }

    /// When `f(LIMIT)` became `f(5)`, the 5 goes back to where `LIMIT` was defined.
    fn through_constant(&self, mut found: EarlierLine, focus: &[Token]) -> EarlierLine {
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
        let defining = own.removed_lines().find(|&at| {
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

    fn restored(&self, reader: &HistoryReader, heir: &Heir) -> Result<Option<EarlierLine>> {
        let Some(reverted) = reverted_by(self.commit) else {
            return Ok(None);
        };
        let Some(reverted) = reader.repo.try_resolve(reverted)? else {
            return Ok(None);
        };
        let Some(&parent) = reader.repo.commit(reverted)?.parents.first() else {
            return Ok(None);
        };
        let old = reader.version_at(parent, self.version.path.as_ref())?;
        let ancestor = old.and_then(|old| heir.copied_from(&old));
        Ok(ancestor.map(|ancestor| EarlierLine {
            parent,
            ancestor,
            removed_by: Some(reverted),
        }))
    }

    /// Code often moves in two commits: one copies it, and a later one deletes the original.
    fn copied(
        &self,
        reader: &HistoryReader,
        heir: &Heir,
        line: usize,
    ) -> Result<Option<EarlierLine>> {
        const MOST_SEARCHED: usize = 500;
        let [(parent, own)] = self.own.as_slice() else {
            return Ok(None);
        };
        let added = own.as_ref().map_or(self.version.line_count(), |own| {
            own.source_of(line).err().map_or(0, |edit| edit.new.len())
        });
        let text = self.version.line(line).trim();
        let is_searchable = text.len() < 300 && !text.contains('\0') && !reader.repo.is_partial();
        if added < SMALLEST_COPY || !heir.is_distinctive() || !is_searchable {
            return Ok(None);
        }
        let path = &self.version.path;
        let files = reader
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
        let holders = reader.repo.files_holding(*parent, text, &files)?;
        // A line that many files have is an idiom, with no one origin.
        for holder in holders.iter().filter(|_| holders.len() <= 2) {
            let old = reader.version_at(*parent, holder.as_ref())?;
            if let Some(ancestor) = old.and_then(|old| heir.copied_from(&old)) {
                return Ok(Some(EarlierLine {
                    parent: *parent,
                    ancestor,
                    removed_by: None,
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
    let reverts = regex!(r"[Rr]everts?[ \n](?:commit[ \n])?([0-9a-f]{7,64})");
    Some(reverts.captures(&commit.message)?.get(1)?.as_str())
}
