//! A repository's files, and why a line of one is as it is.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::json;

use super::folders::{check_within, may_stand_for_odd_bytes, name_meant};
use super::{Console, Shared};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::front::web::ghosts::Named;
use crate::front::web::input::{Params, Posted, bounded_question};
use crate::front::web::refusal::Served;
use crate::front::web::responder::Responder;
use crate::jobs::pamyo::{self, Location, Part, Request, WhyEvent, files};
use crate::outside::git::Repo;
use crate::outside::model::ModelChoice;

const MOST_LINES: usize = 50_000;
const LONGEST_LINE: usize = 2000;

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/files", get(list))
        .route("/location", get(location))
        .route("/file", get(file))
        .route("/why", post(why))
}

fn stored_path(repo: &Repo, path: &str) -> Served<PathBuf> {
    check_within(repo, path)?;
    let names = may_stand_for_odd_bytes(path).then(|| files::list(repo));
    let meant = name_meant(path, names.transpose()?.into_iter().flatten(), |it| it);
    Ok(meant.map_or_else(|| path.into(), |name| platform::path_from_git(&name)))
}

async fn list(State(console): Shared, responder: Responder, Params(it): Params<Named>) -> Response {
    responder
        .run(move |_| {
            let paths = files::list(&console.folders.repo(&it.repo)?)?;
            let paths = Vec::from_iter(paths.iter().map(|path| platform::escape_name(path)));
            Ok(json!({ "files": paths }))
        })
        .await
}

#[derive(Deserialize)]
struct Typed {
    repo: String,
    text: String,
}

/// Gives the fields that `why` takes.
async fn location(
    State(console): Shared,
    responder: Responder,
    Params(it): Params<Typed>,
) -> Response {
    responder
        .run(move |caller| {
            let repo = console.folders.repo(&it.repo)?;
            let found = files::locate(&caller.context, &repo, it.text.trim())?;
            let path = platform::escape_name(&platform::path_to_git(&found.path));
            Ok(match found.part {
                Part::Lines { first, last } => {
                    json!({ "path": path, "line": first, "end_line": last })
                }
                Part::Name(name) => json!({ "path": path, "name": name }),
                Part::Whole => json!({ "path": path }),
            })
        })
        .await
}

#[derive(Deserialize)]
struct Opened {
    repo: String,
    path: String,
}

async fn file(
    State(console): Shared,
    responder: Responder,
    Params(it): Params<Opened>,
) -> Response {
    responder
        .run(move |caller| {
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
            Ok(json!({
                "path": it.path,
                "lines": lines,
                "digest": file.digest,
                "secrets_hidden": file.text.hidden(),
            }))
        })
        .await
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

async fn why(State(console): Shared, responder: Responder, Posted(it): Posted<Asked>) -> Response {
    responder
        .run(move |caller| {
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
            let mut send = |WhyEvent::BuiltInAnswer(early): WhyEvent| caller.send_built_in(early);
            Ok(pamyo::why(&caller.context, &request, &mut send)?)
        })
        .await
}
