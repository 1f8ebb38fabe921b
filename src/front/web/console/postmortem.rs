//! What follows a verdict: the culprit's diff, replaying a fix, the autopsy and the exports.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::json;

use super::cases::Filed;
use super::{Console, Shared};
use crate::base::error::{Error, Result};
use crate::front::render::postmortem::export::{self, Format};
use crate::front::web::input::{Params, Posted};
use crate::front::web::job::Job;
use crate::front::web::recording::case_page;
use crate::jobs::time_of_death::replay::{self, Proposal};
use crate::jobs::time_of_death::{Case, Report, autopsy, cause};

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/case/diff", get(diff))
        .route("/case/export", get(export))
        .route("/case/replay", post(replay))
        .route("/case/autopsy", post(autopsy))
}

async fn diff(State(console): Shared, job: Job, Params(it): Params<Filed>) -> Response {
    job.run(move |task| {
        let case = console.load_case(&task.context, &it.case)?;
        Ok(cause::diff(
            &console.folders.repo(&case.header.repository)?,
            &case,
        )?)
    })
    .await
}

#[derive(Deserialize)]
struct Export {
    case: String,
    format: String,
}

async fn export(State(console): Shared, job: Job, Params(it): Params<Export>) -> Response {
    job.run(move |task| {
        let case = console.load_case(&task.context, &it.case)?;
        let text = |format| export::export(&task.context.env, &Report::of(&case)?, format);
        let (ending, text) = match it.format.as_str() {
            "md" => (".md", text(Format::Md)?),
            "json" => (".json", text(Format::Json)?),
            "issue" => ("-issue.md", text(Format::Issue)?),
            "html" => {
                let repo = console.folders.repo(&case.header.repository)?;
                (".html", case_page(&task.context, &case, Some(&repo), None)?)
            }
            other => {
                let unknown = Error::usage(format!("'{other}' is not a format"));
                return Err(unknown.hint("use md, json, issue or html").into());
            }
        };
        Ok(json!({ "name": format!("case-{}{ending}", case.header.id), "text": text }))
    })
    .await
}

/// With none of `rev`, `patch` and `undo`, the proposal is the uncommitted changes.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Offer {
    case: String,
    rev: Option<String>,
    patch: Option<String>,
    /// The case's own patch, which undoes the fatal hunks.
    undo: bool,
    allow: Vec<String>,
}

impl Offer {
    fn into_request(self, case: &Case) -> Result<replay::Request> {
        let patch = |name: &str, bytes| Proposal::Patch {
            name: name.to_owned(),
            bytes,
        };
        let proposal = match (self.rev, self.patch, self.undo) {
            (None, None, false) => Proposal::Uncommitted,
            (Some(revision), None, false) => Proposal::Rev(revision),
            (None, Some(text), false) => patch("pasted", text.into_bytes()),
            (None, None, true) => {
                let none = || Error::usage("this case has no patch that undoes its fatal hunks");
                patch("undo", cause::undo_patch(case)?.ok_or_else(none)?)
            }
            _ => return Err(Error::usage("give only one of rev, patch and undo")),
        };
        Ok(replay::Request {
            proposal,
            allow: self.allow,
            folder: String::new(),
        })
    }
}

async fn replay(State(console): Shared, job: Job, Posted(offer): Posted<Offer>) -> Response {
    job.run(move |task| {
        let (mut case, repo) = console.open_case(&task.context, &offer.case)?;
        let request = offer.into_request(&case)?;
        Ok(replay::replay(&task.context, &repo, &mut case, &request)?)
    })
    .await
}

async fn autopsy(State(console): Shared, job: Job, Posted(it): Posted<Filed>) -> Response {
    job.run(move |task| {
        let (mut case, repo) = console.open_case(&task.context, &it.case)?;
        Ok(autopsy::autopsy(
            &task.context,
            &repo,
            &mut case,
            task.model()?.as_ref(),
        )?)
    })
    .await
}
