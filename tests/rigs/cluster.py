"""A one-node Kubernetes cluster: etcd, kube-apiserver, containerd, the kubelet and a time-slicing plugin."""

import concurrent.futures
import fcntl
import json
import os
import shutil
import threading
from pathlib import Path

import grpc

from fakes import field
from support import conda_tool, need
from tools.harness import wait_for

PLUGINS = "unix:///var/lib/kubelet/device-plugins"
NODE = "n1"
# The kubelet refuses 127.0.0.1, so the rig's loopback device gets an address that is reserved for examples.
NODE_ADDRESS = "192.0.2.1"


class Cluster:
    def __init__(self, rig, device_ids, controllers=False):
        """With `controllers`, it also runs DaemonSets and gives pods their service accounts."""
        need(shutil.which("containerd") and shutil.which("runc"), "containerd and runc")
        # A kubelet ends the pods that it finds and does not know, so clusters take turns.
        self.turn = os.open("/sys/fs/cgroup", os.O_RDONLY)
        fcntl.flock(self.turn, fcntl.LOCK_EX)
        try:
            self.start(rig, device_ids, controllers)
        except BaseException:
            os.close(self.turn)
            raise

    def start(self, rig, device_ids, controllers):
        pods = [
            *Path("/sys/fs/cgroup").glob("kubepods*/**/cgroup.procs"),
            *Path("/sys/fs/cgroup").glob("*/kubepods*/**/cgroup.procs"),
        ]
        need(not any(path.read_text() for path in pods), "a host that runs no pods of its own")
        self.rig, self.controllers = rig, controllers
        self.stopping = threading.Event()
        rig.cgroups += ["kubepods", "k8s.io"]
        rig.run("openssl", "genrsa", "-out", "accounts.key", "2048")
        (rig.folder / "tokens").write_text("admin-token,admin,1,system:masters\n")
        self.etcd = "http://127.0.0.1:23790"
        rig.daemon(
            conda_tool("etcd"),
            "--listen-client-urls",
            self.etcd,
            "--advertise-client-urls",
            self.etcd,
            "--listen-peer-urls",
            "http://127.0.0.1:23800",
        )
        self.admin = self.kubeconfig("admin", "admin-token")
        self.start_api_server()
        if controllers:
            self.start_controllers()
        self.start_kubelet()
        self.start_device_plugin(device_ids)

    def kubeconfig(self, name, token):
        cluster = {"server": "https://127.0.0.1:16443", "certificate-authority": "certificates/apiserver.crt"}
        (self.rig.folder / name).write_text(
            json.dumps(
                {
                    "clusters": [{"name": "c", "cluster": cluster}],
                    "users": [{"name": "c", "user": {"token": token}}],
                    "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
                    "current-context": "c",
                }
            )
        )
        return self.rig.folder / name

    def kubectl(self, *arguments, **options):
        return self.rig.run(
            conda_tool("kubectl"),
            f"--kubeconfig={self.admin}",
            f"--cache-dir={self.rig.folder}/cache",
            *arguments,
            **options,
        )

    def start_api_server(self):
        self.api_server = self.rig.daemon(
            conda_tool("kube-apiserver"),
            f"--etcd-servers={self.etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--secure-port=16443",
            "--cert-dir=certificates",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://test",
            "--allow-privileged" if self.controllers else "--disable-admission-plugins=ServiceAccount",
        )
        wait_for(
            lambda: self.kubectl("get", "--raw=/readyz", check=False)
            and self.kubectl("get", "namespace", "default", check=False),
            "the API server",
            120,
        )

    def start_controllers(self):
        flags = [f"--kubeconfig={self.admin}", "--secure-port=0", "--leader-elect=false"]
        self.rig.daemon(conda_tool("kube-scheduler"), *flags)
        self.rig.daemon(
            conda_tool("kube-controller-manager"),
            *flags,
            "--controllers=daemonset,serviceaccount,root-ca-cert-publisher",
            "--root-ca-file=certificates/apiserver.crt",
        )
        wait_for(lambda: self.kubectl("get", "serviceaccount", "default", check=False), "the controllers", 120)

    def start_kubelet(self):
        rig = self.rig
        rig.run("ip", "address", "add", NODE_ADDRESS, "dev", "lo")
        rig.make_image()
        (rig.folder / "containerd.toml").write_text(
            'version=2\ndisabled_plugins=["io.containerd.internal.v1.opt"]\n[plugins."io.containerd.grpc.v1.cri"]\n'
            f'sandbox_image="{rig.image}"\nrestrict_oom_score_adj=true\n'
            'cni.conf_dir="cni"\ncontainerd.snapshotter="native"\n'
        )
        rig.daemon("containerd", "-c", "containerd.toml", "--root", rig.folder / "containerd")
        wait_for(lambda: rig.run("ctr", "version", check=False))
        rig.run("ctr", "-n", "k8s.io", "images", "import", "--snapshotter=native", "image.tar")
        # The kubelet would change these for the whole machine, so it is shown files that have its values already.
        for setting, value in (("vm/overcommit_memory", 1), ("kernel/panic", 10), ("kernel/panic_on_oops", 1)):
            stand_in = rig.folder / Path(setting).name
            stand_in.write_text(f"{value}\n")
            rig.run("mount", "--bind", stand_in, f"/proc/sys/{setting}")
        (rig.folder / "kubelet.json").write_text(
            json.dumps(
                {
                    "apiVersion": "kubelet.config.k8s.io/v1beta1",
                    "kind": "KubeletConfiguration",
                    "volumePluginDir": f"{rig.folder}/volumes",
                    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
                    "enableServer": False,
                    "healthzPort": 0,
                    "makeIPTablesUtilChains": False,
                    "imageGCHighThresholdPercent": 100,
                    "failSwapOn": False,
                    "evictionHard": {"memory.available": "1Mi"},
                    "nodeStatusUpdateFrequency": "1s",
                }
            )
        )
        self.kubelet = rig.daemon(
            conda_tool("kubelet"),
            "--config=kubelet.json",
            f"--kubeconfig={self.admin}",
            f"--hostname-override={NODE}",
            f"--node-ip={NODE_ADDRESS}",
        )
        # It empties the plugins' folder before it makes this.
        wait_for(Path("/var/lib/kubelet/device-plugins/kubelet.sock").exists, "the kubelet", 60)

    def start_device_plugin(self, ids):
        def list_and_watch(_request, _context):
            yield b"".join(field(1, field(1, one), field(2, "Healthy")) for one in ids)
            self.stopping.wait()

        unary = grpc.unary_unary_rpc_method_handler
        methods = {
            "GetDevicePluginOptions": unary(lambda *_: b""),
            "Allocate": unary(lambda *_: field(1)),
            "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch),
        }
        self.plugin = grpc.server(
            concurrent.futures.ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", methods)],
        )
        self.plugin.add_insecure_port(f"{PLUGINS}/gpu.sock")
        self.plugin.start()
        with grpc.insecure_channel(f"{PLUGINS}/kubelet.sock") as channel:
            channel.unary_unary("/v1beta1.Registration/Register")(
                field(1, "v1beta1") + field(2, "gpu.sock") + field(3, "nvidia.com/gpu"), timeout=30, wait_for_ready=True
            )
        wait_for(
            lambda: self.kubectl("get", "node", NODE, r"-ojsonpath={.status.allocatable.nvidia\.com/gpu}", check=False)
            == str(len(ids)),
            "the node to have its GPUs",
            60,
        )

    def run_pod(self, name, gpus=1, **metadata):
        """Returns the pid of its container."""
        container = {
            "name": "main",
            "image": self.rig.image,
            "imagePullPolicy": "Never",
            "resources": {"limits": {"nvidia.com/gpu": gpus}},
        }
        spec = {"nodeName": NODE, "hostNetwork": True, "terminationGracePeriodSeconds": 1, "containers": [container]}
        self.kubectl(
            "create",
            "-f-",
            input=json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, **metadata}, "spec": spec}),
        )
        url = wait_for(
            lambda: self.kubectl("get", "pod", name, "-ojsonpath={.status.containerStatuses[0].containerID}"),
            f"pod {name}",
            90,
        )
        return self.tasks()[url.removeprefix("containerd://")]

    def tasks(self):
        return {
            line.split()[0]: int(line.split()[1])
            for line in self.rig.run("ctr", "-n", "k8s.io", "task", "ls").splitlines()[1:]
        }

    def close(self):
        """Containers would outlive the kubelet and containerd."""
        try:
            self.stopping.set()
            self.plugin.stop(0)
            for daemon in (self.kubelet, self.api_server):
                daemon.kill()
                daemon.wait()
            for task in self.tasks():
                self.rig.run("ctr", "-n", "k8s.io", "task", "rm", "--force", task, check=False)
            # Now, since the next cluster's are the same cgroups, and are empty at first.
            self.rig.close()
            self.rig.cgroups.clear()
        finally:
            os.close(self.turn)
