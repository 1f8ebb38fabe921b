//! Commit counts over time, from birth to today.

use super::phrases::DAY;
use super::report::Beat;
use crate::date::Date;

const MOST_BEATS: i64 = 120;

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
    let mut beats: Vec<_> = (0..=(days - 1) / step)
        .map(|index| Beat {
            start: Date::new(start + index * step * DAY, offset / 60),
            commits: 0,
        })
        .collect();
    let last = beats.len() - 1;
    for seconds in commits {
        let index = usize::try_from(seconds.saturating_sub(start) / (step * DAY)).unwrap_or(0);
        beats[index.min(last)].commits += 1;
    }
    (beats, step)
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
            prop_assert!(beats.len() <= 120);
            prop_assert_eq!(beats.iter().map(|beat| beat.commits).sum::<usize>(), commits.len());
        }
    }
}
