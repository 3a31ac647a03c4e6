"""A real Prometheus that scrapes one agent every second."""

import json
import shutil
import subprocess
import urllib.parse
import urllib.request

from support import need
from tools.harness import free_port, wait_for


class Prometheus:
    def __init__(self, folder, agent):
        need(shutil.which("prometheus"), "prometheus")
        self.port = free_port()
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
                f"--web.listen-address=127.0.0.1:{self.port}",
            ],
            cwd=folder,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def query(self, expression):
        """A list of (labels, value). It is empty while Prometheus starts."""
        url = f"http://127.0.0.1:{self.port}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as reply:
                return [(row["metric"], float(row["value"][1])) for row in json.load(reply)["data"]["result"]]
        except OSError as error:
            if getattr(error, "code", 503) != 503:
                raise
            return []

    def await_history(self, seconds):
        wait_for(lambda: self.query(f"gpu_up offset {seconds}s"), "Prometheus to collect its history", seconds + 60)
