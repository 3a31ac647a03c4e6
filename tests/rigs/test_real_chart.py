"""The chart, installed by Helm on a real cluster. The simulator is the driver, and the rig has no network for pods."""

import json
import re
import tempfile
from pathlib import Path

import pytest
import yaml
from pytest import approx

from chart import CHART, MONITORING_APIS, by_kind, helm, template
from cluster import NODE, Cluster
from fakes import bcrypt
from hosts import BUSY, HELD, allocated, gpu, on_gpu, owners, uuid
from image import SIMULATOR_IN_IMAGE, build_image
from machine import problems
from support import Node, conda_tool, open_directly, state, up
from tools.certificates import make_certificate
from tools.harness import ROOT, descendants, wait_for
from tools.metrics import Metrics
from tools.stores import Prometheus

PATIENCE = 120
ACCOUNT = "system:serviceaccount:gpumeter:gpumeter"


class Release:
    def __init__(self, cluster):
        self.cluster, self.folder = cluster, cluster.rig.folder
        (self.folder / "simulated").mkdir()
        (self.folder / "passwd").write_text("root:x:0:0::/:/bin/sh\n")
        self.node = Node(self.folder / "simulated")
        variables = {
            "GPUMETER_NVML_LIBRARY": SIMULATOR_IN_IMAGE,
            "GPUMETER_SIM_SCENARIO": "/simulated/scenario.yaml",
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": "16443",
        }
        self.values = {
            "interval": "1s",
            "hostNetwork": True,
            "hostPaths": {"passwd": str(self.folder / "passwd")},
            "extraEnv": [{"name": name, "value": value} for name, value in variables.items()],
            "extraVolumes": [{"name": "simulated", "hostPath": {"path": str(self.node.folder)}}],
            "extraVolumeMounts": [{"name": "simulated", "mountPath": "/simulated", "readOnly": True}],
        }

    def install(self, **values):
        """Returns once the agent that has these values is ready."""
        flags = [f"--kubeconfig={self.cluster.admin}", "--namespace=gpumeter", "--create-namespace"]
        done = helm(self.folder, "upgrade", "--install", "gpumeter", CHART, *flags, values={**self.values, **values})
        assert done.returncode == 0, done.stderr
        self.kubectl("rollout", "status", "daemonset/gpumeter", "--timeout=110s")

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace=gpumeter", *arguments, **options)

    def get(self, kind):
        return json.loads(self.kubectl("get", kind, "--selector=app.kubernetes.io/name=gpumeter", "-ojson"))["items"]

    def pid(self):
        (status,) = self.get("pods")[0]["status"]["containerStatuses"]
        return self.cluster.tasks()[status["containerID"].removeprefix("containerd://")]

    def ask(self, path):
        """The status and the body; 0 while nothing listens."""
        try:
            with open_directly(f"http://127.0.0.1:9400{path}") as reply:
                return reply.status, reply.read().decode()
        except OSError as error:
            return getattr(error, "code", 0), ""

    def until(self, condition):
        def scrape():
            metrics = Metrics(self.ask("/metrics")[1])
            return metrics if metrics.families and condition(metrics) else None

        return wait_for(scrape, "the agent's metrics to meet a condition", PATIENCE)

    def prometheus(self, *jobs):
        for job in jobs:
            job["scrape_interval"] = "1s"
            job["kubernetes_sd_configs"][0]["kubeconfig_file"] = str(self.cluster.admin)
        return Prometheus(Path(tempfile.mkdtemp(dir=self.folder)), scrapes=jobs, program=conda_tool("prometheus"))


def plain_job():
    return yaml.safe_load((ROOT / "deploy/kubernetes/prometheus.yml").read_text())["scrape_configs"][0]


def job_of(monitor, name):
    """What prometheus-operator makes of a ServiceMonitor: it labels a target with its own pod, then adds the rules."""

    def in_snake_case(rules):
        return [{re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in one.items()} for one in rules]

    (endpoint,) = monitor["spec"]["endpoints"]
    own = {"namespace": "namespace", "pod": "pod_name", "container": "pod_container_name"}
    labelling = [{"source_labels": [f"__meta_kubernetes_{meta}"], "target_label": label} for label, meta in own.items()]
    return {
        "job_name": name,
        "kubernetes_sd_configs": plain_job()["kubernetes_sd_configs"],
        "scheme": endpoint.get("scheme", "http"),
        "honor_labels": endpoint["honorLabels"],
        "relabel_configs": labelling + in_snake_case(endpoint["relabelings"]),
        "metric_relabel_configs": in_snake_case(endpoint.get("metricRelabelings", [])),
    }


