"""The pods, containers and jobs on dcgm-exporter's series, and the fork's series per container."""

import socket

import pytest

from fakes import ApiServer, Kubelet, holding
from hosts import as_user, docker_record, container_id, gpu, host, in_docker, in_pod, on_gpu, pod, pod_uid, uuid
from stand_in import KUBELET, await_table, counters, dcgm, start_as, table
from support import MIB
from tools.harness import SIMULATOR, replace_file, wait_for

TEMP, UTIL, USED = "DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_FB_USED"


def sliced(index, *processes):
    slices = [{"card": "h100-3g.40gb", "instance": id, "answers": {"UUID": f"MIG-{id}"}} for id in (1, 2)]
    slices[0]["processes"] = list(processes)
    return gpu(index, slices=slices)


def with_pods(node, *fields, flags=(), **options):
    return dcgm(
        node, *fields, flags=["-k", f"--pod-resources-kubelet-socket={node.folder / KUBELET}", *flags], **options
    )


def test_a_device_has_its_one_pod_and_a_free_one_has_no_such_labels(node):
    held = [
        holding("a", uuid(0) + "::1"),
        holding("b", uuid(0) + "::0"),
        holding("c", "MIG-2", resource="nvidia.com/mig-3g"),
    ]
    node.load(gpus=[gpu(0), gpu(1), sliced(2)], host={})
    with ApiServer(node.folder) as api, Kubelet(node.folder / KUBELET, b"".join(held)):
        agent = with_pods(node, TEMP, flags=api.kubeconfig(node.folder))
        expected = {("0", None, "b"): 41, ("1", None, None): 41, ("2", "1", None): 41, ("2", "2", "c"): 41}
        metrics = await_table(agent, expected, TEMP, "gpu", "GPU_I_ID", "pod")
        assert list(metrics.select(TEMP, gpu=0)[0].labels.items())[-3:] == [
            ("container", "main"),
            ("namespace", "team"),
            ("pod", "b"),
        ]
        old = with_pods(node, TEMP, flags=["-o", "-d", "g:0"])
        await_table(old, {("main", "team", "b", None): 41}, TEMP, "container_name", "pod_namespace", "pod_name", "pod")
        assert not api.requests and not node.calls("ComputeRunningProcesses_v2")


def test_without_the_flag_or_the_socket_there_are_only_no_pod_labels(node):
    node.load(gpus=[gpu(0)])
    await_table(with_pods(node, TEMP), {None: 41}, TEMP, "pod")
    with Kubelet(node.folder / KUBELET, holding("a", uuid(0))):
        agent = node.serve("--metrics=native,dcgm", f"--kubelet.socket={node.folder / KUBELET}")
        assert table(agent.until(lambda m: m.select("gpu_workload_allocated", pod="a")), TEMP, "pod") == {None: 41}


LABELS = {
    "app.kubernetes.io/name": 'say "hi"',
    "1st": "a",
    "gpu": "b",
    "pod": "c",
    "__name__": "d",
    "xid": "e",
    "team": "f",
}


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "allowed, expected",
    [
        ([], ["app_kubernetes_io_name", "pod_label_1st", "pod_label___name__", "pod_label_gpu", "team", "xid"]),
        (["^te,nothing", r"io/n\w+$"], ["app_kubernetes_io_name", "team"]),
    ],
)
def test_pod_labels_are_copied_and_none_can_break_the_scrape(node, allowed, expected):
    with ApiServer(node.folder, [pod("a", labels=LABELS)]) as api, Kubelet(
        node.folder / KUBELET, holding("a", uuid(0))
    ):
        flags = ["--kubernetes-enable-pod-labels", "--kubernetes-enable-pod-uid", *api.kubeconfig(node.folder)]
        flags += [f"--kubernetes-pod-label-allowlist-regex={pattern}" for pattern in allowed]
        agent = with_pods(node.load(gpus=[gpu(0)]), TEMP, flags=flags)
        metrics = await_table(
            agent, {("0", "a", pod_uid("a"), 'say "hi"'): 41}, TEMP, "gpu", "pod", "pod_uid", expected[0]
        )
    assert list(metrics.select(TEMP)[0].labels)[6:] == [*expected, "container", "namespace", "pod", "pod_uid"]


