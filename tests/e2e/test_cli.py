import json
import os
import re
import shutil
import signal
import socket
import subprocess

import pytest

from support import SCENARIOS, gpumeter, up
from tools.harness import BINARY, BUILD, Agent


def assert_one_line(result, *words):
    assert result.returncode != 0 and result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr


def test_version_and_help():
    assert re.fullmatch(r"gpumeter \d+\.\d+\.\d+\n", gpumeter("--version").stdout)
    for command in ([], ["serve"], ["record"]):
        result = gpumeter(*command, "--help")
        assert result.returncode == 0 and "Example" in result.stdout
    assert "GPUMETER_PATH_ROOTFS" in gpumeter("serve", "--help").stdout


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["serve", "--intervall=1s"], ["--intervall"]),
        (["serve", "--interval=fast"], ["--interval", "fast", "5s"]),
        (["serve", "--interval=0"], ["--interval"]),
        (["serve", "--interval=nan"], ["--interval"]),
        (["serve", "--metrics=native,nope"], ["nope", "native"]),
        (["serve", "--log.format=xml"], ["xml"]),
        (["serve", "--web.listen-address=9400"], ["9400", ":PORT"]),
        (["serve", "--web.listen-address=localhost:70000"], ["70000"]),
        (["serv"], ["serv"]),
        (["record"], ["FILE"]),
    ],
)
def test_a_bad_flag_gets_one_clear_line(arguments, words):
    assert_one_line(gpumeter(*arguments), *words)


def test_a_port_in_use_gets_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"localhost:{taken.getsockname()[1]}"
        assert_one_line(gpumeter("serve", "--demo", f"--web.listen-address={address}"), address, "in use")


def test_an_unknown_scenario_lists_the_known_ones(tmp_path):
    result = gpumeter(
        "serve", "--demo=h1000", "--web.listen-address=127.0.0.1:0", f"--path.runtime={tmp_path}", "--log.level=warn"
    )
    assert_one_line(result, "h1000", *SCENARIOS)


def test_variables_stand_for_flags_and_a_flag_wins(tmp_path):
    environment = {
        "GPUMETER_DEMO": "geforce",
        "GPUMETER_INTERVAL": "7s",
        "GPUMETER_LOG_FORMAT": "json",
        "GPUMETER_WEB_LISTEN_ADDRESS": "127.0.0.1:0",
        "GPUMETER_PATH_RUNTIME": str(tmp_path),
    }
    with Agent([BINARY, "serve", "--interval", "1m30s"], tmp_path, environment) as agent:
        metrics = agent.until(up)
        assert (metrics.get("gpumeter_interval_seconds"), metrics.get("gpumeter_simulated")) == (90, 1)
        assert "GeForce" in metrics.select("gpu_info")[0].labels["name"]
        lines = [json.loads(line) for line in agent.log.splitlines()]
    assert [(line["level"], line["topic"]) for line in lines] == [("info", "web"), ("info", "driver")]
    assert "SIMULATED" in lines[1]["msg"]


def test_no_metrics_leaves_the_json_api(node):
    agent = node.load().start("--metrics=none")
    assert agent.get("/metrics").body == b"" and "driver" in agent.snapshot()


def test_an_unwritable_runtime_folder_is_not_fatal(node):
    node.load().serve("--path.runtime=/proc/nowhere")


def test_an_installed_copy_finds_its_simulator_and_survives_an_upgrade(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "prefix"], check=True, capture_output=True)
    binary = tmp_path / "prefix/bin/gpumeter"
    with Agent(
        [binary, "serve", "--demo", "--interval=0.3", "--web.listen-address=127.0.0.1:0", f"--path.runtime={tmp_path}"],
        tmp_path,
    ) as agent:
        agent.until(lambda metrics: len(up(metrics)) == 8)
        shutil.rmtree(binary.parent)
        os.kill(agent.pids[1], signal.SIGTERM)
        agent.until(lambda metrics: metrics.sum("gpumeter_probe_restarts_total") == 1)
        agent.until(lambda metrics: len(agent.pids) == 2 and metrics.get("gpumeter_sample_age_seconds", gpu=0) < 0.2)
