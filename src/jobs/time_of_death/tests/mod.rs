//! Whole searches on real repositories.

mod checks;
mod ends;
mod histories;

use std::path::Path;

use super::case::Store;
use super::check_loop::find_the_commit;
use super::request::begin;
use super::search::WhyInconclusive;
use super::trial::fixture::investigated;
use super::*;
use crate::testing::{Sandbox, TestRepo};

/// Fails once `src/total` says 41.
const CHECK: &str =
    r#"t=$(cat src/total); [ "$t" = 42 ] || { echo "FAIL: the total is $t"; exit 1; }"#;

/// Commits 0 to 8 on `main`, tagged `good` and `bad`. The total is wrong from `culprit` on, and
/// `more` may add to each commit.
fn shop(culprit: usize, more: impl Fn(&TestRepo, usize)) -> (TestRepo, Vec<String>) {
    let repo = Sandbox::new().repo("shop");
    let ids = commit_shop(&repo, culprit, more);
    (repo, ids)
}

fn commit_shop(repo: &TestRepo, culprit: usize, more: impl Fn(&TestRepo, usize)) -> Vec<String> {
    let commit = |number: usize| {
        repo.write("src/total", if number < culprit { "42" } else { "41" });
        more(repo.write("number", number.to_string()), number);
        repo.commit(&format!("Commit {number}"))
    };
    let ids: Vec<String> = (0..=8).map(commit).collect();
    repo.git(&["tag", "good", &ids[0]]);
    repo.git(&["tag", "bad"]);
    ids
}

fn command(words: &[&str]) -> SearchRequest {
    let words = words.iter().map(|&word| word.to_owned());
    SearchRequest::new("good", "bad", Check::Command(words.collect()))
}

fn shell(line: &str) -> SearchRequest {
    command(&["sh", "-c", line])
}

struct Searched {
    report: Report,
    /// What the user was told along the way.
    heard: String,
}

fn search(repo: &TestRepo, request: &SearchRequest) -> Searched {
    search_from(repo, &repo.path, request)
}

fn search_from(repo: &TestRepo, folder: &Path, request: &SearchRequest) -> Searched {
    let (context, heard) = repo.sandbox.context(folder);
    let case = investigated(&context, repo, request);
    let saved = Store::new(&context.env).unwrap().load(&case.header.id);
    Searched {
        report: Report::of(&saved.unwrap()).unwrap(),
        heard: heard.text(),
    }
}

impl Searched {
    #[track_caller]
    fn names(self, commit: &str) -> Self {
        let culprit = self.report.finding.culprit.map(|id| id.to_string());
        let (summary, heard) = (&self.report.summary, &self.heard);
        assert_eq!(culprit.as_deref(), Some(commit), "{summary}\n{heard}");
        self
    }

    #[track_caller]
    fn stops(self, reason: WhyInconclusive) -> Self {
        assert_eq!(self.report.finding.reason, Some(reason), "{}", self.heard);
        assert!(self.report.finding.culprit.is_none() && !self.report.is_answered());
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(
            self.heard.contains(words),
            "{words:?} not in:\n{}",
            self.heard
        );
        self
    }

    fn suspects(&self) -> Vec<String> {
        self.report
            .finding
            .suspects
            .iter()
            .map(ToString::to_string)
            .collect()
    }
}
