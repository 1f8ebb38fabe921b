//! How strongly a removed line suggests that it is the heir's ancestor. The same wording alone
//! scores about 1; [`PLAUSIBLE`] is the least that is believed.

use super::{Candidate, Heir, PLAUSIBLE};
use crate::evidence::history::rewrite::Rewrite;
use crate::evidence::history::tokens::{self, Token, TokenKind, tokens};
use crate::evidence::history::version::Version;
use crate::outside::git::Edit;

/// The score of `f(5)` as the ancestor of `LIMIT = 5`, when `f(LIMIT)` took its place.
const GAVE_ITS_VALUE: f64 = 0.9;

pub struct Score {
    pub value: f64,
    /// What orders the candidates: the value, and more for holding what lasts until today.
    pub preference: f64,
    /// It comes from a value that was given a name. The rest of the old line then has another
    /// heir, which is no rival.
    pub rests_on_value: bool,
}

impl Candidate<'_> {
    /// A rough score, which reads no other line.
    pub fn at_a_glance(&self) -> f64 {
        (self.likeness + worth(0.2, self.in_place)).max(worth(GAVE_ITS_VALUE, self.gave_its_value))
    }
}

impl Heir<'_> {
    pub(super) fn score(&self, candidate: &Candidate) -> Score {
        let (old, line) = (&candidate.rewrite.old, candidate.line);
        let neighbours = self.surroundings.shared_neighbours(old, line);
        let scope = self.surroundings.shared_scope(old, line);
        let by_wording = if candidate.in_place {
            self.score_in_place(candidate, neighbours, scope)
        } else {
            self.score_elsewhere(candidate, neighbours, scope)
        };
        let by_value = worth(GAVE_ITS_VALUE, candidate.gave_its_value);
        let is_in_another_file = !self.stands_in(candidate.rewrite);
        let value = by_wording.max(by_value) - worth(0.05, is_in_another_file);
        Score {
            value,
            preference: value + worth(0.6 * self.lasting_share(candidate), value >= PLAUSIBLE),
            rests_on_value: by_value > by_wording,
        }
    }

    /// In its place, a line may have been reworded a good deal and still be the same line.
    fn score_in_place(&self, candidate: &Candidate, neighbours: f64, scope: f64) -> f64 {
        const LIKENESS_OF_A_PIECE: f64 = 0.57;
        const BARELY_ALIKE: f64 = 0.2;
        let Candidate { edit, line, .. } = candidate;
        let alignments = [
            line.abs_diff(edit.old.start) == self.line.abs_diff(edit.new.start),
            line.abs_diff(edit.old.end) == self.line.abs_diff(edit.new.end),
            candidate.tokens.first() == self.tokens.first(),
        ];
        let place = 0.12 + 0.07 * alignments.iter().filter(|&&holds| holds).count() as f64;
        let as_a_piece = worth(LIKENESS_OF_A_PIECE, self.is_piece_of(candidate.tokens));
        let likeness = candidate.likeness.max(as_a_piece);
        let score = likeness + place + 0.25 * neighbours + 0.05 * scope;
        if likeness < BARELY_ALIKE {
            score * 0.7
        } else {
            score
        }
    }

    /// Away from its place, a common line proves little without its neighbours.
    fn score_elsewhere(&self, candidate: &Candidate, neighbours: f64, scope: f64) -> f64 {
        let trust = (0.3 + self.shared(candidate.tokens) / 3.0 + neighbours * 0.5).min(1.0);
        let rare_name = worth(0.2, self.took_a_rare_name_from(candidate));
        candidate.likeness * trust + 0.3 * neighbours + 0.1 * scope + rare_name - 0.05
    }

    /// How much of their wording an old line and the heir share, by weight, up to 1.
    pub(super) fn likeness(&self, old: &[Token], old_version: &Version) -> f64 {
        /// Sharing less weight than this, to be held whole by the other line counts for less.
        const TELLING: f64 = 1.5;
        if self.tokens.is_empty() && old.is_empty() {
            return 1.0;
        }
        let shared = self.shared(old);
        if shared == 0.0 {
            return 0.0;
        }
        let gone = old.iter().filter(|token| !self.tokens.contains(token));
        let old_total = shared + gone.map(|token| old_version.weight(token)).sum::<f64>();
        let new_total = self.total(self.tokens);
        let of_both = 2.0 * shared / (old_total + new_total);
        // A line that was split or joined holds all of its ancestor, or is held by it.
        let of_the_shorter = shared / old_total.min(new_total) * shared.min(TELLING) / TELLING;
        of_both.max(0.72 * of_the_shorter)
    }

    /// The weight of the heir's tokens that an old line has too.
    fn shared(&self, old: &[Token]) -> f64 {
        let is_kept = |token: &&Token| old.iter().any(|o| o == *token || o.is_rescaled(token));
        self.total(self.tokens.iter().filter(is_kept))
    }

    /// Of the heir's tokens that are still on the line today, the share that a candidate has.
    fn lasting_share(&self, candidate: &Candidate) -> f64 {
        let lasting = self.tokens.iter().filter(|it| self.today.contains(it));
        let held = lasting.clone().filter(|it| candidate.tokens.contains(it));
        self.total(held) / self.total(lasting).max(0.01)
    }

    /// A long line that was wrapped or split holds each of its pieces, however little they say.
    pub(super) fn is_piece_of(&self, old: &[Token]) -> bool {
        let mut telling = self
            .tokens
            .iter()
            .filter(|it| it.kind != TokenKind::Keyword);
        telling.clone().any(|it| it.kind != TokenKind::Operator)
            && telling.all(|it| old.contains(it))
    }

    /// Whether a rare name left an old line of this file for this one, and is used as often as ever.
    fn took_a_rare_name_from(&self, candidate: &Candidate) -> bool {
        const RARE: usize = 4;
        let uses = |version: &Version, name: &str| version.occurrences(&name.to_lowercase());
        let old = &candidate.rewrite.old;
        self.stands_in(candidate.rewrite)
            && tokens::identifiers(candidate.code()).any(|name| {
                tokens::identifiers(self.code()).any(|ours| ours == name)
                    && uses(old, name) <= RARE
                    && uses(old, name) == uses(self.version, name)
            })
    }

    /// Whether the heir is `LIMIT = 5`, the old line was `f(5)`, and `edit` made that `f(LIMIT)`.
    pub(super) fn names_a_value_of(&self, old: &[Token], rewrite: &Rewrite, edit: &Edit) -> bool {
        const LARGEST_EDIT: usize = 40;
        let Some((name, value)) = &self.definition else {
            return false;
        };
        let whole = self.total(value);
        let in_old = self.total(value.iter().filter(|token| old.contains(token)));
        let uses_the_name_instead = |line| {
            let code = rewrite.new.code(line);
            tokens::identifiers(code).any(|used| used == *name) && {
                let has = tokens(code);
                !value.iter().all(|token| has.contains(token))
            }
        };
        whole >= 0.5
            && in_old >= 0.7 * whole
            && edit.new.len() <= LARGEST_EDIT
            && self.others_added(rewrite, edit).any(uses_the_name_instead)
    }
}

fn worth(points: f64, is_earned: bool) -> f64 {
    if is_earned { points } else { 0.0 }
}
