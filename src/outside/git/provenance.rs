//! What surrounds a commit: its notes, the reverts before it, and where else some text stands.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use bstr::{BString, ByteSlice};

use super::program::unreadable_output;
use super::{Oid, Repo, Sides};
use crate::base::error::Result;
use crate::base::text;

impl Repo {
    /// The notes of those commits that have any.
    pub fn notes(&self, commits: &[Oid]) -> Result<HashMap<Oid, String>> {
        let has_notes = self.with_git2(|repository| {
            Ok(repository.references_glob("refs/notes/*")?.next().is_some())
        });
        if commits.is_empty() || has_notes == Some(false) {
            return Ok(HashMap::new());
        }
        self.list_notes(commits, &[])
    }

    pub(super) fn list_notes(
        &self,
        commits: &[Oid],
        options: &[&str],
    ) -> Result<HashMap<Oid, String>> {
        let listed: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let git = self.git(["log", "--no-walk", "--stdin", "-z", "--format=%H %N"])?;
        let output = git.args(options).input(listed).run()?;
        let notes = output.split_str("\0").filter_map(|entry| {
            let (id, note) = entry.split_once_str(" ")?;
            let note = text::decode(note).trim().to_owned();
            Some((Oid::from_hex(id)?, note)).filter(|(_, note)| !note.is_empty())
        });
        Ok(notes.collect())
    }

    /// The commits behind `tip` that call themselves reverts and touch one of these paths.
    pub fn reverts_touching(&self, tip: Oid, paths: &[BString]) -> Result<Vec<Oid>> {
        let reverts = self.memory.reverts.get(tip, || self.reverts(tip))?;
        let touching = reverts
            .iter()
            .filter(|(_, own)| own.iter().any(|it| paths.contains(it)));
        Ok(touching.map(|(id, _)| *id).collect())
    }

    fn reverts(&self, tip: Oid) -> Result<Vec<(Oid, Vec<BString>)>> {
        let git = self.git([
            "rev-list",
            "--no-merges",
            "-i",
            "-E",
            "--grep=^(this |[^ ]+: )?(partially |partly )?revert",
        ])?;
        let mut reverts = Vec::new();
        for line in git.arg(tip.to_string()).arg("--").run()?.lines() {
            let id = Oid::from_output(line)?;
            if let Some(&parent) = self.commit(id)?.parents.first() {
                let changed = self.changed_files(Sides::Commits(Some(parent), id))?;
                reverts.push((
                    id,
                    changed.iter().map(|file| file.path().to_owned()).collect(),
                ));
            }
        }
        Ok(reverts)
    }

    /// The tips of the first branches that lacked `commit` and were merged with it, up to `tip`.
    pub fn merged_beside(&self, commit: Oid, tip: Oid, most: usize) -> Result<Vec<Oid>> {
        let range = format!("{commit}..{tip}");
        let git = self.git(["rev-list", "--ancestry-path", "--parents", &range, "--"])?;
        let (output, commit) = (git.run()?, commit.to_string());
        let ids = || output.lines().rev().map(ByteSlice::fields);
        let mut holders: HashSet<&[u8]> = ids().filter_map(|mut ids| ids.next()).collect();
        holders.insert(commit.as_bytes());
        let others = ids().flatten().filter(|id| !holders.contains(id));
        others.take(most).map(Oid::from_output).collect()
    }

    /// Visits, newest first, the commits that changed how often a file at or under `path` holds
    /// `text`. An empty path means every file.
    pub fn commits_changing_count(
        &self,
        tip: Oid,
        text: &str,
        path: &[u8],
        mut visit: impl FnMut(Oid) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let git = self.git(["log", "--format=%H", "--no-renames", "-S", text])?;
        let git = git.env("GIT_FLUSH", "1").arg(tip.to_string());
        git.paths((!path.is_empty()).then_some(path)).stream(|ids| {
            for id in std::io::BufRead::split(ids, b'\n') {
                if visit(Oid::from_output(&id.map_err(unreadable_output)?)?)?.is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Which of these files of a commit hold some text, or at least have a line with all of its
    /// parts between backslashes. No other file is opened.
    pub fn files_holding(
        &self,
        commit: Oid,
        text: &str,
        among: &[BString],
    ) -> Result<Vec<BString>> {
        /// Keeps the command line within every system's limit, of which Windows' is the least.
        const BYTES_AT_ONCE: usize = 24_000;
        let longest = among.iter().map(|path| path.len()).max().unwrap_or(0);
        let prefix = format!("{commit}:");
        let mut found = Vec::new();
        for paths in among.chunks((BYTES_AT_ONCE / (longest + 3)).max(1)) {
            let mut git = self.git(["grep", "-l", "-z", "-I", "-F", "--full-name"])?;
            // git may quote a fixed string as \Q…\E, which a `\E` within it would end.
            for (index, piece) in text.split_inclusive('\\').enumerate() {
                git = git.args((index > 0).then_some("--and")).args(["-e", piece]);
            }
            let output = git
                .arg(commit.to_string())
                .paths(paths)
                .run_or_no()?
                .unwrap_or_default();
            let names = output
                .split_str("\0")
                .filter_map(|name| name.strip_prefix(prefix.as_bytes()));
            found.extend(names.map(BString::from));
        }
        Ok(found)
    }
}
