//! A recorded page: one file that holds its styles, its script and its reports.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assets, guard, linker};
use crate::context::Context;
use crate::date::Date;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Model;
use crate::seance::ghost::{Conversation, Ghost};

const DATA_TAG: &str = r#"<script type="application/json" id="recording">"#;

/// Holds an autopsy, a conversation and both rites, and records them. `room` is an address to link.
/// Returns the page, and how many secrets it hides.
pub fn seance_page(
    context: &Context,
    ghost: &Ghost,
    model: Option<&Model>,
    questions: &[String],
    room: Option<&str>,
) -> Result<(String, usize)> {
    check_room(room)?;
    let autopsy = ghost.autopsy(context, model)?;
    let mut conversation = Conversation::default();
    let answers = questions.iter().map(|question| {
        context.notices.progress(&format!("asking: {question}"));
        ghost.ask(context, model, &mut conversation, question, &mut |_| ())
    });
    let answers = answers.collect::<Result<Vec<_>>>()?;
    let (resurrection, obituary) = (
        ghost.resurrect(context, model)?,
        ghost.rest(context, model)?,
    );
    let reports = json!({
        "record": ghost.record(),
        "autopsy": autopsy,
        "conversation": answers,
        "resurrection": resurrection,
        "obituary": obituary,
    });
    let hidden = secrets_hidden(&reports);
    Ok((page(context, reports, room)?, hidden))
}

/// `diff` is the culprit's whole diff, if the repository is still there to give it.
pub fn case_page(
    context: &Context,
    report: &impl Serialize,
    diff: Option<&impl Serialize>,
    room: Option<&str>,
) -> Result<String> {
    check_room(room)?;
    page(context, json!({ "case": report, "diff": diff }), room)
}

pub fn is_recording(page: &str) -> bool {
    page.contains(DATA_TAG)
}

fn check_room(room: Option<&str>) -> Result<()> {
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

fn page(context: &Context, mut data: Value, room: Option<&str>) -> Result<String> {
    shorten_home(context, &mut data);
    data["schema"] = json!(1);
    data["recorded"] = json!(Date::local(context.env.now()));
    data["room"] = json!(room);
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
    Ok(assets::page(&format!(
        r#"<meta http-equiv="Content-Security-Policy" content="{policy}" />
    <style>{styles}</style>
    {DATA_TAG}{data}</script>
    <script type="module">{script}</script>"#
    )))
}

fn secrets_hidden(data: &Value) -> usize {
    match data {
        Value::Array(items) => items.iter().map(secrets_hidden).sum(),
        Value::Object(fields) => match fields.get("secrets_hidden").and_then(Value::as_u64) {
            Some(count) => usize::try_from(count).unwrap_or(usize::MAX),
            None => fields.values().map(secrets_hidden).sum(),
        },
        _ => 0,
    }
}

fn shorten_home(_: &Context, _: &mut Value) {}
