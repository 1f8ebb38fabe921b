#!/usr/bin/env python3
"""Runs `git time-of-death --measure` beside `git bisect run` and `asv find`.

    scripts/bench/measure.py --bin target/release [--trials N]

Each history is a seeded line of 1,000 commits. A run prints the commit's value times the next of
that trial's dice, which have 3% noise and 5% outliers. asv is taken from PATH, and left out if it
is missing.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from time_of_death import History, Trial, bisect, build, row, run, time_of_death

# sh sample.sh N: the median of N runs. Values are whole numbers, about 100,000.
SAMPLE = """
[ -f bug ] && value=$AFTER || value=100
for _ in $(seq "$1"); do
    echo >>"$RUNS"
    echo $((value * $(sed -n "$(wc -l <"$RUNS")p" "$RUNS.dice")))
done | sort -n | sed -n "$((($1 + 1) / 2))p"
"""
BENCHMARK = """
import os, subprocess
def track_value():
    folder = os.path.join(os.environ["ASV_ENV_DIR"], "project")
    return int(subprocess.check_output(["sh", os.environ["SAMPLE"], "5"], cwd=folder))
"""


def ours(folder: Path) -> str | None:
    return time_of_death(folder, ["sh", os.environ["SAMPLE"], "1"], "--measure", r"(\d+)")


def midpoint_bisect(samples: int, folder: Path) -> str | None:
    ends = []
    for end in ("good", "bad"):
        run(folder, "git", "checkout", "-qf", end)
        ends.append(int(run(folder, "sh", os.environ["SAMPLE"], str(samples))))
    line = f'[ "$(sh "$SAMPLE" {samples})" -le {int(statistics.mean(ends))} ]'
    return bisect(folder, ["sh", "-c", line])


def asv_find(folder: Path) -> str | None:
    home = folder.parent / "asv"
    # Its environment is kept, but not its clone of the last history.
    for clone in home.glob("env/*/project"):
        shutil.rmtree(clone)
    (home / "benchmarks").mkdir(parents=True, exist_ok=True)
    (home / "benchmarks" / "__init__.py").write_text(BENCHMARK)
    config = {
        "version": 1,
        "project": "sample",
        "repo": str(folder),
        "branches": ["bad"],
        "environment_type": "virtualenv",
        **{f"{step}_command": [] for step in ("build", "install", "uninstall")},
    }
    (home / "asv.conf.json").write_text(json.dumps(config))
    if not (home / ".asv-machine.json").exists():
        run(home, "env", f"HOME={home}", "asv", "machine", "--yes")
    # `bad` alone is the whole line, GOOD included.
    said = run(home, "env", f"HOME={home}", "asv", "find", "--skip-save", "bad", "track_value")
    found = re.search(r"Greatest regression found: (\w+)", said)
    return found[1] if found else None


def trial(tool: Callable[[Path], str | None], history: History, has_step: bool) -> Trial:
    runs = Path(os.environ["RUNS"])
    runs.write_text("")
    named = tool(history.path)
    is_right = has_step and named is not None and history.culprit.startswith(named)
    return Trial(named, is_right, len(runs.read_text()), 0)


def roll(dice: random.Random) -> int:
    outlier = dice.uniform(1.2, 3) if dice.random() < 0.05 else 1
    return round(1000 * dice.gauss(1, 0.03) * outlier)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the folder of the binaries, if not on PATH")
    parser.add_argument("--trials", type=int, default=10, help="with a step")
    parser.add_argument("--flat", type=int, default=3, help="trials with no step")
    options = parser.parse_args()
    if options.bin:
        os.environ["PATH"] = f"{options.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    tools: dict[str, Callable[[Path], str | None]] = {
        "git time-of-death --measure": ours,
        "git bisect run": partial(midpoint_bisect, 1),
        "git bisect run, medians of 5": partial(midpoint_bisect, 5),
    }
    if shutil.which("asv"):
        tools["asv find, medians of 5"] = asv_find
    print("| History | Tool | Right | Wrong | No answer | Mean runs |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(XDG_STATE_HOME=name, GIT_CONFIG_GLOBAL=os.devnull)
        os.environ.update(RUNS=f"{name}/runs", SAMPLE=f"{name}/sample.sh")
        Path(os.environ["SAMPLE"]).write_text(SAMPLE)
        for title, after, count in [
            ("a 10% step", 110, options.trials),
            ("flat", 100, options.flat),
        ]:
            os.environ["AFTER"] = str(after)
            results: dict[str, list[Trial]] = {}
            for seed in range(count):
                dice = random.Random(f"{title} {seed}")
                history = build(Path(name) / "repo", 1000, dice.getrandbits(32), merges=False)
                Path(f"{name}/runs.dice").write_text("".join(f"{roll(dice)}\n" for _ in range(999)))
                for tool, search in tools.items():
                    results.setdefault(tool, []).append(trial(search, history, after != 100))
            for tool, trials in results.items():
                row(title, tool, trials)


if __name__ == "__main__":
    main()
