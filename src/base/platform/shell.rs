//! Running a command line that the user wrote.

use std::process::Command;

#[cfg(unix)]
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// cmd does not read the `\"` that `arg` makes of a quote. With `/S` it drops the outer pair of
/// quotes and leaves the line as it was typed.
#[cfg(windows)]
pub fn shell_command(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.args(["/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

/// The same as a check's words. On Windows, a check of one word with spaces goes to cmd.
pub fn shell_words_for(line: &str) -> Vec<String> {
    let shell: &[&str] = if cfg!(windows) { &[] } else { &["sh", "-c"] };
    shell.iter().chain([&line]).map(|&it| it.into()).collect()
}
