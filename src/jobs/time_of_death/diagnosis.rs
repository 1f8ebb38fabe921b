//! Why the two ends do not differ as the user expects, and which flag would help.

use std::fs;
use std::path::{Path, PathBuf};

use super::advice;
use super::case::{Case, End, Notice};
use super::measure::suggest;
use super::receipt::{Ending, Receipt, WhyUntestable};
use super::search::{Outcome, WhyInconclusive};
use super::search_state::SearchState;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::outside::git::Repo;

pub const SETUP_IS_NO_BUILD: &str =
    "--setup runs again only when a manifest changes, so a build step belongs in the check itself";

const MISSING_MODULE: [&str; 7] = [
    "cannot find module",
    "cannot find package",
    "no module named",
    "module_not_found",
    "cannot load such file",
    "could not find gem",
    "failed opening required",
];
const MISSING_FILE: [&str; 6] = [
    "no such file",
    "can't open",
    "cannot open",
    "not found",
    "cannot find module",
    "could not find",
];

/// Warnings and hints. The verdict's own sentence says what the ends did.
pub fn of_the_ends(
    context: &Context,
    repo: &Repo,
    case: &Case,
    search_state: &SearchState,
) -> Result<Vec<Notice>> {
    let header = &case.header;
    let fault = search_state.search.ends_fault();
    let mut notices = Vec::new();
    for end in [&header.good, &header.bad] {
        let last = case.runs_of(end.commit).next_back();
        let is_at_fault = |run: &&Receipt| match fault {
            Some(WhyInconclusive::UntestableEnd) => run.outcome == Outcome::Untestable,
            _ => run.outcome == Outcome::Bad && end == &header.good,
        };
        if let Some(run) = last.filter(is_at_fault) {
            notices.extend(of_a_run(repo, case, end, run)?);
        }
    }
    if fault == Some(WhyInconclusive::BothPass) {
        let [good, bad] = [&header.good, &header.bad].map(|end| case.runs_of(end.commit).next());
        let hint = good
            .zip(bad)
            .and_then(|(good, bad)| suggest(&good.execution, &bad.execution));
        notices.extend(hint.map(Notice::hint));
    }
    if fault != Some(WhyInconclusive::UntestableEnd) && notices.is_empty() {
        notices.extend(tests_the_work_tree(context, repo, case));
    }
    if notices.is_empty() {
        notices.extend(
            usual_causes(repo, case, fault)?
                .into_iter()
                .map(Notice::hint),
        );
    }
    let mut distinct = Vec::new();
    for notice in notices {
        if !distinct.contains(&notice) {
            distinct.push(notice);
        }
    }
    Ok(distinct)
}

/// With no GOOD, a check that passes at BAD leaves nothing to look back from.
pub fn of_a_pass_at_bad(case: &Case) -> Vec<Notice> {
    let has_tried_the_work_tree = case.receipts.iter().any(|run| run.altered.is_some());
    let hints = [
        Some("the check must exit with a status other than 0 when it sees the fault"),
        has_tried_the_work_tree.then_some("it does not fail with the uncommitted changes either"),
        Some("to find where a number changed, pass --measure time, memory or REGEX"),
    ];
    hints.into_iter().flatten().map(Notice::hint).collect()
}

/// A "fix" may be no more than the commit that added the check or something that it needs.
pub fn of_what_was_fixed(repo: &Repo, case: &Case) -> Result<Vec<Notice>> {
    let end = &case.header.good;
    let failure = case.last_run(end.commit, Outcome::Bad);
    let failure = failure.filter(|run| run.execution.ending == Ending::Exited);
    failure.map_or(Ok(Vec::new()), |run| of_a_run(repo, case, end, run))
}

