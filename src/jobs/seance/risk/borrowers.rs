//! Repositories that others borrow objects from, as after `git clone --shared` or `--reference`.
//! Nothing in the lender records that, and deleting it breaks the borrower.

use std::path::{Path, PathBuf};

use crate::base::platform::real_path;
use crate::jobs::seance::report::{Risk, Tombstone};
use crate::outside::git::{self, Checkout};

/// Each folder of objects that is lent, with the repository that borrows it.
pub struct Borrowers(Vec<(PathBuf, PathBuf)>);

impl Borrowers {
    pub fn among(repositories: &[PathBuf]) -> Self {
        let loans = repositories.iter().flat_map(|top| {
            // One that cannot be read gets a doubt of its own.
            let lenders = git::lenders(&Checkout::at(top).store().join("objects"));
            lenders.into_iter().flatten().map(|it| (it, real_path(top)))
        });
        Self(loans.collect())
    }

    /// Takes back a verdict of none, if a repository that would outlive this one borrows from it.
    pub fn warn(&self, stone: &mut Tombstone) {
        if stone.risk != Risk::None || self.0.is_empty() {
            return;
        }
        let tops = stone.worktrees.iter().map(Path::new).chain([&*stone.path]);
        let tops: Vec<_> = tops.map(real_path).collect();
        let is_inside = |path: &Path| tops.iter().any(|top| path.starts_with(top));
        for (_, borrower) in (self.0.iter()).filter(|it| is_inside(&it.0) && !is_inside(&it.1)) {
            (stone.risk, stone.safe_because) = (Risk::Unknown, None);
            stone.doubts.push(format!(
                "'{}' borrows its objects, and would break without it; there, \
                 'git repack -a' and deleting objects/info/alternates end that",
                borrower.display()
            ));
        }
    }
}
