//! The jobs of `git pamyo`. Each opens the repository, uses the speed index and chooses the model.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};

use super::location::{self, Location};
use super::report::Answer;
use super::{Inquiry, auto_index, review};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::outside::git::{FileMode, IndexReport, Oid, Repo};
use crate::outside::model::{self, ModelChoice};

/// Reading that takes longer than this is worth an index.
const SLOW: Duration = Duration::from_millis(500);

/// A question about some code.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// Any folder of the repository, at which paths start. `None` is the current one.
    pub repository: Option<PathBuf>,
    /// In a partial clone, download what is missing (never into the repository).
    pub fetch: bool,
    pub location: Location,
    /// Asks instead why code that held this text was removed from the location's file or folder.
    /// With an empty path, from any file.
    pub gone: Option<String>,
    /// Empty for a bare "why?".
    pub question: String,
    /// `None` for the working copy.
    pub rev: Option<String>,
    /// The file as an editor holds it, in place of the working copy's.
    pub unsaved: Option<String>,
    pub model: ModelChoice,
    /// Whether to read pull requests and issues too. `None` leaves it to `pamyo.forge`.
    pub forge: Option<bool>,
    /// The SHA-256 of the file's text as the asker saw it, in hex. If the file has changed since,
    /// its lines may have other numbers, and the job ends with [`ErrorKind::Stale`].
    pub seen_digest: Option<String>,
}

