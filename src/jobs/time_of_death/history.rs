//! The search's graph, with the commit that each node stands for.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::imports;
use super::search::{Graph, Node, Side};
use crate::base::error::Result;
use crate::outside::git::{Oid, Repo};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct History {
    pub graph: Graph,
    pub ids: Ids,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ids {
    by_node: Vec<Oid>,
    /// The nodes in order of their ids: a fraction of a hash map's size.
    sorted: Vec<Node>,
}

impl Ids {
    fn new(by_node: Vec<Oid>) -> Self {
        let mut sorted: Vec<Node> = (0..by_node.len()).collect();
        sorted.sort_unstable_by_key(|&node| by_node[node]);
        Self { by_node, sorted }
    }

    pub fn of(&self, node: Node) -> Oid {
        self.by_node[node]
    }

    pub fn of_all(&self, nodes: &[Node]) -> Vec<Oid> {
        nodes.iter().map(|&node| self.of(node)).collect()
    }

    pub fn node(&self, id: Oid) -> Option<Node> {
        let found = self.sorted.binary_search_by_key(&id, |&n| self.by_node[n]);
        found.ok().map(|index| self.sorted[index])
    }
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    ids: Vec<Oid>,
    nodes: HashMap<Oid, Node>,
}

impl Builder {
    fn add(&mut self, id: Oid, side: Side, parents: &[Oid]) -> Node {
        if let Some(&node) = self.nodes.get(&id) {
            return node;
        }
        // A parent that was not listed before its child belongs to both ends.
        let parents = parents.iter().map(|&p| self.add(p, Side::Shared, &[]));
        let parents: Vec<Node> = parents.collect();
        let node = self.graph.push(side, &parents);
        self.ids.push(id);
        self.nodes.insert(id, node);
        node
    }
}

impl History {
    /// Every commit that one end has and the other lacks, and the commits that they fork from.
    /// Imported histories are left out.
    pub fn read(repo: &Repo, good: Oid, bad: Oid, first_parent: bool) -> Result<Self> {
        let mut builder = Builder::default();
        for (excluded, tip, side) in [(good, bad, Side::Bad), (bad, good, Side::Good)] {
            if !builder.nodes.contains_key(&tip) {
                repo.each_commit_between(excluded, tip, first_parent, |id, parents| {
                    builder.add(id, side, parents);
                })?;
            }
        }
        builder.graph.good = builder.add(good, Side::Shared, &[]);
        builder.graph.bad = builder.add(bad, Side::Shared, &[]);
        let Builder { graph, ids, .. } = builder;
        let whole = Self {
            graph,
            ids: Ids::new(ids),
        };
        let imports = imports::find(repo, &whole);
        let Self { mut graph, ids } = if imports.is_empty() {
            whole
        } else {
            whole.without(&imports)
        };

        let unrelated = graph.nodes().all(|node| graph.side(node) != Side::Shared);
        let dead_ends = |side| -> Vec<Node> {
            let roots = graph.nodes().filter(|&n| graph.parents(n).is_empty());
            roots
                .filter(|&n| graph.side(n) == side && (unrelated || repo.is_cut_off(ids.of(n))))
                .collect()
        };
        // No run could tell a dead end on one side from a dead end on the other.
        let on_bad_side = Some(dead_ends(Side::Bad)).filter(|found| !found.is_empty());
        graph.cut_off = on_bad_side.unwrap_or_else(|| dead_ends(Side::Good));
        Ok(Self { graph, ids })
    }

    /// Without these edges from a merge to a parent, and the commits that only they lead to.
    fn without(&self, edges: &HashSet<(Node, Node)>) -> Self {
        let Self { graph, ids } = self;
        let parents = |node| {
            graph
                .parents(node)
                .iter()
                .copied()
                .filter(move |&parent| !edges.contains(&(node, parent)))
        };
        let mut kept = graph.empty_set();
        kept.extend([graph.good, graph.bad]);
        for node in graph.nodes().rev() {
            if kept.contains(node) {
                kept.extend(parents(node));
            }
        }
        let mut builder = Builder::default();
        for node in kept.ones() {
            builder.add(
                ids.of(node),
                graph.side(node),
                &ids.of_all(&Vec::from_iter(parents(node))),
            );
        }
        let [good, bad] = [graph.good, graph.bad].map(|end| builder.nodes[&ids.of(end)]);
        (builder.graph.good, builder.graph.bad) = (good, bad);
        Self {
            graph: builder.graph,
            ids: Ids::new(builder.ids),
        }
    }

    /// The form that a case stores; see docs/formats.md.
    pub fn to_text(&self) -> String {
        let graph = &self.graph;
        let mut text = format!("{} {} {}", graph.nodes().len(), graph.good, graph.bad);
        // Writing to a string cannot fail.
        for node in &graph.cut_off {
            write!(text, " {node}").ok();
        }
        for node in graph.nodes() {
            let side = match graph.side(node) {
                Side::Bad => "bad",
                Side::Good => "good",
                Side::Shared => "both",
            };
            write!(text, "\n{} {side}", self.ids.of(node)).ok();
            for parent in graph.parents(node) {
                write!(text, " {parent}").ok();
            }
        }
        text + "\n"
    }

    /// `None` if the text is damaged.
    pub fn from_text(text: &str) -> Option<Self> {
        let numbers = |words: std::str::Split<char>| -> Option<Vec<Node>> {
            words.map(|word| word.parse().ok()).collect()
        };
        let mut lines = text.strip_suffix('\n')?.lines();
        let first = numbers(lines.next()?.split(' '))?;
        let (&[count, good, bad], cut_off) = first.split_first_chunk()?;
        let (mut graph, mut ids) = (Graph::default(), Vec::new());
        for line in lines {
            let mut words = line.split(' ');
            let id = Oid::from_hex(words.next()?.as_bytes())?;
            let side = match words.next()? {
                "bad" => Side::Bad,
                "good" => Side::Good,
                "both" => Side::Shared,
                _ => return None,
            };
            let parents = numbers(words)?;
            let is_orderly = parents.iter().all(|&parent| parent < ids.len());
            if !is_orderly || (side == Side::Shared && !parents.is_empty()) {
                return None;
            }
            graph.push(side, &parents);
            ids.push(id);
        }
        let in_range = first.iter().skip(1).all(|&node| node < count);
        if count != ids.len() || good == bad || !in_range {
            return None;
        }
        (graph.good, graph.bad, graph.cut_off) = (good, bad, cut_off.to_vec());
        let ids = Ids::new(ids);
        Some(Self { graph, ids })
    }
}
