use std::time::Duration;

use super::capture::Capture;
use super::*;
use crate::jobs::time_of_death::Phase;
use crate::testing::{Sandbox, TestRepo, snapshot};

const MINUTES: Duration = Duration::from_secs(600);

pub fn shell(line: &str) -> Recipe {
    Recipe {
        command: ["sh", "-c", line].map(str::to_owned).to_vec(),
        ..Recipe::default()
    }
}

/// Runs the recipe on each commit in turn, in one workspace, cleanly or not.
pub fn runs(repo: &TestRepo, recipe: Recipe, jobs: &[(&str, bool)]) -> Vec<Execution> {
    runs_within(repo, recipe, jobs, MINUTES)
}

fn runs_within(
    repo: &TestRepo,
    recipe: Recipe,
    jobs: &[(&str, bool)],
    limit: Duration,
) -> Vec<Execution> {
    let (context, source) = (repo.context(), repo.open());
    let mut workspace = Workspace::new(&context, &source, recipe, repo.sandbox.root()).unwrap();
    let run = |&(commit, clean): &(&str, bool)| {
        let (commit, phase) = (source.resolve(commit).unwrap(), Phase::Search);
        workspace
            .run(
                &PlannedRun {
                    commit,
                    phase,
                    clean,
                    set_up_again: false,
                },
                &TimeLimit::new(limit),
            )
            .unwrap()
    };
    jobs.iter().map(run).collect()
}

pub fn outputs(executions: &[Execution]) -> Vec<&str> {
    executions.iter().map(|run| run.output.trim()).collect()
}

pub fn one_commit() -> TestRepo {
    let repo = Sandbox::new().repo("app");
    repo.write("a.txt", "a\n")
        .write("b.txt", "b\n")
        .write(".gitignore", "build\ncache*\nnode_modules\n");
    repo.commit("Begin");
    repo
}

#[test]
fn whatever_a_check_does_to_tracked_files_is_undone() {
    let vandal = "cat a.txt b.txt; ls; echo z >a.txt; rm b.txt; mkdir -p d/e; touch d/e/f new; \
        git add new; chmod 500 d/e d; touch .git/index.lock";
    let ran = runs(&one_commit(), shell(vandal), &[("HEAD", false); 2]);
    assert_eq!(outputs(&ran), ["a\nb\na.txt\nb.txt"; 2]);
}

