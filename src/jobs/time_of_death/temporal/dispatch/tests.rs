//! Simulated searches on workers that may differ from one another, or die.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::jobs::time_of_death::history::History;
use crate::jobs::time_of_death::receipt::Execution;
use crate::jobs::time_of_death::temporal::tests::new_case;

const COMMITS: usize = 40;
const CULPRIT: usize = 23;
const WORKERS: [&str; 4] = ["a", "b", "c", "d"];

struct Simulation {
    search_state: SearchState,
    receipts: Vec<Receipt>,
    in_flight: Vec<PlacedJob>,
    gone: Vec<String>,
    random: Rng,
}

impl Simulation {
    /// Over a line of commits, one search for each seed.
    fn each(jobs: usize) -> impl Iterator<Item = Self> {
        let mut text = format!("{} 0 {COMMITS}\n{:040} both\n", COMMITS + 1, 1);
        text.extend((0..COMMITS).map(|parent| format!("{:040} bad {parent}\n", parent + 2)));
        let history = History::from_text(&text).unwrap();
        let mut header = new_case(|_| {}).1.header.clone();
        (header.jobs, header.bad.commit) = (jobs, history.ids.of(COMMITS));
        (0..12).map(move |seed| Self {
            search_state: SearchState::new(&header, history.clone(), &[]),
            receipts: Vec::new(),
            in_flight: Vec::new(),
            gone: Vec::new(),
            random: Rng::with_seed(seed),
        })
    }

    /// Finishes one job, on any live worker that may take it.
    fn step(&mut self, fails: impl Fn(&str, Node) -> bool) -> Option<Conclusion> {
        let dispatcher = Dispatcher {
            search_state: &self.search_state,
            receipts: &self.receipts,
            in_flight: &self.in_flight,
            gone: &self.gone,
        };
        match dispatcher.next() {
            Dispatch::Done(conclusion) => return Some(conclusion),
            Dispatch::Run(placed_jobs) => self.in_flight.extend(placed_jobs),
        }
        assert!(self.in_flight.len() <= self.search_state.search.options.jobs);
        assert!(self.receipts.len() < 1000, "it never ends");
        let PlacedJob { job, place } = self
            .in_flight
            .remove(self.random.usize(..self.in_flight.len()));
        let worker = match place {
            CheckPlace::Only(worker) => worker,
            _ => WORKERS[self.random.usize(..WORKERS.len())].to_owned(),
        };
        if !self.gone.contains(&worker) {
            let node = self.search_state.ids.node(job.commit).unwrap();
            let execution = Execution {
                exit_code: Some(fails(&worker, node).into()),
                clean: true,
                worker: Some(worker),
                ..Execution::default()
            };
            self.receipts
                .push(self.search_state.finish(&job, execution));
        }
        None
    }

    fn run(&mut self, fails: impl Fn(&str, Node) -> bool) -> Option<Node> {
        loop {
            match self.step(&fails) {
                Some(Conclusion::Confirmed { commit, .. }) => return Some(commit),
                Some(_) => return None,
                None => {}
            }
        }
    }

    fn confirmers(&self, node: Node) -> BTreeSet<String> {
        let commit = self.search_state.ids.of(node);
        let runs = self.receipts.iter();
        let runs = runs.filter(|run| run.commit == commit && run.phase == Phase::Confirm);
        runs.filter_map(|run| run.execution.worker.clone())
            .collect()
    }
}

fn steady(_: &str, node: Node) -> bool {
    node >= CULPRIT
}

#[test]
fn one_worker_confirms_both_the_culprit_and_its_parent() {
    for mut search in [1, 2, 4].into_iter().flat_map(Simulation::each) {
        assert_eq!(search.run(steady), Some(CULPRIT));
        assert_eq!(search.confirmers(CULPRIT).len(), 1);
        assert_eq!(search.confirmers(CULPRIT), search.confirmers(CULPRIT - 1));
    }
}

#[test]
fn half_a_confirmation_on_a_worker_that_dies_is_made_whole_on_another() {
    for mut search in [1, 4].into_iter().flat_map(Simulation::each) {
        while search
            .receipts
            .last()
            .is_none_or(|run| run.phase != Phase::Confirm)
        {
            assert_eq!(search.step(steady), None);
        }
        let dead = search.receipts.last().unwrap().execution.worker.clone();
        search.gone.extend(dead);
        assert_eq!(search.run(steady), Some(CULPRIT));
        assert!(
            !search
                .confirmers(CULPRIT)
                .is_disjoint(&search.confirmers(CULPRIT - 1))
        );
    }
}

#[test]
fn a_difference_between_machines_is_never_blamed_on_a_commit() {
    for mut search in Simulation::each(4) {
        assert_eq!(search.run(|worker, _| worker < "c"), None);
    }
}

#[test]
fn a_confirmation_that_was_split_between_two_workers_is_not_enough() {
    let mut search = Simulation::each(1).next().unwrap();
    search.run(steady);
    for run in &mut search.receipts {
        run.execution.worker = Some(
            if run.outcome == Outcome::Bad {
                "a"
            } else {
                "b"
            }
            .into(),
        );
    }
    assert_eq!(search.run(|worker, _| worker == "a"), None);
}
