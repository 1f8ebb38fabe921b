//! A repository's files, and why a line of one is as it is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Console;
use super::folders::{check_within, may_stand_for_odd_bytes, name_meant};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::front::web::ghosts::Named;
use crate::front::web::input::{Params, Posted, bounded_question};
use crate::front::web::refusal::Served;
use crate::front::web::responder::{Caller, ServerEvent};
use crate::front::web::routes::{GET, POST, Routes};
use crate::jobs::pamyo::report::Answer;
use crate::jobs::pamyo::{self, Location, Part, Request, WhyEvent, files};
use crate::outside::git::Repo;
use crate::outside::model::ModelChoice;

const MOST_LINES: usize = 50_000;
const LONGEST_LINE: usize = 2000;

pub fn routes(table: Routes<Console>) -> Routes<Console> {
    table
        .route(GET, "/files", list)
        .route(GET, "/location", location)
        .route(GET, "/file", file)
        .route(POST, "/why", why)
}

fn stored_path(repo: &Repo, path: &str) -> Served<PathBuf> {
    check_within(repo, path)?;
    let names = may_stand_for_odd_bytes(path).then(|| files::list(repo));
    let meant = name_meant(path, names.transpose()?.into_iter().flatten(), |it| it);
    Ok(meant.map_or_else(|| path.into(), |name| platform::path_from_git(&name)))
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct FileNames {
    files: Vec<String>,
}

fn list(console: &Console, _: &Caller, Params(it): Params<Named>) -> Served<FileNames> {
    let paths = files::list(&console.folders.repo(&it.repo)?)?;
    let files = Vec::from_iter(paths.iter().map(|path| platform::escape_name(path)));
    Ok(FileNames { files })
}

#[derive(Deserialize)]
struct Typed {
    repo: String,
    text: String,
}

/// The fields that `why` takes.
#[derive(Serialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
struct TypedLocation {
    path: String,
    line: Option<usize>,
    end_line: Option<usize>,
    name: Option<String>,
}

fn location(
    console: &Console,
    caller: &Caller,
    Params(it): Params<Typed>,
) -> Served<TypedLocation> {
    let repo = console.folders.repo(&it.repo)?;
    let found = files::locate(&caller.context, &repo, it.text.trim())?;
    let mut typed = TypedLocation {
        path: platform::escape_name(&platform::path_to_git(&found.path)),
        ..TypedLocation::default()
    };
    match found.part {
        Part::Lines { first, last } => (typed.line, typed.end_line) = (Some(first), Some(last)),
        Part::Name(name) => typed.name = Some(name),
        Part::Whole => {}
    }
    Ok(typed)
}

#[derive(Deserialize)]
struct Opened {
    repo: String,
    path: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SourceFile {
    path: String,
    lines: Vec<String>,
    digest: String,
    secrets_hidden: usize,
}

fn file(console: &Console, caller: &Caller, Params(it): Params<Opened>) -> Served<SourceFile> {
    let repo = console.folders.repo(&it.repo)?;
    let file = files::open(&caller.context, &repo, &stored_path(&repo, &it.path)?)?;
    let shown = |line: &str| match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{} …", &line[..end]),
        None => line.to_owned(),
    };
    let lines: Vec<_> = file.text.lines().take(MOST_LINES + 1).map(shown).collect();
    if lines.len() > MOST_LINES {
        let message = format!("'{}' has more than {MOST_LINES} lines", it.path);
        let hint = format!("it is not shown, but you can ask about {}:LINE", it.path);
        return Err(Error::new(ErrorKind::Limit, message).hint(hint).into());
    }
    Ok(SourceFile {
        path: it.path,
        lines,
        digest: file.digest,
        secrets_hidden: file.text.hidden(),
    })
}

/// With neither `line` nor `name`, it is about the file itself.
#[derive(Deserialize)]
struct Asked {
    repo: String,
    path: String,
    line: Option<usize>,
    end_line: Option<usize>,
    name: Option<String>,
    /// As `file` gave it.
    digest: Option<String>,
    #[serde(default)]
    question: String,
    /// False asks the built-in engine, even if there is a model.
    model: Option<bool>,
}

impl Asked {
    fn part(&self) -> Result<Part> {
        match (self.line, self.end_line, &self.name) {
            (Some(first), last, None) => Ok(Part::Lines {
                first,
                last: last.unwrap_or(first),
            }),
            (None, None, Some(name)) => Ok(Part::Name(name.clone())),
            (None, None, None) => Ok(Part::Whole),
            _ => Err(Error::usage(
                "give a line, with or without end_line, or else a name",
            )),
        }
    }
}

fn why(console: &Console, caller: &Caller, Posted(it): Posted<Asked>) -> Served<Answer> {
    let repo = console.folders.repo(&it.repo)?;
    let location = Location::new(stored_path(&repo, &it.path)?, it.part()?);
    let request = Request {
        repository: Some(repo.root().to_owned()),
        fetch: console.folders.fetch,
        question: bounded_question(&it.question)?.to_owned(),
        seen_digest: it.digest,
        model: match it.model {
            Some(false) => ModelChoice::None,
            _ => caller.model.clone(),
        },
        ..Request::new(location)
    };
    let mut send = |event: WhyEvent| match event {
        WhyEvent::Traced(traced) => caller.send(&ServerEvent::Traced { traced }),
        WhyEvent::BuiltInAnswer(early) => caller.send_built_in(early),
    };
    Ok(pamyo::why(&caller.context, &request, &mut send)?)
}
