use fastrand::Rng;
use proptest::prelude::*;

use super::simulation::{SimulatedSearch, fails_if, line, run, tangle};
use super::*;
use crate::testing::seeded;

/// Node 0 is shared and is GOOD; the last node is BAD.
fn graph_of(parents: &[&[Node]]) -> Graph {
    let mut graph = Graph::default();
    for parents in parents {
        let side = if parents.is_empty() {
            Side::Shared
        } else {
            Side::Bad
        };
        graph.bad = graph.push(side, parents);
    }
    graph
}

fn steady(graph: &Graph, check: impl Fn(Node) -> Outcome) -> SimulatedSearch {
    run(graph, Options::default(), |probe| check(probe.commit))
}

fn runs_of(found: &SimulatedSearch, commit: Node) -> usize {
    found.probes.iter().filter(|p| p.commit == commit).count()
}

#[track_caller]
fn inconclusive(found: &SimulatedSearch) -> (WhyInconclusive, Vec<Node>) {
    match &found.conclusion {
        Conclusion::Inconclusive {
            doubt, suspects, ..
        } => (*doubt, suspects.clone()),
        other => panic!("{other:?}"),
    }
}

fn change(found: &SimulatedSearch) -> Option<(Node, Effect)> {
    match found.conclusion {
        Conclusion::Confirmed { commit, change, .. } => Some((commit, change)),
        _ => None,
    }
}

#[test]
fn the_ends_come_first_and_the_confirmation_last_and_both_are_clean() {
    let found = steady(&line(100), |commit| fails_if(commit >= 37));
    assert_eq!(found.culprit(), Some(37));
    let first: Vec<_> = found.probes[..2]
        .iter()
        .map(|p| (p.commit, p.phase))
        .collect();
    assert_eq!(first, [(0, Phase::Ends), (100, Phase::Ends)]);
    assert_eq!(found.probes.last().unwrap().phase, Phase::Confirm);
    assert!(
        found
            .probes
            .iter()
            .all(|p| p.clean == (p.phase != Phase::Search))
    );
    assert_eq!((runs_of(&found, 37), runs_of(&found, 36)), (4, 5));
}

#[test]
fn ends_that_agree_are_retried_and_blame_nobody() {
    let found = steady(&line(20), |_| Outcome::Good);
    assert_eq!(
        found.conclusion,
        Conclusion::NotReady(WhyInconclusive::BothPass)
    );
    assert_eq!((runs_of(&found, 0), runs_of(&found, 20)), (1, 13));

    let found = steady(&line(20), |_| Outcome::Bad);
    assert_eq!(
        found.conclusion,
        Conclusion::NotReady(WhyInconclusive::BothFail)
    );
    assert_eq!((runs_of(&found, 0), runs_of(&found, 20)), (13, 1));

    let found = steady(&line(20), |_| Outcome::Untestable);
    assert_eq!(
        found.conclusion,
        Conclusion::NotReady(WhyInconclusive::UntestableEnd)
    );
    assert_eq!(found.probes.len(), 4);
}

#[test]
fn slow_ends_that_agree_are_retried_only_for_a_few_minutes() {
    let mut search = Search::new(line(9), Options::default());
    let mut runs = 0;
    while let NextMove::Run(probes) = search.next(&[]) {
        runs += 1;
        search.record(Observation {
            commit: probes[0].commit,
            phase: probes[0].phase,
            outcome: Outcome::Good,
            value: None,
            clean: true,
            duration: Duration::from_secs(100),
        });
    }
    assert_eq!(runs, 3);
}

#[test]
fn ready_stops_after_the_ends() {
    let options = Options {
        ready_only: true,
        ..Options::default()
    };
    let found = run(&line(20), options, |probe| fails_if(probe.commit > 3));
    assert_eq!(
        (found.conclusion, found.probes.len()),
        (Conclusion::Ready, 2)
    );
}

