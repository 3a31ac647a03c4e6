"""The Helm chart, through the real Helm, and the rules that it carries."""

import json
import os
import subprocess

import yaml

from support import conda_tool
from tools.harness import ROOT

CHART = ROOT / "deploy/helm/gpumeter"
RULE_FILES = sorted((CHART / "rules").glob("*.yaml"))
RULE_GROUPS = [group for path in RULE_FILES for group in yaml.safe_load(path.read_text())["groups"]]
ALERTS = {rule["alert"]: rule for group in RULE_GROUPS for rule in group["rules"] if "alert" in rule}
MONITORING_APIS = [f"--api-versions=monitoring.coreos.com/v1/{kind}" for kind in ("ServiceMonitor", "PrometheusRule")]


def helm(folder, *arguments, values=None):
    """It knows nothing of this machine's clusters or repositories."""
    return subprocess.run(
        [conda_tool("helm"), *map(str, arguments), *([] if values is None else ["--values=-"])],
        input=json.dumps(values),
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        capture_output=True,
        text=True,
        timeout=180,
    )


def template(folder, *flags, release="gpumeter", **values):
    return helm(folder, "template", release, CHART, "--namespace=gpumeter", *flags, values=values)


def by_kind(result):
    """The objects that Helm printed."""
    assert result.returncode == 0, result.stderr
    return {one["kind"]: one for one in yaml.safe_load_all(result.stdout) if one}
