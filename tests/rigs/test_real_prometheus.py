"""The rules and dashboards, on a real Prometheus that scrapes agents with every kind of fault."""

import json
import re
import socket
import time

import pytest
from pytest import approx

from chart import ALERTS, CHART, RULE_FILES
from fakes import ApiServer
from hosts import gpu, host, in_pod, on_gpu, pod
from machine import Machine
from support import LONG_INTERVAL, Node, prometheus_for, state
from tools.dashboards import DASHBOARDS

WINDOW = 10
PATIENCE = 120

# Each GPU of one node: the alert that it must raise, what it answers, and what is done to it once it is up.
SICK = [
    ("GpuLost", {}, {"error": "GPU_IS_LOST"}),
    ("GpuStalled", {}, {"call": "UtilizationRates", "hang": True}),
    ("GpuUnreadable", {}, {"error": "NO_PERMISSION"}),
    ("GpuXidNeedsAction", {}, {"xid": 74}),
    ("GpuNeedsRecovery", {"field 230": 2}, {}),
    ("GpuEccUncorrected", {"field 4": 1}, {}),
    ("GpuMemoryRepairPending", {"field 144": 1}, {}),
    ("GpuOverheating", {"MarginTemperature": [-3]}, {}),
    ("GpuOverheating", {"Temperature 0": 90, "TemperatureV": [0, 90], "TemperatureThreshold 1": 89}, {}),
    ("GpuOverheating GpuDegraded", {"CurrentClocksEventReasons": 0x48}, {}),
    ("GpuSlowedByHeat", {"CurrentClocksEventReasons": 0x20}, {}),
    ("GpuNvlinkDown", {"field 165 3": 0}, {}),
    ("GpuDegraded", {"CurrPcieLinkWidth": 4}, {}),
    # An application's XID, corrected errors and a power cap.
    ("", {"field 3": 5000, "field 5": 9000, "CurrentClocksEventReasons": 0x4}, {"xid": 31}),
]


def start_sick(node):
    gpus = [{"card": "h100", "load": 100, "answers": answers} for _, answers, _ in SICK]
    agent = node.load(gpus=gpus, host={}).start(interval=LONG_INTERVAL)
    # A count of 0 shows that the GPU's events are being watched.
    agent.until(lambda metrics: len(metrics.select("gpu_xid_errors_total", xid=74)) == len(SICK), PATIENCE)
    blows = [{"gpu": index, **blow} for index, (_, _, blow) in enumerate(SICK) if blow]
    node.edit(faults=[one for one in blows if "xid" not in one], events=[one for one in blows if "xid" in one])
    return agent


def start_struck(node, fault):
    agent = node.load(gpus=[gpu(0), gpu(1)], host={}).serve(interval=LONG_INTERVAL)
    node.edit(faults=[fault])
    return agent


def start_released(node):
    machine = Machine(node.load(gpus=[gpu(0)], host={}))
    agent = machine.serve(interval=LONG_INTERVAL)
    assert machine.run("release", "--timeout=60").returncode == 0
    return agent


def start_asleep(node):
    machine = Machine(node)
    machine.plug_laptop_gpu(status="suspended")
    agent = machine.start(interval=LONG_INTERVAL)
    agent.until(lambda metrics: state(metrics) == "asleep")
    return agent


