//! Whether a recorded sentence is worth stopping somebody for. Nobody asked, so the bar is higher
//! than for a question: a check that cries wolf gets switched off.

use std::sync::LazyLock;

use regex::Regex;

use super::losses::{Fate, Loss};
use crate::evidence::history::tokens::TokenKind;
use crate::evidence::pick::{self, Candidate};
use crate::evidence::record::{LineRecord, Passage, Route, Source};
use crate::evidence::words::terms;

/// A commit of no more lines than this did little but write the line.
const FOCUSED: usize = 20;

/// A comment that marks its code as odd on purpose.
static WORKAROUND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u:\b)(?:work(?:s|ing)?[- ]?around|hack|kludge|on purpose|intentional|deliberate)",
    )
    .expect("the pattern is fixed")
});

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

/// What to show for one line, and whether it opens with a warning.
pub fn concerns(record: &LineRecord, loss: &Loss) -> (bool, Vec<Candidate>) {
    let (mut worthy, mut rest): (Vec<Candidate>, _) = pick::rank(std::slice::from_ref(record))
        .into_iter()
        .partition(is_warning);
    let has_warning = !worthy.is_empty();
    // "Do not remove this" gives no reason, and is still what the reader most needs to see.
    worthy.iter_mut().for_each(|warning| warning.chance = 1.0);
    rest.retain(|candidate| is_at_stake(candidate, record, loss));
    worthy.extend(rest);
    (has_warning, pick::ticks(&worthy))
}

fn is_living_comment_on_it(passage: &Passage) -> bool {
    (&passage.route, passage.words.source) == (&Route::Own, Source::Comment)
        && passage
            .placing
            .as_ref()
            .is_some_and(|placing| placing.is_attached())
}

fn is_warning(candidate: &Candidate) -> bool {
    let (passage, excerpt) = (&candidate.passage, candidate.excerpt());
    let text = excerpt.text.to_lowercase().replace('’', "'");
    if passage.words.source.is_message() {
        // "Don't remove temp files" as a subject says what the commit does.
        let wrote_it = passage
            .authorship
            .as_ref()
            .is_some_and(|it| it.share > 0.0 && it.size <= FOCUSED);
        return wrote_it && !excerpt.is_subject && WARNING.is_match(&text);
    }
    let is_doc = passage
        .placing
        .as_ref()
        .is_some_and(|placing| placing.is_doc);
    is_living_comment_on_it(passage)
        && (WARNING.is_match(&text) || (!is_doc && WORKAROUND.is_match(&text)))
}

/// Whether an excerpt is about the very part of the line that is being lost.
fn is_at_stake(candidate: &Candidate, record: &LineRecord, loss: &Loss) -> bool {
    let passage = &candidate.passage;
    if passage.is_vouched_for() {
        return true;
    }
    let lost = || {
        loss.lost
            .iter()
            .filter(|token| token.kind != TokenKind::Keyword)
    };
    let is_lost_whole = !matches!(loss.fate, Fate::Altered(_));
    if passage.placing.is_some() {
        let names_it = lost()
            .flat_map(|token| terms(&token.text))
            .any(|term| candidate.excerpt().terms.contains(&term));
        let changes_the_point =
            is_lost_whole || names_it || lost().any(|token| token.kind != TokenKind::Word);
        return is_living_comment_on_it(passage) && changes_the_point;
    }
    let Some(authorship) = passage
        .authorship
        .as_ref()
        .filter(|_| passage.route == Route::Own)
    else {
        return false;
    };
    let step = record
        .trail
        .steps
        .iter()
        .find(|step| step.commit.id == authorship.commit);
    is_lost_whole || step.is_some_and(|step| lost().any(|token| step.born.contains(token)))
}
