//! The tools. Each is the type of its arguments, whose comments are what the agent reads.

use std::path::PathBuf;
use std::time::Duration;

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;

use super::folders::ServedFolders;
use super::reply;
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::front::render as draw;
use crate::jobs::pamyo::review::Scope;
use crate::jobs::pamyo::{self, Location, Part, ReviewRequest};
use crate::jobs::seance::{self, GraveyardSearchRequest, RecordRequest};
use crate::jobs::time_of_death::{
    self, CaseRequest, Check, Event, Limits, Measure, ResumeRequest, SearchRequest,
};
use crate::outside::model::{self, ModelChoice};

/// What a tool is run with.
pub struct Call<'a> {
    pub context: &'a Context,
    pub folders: &'a ServedFolders,
    pub fetch: bool,
}

pub trait Arguments: serde::de::DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    /// The result's name in `results.schema.json`.
    const RESULT: &'static str;
    const RUNS_COMMANDS: bool = false;

    fn run(self, call: &Call) -> Result<CallToolResult>;
}

/// Find out why some code is as it is, from git history. Call it before you remove, simplify or
/// "fix" a line that looks odd: a magic number, a sleep, a retry, a special case, a workaround.
/// `quotes` are the record's own words and very likely the reason. `leads` are real passages that
/// may or may not be: judge them yourself. If neither explains the code, say that no reason was
/// found, and do not guess one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// The file, even a deleted one. `PATH:NAME` asks about a function, class or constant.
    path: PathBuf,
    /// From 1, as in the saved file. Leave it out to ask about the whole file.
    line: Option<usize>,
    /// The last line of a range.
    end_line: Option<usize>,
    /// What you want to know, such as "why seven?". It sharpens the answer.
    question: Option<String>,
    /// Ask about the file as it was in this revision.
    rev: Option<String>,
    /// Ask why code that held this text was removed from `path`, which may then be a folder.
    gone: Option<String>,
}

impl Why {
    fn request(self, call: &Call) -> Result<pamyo::Request> {
        let typed = match (self.line, self.end_line) {
            (Some(first), last) => {
                let last = last.unwrap_or(first);
                Location::new(self.path, Part::Lines { first, last })
            }
            (None, None) => Location::typed(self.path.as_os_str(), call.folders.env())?,
            (None, Some(_)) => {
                return Err(Error::usage("'end_line' has no start").hint("give 'line' too"));
            }
        };
        let path = call.folders.admit(&typed.path)?;
        Ok(pamyo::Request {
            repository: Some(call.folders.repository(Some(&path))?),
            fetch: call.fetch,
            question: self.question.unwrap_or_default(),
            rev: self.rev,
            gone: self.gone,
            model: ModelChoice::None,
            ..pamyo::Request::new(Location::new(path, typed.part))
        })
    }
}

impl Arguments for Why {
    const NAME: &'static str = "why";
    const RESULT: &'static str = "answer";

    fn run(self, call: &Call) -> Result<CallToolResult> {
        let answer = pamyo::why(call.context, &self.request(call)?, &mut |_| {})?;
        reply::report(&answer, draw::pamyo::answer)
    }
}

/// Check that words really stand in the history of a line: in a commit message, a comment or a
/// note. Call it before you tell the user, or write in a comment or a commit, that the history
/// says something. A quote is `kept`, with who wrote it, or `struck`, with the nearest real
/// sentence. It checks the words, not whether they are the reason.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyQuote {
    /// The file. `PATH:NAME` means a function, class or constant.
    path: PathBuf,
    /// From 1, as in the saved file.
    line: Option<usize>,
    /// The last line of a range.
    end_line: Option<usize>,
    /// The exact words.
    quote: String,
    /// Number the lines as in this revision.
    rev: Option<String>,
}

impl Arguments for VerifyQuote {
    const NAME: &'static str = "verify_quote";
    const RESULT: &'static str = "answer";

