//! Whether two failures are the same fault, judged by what they print.
//!
//! Paths, times, addresses and wording all drift over a history, so two failures count as the
//! same unless something speaks against it: only one of them never got as far as running, they
//! raise other exceptions, other tests fail, or they have few words in common.

use std::collections::BTreeSet;

/// Signs that a line reports trouble.
const TROUBLE: &str = "error|fail|panic|exception|not ok|assert|expected|fatal|abort|segmentation|\
    not found|no such|cannot|can't|undefined|denied|wrong|mismatch|✗|✘|✖|×|●";

/// Signs that the code never ran.
const BREAKAGE: &str = "syntaxerror|syntax error|indentationerror|importerror|modulenotfounderror|\
    no module named|cannot find module|cannot find package|module_not_found|could not compile|\
    compilation|compile error|compiler error|build failed|build error|failed to build|build broke|\
    error[e|error ts|undefined reference|undeclared|cannot find symbol|unresolved import|\
    parse error|loaderror|command not found|: not found|no such file|missing script|\
    no rule to make|: error: |during collection|can't open|cannot open";

/// Words that any failure may print, which say nothing about which one it is.
const GENERIC: &str = "error errors err fail fails failed failing failure failures test tests \
    testing assert assertion assertionerror expected expect actual got want wanted received equal \
    equals left right exit exited code status npm node python make cargo run ran result results \
    passed passing ignored measured filtered out finished thread main panicked traceback most \
    recent call last file line the and but not was were for with from this that has have should \
    throw new true false none null rerun pass lib bin note info summary short fatal exception \
    check values strictly strict deep operator token before after";

type Words = BTreeSet<String>;

/// What passing runs print, and which therefore says nothing about a failure.
#[derive(Debug, Clone, Default)]
pub struct Baseline(BTreeSet<Vec<String>>);

impl Baseline {
    pub fn add(&mut self, passing_output: &str) {
        self.0.extend(passing_output.lines().map(words));
    }

    /// The line that best says what went wrong.
    pub fn headline<'a>(&self, output: &'a str) -> Option<&'a str> {
        let lines = self.telling_lines(output);
        let is_message = |line: &&str| {
            let first = line.split([' ', '[']).next().unwrap_or_default();
            let first = first.trim_end_matches(':').to_lowercase();
            first.ends_with("error")
                || first.ends_with("exception")
                || (["fail", "failed"].contains(&&*first) && line.len() > first.len() + 1)
                || compiled_file(line).is_some()
        };
        let says_something = |line: &&str| words(line).iter().any(|word| !is_generic(word));
        let lines = || lines.iter().copied();
        let is_new = |line: &&str| !self.0.contains(&words(line));
        // pytest cuts its summary to the terminal's width, and marks the whole message with an E.
        let is_cut = lines().any(|line| line.starts_with("FAILED ") && line.ends_with("..."));
        let marked = output
            .lines()
            .filter_map(|line| line.strip_prefix("E  "))
            .map(str::trim);
        let told = told_by_the_runtime(output)
            .chain(marked.filter(|_| is_cut))
            .find(is_new);
        told.or_else(|| {
            lines().find(|line| is_message(line) && !line.starts_with("error: test failed"))
        })
        .or_else(|| lines().find(|line| exception(line).is_some_and(|raised| !raised.1.is_empty())))
        .or_else(|| lines().find(|line| failing_test(line).is_some()))
        .or_else(|| lines().find(says_something))
        .or_else(|| lines().next_back())
    }

    /// The new lines that report trouble, or failing that the last few new lines.
    fn telling_lines<'a>(&self, output: &'a str) -> Vec<&'a str> {
        let lines = output.lines().map(str::trim);
        let mut new: Vec<&str> = lines
            .filter(|line| !line.is_empty() && !is_passing_test(line) && !line.starts_with("at "))
            .filter(|line| !self.0.contains(&words(line)))
            .collect();
        let is_trouble = |line: &&str| {
            holds_any(line, TROUBLE) || holds_any(line, BREAKAGE) || failing_test(line).is_some()
        };
        if new.iter().any(is_trouble) {
            new.retain(is_trouble);
            return new;
        }
        new.split_off(new.len().saturating_sub(5))
    }
}

#[derive(Debug)]
pub struct Symptoms {
    specific: Words,
    generic: Words,
    failing_tests: BTreeSet<Words>,
    /// The types of the exceptions, and the telling words of their messages.
    exceptions: Words,
    messages: Words,
    /// The names of those that a compiler complains of.
    unbuilt_files: Words,
    is_breakage: bool,
    reports_trouble: bool,
}

