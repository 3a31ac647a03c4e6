"""Fifty simulated nodes, scraped by a real Prometheus and a real VictoriaMetrics while agents restart."""

import contextlib
import math
import time
from concurrent.futures import ThreadPoolExecutor

from pytest import approx

import hosts
from reporting import HOUR, STORES, report, rows, start
from support import Node
from tools.harness import free_port, wait_for

NODES = 50
SECONDS = 36
INTERVAL = 2
# By the kind of owner: its name and load, on even nodes and on odd ones.
PODS = [("vision", 0.9), ("speech", 0.6)]
USERS = [("ann", 0.5), ("bo", 0.25)]
AGENT_POD = {"namespace": "monitoring", "pod": "gpumeter-x", "container": "gpumeter"}


def watts(load):
    return 70 + (626 - 70) * load


def make_node(folder, number):
    """A pod, a user and a free GPU."""
    (namespace, pod_load), (_, user_load) = PODS[number % 2], USERS[number % 2]
    name = f"train-{number}"
    link = {f"/var/log/containers/{name}_{namespace}_main-{hosts.container_id(name)}.log": ""}
    folder.mkdir()
    return Node(folder).load(
        gpus=[
            hosts.gpu(3 * number, hosts.on_gpu(11, 100 * pod_load)),
            hosts.gpu(3 * number + 1, hosts.on_gpu(12, 100 * user_load)),
            hosts.gpu(3 * number + 2),
        ],
        host=hosts.host(hosts.in_pod(11, name), hosts.as_user(12, 1000 + number % 2), files=link),
    )


def serve(node, port=0):
    return node.start(f"--web.listen-address=127.0.0.1:{port}", interval=INTERVAL)


def counting_since(agent):
    metrics = agent.until(lambda metrics: len(hosts.owners(metrics)) == 2, 120)
    return max(series.value for series in metrics.select("gpu_workload_start_timestamp_seconds"))


def scrapes(ports):
    """Half of the nodes are scraped without honor_labels."""
    return [
        {
            "job_name": f"gpumeter-{honoured}",
            "scrape_interval": "1s",
            "honor_labels": honoured,
            "static_configs": [
                {"targets": [f"127.0.0.1:{port}"], "labels": {**AGENT_POD, "node": node, "fleet": node.split("-")[0]}}
                for place, (node, port) in enumerate(ports)
                if (place % 4 < 2) == honoured
            ],
        }
        for honoured in (True, False)
    ]


def await_scrapes(stores, after):
    """Until each GPU has been scraped since then."""
    fresh = f'count(count by (uuid) (timestamp(gpu_up{{fleet="gpu"}}) > {after}))'
    for store in stores:
        wait_for(lambda: time.sleep(0.3) or store.flush() or store.query(fresh) == [3 * NODES], "scrapes", 120)


def test_a_report_is_within_one_percent_of_the_scenarios(tmp_path):
    with contextlib.ExitStack() as stack:
        nodes = [make_node(tmp_path / f"node-{number}", number) for number in range(NODES)]
        (tmp_path / "sliced").mkdir()
        sliced = Node(tmp_path / "sliced").load("a100-mig")
        for node in [*nodes, sliced]:
            stack.callback(node.close)
        with ThreadPoolExecutor(4) as pool:
            *agents, sliced_agent = pool.map(serve, [*nodes, sliced])
        moves = {number: free_port() for number in (20, 21, 22, 23)}
        ports = [(f"gpu-{number}", agent.port) for number, agent in enumerate(agents)]
        ports += [(f"gpu-{number}", port) for number, port in moves.items()] + [("sliced-0", sliced_agent.port)]
        stores = [start(stack, name, tmp_path, scrapes=scrapes(ports)) for name in STORES]
        await_scrapes(stores, max(map(counting_since, [*agents, sliced_agent])))
        since = math.ceil(time.time())
        until = since + SECONDS

        # These stop and come back at the same address. While no agent runs there is nothing to count.
        time.sleep(3)
        unwatched = [0, 0]
        for number in (10, 11):
            stopped_at = time.time()
            agents[number].stop()
            back_at = counting_since(serve(nodes[number], agents[number].port))
            unwatched[number % 2] += min(back_at, until) - min(stopped_at, until)
        # These are replaced at another address, as by a rollout that starts the new pod first.
        for successor in [serve(nodes[number], port) for number, port in moves.items()]:
            counting_since(successor)
        time.sleep(3)
        for number in moves:
            agents[number].stop()
        time.sleep(max(until - time.time(), 0))
        await_scrapes(stores, until)

        for store in stores:
            answer = report(store.url, since, until, "--by=namespace,user", "--select=fleet=gpu", "--price=H100=3")
            found = rows(answer, "namespace", "user")
            hours = [(NODES / 2 * SECONDS - lost) / HOUR for lost in unwatched]
            for held, *owners in zip(hours, PODS, USERS):
                for name, load in owners:
                    expected = {
                        "held_gpu_hours": held,
                        "busy_gpu_hours": held * load,
                        "energy_kwh": held * watts(load) / 1000,
                        "cost": held * 3,
                    }
                    row = found.pop(name)
                    print(type(store).__name__, name, [f"{row[key] / expected[key] - 1:+.2%}" for key in expected])
                    assert {key: row[key] for key in expected} == approx(expected, rel=0.01), name
                    assert row["waste"] == approx(held * 3 * (1 - load), abs=held * 3 * 0.01)
            assert found.pop("(idle)")["held_gpu_hours"] == approx(sum(hours), rel=0.01)
            assert [row["held_gpu_hours"] for row in found.values()] in ([], [0])
            assert answer["gpus"] == 3 * NODES
            assert answer["total"]["held_gpu_hours"] == approx(3 * NODES * SECONDS / HOUR, rel=0.01)

            # An A100's slices have no busy time. One GPU alone is only as exact as its agent's interval.
            found = rows(report(store.url, since, until, "--by=user", "--select=fleet=sliced", "--price=1"), "user")
            shares = {name: row["held_gpu_hours"] * HOUR / SECONDS for name, row in found.items()}
            assert shares == approx({"mlteam": 3 / 7, "guest": 1 / 7, "(idle)": 3 / 7}, rel=0.2)
            assert {(row["busy_gpu_hours"], row["waste"]) for row in found.values()} == {(None, None)}
