#!/usr/bin/env python3
"""Measures `git seance ask`: retrieval with no model, and the reuse of a model's prompt cache.

    ghost.py retrieval CLONE QUESTION
    ghost.py prompt-cache CLONE OTHER_CLONE --model NAME

git-seance must be on PATH. The second form needs a real Ollama at OLLAMA_HOST that nobody else
is using, and asks OTHER_CLONE once in each round so that the first question finds a cold cache.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from timing import run_once

QUESTIONS = ["What were your last words?", "Why did you die?", "What were you meant to be?"]


def retrieval(clone: str, question: str, rounds: int) -> None:
    for arguments in (["record"], ["ask", "--no-model", question], ["search", question]):
        runs = [run_once(["git-seance", *arguments], Path(clone)) for _ in range(rounds)]
        wall = statistics.median(run.wall for run in runs)
        cpu = statistics.median(run.cpu for run in runs)
        peak = max(run.megabytes for run in runs)
        print(f"{arguments[0]:8}{wall:6.2f} s  {cpu:6.2f} s of CPU  {peak:5.0f} MB")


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
    parser.add_argument("what", choices=["retrieval", "prompt-cache"])
    parser.add_argument("clone")
    parser.add_argument("second", metavar="QUESTION|OTHER_CLONE")
    parser.add_argument("--model")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.what == "retrieval":
        retrieval(options.clone, options.second, options.rounds)
    elif options.model:
        prompt_cache(options.clone, options.second, options.model, options.rounds)
    else:
        parser.error("prompt-cache needs --model")


if __name__ == "__main__":
    main()
