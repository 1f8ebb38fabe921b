//! `git pamyo`.

use std::ffi::OsString;

use super::{Command, CommonFlags, Exit, Invocation, ModelFlags};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::front::render;
use crate::jobs::pamyo::report::{AnswerOutcome, Quote};
use crate::jobs::pamyo::review::Scope;
use crate::jobs::pamyo::{self, IndexRequest, Location, Part, Request, ReviewRequest, WhyEvent};
use crate::outside::model::{ModelChoice, Speaker};

/// Say why a line is as it is, in verified quotes from the repository's own record
#[derive(Debug, clap::Parser)]
#[command(name = "git-pamyo", bin_name = "git pamyo", version)]
#[command(override_usage = "git pamyo [OPTIONS] PATH:LINE[-END] [QUESTION]
       git pamyo [OPTIONS] PATH[:NAME] [QUESTION]
       git pamyo [OPTIONS] [PATH] --gone TEXT [QUESTION]
       git pamyo [OPTIONS] PATH:LINE --note TEXT
       git pamyo [OPTIONS] PATH:LINE --verify QUOTE...
       git pamyo [OPTIONS] --diff [--staged | A..B] [--check]
       git pamyo --index")]
pub struct PamyoArgs {
    /// The lines (PATH:LINE, PATH:LINE-END, PATH:LINE:COL, PATH#L8-L12), a definition (PATH:NAME) or
    /// a file, even a deleted one (PATH). With --diff, a range
    #[arg(value_name = "PATH:LINE", value_hint = clap::ValueHint::FilePath, required_unless_present_any = ["diff", "index", "gone"])]
    location: Option<OsString>,

    /// What you want to know, in any language [default: why?]
    question: Vec<String>,

    /// Ask about the file as it was in this revision, not the working copy
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// Ask why code that held this text was removed, from PATH or from anywhere
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["diff", "index"])]
    gone: Option<String>,

    /// Also read the pull requests and issues behind the line, from GitHub, GitLab, Gitea or Forgejo
    #[arg(long, overrides_with = "no_forge", conflicts_with_all = ["diff", "index", "note"])]
    forge: bool,

    /// Do not, even if pamyo.forge is set
    #[arg(long, overrides_with = "forge")]
    no_forge: bool,

    /// Record this reason, as a git note that follows the line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["diff", "index", "verify", "question"])]
    note: Option<String>,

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

    /// How the index is built unasked: at low priority, and one at a time
    #[arg(long, hide = true, requires = "index")]
    unattended: bool,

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

    fn run(self, invocation: &Invocation) -> Result<Exit> {
        let context = &invocation.context;
        if self.model.model.is_some() && (self.diff || self.index || !self.verify.is_empty()) {
            context
                .notices
                .warning("--model has no effect with --diff, --index or --verify");
        }
        if self.unattended {
            return pamyo::index_unattended(context).map(|()| Exit::Answered);
        }
        if self.index {
            let request = IndexRequest {
                repository: None,
                fetch: self.common.fetch,
            };
            let report = pamyo::index(context, &request)?;
            invocation.show(&report, render::pamyo_review::index)?;
            return Ok(Exit::Answered);
        }
        if self.diff {
            return self.review(invocation);
        }
        let request = self.request(&context.env)?;
        if self.signals {
            let signals = pamyo::inquire(context, &request, |inquiry| inquiry.signals())?;
            invocation.show(&signals, |_, _| {})?;
            return Ok(Exit::Answered);
        }
        if let Some(text) = &self.note {
            let report = pamyo::note(context, &request, text)?;
            invocation.show(&report, render::pamyo_note::note)?;
            return Ok(Exit::Answered);
        }
        if self.verify.is_empty() {
            return ask(invocation, &request);
        }
        let answer = pamyo::verify(context, &request, &self.verify)?;
        invocation.show(&answer, render::pamyo::answer)?;
        Ok(Exit::answered_if(answer.quotes.iter().all(Quote::is_kept)))
    }
}

impl PamyoArgs {
    fn request(&self, env: &Env) -> Result<Request> {
        let (first, mut question) = (
            self.location.clone().unwrap_or_default(),
            self.question.clone(),
        );
        let words = first.to_string_lossy();
        let is_path = || {
            let looks_so = words.contains(['/', '.']) && !words.contains([' ', '?']);
            looks_so || (!first.is_empty() && env.absolute(&first).exists())
        };
        let location = match &self.gone {
            None => Location::typed(&first, env)?,
            Some(_) if is_path() => Location::new(Location::typed(&first, env)?.path, Part::Whole),
            Some(_) => {
                question.insert(0, words.to_string());
                Location::default()
            }
        };
        if let (Part::Whole, None, [number]) = (&location.part, &self.gone, &question[..])
            && number.parse::<usize>().is_ok()
        {
            let error = Error::usage(format!("'{number}' is not a question"));
            return Err(error.hint(format!("for that line, write {words}:{number}")));
        }
        Ok(Request {
            fetch: self.common.fetch,
            gone: self.gone.clone(),
            question: question.join(" "),
            rev: self.rev.clone(),
            forge: (self.forge || self.no_forge).then_some(self.forge),
            model: ModelChoice::from_flags(self.model.model.clone(), self.model.no_model),
            ..Request::new(location)
        })
    }

    fn review(self, invocation: &Invocation) -> Result<Exit> {
        let scope = match &self.location {
            Some(revisions) => Scope::Revisions(revisions.to_string_lossy().into_owned()),
            None if self.staged => Scope::Staged,
            None => Scope::Uncommitted,
        };
        let request = ReviewRequest {
            repository: None,
            fetch: self.common.fetch,
            scope,
        };
        let review = pamyo::review_change(&invocation.context, &request)?;
        let is_clear = review.outcome == AnswerOutcome::Silent;
        if !(self.check && is_clear) || invocation.flags.json {
            invocation.show(&review, render::pamyo_review::review)?;
        }
        Ok(Exit::answered_if(is_clear || !self.check))
    }
}

fn ask(invocation: &Invocation, request: &Request) -> Result<Exit> {
    let terminal = &invocation.terminal;
    let mut shown_early = None;
    let answer = pamyo::why(&invocation.context, request, &mut |event| {
        // A model on a CPU takes minutes, so whoever is watching gets the built-in answer first.
        if let WhyEvent::BuiltInAnswer(first) = event
            && terminal.is_watched()
            && !invocation.flags.json
        {
            let mut screen = terminal.screen();
            render::pamyo::answer(&mut screen, first);
            shown_early = Some(terminal.print(&screen));
        }
    })?;
    if shown_early.transpose()?.is_none() {
        invocation.show(&answer, render::pamyo::answer)?;
    } else if answer.speaker != Some(Speaker::BuiltIn) {
        let mut screen = terminal.screen();
        render::pamyo::second_opinion(&mut screen, &answer);
        terminal.print(&screen)?;
    }
    Ok(Exit::answered_if(answer.outcome == AnswerOutcome::Answered))
}
