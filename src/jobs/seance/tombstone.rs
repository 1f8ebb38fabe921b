//! Carves one tombstone from a survey. The graveyard and the record both come through here.

use super::coroner::{self, Contents, Facts};
use super::phrases::{DAY, span};
use super::report::{GraveStatus, Omen, Owner, Tombstone, WhyAbandoned};
use super::risk::{self, AuditScope};
use super::secrets::Secrets;
use super::successor::{self, Birth, Death};
use super::survey::Survey;
use super::user::User;
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::Result;
use crate::base::platform;
use crate::outside::git::Repo;

const DEAD_AFTER_DAYS: u32 = 14;

pub fn dead_after_days(context: &Context) -> Result<u32> {
    let days = context
        .settings
        .parsed("SEANCE_DEAD_AFTER_DAYS", "seance.deadAfterDays")?;
    Ok(days.unwrap_or(DEAD_AFTER_DAYS))
}

/// Days are those of the calendar, so that they agree with the two dates above them.
fn lifespan(born: Date, last: Date) -> String {
    let day =
        |date: Date| (date.seconds() + i64::from(date.zoned().offset().seconds())).div_euclid(DAY);
    match last.seconds() - born.seconds() {
        seconds if seconds < 2 * DAY => span(seconds),
        _ => span((day(last) - day(born)) * DAY),
    }
}

/// A tombstone that lacks its successor. It is not redacted until it is made presentable.
#[derive(Default)]
pub struct DraftTombstone {
    pub stone: Tombstone,
    pub omens: Vec<Omen>,
    pub birth: Option<Birth>,
    /// Only for a dead project that is not somebody else's.
    pub ending: Option<Death>,
    /// What was redacted, once that has been done.
    pub hidden: Option<Secrets>,
}

impl DraftTombstone {
    pub fn new(context: &Context, repo: &Repo, survey: &Survey, scope: AuditScope) -> Result<Self> {
        let past = &survey.past;
        let last_sign = survey.last_sign(repo);
        let last_date = last_sign.as_ref().map(|sign| sign.date);
        let now = context.env.now().as_second();
        let silent_days = last_date.map(|date| (now - date.seconds()).max(0) / DAY);
        let is_silent = silent_days >= Some(dead_after_days(context)?.into());
        let (born, last) = (past.born(), past.commits.first());
        let mut stone = Tombstone {
            path: repo.root().to_owned(),
            escaped_path: platform::escaped_path(repo.root()),
            name: repo.name(),
            status: match last {
                None if !past.broken.is_empty() => GraveStatus::Unreadable,
                None => GraveStatus::Stillborn,
                Some(_) if is_silent => GraveStatus::Dead,
                Some(_) => GraveStatus::Alive,
            },
            reason: survey
                .doubts
                .first()
                .filter(|_| last.is_none() && !past.broken.is_empty())
                .cloned(),
            owner: survey.user.owns(past, !survey.remotes.is_empty()),
            author: past.main_author().map(|author| author.name.clone()),
            born,
            shallow: past.first.as_ref().is_some_and(|first| first.cut_off),
            died: last_date.filter(|_| is_silent),
            lived: born.zip(last_date).map(|(born, last)| lifespan(born, last)),
            last_sign,
            silent_days,
            last_words: last.map(|commit| commit.subject()),
            last_commit: last.map(|commit| commit.id.to_string()),
            worktrees: survey
                .worktrees
                .iter()
                .map(|(top, _)| top.display().to_string())
                .collect(),
            ..Tombstone::default()
        };
        risk::assess(context, repo, survey, scope, &mut stone);
        let ending = Self::ending(&stone, survey).filter(|_| stone.owner != Owner::Other);
        Ok(Self {
            stone,
            omens: Vec::new(),
            birth: Birth::of(repo, past),
            ending,
            hidden: None,
        })
    }

    fn ending(stone: &Tombstone, survey: &Survey) -> Option<Death> {
        let author = survey.past.main_author()?;
        let aliases = if survey.user.is(author) {
            &survey.user
        } else {
            &User::default()
        };
        Some(Death {
            last_commit: survey.past.last_commit_date()?,
            died: stone.died?,
            author: aliases.also([&author.name, &author.email]),
        })
    }

    pub fn read_omens(&mut self, repo: &Repo, survey: &Survey, contents: Contents) {
        let past = &survey.past;
        let place = |id| past.commits.iter().position(|commit| commit.id == id);
        let last_commit = past.last_commit_date();
        let stash = survey
            .stashes
            .first()
            .filter(|stash| Some(stash.committer.date) >= last_commit);
        self.omens = coroner::omens(&Facts {
            commits: &past.commits,
            is_whole_life: past.is_whole && !self.stone.shallow,
            tags: past
                .tags
                .iter()
                .filter_map(|tag| Some((place(tag.commit)?, tag.name.as_str())))
                .collect(),
            operation: survey.operation.as_ref(),
            edited: survey.work_in_hand(repo),
            late_stash: stash.map(|stash| stash.subject()),
            contents,
        });
    }

    /// Redacts, and names the cause as far as this repository alone tells it.
    pub fn make_presentable(&mut self) {
        if self.hidden.is_some() {
            return;
        }
        let (stone, secrets) = (&mut self.stone, self.hidden.insert(Secrets::default()));
        secrets.hide_in(self.omens.iter_mut().map(|omen| &mut omen.text));
        secrets.hide_in(stone.last_words.iter_mut().chain(&mut stone.author));
        secrets.hide_in(stone.last_sign.iter_mut().map(|sign| &mut sign.text));
        secrets.hide_in(&mut stone.reason);
        risk::redact(stone, secrets);
        self.name_the_cause();
    }

    fn name_the_cause(&mut self) {
        let (cause, evidence) = match self.stone.status {
            GraveStatus::Dead => coroner::cause(&self.omens),
            GraveStatus::Stillborn => (
                WhyAbandoned::Stillborn,
                vec!["it never had a commit".to_owned()],
            ),
            GraveStatus::Alive | GraveStatus::Unreadable => return,
        };
        (self.stone.cause, self.stone.cause_evidence) = (Some(cause), evidence);
    }

    /// Names the successor too.
    pub fn finish(mut self, births: &[Birth], secrets: &mut Secrets) -> (Tombstone, Vec<Omen>) {
        self.make_presentable();
        secrets.absorb(self.hidden.take().unwrap_or_default());
        if let Some(mut heir) = (self.ending.as_ref()).and_then(|it| successor::find(it, births)) {
            let mut omen = heir.omen();
            secrets.hide_in([&mut omen.text, &mut heir.first_words]);
            self.omens.push(omen);
            self.stone.survived_by = Some(heir.name.clone());
            self.stone.successor = Some(heir);
            self.name_the_cause();
        }
        (self.stone, self.omens)
    }
}