/// What [`why`] has to show before it is done.
#[derive(Debug)]
#[non_exhaustive]
pub enum WhyEvent<'a> {
    /// The code and its history are known. Quotes and leads are still being gathered.
    Traced(&'a Answer),
    /// A model is about to be asked, which may take minutes; this needed none.
    BuiltInAnswer(&'a Answer),
}

/// A change to review. By default, what is uncommitted in the current repository.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReviewRequest {
    /// Any folder of the repository. `None` is the current one.
    pub repository: Option<PathBuf>,
    /// In a partial clone, download what is missing (never into the repository).
    pub fetch: bool,
    pub scope: review::Scope,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IndexRequest {
    /// Any folder of the repository. `None` is the current one.
    pub repository: Option<PathBuf>,
    /// In a partial clone, download what is missing (never into the repository).
    pub fetch: bool,
}

impl Request {
    /// A bare "why?" about the working copy of the current repository.
    pub fn new(location: Location) -> Self {
        Self {
            location,
            ..Self::default()
        }
    }
}

/// Why some code is as it is, or why it is gone.
pub fn why(
    context: &Context,
    request: &Request,
    on_event: &mut dyn FnMut(WhyEvent),
) -> Result<Answer> {
    trace(context, request, |inquiry| {
        on_event(WhyEvent::Traced(&inquiry.blank));
        read_forge_if_wanted(inquiry, request)?;
        let preview = |_: &str| {
            on_event(WhyEvent::BuiltInAnswer(&inquiry.answer()?));
            Ok(())
        };
        match model::choose_after_preview(context, &request.model, preview)? {
            Some(model) => inquiry.answer_through(&model),
            None => inquiry.answer(),
        }
    })
}

/// Checks somebody else's quotes against the record of some code. It uses no model.
pub fn verify(context: &Context, request: &Request, quotes: &[String]) -> Result<Answer> {
    inquire(context, request, |inquiry| inquiry.verify(quotes))
}

/// The recorded reasons for the lines that a change removes or alters.
pub fn review_change(context: &Context, request: &ReviewRequest) -> Result<review::Review> {
    let repo = Repo::requested(&context.env, request.repository.as_deref(), false)?;
    let reading = TimedRepo::begin(context, repo, request.fetch)?;
    let review = review::review(context, &reading.repo, &request.scope)?;
    reading.index_if_slow(context)?;
    Ok(review)
}

/// Builds or refreshes the speed index, in the cache folder.
pub fn index(context: &Context, request: &IndexRequest) -> Result<IndexReport> {
    let repo = Repo::requested(&context.env, request.repository.as_deref(), request.fetch)?;
    context.notices.progress("indexing the history");
    repo.build_index(&context.cancel)
}

/// The same for the current repository, unless such a build of it is running.
pub(crate) fn index_unattended(context: &Context) -> Result<()> {
    platform::yield_to_other_work();
    let repo = Repo::current(&context.env)?;
    match repo.claim_indexing()? {
        Some(_claim) => repo.build_index(&context.cancel).map(drop),
        None => Ok(()),
    }
}

/// Reads the record that a request asks about, and hands it to `reply`.
pub(crate) fn inquire<R>(
    context: &Context,
    request: &Request,
    reply: impl FnOnce(&mut Inquiry) -> Result<R>,
) -> Result<R> {
    trace(context, request, |inquiry| {
        read_forge_if_wanted(inquiry, request)?;
        reply(inquiry)
    })
}

fn read_forge_if_wanted(inquiry: &mut Inquiry, request: &Request) -> Result<()> {
    let is_wanted = match request.forge {
        Some(is_wanted) => is_wanted,
        None => inquiry.context.settings.config_bool("pamyo.forge")? == Some(true),
    };
    if is_wanted {
        inquiry.read_forge(request.forge.is_some())?;
    }
    Ok(())
}

/// As [`inquire`], from git alone.
fn trace<R>(
    context: &Context,
    request: &Request,
    reply: impl FnOnce(&mut Inquiry) -> Result<R>,
) -> Result<R> {
    let (mut request, mut submodule) = (request.clone(), PathBuf::new());
    request.location.part.check()?;
    let mut repo = Repo::requested(&context.env, request.repository.as_deref(), false)?;
    let path = &mut request.location.path;
    if !path.as_os_str().is_empty() {
        let folder = request.repository.as_ref();
        let folder = folder.map_or_else(|| context.env.cwd().into(), |it| context.env.absolute(it));
        *path = location::within(&repo, &folder, path)?;
    }
    while let Some((folder, pinned)) = submodule_above(&repo, path, request.rev.as_deref())? {
        repo = open_submodule(context, &repo, &folder)?;
        *path = path.strip_prefix(&folder).unwrap_or(path).to_owned();
        request.rev = pinned.map(|commit| commit.to_string()).or(request.rev);
        submodule.push(folder);
    }
    let reading = TimedRepo::begin(context, repo, request.fetch)?;
    let mut inquiry = Inquiry::open(context, &reading.repo, &request)?;
    if !submodule.as_os_str().is_empty() {
        let (answer, folder) = (&mut inquiry.blank, platform::path_to_git(&submodule));
        answer.path = format!("{folder}/{}", answer.path);
        let remark = format!("in the submodule {folder}, whose commits these are");
        answer.remarks.push(remark);
        answer.submodule = Some(folder.to_string());
    }
    reading.index_if_slow(context)?;
    reply(&mut inquiry)
}

/// A repository that is ready to have its history read.
struct TimedRepo {
    repo: Repo,
    began: Instant,
}

impl TimedRepo {
    fn begin(context: &Context, mut repo: Repo, fetch: bool) -> Result<Self> {
        if fetch {
            repo.allow_fetching()?;
        }
        if context.use_cache {
            repo.use_index();
        }
        let began = Instant::now();
        Ok(Self { repo, began })
    }

    fn index_if_slow(&self, context: &Context) -> Result<()> {
        auto_index::start_if_due(context, &self.repo, self.began.elapsed() > SLOW)
    }
}

/// The submodule that a path lies in, and the commit at which `rev` has it. A revision that
/// `repo` does not know is left for the submodule.
pub(super) fn submodule_above(
    repo: &Repo,
    path: &Path,
    rev: Option<&str>,
) -> Result<Option<(PathBuf, Option<Oid>)>> {
    let folders = path.ancestors().skip(1);
    let mut folders = Vec::from_iter(folders.filter(|it| !it.as_os_str().is_empty()));
    folders.reverse();
    let pinned = rev.filter(|_| !folders.is_empty());
    let pinned = pinned
        .map(|rev| repo.try_resolve(rev))
        .transpose()?
        .flatten();
    let commit = pinned.map_or_else(|| repo.head(), |commit| Ok(Some(commit)))?;
    for folder in folders {
        let name: BString = platform::path_to_git(folder);
        let entry = commit.map(|commit| repo.entry_at(commit, name.as_bytes()));
        match entry.transpose()?.flatten() {
            Some(entry) if entry.mode == FileMode::Submodule => {
                return Ok(Some((folder.to_owned(), pinned.map(|_| entry.id))));
            }
            // One that was only just added, or a clone that is not registered at all.
            None if pinned.is_none() && repo.root().join(folder).join(".git").exists() => {
                return Ok(Some((folder.to_owned(), None)));
            }
            _ => {}
        }
    }
    Ok(None)
}

pub(super) fn open_submodule(context: &Context, above: &Repo, folder: &Path) -> Result<Repo> {
    let (top, name) = (above.root().join(folder), folder.display());
    let opened = top.join(".git").exists();
    let opened = opened.then(|| Repo::open(&context.env, &top)).transpose()?;
    // Its config could place its files anywhere.
    let is_here = |repo: &Repo| platform::real_path(repo.root()) == platform::real_path(&top);
    opened.filter(is_here).ok_or_else(|| {
        let message = format!("the submodule '{name}' is not checked out");
        Error::new(ErrorKind::NotFound, message)
            .hint("'git submodule update --init --recursive' gets it")
    })
}
