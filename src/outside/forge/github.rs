//! GitHub's REST API, and Gitea's, which differs from it in two places.

use serde_json::Value;

use super::http::ForgeApi;
use super::{Anchor, Dialect, Post, Thread, TicketNumber, text};
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::outside::git::Oid;

/// Gitea needs a request for each review's comments.
const MOST_REVIEWS: usize = 20;
/// A review comment is taken to be on this many lines, as the forges show it.
const ANCHOR_LINES: usize = 4;

/// Gitea knows a pull request only by the commit that its merge made.
pub fn pull_requests_of(api: &mut ForgeApi, commit: Oid) -> Result<Vec<TicketNumber>> {
    let pulls = match api.dialect {
        Dialect::Gitea => Vec::from_iter(api.get(&format!("commits/{commit}/pull"))?),
        _ => api.list(&format!("commits/{commit}/pulls"))?,
    };
    let merged = pulls.iter().filter(|pull| !pull["merged_at"].is_null());
    let ticket = |pull: &Value| {
        Some(TicketNumber {
            number: pull["number"].as_u64()?,
            is_merge_request: false,
        })
    };
    Ok(merged.filter_map(ticket).collect())
}

pub fn thread(api: &mut ForgeApi, number: u64) -> Result<Option<Thread>> {
    let Some(issue) = api.get(&format!("issues/{number}"))? else {
        return Ok(None);
    };
    let title = text(&issue["title"]);
    let is_pull_request = issue["pull_request"].is_object();
    let mut comments = Vec::new();
    if issue["comments"] != 0 {
        comments = api.list(&format!("issues/{number}/comments"))?;
    }
    if is_pull_request {
        let reviews = api.list(&format!("pulls/{number}/reviews"))?;
        let reviews = Vec::from_iter(reviews.into_iter().filter(|it| it["state"] != "PENDING"));
        comments.extend(review_comments(api, number, &reviews)?);
        comments.extend(reviews);
    }
    let opening = post(&issue, &format!("{title}\n\n{}", text(&issue["body"])));
    let by_people = comments.iter().filter(|it| it["user"]["type"] != "Bot");
    let comments = by_people.filter_map(|comment| post(comment, text(&comment["body"])));
    Ok(Some(Thread {
        title: redact(title),
        is_pull_request,
        posts: opening.into_iter().chain(comments).collect(),
        is_cut: std::mem::take(&mut api.was_cut),
    }))
}

fn review_comments(api: &mut ForgeApi, number: u64, reviews: &[Value]) -> Result<Vec<Value>> {
    if api.dialect == Dialect::GitHub {
        return api.list(&format!("pulls/{number}/comments"));
    }
    let with_comments = reviews.iter().filter(|it| it["comments_count"] != 0);
    let mut ids = with_comments.filter_map(|review| review["id"].as_u64());
    let mut comments = Vec::new();
    for id in ids.by_ref().take(MOST_REVIEWS) {
        comments.extend(api.list(&format!("pulls/{number}/reviews/{id}/comments"))?);
    }
    api.was_cut |= ids.next().is_some();
    Ok(comments)
}

fn post(item: &Value, words: &str) -> Option<Post> {
    let date = item.get("created_at").unwrap_or(&item["submitted_at"]);
    let url = text(&item["html_url"]).to_owned();
    let on = item["path"].as_str().map(|path| {
        let hunk: Vec<&str> = text(&item["diff_hunk"]).lines().collect();
        Anchor {
            path: path.to_owned(),
            line: None,
            code: redact(&hunk[hunk.len().saturating_sub(ANCHOR_LINES)..].join("\n")),
        }
    });
    let post = Post::new(words, &item["user"]["login"], date, url)?;
    Some(Post { on, ..post })
}
