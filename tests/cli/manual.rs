//! `git time-of-death --manual`, in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::ptr::null_mut;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{TestRepo, snapshot};
use crate::time_of_death::{clones, receipts, shop};

const QUESTION: &str = "[g,b,s,u,q]? ";
const OFFER: &str = "[y,n,u]? ";

struct Terminal {
    child: Child,
    keyboard: File,
    screen: Receiver<Vec<u8>>,
    unread: String,
}

impl Terminal {
    fn start(repo: &TestRepo, args: &[&str]) -> Self {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: it writes two new descriptors, which the files then own.
        let [keyboard, slave] = unsafe {
            let (master_at, slave_at) = (&raw mut master, &raw mut slave);
            assert_eq!(
                libc::openpty(master_at, slave_at, null_mut(), null_mut(), null_mut()),
                0
            );
            [master, slave].map(|fd| File::from_raw_fd(fd).try_clone().unwrap())
        };
        let mut git = repo
            .sandbox
            .git_command(&repo.path, &[&["time-of-death"], args].concat());
        git.stdin(slave.try_clone().unwrap())
            .stdout(slave.try_clone().unwrap())
            .stderr(slave);
        // SAFETY: both calls may be made between `fork` and `exec`.
        unsafe {
            git.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            })
        };
        let (mut output, (shown, screen)) = (keyboard.try_clone().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shown.send(bytes[..count].to_vec()).ok();
            }
        });
        Self {
            child: git.env("NO_COLOR", "1").spawn().unwrap(),
            keyboard,
            screen,
            unread: String::new(),
        }
    }

    /// What was shown up to the first of these texts, and with it.
    #[track_caller]
    fn until(&mut self, texts: &[&str]) -> String {
        loop {
            let ends = texts
                .iter()
                .filter_map(|it| Some(self.unread.find(it)? + it.len()));
            if let Some(end) = ends.min() {
                return self.unread.drain(..end).collect();
            }
            let Ok(bytes) = self.screen.recv_timeout(Duration::from_secs(120)) else {
                panic!("no {texts:?} in:\n{}", self.unread);
            };
            self.unread += &String::from_utf8_lossy(&bytes);
        }
    }

    fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Answers truly by the total that the command shows, until `end`. It returns how often.
    fn judge_until(&mut self, end: &str) -> usize {
        for answers in 0.. {
            if self.until(&["total 4", end]).ends_with(end) {
                return answers;
            }
            let is_good = self.until(&[QUESTION]).starts_with('2');
            self.press(if is_good { "good\n" } else { "b\n" });
        }
        unreachable!()
    }

    fn exits(mut self, code: i32) {
        assert_eq!(self.child.wait().unwrap().code(), Some(code));
    }
}

#[test]
fn a_person_can_undo_quit_resume_and_go_on_to_the_hunk_with_the_work_tree_untouched() {
    let (repo, culprit) = shop();
    repo.write("total", "uncommitted");
    let before = snapshot(&repo.path);
    let show = "test -t 0 && test -t 1 && echo total $(cat total)";
    let mut terminal = Terminal::start(&repo, &["good", "--manual", "--", "sh", "-c", show]);
    terminal.until(&["8 suspects, about 3 steps left"]);
    for (keys, next) in [
        ("what\n", "none of those"),
        ("bad\n", "4 suspects"),
        ("u\n", "8 suspects"),
    ] {
        terminal.until(&[QUESTION]);
        terminal.press(keys);
        terminal.until(&[next]);
    }
    terminal.until(&[QUESTION]);
    terminal.press("g\nq\n");
    terminal.until(&["resume"]);
    terminal.exits(1);

    let mut terminal = Terminal::start(&repo, &["resume"]);
    assert_eq!(terminal.judge_until(OFFER), 2);
    terminal.press("y\n");
    terminal.judge_until("Cause of death: 1 of its 2 hunks");
    terminal.exits(0);
    let report = repo.run(&["time-of-death", "show", "--json"]).json();
    assert_eq!(report["culprit"], culprit);
    assert_eq!(report["hunks"][0]["path"], "total");
    let mut seen = Vec::from_iter(
        receipts(&report)
            .iter()
            .map(|run| format!("{} {}", run["commit"], run["tree"])),
    );
    seen.sort();
    assert!(seen.windows(2).all(|pair| pair[0] != pair[1]), "{seen:?}");
    assert!(before == snapshot(&repo.path) && clones(&repo) == 0);
}

#[test]
fn a_server_runs_beside_the_question_and_a_command_that_reads_gets_the_keyboard() {
    let (repo, _) = shop();
    let server = "trap 'echo stopping; exit' TERM; echo serving; sleep 600 & wait";
    let mut terminal = Terminal::start(&repo, &["good", "--manual", "--", "sh", "-c", server]);
    for (shown, keys) in [
        ("serving", ""),
        (QUESTION, "s\n"),
        ("stopping", ""),
        (QUESTION, "\x03"),
    ] {
        terminal.until(&[shown]);
        terminal.press(keys);
    }
    terminal.until(&["interrupted"]);
    terminal.child.wait().unwrap();

    let reader = "read word; echo heard $word; stty raw -echo isig; echo waiting; exec sleep 600";
    let mut terminal = Terminal::start(&repo, &["good", "--manual", "--", "sh", "-c", reader]);
    for (shown, keys) in [
        ("has the keyboard", "boo\n"),
        ("heard boo", ""),
        ("waiting", "\x03"),
        (QUESTION, "quit\r"),
    ] {
        terminal.until(&[shown]);
        terminal.press(keys);
    }
    terminal.until(&["Interrupted, with 8 suspects"]);
    terminal.exits(1);
}

#[test]
fn without_a_command_or_any_input_it_shows_the_folder_and_stops() {
    let (repo, _) = shop();
    let ran = repo.run(&["time-of-death", "good", "bad", "--manual", "--json"]);
    let report = ran.exits(1).complains("/shop\n").complains("resume").json();
    assert!(report["resumable"] == true && receipts(&report).is_empty());
}