impl Symptoms {
    pub fn of(output: &str, baseline: &Baseline) -> Self {
        let lines = baseline.telling_lines(output);
        let all_words = lines.iter().flat_map(|line| words(line));
        let (generic, specific) = all_words.partition(|word| is_generic(word));
        let tests = lines.iter().filter_map(|line| failing_test(line));
        let raised = lines.iter().filter_map(|line| exception(line));
        let messages = raised.clone().flat_map(|(_, message)| words(message));
        Self {
            exceptions: raised.map(|(kind, _)| kind.to_owned()).collect(),
            messages: messages.filter(|word| !is_generic(word)).collect(),
            specific,
            generic,
            failing_tests: tests.map(test_key).collect(),
            unbuilt_files: lines
                .iter()
                .filter_map(|line| compiled_file(line))
                .map(str::to_owned)
                .collect(),
            is_breakage: lines.iter().any(|line| holds_any(line, BREAKAGE)),
            reports_trouble: lines.iter().any(|line| holds_any(line, TROUBLE)),
        }
    }

    /// Between parts of one commit nothing drifts, so there `other` must hold this failure whole.
    /// Half a commit may still break more tests than all of it, or fewer.
    pub fn match_exactly(&self, other: &Self) -> bool {
        let is_held_by = |part: &Self, whole: &Self| {
            let (words, among) = match part.messages.is_empty() {
                true => (&part.specific, &whole.specific),
                false => (&part.messages, &whole.messages),
            };
            let raises_alike = match part.failing_tests == whole.failing_tests {
                true => part.exceptions == whole.exceptions,
                false => part.exceptions.is_subset(&whole.exceptions),
            };
            part.failing_tests.is_subset(&whole.failing_tests)
                && part.unbuilt_files.is_subset(&whole.unbuilt_files)
                && raises_alike
                && 4 * words.difference(among).count() <= words.len()
        };
        let fails_fewer = (1..self.failing_tests.len()).contains(&other.failing_tests.len());
        is_held_by(self, other) || (fails_fewer && is_held_by(other, self))
    }

    pub fn resemble(&self, other: &Self) -> bool {
        if self.is_breakage != other.is_breakage {
            return nearly_within(&self.specific, &other.specific);
        }
        let both_raise = !self.exceptions.is_empty() && !other.exceptions.is_empty();
        if both_raise && self.exceptions.is_disjoint(&other.exceptions) {
            return nearly_within(&self.messages, &other.messages);
        }
        if !self.failing_tests.is_empty() && !other.failing_tests.is_empty() {
            let mut tests = self.failing_tests.iter();
            return tests.any(|test| {
                other
                    .failing_tests
                    .iter()
                    .any(|o| test == o || nearly_within(test, o))
            });
        }
        let shared = self.specific.intersection(&other.specific).count() as f64;
        // Of the shorter, since a later commit may fail in this way and in others besides.
        let fewer = self.specific.len().min(other.specific.len()) as f64;
        if fewer > 0.0 {
            // Two long reports share a few words by chance.
            return shared >= (0.4 * fewer - 1.0).max(1.0);
        }
        // One of them says next to nothing, so only a complaint from nowhere tells them apart.
        let complains = |one: &Self| one.reports_trouble && !one.specific.is_empty();
        !(complains(self) || complains(other)) || !self.generic.is_disjoint(&other.generic)
    }
}

/// The lines that Python, Rust and Go announce: the exception that ends a traceback, the message
/// of a panic, and what a test that failed has logged.
fn told_by_the_runtime(output: &str) -> impl Iterator<Item = &str> {
    let lines = Vec::from_iter(output.lines().filter(|line| !line.trim().is_empty()));
    let indent = |line: &str| line.len() - line.trim_start().len();
    (0..lines.len()).filter_map(move |at| {
        let (line, rest) = (lines[at].trim(), &lines[at + 1..]);
        let told = if line == "Traceback (most recent call last):" {
            let end = rest
                .iter()
                .position(|next| indent(next) <= indent(lines[at]))?;
            let is_chained = rest
                .get(end + 1)
                .is_some_and(|next| next.contains("above exception"));
            rest.get(end).filter(|_| !is_chained)
        } else if line.contains(" panicked at ") && line.ends_with(':') {
            rest.first()
        } else if line.starts_with("--- FAIL: ") {
            rest.first()
                .filter(|next| next.contains(".go:") || next.starts_with("panic: "))
        } else {
            None
        };
        told.map(|line| line.trim())
            .filter(|line| !line.ends_with(':'))
    })
}

