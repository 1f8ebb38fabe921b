//! The small language in which the samples' histories are written.
//!
//! A line that starts with `@` is a step, and the lines under it are its text:
//!
//! | Step | Text |
//! |---|---|
//! | `@repo PATH` | none; starts a repository |
//! | `@write FILE`, `@append FILE` | the content |
//! | `@edit FILE` | lines marked `-`, which the lines marked `+` replace |
//! | `@commit DATE AUTHOR` | the message |
//! | `@clock DATE`, `@clock now` | none; dates the files and git steps that follow |
//! | `@git ARGUMENTS` | none |

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::outside::git::SampleRepo;

const AUTHORS: [(&str, &str, &str); 3] = [
    ("a", "A. Author (synthetic)", "a@example.invalid"),
    ("b", "B. Builder (synthetic)", "b@example.invalid"),
    ("c", "다 개발자 (synthetic)", "c@example.invalid"),
];

pub fn tell(context: &Context, story: &str, root: &Path) -> Result<()> {
    let story = format!("\n{}", story.replace("\r\n", "\n"));
    let mut current = None;
    for step in story.split("\n@").skip(1) {
        context.cancel.check()?;
        let (heading, text) = step.split_once('\n').unwrap_or((step, ""));
        let words = shell_words::split(heading).map_err(|_| broken(heading))?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let text = format!("{}\n", text.trim_end_matches('\n'));
        if let ["repo", path] = words[..] {
            let (folder, (_, name, email)) = (root.join(path), AUTHORS[0]);
            fs::create_dir_all(&folder).cannot("create", &folder)?;
            current = Some(SampleRepo::create(&context.env, &folder, name, email)?);
        } else {
            let repo = current.as_mut().ok_or_else(|| broken(heading))?;
            take_step(context, repo, &words, &text)?;
        }
    }
    Ok(())
}

fn take_step(context: &Context, repo: &mut SampleRepo, words: &[&str], text: &str) -> Result<()> {
    let broken = || broken(&words.join(" "));
    match *words {
        ["write", file] => write(repo, file, text)?,
        ["append", file] => write(repo, file, &(read(repo, file)? + text))?,
        ["edit", file] => {
            let marked = |mark| -> String {
                let lines = text.split_inclusive('\n');
                lines.filter_map(|line| line.strip_prefix(mark)).collect()
            };
            let content = read(repo, file)?;
            let (before, after) = content.split_once(&marked('-')).ok_or_else(broken)?;
            write(repo, file, &[before, &marked('+'), after].concat())?;
        }
        ["clock", "now"] => repo.date = Date::local(context.env.now()),
        ["clock", date] => repo.date = date.parse().map_err(|_| broken())?,
        ["commit", date, author] => {
            let author = AUTHORS.iter().find(|(key, ..)| *key == author);
            (_, repo.name, repo.email) = *author.ok_or_else(broken)?;
            repo.date = date.parse().map_err(|_| broken())?;
            repo.git(&["add", "--all"])?;
            repo.git(&["commit", "--message", text])?;
        }
        ["git", ref args @ ..] => repo.git(args)?,
        _ => return Err(broken()),
    }
    Ok(())
}

fn read(repo: &SampleRepo, file: &str) -> Result<String> {
    let path = repo.folder().join(file);
    fs::read_to_string(&path).cannot("read", &path)
}

/// Dated by the story's clock, since a fresh edit would bring a grave to life.
fn write(repo: &SampleRepo, file: &str, content: &str) -> Result<()> {
    let path = repo.folder().join(file);
    // Replaced rather than rewritten: with an old date and the same size, git could miss the edit.
    let fresh = path.with_extension("new");
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(repo.folder()))?;
        let mut out = File::create(&fresh)?;
        out.write_all(content.as_bytes())?;
        out.set_modified(UNIX_EPOCH + Duration::from_secs(repo.date.seconds().unsigned_abs()))?;
        drop(out);
        fs::rename(&fresh, &path)
    };
    write().cannot("write", &path)
}

fn broken(step: &str) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("the demo's story is broken at '@{step}'"),
    )
}
