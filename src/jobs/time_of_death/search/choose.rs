//! Picks the commit whose result is expected to say most about the culprit.
//!
//! That needs, for every commit, the belief held by its ancestors, which is quadratic on a graph
//! with merges. So the candidates are pooled into at most 127 buckets of similar belief, each
//! represented by one commit, and one pass carries a bit for each bucket down the graph. Small
//! ranges and likely commits get a bucket each, where the answer is exact.

use std::collections::BTreeMap;

use super::Search;
use super::evidence::Evidence;
use super::graph::{Graph, Node};
use super::posterior::{Belief, Posterior};

type Buckets = u128;

/// Filling greedily makes up to twice as many.
const TARGET_BUCKETS: f64 = 62.0;
/// The last bit stands for "no change", which no commit contains.
const MOST_BUCKETS: usize = Buckets::BITS as usize - 1;
/// In bits. Below this, more runs would teach nothing.
const LEAST_GAIN: f64 = 1e-5;
/// Breaks ties in favour of a commit that is known to be testable.
const UNTRIED: f64 = 0.99;
/// Once one belief is this strong, a probe is chosen to prove it, and no longer to split the rest.
const WORTH_PROVING: f64 = 0.7;
/// No result is taken to be rarer than this, so that no probe seems to prove without bound.
const LEAST_RATE: f64 = 1e-3;

impl Search {
    /// The probes in flight and those to add. `None` if no run would tell anything.
    pub(super) fn choose(
        &self,
        evidence: &Evidence,
        posterior: &Posterior,
        in_flight: &[Node],
        room: usize,
    ) -> Option<Vec<Node>> {
        let chooser = Chooser::new(&self.graph, evidence, posterior);
        let mut pending = in_flight.to_vec();
        while pending.len() < in_flight.len() + room {
            let untried = |&n: &Node| {
                evidence.of(n).runs() == 0 && evidence.scope.contains(n) && !pending.contains(&n)
            };
            let last_resort = || posterior.leader()?.commits.into_iter().find(untried);
            match chooser.best(&pending).or_else(last_resort) {
                Some(commit) => pending.push(commit),
                None if pending.is_empty() => return None,
                None => break,
            }
        }
        Some(pending)
    }
}

struct Chooser {
    buckets: Vec<Bucket>,
    /// The buckets that each commit contains.
    contained: Vec<Buckets>,
    /// How likely each commit is to give a result.
    testable: Vec<f64>,
    steady: f64,
    /// The bucket that is worth proving.
    leader: Option<usize>,
}

/// Sums over a bucket's commits, weighted by belief. Index 1 is for a probe that contains them.
#[derive(Debug, Clone, Copy, Default)]
struct Bucket {
    probability: f64,
    failing: [f64; 2],
    entropy: [f64; 2],
}

impl Bucket {
    fn of(belief: Belief) -> Self {
        let rates = [belief.rate_without, belief.rate_with];
        Self {
            probability: belief.probability,
            failing: rates.map(|rate| belief.probability * rate),
            entropy: rates.map(|rate| belief.probability * entropy(rate)),
        }
    }

    fn absorb(&mut self, other: Self) {
        self.probability += other.probability;
        for side in 0..2 {
            self.failing[side] += other.failing[side];
            self.entropy[side] += other.entropy[side];
        }
    }
}

impl Chooser {
    fn new(graph: &Graph, evidence: &Evidence, posterior: &Posterior) -> Self {
        let (mut buckets, representatives) = pool(evidence, posterior);
        buckets.push(Bucket::of(posterior.no_change));
        let mut contained: Vec<Buckets> = vec![0; graph.nodes().len()];
        for (bit, commit) in representatives.into_iter().enumerate() {
            contained[commit] = 1 << bit;
        }
        for commit in graph.nodes() {
            for &parent in graph.parents(commit) {
                contained[commit] |= contained[parent];
            }
        }
        Self {
            leader: (buckets.iter()).position(|it| it.probability >= WORTH_PROVING),
            buckets,
            contained,
            testable: testability(graph, evidence),
            steady: posterior.steady(),
        }
    }

    /// The best probe, given those whose results are still to come.
    fn best(&self, pending: &[Node]) -> Option<Node> {
        let everything = vec![Buckets::MAX >> (Buckets::BITS as usize - self.buckets.len())];
        let cells = pending.iter().fold(everything.clone(), |cells, &commit| {
            let contained = self.contained[commit];
            let halves = cells.iter().flat_map(|c| [c & contained, c & !contained]);
            halves.filter(|&cell| cell != 0).collect()
        });
        let mut gains: BTreeMap<Buckets, f64> = BTreeMap::new();
        let mut best = (LEAST_GAIN, None);
        for (commit, &contained) in self.contained.iter().enumerate() {
            let gain = *gains.entry(contained).or_insert_with(|| {
                let alone = match self.leader {
                    Some(leader) => self.proof(contained, leader),
                    None => self.gain(contained, &everything),
                };
                if pending.is_empty() {
                    return alone;
                }
                // A steady check's pending results will settle what they split; a flaky one's will not.
                self.steady * self.gain(contained, &cells) + (1.0 - self.steady) * alone
            });
            let under_way = pending.iter().filter(|&&other| other == commit).count();
            let score = gain * self.testable[commit] / (1 + under_way) as f64;
            // The margin keeps a tie from turning on the last bit of a platform's logarithm.
            if score > best.0 * (1.0 + 1e-9) {
                best = (score, Some(commit));
            }
        }
        best.1
    }

