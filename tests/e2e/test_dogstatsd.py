import os
import re
import socket

import pytest
from pytest import approx

from fakes import Kubelet, holding
from hosts import HELD, as_user, container_id, docker_record, gpu, host, in_docker, on_gpu, steady_gpu, uuid
from netdata import Netdata
from receivers import Statsd
from rounds import after_rounds
from support import GIB, await_golden, gpumeter, up
from tools.harness import wait_for

DEVICE = "name:Tesla T9-0"
THROTTLES = {
    "idle": 0x1,
    "appsettings": 0x2,
    "power.software": 0x4,
    "hardware": 0x8,
    "syncboost": 0x10,
    "temp.software": 0x20,
    "temp.hardware": 0x40,
    "power.hardware": 0x80,
    "display": 0x100,
    "unknown": 1 << 63,
}
ORIGINAL = {
    "nvml.temp.": 61,
    "nvml.power.": 123,
    "nvml.fan.": 58,
    "nvml.mem.total": 16 * GIB,
    "nvml.mem.used": 4 * GIB,
    "nvml.mem.free": 12 * GIB,
    "nvml.util.gpu": 29,
    "nvml.util.memory": 57,
    "nvml.util.encoder": 11,
    "nvml.util.decoder": 13,
    "nvml.process.count": 2,
    **{f"nvml.throttle.{name}": 0 for name in THROTTLES},
}


def key(name, *tags):
    return name, frozenset(tags)


def named(values, name):
    return {tags: value for (other, tags), value in values.items() if other == name}


def in_files(name, image="image:1"):
    return {f"/var/lib/docker/containers/{container_id(name)}/config.v2.json": docker_record(name, image)}


def shared_card(node, **answers):
    processes = on_gpu(1, memory=2 * GIB), on_gpu(2), on_gpu(3, lists=["graphics"])
    owners = host(in_docker(1, "trainer"), as_user(2, 1000), as_user(3, 1001), files=in_files("trainer"))
    return node.load(gpus=[steady_gpu(0, *processes, **answers)], host=owners)


def push(node, receiver, *flags, **options):
    return node.start(f"--dogstatsd={receiver.url}", "--dogstatsd.interval=0.4", *flags, **options)


def has_container(values):
    return any("docker_name:trainer" in tags for _, tags in values)


@pytest.mark.sanitized
@pytest.mark.parametrize("names", ["original", "docker"])
def test_the_original_check_and_its_forks(node, names):
    expected = {key(name, DEVICE): value for name, value in ORIGINAL.items()}
    expected |= {key("nvml.check"): 0, key("nvml.gpus.number"): 1, key("nvml.gpus_in_use_count"): 1}
    process = ["gpu:0", "name:python"] if names == "original" else ["gpu:0", DEVICE, "pname:python"]
    memory = "nvml.process.used_gpu_memory"
    expected[key(memory, *process, "pid:1", "puser:root", "docker_name:trainer", "docker_image:image:1")] = 2 * GIB
    expected[key(memory, *process, "pid:2", "puser:ann")] = GIB
    if names == "docker":
        expected[key("nvml.temp", DEVICE)] = expected.pop(key("nvml.temp.", DEVICE))
    with Statsd() as receiver:
        push(shared_card(node), receiver, *([] if names == "original" else ["--dogstatsd.names=docker"]))
        assert receiver.until(has_container) == expected
        assert "_sc|nvml.check|0|m:Ok" in receiver.texts


@pytest.mark.parametrize("reason", THROTTLES)
def test_each_throttle_reason_is_its_bit(node, reason):
    with Statsd() as receiver:
        push(shared_card(node, CurrentClocksEventReasons=THROTTLES[reason]), receiver)
        values = receiver.until(lambda values: key("nvml.throttle.idle", DEVICE) in values)
    assert {name: values[key(f"nvml.throttle.{name}", DEVICE)] for name in THROTTLES} == {
        name: name == reason for name in THROTTLES
    }


