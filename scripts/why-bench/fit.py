#!/usr/bin/env python3
"""Fits the picker's model to labelled questions, and prints weights.txt.

Needs scikit-learn. Scores on repositories left out of the fit go to stderr, with a table of stated
against observed chance. Never give it a held-out file.
"""

import argparse
import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from score import Json, clone_for, git, read_questions, says
from sklearn.feature_extraction import (  # type: ignore[import-not-found, unused-ignore]
    DictVectorizer,
)
from sklearn.linear_model import LogisticRegression  # type: ignore[import-not-found, unused-ignore]

Weights = dict[tuple[str, str], float]

# The signals that others are multiplied by. A smaller scale keeps a column's weights nearer zero.
COLUMNS = {"bias": 1.0, "bare": 0.3, "message": 0.3, "governs": 0.4, "claim": 0.6}
LOOSENESS = 0.15  # the inverse of the penalty on large weights
FOLDS = 5
BARS = (0.45, 0.5, 0.55, 0.6, 0.65, 0.7)
ALONGSIDE = 0.3  # as TICK_ALONGSIDE in the picker


def measured(clones: Path, q: Json) -> Json:
    place = f"{q['path']}:{q['line']}"
    flags = ["--rev", q["rev"], "--json", "--signals"]
    run = git(clone_for(clones, q), "pamyo", place, q["question"], *flags)
    if run.returncode:
        sys.exit(f"{q['id']}: {run.stderr.strip()}")
    excerpts = json.loads(run.stdout)["excerpts"]
    for excerpt in excerpts:
        excerpt["good"] = any(says(excerpt["text"], phrase) for phrase in q["says"])
    return {**q, "excerpts": excerpts}


def products(excerpt: Json) -> dict[str, float]:
    signals = excerpt["signals"]
    present = {name: signals[name] * scale for name, scale in COLUMNS.items() if name in signals}
    return {
        f"{name} {column}": value * setting
        for name, value in signals.items()
        for column, setting in present.items()
    }


def fit(questions: list[Json]) -> Weights:
    excerpts = [excerpt for q in questions for excerpt in q["excerpts"]]
    # Few labelled lines have had another value, so the model is also shown each right answer about
    # a value as the wrong one that it would be then.
    excerpts += [
        {"signals": {**it["signals"], "outdated": 1.0}, "good": False}
        for it in excerpts
        if it["good"] and it["signals"].keys() & {"asks_value", "asks_setting"}
    ]
    table = DictVectorizer()
    model = LogisticRegression(C=LOOSENESS, solver="newton-cholesky")
    model.fit(table.fit_transform(map(products, excerpts)), [it["good"] for it in excerpts])
    weights: Weights = {}
    for key, weight in zip(table.feature_names_, model.coef_[0].tolist(), strict=True):
        name, column = key.split()
        weights[name, column] = weight * COLUMNS[column]
    weights["bias", "bias"] += model.intercept_[0]
    return weights


def chance(excerpt: Json, weights: Weights) -> float:
    signals = excerpt["signals"]
    log_odds = sum(
        weights.get((name, column), 0) * value * signals[column]
        for column in COLUMNS.keys() & signals.keys()
        for name, value in signals.items()
    )
    return 1 / (1 + math.exp(-log_odds))


def ticks(q: Json, bar: float) -> list[Json]:
    ranked = sorted(q["excerpts"], key=lambda it: -it["chance"])
    if not ranked or ranked[0]["chance"] < bar:
        return []

    def is_sure(it: Json) -> bool:
        is_alongside = all(it[key] == ranked[0][key] for key in ("commit", "source"))
        return bool(it["chance"] >= (ALONGSIDE if is_alongside else bar))

    return list(filter(is_sure, ranked))[:2]


def cross_check(sets: dict[str, list[Json]]) -> None:
    questions = [q for own in sets.values() for q in own]
    repos = sorted({q["repo"] for q in questions})
    for fold in range(FOLDS):
        left_out = repos[fold::FOLDS]
        weights = fit([q for q in questions if q["repo"] not in left_out])
        for excerpt in (it for q in questions if q["repo"] in left_out for it in q["excerpts"]):
            excerpt["chance"] = chance(excerpt, weights)
    for name, own in sets.items():
        for bar in BARS:
            spoken = [found for q in own if (found := ticks(q, bar))]
            ticked = sum(any(it["good"] for it in found) for found in spoken)
            silent = sum(not q["says"] and not ticks(q, bar) for q in own)
            print(
                f"{name} from {bar:.2f}: ticked {ticked / sum(bool(q['says']) for q in own):.1%},",
                f"misled {(len(spoken) - ticked) / len(own):.1%},",
                f"right {(ticked + silent) / len(own):.1%}",
                file=sys.stderr,
            )
    excerpts = [it for q in questions for it in q["excerpts"]]
    for fifth in range(5):
        alike = [it for it in excerpts if int(it["chance"] * 5) == fifth]
        stated, observed = (sum(it[key] for it in alike) / len(alike) for key in ("chance", "good"))
        print(f"stated {stated:.0%}, observed {observed:.0%} of {len(alike)}", file=sys.stderr)


def table(weights: Weights) -> str:
    rows = [f"{'signal':22}" + "".join(f"{column:>9}" for column in COLUMNS)]
    for name in sorted({name for name, _ in weights}):
        rows.append(f"{name:22}" + "".join(f"{weights.get((name, it), 0):9.2f}" for it in COLUMNS))
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="folder with one clone per repository")
    parser.add_argument("questions", type=Path, nargs="+")
    args = parser.parse_args()
    with ThreadPoolExecutor(4) as pool:
        sets = {
            file.name: list(pool.map(lambda q: measured(args.clones, q), read_questions([file])))
            for file in args.questions
        }
    cross_check(sets)
    print(table(fit([q for own in sets.values() for q in own])))


if __name__ == "__main__":
    main()
