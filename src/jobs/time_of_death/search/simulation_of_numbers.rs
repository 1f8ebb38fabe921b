//! Seeded searches for a change in a number, held to the targets in docs/benchmarks.md.
//!
//! `cargo test --release --lib simulation -- --ignored --nocapture` runs the large version and prints it.

use fastrand::Rng;

use super::simulation::{fails_if, line, random_history, run, tangle};
use super::*;

/// The constants were chosen on seeds 1 to 9, and never on this one.
const SEED: u64 = 1717;

/// What a machine does to a value.
#[derive(Clone, Copy)]
struct Machine {
    noise: f64,
    /// The share of runs that take 1.2 to 3 times as long.
    outliers: f64,
    /// How far its pace wanders with each run.
    wander: f64,
    /// It becomes this much slower for good, at one of the first 40 runs.
    lurch: f64,
}

const QUIET: Machine = Machine {
    noise: 0.0,
    outliers: 0.0,
    wander: 0.0,
    lurch: 0.0,
};
const NOISY: Machine = Machine {
    noise: 0.03,
    outliers: 0.05,
    ..QUIET
};

impl Machine {
    fn start(self, seed: u64) -> impl FnMut(f64) -> f64 {
        let mut rng = Rng::with_seed(seed);
        let (mut pace, mut runs, lurch_at) = (1.0, 0.., rng.usize(..40));
        move |value| {
            let mut normal = || {
                (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
            };
            pace *= 1.0 + self.wander * normal();
            if runs.next() == Some(lurch_at) {
                pace *= 1.0 + self.lurch;
            }
            let value = value * pace * (1.0 + self.noise * normal());
            match rng.f64() < self.outliers {
                true => value * (1.2 + 1.8 * rng.f64()),
                false => value,
            }
        }
    }
}

struct Ended {
    conclusion: Conclusion,
    shifts: Vec<Node>,
    runs: usize,
    most_at_once: usize,
}

impl Ended {
    fn doubt(&self) -> Option<WhyInconclusive> {
        match self.conclusion {
            Conclusion::NotReady(doubt) | Conclusion::Inconclusive { doubt, .. } => Some(doubt),
            _ => None,
        }
    }
}

fn search(graph: &Graph, jobs: usize, mut measure: impl FnMut(Node) -> Option<f64>) -> Ended {
    let options = Options {
        jobs,
        ..Options::default()
    };
    let mut search = Search::new(graph.clone(), options);
    search.observing = Observing::Number { is_delicate: true };
    let mut most_at_once = 0;
    loop {
        let round = match search.next(&[]) {
            NextMove::Run(round) => round,
            NextMove::Done(conclusion) => {
                let shifts = search.appraisal().unwrap().shifts.iter();
                return Ended {
                    conclusion,
                    shifts: shifts.map(|shift| shift.to).collect(),
                    runs: search.runs(),
                    most_at_once,
                };
            }
        };
        assert!(!round.is_empty() && search.runs() < 2000);
        most_at_once = most_at_once.max(round.len());
        for Probe { commit, phase, .. } in round {
            let value = measure(commit);
            search.record(Observation {
                commit,
                phase,
                outcome: value.map_or(Outcome::Untestable, |_| Outcome::Good),
                value,
                clean: true,
                duration: Duration::from_secs(2),
            });
        }
    }
}

/// 100, plus what each of these commits adds to those that contain it.
fn values(graph: &Graph, steps: &[(Node, f64)]) -> Vec<f64> {
    let mut values = vec![100.0; graph.nodes().len()];
    for &(commit, step) in steps {
        (graph.descendants([commit]).ones()).for_each(|later| values[later] += step);
    }
    values
}

/// As `git bisect run` on a line, with a threshold halfway between one run of each end.
fn bisect_at_the_midpoint(graph: &Graph, mut measure: impl FnMut(Node) -> f64) -> Node {
    let (mut good, mut bad) = (graph.good, graph.bad);
    let threshold = measure(good).midpoint(measure(bad));
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if measure(middle) > threshold {
            &mut bad
        } else {
            &mut good
        }) = middle;
    }
    bad
}

