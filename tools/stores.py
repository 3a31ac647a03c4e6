"""A real Prometheus or VictoriaMetrics, to scrape agents or to be filled with history."""

from __future__ import annotations

import json
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, Mapping, Sequence

from tools.harness import free_port, wait_for
from tools.protobuf import varint


class Store:
    def __init__(self, folder: Path, command: Sequence[str], listen_flag: str, config: Mapping[str, Any]) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "scrapes.yml").write_text(json.dumps(config))
        self.folder = folder
        wait_for(lambda: self._start(command, listen_flag), f"{command[0]} to find a port", 120)

    def _start(self, command: Sequence[str], listen_flag: str) -> bool:
        """Something else may take the port first."""
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, f"{listen_flag}=127.0.0.1:{self.port}"], cwd=self.folder, stdout=log, stderr=log
            )
        wait_for(lambda: self.process.poll() is not None or self._is_ready(), f"{command[0]} to start", 120)
        if self.process.poll() is not None and "address already in use" not in (self.folder / "log").read_text():
            raise RuntimeError((self.folder / "log").read_text())
        return self.process.poll() is None

    def _is_ready(self) -> bool:
        try:
            return bool(self.query("vector(1)"))
        except OSError:
            return False

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def request(self, path: str, body: bytes | None = None) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.url + path, body, timeout=300) as reply:
            return bytes(reply.read())

    def ask(self, endpoint: str, parameters: Mapping[str, object]) -> Any:
        return json.loads(self.request(f"/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}"))["data"]

    def rows(self, expression: str) -> list[tuple[dict[str, str], float]]:
        """The labels and the value of each series."""
        data = self.ask("query", {"query": expression, "nocache": 1})
        return [(row["metric"], float(row["value"][1])) for row in data["result"]]

    def query(self, expression: str) -> list[float]:
        return [value for _, value in self.rows(expression)]

    def await_history(self, seconds: int, family: str = "gpu_up") -> None:
        wait_for(lambda: self.query(f"{family} offset {seconds}s"), "the store to collect its history", seconds + 60)

    def write(self, message: bytes) -> None:
        """Remote write. Snappy allows a message to be one literal."""
        if message:
            literal = bytes([63 << 2]) + (len(message) - 1).to_bytes(4, "little")
            self.request("/api/v1/write", varint(len(message)) + literal + message)

    def flush(self) -> None:
        """Makes what has been written visible."""


class Prometheus(Store):
    def __init__(
        self, folder: Path, *flags: str, scrapes: Sequence[Any] = (), program: object = "prometheus", **settings: Any
    ) -> None:
        """`settings` are the rest of its configuration file."""
        command = [str(program), "--config.file=scrapes.yml", "--storage.tsdb.path=data", *flags]
        config = {"scrape_configs": scrapes, **settings}
        super().__init__(folder, [*command, "--web.enable-remote-write-receiver"], "--web.listen-address", config)


class VictoriaMetrics(Store):
    def __init__(self, folder: Path, *flags: str, scrapes: Sequence[Any] = ()) -> None:
        command = ["victoria-metrics", "-promscrape.config=scrapes.yml", "-storageDataPath=data", *flags]
        super().__init__(
            folder, [*command, "-maxInsertRequestSize=256MB"], "-httpListenAddr", {"scrape_configs": scrapes}
        )

    def flush(self) -> None:
        self.request("/internal/force_flush")