def test_labels_that_were_copied_for_dcgm_do_not_show_in_the_native_names(node):
    with ApiServer(node.folder, [pod("a", labels={"secret": "hunter2"})]) as api, Kubelet(
        node.folder / KUBELET, holding("a", uuid(0))
    ):
        flags = [
            "--dcgm.kubernetes",
            "--dcgm.kubernetes-enable-pod-labels",
            f"--kubelet.socket={node.folder / KUBELET}",
        ]
        agent = node.load(gpus=[gpu(0)]).serve("--metrics=native,dcgm", *flags, *api.kubeconfig(node.folder))
        metrics = agent.until(lambda m: m.select(TEMP, secret="hunter2") and m.select("gpu_workload_info", pod="a"))
        assert "hunter2" not in str([one for one in metrics if one.name.startswith("gpu")]) + str(agent.snapshot())


@pytest.mark.sanitized
def test_shared_gpus_repeat_the_device_and_give_each_pod_its_own_load_and_memory(node):
    uses = [
        on_gpu(1, 30, memory=100 * MIB + 900_000),
        on_gpu(2, 29, memory=50 * MIB + 900_000),
        on_gpu(3, 9, lists=["graphics"]),
    ]
    node.load(
        gpus=[gpu(0, *uses), gpu(1), sliced(2, on_gpu(4, 50))],
        host=host(in_pod(1, "a"), in_pod(2, "a"), in_pod(3, "b"), in_pod(4, "c")),
    )
    held = [
        holding("a", uuid(0) + "::0", uuid(0) + "::3"),
        holding("b", uuid(0) + "::1"),
        holding("idle", uuid(0) + "::2"),
        holding("c", "MIG-1::7"),
    ]
    with ApiServer(node.folder, map(pod, ["a", "b", "c", "idle"])) as api, Kubelet(
        node.folder / KUBELET, b"".join(held)
    ):
        agent = with_pods(
            node,
            "DCGM_FI_DEV_MEM_CLOCK",
            UTIL,
            USED,
            flags=api.kubeconfig(node.folder),
            environment={"KUBERNETES_VIRTUAL_GPUS": "true"},
        )
        load = {
            ("0", None, None): 68,
            ("0", "a", pod_uid("a")): 59,
            ("0", "b", pod_uid("b")): 9,
            ("0", "idle", pod_uid("idle")): 0,
        }
        await_table(agent, {**load, ("1", None, None): 0}, UTIL, "gpu", "pod", "pod_uid")
        memory = {
            ("0", None, None): 1175,
            ("0", None, "a"): 150,
            ("0", None, "b"): 0,
            ("0", None, "idle"): 0,
            ("1", None, None): 0,
        }
        memory.update({("2", "1", None): 1024, ("2", "1", "c"): 1024, ("2", "2", None): 0})
        metrics = await_table(agent, memory, USED, "gpu", "GPU_I_ID", "pod")
        holders = [
            ("0", "a", "0"),
            ("0", "a", "3"),
            ("0", "b", "1"),
            ("0", "idle", "2"),
            ("1", None, None),
            ("2", "c", "7"),
            ("2", None, None),
        ]
        assert table(metrics, "DCGM_FI_DEV_MEM_CLOCK", "gpu", "pod", "vgpu") == dict.fromkeys(holders, 2619)

        # With a process that has no name, a pod that shows none of its own may not be idle.
        node.scenario["gpus"][0]["processes"].append(on_gpu(99, 0))
        node.edit()
        del load["0", "idle", pod_uid("idle")]
        await_table(agent, {**load, ("1", None, None): 0}, UTIL, "gpu", "pod", "pod_uid")


