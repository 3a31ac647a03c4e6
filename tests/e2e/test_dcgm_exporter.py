"""dcgm-exporter's flags, endpoints and choice of devices, and the DCGM_EXP_* families."""

import json
import signal
import socket
import time

import pytest
from pytest import approx

from hosts import gpu, on_gpu
from stand_in import await_table, counters, dcgm, refusal, start_as, table
from support import gpumeter, prometheus_for
from tools.harness import BINARY, wait_for

TEMP, XID, HEALTH = "DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_XID_ERRORS", "DCGM_EXP_GPU_HEALTH_STATUS"


def first_labels(agent):
    return agent.until(lambda metrics: metrics.select(TEMP)).select(TEMP)[0].labels


def test_the_labels_and_their_order(node):
    agent = dcgm(node.load("h100-mig"), TEMP, "DCGM_FI_DRIVER_VERSION, label", "DCGM_FI_DEV_NAME, label")
    labels = first_labels(agent)
    assert labels.pop("UUID").startswith("GPU-")
    assert list(labels.items()) == [
        ("gpu", "0"),
        ("pci_bus_id", "00000000:18:00.0"),
        ("device", "nvidia0"),  # though its minor number is 1
        ("modelName", "NVIDIA H100 80GB HBM3"),
        ("GPU_I_PROFILE", "1g.10gb"),
        ("GPU_I_ID", "9"),
        ("Hostname", socket.gethostname()),
        ("DCGM_FI_DEV_NAME", "1g.10gb"),
        ("DCGM_FI_DRIVER_VERSION", "590.48.01"),
    ]


@pytest.mark.parametrize(
    "flags, environment, expected",
    [
        ([], {"NODE_NAME": "n1"}, {"Hostname": "n1", "hostname": None}),
        (["--hostname-label", "hostname"], {"NODE_NAME": "n1"}, {"Hostname": None, "hostname": "n1"}),
        (["-n"], {}, {"Hostname": None}),
        (["--n=T"], {}, {"Hostname": None}),
        ([], {"DCGM_EXPORTER_NO_HOSTNAME": "TRUE"}, {"Hostname": None}),
        (["-no-hostname=0"], {"DCGM_EXPORTER_NO_HOSTNAME": "1", "NODE_NAME": 'a"\\\n'}, {"Hostname": 'a"\\\n'}),
        (["-o"], {}, {"UUID": None, "uuid": "GPU-1"}),
        (["-rbmn"], {}, {"modelName": "Odd-GPU-1"}),
        ([], {"DCGM_EXPORTER_REPLACE_BLANKS_IN_MODEL_NAME": "t"}, {"modelName": "Odd-GPU-1"}),
    ],
)
def test_flags_take_one_dash_or_two_and_beat_their_variables(node, flags, environment, expected):
    node.load(gpus=[{"card": "h100", "answers": {"Name": " Odd \t GPU 1 ", "UUID": "GPU-1"}}])
    labels = first_labels(dcgm(node, TEMP, flags=flags, environment=environment))
    assert {name: labels.get(name) for name in expected} == expected


def test_what_only_concerns_dcgm_is_accepted(node):
    flags = """-r nvidia-dcgm:5555 -s f --cpu-devices=f --fake-gpus --enable-dcgm-log --dcgm-log-level DEBUG
        --disable-startup-validate --dump-enabled --dump-directory /nowhere --dump-retention 1 --dump-compression=false
        --enable-pprof --enable-gpu-bind-unbind-watch --gpu-bind-unbind-poll-interval 2s --web-read-timeout 5s
        --web-write-timeout 5s --max-concurrent-scrapes 2 --enable-exporter-metrics --daemon=false --daemon-log-file x
        --dump-min-interval 1m --dump-max-file-bytes 1 --dump-max-total-bytes 1 --dump-max-files 1 --debug
        --watch-max-keep-age 1m --watch-max-keep-samples 0 --dcgm-cleanup-timeout 1m --log-format json -m none
        --kubernetes-gpu-id-type device-name --nvidia-resource-names a,b -c 1"""
    environment = {"DCGM_REMOTE_HOSTENGINE_INFO": "nvidia-dcgm:5555"}
    agent = dcgm(node.load("geforce"), TEMP, flags=flags.split(), environment=environment)
    assert first_labels(agent) and all(json.loads(line)["msg"] for line in agent.log.splitlines())


