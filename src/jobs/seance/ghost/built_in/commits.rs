//! Answers "what did Ada do?" and "what happened in March 2023?", which no search of words can.

use crate::base::date::Date;
use crate::base::error::Result;
use crate::evidence::words::tokens;
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::ghost::speech::{Speech, quoted};

const MOST_COMMITS: usize = 30;
const MONTHS: &str =
    "january february march april may june july august september october november december";

impl Ghost {
    /// The newest commits of the period or the author that is the whole topic of a question.
    pub(super) fn commits_of(&self, question: &str, topic: &str) -> Result<Speech> {
        let (question, topic) = (question.to_lowercase(), topic.to_lowercase());
        let period = Period::read(&question, &topic);
        let first = tokens(&topic).next().unwrap_or_default();
        let may_be_a_name = ["did", "is", "was", "has", "by", "about"]
            .iter()
            .any(|word| question.contains(&format!("{word} {first}")));
        if period.is_none() && (first.is_empty() || !may_be_a_name) {
            return Ok(Speech::default());
        }
        let is_named = |author: &str| {
            tokens(&topic).all(|word| tokens(&author.to_lowercase()).any(|name| name == word))
        };
        let commits = self.corpus.commits.iter().enumerate();
        let chosen = commits.filter(|(_, entry)| {
            !entry.is_merge
                && period.as_ref().map_or_else(
                    || is_named(&entry.author),
                    |period| period.holds(entry.date),
                )
        });
        let mut speech = Speech::default();
        for (index, _) in chosen.take(MOST_COMMITS) {
            if let Some(commit) = self.commit_at(index)? {
                let author = commit.author.as_deref().unwrap_or_default();
                speech.say(
                    format!(
                        "On {} {author} committed {}.",
                        commit.day(),
                        quoted(commit.first_line())
                    ),
                    &commit,
                );
            }
        }
        Ok(speech)
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Period {
    year: Option<i32>,
    month: Option<i32>,
    day: Option<i32>,
}

impl Period {
    /// "2023", "March 2023", "3 March" or "2023-03-05", when the topic holds nothing else.
    fn read(question: &str, topic: &str) -> Option<Self> {
        let month_named = |word: &str| {
            (1..)
                .zip(MONTHS.split(' '))
                .find(|&(_, name)| name == word)
                .map(|(number, _)| number)
        };
        let is_plain_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
        if !tokens(topic).all(|word| month_named(word).is_some() || is_plain_number(word)) {
            return None;
        }
        // "May" is a stop word, and so is missing from the topic.
        let named = tokens(question).skip(1).find_map(month_named);
        let named = named.filter(|_| !topic.is_empty() || question.contains("in may"));
        let mut period = Self {
            month: named,
            ..Self::default()
        };
        for number in tokens(topic).filter_map(|word| word.parse().ok()) {
            match number {
                1970..=2999 => period.year = Some(number),
                1..=12 if period.month.is_none() => period.month = Some(number),
                1..=31 => period.day = Some(number),
                _ => return None,
            }
        }
        (period.year.is_some() || named.is_some()).then_some(period)
    }

    fn holds(&self, date: Date) -> bool {
        let date = date.zoned();
        let parts = [
            (self.year, date.year().into()),
            (self.month, date.month().into()),
            (self.day, date.day().into()),
        ];
        parts
            .iter()
            .all(|&(wanted, actual): &(_, i32)| wanted.is_none_or(|wanted| wanted == actual))
    }
}
