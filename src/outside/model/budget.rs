//! Counts tokens without the model's tokenizer, so that a prompt can be cut to fit.

/// Follows a small vocabulary (SmolLM2's), which needs more tokens for a text than most.
pub fn estimate_tokens(text: &str) -> usize {
    let same_run = |a: &u8, b: &u8| {
        (a.is_ascii_alphabetic() || *a == b' ') && b.is_ascii_lowercase()
            || (a.is_ascii_uppercase() || *a == b' ') && b.is_ascii_uppercase()
            || a.is_ascii_whitespace() && b.is_ascii_whitespace()
            || *a == b' ' && b.is_ascii_punctuation()
            || (!a.is_ascii() || *a == b' ') && !b.is_ascii()
    };
    let cost = |run: &[u8]| {
        // A word's token includes the space before it.
        let word = run.trim_ascii_start();
        let spacing = run.len() - word.len();
        let letters = match word {
            [] => return spacing.div_ceil(8),
            [_, second, ..] if second.is_ascii_uppercase() => word.len().div_ceil(2),
            // Other scripts are spelled nearly byte by byte.
            [first, ..] if !first.is_ascii() => (word.len() * 7).div_ceil(8),
            _ if spacing > 0 => word.len().div_ceil(6),
            // Part of an identifier.
            _ => word.len().div_ceil(4),
        };
        letters + spacing.saturating_sub(1).div_ceil(8)
    };
    text.as_bytes().chunk_by(same_run).map(cost).sum()
}

/// The tokens still free for a prompt.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    left: usize,
}

impl Budget {
    /// A tenth is kept back, for a text on which the estimate is low.
    pub fn new(tokens: usize) -> Self {
        Self {
            left: tokens - tokens / 10,
        }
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
