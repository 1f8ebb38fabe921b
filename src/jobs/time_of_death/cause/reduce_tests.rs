//! Seeded simulations of narrowing. `--nocapture` prints the figures in docs/benchmarks.md.

use fastrand::Rng;

use super::*;

/// Trying to undo the hunk on BAD takes two more checks of the sixteen allowed.
const CHECKS_FOR_ONE_IN_64: usize = 14;

fn layout(sizes: &[usize]) -> Vec<Set> {
    let mut next = 0..;
    sizes
        .iter()
        .map(|&size| next.by_ref().take(size).collect())
        .collect()
}

fn random_layout(rng: &mut Rng, mut hunks: usize) -> Vec<Set> {
    let mut sizes = Vec::new();
    while hunks > 0 {
        let most = 1 << rng.usize(0..7);
        sizes.push(rng.usize(1..=most.min(hunks)));
        hunks -= sizes.last().unwrap();
    }
    layout(&sizes)
}

fn fails_if(is_failing: bool) -> Behaviour {
    if is_failing {
        Behaviour::LikeCulprit
    } else {
        Behaviour::LikeParent
    }
}

fn holds_all(set: &[usize], wanted: &[usize]) -> bool {
    wanted.iter().all(|hunk| set.contains(hunk))
}

/// The result, and the checks that it took.
fn simulate(
    files: &[Set],
    calibration: Calibration,
    mut check: impl FnMut(&[usize]) -> Behaviour,
) -> (Reduction<()>, usize) {
    let mut checks = 0;
    let reduction = reduce(files, calibration, false, |set, _| {
        checks += 1;
        assert!(checks < 20_000, "it does not end");
        Ok(Run {
            sign: check(set),
            clean: true,
        })
    });
    (reduction, checks)
}

fn minimal(files: &[Set], check: impl FnMut(&[usize]) -> Behaviour) -> (Set, usize) {
    let (reduction, checks) = simulate(files, Calibration::default(), check);
    assert!(matches!(reduction.ending, ReductionEnd::Minimal));
    (reduction.hunks, checks)
}

#[test]
fn one_fatal_hunk_among_64_is_found_at_every_position_in_every_layout() {
    let one_large_then_small = [vec![32], vec![1; 32]].concat();
    let small_round_one_large = [vec![1; 15], vec![33], vec![1; 16]].concat();
    let fixed = [
        vec![64],
        vec![1; 64],
        vec![8; 8],
        vec![2; 32],
        vec![63, 1],
        vec![1, 1, 2, 4, 8, 16, 32],
        one_large_then_small,
        small_round_one_large,
    ];
    let mut rng = Rng::with_seed(1031);
    let mut layouts: Vec<Vec<Set>> = fixed.iter().map(|sizes| layout(sizes)).collect();
    layouts.extend((0..100).map(|_| random_layout(&mut rng, 64)));
    let mut counts = Vec::new();
    for files in &layouts {
        for fatal in 0..64 {
            let (found, checks) = minimal(files, |set| fails_if(set.contains(&fatal)));
            assert_eq!(found, [fatal]);
            assert!(
                checks <= CHECKS_FOR_ONE_IN_64,
                "{checks} for {fatal} in {files:?}"
            );
            counts.push(checks);
        }
    }
    let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    println!("1 of 64: mean {mean:.1}, most {:?}", counts.iter().max());
}

#[test]
fn hunks_that_only_fail_together_are_all_found() {
    let mut rng = Rng::with_seed(2);
    for together in 2..=4 {
        let mut total = 0;
        for _ in 0..100 {
            let mut fatal = rng.choose_multiple(0..64, together);
            fatal.sort_unstable();
            let files = random_layout(&mut rng, 64);
            let (found, checks) = minimal(&files, |set| fails_if(holds_all(set, &fatal)));
            assert_eq!(found, fatal);
            total += checks;
        }
        println!("{together} of 64: mean {:.1}", total as f64 / 100.0);
    }
}

#[test]
fn hunks_that_only_build_together_are_not_blamed() {
    let mut rng = Rng::with_seed(3);
    let mut total = 0;
    for _ in 0..200 {
        let size = rng.usize(2..12);
        let mut group = rng.choose_multiple(0..64, size + 1);
        rng.shuffle(&mut group);
        let fatal = group.pop().unwrap();
        let (found, checks) = minimal(&random_layout(&mut rng, 64), |set| {
            let is_torn = group.iter().any(|hunk| set.contains(hunk)) && !holds_all(set, &group);
            if is_torn {
                Behaviour::Unknown
            } else {
                fails_if(set.contains(&fatal))
            }
        });
        assert_eq!(found, [fatal], "beside {group:?}");
        total += checks;
    }
    println!(
        "1 of 64 beside 2 to 11 that only build together: mean {:.1}",
        total as f64 / 200.0
    );
}

