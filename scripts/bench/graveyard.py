#!/usr/bin/env python3
"""Times `git seance graveyard` and `git seance record` beside the tools they replace.

    scripts/bench/graveyard.py --bin target/release --record GIT_CLONE CLONE...

The small repositories are synthetic. The large ones are fresh clones of the clones named, made
in a temporary folder, because the peers rewrite the index of whatever they read. mgitstatus,
gfold and onefetch are taken from PATH; a row whose peer is missing says so.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import Cost, run_once

DAY = 86_400
SMALL = 200
NAME, EMAIL = "Synthetic Author", "author@example.invalid"
SUBJECTS = ["Add the {}", "Fix the {}", "Test the {}", "Simplify the {}", "wip: {}"]
PARTS = ["parser", "cache", "router", "store", "session", "report", "queue", "theme"]
STATUS_LOOP = 'for repo in "$1"/*/; do git -C "$repo" status; done'


def git(folder: Path, *args: str, stdin: str | None = None) -> None:
    command = ["git", "-C", str(folder), *args]
    subprocess.run(command, input=stdin, text=True, check=True, stdout=subprocess.DEVNULL)


def history(dice: random.Random, ended: int) -> str:
    """A fast-import stream of 5 to 60 commits over 16 source files and a README."""
    stream = []
    commits = dice.randint(5, 60)
    for number in range(commits):
        part = dice.choice(PARTS)
        lines = [f"{part}_{line} = {dice.random()}" for line in range(dice.randint(10, 120))]
        if dice.random() < 0.2:
            lines.append(f"# TODO: finish the {part}")
        files = {f"{dice.choice(['src', 'tests'])}/{part}.py": "\n".join(lines) + "\n"}
        if number == 0:
            files |= {"README.md": "# Sample\n\n- [ ] ship it\n", ".gitignore": ".env\n"}
        subject = dice.choice(SUBJECTS).format(part)
        when = ended - (commits - number) * DAY
        stream.append(f"commit refs/heads/main\ncommitter {NAME} <{EMAIL}> {when} +0000\n")
        stream.append(f"data {len(subject)}\n{subject}\n")
        stream += [
            f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()
        ]
    return "".join(stream)


def small_repository(folder: Path, seed: int) -> None:
    """Most are dead and pushed; some have unpushed commits, edits, a stash or an .env."""
    dice = random.Random(seed)
    ended = int(time.time()) - dice.randint(0, 1500) * DAY
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main", "--template=")
    git(folder, "fast-import", "--quiet", stdin=history(dice, ended))
    git(folder, "reset", "-q", "--hard")
    if dice.random() < 0.8:
        git(folder, "remote", "add", "origin", f"https://example.invalid/{folder.name}")
        git(
            folder, "update-ref", "refs/remotes/origin/main", dice.choice(["main"] * 3 + ["main~2"])
        )
    if dice.random() < 0.1:
        (folder / "README.md").write_text("# Stashed\n")
        git(folder, "stash", "-q")
    for name, chance in [("README.md", 0.25), ("scratch.py", 0.2), (".env", 0.1)]:
        if dice.random() < chance:
            (folder / name).write_text("unsaved = True\n")
            os.utime(folder / name, (ended, ended))


def small_repositories(folder: Path, count: int) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(
            pool.map(lambda seed: small_repository(folder / f"project-{seed}", seed), range(count))
        )


def settle(folder: Path) -> None:
    """An index written in the same second as its files makes every reader hash them all."""
    time.sleep(1.1)
    subprocess.run(["sh", "-c", STATUS_LOOP, "sh", folder], check=True, stdout=subprocess.DEVNULL)


def measure(commands: list[list[str]], cwd: Path, runs: int) -> list[Cost]:
    """Medians, and the highest memory. The commands take turns, after one round to warm up."""
    rounds = [[run_once(command, cwd) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Cost(
            statistics.median(cost.wall for cost in costs),
            statistics.median(cost.cpu for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def compare(work: str, ours: list[str], peers: dict[str, list[str]], cwd: Path, runs: int) -> None:
    present = {name: command for name, command in peers.items() if shutil.which(command[0])}
    own, *others = measure([ours, *present.values()], cwd, runs)
    for name, peer in zip(present, others, strict=True):
        print(
            f"| {work} | {own.wall:.3f} s | {name} | {peer.wall:.3f} s | {own.wall / peer.wall:.2f}x "
            f"| {own.cpu / peer.cpu:.2f}x | {own.megabytes:.0f} MB |",
            flush=True,
        )
    for name in sorted(peers.keys() - present.keys()):
        print(f"| {work} | {own.wall:.3f} s | {name} | not on PATH | | | {own.megabytes:.0f} MB |")


def graveyard(seance: str, folder: Path, expected: int) -> list[str]:
    """The command to time, once it is known to read every repository."""
    command = [seance, "graveyard", "--all", "--no-cache", str(folder)]
    report = json.loads(
        subprocess.run([*command, "--json"], check=True, capture_output=True).stdout
    )
    read = [repo for repo in report["repos"] if repo["status"] != "unreadable"]
    if len(read) != expected:
        sys.exit(f"the graveyard read {len(read)} of the {expected} repositories in {folder}")
    return command


def scanners(folder: Path) -> dict[str, list[str]]:
    return {
        "`git status` loop": ["sh", "-c", STATUS_LOOP, "sh", str(folder)],
        "mgitstatus": ["mgitstatus", "--depth", "1", str(folder)],
        "gfold": ["gfold", str(folder)],
    }


def compare_sizes(work: str, scan: list[str], cwd: Path, runs: int) -> None:
    peers = {"`du -s`": ["du", "-s", scan[-1]]}
    compare(f"`--at-risk` on {work}", [*scan, "--at-risk"], peers, cwd, runs)


def fresh_clones(sources: list[Path], folder: Path) -> None:
    folder.mkdir()
    for source in sources:
        git(folder, "clone", "-q", str(source))
    settle(folder)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clones", nargs="*", type=Path, help="large clones, to scan as one folder")
    parser.add_argument(
        "--bin", type=Path, default=Path("target/release"), help="the folder of git-seance"
    )
    parser.add_argument("--record", type=Path, help="a clone of git/git, for `record`")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--no-growth", action="store_true", help="skip the 2,000 repositories")
    options = parser.parse_args()
    seance, runs = str(options.bin.resolve() / "git-seance"), options.runs
    clones = [clone.resolve() for clone in options.clones]

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        (work / ".gitconfig").write_text(f"[user]\nname = {NAME}\nemail = {EMAIL}\n")
        for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "SEANCE_"))]:
            del os.environ[name]
        os.environ["HOME"] = temporary

        print("| Work | Ours | Peer | Theirs | Ratio | CPU ratio | Our memory |\n|" + "---|" * 7)
        small_repositories(work / "small", SMALL)
        settle(work / "small")
        small = graveyard(seance, work / "small", SMALL)
        compare(f"{SMALL} small repositories", small, scanners(work / "small"), work, runs)
        compare_sizes(f"{SMALL} small repositories", small, work, runs)
        if clones:
            fresh_clones(clones, work / "large")
            large = graveyard(seance, work / "large", len(clones))
            compare(f"{len(clones)} large clones", large, scanners(work / "large"), work, runs)
            compare_sizes(f"{len(clones)} large clones", large, work, runs)
        if options.record:
            fresh_clones([options.record.resolve()], work / "record")
            [clone] = (work / "record").iterdir()
            record = [seance, "record", "--no-cache"]
            compare(f"`record` in {clone.name}", record, {"onefetch": ["onefetch"]}, clone, runs)
        if not options.no_growth:
            small_repositories(work / "many", SMALL * 10)
            settle(work / "many")
            many = graveyard(seance, work / "many", SMALL * 10)
            compare(
                f"{SMALL * 10} small repositories", many, {f"ours on {SMALL}": small}, work, runs
            )


if __name__ == "__main__":
    main()
