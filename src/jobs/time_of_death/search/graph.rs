//! The commits between the two ends, as numbered nodes with parents before children.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

pub type Node = usize;

/// Which ends a commit is an ancestor of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Bad,
    Good,
    /// Both, so it cannot explain why they differ. Its own parents are left out.
    Shared,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {
    /// Node `n`'s parents end at `edges[edge_ends[n]]`: a million small vectors would cost more.
    edge_ends: Vec<usize>,
    edges: Vec<Node>,
    sides: Vec<Side>,
    pub good: Node,
    pub bad: Node,
    /// Commits behind which history is unknown, so that the change may lie beyond them.
    pub cut_off: Vec<Node>,
}

impl Graph {
    /// Adds a commit whose parents were added before it.
    pub fn push(&mut self, side: Side, parents: &[Node]) -> Node {
        self.edges.extend_from_slice(parents);
        self.edge_ends.push(self.edges.len());
        self.sides.push(side);
        self.sides.len() - 1
    }

    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.sides.len()
    }

    pub fn side(&self, node: Node) -> Side {
        self.sides[node]
    }

    pub fn parents(&self, node: Node) -> &[Node] {
        let start = node.checked_sub(1).map_or(0, |last| self.edge_ends[last]);
        &self.edges[start..self.edge_ends[node]]
    }

    pub fn empty_set(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.sides.len())
    }

    /// The node and everything that it contains.
    pub fn ancestors(&self, node: Node) -> FixedBitSet {
        let mut found = self.empty_set();
        found.insert(node);
        for child in (0..=node).rev() {
            if found.contains(child) {
                found.extend(self.parents(child).iter().copied());
            }
        }
        found
    }

    /// The nodes and everything that contains one of them.
    pub fn descendants(&self, nodes: impl IntoIterator<Item = Node>) -> FixedBitSet {
        let mut found = self.empty_set();
        found.extend(nodes);
        for node in self.nodes() {
            if self.parents(node).iter().any(|&p| found.contains(p)) {
                found.insert(node);
            }
        }
        found
    }

    /// The merge on `tip`'s first-parent line that brought in `node`, unless it is on that line.
    pub fn landing_merge(&self, node: Node, tip: Node) -> Option<Node> {
        let containing = self.descendants([node]);
        let line = std::iter::successors(Some(tip), |&n| self.parents(n).first().copied());
        let earliest = line.take_while(|&n| containing.contains(n)).last();
        earliest.filter(|&merge| merge != node)
    }

    /// Roughly how many edges lie between each node and the nearest of `sources`.
    pub fn distances(&self, sources: impl IntoIterator<Item = Node>) -> Vec<u32> {
        let mut distance = vec![u32::MAX; self.sides.len()];
        for source in sources {
            distance[source] = 0;
        }
        // One sweep each way reaches ancestors, descendants and their cousins.
        for node in self.nodes().rev() {
            for &parent in self.parents(node) {
                distance[parent] = distance[parent].min(distance[node].saturating_add(1));
            }
        }
        for node in self.nodes() {
            for &parent in self.parents(node) {
                distance[node] = distance[node].min(distance[parent].saturating_add(1));
            }
        }
        distance
    }
}
