#!/usr/bin/env python3
"""Times `git seance archive` and `restore` beside `tar --zstd`, on synthetic projects."""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Cost, run_once

MEGABYTE = 1_000_000


def commit_all(top: Path) -> None:
    """Into one pack, which takes `git add` many times as long."""
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=top, check=True)
    with tempfile.TemporaryFile() as stream:
        who = b"Bench (synthetic) <bench@example.invalid> 1600000000 +0000"
        stream.write(b"commit refs/heads/main\ncommitter %b\ndata 0\n" % who)
        for path in [top / ".gitignore", *top.glob("src/*/*")]:
            name, content = path.relative_to(top).as_posix().encode(), path.read_bytes()
            stream.write(b"M 644 inline %b\ndata %d\n%b\n" % (name, len(content), content))
        stream.seek(0)
        load = ["git", "-c", "pack.compression=0", "fast-import", "--quiet", "--depth=0"]
        subprocess.run(load, cwd=top, stdin=stream, check=True)
    subprocess.run(["git", "reset", "-q", "--refresh"], cwd=top, check=True)


def text(size: int) -> bytes:
    """Hexadecimal lines, which pack to about half."""
    return random.randbytes(size // 2).hex("\n", 32).encode()[:size]


def large(top: Path, scale: float) -> None:
    """5 GB of ignored data in ten files: half of it random, and half text."""
    (top / "data").mkdir()
    for number in range(10):
        with (top / "data" / f"part-{number}").open("wb") as file:
            for _ in range(int(500 * scale)):
                file.write(os.urandom(MEGABYTE) if number % 2 else text(MEGABYTE))


def many(top: Path, scale: float) -> None:
    """200,000 tracked files of 2 kB, with their objects in one pack."""
    for number in range(int(200_000 * scale)):
        folder = top / "src" / f"module-{number // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file-{number}.txt").write_bytes(text(2000))


def measure(seance: Path, fill: Callable[[Path, float], None], scale: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        top = folder / "project"
        top.mkdir()
        (top / ".gitignore").write_text("data\n")
        fill(top, scale)
        commit_all(top)

        def timed(*command: str) -> Cost:
            os.sync()
            return run_once(command, folder)

        tar = timed("tar", "--zstd", "-cf", "plain.tar.zst", "project")
        (folder / "plain.tar.zst").unlink()
        archive = timed(str(seance), "archive", "project", "ours.tar.zst")
        restore = timed(str(seance), "restore", "ours.tar.zst", "back")
    print(fill.__doc__)
    for name, cost in [("tar --zstd", tar), ("archive", archive), ("restore", restore)]:
        print(
            f"  {name:10} {cost.wall:6.1f} s ({cost.wall / tar.wall:.1f}x)"
            f" {cost.cpu:6.1f} s of CPU ({cost.cpu / tar.cpu:.1f}x) {cost.megabytes:4.0f} MB",
            flush=True,
        )


def main() -> None:
    cases = {"large": large, "many": many}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of git-seance")
    parser.add_argument("--scale", type=float, default=1, help="the share of each case to run")
    parser.add_argument("--only", choices=cases)
    args = parser.parse_args()
    random.seed(1031)
    for name, fill in cases.items():
        if args.only in (None, name):
            measure(args.bin.resolve() / "git-seance", fill, args.scale)


if __name__ == "__main__":
    main()
