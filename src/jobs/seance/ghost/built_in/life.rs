//! Answers about the project itself: its birth, authors and death.

use crate::base::error::Result;
use crate::base::text::{capitalised, count, some_of};
use crate::jobs::seance::ghost::speech::{Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory};
use crate::jobs::seance::report::{GraveStatus, OmenKind};

impl Ghost {
    pub(crate) fn death(&self) -> Speech {
        let (grave, dossier) = (&self.record.grave, &self.dossier);
        let mut speech = Speech::default();
        if grave.status == GraveStatus::Stillborn {
            speech.say("I was stillborn: I never had a commit.", &dossier.dates);
            speech.append(self.uncommitted(2));
            return speech;
        }
        let sign = grave.last_sign.as_ref();
        let Some((died, cause)) = grave.died.zip(grave.cause) else {
            let sign = sign.map_or(String::new(), |sign| {
                format!(
                    ": my last sign of life was {}, on {}",
                    sign.text,
                    sign.date.day()
                )
            });
            speech.say(format!("I am still alive{sign}."), &dossier.dates);
            speech.append(self.last_words(1));
            return speech;
        };
        let lived = grave.lived.as_ref().filter(|_| !grave.shallow);
        let lived = lived.map_or(String::new(), |lived| format!(", having lived {lived}"));
        speech.say(format!("I died on {}{lived}.", died.day()), &dossier.dates);
        speech.append(self.end_notice());
        speech.say(
            format!("The coroner's guess at the cause is “{cause}”."),
            &dossier.cause,
        );
        // What the coroner went by comes first.
        let mut omens: Vec<_> = self.record.omens.iter().zip(&dossier.omens).collect();
        omens.retain(|(omen, _)| omen.kind != OmenKind::Successor);
        omens.sort_by_key(|(omen, _)| !grave.cause_evidence.contains(&omen.text));
        omens.truncate(3);
        for (omen, evidence) in &omens {
            speech.say(first_person(&omen.text), evidence);
        }
        if omens.is_empty() && dossier.successor.is_none() {
            for reason in &grave.cause_evidence {
                speech.say(first_person(reason), &dossier.cause);
            }
        }
        if !omens.iter().any(|(omen, _)| {
            grave
                .last_words
                .as_ref()
                .is_some_and(|words| omen.text.contains(words))
        }) {
            speech.append(self.last_words(1));
        }
        speech.append(self.successor());
        speech
    }

    pub(crate) fn successor(&self) -> Speech {
        let (Some(next), Some(evidence)) = (&self.record.grave.successor, &self.dossier.successor)
        else {
            return Speech::default();
        };
        let (day, name, words) = (next.born.day(), &next.name, quoted(&next.first_words));
        Speech::of(
            format!("On {day} my author began `{name}`, with {words}."),
            evidence,
        )
    }

    pub(crate) fn birth(&self) -> Result<Speech> {
        let (grave, dates) = (&self.record.grave, &self.dossier.dates);
        let Some(born) = grave
            .born
            .filter(|_| grave.status != GraveStatus::Stillborn)
        else {
            return Ok(self.death());
        };
        let sentence = match (&grave.lived, grave.status) {
            _ if grave.shallow => format!(
                "The oldest commit in this shallow clone is from {}.",
                born.day()
            ),
            (Some(lived), GraveStatus::Alive) => {
                format!("I was born on {}, and have lived {lived}.", born.day())
            }
            (Some(lived), _) => {
                let died = grave
                    .died
                    .map_or(String::new(), |it| format!(", until {}", it.day()));
                format!("I was born on {}, and lived {lived}{died}.", born.day())
            }
            (None, _) => format!("I was born on {}.", born.day()),
        };
        let mut speech = Speech::of(sentence, dates);
        speech.append(self.first_words()?);
        Ok(speech)
    }

    pub(super) fn first_words(&self) -> Result<Speech> {
        let first = self.first_commit().map(|index| self.commit_at(index));
        let Some(first) = first.transpose()?.flatten() else {
            return Ok(Speech::default());
        };
        let (author, day) = (first.author.clone().unwrap_or_default(), first.day());
        let subject = quoted(first.first_line());
        let sentence = format!("{author} wrote my first commit, {subject}, on {day}.");
        Ok(Speech::of(sentence, &first))
    }

    pub(crate) fn size(&self) -> Speech {
        let commits = count(self.record.counts.commits, "commit");
        let authors = count(self.record.counts.authors, "author");
        let files = count(self.record.counts.files, "file");
        let sentence = format!("My record counts {commits} by {authors}, and {files}.");
        Speech::of(sentence, &self.dossier.counts)
    }

    pub(crate) fn authorship(&self) -> Result<Speech> {
        let (evidence, authors) = self.authors();
        let mostly = if authors.len() > 3 { "mostly " } else { "" };
        let share = |name: &str, commits| format!("{name} with {}", count(commits, "commit"));
        let mut speech = top_three(
            &format!("I was written {mostly}by"),
            &authors,
            share,
            &evidence,
        );
        if self.record.counts.authors > 3 {
            speech.append(self.total(self.record.counts.authors, "author"));
        }
        speech.append(self.first_words()?);
        Ok(speech)
    }
}

pub(super) fn top_three(
    lead: &str,
    totals: &[(String, usize)],
    share: fn(&str, usize) -> String,
    evidence: &Memory,
) -> Speech {
    let shares = Vec::from_iter(totals.iter().take(3).map(|(name, it)| share(name, *it)));
    match shares.len() {
        0 => Speech::default(),
        told => Speech::of(format!("{lead} {}.", some_of(&shares, told, 3)), evidence),
    }
}

/// The coroner speaks of "it". Quoted words are left alone.
fn first_person(omen: &str) -> String {
    let (ours, quote) = omen.split_at(omen.find('"').unwrap_or(omen.len()));
    let swaps = [
        (" it holds ", " I hold "),
        (" it has ", " I have "),
        (" it is ", " I am "),
        (" its ", " my "),
        (" it ", " I "),
    ];
    let ours = swaps.iter().fold(format!(" {ours}"), |text, (from, to)| {
        text.replace(from, to)
    });
    format!("{}{quote}.", capitalised(&ours[1..]))
}