@pytest.mark.sanitized
def test_integrations_extras_with_its_pod_tags_and_energy_as_an_increase(node):
    pod = "gpu:0", "pod_name:chat", "kube_namespace:team", "kube_container_name:main"
    shared_card(node, **{"TotalEnergyConsumption": 7_000_000, "field 83": 7_000_000})
    node.scenario["gpus"].append(steady_gpu(1))
    node.edit()
    reply = holding("chat", uuid(0)) + holding("a", f"{uuid(1)}::0") + holding("b", f"{uuid(1)}::1")
    with Statsd() as receiver, Kubelet(node.folder / "k.sock", reply):
        push(node, receiver, "--dogstatsd.names=extras", f"--kubelet.socket={node.folder}/k.sock", interval=1)
        values = receiver.until(lambda values: key("nvml.total_energy_consumption", *pod) in values)
        node.scenario["gpus"][0]["answers"].update({"TotalEnergyConsumption": 7_001_234, "field 83": 7_001_234})
        node.edit()

        def energy():
            return [
                one for one in receiver.lines if one.name == "nvml.total_energy_consumption" and "gpu:0" in one.tags
            ]

        wait_for(lambda: any(one.value for one in energy()[:-2]))
    assert ({one.kind for one in energy()}, sum(one.value for one in energy())) == ({"c"}, 1234)
    assert {name.removeprefix("nvml."): value for (name, tags), value in values.items() if tags == set(pod)} == {
        "gpu_utilization": 29,
        "mem_copy_utilization": 57,
        "enc_utilization": 11,
        "dec_utilization": 13,
        "fan_speed": 58,
        "fb_free": 12 * GIB,
        "fb_used": 4 * GIB,
        "fb_total": 16 * GIB,
        "power_usage": 123987,
        "temperature": 61,
        "pcie_tx_throughput": 1500,
        "pcie_rx_throughput": 2500,
        "total_energy_consumption": 0,
    }
    assert values[key("nvml.device_count")] == 2
    assert values[key("nvml.temperature", "gpu:1")] == 61, "a shared GPU is no one pod's"
    assert named(values, "nvml.compute_running_process") == {
        frozenset([*pod, "pid:1"]): 2 * GIB,
        frozenset([*pod, "pid:2"]): GIB,
    }


def test_the_ledger_adds_up_across_a_receiver_that_is_away_and_a_renumbering(node):
    node.load(gpus=[gpu(0), gpu(1, on_gpu(1, 50))], host=host(as_user(1, 1000)))
    path = node.folder / "dsd.socket"
    agent = node.start(f"--dogstatsd=unix://{path}", "--dogstatsd.interval=0.3", "--dogstatsd.names=native", interval=1)
    away = agent.until(lambda m: m.get("gpumeter_push_up", output="dogstatsd") == 0 and m.sum(HELD, user="ann") > 2)
    assert away.get("gpumeter_push_dropped_points_total", output="dogstatsd") > 100
    with Statsd(path) as receiver:
        agent.until(lambda m: m.get("gpumeter_push_up", output="dogstatsd") == 1)
        node.edit(faults=[{"gpu": 0, "vanish": True}])
        agent.until(lambda m: up(m) == [0] and m.get(HELD, user="ann", gpu=0))
        after_rounds(agent, 2)
        # A GPU that is lost is charged to nobody, so the total stands still.
        node.edit(faults=[{"error": "GPU_IS_LOST"}])
        total = agent.until(lambda m: not up(m)).sum(HELD, user="ann")
        agent.stop()

        def sent():
            return sum(one.value for one in receiver.lines if one.name == HELD and "user:ann" in one.tags)

        wait_for(lambda: sent() > total - 0.001)
    assert sent() == approx(total, abs=0.001)
    assert agent.log.count("dropping values") == 1
    (line,) = {one for one in receiver.lines if one.name == "gpu_workload_memory_bytes" and "gpu:1" in one.tags}
    assert line[1:4] == (GIB, "g", {"gpu:1", f"uuid:{uuid(1)}", "kind:user", "user:ann"})


