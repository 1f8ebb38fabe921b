//! Where the passing and the failing output first part ways.

use serde::{Deserialize, Serialize};

const LONGEST_LINE: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Difference {
    /// From 1.
    pub line: usize,
    /// `None` where that output had ended.
    pub passing: Option<String>,
    pub failing: Option<String>,
}

/// Times, addresses and temporary paths differ between any two runs. So a difference of words
/// comes first, then one of anything at all.
pub fn first(passing: &str, failing: &str) -> Option<Difference> {
    let (passing, failing) = (
        Vec::from_iter(passing.lines()),
        Vec::from_iter(failing.lines()),
    );
    let lines =
        || (0..passing.len().max(failing.len())).map(|at| (at, passing.get(at), failing.get(at)));
    let in_words = lines()
        .find(|(_, one, other)| one.map(|line| words(line)) != other.map(|line| words(line)));
    let (at, passing, failing) =
        in_words.or_else(|| lines().find(|(_, one, other)| one != other))?;
    let bounded = |line: &&str| line[..line.floor_char_boundary(LONGEST_LINE)].to_owned();
    Some(Difference {
        line: at + 1,
        passing: passing.map(bounded),
        failing: failing.map(bounded),
    })
}

fn words(line: &str) -> Vec<&str> {
    let drifts = |word: &&str| word.contains(|c: char| c.is_ascii_digit() || c == '/' || c == '\\');
    line.split_whitespace()
        .filter(|word| !drifts(word))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_temporary_paths_are_not_the_difference() {
        let found = first(
            "built in 12ms at /tmp/a\nok\n",
            "built in 9ms at /tmp/b\nFAIL\n",
        )
        .unwrap();
        assert_eq!((found.line, found.failing.unwrap()), (2, "FAIL".to_owned()));
    }

    #[test]
    fn a_number_is_the_difference_when_nothing_else_is() {
        assert_eq!(first("a\n150 ran", "a\n149 ran").unwrap().line, 2);
        assert_eq!(first("a\n", "a\nboom").unwrap().passing, None);
        assert_eq!(first("a", "a\n"), None);
    }
}