/// Shares of the histories, and the mean number of runs.
#[derive(Debug, Default)]
struct SimulationScore {
    right: f64,
    wrong: f64,
    runs: f64,
}

/// Over 1,000 commits. It is right if it names every step, and wrong if it names any other commit.
fn score(
    seed: u64,
    histories: usize,
    merges: bool,
    steps: &[f64],
    machine: Machine,
) -> SimulationScore {
    let (mut rng, mut score) = (Rng::with_seed(seed), SimulationScore::default());
    let share = |is_so: bool| f64::from(u8::from(is_so)) / histories as f64;
    let mut by_bisection = 0.0;
    for _ in 0..histories {
        let graph = if merges {
            tangle(1000, &mut rng)
        } else {
            line(1000)
        };
        let commits = rng.choose_multiple(1..graph.nodes().len(), steps.len());
        let placed = Vec::from_iter(commits.iter().copied().zip(steps.iter().copied()));
        let (values, mut run) = (values(&graph, &placed), machine.start(rng.u64(..)));
        let ended = search(&graph, 1, |commit| Some(run(values[commit])));
        let is_wrong = ended.shifts.iter().any(|shift| !commits.contains(shift));
        score.right += share(!is_wrong && ended.shifts.len() == steps.len());
        score.wrong += share(is_wrong);
        score.runs += ended.runs as f64 / histories as f64;
        let mut run = machine.start(rng.u64(..));
        let found = bisect_at_the_midpoint(&graph, |commit| run(values[commit]));
        by_bisection += share(!merges && commits.contains(&found));
    }
    let Machine {
        noise,
        wander,
        lurch,
        ..
    } = machine;
    println!(
        "| steps {steps:?}, merges {merges}, noise {noise}, wander {wander}, lurch {lurch} | {histories} | {:.1}% | {:.2}% | {:.0} | {:.1}% |",
        100.0 * score.right,
        100.0 * score.wrong,
        score.runs,
        100.0 * by_bisection
    );
    score
}

/// How many more runs an exact number takes than a steady check, on average.
fn cost_over_a_steady_check(seed: u64, histories: usize) -> f64 {
    let (mut rng, mut extra) = (Rng::with_seed(seed), 0.0);
    for _ in 0..histories {
        let (graph, culprit) = random_history(1000, &mut rng);
        let values = values(&graph, &[(culprit, if rng.bool() { 1.0 } else { -30.0 })]);
        let ended = search(&graph, 1, |commit| Some(values[commit]));
        assert_eq!(ended.shifts, [culprit]);
        let steady = run(&graph, Options::default(), |probe| {
            fails_if(values[probe.commit] != 100.0)
        });
        extra += (ended.runs as f64 - steady.probes.len() as f64) / histories as f64;
    }
    println!("exact: {histories} right; {extra:.1} runs more than a steady check");
    extra
}

fn ramp(graph: &Graph, total: f64) -> Vec<(Node, f64)> {
    let commits = 1..graph.nodes().len();
    let each = total / commits.len() as f64;
    commits.map(|commit| (commit, each)).collect()
}

#[test]
fn a_step_is_found_through_noise_and_outliers_and_a_flat_history_convicts_nobody() {
    let step = score(2, 12, false, &[10.0], NOISY);
    assert!(step.right > 0.99 && step.runs <= 60.0, "{step:?}");
    assert_eq!(score(2, 30, false, &[], NOISY).wrong, 0.0);
}

#[test]
fn a_machine_that_slows_down_halfway_convicts_nobody_else() {
    let machine = Machine {
        lurch: 0.3,
        ..NOISY
    };
    assert_eq!(score(3, 4, false, &[20.0], machine).wrong, 0.0);
    assert_eq!(score(3, 20, false, &[], machine).wrong, 0.0);
}

#[test]
fn an_exact_number_costs_no_more_than_a_steady_check() {
    assert!(cost_over_a_steady_check(2, 12) <= 0.0);
}

#[test]
fn several_exact_shifts_come_largest_first_whatever_the_merges() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..40 {
        let (graph, _) = random_history(80, &mut rng);
        let commits = rng.choose_multiple(1..graph.nodes().len(), 3);
        let steps = Vec::from_iter(commits.iter().copied().zip([50.0, 20.0, 6.0]));
        let values = values(&graph, &steps);
        let ended = search(&graph, rng.usize(1..4), |commit| Some(values[commit]));
        assert_eq!(ended.shifts, commits);
    }
}

