//! What a trace may say of a case: how long each step took and how it ended, and nothing else.

use std::time::Instant;

use super::autopsy::{Hypothesis, QuoteVerdict};
use super::case::{LogEntry, OpenCase};
use super::finding::SearchVerdict;
use super::receipt::{Ending, Receipt};
use super::search::Outcome;
use crate::base::context::Context;
use crate::outside::model::Reply;
use crate::outside::trace::{Fact, Span, Trace};

impl OpenCase {
    /// If tracing is on, what is added from now on is sent as one transaction when the case closes.
    pub fn start_trace(&mut self, context: &Context) {
        let subject = format!("{} {}", self.header.id, self.header.repository_key);
        self.trace.start(context, &subject);
    }
}

pub fn observe(trace: &Trace, record: &LogEntry) {
    match record {
        LogEntry::Receipt(receipt) => trace.add(check(receipt)),
        LogEntry::Finding(finding) => trace.conclude(match finding.verdict {
            SearchVerdict::Confirmed => "confirmed",
            SearchVerdict::Inconclusive => "inconclusive",
            SearchVerdict::Ready => "ready",
            SearchVerdict::NotReady => "not_ready",
        }),
        _ => {}
    }
}

fn check(receipt: &Receipt) -> Span {
    let execution = &receipt.execution;
    let mut facts = vec![
        ("outcome", Fact::Word(receipt.outcome.word())),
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
        name: receipt.phase.word(),
        took: execution.duration(),
        // A check that fails has done its job.
        has_failed: receipt.outcome == Outcome::Untestable,
        facts,
    }
}

/// Times the steps of an autopsy, each from the end of the one before.
pub struct AutopsySteps<'a> {
    trace: &'a Trace,
    since: Instant,
}

impl<'a> AutopsySteps<'a> {
    pub fn begin(trace: &'a Trace) -> Self {
        let since = Instant::now();
        Self { trace, since }
    }

    pub fn done(&mut self, name: &'static str, counts: &[(&'static str, usize)]) {
        let facts = counts.iter().map(|&(name, count)| (name, count_of(count)));
        self.add(name, false, facts.collect());
    }

    pub fn asked(&mut self, replies: &[Reply], is_usable: bool) {
        let total = |name, tokens: fn(&Reply) -> Option<u64>| {
            let total = replies
                .iter()
                .filter_map(tokens)
                .reduce(u64::saturating_add);
            total.map(|total| (name, count_of(total)))
        };
        let mut facts = vec![("attempts", count_of(replies.len()))];
        facts.extend(total("gen_ai.usage.input_tokens", |r| r.prompt_tokens));
        facts.extend(total("gen_ai.usage.output_tokens", |r| r.reply_tokens));
        self.add("ask", !is_usable, facts);
    }

    pub fn verified(&mut self, hypothesis: &Hypothesis) {
        let claims = || hypothesis.claims();
        let quotes = || claims().filter_map(|claim| claim.quote.as_ref());
        let kept = quotes().filter(|quote| quote.verdict == QuoteVerdict::Kept);
        let contradicted = claims().filter(|claim| claim.contradiction.is_some());
        let counts = [
            ("claims", claims().count()),
            ("claims_contradicted", contradicted.count()),
            ("quotes", quotes().count()),
            ("quotes_kept", kept.count()),
        ];
        self.done("verify", &counts);
    }

    fn add(&mut self, name: &'static str, has_failed: bool, facts: Vec<(&'static str, Fact)>) {
        let began = std::mem::replace(&mut self.since, Instant::now());
        self.trace.add(Span {
            operation: "autopsy",
            name,
            took: began.elapsed(),
            has_failed,
            facts,
        });
    }
}

fn count_of(count: impl TryInto<i64>) -> Fact {
    Fact::Count(count.try_into().unwrap_or(i64::MAX))
}
