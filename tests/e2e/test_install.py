"""`cmake --install`, as after building from source."""

import os
import subprocess

import pytest

from support import gpumeter, need, up
from tools.harness import BUILD, ROOT


@pytest.fixture
def prefix(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "prefix"], check=True, capture_output=True)
    return tmp_path / "prefix"


def test_the_demo_works_without_the_checkout(node, prefix):
    need(os.geteuid() == 0, "root")
    hide = ["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none "$0"; cd /; exec "$@"', ROOT]
    agent = node.load().serve(prefix=hide, binary=prefix / "bin/gpumeter")
    assert os.listdir(f"/proc/{agent.process.pid}/root{ROOT}") == []
    assert len(up(agent.metrics())) == 8
    assert b"<title>" in agent.get("/").body


def test_each_replaced_tool_has_a_link_in_a_folder_of_its_own(prefix):
    assert os.listdir(prefix / "bin") == ["gpumeter"]
    links = {link.name: link for link in (prefix / "lib/gpumeter/links").iterdir()}
    assert {"dcgm-exporter", "tkestack-exporter", "gpustat"} <= links.keys()
    for name, link in links.items():
        said = subprocess.run([link, "--help"], capture_output=True, text=True, timeout=60).stdout
        assert said == gpumeter("as", name, "--help").stdout != gpumeter("--help").stdout