#[test]
fn swapped_ends_find_the_fix() {
    let found = steady(&line(50), |commit| fails_if(commit < 31));
    assert_eq!(change(&found), Some((31, Effect::Fixed)));
}

/// Node 0 is the fork point, 1 to 10 lead to GOOD, and 11 to 20 to BAD.
fn forked() -> Graph {
    let mut graph = Graph::default();
    graph.push(Side::Shared, &[]);
    for _ in 0..10 {
        graph.good = graph.push(Side::Good, &[graph.good]);
    }
    for _ in 0..10 {
        graph.bad = graph.push(Side::Bad, &[graph.bad]);
    }
    graph
}

#[test]
fn diverged_ends_find_a_break_on_one_side_or_a_fix_on_the_other() {
    let found = steady(&forked(), |commit| fails_if(commit >= 14));
    assert_eq!(change(&found), Some((14, Effect::Broke)));
    let found = steady(&forked(), |commit| fails_if(!(6..=10).contains(&commit)));
    assert_eq!(change(&found), Some((6, Effect::Fixed)));
}

#[test]
fn an_untestable_fork_point_leaves_a_suspect_on_each_side() {
    let found = steady(&forked(), |commit| match commit {
        0 => Outcome::Untestable,
        _ => fails_if(commit > 10),
    });
    assert_eq!(
        inconclusive(&found),
        (WhyInconclusive::Untestable, vec![1, 11])
    );
}

#[test]
fn a_merge_that_fails_alone_is_confirmed_against_every_parent() {
    let graph = graph_of(&[&[], &[0], &[0], &[0], &[1, 2, 3], &[4]]);
    let found = steady(&graph, |commit| fails_if(commit >= 4));
    assert_eq!(found.culprit(), Some(4));
    assert!([1, 2, 3].iter().all(|&parent| runs_of(&found, parent) >= 2));
    assert_eq!(graph.landing_merge(2, 5), Some(4));
    assert_eq!(graph.landing_merge(1, 5), None);
}

#[test]
fn a_branch_forked_while_an_older_bug_lived_is_not_blamed() {
    // 1 is older than GOOD and fails, as does the branch 2 to 7 from it. 10 is the culprit.
    let graph = graph_of(&[
        &[],
        &[],
        &[1],
        &[2],
        &[3],
        &[4],
        &[5],
        &[6],
        &[0],
        &[8, 7],
        &[9],
        &[10],
    ]);
    let found = steady(&graph, |commit| fails_if(![0, 8, 9].contains(&commit)));
    assert_eq!(found.culprit(), Some(10));
}

#[test]
fn an_untestable_stretch_is_searched_round() {
    let found = steady(&line(1000), |commit| match commit {
        300..700 => Outcome::Untestable,
        _ => fails_if(commit >= 811),
    });
    assert_eq!(found.culprit(), Some(811));
    assert!(found.probes.len() <= 24, "{}", found.probes.len());
}

#[test]
fn a_culprit_in_an_untestable_stretch_gives_exactly_its_suspects() {
    for (first, last) in [(40, 40), (40, 44), (1, 299)] {
        let found = steady(&line(300), |commit| match commit {
            _ if (first..=last).contains(&commit) => Outcome::Untestable,
            _ => fails_if(commit > last),
        });
        let suspects = (first..=last + 1).collect();
        assert_eq!(
            inconclusive(&found),
            (WhyInconclusive::Untestable, suspects)
        );
    }
}

#[test]
fn a_commit_that_was_untestable_only_once_is_tried_again() {
    let mut is_first = true;
    let found = run(&line(16), Options::default(), |probe| {
        if probe.commit == 9 && std::mem::take(&mut is_first) {
            return Outcome::Untestable;
        }
        fails_if(probe.commit >= 9)
    });
    assert_eq!(found.culprit(), Some(9));
}

