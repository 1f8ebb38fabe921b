#!/usr/bin/env python3
"""Measures `git seance ask`: retrieval with no model, and the reuse of a model's prompt cache.

    ghost.py retrieval CLONE QUESTION
    ghost.py follow-ups CLONE QUESTION
    ghost.py prompt-cache CLONE OTHER_CLONE --model NAME

git-seance must be on PATH. The second form needs Linux. The third needs a real Ollama at
OLLAMA_HOST that nobody else is using, and asks OTHER_CLONE once in each round so that the first
question finds a cold cache.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from timing import run_once

QUESTIONS = ["What were your last words?", "Why did you die?", "What were you meant to be?"]
FOLLOW_UPS = [
    "tell me more",
    "when was that added?",
    "what else did that commit change?",
    "why?",
    "and the reflog?",
    "where was I?",
]


def retrieval(clone: str, question: str, rounds: int) -> None:
    commands = {
        "git log": ["git", "log", "--format=%B"],
        "record": ["git-seance", "record"],
        "ask": ["git-seance", "ask", "--no-model", question],
        "search": ["git-seance", "search", question],
    }
    turns = [[run_once(it, Path(clone)) for it in commands.values()] for _ in range(rounds)]
    for at, name in enumerate(commands):
        wall = statistics.median(turn[at].wall for turn in turns)
        cpu = statistics.median(turn[at].cpu for turn in turns)
        peak = max(turn[at].megabytes for turn in turns)
        print(f"{name:8}{wall:6.2f} s  {cpu:6.2f} s of CPU  {peak:5.0f} MB")


def follow_ups(clone: str, question: str) -> None:
    """The time of each turn of one conversation on a terminal."""
    ours, theirs = os.openpty()
    command = ["git-seance", "--no-model"]
    env = {**os.environ, "TERM": "xterm", "GIT_PAGER": "cat"}
    ghost = subprocess.Popen(command, cwd=clone, env=env, stdin=theirs, stdout=theirs)
    os.close(theirs)

    def cpu_at_next_prompt() -> float:
        # The line editor turns bracketed paste on when it is ready for a line.
        shown = b""
        while b"\x1b[?2004h" not in shown:
            shown += os.read(ours, 1 << 16)
        threads = Path(f"/proc/{ghost.pid}/task").glob("*/schedstat")
        return sum(int(it.read_text().split()[0]) for it in threads) / 1e6

    try:
        before = cpu_at_next_prompt()
        for line in [question, *FOLLOW_UPS]:
            started = time.perf_counter()
            os.write(ours, f"{line}\r".encode())
            after = cpu_at_next_prompt()
            took = 1000 * (time.perf_counter() - started)
            print(f"{took:6.0f} ms {after - before:6.0f} ms of CPU  {line}")
            before = after
    finally:
        ghost.kill()
        ghost.wait()


def ask(clone: str, question: str, model: str) -> dict[str, Any]:
    command = ["git-seance", "ask", "--json", "--model", model, question]
    ran = subprocess.run(command, cwd=clone, stdout=subprocess.PIPE, check=False)
    if ran.returncode > 1:
        sys.exit(f"git seance ask exited with {ran.returncode}")
    answer: dict[str, Any] = json.loads(ran.stdout)
    return answer


def prompt_cache(clone: str, other: str, model: str, rounds: int) -> None:
    for number in range(1, rounds + 1):
        ask(other, QUESTIONS[0], model)
        for index, question in enumerate(QUESTIONS):
            answer = ask(clone, question, model)
            state = "warm" if index else "cold"
            cost = f"{answer['prompt_tokens']} tokens read in {answer['prompt_ms']} ms"
            print(f"round {number}  {state}  {cost}  ({answer['speaker']['engine']})  {question}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["retrieval", "follow-ups", "prompt-cache"])
    parser.add_argument("clone")
    parser.add_argument("second", metavar="QUESTION|OTHER_CLONE")
    parser.add_argument("--model")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.what == "retrieval":
        retrieval(options.clone, options.second, options.rounds)
    elif options.what == "follow-ups":
        follow_ups(options.clone, options.second)
    elif options.model:
        prompt_cache(options.clone, options.second, options.model, options.rounds)
    else:
        parser.error("prompt-cache needs --model")


if __name__ == "__main__":
    main()
