"""What takes an exporter's output in the benchmark: a scraper, or a receiver for what it pushes."""

from __future__ import annotations

import gzip
import http.client
import http.server
import os
import re
import socket
import threading
import time
from typing import Callable


class Client:
    """`fetch` gives the latest output, and how long it took to get where that is the exporter's doing."""

    output: int | None = None  # for the exporter's standard output

    def fetch(self) -> tuple[float | None, bytes]:
        raise NotImplementedError

    def count_series(self, body: bytes) -> int:
        return sum(1 for line in body.splitlines() if line and not line.startswith((b"#", b"{")))

    def has_every_gpu(self, body: bytes, gpus: int) -> bool:
        """It names every GPU's UUID, or for an exporter without UUIDs, its last index."""
        uuids = set(re.findall(rb"GPU-[0-9a-f-]{36}", body))
        last_index = rb'(?:="|gpu:|device_up_)%d(?![\d.])' % (gpus - 1)
        return len(uuids) >= gpus or (not uuids and bool(re.search(last_index, body)))


class Scraper(Client):
    """Keeps its connection, as Prometheus does, and times a scrape up to its last byte."""

    def __init__(self, connection: http.client.HTTPConnection, path: str, accept: str) -> None:
        self.connection, self.path = connection, path
        self.headers = {"Accept-Encoding": "gzip", "Accept": accept}

    def fetch(self) -> tuple[float, bytes]:
        began = time.perf_counter()
        try:
            self.connection.request("GET", self.path, headers=self.headers)
            response = self.connection.getresponse()
            body = response.read()
        except OSError:
            self.connection.close()
            raise
        took = time.perf_counter() - began
        return took, gzip.decompress(body) if response.getheader("Content-Encoding") == "gzip" else body


class Stream(Client):
    """Keeps the last burst of what `read` gives."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self.burst = b""
        threading.Thread(target=self._collect, args=(read,), daemon=True).start()

    def _collect(self, read: Callable[[], bytes]) -> None:
        read_at = 0.0
        while piece := read():
            self.burst = (self.burst if time.monotonic() - read_at < 0.3 else b"") + piece
            read_at = time.monotonic()

    def fetch(self) -> tuple[None, bytes]:
        return None, self.burst


class Statsd(Stream):
    def __init__(self, port: int) -> None:
        receiver = socket.socket(type=socket.SOCK_DGRAM)
        receiver.bind(("127.0.0.1", port))
        super().__init__(lambda: receiver.recv(65536))


class Netdata(Stream):
    def __init__(self, _port: int) -> None:
        ours, self.output = os.pipe()
        super().__init__(lambda: os.read(ours, 65536))

    def count_series(self, body: bytes) -> int:
        return body.count(b"\nSET ")


class Collector(Client):
    def __init__(self, port: int) -> None:
        bodies = self.bodies = [gzip.compress(b"")]

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                bodies[0] = self.rfile.read(int(self.headers["Content-Length"]))
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

        threading.Thread(target=http.server.HTTPServer(("127.0.0.1", port), Handler).serve_forever, daemon=True).start()

    def fetch(self) -> tuple[None, bytes]:
        return None, gzip.decompress(self.bodies[0])

    def count_series(self, body: bytes) -> int:
        """Each point ends in the same time, and then its value: two fields of nine bytes."""
        return body.count(body[-18:-9])