fn of_a_run(repo: &Repo, case: &Case, end: &End, run: &Receipt) -> Result<Vec<Notice>> {
    let hint = |text: &str| Ok(vec![Notice::hint(text)]);
    match run.reason {
        Some(WhyUntestable::Skipped) => {
            return hint("exit status 125 means untestable; name an end where the check can run");
        }
        Some(WhyUntestable::TimedOut) => return hint("allow each check longer with --timeout"),
        Some(WhyUntestable::SetupFailed) => {
            return hint("--setup runs in a fresh clone of each revision; try it in one");
        }
        Some(WhyUntestable::Unexpected) => return hint("loosen --expect, or leave it out"),
        Some(WhyUntestable::NoNumber) => {
            return hint(
                r"put the number in the pattern's first group, as in --measure 'size: (\d+)'",
            );
        }
        Some(WhyUntestable::SeveralNumbers) => {
            return hint("add the words around the one that you mean to the pattern of --measure");
        }
        _ if run.execution.ending == Ending::TimedOut => {
            return hint("allow each check longer with --timeout");
        }
        _ => {}
    }
    let output = run.execution.output.to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    if says(&MISSING_FILE)
        && let Some(path) = missing_file(repo, case, end, &run.execution.output)?
    {
        let quoted = shell_words::quote(&path);
        let warning = format!(
            "the check needs '{path}', which '{}' does not have",
            end.name
        );
        let hint = format!(
            "--carry {quoted} brings today's into every revision; for a script, so does --check {quoted}"
        );
        return Ok(vec![Notice::warning(warning), Notice::hint(hint)]);
    }
    let setup = format!(
        "--setup '{}'",
        advice::installer(repo, &case.header)?.unwrap_or("COMMAND")
    );
    let (warning, hint) = if run.execution.exit_code == Some(127) || says(&["command not found"]) {
        let hint = match installed_program(repo, case) {
            Some(path) => format!("the project has it, so name it as '{path}'"),
            None => {
                format!("check its spelling and PATH; if the project installs it, pass {setup}")
            }
        };
        ("the check's command was not found", hint)
    } else if says(&MISSING_MODULE) {
        let hint = format!(
            "{setup} installs each revision's own dependencies; --carry PATH brings in a file of today's"
        );
        ("a dependency of the check is missing in the clone", hint)
    } else if says(&["no such file", "missing script", "no rule to make"]) {
        let hint = "--check SCRIPT or --carry PATH brings today's files into every revision";
        (
            "something that the check needs is missing in the clone",
            hint.to_owned(),
        )
    } else if run.reason == Some(WhyUntestable::Failed) {
        return hint("to measure it all the same, end the command with '|| true' in a shell");
    } else {
        return Ok(Vec::new());
    };
    Ok(vec![Notice::warning(warning), Notice::hint(hint)])
}

/// The check's program, in a dependency folder that is not on PATH.
fn installed_program(repo: &Repo, case: &Case) -> Option<String> {
    let recipe = &case.header.recipe;
    let program = recipe.command.first()?;
    let folders = recipe.dependencies.iter();
    let mut paths =
        folders.flat_map(|folder| ["bin", ".bin"].map(|bin| format!("{folder}/{bin}/{program}")));
    paths.find(|path| repo.root().join(path).is_file())
}

/// A file that the output complains of, which the work tree has and this end lacks.
fn missing_file(repo: &Repo, case: &Case, end: &End, output: &str) -> Result<Option<String>> {
    let recipe = &case.header.recipe;
    let complaints = output.lines().filter(|line| {
        let line = line.to_lowercase();
        MISSING_FILE.iter().any(|sign| line.contains(sign))
    });
    let is_mark = |c: char| c.is_whitespace() || "'\"`:,()".contains(c);
    for word in complaints.flat_map(|line| line.split(is_mark)).take(200) {
        let path = match word.strip_prefix("<clone>/") {
            Some(path) => PathBuf::from(path),
            None => Path::new(&recipe.folder).join(word),
        };
        let path = super::workspace::tidy(&path);
        let is_there = path.is_relative() && path.file_name().is_some() && !word.is_empty();
        if is_there && repo.root().join(&path).exists() && !recipe.carries(&path) {
            let path = platform::path_to_git(&path);
            if repo.entry_at(end.commit, &path)?.is_none() {
                return Ok(Some(path.to_string()));
            }
        }
    }
    Ok(None)
}