    fn run(self, call: &Call) -> Result<CallToolResult> {
        let Self {
            path,
            line,
            end_line,
            quote,
            rev,
        } = self;
        let place = Why {
            path,
            line,
            end_line,
            rev,
            question: None,
            gone: None,
        };
        let quotes = [model::restore(&quote).to_string()];
        let answer = pamyo::verify(call.context, &place.request(call)?, &quotes)?;
        reply::report(&answer, draw::pamyo::answer)
    }
}

/// List the recorded reasons and warnings for the lines that a change removes, alters or gets
/// round, and any revert that it undoes. Call it after you edit and before you commit. For each
/// finding, keep the behaviour that the quote protects, or tell the user why it no longer applies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewDiff {
    /// Any folder of the repository. By default, the one that the server was started on.
    repository: Option<PathBuf>,
    /// Only what is staged. By default, all that is uncommitted.
    #[serde(default)]
    staged: bool,
    /// Commits instead: `A..B`, or `REV^!` for one.
    range: Option<String>,
}

impl Arguments for ReviewDiff {
    const NAME: &'static str = "review_diff";
    const RESULT: &'static str = "review";

    fn run(self, call: &Call) -> Result<CallToolResult> {
        let request = ReviewRequest {
            repository: Some(call.folders.repository(self.repository.as_deref())?),
            fetch: call.fetch,
            scope: match (self.range, self.staged) {
                (Some(_), true) => {
                    return Err(Error::usage("a range has nothing staged")
                        .hint("give 'range' or 'staged', not both"));
                }
                (Some(range), false) => Scope::Revisions(range),
                (None, true) => Scope::Staged,
                (None, false) => Scope::Uncommitted,
            },
        };
        let review = pamyo::review_change(call.context, &request)?;
        reply::report(&review, draw::pamyo_review::review)
    }
}

/// Tell where work in a repository stopped: the last commits, uncommitted changes, stashes,
/// unmerged branches, TODOs, and what exists only on this disk. Call it when you pick up a project
/// after a break, or before you discard or delete anything in it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhereWasI {
    /// Any folder of the repository. By default, the one that the server was started on.
    repository: Option<PathBuf>,
}

impl Arguments for WhereWasI {
    const NAME: &'static str = "where_was_i";
    const RESULT: &'static str = "record";

    fn run(self, call: &Call) -> Result<CallToolResult> {
        let request = RecordRequest {
            fetch: call.fetch,
            neighbours: call.folders.all.clone(),
            ..RecordRequest::new(call.folders.repository(self.repository.as_deref())?)
        };
        let record = seance::record(call.context, &request)?;
        reply::report(&record, |screen, it| {
            draw::seance::record(screen, it, false)
        })
    }
}

/// Search the files and commit messages of all the user's repositories, abandoned ones too. Call
/// it when the user may have written something before, or asks where they did.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchGraveyard {
    /// A few words, such as "oauth callback".
    words: String,
    /// Look only under this folder.
    folder: Option<PathBuf>,
}

impl Arguments for SearchGraveyard {
    const NAME: &'static str = "search_graveyard";
    const RESULT: &'static str = "search";

    fn run(self, call: &Call) -> Result<CallToolResult> {
        let folders = match self.folder {
            Some(folder) => vec![call.folders.admit(&folder)?],
            None => call.folders.all.clone(),
        };
        let found = seance::search(
            call.context,
            &GraveyardSearchRequest::new(self.words, folders),
        )?;
        reply::report(&found, draw::seance::ghost::search)
    }
}

