//! Catches a model that tells the story backwards, as in "the parent fixed it".
//!
//! It works in three steps: write every name of the two commits as PARENT or CULPRIT, look in each
//! clause for one of the [`STATEMENTS`], and compare what that says with what the receipts show.
//! It knows only these plain English statements, and leaves everything else to the reader.

use std::sync::LazyLock;

use regex::Regex;

use crate::jobs::time_of_death::search::Effect;
use crate::jobs::time_of_death::trial::Boundary;
use crate::outside::git::Oid;

/// What a statement says of a commit.
#[derive(Clone, Copy)]
enum Says {
    Passes,
    Fails,
    Fixed,
    Broke,
    CameLater,
}

/// Regular expressions in which each `<name>` stands for one of the [`PHRASES`].
const STATEMENTS: [(Says, &str); 14] = [
    (Says::Passes, "<commit><does> <pass><no object>"),
    (Says::Passes, "<test><does> <pass> <in> <commit>"),
    (
        Says::Passes,
        "^<in> <commit>,? (?:the |all )?<test><does> <pass>",
    ),
    (Says::Fails, "<commit><does> <fail><no object>"),
    (Says::Fails, "<test><does> <fail> <in> <commit>"),
    (
        Says::Fails,
        "^<in> <commit>,? (?:the |all )?<test><does> <fail>",
    ),
    (Says::Fixed, r"<parent><does> <fix>\b"),
    (Says::Fixed, "<does> <fix> (?:in|by) <parent>"),
    // The culprit may well have fixed some other bug, so only this failure counts.
    (Says::Fixed, "<commit><does> <fix> <this failure>"),
    (
        Says::Fixed,
        "<this failure><does>(?: been)? <fix> <in> <commit>",
    ),
    (
        Says::Broke,
        "<commit><does> (?:breaks?|broke) <this failure>",
    ),
    (Says::Broke, "<commit><does> <cause> <any bug>"),
    (
        Says::Broke,
        "<any bug><does>(?: been)? <cause> <in> <commit>",
    ),
    (
        Says::CameLater,
        "<commit><does> (?:(?:came|comes) (?:after|later|in CULPRIT)|newer|follow(?:s|ed) CULPRIT)",
    ),
];

/// The group `who` catches the commit that is spoken of, and `not` a denial.
const PHRASES: [(&str, &str); 12] = [
    ("<commit>", "(?P<who>PARENT|CULPRIT)"),
    ("<parent>", "(?P<who>PARENT)"),
    // Whatever may stand between a subject and its verb.
    (
        "<does>",
        "(?: (?:has|had|have|was|were|is|are|do|does|did|also|still|then|later|now|already|\
        actually|successfully|correctly|which|that))*(?P<not> (?:not|never|no longer))?",
    ),
    ("<test>", "tests?|checks?"),
    ("<in>", "in|at|on|by|with|for"),
    ("<pass>", "pass(?:e[sd]|ing)?|succeed(?:s|ed)?"),
    ("<fail>", "fail(?:s|ed|ing)?|broken"),
    (
        "<fix>",
        "fix(?:e[sd])?|(?:re)?solve[sd]?|repair(?:s|ed)?|correct(?:s|ed)",
    ),
    ("<cause>", "introduce[sd]?|cause[sd]?"),
    (
        "<this failure>",
        r"it\b|(?:(?:the|this|a|that) )?(?:failing |broken )?(?:tests?|check|failure|regression)\b",
    ),
    (
        "<any bug>",
        r"(?:(?:the|this|a|an|that) )?(?:bug|issue|problem|error|failure|regression|fault)\b",
    ),
    // Any other word after "passes" is its object, as in "passes an error on".
    (
        "<no object>",
        r"$| ?,| (?:and|because|since|in|on|at|with|when|now|successfully|(?:all |the )*(?:tests?|checks?))\b",
    ),
];

/// Made in this order, on text in lower case whose commit ids are already replaced.
const REWRITES: [(&str, &str); 9] = [
    // Citations, quotation marks and brackets.
    (r#"\[[a-z]{1,2}\d+\]|[`"“”()]"#, " "),
    (r"n['’]t\b", " not"),
    (r"\s+", " "),
    (
        r"\b(?:(?:the|its|a) )?(?:parent(?: (?:commit|revision|version))?|(?:previous|earlier|older|old|prior|original) (?:commit|revision|version)|(?:commit|revision) PARENT)\b",
        "PARENT",
    ),
    (
        r"\b(?:(?:the )?culprit(?: commit)?|(?:the )?(?:new|newer|later|latest|current|child) (?:commit|revision|version)|(?:this|the) (?:commit|change|revision))\b",
        "CULPRIT",
    ),
    (
        "(?:CULPRIT['’]s |PARENT )PARENT|PARENT of (?:commit )?CULPRIT",
        "PARENT",
    ),
    ("(?:CULPRIT|commit|revision) CULPRIT", "CULPRIT"),
    ("(?:before|prior to) CULPRIT", "in PARENT"),
    ("(?:after|since) CULPRIT", "in CULPRIT"),
];

const CLAUSE_END: &str = r"[.;:!?](?: |$)|\b(?:but|while|whereas)\b";
/// A clause with one of these words is about what might be, and claims nothing.
const SUPPOSING: &str =
    r"\b(?:if|whether|would|could|should|might|unless|without|revert\w*|undo\w*|remov\w*)\b";

/// The tables above, compiled.
struct Patterns {
    statements: Vec<(Says, Regex)>,
    rewrites: Vec<(Regex, &'static str)>,
    clause_end: Regex,
    supposing: Regex,
}

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        let spell_out = |text: String, (name, phrase)| text.replace(name, &format!("(?:{phrase})"));
        Regex::new(&PHRASES.into_iter().fold(pattern.to_owned(), spell_out)).ok()
    };
    let statements = STATEMENTS.map(|(says, pattern)| Some((says, compile(pattern)?)));
    let rewrites = REWRITES.map(|(pattern, with)| Some((compile(pattern)?, with)));
    Some(Patterns {
        statements: statements.into_iter().collect::<Option<_>>()?,
        rewrites: rewrites.into_iter().collect::<Option<_>>()?,
        clause_end: compile(CLAUSE_END)?,
        supposing: compile(SUPPOSING)?,
    })
});

