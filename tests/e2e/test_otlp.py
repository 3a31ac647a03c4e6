import email.utils
import os
import re
import socket
import time

import pytest
from pytest import approx

from fakes import field
from hosts import HELD, as_user, gpu, host, on_gpu, steady_gpu
from receivers import Collector, decode
from rounds import after_rounds, stamped
from support import GIB, await_golden, gpumeter, up
from tools.certificates import make_certificate
from tools.harness import wait_for

DROPPED = "gpumeter_push_dropped_points_total"


def one_gpu(node):
    return node.load(gpus=[steady_gpu(0, on_gpu(1, 50))], host=host(as_user(1, 1000)))


def push(node, collector, *flags, every="0.3", **options):
    return node.start(f"--otlp={collector.url}", f"--otlp.interval={every}", *flags, **options)


@pytest.mark.sanitized
def test_a_request_has_the_scenarios_values_with_their_units(node):
    hostile = 'a"b\\n\n,x="é'
    node.load(gpus=[steady_gpu(0, on_gpu(1, 50), Name=hostile)], host=host(as_user(1, 1000)))
    with Collector() as collector:
        agent = push(node, collector, "--node-name=n1", "--processes")
        agent.until(lambda metrics: metrics.select("gpu_workload_busy_seconds_total", user="ann"))
        request = collector.first(len(collector.requests) + 2)[-1]
    assert (request.path, request.headers["Content-Type"]) == ("/v1/metrics", "application/x-protobuf")
    assert request.headers["Content-Encoding"] == "gzip"
    (export,) = decode(request)
    assert (
        export.resource.items() >= {"service.name": "gpumeter", "host.name": "n1", "service.instance.id": "n1"}.items()
    )
    for name, unit, value, attributes in [
        ("gpu_temperature_celsius", "Cel", 61, {}),
        ("gpu_utilization_ratio", "1", 0.29, {}),
        ("gpu_memory_used_bytes", "By", 3 * GIB, {}),
        ("gpu_clock_hertz", "Hz", 5001e6, {"clock": "memory"}),
        ("gpu_power_limit_watts", "W", 320, {}),
        ("gpu_process_memory_bytes", "By", GIB, {"pid": "1", "user": "ann"}),
        ("gpu_info", None, 1, {"name": hostile}),
    ]:
        (point,) = export.select(name, gpu="0", **attributes)
        assert (export.metrics[name].get("unit"), point.value) == (unit, approx(value)), name
        assert point.time == approx(time.time(), abs=120)
    assert [export.metrics[name]["unit"] for name in ("gpu_energy_joules_total", HELD)] == ["J", "s"]
    for name, metric in export.metrics.items():
        kind = {key: value for key, value in metric.get("sum", {}).items() if key != "dataPoints"}
        sums = {"aggregationTemporality": "AGGREGATION_TEMPORALITY_CUMULATIVE", "isMonotonic": True}
        assert kind == (sums if name.endswith("_total") else {})


def test_it_has_the_series_of_a_scrape_beside_the_other_outputs(node):
    with Collector() as collector:
        agent = node.load("h100-mig").serve(
            f"--otlp={collector.url}", "--otlp.interval=0.3", "--metrics=native,dcgm", interval=1
        )

        def both():
            scrape = stamped(agent)
            count = len(collector.requests)
            exports = decode(*collector.first(count + 1)[max(count - 2, 0) :])
            return next(
                ((scrape, one) for one in exports if one.points[0].time == approx(scrape.made_at, abs=0.002)), None
            )

        scrape, export = wait_for(both, timeout=90)
    pushed = {(one.name, *sorted(one.attributes.items())): one.value for one in export.points}
    scraped = {(one.name, *sorted(one.labels.items())): one.value for one in scrape.metrics if one.name.islower()}
    assert pushed == approx(scraped, abs=1e-3)


