//! GitHub and GitLab as their API documents describe them, and the ways in which a forge fails.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::*;
use crate::support::{changes_since, snapshot};

const DATE: &str = "2020-01-02T12:00:00Z";

/// A status, further header lines, and a body.
type Reply = (u16, String, Value);
type Script = Box<dyn FnMut(&str) -> Option<Reply> + Send>;

struct Server {
    site: String,
    /// The head of each request.
    heard: Arc<Mutex<Vec<String>>>,
    /// Comes before the forge's own answers.
    trouble: Arc<Mutex<Script>>,
}

impl Server {
    fn start(forge: fn(&str) -> Option<Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            site: format!("http://{}", listener.local_addr().unwrap()),
            heard: Arc::default(),
            trouble: Arc::new(Mutex::new(Box::new(|_| None))),
        };
        let (heard, trouble) = (server.heard.clone(), server.trouble.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                let path = head.split(' ').nth(1).unwrap_or_default();
                let reply = trouble.lock().unwrap()(path).or_else(|| forge(path));
                let absent = (404, String::new(), json!({ "message": "Not Found" }));
                let (status, headers, body) = reply.unwrap_or(absent);
                heard.lock().unwrap().push(head);
                let reply =
                    format!("HTTP/1.1 {status} X\r\n{headers}Connection: close\r\n\r\n{body}");
                stream.write_all(reply.as_bytes()).ok();
            }
        });
        server
    }

    fn trouble(&self, script: impl FnMut(&str) -> Option<Reply> + Send + 'static) {
        *self.trouble.lock().unwrap() = Box::new(script);
    }

    /// What was asked since the last call.
    fn heard(&self) -> String {
        std::mem::take(&mut *self.heard.lock().unwrap())
            .join("\n")
            .to_lowercase()
    }

    fn repo(&self, sandbox: &Sandbox) -> TestRepo {
        let repo = sandbox.repo("r");
        repo.git(&[
            "remote",
            "add",
            "origin",
            &format!("{}/shop/pay.git", self.site),
        ]);
        repo.write("pay.py", "MAX_RETRIES = 3\n").commit("Start");
        repo.write("pay.py", "MAX_RETRIES = 7\n").commit("wip");
        repo
    }
}

fn ok(body: Value) -> Option<Reply> {
    Some((200, String::new(), body))
}

fn github(path: &str) -> Option<Reply> {
    let post = |page: &str, body: &str| {
        let user = json!({ "login": "synthetic", "type": "User" });
        let url = format!("https://forge.example/shop/pay/{page}");
        json!({ "html_url": url, "body": body, "user": user, "created_at": DATE })
    };
    let with = |mut post: Value, more: Value| {
        post.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        post
    };
    let review = |path, body| {
        let hunk = "@@ -1 +1 @@\n-MAX_RETRIES = 3\n+MAX_RETRIES = 7";
        with(
            post("pull/88#discussion_r1", body),
            json!({ "path": path, "diff_hunk": hunk }),
        )
    };
    if path == "/api/v3/meta" {
        return ok(json!({ "installed_version": "3.16.0" }));
    }
    let path = path.strip_prefix("/api/v3/repos/shop/pay")?;
    match path.split('?').next()? {
        "" => ok(json!({ "full_name": "shop/pay" })),
        commit if commit.starts_with("/commits/") && commit.ends_with("/pulls") => {
            ok(json!([{ "number": 90, "merged_at": null }, { "number": 88, "merged_at": DATE }]))
        }
        "/issues/88" => {
            let body = format!(
                "<!-- Say why, because reviewers must know. -->\r\n{WHY}\r\n\r\nFixes #5, other/place#6"
            );
            ok(with(
                post("pull/88", &body),
                json!({ "title": "Retry more", "pull_request": {}, "comments": 1 }),
            ))
        }
        "/issues/88/comments" => ok(json!([post(
            "pull/88#issuecomment-1",
            "Use password=hunter2pass9 \u{1b}[31m to try"
        )])),
        "/pulls/88/reviews" => ok(json!([])),
        "/pulls/88/comments" if path.ends_with("&page=1") => {
            let next = "Link: <https://forge.example/next>; rel=\"next\"\r\n".to_owned();
            Some((
                200,
                next,
                json!([review(
                    "other.py",
                    "Seven threads, because the box has eight cores."
                )]),
            ))
        }
        "/pulls/88/comments" => ok(json!([review("pay.py", IN_REVIEW)])),
        "/issues/5" => ok(with(
            post("issues/5", IN_ISSUE),
            json!({ "title": "Lost orders", "comments": 0 }),
        )),
        _ => None,
    }
}

