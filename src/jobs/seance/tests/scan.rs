use super::*;
use crate::jobs::seance::report::{GraveStatus, Owner, Risk, SignKind, WhyAbandoned};
use crate::jobs::seance::watchdog;

fn names(graveyard: &Graveyard) -> Vec<&str> {
    let mut names: Vec<_> = graveyard
        .repos
        .iter()
        .map(|stone| stone.name.as_str())
        .collect();
    names.sort_unstable();
    names
}

#[test]
fn fourteen_silent_days_make_a_tombstone_and_thirteen_do_not() {
    let sandbox = Sandbox::new();
    let dead = stone(&project(&sandbox, "dead", "2024-05-16"));
    assert_eq!(
        (dead.status, dead.silent_days),
        (GraveStatus::Dead, Some(14))
    );
    assert_eq!(dead.born.unwrap().day(), "2024-05-16");
    assert_eq!(dead.died.unwrap().minute(), "2024-05-18 12:00 +0000");
    assert_eq!(dead.last_words.unwrap(), "Add the routes");

    let alive = stone(&project(&sandbox, "alive", "2024-05-17"));
    assert_eq!(
        (alive.status, alive.died, alive.cause),
        (GraveStatus::Alive, None, None)
    );
    let impatient = scan(&sandbox.with_var("SEANCE_DEAD_AFTER_DAYS", "13"));
    assert!(
        impatient
            .repos
            .iter()
            .all(|stone| stone.status == GraveStatus::Dead)
    );
}

#[test]
fn a_recent_edit_stash_or_side_branch_is_life_but_litter_and_a_fetch_are_not() {
    let repo = pushed(&Sandbox::new());
    let origin = TestRepo::at(&repo.sandbox, repo.sandbox.path("origin"));
    origin.on("2024-05-31T00:00:00Z").commit("Go on without it");
    repo.git(&["fetch", "-q"]);
    write_at(&repo, ".DS_Store", "", "2024-05-31T00:00:00Z");
    assert_eq!(stone(&repo).status, GraveStatus::Dead);

    let sign = || {
        let stone = stone(&repo);
        assert_eq!(stone.status, GraveStatus::Alive);
        stone.last_sign.unwrap().kind
    };
    write_at(
        &repo,
        "src/web.py",
        "routes = [1]\n",
        "2024-05-25T00:00:00Z",
    );
    assert_eq!(sign(), SignKind::Edit);
    repo.on("2024-05-26T00:00:00Z").git(&["stash", "-q"]);
    assert_eq!(sign(), SignKind::Stash);
    repo.git(&["checkout", "-qb", "side"]);
    repo.on("2024-05-27T00:00:00Z").commit("Aside");
    repo.git(&["checkout", "-q", "main"]);
    assert_eq!(sign(), SignKind::Commit);
}

#[test]
fn a_wrong_clock_gives_neither_a_birth_in_1970_nor_eternal_life() {
    let repo = Sandbox::new().repo("clock");
    repo.on("1973-04-01T00:00:00Z");
    repo.git(&[
        "commit",
        "-q",
        "--allow-empty",
        "-m",
        "Epoch",
        "--date=@1 +0000",
    ]);
    repo.on("2020-01-01T00:00:00Z").commit("Right");
    repo.on("2090-01-01T00:00:00Z").commit("Future");
    let stone = stone(&repo);
    assert_eq!(
        [stone.born, stone.died].map(|date| date.unwrap().day()),
        ["1973-04-01", "2020-01-01"]
    );
    assert_eq!(stone.last_words.unwrap(), "Future");
}

#[test]
fn a_repository_without_a_commit_is_stillborn() {
    let repo = Sandbox::new().repo("empty");
    let stone = stone(&repo);
    assert_eq!(
        (stone.status, stone.cause, stone.born),
        (GraveStatus::Stillborn, Some(WhyAbandoned::Stillborn), None)
    );
    assert!(record_of(&repo).omens.is_empty());
}

