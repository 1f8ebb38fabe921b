//! The page's files, embedded in the binary.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse};
use axum::routing::get;

use super::refusal::{Refusal, Served};

macro_rules! embed {
    ($folder:literal: $($path:literal),+ $(,)?) => {
        &[$(($path, include_str!(concat!("assets/", $folder, "/", $path)))),+]
    };
}

const STYLES: &[(&str, &str)] = embed!("css":
    "base.css", "night.css", "parts.css", "graveyard.css", "grave.css", "why.css", "case.css",
    "measurement.css",
);

const MODULES: &[(&str, &str)] = embed!("js":
    "api.js",
    "console.js",
    "dom.js",
    "format.js",
    "recording.js",
    "route.js",
    "status.js",
    "storage.js",
    "terms.js",
    "art/ghost.js",
    "art/heartbeat.js",
    "art/night.js",
    "art/random.js",
    "art/stone.js",
    "parts/citations.js",
    "parts/dialogs.js",
    "parts/diffs.js",
    "parts/frame.js",
    "parts/navigation.js",
    "parts/repositories.js",
    "parts/speaker.js",
    "parts/states.js",
    "parts/tour.js",
    "parts/widgets.js",
    "views/archive.js",
    "views/autopsy.js",
    "views/case.js",
    "views/cases.js",
    "views/commit-strip.js",
    "views/conversation.js",
    "views/finder.js",
    "views/grave.js",
    "views/graveyard.js",
    "views/line-answer.js",
    "views/listing.js",
    "views/live-case.js",
    "views/live-grave.js",
    "views/measurement.js",
    "views/postmortem.js",
    "views/reader.js",
    "views/receipts.js",
    "views/record.js",
    "views/resurrect-or-rest.js",
    "views/search-form.js",
    "views/summon.js",
    "views/turn.js",
    "views/why.js",
);

const SERVED_HEAD: &str = r#"<link rel="stylesheet" href="console.css" />
    <script type="module" src="js/console.js"></script>"#;

pub fn module(path: &str) -> Option<&'static str> {
    let found = MODULES.iter().find(|(name, _)| *name == path);
    found.map(|(_, source)| *source)
}

pub fn styles() -> String {
    STYLES.iter().map(|(_, source)| *source).collect()
}

pub fn page(head: &str) -> String {
    include_str!("assets/page.html").replacen("<!-- styles and scripts -->", head, 1)
}

pub fn routes() -> Router {
    let css = [(header::CONTENT_TYPE, "text/css; charset=utf-8")];
    Router::new()
        .route("/", get(Html(page(SERVED_HEAD))))
        .route("/console.css", get((css, styles())))
        .route("/js/{*path}", get(script))
}

async fn script(Path(path): Path<String>) -> Served<impl IntoResponse> {
    let missing = || Refusal::new(StatusCode::NOT_FOUND, "there is no such script");
    let source = module(&path).ok_or_else(missing)?;
    Ok((
        [(header::CONTENT_TYPE, "text/javascript; charset=utf-8")],
        source,
    ))
}
