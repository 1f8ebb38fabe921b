//! The command line of `git time-of-death`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser};

use super::postmortem::{FormatArg, ReplayArgs};
use super::temporal::{TemporalFlags, WorkerArgs};
use crate::base::error::{Error, Result};
use crate::front::cli::{CommonFlags, ModelFlags};
use crate::jobs::time_of_death::{
    Check, Limits, Measure, Onlooker, SearchRequest, parse_jobs, parse_time,
};
use crate::outside::model::ModelChoice;

const USAGE: &str = "git time-of-death [GOOD [BAD]] [OPTIONS] -- COMMAND [ARG]...
       git time-of-death [GOOD [BAD]] [OPTIONS] --check SCRIPT
       git time-of-death GOOD [BAD] --manual [OPTIONS] [-- COMMAND [ARG]...]
       git time-of-death SUBCOMMAND";

/// Find the commit, then the hunk, that broke a check
#[derive(Debug, Parser)]
#[command(
    name = "git-time-of-death",
    bin_name = "git time-of-death",
    version,
    override_usage = USAGE,
    arg_required_else_help = true,
    disable_help_subcommand = true,
    subcommand_help_heading = "Subcommands",
    after_help = "The check exits 0 for good, 125 for untestable, and anything else for bad."
)]
pub struct TimeOfDeathArgs {
    #[command(subcommand)]
    pub action: Option<Action>,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub model: ModelFlags,
    #[command(flatten)]
    pub common: CommonFlags,
}

/// The same without subcommands, so that a branch may be called `list`.
#[derive(Debug, Parser)]
#[command(name = "git-time-of-death", bin_name = "git time-of-death", version, override_usage = USAGE)]
struct SearchOnly {
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// List this repository's saved cases
    List {
        /// List the cases of every repository
        #[arg(long)]
        all: bool,
    },
    /// Show a saved case, even while it runs
    Show(ShowArgs),
    /// Go on with a case that was stopped, reusing every finished check
    Resume {
        /// A case's id, or the start of it [default: this repository's latest]
        case: Option<String>,
        #[command(flatten)]
        pace: Pace,
        #[command(flatten)]
        temporal: TemporalFlags,
        /// Run the remaining checks here, and no longer on workers
        #[arg(long, conflicts_with = "temporal")]
        no_temporal: bool,
    },
    /// Test a fix: the parent must pass, the broken revision fail, and the proposal pass
    Replay(ReplayArgs),
    /// Show where the outputs first differ, and ask a model for a hypothesis
    Autopsy {
        /// A case's id, or the start of it [default: this repository's latest]
        case: Option<String>,
    },
    /// Delete a saved case
    Forget {
        /// A case's id, or the start of it
        case: String,
    },
    /// Run the checks that searches send through a Temporal server, until stopped
    Worker(WorkerArgs),
}

#[derive(Debug, clap::Args)]
pub struct ShowArgs {
    /// A case's id, or the start of it [default: this repository's latest]
    pub case: Option<String>,

    /// Write it as a file to share: redacted, with the home folder shortened
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<FormatArg>,

