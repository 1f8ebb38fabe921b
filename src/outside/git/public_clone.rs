//! Cloning a stranger's repository: over https, with nothing of ours, and within limits.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, Seek, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::Repo;
use super::program::{GitCommand, read_complaints, unreadable_output};
use crate::base::context::Context;
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform::ProcessTree;

const WATCH_EVERY: Duration = Duration::from_millis(25);
/// Trees that name one another can list billions of paths in a few bytes.
const MOST_PATHS: usize = 100_000;
/// Text packs to about a quarter of its size.
const UNPACKED_FACTOR: u64 = 4;

/// All that git is given of our environment, so that no credential, helper or rewrite reaches it.
const KEPT_VARIABLES: [&str; 13] = [
    "GIT_EXEC_PATH",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "HTTPS_PROXY",
    "NO_PROXY",
    "PATH",
    "SEANCE_NOW",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "SYSTEMROOT",
    "TMPDIR",
    "https_proxy",
    "no_proxy",
];

#[derive(Debug, Clone, Copy)]
pub struct CloneLimits {
    pub megabytes: u64,
    pub seconds: u64,
}

struct Cloning<'a> {
    context: &'a Context,
    env: Env,
    folder: &'a Path,
    limits: CloneLimits,
    deadline: Instant,
}

/// Makes `NAME.git` in an empty folder: every commit and tree, and the blobs of HEAD alone.
pub fn clone_public(
    context: &Context,
    url: &str,
    folder: &Path,
    name: &str,
    limits: CloneLimits,
) -> Result<Repo> {
    let kept = KEPT_VARIABLES.iter();
    let kept = kept.filter_map(|&name| Some((name.into(), context.env.var_os(name)?.to_owned())));
    let fixed: [(OsString, OsString); 3] = [
        ("HOME".into(), folder.into()),
        ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
        ("GIT_ALLOW_PROTOCOL".into(), "https".into()),
    ];
    let cloning = Cloning {
        context,
        env: Env::new(kept.chain(fixed), folder.to_owned())?,
        folder,
        limits,
        deadline: Instant::now() + Duration::from_secs(limits.seconds),
    };
    let place = folder.join(format!("{name}.git"));
    let clone = [
        "clone",
        "--quiet",
        "--bare",
        "--template=",
        "--filter=blob:none",
    ];
    let clone = GitCommand::new(&cloning.env, folder, clone)?;
    cloning.download(
        clone
            .args(["--no-recurse-submodules", "--", url])
            .arg(&place),
        "",
    )?;

    let mut repo = Repo::discover(&cloning.env, &place)?;
    repo.set_deadline(Some(cloning.deadline));
    if repo
        .git(["rev-parse", "--verify", "--quiet", "HEAD"])?
        .run_or_no()?
        .is_some()
    {
        cloning.fetch_head(&repo)?;
    }
    cloning.weigh_history(&repo)?;
    repo.set_deadline(None);
    Ok(repo)
}