def test_start_times_stay_until_a_counter_restarts(node):
    def replays(count):
        node.scenario["gpus"][0]["answers"].update({"field 94": count})
        node.edit(events=node.scenario.get("events", []) + [{"gpu": 0, "xid": 31}])

    node.load(gpus=[steady_gpu(0, on_gpu(1, 50), **{"field 94": 40})], host=host(as_user(1, 1000)))
    with Collector() as collector:
        agent = push(node, collector)
        agent.until(lambda metrics: metrics.select(HELD, user="ann"))
        collector.first(len(collector.requests) + 2)
        replays(3)
        agent.until(lambda m: m.get("gpu_pcie_replays_total") == 3 and m.get("gpu_xid_errors_total", xid=31))
        exports = decode(*collector.first(len(collector.requests) + 2))

    def history(name, **attributes):
        return [point for export in exports for point in export.select(name, **attributes)]

    energy = history("gpu_energy_joules_total")
    assert {one.start for one in energy} == {energy[0].time}, "what the driver had counted before is no increase"
    (began,) = {one.value for one in history("gpu_workload_start_timestamp_seconds", user="ann")}
    assert [one.start for one in history(HELD, user="ann")] == approx(
        [began] * len(history(HELD, user="ann")), abs=1e-3
    )
    before, after = ([one for one in history("gpu_pcie_replays_total") if one.value == count] for count in (40, 3))
    assert {one.start for one in after} == {before[-1].time}
    xids = history("gpu_xid_errors_total", xid="31")
    assert xids[0].value == 1 and xids[0].start < xids[0].time and len({one.start for one in xids}) == 1


