//! `--note`: writes down a reason that the record lacks.

use std::collections::BTreeMap;

use serde::Serialize;

use super::report::About;
use super::{Inquiry, Request, job};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::redact;
use crate::evidence::history::{Change, Gap};
use crate::evidence::record::{Explains, NOTES_REF, Note};
use crate::evidence::words::one_line;
use crate::outside::git::Oid;

/// In characters. A note is always shown whole.
const LONGEST_NOTE: usize = 2000;

/// What `--note` did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct NoteReport {
    pub about: About,
    pub path: String,
    pub line: usize,
    pub end_line: usize,
    /// As it was stored: on one line, and redacted.
    pub text: String,
    /// The commits that it hangs on, under `notes_ref`.
    pub commits: Vec<Oid>,
    pub notes_ref: &'static str,
    /// False if the very same note was there already.
    pub is_new: bool,
    /// The commands that share notes, and that get them in another clone.
    pub push: String,
    pub fetch: String,
}

/// Records why some code is as it is, as a git note that follows the code through moves.
pub fn note(context: &Context, request: &Request, text: &str) -> Result<NoteReport> {
    let text = redact(&one_line(text));
    if !text.contains(char::is_alphanumeric) {
        return Err(Error::usage("the note has no words").hint("say why the code is as it is"));
    }
    if text.chars().count() > LONGEST_NOTE {
        let message = format!("the note is longer than {LONGEST_NOTE} characters");
        return Err(Error::new(ErrorKind::Limit, message).hint("give the gist, and a link"));
    }
    if text.hidden() > 0 {
        let warning = "something in the note looks like a secret, and was not stored";
        context.notices.warning(warning);
    }
    let request = Request {
        forge: Some(false),
        ..request.clone()
    };
    job::inquire(context, &request, |inquiry| inquiry.write_note(&text))
}

impl Inquiry<'_> {
    fn write_note(&self, text: &str) -> Result<NoteReport> {
        let (repo, asked) = (self.gatherer.reader.repo, &self.blank);
        if asked.uncommitted.is_some() {
            return Err(
                Error::usage("this is not committed, so a note has nothing to hang on")
                    .hint("give the reason in its commit's message, or add '--rev HEAD'"),
            );
        }
        let about = match asked.about {
            About::Lines => Explains::Line,
            About::File => Explains::File,
            About::RemovedLines | About::RemovedFile => Explains::Removal,
        };
        let (author, date) = (repo.user_name()?, Date::local(self.context.env.now()));
        let mut wanted: BTreeMap<Oid, Vec<_>> = BTreeMap::new();
        for trail in self.records.iter().map(|record| &record.trail) {
            let deciding = trail.steps.iter().find(|it| it.change <= Change::Removed);
            let Some(step) = deciding.filter(|step| !step.commit.cut_off) else {
                let error = Error::usage("the commit that wrote this could not be found");
                return Err(error.hint(match trail.gap {
                    Some(Gap::MissingObjects) => "this is a partial clone; pass --fetch",
                    _ => "if this clone is shallow, 'git fetch --unshallow' gets the rest",
                }));
            };
            wanted.entry(step.commit.id).or_default().push(step);
        }
        let commits = Vec::from_iter(wanted.keys().copied());
        let (stored, mut is_new) = (repo.notes_under(NOTES_REF, &commits)?, false);
        for (commit, mut steps) in wanted {
            let (known, _) = Note::read_all(stored.get(&commit).map_or("", String::as_str));
            steps.retain(|step| {
                !known
                    .iter()
                    .any(|it| it.text == text && it.is_for(about, step))
            });
            if !steps.is_empty() {
                let line = |step| Note::new(about, step, text, &author, date).to_line();
                let lines = String::from_iter(steps.into_iter().map(line));
                repo.append_note(NOTES_REF, commit, &lines)?;
                is_new = true;
            }
        }
        let config = repo.config()?;
        let remotes = config.keys();
        let mut remotes =
            remotes.filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url"));
        let usual = config.config("remote.origin.url").map(|_| "origin");
        let remote = config.config("remote.pushDefault").or(usual);
        let remote = shell_words::quote(remote.or_else(|| remotes.next()).unwrap_or("origin"));
        let git = match asked.submodule {
            Some(_) => format!(
                "git -C {}",
                shell_words::quote(&repo.root().to_string_lossy())
            ),
            None => "git".to_owned(),
        };
        Ok(NoteReport {
            about: asked.about,
            path: asked.path.clone(),
            line: asked.line,
            end_line: asked.end_line,
            text: text.to_owned(),
            commits,
            notes_ref: NOTES_REF,
            is_new,
            push: format!("{git} push {remote} {NOTES_REF}"),
            fetch: format!("{git} fetch {remote} {NOTES_REF}:{NOTES_REF}"),
        })
    }
}
