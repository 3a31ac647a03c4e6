import gzip
import http.client
import json
import socket
import time

import pytest

from rounds import after_rounds
from support import GIB, need, up
from tools.harness import read_costs, wait_for

PROMETHEUS = (
    "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,"
    "text/plain;version=0.0.4;q=0.5,*/*;q=0.1"
)


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        return True
    except OSError:
        return False


def exchange(agent, request):
    with socket.create_connection(("127.0.0.1", agent.port), timeout=10) as connection:
        connection.sendall(request)
        return connection.recv(65536)


def of_one_snapshot(agent, ask):
    """What `ask` returns while the agent makes no new Snapshot."""

    def attempt():
        made_at, answer = agent.snapshot()["timestamp_seconds"], ask()
        return agent.snapshot()["timestamp_seconds"] == made_at and answer

    return wait_for(attempt, "the agent to be quiet")


@pytest.fixture
def quiet(node):
    """An agent that takes no second round. It still makes a Snapshot when the name of an owner arrives."""
    agent = node.load().start(interval="1h")
    agent.until(lambda metrics: len(up(metrics)) == 8)
    return agent


@pytest.mark.parametrize(
    "accept, open_metrics",
    [
        ("", False),
        ("*/*", False),
        (PROMETHEUS, True),
        ("Application/OpenMetrics-Text", True),
        ("text/plain, application/openmetrics-text; q=0.5", False),
        ("application/openmetrics-text;q=0", False),
    ],
)
def test_the_format_follows_accept(quiet, accept, open_metrics):
    reply = quiet.get("/metrics", {"Accept": accept})
    assert reply.headers["Content-Type"].startswith(
        "application/openmetrics-text; version=1.0.0" if open_metrics else "text/plain; version=0.0.4"
    )
    assert reply.body.endswith(b"# EOF\n") == open_metrics
    assert (b"# TYPE gpu_energy_joules counter" in reply.body) == open_metrics


@pytest.mark.sanitized
def test_gzip_holds_the_same_text(quiet):
    for path in ("/metrics", "/api/v1/snapshot"):
        compressed, refused = of_one_snapshot(
            quiet, lambda: [quiet.get(path, {"Accept-Encoding": codings}) for codings in ("br, gzip", "gzip;q=0, *")]
        )
        assert (compressed.headers["Content-Encoding"], refused.headers["Content-Encoding"]) == ("gzip", None)
        assert gzip.decompress(compressed.body) == refused.body


def test_a_scrape_makes_no_driver_call(node, quiet):
    def calls():
        return {name: cost.calls for name, cost in read_costs(node.costs_file).items() if name != "EventSetWait_v2"}

    wait_for(lambda: calls().get("UnitGetCount"), "the probe's last call before it sleeps")
    before = calls()
    for path in ("/metrics", "/api/v1/snapshot", "/readyz", "/healthz") * 25:
        assert quiet.get(path).status == 200
    assert calls() == before


def test_the_default_interval_costs_under_2_ms_per_gpu_second(node):
    def spent():
        return sum(cost.seconds for cost in read_costs(node.costs_file).values())

    agent = node.load(gpus=[{"card": "h100", "processes": [{"pid": 9, "sm": 50}]}]).start(interval="5s")
    agent.until(up)
    first = spent()
    after_rounds(agent, 1)
    rounds = node.calls("UtilizationRates") - 1
    assert 0 < (spent() - first) / (5 * rounds) <= 0.002


def test_what_is_unsupported_is_not_asked_again(node):
    after_rounds(node.load("vgpu").serve(), 5)
    assert [
        node.calls(name) for name in ("PowerUsage", "TotalEnergyConsumption", "GpmQueryDeviceSupport", "Samples")
    ] == [1] * 4


@pytest.mark.sanitized
def test_keep_alive_head_and_queries(quiet):
    connection = http.client.HTTPConnection("127.0.0.1", quiet.port)

    def ask(method):
        connection.request(method, "/metrics?name[]=x")
        response = connection.getresponse()
        assert bool(response.read()) == (method == "GET")
        return response.getheader("Content-Length"), connection.sock.getsockname()

    assert len(of_one_snapshot(quiet, lambda: {ask(method) for method in ("GET", "HEAD", "GET")})) == 1


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "request_bytes, status",
    [
        (b"GET /nothing HTTP/1.1\r\n\r\n", 404),
        (b"GET / HTTP/1.0\r\n\r\n", 200),
        (b"\x16\x03\x01 junk\r\n\r\n", 400),
        (b"POST /metrics HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", 405),
        (b"DELETE /metrics HTTP/1.1\r\n\r\n", 405),
        (b"GET /metrics HTTP/1.1\r\nX: " + b"a" * 17000 + b"\r\n\r\n", 431),
    ],
    ids=lambda value: str(value)[:24],
)
def test_other_requests_get_their_status(quiet, request_bytes, status):
    assert int(exchange(quiet, request_bytes).split()[1]) == status


def test_localhost_is_both_families_and_an_address_is_only_itself(node):
    need(has_ipv6(), "IPv6 on loopback")
    both = node.load().start("--web.listen-address=localhost:0")
    assert [both.get("/healthz", host=host).status for host in ("127.0.0.1", "::1")] == [200, 200]
    assert "--web.listen-address=:" in both.log
    six = node.start("--web.listen-address=[::1]:0")
    assert six.get("/healthz", host="::1").status == 200
    assert f"[::1]:{six.port}" in six.log


def test_it_listens_before_the_driver_answers(node):
    agent = node.load(faults=[{"hang": True}]).start(interval="1m")
    assert (agent.get("/healthz").status, agent.get("/readyz").status) == (200, 503)
    assert agent.metrics().get("gpumeter_driver_state", state="starting") == 1


def test_the_snapshot_has_values_by_part_and_reasons_for_what_is_missing(node):
    node.load(
        gpus=[
            {
                "card": "h100",
                "answers": {"field 138 3": 2, "field 82": "NO_PERMISSION", "TemperatureV": [0, 999]},
                "processes": [{"pid": 9, "memory": GIB, "sm": 57}],
            }
        ]
    )
    began = time.time()
    agent = node.serve()
    reply = wait_for(lambda: b'"up":true' in (one := agent.get("/api/v1/snapshot")).body and one, "the GPU to be up")
    snapshot = json.loads(reply.body)
    (gpu,) = snapshot["gpus"]
    assert reply.headers["Content-Type"] == "application/json" and b'"utilization_ratio":0.57' in reply.body
    assert (snapshot["simulated"], snapshot["driver"]["state"], gpu["up"], gpu["index"]) == (True, "ok", True, 0)
    assert began < snapshot["timestamp_seconds"] < time.time() + 0.001
    assert gpu["readings"]["memory_used_bytes"] == GIB
    assert gpu["readings"]["clock_hertz"]["memory"] == 2619e6
    assert gpu["readings"]["nvlink_traffic_bytes"]["3"]["transmit"] == 2048
    assert gpu["readings"]["ecc_errors"]["corrected"]["volatile"] == {"dram": 0, "sram": 0}
    assert gpu["absent"] == {"memory_temperature_celsius": "denied", "temperature_celsius": "invalid"}
    assert snapshot["driver"]["calls"]["nvmlInitWithFlags"]["count"] == 1
