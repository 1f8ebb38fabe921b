#!/usr/bin/env python3
"""Asks a bare "why?" about lines drawn at random, and prints the answers for a reader to judge."""

import argparse
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = re.compile(r"\.(c|cc|cpp|cs|ex|h|go|java|js|kt|lua|php|py|rb|rs|sh|swift|ts)$")
NOT_PRODUCT = re.compile(
    r"(^|/)(t|tests?|testing|specs?|docs?|examples?|samples?|vendor|third_party|benchmarks?)/"
    r"|[a-z]Test/|[-_.]tests?\.|Test\."
)
NOT_CODE = re.compile(r"\s*(//|/\*|\*|#\s|#$|#include|import |from |use |package |require )")


def git(repo: Path, *args: str) -> str:
    run = subprocess.run(
        ["git", "-C", str(repo), *args],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if run.returncode not in (0, 1):
        sys.exit(f"git {args[0]} failed in {repo}: {run.stderr.strip()}")
    return run.stdout


def code_lines(repo: Path, rev: str) -> Iterator[tuple[str, int]]:
    """Every line of the product's source that has a word on it and is not a comment or import."""
    for match in git(repo, "grep", "-z", "-n", "-I", "-E", "[A-Za-z]{4}", rev).split("\n"):
        if match.count("\0") == 2:
            name, number, text = match.split("\0")
            path = name.removeprefix(f"{rev}:")
            if SOURCE.search(path) and not NOT_PRODUCT.search(path) and not NOT_CODE.match(text):
                yield path, int(number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+", help="the repositories, drawn from in turn")
    parser.add_argument("--lines", type=int, default=100, help="how many lines to draw in all")
    parser.add_argument("--seed", default="1", help="the same seed and commits give the same lines")
    parser.add_argument("--rev", default="HEAD")
    args = parser.parse_args()

    spoke = 0
    for index, repo in enumerate(args.clones):
        share = len(range(index, args.lines, len(args.clones)))
        lines = list(code_lines(repo, args.rev))
        draw = random.Random(f"{args.seed} {repo.name}")
        for path, line in draw.sample(lines, min(share, len(lines))):
            place = f"{path}:{line}"
            answer = json.loads(
                git(repo, "pamyo", place, "--rev", args.rev, "--json", "--no-model")
            )
            kept = [quote for quote in answer["quotes"] if quote["verdict"] == "kept"]
            if kept:
                spoke += 1
                print(f"{repo.name} {place}   {answer['code'][0].strip()}")
            for quote in kept:
                print(f"    {quote['commit'][:7]} {quote['source']}: {quote['text']}", flush=True)
    print(f"spoke on {spoke} of {args.lines} lines")


if __name__ == "__main__":
    main()
