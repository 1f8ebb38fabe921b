//! A process that can be ended together with everything that it started.

use std::io;
use std::process::{Command, ExitStatus};

pub use system::{ProcessTree, Watchdog, signal_of};

#[cfg(unix)]
mod system {
    use std::fs;
    use std::io::Write;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Stdio};

    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    use super::*;

    pub struct ProcessTree {
        child: Child,
        /// Descendants seen when it was asked to stop, some of which may have left the group.
        strays: Vec<Pid>,
    }

    impl ProcessTree {
        pub fn spawn(mut command: Command) -> io::Result<Self> {
            let child = command.process_group(0).spawn()?;
            let strays = Vec::new();
            Ok(Self { child, strays })
        }

        /// How the first process ended, if it has.
        pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
            self.child.try_wait()
        }

        /// Gives the processes a chance to clean up. Dropping the tree then kills them.
        pub fn ask_to_stop(&mut self) {
            self.strays = descendants(Pid::from_child(&self.child));
            self.signal(Signal::TERM);
        }

        fn signal(&self, signal: Signal) {
            // Failure means that they have gone already.
            kill_process_group(Pid::from_child(&self.child), signal).ok();
            for &stray in &self.strays {
                kill_process(stray, signal).ok();
            }
        }
    }

    impl Drop for ProcessTree {
        fn drop(&mut self) {
            self.signal(Signal::KILL);
            self.child.wait().ok();
        }
    }

    /// Only Linux lists them; elsewhere the process group is all there is.
    fn descendants(root: Pid) -> Vec<Pid> {
        let (mut found, mut unvisited) = (Vec::new(), vec![root]);
        while let Some(pid) = unvisited.pop() {
            let threads = fs::read_dir(format!("/proc/{}/task", pid.as_raw_nonzero()));
            for thread in threads.into_iter().flatten().flatten() {
                let listing = fs::read_to_string(thread.path().join("children"));
                for child in listing.unwrap_or_default().split_whitespace() {
                    let child = child.parse().ok().and_then(Pid::from_raw);
                    found.extend(child);
                    unvisited.extend(child);
                }
            }
        }
        found
    }

    /// A shell that outlives a `kill -9` of this process, and then ends the tree it was told of.
    pub struct Watchdog(Child);

    impl Watchdog {
        pub fn start() -> io::Result<Self> {
            const SCRIPT: &str =
                r#"g=; while read -r l; do g=$l; done; [ -z "$g" ] || kill -s KILL -- "-$g""#;
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", SCRIPT]).env_clear().current_dir("/");
            shell.stdin(Stdio::piped()).stdout(Stdio::null());
            let shell = shell.stderr(Stdio::null()).process_group(0);
            shell.spawn().map(Self)
        }

        pub fn watch(&mut self, tree: Option<&ProcessTree>) {
            let group = tree.map(|tree| tree.child.id().to_string());
            if let Some(input) = &mut self.0.stdin {
                // It is only a second line of defence, so the check goes on without it.
                let line = format!("{}\n", group.unwrap_or_default());
                input.write_all(line.as_bytes()).ok();
            }
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            self.0.kill().and_then(|()| self.0.wait()).ok();
        }
    }

    pub fn signal_of(status: ExitStatus) -> Option<i32> {
        status.signal()
    }
}

#[cfg(windows)]
mod system {
    use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};

    use super::*;

    pub struct ProcessTree(Box<dyn ChildWrapper>);

    impl ProcessTree {
        pub fn spawn(command: Command) -> io::Result<Self> {
            CommandWrap::from(command).wrap(JobObject).spawn().map(Self)
        }

        pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
            self.0.try_wait()
        }

        /// Windows has no polite way to ask.
        pub fn ask_to_stop(&mut self) {
            self.0.start_kill().ok();
        }
    }

    impl Drop for ProcessTree {
        fn drop(&mut self) {
            self.0.kill().ok();
        }
    }

    /// Windows has no shell that is sure to be there, so a check outlives a forced kill.
    pub struct Watchdog;

    impl Watchdog {
        pub fn start() -> io::Result<Self> {
            Ok(Self)
        }

        pub fn watch(&mut self, _: Option<&ProcessTree>) {}
    }

    pub fn signal_of(_: ExitStatus) -> Option<i32> {
        None
    }
}
