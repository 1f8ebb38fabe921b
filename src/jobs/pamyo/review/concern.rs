//! Whether a recorded sentence is worth stopping somebody for. Nobody asked, so the bar is higher
//! than for a question: a check that cries wolf gets switched off.

use std::sync::LazyLock;

use regex::Regex;

use super::losses::Loss;
use crate::evidence::history::tokens::Kind;
use crate::evidence::rank::Candidate;
use crate::evidence::record::{LineRecord, Placing, Source, Tie};
use crate::evidence::words::terms;

/// A comment as close as this stands on the line, or directly above it.
const ADJACENT: f64 = 0.8;
/// A commit this concentrated did little but write the line.
const FOCUSED: f64 = 0.6;

/// An order to leave the code alone.
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?-u:\b)(?:(?:do not|don't|never|must not|mustn't) (?:be )?(?:remov|delet|chang|touch|edit|reorder|simplif|inlin|upgrad|(?:lower|raise) (?:this|it))",
        r"|(?:must|has to|have to|needs? to) (?:stay|remain|match|come (?:before|after|first|last)|be kept)",
        r"|keep (?:[a-z]+ ){0,3}in sync|load-bearing|nicht (?:entfernen|löschen|ändern))",
        r"|(?:지우지|삭제하지|바꾸지|건드리지|수정하지) ?(?:마|말)|(?:不要|请勿)(?:删除|修改)|(?:削除|変更)しない",
    );
    Regex::new(pattern).expect("the pattern is fixed")
});

pub fn is_warning(candidate: &Candidate) -> bool {
    let is_about_the_line = match &candidate.passage.tie {
        Tie::Comment(Placing { closeness, .. }) => *closeness >= ADJACENT,
        Tie::Commit(bearing) => {
            candidate.passage.words.source.is_message()
                && bearing.stake >= 0.5
                && bearing.concentration >= FOCUSED
        }
    };
    // "Don't remove temp files" as a subject says what the commit does.
    let sentence = &candidate.said().sentence;
    is_about_the_line
        && !sentence.is_subject
        && candidate.passage.words.source != Source::DeletedComment
        && WARNING.is_match(&sentence.text.to_lowercase().replace('’', "'"))
}

/// Whether a sentence is a reason for the very part of the line that is being lost.
pub fn is_at_stake(candidate: &Candidate, record: &LineRecord, loss: &Loss) -> bool {
    let lost: Vec<_> = loss
        .lost
        .iter()
        .filter(|token| token.kind != Kind::Keyword)
        .collect();
    if !candidate.passes() || lost.is_empty() {
        return false;
    }
    let said = candidate.said();
    let names_it = lost.iter().any(|token| {
        terms(&token.text)
            .iter()
            .any(|term| said.terms.contains(term))
    });
    let words = &candidate.passage.words;
    match &candidate.passage.tie {
        Tie::Comment(Placing {
            closeness, is_doc, ..
        }) => {
            let changes_the_point = loss.heir.is_none()
                || names_it
                || lost.iter().any(|token| token.kind != Kind::Word);
            words.source != Source::DeletedComment
                && *closeness >= ADJACENT
                && changes_the_point
                && (!is_doc || said.cues.rationale)
        }
        Tie::Commit(bearing) => {
            let step = record
                .trail
                .steps
                .iter()
                .find(|step| step.commit.id == words.commit);
            let undoes_it = loss.heir.is_none()
                || step.is_some_and(|step| lost.iter().any(|token| step.born.contains(token)));
            let only_announces =
                said.sentence.is_subject && said.cues.reports_an_edit && !said.cues.cause;
            undoes_it
                && !only_announces
                && bearing.concentration >= FOCUSED
                && (names_it || bearing.share >= 0.5)
        }
    }
}
