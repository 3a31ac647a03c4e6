"""Past each stated limit comes a clear refusal, within a cap on memory."""

import contextlib
import os
import re
import resource
import socket
import subprocess

import pytest

from fakes import ApiServer, Impostor, Kubelet
from hosts import container_id, gpu, host, in_docker, on_gpu
from support import MIB, up
from tools.harness import BINARY, wait_for

# Each thread's stack counts in full.
CAPPED = ["prlimit", f"--data={512 * MIB}", f"--stack={2 * MIB}"]
TINY_VALUES = b'{"a":[' + b"0," * (7 * MIB) + b"0]}"


@pytest.mark.parametrize(
    "flags, words",
    [
        (["serve", "--web.config.file=/dev/zero"], "limit of 1024 KiB"),
        (["serve", "--web.config.file={nested}"], "nested"),
        (["serve", "--metrics=dcgm", "--dcgm.collectors=/dev/zero"], "limit of 1024 KiB"),
        (["serve", "--demo=/dev/zero"], "limit of 16384 KiB"),
        (["serve", "--demo={nested}"], "nested"),
        (["status", "--agent=127.0.0.1:1", "--agent.ca-file=/dev/zero"], "limit of 1024 KiB"),
    ],
)
def test_a_file_that_is_endless_or_deep(node, machine, flags, words):
    node.load()
    (node.folder / "deep").write_text("[" * 500_000)
    flags = [flag.format(nested=node.folder / "deep") for flag in flags]
    result = machine.run(*flags, prefix=CAPPED, environment={"GPUMETER_WEB_LISTEN_ADDRESS": "127.0.0.1:0"})
    assert result.returncode == 1 and words in result.stderr.splitlines()[-1], result.stderr


@pytest.mark.parametrize(
    "body, words",
    [
        (TINY_VALUES, "128 MiB of memory"),
        (b" " * (17 * MIB), "over 16 MiB"),
        (b'{"gpumeter_version":1,"driver":{},"gpus":[' + b"{}," * 1_000_000 + b"{}]}", "too many"),
    ],
    ids=["tiny values", "long", "many GPUs"],
)
def test_an_agents_reply(machine, body, words):
    with Impostor(body) as server:
        result = machine.run("status", "--timeout=60", f"--agent={server.address}", prefix=CAPPED)
    assert result.returncode == 1 and words in result.stdout, result.stdout + result.stderr


def test_sources_that_say_too_much_cost_only_their_labels(node, machine):
    node.load(gpus=[gpu(0, on_gpu(1))], host=host(in_docker(1, "x")))
    record = machine.root / f"var/lib/docker/containers/{container_id('x')}/config.v2.json"
    record.parent.mkdir(parents=True)
    record.write_bytes(TINY_VALUES)
    with ApiServer(node.folder, [{"a": "x" * (65 * MIB)}]) as api, Kubelet(node.folder / "k", b"\0" * (65 * MIB)):
        agent = machine.serve(
            *api.kubeconfig(node.folder), f"--kubelet.socket={node.folder}/k", prefix=CAPPED, interval=1
        )

        def refusals():
            said = {one["name"]: one["problem"] or "" for one in agent.snapshot()["sources"]}
            return all("MiB" in said.get(name, "") for name in ("containers", "kubernetes", "kubelet"))

        wait_for(refusals, "every source to be refused", 60)
    assert up(agent.metrics()) == [0]


def test_a_thousand_idle_and_trickling_connections_are_closed_and_keep_no_scraper_out(node):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    agent = node.load().serve(prefix=CAPPED, interval=1)
    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(socket.create_connection(("127.0.0.1", agent.port))) for _ in range(1000)]
        # The last has been answered once, which earns a long wait between requests but not within one.
        crowd[-1].sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert b"200" in crowd[-1].recv(4096)

        def all_are_closed():
            for connection in crowd[1::2]:
                with contextlib.suppress(OSError):
                    connection.send(b"G")
            assert len(up(agent.metrics())) == 8
            return len(os.listdir(f"/proc/{agent.process.pid}/fd")) < 50 and is_closed(crowd[-1])

        wait_for(all_are_closed, "the crowd to be closed", 60)


def is_closed(connection):
    try:
        return connection.recv(4096, socket.MSG_DONTWAIT) == b""
    except OSError as error:
        return not isinstance(error, BlockingIOError)


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_is_told_when_it_listens_whatever_the_driver_does(node, abstract):
    name = f"gpumeter-test-{os.getpid()}" if abstract else str(node.folder / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" * abstract + name)
        systemd.settimeout(30)
        agent = node.load(faults=[{"hang": True}]).start(environment={"NOTIFY_SOCKET": "@" * abstract + name})
        assert systemd.recv(99) == b"READY=1" and agent.get("/healthz").status == 200
        agent.stop()
        assert systemd.recv(99) == b"STOPPING=1"


def test_the_binary_is_hardened():
    elf = subprocess.run(
        ["readelf", "-W", "--segments", "--dynamic", "--dyn-syms", BINARY], capture_output=True, text=True
    ).stdout
    for sign in (r"Flags: NOW PIE", "GNU_RELRO", r"GNU_STACK .* RW ", "__stack_chk_fail", r"__memcpy_chk"):
        assert re.search(sign, elf), sign
