//! A recorded page: one file that holds its styles, its script and its reports.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assets, guard, linker};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, Result};
use crate::front::render::sharing::Sharing;
use crate::jobs::seance::ghost::RecordedSeance;
use crate::jobs::time_of_death::cause::Diff;
use crate::jobs::time_of_death::{self, CaseRequest, Report};

const DATA_TAG: &str = r#"<script type="application/json" id="recording">"#;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Recording<'a> {
    schema: u8,
    recorded: Date,
    room: Option<&'a str>,
    /// A `RecordedSeance` or a `RecordedCase`, made fit to share.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    reports: Value,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordedCase<'a> {
    case: &'a Report,
    diff: Option<Diff>,
}

/// `room` is an address to link, which [`check_room`] has passed.
pub fn seance_page(context: &Context, seance: &RecordedSeance, room: Option<&str>) -> String {
    page(context, json!(seance), room)
}

/// The culprit's whole diff is read through `source`. Failing that, the page has the fatal hunks.
pub fn case_page(
    context: &Context,
    case: &Report,
    source: Result<CaseRequest>,
    room: Option<&str>,
) -> Result<String> {
    check_room(room)?;
    let diff = source.and_then(|source| time_of_death::diff(context, &source));
    context.cancel.check()?;
    if let Err(error) = &diff {
        let warning = format!("the culprit's whole diff is left out: {error}");
        context.notices.warning(&warning);
    }
    let diff = diff.ok();
    Ok(page(context, json!(RecordedCase { case, diff }), room))
}

pub fn is_recording(page: &str) -> bool {
    page.contains(DATA_TAG)
}

pub fn check_room(room: Option<&str>) -> Result<()> {
    let is_plain = |url: url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
    };
    if room.is_some_and(|room| !url::Url::parse(room).is_ok_and(is_plain)) {
        return Err(Error::usage("--room is not the address of a public room")
            .hint("write it like https://seance.example.org, with no password or token"));
    }
    Ok(())
}

fn page(context: &Context, mut reports: Value, room: Option<&str>) -> String {
    Sharing::new(&context.env).data(&mut reports);
    let data = json!(Recording {
        schema: 1,
        recorded: Date::local(context.env.now()),
        room,
        reports
    });
    // With no "<" in it, nothing in the data can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let (styles, script) = (
        assets::styles().replace('\r', ""),
        linker::link("recording.js"),
    );
    let digest = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "{}; script-src {}; style-src {}",
        guard::POLICY,
        digest(&script),
        digest(&styles)
    );
    assets::page(&format!(
        r#"<meta http-equiv="Content-Security-Policy" content="{policy}" />
    <style>{styles}</style>
    {DATA_TAG}{data}</script>
    <script type="module">{script}</script>"#
    ))
}