@pytest.mark.parametrize("kind, limit", [("udp", 1432), ("unix", 8192)])
def test_a_crowded_node_arrives_whole_within_the_size_limit(node, kind, limit):
    pids = range(1, 1025)
    node.load(gpus=[gpu(0, *map(on_gpu, pids))], host=host(*(as_user(pid, 1000) for pid in pids)))
    with Statsd(node.folder / "s" if kind == "unix" else None) as receiver:
        push(node, receiver, "--dogstatsd.interval=1", "--max-processes=1000", interval=1)
        memory = named(receiver.until(lambda values: len(values) > 1000), "nvml.process.used_gpu_memory")
    assert (len(memory), sum(memory.values()), memory[frozenset(["gpu:0", "pid:other"])]) == (
        1001,
        1024 * GIB,
        24 * GIB,
    )
    assert limit - 200 < max(map(len, receiver.datagrams)) <= limit
    assert all(datagram.endswith(b"\n") for datagram in receiver.datagrams)


@pytest.mark.parametrize("kind", ["udp", "unix"])
def test_netdatas_statsd_server_takes_the_datagrams(node, kind):
    """It has no Unix datagram socket, so those are passed on to it unchanged."""
    with Netdata(node.folder) as netdata, Statsd(node.folder / "s", forward=netdata.statsd_port) as relay:
        url = relay.url if kind == "unix" else f"udp://127.0.0.1:{netdata.statsd_port}"
        shared_card(node).start(f"--dogstatsd={url}", "--dogstatsd.interval=0.5")

        def gauges(values):
            charts = {name: chart for name, chart in values.items() if name.startswith("statsd_nvml.")}
            found = {re.sub(r"\W", "_", name[7:-6]).strip("_"): chart["gauge"] for name, chart in charts.items()}
            return {name: found.get(name.replace(".", "_").strip("_")) for name in ORIGINAL}

        netdata.until(lambda values: gauges(values) == approx(ORIGINAL, rel=1e-6))


def test_only_real_faults_make_the_check_critical(node):
    def check():
        return [(one.value, one.message) for one in receiver.lines if one.kind == "check"][-1:]

    with Statsd() as receiver:
        push(node.load(gpus=[gpu(0), gpu(1)]), receiver)
        values = receiver.until(lambda values: len(named(values, "nvml.temp.")) == 2)
        assert (values[key("nvml.check")], named(values, "nvml.fan.")) == (0, {})
        node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}])
        wait_for(lambda: re.fullmatch(r"\[\(2, 'nvml\w+:GPU 1 is lost'\)\]", str(check())))
        assert len(named(receiver.until(lambda values: values[key("nvml.check")] == 2), "nvml.temp.")) <= 1
        node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
        receiver.until(lambda values: values == {key("nvml.check"): 2})
        node.edit(faults=[])
        wait_for(lambda: check() == [(0, "Ok")])


@pytest.mark.sanitized
@pytest.mark.parametrize("names", ["original", "docker", "native"])
def test_no_name_adds_a_tag_or_a_line(node, names):
    hostile = "x,evil:1|c\nevil:1|g|#evil:2"
    process = {**in_docker(1, "trainer"), "command": ",evil:1|g\n", "title": "python --token=hunter2"}
    files = in_files("trainer", hostile + "é" * 300)
    node.load(gpus=[steady_gpu(0, on_gpu(1), Name=hostile)], host=host(process, files=files))
    with Statsd() as receiver:
        push(node, receiver, f"--dogstatsd.names={names}", "--processes", "--dogstatsd.tags=team:ml, canary")
        wait_for(
            lambda: any("éé" in text for text in receiver.texts) and any("_evil:1_g" in text for text in receiver.texts)
        )
    for line in receiver.lines:
        assert line.name.startswith(("nvml.", "gpu")) and line.tags >= {"team:ml", "canary"}
        assert not any(tag.startswith("evil") or len(tag) > 200 or "hunter2" in tag for tag in line.tags)


