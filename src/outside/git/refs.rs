//! Branches, tags, stashes and remotes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use bstr::ByteSlice;

use super::holdings::keeps_the_whole_file;
use super::{Commit, Oid, Repo};
use crate::base::error::{ErrorKind, Result};
use crate::base::platform;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ref {
    /// In full: `refs/heads/main`.
    pub name: String,
    /// For an annotated tag, the tag or what it names: see [`Repo::tagged_commit`].
    pub id: Oid,
    /// What the ref itself names: for an annotated tag, always the tag.
    pub target: Oid,
    /// What a symbolic ref follows.
    pub follows: Option<String>,
    /// Still in `packed-refs`, where `git clone` puts all that it brings.
    pub is_packed: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Refs {
    /// Sorted by name.
    pub all: Vec<Ref>,
    /// Files under `refs/` that hold no ref. git steps over them.
    pub broken: Vec<String>,
}

impl Refs {
    /// The refs under a prefix such as `refs/heads/`, each with the rest of its name.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a Ref)> {
        self.all
            .iter()
            .filter_map(move |one| Some((one.name.strip_prefix(prefix)?, one)))
    }

    pub fn get(&self, name: &str) -> Option<&Ref> {
        let place = self.all.binary_search_by(|it| it.name.as_str().cmp(name));
        self.all.get(place.ok()?)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    /// With `insteadOf` applied. Never contact it, nor show it: it may hold a password.
    pub url: String,
    /// The prefixes of its remote-tracking refs; none in a bare clone or a mirror.
    pub tracked_under: Vec<String>,
}

/// What a repository's config, its includes and the user's own say about people and places.
#[derive(Debug, Clone, Default)]
pub struct Relations {
    pub remotes: Vec<Remote>,
    /// Every `user.name` and `user.email`, overridden ones too.
    pub user: Vec<String>,
    /// Whether any clean filter is set up, but for those that keep a whole file elsewhere.
    pub has_own_filter: bool,
}

impl Repo {
    pub fn refs(&self) -> Result<Refs> {
        let mut all = self
            .with_git2(list_refs)
            .map_or_else(|| self.ask_for_refs(), Ok)?;
        all.sort_by(|a, b| a.name.cmp(&b.name));
        let mut loose = self.loose_ref_names();
        for one in &mut all {
            one.is_packed = !loose.remove(&one.name) && !self.shape.reftable;
        }
        loose.retain(|name| !name.ends_with(".lock") && !name.contains("/."));
        Ok(Refs {
            all,
            broken: loose.into_iter().collect(),
        })
    }

    fn ask_for_refs(&self) -> Result<Vec<Ref>> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let listing = self.git(["for-each-ref", format])?.run()?;
        let one = |line: &[u8]| {
            let mut fields = line.split_str(" ");
            let id = Oid::from_output(fields.next().unwrap_or_default())?;
            let mut name = || {
                fields
                    .next()
                    .unwrap_or_default()
                    .to_str_lossy()
                    .into_owned()
            };
            let (name, follows) = (name(), Some(name()).filter(|name| !name.is_empty()));
            Ok(Ref {
                name,
                id,
                target: id,
                follows,
                is_packed: false,
            })
        };
        listing.lines().map(one).collect()
    }

    /// The refs that have a file of their own, but for the remotes' and one work tree's own.
    fn loose_ref_names(&self) -> BTreeSet<String> {
        if self.shape.reftable {
            return BTreeSet::new();
        }
        let store = self.common_dir();
        let others = ["remotes", "bisect", "worktree", "rewritten"];
        let entries = walkdir::WalkDir::new(store.join("refs")).into_iter();
        let entries = entries.filter_entry(|it| {
            it.depth() != 1 || !others.iter().any(|name| it.file_name() == *name)
        });
        let paths = entries.filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir()).then(|| entry.into_path()),
            // A folder that cannot be read may hide any number of refs.
            Err(cause) => cause.path().filter(|path| path.exists()).map(PathBuf::from),
        });
        let name =
            |path: PathBuf| Some(platform::path_to_git(path.strip_prefix(store).ok()?).to_string());
        paths.filter_map(name).collect()
    }

    /// The commit that a tag names, through any tags of tags; none for a tag of a file or a tree.
    pub fn tagged_commit(&self, mut id: Oid) -> Result<Option<Commit>> {
        enum Object {
            Tag(Oid),
            Other(Option<Box<Commit>>),
        }
        loop {
            let target = |raw: &[u8]| Oid::from_hex(raw.lines().next()?.strip_prefix(b"object ")?);
            let read = |raw: &[u8]| match target(raw) {
                Some(target) => Object::Tag(target),
                None => Object::Other(Commit::parse(id, raw).map(Box::new)),
            };
            match self.with_object(id, read) {
                Ok(Object::Tag(target)) => id = target,
                Ok(Object::Other(commit)) => {
                    return commit.map(|commit| self.mapped(*commit)).transpose();
                }
                Err(error) if error.kind == ErrorKind::MissingObject && self.is_partial() => {
                    return Ok(None);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The branch that is checked out, born or not; none when HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let quick = self.with_git2(|repository| {
            Ok(repository
                .find_reference("HEAD")?
                .symbolic_target_bytes()
                .map(<[u8]>::to_vec))
        });
        let name =
            quick.map_or_else(|| self.git(["symbolic-ref", "-q", "HEAD"])?.run_or_no(), Ok)?;
        Ok(name.and_then(|name| {
            Some(
                name.trim()
                    .strip_prefix(b"refs/heads/")?
                    .to_str_lossy()
                    .into_owned(),
            )
        }))
    }

    /// HEAD, then the local branches.
    pub fn local_tips(&self) -> Result<Vec<Oid>> {
        let refs = self.refs()?;
        let branches = refs.under("refs/heads/").map(|(_, branch)| branch.id);
        Ok(self.head()?.into_iter().chain(branches).collect())
    }

    /// Newest first, as `git stash list` numbers them.
    pub fn stashes(&self, refs: &Refs) -> Result<Vec<Oid>> {
        let Some(newest) = refs.get("refs/stash") else {
            return Ok(Vec::new());
        };
        // git2 creates a reflog that it does not find.
        let has_log = self.common_dir().join("logs/refs/stash").is_file();
        let read_log = |repository: &mut git2::Repository| {
            Ok(repository
                .reflog("refs/stash")?
                .iter()
                .map(|entry| entry.id_new().into())
                .collect())
        };
        let stashes: Vec<Oid> = match has_log.then(|| self.with_git2(read_log)).flatten() {
            Some(stashes) => stashes,
            None => {
                let listing = self
                    .git(["rev-list", "--walk-reflogs", "refs/stash", "--"])?
                    .run()?;
                listing
                    .lines()
                    .map(Oid::from_output)
                    .collect::<Result<_>>()?
            }
        };
        Ok(if stashes.is_empty() {
            vec![newest.id]
        } else {
            stashes
        })
    }

    pub fn relations(&self) -> Result<Relations> {
        let entries = self.config_entries()?;
        let rewrites: Vec<_> = (entries.iter())
            .filter_map(|(key, short)| {
                Some((short, key.strip_prefix("url.")?.strip_suffix(".insteadof")?))
            })
            .collect();
        let rewritten = |url: &str| {
            let fitting = rewrites
                .iter()
                .filter_map(|(short, long)| Some((url.strip_prefix(*short)?, long)));
            let best = fitting.min_by_key(|(rest, _)| rest.len());
            best.map_or_else(|| url.to_owned(), |(rest, long)| format!("{long}{rest}"))
        };
        let mut remotes = BTreeMap::<_, Remote>::new();
        let mut user = Vec::new();
        for (key, value) in &entries {
            if matches!(key.as_str(), "user.name" | "user.email") {
                user.push(value.clone());
            }
            let Some((name, field)) = key
                .strip_prefix("remote.")
                .and_then(|key| key.rsplit_once('.'))
            else {
                continue;
            };
            let remote = remotes.entry(name).or_default();
            name.clone_into(&mut remote.name);
            match field {
                "url" if remote.url.is_empty() => remote.url = rewritten(value),
                "fetch" => remote.tracked_under.extend(tracking_prefix(value)),
                _ => {}
            }
        }
        let remotes = remotes
            .into_values()
            .filter(|remote| !remote.url.is_empty())
            .collect();
        let mut filters = entries.iter().filter_map(|(key, _)| {
            let (name, field) = key.strip_prefix("filter.")?.rsplit_once('.')?;
            matches!(field, "clean" | "process").then_some(name)
        });
        let has_own_filter = filters.any(|name| !keeps_the_whole_file(name.as_bytes()));
        Ok(Relations {
            remotes,
            user,
            has_own_filter,
        })
    }

    fn config_entries(&self) -> Result<Vec<(String, String)>> {
        let quick = self.with_git2(|repository| {
            let mut entries = Vec::new();
            repository.config()?.entries(None)?.for_each(|entry| {
                if entry.has_value() {
                    let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
                    entries.push((text(entry.name_bytes()), text(entry.value_bytes())));
                }
            })?;
            Ok(entries)
        });
        if let Some(entries) = quick {
            return Ok(entries);
        }
        let config = self.config()?;
        let keys: BTreeSet<_> = config.keys().collect();
        let values = |key| {
            config
                .config_all(key)
                .map(move |value| (key.to_owned(), value.to_owned()))
        };
        Ok(keys.into_iter().flat_map(values).collect())
    }

    /// When a remote was last heard from: the last fetch or the clone, else the last push.
    pub fn last_fetch(&self, remotes: &[Remote]) -> Option<SystemTime> {
        let written = |path: PathBuf| {
            path.metadata()
                .ok()
                .filter(|file| file.len() > 0)?
                .modified()
                .ok()
        };
        let times = remotes.iter().flat_map(|remote| {
            let cloned = self
                .common_dir()
                .join("logs/refs/remotes")
                .join(&remote.name)
                .join("HEAD");
            [written(cloned), written(self.git_dir().join("FETCH_HEAD"))]
        });
        times.flatten().max().or_else(|| {
            let folder =
                |remote: &Remote| self.common_dir().join("refs/remotes").join(&remote.name);
            let refs = remotes.iter().map(folder).flat_map(walkdir::WalkDir::new);
            let refs = refs.flatten().filter(|it| it.file_type().is_file());
            refs.filter_map(|it| written(it.into_path())).max()
        })
    }
}

fn list_refs(repository: &mut git2::Repository) -> Result<Vec<Ref>, git2::Error> {
    let mut refs = Vec::new();
    for reference in repository.references()? {
        let reference = reference?;
        let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
        let follows = reference.symbolic_target_bytes().map(text);
        let id = reference.target_peel().or(reference.target());
        // Like git, leave out a symbolic ref that leads nowhere.
        if let Some(id) = id.or_else(|| reference.resolve().ok()?.target()) {
            let name = text(reference.name_bytes());
            refs.push(Ref {
                name,
                id: id.into(),
                target: reference.target().unwrap_or(id).into(),
                follows,
                is_packed: false,
            });
        }
    }
    Ok(refs)
}

/// Where a refspec puts what it fetches, unless local work goes there too: among the branches or
/// tags, or under the very name that it has on the remote, as with `refs/notes/*:refs/notes/*`.
fn tracking_prefix(refspec: &str) -> Option<String> {
    let (source, destination) = refspec.trim_start_matches('+').split_once(':')?;
    let prefix = destination.split('*').next()?;
    let is_local = |own: &str| prefix.starts_with(own) || own.starts_with(prefix);
    (source != destination && !is_local("refs/heads/") && !is_local("refs/tags/"))
        .then(|| prefix.to_owned())
}