fn gitlab(path: &str) -> Option<Reply> {
    let author = json!({ "username": "synthetic" });
    let ticket = |page: &str, title: &str, description: &str, notes: usize| {
        let url = format!("https://forge.example/shop/pay/-/{page}");
        ok(json!({
            "title": title, "description": description, "author": author, "created_at": DATE,
            "web_url": url, "user_notes_count": notes,
        }))
    };
    let note = |body: &str, system: bool| {
        let position = json!({ "new_path": "pay.py", "new_line": 1 });
        json!([{ "id": 9, "body": body, "system": system, "author": author, "created_at": DATE, "position": position }])
    };
    if path == "/api/v4/version" {
        return Some((401, String::new(), json!({ "message": "401 Unauthorized" })));
    }
    let path = path.strip_prefix("/api/v4/projects/shop%2Fpay")?;
    match path.split('?').next()? {
        commit
            if commit.starts_with("/repository/commits/")
                && commit.ends_with("/merge_requests") =>
        {
            ok(json!([{ "iid": 5, "state": "merged" }]))
        }
        "/merge_requests/5" => ticket(
            "merge_requests/5",
            "Retry more",
            &format!("{WHY}\n\nCloses #5"),
            1,
        ),
        "/merge_requests/5/notes" if path.ends_with("&page=1") => Some((
            200,
            "X-Next-Page: 2\r\n".to_owned(),
            note("changed this line in version 2", true),
        )),
        "/merge_requests/5/notes" => {
            Some((200, "X-Next-Page: \r\n".to_owned(), note(IN_REVIEW, false)))
        }
        "/issues/5" => ticket("issues/5", "Lost orders", IN_ISSUE, 0),
        _ => None,
    }
}

#[test]
fn github_is_asked_only_on_request_and_is_told_only_ids() {
    let (server, sandbox) = (Server::start(github), Sandbox::new());
    let repo = server.repo(&sandbox);
    repo.git(&["commit", "-q", "--amend", "-m", "wip (#88)"]);
    repo.run(&["pamyo", "pay.py:1"])
        .exits(1)
        .prints("--forge reads #88");
    repo.git(&["config", "pamyo.forge", "true"]);
    ask(&sandbox, &repo, &["--no-forge"]).exits(1);
    assert_eq!(server.heard(), "");

    let before = snapshot(&repo.path);
    let sandbox = sandbox.with_var("GH_TOKEN", "for-github-com");
    let ran = ask(&sandbox, &repo, &[]).exits(0);
    let (answer, heard) = (ran.json(), server.heard());
    let description = shown(&answer, WHY);
    assert_eq!(description["url"], "https://forge.example/shop/pay/pull/88");
    assert_eq!(description["source"], "pull_request");
    assert_eq!(description["author"], "synthetic");
    assert!(description.get("commit").is_none());
    assert_eq!(shown(&answer, IN_REVIEW)["source"], "review");
    assert_eq!(shown(&answer, IN_ISSUE)["source"], "issue");
    assert!(!answer["quotes"].to_string().contains("eight cores"));
    for unseen in ["reviewers must know", "hunter2"] {
        assert!(!ran.stdout.contains(unseen), "{unseen}");
    }
    for unsent in ["authorization", "pay.py", "retries", "why", "other/", "/90"] {
        assert!(!heard.contains(unsent), "{unsent} in {heard}");
    }
    assert!(changes_since(&before, &repo.path).is_empty());

    let screen = repo.run(&["pamyo", "pay.py:1"]).prints("pay/pull/88");
    assert!(!screen.stdout.contains('\u{1b}'));
    repo.run(&["pamyo", "pay.py:1", "--verify", IN_REVIEW])
        .exits(0);
    let altered = IN_REVIEW.replace("six", "nine");
    repo.run(&["pamyo", "pay.py:1", "--verify", &altered])
        .exits(1);
    assert_eq!(server.heard(), "", "the cache was not used");
}