def hastened_rules(folder):
    """The rules with seconds for their minutes and hours. promtool tests the real times."""
    for path in RULE_FILES:
        text = re.sub(r"\[\d+m\]", f"[{WINDOW}s]", path.read_text())
        (folder / path.name).write_text(re.sub(r"for: \d+m", "for: 2s", text).replace("> 3600", "> 5"))
    return {"rule_files": [str(folder / path.name) for path in RULE_FILES], "global": {"evaluation_interval": "1s"}}


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    nodes = []

    def node():
        nodes.append(Node(tmp_path_factory.mktemp("node")))
        return nodes[-1]

    def start(scenario="h100", *flags, **changes):
        return node().load(scenario, **changes).start(*flags, interval=LONG_INTERVAL)

    folder = tmp_path_factory.mktemp("prometheus")
    web = pod("web-0", ownerReferences=[{"kind": "StatefulSet", "name": "web", "controller": True}])
    try:
        with ApiServer(folder, [web]) as api, socket.socket() as refuses:
            refuses.bind(("127.0.0.1", 0))
            one_pod = {"gpus": [gpu(0, on_gpu(1, 25))], "host": host(in_pod(1, "web-0"))}
            agents = {
                **{name: start(name) for name in ("h100", "h100-mig", "a100-mig")},
                "pods": start("h100", *api.kubeconfig(folder), **one_pod),
                "fans": start(gpus=[gpu(0, card="rtx4080")], host={}),
                "no-kubelet": start("h100", f"--kubelet.socket={folder}/none", gpus=[gpu(0)], host={}),
                "wedged": start(faults=[{"call": "InitWithFlags", "hang": True}]),
                "mismatch": start_struck(node(), {"error": "LIB_RM_VERSION_MISMATCH"}),
                "hung": start_struck(node(), {"call": "UtilizationRates", "hang": True}),
                "sick": start_sick(node()),
                "released": start_released(node()),
                "asleep": start_asleep(node()),
            }
            ports = {name: agent.port for name, agent in agents.items()} | {"dead": refuses.getsockname()[1]}
            with prometheus_for(folder, ports, **hastened_rules(folder)) as started:
                started.await_history(WINDOW)
                yield started
    finally:
        for one in nodes:
            one.close()


def settles(read, expected):
    """A busy host can stall a healthy agent or cost a scrape, so the answer may take some tries."""
    deadline = time.monotonic() + PATIENCE
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.5)
    assert found == expected


def panels(name):
    return json.loads((CHART / "dashboards" / f"{name}.json").read_text())["panels"]


def filled(query, **choices):
    """As Grafana would send it, with All for what is not chosen."""
    values = {"__range": f"{WINDOW}s", "__rate_interval": f"{WINDOW}s", "price": "2", **choices}
    return re.sub(r"\$([a-z_]+)", lambda variable: values.get(variable[1], ".*"), query)


def cells(prometheus, dashboard, title, heading, label, **choices):
    """One column of a table, by a label of its rows."""
    (table,) = [panel for panel in panels(dashboard) if panel["title"] == title]
    headings = table["transformations"][-1]["options"]["renameByName"]
    (query,) = [one["expr"] for one in table["targets"] if headings.get(f"Value #{one['refId']}") == heading]
    return {labels[label]: value for labels, value in prometheus.rows(filled(query, **choices))}


def test_real_faults_raise_their_alerts_and_nothing_else_does(prometheus):
    expected = {("sick", str(index), name) for index, (names, _, _) in enumerate(SICK) for name in names.split()} | {
        ("wedged", None, "GpuDriverStalled"),
        ("hung", None, "GpuDriverStalled"),
        ("mismatch", None, "GpuDriverUnavailable"),
        ("dead", None, "GpumeterDown"),
        ("no-kubelet", None, "GpumeterOwnersUnknown"),
        ("h100", "chemlab", "GpuHeldButIdle"),
        ("h100", "guest", "GpuHeldButIdle"),
        ("h100-mig", "guest", "GpuHeldButIdle"),
    }
    assert {name for _, _, name in expected} == set(ALERTS)

    def firing():
        found = prometheus.rows('ALERTS{alertstate="firing"}')
        return {(one["instance"], one.get("gpu") or one.get("user"), one["alertname"]) for one, _ in found}

    settles(firing, expected)
    for alert in prometheus.ask("alerts", {})["alerts"]:
        summary, advice = alert["annotations"]["summary"], alert["annotations"]["description"]
        assert alert["labels"]["instance"] in summary and advice.endswith(".")
        # A label that the alert lacks would leave a gap.
        assert not re.search(r"error expanding|  | [.,]|\n|``", f"{summary} {advice}"), alert
    assert {rule["health"] for group in prometheus.ask("rules", {})["groups"] for rule in group["rules"]} == {"ok"}


