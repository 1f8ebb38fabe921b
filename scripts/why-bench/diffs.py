#!/usr/bin/env python3
"""Runs `git pamyo --diff` on real commits: ordinary ones, and ones that were later reverted."""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from sample import NOT_PRODUCT, SOURCE
from score import git

REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40})")
MOST_FILES = 10
RECENT = 1000


def changes_code(repo: Path, commit: str) -> bool:
    """Also false for a merge, and for a commit that the clone lacks."""
    files = git(repo, "diff-tree", "--no-commit-id", "--name-only", "-r", commit).stdout.split()
    is_code = any(SOURCE.search(file) and not NOT_PRODUCT.search(file) for file in files)
    return is_code and len(files) <= MOST_FILES


def speaks(repo: Path, what: str, revisions: str) -> set[str]:
    """Prints the findings for a reader to judge, and returns their kinds."""
    run = git(repo, "pamyo", "--diff", revisions, "--json")
    if run.returncode:
        raise SystemExit(f"{repo.name} {revisions}: {run.stderr.strip()}")
    findings = json.loads(run.stdout)["findings"]
    for finding in findings:
        print(f"{what} {repo.name} {revisions[:7]} {finding['kind']}: {finding['lines'][0]}")
        print(*(f"    {quote['text']}" for quote in finding["quotes"]), sep="\n", flush=True)
    return {finding["kind"] for finding in findings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--reverted", type=int, default=3, help="how many from each repository")
    parser.add_argument("--ordinary", type=int, default=5, help="how many from each repository")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for repo in args.clones:
        log = git(repo, "log", "--no-merges", "-z", "--format=%H %B").stdout.split("\0")[:-1]
        pairs = [(found[1], entry[:40]) for entry in log if (found := REVERTS.search(entry))]
        involved = {commit for pair in pairs for commit in pair}
        others = [entry[:40] for entry in log[:RECENT] if entry[:40] not in involved]
        draw = random.Random(repo.name)
        draw.shuffle(pairs)
        draw.shuffle(others)
        for commit, revert in [it for it in pairs if changes_code(repo, it[0])][: args.reverted]:
            counts["reverted"] += 1
            counts["reverted, spoke when made"] += bool(speaks(repo, "reverted", f"{commit}^!"))
            again = speaks(repo, "again", f"{revert}..{revert}^")
            counts["reverted, quoted the revert when made again"] += "reapplied" in again
        for commit in [it for it in others[:100] if changes_code(repo, it)][: args.ordinary]:
            counts["ordinary"] += 1
            counts["ordinary, spoke"] += bool(speaks(repo, "ordinary", f"{commit}^!"))
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
