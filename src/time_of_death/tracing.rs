//! What a trace may say of a case: how long each step took and how it ended, and nothing else.

use super::case::{OpenCase, Record};
use super::finding::Verdict;
use super::receipt::{Ending, Receipt};
use super::search::{Outcome, Phase};
use crate::context::Context;
use crate::trace::{Fact, Span, Trace};

impl OpenCase {
    /// If tracing is on, what is added from now on is sent as one transaction when the case closes.
    pub fn start_trace(&mut self, context: &Context) {
        let subject = format!("{} {}", self.header.id, self.header.repository_key);
        self.trace.start(context, &subject);
    }
}

pub fn observe(trace: &Trace, record: &Record) {
    match record {
        Record::Receipt(receipt) => trace.add(check(receipt)),
        Record::Finding(finding) => trace.conclude(match finding.verdict {
            Verdict::Confirmed => "confirmed",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Ready => "ready",
            Verdict::NotReady => "not_ready",
        }),
        _ => {}
    }
}

fn check(receipt: &Receipt) -> Span {
    let execution = &receipt.execution;
    let outcome = match receipt.outcome {
        Outcome::Good => "good",
        Outcome::Bad => "bad",
        Outcome::Untestable => "untestable",
    };
    let mut facts = vec![
        ("outcome", Fact::Word(outcome)),
        ("clean", Fact::Flag(execution.clean)),
        ("remote", Fact::Flag(execution.worker.is_some())),
        (
            "timed_out",
            Fact::Flag(execution.ending == Ending::TimedOut),
        ),
    ];
    let exit_code = execution.exit_code.map(i64::from);
    facts.extend(exit_code.map(|code| ("exit_code", Fact::Count(code))));
    Span {
        operation: "check",
        name: match receipt.phase {
            Phase::Ends => "ends",
            Phase::Search => "search",
            Phase::Confirm => "confirm",
            Phase::Narrow => "narrow",
            Phase::Replay => "replay",
        },
        took: execution.duration(),
        // A check that fails has done its job.
        has_failed: receipt.outcome == Outcome::Untestable,
        facts,
    }
}