#[test]
fn a_failure_at_a_shallow_cut_off_names_nobody() {
    let mut graph = Graph::default();
    graph.push(Side::Good, &[]);
    graph.bad = graph.push(Side::Bad, &[]);
    graph.cut_off.push(graph.bad);
    for _ in 0..5 {
        graph.bad = graph.push(Side::Bad, &[graph.bad]);
    }
    let found = steady(&graph, |commit| fails_if(commit >= 1));
    assert_eq!(
        inconclusive(&found),
        (WhyInconclusive::HistoryEnds, vec![1])
    );
    assert_eq!(steady(&graph, |n| fails_if(n >= 3)).culprit(), Some(3));
}

#[test]
fn stale_output_is_caught_by_the_clean_confirmation() {
    for stale in [Outcome::Good, Outcome::Bad, Outcome::Untestable] {
        let found = run(&line(64), Options::default(), |probe| match probe.clean {
            true => fails_if(probe.commit >= 21),
            false => stale,
        });
        assert_eq!(found.culprit(), Some(21), "{stale:?}");
    }
}

#[test]
fn stale_output_does_not_mislead_the_search_of_a_flaky_check() {
    for seed in 0..10 {
        let (mut rng, mut built) = (Rng::with_seed(seed), 0);
        let found = run(&line(64), Options::default(), |probe| {
            built = if probe.clean { probe.commit } else { built };
            fails_if(built >= 21 && rng.f64() < 0.6)
        });
        assert_eq!(found.culprit(), Some(21), "{seed}");
    }
}

#[test]
fn a_check_that_fails_everywhere_at_random_has_no_culprit() {
    let mut runs = 0;
    let found = run(&line(32), Options::default(), |_| {
        runs += 1;
        fails_if(Rng::with_seed(runs).bool())
    });
    assert_eq!(
        inconclusive(&found),
        (WhyInconclusive::NoCulprit, Vec::new())
    );
}

#[test]
fn a_failure_or_a_pass_that_never_comes_back_is_not_searched_for() {
    for (odd_run, usual) in [(1, Outcome::Good), (0, Outcome::Bad)] {
        let mut runs = 0..;
        let found = run(&line(40), Options::default(), |_| {
            match runs.next() == Some(odd_run) {
                true => fails_if(usual == Outcome::Good),
                false => usual,
            }
        });
        assert_eq!(
            inconclusive(&found),
            (WhyInconclusive::NotReproduced, Vec::new())
        );
        assert!(found.probes.len() < 50, "{}", found.probes.len());
    }
}

#[test]
fn repeat_runs_every_tested_commit_that_often() {
    for jobs in [1, 4] {
        let options = Options {
            repeat: 5,
            jobs,
            ..Options::default()
        };
        let found = run(&line(30), options, |probe| fails_if(probe.commit >= 8));
        assert_eq!(found.culprit(), Some(8));
        assert!(found.probes.iter().all(|p| runs_of(&found, p.commit) >= 5));
    }
}

#[test]
fn max_checks_is_never_passed_and_is_enough_when_it_is_exact() {
    let check = |probe: Probe| fails_if(probe.commit >= 8);
    let needed = run(&line(64), Options::default(), check).probes.len();
    for (jobs, most) in [(1, 1), (1, 5), (4, 7), (1, needed)] {
        let options = Options {
            jobs,
            max_checks: Some(most),
            ..Options::default()
        };
        let found = run(&line(64), options, check);
        assert_eq!(found.probes.len(), most);
        if most == needed {
            assert_eq!(found.culprit(), Some(8));
        } else {
            let (doubt, suspects) = inconclusive(&found);
            assert!(doubt == WhyInconclusive::MaxChecks && suspects.contains(&8));
        }
    }
}

