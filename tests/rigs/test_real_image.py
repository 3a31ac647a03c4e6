"""The image in real Podman, with the simulator as its driver. Containers share the rig's private network."""

import json
import shutil
import ssl
from pathlib import Path

import pytest

from hosts import gpu, on_gpu
from image import IMAGE, SIMULATOR_IN_IMAGE, build_image, get, running
from support import gpumeter, need, up
from tools.certificates import make_certificate
from tools.harness import wait_for
from tools.metrics import Metrics

DRIVER = [f"--env=GPUMETER_NVML_LIBRARY={SIMULATOR_IN_IMAGE}", "--env=GPUMETER_SIM_SCENARIO=h100"]
# What dcgm-exporter's Helm chart and the GPU Operator both set.
INSTALLERS = ["--env=DCGM_EXPORTER_KUBERNETES=true", "--env=DCGM_EXPORTER_LISTEN=:9400", "--env=NODE_NAME=node-7"]


@pytest.fixture(scope="module")
def archive(rig):
    return build_image(rig)


def container(rig, options=(), arguments=()):
    return running(rig, [*DRIVER, *options], arguments)


def with_eight(family, port=9400):
    def scrape():
        metrics = Metrics(get("/metrics", port))
        return len(metrics.select(family)) == 8 and [metrics]

    return wait_for(scrape, f"eight series of {family}", 90)[0]


def test_with_no_arguments_it_serves_on_every_address_and_stops_cleanly(rig, archive):
    with container(rig) as name:
        assert not with_eight("gpu_temperature_celsius").select("DCGM_FI_DEV_GPU_TEMP")
        wait_for(lambda: len(up(Metrics(get("/metrics")))) == 8)
        assert len(json.loads(rig.run("podman", "exec", name, "gpumeter", "status", "--json"))["gpus"]) == 8
        rig.run("podman", "stop", "--time=60", name)
        assert rig.run("podman", "inspect", "--format={{.State.ExitCode}}", name) == "0"


@pytest.mark.parametrize(
    "options, arguments, port",
    [
        ([], ["serve", "--interval=1s"], 9400),
        ([], ["--interval=1s"], 9400),
        ([], ["--web.listen-address", ":9555"], 9555),
        (["--env=GPUMETER_WEB_LISTEN_ADDRESS=:9556"], [], 9556),
        (["--env=DCGM_EXPORTER_SERVICE_HOST=127.0.0.9", "--env=DCGM_EXPORTER_PORT=tcp://127.0.0.9:9400"], [], 9400),
        (["--read-only", "--cap-drop=all", "--user=65534"], [], 9400),
    ],
    ids=["command", "flag", "address", "variable", "beside-a-service", "unprivileged"],
)
def test_gpumeters_own_settings_give_its_own_names(rig, archive, options, arguments, port):
    with container(rig, options, arguments):
        with_eight("gpu_temperature_celsius", port)


def test_under_dcgm_exporters_helm_chart(rig, archive):
    counters = rig.folder / "metrics"
    counters.write_text("DCGM_FI_DEV_GPU_TEMP, gauge, From the ConfigMap.\n")
    path = "/etc/dcgm-exporter/default-counters.csv"
    options = [*INSTALLERS, "--cap-drop=all", "--cap-add=SYS_ADMIN", f"--volume={counters}:{path}:ro"]
    with container(rig, options, ["-f", path]):
        metrics = with_eight("DCGM_FI_DEV_GPU_TEMP")
        assert len(metrics.select("DCGM_FI_DEV_GPU_TEMP", Hostname="node-7")) == 8
        assert not metrics.select("DCGM_FI_DEV_FB_USED") and not metrics.select("gpu_up")
        assert get("/health") == "OK"


def test_under_the_gpu_operator(rig, archive):
    options = [
        *INSTALLERS,
        "--env=DCGM_EXPORTER_COLLECTORS=/etc/dcgm-exporter/dcp-metrics-included.csv",
        "--env=DCGM_REMOTE_HOSTENGINE_INFO=localhost:5555",
    ]
    with container(rig, options):
        metrics = with_eight("DCGM_FI_DEV_FB_USED")
        assert len(metrics.select("DCGM_FI_DEV_GPU_TEMP", Hostname="node-7")) == 8
        assert not metrics.select("gpu_up")
        assert get("/health") == "OK"


