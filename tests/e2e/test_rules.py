"""The rules on their own. tests/rigs has them on real agents."""

import re
import shutil
import subprocess

from chart import ALERTS, RULE_FILES
from support import need
from tools.harness import ROOT


def test_promtool_sees_each_alert_fire_and_not_fire():
    need(shutil.which("promtool"), "promtool")
    cases = sorted((ROOT / "tests/rules").glob("*.yaml"))
    for command in (["check", "rules", *RULE_FILES], ["test", "rules", *cases]):
        result = subprocess.run(["promtool", *command], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    assert set(re.findall(r'alertname(?:="|: )(\w+)', "".join(path.read_text() for path in cases))) == set(ALERTS)


def test_the_manual_has_every_alert_with_its_severity_and_wait():
    rows = re.findall(r"^\| `(Gpu\w+)` \| (\w+) \| (\w*) ?\|", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
    assert sorted(rows) == sorted((name, one["labels"]["severity"], one.get("for", "")) for name, one in ALERTS.items())
