//! Makes a git repository's past answer for itself, in quotes that are checked against git.
//!
//! This is the library under `git pamyo`, `git time-of-death` and `git seance`. Each thing that they
//! do is a job: a blocking function from a [`Context`] and a request to a report. A job prints
//! nothing, and [`Context::cancel`] stops it. A report serialises to what `--json` prints. Its text is
//! redacted, but may hold control characters and markup.
//!
//! ```no_run
//! use git_seance::Context;
//! use git_seance::pamyo::{self, Location, Part, Request};
//!
//! let line = Location::new("orders/payment.py", Part::Lines { first: 8, last: 8 });
//! let mut request = Request::new(line);
//! request.question = "why seven?".to_owned();
//! let answer = pamyo::why(&Context::from_process()?, &request, &mut |_| {})?;
//! for quote in answer.quotes.iter().filter(|quote| quote.is_kept()) {
//!     println!("{:?}", quote.text);
//! }
//! # Ok::<(), git_seance::Error>(())
//! ```
//!
//! What is exported is promised, and may grow: requests, reports and enums are `#[non_exhaustive]`.

// A type that an exported one reaches is promised too, so it must be listed here.
#![warn(unnameable_types)]

mod base;
mod evidence;
mod front;
mod jobs;
#[cfg(test)]
mod layers;
mod outside;
#[cfg(test)]
mod testing;

use std::process::ExitCode;

pub use base::context::{Cancel, Context, Notices};
pub use base::error::{Error, ErrorKind, Result};
use front::cli;
pub use outside::model::ModelChoice;

/// Why some code is as it is, or why it is gone.
pub mod pamyo {
    pub use crate::jobs::pamyo::report::Answer;
    pub use crate::jobs::pamyo::review::{Review, Scope};
    pub use crate::jobs::pamyo::{
        IndexRequest, Location, NoteReport, Part, Request, ReviewRequest, WhyEvent, index, note,
        review_change, verify, why,
    };
    pub use crate::outside::git::IndexReport;

    /// The parts of those reports.
    pub mod report {
        pub use crate::jobs::pamyo::report::{
            About, Exchange, HistoryStep, Lead, NearestSentence, NextStep, Quote, Ticket,
            Uncommitted, Unread, Verdict, Witness,
        };
        pub use crate::jobs::pamyo::review::{FindingKind, LostLine, ReviewFinding};
    }
}

/// The commit, then the hunk, that broke a check.
///
/// ```no_run
/// use git_seance::time_of_death::{self, Check, Event, SearchRequest};
///
/// let request = SearchRequest::new("v1.0", "HEAD", Check::Script("test.sh".into()));
/// let context = git_seance::Context::from_process()?;
/// let report = time_of_death::search(&context, &request, &mut |event| {
///     if let Event::Progress(progress) = event {
///         eprintln!("{} suspects", progress.suspects);
///     }
/// })?;
/// println!("{:?}", report.finding.culprit);
/// # Ok::<(), git_seance::Error>(())
/// ```
pub mod time_of_death {
    pub use crate::jobs::time_of_death::autopsy::Autopsy;
    pub use crate::jobs::time_of_death::cause::Diff;
    pub use crate::jobs::time_of_death::replay::Replay;
    pub use crate::jobs::time_of_death::report::CaseList;
    pub use crate::jobs::time_of_death::saved::Forgotten;
    pub use crate::jobs::time_of_death::{
        AutopsyRequest, CaseRequest, Check, Event, Limits, ListRequest, Measure, Onlooker,
        OnlookerQuestion, OnlookerReply, Proposal, ReplayRequest, Report, ResumeRequest,
        SearchRequest, WorkerRequest, Workers, autopsy, diff, forget, list, replay, resume, search,
        show, worker,
    };

    /// The parts of those reports.
    pub mod report {
        pub use crate::jobs::time_of_death::autopsy::claims::ClaimQuote;
        pub use crate::jobs::time_of_death::autopsy::{
            Claim, Difference, Exhibit, Hypothesis, QuoteVerdict,
        };
        pub use crate::jobs::time_of_death::case::{CommitSummary, End, Level, Notice};
        pub use crate::jobs::time_of_death::cause::packages::Package;
        pub use crate::jobs::time_of_death::cause::report::Undo;
        pub use crate::jobs::time_of_death::cause::shown::{HunkChange, Withheld};
        pub use crate::jobs::time_of_death::cause::{
            Cause, Hunk, HunkLine, LineKind, NarrowingStatus, UndoOutcome,
        };
        pub use crate::jobs::time_of_death::event::Testing;
        pub use crate::jobs::time_of_death::finding::{Finding, SearchVerdict};
        pub use crate::jobs::time_of_death::measure::ValueUnit;
        pub use crate::jobs::time_of_death::measure::report::{Plot, PlotPoint, Shift};
        pub use crate::jobs::time_of_death::postmortem::Postmortem;
        pub use crate::jobs::time_of_death::receipt::{Ending, Execution, Receipt, WhyUntestable};
        pub use crate::jobs::time_of_death::recipe::{Carried, Recipe, Script};
        pub use crate::jobs::time_of_death::replay::report::{ProposedFile, ReplayStep, Role};
        pub use crate::jobs::time_of_death::replay::{
            Applied, ReplayVerdict, Stage, UnfinishedReplay,
        };
        pub use crate::jobs::time_of_death::report::{
            CaseSummary, Mark, MarkState, Range, SearchOptions, State, Tested,
        };
        pub use crate::jobs::time_of_death::search::{Effect, RunCounts, WhyInconclusive};
        pub use crate::jobs::time_of_death::submodule::Inside;
        pub use crate::jobs::time_of_death::{Outcome, Phase, Progress};
    }
}

