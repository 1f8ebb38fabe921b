//! GitLab's REST API, version 4.

use serde_json::Value;

use super::http::ForgeApi;
use super::{Anchor, Post, Thread, TicketNumber, text};
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::outside::git::Oid;

pub fn merge_requests_of(api: &mut ForgeApi, commit: Oid) -> Result<Vec<TicketNumber>> {
    let requests = api.list(&format!("repository/commits/{commit}/merge_requests"))?;
    let merged = requests.iter().filter(|it| it["state"] == "merged");
    let ticket = |request: &Value| {
        Some(TicketNumber {
            number: request["iid"].as_u64()?,
            is_merge_request: true,
        })
    };
    Ok(merged.filter_map(ticket).collect())
}

pub fn thread(api: &mut ForgeApi, ticket: TicketNumber) -> Result<Option<Thread>> {
    let path = match ticket.is_merge_request {
        true => format!("merge_requests/{}", ticket.number),
        false => format!("issues/{}", ticket.number),
    };
    let Some(item) = api.get(&path)? else {
        return Ok(None);
    };
    let (title, url) = (text(&item["title"]), text(&item["web_url"]));
    let post = |item: &Value, words: &str, url| {
        Post::new(words, &item["author"]["username"], &item["created_at"], url)
    };
    let description = format!("{title}\n\n{}", text(&item["description"]));
    let mut posts = Vec::from_iter(post(&item, &description, url.to_owned()));
    // Even a public project shows its comments only to those who sign in.
    let notes = match item["user_notes_count"] == 0 {
        true => Vec::new(),
        false => api.list_if_signed_in(&format!("{path}/notes"))?,
    };
    // They come newest first, with those that GitLab itself writes about each event.
    for note in notes.iter().rev().filter(|note| note["system"] != true) {
        let position = &note["position"];
        let on = position["new_path"].as_str().map(|path| Anchor {
            path: path.to_owned(),
            line: position["new_line"].as_u64().map(|line| line as usize),
            code: redact(""),
        });
        let url = format!("{url}#note_{}", note["id"]);
        posts.extend(post(note, text(&note["body"]), url).map(|post| Post { on, ..post }));
    }
    Ok(Some(Thread {
        title: redact(title),
        is_pull_request: ticket.is_merge_request,
        posts,
        is_cut: std::mem::take(&mut api.was_cut),
    }))
}
