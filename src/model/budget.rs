//! Counts tokens without the model's tokenizer, so that a prompt can be cut to fit.

/// A guess that leans high, since a prompt that overflows gets no answer at all.
pub fn estimate_tokens(text: &str) -> usize {
    let same_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase()
            || a.is_ascii_uppercase() && b.is_ascii_uppercase()
            || a.is_ascii_whitespace() && b.is_ascii_whitespace()
            || !a.is_ascii() && !b.is_ascii()
    };
    let cost = |run: &[u8]| match run {
        // A single space is part of the next word's token.
        [b' '] => 0,
        [first, ..] if first.is_ascii_whitespace() => run.len().div_ceil(8),
        [_, second, ..] if second.is_ascii_uppercase() => run.len().div_ceil(3),
        [first, ..] if first.is_ascii_alphabetic() => run.len().div_ceil(6),
        // Small vocabularies spell other scripts nearly byte by byte.
        [first, ..] if !first.is_ascii() => (run.len() * 3).div_ceil(4),
        _ => 1,
    };
    text.as_bytes().chunk_by(same_word).map(cost).sum()
}

/// The tokens still free for a prompt.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    left: usize,
}

impl Budget {
    pub fn new(tokens: usize) -> Self {
        Self { left: tokens }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// Makes room for `text` and what sets it apart from its neighbours, if all of that fits.
    pub fn take(&mut self, text: &str) -> bool {
        let left = self
            .left
            .checked_sub(estimate_tokens(text) + super::prompt::TOKENS_PER_TURN);
        self.left = left.unwrap_or(self.left);
        left.is_some()
    }
}
