//! Who a project was survived by: the one that its author began soonest after.

use std::path::PathBuf;

use super::phrases::DAY;
use super::recent_history::RecentHistory;
use super::report::{Omen, OmenKind, Successor};
use super::user::User;
use crate::base::date::Date;
use crate::base::text::count;
use crate::outside::git::{Repo, Signature};

/// "About two weeks."
const WITHIN: i64 = 15 * DAY;

/// The start of a project that might have followed another.
#[derive(Debug, Clone)]
pub struct Birth {
    name: String,
    path: PathBuf,
    born: Date,
    founder: Signature,
    first_words: String,
}

/// The end of a project.
#[derive(Debug, Clone)]
pub struct Death {
    pub last_commit: Date,
    pub died: Date,
    pub author: User,
}

impl Birth {
    pub fn of(repo: &Repo, past: &RecentHistory) -> Option<Self> {
        let first = past.first.as_ref().filter(|first| !first.cut_off)?;
        Some(Self {
            name: repo.name(),
            path: repo.root().to_owned(),
            born: past.born()?,
            founder: first.author.clone(),
            first_words: first.subject(),
        })
    }
}

pub fn find(ending: &Death, births: &[Birth]) -> Option<Successor> {
    let died = ending.died.seconds();
    // A stray edit after the last commit should not hide a project begun in between.
    let window = (ending.last_commit.seconds() + 1).max(died - WITHIN)..=died + WITHIN;
    let heirs = births
        .iter()
        .filter(|birth| window.contains(&birth.born.seconds()));
    let heir = heirs
        .filter(|birth| ending.author.is(&birth.founder))
        .min_by_key(|birth| (birth.born, &birth.path))?;
    Some(Successor {
        name: heir.name.clone(),
        path: heir.path.clone(),
        born: heir.born,
        days_after: (heir.born.seconds() - ending.last_commit.seconds()) / DAY,
        first_words: heir.first_words.clone(),
    })
}

impl Successor {
    pub(crate) fn omen(&self) -> Omen {
        let how_soon = match usize::try_from(self.days_after) {
            Ok(0) | Err(_) => "within a day of".to_owned(),
            Ok(days) => format!("{} after", count(days, "day")),
        };
        let text = format!("its author began {} {how_soon} its last commit", self.name);
        Omen {
            kind: OmenKind::Successor,
            text,
            commits: Vec::new(),
        }
    }
}
