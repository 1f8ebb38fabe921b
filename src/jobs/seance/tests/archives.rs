use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::*;
use crate::base::context::{Context, Notices};
use crate::base::error::{ErrorKind, Result};
use crate::base::platform;
use crate::jobs::seance::{ArchiveRequest, Archived, RestoreRequest, archive, restore};
use crate::testing::{changes_since, shapes_of, snapshot};

/// Each file's mode and content, and each link's target.
pub(super) fn contents(top: &Path) -> BTreeMap<String, (u32, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(top).into_iter().map(Result::unwrap);
    let read = |path: &Path| match fs::read_link(path) {
        Ok(target) => (0, platform::path_to_git(&target).into()),
        Err(_) => (
            platform::mode(&path.metadata().unwrap()),
            fs::read(path).unwrap(),
        ),
    };
    let name = |path: &Path| platform::path_to_git(path.strip_prefix(top).unwrap()).to_string();
    let files = entries.filter(|it| !it.file_type().is_dir());
    files.map(|it| (name(it.path()), read(it.path()))).collect()
}

fn packed(repo: &TestRepo) -> Archived {
    let out = repo.sandbox.path("home/out.tar.zst");
    fs::remove_file(&out).ok();
    archive(&repo.context(), &ArchiveRequest::new(&repo.path, out)).unwrap()
}

fn unpacked(sandbox: &Sandbox, archive: impl AsRef<Path>, name: &str) -> Result<TestRepo> {
    let request = RestoreRequest::new(archive.as_ref(), sandbox.path(name));
    restore(&sandbox.context(sandbox.root()).0, &request)?;
    Ok(TestRepo::at(sandbox, sandbox.path(name)))
}

