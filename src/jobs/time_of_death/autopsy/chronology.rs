//! Catches a model that tells the story backwards, as in "the parent fixed it".
//!
//! It knows only plain English statements about the two commits. It flags those that the receipts
//! contradict, and leaves everything else to the reader.

use regex::{Captures, Regex};

use crate::jobs::time_of_death::search::Change;
use crate::jobs::time_of_death::trial::Boundary;
use crate::outside::git::Oid;

const THE_PARENT: &str = r"\b(?:(?:the|its|a) )?(?:parent(?: (?:commit|revision|version))?|(?:previous|earlier|older|old|prior|original) (?:commit|revision|version))\b";
const THE_CULPRIT: &str = r"\b(?:(?:the )?culprit(?: commit)?|(?:the )?(?:new|newer|later|latest|current|child) (?:commit|revision|version)|(?:this|the) (?:commit|change|revision))\b";
/// What may stand between a subject and its verb.
const FILLER: &str = r"(?: (?:has|had|have|was|were|is|are|do|does|did|also|still|then|later|now|already|actually|successfully|correctly|which|that))*";
const NOT: &str = r"(?P<not> (?:not|never|no longer))?";
const THE_FAULT: &str =
    r"(?:it\b|(?:(?:the|this|a|that) )?(?:failing |broken )?(?:tests?|check|failure|regression)\b)";
const ANY_FAULT: &str =
    r"(?:(?:the|this|a|an|that) )?(?:bug|issue|problem|error|failure|regression|fault)\b";
/// After "passes", anything else is its object, as in "passes an error on".
const NO_OBJECT: &str = r"(?:$| ?,| (?:and|because|since|in|on|at|with|when|now|successfully|(?:all |the )*(?:tests?|checks?))\b)";
const SUPPOSING: &str =
    r"\b(?:if|whether|would|could|should|might|unless|without|revert\w*|undo\w*|remov\w*)\b";

/// What is said of a commit.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Passes,
    Fails,
    Fixed,
    Broke,
    CameLater,
}

/// What the receipts say instead, if `text` contradicts them.
pub fn contradiction(text: &str, boundary: Boundary) -> Option<String> {
    let text = with_subjects_marked(text, boundary)?;
    let (supposing, clauses) = (
        Regex::new(SUPPOSING).ok()?,
        Regex::new(r"[.;:!?](?: |$)|\b(?:but|while|whereas)\b").ok()?,
    );
    let patterns = patterns()?;
    let mut stated = clauses
        .split(&text)
        .map(str::trim)
        .filter(|clause| !supposing.is_match(clause));
    let is_wrong = stated.any(|clause| {
        patterns.iter().any(|(claim, pattern)| {
            pattern
                .captures_iter(clause)
                .any(|found| is_contradicted(*claim, &found, boundary.change))
        })
    });
    let (before, after) = match boundary.change {
        Change::Broke => ("passes", "fails"),
        Change::Fixed => ("fails", "passes"),
    };
    let (parent, culprit) = (boundary.parent.short(), boundary.culprit.short());
    is_wrong.then(|| {
        format!("the parent {parent} came first and {before}; {culprit} came after it and {after}")
    })
}

fn is_contradicted(claim: Claim, found: &Captures, change: Change) -> bool {
    let is_parent = found
        .name("who")
        .is_some_and(|who| who.as_str() == "PARENT");
    let is_denied = found.name("not").is_some();
    let passes = is_parent == (change == Change::Broke);
    match claim {
        Claim::Passes => passes == is_denied,
        Claim::Fails => passes != is_denied,
        _ if is_denied => false,
        // The parent did neither: the change is the culprit's.
        Claim::Fixed => is_parent || !passes,
        Claim::Broke => is_parent || passes,
        Claim::CameLater => is_parent,
    }
}