@pytest.fixture(scope="module")
def cluster(rig):
    conda_tool("helm")
    archive = build_image(rig)
    started = Cluster(rig, [uuid(0), f"{uuid(0)}::1"], controllers=True)
    try:
        rig.run("ctr", "-n", "k8s.io", "images", "import", "--snapshotter=native", archive)
        yield started
    finally:
        started.close()


@pytest.fixture(scope="module")
def release(cluster):
    """Two pods share the first GPU: one keeps it 60% busy, and the other runs nothing on it."""
    controller = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "model", "uid": "1", "controller": True}
    trainer = cluster.run_pod("trainer", ownerReferences=[controller])
    cluster.run_pod("forgotten")
    installed = Release(cluster)
    installed.node.load(gpus=[gpu(0, on_gpu(trainer, 60)), gpu(1), gpu(2)], host={})
    installed.install()
    assert installed.get("daemonset")[0]["status"]["desiredNumberScheduled"] == 0
    cluster.kubectl("label", "node", NODE, "feature.node.kubernetes.io/pci-10de.present=true")
    installed.until(lambda metrics: len(up(metrics)) == 3)
    installed.kubectl("wait", "--for=condition=Ready", "pod", "--all", "--timeout=110s")
    return installed


def test_a_real_prometheus_shows_a_pods_use_under_its_name_and_nothing_under_the_agents(release):
    metrics = release.until(lambda m: len(allocated(m)) == 2 and m.select("gpu_workload_info", owner_name="model"))
    assert allocated(metrics) == [("forgotten", "0"), ("trainer", "0")]
    release.until(lambda m: {one.value for one in m.select("gpumeter_source_up")} == {1})

    def monitor(**values):
        return by_kind(template(release.folder, *MONITORING_APIS, serviceMonitor=values))["ServiceMonitor"]

    jobs = [plain_job(), job_of(monitor(), "monitor"), job_of(monitor(exportedLabels=True), "exported")]
    with release.prometheus(*jobs) as prometheus:

        def use(selector):
            """While the trainer holds half of the GPU, its busy time over its held time is twice its load."""
            query = f"rate({BUSY}{{{selector}}}[8s]) / rate({HELD}[8s]) / 2"
            return {labels["job"]: value for labels, value in prometheus.rows(query)}

        expected = dict.fromkeys(["gpumeter", "monitor", "exported"], approx(0.6, abs=0.05))
        trainer = f'namespace="default", pod="trainer", container="main", instance="{NODE}", node="{NODE}"'
        wait_for(lambda: use(trainer) == expected, "the trainer's use", PATIENCE)
        wait_for(lambda: list(use('exported_namespace="default", exported_pod="trainer"')) == ["exported"])
        # Hardware, the agent itself, and the time of `idle` and `unattributed`.
        of_no_pod = [labels for labels, _ in prometheus.rows('last_over_time({job!="", kind!="pod"}[1m])')]
        assert {"up", "gpu_temperature_celsius", HELD} <= {labels["__name__"] for labels in of_no_pod}
        assert not [name for labels in of_no_pod for name in labels if re.search("namespace|pod|container", name)]


def test_the_agent_has_no_capability_and_can_write_only_its_own_folder(release):
    process = Path(f"/proc/{release.pid()}")
    status = dict(line.split(":\t", 1) for line in (process / "status").read_text().splitlines())
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    mounts = {line.split()[4]: line.split()[5] for line in (process / "mountinfo").read_text().splitlines()}
    writable = {path for path, options in mounts.items() if "rw" in options.split(",")}
    assert {"/", "/var/lib/kubelet/pod-resources", "/var/log/containers", "/etc/passwd"} <= mounts.keys() - writable
    of_every_container = re.compile(r"/(proc|dev|sys)\b|/etc/hosts")
    assert [path for path in writable if not of_every_container.match(path)] == ["/run/gpumeter"]