    /// How many bits a probe is expected to add to the leader's odds, if the leader is right.
    /// [`Self::gain`] would favour the probe that could best refute it, which nearly never happens.
    fn proof(&self, contained: Buckets, leader: usize) -> f64 {
        let mut rivals = Bucket::default();
        for (bit, bucket) in self.buckets.iter().enumerate().filter(|it| it.0 != leader) {
            rivals.probability += bucket.probability;
            rivals.failing[0] += bucket.failing[(contained >> bit & 1) as usize];
        }
        if rivals.probability == 0.0 {
            return 0.0;
        }
        let rate = |bucket: Bucket, side: usize| {
            (bucket.failing[side] / bucket.probability).clamp(LEAST_RATE, 1.0 - LEAST_RATE)
        };
        let own = rate(self.buckets[leader], (contained >> leader & 1) as usize);
        let rivals = rate(rivals, 0);
        -own * rivals.log2() - (1.0 - own) * (1.0 - rivals).log2() - entropy(own)
    }

    /// What a probe says about the culprit, in bits, once its cell is known.
    fn gain(&self, contained: Buckets, cells: &[Buckets]) -> f64 {
        let mut gain = 0.0;
        for &cell in cells {
            let (mut probability, mut failing, mut noise) = (0.0, 0.0, 0.0);
            let mut left = cell;
            while left != 0 {
                let bit = left.trailing_zeros();
                left &= left - 1;
                let bucket = &self.buckets[bit as usize];
                let side = (contained >> bit & 1) as usize;
                probability += bucket.probability;
                failing += bucket.failing[side];
                noise += bucket.entropy[side];
            }
            if probability > 0.0 {
                gain += probability * entropy(failing / probability) - noise;
            }
        }
        gain
    }
}

fn entropy(rate: f64) -> f64 {
    if rate <= 0.0 || rate >= 1.0 {
        return 0.0;
    }
    -rate * rate.log2() - (1.0 - rate) * (1.0 - rate).log2()
}

/// Runs of neighbouring candidates, each with its likeliest commit.
fn pool(evidence: &Evidence, posterior: &Posterior) -> (Vec<Bucket>, Vec<Node>) {
    let candidates = evidence.candidates.ones();
    let beliefs: Vec<f64> = candidates
        .map(|n| posterior.belief(n).probability)
        .collect();
    // A likely commit fills only one bucket, which leaves the others for the unlikely ones.
    let mut capacity = 1.0;
    for _ in 0..5 {
        capacity = beliefs.iter().map(|p| p.min(capacity)).sum::<f64>() / TARGET_BUCKETS;
    }
    let mut buckets: Vec<Bucket> = Vec::new();
    let mut representatives: Vec<Node> = Vec::new();
    let mut likeliest = 0.0;
    for commit in evidence.candidates.ones() {
        let one = Bucket::of(posterior.belief(commit));
        let must_share = buckets.len() == MOST_BUCKETS;
        match (buckets.last_mut(), representatives.last_mut()) {
            (Some(bucket), Some(representative))
                if must_share || bucket.probability + one.probability <= capacity =>
            {
                bucket.absorb(one);
                if one.probability >= likeliest {
                    (*representative, likeliest) = (commit, one.probability);
                }
            }
            _ => {
                buckets.push(one);
                representatives.push(commit);
                likeliest = one.probability;
            }
        }
    }
    (buckets, representatives)
}

/// Untestable commits come in stretches, so a commit is judged by which kind lies nearer.
fn testability(graph: &Graph, evidence: &Evidence) -> Vec<f64> {
    let mut testable = vec![UNTRIED; graph.nodes().len()];
    let runs = || evidence.counts.iter();
    let untestable = || runs().filter(|run| run.1.is_untestable()).map(|run| *run.0);
    let tested = || runs().filter(|run| run.1.tested() > 0).map(|run| *run.0);
    if untestable().next().is_some() {
        let (broken, sound) = (graph.distances(untestable()), graph.distances(tested()));
        for commit in graph.nodes() {
            let (broken, sound) = (f64::from(broken[commit]), f64::from(sound[commit]));
            testable[commit] *= broken / (broken + sound);
        }
    }
    for commit in tested() {
        testable[commit] = 1.0;
    }
    for commit in evidence.scope.zeroes() {
        testable[commit] = 0.0;
    }
    testable
}
