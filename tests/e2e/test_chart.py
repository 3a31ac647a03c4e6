"""What the chart renders. tests/rigs installs it."""

import base64
import json

import pytest
import yaml

from chart import ALERTS, CHART, MONITORING_APIS, RULE_GROUPS, by_kind, helm, template
from fakes import bcrypt
from support import gpumeter
from tools.dashboards import DASHBOARDS

LOGIN = {"basicAuth": {"username": {"name": "login", "key": "user"}}}


def pod_of(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]


def test_it_is_clean_under_lint_and_has_the_binarys_version(tmp_path):
    result = helm(tmp_path, "lint", "--strict", CHART)
    assert result.returncode == 0, result.stdout
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == gpumeter("--version").stdout.split()[1]


def test_the_operators_resources_follow_the_cluster_unless_the_values_say(tmp_path):
    def kinds(*flags, **values):
        return by_kind(template(tmp_path, *flags, **values)).keys()

    def all_are(enabled):
        return {name: {"enabled": enabled} for name in ("serviceMonitor", "rules", "dashboards")}

    always = {"ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Service", "DaemonSet"}
    assert kinds() == kinds(*MONITORING_APIS, **all_are(False)) == always
    assert (
        kinds(*MONITORING_APIS) == kinds(**all_are(True)) == always | {"ServiceMonitor", "PrometheusRule", "ConfigMap"}
    )


def test_it_carries_the_plain_rules_and_dashboards(tmp_path):
    objects = by_kind(template(tmp_path, *MONITORING_APIS))
    assert objects["PrometheusRule"]["spec"]["groups"] == RULE_GROUPS
    carried = {name: json.loads(text) for name, text in objects["ConfigMap"]["data"].items()}
    assert carried == {f"gpumeter-{name}.json": dashboard for name, dashboard in DASHBOARDS.items()}
    # `kubectl apply` keeps a copy in an annotation.
    assert len(json.dumps(objects["ConfigMap"])) < 256 * 1024

    fewer = by_kind(template(tmp_path, *MONITORING_APIS, rules={"disabledAlerts": ["GpuHeldButIdle"]}))
    alerts = {rule.get("alert") for group in fewer["PrometheusRule"]["spec"]["groups"] for rule in group["rules"]}
    assert ALERTS.keys() - alerts == {"GpuHeldButIdle"}


def test_the_kernels_log_takes_privilege(tmp_path):
    pod = pod_of(by_kind(template(tmp_path, kernelLog=True)))
    (container,) = pod["containers"]
    assert container["securityContext"]["privileged"]
    assert {"name": "kernel-log", "mountPath": "/dev/kmsg", "readOnly": True} in container["volumeMounts"]
    assert {"name": "kernel-log", "hostPath": {"path": "/dev/kmsg", "type": "CharDevice"}} in pod["volumes"]


def test_client_certificates_are_verified_and_probes_need_none(tmp_path):
    objects = by_kind(template(tmp_path, tls={"secretName": "tls", "requireClientCertificate": True}))
    config = yaml.safe_load(base64.b64decode(objects["Secret"]["data"]["web.yml"]))
    assert config["tls_server_config"]["client_auth_type"] == "RequireAndVerifyClientCert"
    (container,) = pod_of(objects)["containers"]
    assert "tcpSocket" in container["livenessProbe"] and "tcpSocket" in container["readinessProbe"]


def test_the_agent_takes_the_flags_for_dcgm_exporters_names_and_for_labels(tmp_path, node):
    objects = by_kind(template(tmp_path, metrics=["native", "dcgm"], workloadLabels=["team", "app.*"]))
    serve, _listen, _interval, *flags = pod_of(objects)["containers"][0]["args"]
    assert serve == "serve" and {"--dcgm.kubernetes", "--pod-labels=team,app.*"} < set(flags)
    node.load().start(*flags).until(lambda metrics: metrics.select("DCGM_FI_DEV_GPU_TEMP") and metrics.select("gpu_up"))


@pytest.mark.parametrize("text", ["1e3", "no", 'a: "b" # \\ {{ fail "run" }}\n---\nkind: Pod\n\u2028é'])
def test_values_stay_text(tmp_path, text):
    def rendered(word):
        pair = {word: word}
        values = {
            "image": {"repository": word, "tag": word, "pullSecrets": [word]},
            **dict.fromkeys(["runtimeClassName", "seLinuxType", "priorityClassName"], word),
            **dict.fromkeys(["nodeSelector", "podLabels", "podAnnotations"], pair),
            **dict.fromkeys(["extraEnv", "extraVolumes", "extraVolumeMounts", "tolerations", "allowFrom"], [pair]),
            "extraArgs": [word],
            "hostPaths": dict.fromkeys(["podResources", "containerLogs", "passwd", "state"], f"/{word}"),
            "tls": {"secretName": word},
            "serviceMonitor": {"labels": pair, "relabelings": [pair], "metricRelabelings": [pair], "basicAuth": pair},
            "rules": {"labels": pair},
            "dashboards": {"namespace": word, "labels": pair, "annotations": pair},
        }
        return by_kind(template(tmp_path, *MONITORING_APIS, **values))

    expected = json.loads(json.dumps(rendered("PLAIN")).replace("PLAIN", json.dumps(text)[1:-1]))
    assert rendered(text) == expected


def test_a_release_named_like_a_number_has_names_that_are_text(tmp_path):
    objects = by_kind(template(tmp_path, "--namespace=123", release="1.5", basicAuthUsers={"no": bcrypt("word")}))
    assert objects["Service"]["metadata"]["namespace"] == "123"
    assert objects["Service"]["spec"]["selector"]["app.kubernetes.io/instance"] == "1.5"
    assert list(yaml.safe_load(base64.b64decode(objects["Secret"]["data"]["web.yml"]))["basic_auth_users"]) == ["no"]


@pytest.mark.parametrize(
    "values, words",
    [
        ({"kernelLogs": True}, "kernelLogs"),
        ({"kernelLog": "false"}, "kernelLog"),
        ({"interval": "5"}, "interval"),
        ({"metrics": ["dcgm-exporter"]}, "metrics"),
        ({"port": 80}, "port"),
        ({"serviceMonitor": {"enabled": "no"}}, "enabled"),
        ({"basicAuthUsers": {"scraper": "a password"}, "serviceMonitor": LOGIN}, "basicAuthUsers"),
        ({"basicAuthUsers": {"scraper": "$2y$04$" + "a" * 53}}, "serviceMonitor.basicAuth"),
        ({"tls": {"requireClientCertificate": True}, "serviceMonitor": {"enabled": False}}, "tls.secretName"),
        ({"tls": {"secretName": "tls", "requireClientCertificate": True}}, "serviceMonitor.tlsConfig"),
        ({"allowFrom": [{"podSelector": {}}], "hostNetwork": True}, "allowFrom"),
        ({"rules": {"disabledAlerts": ["GpuIdle"]}}, "GpuIdle"),
    ],
)
def test_values_that_could_not_work_are_refused_by_name(tmp_path, values, words):
    result = template(tmp_path, *MONITORING_APIS, **values)
    assert result.returncode != 0 and words in result.stderr
