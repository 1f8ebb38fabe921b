//! `git pamyo`.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::{Command, CommonFlags, Invocation, ModelFlags, Status};
use crate::base::error::Result;
use crate::base::platform;
use crate::front::render;
use crate::jobs::pamyo::report::{Outcome, Quote};
use crate::jobs::pamyo::review::{self, Scope};
use crate::jobs::pamyo::{Inquiry, Location, Request};
use crate::outside::git::Repo;
use crate::outside::model::{self, ModelChoice, Speaker};

const SLOW: Duration = Duration::from_millis(1500);

/// Say why a line is as it is, in verified quotes from the repository's own record
#[derive(Debug, clap::Parser)]
#[command(name = "git-pamyo", bin_name = "git pamyo", version)]
#[command(override_usage = "git pamyo [OPTIONS] PATH:LINE[-END] [QUESTION]
       git pamyo [OPTIONS] PATH:LINE --verify QUOTE...
       git pamyo [OPTIONS] --diff [--staged | A..B] [--check]
       git pamyo --index")]
pub struct PamyoArgs {
    /// The line or lines: PATH:LINE, PATH:LINE-END, PATH:LINE:COL or PATH#L8-L12. With --diff, a range
    #[arg(value_name = "PATH:LINE", value_hint = clap::ValueHint::FilePath, required_unless_present_any = ["diff", "index"])]
    location: Option<OsString>,

    /// What you want to know, in any language [default: why?]
    question: Vec<String>,

    /// Ask about the file as it was in this revision, not the working copy
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// Check this quote against the line's record; may be repeated
    #[arg(long, value_name = "QUOTE", allow_hyphen_values = true)]
    verify: Vec<String>,

    /// Show the recorded reasons for the lines that a change removes or alters: the uncommitted
    /// change, or the range A..B
    #[arg(long, conflicts_with_all = ["question", "rev", "verify", "index"])]
    diff: bool,

    /// With --diff, look only at what is staged
    #[arg(
        long,
        visible_alias = "cached",
        requires = "diff",
        conflicts_with = "location"
    )]
    staged: bool,

    /// With --diff, exit 1 if a reason is found or the record cannot be read, and else print nothing
    #[arg(long, requires = "diff")]
    check: bool,

    /// Build or refresh the private speed index, in the cache folder
    #[arg(long, conflicts_with_all = ["location", "rev", "verify", "no_cache"])]
    index: bool,

    /// For scripts/why-bench/fit.py; its output may change
    #[arg(long, hide = true, requires = "json")]
    signals: bool,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    common: CommonFlags,
}

impl Command for PamyoArgs {
    const NAME: &'static str = "pamyo";

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self, invocation: &Invocation) -> Result<Status> {
        let (context, mut repo) = (&invocation.context, invocation.repo(None)?);
        if self.model.model.is_some() && (self.diff || self.index || !self.verify.is_empty()) {
            context
                .notices
                .warning("--model has no effect with --diff, --index or --verify");
        }
        if self.index {
            context.notices.progress("indexing the history");
            invocation.show(&repo.build_index()?, render::pamyo_review::index)?;
            return Ok(Status::Answered);
        }
        let could_be_quicker = context.use_cache && !repo.use_index() && repo.can_be_indexed();
        let (started, is_review) = (Instant::now(), self.diff);
        // Called when git's part is done, since no index makes a model quicker.
        let hint_if_slow = || {
            if could_be_quicker && started.elapsed() > SLOW {
                context
                    .notices
                    .hint("'git pamyo --index' makes answers in this repository quicker");
            }
        };
        if is_review {
            self.review(invocation, &repo, hint_if_slow)
        } else {
            self.ask(invocation, &repo, hint_if_slow)
        }
    }
}

impl PamyoArgs {
    fn review(
        self,
        invocation: &Invocation,
        repo: &Repo,
        after_digging: impl Fn(),
    ) -> Result<Status> {
        let scope = match self.location {
            Some(revisions) => Scope::Revisions(revisions.to_string_lossy().into_owned()),
            None if self.staged => Scope::Staged,
            None => Scope::Uncommitted,
        };
        let review = review::review(&invocation.context, repo, &scope)?;
        after_digging();
        let is_clear = review.outcome == Outcome::Silent;
        if !(self.check && is_clear) || invocation.flags.json {
            invocation.show(&review, render::pamyo_review::review)?;
        }
        Ok(Status::answered_if(is_clear || !self.check))
    }

    fn ask(self, invocation: &Invocation, repo: &Repo, after_digging: impl Fn()) -> Result<Status> {
        let (context, terminal) = (&invocation.context, &invocation.terminal);
        let request = Request {
            location: Location::typed(
                &platform::path_to_git(self.location.unwrap_or_default().as_ref()),
                &context.env,
                repo,
            )?,
            question: self.question.join(" "),
            rev: self.rev,
        };
        let mut inquiry = Inquiry::open(context, repo, &request)?;
        after_digging();
        if self.signals {
            invocation.show(&inquiry.signals()?, |_, _| {})?;
            return Ok(Status::Answered);
        }
        if !self.verify.is_empty() {
            let answer = inquiry.verify(&self.verify)?;
            invocation.show(&answer, render::pamyo::answer)?;
            return Ok(Status::answered_if(
                answer.quotes.iter().all(Quote::is_kept),
            ));
        }

        let choice = ModelChoice::from_flags(self.model.model, self.model.no_model);
        let answer = match model::choose(context, &choice)? {
            None => inquiry.answer()?,
            Some(model) if terminal.is_watched() && !invocation.flags.json => {
                // A model on a CPU takes minutes, so the built-in answer comes first.
                let (first, mut screen) = (inquiry.answer()?, terminal.screen());
                render::pamyo::answer(&mut screen, &first);
                terminal.print(&screen)?;
                let (second, mut screen) = (inquiry.answer_through(&model)?, terminal.screen());
                if second.speaker != Some(Speaker::BuiltIn) {
                    render::pamyo::second_opinion(&mut screen, &second);
                    terminal.print(&screen)?;
                }
                return Ok(Status::answered_if(second.outcome == Outcome::Answered));
            }
            Some(model) => inquiry.answer_through(&model)?,
        };
        invocation.show(&answer, render::pamyo::answer)?;
        Ok(Status::answered_if(answer.outcome == Outcome::Answered))
    }
}
