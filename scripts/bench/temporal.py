#!/usr/bin/env python3
"""Times a search on 1, 2 and 4 Temporal workers against the ideal, log N / log(workers + 1) rounds.

    cargo build --release --features temporal
    scripts/with temporal scripts/bench/temporal.py --bin target/release

The check sleeps, so that every worker can run on this machine. A round is one sleep. The same
searches are also run with `--jobs` and no Temporal, which shows what Temporal itself costs.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

WORKERS = (1, 2, 4)
CHECK = 'sleep "$1"; n=$(cat number); : >>"$2/$n"; [ "$n" -lt "$3" ]'


@dataclass
class Search:
    # From the end of the ends to the first result of the last commit that was needed.
    locating_rounds: float
    all_rounds: float
    checks: int


@dataclass
class Lab:
    folder: Path
    program: str
    env: dict[str, str]
    commits: int
    sleep: float

    @property
    def repo(self) -> Path:
        return self.folder / "repo"

    def git(self, *args: str, stdin: str | None = None) -> str:
        command = ["git", "-C", str(self.repo), *args]
        return subprocess.check_output(command, input=stdin, text=True, env=self.env).strip()

    def build_history(self) -> None:
        self.repo.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        stream = "".join(
            "commit refs/heads/main\n"
            f"committer Synthetic Author <author@example.invalid> {10**9 + number} +0000\n"
            f"data 0\nM 100644 inline number\ndata {len(str(number))}\n{number}\n"
            for number in range(self.commits + 1)
        )
        self.git("fast-import", "--quiet", stdin=stream)
        self.git("reset", "--quiet", "--hard")

    @contextmanager
    def running(self, command: list[str], ready: str) -> Iterator[None]:
        """Starts a process, and waits until it prints `ready`."""
        with tempfile.NamedTemporaryFile("w", dir=self.folder) as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=self.env)
            try:
                while ready not in (said := Path(log.name).read_text()):
                    if process.poll() is not None:
                        sys.exit(f"{command[0]} did not start: {said}")
                    time.sleep(0.1)
                yield
            finally:
                process.terminate()
                process.wait()

    def search(self, culprit: int, flags: list[str]) -> Search:
        # Each commit's first run leaves a file, whose time says when it ended.
        marks = Path(tempfile.mkdtemp(dir=self.folder))
        command = [self.program, f"main~{self.commits}", "main", "--json", "--no-narrow", *flags]
        command += ["--", "sh", "-c", CHECK, "check", str(self.sleep), str(marks), str(culprit)]
        began = time.monotonic()
        ran = subprocess.run(command, cwd=self.repo, env=self.env, capture_output=True, check=False)
        took = time.monotonic() - began
        report = json.loads(ran.stdout or "{}")
        if report.get("culprit") != self.git("rev-parse", f"main~{self.commits - culprit}"):
            sys.exit(f"the search missed commit {culprit}: {ran.stderr.decode()}")

        def both_ended(*numbers: int) -> float:
            return max((marks / str(number)).stat().st_mtime for number in numbers)

        locating = both_ended(culprit - 1, culprit) - both_ended(0, self.commits)
        return Search(locating / self.sleep, took / self.sleep, len(report["receipts"]))


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def measure(lab: Lab, address: str, workers: int, culprits: list[int]) -> str:
    jobs = ["--jobs", str(workers)]
    queue = ["--temporal", address, "--task-queue", f"bench-{workers}"]
    with ExitStack() as stack:
        for _ in range(workers):
            worker = [lab.program, "worker", *queue, "--repo", str(lab.repo)]
            stack.enter_context(lab.running(worker, "runs whatever is sent"))
        remote = [lab.search(culprit, jobs + queue) for culprit in culprits]
    local = [lab.search(culprit, jobs) for culprit in culprits]
    figures = [
        math.log(lab.commits) / math.log(workers + 1),
        statistics.mean(search.locating_rounds for search in remote),
        statistics.mean(search.all_rounds for search in remote),
        statistics.mean(search.checks for search in remote),
        statistics.mean(search.locating_rounds for search in local),
        statistics.mean(search.all_rounds for search in local),
    ]
    return f"| {workers} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the binaries")
    parser.add_argument("--commits", type=int, default=256)
    parser.add_argument("--sleep", type=float, default=3.0, help="seconds for each check")
    parser.add_argument("--searches", type=int, default=3, help="for each number of workers")
    args = parser.parse_args()
    culprits = random.Random(1).sample(range(2, args.commits), args.searches)

    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
        program = str(args.bin.resolve() / "git-time-of-death")
        lab = Lab(Path(home), program, env, args.commits, args.sleep)
        lab.build_history()
        port = free_port()
        server = ["temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        server += ["--port", str(port), "--db-filename", f"{home}/temporal.db"]
        with lab.running(server, "Temporal Server:"):
            print(f"{args.commits} commits, a check of {args.sleep:g} s, culprits {culprits}\n")
            print(
                "| Workers | Ideal | Rounds to locate | Rounds in all | Checks "
                "| Local, to locate | Local, in all |"
            )
            print("|---:" * 7 + "|")
            for workers in WORKERS:
                print(measure(lab, f"127.0.0.1:{port}", workers, culprits), flush=True)


if __name__ == "__main__":
    main()
