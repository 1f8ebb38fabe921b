//! A process that can be ended together with everything that it started.

use std::io;
use std::process::{Command, ExitStatus};

pub use system::{ProcessTree, Watchdog, signal_of, start_without_our_memory};

#[cfg(unix)]
mod system {
    use std::fs;
    use std::io::Write;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Stdio};

    use std::time::{Duration, Instant};

    use bstr::ByteSlice;
    use rustix::process::{
        Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
    };

    use super::*;

    const MARK_VARIABLE: &str = "GIT_TIME_OF_DEATH_MARK";

    pub struct ProcessTree {
        child: Child,
        /// Descendants seen when it was asked to stop, some of which may have left the group.
        strays: Vec<Pid>,
        /// With its peak memory in bytes.
        ended: Option<(ExitStatus, u64)>,
    }

    impl ProcessTree {
        pub fn spawn(mut command: Command) -> io::Result<Self> {
            let child = command.process_group(0).spawn()?;
            let strays = Vec::new();
            Ok(Self {
                child,
                strays,
                ended: None,
            })
        }

        /// How the first process ended, if it has.
        pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
            if self.ended.is_none() {
                // SAFETY: `rusage` is plain data, and `wait4` writes only to its two arguments.
                let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
                let ended = unsafe {
                    libc::wait4(self.group(), &raw mut status, libc::WNOHANG, &raw mut usage)
                };
                if ended < 0 {
                    return Err(io::Error::last_os_error());
                }
                let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
                let peak = u64::try_from(usage.ru_maxrss).unwrap_or(0) * unit;
                self.ended = (ended > 0).then(|| (ExitStatus::from_raw(status), peak));
            }
            Ok(self.ended.map(|ended| ended.0))
        }

        /// In bytes, of the largest among the first process and those that it waited for.
        pub fn peak_memory(&self) -> Option<u64> {
            self.ended.map(|ended| ended.1)
        }

        /// Also the id of the first process.
        pub fn group(&self) -> i32 {
            Pid::from_child(&self.child).as_raw_nonzero().get()
        }

        pub fn is_stopped(&self) -> bool {
            self.stopping_signal().is_some()
        }

        fn stopping_signal(&self) -> Option<i32> {
            let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let status = waitid(WaitId::Pid(Pid::from_child(&self.child)), options);
            status.ok()??.stopping_signal()
        }

        /// The system stops a group in the background that reads from the terminal.
        pub fn is_waiting_for_the_terminal(&self) -> bool {
            let signal = self.stopping_signal();
            [Signal::TTIN, Signal::TTOU]
                .iter()
                .any(|known| Some(known.as_raw()) == signal)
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
            if self.ended.is_none() {
                self.child.wait().ok();
            }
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

    /// Ends whatever a command leaves behind, even if this process is killed with `kill -9`.
    ///
    /// A daemon leaves its process group and its parent. But it inherits a random number, its mark,
    /// in its environment and in a limit that nothing uses, and Linux shows both under `/proc`. The
    /// limit survives a cleared environment; the variable is there from the first instant.
    pub struct Watchdog {
        /// It outlives this process, and acts when its input ends.
        shell: Child,
        /// A further digit tells the marks of commands whose daemons may stay from the others.
        mark: u64,
        last_started: Option<(i32, Instant)>,
    }

    impl Watchdog {
        pub fn start() -> io::Result<Self> {
            const SCRIPT: &str = r#"g=; while read -r l; do g=$l; done; [ -z "$g" ] || kill -s KILL -- "-$g"
                for f in $(grep -ls "$0" /proc/[0-9]*/environ /proc/[0-9]*/limits); do
                    f=${f#/proc/}; kill -s KILL "${f%/*}"
                done"#;
            let mark =
                10_u64.pow(17) + getrandom::u64().map_err(io::Error::other)? % 10_u64.pow(17);
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", SCRIPT, &mark.to_string()])
                .env_clear()
                .current_dir("/");
            shell.stdin(Stdio::piped()).stdout(Stdio::null());
            let shell = shell.stderr(Stdio::null()).process_group(0).spawn()?;
            Ok(Self {
                shell,
                mark,
                last_started: None,
            })
        }

        /// With `daemons_may_stay`, they last until the watchdog is dropped.
        pub fn spawn(
            &mut self,
            mut command: Command,
            daemons_may_stay: bool,
        ) -> io::Result<ProcessTree> {
            let mark = self.mark * 10 + u64::from(daemons_may_stay);
            command.env(MARK_VARIABLE, mark.to_string());
            let tree = ProcessTree::spawn(command)?;
            let pid = Pid::from_child(&tree.child);
            #[cfg(target_os = "linux")]
            {
                use rustix::process::{Resource, Rlimit, getrlimit, prlimit};
                let limit = Rlimit {
                    current: Some(mark),
                    ..getrlimit(Resource::Rttime)
                };
                // It may have ended already, or belong to another user.
                prlimit(Some(pid), Resource::Rttime, limit).ok();
            }
            self.last_started = Some((pid.as_raw_nonzero().get(), Instant::now()));
            self.tell(&tree.child.id().to_string());
            Ok(tree)
        }

        /// Ends the tree that it spawned last, and its daemons.
        pub fn end(&mut self, tree: ProcessTree) {
            drop(tree);
            self.tell("");
            // In so short a time the ids will hardly have wrapped round, which spares most of the look.
            let recent = self
                .last_started
                .filter(|(_, at)| at.elapsed() < Duration::from_secs(1));
            kill_marked(self.mark * 10, recent.map_or(0, |(pid, _)| pid));
        }

        fn tell(&mut self, group: &str) {
            if let Some(input) = &mut self.shell.stdin {
                // It is only a second line of defence, so the check goes on without it.
                input.write_all(format!("{group}\n").as_bytes()).ok();
            }
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            kill_marked(self.mark, 0);
            self.shell.kill().and_then(|()| self.shell.wait()).ok();
        }
    }

    /// Kills the processes whose mark starts with these digits, and any that they start meanwhile.
    fn kill_marked(mark: u64, least_pid: i32) {
        let (mark, mut killed) = (mark.to_string(), Vec::new());
        let is_marked = |pid: i32| {
            let holds = |file| {
                fs::read(format!("/proc/{pid}/{file}")).is_ok_and(|bytes| bytes.contains_str(&mark))
            };
            pid >= least_pid && (holds("limits") || holds("environ"))
        };
        loop {
            let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
            let pids = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            let found = Vec::from_iter(pids.filter(|pid| !killed.contains(pid) && is_marked(*pid)));
            if found.is_empty() {
                return;
            }
            for pid in found.iter().copied().filter_map(Pid::from_raw) {
                kill_process(pid, Signal::KILL).ok();
            }
            killed.extend(found);
        }
    }

    /// A child's peak starts at what it held before `exec`. By the usual `vfork` that is our own
    /// peak, and by a `fork`, which any hook brings about, only our heap.
    pub fn start_without_our_memory(command: &mut Command) {
        // SAFETY: the hook does nothing.
        unsafe { command.pre_exec(|| Ok(())) };
    }

    pub fn signal_of(status: ExitStatus) -> Option<i32> {
        status.signal()
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::io::AsRawHandle;
    use std::process::Child;

    use win32job::{ExtendedLimitInfo, Job};

    use super::*;

    pub struct ProcessTree {
        child: Child,
        /// Its processes end when it is closed, also by this process being killed.
        job: Option<Job>,
    }

    impl ProcessTree {
        pub fn spawn(mut command: Command) -> io::Result<Self> {
            let job =
                Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
            let mut tree = Self {
                child: command.spawn()?,
                job: None,
            };
            // One that has ended already cannot be assigned.
            match job.assign_process(tree.child.as_raw_handle() as isize) {
                Err(cause) if tree.try_wait()?.is_none() => return Err(cause.into()),
                _ => tree.job = Some(job),
            }
            Ok(tree)
        }

        pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
            self.child.try_wait()
        }

        pub fn peak_memory(&self) -> Option<u64> {
            None
        }

        pub fn is_stopped(&self) -> bool {
            false
        }

        pub fn is_waiting_for_the_terminal(&self) -> bool {
            false
        }

        /// Windows has no polite way to ask.
        pub fn ask_to_stop(&mut self) {
            self.job = None;
        }
    }

    impl Drop for ProcessTree {
        fn drop(&mut self) {
            self.child.kill().and_then(|()| self.child.wait()).ok();
        }
    }

    /// Holds the jobs of commands whose daemons may stay.
    pub struct Watchdog {
        staying: Vec<Job>,
        may_last_stay: bool,
    }

    impl Watchdog {
        pub fn start() -> io::Result<Self> {
            Ok(Self {
                staying: Vec::new(),
                may_last_stay: false,
            })
        }

        pub fn spawn(
            &mut self,
            command: Command,
            daemons_may_stay: bool,
        ) -> io::Result<ProcessTree> {
            self.may_last_stay = daemons_may_stay;
            ProcessTree::spawn(command)
        }

        pub fn end(&mut self, mut tree: ProcessTree) {
            self.staying
                .extend(tree.job.take().filter(|_| self.may_last_stay));
        }
    }

    pub fn start_without_our_memory(_: &mut Command) {}

    pub fn signal_of(_: ExitStatus) -> Option<i32> {
        None
    }
}

#[cfg(all(test, windows))]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::process::Stdio;

    use super::*;
    use crate::base::platform::{find_program, shell_command};

    #[test]
    fn a_batch_file_is_found_by_its_bare_name_and_runs_to_its_status() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("npm"), "#!/bin/sh\n").unwrap();
        std::fs::write(folder.path().join("npm.cmd"), "@exit /b %~1\r\n").unwrap();
        let found = find_program("npm", Some(folder.path().as_os_str())).unwrap();
        let mut command = Command::new(found);
        command.arg("7");
        let mut tree = ProcessTree::spawn(command).unwrap();
        while tree.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        assert_eq!(tree.try_wait().unwrap().unwrap().code(), Some(7));
    }

    #[test]
    fn ending_a_tree_ends_what_it_started() {
        let (output, pipe) = io::pipe().unwrap();
        let mut command = shell_command("cmd /C \"echo started& for /L %i in (0,0,1) do @rem\"");
        command.stdin(Stdio::null()).stdout(pipe);
        let mut watchdog = Watchdog::start().unwrap();
        let tree = watchdog.spawn(command, false).unwrap();
        let (mut output, mut said) = (BufReader::new(output), String::new());
        output.read_line(&mut said).unwrap();
        watchdog.end(tree);
        // The pipe ends only once the inner shell has gone too.
        output.read_to_string(&mut said).unwrap();
        assert_eq!(said.trim(), "started");
    }
}
