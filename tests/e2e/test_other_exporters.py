"""The process exporter, nvidia-exporter and the NVLink exporter."""

import pytest
from pytest import approx

from fakes import ApiServer
from hosts import as_user, gpu, host, in_pod, on_gpu, pod, uuid
from stand_in import await_table, refusal, start_as, table
from rounds import watch
from support import GIB
from tools.harness import free_port, wait_for

SM, MEMORY = "nvidia_process_gpu_sm_util_percent", "nvidia_process_gpu_memory_used_bytes"
NAMESPACE, UP = "nvidia_namespace_gpu_sm_util_percent", "nvidia_process_exporter_up"


@pytest.mark.sanitized
def test_processes_namespaces_and_the_hosts_residual(node):
    uses = [
        on_gpu(1, 30, lists=["compute", "graphics"]),
        on_gpu(2, 0),
        on_gpu(3, 7, lists=["graphics"]),
        on_gpu(4, 4, lists=[]),
        on_gpu(99, 2),
    ]
    node.load(
        gpus=[gpu(0, *uses, load=10), gpu(1)],
        host=host(in_pod(1, "a"), in_pod(2, "a"), as_user(3, 1000), in_pod(4, "b")),
    )
    with ApiServer(node.folder, map(pod, "ab")) as api:
        agent = start_as(node, "process-exporter", *api.kubeconfig(node.folder))
        expected = {
            ("1", "team", "a", "python", "compute+graphics"): 30,
            ("2", "team", "a", "python", "compute"): 0,
            ("3", "host", "host", "python", "graphics"): 7,
            ("4", "team", "b", "python", "unknown"): 4,
            ("99", "unknown", "unknown", "unknown", "compute"): 2,
        }
        metrics = await_table(agent, expected, SM, "pid", "namespace", "pod", "process", "type")
        assert table(metrics, MEMORY, "pid") == dict.fromkeys(["1", "2", "3", "99"], GIB)
        sums = {("0", "team"): 34, ("0", "host"): 17, ("0", "unknown"): 2}
        metrics = await_table(agent, sums, NAMESPACE, "gpu", "namespace")
        start = 'gpu="0",model="NVIDIA H100 80GB HBM3"'
        for line in (
            f'nvidia_gpu_device_utilization_percent{{{start},node="n1",uuid="{uuid(0)}"}} 53.0',
            f'nvidia_gpu_process_utilization_supported{{{start},node="n1",uuid="{uuid(0)}"}} 1',
            f'{SM}{{{start},namespace="team",node="n1",pid="2",pod="a",process="python",type="compute",'
            f'uuid="{uuid(0)}"}} 0.0',
            f'{NAMESPACE}{{{start},namespace="team",node="n1",pod="__namespace_total__",uuid="{uuid(0)}"}} 34.0',
            f'{UP}{{node="n1",error=""}} 1',
        ):
            assert line in metrics.text.splitlines()
        api.status = 500
        api.events.put(None)
        wait_for(lambda: "HTTP 500" in agent.log)
        await_table(agent, expected, SM, "pid", "namespace", "pod", "process", "type")


def test_what_is_unknown_is_absent_and_one_sliced_gpu_erases_nothing(node):
    slices = [{"card": "h100-3g.40gb", "instance": id, "processes": [on_gpu(1, 50)]} for id in (1, 2)]
    blind = {
        "card": "h100",
        "answers": {"ProcessUtilization": "NOT_SUPPORTED"},
        "processes": [on_gpu(2, 40, memory=2**64 - 1)],
    }
    agent = start_as(
        node.load(gpus=[gpu(0, slices=slices), blind], host=host(as_user(1, 1000), as_user(2, 1000))),
        "process-exporter",
    )
    metrics = await_table(agent, {"0": 0, "1": 0}, "nvidia_gpu_process_utilization_supported", "gpu")
    assert table(metrics, MEMORY, "gpu", "pid", "node") == {("0", "1", ""): 2 * GIB}
    assert table(metrics, "nvidia_gpu_device_utilization_percent", "gpu") == {"1": 40}
    assert not metrics.select(SM) and not metrics.select(NAMESPACE)


def test_the_process_exporters_paths_and_failures(node):
    agent = start_as(node.load(faults=[{"error": "DRIVER_NOT_LOADED"}]), "process-exporter")
    assert len(list(await_table(agent, {"NVMLError_DriverNotLoaded": 0}, UP, "error"))) == 1
    assert agent.get("/?x=1").body == agent.get("/metrics").body and agent.get("/healthz").status == 404
    assert agent.get("/").headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert "PORT=http" in refusal(node, "process-exporter", environment={"NVIDIA_PROCESS_EXPORTER_PORT": "http"})


@pytest.mark.parametrize(
    "variables, interval",
    [
        ({"POD_CACHE_TTL_SECONDS": "1"}, 5),
        ({"METRIC_CACHE_TTL_SECONDS": "2.5", "NVML_PROCESS_SAMPLE_WINDOW_MS": "30000"}, 2.5),
        ({"METRIC_CACHE_TTL_SECONDS": "0"}, 1),
        ({"NVML_PROCESS_SAMPLE_WINDOW_MS": "1500"}, 1.5),
    ],
)
def test_the_process_exporters_variables_set_the_interval(node, variables, interval):
    environment = {"GPUMETER_INTERVAL": "", "GPUMETER_METRICS": "native,process-exporter", **variables}
    assert (
        start_as(node.load(), "process-exporter", environment=environment).metrics().get("gpumeter_interval_seconds")
        == interval
    )