#[test]
fn a_ramp_is_called_gradual_and_a_step_on_it_is_still_named() {
    let graph = line(200);
    let mut steps = ramp(&graph, 60.0);
    let smooth = values(&graph, &steps);
    let ended = search(&graph, 1, |commit| Some(smooth[commit]));
    assert_eq!(ended.doubt(), Some(WhyInconclusive::Gradual));
    let mut run = NOISY.start(5);
    let ended = search(&graph, 1, |commit| Some(run(smooth[commit])));
    assert_eq!(ended.doubt(), Some(WhyInconclusive::Gradual));

    steps.push((31, 15.0));
    let stepped = values(&graph, &steps);
    assert_eq!(
        search(&graph, 1, |commit| Some(stepped[commit])).shifts,
        [31]
    );
}

#[test]
fn untestable_commits_are_gone_round_or_listed() {
    let graph = line(40);
    let values = values(&graph, &[(20, 5.0)]);
    let without = |gap: std::ops::Range<Node>| {
        search(&graph, 1, |commit| {
            (!gap.contains(&commit)).then_some(values[commit])
        })
    };
    assert_eq!(without(21..35).shifts, [20]);
    let hidden = inconclusive(WhyInconclusive::Untestable, vec![19, 20, 21]);
    assert_eq!(without(19..21).conclusion, hidden);
    assert_eq!(without(0..1).doubt(), Some(WhyInconclusive::UntestableEnd));
}

#[test]
fn only_an_exact_number_is_measured_by_several_checks_at_once() {
    let graph = line(60);
    let (values, mut run) = (values(&graph, &[(20, 50.0)]), NOISY.start(6));
    let exact = search(&graph, 4, |commit| Some(values[commit]));
    let noisy = search(&graph, 4, |commit| Some(run(values[commit])));
    assert_eq!((exact.most_at_once, noisy.most_at_once), (4, 1));
    assert_eq!([exact.shifts, noisy.shifts], [[20], [20]]);
}

#[test]
#[ignore = "takes minutes"]
fn at_length_the_targets_for_numbers_hold() {
    hold_targets(SEED, 1000);
}

pub fn hold_targets(seed: u64, histories: usize) {
    let (few, drifting) = (
        histories / 4,
        Machine {
            wander: 0.01,
            ..NOISY
        },
    );
    let lurching = Machine {
        lurch: 0.2,
        ..NOISY
    };
    let step = [false, true].map(|merges| score(seed, histories, merges, &[10.0], NOISY));
    let flat = [NOISY, drifting, lurching].map(|it| score(seed, histories, false, &[], it));
    score(seed, few, false, &[10.0], drifting);
    score(seed, few, false, &[10.0], lurching);
    score(seed, few, false, &[5.0], NOISY);
    score(seed, few, false, &[30.0, 15.0], NOISY);
    score(seed, few, true, &[50.0, 20.0, 6.0], QUIET);
    for (total, machine) in [(50.0, QUIET), (50.0, NOISY), (10.0, NOISY)] {
        let graph = line(1000);
        let values = values(&graph, &ramp(&graph, total));
        let ended = Vec::from_iter((0..few as u64 / 4).map(|history| {
            let mut run = machine.start(seed << 32 | history);
            search(&graph, 1, |commit| Some(run(values[commit])))
        }));
        let count = |doubt| ended.iter().filter(|it| it.doubt() == doubt).count();
        println!(
            "ramp of {total}, noise {}: {} gradual, {} lost in noise and {} convictions of {}, in {} runs",
            machine.noise,
            count(Some(WhyInconclusive::Gradual)),
            count(Some(WhyInconclusive::LostInNoise)),
            count(None),
            ended.len(),
            ended.iter().map(|it| it.runs).sum::<usize>() / ended.len()
        );
    }
    assert!(cost_over_a_steady_check(seed, few) <= 0.0);
    assert!(step.iter().all(|it| it.right >= 0.98 && it.runs <= 60.0));
    assert!(flat.iter().all(|it| it.wrong <= 0.01));
}