/// Archives it, deletes these folders, and restores it elsewhere.
pub(super) fn round_trip(repo: &TestRepo, deleted: &[&str]) -> (Archived, TestRepo) {
    let archived = packed(repo);
    for name in deleted {
        platform::remove_tree(&repo.sandbox.path(name)).unwrap();
    }
    let back = unpacked(&repo.sandbox, &archived.archive, "new/place").unwrap();
    (archived, back)
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut names: Vec<_> = entries
        .map(|it| it.file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[cfg(unix)]
#[test]
fn all_but_the_regenerable_comes_back_and_the_original_is_untouched() {
    let repo = pushed(&Sandbox::new());
    let long = format!("{}/line\nbreak \\ 한글", "deep/".repeat(40));
    repo.write("package.json", "{}")
        .write("node_modules/x/index.js", "made")
        .write("Cargo.toml", "")
        .write("target/not-ignored.txt", "by hand")
        .write(".env", "KEY=1")
        .write(&long, "odd")
        .write(platform::path_from_git(b"latin-\xe9"), "");
    platform::set_mode(&repo.path.join(".env"), 0o600).unwrap();
    platform::create_symlink("src//./app.py".as_ref(), &repo.path.join("link")).unwrap();
    platform::create_symlink(long.as_ref(), &repo.path.join("long-link")).unwrap();
    repo.sandbox
        .repo("clone/node_modules/x/own")
        .write("a", "1")
        .commit("Begin");
    fs::create_dir(repo.path.join("empty")).unwrap();
    let (before, mut expected) = (snapshot(&repo.path), contents(&repo.path));
    expected.remove("node_modules/x/index.js");

    let (archived, back) = round_trip(&repo, &[]);
    assert_eq!(changes_since(&before, &repo.path), [] as [PathBuf; 0]);
    assert_eq!(contents(&back.path), expected);
    assert!(back.path.join("empty").is_dir());
    let left = &archived.left_out[..];
    assert_eq!(
        (left.len(), &*left[0].path, left[0].bytes),
        (1, "node_modules/", 4)
    );
    assert_eq!(archived.secret_files, [".env"]);
    assert_eq!(
        platform::mode(&fs::metadata(&archived.archive).unwrap()),
        0o600
    );
    assert_eq!(
        names_in(&repo.sandbox.home()),
        [".gitconfig", "out.tar.zst", "tmp"]
    );
}

#[test]
fn borrowed_objects_and_outside_worktrees_outlive_their_originals() {
    let origin = project(&Sandbox::new(), "origin", "2020-01-01");
    origin.git(&["gc", "-q"]);
    origin.write("loose", "1").commit("Stay loose");
    origin.git(&["clone", "-q", "--shared", ".", "../middle"]);
    origin.git(&["clone", "-q", "--shared", "../middle", "../clone"]);
    let repo = TestRepo::at(&origin.sandbox, origin.sandbox.path("clone"));
    repo.git(&["worktree", "add", "-q", "../tree"]);
    repo.git(&["worktree", "add", "-q", "build/inner"]);
    repo.write("../tree/src/app.py", "changed");

    let (archived, back) = round_trip(&repo, &["origin", "middle", "clone", "tree"]);
    assert_eq!(archived.brought_in.len(), 3);
    back.git(&["fsck", "--full"]);
    assert_eq!(back.git(&["status", "--short"]), "");
    assert_eq!(
        back.git(&["-C", ".seance-outside/tree", "status", "--short"]),
        "M src/app.py"
    );
    assert_eq!(
        back.git(&["-C", "build/inner", "branch", "--show-current"]),
        "inner"
    );
    let listing = back.git(&["worktree", "list", "--porcelain"]);
    assert_eq!(listing.matches(back.path.to_str().unwrap()).count(), 3);
    assert!(!listing.contains("prunable"), "{listing}");
}

#[test]
fn every_shape_of_repository_comes_back_working() {
    let sandbox = Sandbox::new();
    let shapes = shapes_of(&sandbox, |repo| {
        for round in 0..3 {
            repo.write("src/a", round.to_string())
                .write("docs/b", "b")
                .commit("Go on");
        }
    });
    let archives = shapes.iter().map(|shaped| {
        let out = sandbox.home().join(shaped.name);
        let request = ArchiveRequest::new(&shaped.repo.path, &out);
        archive(&shaped.repo.context(), &request).expect(shaped.name);
        (shaped.name, out, shaped.repo.git(&["rev-parse", "HEAD"]))
    });
    let archives: Vec<_> = archives.collect();
    for name in names_in(sandbox.root()).iter().filter(|it| *it != "home") {
        platform::remove_tree(&sandbox.path(name)).unwrap();
    }
    for (name, out, head) in archives {
        let back = unpacked(&sandbox, out, &format!("back/{name}")).unwrap();
        assert_eq!(back.git(&["rev-parse", "HEAD"]), head, "{name}");
        assert_eq!(back.open().root(), back.path, "{name}");
        assert_eq!(back.open().work().unwrap().changes.len(), 0, "{name}");
    }
}

#[test]
fn a_repository_that_git_cannot_read_is_copied_with_a_warning() {
    let repo = pushed(&Sandbox::new());
    repo.write(".git/refs/heads/lost", "1".repeat(40));
    let (archived, back) = round_trip(&repo, &[]);
    assert!(archived.warnings[1].contains("only copied"));
    assert!(archived.proof.ends_with("every file matches"));
    assert_eq!(contents(&back.path), contents(&repo.path));
}

#[test]
fn nothing_is_overwritten_and_no_archive_goes_inside_its_project() {
    let repo = pushed(&Sandbox::new());
    let refusal = |path: &str, out: &str| {
        let error = archive(&repo.context(), &ArchiveRequest::new(path, out)).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Usage);
        error.message
    };
    assert!(refusal(".", "../origin/.gitignore").ends_with("already exists"));
    assert!(refusal(".", "src/a.tar.zst").contains("is inside"));
    assert!(refusal("src", "../a.tar.zst").ends_with("is not the top of a repository"));
    let before = snapshot(&repo.path);
    let error = unpacked(&repo.sandbox, packed(&repo).archive, "clone")
        .err()
        .unwrap();
    assert!(error.message.ends_with("is not an empty folder"));
    assert_eq!(changes_since(&before, &repo.path), [] as [PathBuf; 0]);
}

#[test]
fn a_damaged_archive_restores_nothing() {
    let repo = pushed(&Sandbox::new());
    let sound = fs::read(packed(&repo).archive).unwrap();
    let flipped = (0..sound.len())
        .step_by(sound.len() / 15)
        .chain([sound.len() - 1])
        .map(|at| {
            let mut bytes = sound.clone();
            bytes[at] ^= 0x10;
            bytes
        });
    let cut = [0, 20, sound.len() / 2, sound.len() - 1].map(|end| sound[..end].to_vec());
    let tar = zstd::decode_all(&sound[..]).unwrap();
    let altered = bstr::ByteSlice::replace(&tar[..], "line_7 = 7", "line_7 = 8");
    let repacked = zstd::encode_all(&altered[..], 1).unwrap();
    for bytes in flipped.chain(cut).chain([repacked]) {
        let file = repo.sandbox.write("damaged", bytes);
        let error = unpacked(&repo.sandbox, file, "new/place").err().unwrap();
        assert!(error.message.contains("is damaged"), "{error}");
        assert!(!repo.sandbox.path("new").exists());
    }
}

#[cfg(unix)]
#[test]
fn no_name_or_link_in_an_archive_leads_outside_the_folder() {
    let repo = pushed(&Sandbox::new());
    platform::create_symlink(repo.sandbox.root(), &repo.path.join("door")).unwrap();
    repo.write("zzzzzzzzzzzzzzz", "x");
    let tar = zstd::decode_all(File::open(packed(&repo).archive).unwrap()).unwrap();
    let at = bstr::ByteSlice::find(&tar[..], "clone/zzz").unwrap();
    let absolute = repo.sandbox.path("out").display().to_string();
    for name in [
        "clone/door/out",
        "clone/../../out",
        "clone/door",
        "clone//out",
        &absolute,
    ] {
        let mut header = tar::Header::from_byte_slice(&tar[at..at + 512]).clone();
        header.as_old_mut().name = [0; 100];
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_cksum();
        let altered = [&tar[..at], header.as_bytes(), &tar[at + 512..]].concat();
        let file = repo
            .sandbox
            .write("home/odd", zstd::encode_all(&altered[..], 1).unwrap());
        let error = unpacked(&repo.sandbox, file, "back").err().expect(name);
        // As two names that differ only by case do, on most disks of macOS and Windows.
        let is_a_clash = error.message.contains("takes its name for an earlier one");
        assert_eq!(is_a_clash, name == "clone/door", "{error}");
        assert_eq!(
            names_in(repo.sandbox.root()),
            ["clone", "home", "origin"],
            "{name}"
        );
    }
}

/// Does something once the packing is under way.
struct Midway(Box<dyn Fn() + Send + Sync>);

impl Notices for Midway {
    fn warning(&self, _: &str) {}
    fn hint(&self, _: &str) {}
    fn note(&self, _: &str) {}
    fn progress(&self, _: &str) {}
    fn share_done(&self, _: &str, _: u8) {
        self.0();
    }
}

#[test]
fn a_change_or_a_cancellation_midway_leaves_nothing() {
    let repo = pushed(&Sandbox::new());
    let failure = |context: Context, midway: Box<dyn Fn() + Send + Sync>| {
        let notices = Arc::new(Midway(midway));
        let request = ArchiveRequest::new(&repo.path, repo.sandbox.home());
        let error = archive(&Context { notices, ..context }, &request).unwrap_err();
        assert_eq!(names_in(&repo.sandbox.home()), [".gitconfig", "tmp"]);
        error.message
    };
    for (name, text) in [
        ("src/store.py", "rows = {}\n"),
        ("src/web.py", ""),
        ("src/new.py", ""),
    ] {
        let path = repo.path.join(name);
        let message = failure(
            repo.context(),
            Box::new(move || fs::write(&path, text).unwrap()),
        );
        assert!(
            message.ends_with(&format!("{name}' changed while it was being archived")),
            "{message}"
        );
    }
    let context = repo.context();
    let cancel = context.cancel.clone();
    assert_eq!(
        failure(context, Box::new(move || cancel.cancel())),
        "interrupted"
    );
}

#[test]
fn an_archive_of_format_1_still_opens() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/archive-1.tar.zst");
    let sandbox = Sandbox::new();
    let back = unpacked(&sandbox, sample, "back").unwrap();
    assert_eq!(back.git(&["log", "--format=%s"]), "Begin");
    assert_eq!(
        back.git(&["-C", ".seance-outside/tree", "status", "--short"]),
        "?? idea.txt"
    );
}
