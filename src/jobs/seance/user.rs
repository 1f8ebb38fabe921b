//! Who the user is, and whether a repository is theirs.

use super::recent_history::RecentHistory;
use super::report::Owner;
use crate::base::context::Context;
use crate::outside::git::Signature;

const VARIABLES: [&str; 5] = [
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "EMAIL",
];
/// `seance.alias` holds names and addresses that the user no longer commits under.
const KEYS: [&str; 3] = ["user.name", "user.email", "seance.alias"];

/// Names and addresses, in lower case. People change either, but seldom both at once.
#[derive(Debug, Clone, Default)]
pub struct User(Vec<String>);

impl User {
    /// As known outside any repository.
    pub fn of(context: &Context) -> Self {
        let settings = context.settings.without_repository();
        let configured = KEYS.iter().flat_map(|key| settings.config_all(key));
        let exported = VARIABLES.iter().filter_map(|name| context.env.var(name));
        Self::default().also(configured.chain(exported))
    }

    #[must_use]
    pub fn also(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let names = names
            .into_iter()
            .map(|name| name.as_ref().trim().to_lowercase());
        Self(
            self.0
                .iter()
                .cloned()
                .chain(names.filter(|name| !name.is_empty()))
                .collect(),
        )
    }

    pub fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is(&self, person: &Signature) -> bool {
        [&person.email, &person.name]
            .iter()
            .any(|name| self.0.contains(&name.to_lowercase()))
    }

    /// A patch or two does not make a clone the user's project; founding it or a fifth of it does.
    pub fn owns(&self, past: &RecentHistory, has_remote: bool) -> Owner {
        let Some(first) = past.first.as_ref().filter(|_| has_remote) else {
            return Owner::You;
        };
        let own = past
            .commits
            .iter()
            .filter(|commit| self.is(&commit.author))
            .count();
        if self.is(&first.author) || own >= 2 && own * 5 >= past.commits.len() {
            Owner::You
        } else if self.is_known() {
            Owner::Other
        } else {
            Owner::Unknown
        }
    }
}