def test_recorded_owners_have_the_scenarios_use(prometheus):
    def recorded(quantity, selector):
        return prometheus.query(f"sum(owner:gpu_{quantity}:rate5m{{{selector}}})")

    for quantity, selector, value in (
        ("held_seconds", 'account="language", user="mlteam"', 3),
        ("unused_seconds", 'account="chemistry"', 1),
        ("busy_seconds", 'namespace="team", owner_kind="StatefulSet", owner_name="web"', 0.25),
        ("unused_seconds", 'owner_name="web"', 0.75),
        ("energy_joules", 'account="chemistry"', 70),
    ):
        settles(lambda: recorded(quantity, selector), [approx(value, rel=0.15)])


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_variable_has_choices(prometheus, name):
    variables = [one for one in DASHBOARDS[name]["templating"]["list"] if one["type"] != "datasource"]
    used = set(re.findall(r"\$([a-z]+)", json.dumps(DASHBOARDS[name])))
    assert used == {one["name"] for one in variables}
    for variable in (one for one in variables if one["type"] == "query"):
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert prometheus.ask(f"label/{label}/values", {"match[]": filled(series, instance="h100")}), variable


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_panel_has_data_with_the_labels_that_it_shows(prometheus, name):
    # No one node has fans, slices and faults.
    instances = ["h100", "sick", "h100-mig", "fans"] if name == "node" else [".*"]

    def labels_from(target):
        for instance in instances:
            query, now = filled(target["expr"], instance=instance), int(time.time())
            if target.get("instant"):
                rows = prometheus.ask("query", {"query": query})["result"]
            else:
                rows = prometheus.ask("query_range", {"query": query, "start": now - 5, "end": now, "step": 1})[
                    "result"
                ]
            yield from (row["metric"] for row in rows)

    def lacks(panel):
        found = [list(labels_from(target)) for target in panel["targets"]]
        shown = {label for one in panel["targets"] for label in re.findall(r"{{(\w+)}}", one.get("legendFormat", ""))}
        if panel["type"] == "table":
            shown |= set(panel["transformations"][1]["options"]["include"]["names"])
        given = {label for rows in found for labels in rows for label in labels}
        # Which of these a row has depends on its kind.
        optional = {"gpu_instance", "namespace", "pod", "container", "slurm_job", "unit", "user"}
        return not all(found) or any(not label.startswith("Value") for label in shown - given - optional)

    settles(lambda: [panel["title"] for panel in panels(name) if "targets" in panel and lacks(panel)], [])


def test_the_owners_table_has_the_scenarios_use_and_no_waste_that_was_not_measured(prometheus):
    def column(heading, **choices):
        return cells(prometheus, "owners", "By namespace, user, service or container", heading, "owner", **choices)

    hours = WINDOW / 3600
    settles(lambda: column("Efficiency", namespace="team"), {"team": approx(0.25, abs=0.05)})
    settles(lambda: column("Waste", user="chemlab"), {"chemlab": approx(2 * hours, rel=0.15)})
    assert column("Cost", price="0") == {}
    # The guest holds a whole H100 and a seventh of another idle, and a seventh of an A100, which cannot say.
    settles(lambda: column("GPU-hours held", user="guest"), {"guest": approx(9 / 7 * hours, rel=0.05)})
    settles(lambda: column("GPU-hours unused", user="guest"), {"guest": approx(8 / 7 * hours, rel=0.05)})


def test_the_fleets_table_counts_gpus_and_failures(prometheus):
    failed = ["GpuLost", "GpuStalled", "GpuXid", "GpuNeeds", "GpuEcc", "GpuMemory", "GpuNvlink"]
    expected = {"sick": sum(names.startswith(tuple(failed)) for names, _, _ in SICK), "h100": 0, "released": 0}
    settles(lambda: cells(prometheus, "fleet", "Nodes", "Failed", "instance", instance="|".join(expected)), expected)