#[test]
fn whatever_needs_what_the_result_fails_and_has_no_spare_hunk() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..300 {
        let needs: Vec<_> = (0..8)
            .map(|_| (rng.usize(0..24), rng.usize(0..24)))
            .collect();
        let fatal = [rng.usize(0..24), rng.usize(0..24)];
        let check = |set: &[usize]| {
            let is_broken = needs
                .iter()
                .any(|(user, used)| set.contains(user) && !set.contains(used));
            if is_broken {
                Behaviour::Unknown
            } else {
                fails_if(holds_all(set, &fatal))
            }
        };
        let (found, _) = minimal(&random_layout(&mut rng, 24), check);
        assert_eq!(check(&found), Behaviour::LikeCulprit);
        for spare in &found {
            let rest: Set = found.iter().copied().filter(|hunk| hunk != spare).collect();
            assert_ne!(check(&rest), Behaviour::LikeCulprit);
        }
    }
}

#[test]
fn a_commit_of_one_hunk_needs_no_check() {
    assert_eq!(minimal(&layout(&[1]), |_| unreachable!()), (vec![0], 0));
}

#[test]
fn a_commit_that_cannot_be_divided_is_reported_whole_in_linear_time() {
    let (found, checks) = minimal(&layout(&[40]), |_| Behaviour::Unknown);
    assert_eq!(found.len(), 40);
    assert!(checks <= 130, "{checks}");
}

#[test]
fn when_stopped_at_any_point_it_gives_a_set_that_failed() {
    let mut sizes = Vec::new();
    for allowed in 0..10 {
        let mut left = 0..allowed;
        let reduction = reduce(&layout(&[8; 8]), Calibration::default(), false, |set, _| {
            let sign = fails_if(set.contains(&5));
            left.next().map(|_| Run { sign, clean: true }).ok_or(())
        });
        assert!(reduction.hunks.contains(&5));
        sizes.push(reduction.hunks.len());
    }
    assert_eq!(sizes, [64, 32, 16, 8, 8, 6, 6, 1, 1, 1]);
}

#[test]
fn stale_build_output_is_caught_by_the_clean_confirmation() {
    for fatal in 0..16 {
        let mut built = None;
        let reduction = reduce::<()>(
            &layout(&[4; 4]),
            Calibration::default(),
            false,
            |set, clean| {
                if clean || built.is_none() {
                    built = Some(set.contains(&fatal));
                }
                Ok(Run {
                    sign: fails_if(built.unwrap()),
                    clean,
                })
            },
        );
        assert_eq!((reduction.hunks, reduction.flaky), (vec![fatal], false));
    }
}

/// A search runs both sides until they plainly differ.
fn sampled_as_by_a_search(rng: &mut Rng, before: f64, after: f64) -> Calibration {
    let mut calibration = Calibration {
        flaky: true,
        ..Calibration::default()
    };
    while calibration.after.runs() < 15 || calibration.after.shows < calibration.before.shows + 6 {
        for (tally, rate) in [
            (&mut calibration.before, before),
            (&mut calibration.after, after),
        ] {
            let has_failed = rng.f64() < rate;
            tally.shows += usize::from(has_failed);
            tally.lacks += usize::from(!has_failed);
        }
    }
    calibration
}

/// Of 200 narrowings: how many named exactly the fatal hunk, and how many left it out.
fn with_flaky_check(before: f64, after: f64, was_noticed: bool) -> (usize, usize) {
    let mut rng = Rng::with_seed(5);
    let (mut right, mut wrong, mut total) = (0, 0, 0);
    for _ in 0..200 {
        let calibration = if was_noticed {
            sampled_as_by_a_search(&mut rng, before, after)
        } else {
            let [before, after] = [Behaviour::LikeParent, Behaviour::LikeCulprit]
                .map(|sign| CalibrationRuns::from_iter([sign; 4]));
            Calibration {
                before,
                after,
                ..Calibration::default()
            }
        };
        let (files, fatal) = (random_layout(&mut rng, 64), rng.usize(0..64));
        let (reduction, checks) = simulate(&files, calibration, |set| {
            fails_if(rng.f64() < if set.contains(&fatal) { after } else { before })
        });
        right += usize::from(reduction.hunks == [fatal]);
        wrong += usize::from(!reduction.hunks.contains(&fatal));
        total += checks;
    }
    let mean = total as f64 / 200.0;
    println!(
        "{before} -> {after}, noticed {was_noticed}: {right} right, {wrong} wrong, mean {mean:.0}"
    );
    (right, wrong)
}

#[test]
fn a_flaky_check_seldom_blames_an_innocent_hunk() {
    for (before, after) in [(0.0, 0.5), (0.0, 0.3), (0.1, 1.0), (0.1, 0.7)] {
        let (right, wrong) = with_flaky_check(before, after, true);
        assert!(
            right >= 185 && wrong <= 5,
            "{before} -> {after}: {right}, {wrong}"
        );
    }
}

#[test]
fn flakiness_that_the_search_missed_is_found_out() {
    for (before, after) in [(0.1, 1.0), (0.0, 0.8)] {
        let (right, wrong) = with_flaky_check(before, after, false);
        assert!(
            right >= 190 && wrong <= 2,
            "{before} -> {after}: {right}, {wrong}"
        );
    }
}
