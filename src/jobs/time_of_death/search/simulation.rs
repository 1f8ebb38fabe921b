//! Seeded searches over random histories, held to the targets in docs/benchmarks.md.
//!
//! `cargo test --release --lib simulation -- --ignored --nocapture` runs the large version and prints it.

use fastrand::Rng;

use super::*;

/// The constants of the search were chosen on other seeds, and never on this one.
const SEED: u64 = 2121;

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

pub struct SimulatedSearch {
    pub conclusion: Conclusion,
    pub probes: Vec<Probe>,
    pub rounds: usize,
}

impl SimulatedSearch {
    pub fn culprit(&self) -> Option<Node> {
        match self.conclusion {
            Conclusion::Confirmed { commit, .. } => Some(commit),
            _ => None,
        }
    }
}

/// Runs a search to its end, each round's probes finishing together.
pub fn run(
    graph: &Graph,
    options: Options,
    mut check: impl FnMut(Probe) -> Outcome,
) -> SimulatedSearch {
    let mut search = Search::new(graph.clone(), options);
    let (mut probes, mut rounds) = (Vec::new(), 0);
    loop {
        let round = match search.next(&[]) {
            NextMove::Run(round) => round,
            NextMove::Done(conclusion) => {
                return SimulatedSearch {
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
                value: None,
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

pub fn random_history(size: usize, rng: &mut Rng) -> (Graph, Node) {
    let graph = if rng.bool() {
        line(size)
    } else {
        tangle(size, rng)
    };
    let culprit = rng.usize(1..graph.nodes().len());
    (graph, culprit)
}

fn hold_steady_targets(seed: u64, trials: usize) {
    let mut rng = Rng::with_seed(seed);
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
    // The mean of a small sample may be a little off.
    assert!(mean <= 8.1 + 3.0 / (trials as f64).sqrt() && worst <= 15);
}

/// What a number of simulated searches came to.
struct Verdicts {
    /// For each that named a commit, the confidence that it stated and whether it was right.
    named: Vec<(f64, bool)>,
    histories: usize,
    checks: usize,
}

impl Verdicts {
    fn share(&self, right: bool) -> f64 {
        self.named.iter().filter(|named| named.1 == right).count() as f64 / self.histories as f64
    }

    fn mean_checks(&self) -> f64 {
        self.checks as f64 / self.histories as f64
    }

    fn print(self, title: &str) -> Self {
        let (right, wrong) = (100.0 * self.share(true), 100.0 * self.share(false));
        let (histories, checks) = (self.histories, self.mean_checks());
        println!("| {title} | {histories} | {right:.1}% | {wrong:.2}% | {checks:.1} |");
        self
    }

    fn pooled(all: impl IntoIterator<Item = Self>) -> Self {
        let pool = all.into_iter().reduce(|mut pool, more| {
            pool.named.extend(more.named);
            pool.histories += more.histories;
            pool.checks += more.checks;
            pool
        });
        pool.unwrap()
    }
}

/// How a check behaves.
struct Failures {
    /// The failure rates without and with the culprit. If they are equal, there is none.
    before: f64,
    after: f64,
    /// The one run, counted from 0, that fails whatever the commit.
    stray: Option<usize>,
}

fn rates(before: f64, after: f64) -> Failures {
    Failures {
        before,
        after,
        stray: None,
    }
}

/// Searches over 128 commits.
fn simulate(seed: u64, histories: usize, draw: impl Fn(&mut Rng) -> Failures) -> Verdicts {
    let mut rng = Rng::with_seed(seed);
    let (mut named, mut checks) = (Vec::new(), 0);
    for _ in 0..histories {
        let (graph, culprit) = random_history(128, &mut rng);
        let (broken, failures) = (graph.descendants([culprit]), draw(&mut rng));
        let mut runs = 0..;
        let found = run(&graph, Options::default(), |probe| {
            let rate = if broken.contains(probe.commit) {
                failures.after
            } else {
                failures.before
            };
            fails_if(runs.next() == failures.stray || rng.f64() < rate)
        });
        if let Conclusion::Confirmed {
            commit,
            confidence: Some(confidence),
            ..
        } = found.conclusion
        {
            named.push((
                confidence,
                commit == culprit && failures.before != failures.after,
            ));
        }
        checks += found.probes.len();
    }
    Verdicts {
        named,
        histories,
        checks,
    }
}

fn at_rates(seed: u64, histories: usize, pairs: &[(f64, f64)]) -> Verdicts {
    let each = pairs.iter().map(|&(before, after)| {
        simulate(seed, histories, |_| rates(before, after)).print(&format!("{before} to {after}"))
    });
    Verdicts::pooled(each).print("together")
}

const FLAKY: [(f64, f64); 4] = [(0.0, 0.5), (0.0, 0.3), (0.1, 1.0), (0.1, 0.7)];
const NO_CULPRIT: [(f64, f64); 3] = [(0.1, 0.1), (0.3, 0.3), (0.6, 0.6)];

/// Nothing is broken, but one of the runs at the ends fails.
fn lone_stray(rng: &mut Rng) -> Failures {
    Failures {
        stray: Some(rng.usize(..14)),
        ..rates(0.0, 0.0)
    }
}

/// A steady check, but for one run.
fn stray_beside_a_culprit(rng: &mut Rng) -> Failures {
    Failures {
        stray: Some(rng.usize(..14)),
        ..rates(0.0, 1.0)
    }
}

/// Half are steady. The rates of the others are drawn freely, and are not those of the model.
fn any_check(rng: &mut Rng) -> Failures {
    let (low, high) = (0.2 * rng.f64(), 0.3 + 0.7 * rng.f64());
    match rng.usize(..10) {
        0 | 1 => rates(0.0, high),
        2 => rates(low, high.max(0.5)),
        3 => rates(high - 0.25, high - 0.25),
        4 => stray_beside_a_culprit(rng),
        _ => rates(0.0, 1.0),
    }
}

#[test]
fn a_steady_check_is_always_right_in_few_more_checks_than_a_bisection() {
    hold_steady_targets(1, 60);
}

#[test]
fn a_flaky_check_is_nearly_always_right() {
    let flaky = at_rates(2, 25, &FLAKY);
    // At 0.5%, a hundred searches hold two wrong verdicts one time in ten. The long test is stricter.
    assert!(flaky.share(true) >= 0.95 && flaky.share(false) <= 0.02 && flaky.mean_checks() <= 66.0);
}

#[test]
fn one_stray_failure_convicts_nobody_and_hides_no_culprit() {
    assert_eq!(simulate(3, 30, lone_stray).named, []);
    assert_eq!(simulate(3, 30, stray_beside_a_culprit).share(true), 1.0);
}

#[test]
#[ignore = "takes minutes"]
fn at_length_the_targets_hold_over_thousands_of_histories() {
    hold_steady_targets(SEED, 2000);
    let flaky = at_rates(SEED, 2500, &FLAKY);
    let no_culprit = at_rates(SEED, 1000, &NO_CULPRIT);
    let lone = simulate(SEED, 500, lone_stray).print("one stray failure");
    let beside = simulate(SEED, 500, stray_beside_a_culprit).print("one beside a culprit");
    assert!(flaky.share(true) >= 0.95 && flaky.mean_checks() <= 59.0 && lone.named.is_empty());
    assert!(
        [flaky, no_culprit, beside]
            .iter()
            .all(|verdicts| verdicts.share(false) <= 0.005)
    );
}

#[test]
#[ignore = "takes minutes"]
fn at_length_stated_confidence_is_no_higher_than_the_share_of_right_verdicts() {
    let named = simulate(SEED, 6000, any_check).named;
    for band in [0.0..0.99, 0.99..0.995, 0.995..0.999, 0.999..1.1] {
        let inside = Vec::from_iter(named.iter().filter(|named| band.contains(&named.0)));
        let verdicts = inside.len() as f64;
        let wrong = inside.iter().filter(|named| !named.1).count() as f64;
        let expected: f64 = inside.iter().map(|named| 1.0 - named.0).sum();
        let [stated, observed] = [expected, wrong].map(|errors| 100.0 * (1.0 - errors / verdicts));
        println!("| {band:?} | {verdicts} | {stated:.2}% | {observed:.2}% | {wrong} |");
        // Three standard deviations of a count of rare errors.
        assert!(wrong <= expected + 3.0 * expected.sqrt() + 1.0);
    }
}
