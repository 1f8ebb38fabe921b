//! Seeded searches over random histories, held to the targets in docs/benchmarks.md.
//!
//! `cargo test --lib simulation -- --ignored --nocapture` runs the large version and prints it.

use fastrand::Rng;

use super::*;

/// GOOD, then `size` commits in a line.
pub fn line(size: usize) -> Graph {
    let mut graph = Graph::default();
    graph.push(Side::Shared, &[]);
    for parent in 0..size {
        graph.bad = graph.push(Side::Bad, &[parent]);
    }
    graph
}

/// About `size` commits on branches that fork from and merge into one another at random.
pub fn tangle(size: usize, rng: &mut Rng) -> Graph {
    let mut graph = line(1);
    let mut tips = vec![graph.bad];
    while graph.nodes().len() + tips.len() <= size + 1 || tips.len() > 1 {
        let closing = graph.nodes().len() + tips.len() > size + 1;
        let branch = rng.usize(..tips.len());
        if tips.len() > 1 && (closing || rng.f64() < 0.12) {
            let merged = tips.swap_remove(branch.max(1));
            let into = rng.usize(..tips.len());
            tips[into] = graph.push(Side::Bad, &[tips[into], merged]);
        } else if rng.f64() < 0.12 {
            tips.push(graph.push(Side::Bad, &[tips[branch]]));
        } else {
            tips[branch] = graph.push(Side::Bad, &[tips[branch]]);
        }
    }
    graph.bad = tips[0];
    graph
}

pub struct Finished {
    pub conclusion: Conclusion,
    pub probes: Vec<Probe>,
    pub rounds: usize,
}

impl Finished {
    pub fn culprit(&self) -> Option<Node> {
        match self.conclusion {
            Conclusion::Confirmed { commit, .. } => Some(commit),
            _ => None,
        }
    }
}

/// Runs a search to its end, each round's probes finishing together.
pub fn run(graph: &Graph, options: Options, mut check: impl FnMut(Probe) -> Outcome) -> Finished {
    let mut search = Search::new(graph.clone(), options);
    let (mut probes, mut rounds) = (Vec::new(), 0);
    loop {
        let round = match search.next(&[]) {
            Step::Run(round) => round,
            Step::Done(conclusion) => {
                return Finished {
                    conclusion,
                    probes,
                    rounds,
                };
            }
        };
        assert!((1..=options.jobs).contains(&round.len()), "{round:?}");
        rounds += 1;
        for probe in round {
            probes.push(probe);
            search.record(Observation {
                commit: probe.commit,
                phase: probe.phase,
                outcome: check(probe),
                clean: probe.clean,
                duration: Duration::from_secs(2),
            });
        }
    }
}

pub fn fails_if(failing: bool) -> Outcome {
    if failing { Outcome::Bad } else { Outcome::Good }
}

/// The checks of an exact bisection, which like git's tests neither end and confirms nothing.
fn bisection_checks(graph: &Graph, culprit: Node) -> usize {
    let ancestors: Vec<_> = graph.nodes().map(|n| graph.ancestors(n)).collect();
    let mut left = ancestors[graph.bad].clone();
    left.remove(graph.good);
    let mut checks = 0;
    while left.count_ones(..) > 1 {
        let count = left.count_ones(..);
        let imbalance = |&n: &Node| (2 * ancestors[n].intersection_count(&left)).abs_diff(count);
        let probe = left.ones().min_by_key(imbalance).unwrap();
        if ancestors[probe].contains(culprit) {
            left.intersect_with(&ancestors[probe]);
        } else {
            left.difference_with(&ancestors[probe]);
        }
        checks += 1;
    }
    checks
}

fn random_history(size: usize, rng: &mut Rng) -> (Graph, Node) {
    let graph = if rng.bool() {
        line(size)
    } else {
        tangle(size, rng)
    };
    let culprit = rng.usize(1..graph.nodes().len());
    (graph, culprit)
}

fn hold_steady_targets(trials: usize) {
    let mut rng = Rng::with_seed(1);
    let (mut total, mut worst) = (0, 0);
    for _ in 0..trials {
        let size = 2_f64.powf(rng.f64() * 10.0) as usize;
        let (graph, culprit) = random_history(size, &mut rng);
        let broken = graph.descendants([culprit]);
        let found = run(&graph, Options::default(), |probe| {
            fails_if(broken.contains(probe.commit))
        });
        assert_eq!(found.culprit(), Some(culprit));
        let extra = found.probes.len() - bisection_checks(&graph, culprit);
        (total, worst) = (total + extra, worst.max(extra));
    }
    let mean = total as f64 / trials as f64;
    println!("steady: {trials} right; {mean:.1} checks more than a bisection, {worst} at worst");
    assert!(mean <= 8.0 && worst <= 10);
}

/// The shares of right and wrong answers, and the mean number of checks.
fn flaky_trials(rates: &[(f64, f64)], trials: usize) -> [f64; 3] {
    let mut pooled = [0.0; 3];
    for &(before, after) in rates {
        let mut rng = Rng::with_seed(2);
        let mut sums = [0; 3];
        for _ in 0..trials {
            let (graph, culprit) = random_history(128, &mut rng);
            let broken = graph.descendants([culprit]);
            let found = run(&graph, Options::default(), |probe| {
                let is_broken = broken.contains(probe.commit);
                fails_if(rng.f64() < if is_broken { after } else { before })
            });
            if let Some(named) = found.culprit() {
                sums[usize::from(named != culprit || before == after)] += 1;
            }
            sums[2] += found.probes.len();
        }
        let means = sums.map(|sum| sum as f64 / trials as f64);
        println!("{before} -> {after}: [right, wrong, checks] = {means:.3?}");
        for (pooled, mean) in pooled.iter_mut().zip(means) {
            *pooled += mean / rates.len() as f64;
        }
    }
    println!("pooled: [right, wrong, checks] = {pooled:.3?}");
    pooled
}

fn hold_flaky_targets(trials: usize) {
    let rates = [(0.0, 0.5), (0.0, 0.3), (0.1, 1.0), (0.1, 0.7)];
    let [right, wrong, checks] = flaky_trials(&rates, trials);
    assert!(right >= 0.95 && wrong <= 0.025 && checks <= 65.0);
}

#[test]
fn a_steady_check_is_always_right_in_few_more_checks_than_a_bisection() {
    hold_steady_targets(60);
}

#[test]
fn a_flaky_check_is_nearly_always_right() {
    hold_flaky_targets(25);
}

#[test]
#[ignore = "takes minutes"]
fn the_targets_hold_over_thousands_of_histories() {
    hold_steady_targets(2000);
    hold_flaky_targets(500);
    let [_, blamed, _] = flaky_trials(&[(0.1, 0.1), (0.3, 0.3), (0.6, 0.6)], 100);
    assert!(blamed <= 0.05);
}
