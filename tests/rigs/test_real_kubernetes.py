import json
import os
import socket
from pathlib import Path

import pytest
from pytest import approx

from cluster import NODE, Cluster
from hosts import BUSY, HELD, JOULES, allocated, gpu, on_gpu, owners, uuid
from stand_in import await_table, dcgm, refusal, start_as
from rounds import rates
from support import LONG_INTERVAL, prometheus_for
from tools.harness import wait_for
from tools.harness import SIMULATOR, replace_file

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
    with prometheus_for(node.folder, {"node": agent.port}) as prometheus:
        prometheus.await_history(3)
        waste = wait_for(lambda: prometheus.rows("gpu_workload_idle_seconds > 1 and gpu_workload_allocated == 1"))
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


def test_the_replaced_exporters_label_the_real_pods(node, rig, cluster, pods, account):
    flags = [*account, *rig.root_with(KUBELET), "-k"]
    busy_node(node, pods)
    plain = dcgm(node, "DCGM_FI_DEV_MEM_CLOCK", flags=flags)
    labels = ("gpu", "namespace", "pod", "container")
    await_table(
        plain,
        {("0", "default", "light", "main"): 2619, ("1", None, None, None): 2619},
        "DCGM_FI_DEV_MEM_CLOCK",
        *labels,
    )

    more = [
        "--kubernetes-virtual-gpus",
        "--kubernetes-enable-pod-labels",
        "--kubernetes-pod-label-allowlist-regex=^team$",
    ]
    shared = dcgm(node, "DCGM_FI_DEV_GPU_UTIL", flags=[*flags, *more, "-d", "g:0"])
    uids = {name: cluster.kubectl("get", "pod", name, "-ojsonpath={.metadata.uid}") for name in pods}
    expected = {(None, None, None): 80, ("heavy", uids["heavy"], "nlp"): 60, ("light", uids["light"], None): 20}
    # Where the tests themselves run in a container, a pod with no process in sight is not called idle.
    if os.readlink("/proc/self/ns/pid") == "pid:[4026531836]":
        expected["idle", uids["idle"], None] = 0
    metrics = await_table(shared, expected, "DCGM_FI_DEV_GPU_UTIL", "pod", "pod_uid", "team")
    assert len({series.labels["vgpu"] for series in metrics if "pod" in series.labels}) == len(expected) - 1

    fork = start_as(node, "tkestack-exporter", *flags)
    await_table(
        fork,
        {("0", "default", "heavy", "main"): 60, ("0", "default", "light", "main"): 20},
        "DCGM_FI_K8S_GPU_UTIL",
        *labels,
    )
    processes = start_as(node, "process-exporter", *flags[:-1])
    await_table(processes, {"default": 80}, "nvidia_namespace_gpu_sm_util_percent", "namespace")


def test_counters_come_from_a_real_config_map(node, rig, cluster, account):
    cluster.kubectl("create", "configmap", "fields", "--from-literal=metrics=DCGM_FI_DEV_MEM_CLOCK, gauge, Clock")
    flags = [*account, *rig.root_with(), "-m", "default:fields"]
    assert "allow get on configmaps" in refusal(node.load(gpus=[gpu(0)]), "dcgm-exporter", *flags)
    agent = start_as(node, "dcgm-exporter", *flags[1:], f"--kubeconfig={cluster.admin}")
    await_table(agent, {"0": 2619}, "DCGM_FI_DEV_MEM_CLOCK", "gpu")


def test_a_pod_learns_its_node_from_the_real_api_server(node, rig, cluster, pods, account):
    spec = {
        "nodeName": NODE,
        "containers": [{"name": "main", "image": "none", "imagePullPolicy": "Never"}],
        "hostNetwork": True,
    }
    own = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": socket.gethostname().lower()}, "spec": spec}
    cluster.kubectl("create", "-f-", input=json.dumps(own))
    flags = rig.root_with()
    folder = Path(flags[0].partition("=")[2], "var/run/secrets/kubernetes.io/serviceaccount")
    authority = (rig.folder / "certificates/apiserver.crt").read_text()
    for name, text in {
        "token": cluster.kubectl("create", "token", "gpumeter"),
        "ca.crt": authority,
        "namespace": "default",
    }.items():
        replace_file(folder / name, text)
    environment = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "16443"}
    # Only the API server knows of this, so it shows that the right node's pods were listed.
    cluster.kubectl(
        "annotate", "pod", own["metadata"]["name"], f"hami.io/vgpu-devices-allocated={uuid(1)},NVIDIA,1000,10:;"
    )
    agent = busy_node(node, pods).serve(*flags, f"--nvml-library={SIMULATOR}", environment=environment, demo=False)
    assert allocated(agent.until(allocated)) == [(own["metadata"]["name"], "1")]
    cluster.kubectl("delete", "pod", own["metadata"]["name"], "--force")