def test_its_account_may_do_three_things_more_than_any_other(release):
    def rights(account):
        review = {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectRulesReview",
            "spec": {"namespace": "gpumeter"},
        }
        answer = release.kubectl(
            "create", "--validate=false", "-f-", "-ojson", f"--as={account}", input=json.dumps(review)
        )
        rules = json.loads(answer)["status"]["resourceRules"]
        return {(verb, resource) for rule in rules for verb in rule["verbs"] for resource in rule["resources"]}

    more = rights(ACCOUNT) - rights("system:serviceaccount:gpumeter:default")
    assert more == {("list", "pods"), ("watch", "pods"), ("list", "resourceslices")}

    def may_get(path):
        return bool(release.kubectl("get", f"--as={ACCOUNT}", f"--raw={path}", check=False))

    needed = ["/api/v1/pods", "/apis/resource.k8s.io/v1/resourceslices"]
    needless = ["/api/v1/secrets", "/api/v1/configmaps", "/api/v1/nodes", "/api/v1/namespaces/default/pods/trainer"]
    assert [path for path in needed + needless if may_get(path)] == needed


def test_without_the_kernels_log_a_lost_and_a_stalled_gpu_are_caught_and_the_pod_stays_ready(release):
    release.node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}, {"gpu": 2, "call": "UtilizationRates", "hang": True}])
    try:
        expected = [{}, {"lost": "reboot"}, {"stalled": "reset"}]
        metrics = release.until(lambda m: [problems(m, index) for index in range(3)] == expected)
        assert metrics.get("gpumeter_kernel_log_up") == 0

        # A pod that starts while there is no driver becomes ready too.
        release.node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
        release.install(podLabels={"round": "no-driver"})
        release.until(lambda m: state(m) == "not_loaded")
        assert release.ask("/readyz")[0] == 503
    finally:
        release.node.edit(faults=[])
    release.until(lambda m: len(up(m)) == 3)


def test_it_leaves_for_a_driver_upgrade_and_remembers_a_failed_gpu(release):
    release.until(lambda m: m.get("gpu_xid_errors_total", gpu=1, xid=74) == 0)
    release.node.edit(events=[{"gpu": 1, "xid": 74}])
    release.until(lambda m: problems(m, 1) == {"xid_74": "reset"})
    release.node.edit(events=[])
    processes = descendants(release.pid())
    assert len(processes) > 1
    label = ["label", "--overwrite", "node", NODE]
    release.kubectl(*label, "nvidia.com/gpu.deploy.dcgm-exporter=paused-for-driver-upgrade")
    try:
        wait_for(lambda: not release.get("pods"), "the pod to leave", PATIENCE)
        assert not [pid for pid in processes if Path(f"/proc/{pid}").exists()]
    finally:
        release.kubectl(*label, "nvidia.com/gpu.deploy.dcgm-exporter=true")
    metrics = release.until(lambda m: problems(m, 1) == {"xid_74": "reset"} and "trainer" in owners(m))
    assert metrics.get("gpu_xid_errors_total", gpu=1, xid=74) == 0


def test_it_runs_on_gpu_nodes_with_or_without_the_operator(release):
    def operated(**deploy):
        labels = {f"nvidia.com/gpu.deploy.{name.replace('_', '-')}": value for name, value in deploy.items()}
        return {"nvidia.com/gpu.present": "true", **labels}

    shunned = {
        "no-gpus": {},
        "emptied": {"nvidia.com/gpu.present": "false"},
        "upgrading": operated(dcgm_exporter="false", device_plugin="paused-for-driver-upgrade"),
        "slicing": operated(client="paused-for-mig-change"),
        "no-clients": operated(client="false"),
        "virtual-machines": {**operated(), "nvidia.com/gpu.workload.config": "vm-passthrough"},
    }
    wanted = {
        "by-hand": operated(),
        "operated": operated(client="true", dcgm_exporter="true", device_plugin="true"),
        "exporter-replaced": operated(dcgm_exporter="false", device_plugin="true"),
        "google": {"cloud.google.com/gke-accelerator": "nvidia-l4"},
    }
    nodes = [
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/os": "linux", **labels}},
            "spec": {"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]},
        }
        for name, labels in (shunned | wanted).items()
    ]

    def placed():
        affinities = [json.dumps(pod["spec"]["affinity"]) for pod in release.get("pods")]
        return {re.search(r'"metadata.name".*?\["(.*?)"', one)[1] for one in affinities} - {NODE}

    release.kubectl("create", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes}))
    try:
        # The controller has seen the shunned nodes by the time that it has seen the last.
        wait_for(lambda: placed() >= wanted.keys(), "a pod for each GPU node", PATIENCE)
        assert placed() == wanted.keys()
    finally:
        release.kubectl("delete", "node", *shunned, *wanted)
        release.kubectl("delete", "pod", "--force", "--field-selector=status.phase=Pending")


