//! Standard input, when it is shared with a command that runs beside us.

use std::io;

use super::ProcessTree;

pub use system::{TerminalLoan, read_line_unless};

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io::Read;
    use std::mem::zeroed;
    use std::os::fd::AsFd;

    use libc::STDIN_FILENO as INPUT;

    use super::*;

    const POLL_MS: i32 = 50;

    /// A line with its line break, so that the end of input is empty. `None` if `give_up` said so.
    pub fn read_line_unless(give_up: &mut dyn FnMut() -> bool) -> io::Result<Option<String>> {
        // Unbuffered, or the wait could not see a second line that came with the first.
        let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let (mut line, mut byte) = (Vec::new(), [0]);
        while !line.ends_with(b"\n") {
            let mut waiting = libc::pollfd {
                fd: INPUT,
                events: libc::POLLIN,
                revents: 0,
            };
            // SAFETY: it is given one valid `pollfd`.
            if unsafe { libc::poll(&raw mut waiting, 1, POLL_MS) } > 0 {
                match input.read(&mut byte)? {
                    0 => break,
                    _ => line.extend(byte),
                }
            } else if give_up() {
                return Ok(None);
            }
        }
        Ok(Some(String::from_utf8_lossy(&line).into_owned()))
    }

    /// A command is in the terminal's foreground until this is dropped, which also restores the
    /// terminal's modes.
    pub struct TerminalLoan(libc::termios);

    impl TerminalLoan {
        pub fn to(tree: &ProcessTree) -> io::Result<Self> {
            // SAFETY: `termios` is plain data, and the calls only read and write their arguments.
            unsafe {
                let mut modes = zeroed();
                if libc::tcgetattr(INPUT, &raw mut modes) != 0
                    || libc::tcsetpgrp(INPUT, tree.group()) != 0
                {
                    return Err(io::Error::last_os_error());
                }
                libc::killpg(tree.group(), libc::SIGCONT);
                Ok(Self(modes))
            }
        }
    }

    impl Drop for TerminalLoan {
        fn drop(&mut self) {
            // SAFETY: as above. From the background, only a thread that blocks SIGTTOU may do this.
            unsafe {
                let (mut blocked, mut before) = (zeroed(), zeroed());
                libc::sigemptyset(&raw mut blocked);
                libc::sigaddset(&raw mut blocked, libc::SIGTTOU);
                libc::pthread_sigmask(libc::SIG_BLOCK, &raw const blocked, &raw mut before);
                libc::tcsetpgrp(INPUT, libc::getpgrp());
                libc::tcsetattr(INPUT, libc::TCSADRAIN, &raw const self.0);
                libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut());
            }
        }
    }
}

/// A console has no foreground to lend, and its reads cannot be given up.
#[cfg(windows)]
mod system {
    use super::*;

    pub fn read_line_unless(_: &mut dyn FnMut() -> bool) -> io::Result<Option<String>> {
        let mut line = String::new();
        io::stdin().read_line(&mut line).map(|_| Some(line))
    }

    pub struct TerminalLoan;

    impl TerminalLoan {
        pub fn to(_: &ProcessTree) -> io::Result<Self> {
            Ok(Self)
        }
    }
}
