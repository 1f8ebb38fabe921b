//! What follows a verdict: the culprit's diff, replaying a fix, the autopsy and the exports.

use std::path::PathBuf;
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
use crate::jobs::time_of_death::{
    self as jobs, AutopsyRequest, CaseRequest, Proposal, ReplayRequest,
};

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/case/diff", get(diff))
        .route("/case/export", get(export))
        .route("/case/replay", post(replay))
        .route("/case/autopsy", post(autopsy))
}

async fn diff(State(console): Shared, job: Job, Params(it): Params<Filed>) -> Response {
    job.run(move |task| {
        let case = console.admit_case(&task.context, &it.case)?;
        Ok(jobs::diff(&task.context, &case)?)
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
        let report = console.report(&task.context, &it.case)?;
        let text = |format| export::export(&task.context.env, &report, format);
        let (ending, text) = match it.format.as_str() {
            "md" => (".md", text(Format::Md)?),
            "json" => (".json", text(Format::Json)?),
            "issue" => ("-issue.md", text(Format::Issue)?),
            "html" => {
                let diff =
                    jobs::diff(&task.context, &console.admit_case(&task.context, &it.case)?)?;
                (
                    ".html",
                    case_page(&task.context, &report, Some(&diff), None)?,
                )
            }
            other => {
                let unknown = Error::usage(format!("'{other}' is not a format"));
                return Err(unknown.hint("use md, json, issue or html").into());
            }
        };
        Ok(json!({ "name": format!("case-{}{ending}", report.case), "text": text }))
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
    allow: Vec<PathBuf>,
}

impl Offer {
    fn into_request(self, case: CaseRequest) -> Result<ReplayRequest> {
        let proposal = match (self.rev, self.patch, self.undo) {
            (None, None, false) => Proposal::Uncommitted,
            (Some(revision), None, false) => Proposal::Rev(revision),
            (None, Some(text), false) => Proposal::Patch {
                name: "pasted".to_owned(),
                bytes: text.into_bytes(),
            },
            (None, None, true) => Proposal::Undo,
            _ => return Err(Error::usage("give only one of rev, patch and undo")),
        };
        Ok(ReplayRequest {
            case,
            proposal,
            allow: self.allow,
        })
    }
}

async fn replay(State(console): Shared, job: Job, Posted(offer): Posted<Offer>) -> Response {
    job.run(move |task| {
        let case = console.admit_case(&task.context, &offer.case)?;
        Ok(jobs::replay(&task.context, &offer.into_request(case)?)?)
    })
    .await
}

async fn autopsy(State(console): Shared, job: Job, Posted(it): Posted<Filed>) -> Response {
    job.run(move |task| {
        let case = console.admit_case(&task.context, &it.case)?;
        let request = AutopsyRequest {
            case,
            model: task.model.clone(),
        };
        Ok(jobs::autopsy(&task.context, &request, &mut |_| ())?)
    })
    .await
}