def test_the_api_server_takes_the_plain_manifest_and_the_charts_other_shapes(release):
    release.kubectl("apply", "--dry-run=server", "-f", ROOT / "deploy/kubernetes/gpumeter.yaml")
    for values in (
        {"kernelLog": True, "runtimeClassName": "other", "updateStrategy": {"type": "OnDelete"}},
        {"dashboards": {"enabled": True}, "allowFrom": [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]},
    ):
        release.kubectl(
            "apply", "--dry-run=server", "-f-", input=template(release.folder, release="1.0", **values).stdout
        )


def test_pods_are_named_with_no_access_to_the_api(release):
    release.install(apiAccess=False)
    metrics = release.until(lambda m: len(allocated(m)) == 2 and m.sum(BUSY, pod="trainer") > 0)
    assert metrics.get("gpumeter_source_up", source="pod_files") == 1 and not release.get("clusterroles")


def test_the_demo_needs_no_driver_and_none_of_the_hosts_files(release):
    release.install(demo=True, extraEnv=[], extraVolumes=[], extraVolumeMounts=[])
    assert not [volume for volume in release.get("pods")[0]["spec"]["volumes"] if "hostPath" in volume]
    release.until(lambda m: len(up(m)) == 8 and "chat-0" in owners(m))


def test_with_tls_and_passwords_on_a_cluster_that_has_the_operators_resources(release):
    def definition(kind):
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{kind.lower()}s.monitoring.coreos.com"},
            "spec": {
                "group": "monitoring.coreos.com",
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
            },
        }

    runtime = {
        "apiVersion": "node.k8s.io/v1",
        "kind": "RuntimeClass",
        "metadata": {"name": "nvidia"},
        "handler": "runc",
    }
    items = [definition("ServiceMonitor"), definition("PrometheusRule"), runtime]
    release.kubectl("create", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    wait_for(lambda: len(release.kubectl("api-resources", "--api-group=monitoring.coreos.com", "-oname").split()) == 2)
    certificate, key = make_certificate(release.folder, "agent", "DNS:gpumeter.gpumeter.svc")
    files = {"tls.crt": certificate, "ca.crt": certificate, "tls.key": key}
    release.kubectl(
        "create", "secret", "generic", "tls", *(f"--from-file={name}={path}" for name, path in files.items())
    )

    release.install(tls={"secretName": "tls"})
    assert release.get("pods")[0]["spec"]["runtimeClassName"] == "nvidia"
    assert release.get("prometheusrules") and release.get("configmaps")

    login = {field: {"name": "login", "key": field} for field in ("username", "password")}
    release.install(
        tls={"secretName": "tls"}, basicAuthUsers={"scraper": bcrypt("right")}, serviceMonitor={"basicAuth": login}
    )
    (monitor,) = release.get("servicemonitors")
    settings = monitor["spec"]["endpoints"][0]["tlsConfig"]
    assert settings["ca"] == {"secret": {"name": "tls", "key": "ca.crt"}}
    tls = {"ca_file": str(certificate), "server_name": settings["serverName"]}
    jobs = [
        {**job_of(monitor, password), "tls_config": tls, "basic_auth": {"username": "scraper", "password": password}}
        for password in ("right", "wrong")
    ]
    with release.prometheus(*jobs) as prometheus:
        wait_for(
            lambda: {labels["job"]: value for labels, value in prometheus.rows("up")} == {"right": 1, "wrong": 0},
            "a scrape with each password",
            PATIENCE,
        )