impl Cloning<'_> {
    fn fetch_head(&self, repo: &Repo) -> Result<()> {
        let mut blobs = Vec::new();
        self.each_line(
            repo.git(["ls-tree", "-r", "-t", "HEAD"])?,
            |number, words| {
                if let [_, "blob", id, ..] = words {
                    blobs.push(format!("{id}\n"));
                }
                if number >= MOST_PATHS {
                    return Err(past_limit(format!("it has more than {MOST_PATHS} files")));
                }
                Ok(())
            },
        )?;
        if blobs.is_empty() {
            return Ok(());
        }
        let wanted: BTreeSet<&str> = blobs.iter().map(String::as_str).collect();
        let fetch = repo.git(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"])?;
        let fetch = fetch.config("fetch.negotiationAlgorithm", "noop");
        let options = [
            "--recurse-submodules=no",
            "--filter=blob:none",
            "--stdin",
            "origin",
        ];
        self.download(fetch.args(options), &wanted.into_iter().collect::<String>())?;
        // One blob under many names is read many times.
        self.weigh(sizes(repo)?.input(blobs.concat()), "blob")
    }

    fn weigh_history(&self, repo: &Repo) -> Result<()> {
        self.weigh(
            sizes(repo)?.args(["--batch-all-objects", "--unordered"]),
            "commit",
        )
    }

    /// Bounds the unpacked size of every object, and of all those of one kind together.
    fn weigh(&self, listing: GitCommand, kind: &str) -> Result<()> {
        let mut total = 0_u64;
        self.each_line(listing, |_, words| {
            let size = words.get(1).and_then(|size| size.parse().ok()).unwrap_or(0);
            if words.first() == Some(&kind) {
                total = total.saturating_add(size);
            }
            self.check_size(total.max(size) / UNPACKED_FACTOR)
        })
    }

    fn each_line(
        &self,
        git: GitCommand,
        mut take: impl FnMut(usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        git.stream(|output| {
            output
                .split(b'\n')
                .enumerate()
                .try_for_each(|(number, line)| {
                    self.context.cancel.check()?;
                    let line = line.map_err(unreadable_output)?;
                    take(
                        number,
                        &line.to_str_lossy().split_whitespace().collect::<Vec<_>>(),
                    )
                })
        })
    }

    /// Runs git with the network, and ends it and its helpers at the first limit that it passes.
    fn download(&self, git: GitCommand, input: &str) -> Result<()> {
        let scratch = |text: &str| -> std::io::Result<File> {
            let mut file = tempfile::tempfile_in(self.folder)?;
            file.write_all(text.as_bytes())?;
            file.rewind().map(|()| file)
        };
        let git = git.allow_fetching(&self.env);
        let mut command = git.config("http.followRedirects", "false").into_command()?;
        let started = scratch("").and_then(|complaints| {
            command.stdin(scratch(input)?).stdout(Stdio::null());
            command.stderr(complaints.try_clone()?);
            Ok((ProcessTree::spawn(command)?, complaints))
        });
        let (mut git, mut complaints) = started.cannot("run git in", self.folder)?;
        let status = loop {
            let ended = git.try_wait().map_err(unreadable_output)?;
            let complained = complaints.metadata().map_or(0, |file| file.len());
            self.check_size(size_of(self.folder) + complained)?;
            if let Some(status) = ended {
                break status;
            }
            self.context.cancel.check()?;
            if Instant::now() > self.deadline {
                let seconds = self.limits.seconds;
                return Err(past_limit(format!(
                    "it takes more than {seconds} s to clone"
                )));
            }
            std::thread::sleep(WATCH_EVERY);
        };
        if status.success() {
            return Ok(());
        }
        complaints.rewind().map_err(unreadable_output)?;
        Err(explain(&read_complaints(complaints)))
    }

    fn check_size(&self, bytes: u64) -> Result<()> {
        let megabytes = self.limits.megabytes;
        if bytes > megabytes.saturating_mul(1_000_000) {
            return Err(past_limit(format!("it is larger than {megabytes} MB")));
        }
        Ok(())
    }
}

fn sizes(repo: &Repo) -> Result<GitCommand> {
    repo.git(["cat-file", "--batch-check=%(objecttype) %(objectsize)"])
}

/// Files come and go while git works, so those that cannot be read count as nothing.
fn size_of(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries
        .flat_map(|entry| entry.metadata())
        .map(|file| file.len())
        .sum()
}

fn past_limit(reason: String) -> Error {
    Error::new(
        ErrorKind::Limit,
        format!("this room cannot take that repository: {reason}"),
    )
    .hint("clone it yourself, and run 'git seance' inside it")
}

fn explain(complaints: &str) -> Error {
    let says = |signs: &[&str]| signs.iter().any(|sign| complaints.contains(sign));
    if says(&[
        "error: 301",
        "error: 302",
        "error: 303",
        "error: 307",
        "error: 308",
    ]) {
        return Error::new(ErrorKind::NotFound, "that repository has moved")
            .hint("redirects are not followed: paste its present address");
    }
    if says(&[
        "not found",
        "could not read Username",
        "error: 403",
        "error: 410",
    ]) {
        return Error::new(
            ErrorKind::NotFound,
            "there is no public repository at that address",
        )
        .hint("check the spelling; a private repository cannot be summoned here");
    }
    super::program::failure("clone", complaints)
}