#[test]
fn ignored_output_survives_only_a_warm_run_and_a_kept_path_survives_all() {
    let mut recipe = shell(
        "echo x >>build; mkdir -p 'cache [1]'; echo x >>'cache [1]/n'; cat build 'cache [1]/n' | tr -d '\n'",
    );
    recipe.keep.push("cache [1]".into());
    let ran = runs(
        &one_commit(),
        recipe,
        &[("HEAD", false), ("HEAD", false), ("HEAD", true)],
    );
    assert_eq!(outputs(&ran), ["xx", "xxxx", "xxxx"]);
    assert_eq!(
        ran.iter().map(|run| run.clean).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn the_check_sees_a_repository_of_its_own_with_tags_and_no_hooks() {
    let repo = one_commit();
    repo.git(&["tag", "v1"]);
    let hook = repo
        .sandbox
        .write("hooks/post-commit", "#!/bin/sh\necho hooked\n");
    let chmod = repo
        .sandbox
        .command("chmod", repo.sandbox.root())
        .arg("+x")
        .arg(&hook)
        .status();
    assert!(chmod.unwrap().success());
    repo.git(&[
        "config",
        "--global",
        "core.hooksPath",
        hook.parent().unwrap().to_str().unwrap(),
    ]);
    let before = snapshot(&repo.path);

    let inheriting = repo.sandbox.with_var("GIT_DIR", repo.path.join(".git"));
    let line = "git describe --tags; git commit -q --allow-empty -m x; git tag mine; pwd";
    let ran = runs(
        &TestRepo::at(&inheriting, repo.path.clone()),
        shell(line),
        &[("HEAD", true)],
    );
    assert_eq!(outputs(&ran), ["v1\n<clone>"]);
    assert!(before == snapshot(&repo.path));
    assert_eq!(
        fs::read_dir(repo.sandbox.home().join("tmp"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn dependencies_are_a_private_copy_whose_links_stay_in_the_clone() {
    let repo = one_commit();
    repo.write("node_modules/dep/index.js", "dep\n")
        .write("node_modules/.cache/old", "stale\n");
    repo.sandbox.write("sibling/s.txt", "sibling\n");
    repo.write("a.txt", "uncommitted\n");
    let link = |target: &Path, name| {
        platform::create_symlink(target, &repo.path.join("node_modules").join(name)).unwrap();
    };
    link(&repo.path, "absolute");
    link(Path::new(".."), "relative");
    link(Path::new("../../sibling"), "outside");
    let before = snapshot(&repo.path.join("node_modules/dep"));

    let mut recipe = shell(
        "cd node_modules; cat dep/* absolute/a.txt relative/a.txt outside/*; ls -A | grep cache; echo own >dep/index.js",
    );
    recipe.dependencies.push("node_modules".into());
    let ran = runs(&repo, recipe, &[("HEAD", true); 2]);
    assert_eq!(outputs(&ran), ["dep\na\na\nsibling", "own\na\na\nsibling"]);
    assert!(before == snapshot(&repo.path.join("node_modules/dep")));
}

#[test]
fn a_copied_python_environment_points_at_the_clone() {
    let repo = one_commit();
    let top = repo.path.display();
    repo.write(".venv/pyvenv.cfg", "")
        .write(".venv/lib/app.pth", format!("{top}/src\n{top}-utils\n"));
    let mut recipe = shell("cat .venv/lib/app.pth");
    recipe.dependencies.push(".venv".into());
    let ran = runs(&repo, recipe, &[("HEAD", true)]);
    assert_eq!(outputs(&ran), [format!("<clone>/src\n{top}-utils")]);
}

#[test]
fn setup_runs_again_only_when_a_manifest_changes() {
    let repo = one_commit();
    let first = repo.write("package.json", "1\n").commit("Depend on 1");
    let same = repo.write("a.txt", "A\n").commit("Change the code");
    let other = repo.write("package.json", "2\n").commit("Depend on 2");
    let broken = repo
        .write("package.json", "broken\n")
        .commit("Break the manifest");
    let mut recipe = shell("cat deps/* b.txt; wc -l <~/installs");
    let setup = "echo >>~/installs; echo z >b.txt; mkdir deps; grep -v broken package.json >deps/v";
    recipe.setup = Some(setup.into());
    let jobs = [&first, &same, &other, &broken, &other].map(|commit| (commit.as_str(), true));
    let ran = runs(&repo, recipe, &jobs);
    let words: Vec<String> = ran
        .iter()
        .map(|run| run.output.split_whitespace().collect())
        .collect();
    assert_eq!(words, ["1b1", "1b1", "2b2", "", "2b4"]);
    assert_eq!(ran[3].ending, Ending::SetupFailed);
}

#[test]
fn submodules_come_from_the_source_even_after_their_removal() {
    let repo = one_commit();
    let library = repo.sandbox.repo("library");
    library.write("v.txt", "one\n").commit("One");
    repo.git(&[
        "submodule",
        "add",
        "-q",
        "--name",
        "named",
        library.path.to_str().unwrap(),
        "lib",
    ]);
    let first = repo.commit("Add the library");
    library.write("v.txt", "two\n").commit("Two");
    repo.git(&["submodule", "update", "-q", "--remote"]);
    let second = repo.commit("Update the library");
    let absent = format!("160000,{},lib", "1".repeat(40));
    repo.git(&["update-index", "--cacheinfo", &absent]);
    repo.git(&["commit", "-qm", "Name a commit that was never fetched"]);
    repo.git(&["rm", "-qf", "lib"]);
    repo.write("lib/v.txt", "vendored\n")
        .commit("Vendor the library");
    fs::remove_dir_all(&library.path).unwrap();

    let jobs = [&first, &second, "HEAD", &first, "HEAD~1"].map(|commit| (commit, true));
    let ran = runs(
        &repo,
        shell("cat lib/*; echo junk | tee lib/v.txt >lib/junk"),
        &jobs,
    );
    assert_eq!(outputs(&ran)[..4], ["one", "two", "vendored", "one"]);
    assert!(ran[4].ending == Ending::NotStarted && ran[4].output.contains("lacks commit 1111111"));
}

#[test]
fn lfs_files_come_from_the_source_store() {
    let repo = one_commit();
    let id = crate::base::text::sha256_hex(b"large\n");
    repo.write(".gitattributes", b"# Gro\xdf\n*.bin filter=lfs -text\n");
    repo.write(
        "x.bin",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 6\n"),
    );
    repo.commit("Add a large file");
    repo.write(
        format!(".git/lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]),
        "large\n",
    );
    for (key, value) in [
        ("filter.lfs.process", "false"),
        ("filter.lfs.required", "true"),
    ] {
        repo.git(&["config", "--global", key, value]);
    }
    assert_eq!(
        outputs(&runs(&repo, shell("cat x.bin"), &[("HEAD", true); 2])),
        ["large"; 2]
    );
}

#[test]
fn a_carried_file_is_never_written_through_a_link() {
    let repo = one_commit();
    let outside = repo.sandbox.write("outside/t.txt", "mine\n");
    platform::create_symlink(outside.parent().unwrap(), &repo.path.join("tests")).unwrap();
    repo.commit("Link the tests");
    repo.sandbox.write("carry/tests/t.txt", "today\n");
    let mut recipe = shell("cat tests/t.txt");
    let (path, sha256) = ("tests/t.txt".into(), String::new());
    recipe
        .carried
        .push(crate::jobs::time_of_death::recipe::Carried { path, sha256 });
    assert_eq!(
        outputs(&runs(&repo, recipe, &[("HEAD", true); 2])),
        ["today"; 2]
    );
    assert_eq!(fs::read_to_string(outside).unwrap(), "mine\n");
}

/// Whether a process still runs. A killed one may linger for a moment, or as a zombie.
fn survives(repo: &TestRepo, pid: &str) -> bool {
    (0..200).all(|_| {
        std::thread::sleep(Duration::from_millis(25));
        let mut ps = repo.sandbox.command("ps", &repo.path);
        let state = ps.args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        !state.is_empty() && !state.contains(&b'Z')
    })
}

#[test]
fn children_are_ended_when_the_check_exits() {
    let repo = one_commit();
    let ran = runs(&repo, shell("sleep 600 & echo $!"), &[("HEAD", true)]);
    assert_eq!(ran[0].exit_code, Some(0));
    assert!(!survives(&repo, outputs(&ran)[0]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_checks_daemon_ends_with_it_and_one_of_setup_with_the_clone() {
    let repo = one_commit();
    let daemon = |name| {
        format!(
            "sleep 0.5; setsid -f sh -c 'exec env -i sh -c \"echo \\$\\$ >$HOME/{name}; exec sleep 600\"' >/dev/null 2>&1; until [ -s ~/{name} ]; do sleep 0.1; done"
        )
    };
    let is_alive =
        |name| format!("sleep 0.2; ps -o stat= -p $(cat ~/{name}) | grep -qv Z && echo {name}");
    let (server, stray) = (is_alive("server"), is_alive("stray"));
    let mut recipe = shell(&format!(
        "{server}; [ -s ~/stray ] && {{ {stray}; exit; }}; {}",
        daemon("stray")
    ));
    recipe.setup = Some(daemon("server"));
    assert_eq!(
        outputs(&runs(&repo, recipe, &[("HEAD", true); 2])),
        ["server"; 2]
    );
    let server = fs::read_to_string(repo.sandbox.home().join("server")).unwrap();
    assert!(!survives(&repo, server.trim()));
}

#[test]
fn a_check_that_is_stopped_for_reading_the_terminal_is_not_waited_for() {
    let ran = runs(
        &one_commit(),
        shell("echo Password:; kill -TTIN $$"),
        &[("HEAD", true)],
    );
    assert_eq!(ran[0].ending, Ending::TimedOut);
}

#[test]
fn a_timeout_ends_even_children_that_ignore_it() {
    let repo = one_commit();
    let stubborn = shell("trap '' TERM; sleep 600 & echo $!; wait");
    let ran = runs_within(&repo, stubborn, &[("HEAD", true)], Duration::from_secs(2));
    assert_eq!((ran[0].ending, ran[0].exit_code), (Ending::TimedOut, None));
    assert!(!survives(&repo, outputs(&ran)[0]));
}

#[test]
fn a_signal_and_a_missing_program_are_told_apart() {
    let repo = one_commit();
    let ran = runs(&repo, shell("kill -9 $$"), &[("HEAD", true)]);
    assert_eq!((ran[0].ending, ran[0].signal), (Ending::Exited, Some(9)));
    let command = vec!["no-such-program".into()];
    let ran = runs(
        &repo,
        Recipe {
            command,
            ..Recipe::default()
        },
        &[("HEAD", true)],
    );
    assert_eq!(outputs(&ran), ["no-such-program: command not found"]);
    assert_eq!(ran[0].ending, Ending::NotStarted);
}

#[test]
fn a_number_is_read_whole_wherever_a_flood_is_cut() {
    let reader = crate::jobs::time_of_death::measure::NumberReader::new(r"(\d+)").unwrap();
    let mut capture = Capture::expecting(None, Some(reader));
    let flood = "\x1b[32m123456\x1b[0m\n".repeat(40_000);
    flood
        .as_bytes()
        .chunks(4099)
        .for_each(|part| capture.push(part));
    let amounts = capture.finish("/clone".as_ref()).amounts;
    assert_eq!(
        Vec::from_iter(amounts.iter().map(|it| it.value)),
        [123_456.0]
    );
}

#[test]
fn a_flood_keeps_its_head_and_tail_and_is_matched_throughout() {
    let mut capture = Capture::expecting(Some(expectation("^the needle$").unwrap()), None);
    capture.push(b"first\r\n");
    for round in 0..400 {
        capture.push("파묘 hay\n".repeat(500).as_bytes());
        if round == 200 {
            capture.push(b"the \x1b[31mneedle\x1b[0m\n");
        }
    }
    capture.push(format!("token ghp_{}\nlast\n", "a1B2".repeat(9)).as_bytes());
    let captured = capture.finish(Path::new("/nowhere"));
    let text = captured.text.as_str();
    assert!(text.starts_with("first\n파묘") && text.ends_with("token [REDACTED]\nlast\n"));
    assert!(text.len() < 25_000 && text.contains("left out") && !text.contains("needle"));
    assert_eq!((captured.expected, captured.text.hidden()), (Some(true), 1));
    assert!(captured.bytes > 2_000_000);
}

#[test]
fn no_part_of_a_secret_is_kept_wherever_colourful_output_is_cut() {
    let line = "\x1b[32mok\x1b[0m\n";
    for before in 1360..1370 {
        let (before, after) = (line.repeat(before), line.repeat(5000));
        let mut capture = Capture::default();
        capture.push(format!("{before}ghp_{}\n{after}", "a1B2".repeat(9)).as_bytes());
        let text = capture.finish(Path::new("/nowhere")).text;
        assert!(text.starts_with("ok\n") && !text.contains("a1B2"));
    }
}

proptest::proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn any_bytes_are_captured_within_bounds(
        piece in proptest::collection::vec(proptest::sample::select(&b"\x1b[m1\r\na\xed\x8c\x8c\xff"[..]), 0..12),
        times in 0..9000_usize,
    ) {
        let mut capture = Capture::default();
        capture.push(&piece.repeat(times));
        let text = capture.finish(Path::new("/nowhere")).text;
        proptest::prop_assert!(text.len() < 80_000 && !text.contains(['\x1b', '\r']));
    }
}