/// Whether one is mostly a part of the other, as a renamed test or a rewrapped error is.
fn nearly_within(one: &Words, other: &Words) -> bool {
    let shared = one.intersection(other).count();
    shared >= 2 && 4 * shared >= 3 * one.len().min(other.len())
}

/// The type and message of an exception that this line reports.
fn exception(line: &str) -> Option<(&str, &str)> {
    ["Error", "Exception"].into_iter().find_map(|suffix| {
        line.match_indices(suffix).find_map(|(at, _)| {
            let (before, message) = line.split_at(at + suffix.len());
            let kind = before.rsplit(|c: char| !c.is_alphanumeric()).next()?;
            let is_reported =
                message.is_empty() || message.starts_with(": ") || message.starts_with(" [");
            is_reported.then_some((kind, message))
        })
    })
}

/// The file's name in a compiler's `path:12:5: message`.
fn compiled_file(line: &str) -> Option<&str> {
    let (place, _) = line.split_once(": ")?;
    let [path, row, column] = Vec::from_iter(place.split(':'))[..] else {
        return None;
    };
    let is_place = [row, column]
        .iter()
        .all(|number| number.parse::<u32>().is_ok());
    path.rsplit(['/', '\\']).next().filter(|_| is_place)
}

fn holds_any(line: &str, signs: &str) -> bool {
    let line = line.to_lowercase();
    signs.split('|').any(|sign| line.contains(sign))
}

fn is_generic(word: &str) -> bool {
    GENERIC.split(' ').any(|generic| generic == word)
}

/// A line's words, less what drifts: paths, numbers, addresses and ids.
fn words(line: &str) -> Vec<String> {
    let pieces = line.split_whitespace().flat_map(|piece| piece.split("::"));
    pieces
        .filter(|piece| !is_place(piece))
        .flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| word.len() > 2 && !word.contains(|c: char| c.is_ascii_digit()))
        .map(str::to_lowercase)
        .collect()
}

/// A path, or a `file.py:12`.
fn is_place(piece: &str) -> bool {
    let after_colon = piece.split_once(':').map(|(_, rest)| rest);
    piece.contains(['/', '\\'])
        || after_colon.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// A test's name keeps its numbers, which may be all that sets it apart.
fn test_key(name: &str) -> Words {
    let parts = name.split(|c: char| !c.is_alphanumeric());
    let parts = parts.map(str::to_lowercase);
    parts
        .filter(|part| !part.is_empty() && !is_generic(part))
        .collect()
}

fn is_passing_test(line: &str) -> bool {
    let starts = ["✓", "✔", "ok ", "--- PASS", "PASS ", "# Subtest", "=== RUN"];
    starts.iter().any(|start| line.starts_with(start))
        || line.ends_with("... ok")
        || line.contains(" PASSED")
}

/// The name of the test that this line reports as failing, in the words of the common runners.
fn failing_test(line: &str) -> Option<&str> {
    let after = |prefix| line.strip_prefix(prefix);
    let after_number = |text: &'_ str, mark| {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let name = rest.strip_prefix(mark).filter(|_| rest.len() < text.len());
        name.map(|name: &str| &line[line.len() - name.len()..])
    };
    let pytest = || after("FAILED ")?.split(" - ").next()?.split_once("::");
    let unittest = || {
        after("FAIL: ")
            .or(after("ERROR: "))
            .filter(|n| n.starts_with("test"))
    };
    let quoted_or_nested = |name: &&str| name.starts_with('"') || name.contains(" > ");
    let name = pytest()
        .map(|(_, name)| name)
        .or_else(|| unittest().filter(|name| name.ends_with(')')))
        .or_else(|| after("test ")?.strip_suffix(" ... FAILED"))
        .or_else(|| after("--- FAIL: "))
        .or_else(|| after("FAIL ").map(str::trim).filter(quoted_or_nested))
        .or_else(|| line.strip_suffix(" FAILED").filter(quoted_or_nested))
        .or_else(|| Some(after("rspec ")?.split_once(" # ")?.1))
        .or_else(|| after_number(line, " - ").filter(|name| name.ends_with("(Failed)")))
        .or_else(|| after_number(after("not ok ")?, " "))
        .or_else(|| after_number(line, ") "))
        .or_else(|| after("● ").or(after("✖ ")).filter(|n| !n.ends_with(':')))?;
    // What follows in brackets is a duration or a class.
    let name = name
        .rsplit_once(" (")
        .filter(|_| name.ends_with(')'))
        .map_or(name, |parts| parts.0);
    let name = name.rsplit(" > ").next()?;
    Some(name.rsplit("::").next()?.trim_start_matches("- "))
}

#[cfg(test)]
mod tests;