def test_dra_claims_reach_slices_and_work_beside_sharing(node):
    devices = [
        {"name": name, "basic": {"attributes": {"uuid": {"string": id}}}}
        for name, id in (("whole", uuid(0)), ("part", "MIG-2"))
    ]
    held = [
        holding(name, claims=[("gpu.nvidia.com", device)])
        for name, device in (("a", "whole"), ("b", "whole"), ("c", "part"))
    ]
    with ApiServer(node.folder, map(pod, "abc")) as api, Kubelet(node.folder / KUBELET, b"".join(held)):
        api.slices = [{"spec": {"driver": "gpu.nvidia.com", "pool": {"name": "n1"}, "devices": devices}}]
        node.load(gpus=[gpu(0), sliced(1)])
        for more in ([], ["--kubernetes-virtual-gpus"]):
            flags = ["--kubernetes-enable-dra", "--kubernetes-enable-pod-uid", *more, *api.kubeconfig(node.folder)]
            expected = {(None, pod_uid("a")): 41, (None, pod_uid("b")): 41, ("1", None): 41, ("2", pod_uid("c")): 41}
            metrics = await_table(with_pods(node, TEMP, flags=flags), expected, TEMP, "GPU_I_ID", "pod_uid")
            assert {
                name: value for name, value in metrics.select(TEMP, pod="c")[0].labels.items() if "dra_" in name
            } == {
                "dra_claim_name": "c-claim",
                "dra_claim_namespace": "team",
                "dra_device_name": "part",
                "dra_driver_name": "gpu.nvidia.com",
                "dra_mig_device_uuid": "MIG-2",
                "dra_mig_profile": "3g.40gb",
                "dra_pool_name": "n1",
            }


@pytest.mark.sanitized
def test_job_files_repeat_a_devices_series_for_each_job(node):
    jobs = node.folder / "jobs"
    node.load(gpus=[gpu(0), gpu(1), sliced(2)])
    agent = dcgm(node, TEMP, flags=["-c", "600000"], environment={"DCGM_HPC_JOB_MAPPING_DIR": str(jobs)})
    plain = dict.fromkeys([("0", None, None), ("1", None, None), ("2", "1", None), ("2", "2", None)], 41)
    await_table(agent, plain, TEMP, "gpu", "GPU_I_ID", "hpc_job")
    for name, text in {"0": '\ufeff7\r\n\r\n 8"\\\r\n7', "1": "", "2.2": "9\n", "1.txt": "10", "2": "11"}.items():
        replace_file(jobs / name, text)
    keys = [("0", None, "7"), ("0", None, '8"\\'), ("1", None, None), ("2", "1", None), ("2", "2", "9")]
    await_table(agent, dict.fromkeys(keys, 41), TEMP, "gpu", "GPU_I_ID", "hpc_job")
    replace_file(jobs / "0", "\n".join(map(str, range(65))))
    (jobs / "2.2").unlink()
    await_table(agent, plain, TEMP, "gpu", "GPU_I_ID", "hpc_job")
    assert "over 64 jobs" in agent.log


def test_container_labels(node):
    files = {f"/var/lib/docker/containers/{container_id('web')}/config.v2.json": docker_record("web")}
    node.load(
        gpus=[gpu(0, on_gpu(1), on_gpu(2)), gpu(1)], host=host(in_docker(1, "web"), in_docker(2, "web"), files=files)
    )
    await_table(
        dcgm(node, TEMP, flags=["--container-labels"]), {("0", "web"): 41, ("1", None): 41}, TEMP, "gpu", "container"
    )


