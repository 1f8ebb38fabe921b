//! From the recipe to a command: which program, in what environment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Workspace;
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::text::{decode_file, has_byte_order_mark};
use crate::jobs::time_of_death::recipe::Script;
use crate::outside::git::REPOSITORY_VARIABLES;

/// For a script with no shebang. Of alternatives, the first that is installed runs it.
const INTERPRETERS: [(&str, &str); 19] = [
    ("sh", "sh"),
    ("bash", "bash"),
    ("zsh", "zsh"),
    ("fish", "fish"),
    ("py", "python3|python|py"),
    ("js mjs cjs", "node"),
    ("ts mts cts", "tsx|bun|deno run -A|node"),
    ("rb", "ruby"),
    ("pl", "perl"),
    ("php", "php"),
    ("lua", "lua"),
    ("ps1", "pwsh -File|powershell -File"),
    ("bat cmd", "cmd /C"),
    ("go", "go run"),
    ("java", "java"),
    ("r", "Rscript"),
    ("jl", "julia"),
    ("exs", "elixir"),
    ("tcl", "tclsh"),
];

/// Why a command cannot start, in words for its receipt.
type Obstacle = String;

/// Where in the scratch folder a script goes that need not be in the tree.
pub fn beside(script: &Script) -> String {
    let name = Path::new(&script.name).file_name().unwrap_or_default();
    format!(".check/{}", name.to_string_lossy())
}

pub fn is_script(path: &Path) -> bool {
    path.is_file()
        && (interpreters_by_extension(path).is_some()
            || start_of(path).is_some_and(|start| start.starts_with("#!")))
}

/// Few interpreters take UTF-16, a byte-order mark or CRLF, as Windows editors save them.
pub fn mend_script(path: &Path) -> Result<()> {
    let content = fs::read(path).cannot("read", path)?;
    let has_mark = has_byte_order_mark(&content);
    let needs_mending =
        has_mark || str::from_utf8(&content).is_ok_and(|text| text.contains("\r\n"));
    let is_for_windows = path
        .extension()
        .is_some_and(|it| it == "bat" || it == "cmd" || it == "ps1");
    match decode_file(&content).filter(|_| needs_mending && !is_for_windows) {
        Some(text) => platform::remove_tree(path)
            .and_then(|()| fs::write(path, text.replace("\r\n", "\n")))
            .cannot("write", path),
        None => Ok(()),
    }
}

pub fn check(workspace: &Workspace, folder: &Path) -> Result<Command, Obstacle> {
    let launcher = Launcher::new(workspace, folder)?;
    let recipe = &workspace.recipe;
    if let Some(script) = &recipe.script {
        return launcher.script(&match &script.path {
            Some(path) => workspace.clone.root().join(path),
            None => workspace.scratch.path().join(beside(script)),
        });
    }
    let Some((program, args)) = recipe.command.split_first() else {
        return Err("there is no check to run".to_owned());
    };
    let file = folder.join(program);
    let mut command = if program.contains(['/', '\\']) && is_script(&file) {
        // It need not be executable, which it often is not in an old revision.
        launcher.script(&file)?
    } else if let Some(found) = launcher.find(program) {
        launcher.prepare(Command::new(found))
    } else if is_script(&file) {
        launcher.script(&file)?
    } else if args.is_empty() && program.contains(char::is_whitespace) {
        launcher.prepare(platform::shell_command(program))
    } else if program.contains(['/', '\\']) {
        return Err(format!("{program}: no such file"));
    } else {
        return Err(format!("{program}: command not found"));
    };
    command.args(args);
    Ok(command)
}

pub fn setup(workspace: &Workspace, line: &str, folder: &Path) -> Result<Command, Obstacle> {
    Ok(Launcher::new(workspace, folder)?.prepare(platform::shell_command(line)))
}

struct Launcher<'a> {
    workspace: &'a Workspace<'a>,
    folder: &'a Path,
    search_path: Option<OsString>,
}

