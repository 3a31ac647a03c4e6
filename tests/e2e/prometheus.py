"""A real Prometheus that scrapes one agent every second, or as a configuration says."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request

from support import need
from tools.harness import wait_for


def scraping(ports):
    """A configuration in which each port's `instance` is its name in `ports`."""
    targets = [{"targets": [f"127.0.0.1:{port}"], "labels": {"instance": name}} for name, port in ports.items()]
    return {"scrape_configs": [{"job_name": "gpumeter", "scrape_interval": "1s", "static_configs": targets}]}


class Prometheus:
    def __init__(self, folder, agent=None, config=None, program="prometheus", port=0):
        need(shutil.which(program), "prometheus")
        (folder / "prometheus.yml").write_text(json.dumps(config or scraping({"node": agent.port})))
        self.process = subprocess.Popen(
            [
                program,
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=tsdb",
                f"--web.listen-address=127.0.0.1:{port}",
            ],
            cwd=folder,
            stderr=(folder / "prometheus.log").open("w"),
        )
        announced = re.compile(r'"Listening on" address=127.0.0.1:(\d+)')
        self.port = port or int(
            wait_for(lambda: announced.search((folder / "prometheus.log").read_text()), "Prometheus", 60)[1]
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def ask(self, endpoint, parameters):
        """None while Prometheus starts."""
        url = f"http://127.0.0.1:{self.port}/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as reply:
                return json.load(reply)["data"]
        except OSError as error:
            if getattr(error, "code", 503) != 503:
                raise
            return None

    def query(self, expression):
        """A list of (labels, value). It is empty while Prometheus starts."""
        data = self.ask("query", {"query": expression}) or {"result": []}
        return [(row["metric"], float(row["value"][1])) for row in data["result"]]

    def await_history(self, seconds, family="gpu_up"):
        wait_for(lambda: self.query(f"{family} offset {seconds}s"), "Prometheus to collect its history", seconds + 60)
