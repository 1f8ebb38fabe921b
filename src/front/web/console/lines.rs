//! A repository's files, and why a line of one is as it is.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use bstr::{BString, ByteSlice};
use serde::Deserialize;
use serde_json::json;

use super::folders::check_within;
use super::{Console, Shared};
use crate::base::error::{Error, ErrorKind};
use crate::base::platform;
use crate::base::redact::{is_secret_file, redact};
use crate::front::web::ghosts::Named;
use crate::front::web::input::{Params, Posted, bounded_question};
use crate::front::web::job::Job;
use crate::front::web::refusal::Served;
use crate::jobs::pamyo::{self, Location, Part, Request, WhyEvent};
use crate::outside::git::Repo;
use crate::outside::model::ModelChoice;

const MOST_LINES: usize = 50_000;
const LONGEST_LINE: usize = 2000;

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/files", get(files))
        .route("/file", get(file))
        .route("/why", post(why))
}

/// Committed files only: nothing else has a history.
fn committed(repo: &Repo) -> Served<Vec<BString>> {
    let files = repo.head()?.map(|head| repo.files_at(head)).transpose()?;
    let files = files.into_iter().flatten().filter(|it| it.mode.is_file());
    Ok(files
        .map(|it| it.path)
        .filter(|path| !is_secret_file(path))
        .collect())
}

/// The path's bytes. JSON can only carry a name that is not UTF-8 with its odd bytes replaced.
fn stored_path(repo: &Repo, path: &str) -> Served<BString> {
    check_within(repo, path)?;
    if !path.contains(char::REPLACEMENT_CHARACTER) {
        return Ok(path.into());
    }
    let found = committed(repo)?
        .into_iter()
        .find(|it| it.to_str_lossy() == path);
    Ok(found.unwrap_or_else(|| path.into()))
}

async fn files(State(console): Shared, job: Job, Params(it): Params<Named>) -> Response {
    job.run(move |_| {
        let paths = committed(&console.folders.repo(&it.repo)?)?;
        let paths: Vec<_> = paths.iter().map(|path| path.to_str_lossy()).collect();
        Ok(json!({ "files": paths }))
    })
    .await
}

#[derive(Deserialize)]
struct Opened {
    repo: String,
    path: String,
}

async fn file(State(console): Shared, job: Job, Params(it): Params<Opened>) -> Response {
    job.run(move |task| {
        let repo = console.folders.repo(&it.repo)?;
        let text = pamyo::working_copy(&task.context, &repo, stored_path(&repo, &it.path)?)?;
        let text = redact(&text);
        let shown = |line: &str| match line.char_indices().nth(LONGEST_LINE) {
            Some((end, _)) => format!("{} …", &line[..end]),
            None => line.to_owned(),
        };
        let lines: Vec<_> = text.lines().take(MOST_LINES + 1).map(shown).collect();
        if lines.len() > MOST_LINES {
            let message = format!("'{}' has more than {MOST_LINES} lines", it.path);
            let hint = format!("ask in the terminal: git pamyo {}:LINE", it.path);
            return Err(Error::new(ErrorKind::Limit, message).hint(hint).into());
        }
        Ok(json!({ "path": it.path, "lines": lines, "secrets_hidden": text.hidden() }))
    })
    .await
}

#[derive(Deserialize)]
struct Asked {
    repo: String,
    path: String,
    line: usize,
    end_line: Option<usize>,
    #[serde(default)]
    question: String,
    /// False asks the built-in engine, even if there is a model.
    model: Option<bool>,
}

async fn why(State(console): Shared, job: Job, Posted(it): Posted<Asked>) -> Response {
    job.run(move |task| {
        let repo = console.folders.repo(&it.repo)?;
        let path = platform::path_from_git(&stored_path(&repo, &it.path)?);
        let (first, last) = (it.line, it.end_line.unwrap_or(it.line));
        let request = Request {
            repository: Some(repo.root().to_owned()),
            fetch: console.folders.fetch,
            question: bounded_question(&it.question)?.to_owned(),
            model: match it.model {
                Some(false) => ModelChoice::None,
                _ => task.model.clone(),
            },
            ..Request::new(Location::new(path, Part::Lines { first, last }))
        };
        let mut send = |WhyEvent::BuiltInAnswer(first): WhyEvent| task.send("built_in", first);
        Ok(pamyo::why(&task.context, &request, &mut send)?)
    })
    .await
}
