#!/usr/bin/env python3
"""Times the commands of `git seance` on one synthetic repository, as each input grows ten times.

Each cell is the CPU time at the larger size, and how many times that of the smaller it is.
"""

from __future__ import annotations

import argparse
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import run_once

WHO = "Synthetic Author <author@example.invalid>"
MOST_CPU_SECONDS = 60
MOST_BYTES = 2 << 30


def git(top: Path, *args: str, stdin: str | None = None) -> str:
    command = ["git", "-C", str(top), *args]
    return subprocess.run(command, input=stdin, text=True, check=True, capture_output=True).stdout


def commit(ref: str, number: int, path: str, parent: str = "") -> str:
    text = f"value = {number:06}\n"
    return (
        f"commit {ref}\ncommitter {WHO} {1_600_000_000 + number} +0000\ndata 4\nwork\n"
        + (f"from {parent}\n" if parent else "")
        + f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
    )


def load(top: Path, steps: list[str]) -> None:
    git(
        top, "fast-import", "--quiet", stdin=commit("refs/heads/main", 0, "app.py") + "".join(steps)
    )
    git(top, "update-ref", "refs/remotes/origin/main", "main")
    git(top, "pack-refs", "--all")
    git(top, "reset", "-q", "--hard")


def branches(top: Path, size: int) -> None:
    """unmerged branches, each from another commit and each with a new file"""
    load(
        top,
        [
            commit(f"refs/heads/b{n}", n, f"new/{n}.py", "refs/heads/main")
            + commit("refs/heads/main", n + 1, "app.py")
            for n in range(size)
        ],
    )


def rivals(top: Path, size: int) -> None:
    """unmerged branches that change the line that every later commit changes"""
    forks = [commit(f"refs/heads/b{n}", size + n, "app.py", "refs/heads/main") for n in range(size)]
    load(top, forks + [commit("refs/heads/main", n, "app.py") for n in range(1, size)])


def stack(top: Path, size: int) -> None:
    """unmerged branches, each on the one before"""
    names = ["refs/heads/main"] + [f"refs/heads/b{n}" for n in range(size)]
    steps = [commit(names[n + 1], n, "new.py", names[n]) for n in range(size)]
    load(top, [*steps, commit("refs/heads/main", 1, "app.py")])


def tags(top: Path, size: int) -> None:
    """annotated tags"""
    tag = f"from refs/heads/main\ntagger {WHO} 1600000000 +0000\ndata 0\n"
    load(top, [commit("refs/heads/main", n, "app.py") + f"tag v{n}\n{tag}" for n in range(size)])


def stashes(top: Path, size: int) -> None:
    """stashes"""
    steps = [commit(f"refs/s/{n}", n, "app.py", "refs/heads/main") for n in range(1, size + 1)]
    load(top, steps)
    ids = git(top, "for-each-ref", "--format=%(objectname)", "refs/s").split()
    (top / ".git/packed-refs").write_text(git(top, "show-ref", "main"))
    (top / ".git/refs/stash").write_text(ids[-1] + "\n")
    lines = [f"{'0' * 40} {it} {WHO} 1600000000 +0000\tOn main: work\n" for it in ids]
    (top / ".git/logs/refs/stash").write_text("".join(lines))


def untracked(top: Path, size: int) -> None:
    """untracked files in one folder"""
    load(top, [])
    for number in range(size):
        (top / f"{number}.py").write_text(f"value = {number}\n")


def folders(top: Path, size: int) -> None:
    """untracked folders, in ten nests, each with a file"""
    load(top, [])
    for nest in range(10):
        folder = top / str(nest)
        for _ in range(size // 10):
            folder /= "d"
            folder.mkdir(parents=True)
            (folder / "a.py").write_text("value = 1\n")


def measure(seance: str, fill: Callable[[Path, int], None], size: int) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        top = Path(scratch) / "yard" / "project"
        top.mkdir(parents=True)
        git(top, "init", "-q", "-b", "main", "--template=")
        git(top, "remote", "add", "origin", "https://example.invalid/project")
        fill(top, size)
        commands = [
            ["graveyard"],
            ["graveyard", "--at-risk"],
            ["record"],
            ["search", "value"],
            ["archive", ".", scratch],
        ]
        costs = [run_once([seance, *it, "--no-cache"], top, (0, 1)) for it in commands]
        # Python's own removal recurses, and these folders are too deep for it.
        subprocess.run(["rm", "-rf", top], check=True)
        return [(cost.cpu, cost.megabytes) for cost in costs]


def main() -> None:
    cases = {it.__name__: it for it in [branches, rivals, stack, tags, stashes, untracked, folders]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of git-seance")
    parser.add_argument("--only", choices=cases, nargs="+", default=list(cases))
    parser.add_argument("--size", type=int, default=10_000, help="the larger size")
    args = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "SEANCE_"))]:
        del os.environ[name]
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    seance = str(args.bin.resolve() / "git-seance")
    print("| Input | `graveyard` | `--at-risk` | `record` | `search` | `archive` | Most memory |")
    print("|" + "---|" * 7)
    for name in args.only:
        small, large = (measure(seance, cases[name], it) for it in (args.size // 10, args.size))
        cells = [f"{b:.2f} s, {b / a:.0f}x" for (a, _), (b, _) in zip(small, large, strict=True)]
        memory = max(megabytes for _, megabytes in large)
        row = [f"{args.size:,} {cases[name].__doc__}", *cells, f"{memory:.0f} MB"]
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