/// Abandoned repositories: which they are, what exists only there, and what each remembers.
///
/// ```no_run
/// use git_seance::seance::{AskRequest, Conversation, Ghost, GhostRequest, RecordRequest};
/// use git_seance::{Context, ModelChoice};
///
/// let context = Context::from_process()?;
/// let ghost = Ghost::summon(&context, &RecordRequest::new("old-project"))?;
/// let request = AskRequest::new("where was I?", GhostRequest::new(ModelChoice::None));
/// let answer = ghost.ask(&context, &request, &mut Conversation::default(), &mut |_| {})?;
/// println!("{:?}", answer.text);
/// # Ok::<(), git_seance::Error>(())
/// ```
pub mod seance {
    pub use crate::jobs::seance::ghost::{
        AskRequest, Conversation, Ghost, GhostAnswer, GhostAutopsy, GhostRequest, Obituary,
        Preview, Resurrection, SpeechEvent,
    };
    pub use crate::jobs::seance::report::{Graveyard, RepoRecord};
    pub use crate::jobs::seance::search::GraveyardSearch;
    pub use crate::jobs::seance::{
        ArchiveRequest, Archived, GraveyardEvent, GraveyardRequest, GraveyardSearchRequest,
        RecordRequest, RestoreRequest, Restored, archive, graveyard, record, restore, search,
    };

    /// The parts of those reports.
    pub mod report {
        pub use crate::jobs::seance::ghost::{Attribution, Memory, MemoryKind};
        pub use crate::jobs::seance::report::{
            Beat, Branch, Clearance, CommitLine, Counts, FileChange, GraveStatus, Omen, OmenKind,
            OnlyHere, OnlyHereKind, Owner, Risk, SignKind, SignOfLife, Sizes, Stash, Successor,
            Todo, TodoKind, Tombstone, Unversioned, WhyAbandoned,
        };
        pub use crate::jobs::seance::search::{HitKind, SearchHit};
        pub use crate::jobs::seance::{BroughtIn, LeftOut};
    }
}

/// Checks quotes and citations against any text, with no repository and no model.
///
/// ```
/// use git_seance::verifier::{Document, Form, Ruling, Verifier};
///
/// let message = "Retry more\n\nThe gateway does not keep a call that it dropped.";
/// let verifier = Verifier::new(&[Document::new("ca93d07", message, Form::Message)]);
///
/// let Ruling::Kept(found) = verifier.check("the gateway does not keep a call", None) else {
///     panic!("those words are there");
/// };
/// assert_eq!(found.text, "The gateway does not keep a call that it dropped.");
/// let cut = verifier.check("keep a call that it dropped", None);
/// assert_eq!(cut.reason(), Some("leaves out a negation"));
/// ```
///
/// ```
/// use git_seance::verifier::{Standing, check_citations};
///
/// let shown = |id: &str| (id == "C1").then_some("Raise the retry count to 7");
/// let checked = check_citations("I raised the retry count to 7 [C1]. Then I shipped [C2].", shown);
/// let verdicts: Vec<_> = checked.citations().map(|citation| citation.verdict).collect();
/// assert_eq!(verdicts, [Standing::Real, Standing::Phantom]);
/// ```
pub mod verifier {
    pub use crate::evidence::sentences::Form;
    pub use crate::evidence::verify::citations::check as check_citations;
    pub use crate::evidence::verify::citations::{Checked, Citation, Piece, Standing};
    pub use crate::evidence::verify::quotes::{
        Aside, Document, Fault, Found, Nearest, Ruling, Verifier, WordChange,
    };
}

/// The parts that the reports of several commands share.
pub mod report {
    pub use crate::base::date::Date;
    pub use crate::base::outcome::AnswerOutcome;
    pub use crate::base::redact::Redacted;
    pub use crate::evidence::history::Change;
    pub use crate::evidence::reasons::{Credit, Reason};
    pub use crate::evidence::record::Source;
    pub use crate::outside::git::{FileStatus, Oid, Operation};
    pub use crate::outside::model::{Reply, Speaker};
}

/// Runs `git pamyo` with this process's arguments.
pub fn pamyo_main() -> ExitCode {
    cli::main::<cli::pamyo::PamyoArgs>()
}

/// Runs `git time-of-death` with this process's arguments.
pub fn time_of_death_main() -> ExitCode {
    cli::main::<cli::time_of_death::TimeOfDeathArgs>()
}

/// Runs `git seance` with this process's arguments.
pub fn seance_main() -> ExitCode {
    cli::main::<cli::seance::SeanceArgs>()
}