impl<'a> Launcher<'a> {
    fn new(workspace: &'a Workspace, folder: &'a Path) -> Result<Self, Obstacle> {
        if !folder.is_dir() {
            let folder = &workspace.recipe.folder;
            return Err(format!("this revision has no folder '{folder}'"));
        }
        let mut launcher = Self {
            workspace,
            folder,
            search_path: None,
        };
        // An activated environment in the work tree gives way to the clone's copy of it.
        let entries = workspace.context.env.var_os("PATH").into_iter();
        let entries = entries.flat_map(std::env::split_paths);
        let entries = entries.flat_map(|entry| [launcher.in_clone(&entry), Some(entry)]);
        let search_path = std::env::join_paths(entries.flatten()).ok();
        launcher.search_path = search_path.filter(|path| !path.is_empty());
        Ok(launcher)
    }

    /// The clone's counterpart of a path in the work tree.
    fn in_clone(&self, path: &Path) -> Option<PathBuf> {
        let inside = path.strip_prefix(self.workspace.source.work_tree()?).ok()?;
        Some(self.workspace.clone.root().join(inside))
    }

    fn find(&self, program: &str) -> Option<PathBuf> {
        if program.contains(['/', '\\']) {
            // On Windows, `node_modules/.bin/jest` means `jest.cmd`.
            let file = self.folder.join(program);
            return which::which(&file).ok().or(file.is_file().then_some(file));
        }
        platform::find_program(program, self.search_path.as_deref())
    }

    fn prepare(&self, mut command: Command) -> Command {
        let env = &self.workspace.context.env;
        command.env_clear().envs(env.vars());
        // A build folder shared with the user's own builds would be neither clean nor ours.
        for name in REPOSITORY_VARIABLES.iter().chain(&["CARGO_TARGET_DIR"]) {
            command.env_remove(name);
        }
        command.envs(self.search_path.iter().map(|path| ("PATH", path)));
        let environment = env.var_os("VIRTUAL_ENV").map(Path::new);
        let copy = environment.and_then(|path| self.in_clone(path));
        command.envs(copy.map(|path| ("VIRTUAL_ENV", path)));
        let folder = super::tidy(self.folder);
        command.current_dir(&folder).env("PWD", &folder);
        command
    }

    /// By its shebang, else its extension; else a program runs itself and text goes to the shell.
    fn script(&self, path: &Path) -> Result<Command, Obstacle> {
        let start = start_of(path);
        let shebang = (start.as_deref()).and_then(|text| text.lines().next()?.strip_prefix("#!"));
        let choices = match (shebang, interpreters_by_extension(path)) {
            (Some(line), _) => vec![line.to_owned()],
            (None, Some(choices)) => choices.split('|').map(str::to_owned).collect(),
            (None, None) if start.is_none() => return Ok(self.prepare(Command::new(path))),
            (None, None) => vec!["sh".to_owned()],
        };
        let wanted = choices.first().map_or("", |choice| choice.trim());
        let mut command = choices
            .iter()
            .find_map(|choice| self.interpreter(choice))
            .ok_or_else(|| format!("{wanted}: command not found"))?;
        command.arg(path);
        Ok(command)
    }

    fn interpreter(&self, line: &str) -> Option<Command> {
        let mut words = shell_words::split(line).ok()?.into_iter().peekable();
        let mut program = words.next()?;
        // Doing `env`'s work here names the missing interpreter, and also works on Windows.
        if program.ends_with("/env") {
            words.next_if(|word| word == "-S");
            let is_program = |word: &String| !word.starts_with('-') && !word.contains('=');
            program = words.next_if(is_program).unwrap_or(program);
        }
        let by_name = || self.find(program.rsplit('/').next()?);
        let mut command = self.prepare(Command::new(self.find(&program).or_else(by_name)?));
        command.args(words);
        Some(command)
    }
}

fn interpreters_by_extension(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?.to_lowercase();
    let mut known = INTERPRETERS.iter();
    let found = known.find(|(extensions, _)| extensions.split(' ').any(|e| e == extension));
    found.map(|(_, interpreters)| *interpreters)
}

/// `None` for a binary file. Empty if it cannot be read, which whatever runs it will then report.
fn start_of(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    read.ok();
    decode_file(&start).map(String::from)
}
