//! When something that is known only by some words came into a project, and when it went.
//!
//! The words may be in a commit's message, in the names of its files, or in the lines that it
//! added or removed.

use std::collections::HashSet;

use bstr::{BString, ByteSlice};
use regex::regex;

use super::HistoryReader;
use crate::base::error::Result;
use crate::evidence::bm25::Query;
use crate::evidence::comments::is_prose_file;
use crate::evidence::grammar::tells_of_removal;
use crate::evidence::names::{file_name, is_test, is_vendored};
use crate::outside::git::Commit;

/// Of one commit, only so many files are opened.
const MOST_FILES: usize = 200;
/// A longer line is data or minified code.
const LONGEST_LINE: usize = 400;

/// What one commit did to a file. A line that only moved within it is in neither list.
pub struct ChangedFile {
    pub path: BString,
    pub is_new: bool,
    pub is_deleted: bool,
    /// Not redacted.
    pub added: ChangedLines,
    pub removed: ChangedLines,
    pub bytes_read: usize,
}

#[derive(Default)]
pub struct ChangedLines {
    pub text: String,
    /// From zero, in the file that has them.
    pub numbers: Vec<usize>,
}

impl ChangedLines {
    fn only_in(text: &str, other: &str) -> Self {
        let other: HashSet<&str> = other.lines().map(str::trim).collect();
        let mut lines = Self::default();
        for (number, line) in text.lines().map(str::trim).enumerate() {
            if (1..=LONGEST_LINE).contains(&line.len()) && !other.contains(line) {
                lines.text.extend([line, "\n"]);
                lines.numbers.push(number);
            }
        }
        lines
    }
}

/// Against the first parent. Secret and vendored files are named, and not opened.
pub fn changed_files(reader: &HistoryReader, commit: &Commit) -> Result<Vec<ChangedFile>> {
    let (parent, mut files, mut opened) = (commit.parents.first().copied(), Vec::new(), 0);
    for file in reader.repo.files_changed_by(parent, commit.id)? {
        let is_opened = opened < MOST_FILES
            && !reader.repo.is_partial()
            && !is_vendored(&file.path().to_str_lossy());
        opened += usize::from(is_opened);
        let old = reader.side(&file, file.old.as_ref().filter(|_| is_opened))?;
        let new = reader.side(&file, file.new.as_ref().filter(|_| is_opened))?;
        files.push(ChangedFile {
            path: file.path().into(),
            is_new: file.old.is_none(),
            is_deleted: file.new.is_none(),
            added: ChangedLines::only_in(&new.text, &old.text),
            removed: ChangedLines::only_in(&old.text, &new.text),
            bytes_read: old.text.len() + new.text.len(),
        });
    }
    Ok(files)
}

/// A name of one or more words, such as "redis backend".
pub struct SoughtName {
    /// Its rarest word, which may stand for it.
    pub key: Query,
    whole: Query,
    /// Its letters, where its words alone lose some of it: "on-error", "sign in".
    spelled: Option<String>,
}