def test_nvidia_exporter_goes_by_minor_number_and_averages_ten_seconds(node):
    answers = {"UUID": uuid(0), "Samples 1": {"steps": [100, 0, 0, 0, 0], "every": 1}, "Samples 0": 123456}
    node.load(gpus=[{"card": "h100", "answers": answers}, {"card": "rtx4080", "load": 100}])
    agent = start_as(node, "nvidia-exporter")
    metrics = await_table(agent, {"1": 123456, "0": 305000}, "nvidia_power_usage_average", "minor")
    assert metrics.get("nvidia_utilization_gpu_average", minor=1) == approx(20, abs=2.1)
    assert f'nvidia_info{{index="0",minor="1",name="NVIDIA H100 80GB HBM3",uuid="{uuid(0)}"}} 1\n' in metrics.text
    assert 'nvidia_memory_total{minor="1"} 8.5520809984e+10\n' in metrics.text
    assert table(metrics, "nvidia_fanspeed", "minor") == {"0": 64} and metrics.get("nvidia_up") == 1
    assert list(metrics.families) == sorted(metrics.families) and len(metrics.families) == 13


def test_nvidia_up_tells_of_a_failure_and_a_removed_gpu_has_no_series(node):
    agent = start_as(node.load(gpus=[gpu(0), gpu(1)]), "nvidia-exporter")
    await_table(agent, {"0": 1, "1": 1}, "nvidia_info", "index")

    def shows(up, count, *indexes):
        agent.until(
            lambda m: (m.get("nvidia_up"), m.get("nvidia_device_count"), *table(m, "nvidia_info", "index"))
            == (up, count, *indexes)
        )

    node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}])
    shows(0, 2, "0")
    node.edit(faults=[{"gpu": 1, "vanish": True}])
    shows(1, 1, "0")
    node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
    agent.until(lambda metrics: list(metrics) == [("nvidia_up", {}, 0)])


def test_nvidia_exporters_flags(node):
    flags = ["-web.listen-address", f"127.0.0.1:{free_port()}", "--web.telemetry-path=/a<b"]
    agent = start_as(node.load("geforce"), "nvidia-exporter", *flags)
    assert str(agent.port) in flags[1]
    wait_for(lambda: b"nvidia_up 1" in agent.get("/a<b").body)
    assert b'href="/a%3Cb"' in agent.get("/metrics").body


def test_nvlink_exporter_names_real_links_and_serves_any_path(node):
    old = {
        "NvLinkUtilizationCounter 0-3 0": [2048 * 1024, 1024 * 1024 + 5],
        "NvLinkUtilizationCounter 0-3 1": [7999, 9000],
    }
    unarmed = {"NvLinkUtilizationControl 0-2 0-1": [0, 0], **old}
    newest = {"field 201 0-17": 3000, "field 202 0-17": 4096, "field 203 0-17": 5000, "field 204 0-17": 8192}
    node.load(
        gpus=[
            {"card": "p100", "answers": unarmed},
            {"card": "b200", "answers": newest},
            {"card": "rtx4080", "load": 100},
        ]
    )
    agent = start_as(node, "nvlink-exporter")
    metrics = await_table(agent, {"0": 0, "1": 2, "2": 2930}, "gpu_pci_rx_mb_per_s", "GPUID")
    names = ["rx_kbytes", "tx_kbytes", "rx_kpakets", "tx_kpakets"]
    assert [metrics.get(f"gpu_nvlink_{name}", GPUID=0) for name in names] == [2048, 1024, 7, 9]
    assert [metrics.get(f"gpu_nvlink_{name}", GPUID=1, LinkID=17) for name in names] == [8, 4, 5, 3]
    assert 'gpu_nvlink_rx_kbytes{GPUID="0",LinkID="3"} 2048.0\n' in metrics.text
    assert [metrics.get(f"gpu_{name}_count_total") for name in ("nvlink_0", "nvlink_1", "pci")] == [19, 19, 3]
    assert b"gpu_pci_count_total" in agent.get("/whatever").body


def test_nvlink_exporter_omits_and_counts_a_failed_read(node):
    agent = start_as(node.load("p100"), "nvlink-exporter", "--interval=2s")
    errors = [f"gpu_{bus}_read_error_total" for bus in ("nvlink", "pci")]
    assert [agent.until(lambda m: m.get("gpu_pci_count_total") == 2).get(name) for name in errors] == [0, 0]
    node.edit(faults=[{"gpu": 0, "call": "PcieThroughput", "error": "UNKNOWN"}])
    metrics = agent.until(lambda m: m.get(errors[1]) >= 2)
    assert metrics.get(errors[0]) == 0 and table(metrics, "gpu_pci_tx_mb_per_s", "GPUID").keys() == {"1"}
    node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
    agent.until(lambda m: m.get(errors[0]) >= 2 and m.families.keys() == set(errors))


def test_a_pods_burst_is_not_taken_for_load_of_the_host(node):
    node.load(gpus=[gpu(0, on_gpu(1, {"steps": [90, 0], "every": 1.5}))], host=host(in_pod(1, "a")))
    agent = start_as(node, "process-exporter", "--interval=2")
    agent.until(lambda metrics: metrics.select(NAMESPACE))
    assert max(metrics.sum(NAMESPACE, namespace="host") for metrics in watch(agent, 9)) < 20
