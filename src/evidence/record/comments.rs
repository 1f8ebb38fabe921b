//! The comments that belong to a line's record, deleted ones too.

use std::collections::HashSet;
use std::sync::Arc;

use super::{LineRecord, Passage, Placing, Source, Tie, Words, earlier_value, nearby};
use crate::evidence::history::tokens;
use crate::evidence::words::terms;

/// The comments around the line today, and those that stood around it at each step.
pub fn add(record: &mut LineRecord) {
    let LineRecord {
        commit,
        version,
        line,
        topic,
        trail,
        passages,
    } = record;
    let steps = trail
        .steps
        .iter()
        .map(|step| (step.commit.id, &step.version, step.line));
    let sightings = trail
        .sightings
        .iter()
        .map(|seen| (seen.commit, &seen.version, seen.line));
    let places = std::iter::once((*commit, &*version, *line))
        .chain(steps)
        .chain(sightings);
    let mut seen: HashSet<Vec<String>> = HashSet::new();
    for (index, (commit, place, line)) in places.enumerate() {
        let earlier_value = earlier_value(topic, place.substance(line));
        let around = (line.saturating_sub(2)..line + 6)
            .flat_map(|at| terms(tokens::start_of(place.code(at))));
        let code = Arc::new(around.collect());
        // Of two comments with the same words, only the closer is kept.
        let mut comments = nearby::comments(place, line);
        comments.sort_by(|a, b| b.closeness.total_cmp(&a.closeness));
        for placed in comments {
            let text = &placed.block.text;
            if !seen.insert(terms(tokens::start_of(text))) {
                continue;
            }
            let longest = text
                .lines()
                .max_by_key(|line| line.len())
                .unwrap_or_default();
            let is_deleted = index > 0 && !version.text.contains(longest.trim());
            let source = if is_deleted {
                Source::DeletedComment
            } else {
                Source::Comment
            };
            let file = Some((Arc::clone(place), placed.block.first_line - 1));
            passages.push(Passage {
                words: Words::new(source, commit, text, file),
                tie: Tie::Comment(Placing {
                    closeness: placed.closeness
                        * if index > 0 {
                            0.9 * topic.likeness(place.substance(line))
                        } else {
                            1.0
                        },
                    neighbour: placed
                        .neighbour
                        .map_or("", |at| tokens::start_of(place.code(at)))
                        .to_owned(),
                    code: Arc::clone(&code),
                    is_doc: nearby::is_documentation(place, placed.block),
                }),
                earlier_value: earlier_value.clone(),
            });
        }
    }
}