@pytest.mark.parametrize(
    "flags, environment, words",
    [
        (["--config-file", "x.yaml"], {}, "YAML file is not read"),
        ([], {"DCGM_EXPORTER_DAEMON": "true"}, "systemd"),
        (["--nope"], {}, "--nope"),
        (["-k", "true"], {}, "true"),
        (["-k=maybe"], {}, "true or false"),
        (["-f"], {}, "--collectors needs a value"),
        (["-c", "soon"], {}, "write a number"),
        ([], {"DCGM_EXPORTER_DEVICES_STR": "g:3-1"}, "DCGM_EXPORTER_DEVICES_STR=g:3-1"),
        (["-d", "f:1"], {}, "write f, g, i"),
        (["-m", "fields"], {}, "NAMESPACE:NAME"),
        (["--kubernetes-pod-label-allowlist-regex", "("], {}, "regular expression"),
        (["--web-config-file", "/nowhere/web.yaml"], {}, "/nowhere/web.yaml"),
        (["--web-systemd-socket"], {}, "systemd"),
        (["-a", "9400"], {}, "not an address"),
    ],
)
def test_a_mistake_is_one_line_and_exit_1(node, flags, environment, words):
    assert words in refusal(node.load(), "dcgm-exporter", *flags, environment=environment)


def test_help_and_version():
    assert "--collectors, -f FILE  $DCGM_EXPORTER_COLLECTORS" in gpumeter("as", "dcgm-exporter", "-h").stdout
    assert gpumeter("as", "dcgm-exporter", "-v").stdout.startswith("dcgm-exporter (gpumeter ")
    done = gpumeter("as", "nope")
    assert done.returncode == 2 and "dcgm-exporter, tkestack-exporter" in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_a_link_with_its_name_serves_its_endpoints_and_no_others(node, ending):
    (node.folder / "dcgm-exporter").symlink_to(BINARY)
    environment = {"GPUMETER_WEB_LISTEN_ADDRESS": "", "DCGM_EXPORTER_LISTEN": "127.0.0.1:0"}
    agent = start_as(node.load("geforce"), None, command=[node.folder / "dcgm-exporter"], environment=environment)
    first_labels(agent)
    reply = agent.get("/metrics", {"Accept": "application/openmetrics-text"})
    assert reply.headers["Content-Type"] == "text/plain; charset=utf-8" and b"# EOF" not in reply.body
    assert agent.get("/health")[::2] == (200, b"OK")
    assert b'href="/metrics"' in agent.get("/").body and b'href="/health"' in agent.get("/").body
    assert [agent.get(path).status for path in ("/api/v1/snapshot", "/other")] == [404, 404]
    agent.process.send_signal(ending)
    assert agent.process.wait(20) == 0


def test_without_a_driver_the_scrape_fails_and_the_probe_passes(node):
    agent = dcgm(node.load(faults=[{"error": "DRIVER_NOT_LOADED"}]), TEMP)
    wait_for(lambda: agent.get("/metrics").status == 500)
    assert b"not_loaded" in agent.get("/metrics").body and agent.get("/health").status == 200


@pytest.mark.parametrize(
    "choice, expected",
    [
        ("f", ["0/10", "0/2", "0/3", "0/9", "1/", "2/13"]),
        ("g", ["0/", "1/", "2/"]),
        ("g:0,2-2", ["0/", "2/"]),
        ("i", ["0/10", "0/2", "0/3", "0/9", "2/13"]),
        ("i:1-2,14", ["0/10", "0/3", "2/13"]),
        ("g:1+i:3", ["0/2", "1/"]),
    ],
)
def test_the_choice_of_devices(node, choice, expected):
    node.load("h100-mig").scenario["gpus"].append(gpu(2, slices=[{"card": "h100-1g.10gb", "instance": 13}]))
    node.edit()
    agent = dcgm(node, TEMP, flags=["-d", choice])
    agent.until(lambda m: sorted(f"{one.labels['gpu']}/{one.labels.get('GPU_I_ID', '')}" for one in m) == expected)
    assert "--devices" not in agent.log


def test_an_id_that_does_not_exist_is_named_and_the_rest_is_served(node):
    agent = dcgm(node.load("p100"), TEMP, flags=["-d", "g:1,5-6"])
    wait_for(lambda: "does not have: g:5-6" in agent.log)
    agent.until(lambda metrics: table(metrics, TEMP, "gpu").keys() == {"1"})


def test_a_slices_profile_comes_from_its_size(node):
    answers = {"Name": "NVIDIA H200 MIG 1g.18gb+me", "Attributes_v2": [16, 1, 1, 0, 1, 1, 1, 1, 16384]}
    node.load(gpus=[gpu(0, slices=[{"card": "h100-1g.10gb", "instance": 7, "answers": answers}])])
    assert first_labels(dcgm(node, TEMP))["GPU_I_PROFILE"] == "1g.16gb"


