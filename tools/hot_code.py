"""Rewrites cmake/hot_code.ld: the functions that a running agent and its probe keep calling."""

from __future__ import annotations

import contextlib
import tempfile
import threading
import time
from pathlib import Path

from bench.node import Node
from bench.run import scraping
from tools.first_calls import functions_called
from tools.harness import BINARY, ROOT, Agent

SECONDS_TO_SETTLE = 1.2  # both processes have then dropped the pages of their start, as they would a breakpoint
SECONDS_TO_WATCH = 65  # some work is done once a minute


def keep_scraping(port: int) -> None:
    scrapers = [scraping(accept=accept)(port) for accept in ("text/plain", "application/openmetrics-text")]
    with contextlib.suppress(OSError):
        while True:
            for scraper in scrapers:
                scraper.fetch()
                time.sleep(1)


def main() -> None:
    serve = [BINARY, "serve", "--web.listen-address=127.0.0.1:0", "--interval=1s", "--processes"]
    with tempfile.TemporaryDirectory() as name, Node(folder := Path(name), 8, 64) as node:
        with Agent(serve, folder, node.environment(folder / "costs")) as agent:
            time.sleep(SECONDS_TO_SETTLE)
            threading.Timer(1, keep_scraping, [agent.port]).start()
            functions = functions_called(BINARY, agent.pids, SECONDS_TO_WATCH)
    lines = ["*(" + " ".join(f".text.{name}" for name in names) + ")" for names in functions]
    (ROOT / "cmake/hot_code.ld").write_text("\n".join(["/* Written by `./dev hot-code`. */", *lines, ""]))
    print(f"{len(functions)} functions")


if __name__ == "__main__":
    main()
