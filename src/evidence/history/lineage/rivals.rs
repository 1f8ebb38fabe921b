//! Whether another added line has a better claim to a removed line than the heir has.
//!
//! When `READ_TIMEOUT = 30` becomes `WRITE_TIMEOUT = 30` and `READ_TIMEOUT = 45`, both new lines
//! look like the old one, and only the second descends from it.

use super::{Candidate, Heir};
use crate::evidence::history::tokens::{self, Token, TokenKind, tokens};

/// A claim so strong that rivals are not looked for.
const UNASSAILABLE: f64 = 0.88;
/// A claim to be the old line itself, and not only a part of it.
const STRONG: f64 = 0.75;
/// How much stronger a rival's claim has to be.
const MARGIN: f64 = 0.1;

impl Heir<'_> {
    pub(super) fn loses_to_a_rival(&self, candidate: &Candidate) -> bool {
        let ours = self.claim(self.tokens, candidate);
        // The head of a call or a signature that was wrapped is that line, whoever got the rest.
        let own = self.code().trim();
        let is_its_head = candidate.in_place
            && own.ends_with('(')
            && candidate.code().trim_start().starts_with(own);
        ours <= UNASSAILABLE
            && !is_its_head
            && self.rivals(candidate).any(|rival| {
                self.leaves_the_name_to(rival, candidate) || self.is_outdone(ours, rival, candidate)
            })
    }

    /// The code of the lines that took the candidate's place, and of the new ones near the heir.
    fn rivals<'s>(&'s self, candidate: &'s Candidate) -> impl Iterator<Item = &'s str> {
        const MOST_IN_ITS_PLACE: usize = 150;
        const NEAR: usize = 30;
        let Candidate { rewrite, edit, .. } = candidate;
        let in_its_place = self
            .others_added(rewrite, edit)
            .take_while(|line| line - edit.new.start < MOST_IN_ITS_PLACE);
        let may_be_new = |line| !self.stands_in(rewrite) || rewrite.source_of(line).is_err();
        let near = self.version.around(self.line, NEAR);
        let near = near.filter(move |&line| line != self.line && may_be_new(line));
        in_its_place
            .map(|line| rewrite.new.substance(line))
            .chain(near.map(|line| self.version.substance(line)))
    }

    /// How much of their wording a new line and the candidate share, by weight, up to 1.
    fn claim(&self, new: &[Token], candidate: &Candidate) -> f64 {
        let old = candidate.tokens;
        let weight = |token| candidate.rewrite.old.weight(token);
        let whole: f64 = old.iter().map(weight).sum();
        let shared: f64 = old.iter().filter(|it| new.contains(it)).map(weight).sum();
        let added = self.total(new.iter().filter(|it| !old.contains(it)));
        2.0 * shared / (whole + shared + added).max(0.01)
    }

    /// Whether the rival defines the name that the candidate did, and the heir a new one.
    fn leaves_the_name_to(&self, rival: &str, candidate: &Candidate) -> bool {
        let defined = |code| tokens::definition(code).map(|(name, _)| name);
        let was = candidate.code();
        self.definition
            .as_ref()
            .is_some_and(|(ours, _)| !was.contains(ours))
            && defined(was).is_some_and(|name| rival.contains(name) && defined(rival) == Some(name))
    }

    /// Whether the rival's claim is the stronger, and leaves nothing for the heir. When a line is
    /// split, each piece is an heir.
    fn is_outdone(&self, ours: f64, rival: &str, candidate: &Candidate) -> bool {
        let (own, was) = (self.code(), candidate.code());
        if is_within(own, was) && is_within(rival, was) && !is_within(own, rival) {
            return false;
        }
        let rival = tokens(rival);
        let theirs = self.claim(&rival, candidate);
        let are_both_pieces =
            theirs < STRONG && candidate.in_place && self.is_piece_of(candidate.tokens);
        if theirs < ours + MARGIN || are_both_pieces {
            return false;
        }
        let is_only_ours = |token: &&Token| {
            candidate.tokens.contains(token)
                && !rival.contains(token)
                && token.kind != TokenKind::Operator
        };
        let share_needed = if theirs >= STRONG { 0.4 } else { 0.15 };
        self.total(self.tokens.iter().filter(is_only_ours)) < share_needed * self.total(self.tokens)
    }
}

/// Whether a line holds all of another's text, however it is spaced.
fn is_within(piece: &str, whole: &str) -> bool {
    let compact = |line| String::from_iter(tokens::start_of(line).split_whitespace());
    compact(whole).contains(&compact(piece))
}
