#!/usr/bin/env python3
"""Times `git pamyo` beside `git log -L`.

    scripts/bench/pamyo.py --bin target/release [--part PART]... [--clones GIT_CLONE CURL_CLONE]

The parts are lines, diff, growth and limits; with none, all run. The first two use the why-bench
lines of the clones named, or else random ones, in fresh clones with no commit-graph. The others are
synthetic.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from timing import Cost, run_once

QUESTIONS = Path(__file__).parent.parent / "why-bench" / "given.jsonl"
PAMYO = ["git-pamyo", "--no-model"]
ANSWERED = (0, 1)
FILES_IN_CHANGE = RANDOM_LINES = 20
SOURCES = ["*.c", "*.go", "*.js", "*.py", "*.rb", "*.rs", ":!*test*"]
MEMORY_CAP_KB, SECONDS_CAP = 2_000_000, 60


def git(repo: Path, *args: str) -> str:
    command = ["git", "-C", str(repo), *args]
    return subprocess.check_output(command, text=True, errors="replace")


def fresh_clone(source: Path, scratch: Path) -> Path:
    clone = scratch / source.name
    git(scratch, "clone", "-q", "--shared", "--no-checkout", str(source), str(clone))
    # A shared clone would borrow its source's graph. The index switches graphs on for itself.
    git(clone, "config", "core.commitGraph", "false")
    return clone


def report(work: str, ours: list[Cost], peer: list[Cost]) -> None:
    ratios = [mine.wall / theirs.wall for mine, theirs in zip(ours, peer, strict=True)]
    mine, theirs = (statistics.median(cost.wall for cost in side) for side in (ours, peer))
    print(
        f"{work:28} {len(ours):3} lines  {mine:5.2f} s against {theirs:5.2f} s = {mine / theirs:.2f}x"
        f"  median ratio {statistics.median(ratios):.2f}x  worst {max(ratios):.2f}x"
        f"  {max(cost.megabytes for cost in ours):.0f} MB"
    )


def questions(clone: Path) -> list[tuple[str, int, str, str]]:
    """Each is a path, a line, a revision and a question."""
    rows = [json.loads(line) for line in QUESTIONS.read_text().splitlines()]
    own = [row for row in rows if row["repo"].endswith(f"/{clone.name}")]
    if own:
        return [(row["path"], row["line"], row["rev"], row["question"]) for row in own]
    found = git(clone, "grep", "-n", "-z", "-I", " = ", "HEAD", "--", *SOURCES).split("\n")[:-1]
    drawn = (row.split("\0") for row in random.Random(1031).sample(found, RANDOM_LINES))
    return [(name.removeprefix("HEAD:"), int(line), "HEAD", "why?") for name, line, *_ in drawn]


def lines(clones: list[Path]) -> None:
    everything: dict[str, list[Cost]] = {"peer": [], "no index": [], "index": []}
    for clone in clones:
        built = run_once([*PAMYO, "--index"], clone)
        print(f"{clone.name}: the index took {built.wall:.1f} s to build")
        costs: dict[str, list[Cost]] = {name: [] for name in everything}
        for path, line, rev, question in questions(clone):
            ask = [*PAMYO, f"{path}:{line}", question, "--rev", rev]
            costs["peer"].append(run_once(["git", "log", f"-L{line},{line}:{path}", rev], clone))
            costs["no index"].append(run_once([*ask, "--no-cache"], clone, ANSWERED))
            costs["index"].append(run_once(ask, clone, ANSWERED))
        for name, measured in costs.items():
            everything[name] += measured
            if name != "peer":
                report(f"{clone.name}, {name}", measured, costs["peer"])
    for name in ["no index", "index"]:
        report(f"all, {name}", everything[name], everything["peer"])


def newest_wide_change(clone: Path) -> str:
    log = git(clone, "log", "--no-merges", "--format=%x00%H", "--name-status", "-n", "5000")
    for entry in log.split("\0")[1:]:
        commit, *files = entry.split()
        if files[::2] == ["M"] * FILES_IN_CHANGE and all(
            f[-2:] in (".c", ".h") for f in files[1::2]
        ):
            return commit
    sys.exit(f"no recent commit of {clone.name} modifies {FILES_IN_CHANGE} C files")


def removed_ranges(clone: Path, commit: str) -> Iterator[str]:
    path = ""
    for line in git(clone, "diff", "-U0", f"{commit}~", commit).splitlines():
        if line.startswith("--- a/"):
            path = line.removeprefix("--- a/")
        elif hunk := re.match(r"@@ -(\d+)(?:,(\d+))? ", line):
            start, count = int(hunk[1]), int(hunk[2] or 1)
            if count:
                yield f"{path}:{start}-{start + count - 1}"


def diff(clones: list[Path]) -> None:
    for clone in clones:
        commit = newest_wide_change(clone)
        whole = run_once([*PAMYO, "--no-cache", "--diff", f"{commit}~..{commit}"], clone)
        each = [
            run_once([*PAMYO, "--no-cache", place, "--rev", f"{commit}~"], clone, ANSWERED).wall
            for place in removed_ranges(clone, commit)
        ]
        print(
            f"{clone.name} {commit[:9]} --diff: {whole.wall:.1f} s against {sum(each):.1f} s"
            f" for {len(each)} hunks = {whole.wall / sum(each):.2f}x  {whole.megabytes:.0f} MB"
        )


def synthetic(repo: Path, commits: Iterable[tuple[str, str, str]]) -> Path:
    """Each commit is a message, a path and that file's content."""
    git(repo.parent, "init", "-q", "-b", "main", str(repo))
    importer = subprocess.Popen(["git", "fast-import", "--quiet"], cwd=repo, stdin=subprocess.PIPE)
    assert importer.stdin
    for number, (message, path, content) in enumerate(commits):
        importer.stdin.write(
            f"commit refs/heads/main\ncommitter Synthetic <s@example.invalid> {10**9 + number} +0000\n"
            f"data {len(message)}\n{message}\nM 644 inline {path}\n"
            f"data {len(content)}\n{content}\n".encode()
        )
    importer.stdin.close()
    if importer.wait():
        sys.exit("git fast-import failed")
    git(repo, "reset", "-q", "--hard")
    return repo


