//! Chooses which of the things recalled about a topic are worth telling.

use super::telling::Telling;
use crate::evidence::bm25::Query;
use crate::jobs::seance::ghost::MemoryKind;
use crate::jobs::seance::ghost::memory::Recalled;
use crate::jobs::seance::ghost::question::{Angle, Intent, Question};
use crate::jobs::seance::ghost::speech::Speech;

const MOST_MEMORIES: usize = 3;
const MOST_OF_A_KIND: usize = 2;
/// Against the best memory's score.
const LEAST_SCORE: f64 = 0.4;
/// Words that are scattered over a long text prove nothing: they must meet in what is quoted.
pub(super) const LEAST_SHARE: f64 = 0.6;

pub(super) fn tell(recalled: &Recalled, query: &Query, question: &Question) -> Speech {
    let mut tellings = Vec::new();
    for (evidence, score) in &recalled.found {
        let telling = Telling::of(evidence, Some(query), question.angle);
        let share = query.share(&format!("{} {}", evidence.file(), telling.words.join(" ")));
        if share >= LEAST_SHARE {
            tellings.push((score * share * worth(&telling, query, question), telling));
        }
    }
    tellings.sort_by(|one, other| other.0.total_cmp(&one.0));
    let best = tellings.first().map_or(0.0, |(score, _)| *score);
    tellings.retain(|(score, _)| *score >= best * LEAST_SCORE);
    if question.angle == Angle::Origin {
        // The oldest commit that is plainly about it opens the answer.
        let births = tellings.iter().enumerate().filter(|(_, (_, telling))| {
            telling.evidence.kind == MemoryKind::Commit
                && query.share(telling.evidence.first_line()) >= LEAST_SHARE
        });
        if let Some((oldest, _)) = births.min_by_key(|(_, (_, telling))| telling.evidence.date) {
            tellings[..=oldest].rotate_right(1);
        }
    }

    let mut told: Vec<Telling> = Vec::new();
    for (_, telling) in tellings {
        let evidence = telling.evidence;
        let of_kind = || {
            told.iter()
                .map(|other| other.evidence)
                .filter(|other| other.kind == evidence.kind)
        };
        let is_same_file =
            evidence.kind == MemoryKind::File && of_kind().any(|other| other.path == evidence.path);
        let was_said = |words: &String| {
            told.iter()
                .flat_map(|other| &other.words)
                .any(|said| said.contains(words) || words.contains(said))
        };
        if told.len() < MOST_MEMORIES
            && of_kind().count() < MOST_OF_A_KIND
            && !is_same_file
            && !telling.words.iter().any(was_said)
        {
            told.push(telling);
        }
    }
    told.into_iter().map(|telling| telling.speech).collect()
}

/// BM25 says how much a memory is about the topic. This says how much it would tell.
fn worth(telling: &Telling, query: &Query, question: &Question) -> f64 {
    let evidence = telling.evidence;
    let liking = match (evidence.kind, question.intent, question.angle) {
        (MemoryKind::Todo, Some(Intent::Todos), _) => 4.0,
        (MemoryKind::Todo | MemoryKind::Uncommitted, Some(Intent::Whereabouts), _) => 2.5,
        (MemoryKind::Commit, _, Angle::Origin) => 2.0,
        (MemoryKind::Commit, _, Angle::Why) => 1.3,
        (MemoryKind::File | MemoryKind::Readme, None, Angle::How) => {
            1.15 + 0.4 * query.share(evidence.file())
        }
        _ => 1.0,
    };
    let explains = 0.7 + 0.5 * telling.prose_bytes.min(160) as f64 / 160.0;
    let bonus = |applies: bool, factor: f64| if applies { factor } else { 1.0 };
    match question.angle {
        Angle::How => liking * explains * bonus(telling.defines, 1.25),
        Angle::Why => liking * explains * bonus(telling.gives_reason, 1.5),
        Angle::Origin => liking,
    }
}