/// Find the commit, then the hunk, that broke a check, or with `measure`, that made it slower or
/// bigger. Call it when something that once worked fails and the cause is not plain. It runs the
/// command on old commits in a disposable clone, never in the work tree, and may take minutes. A
/// search that was cancelled or ran out of checks is saved: call again with `resume`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeOfDeath {
    /// Any folder of the repository. By default, the one that the server was started on.
    repository: Option<PathBuf>,
    /// The check, as a program and its arguments, run at the repository's top with no shell. Exit
    /// status 0 is good, 125 untestable, and any other bad.
    #[serde(default)]
    command: Vec<String>,
    /// A revision where it passes. Leave it out, and one is found by stepping back.
    good: Option<String>,
    /// A revision where it fails. By default, HEAD.
    bad: Option<String>,
    /// A shell command that installs a revision's dependencies.
    setup: Option<String>,
    /// Files of today's to put into every revision, such as a new test.
    #[serde(default)]
    carry: Vec<PathBuf>,
    /// A failure counts only if its output matches this regular expression.
    expect: Option<String>,
    /// Find where a number changed: `time`, `memory`, or a regular expression whose first group is
    /// the number in the output. The changes are in `shifts`.
    measure: Option<String>,
    /// For each run of the check.
    timeout_seconds: Option<std::num::NonZeroU32>,
    /// Stop after this many runs.
    max_checks: Option<std::num::NonZeroUsize>,
    /// Go on with the repository's latest search, as it was begun. Only `max_checks` may change.
    #[serde(default)]
    resume: bool,
}

impl TimeOfDeath {
    /// The first argument given that a saved case has its own value for.
    fn fixed_by_a_case(&self) -> Option<&'static str> {
        let arguments = [
            ("command", !self.command.is_empty()),
            ("good", self.good.is_some()),
            ("bad", self.bad.is_some()),
            ("setup", self.setup.is_some()),
            ("carry", !self.carry.is_empty()),
            ("expect", self.expect.is_some()),
            ("measure", self.measure.is_some()),
            ("timeout_seconds", self.timeout_seconds.is_some()),
        ];
        arguments.into_iter().find(|it| it.1).map(|it| it.0)
    }
}

impl Arguments for TimeOfDeath {
    const NAME: &'static str = "time_of_death";
    const RESULT: &'static str = "case";
    const RUNS_COMMANDS: bool = true;

    fn run(
        self,
        Call {
            context,
            folders,
            fetch,
        }: &Call,
    ) -> Result<CallToolResult> {
        let top = folders.repository(self.repository.as_deref())?;
        for path in &self.carry {
            folders.admit(&top.join(path))?;
        }
        let repository = Some(top);
        let limits = Limits {
            max_checks: self.max_checks.map(Into::into),
            ..Limits::default()
        };
        let on_event = &mut |event: Event| match event {
            Event::Opened(case) => context.notices.progress(&format!("saving as case {case}")),
            Event::Progress(progress) => context.notices.progress(&progress.summary),
            _ => {}
        };
        if let Some(name) = self.fixed_by_a_case().filter(|_| self.resume) {
            return Err(
                Error::usage(format!("'resume' cannot change '{name}'")).hint(format!(
                    "leave out '{name}', or leave out 'resume' to start a new search"
                )),
            );
        } else if !self.resume && self.command.is_empty() {
            return Err(Error::usage("give either 'command' or 'resume'")
                .hint(r#"a new search needs a check, such as "command": ["npm", "test"]"#));
        }
        let report = if self.resume {
            let request = ResumeRequest {
                case: CaseRequest {
                    case: None,
                    repository,
                    fetch: *fetch,
                },
                limits,
                model: ModelChoice::None,
                ..ResumeRequest::default()
            };
            time_of_death::resume(context, &request, on_event)?
        } else {
            let (good, bad) = (
                self.good.unwrap_or_default(),
                self.bad.unwrap_or("HEAD".to_owned()),
            );
            let request = SearchRequest {
                repository,
                fetch: *fetch,
                setup: self.setup,
                carry: self.carry,
                expect: self.expect,
                measure: self.measure.as_deref().map(Measure::named),
                timeout: self
                    .timeout_seconds
                    .map(|it| Duration::from_secs(it.get().into())),
                limits,
                model: ModelChoice::None,
                ..SearchRequest::new(good, bad, Check::Command(self.command))
            };
            time_of_death::search(context, &request, on_event)?
        };
        reply::report(&report, draw::time_of_death::verdict)
    }
}
