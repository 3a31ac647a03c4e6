"""A real Netdata, on loopback and with nothing on but its plugins in one folder and its statsd server."""

import json
import os
import pwd
import re
import shlex
import shutil
import socket
import subprocess

from stand_in import environment_for
from support import need, open_directly
from tools.harness import BINARY, free_port, wait_for

BUILT_IN = "proc diskspace cgroups tc idlejitter timex checks".split()


class Netdata:
    def __init__(self, folder, environment=()):
        program = shutil.which("netdata", path=f"{os.environ['PATH']}:/usr/sbin")
        need(program, "netdata")
        self.program, self.folder, self.environment = program, folder / "netdata", dict(environment)
        self.plugins, self.config = self.folder / "plugins", self.folder / "config"
        for name in ("plugins", "config", "stock", "lib", "cache", "log"):
            (self.folder / name).mkdir(parents=True)
        (self.config / ".opt-out-from-anonymous-statistics").touch()

    def __enter__(self):
        self.port = free_port()
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            self.statsd_port = probe.getsockname()[1]
        sections = {
            "global": {
                "run as user": pwd.getpwuid(os.getuid()).pw_name,
                "process scheduling policy": "keep",
                "OOM score": "keep",
            },
            "directories": {
                **{name: self.folder / name for name in ("plugins", "config", "lib", "cache", "log")},
                "stock config": self.folder / "stock",
                "home": self.folder,
            },
            "db": {"mode": "ram"},
            "web": {"bind to": f"127.0.0.1:{self.port}"},
            "statsd": {
                "bind to": f"udp:127.0.0.1:{self.statsd_port}",
                "create private charts for metrics matching": "*",
            },
            "plugins": dict.fromkeys(BUILT_IN, "no"),
            **dict.fromkeys(["registry", "health", "ml"], {"enabled": "no"}),
        }
        text = "".join(
            f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
            for name, keys in sections.items()
        )
        (self.config / "netdata.conf").write_text(text)
        self.process = subprocess.Popen(
            [self.program, "-D", "-c", self.config / "netdata.conf"],
            env={**os.environ, **self.environment, "DO_NOT_TRACK": "1", "NETDATA_PIPENAME": f"{self.folder}/pipe"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            wait_for(lambda: self.ask("charts"), "Netdata", 90)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.folder / "log/error.log").read_text(errors="replace")

    def ask(self, target):
        """None while it starts."""
        try:
            with open_directly(f"http://127.0.0.1:{self.port}/api/v1/{target}") as reply:
                return json.load(reply)
        except OSError:
            return None

    def values(self):
        """What it has collected last, as {chart: {dimension: value}}."""
        charts = self.ask("allmetrics?format=json") or {}
        return {name: {key: one["value"] for key, one in chart["dimensions"].items()} for name, chart in charts.items()}

    def stored(self, chart):
        """The last seconds of a chart's history, by the dimensions' names."""
        data = self.ask(f"data?chart={chart}&after=-3&points=1&options=unaligned")
        return dict(zip(data["labels"][1:], data["data"][0][1:])) if data and data["data"] else {}

    def until(self, condition):
        try:
            return wait_for(lambda: (values if condition(values := self.values()) else None), "Netdata's values", 60)
        except TimeoutError as error:
            raise TimeoutError(f"{error}: {self.values()}\n{self.log[-3000:]}") from None


class Plugin:
    """The plugin without Netdata, writing to a file."""

    def __init__(self, node, *words, conf=None, environment=()):
        if conf is not None:
            (node.folder / "python.d").mkdir(exist_ok=True)
            (node.folder / "python.d/nv.conf").write_bytes(conf.encode())
        self.file, self.log = node.folder / "said", node.folder / "log"
        self.process = subprocess.Popen(
            [BINARY, "as", "nv.plugin", *words],
            env={**os.environ, **environment_for(node, environment), "NETDATA_USER_CONFIG_DIR": str(node.folder)},
            stdout=self.file.open("w"),
            stderr=self.log.open("w"),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log.read_text()

    @property
    def periods(self):
        return self.file.read_text(errors="replace").split("\n\n")[:-1]

    def until(self, condition):
        """The values of the first period, by dimension, that meet `condition`."""

        def attempt():
            values = {
                id: int(value) for id, value in re.findall(r"^SET (\w+) = (.*)", "".join(self.periods[-1:]), re.M)
            }
            return values if values and condition(values) else None

        return wait_for(attempt, "a period that meets a condition")

    def chart(self, id):
        return [shlex.split(line) for line in self.file.read_text().split("\n") if line.startswith(f"CHART {id} ")][-1]