/// A check that reaches the user's own files gives the same result at every commit.
fn tests_the_work_tree(context: &Context, repo: &Repo, case: &Case) -> Vec<Notice> {
    let Some(work_tree) = repo.work_tree() else {
        return Vec::new();
    };
    let top = work_tree.to_string_lossy();
    let names_it = |text: &str| {
        let mut rests = text.split(&*top).skip(1);
        rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c)))
    };
    let recipe = &case.header.recipe;
    let variables = [
        "PYTHONPATH",
        "NODE_PATH",
        "RUBYLIB",
        "PERL5LIB",
        "CLASSPATH",
    ];
    let variable = variables
        .into_iter()
        .find(|name| context.env.var(name).is_some_and(names_it));
    let script = recipe
        .script
        .as_ref()
        .map(|script| script.snapshot(&case.snapshots()));
    let named = recipe
        .command
        .iter()
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let carried = recipe
        .carried
        .iter()
        .map(|carried| carried.snapshot(&case.snapshots()));
    let mut scripts = named
        .chain(carried)
        .chain(script)
        .filter(|path| super::workspace::is_script(path));
    let relative = "use paths relative to the current folder, which is the clone";

    let (sign, remedy) = if let Some(name) = variable {
        (
            format!("{name} points there"),
            format!("make {name} relative, as in '-- env {name}=. COMMAND'"),
        )
    } else if recipe.command.iter().any(|word| names_it(word)) {
        ("the command names it".to_owned(), relative.to_owned())
    } else if scripts.any(|path| fs::read_to_string(path).is_ok_and(|text| names_it(&text))) {
        ("the script names it".to_owned(), relative.to_owned())
    } else if let Some(file) = editable_install(context, case, work_tree, names_it) {
        let sources = if work_tree.join("src").is_dir() {
            "src"
        } else {
            "."
        };
        let remedy = format!(
            "put the clone first with '-- env PYTHONPATH={sources} COMMAND', or give it an environment of its own with --setup"
        );
        (
            format!("it is installed in editable mode by '{}'", file.display()),
            remedy,
        )
    } else if case
        .receipts
        .iter()
        .any(|run| names_it(&run.execution.output))
    {
        let remedy = format!("{relative}, or install into the clone with --setup");
        ("its output names files there".to_owned(), remedy)
    } else {
        return Vec::new();
    };
    let warning = format!("the check seems to test your working tree and not the clone: {sign}");
    vec![Notice::warning(warning), Notice::hint(remedy)]
}

/// The file by which some Python within reach imports the work tree.
fn editable_install(
    context: &Context,
    case: &Case,
    work_tree: &Path,
    names_it: impl Fn(&str) -> bool,
) -> Option<PathBuf> {
    let (env, recipe) = (&context.env, &case.header.recipe);
    let program = recipe.command.first().map_or("python3", String::as_str);
    let programs = [program, "python3", "python"]
        .into_iter()
        .filter_map(|name| {
            let named = Some(PathBuf::from(name)).filter(|path| path.is_absolute());
            named.or_else(|| platform::find_program(name, env.var_os("PATH")))
        });
    let prefixes = programs.filter_map(|path| Some(path.parent()?.parent()?.to_owned()));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| env.var_os(name).map(PathBuf::from));
    let user = env.home().map(|home| home.join(".local"));
    let is_copied = |prefix: &PathBuf| {
        recipe
            .dependencies
            .iter()
            .any(|d| work_tree.join(d) == *prefix)
    };
    let children = |folder: PathBuf| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|e| e.path())
    };
    prefixes
        .chain(active.into_iter().flatten())
        .chain(user)
        .filter(|prefix| !is_copied(prefix))
        .flat_map(|prefix| children(prefix.join("lib")).chain([prefix.join("Lib")]))
        .flat_map(|library| children(library.join("site-packages")))
        .filter(|file| super::workspace::is_editable_link(file))
        .find(|file| fs::read_to_string(file).is_ok_and(|text| names_it(&text)))
}

fn usual_causes(repo: &Repo, case: &Case, fault: Option<WhyInconclusive>) -> Result<Vec<String>> {
    let header = &case.header;
    let mut hints = Vec::new();
    if fault == Some(WhyInconclusive::BothPass) {
        hints.push(
            "the check must exit with a status other than 0 when it sees the fault".to_owned(),
        );
        hints.push(
            "only committed files are tested: --check SCRIPT or --carry PATH brings in a new test"
                .to_owned(),
        );
        hints.push("for a failure that is very rare, raise --repeat".to_owned());
    } else if fault == Some(WhyInconclusive::BothFail) {
        hints.push(match header.finds_good {
            true if repo.is_shallow() => "this clone is shallow; 'git fetch --unshallow' gets the rest".to_owned(),
            true => "if older commits fail for another reason, narrow the check to one test".to_owned(),
            false => format!(
                "if the fault is already in '{}', name an older GOOD; if that is another failure, narrow the check to one test",
                header.good.name
            ),
        });
        hints.push("the clone holds only tracked files and dependencies: build in the check, and --carry PATH what else it needs".to_owned());
        hints.extend(advice::setup_hint(repo, header)?.map(|notice| notice.text));
    }
    if header.recipe.setup.is_some() {
        hints.push(SETUP_IS_NO_BUILD.to_owned());
    }
    Ok(hints)
}
