#!/usr/bin/env python3
"""Runs `git time-of-death` beside `git bisect run` and git-bayesect.

    scripts/bench/time_of_death.py --bin target/release [PART...] [--express CLONE CHECK]

The parts are steady, traps, flaky, overhead, jobs, growth and cliffs; with none, all run. The
histories are synthetic and seeded, except that overhead uses a clone of expressjs/express and the
check for its route-stack regression. git-bayesect is taken from PATH, and left out if missing.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from timing import run_once

OURS = ["git-time-of-death", "good", "bad", "--no-narrow", "--json"]
EXPRESS = {
    "good": "147c2507c3bdcd22c7c0176e57c9d585d0aa2642",
    "bad": "d854c43ea177d1faeea56189249fff8c24a764bd",
}
FAIL = "{ echo 'FAIL: the total is wrong'; exit 1; }"
STEADY = f"[ ! -f bug ] || {FAIL}"
TRAPS = {
    "always passes": "true",
    "always fails": FAIL,
    "unrelated breakage": f"[ ! -f broken ] || {{ echo SyntaxError; exit 1; }}; {STEADY}",
    "untestable stretch": f"[ ! -f broken ] || exit 125; {STEADY}",
    "stale build output": f"[ -f built ] || ls >built; ! grep -qx bug built || {FAIL}",
}
FLAKY_RATES = [(0, 50), (0, 30), (10, 100), (10, 70)]
# The next of the dice that were rolled for this trial, so that a run can be repeated.
ROLL = 'roll=$(sed -n "$(wc -l <"$RUNS")p" "$RUNS.dice")'
TIMED = 'from=$EPOCHREALTIME; node "$1"; code=$?; echo "$from $EPOCHREALTIME" >>"$2"; exit $code'


@dataclass
class History:
    path: Path
    culprit: str


@dataclass
class Trial:
    named: str | None
    is_right: bool
    checks: int
    seconds: float


Tool = Callable[[Path, list[str]], str | None]


def run(folder: Path, *command: str, stdin: str | None = None, check: bool = True) -> str:
    done = subprocess.run(command, cwd=folder, input=stdin, text=True, capture_output=True)
    if check and done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed: {done.stderr}")
    return done.stdout


def graph(size: int, dice: random.Random, merges: bool) -> list[list[int]]:
    """Each commit's parents. Commit 0 is GOOD, and the last is BAD."""
    parents: list[list[int]] = [[]]
    tips = [0]
    while len(parents) <= size or len(tips) > 1:
        branch, roll = dice.randrange(len(tips)), dice.random() if merges else 1
        if len(tips) > 1 and (roll < 0.12 or len(parents) > size):
            merged = tips.pop(max(branch, 1))
            branch = dice.randrange(len(tips))
            parents.append([tips[branch], merged])
        else:
            parents.append([tips[branch]])
            if roll > 0.88 and merges and len(parents) > 2:
                tips.append(0)
                branch = -1
        tips[branch] = len(parents) - 1
    return parents