#[test]
fn four_jobs_search_a_thousand_commits_in_at_most_eight_rounds() {
    let options = Options {
        jobs: 4,
        ..Options::default()
    };
    for culprit in (1..=1000).step_by(83) {
        let found = run(&line(1000), options, |probe| {
            fails_if(probe.commit >= culprit)
        });
        assert_eq!(found.culprit(), Some(culprit));
        assert!(found.rounds <= 8, "{} rounds for {culprit}", found.rounds);
    }
}

#[test]
fn a_hundred_thousand_tangled_commits_take_few_checks() {
    let graph = tangle(100_000, &mut Rng::with_seed(5));
    let broken = graph.descendants([61_803]);
    let found = steady(&graph, |commit| fails_if(broken.contains(commit)));
    assert_eq!(found.culprit(), Some(61_803));
    assert!(found.probes.len() <= 27, "{}", found.probes.len());
}

proptest! {
    #![proptest_config(seeded(96))]

    /// Each commit behaves steadily, but in no order at all, and results arrive in any order.
    #[test]
    fn whatever_the_history_a_named_commit_differs_from_its_parent(
        seed: u64, size in 1..40_usize, jobs in 1..5_usize,
    ) {
        let mut rng = Rng::with_seed(seed);
        let graph = tangle(size, &mut rng);
        let kinds = [Outcome::Good, Outcome::Good, Outcome::Bad, Outcome::Bad, Outcome::Untestable];
        let mut outcomes: Vec<Outcome> = graph.nodes().map(|_| kinds[rng.usize(..5)]).collect();
        (outcomes[graph.good], outcomes[graph.bad]) = (Outcome::Good, Outcome::Bad);

        let mut search = Search::new(graph.clone(), Options { jobs, ..Options::default() });
        let mut in_flight: Vec<Probe> = Vec::new();
        let mut runs = 0;
        let conclusion = loop {
            let commits: Vec<Node> = in_flight.iter().map(|probe| probe.commit).collect();
            match search.next(&commits) {
                NextMove::Run(probes) => in_flight.extend(probes),
                NextMove::Done(conclusion) => break conclusion,
            }
            runs += 1;
            prop_assert!((1..=jobs).contains(&in_flight.len()) && runs < 100);
            let Probe { commit, phase, .. } = in_flight.swap_remove(rng.usize(..in_flight.len()));
            let (outcome, duration) = (outcomes[commit], Duration::ZERO);
            search.record(Observation { commit, phase, outcome, value: None, clean: true, duration });
        };
        prop_assert!(in_flight.is_empty());
        match conclusion {
            Conclusion::Confirmed { commit, change, .. } => {
                prop_assert_eq!((change, outcomes[commit]), (Effect::Broke, Outcome::Bad));
                prop_assert!(graph.parents(commit).iter().any(|&p| outcomes[p] == Outcome::Good));
            }
            Conclusion::Inconclusive { doubt, .. } => prop_assert_eq!(doubt, WhyInconclusive::Untestable),
            other => prop_assert!(false, "{other:?}"),
        }
    }
}

#[test]
fn a_person_is_never_asked_twice_nor_about_the_ends() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let graph = tangle(60, &mut rng);
        let culprit = rng.usize(1..graph.nodes().len());
        let broken = graph.descendants([culprit]);
        let mut asked = vec![graph.good, graph.bad];
        let mut search = Search::new(graph, Options::default());
        search.take_the_ends_on_trust();
        let conclusion = loop {
            let Probe { commit, phase, .. } = match search.next(&[]) {
                NextMove::Run(probes) => probes[0],
                NextMove::Done(conclusion) => break conclusion,
            };
            assert!(!asked.contains(&commit) && asked.len() < 12, "{asked:?}");
            asked.push(commit);
            search.record(Observation {
                commit,
                phase,
                outcome: fails_if(broken.contains(commit)),
                value: None,
                clean: true,
                duration: Duration::ZERO,
            });
        };
        assert!(matches!(conclusion, Conclusion::Confirmed { commit, .. } if commit == culprit));
    }
}
