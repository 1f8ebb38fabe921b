#!/usr/bin/env python3
"""Prints questions with each key phrase as [length, digest], and without their notes."""

import argparse
import json
from pathlib import Path

from score import digest, norm, read_questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, nargs="+", help="files with phrases as text")
    for question in read_questions(parser.parse_args().questions):
        question.pop("note", None)
        question["says"] = [
            [len(norm(phrase)), digest(norm(phrase))] if isinstance(phrase, str) else phrase
            for phrase in question["says"]
        ]
        print(json.dumps(question, ensure_ascii=False))


if __name__ == "__main__":
    main()
