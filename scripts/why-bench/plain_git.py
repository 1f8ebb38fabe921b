#!/usr/bin/env python3
"""Scores the peer: what git blame, git show and the comments above a line put on screen."""

import argparse
import json
import re
from pathlib import Path

from score import UNANSWERABLE, Json, clone_for, git, on_screen, read_questions

LINES_ABOVE = 8
COMMENT = re.compile(r"(?:^|\s)(?:#+|//+|/\*+|\*|--)\s(.*)")


def seen(repo: Path, q: Json) -> list[str]:
    line, rev, path = q["line"], q["rev"], q["path"]
    lines = git(repo, "show", f"{rev}:{path}").stdout.split("\n")
    near = lines[max(0, line - 1 - LINES_ABOVE) : line]
    texts = [found[1] for found in map(COMMENT.search, near) if found]
    # Blame prints nothing where it fails, and the reader is then left with the comments.
    blame = git(repo, "blame", "--porcelain", f"-L{line},{line}", rev, "--", path).stdout
    return texts + [git(repo, "log", "-1", "--format=%B", id).stdout for id in blame.split()[:1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="folder with one clone per repository")
    parser.add_argument("questions", type=Path, nargs="+")
    args = parser.parse_args()
    answerable = [q for q in read_questions(args.questions) if q["kind"] not in UNANSWERABLE]
    shown = sum(on_screen(seen(clone_for(args.clones, q), q), q) for q in answerable)
    print(json.dumps({"shown": f"{shown}/{len(answerable)}"}))


if __name__ == "__main__":
    main()
