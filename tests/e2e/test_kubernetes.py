import base64
import json
import shutil

import pytest
import yaml
from pytest import approx

from fakes import ApiServer, Kubelet, holding
from hosts import BUSY, HELD, allocated, container_id, gpu, host, in_pod, log_link, on_gpu, owners, pod, pod_uid, uuid
from rounds import after_rounds, rates, watch
from support import INTERVAL, LONG_INTERVAL, assert_valid
from tools.certificates import make_certificate
from tools.harness import SIMULATOR, replace_file, wait_for


def pods_on_one_gpu(node, *names, files=()):
    return node.load(
        gpus=[gpu(0, *(on_gpu(pid, 20) for pid, _ in enumerate(names, 1)))],
        host=host(*(in_pod(pid, name) for pid, name in enumerate(names, 1)), files=files),
    )


def source(metrics, name):
    return metrics.get("gpumeter_source_up", source=name)


def controlled_by(kind, name):
    return [{"kind": "Node", "name": "other"}, {"kind": kind, "name": name, "controller": True}]


@pytest.mark.sanitized
def test_pods_get_their_controller_and_chosen_labels_through_every_page(node):
    labels = {
        "pod-template-hash": "5d8",
        "team": 'a"b',
        "app.kubernetes.io/name": "chat",
        "app.kubernetes.io_name": "twin",
        "secret": "x",
    }
    pods = [pod(f"other-{number}") for number in range(120)] + [
        pod("web", ownerReferences=controlled_by("ReplicaSet", "chat-5d8"), labels=labels),
        pod("db", ownerReferences=controlled_by("StatefulSet", "db")),
        pod("batch", ownerReferences=controlled_by("Job", "nightly-29")),
        pod("bare", ownerReferences=controlled_by("ReplicaSet", "own-set")),
    ]
    with ApiServer(node.folder, pods) as api:
        api.expired_tokens = 1
        agent = pods_on_one_gpu(node, "web", "db", "batch", "bare").serve(
            *api.kubeconfig(node.folder), "--pod-labels=team,app.*"
        )
        metrics = agent.until(lambda m: len(owners(m)) == 4 and source(m, "kubernetes") == 1)
    info = {series.labels["pod"]: series.labels for series in metrics.select("gpu_workload_info")}
    assert {name: (labels["owner_kind"], labels["owner_name"]) for name, labels in info.items()} == {
        "web": ("Deployment", "chat"),
        "db": ("StatefulSet", "db"),
        "batch": ("Job", "nightly-29"),
        "bare": ("ReplicaSet", "own-set"),
    }
    assert {key: value for key, value in info["web"].items() if key.startswith("label_")} == {
        "label_team": 'a"b',
        "label_app_kubernetes_io_name": "chat",
    }
    assert [info["db"][key] for key in ("namespace", "container", "image", "pod_uid")] == [
        "team",
        "main",
        "image:1",
        pod_uid("db"),
    ]
    assert {request["fieldSelector"] for request in api.requests} == {"spec.nodeName=n1"}
    assert_valid(metrics.text)
    assert "hunter2" not in metrics.text + str(agent.snapshot()) + agent.log


def test_a_pod_whose_name_comes_late_is_charged_under_that_name_alone(node):
    with ApiServer(node.folder, [pod("late", started=False)]) as api:
        agent = pods_on_one_gpu(node, "late").serve(*api.kubeconfig(node.folder), "--processes", interval=LONG_INTERVAL)
        assert not [
            metrics for metrics in watch(agent, 4) if owners(metrics) or metrics.select("gpu_process_memory_bytes")
        ]
        assert agent.snapshot()["gpus"][0]["processes"][0]["owner"] == {"kind": "pending"}
        api.events.put({"type": "MODIFIED", "object": pod("late", "11")})
        metrics = agent.until(owners)
    assert owners(metrics) == ["late"] and metrics.get(HELD, pod="late") > 4
    assert metrics.sum(BUSY) == metrics.get(BUSY, pod="late") == approx(metrics.get("gpu_busy_seconds_total"), abs=1e-5)


