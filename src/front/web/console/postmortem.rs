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
use crate::front::web::recording::case_page;
use crate::front::web::responder::Responder;
use crate::jobs::time_of_death::{
    self as jobs, AutopsyRequest, CaseRequest, Event, Proposal, ReplayRequest,
};

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/case/diff", get(diff))
        .route("/case/export", get(export))
        .route("/case/replay", post(replay))
        .route("/case/autopsy", post(autopsy))
}

async fn diff(State(console): Shared, responder: Responder, Params(it): Params<Filed>) -> Response {
    responder
        .run(move |caller| {
            let case = console.admit_case(&caller.context, &it)?;
            Ok(jobs::diff(&caller.context, &case)?)
        })
        .await
}

#[derive(Deserialize)]
struct Export {
    #[serde(flatten)]
    filed: Filed,
    format: String,
}

async fn export(
    State(console): Shared,
    responder: Responder,
    Params(it): Params<Export>,
) -> Response {
    responder
        .run(move |caller| {
            let report = console.report(&caller.context, &it.filed.case)?;
            let text = |format| export::export(&caller.context.env, &report, format);
            let (ending, text) = match it.format.as_str() {
                "md" => (".md", text(Format::Md)?),
                "json" => (".json", text(Format::Json)?),
                "issue" => ("-issue.md", text(Format::Issue)?),
                "html" => {
                    let case = console.admit_case(&caller.context, &it.filed);
                    let diff = case.and_then(|case| Ok(jobs::diff(&caller.context, &case)?));
                    if let Err(refusal) = &diff {
                        let warning =
                            format!("the page shows only the fatal hunks: {}", refusal.error);
                        caller.context.notices.warning(&warning);
                    }
                    let page = case_page(&caller.context, &report, diff.ok().as_ref(), None)?;
                    (".html", page)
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
    repo: Option<String>,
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

async fn replay(
    State(console): Shared,
    responder: Responder,
    Posted(offer): Posted<Offer>,
) -> Response {
    responder
        .run(move |caller| {
            let filed = Filed {
                case: offer.case.clone(),
                repo: offer.repo.clone(),
            };
            let context = &caller.context;
            let mut request = offer.into_request(console.admit_case(context, &filed)?)?;
            for path in &mut request.allow {
                *path = console.folders.expand_home(&path);
            }
            let replay = || jobs::replay(context, &request);
            Ok(console.searches.attend(context, &filed.case, replay)?)
        })
        .await
}

async fn autopsy(
    State(console): Shared,
    responder: Responder,
    Posted(it): Posted<Filed>,
) -> Response {
    responder
        .run(move |caller| {
            let context = &caller.context;
            let request = AutopsyRequest {
                case: console.admit_case(context, &it)?,
                model: caller.model.clone(),
            };
            let mut on_event = |event: Event| {
                if let Event::Observed(early) = event {
                    caller.send_built_in(early);
                }
            };
            let autopsy = || jobs::autopsy(context, &request, &mut on_event);
            Ok(console.searches.attend(context, &it.case, autopsy)?)
        })
        .await
}