@pytest.mark.parametrize(
    "flag, variables, path",
    [
        ("--otlp={}/", {}, "/v1/metrics"),
        ("--otlp={}/otlp?tenant=a", {"OTEL_EXPORTER_OTLP_ENDPOINT": "{}/no"}, "/otlp/v1/metrics?tenant=a"),
        ("--otlp={}/api/v1/otlp/v1/metrics", {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "/api/v1/otlp/v1/metrics"),
        ("--otlp", {"OTEL_EXPORTER_OTLP_ENDPOINT": "{}/base/"}, "/base/v1/metrics"),
        ("--otlp", {"OTEL_EXPORTER_OTLP_ENDPOINT": "{}/no", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "{}/m"}, "/m"),
        ("--otlp", {"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "{}"}, "/"),
    ],
)
def test_where_requests_go(node, flag, variables, path):
    with Collector() as collector:
        filled = {name: value.format(collector.url) for name, value in variables.items()}
        one_gpu(node).start(flag.format(collector.url), environment=filled)
        assert collector.first()[0].path == path


@pytest.mark.parametrize("flags, variables", [([], {}), (["--otlp"], {"OTEL_SDK_DISABLED": "TRUE"})])
def test_nothing_is_pushed_unless_it_is_asked_for(node, flags, variables):
    with Collector() as collector:
        one_gpu(node).serve(*flags, environment={"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, **variables}).stop()
        assert not collector.requests


def test_the_other_standard_variables(node):
    with Collector() as collector:
        agent = one_gpu(node).start(
            f"--otlp={collector.url}",
            environment={
                "OTEL_EXPORTER_OTLP_HEADERS": "general=1",
                "OTEL_EXPORTER_OTLP_METRICS_HEADERS": " Authorization = Basic%20YQ== , x-list=a%2Cb,",
                "OTEL_EXPORTER_OTLP_COMPRESSION": "None",
                "OTEL_EXPORTER_OTLP_TIMEOUT": "soon",
                "OTEL_METRIC_EXPORT_INTERVAL": "250",
                "OTEL_RESOURCE_ATTRIBUTES": "service.name=no,site=a%20b,host.name=h",
                "OTEL_SERVICE_NAME": "gpus",
            },
        )
        request = collector.first(3)[0]
    headers = [request.headers[name] for name in ("Authorization", "x-list", "general", "Content-Encoding")]
    assert headers == ["Basic YQ==", "a,b", None, None]
    assert decode(request)[0].resource.items() >= {"service.name": "gpus", "site": "a b", "host.name": "h"}.items()
    assert "every 0.25 s" in agent.log and "OTEL_EXPORTER_OTLP_TIMEOUT: ignored" in agent.log


def test_tls_is_verified_and_follows_its_files(node):
    server, client, stranger = (make_certificate(node.folder, name) for name in ("server", "client", "stranger"))
    with Collector(certificate=server, client_authority=client[0]) as collector:
        files = {"CERTIFICATE": stranger[0], "CLIENT_CERTIFICATE": client[0], "CLIENT_KEY": client[1]}
        agent = push(
            one_gpu(node), collector, environment={f"OTEL_EXPORTER_OTLP_{k}": str(v) for k, v in files.items()}
        )
        wait_for(lambda: "its certificate is not trusted" in agent.log)
        assert not collector.requests
        stranger[0].write_bytes(b"\xef\xbb\xbf" + server[0].read_bytes().replace(b"\n", b"\r\n"))
        agent.until(lambda metrics: metrics.get("gpumeter_push_up", output="otlp") == 1)


@pytest.mark.parametrize("status", [429, 502, 503, 504, "hang up", None])
def test_what_may_pass_is_sent_again_in_order(node, status):
    with Collector((status, b"", {})) as collector:
        agent = push(one_gpu(node), collector, environment={"OTEL_EXPORTER_OTLP_TIMEOUT": "3000"})
        requests = collector.first(5)
        assert agent.until(lambda metrics: metrics.get("gpumeter_push_up") == 1).get(DROPPED) == 0
    assert requests[0].body == requests[1].body and requests[1].at - requests[0].at >= 0.5
    times = [export.points[0].time for export in decode(*requests)]
    assert times == sorted(times) and len(set(times)) > 1


@pytest.mark.parametrize("value", ["3", lambda: email.utils.formatdate(time.time() + 4.5, usegmt=True)])
def test_retry_after_is_obeyed_even_past_the_interval(node, value):
    with Collector((429, b"", {"Retry-After": value})) as collector:
        push(one_gpu(node), collector)
        first, second = collector.first(2)
    assert second.at - first.at >= 3


@pytest.mark.sanitized
@pytest.mark.parametrize("status", [400, 401, 413, 500, 302])
def test_a_refusal_is_dropped_counted_and_logged_once_without_secrets(node, status):
    answer = status, b"\x08\x10" + field(2, "token hunter2 or key swordfish\nis wrong"), {}
    with Collector(answer, answer, answer) as collector:
        secret = {"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer hunter2"}
        agent = push(
            one_gpu(node), collector, f"--otlp={collector.url}?key=swordfish", "--log.level=debug", environment=secret
        )
        metrics = agent.until(lambda metrics: metrics.get("gpumeter_push_up") == 1)
        requests = collector.first(4)
    assert len({request.body for request in requests}) == 4
    assert metrics.get(DROPPED) == sum(len(export.points) for export in decode(*requests[:3]))
    assert len(re.findall(f"HTTP {status}: token .*is wrong", agent.log)) == 1
    assert "hunter2" not in agent.log and "swordfish" not in agent.log


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "headers, target, repeated",
    [
        ("X-Scope-OrgID=1,Authorization=Bearer hunter1swordfish", "", "hunter1swordfish"),
        ("dsn=https://hunter1swordfish@example.test/2", "", "hunter1swordfish"),
        ("api-key=hunter1swordfish-and-more", "", "hunter1swordfish"),
        ("", "/receiver/v1/otlp/hunter1swordfish", "hunter1swordfish"),
        ("", "?key=%68unter%2Bswordfish", "hunter+swordfish"),
        ("", "?hunter1swordfish", "hunter1swordfish"),
    ],
    ids=["holds another", "inside a value", "cut short", "path", "decoded", "no key"],
)
def test_no_form_of_a_secret_is_logged(node, headers, target, repeated):
    with Collector(usual=(401, field(2, f"token {repeated} is wrong"), {})) as collector:
        variables = {"OTEL_EXPORTER_OTLP_HEADERS": headers, "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url + target}
        agent = one_gpu(node).start("--otlp", "--log.level=debug", environment=variables)
        wait_for(lambda: "is wrong" in agent.log)
    assert f"token {'*' * len(repeated)} is wrong" in agent.log and "swordfish" not in agent.log


def test_a_partial_success_is_counted_and_not_sent_again(node):
    partly = 200, field(1, b"\x08\x07", field(2, "too old")), {}
    advice = 200, field(1, field(2, "consider deltas")), {}
    with Collector(partly, partly, advice, advice, (200, b"<html>", {})) as collector:
        agent = push(one_gpu(node), collector)
        assert len({request.body for request in collector.first(7)}) == 7
        assert agent.until(lambda metrics: metrics.get("gpumeter_push_up") == 1).get(DROPPED) == 14
    assert (agent.log.count("too old"), agent.log.count("consider deltas")) == (1, 1)


def test_a_receiver_that_is_down_for_long_costs_only_the_oldest_requests(node):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        agent = one_gpu(node).serve(f"--otlp={url}", "--otlp.interval=0.1", interval=0.1)
        assert agent.until(lambda metrics: metrics.get(DROPPED), timeout=90).get("gpumeter_push_up") == 0
        after_rounds(agent, 5)
    assert (agent.log.count("trying again later"), agent.log.count("the queue is full")) == (1, 1)


def test_a_receiver_that_hangs_holds_up_neither_samples_nor_the_end(node):
    with Collector(usual=(None, b"", {})) as collector:
        agent = push(one_gpu(node), collector, environment={"OTEL_EXPORTER_OTLP_TIMEOUT": "30000"})
        collector.first()
        assert up(after_rounds(agent, 5)) == [0]
        assert agent.stop() == 0


def test_the_first_push_is_at_once_and_the_last_at_the_end(node):
    with Collector() as collector:
        agent = push(node.load(gpus=[gpu(0), gpu(1)]), collector, every="1h", interval=1)
        assert len(decode(*collector.first())[0].select("gpu_temperature_celsius")) == 2
        after_rounds(agent, 2)
        agent.stop()
        assert len(collector.first(2)) == len(collector.requests)


def test_the_end_cuts_a_back_off_short_and_empties_the_queue(node):
    with Collector(*[(503, b"", {})] * 3) as collector:
        agent = push(one_gpu(node), collector, every="1h", interval=0.2)
        refused = collector.first(3)[-1]
        agent.stop()
        assert len(collector.requests) == 5
    again, last = collector.requests[3:]
    assert again.body == refused.body
    assert decode(last)[0].points[0].time > decode(again)[0].points[0].time


def test_the_end_does_not_cut_retry_after_short(node):
    with Collector((429, b"", {"Retry-After": "3600"})) as collector:
        agent = push(one_gpu(node), collector)
        wait_for(lambda: "HTTP 429" in agent.log)
        assert (agent.stop(), len(collector.requests)) == (0, 1)


@pytest.mark.parametrize(
    "flag, variables, cause",
    [
        ("--otlp=127.0.0.1:1", {}, "starts with http://"),
        ("--otlp=http://me:hunter2@127.0.0.1:1", {}, "a password does not go in the URL"),
        ("--otlp", {"ENDPOINT": "http://127.0.0.1:1", "PROTOCOL": "grpc"}, "says grpc"),
        ("--otlp=http://127.0.0.1:1", {"HEADERS": "Authorization: hunter2"}, "item 1 of OTEL_EXPORTER_OTLP_HEADERS"),
        ("--otlp=http://127.0.0.1:1", {"HEADERS": "a=hunter2%0D%0Ab: c"}, "HTTP does not allow"),
        ("--otlp=https://127.0.0.1:1", {"CERTIFICATE": "missing.pem"}, "missing.pem"),
        ("--otlp=https://127.0.0.1:1", {"CLIENT_KEY": "k"}, "go together"),
    ],
)
def test_a_bad_setting_stops_the_start_without_being_quoted(node, flag, variables, cause):
    environment = {**os.environ, **node.environment, **{f"OTEL_EXPORTER_OTLP_{k}": v for k, v in variables.items()}}
    done = gpumeter("serve", "--demo", "--web.listen-address=127.0.0.1:0", flag, env=environment)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr and "hunter2" not in done.stderr


def test_golden_output(node):
    moving = re.compile(r"workload_\w*(seconds|total)|busy_seconds|driver_calls|driver_seconds|sample_age")

    def as_text():
        (export,) = decode(collector.first(len(collector.requests) + 1)[-1])
        lines = [f"resource {export.resource}", f"scope {export.scope['scope']}"]
        for name, metric in export.metrics.items():
            lines.append(
                f"{'sum' if 'sum' in metric else 'gauge'} {name} [{metric.get('unit', '')}] {metric['description']}"
            )
            for point in export.select(name):
                lines.append(f"  {point.attributes} {'*' if moving.search(name) else f'{point.value:.9g}'}")
        return "\n".join(lines) + "\n"

    with Collector() as collector:
        push(node.load("geforce", driver={"frozen_at": 1000}), collector, "--node-name=n1", interval=1)
        await_golden("otlp/geforce.txt", as_text)
