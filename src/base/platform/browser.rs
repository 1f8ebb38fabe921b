//! Opening an address in the user's browser.

use std::ffi::OsStr;
use std::io;
use std::process::{Command, Stdio};

/// Waits for the opener, which may be the browser itself. `browser` overrides the system's choice.
pub fn open_in_browser<'a>(
    url: &str,
    browser: Option<&str>,
    vars: impl Iterator<Item = (&'a OsStr, &'a OsStr)>,
) -> io::Result<()> {
    let (program, arguments): (&str, &[&str]) = match browser {
        Some(program) => (program, &[]),
        None if cfg!(target_os = "macos") => ("open", &[]),
        None if cfg!(windows) => ("rundll32", &["url.dll,FileProtocolHandler"]),
        None => ("xdg-open", &[]),
    };
    let mut opener = Command::new(program);
    opener.args(arguments).arg(url).env_clear().envs(vars);
    opener
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Ctrl-C is for the server, and must not close a browser that it happened to start.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut opener, 0);
    if opener.status()?.success() {
        return Ok(());
    }
    Err(io::Error::other(format!("'{program}' failed")))
}
