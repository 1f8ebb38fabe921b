//! Compares a restored copy with the original: its files, and what git says of each checkout.
//!
//! Content was compared while it was restored, by the checksums taken from the original.

use std::fs;
use std::path::Path;

use bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::plan::{ArchivePlan, ItemKind, PlannedCheckout, PlannedItem, join, under};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform::{self, real_path};
use crate::outside::git::Repo;

#[derive(PartialEq, Eq)]
struct CheckoutState {
    refs: Vec<u8>,
    status: Option<blake3::Hash>,
    is_connected: bool,
}

pub fn changed(path: &Path) -> Error {
    let message = format!("'{}' changed while it was being archived", path.display());
    Error::new(ErrorKind::Io, message)
        .hint("no archive was written; stop whatever is writing there, and try again")
}

fn differs(what: &str) -> Error {
    let message = format!("the restored copy differs from the original in {what}");
    Error::new(ErrorKind::Io, message)
        .hint("no archive was written, so keep the original")
        .hint("a disk that keeps no modes or links cannot hold the copy: archive to another one")
}

/// Gives a warning for each checkout that git cannot read even in the original.
pub fn compare(context: &Context, plan: &ArchivePlan, copy: &Path) -> Result<Vec<String>> {
    context.notices.progress("comparing the restored copy");
    let unlike = (plan.items.par_iter()).find_first(|item| !is_alike(plan, item, copy));
    let checkouts = plan.checkouts.par_iter();
    let unread: Result<Vec<_>> = checkouts
        .map(|it| compare_checkout(context, plan, it, copy))
        .collect();
    // Last, so that it covers the whole time; and first to be told, as it would explain the rest.
    still_stands(context, plan)?;
    if let Some(item) = unlike {
        return Err(differs(&format!("'{}'", item.name)));
    }
    Ok(unread?.into_iter().flatten().collect())
}

fn is_alike(plan: &ArchivePlan, item: &PlannedItem, copy: &Path) -> bool {
    let path = under(copy, &item.name);
    path.symlink_metadata().is_ok_and(|found| match item.kind {
        ItemKind::Folder => found.is_dir(),
        _ if plan.rewritten.contains_key(&item.name) => found.is_file(),
        ItemKind::Link => fs::read_link(&path).ok() == fs::read_link(plan.source(item)).ok(),
        ItemKind::File => found.len() == item.bytes && platform::mode(&found) == item.mode,
    })
}

fn compare_checkout(
    context: &Context,
    plan: &ArchivePlan,
    checkout: &PlannedCheckout,
    copy: &Path,
) -> Result<Option<String>> {
    let read = |top: &Path| -> Result<(Repo, CheckoutState)> {
        context.cancel.check()?;
        let repo = Repo::open(&context.env, top)?;
        let is_passed_over = |path: &[u8]| is_left_out(plan, &join(&checkout.name, path));
        let status = repo.work_tree().map(|_| repo.status_digest(is_passed_over));
        let state = CheckoutState {
            refs: repo.ref_listing()?,
            status: status.transpose()?,
            // Elsewhere the objects are the same files, byte for byte.
            is_connected: !plan.has_borrowed || repo.is_connected()?,
        };
        Ok((repo, state))
    };
    // git reads again any file as new as the index, and an archive keeps only whole seconds.
    let index = plan
        .name_of(&checkout.git_dir)
        .map(|it| under(copy, &it).join("index"));
    if let (Some(index), Ok(original)) = (index, checkout.git_dir.join("index").metadata()) {
        let copied = |time| (fs::File::options().write(true).open(&index))?.set_modified(time);
        // Without it the comparison is only stricter.
        original.modified().and_then(copied).ok();
    }
    let (original, restored) = rayon::join(
        || read(&checkout.top),
        || read(&under(copy, &checkout.name)),
    );
    let top = checkout.top.display();
    context.cancel.check()?;
    let original = match original {
        Ok((_, original)) => original,
        // A damaged repository is worth keeping too, and its files have been compared.
        Err(error) => {
            let warning = format!("git cannot read '{top}', so it is only copied: {error}");
            return Ok(Some(warning));
        }
    };
    let (repo, restored) = restored.map_err(|error| differs(&format!("'{top}': {error}")))?;
    let places = [repo.git_dir(), repo.common_dir(), repo.root()];
    let what = match () {
        () if !places.iter().all(|it| real_path(it).starts_with(copy)) => "place",
        () if original.refs != restored.refs => "refs",
        () if original.status != restored.status => "status",
        () if original.is_connected && !restored.is_connected => "objects",
        () => return Ok(None),
    };
    Err(differs(&format!("the {what} of '{top}'")))
}

fn is_left_out(plan: &ArchivePlan, name: &BString) -> bool {
    let ends = name.find_iter("/").chain([name.len()]);
    ends.map(|end| name[..end].as_bstr())
        .any(|it| plan.left_out.contains_key(it) || plan.moved_out.contains(it))
}

/// Lists the original again, and finds every file as it was.
fn still_stands(context: &Context, plan: &ArchivePlan) -> Result<()> {
    let again = ArchivePlan::of(context, &plan.folders[0].source)?;
    let objects: Vec<_> = plan
        .stores
        .iter()
        .map(|it| join(&it.1, b"objects/"))
        .collect();
    let is_same = |old: &PlannedItem, new: &PlannedItem| {
        // A lock file that came and went moves its folder's time, and git renews that of a shared
        // index or an object, which are named by their content, when it only makes use of them.
        let has_own_clock = || {
            old.kind == ItemKind::Folder
                || old.name.contains_str("/sharedindex.")
                || objects.iter().any(|it| old.name.starts_with(it))
                || old.changed == (0, 0) && plan.rewritten.contains_key(&old.name)
        };
        old == new
            || has_own_clock()
                && (&old.name, old.kind, old.bytes) == (&new.name, new.kind, new.bytes)
    };
    let pairs = plan.items.iter().zip(&again.items);
    let at = pairs.take_while(|(old, new)| is_same(old, new)).count();
    let gone = plan.items.get(at).map(|it| plan.source(it));
    let come = again.items.get(at).map(|it| again.source(it));
    let is_gone = |path: &std::path::PathBuf| path.symlink_metadata().is_err();
    match gone.clone().filter(is_gone).or(come).or(gone) {
        Some(path) => Err(changed(&path)),
        None => Ok(()),
    }
}

/// Removes the copy's files on every core. What is left goes with the scratch folder.
pub fn clear(plan: &ArchivePlan, copy: &Path) {
    let files = plan
        .items
        .par_iter()
        .filter(|it| it.kind != ItemKind::Folder);
    files.for_each(|item| drop(fs::remove_file(under(copy, &item.name))));
}
