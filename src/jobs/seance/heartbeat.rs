//! Commit counts over time, from birth to today.

use super::phrases::DAY;
use super::report::Beat;
use crate::base::date::Date;

const MOST_BEATS: i64 = 120;
const BEATS_IN_A_LIFE: i64 = 72;

/// The beats, oldest first, and the days in each. A date outside the life counts at its edge,
/// so that the beats add up to the commits.
pub fn heartbeat(born: Date, now: i64, commits: impl Iterator<Item = i64>) -> (Vec<Beat>, i64) {
    let offset = born.zoned().offset().seconds();
    let start = born.seconds() - (born.seconds() + i64::from(offset)).rem_euclid(DAY);
    let days = (now - start).max(0) / DAY + 1;
    let fits = |step: &i64| days <= step * MOST_BEATS;
    let step = [1, 7, 14, 30, 91]
        .into_iter()
        .find(fits)
        .unwrap_or(days / MOST_BEATS + 1);
    let first = Date::new(start, offset / 60);
    (
        beats(first, step * DAY, (days - 1) / step + 1, commits),
        step,
    )
}

/// The same from birth to death, however short a time that was.
pub fn life_beats(born: Date, died: Date, commits: impl Iterator<Item = i64>) -> Vec<Beat> {
    let life = (died.seconds() - born.seconds()).max(0);
    let step = life / BEATS_IN_A_LIFE + 1;
    beats(born, step, life / step + 1, commits)
}

fn beats(first: Date, step: i64, count: i64, commits: impl Iterator<Item = i64>) -> Vec<Beat> {
    let offset = first.zoned().offset().seconds() / 60;
    let beat = |index| Beat {
        start: Date::new(first.seconds() + index * step, offset),
        commits: 0,
    };
    let mut beats: Vec<_> = (0..count).map(beat).collect();
    let last = beats.len() - 1;
    for seconds in commits {
        let index = usize::try_from(seconds.saturating_sub(first.seconds()) / step).unwrap_or(0);
        beats[index.min(last)].commits += 1;
    }
    beats
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(seconds: i64) -> Date {
        Date::new(seconds, 0)
    }

    #[test]
    fn a_short_life_is_counted_by_the_day_and_flatlines_until_today() {
        let commits = [10, 20, DAY + 5];
        let (beats, days) = heartbeat(at(10), 4 * DAY + 1, commits.into_iter());
        let counts: Vec<_> = beats.iter().map(|beat| beat.commits).collect();
        assert_eq!((counts, days), (vec![2, 1, 0, 0, 0], 1));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn the_beats_are_few_and_add_up_whatever_the_dates(
            born in 0..4_000_000_000_i64,
            now in 0..4_000_000_000_i64,
            commits in prop::collection::vec(any::<i64>(), 0..20),
        ) {
            let (beats, _) = heartbeat(at(born), now, commits.iter().copied());
            for beats in [beats, life_beats(at(born), at(now), commits.iter().copied())] {
                prop_assert!(beats.len() <= 120);
                prop_assert_eq!(beats.iter().map(|beat| beat.commits).sum::<usize>(), commits.len());
            }
        }
    }
}
