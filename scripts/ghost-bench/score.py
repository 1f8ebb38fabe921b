#!/usr/bin/env python3
"""Asks the ghost the questions of one half, with no model, and scores its answers.

    score.py tuning.jsonl CLONES [--binary PATH] [--show misses|all]

CLONES holds each repository under its own name, checked out at the commit that its questions give.
They are asked through `git seance serve`, so that a follow-up shares a conversation.
"""

import argparse
import json
import re
import subprocess
import sys
import urllib.request
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def ask(address: str, clone: Path, question: str, conversation: str) -> Json:
    base, token = re.split(r"/?[?#].*token=", address)
    body = {"repo": str(clone), "question": question, "conversation": conversation}
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{base}/api/ask", json.dumps(body).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        answer: Json = json.load(response)
    return answer


def is_right(row: Json, answer: Json) -> bool:
    """A thing that never happened must be refused. Otherwise the text needs a key of each group."""
    if row["kind"] == "never":
        return bool(answer["outcome"] != "answered")
    text = " ".join(answer["text"].lower().split())
    return all(any(key.lower() in text for key in keys) for keys in row["needs"])


def clone_of(row: Json, clones: Path) -> Path:
    clone: Path = clones / row["repo"].split("/")[1]
    command = ["git", "-C", str(clone), "rev-parse", "HEAD"]
    head = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    if head != row["commit"]:
        sys.exit(f"{clone} must be a clone of {row['repo']}, at {row['commit']}")
    return clone


def score(rows: list[Json], clones: Path, address: str, show: str | None) -> None:
    asked: Counter[str] = Counter()
    right: Counter[str] = Counter()
    conversation, doubted, hedged = "", 0, 0
    for row in rows:
        conversation = conversation if row["kind"] == "follow" else row["id"]
        answer = ask(address, clone_of(row, clones), row["question"], conversation)
        is_hit = is_right(row, answer)
        for kind in [row["kind"]] + ["answerable"] * (row["kind"] != "never"):
            asked[kind] += 1
            right[kind] += is_hit
        hedged += is_hit and row["kind"] != "never" and answer["outcome"] != "answered"
        doubts = [piece for piece in answer["pieces"] if piece.get("verdict", "real") != "real"]
        doubted += len(doubts)
        if show == "all" or (show and (doubts or not is_hit)):
            mark = "ok  " if is_hit else "MISS"
            print(f"{mark} {row['id']} {row['question']} ({answer['outcome']})")
            print("".join(f"     {line}\n" for line in answer["text"].splitlines()), end="")
            print("".join(f"     ! {it['id']}: {it['reason']}\n" for it in doubts), end="")
    for kind in sorted(asked):
        print(f"{kind:12}{right[kind]:3} of {asked[kind]:3}")
    print(f"useful, though the outcome is not 'answered': {hedged}")
    print(f"citations that are not real: {doubted}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--binary", default="git-seance")
    parser.add_argument("--show", choices=["misses", "all"])
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.questions.read_text("utf-8").splitlines()]
    clones = options.clones.resolve()
    command = [options.binary, "serve", str(clones), "--no-model", "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip() if server.stdout else ""
            score(rows, clones, address, options.show)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
