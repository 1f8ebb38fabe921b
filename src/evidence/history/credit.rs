//! Who wrote some words in a file: the commit that gave them their present wording, and not one
//! that moved, rewrapped or deleted them.

use std::sync::Arc;

use bstr::BString;
use memchr::memmem;

use super::reader::HistoryReader;
use super::version::Version;
use crate::base::error::{ErrorKind, Result};
use crate::base::redact::MARKER;
use crate::outside::git::Oid;

/// How many of a commit's other files are searched for words that it moved.
const MOST_DONORS: usize = 100;

/// The commit that wrote `words`, and their file's name then. They stand in `version`, which is a
/// file at `commit`. Any of `older` that has the words lets the search skip ahead; newest first.
pub fn credit<'v>(
    reader: &mut HistoryReader,
    words: &str,
    (commit, version): (Oid, &'v Arc<Version>),
    older: impl Iterator<Item = (Oid, &'v Arc<Version>)>,
) -> Result<(Oid, BString)> {
    let mut wording = Wording::new(words);
    let known = older.filter(|(_, version)| wording.is_in(version)).last();
    let (commit, version) = known.unwrap_or((commit, version));
    let mut writer = (commit, version.path.clone());
    let outcome = follow(reader, &mut wording, &mut writer);
    reader.pause_walks(|_| false);
    match outcome {
        // The oldest commit that a partial clone can show has the words all the same.
        Err(error) if error.kind != ErrorKind::MissingObject => Err(error),
        _ => Ok(writer),
    }
}

/// Whether a file has some words, however they are wrapped.
pub fn holds(version: &Version, words: &str) -> bool {
    Wording::new(words).is_in(version)
}

fn follow(
    reader: &mut HistoryReader,
    wording: &mut Wording,
    writer: &mut (Oid, BString),
) -> Result<()> {
    'back: while let Some(touch) = reader.last_touch(writer.0, &writer.1)? {
        writer.0 = touch.commit;
        for &id in &touch.earlier {
            let blob = reader
                .last_touch(id, &writer.1)?
                .and_then(|before| before.blob);
            if wording.is_in(&*reader.version(writer.1.as_ref(), blob)?) {
                writer.0 = id;
                continue 'back;
            }
        }
        for parent in reader.repo.commit(touch.commit)?.parents {
            for file in reader.donors(parent, touch.commit, writer.1.as_ref(), MOST_DONORS)? {
                if wording.is_in(&*reader.side(&file, file.old.as_ref())?) {
                    *writer = (parent, file.path().into());
                    continue 'back;
                }
            }
        }
        break;
    }
    Ok(())
}

/// Words, whatever spacing, case, punctuation and comment marks lie between them.
struct Wording {
    /// The letters and digits of each stretch between hidden secrets.
    pieces: Vec<String>,
    /// The longest word, which rules out most places at a glance.
    anchor: String,
    /// The text around the words where they were last seen, which most versions repeat exactly.
    last_seen: Option<String>,
    length: usize,
}

impl Wording {
    fn new(words: &str) -> Self {
        let pieces = || words.split(MARKER);
        let each_word = pieces().flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric()));
        Self {
            pieces: pieces().map(letters).collect(),
            anchor: each_word
                .max_by_key(|word| word.len())
                .unwrap_or_default()
                .to_owned(),
            last_seen: None,
            length: words.len(),
        }
    }

    fn is_in(&mut self, version: &Version) -> bool {
        const MOST_PLACES: usize = 200;
        let text = &version.text;
        let has = |seen: &String| memmem::find(text.as_bytes(), seen.as_bytes()).is_some();
        if self.last_seen.as_ref().is_some_and(has) {
            return true;
        }
        // Indentation and comment marks can make the words several times as long in the file.
        let reach = self.length * 3 + 80;
        let places = memmem::find_iter(text.as_bytes(), self.anchor.as_bytes()).take(MOST_PLACES);
        let around = |at: usize| {
            &text[text.floor_char_boundary(at.saturating_sub(reach))
                ..text.ceil_char_boundary(at + reach)]
        };
        let found = places.map(around).find(|around| {
            let around = letters(around);
            self.pieces.iter().all(|piece| around.contains(piece))
        });
        if let Some(found) = found {
            self.last_seen = Some(found.to_owned());
        }
        found.is_some()
    }
}

fn letters(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