def test_a_pod_that_ends_before_its_name_comes_still_gets_it(node):
    with ApiServer(node.folder) as api:
        agent = pods_on_one_gpu(node, "brief").serve(*api.kubeconfig(node.folder), interval=LONG_INTERVAL)
        node.edit(gpus=[gpu(0)], host=host())
        after_rounds(agent, 6)
        api.events.put({"type": "DELETED", "object": pod("brief", "11")})
        assert agent.until(owners).get(HELD, pod="brief") >= LONG_INTERVAL


@pytest.mark.sanitized
def test_a_watch_resumes_from_its_last_version_and_lists_again_when_that_has_expired(node):
    with ApiServer(node.folder) as api:
        agent = pods_on_one_gpu(node, "a").serve(*api.kubeconfig(node.folder))
        api.events.put(
            {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "77"}, "spec": {"containers": None}}}
        )
        api.events.put(None)
        wait_for(lambda: api.watches() == ["10", "77"])
        api.pods = [pod("a")]
        api.events.put({"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}})
        assert owners(agent.until(owners)) == ["a"]
        wait_for(lambda: api.watches() == ["10", "77", "10"])
        assert not [line for line in agent.log.splitlines() if " warn " in line and ": stalled" not in line]


def test_in_a_cluster_the_token_rotates_and_names_outlast_a_failure(node):
    account = node.folder / "root/var/run/secrets/kubernetes.io/serviceaccount"
    with ApiServer(node.folder, [pod("a")]) as api:
        replace_file(account / "token", "first\n")
        shutil.copy(api.certificate, account / "ca.crt")
        environment = {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(api.port),
            "NODE_NAME": "n2",
            "GPUMETER_SIM_ROOTFS": str(node.folder / "root"),
        }
        agent = pods_on_one_gpu(node, "a").serve(f"--nvml-library={SIMULATOR}", demo=False, environment=environment)
        agent.until(lambda metrics: owners(metrics) and source(metrics, "kubernetes") == 1)
        api.token = "second"
        api.events.put(None)
        metrics = agent.until(lambda m: source(m, "kubernetes") == 0)
        assert metrics.select("gpu_workload_memory_bytes", pod="a")
        wait_for(lambda: "401" in agent.log, "the warning")
        replace_file(account / "token", "second")
        agent.until(lambda m: source(m, "kubernetes") == 1)
        assert api.requests[-1]["fieldSelector"] == "spec.nodeName=n2" and "second" not in agent.log


@pytest.mark.parametrize(
    "trouble, words",
    [("name", "IP address mismatch"), ("authority", "self-signed"), ("rbac", "list and watch on pods")],
)
def test_an_api_that_cannot_be_used_is_explained_and_the_nodes_files_stand_in(node, trouble, words):
    with ApiServer(node.folder, [pod("a")], names="DNS:other" if trouble == "name" else "IP:127.0.0.1") as api:
        if trouble == "authority":
            make_certificate(node.folder, "api")
        api.status = 403
        agent = pods_on_one_gpu(node, "a", files=log_link("a")).serve(*api.kubeconfig(node.folder))
        metrics = agent.until(lambda m: source(m, "kubernetes") == 0 and owners(m))
        after_rounds(agent, 5)
    assert words in agent.log and agent.log.count(words) == 1
    assert len(api.requests) <= (8 if trouble == "rbac" else 0)
    assert metrics.select(HELD, kind="pod", namespace="team", pod="a", container="main")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_kubeconfig_with_embedded_certificates_however_it_was_saved(node, encoding):
    def data(path):
        return base64.b64encode(path.read_bytes()).decode()

    certificate, key = make_certificate(node.folder, "client")
    with ApiServer(node.folder, [pod("a")], names="DNS:api.test", client_certificate=certificate) as api:
        cluster = {
            "server": f"https://127.0.0.1:{api.port}/",
            "certificate-authority-data": data(api.certificate),
            "tls-server-name": "api.test",
        }
        config = {
            "current-context": "b",
            "clusters": [{"name": "a", "cluster": {"server": "nonsense"}}, {"name": "b", "cluster": cluster}],
            "contexts": [{"name": "b", "context": {"cluster": "b", "user": "b"}}],
            "users": [
                {"name": "b", "user": {"client-certificate-data": data(certificate), "client-key-data": data(key)}}
            ],
        }
        (node.folder / "config").write_bytes(
            ("# mine\n" + yaml.safe_dump(config)).replace("\n", "\r\n").encode(encoding)
        )
        assert owners(pods_on_one_gpu(node, "a").serve(f"--kubeconfig={node.folder}/config").until(owners)) == ["a"]


@pytest.mark.parametrize(
    "text, words",
    [("", "no current-context"), ("current-context: x", "no context `x`"), ('a: "hunter2\\q', "(line 1)")],
)
def test_a_bad_kubeconfig_says_why_and_quotes_nothing(node, text, words):
    (node.folder / "config").write_text(text)
    agent = pods_on_one_gpu(node).serve(f"--kubeconfig={node.folder}/config")
    agent.until(lambda metrics: source(metrics, "kubernetes") == 0)
    wait_for(lambda: words in agent.log, "the warning")
    assert "hunter2" not in agent.log


def test_a_static_pod_and_a_container_seen_from_inside_a_namespace(node):
    mirror = pod("static", started=False, annotations={"kubernetes.io/config.mirror": "0123456789abcdef" * 2})
    processes = [
        {"pid": 1, "command": "a", "cgroup": f"/kubepods/pod{'0123456789abcdef' * 2}/crio-conmon-{'a' * 64}"},
        {"pid": 2, "command": "b", "cgroup": f"/x/../{container_id('sibling')}"},
    ]
    with ApiServer(node.folder, [mirror, pod("sibling")]) as api:
        agent = node.load(gpus=[gpu(0, on_gpu(1), on_gpu(2))], host=host(*processes)).serve(
            *api.kubeconfig(node.folder)
        )
        assert owners(agent.until(lambda metrics: len(owners(metrics)) == 2)) == ["sibling", "static"]


def test_a_pod_that_nothing_can_name_is_its_uid(node):
    agent = pods_on_one_gpu(node, "a").serve(interval=LONG_INTERVAL)
    agent.until(owners)
    assert after_rounds(agent, 1).get(HELD, kind="pod", pod=pod_uid("a")) > 9


def with_kubelet(node, *holdings):
    return Kubelet(node.folder / "k.sock", b"".join(holdings))


def serve_with_kubelet(node, *flags):
    return node.serve(f"--kubelet.socket={node.folder}/k.sock", *flags)


SLICES = [
    {"card": "h100-3g.40gb", "instance": 2, "answers": {"UUID": "MIG-big"}},
    {"card": "h100-1g.10gb", "instance": 9},
]


@pytest.mark.sanitized
def test_allocations_are_kept_apart_from_use(node):
    node.load(
        gpus=[gpu(0, on_gpu(1, 40)), gpu(1), gpu(2, slices=SLICES), gpu(3)],
        host=host(in_pod(1, "sneak"), files=log_link("sneak")),
    )
    holdings = [
        holding("idle", f"{uuid(0)}::0", f"{uuid(0)}::1", resource="example.com/renamed"),
        holding("gke", "nvidia3/vgpu1"),
        holding("mig", "MIG-big", resource="nvidia.com/mig-3g.40gb"),
        holding("lost", "GPU-elsewhere", "?"),
        holding("network", "mlx5_0", resource="rdma/hca"),
        holding("plain"),
    ]
    with with_kubelet(node, *holdings) as kubelet:
        agent = serve_with_kubelet(node)
        metrics = agent.until(lambda m: m.sum("gpu_workload_idle_seconds", pod="idle") > 1 and "sneak" in owners(m))
        assert allocated(metrics) == [("gke", "1"), ("idle", "0"), ("mig", "2/2")]
        assert metrics.get("gpu_workload_allocated", pod="sneak") == 0
        assert metrics.get("gpumeter_unmapped_allocations") == 2 and "GPU-elsewhere" in agent.log
        rate = rates(agent, 2)
        assert [rate(HELD, pod=name) for name in ("idle", "sneak", "mig")] == approx([1, 0, 3 / 7], abs=0.05)
        assert (rate(BUSY, pod="idle"), rate(HELD, gpu=3, kind="idle")) == approx((0, 1), abs=0.05)
        kubelet.reply = b""
        assert agent.until(lambda m: not allocated(m)).select(HELD, pod="idle")


def test_finished_pods_hold_nothing_and_hami_overrules_the_kubelet(node):
    def placed(name, devices, **more):
        one = pod(name, annotations={"hami.io/vgpu-devices-allocated": devices, **more})
        one["spec"]["initContainers"] = [{"name": "setup"}]
        return one

    slices = json.dumps([{"containerIndex": 1, "gpuUUID": uuid(2), "migUUID": "MIG-big"}])
    pods = [
        pod("done", phase="Succeeded"),
        placed("old", f"{uuid(1)},NVIDIA,1000,30:;"),
        placed("new", f";{uuid(1)},NVIDIA,1,0:{uuid(0)},NVIDIA,1,0:;"),
        placed("cut", f";{uuid(2)},NVIDIA,1,0:;", **{"hami.io/vgpu-mig-allocations": slices}),
    ]
    node.load(gpus=[gpu(0), gpu(1), gpu(2, slices=SLICES)], host=host())
    with ApiServer(node.folder, pods) as api, with_kubelet(
        node, holding("done", uuid(0)), holding("old", f"{uuid(0)}-7")
    ):
        agent = serve_with_kubelet(node, *api.kubeconfig(node.folder))
        placements = [("cut", "2/2"), ("new", "0"), ("new", "1"), ("old", "1")]
        # A source is reported as working a moment before its answer is used.
        agent.until(lambda m: source(m, "kubernetes") == source(m, "kubelet") == 1 and allocated(m) == placements)
        assert allocated(after_rounds(agent, 2)) == placements
        api.events.put({"type": "DELETED", "object": pods[2]})
        agent.until(lambda m: allocated(m) == [("cut", "2/2"), ("old", "1")])


@pytest.mark.parametrize("has_slices, expected", [(True, "0"), (False, "1")])
def test_dra_claims_go_by_their_resource_slice_or_else_by_minor(node, has_slices, expected):
    node.load(gpus=[gpu(0), gpu(1)], host=host())
    claims = [("gpu.nvidia.com", "gpu-0"), ("compute-domain.nvidia.com", "channel-0")]
    with ApiServer(node.folder) as api, with_kubelet(node, holding("a", claims=claims)):
        devices = [{"name": "gpu-0", "basic": {"attributes": {"uuid": {"string": uuid(0)}}}}]
        api.slices = (
            [{"spec": {"driver": "gpu.nvidia.com", "pool": {"name": "n1"}, "devices": devices}}] if has_slices else None
        )
        metrics = serve_with_kubelet(node, *api.kubeconfig(node.folder)).until(allocated)
    assert allocated(metrics) == [("a", expected)] and source(metrics, "resource_slices") == has_slices
    assert metrics.get("gpumeter_unmapped_allocations") == 0 and owners(metrics, gpu=1 - int(expected)) == []


def test_a_kubelet_that_is_huge_slow_garbled_or_gone_costs_nothing_else(node):
    crowd = b"".join(
        holding(f"crowd-{number}", *(f"{'x' * 90}{one}" for one in range(55)), resource="a/b") for number in range(1100)
    )
    assert len(crowd) > 6e6
    node.load(gpus=[gpu(0, load=100)], host=host())
    with with_kubelet(node, crowd, holding("a", uuid(0))) as kubelet:
        agent = serve_with_kubelet(node)
        good = kubelet.reply
        for reply in (None, b"\x0a\xff\xff"):
            agent.until(lambda metrics: source(metrics, "kubelet") == 1 and allocated(metrics))
            kubelet.reply = reply
            assert allocated(agent.until(lambda metrics: source(metrics, "kubelet") == 0)) == [("a", "0")]
            kubelet.reply = good
        agent.until(lambda metrics: source(metrics, "kubelet") == 1)
        kubelet.released.clear()
        energy = set()
        agent.until(
            lambda metrics: energy.add(metrics.get("gpu_energy_joules_total")) or source(metrics, "kubelet") == 0
        )
        # The next poll is at most 1 s away. Rounds that waited for its answer would end there.
        assert len(energy) > 2 / INTERVAL
    assert allocated(after_rounds(agent, 6)) == [("a", "0")]


def test_an_allocation_by_minor_follows_a_gpu_that_was_replaced(node):
    with with_kubelet(node, holding("a", "nvidia0")):
        agent = serve_with_kubelet(node.load(gpus=[gpu(0)], host=host()))
        agent.until(allocated)
        node.edit(gpus=[gpu(1)])
        agent.until(lambda metrics: metrics.get("gpu_workload_allocated", uuid=uuid(1)) == 1)