def watched(node, *fields, flags=()):
    """An agent that has begun to hear events."""
    agent = dcgm(node, "DCGM_EXP_XID_ERRORS_COUNT", *fields, flags=flags)
    count = sum(len(one.get("slices", [0])) for one in node.scenario["gpus"])
    agent.until(lambda metrics: len(metrics.select("DCGM_EXP_XID_ERRORS_COUNT")) == count)
    return agent


@pytest.mark.sanitized
def test_xids_are_the_last_code_a_count_in_the_window_and_a_total(node):
    agent = watched(node.load(gpus=[gpu(0), gpu(1)]), XID, "DCGM_EXP_XID_ERRORS_TOTAL, counter", flags=["-x", "6000"])
    window = ("DCGM_EXP_XID_ERRORS_COUNT", "gpu", "xid", "window_size_in_ms")
    assert not await_table(agent, {("0", None, "6000"): 0, ("1", None, "6000"): 0}, *window).select(XID)
    node.edit(events=[{"gpu": 1, "xid": code} for code in (31, 200, 31)])
    metrics = await_table(agent, {("0", None, "6000"): 0, ("1", "31", "6000"): 2, ("1", "200", "6000"): 1}, *window)
    assert table(metrics, XID, "gpu", "err_code", "err_msg") == {("1", "31", "GPU memory page fault"): 31}
    metrics = await_table(agent, {("0", None, "6000"): 0, ("1", None, "6000"): 0}, *window)
    assert table(metrics, "DCGM_EXP_XID_ERRORS_TOTAL", "gpu", "xid") == {("1", "31"): 2, ("1", "200"): 1}
    node.edit(events=[*node.scenario["events"], {"gpu": 1, "xid": 200}])
    await_table(agent, {"Unknown Error": 200}, XID, "err_msg")


def test_an_xid_on_one_slice_is_not_its_neighbours(node):
    slices = [{"card": "h100-3g.40gb", "instance": instance} for instance in (1, 2)]
    agent = watched(node.load(gpus=[gpu(0, slices=slices)]), XID)
    node.edit(events=[{"gpu": 0, "xid": 48}, {"gpu": 0, "instance": 2, "xid": 13}])
    await_table(
        agent, {("1", "Double Bit ECC Error"): 48, ("2", "Graphics Engine Exception"): 13}, XID, "GPU_I_ID", "err_msg"
    )


def test_clock_events_count_samples_in_the_window_and_onsets(node):
    def set_mask(mask):
        node.edit(gpus=[{"card": "h100", "answers": {"CurrentClocksEventReasons": mask}}])

    count, total = "DCGM_EXP_CLOCK_EVENTS_COUNT", "DCGM_EXP_CLOCK_EVENTS_TOTAL"
    node.load()
    set_mask(0x4)
    agent = dcgm(node, count, total, flags=["--clock-events-count-window-size", "2250"])
    agent.until(lambda metrics: table(metrics, count, "clock_event", "window_size_in_ms") == {("power_cap", "2250"): 5})
    set_mask(0x48)
    await_table(agent, {"power_cap": 0, "hw_slowdown": 1, "hw_thermal": 1}, total, "clock_event")
    set_mask(0)
    await_table(agent, {None: 0}, count, "clock_event")
    set_mask(0x44)
    await_table(agent, {"power_cap": 1, "hw_slowdown": 1, "hw_thermal": 2}, total, "clock_event")


def test_peers_are_served_by_ordered_pair_and_a_lost_one_takes_no_other_with_it(node):
    gpus = [gpu(0), {"card": "h100", "answers": {"P2PStatus 0": 3}}, gpu(2)]
    agent = dcgm(node.load(gpus=gpus, faults=[{"gpu": 2, "error": "GPU_IS_LOST"}]), "DCGM_EXP_P2P_STATUS")
    expected = {("0", "1", "OK"): 0, ("1", "0", "TopologyNotSupported"): 3}
    await_table(agent, expected, "DCGM_EXP_P2P_STATUS", "gpu", "peer_gpu", "link_status")


def problems(metrics):
    return {
        (one.labels["health_watch"], one.labels["health_error_code"]): one.value
        for one in metrics.select(HEALTH)
        if one.value
    }


