//! The Gitea that `scripts/test --full` starts.

use std::time::Duration;

use serde_json::json;

use super::*;

struct Gitea {
    site: String,
    token: String,
}

impl Gitea {
    fn from_env() -> Self {
        let variable = |name| {
            std::env::var(name)
                .expect("this test needs a real Gitea: run it under 'scripts/with gitea COMMAND'")
        };
        Self {
            site: variable("SEANCE_TEST_GITEA"),
            token: variable("SEANCE_TEST_GITEA_TOKEN"),
        }
    }

    /// Gitea digests a push in the background, and refuses what depends on it until then.
    fn post(&self, path: &str, body: &Value) {
        let config = ureq::Agent::config_builder().proxy(None).build();
        let send = || {
            let request = config
                .new_agent()
                .post(format!("{}/api/v1/{path}", self.site));
            let request = request.header("Authorization", format!("token {}", self.token));
            request
                .content_type("application/json")
                .send(body.to_string())
        };
        for _ in 0..120 {
            match send() {
                Err(ureq::Error::StatusCode(404 | 405)) => {
                    std::thread::sleep(Duration::from_millis(500))
                }
                sent => return drop(sent.unwrap_or_else(|cause| panic!("{path}: {cause}"))),
            }
        }
        panic!("Gitea never took {path}");
    }
}

#[test]
#[ignore = "needs a real Gitea"]
fn a_private_pull_request_its_review_and_its_issue_are_read_however_it_was_merged() {
    let gitea = Gitea::from_env();
    for style in ["merge", "squash"] {
        let sandbox = Sandbox::new();
        let (repo, name) = (sandbox.repo("r"), format!("{style}-{}", std::process::id()));
        let post = |path: &str, body| gitea.post(&format!("repos/tester/{name}/{path}"), &body);
        gitea.post("user/repos", &json!({ "name": name, "private": true }));
        let signed_in = gitea
            .site
            .replace("//", &format!("//tester:{}@", gitea.token));
        repo.git(&[
            "remote",
            "add",
            "origin",
            &format!("{signed_in}/tester/{name}.git"),
        ]);
        repo.write("pay.py", "MAX_RETRIES = 3\n").commit("Start");
        repo.write("pay.py", "MAX_RETRIES = 7\n").commit("wip");
        repo.git(&["push", "-q", "origin", "HEAD~:refs/heads/main"]);
        repo.git(&["push", "-q", "origin", "HEAD:refs/heads/topic"]);

        post(
            "issues",
            json!({ "title": "Lost orders", "body": IN_ISSUE }),
        );
        let body = format!("{WHY}\n\nCloses #1");
        post(
            "pulls",
            json!({ "title": "Retry more", "body": body, "head": "topic", "base": "main" }),
        );
        // More reviews than the 3 that a page of this Gitea holds, with the telling one last.
        for number in 0..4 {
            post(
                "pulls/2/reviews",
                json!({ "event": "COMMENT", "body": format!("Look {number}") }),
            );
        }
        let comments = json!([{ "path": "pay.py", "new_position": 1, "body": IN_REVIEW }]);
        post(
            "pulls/2/reviews",
            json!({ "event": "COMMENT", "body": "Fine", "comments": comments }),
        );
        // The message names no ticket, so only the API can lead to it.
        post(
            "pulls/2/merge",
            json!({ "Do": style, "MergeTitleField": "wip", "MergeMessageField": "wip" }),
        );
        repo.git(&["fetch", "-q", "origin"]);
        repo.git(&["reset", "-q", "--hard", "origin/main"]);

        let refused = ask(&sandbox, &repo, &["--forge"]).exits(1);
        let refused = refused
            .complains("private or absent")
            .complains("GITEA_TOKEN");
        assert_eq!(refused.json()["outcome"], "incomplete");

        let sandbox = sandbox.with_var("GITEA_TOKEN", &gitea.token);
        let sandbox = sandbox.with_var("GITEA_HOST", &gitea.site);
        let ran = ask(&sandbox, &repo, &["--forge"]).exits(0);
        assert_eq!(ran.stderr, "");
        assert!(!ran.stdout.contains(&gitea.token));
        let (answer, home) = (ran.json(), format!("{}/tester/{name}", gitea.site));
        assert_eq!(shown(&answer, WHY)["url"], format!("{home}/pulls/2"));
        assert_eq!(shown(&answer, IN_REVIEW)["source"], "review");
        assert_eq!(shown(&answer, IN_ISSUE)["url"], format!("{home}/issues/1"));
    }
}