fn patterns() -> Option<Vec<(Claim, Regex)>> {
    let who = "(?P<who>PARENT|CULPRIT)";
    let subject = format!("{who}{FILLER}{NOT}");
    let place = format!("(?:in|at|on|by|with|for) {who}");
    let the_check = format!("(?:tests?|checks?){FILLER}{NOT}");
    let (fix, pass, fail) = (
        "(?:fix(?:e[sd])?|(?:re)?solve[sd]?|repair(?:s|ed)?|correct(?:s|ed))",
        "(?:pass(?:e[sd]|ing)?|succeed(?:s|ed)?)",
        "(?:fail(?:s|ed|ing)?|broken)",
    );
    let cause = "(?:introduce[sd]?|cause[sd]?)";
    let patterns = [
        (Claim::Passes, format!("{subject} {pass}{NO_OBJECT}")),
        (Claim::Passes, format!("{the_check} {pass} {place}")),
        (
            Claim::Passes,
            format!("^{place},? (?:the |all )?{the_check} {pass}"),
        ),
        (Claim::Fails, format!("{subject} {fail}{NO_OBJECT}")),
        (Claim::Fails, format!("{the_check} {fail} {place}")),
        (
            Claim::Fails,
            format!("^{place},? (?:the |all )?{the_check} {fail}"),
        ),
        (
            Claim::Fixed,
            format!(r"(?P<who>PARENT){FILLER}{NOT} {fix}\b"),
        ),
        (
            Claim::Fixed,
            format!("{NOT} {fix} (?:in|by) (?P<who>PARENT)"),
        ),
        // The culprit may well have fixed some other bug.
        (Claim::Fixed, format!("{subject} {fix} {THE_FAULT}")),
        (
            Claim::Fixed,
            format!("{THE_FAULT}{FILLER}{NOT}(?: been)? {fix} {place}"),
        ),
        (
            Claim::Broke,
            format!("{subject} (?:breaks?|broke) {THE_FAULT}"),
        ),
        (Claim::Broke, format!("{subject} {cause} {ANY_FAULT}")),
        (
            Claim::Broke,
            format!("{ANY_FAULT}{FILLER}{NOT}(?: been)? {cause} {place}"),
        ),
        (
            Claim::CameLater,
            format!(
                r"{subject} (?:(?:came|comes) (?:after|later|in CULPRIT)|newer|follow(?:s|ed) CULPRIT)"
            ),
        ),
    ];
    patterns
        .into_iter()
        .map(|(claim, pattern)| Some((claim, Regex::new(&pattern).ok()?)))
        .collect()
}

/// In lower case, with each way of naming the two commits written as PARENT or CULPRIT.
fn with_subjects_marked(text: &str, boundary: Boundary) -> Option<String> {
    let by_id = |id: Oid| {
        format!(
            r"\b(?:(?:the )?(?:commit|revision) )?{}[0-9a-f]*\b",
            id.short()
        )
    };
    let rewrites = [
        (r#"\[[a-z]{1,2}\d+\]|[`"“”()]"#.to_owned(), " "),
        (r"n['’]t\b".to_owned(), " not"),
        (r"\s+".to_owned(), " "),
        (THE_PARENT.to_owned(), "PARENT"),
        (by_id(boundary.parent), "PARENT"),
        (by_id(boundary.culprit), "CULPRIT"),
        (THE_CULPRIT.to_owned(), "CULPRIT"),
        (
            "(?:CULPRIT['’]s |PARENT )PARENT|PARENT of CULPRIT".to_owned(),
            "PARENT",
        ),
        ("CULPRIT CULPRIT".to_owned(), "CULPRIT"),
        ("(?:before|prior to) CULPRIT".to_owned(), "in PARENT"),
        ("(?:after|since) CULPRIT".to_owned(), "in CULPRIT"),
    ];
    rewrites
        .iter()
        .try_fold(text.to_lowercase(), |text, (pattern, with)| {
            Some(
                Regex::new(pattern)
                    .ok()?
                    .replace_all(&text, *with)
                    .into_owned(),
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_flagged(text: &str, change: Change) -> bool {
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
            assert!(is_flagged(text, Change::Broke), "{text}");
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
            assert!(!is_flagged(text, Change::Broke), "{text}");
        }
    }

    #[test]
    fn when_the_search_found_a_fix_the_story_runs_the_other_way() {
        assert!(!is_flagged(
            "The parent fails. This commit fixes the test.",
            Change::Fixed
        ));
        assert!(is_flagged("This commit broke the test.", Change::Fixed));
    }
}
