#!/usr/bin/env python3
"""Replaces the README's recording with the output of a real run on the synthetic samples.

scripts/record.py target/release
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

README = Path(__file__).parent.parent / "README.md"
# The sample, the command, and the line at which its output is cut to fit the first screen.
SCENES = [
    ("shop", 'git pamyo orders/payment.py:8 "why seven?"', "  answered by"),
    ("session-expiry", "git time-of-death good bad -- sh test.sh", "Undoing"),
    ("graveyard/oauth-bridge", 'git seance ask "where was I?"', "\n\n"),
]


def record(binaries: Path, home: Path) -> str:
    env = {
        "PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "COLUMNS": "100",
        "TZ": "America/Los_Angeles",
        # Nothing listens on port 0, so the built-in engine speaks.
        "OLLAMA_HOST": "127.0.0.1:0",
    }

    def run(folder: Path, command: str) -> str:
        return subprocess.check_output(shlex.split(command), cwd=folder, env=env, text=True)

    run(home, "git seance demo .")
    scenes = []
    for sample, command, cut in SCENES:
        shown, found, _ = run(home / sample, command).partition(cut)
        if not found:
            sys.exit(f"'{command}' no longer prints {cut!r}")
        scenes.append(f"$ {command}\n{shown.rstrip()}\n")
    return "\n".join(scenes)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        recording = f"```console\n{record(Path(sys.argv[1]).resolve(), Path(home))}```"
    block = re.compile(r"```console\n.*?```", re.DOTALL)
    README.write_text(block.sub(lambda _: recording, README.read_text("utf-8"), count=1), "utf-8")


if __name__ == "__main__":
    main()
