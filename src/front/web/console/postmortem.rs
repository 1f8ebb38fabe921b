//! What follows a verdict: the culprit's diff, replaying a fix, the autopsy and the exports.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Console;
use super::cases::Filed;
use crate::base::error::{Error, Result};
use crate::front::render::postmortem::export::{self, Format};
use crate::front::web::input::{Params, Posted};
use crate::front::web::recording::case_page;
use crate::front::web::refusal::Served;
use crate::front::web::responder::Caller;
use crate::front::web::routes::{GET, POST, Routes};
use crate::jobs::time_of_death::autopsy::Autopsy;
use crate::jobs::time_of_death::cause::Diff;
use crate::jobs::time_of_death::replay::Replay;
use crate::jobs::time_of_death::{
    self as jobs, AutopsyRequest, CaseRequest, Event, Proposal, ReplayRequest,
};

pub fn routes(table: Routes<Console>) -> Routes<Console> {
    table
        .route(GET, "/case/diff", diff)
        .route(GET, "/case/export", export)
        .route(POST, "/case/replay", replay)
        .route(POST, "/case/autopsy", autopsy)
}

fn diff(console: &Console, caller: &Caller, Params(it): Params<Filed>) -> Served<Diff> {
    let case = console.admit_case(&caller.context, &it)?;
    Ok(jobs::diff(&caller.context, &case)?)
}

#[derive(Deserialize)]
struct Export {
    #[serde(flatten)]
    filed: Filed,
    format: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ExportedCase {
    name: String,
    text: String,
}

fn export(console: &Console, caller: &Caller, Params(it): Params<Export>) -> Served<ExportedCase> {
    let report = console.report(&caller.context, &it.filed.case)?;
    let text = |format| export::export(&caller.context.env, &report, format);
    let (ending, text) = match it.format.as_str() {
        "md" => (".md", text(Format::Md)?),
        "json" => (".json", text(Format::Json)?),
        "issue" => ("-issue.md", text(Format::Issue)?),
        "html" => {
            let case = console.admit_case(&caller.context, &it.filed);
            let case = case.map_err(|refusal| refusal.error);
            (".html", case_page(&caller.context, &report, case, None)?)
        }
        other => {
            let unknown = Error::usage(format!("'{other}' is not a format"));
            return Err(unknown.hint("use md, json, issue or html").into());
        }
    };
    let name = format!("case-{}{ending}", report.case);
    Ok(ExportedCase { name, text })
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

fn replay(console: &Console, caller: &Caller, Posted(offer): Posted<Offer>) -> Served<Replay> {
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
}

fn autopsy(console: &Console, caller: &Caller, Posted(it): Posted<Filed>) -> Served<Autopsy> {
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
}
