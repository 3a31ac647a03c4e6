"""What gpumeter pushes to."""

import base64
import gzip
import http.server
import json
import re
import socket
import ssl
import subprocess
import threading
import time
from typing import NamedTuple

from fakes import Fake, Handler
from support import MIB, conda_tool
from tools.harness import wait_for

METRIC = re.compile(r"([a-zA-Z][\w.]*):(-?[\d.]+)\|([gc])(?:\|#([^|]+))?")
CHECK = re.compile(r"_sc\|([\w.]+)\|([0-3])(?:\|#([^|]+))?\|m:([^|]*)")


class Line(NamedTuple):
    name: str
    value: float
    kind: str
    tags: frozenset
    message: str = ""


def parse(text):
    """It takes nothing that DogStatsD's grammar does not."""
    if check := CHECK.fullmatch(text):
        return Line(check[1], int(check[2]), "check", frozenset(check[3].split(",") if check[3] else ()), check[4])
    metric = METRIC.fullmatch(text)
    assert metric, text
    return Line(metric[1], float(metric[2]), metric[3], frozenset(metric[4].split(",") if metric[4] else ()))


class Statsd:
    """Keeps each datagram, and passes it on as it is to a UDP port if one is given."""

    def __init__(self, path=None, port=0, host="127.0.0.1", forward=None, reads=True):
        family = socket.AF_UNIX if path else socket.AF_INET6 if ":" in host else socket.AF_INET
        self.socket = socket.socket(family, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * MIB)
        self.socket.bind(str(path) if path else (host, port))
        self.socket.settimeout(0.1)
        self.port = None if path else self.socket.getsockname()[1]
        self.url = f"unix://{path}" if path else f"udp://{host}:{self.port}"
        self.datagrams, self.forward, self.stopping = [], forward, not reads
        self.thread = threading.Thread(target=self.read)
        self.thread.start()

    def read(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as onward:
            while True:
                try:
                    datagram = self.socket.recv(65536) if not self.stopping else None
                except TimeoutError:
                    continue
                if datagram is None:
                    return
                self.datagrams.append(datagram)
                if self.forward:
                    onward.sendto(datagram, ("127.0.0.1", self.forward))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stopping = True
        self.thread.join()
        self.socket.close()

    @property
    def texts(self):
        return b"".join(self.datagrams[:]).decode().split("\n")[:-1]

    @property
    def lines(self):
        return [parse(text) for text in self.texts]

    def last_push(self):
        """The text of the last whole one. Each starts with the line that the first did, but for its value."""
        texts = self.texts
        first = re.match(r"_sc\|[^|]+|[^|]+(?=:[\d.]+\|)", texts[0])[0] if texts else None
        tags = texts[0].partition("|#")[2] if texts and not first.startswith("_sc") else ""
        starts = [at for at, text in enumerate(texts) if text.startswith(first) and text.endswith(tags)]
        return texts[starts[-2] : starts[-1]] if len(starts) > 1 else []

    def until(self, condition):
        """The first whole push, as {(name, tags): value}, that meets `condition`."""

        def attempt():
            lines = [parse(text) for text in self.last_push()]
            values = {(line.name, line.tags): line.value for line in lines}
            assert len(values) == len(lines)
            return values if values and condition(values) else None

        return wait_for(attempt, "a push that meets a condition")


DECODE = """
import base64, json, sys
from google.protobuf import json_format
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
for line in sys.stdin:
    request = ExportMetricsServiceRequest.FromString(base64.b64decode(line))
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size
    print(json.dumps(json_format.MessageToDict(request)))
"""


class Point(NamedTuple):
    name: str
    attributes: dict
    value: float
    start: float
    time: float


def attributes_of(message):
    pairs = [(one["key"], one["value"]["stringValue"]) for one in message.get("attributes", [])]
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


class Export:
    """One request, as the official classes read it."""

    def __init__(self, message):
        (resource,) = message["resourceMetrics"]
        (self.scope,) = resource["scopeMetrics"]
        self.resource = attributes_of(resource["resource"])
        self.metrics = {metric["name"]: metric for metric in self.scope["metrics"]}
        self.points = [
            Point(
                name,
                attributes_of(one),
                one["asDouble"],
                int(one.get("startTimeUnixNano", 0)) / 1e9,
                int(one["timeUnixNano"]) / 1e9,
            )
            for name, metric in self.metrics.items()
            for one in (metric.get("sum") or metric["gauge"])["dataPoints"]
        ]

    def select(self, name, /, **wanted):
        return [one for one in self.points if one.name == name and wanted.items() <= one.attributes.items()]


def decode(*requests):
    bodies = (gzip.decompress(one.body) if one.headers["Content-Encoding"] == "gzip" else one.body for one in requests)
    lines = b"\n".join(map(base64.b64encode, bodies))
    done = subprocess.run([conda_tool("python"), "-c", DECODE], input=lines, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return [Export(json.loads(line)) for line in done.stdout.splitlines()]


class Request(NamedTuple):
    path: str
    headers: object
    body: bytes
    at: float


class Collector(Fake):
    """Gives each of `script`, which are (status, body, headers), and then `usual`. A status of None never answers."""

    def __init__(self, *script, usual=(200, b"", {}), port=0, certificate=None, client_authority=None):
        self.script, self.usual = list(script), usual
        server = http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            if client_authority:
                context.load_verify_locations(client_authority)
                context.verify_mode = ssl.CERT_REQUIRED
            server.socket = context.wrap_socket(server.socket, server_side=True)
        self.serve(server)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_address[1]}"

    def answer(self, request):
        status, body, headers = self.script.pop(0) if self.script else self.usual
        self.requests.append(Request(request.path, request.headers, request.body, time.monotonic()))
        if status is None:
            return self.stopping.wait()
        if status == "hang up":
            return None
        request.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            request.send_header(name, value() if callable(value) else value)
        request.end_headers()
        request.wfile.write(body)

    def first(self, count=1):
        wait_for(lambda: len(self.requests) >= count, f"{count} requests", 60)
        return self.requests[:count]
