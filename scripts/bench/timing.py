"""Times one run of a command, for the benchmarks in this folder."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Cost:
    wall: float
    cpu: float
    # The peak of the command's own process on Linux; elsewhere, of its largest child too.
    megabytes: float


def watch_memory(pid: int, done: threading.Event, peaks: list[float]) -> None:
    # Often at first, or a short run would go unseen and be given this script's own peak.
    pause = 0.001
    while not done.wait(pause):
        pause = min(pause * 1.5, 0.02)
        try:
            status = Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return
        peaks += [int(kilobytes) / 1e3 for kilobytes in re.findall(r"VmHWM:\s*(\d+)", status)]


def run_once(command: Sequence[str], cwd: Path, statuses: Sequence[int] = (0,)) -> Cost:
    """Any exit status but those named ends the benchmark."""
    done = threading.Event()
    peaks: list[float] = []
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors)
        threading.Thread(target=watch_memory, args=(child.pid, done, peaks)).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        done.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in statuses:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed: {errors.read().decode(errors='replace')}")
    with_children = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(peaks, default=with_children))