@pytest.mark.parametrize(
    "answers, xids, expected",
    [
        ({}, [45], {}),
        ({"field 165 0-17": 0}, [], {}),
        ({"field 165 3": 0}, [], {("NVLINK", "DCGM_FR_NVLINK_DOWN"): 20}),
        ({"field 145": 1, "field 31": 1}, [], {("MEM", "DCGM_FR_ROW_REMAP_FAILURE"): 20}),
        ({"field 29": 60, "field 30": 3}, [], {("MEM", "DCGM_FR_RETIRED_PAGES_LIMIT"): 20}),
        ({"field 29": 62, "field 31": 1}, [], {("MEM", "DCGM_FR_PENDING_PAGE_RETIREMENTS"): 10}),
        ({"DeviceValidateInforom": "CORRUPTED_INFOROM"}, [], {("INFOROM", "DCGM_FR_CORRUPT_INFOROM"): 10}),
        ({"field 75": {"from": 0, "rate": 1e6}}, [], {("THERMAL", "DCGM_FR_CLOCK_THROTTLE_THERMAL"): 10}),
        ({"field 74": {"from": 0, "rate": 1e6}, "field 75": 9e9}, [], {("POWER", "DCGM_FR_CLOCK_THROTTLE_POWER"): 10}),
        ({}, [31, 48], {("MEM", "DCGM_FR_XID_ERROR"): 10, ("ALL", "DCGM_FR_XID_ERROR"): 20}),
        ({}, [95, 64], {("MEM", "DCGM_FR_ROW_REMAP_FAILURE"): 20, ("ALL", "DCGM_FR_UNCONTAINED_ERROR"): 20}),
    ],
)
def test_health(node, answers, xids, expected):
    agent = watched(node.load(gpus=[{"card": "h100", "answers": answers}]), HEALTH)
    node.edit(events=[{"xid": code} for code in xids])
    metrics = agent.until(
        lambda m: m.sum("DCGM_EXP_XID_ERRORS_COUNT") == len(xids)
        and problems(m) == expected
        and len(m.select(HEALTH)) == 11
    )
    assert len(metrics.select(HEALTH, health_error_code="DCGM_FR_OK")) == 11 - len(expected)
    assert node.calls("DeviceValidateInforom") == 1


def test_a_storm_of_pcie_replays_is_a_warning_and_a_trickle_is_not(node):
    gpus = [{"card": "h100", "answers": {"field 94": {"from": 0, "rate": rate}}} for rate in (0.1, 0.2)]
    agent = dcgm(node.load(gpus=gpus), HEALTH)
    metrics = agent.until(lambda m: problems(m) and len(m.select(HEALTH)) == 22, timeout=150)
    assert problems(metrics) == {("PCIE", "DCGM_FR_PCI_REPLAY_RATE"): 10} and metrics.sum(HEALTH, gpu=0) == 0


def test_a_lost_gpu_fails_its_health_and_keeps_its_last_xid(node):
    agent = watched(node.load(gpus=[gpu(0), gpu(1)]), HEALTH, XID, TEMP, flags=["--hostname-label=hostname"])
    node.edit(events=[{"gpu": 1, "xid": 13}])
    agent.until(lambda metrics: metrics.select(XID))
    node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}])
    metrics = agent.until(lambda m: problems(m) == {("ALL", "DCGM_FR_FALLEN_OFF_BUS"): 20} and m.select(TEMP, gpu=0))
    assert {one.name for one in metrics if one.labels["gpu"] == "1"} == {HEALTH, XID, "DCGM_EXP_XID_ERRORS_COUNT"}
    assert len(metrics.select(HEALTH, gpu=0, health_error_category="NONE", health_error_severity="NONE")) == 11


def test_old_and_new_names_are_served_from_one_sampling(node):
    environment = {
        "DCGM_EXPORTER_COLLECTORS": str(counters(node, "DCGM_FI_DEV_GPU_UTIL")),
        "DCGM_EXPORTER_NO_HOSTNAME": "1",
    }
    metrics = "--metrics=native,dcgm,nvidia-exporter,process-exporter,nvlink-exporter"
    agent = node.load("geforce").serve(
        metrics, "--dcgm.no-hostname=false", "--dcgm.use-old-namespace", environment=environment
    )
    scrape = agent.metrics()
    names = ["DCGM_FI_DEV_GPU_UTIL", "nvidia_utilization_gpu", "nvidia_gpu_device_utilization_percent"]
    assert [scrape.get(name) for name in names] == approx([scrape.get("gpu_utilization_ratio") * 100] * 3)
    assert {"uuid", "Hostname"} <= scrape.select(names[0])[0].labels.keys() and scrape.select("gpu_pci_count_total")
    assert node.calls("InitWithFlags") == 1 and agent.get("/health").body == b"OK"
    assert b"# EOF" not in agent.get("/metrics", {"Accept": "application/openmetrics-text"}).body
    done = gpumeter("serve", "--demo", "--metrics=dcgm,tkestack", "--web.listen-address=127.0.0.1:0")
    assert done.returncode == 1 and "both dcgm and tkestack" in done.stderr