#[test]
fn gitlab_is_read_with_the_token_that_is_for_it_and_in_part_without() {
    let (server, sandbox) = (Server::start(gitlab), Sandbox::new());
    let repo = server.repo(&sandbox);
    let sandbox = sandbox.with_var("GITLAB_TOKEN", "for-this-one");
    server.trouble(|path| {
        path.contains("/notes")
            .then(|| (401, String::new(), json!({})))
    });
    let ran = ask(&sandbox, &repo, &["--forge"]).complains("not all comments on !5");
    assert_eq!(shown(&ran.json(), WHY)["source"], "pull_request");
    assert!(!server.heard().contains("for-this-one"));

    server.trouble(|_| None);
    let ran = ask(
        &sandbox.with_var("GITLAB_HOST", &server.site),
        &repo,
        &["--forge"],
    );
    assert!(
        server
            .heard()
            .contains("authorization: bearer for-this-one")
    );
    let url = "https://forge.example/shop/pay/-/merge_requests/5#note_9";
    assert_eq!(shown(&ran.json(), IN_REVIEW)["url"], url);
    assert_eq!(shown(&ran.json(), IN_ISSUE)["source"], "issue");
    assert!(!ran.stdout.contains("version 2"));
}

#[test]
fn a_forge_that_fails_is_a_warning_and_an_old_cache_still_answers() {
    let (server, elsewhere) = (Server::start(github), Server::start(github));
    let sandbox = Sandbox::new().with_var("GH_ENTERPRISE_TOKEN", "t");
    let sandbox = sandbox.with_var("GH_HOST", &server.site);
    let repo = server.repo(&sandbox);
    ask(&sandbox, &repo, &["--forge"]).exits(0);
    let later = sandbox.with_var("SEANCE_NOW", "2025-01-01T00:00:00Z");
    let away = format!("Location: {}/api/v3/repos/shop/pay\r\n", elsewhere.site);
    for (status, headers, warning) in [
        (403, "X-RateLimit-Remaining: 0\r\n", "rate limit"),
        (429, "Retry-After: 600\r\n", "in 10 min"),
        (401, "", "GH_ENTERPRISE_TOKEN"),
        (404, "", "private or absent"),
        (502, "", "status 502"),
        (200, "", "did not answer as a forge does"),
        (200, "Content-Length: 999\r\n", "cannot reach"),
        (301, &away, "another site"),
    ] {
        let reply = (status, headers.to_owned(), json!("<html>"));
        server.trouble(move |path| path.contains("/repos/").then(|| reply.clone()));
        let ran = ask(&sandbox, &repo, &["--forge", "--no-cache"]).exits(1);
        assert_eq!(ran.complains(warning).json()["outcome"], "incomplete");
        ask(&later, &repo, &["--forge"])
            .complains(warning)
            .prints(WHY);
    }
    assert_eq!(elsewhere.heard(), "");

    repo.git(&["config", "pamyo.forgeUrl", "http://127.0.0.1:0/shop/pay"]);
    ask(&sandbox, &repo, &["--forge"])
        .exits(1)
        .complains("cannot reach");
}

#[test]
fn a_short_wait_is_waited_out_and_a_renamed_project_is_followed() {
    let (server, sandbox) = (Server::start(github), Sandbox::new());
    let repo = server.repo(&sandbox);
    repo.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("{}/shop/old", server.site),
    ]);
    let mut is_busy = true;
    server.trouble(move |path| {
        if path.contains("/shop/old") {
            let moved = format!("Location: {}\r\n", path.replace("/old", "/pay"));
            return Some((301, moved, json!({})));
        }
        let waits = path.contains("/issues/") && std::mem::take(&mut is_busy);
        waits.then(|| (429, "Retry-After: 0\r\n".to_owned(), json!({})))
    });
    assert_eq!(ask(&sandbox, &repo, &["--forge"]).prints(WHY).stderr, "");
}