    /// With --format html, link to the public room at this address
    #[arg(long, value_name = "URL", requires = "format")]
    pub room: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct SearchArgs {
    /// A commit where the check passes [default: found by stepping back]
    good: Option<String>,

    /// A commit where it fails [default: HEAD]
    bad: Option<String>,

    /// The check, which runs in a disposable clone of each revision
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,

    /// Use today's SCRIPT as the check in every revision
    #[arg(long, value_name = "SCRIPT", conflicts_with = "command")]
    check: Option<PathBuf>,

    /// Find where a number changed: time, memory, or a REGEX's first group in the output
    #[arg(long, value_name = "WHAT", allow_hyphen_values = true)]
    measure: Option<String>,

    /// Look at each revision yourself, and answer good, bad or skip
    #[arg(long)]
    manual: bool,

    /// Only test the two ends
    #[arg(long)]
    ready: bool,

    /// Install each revision's dependencies, again whenever a manifest or lockfile changes
    #[arg(long, value_name = "CMD")]
    setup: Option<String>,

    /// Do not copy node_modules and its like into the clone
    #[arg(long)]
    no_deps: bool,

    /// Keep this cache in the clone from one check to the next
    #[arg(long, value_name = "PATH")]
    keep: Vec<PathBuf>,

    /// Put today's version of this file or folder into every revision
    #[arg(long, value_name = "PATH")]
    carry: Vec<PathBuf>,

    /// Count a failure only if its output matches; any other is untestable
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    expect: Option<String>,

    /// Time for each check, as in 90s or 5m [default: ten times GOOD's, and 5m at least]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,

    /// Run each tested commit at least N times
    #[arg(long, value_name = "N", default_value_t = 1, hide_default_value = true, value_parser = parse_count)]
    repeat: usize,

    #[command(flatten)]
    pace: Pace,

    /// Treat each merged branch as one step
    #[arg(long)]
    first_parent: bool,

    /// Stop at the commit, without looking for the hunk
    #[arg(long)]
    no_narrow: bool,

    #[command(flatten)]
    temporal: TemporalFlags,
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Pace {
    /// Run N checks at once, each in its own clone
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<usize>,

    /// Stop after N checks, inconclusive and resumable
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_checks: Option<usize>,
}

impl TimeOfDeathArgs {
    pub fn from_arguments(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        let mut words = arguments.iter().filter_map(|word| word.to_str());
        if !words
            .any(|it| ["--", "--check", "--manual"].contains(&it) || it.starts_with("--check="))
        {
            return Self::with_subcommands(arguments);
        }
        let SearchOnly {
            search,
            model,
            common,
        } = SearchOnly::try_parse_from(arguments)?;
        Ok(Self {
            action: None,
            search,
            model,
            common,
        })
    }

    /// A search's own arguments before a subcommand would have no effect, so they are refused.
    fn with_subcommands(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        let mut command = Self::command();
        let matches = command.try_get_matches_from_mut(arguments)?;
        let of_a_search = SearchArgs::augment_args(clap::Command::new("search"));
        let given = (of_a_search.get_arguments()).find(|it| {
            matches.value_source(it.get_id().as_str()) == Some(ValueSource::CommandLine)
        });
        if let (Some(subcommand), Some(given)) = (matches.subcommand_name(), given) {
            let name = (given.get_long()).map_or("a revision".to_owned(), |it| format!("'--{it}'"));
            return Err(command.error(
                clap::error::ErrorKind::ArgumentConflict,
                format!("{name} before '{subcommand}' would be ignored; see 'git time-of-death {subcommand} -h'"),
            ));
        }
        Self::from_arg_matches(&matches)
    }
}

impl Pace {
    pub fn limits(self) -> Limits {
        Limits {
            ready_only: false,
            max_checks: self.max_checks,
            jobs: self.jobs,
        }
    }
}

impl SearchArgs {
    pub fn into_request(
        self,
        model: ModelChoice,
        fetch: bool,
        onlooker: Arc<dyn Onlooker>,
    ) -> Result<SearchRequest> {
        let example = "as in 'git time-of-death -- npm test'";
        // An unset variable in a script must not start a search of all history.
        if [&self.good, &self.bad].contains(&&Some(String::new())) {
            return Err(Error::usage("unknown revision ''").hint("name a commit, or leave it out"));
        }
        let (good, bad) = ends(self.good, self.bad);
        if good.contains("...") && bad.is_empty() {
            return Err(Error::usage(format!(
                "a search needs two commits, not the range '{good}'"
            ))
            .hint("write GOOD..BAD, with two dots"));
        }
        let check = match self.check {
            Some(script) => Check::Script(script),
            None if self.command.is_empty() && !self.manual => {
                return Err(Error::usage("there is no check to run")
                    .hint(format!(
                        "pass --check SCRIPT, or put a command after '--', {example}"
                    ))
                    .hint("'git time-of-death -h' lists the subcommands"));
            }
            None => Check::Command(self.command),
        };
        Ok(SearchRequest {
            fetch,
            setup: self.setup,
            keep: self.keep,
            carry: self.carry,
            copy_dependencies: !self.no_deps,
            expect: self.expect,
            measure: self.measure.as_deref().map(Measure::named),
            onlooker: self.manual.then_some(onlooker),
            repeat: self.repeat,
            timeout: self.timeout,
            first_parent: self.first_parent,
            narrow: !self.no_narrow,
            limits: Limits {
                ready_only: self.ready,
                ..self.pace.limits()
            },
            workers: self.temporal.workers(),
            model,
            ..SearchRequest::new(good, bad, check)
        })
    }
}

/// Up to two commits, or one range as git and `list` write it. What is left out is empty.
fn ends(first: Option<String>, second: Option<String>) -> (String, String) {
    let first = first.unwrap_or_default();
    let or_head = |end: &str| if end.is_empty() { "HEAD" } else { end }.to_owned();
    match (first.split_once(".."), second) {
        (Some((good, bad)), None) if !bad.starts_with('.') => (or_head(good), or_head(bad)),
        (_, second) => (first, second.unwrap_or_default()),
    }
}

fn parse_count(text: &str) -> Result<usize, String> {
    let count = text.parse::<u32>().ok().filter(|&count| count > 0);
    count
        .map(|count| count as usize)
        .ok_or_else(|| "give a whole number, 1 or more".to_owned())
}