#[test]
fn the_successor_is_the_same_authors_next_project_within_two_weeks() {
    let sandbox = Sandbox::new();
    let old = project(&sandbox, "old", "2020-01-01");
    project(&sandbox, "earlier", "2020-01-02");
    project(&sandbox, "much-later", "2020-03-01");
    let strangers = sandbox.repo("strangers");
    as_a_stranger(&strangers);
    strangers.on("2020-01-04T12:00:00Z").commit("Begin");
    assert_eq!(stone(&old).survived_by, None);

    project(&sandbox, "second", "2020-01-12");
    project(&sandbox, "first", "2020-01-08");
    for stone in [stone(&old), record_of(&old).grave] {
        assert_eq!(stone.survived_by.unwrap(), "first");
        assert_eq!(
            stone.cause_evidence,
            ["its author began first 5 days after its last commit"]
        );
        assert_eq!(stone.cause, Some(WhyAbandoned::ReplacedByANewerIdea));
    }
}

#[test]
fn a_patch_does_not_make_somebody_elses_clone_the_users_own() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.repo("upstream");
    as_a_stranger(&upstream);
    upstream.commit("Begin");
    upstream.commit("Go on");
    let clone = upstream.clone_as("clone", &[]);
    clone.commit("My patch");
    assert_eq!(stone(&clone).owner, Owner::Other);
    // With no remote it is nobody's clone.
    assert_eq!(stone(&upstream).owner, Owner::You);
    clone.git(&[
        "config",
        "--global",
        "seance.alias",
        "STRANGER@example.invalid",
    ]);
    assert_eq!(stone(&clone).owner, Owner::You);
}

#[test]
fn worktrees_and_submodules_go_with_their_repository() {
    let sandbox = Sandbox::new();
    let (library, repo) = (
        project(&sandbox, "library", "2020-01-01"),
        project(&sandbox, "z", "2020-01-01"),
    );
    repo.git(&[
        "submodule",
        "add",
        "-q",
        library.path.to_str().unwrap(),
        "part",
    ]);
    repo.git(&["worktree", "add", "-q", "../elsewhere/a-tree"]);
    assert_eq!(names(&scan(&sandbox)), ["library", "z"]);
    assert_eq!(
        stone(&repo).worktrees,
        [sandbox.path("elsewhere/a-tree").to_str().unwrap()]
    );

    let alone = graveyard(
        &repo.context(),
        &GraveyardRequest::new([sandbox.path("elsewhere")]),
        &mut |_| {},
    )
    .unwrap();
    assert_eq!(names(&alone), ["a-tree"]);
}

#[test]
fn the_scan_goes_to_any_depth_but_not_into_dependencies() {
    let sandbox = Sandbox::new();
    let deep = format!("{}deep", "a/".repeat(30));
    for path in [
        &deep,
        "app",
        "app/inner",
        "app/node_modules/x",
        "app/build/y",
        "build/z",
        "vendor",
        "x/.venv/v",
    ] {
        sandbox.repo(path);
    }
    let twice = [
        sandbox.root().to_owned(),
        sandbox.path("app"),
        sandbox.path("a/a"),
    ];
    let found = graveyard(
        &sandbox.context(sandbox.root()).0,
        &GraveyardRequest::new(twice),
        &mut |_| {},
    )
    .unwrap();
    assert_eq!(names(&found), ["app", "deep", "inner", "vendor", "z"]);
}

#[cfg(unix)]
#[test]
fn symlinks_are_not_followed() {
    let (sandbox, outside) = (Sandbox::new(), Sandbox::new().repo("outside"));
    std::os::unix::fs::symlink(&outside.path, sandbox.path("link")).unwrap();
    std::os::unix::fs::symlink(sandbox.root(), sandbox.path("loop")).unwrap();
    sandbox.repo("real");
    assert_eq!(names(&scan(&sandbox)), ["real"]);
}