def test_the_first_push_is_at_once_and_has_every_gpu(node):
    with Statsd() as receiver:
        node.load().start(f"--dogstatsd={receiver.url}", "--dogstatsd.interval=1h", interval=5)
        wait_for(lambda: any(one.name == "nvml.gpus_in_use_count" for one in receiver.lines))
    assert sum(one.name == "nvml.temp." for one in receiver.lines) == 8


@pytest.mark.parametrize("way", ["url", "host", "ipv6", "socket"])
def test_the_bare_flag_follows_datadogs_variables_and_they_alone_send_nothing(node, way):
    if way == "ipv6" and "lo" not in open("/proc/net/if_inet6").read().split():
        pytest.skip("needs IPv6 on loopback")
    with Statsd(
        node.folder / "s" if way == "socket" else None, host="::1" if way == "ipv6" else "127.0.0.1"
    ) as receiver:
        variables = {
            "DD_DOGSTATSD_URL": receiver.url,
            "DD_AGENT_HOST": "127.0.0.1",
            "DD_DOGSTATSD_PORT": "1",
            "DD_ENV": "prod",
        }
        if way in ("host", "ipv6"):
            where = "::1" if way == "ipv6" else "localhost"
            variables |= {"DD_DOGSTATSD_URL": "", "DD_AGENT_HOST": where, "DD_DOGSTATSD_PORT": str(receiver.port)}
        shared_card(node).serve(environment=variables).stop()
        assert not receiver.datagrams
        node.start("--dogstatsd", environment=variables)
        assert "env:prod" in wait_for(lambda: receiver.lines)[0].tags


@pytest.mark.parametrize("trouble", ["closed", "stuck"])
def test_a_receiver_in_trouble_holds_up_nothing_and_is_logged_once(node, trouble):
    with Statsd(node.folder / "s", reads=False) as stuck, socket.socket(type=socket.SOCK_DGRAM) as closed:
        # Connected elsewhere, it keeps its port and refuses all others.
        closed.bind(("127.0.0.1", 0))
        closed.connect(closed.getsockname())
        url = stuck.url if trouble == "stuck" else f"udp://127.0.0.1:{closed.getsockname()[1]}"
        agent = node.load().serve(f"--dogstatsd={url}", "--dogstatsd.interval=0.1", "--dogstatsd.names=native")
        dropped = agent.until(lambda m: m.sum("gpumeter_push_dropped_points_total")).sum(
            "gpumeter_push_dropped_points_total"
        )
        metrics = agent.until(lambda m: m.sum("gpumeter_push_dropped_points_total") > dropped)
        assert (metrics.get("gpumeter_push_up"), len(up(after_rounds(agent, 3)))) == (0, 8)
        assert agent.stop() == 0
    assert agent.log.count("dropping values") == 1


@pytest.mark.parametrize(
    "flag", ["--dogstatsd=tcp://127.0.0.1:1", "--dogstatsd=unix://relative", "--dogstatsd=udp://:1"]
)
def test_a_bad_address_stops_the_start(node, flag):
    done = gpumeter("serve", "--demo", "--web.listen-address=127.0.0.1:0", flag, env={**os.environ, **node.environment})
    assert done.returncode == 1 and "write udp://HOST:PORT or unix:///PATH" in done.stderr


@pytest.mark.parametrize("names", ["original", "docker", "extras", "native"])
def test_golden_output(node, names):
    moving = re.compile(
        r"^(\w*(?:workload_\w*seconds|driver_calls|driver_seconds|sample_age|seconds_total|workload_energy)\w*):[^|]*"
    )
    with Statsd(node.folder / "s") as receiver:
        node.load("geforce" if names == "native" else "h100", driver={"frozen_at": 1000})
        push(node, receiver, f"--dogstatsd.names={names}", interval=1)
        await_golden(
            f"dogstatsd/{names}.txt", lambda: "".join(moving.sub(r"\1:*", one) + "\n" for one in receiver.last_push())
        )