@pytest.mark.sanitized
def test_the_fork_sums_each_containers_shares_under_no_device_plugin(node):
    uses = [
        on_gpu(1, 60, memory_bandwidth=7, encoder=3),
        on_gpu(2, 58, decoder=29),
        on_gpu(3),
        on_gpu(4, 5),
        on_gpu(99, 5),
    ]
    node.load(gpus=[gpu(0, *uses), gpu(1)], host=host(in_pod(1, "a"), in_pod(2, "a"), in_pod(3, "b"), as_user(4, 1000)))
    with ApiServer(node.folder, map(pod, "ab")) as api:
        agent = start_as(
            node, "tkestack-exporter", "-f", counters(node, "DCGM_FI_DEV_MEM_CLOCK"), *api.kubeconfig(node.folder)
        )
        metrics = await_table(agent, {("0", "a"): 118, ("0", "b"): 0}, "DCGM_FI_K8S_GPU_UTIL", "gpu", "pod")
    assert [metrics.get(f"DCGM_FI_K8S_{name}_UTIL", pod="a") for name in ("MEM_COPY", "ENC", "DEC")] == [7, 3, 29]
    assert (
        f'DCGM_FI_K8S_GPU_UTIL{{gpu="0",UUID="{uuid(0)}",device="nvidia0",'
        'container="main",namespace="team",pod="b"} 0\n' in metrics.text
    )
    assert f'DCGM_FI_DEV_MEM_CLOCK{{gpu="1",UUID="{uuid(1)}",device="nvidia1"}} 2619\n' in metrics.text


def test_the_forks_pod_labels_are_empty_on_a_free_gpu(node):
    with Kubelet(node.folder / KUBELET, holding("a", uuid(0))):
        flags = ["-k", "-f", counters(node, TEMP), f"--kubelet.socket={node.folder / KUBELET}"]
        agent = start_as(node.load(gpus=[gpu(0), sliced(1)]), "tkestack-exporter", *flags)
        await_table(
            agent, {("0", None, "team", "a"): 41, ("1", None, "", ""): 41}, TEMP, "gpu", "GPU_I_ID", "namespace", "pod"
        )


def test_the_fork_is_healthy_only_while_it_collects(node):
    agent = start_as(node.load(faults=[{"error": "DRIVER_NOT_LOADED"}]), "tkestack-exporter")
    assert agent.get("/health")[::2] == (503, b"KO") and agent.get("/metrics")[::2] == (200, b"")
    node.edit(faults=[])
    wait_for(lambda: agent.get("/health")[::2] == (200, b"OK"))


def test_a_pod_that_was_not_told_its_node_finds_it_and_reads_the_mounted_proc(node):
    """As the fork's manifest has it: no NODE_NAME, a KUBECONFIG that does not exist, and the host's /proc."""
    root = node.folder / "root"
    node.load(gpus=[gpu(0, on_gpu(1, 40))], host=host(in_pod(1, "a")))
    with ApiServer(node.folder, [pod("a")]) as api:
        api.own_node = "worker-7"
        for name, text in {"token": "first", "ca.crt": api.certificate.read_text(), "namespace": "monitoring"}.items():
            replace_file(root / "var/run/secrets/kubernetes.io/serviceaccount" / name, text)
        environment = {
            "GPUMETER_DEMO": "false",
            "GPUMETER_SIM_ROOTFS": str(root / "rootfs"),
            "KUBECONFIG": str(root / "absent"),
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(api.port),
        }
        (root / "rootfs/proc/1").mkdir(parents=True)
        flags = [f"--path.rootfs={root}", f"--path.sysfs={root}/sys", f"--nvml-library={SIMULATOR}"]
        await_table(
            start_as(node, "tkestack-exporter", *flags, environment=environment),
            {"a": 40},
            "DCGM_FI_K8S_GPU_UTIL",
            "pod",
        )
        selectors = [request["fieldSelector"] for request in api.requests]
    assert selectors[0] == f"metadata.name={socket.gethostname().lower()},metadata.namespace=monitoring"
    assert set(selectors[1:]) == {"spec.nodeName=worker-7"}
