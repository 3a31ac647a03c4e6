import json

import pytest
from pytest import approx

from cluster import NODE, Cluster
from hosts import BUSY, HELD, JOULES, allocated, gpu, on_gpu, owners, uuid
from prometheus import Prometheus
from support import LONG_INTERVAL, rates
from tools.harness import wait_for

KUBELET = "/var/lib/kubelet/pod-resources"


@pytest.fixture(scope="module")
def cluster(rig):
    started = Cluster(rig, [f"{uuid(0)}::{replica}" for replica in range(3)])
    try:
        yield started
    finally:
        started.close()


@pytest.fixture(scope="module")
def pods(cluster):
    """Three pods that time-slice the first GPU."""
    deployment = {
        "labels": {"pod-template-hash": "5d8", "team": "nlp"},
        "ownerReferences": [
            {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "chat-5d8", "uid": "1", "controller": True}
        ],
    }
    return {
        "heavy": cluster.run_pod("heavy", **deployment),
        "light": cluster.run_pod("light"),
        "idle": cluster.run_pod("idle"),
    }


@pytest.fixture(scope="module")
def account(cluster):
    """Flags for a service account with the least rights that the manual names."""
    cluster.kubectl("create", "serviceaccount", "gpumeter")
    cluster.kubectl("create", "clusterrole", "gpumeter", "--verb=list,watch", "--resource=pods")
    cluster.kubectl(
        "create", "clusterrolebinding", "gpumeter", "--clusterrole=gpumeter", "--serviceaccount=default:gpumeter"
    )
    return [
        f"--kubeconfig={cluster.kubeconfig('account', cluster.kubectl('create', 'token', 'gpumeter'))}",
        f"--node-name={NODE}",
    ]


def busy_node(node, pods):
    return node.load(gpus=[gpu(0, on_gpu(pods["heavy"], 60), on_gpu(pods["light"], 20)), gpu(1)], host={})


def test_pods_that_time_slice_are_charged_by_their_load_and_an_idle_one_is_seen(node, rig, pods, account):
    agent = busy_node(node, pods).serve(*account, *rig.root_with(KUBELET), "--pod-labels=team", interval=LONG_INTERVAL)
    agent.until(lambda m: m.select("gpu_workload_info", pod="heavy", label_team="nlp") and len(owners(m)) == 3)
    metrics = agent.until(
        lambda m: len(allocated(m)) == 3 and (m.get("gpu_workload_idle_seconds", pod="idle") or 0) > 1
    )
    assert allocated(metrics) == [("heavy", "0"), ("idle", "0"), ("light", "0")]
    assert metrics.select(
        "gpu_workload_info",
        namespace="default",
        pod="heavy",
        container="main",
        image=rig.image,
        owner_kind="Deployment",
        owner_name="chat",
        label_team="nlp",
    )
    rate = rates(agent, 4)
    assert rate(BUSY, pod="heavy") / rate(BUSY, pod="light") == approx(3, abs=0.01)
    assert rate(JOULES, pod="heavy") / rate(JOULES, pod="light") == approx(3, abs=0.01)
    assert (rate(BUSY, pod="heavy"), rate(BUSY, pod="idle"), rate(HELD, pod="idle")) == approx(
        (0.6, 0, 1 / 3), abs=0.05
    )
    with Prometheus(node.folder, agent) as prometheus:
        prometheus.await_history(3)
        waste = wait_for(lambda: prometheus.query("gpu_workload_idle_seconds > 1 and gpu_workload_allocated == 1"))
        assert [labels["pod"] for labels, _ in waste] == ["idle"]


@pytest.mark.parametrize("files", ["/run/containerd/io.containerd.runtime.v2.task", "/var/log/containers"])
def test_without_rights_on_the_api_the_nodes_files_name_pods(node, rig, cluster, pods, files):
    name = f"nobody-{len(files)}"
    cluster.kubectl("create", "serviceaccount", name)
    kubeconfig = cluster.kubeconfig(name, cluster.kubectl("create", "token", name))
    agent = busy_node(node, pods).serve(f"--kubeconfig={kubeconfig}", f"--node-name={NODE}", *rig.root_with(files))
    metrics = agent.until(lambda m: len(owners(m)) == 2 and m.get("gpumeter_source_up", source="kubernetes") == 0)
    assert owners(metrics, namespace="default", container="main") == ["heavy", "light"]
    wait_for(lambda: "403" in agent.log, "the warning")


def test_the_watch_outlives_a_restart_of_the_api_server(node, rig, cluster, pods, account):
    agent = busy_node(node, pods).serve(*account, *rig.root_with(KUBELET))
    agent.until(lambda m: m.get("gpumeter_source_up", source="kubernetes") == 1 and m.sum(BUSY, pod="heavy") > 0)
    cluster.api_server.kill()
    cluster.api_server.wait()
    assert "heavy" in owners(agent.until(lambda metrics: metrics.get("gpumeter_source_up", source="kubernetes") == 0))
    cluster.start_api_server()
    pid = cluster.run_pod("unallocated", gpus=0)
    node.scenario["gpus"][1]["processes"] = [on_gpu(pid, 10)]
    node.edit()
    metrics = agent.until(lambda m: owners(m, gpu=1), timeout=60)
    assert owners(metrics, gpu=1) == ["unallocated"] and metrics.get("gpu_workload_allocated", pod="unallocated") == 0


def test_a_list_of_several_pages(node, rig, cluster, pods):
    spec = {"nodeName": "crowded", "containers": [{"name": "main", "image": "none"}]}
    annotations = {"hami.io/vgpu-devices-allocated": f"{uuid(1)},NVIDIA,1000,10:;"}
    items = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"p{number}", "annotations": annotations},
            "spec": spec,
        }
        for number in range(120)
    ]
    cluster.kubectl(
        "create", "--validate=false", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    )
    agent = busy_node(node, pods).serve(f"--kubeconfig={cluster.admin}", "--node-name=crowded", *rig.root_with())
    assert len(allocated(agent.until(allocated))) == 120
