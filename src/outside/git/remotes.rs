//! What is known of a repository's remotes: from traces that git left, or by asking them.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use tempfile::TempDir;

use super::program::GitCommand;
use super::shape::read_optional;
use super::{Oid, Remote, Repo};
use crate::base::date::Date;
use crate::base::error::{IoContext, Result};
use crate::base::platform;

const LONGEST_ANSWER: Duration = Duration::from_secs(120);

/// The first entry of HEAD's reflog, where that is still the clone's.
pub struct CloneEntry {
    pub url: String,
    pub head: Oid,
    pub date: Date,
    /// Whether HEAD has since only been moved to commits that came from elsewhere.
    pub is_untouched: bool,
}

/// A repository seen together with what its remotes send, which goes to a scratch folder.
pub struct RemoteProbe {
    pub repo: Repo,
    scratch: TempDir,
}

impl Repo {
    pub fn cloning(&self) -> Result<Option<CloneEntry>> {
        let log = read_optional(&self.common_dir().join("logs/HEAD"))?;
        let log = log.to_str_lossy();
        let mut entries = log.lines().map(|line| line.split_once('\t'));
        let mut read = || {
            let (fields, message) = entries.next()??;
            let only_moves = |(_, message): (&str, &str)| {
                message.starts_with("checkout: ") || message.ends_with(": Fast-forward")
            };
            Some(CloneEntry {
                url: message.strip_prefix("clone: from ")?.to_owned(),
                head: fields.split(' ').nth(1)?.parse().ok()?,
                date: Date::from_raw(fields.rsplit_once('>')?.1)?,
                is_untouched: entries.all(|entry| entry.is_some_and(only_moves)),
            })
        };
        Ok(read())
    }

    /// Whether `packed-refs` is still as `git clone` wrote it. A clone packs no local branch, as
    /// `git gc` does, and writes its reflogs afterwards.
    pub fn is_packed_as_cloned(&self, remote: &Remote) -> Result<bool> {
        let written = |name: &str| {
            self.common_dir()
                .join(name)
                .metadata()
                .ok()?
                .modified()
                .ok()
        };
        let logged = written(&format!("logs/refs/remotes/{}/HEAD", remote.name));
        let times = written("packed-refs").zip(logged.or_else(|| written("logs/HEAD")));
        if times.is_none_or(|(packed, logged)| packed > logged) {
            return Ok(false);
        }
        let packed = read_optional(&self.common_dir().join("packed-refs"))?;
        let mut prefixes = remote.tracked_under.iter();
        let is_its_clone = prefixes.any(|prefix| packed.contains_str(format!(" {prefix}")))
            || self
                .cloning()?
                .is_some_and(|clone| remote.is_at(&clone.url));
        Ok(is_its_clone && !packed.contains_str(" refs/heads/"))
    }

    /// What the last fetch got from a remote, branches aside: their tracking refs know better.
    pub fn last_fetched(&self, remote: &Remote) -> Result<Vec<Oid>> {
        let lines = read_optional(&self.git_dir().join("FETCH_HEAD"))?;
        let id = |line: &str| {
            let (id, rest) = line.split_once('\t')?;
            let (what, url) = rest.split_once('\t')?.1.rsplit_once(" of ")?;
            (!what.starts_with("branch ") && remote.is_at(url)).then(|| id.parse().ok())?
        };
        Ok(lines.to_str_lossy().lines().filter_map(id).collect())
    }

    pub fn probe(&self) -> Result<RemoteProbe> {
        let scratch = tempfile::tempdir().cannot("write to", std::env::temp_dir())?;
        let store = scratch.path();
        GitCommand::new(&self.env, store, ["init", "-q", "--bare", "--template="])?
            .args(self.shape.sha256.then_some("--object-format=sha256"))
            .run()?;
        let shallow: String = (self.shape.shallow.iter().map(|id| format!("{id}\n"))).collect();
        let ours = platform::path_to_git(&self.objects_dir());
        fs::write(store.join("objects/info/alternates"), ours).cannot("write to", store)?;
        if !shallow.is_empty() {
            fs::write(store.join("shallow"), shallow).cannot("write to", store)?;
        }
        let mut repo = Self::open_store(&self.env, self.common_dir())?;
        let diverted = self.divert_objects_to(&store.join("objects"));
        repo.variables.extend(diverted);
        Ok(RemoteProbe { repo, scratch })
    }
}

impl RemoteProbe {
    /// The remote's refs, with the history of those branches that are new to us.
    ///
    /// git runs outside the user's repository, so no command that it configures is used.
    pub fn ask(&self, name: &str, url: &Path) -> Result<Vec<(String, Oid)>> {
        let (env, store) = (&self.repo.env, self.scratch.path());
        let git = |subcommand| -> Result<GitCommand> {
            Ok(GitCommand::new(env, store, [subcommand])?
                .env("GIT_DIR", store)
                // Unlike the command line, the environment hides a password from other users.
                .env("SEANCE_URL", url)
                .option(format!("--config-env=remote.{name}.url=SEANCE_URL"))
                .allow_fetching(env)
                .deadline(Instant::now().checked_add(LONGEST_ANSWER)))
        };
        let listing = git("ls-remote")?.args(["--", name]).run()?;
        let listed = |line: &[u8]| {
            let (id, name) = line.split_once_str("\t")?;
            Some((name.to_str_lossy().into_owned(), Oid::from_hex(id)?))
        };
        let refs: Vec<_> = listing.lines().filter_map(listed).collect();
        let branches = refs.iter().filter(|it| it.0.starts_with("refs/heads/"));
        let ours: HashSet<_> = self.repo.refs()?.all.iter().map(|it| it.target).collect();
        let wanted: String = (branches.filter(|(_, id)| !ours.contains(id)))
            .map(|(name, _)| format!("{name}\n"))
            .collect();
        if !wanted.is_empty() {
            git("fetch")?
                .config(&format!("remote.{name}.promisor"), "true")
                .args([
                    "-q",
                    "--no-tags",
                    "--filter=blob:none",
                    "--stdin",
                    "--",
                    name,
                ])
                .input(wanted)
                .run()?;
        }
        Ok(refs)
    }
}

impl Remote {
    /// git's logs give an address without its user, and perhaps without its `.git`.
    fn is_at(&self, logged: &str) -> bool {
        fn bare(url: &str) -> &str {
            let url = url.rsplit_once('@').map_or(url, |(_, rest)| rest);
            let url = url.split_once("://").map_or(url, |(_, rest)| rest);
            url.trim_end_matches('/').trim_end_matches(".git")
        }
        bare(&self.url) == bare(logged)
    }
}
