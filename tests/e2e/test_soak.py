import os
import subprocess
import sys

from tools.harness import ROOT


def test_half_a_minute_of_random_faults(node):
    environment = {**os.environ, **node.environment, "PYTHONPATH": "tests/e2e"}
    command = [sys.executable, "-m", "bench.soak", "--minutes=0.5"]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0 and "270 faults" in result.stdout, result.stdout + result.stderr