def test_a_real_prometheus_answers_every_query_of_nvidias_dashboard(node):
    agent = start_as(node.load(gpus=[gpu(0, on_gpu(1, 100)), gpu(1), gpu(2)]), "dcgm-exporter", "-c", "2000")
    with prometheus_for(node.folder, {"node": agent.port}) as prometheus:
        prometheus.await_history(2, "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE")
        (instance,) = prometheus.ask("label/instance/values", {"match[]": TEMP})
        assert prometheus.ask("label/gpu/values", {"match[]": TEMP}) == ["0", "1", "2"]
        chosen = f'{{instance=~"{instance}", gpu=~"0|1"}}'
        # The simulated H100's figures when it is busy and when it is idle.
        for query, expected in {
            "DCGM_FI_DEV_GPU_TEMP%s": {"0": 59, "1": 41},
            "avg(DCGM_FI_DEV_GPU_TEMP%s)": {None: 50},
            "DCGM_FI_DEV_POWER_USAGE%s": {"0": 626, "1": 70},
            "sum(DCGM_FI_DEV_POWER_USAGE%s)": {None: 696},
            "DCGM_FI_DEV_SM_CLOCK%s * 1000000": {"0": 1980e6, "1": 345e6},
            "DCGM_FI_DEV_GPU_UTIL%s": {"0": 100, "1": 0},
            "DCGM_FI_DEV_FB_USED%s": {"0": 1024, "1": 0},
            "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE%s": {"0": 0.6, "1": 0},
        }.items():
            assert {labels.get("gpu"): value for labels, value in prometheus.rows(query % chosen)} == approx(expected)


def test_health_clears_at_a_reset_and_does_not_pass_what_cannot_be_read(node):
    agent = watched(node.load(gpus=[gpu(0)]), HEALTH)
    node.edit(events=[{"xid": 48}])
    agent.until(lambda metrics: problems(metrics) == {("ALL", "DCGM_FR_XID_ERROR"): 20})
    node.edit(driver={"loaded_at": time.time()}, faults=[{"call": "field 145", "error": "UNKNOWN"}])
    metrics = agent.until(lambda metrics: metrics.get(HEALTH, health_watch="ALL") == 0)
    assert not metrics.select(HEALTH, health_watch="MEM") and len(metrics.select(HEALTH)) == 10


def test_a_slice_with_double_memory_is_numbered_last(node):
    double = {"Name": "NVIDIA H100 80GB HBM3 MIG 1g.20gb", "Attributes_v2": [26, 1, 1, 0, 1, 0, 1, 1, 20096]}
    slices = [{"card": "h100-1g.10gb", "instance": 6, "answers": double}, {"card": "h100-2g.20gb", "instance": 3}]
    agent = dcgm(node.load(gpus=[gpu(0, slices=slices)]), TEMP, flags=["-d", "i:0"])
    assert first_labels(agent)["GPU_I_PROFILE"] == "2g.20gb"


def test_serve_keeps_the_password_of_dcgm_exporters_variable(node):
    (node.folder / "web.yml").write_text(f"basic_auth_users: {{ann: $2b$04${'a' * 53}}}")
    variables = {"DCGM_EXPORTER_WEB_CONFIG_FILE": str(node.folder / "web.yml")}
    assert node.load().start("--metrics=native,dcgm", environment=variables).get("/metrics").status == 401


def test_fields_of_dcgm_that_its_exporter_does_not_list(node):
    node.load(gpus=[{"card": "b200", "answers": {"field 211 0-17": 2, "field 212 0-17": 3}}])
    names = [
        f"DCGM_FI_DEV_NVLINK_COUNT_{name}" for name in ("LOCAL_LINK_INTEGRITY_ERRORS", "TX_DISCARDS", "SYMBOL_BER")
    ]
    agent = dcgm(node, *names)
    assert [agent.until(lambda metrics: metrics.select(names[0])).get(name) for name in names] == [36, 54, None]
    wait_for(lambda: names[2] in agent.log)
