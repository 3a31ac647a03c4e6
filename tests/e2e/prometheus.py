"""A real Prometheus that scrapes one agent every second."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request

from support import need
from tools.harness import wait_for


class Prometheus:
    def __init__(self, folder, agent):
        need(shutil.which("prometheus"), "prometheus")
        (folder / "prometheus.yml").write_text(
            json.dumps(
                {
                    "scrape_configs": [
                        {
                            "job_name": "gpumeter",
                            "scrape_interval": "1s",
                            "static_configs": [{"targets": [f"127.0.0.1:{agent.port}"]}],
                        }
                    ]
                }
            )
        )
        self.process = subprocess.Popen(
            [
                "prometheus",
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=tsdb",
                "--web.listen-address=127.0.0.1:0",
            ],
            cwd=folder,
            stderr=(folder / "prometheus.log").open("w"),
        )
        announced = re.compile(r'"Listening on" address=127.0.0.1:(\d+)')
        self.port = int(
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