/// What the receipts say instead, if `text` contradicts them.
pub fn contradiction(text: &str, boundary: Boundary) -> Option<String> {
    let patterns = PATTERNS.as_ref()?;
    let text = patterns.with_commits_named(text, boundary);
    let clauses = patterns.clause_end.split(&text).map(str::trim);
    let mut claims = clauses.filter(|clause| !patterns.supposing.is_match(clause));
    claims.find(|clause| patterns.contradicts(clause, boundary.change))?;
    let (before, after) = match boundary.change {
        Effect::Broke => ("passes", "fails"),
        Effect::Fixed => ("fails", "passes"),
    };
    let (parent, culprit) = (boundary.parent.short(), boundary.culprit.short());
    Some(format!(
        "the parent {parent} came first and {before}; {culprit} came after it and {after}"
    ))
}

impl Patterns {
    /// "Commit 5d1c0aa doesn't pass" becomes "CULPRIT does not pass".
    fn with_commits_named(&self, text: &str, boundary: Boundary) -> String {
        let is_id_of = |word: &str, id: Oid| word.starts_with(&id.short());
        let lower = text.to_lowercase();
        let pieces = lower
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .map(|piece| {
                let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
                match word {
                    _ if is_id_of(word, boundary.parent) => piece.replace(word, "PARENT"),
                    _ if is_id_of(word, boundary.culprit) => piece.replace(word, "CULPRIT"),
                    _ => piece.to_owned(),
                }
            });
        self.rewrites
            .iter()
            .fold(pieces.collect(), |text: String, (pattern, with)| {
                pattern.replace_all(&text, *with).into_owned()
            })
    }

    fn contradicts(&self, clause: &str, effect: Effect) -> bool {
        self.statements.iter().any(|(says, pattern)| {
            pattern.captures_iter(clause).any(|found| {
                let is_parent = &found["who"] == "PARENT";
                let is_denied = found.name("not").is_some();
                let really_passes = is_parent == (effect == Effect::Broke);
                match says {
                    Says::Passes => really_passes == is_denied,
                    Says::Fails => really_passes != is_denied,
                    _ if is_denied => false,
                    // The parent did neither: the change is the culprit's.
                    Says::Fixed => is_parent || !really_passes,
                    Says::Broke => is_parent || really_passes,
                    Says::CameLater => is_parent,
                }
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_flagged(text: &str, change: Effect) -> bool {
        let [parent, culprit] = ["41f9c2b0", "5d1c0aa0"].map(|id| id.repeat(5).parse().unwrap());
        contradiction(
            text,
            Boundary {
                parent,
                culprit,
                change,
            },
        )
        .is_some()
    }

    #[test]
    fn a_story_told_backwards_is_flagged() {
        for text in [
            "The parent commit (41f9c2b) \"fixed\" the session limit [H1].",
            "The bug was later fixed in the parent.",
            "Commit 5d1c0aa fixes the failing test.",
            "The test fails before this commit, but passes after the change.",
            "In the previous version, the tests were failing.",
            "The culprit passes all the tests.",
            "The parent doesn't pass.",
            "The regression was introduced in 41f9c2b0.",
            "The parent came after the culprit.",
        ] {
            assert!(is_flagged(text, Effect::Broke), "{text}");
        }
    }

    #[test]
    fn true_and_unrelated_statements_are_left_alone() {
        for text in [
            "The parent passes and the culprit fails.",
            "The test passed before the commit, and no longer passes after the change.",
            "This commit fixes a stack overflow, but the commit breaks the check.",
            "The commit passes an error to next.",
            "The parent used a fixed limit.",
            "The parent process fails to wait.",
            "The parent does not fail.",
            "Reverting the commit fixes the test.",
            "The bug was introduced by this commit.",
        ] {
            assert!(!is_flagged(text, Effect::Broke), "{text}");
        }
    }

    #[test]
    fn when_the_search_found_a_fix_the_story_runs_the_other_way() {
        assert!(!is_flagged(
            "The parent fails. This commit fixes the test.",
            Effect::Fixed
        ));
        assert!(is_flagged("This commit broke the test.", Effect::Fixed));
    }
}
