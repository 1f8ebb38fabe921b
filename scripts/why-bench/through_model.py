#!/usr/bin/env python3
"""Runs the benchmark through a model three times over, and keeps its exact replies."""

import argparse
import json
import random
import statistics
from collections import defaultdict
from pathlib import Path

from score import Json, ask, clone_for, read_questions, totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="folder with one clone per repository")
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--model", required=True)
    parser.add_argument(
        "--replies", type=Path, required=True, help="a new file, one line an answer"
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--sample", type=int, help="ask only this many, the same ones each time")
    args = parser.parse_args()
    if args.replies.exists():
        parser.error(f"{args.replies} exists; name a new file")
    questions = read_questions(args.questions)
    if args.sample:
        questions = random.Random(1).sample(questions, min(args.sample, len(questions)))

    with args.replies.open("x", encoding="utf-8") as replies:
        for run in range(1, args.runs + 1):
            by_kind: dict[str, list[Json]] = defaultdict(list)
            prompts, fell_back = [], 0
            for question in questions:
                result = ask(clone_for(args.clones, question), question, ["--model", args.model])
                entry = {"run": run, "id": question["id"], "model": args.model, **result}
                print(json.dumps(entry, ensure_ascii=False), file=replies, flush=True)
                answer = result.get("answer", {})
                if "exchange" in answer:
                    prompts.append(answer["exchange"]["prompt_tokens"])
                    if answer["speaker"]["engine"] != "model":
                        # The built-in engine answered in its place, which is no credit to it.
                        fell_back += 1
                        result.update(right=False, misled=False)
                elif answer.get("quotes"):
                    raise SystemExit(f"{args.model} was not asked; see 'git seance doctor'")
                by_kind[question["kind"]].append(result)
            figures = {
                "run": run,
                **totals(by_kind),
                "unusable_replies": fell_back,
                "median_prompt_tokens": statistics.median(prompts) if prompts else None,
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
