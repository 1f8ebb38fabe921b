#!/usr/bin/env python3
"""Fits the built-in engine's weights to labelled questions, and prints weights.txt.

Needs scikit-learn. Scores on repositories left out of the fit go to stderr.
Never give it held-out.jsonl.
"""

import argparse
import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from score import QUOTES_READ, Json, clone_for, git, read_questions, says
from sklearn.linear_model import LogisticRegression  # type: ignore[import-not-found, unused-ignore]

Weights = dict[str, float]

# How likely a sentence must be to be quoted. Whoever asks something particular has met a puzzle,
# and is served by a likely answer. Most lines have no reason of their own, so "why?" needs more.
LEAST_CHANCE = {"asked": 0.2, "bare": 0.55}
FOLDS = 6
LOOSENESS = 0.3  # the inverse of the penalty on large weights


def measured(clones: Path, q: Json) -> Json:
    place = f"{q['path']}:{q['line']}"
    flags = ["--rev", q["rev"], "--json", "--signals"]
    run = git(clone_for(clones, q), "pamyo", place, q["question"], *flags)
    if run.returncode:
        sys.exit(f"{q['id']}: {run.stderr.strip()}")
    sentences = json.loads(run.stdout)["sentences"]
    for sentence in sentences:
        sentence["signals"] = dict(sentence["signals"])
        sentence["good"] = any(says(sentence["text"], phrase) for phrase in q["says"])
    mode = "bare" if any(sentence["bare"] for sentence in sentences) else "asked"
    return {**q, "sentences": sentences, "mode": mode}


def least_odds(mode: str) -> float:
    return math.log(LEAST_CHANCE[mode] / (1 - LEAST_CHANCE[mode]))


def fit(questions: list[Json], names: list[str], mode: str) -> Weights:
    sentences = [sentence for q in questions for sentence in q["sentences"]]
    rows = [[sentence["signals"].get(name, 0) for name in names] for sentence in sentences]
    model = LogisticRegression(C=LOOSENESS, max_iter=5000)
    model.fit(rows, [sentence["good"] for sentence in sentences])
    weights = dict(zip(names, model.coef_[0].tolist(), strict=True))
    weights["bias"] += model.intercept_[0] - least_odds(mode)
    # A line that only sets a number is a puzzle in itself, however it is asked about.
    weights["value"] += least_odds(mode) - least_odds("asked")
    return weights


def quoted(q: Json, weights: Weights) -> list[Json]:
    def score(sentence: Json) -> float:
        return float(sum(weights[name] * value for name, value in sentence["signals"].items()))

    passing = (sentence for sentence in q["sentences"] if score(sentence) >= 0)
    return sorted(passing, key=score, reverse=True)[:QUOTES_READ]


def cross_check(questions: list[Json], names: list[str], mode: str) -> None:
    repos = sorted({q["repo"] for q in questions})
    right = misled = spoke = 0
    for fold in range(FOLDS):
        left_out = repos[fold::FOLDS]
        rest = [q for q in questions if q["repo"] not in left_out]
        weights = fit(rest, names, mode)
        for q in (q for q in questions if q["repo"] in left_out):
            quotes = quoted(q, weights)
            is_right = any(quote["good"] for quote in quotes) if q["says"] else not quotes
            right += is_right
            spoke += bool(quotes)
            misled += bool(quotes) and not is_right
    print(
        f"{mode}: {right} of {len(questions)} right, spoke on {spoke}, misled on {misled}",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="folder with one clone per repository")
    parser.add_argument("questions", type=Path, nargs="+")
    args = parser.parse_args()
    with ThreadPoolExecutor(4) as pool:
        questions = list(
            pool.map(lambda q: measured(args.clones, q), read_questions(args.questions))
        )
    names = sorted({name for q in questions for s in q["sentences"] for name in s["signals"]})
    columns = []
    for mode in LEAST_CHANCE:
        own = [q for q in questions if q["mode"] == mode]
        cross_check(own, names, mode)
        columns.append(fit(own, names, mode))
    print(f"{'# Made by fit.py':22} {'asked':>6} {'bare':>6}")
    for name in names:
        print(f"{name:22}", *(f"{weights[name]:6.2f}" for weights in columns))


if __name__ == "__main__":
    main()
