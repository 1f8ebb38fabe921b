//! The mailmap, which gives each person one name (see gitmailmap(5)).
//!
//! git2 has one, but only for repositories that it can open and names that it finds valid.

use std::collections::HashMap;
use std::path::Path;

use super::shape::read_optional;
use super::{Repo, Signature};
use crate::base::error::{ErrorKind, Result};
use crate::base::text;

/// Keyed by the address in the commit and, if the rule gives one, the name; both in lower case.
#[derive(Debug, Default)]
pub(super) struct Mailmap(HashMap<(String, Option<String>), Proper>);

#[derive(Debug, Default)]
struct Proper {
    name: Option<String>,
    email: Option<String>,
}

impl Mailmap {
    fn add(&mut self, file: &[u8]) {
        for line in text::decode(file)
            .lines()
            .filter(|line| !line.starts_with('#'))
        {
            let Some((name, email, rest)) = name_and_email(line) else {
                continue;
            };
            let (key, email) = match name_and_email(rest) {
                Some((old_name, old_email, _)) => (key(old_email, old_name), Some(email)),
                None => (key(email, None), None),
            };
            let proper = self.0.entry(key).or_default();
            proper.name = name.map(str::to_owned).or(proper.name.take());
            proper.email = email.map(str::to_owned).or(proper.email.take());
        }
    }

    pub fn apply(&self, person: &mut Signature) {
        if self.0.is_empty() {
            return;
        }
        let by_name = self.0.get(&key(&person.email, Some(&person.name)));
        let Some(proper) = by_name.or_else(|| self.0.get(&key(&person.email, None))) else {
            return;
        };
        if let Some(name) = &proper.name {
            person.name.clone_from(name);
        }
        if let Some(email) = &proper.email {
            person.email.clone_from(email);
        }
    }
}

fn key(email: &str, name: Option<&str>) -> (String, Option<String>) {
    (email.to_lowercase(), name.map(str::to_lowercase))
}

fn name_and_email(text: &str) -> Option<(Option<&str>, &str, &str)> {
    let (name, rest) = text.split_once('<')?;
    let (email, rest) = rest.split_once('>')?;
    Some((
        Some(name.trim()).filter(|name| !name.is_empty()),
        email,
        rest,
    ))
}

impl Repo {
    pub(super) fn mailmap(&self) -> Result<&Mailmap> {
        let mailmap = self.mailmap.get_or_init(|| self.read_mailmap());
        mailmap.as_ref().map_err(Clone::clone)
    }

    fn read_mailmap(&self) -> Result<Mailmap> {
        let mut mailmap = Mailmap::default();
        let in_work_tree = self.work_tree().map(|top| top.join(".mailmap"));
        // Like git, do not follow a symlink that the repository supplies.
        if let Some(file) = in_work_tree.filter(|file| file.is_file() && !file.is_symlink()) {
            mailmap.add(&read_optional(&file)?);
        }
        let default_blob = self
            .work_tree()
            .is_none()
            .then(|| "HEAD:.mailmap".to_owned());
        if let Some(name) = self.config_value("mailmap.blob")?.or(default_blob) {
            mailmap.add(&self.mailmap_blob(&name)?);
        }
        if let Some(name) = self.config_value("mailmap.file")? {
            let file = self.env.in_home(&name);
            let file = self
                .root()
                .join(file.as_deref().unwrap_or(Path::new(&name)));
            if file.is_file() {
                mailmap.add(&read_optional(&file)?);
            }
        }
        Ok(mailmap)
    }

    /// Empty where git too would go on without it.
    fn mailmap_blob(&self, name: &str) -> Result<Vec<u8>> {
        let (revision, path) = name.split_once(':').unwrap_or((name, ""));
        let commit = match revision {
            "HEAD" => self.head()?,
            other => self.try_resolve(other)?,
        };
        match commit.map_or(Ok(None), |commit| self.blob_at(commit, path.as_bytes())) {
            Err(error) if error.kind == ErrorKind::MissingObject => Ok(Vec::new()),
            blob => blob.map(Option::unwrap_or_default),
        }
    }
}
