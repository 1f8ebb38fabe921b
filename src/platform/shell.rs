//! Running a command line that the user wrote.

use std::process::Command;

pub fn shell_command(line: &str) -> Command {
    let (shell, flag) = if cfg!(windows) {
        ("cmd", "/C")
    } else {
        ("/bin/sh", "-c")
    };
    let mut command = Command::new(shell);
    command.args([flag, line]);
    command
}
