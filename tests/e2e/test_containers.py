import json
import subprocess

import pytest

from fakes import Docker
from hosts import HELD, container_id, docker_record, gpu, host, in_docker, on_gpu, owners
from rounds import after_rounds
from support import LONG_INTERVAL, up
from tools.harness import wait_for


def one_container(node, name="trainer", files=()):
    return node.load(
        gpus=[gpu(0, on_gpu(1, 50))], host=host(in_docker(1, name), in_docker(2, "bystander"), files=files)
    )


def info(metrics):
    return [(series.labels["container"], series.labels.get("image")) for series in metrics.select("gpu_workload_info")]


@pytest.mark.sanitized
def test_a_runtime_is_asked_once_and_only_about_what_is_on_a_gpu(node):
    records = {container_id(name): docker_record(name) for name in ("trainer", "bystander")}
    with Docker(node.folder / "d.sock", records) as docker:
        agent = one_container(node).serve(f"--docker.socket={node.folder}/d.sock")
        assert info(agent.until(owners)) == [("trainer", "image:1")]
        assert docker.requests == [f"/containers/{container_id('trainer')}/json"]
        assert "hunter2" not in agent.metrics().text + str(agent.snapshot()) + agent.log


def test_podmans_files_name_a_container_without_a_socket(node):
    listing = [{"id": container_id("trainer"), "names": ["trainer"], "metadata": json.dumps({"image-name": "image:2"})}]
    files = {"/var/lib/containers/storage/overlay-containers/containers.json": json.dumps(listing)}
    assert info(one_container(node, files=files).serve().until(owners)) == [("trainer", "image:2")]


def test_a_container_that_nothing_knows_is_its_short_id(node):
    metrics = one_container(node).start().until(owners)
    assert owners(metrics) == [container_id("trainer")[:12]]
    assert metrics.sum(HELD) < 9, "it waited the 10 s that a source is given"


def test_rounds_go_on_while_a_socket_hangs(node):
    with Docker(node.folder / "d.sock", {}) as docker:
        docker.hangs = True
        agent = one_container(node).start(f"--docker.socket={node.folder}/d.sock")
        wait_for(lambda: docker.requests)
        energy = set()

        def has_given_up(metrics):
            if metrics.get("gpumeter_source_up", source="containers") == 0:
                return True
            energy.update(series.value for series in metrics.select("gpu_energy_joules_total"))

        agent.until(has_given_up)
        # An agent that waited for the answer would have served one sample at most before it gave up.
        assert len(energy) > 1


def test_a_hung_socket_costs_only_the_name_and_it_is_tried_again(node):
    with Docker(node.folder / "d.sock", {container_id("trainer"): docker_record("trainer")}) as docker:
        docker.hangs = True
        agent = one_container(node).serve(f"--docker.socket={node.folder}/d.sock", interval=LONG_INTERVAL)
        agent.until(owners)
        metrics = after_rounds(agent, 1)
        assert metrics.get(HELD, container=container_id("trainer")[:12]) > 9
        assert metrics.get("gpumeter_source_up", source="containers") == 0
        docker.hangs = False
        metrics = agent.until(lambda m: "trainer" in owners(m), timeout=60)
        assert metrics.get("gpumeter_source_up", source="containers") == 1


def hung_user_directory(node):
    """The environment in which a user's name never comes. The folder `asked` appears when one is wanted."""
    source = node.folder / "hang.cpp"
    source.write_text(
        "#include <sys/stat.h>\n#include <unistd.h>\n"
        f'extern "C" int getpwuid_r() {{ mkdir("{node.folder}/asked", 0700); for (;;) pause(); }}'
    )
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", node.folder / "hang.so"], check=True)
    return {"LD_PRELOAD": str(node.folder / "hang.so")}


def test_sigterm_does_not_wait_for_a_hung_source(node):
    """The user directory has no timeout, so an agent that waited for its sources would miss any deadline."""
    processes = [in_docker(1, "trainer"), {"pid": 2, "command": "python", "uid": 1000}]
    node.load(gpus=[gpu(0, on_gpu(1), on_gpu(2))], host={"processes": processes})
    with Docker(node.folder / "d.sock", {}) as docker:
        docker.hangs = True
        agent = node.start(f"--docker.socket={node.folder}/d.sock", environment=hung_user_directory(node))
        wait_for(lambda: docker.requests and (node.folder / "asked").exists())
        agent.process.terminate()
        assert agent.process.wait(20) == 0


def test_a_hung_user_directory_costs_only_the_name(node):
    node.load(gpus=[gpu(0, on_gpu(1, 50))], host={"processes": [{"pid": 1, "command": "python", "uid": 1000}]})
    agent = node.serve(environment=hung_user_directory(node), interval=LONG_INTERVAL)
    agent.until(owners)
    metrics = after_rounds(agent, 1)
    assert metrics.get(HELD, user="1000") > 9 and up(metrics) == [0]
    assert metrics.get("gpumeter_source_up", source="users") == 0
