#!/usr/bin/env python3
"""Times the hovers of `git seance lsp` on random lines of a clone, and watches its memory."""

from __future__ import annotations

import argparse
import json
import random
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

SOURCE = re.compile(r"\.(c|cc|go|java|js|py|rb|rs|ts)$")


class Server:
    def __init__(self, clone: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(["git-seance", "lsp"], cwd=clone, stdin=pipe, stdout=pipe)
        self.count = 0
        markdown = {"textDocument": {"hover": {"contentFormat": ["markdown"]}}}
        self.request("initialize", {"capabilities": markdown})
        self.send({"method": "initialized", "params": {}})

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method: str, params: object) -> object:
        assert self.process.stdout
        self.count += 1
        self.send({"id": self.count, "method": method, "params": params})
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(length))
            if message.get("method") == "window/logMessage" or "error" in message:
                raise SystemExit(f"the server failed: {message}")
            if message.get("id") == self.count:
                return message["result"]

    def hover(self, file: Path, line: int) -> tuple[float, object]:
        place = {"textDocument": {"uri": file.as_uri()}, "position": {"line": line, "character": 0}}
        started = time.perf_counter()
        result = self.request("textDocument/hover", place)
        return 1000 * (time.perf_counter() - started), result

    def megabytes(self) -> int:
        """Without mapped packs, which the system takes back at will."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) // 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--files", type=int, default=100, help="each gets ten requests")
    args = parser.parse_args()
    clone = args.clone.resolve()
    subprocess.run(["git-pamyo", "--index"], cwd=clone, check=True, stdout=subprocess.DEVNULL)
    listed = subprocess.check_output(["git", "ls-files"], cwd=clone, text=True).splitlines()
    files = [clone / name for name in listed if SOURCE.search(name)]
    draw = random.Random(1031)
    draw.shuffle(files)

    server = Server(clone)
    times: dict[str, list[float]] = {"first in a file": [], "another line": [], "repeated": []}
    spoke, memory = [], []
    for file in files:
        text = file.read_text(errors="replace")
        code = [at for at, line in enumerate(text.split("\n")) if re.match(r"\s*\w", line)]
        if len(code) < 5:
            continue
        document = {"uri": file.as_uri(), "languageId": "", "version": 1, "text": text}
        server.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        for nth, line in enumerate(draw.sample(code, 5)):
            took, result = server.hover(file, line)
            times["another line" if nth else "first in a file"].append(took)
            times["repeated"].append(server.hover(file, line)[0])
            spoke.append(result is not None)
        server.send({"method": "textDocument/didClose", "params": {"textDocument": document}})
        memory.append(server.megabytes())
        if len(memory) == args.files:
            break
    server.request("shutdown", None)
    server.send({"method": "exit"})
    server.process.wait()

    for kind, each in times.items():
        median, slow = statistics.median(each), statistics.quantiles(each, n=10)[-1]
        print(f"{kind}: median {median:.1f} ms, nine in ten within {slow:.1f} ms")
    print(f"spoke on {sum(spoke)} of {len(spoke)} lines")
    print("MB after each hundred requests:", *memory[9::10], "and at most", max(memory))


if __name__ == "__main__":
    main()