#[test]
fn a_damaged_repository_is_listed_with_its_reason_and_the_scan_goes_on() {
    let sandbox = Sandbox::new();
    project(&sandbox, "sound", "2020-01-01");
    sandbox.write("no-head/.git/config", "");
    sandbox.write(
        "orphaned-worktree/.git",
        "gitdir: ../gone/.git/worktrees/x\n",
    );
    project(&sandbox, "empty-ref", "2020-01-01").write(".git/refs/heads/main", "");
    project(&sandbox, "lost-commit", "2020-01-01").write(".git/refs/heads/main", "1".repeat(40));
    project(&sandbox, "bad-config", "2020-01-01").write(".git/config", "[core\n");
    let found = scan(&sandbox);
    assert_eq!(
        (found.repos.len(), found.repos[0].status),
        (6, GraveStatus::Dead)
    );
    for stone in &found.repos[1..] {
        assert_eq!(
            (stone.status, stone.risk),
            (GraveStatus::Unreadable, Risk::Unknown),
            "{}",
            stone.name
        );
        assert!(stone.reason.is_some(), "{}", stone.name);
    }
}

#[test]
fn jobs_that_never_end_are_given_up_and_the_rest_are_done() {
    let sandbox = Sandbox::new();
    let jobs = (0..20).collect();
    let work = |&job: &usize| {
        if job < 8 {
            std::thread::sleep(Duration::MAX);
        }
        job
    };
    let results = watchdog::run(
        &sandbox.context(sandbox.root()).0,
        jobs,
        Duration::from_secs(2),
        work,
        |_| {},
    );
    let expected: Vec<_> = (0..20).map(|job| (job >= 8).then_some(job)).collect();
    assert_eq!(results.unwrap(), expected);
}

#[test]
fn the_graveyard_and_the_record_name_the_same_cause() {
    let repo = project(&Sandbox::new(), "plans", "2020-01-01");
    repo.write("README.md", "- [ ] one more thing\n".repeat(6))
        .commit("List the plans");
    for stone in [stone(&repo), record_of(&repo).grave] {
        assert_eq!(stone.cause, Some(WhyAbandoned::SwallowedByScope));
    }
}

#[test]
fn a_long_history_has_its_true_birth_and_count_despite_an_older_unrelated_tag() {
    let repo = Sandbox::new().repo("long");
    let commit = |branch: &str, day: i64| {
        format!(
            "commit {branch}\ncommitter A <a> {} +0000\ndata 1\nx\n",
            1_000_000_000 + day * 86_400
        )
    };
    let stream: String = (0..3600)
        .map(|day| commit("refs/heads/main", day))
        .collect();
    let import = |stream: &str| {
        let file = File::open(repo.sandbox.write("stream", stream)).unwrap();
        let mut git = repo.sandbox.command("git", &repo.path);
        assert!(
            git.args(["fast-import", "--quiet"])
                .stdin(file)
                .status()
                .unwrap()
                .success()
        );
    };
    import(&stream);
    repo.git(&["tag", "v0.1", "main~3590"]);
    assert_eq!(stone(&repo).born.unwrap().day(), "2001-09-09");

    import(&commit("refs/tags/unrelated", -400));
    let record = record_of(&repo);
    assert_eq!(
        (record.grave.born.unwrap().day(), record.counts.commits),
        ("2001-09-09".to_owned(), 3600)
    );
}

#[test]
fn each_tombstone_is_announced_redacted_as_soon_as_it_is_read() {
    use crate::jobs::seance::GraveyardEvent;
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    project(&sandbox, "one", "2020-01-01").commit(&format!("wip: try {token}"));
    project(&sandbox, "two", "2021-01-01");
    let (context, request) = (
        sandbox.context(sandbox.root()).0,
        GraveyardRequest::default(),
    );
    let mut early = Vec::new();
    let mut hear = |GraveyardEvent::Tombstone(it): GraveyardEvent| early.push(it.clone());
    let whole = graveyard(&context, &request, &mut hear).unwrap();
    early.sort_by(|a, b| b.name.cmp(&a.name));
    assert_eq!(serde_json::json!(early), serde_json::json!(whole.repos));
    assert_eq!(early[1].last_words.as_deref(), Some("wip: try [REDACTED]"));
    assert_eq!(whole.secrets_hidden, 1);
}