fn letters(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

impl SoughtName {
    pub fn new(name: &str, key: &str, is_spelled: bool) -> Option<Self> {
        Some(Self {
            key: Query::new(key)?,
            whole: Query::new(name)?,
            spelled: is_spelled.then(|| letters(name)),
        })
    }

    /// 2 if a text holds the whole name, with the help of its file's `path`; 1 for the key alone.
    pub fn closeness(&self, path: &str, text: &str) -> u8 {
        let is_spelled = self.spelled.as_ref().map(|it| letters(text).contains(it));
        let has_key = self.key.share(text) > 0.5;
        let is_whole = || has_key && self.whole.share(&format!("{path} {text}")) > 0.9;
        match is_spelled.unwrap_or_else(is_whole) {
            true => 2,
            false => u8::from(has_key),
        }
    }

    /// What a commit has to do with it; `None` if nothing.
    pub fn sighting(
        &self,
        commit: usize,
        subject: &str,
        files: &[ChangedFile],
    ) -> Option<Sighting> {
        let (mut gains, mut losses) = (Vec::new(), Vec::new());
        for file in files {
            let path = file.path.to_str_lossy();
            // Of a copied library only the coming and going count, and only by its folder.
            if is_vendored(&path) {
                let folder = path.rsplit_once('/').map_or("", |it| it.0);
                if !(file.is_new || file.is_deleted) || self.closeness("", folder) == 0 {
                    continue;
                }
            }
            let is_named = self.key.may_match(&path)
                && (self.closeness("", &path) == 2
                    || (self.spelled.is_none() && self.closeness("", file_name(&path)) > 0));
            let sides = [
                (&file.added, file.is_new, &mut gains),
                (&file.removed, file.is_deleted, &mut losses),
            ];
            for (lines, is_whole_file, marks) in sides {
                let mark = |line, closeness| MatchedLine {
                    path: file.path.clone(),
                    line,
                    closeness,
                    is_code: !is_prose_file(&path) && !is_test(&path) && !is_manual_page(&path),
                };
                if is_named && (is_whole_file || !lines.numbers.is_empty()) {
                    let closeness = if is_whole_file { NAMES_A_FILE } else { 0 };
                    marks.push(mark(lines.numbers.first().copied().unwrap_or(0), closeness));
                }
                if self.key.may_match(&lines.text) {
                    let all = lines.text.lines().zip(&lines.numbers);
                    let near = all.filter(|(line, _)| self.key.may_match(line));
                    let near = near.map(|(line, &at)| (at, self.closeness(&path, line)));
                    marks.extend(near.filter(|it| it.1 > 0).map(|it| mark(it.0, it.1)));
                }
            }
        }
        let said = match self.key.may_match(subject) {
            true => self.closeness("", subject),
            false => 0,
        };
        let arrives = regex!(
            r"(?i-u)\b(?:add|introduc|implement|creat|new|initial|us[ei]|switch|convert|upgrad|migrat|support)"
        );
        (said > 0 || !gains.is_empty() || !losses.is_empty()).then(|| Sighting {
            commit,
            said,
            says_it_came: said > 0 && arrives.is_match(subject),
            says_it_went: said > 0 && tells_of_removal(subject),
            gains,
            losses,
        })
    }
}

fn is_manual_page(path: &str) -> bool {
    regex!(r"\.[1-9]$").is_match(path)
}

/// The closeness of a whole file that bears the name. Any other edit to such a file has 0.
pub const NAMES_A_FILE: u8 = 3;

/// A line that a commit added or removed, and that holds the name.
#[derive(Clone)]
pub struct MatchedLine {
    pub path: BString,
    pub line: usize,
    pub closeness: u8,
    is_code: bool,
}

pub struct Sighting {
    /// The caller's number for it.
    pub commit: usize,
    /// The closeness of its subject.
    pub said: u8,
    says_it_came: bool,
    says_it_went: bool,
    gains: Vec<MatchedLine>,
    losses: Vec<MatchedLine>,
}

impl Sighting {
    /// The most telling line that it added, or that it removed.
    pub fn mark(&self, is_loss: bool) -> Option<&MatchedLine> {
        let marks = if is_loss { &self.losses } else { &self.gains };
        marks
            .iter()
            .rev()
            .max_by_key(|it| (it.is_code, it.closeness))
    }

    pub fn is_loss(&self) -> bool {
        self.losses.len() > self.gains.len()
    }

    /// How many more marks of a kind there were after it.
    fn net(&self, is_counted: impl Fn(&MatchedLine) -> bool) -> isize {
        let count =
            |marks: &[MatchedLine]| marks.iter().filter(|it| is_counted(it)).count() as isize;
        count(&self.gains) - count(&self.losses)
    }
}

/// Where a name began, the likeliest first: its file, its first line, or the first word of it.
/// `sightings` are newest first.
pub fn arrivals(sightings: &[Sighting]) -> Vec<&Sighting> {
    let oldest = |test: &dyn Fn(&Sighting) -> bool| sightings.iter().rfind(|it| test(it));
    let gaining = |least, in_code: bool| {
        oldest(&|it| it.net(|mark| mark.closeness >= least && (mark.is_code || !in_code)) > 0)
    };
    let saying = |least| oldest(&|it| it.said >= least && !it.says_it_went);
    let file = gaining(NAMES_A_FILE, true);
    let (line, said) = match (gaining(2, true).or_else(|| gaining(2, false)), saying(2)) {
        (None, None) => (gaining(1, true).or_else(|| gaining(1, false)), saying(1)),
        (line, said) => (line, said.or_else(|| saying(1))),
    };
    let mut found = Vec::from_iter([file, line, said].into_iter().flatten());
    found.sort_by_key(|it| {
        let is_announced = it.says_it_came && (it.said == 2 || it.net(|_| true) > 0);
        let is_files = file.is_some_and(|file| file.commit == it.commit) && it.losses.is_empty();
        let is_in_code = it.net(|mark| mark.is_code) > 0;
        std::cmp::Reverse((is_announced || is_files, is_in_code, it.commit))
    });
    found.dedup_by_key(|it| it.commit);
    // A later commit is worth telling only if it announces the name.
    let first = found.first().map_or(0, |it| it.commit);
    found.retain(|it| it.commit >= first || it.said == 2);
    found
}

/// The commit that most plainly took a name away. While some of it `remains`, losing lines is not
/// enough.
pub fn departure(sightings: &[Sighting], remains: bool) -> Option<&Sighting> {
    // The whole name may have gone, though its key word is still in use.
    let is_whole = |mark: &MatchedLine| mark.closeness >= 2 && mark.is_code;
    let has_gone = sightings.iter().map(|it| it.net(is_whole)).sum::<isize>() <= 0;
    let least = if remains && has_gone { 2 } else { 1 };
    let remains = remains && !has_gone;
    let lost = |it: &Sighting| -it.net(|mark| mark.closeness >= least && mark.is_code) as f64;
    let most = sightings.iter().map(lost).fold(1.0, f64::max);
    let score = |it: &Sighting| {
        let is_deleted = it.net(|mark| mark.closeness == NAMES_A_FILE) < 0 && lost(it) >= 0.0;
        let says = f64::from(it.says_it_went) * f64::from(it.said);
        let lines = lost(it).max(0.0) / most;
        says + 2.0 * f64::from(is_deleted) + lines * if remains { 0.9 } else { 1.9 }
    };
    let scored = sightings.iter().rev().map(|it| (score(it), it));
    let best = scored.max_by(|one, other| one.0.total_cmp(&other.0));
    best.filter(|it| it.0 >= 1.5).map(|it| it.1)
}