def build(path: Path, size: int, seed: int, merges: bool) -> History:
    """`bug` is in the culprit and its descendants; `broken` is in a stretch before it."""
    dice = random.Random(seed)
    parents = graph(size, dice, merges)
    culprit = dice.randrange(1, len(parents))
    has_bug = [False] * len(parents)

    def stream() -> Iterator[str]:
        for number, own in enumerate(parents):
            has_bug[number] = number == culprit or any(has_bug[parent] for parent in own)
            yield f"commit refs/tags/bad\nmark :{number + 1}\n"
            yield f"committer Synthetic <author@example.invalid> {10**9 + number} +0000\ndata 0\n"
            yield from (
                f"{word} :{one + 1}\n" for word, one in zip(["from", "merge"], own, strict=False)
            )
            yield "deleteall\nM 644 inline .gitignore\ndata 6\nbuilt\n"
            files = {"bug": has_bug[number], "broken": culprit // 3 < number < culprit * 3 // 4}
            yield from (f"M 644 inline {name}\ndata 0\n" for name in files if files[name])
        yield f"reset refs/tags/good\nfrom :1\nreset refs/tags/culprit\nfrom :{culprit + 1}\n"

    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    run(path, "git", "init", "-q")
    run(path, "git", "fast-import", "--quiet", stdin="".join(stream()))
    return History(path, run(path, "git", "rev-parse", "culprit").strip())


def time_of_death(folder: Path, command: list[str], *flags: str) -> str | None:
    report = json.loads(run(folder, *OURS, *flags, "--", *command, check=False))
    culprit: str | None = report["culprit"]
    return culprit


def bisect(folder: Path, command: list[str]) -> str | None:
    run(folder, "git", "bisect", "start", "bad", "good")
    said = run(folder, "git", "bisect", "run", *command, check=False)
    run(folder, "git", "bisect", "reset")
    found = re.search(r"(\w+) is the first bad commit", said)
    return found[1] if found else None


def bayesect(folder: Path, command: list[str]) -> str | None:
    run(folder, "git-bayesect", "start", "--old", "good", "--new", "bad")
    said = run(folder, "git-bayesect", "run", *command, check=False)
    run(folder, "git-bayesect", "reset")
    found = re.search(r"converged to (\w+)", said)
    return found[1] if found else None


def tools(with_bayesect: bool) -> dict[str, Tool]:
    found: dict[str, Tool] = {"git time-of-death": time_of_death, "git bisect run": bisect}
    return found | (
        {"git-bayesect": bayesect} if with_bayesect and shutil.which("git-bayesect") else {}
    )


def trial(tool: Tool, history: History, line: str) -> Trial:
    runs = Path(os.environ["RUNS"])
    runs.write_text("")
    run(history.path, "git", "checkout", "-qf", "bad")
    run(history.path, "git", "clean", "-fdxq")
    started = time.perf_counter()
    named = tool(history.path, ["sh", "-c", f'echo >>"$RUNS"; {line}'])
    seconds = time.perf_counter() - started
    is_right = named is not None and history.culprit.startswith(named)
    return Trial(named, is_right, len(runs.read_text()), seconds)


def row(check: str, tool: str, trials: list[Trial], more: str = "") -> None:
    right = sum(one.is_right for one in trials)
    wrong = sum(one.named is not None and not one.is_right for one in trials)
    checks = statistics.mean(one.checks for one in trials)
    unanswered = len(trials) - right - wrong
    print(
        f"| {check} | {tool} | {right} | {wrong} | {unanswered} | {checks:.1f}{more} |", flush=True
    )


def steady(scratch: Path, count: int) -> None:
    # git-bayesect follows only first parents, so it runs where there are no merges.
    for name, merges in [("steady, linear", False), ("steady, with merges", True)]:
        results: dict[str, list[Trial]] = {}
        for seed in range(count):
            history = build(scratch / "repo", 2 ** (3 + seed % 8), seed, merges)
            for tool, search in tools(not merges).items():
                results.setdefault(tool, []).append(trial(search, history, STEADY))
        for tool, trials in results.items():
            extra = max(
                a.checks - b.checks for a, b in zip(trials, results["git bisect run"], strict=True)
            )
            row(name, tool, trials, f" (at most git's + {extra})" if extra else "")


def traps(scratch: Path, count: int) -> None:
    results: dict[tuple[str, str], list[Trial]] = {}
    for seed in range(count):
        history = build(scratch / "repo", 128, seed, merges=False)
        for name, line in TRAPS.items():
            for tool, search in tools(False).items():
                results.setdefault((name, tool), []).append(trial(search, history, line))
    for (name, tool), trials in results.items():
        row(name, tool, trials)


def flaky(scratch: Path, count: int) -> None:
    pooled: dict[str, list[Trial]] = {}
    for before, after in FLAKY_RATES:
        rate = f"rate={before}; [ ! -f bug ] || rate={after}"
        line = f'{ROLL}; {rate}; [ "$roll" -ge $rate ] || {FAIL}'
        results: dict[str, list[Trial]] = {}
        for seed in range(count):
            dice = random.Random(f"{before} {after} {seed}")
            history = build(scratch / "repo", 128, dice.getrandbits(32), merges=False)
            rolls = "".join(f"{dice.randrange(100)}\n" for _ in range(5000))
            Path(f"{os.environ['RUNS']}.dice").write_text(rolls)
            for tool, search in tools(True).items():
                results.setdefault(tool, []).append(trial(search, history, line))
        for tool, trials in results.items():
            row(f"flaky, {before}% to {after}%", tool, trials)
            pooled.setdefault(tool, []).extend(trials)
    for tool, trials in pooled.items():
        row("flaky, pooled", tool, trials)


def overhead(scratch: Path, clone: Path, check: Path, count: int) -> None:
    """Everything but the check: for us the clone too, and for git `bisect start` and `reset`."""
    folder, log = scratch / "express", scratch / "times"
    run(scratch, "git", "clone", "-q", "--shared", str(clone), str(folder))
    for name, commit in EXPRESS.items():
        run(folder, "git", "tag", name, commit)
    costs: dict[str, list[float]] = {}
    for _ in range(count):
        for tool, search in tools(False).items():
            log.write_text("")
            started = time.perf_counter()
            search(folder, ["bash", "-c", TIMED, "bash", str(check), str(log)])
            whole = time.perf_counter() - started
            spans = [line.split() for line in log.read_text().splitlines()]
            inside = sum(float(end) - float(start) for start, end in spans)
            costs.setdefault(tool, []).append(1000 * (whole - inside) / len(spans))
    ours, peer = (statistics.median(each) for each in costs.values())
    print(
        f"express, outside the check, per check: {ours:.1f} ms, git {peer:.1f} ms, {ours / peer:.2f}x"
    )


def jobs(scratch: Path, count: int) -> None:
    def four_at_once(folder: Path, command: list[str]) -> str | None:
        return time_of_death(folder, command, "--jobs", "4")

    pairs = []
    for seed in range(count):
        history = build(scratch / "repo", 1000, seed, merges=False)
        pairs.append([trial(one, history, f"sleep 2; {STEADY}") for one in (four_at_once, bisect)])
        if not pairs[-1][0].is_right:
            raise SystemExit(f"wrong culprit with seed {seed}")
    ours, peer = (statistics.mean(one.seconds for one in each) for each in zip(*pairs, strict=True))
    worst = max(a.seconds / b.seconds for a, b in pairs)
    print(f"--jobs 4: {ours:.1f} s, git {peer:.1f} s, {ours / peer:.2f}x ({worst:.2f}x at worst)")


def watch(folder: Path, *command: str) -> str:
    cost = run_once(command, folder)
    return f"{cost.wall:.2f} s ({cost.cpu:.2f} s of CPU), {cost.megabytes:.0f} MB"


def growth(scratch: Path, largest: int) -> None:
    for size in (largest // 100, largest // 10, largest):
        history = build(scratch / "repo", size, 1, merges=True)
        print(f"{size} commits: {watch(history.path, *OURS, '--', 'sh', '-c', STEADY)}", flush=True)
    # Ten commits are tested in a line of 256.
    history = build(scratch / "repo", 256, 1, merges=False)
    for repeat in (100, 1000):
        search = watch(history.path, *OURS, "--repeat", str(repeat), "--", "sh", "-c", STEADY)
        show = ["git-time-of-death", "show", "--json"]
        receipts = len(json.loads(run(history.path, *show))["receipts"])
        print(
            f"{receipts} receipts: search {search}; show {watch(history.path, *show)}", flush=True
        )


def many_cases(scratch: Path, size: int) -> list[str]:
    folder = build(scratch / "repo", 8, 1, merges=False).path
    case = json.loads(run(folder, *OURS, "--", "sh", "-c", STEADY))["case"]
    [saved] = scratch.glob(f"*/cases/{case}")
    for number in range(size - 1):
        shutil.copytree(saved, saved.with_name(f"{number:08x}"))
    return ["list"]


def much_output(scratch: Path, size: int) -> list[str]:
    build(scratch / "repo", 1, 1, merges=False)
    line = f"yes 'compiling 12 of 34' | head -c {size}000; echo; echo size $(ls | wc -l)"
    return ["good", "bad", "--no-narrow", "--measure", r"size (\d+)", "--", "sh", "-c", line]


def many_tags(scratch: Path, size: int) -> list[str]:
    history = build(scratch / "repo", 256, 1, merges=False)
    commits = run(history.path, "git", "rev-list", "bad").split()
    refs = sorted(f"refs/tags/v{n} {commits[n % len(commits)]}" for n in range(size))
    lines = (" ".join(reversed(ref.split())) + "\n" for ref in refs)
    (history.path / ".git" / "packed-refs").write_text("".join(lines))
    run(history.path, "git", "checkout", "-q", "bad")
    return ["--no-narrow", "--", "sh", "-c", STEADY]


def many_hunks(files: int, scratch: Path, size: int) -> list[str]:
    folder = build(scratch / "repo", 1, 1, merges=False).path
    for word in ("old", "new"):
        for file in range(files):
            hunks = range(file, size, files)
            (folder / f"{file}.txt").write_text("".join(f"{word} {n}\nsame {n}\n" for n in hunks))
        run(folder, "git", "add", ".")
        run(folder, "git", "-c", "user.name=Synthetic", "-c", "user.email=", "commit", "-qm", word)
    fatal = size // 3
    return ["HEAD~", "--", "sh", "-c", f"! grep -x 'new {fatal}' {fatal % files}.txt"]


def cliffs(scratch: Path) -> None:
    """Each input at two sizes, under a cap of two minutes of CPU and 2 GB."""
    inputs: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
        "saved cases, listed": (many_cases, 300),
        "kB of output from each check": (much_output, 10_000),
        "tags, with no GOOD": (many_tags, 10_000),
        "hunks in one file": (partial(many_hunks, 1), 1_000),
        "hunks, ten to a file": (lambda folder, size: many_hunks(size // 10, folder, size), 1_000),
    }
    capped = ["sh", "-c", 'ulimit -d 2000000; ulimit -t 120; exec git-time-of-death "$@"', "sh"]
    for name, (prepare, small) in inputs.items():
        for size in (small, 10 * small):
            for cases in scratch.glob("*/cases"):
                shutil.rmtree(cases)
            arguments = prepare(scratch, size)
            print(f"{size} {name}: {watch(scratch / 'repo', *capped, *arguments)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--bin", type=Path, help="the folder of the binaries, if not on PATH")
    parser.add_argument("--express", nargs=2, type=Path, metavar=("CLONE", "CHECK"))
    parser.add_argument("--trials", type=int, default=10, help="for each row")
    parser.add_argument("--largest", type=int, default=1_000_000, help="commits, for growth")
    options = parser.parse_args()
    if options.bin:
        os.environ["PATH"] = f"{options.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as name:
        scratch, count = Path(name), options.trials
        os.environ.update(XDG_STATE_HOME=name, RUNS=f"{name}/runs", GIT_CONFIG_GLOBAL=os.devnull)
        parts: dict[str, Callable[[], None]] = {
            "steady": lambda: steady(scratch, count),
            "traps": lambda: traps(scratch, count),
            "flaky": lambda: flaky(scratch, count),
            "jobs": lambda: jobs(scratch, count),
            "growth": lambda: growth(scratch, options.largest),
            "cliffs": lambda: cliffs(scratch),
        }
        if options.express:
            clone, check = (path.resolve() for path in options.express)
            parts["overhead"] = lambda: overhead(scratch, clone, check, count)
        chosen = options.parts or list(parts)
        if not set(chosen) <= set(parts):
            parser.error(f"the parts are {', '.join(parts)}; overhead needs --express")
        if set(chosen) & {"steady", "traps", "flaky"}:
            print(
                "| Check | Tool | Right | Wrong | No answer | Mean checks |\n|---|---|---|---|---|---|"
            )
        for part in chosen:
            parts[part]()


if __name__ == "__main__":
    main()