@pytest.mark.parametrize(
    "options, arguments",
    [
        (["--env=DCGM_EXPORTER_LISTEN=:9557"], []),
        ([], ["-f", "/etc/dcgm-exporter/default-counters.csv", "-a", ":9557"]),
        (["--entrypoint=/usr/bin/dcgm-exporter"], ["--address=:9557"]),
    ],
    ids=["variable", "flags", "path"],
)
def test_dcgm_exporters_address_is_kept(rig, archive, options, arguments):
    with container(rig, options, arguments):
        with_eight("DCGM_FI_DEV_GPU_TEMP", 9557)


def test_it_asks_the_container_toolkit_for_nvml_on_every_gpu(rig, archive):
    variables = json.loads(rig.run("podman", "image", "inspect", "--format={{json .Config.Env}}", IMAGE))
    variables = dict(variable.split("=", 1) for variable in variables)
    assert variables["NVIDIA_VISIBLE_DEVICES"] == "all"
    assert "utility" in variables["NVIDIA_DRIVER_CAPABILITIES"].split(",")


def test_top_finds_its_terminal(rig, archive):
    with container(rig, ["--tty", "--env=TERM=xterm-256color"], ["top", "--demo"]) as name:
        wait_for(lambda: "H100" in rig.run("podman", "logs", name), "top to draw a GPU", 90)


def test_with_sight_of_the_host_it_names_the_owner_of_a_process(rig, archive, node):
    (node.folder / "etc").mkdir()
    (node.folder / "etc/passwd").write_text("ann:x:4321:4321::/:/bin/sh\n")
    process = rig.daemon("setpriv", "--reuid=4321", "sleep", "900")
    wait_for(lambda: Path(f"/proc/{process.pid}/comm").read_text() == "sleep\n")
    node.load(gpus=[gpu(0, on_gpu(process.pid, 50))], host={})
    options = ["--pid=host", f"--volume={node.folder}:/host:ro", "--env=GPUMETER_SIM_SCENARIO=/host/scenario.yaml"]
    with container(rig, options, ["--path.rootfs=/host", "--path.sysfs=/host/sys", "--interval=1s"]):
        wait_for(lambda: '"ann"' in get("/api/v1/snapshot"), "the user's name", 90)


def test_it_has_public_authorities_where_the_binary_looks(rig, archive, node):
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    with container(rig) as name:
        rig.run("podman", "cp", f"{name}:{bundle}", "bundle.pem")
    trusted = ssl.create_default_context(cafile=rig.folder / "bundle.pem").get_ca_certs()
    assert "ISRG Root X1" in str(trusted)

    certificate, key = make_certificate(node.folder, "server")
    (node.folder / "web.yml").write_text(f"tls_server_config: {{cert_file: {certificate}, key_file: {key}}}")
    agent = node.load().start(f"--web.config.file={node.folder}/web.yml")
    wait_for(
        lambda: "H100" in gpumeter("status", "--agent.ca-file", certificate, f"--agent=127.0.0.1:{agent.port}").stdout
    )
    ask = ["status", "--timeout=60s", f"--agent=https://127.0.0.1:{agent.port}"]
    with container(rig, [f"--volume={certificate}:{bundle}:ro"], ask) as name:
        assert rig.run("podman", "wait", name) == "0"


def test_containerd_takes_the_archive(rig, archive):
    need(shutil.which("containerd"), "containerd")
    (rig.folder / "containerd.toml").write_text(
        'version=2\ndisabled_plugins=["io.containerd.internal.v1.opt", "io.containerd.grpc.v1.cri"]'
    )
    rig.daemon("containerd", "-c", "containerd.toml", "--root", rig.folder / "containerd")
    wait_for(lambda: rig.run("ctr", "version", check=False))
    rig.run("ctr", "images", "import", "--snapshotter=native", archive)
    assert IMAGE in rig.run("ctr", "images", "list", "--quiet").split()
