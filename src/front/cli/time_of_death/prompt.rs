//! The questions of `--manual`, on standard error and standard input.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;

use crate::base::context::Notices;
use crate::base::error::{Error, Result};
use crate::base::platform;
use crate::front::render::StatusLine;
use crate::jobs::time_of_death::{Onlooker, OnlookerQuestion, OnlookerReply, Outcome};

const VERDICTS: &[(&str, OnlookerReply)] = &[
    ("good", OnlookerReply::Is(Outcome::Good)),
    ("bad", OnlookerReply::Is(Outcome::Bad)),
    ("skip", OnlookerReply::Is(Outcome::Untestable)),
    ("undo", OnlookerReply::Undo),
    ("quit", OnlookerReply::Quit),
];
const CONSENTS: &[(&str, OnlookerReply)] = &[
    ("yes", OnlookerReply::GoOn),
    ("no", OnlookerReply::Quit),
    ("undo", OnlookerReply::Undo),
    ("quit", OnlookerReply::Quit),
];

pub struct KeyboardOnlooker(pub Arc<StatusLine>);

impl std::fmt::Debug for KeyboardOnlooker {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("KeyboardOnlooker")
    }
}

impl Onlooker for KeyboardOnlooker {
    fn show(&self, heading: &str, folder: &Path) {
        self.0.clear();
        self.0
            .note(&format!("\n{heading}\n  in {}", folder.display()));
    }

    fn ask(
        &self,
        question: OnlookerQuestion,
        is_overtaken: &mut dyn FnMut() -> bool,
    ) -> Result<Option<OnlookerReply>> {
        self.0.clear();
        let (words, choices) = match question {
            OnlookerQuestion::Verdict => (
                "Is it good, bad, skip, undo or quit [g,b,s,u,q]? ",
                VERDICTS,
            ),
            OnlookerQuestion::Narrow(finding) => {
                self.0.note(&format!("\n{finding}"));
                ("Go on to the hunk: yes, no or undo [y,n,u]? ", CONSENTS)
            }
        };
        loop {
            let line = write!(io::stderr(), "{words}")
                .and_then(|()| platform::read_line_unless(is_overtaken))
                .map_err(|cause| Error::system("ask for an answer", &cause))?;
            let is_echoed = line.as_ref().is_some_and(|line| line.ends_with('\n'));
            if !is_echoed || !io::stdin().is_terminal() {
                self.0.note("\n");
            }
            let word = match line.as_deref() {
                None => return Ok(None),
                Some("") => return Ok(Some(OnlookerReply::Quit)),
                Some(line) => line.trim().to_lowercase(),
            };
            match choices.iter().find(|choice| choice.0.starts_with(&word)) {
                _ if word.is_empty() => {}
                Some(&(_, response)) => return Ok(Some(response)),
                None => self.0.warning(&format!("'{word}' is none of those")),
            }
        }
    }
}
