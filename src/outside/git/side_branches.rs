//! The commits that branches have of their own, read once however many branches share them.

use std::collections::{HashMap, HashSet};

use super::{Oid, Repo};
use crate::base::error::Result;

/// A tip, and the commits behind it that the targets lack.
#[derive(Clone)]
pub(super) struct SideBranch {
    pub tip: Oid,
    pub commits: usize,
    /// The targets' commits that they grew from; none for an unrelated history.
    pub bases: Vec<Oid>,
    /// The parent of the newest that is no merge, and that commit.
    pub last_step: Option<(Oid, Oid)>,
    /// A merge can hold changes that no other commit has.
    pub has_merges: bool,
}

type Parents = HashMap<Oid, Vec<Oid>>;

impl Repo {
    pub(super) fn side_branches(&self, tips: &[Oid], targets: &[Oid]) -> Result<Vec<SideBranch>> {
        let read = |id| Ok((id, self.unmapped_commit(id)?.parents));
        let outside = self.only_in(tips, targets)?.into_iter().map(read);
        let outside: Parents = outside.collect::<Result<_>>()?;
        let mut known = HashMap::new();
        let sides = tips.iter().map(|&tip| on_top(tip, &outside, &mut known));
        Ok(sides.collect())
    }
}

/// A commit with one parent is that parent's branch and one more, so a stack is walked only once.
fn on_top(mut id: Oid, outside: &Parents, known: &mut HashMap<Oid, SideBranch>) -> SideBranch {
    let mut above = Vec::new();
    // Replace refs can make a loop.
    while !known.contains_key(&id)
        && above.len() < outside.len()
        && let Some(&[parent]) = outside.get(&id).map(Vec::as_slice)
    {
        above.push(std::mem::replace(&mut id, parent));
    }
    let mut side = known.entry(id).or_insert_with(|| walk(id, outside)).clone();
    for tip in above.into_iter().rev() {
        (side.last_step, side.tip) = (Some((side.tip, tip)), tip);
        side.commits += 1;
        known.insert(tip, side.clone());
    }
    side
}

fn walk(tip: Oid, outside: &Parents) -> SideBranch {
    let mut side = SideBranch {
        tip,
        commits: 0,
        bases: Vec::new(),
        last_step: None,
        has_merges: false,
    };
    let (mut seen, mut pending) = (HashSet::from([tip]), vec![tip]);
    while let Some(id) = pending.pop() {
        let Some(parents) = outside.get(&id) else {
            side.bases.push(id);
            continue;
        };
        side.commits += 1;
        side.has_merges |= parents.len() > 1;
        if let [parent] = parents[..] {
            side.last_step.get_or_insert((parent, id));
        }
        pending.extend(parents.iter().rev().filter(|&&it| seen.insert(it)));
    }
    side
}