def long_history(commits: int) -> Iterator[tuple[str, str, str]]:
    """The line is as old as the history, and one commit in a thousand touches its file."""
    for number in range(commits):
        if number % 1000 == 0:
            yield "Count", "asked.py", f"LIMIT = 7\n\n\n\nCOUNT = {number}\n"
        else:
            yield "Work", f"other/{number % 7}.py", f"x = {number % 100}\n"


def long_file(length: int) -> Iterator[tuple[str, str, str]]:
    content = ["LIMIT = 7", *(f"value_{line} = compute({line})" for line in range(length))]
    for number in range(50):
        content[1 + number * length // 50] += " + 1"
        yield "Adjust", "asked.py", "\n".join(content) + "\n"


def many_hunks(count: int) -> Iterator[tuple[str, str, str]]:
    step = (
        "# Wait {0} turns, since the peer is slow.\ndef step_{0}():\n    return wait({0}, {1})\n\n"
    )
    for turns in (9, 7):
        yield "Adjust", "asked.py", "".join(step.format(nth, turns) for nth in range(count))


def reformatted(length: int) -> Iterator[tuple[str, str, str]]:
    for mark in "'\"":
        rows = (f"value_{line} = compute({line}, {mark}x{mark})\n" for line in range(length))
        yield "Format", "asked.py", "".join(rows)


def wide_commit(files: int) -> Iterator[tuple[str, str, str]]:
    for number in range(files):
        yield "Add", f"part_{number}.py", f"PART_{number} = {number}\n"
    yield "Add", "asked.py", "wait_for(PART_LIMIT, 7)\n"


def growth(scratch: Path) -> None:
    shapes: list[tuple[str, Callable[[int], Iterator[tuple[str, str, str]]], int, list[str]]] = [
        ("commits", long_history, 100_000, ["asked.py:1"]),
        ("lines", long_file, 10_000, ["asked.py:1"]),
        ("hunks", many_hunks, 100, ["--diff", "HEAD^!"]),
        ("reformatted lines", reformatted, 5_000, ["asked.py:2000-2049"]),
        ("files", wide_commit, 500, ["asked.py:1"]),
    ]
    for unit, shape, size, question in shapes:
        repos = [synthetic(scratch / f"{n}-{unit}", shape(n)) for n in (size, 10 * size)]
        commands = {"git pamyo": [*PAMYO, "--no-cache", *question]}
        if question == ["asked.py:1"]:
            commands["git log -L"] = ["git", "log", "-L1,1:asked.py"]
        for name, command in commands.items():
            small, large = (run_once(command, repo, ANSWERED) for repo in repos)
            print(
                f"{name}, {size:,} to {10 * size:,} {unit}: {small.wall:.2f} s to {large.wall:.2f} s"
                f" = {large.wall / small.wall:.1f}x  {large.megabytes:.0f} MB"
            )


def limits(scratch: Path) -> None:
    """Under a cap on memory and time, each must answer or refuse clearly."""
    reason = "It is seven because the gateway drops six calls. "
    rows = "".join(f"value_{line} = {line}\n" for line in range(100_000))
    cases = {
        "a 200 MB file": ("Add", "x = 1\n" * 33_000_000, "1"),
        "a 20 MB line": ("Add", "x = [" + "1234, " * 3_300_000 + "]\n", "1"),
        "a 20 MB message": ("Add\n\n" + reason * 400_000, "LIMIT = 7\n", "1"),
        "a 100,000-line range": ("Add", rows, "1-100000"),
    }
    for number, (name, (message, content, place)) in enumerate(cases.items()):
        repo = synthetic(scratch / f"limit-{number}", [(message, "asked.py", content)])
        capped = ["sh", "-c", f'ulimit -v {MEMORY_CAP_KB}; exec "$@"', "sh"]
        started = time.perf_counter()
        ran = subprocess.run(
            [*capped, *PAMYO, f"asked.py:{place}", "--json"],
            cwd=repo,
            capture_output=True,
            text=True,
            timeout=SECONDS_CAP,
            check=False,
        )
        if ran.returncode not in (0, 1, 2):
            sys.exit(f"{name}: died with status {ran.returncode}: {ran.stderr}")
        answer = json.loads(ran.stdout) if ran.returncode < 2 else None
        said = f"{answer['outcome']} {answer['gaps']}" if answer else ran.stderr.splitlines()[0]
        print(f"{name}: {time.perf_counter() - started:.1f} s, {said}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, required=True, help="the folder with git-pamyo")
    parser.add_argument("--part", action="append", choices=["lines", "diff", "growth", "limits"])
    parser.add_argument("--clones", type=Path, nargs="+", default=[])
    args = parser.parse_args()
    parts = args.part or ["lines", "diff", "growth", "limits"]
    if not args.clones and {"lines", "diff"} & set(parts):
        parser.error("the parts lines and diff need --clones")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["PATH"] = f"{args.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        clones = [fresh_clone(source.resolve(), scratch) for source in args.clones]
        for part in parts:
            if part in ("lines", "diff"):
                (lines if part == "lines" else diff)(clones)
            else:
                (growth if part == "growth" else limits)(scratch)


if __name__ == "__main__":
    main()
