//! `git pamyo`.

use std::ffi::OsString;

use super::{Command, CommonFlags, Invocation, ModelFlags, Status};
use crate::error::Result;
use crate::git::Repo;
use crate::model::{self, ModelChoice, Speaker};
use crate::pamyo::report::{Outcome, Quote};
use crate::pamyo::{Inquiry, Location, Request};
use crate::{platform, render};

/// Say why a line is as it is, in verified quotes from the repository's own record
#[derive(Debug, clap::Parser)]
#[command(name = "git-pamyo", bin_name = "git pamyo", version)]
pub struct PamyoArgs {
    /// The line or lines: PATH:LINE, PATH:LINE-END, PATH:LINE:COL or PATH#L8-L12
    #[arg(value_name = "PATH:LINE", value_hint = clap::ValueHint::FilePath)]
    location: OsString,

    /// What you want to know, in any language [default: why?]
    question: Vec<String>,

    /// Ask about the file as it was in this revision, not the working copy
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// Check this quote against the line's record; may be repeated
    #[arg(long, value_name = "QUOTE", allow_hyphen_values = true)]
    verify: Vec<String>,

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
        self.ask(invocation, &invocation.repo(None)?)
    }
}

impl PamyoArgs {
    fn ask(self, invocation: &Invocation, repo: &Repo) -> Result<Status> {
        let (context, terminal) = (&invocation.context, &invocation.terminal);
        let request = Request {
            location: Location::typed(
                &platform::path_to_git(self.location.as_ref()),
                &context.env,
                repo,
            )?,
            question: self.question.join(" "),
            rev: self.rev,
        };
        let mut inquiry = Inquiry::open(context, repo, &request)?;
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
