"""Reports over made-up pasts, from a real Prometheus and a real VictoriaMetrics. Each `case` label is one past."""

import collections
import contextlib
import csv
import io
import random
import time
from datetime import datetime, timezone

import pytest
from pytest import approx

from reporting import HOUR, STORES, report, rows, run, seconds, start
from tools.backfill import IDLE, UNATTRIBUTED, Gpu, Scrape, Use, backfill, with_idle

# Windows end on even hours, so this one is 1,000 s into a window.
SINCE = int(time.time()) // 7200 * 7200 - 16 * HOUR + 1000
UNTIL = SINCE + 10 * HOUR
BORDER = SINCE - 1000 + 4 * HOUR
FIRST, LAST = SINCE - 3 * HOUR, UNTIL + 3 * HOUR
BOOT = FIRST - 30 * HOUR
AWKWARD_NAMES = ["=1+1", "@SUM(A1)", "-2", "007", "12e45", "3-1", 'a,"b"', "x\x1b[2J\ny", "4211", "zoë"]


def pod(name, namespace="team"):
    return {"kind": "pod", "namespace": namespace, "pod": name, "container": "main"}


def user(name):
    return {"kind": "user", "user": name}


def job(owner, start, length, load=0.5, **more):
    return Use(owner, SINCE + start, SINCE + start + length, load, **{"watts": 360, **more})


def scrape(begin=BOOT, end=LAST, phase=7.25, labels={}, **more):
    return Scrape({"job": "gpumeter", "instance": "node1:9400", **labels}, begin, end, phase=phase, **more)


def whole(jobs, *scrapes, **more):
    return Gpu("", with_idle(jobs, BOOT, LAST), list(scrapes) or [scrape()], **more)


def brief_jobs():
    """None lasts three scrapes, and many not one. Some straddle the border of a window."""
    chance, jobs = random.Random(1), []
    for number in range(60):
        jobs.append(job(pod(f"job-{number}"), 190 + 600 * number - 400 * (number == 59), chance.randint(3, 80)))
    return jobs


BRIEF = brief_jobs()
RETURNING = [job(user("ann"), 200 + 1000 * turn, 5 + 2 * turn) for turn in range(35)]
ALWAYS = [job(user("ann"), -20 * HOUR, 40 * HOUR)]
OPERATOR = {"namespace": "monitoring", "pod": "gpumeter-x", "container": "gpumeter", "account": "cloud-7"}
NAMELESS_POD = {"kind": "pod", "pod": "0a15f898-9bfe-cc9e-501c-87b2a5e94494", "container": "0123456789ab"}
MIXED = [
    job(pod("web-1", "shop"), 0, 1000, info={"owner_kind": "Deployment", "owner_name": "web"}),
    job(pod("web-2", "shop"), 2000, 2000, info={"owner_kind": "Deployment", "owner_name": "web"}),
    job(pod("probe", "monitoring"), 5000, 400),
    job({"kind": "slurm_job", "slurm_job": "42", "user": "bo"}, 9000, 800, info={"account": "chem"}),
    job({"kind": "container", "container": "tune"}, 12000, 160),
    job({"kind": "service", "unit": "llm.service"}, 15000, 320),
    job(user("bo"), 18000, 640),
    job(NAMELESS_POD, 20000, 50),
]
RESTARTS = [SINCE + 100, SINCE + 2 * HOUR, BORDER - 3, SINCE + 6 * HOUR, SINCE + 6 * HOUR + 50]


def restarted(moved):
    spans = zip([BOOT, *RESTARTS], [*RESTARTS, LAST])
    return [scrape(*span, labels={"instance": f"node1:{9400 + moved * run}"}) for run, span in enumerate(spans)]


def replicas(**more):
    return [
        scrape(labels={"replica": "a"}, outages=[(SINCE + 500, SINCE + 3 * HOUR)], **more),
        scrape(phase=20, labels={"replica": "b"}, outages=[(SINCE + 5 * HOUR, SINCE + 6 * HOUR)], **more),
    ]


def on_slice(owner, instance):
    return {**owner, "gpu_instance": str(instance)}


def random_gpu(seed):
    """Two users come and go. The agent restarts, often close to a window's border, and one or two targets scrape it."""
    chance, jobs, at = random.Random(seed), [], 200
    while (length := chance.lognormvariate(5, 2)) + at < 10 * HOUR - 200:
        jobs.append(job(user(f"{chance.choice('ab')}{seed}"), at, length))
        at += length + chance.expovariate(1 / 2000)
    restarts = sorted([BORDER + chance.uniform(-40, 40), SINCE + chance.uniform(200, 9 * HOUR)][: chance.randint(0, 2)])
    interval, moves = chance.choice([15, 30, 60]), chance.randint(0, 1)
    phases = [round(chance.uniform(0, interval), 3) for _ in range(chance.randint(1, 2))]
    scrapes = [
        scrape(*span, phase, {"instance": f"node1:{moves * run}", "replica": str(phase)}, interval=interval)
        for run, span in enumerate(zip([BOOT, *restarts], [*restarts, LAST]))
        for phase in phases
    ]
    return whole(jobs, *scrapes)


CASES = {
    "random": [random_gpu(seed) for seed in range(30)],
    "brief": [whole(BRIEF)],
    "on-the-second": [whole(BRIEF, scrape(phase=0, interval=20))],
    "clock-ahead": [whole(BRIEF, scrape(clock_error=200))],
    "clock-behind": [whole(RETURNING, scrape(clock_error=-900))],
    "returning": [whole(RETURNING)],
    "always": [whole(ALWAYS)],
    "restarts": [whole(ALWAYS, *restarted(False)), whole([], *restarted(False))],
    "moves": [whole(ALWAYS, *restarted(True)), whole([], *restarted(True))],
    "replicas": [whole(BRIEF, *replicas())],
    "two-agents": [
        whole(ALWAYS, scrape(end=SINCE + 5 * HOUR), scrape(SINCE + HOUR, phase=3, labels={"instance": "node1:9401"}))
    ],
    "relabelled": [
        whole(ALWAYS, scrape(outages=[(SINCE + HOUR, LAST + 1)]), scrape(labels={"rack": "7"}, outages=[(0, BORDER)]))
    ],
    "honoured": [whole(MIXED, scrape(labels=OPERATOR))],
    "displaced": [whole(MIXED, scrape(labels=OPERATOR, honor_labels=False))],
    "outage": [whole(BRIEF, scrape(outages=[(SINCE + 2 * HOUR, SINCE + 5 * HOUR)]))],
    "outage-at-ends": [whole(ALWAYS, scrape(outages=[(SINCE - HOUR, SINCE + HOUR), (UNTIL - HOUR, UNTIL + HOUR)]))],
    "down": [
        whole(ALWAYS, scrape(end=SINCE + HOUR), scrape(SINCE + 4 * HOUR)),
        whole(ALWAYS, scrape(end=SINCE - HOUR, labels={"instance": "node2:9400"})),
        whole(ALWAYS, scrape(UNTIL + 60, labels={"instance": "node3:9400"})),
    ],
    "unmeasured": [
        whole(
            [
                job(user("ann"), 0, 3 * HOUR, 0.5),
                job(user("ann"), 3 * HOUR, 1800, None),
                job(user("ann"), 3 * HOUR + 1800, HOUR, 0.5),
                job(user("bo"), 5 * HOUR, 4 * HOUR, None),
            ]
        )
    ],
    "slices": [
        Gpu(
            "",
            [
                Use(IDLE, BOOT, LAST, held=3 / 7),
                job(on_slice(user("ann"), 1), -HOUR, 12 * HOUR, 0.3, held=3 / 7),
                job(UNATTRIBUTED, HOUR, HOUR, 0.25, held=0),
                *(job(on_slice(IDLE, 2), 1200 * turn, 600, None, held=1 / 7) for turn in range(-1, 31)),
                *(job(on_slice({"kind": "other"}, 2), 1200 * turn + 600, 600, 0, held=1 / 7) for turn in range(-1, 31)),
            ],
            [scrape()],
        )
    ],
    "models": [
        whole([job(user("ann"), 0, 2 * HOUR, 0.5)], model="NVIDIA H100 80GB HBM3"),
        whole([job(user("bo"), 0, 8 * HOUR, 0.75)], scrape(labels={"node": "west"}), model="NVIDIA A100-SXM4-80GB"),
        whole([job(user("cy"), 0, HOUR, 0)], scrape(labels={"node": "west"}), model="NVIDIA A10"),
    ],
    'odd "\\ case': [whole([job(user(name), 600 * turn, 60) for turn, name in enumerate(AWKWARD_NAMES)])],
}


def all_gpus():
    gpus = [(case, gpu) for case, some in CASES.items() for gpu in some]
    return [
        Gpu(
            f"GPU-{number:04x}",
            gpu.uses,
            [one._replace(labels={**one.labels, "case": case}) for one in gpu.scrapes],
            gpu.model,
        )
        for number, (case, gpu) in enumerate(gpus)
    ]


@pytest.fixture(scope="module", params=STORES)
def store(request, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        started = start(stack, request.param, tmp_path_factory.mktemp("store"))
        backfill([started], all_gpus(), FIRST, LAST)
        yield started


@pytest.fixture
def ask(store):
    return lambda case, by, *flags, since=SINCE, until=UNTIL: report(
        store.url, since, until, "--select", f"case={case}", "--by", by, *flags
    )


def held_by(jobs, label):
    totals = {}
    for use in jobs:
        totals[use.owner[label]] = totals.get(use.owner[label], 0) + use.seconds_within(SINCE, UNTIL)
    return {**totals, "(idle)": UNTIL - SINCE - sum(totals.values())}


def exactly(expected):
    """The output has six decimals of an hour."""
    return approx(expected, abs=0.01)


def instant(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


@pytest.mark.parametrize("case", ["brief", "on-the-second", "clock-ahead", "replicas"])
def test_jobs_shorter_than_a_scrape_are_exact(ask, case):
    answer = ask(case, "pod")
    expected = held_by(BRIEF, "pod")
    assert seconds(answer, "pod") == exactly(expected)
    for name, row in rows(answer, "pod").items():
        if name != "(idle)":
            assert row["busy_gpu_hours"] * HOUR == exactly(expected[name] / 2)
            assert row["energy_kwh"] * 3.6e6 == approx(expected[name] * 360, abs=2)
    assert (answer["warnings"], answer["gpus"], answer["repeated_gpus"]) == ([], 1, case == "replicas")


@pytest.mark.parametrize("case", ["returning", "clock-behind"])
def test_a_name_that_returns_is_counted_each_time_though_its_counter_never_falls(ask, case):
    assert seconds(ask(case, "user"), "user") == exactly(held_by(RETURNING, "user"))


@pytest.mark.parametrize("case", ["always", "two-agents", "relabelled"])
def test_a_long_job_has_just_the_period_however_it_was_scraped(ask, case):
    answer = ask(case, "user")
    assert seconds(answer, "user") == exactly({"ann": 10 * HOUR})
    assert (answer["rows"][0]["efficiency"], answer["rows"][0]["energy_kwh"]) == (approx(0.5), approx(3.6))
    assert answer["warnings"] == []


@pytest.mark.parametrize("case", ["restarts", "moves"])
def test_a_restart_loses_only_the_time_since_the_last_scrape_and_says_so(ask, case):
    lost = sum((restart - 7.25) % 30 for restart in RESTARTS)
    answer = ask(case, "user")
    assert seconds(answer, "user") == exactly({"ann": 10 * HOUR - lost, "(idle)": 10 * HOUR - lost})
    assert answer["missing_gpu_hours"] * HOUR == exactly(2 * lost)


def test_a_node_label_that_is_not_there_is_named(ask):
    assert ask("brief", "node", "--node-label=nod")["warnings"] == ["--node-label: there is no `nod` on 1 GPU"]
    assert ask("brief", "node", "--node-label=case")["warnings"] == []


def test_all_that_any_scrape_saw_is_counted_once(ask):
    expected = collections.Counter()
    for gpu in CASES["random"]:
        for agent_start in {one.agent_start for one in gpu.scrapes}:
            last = max(time for one in gpu.scrapes if one.agent_start == agent_start for time in one.times(FIRST, LAST))
            for use in gpu.uses:
                expected[use.owner.get("user", "(idle)")] += use.seconds_within(
                    max(agent_start, SINCE), min(last, UNTIL)
                )
    found = seconds(ask("random", "user"), "user")
    assert found.pop("(idle)") == approx(expected.pop("(idle)"), rel=1e-4)
    assert found == exactly(dict(+expected))


@pytest.mark.parametrize("case", ["brief", "restarts", "replicas", "outage", "slices"])
def test_adjoining_periods_add_up(ask, case):
    borders = [SINCE, SINCE + 200, SINCE + 1395, BORDER, SINCE + 4 * HOUR + 17, UNTIL]
    parts = [ask(case, "node", since=since, until=until) for since, until in zip(borders, borders[1:])]
    expected = ask(case, "node")
    for total, figure in [("workloads", "held_gpu_hours"), ("total", "held_gpu_hours"), ("total", "energy_kwh")]:
        assert sum(part[total][figure] or 0 for part in parts) == approx(expected[total][figure], abs=1e-5)


@pytest.mark.parametrize("case", ["honoured", "displaced"])
def test_each_grouping_names_the_workloads_and_never_the_agent_s_own_pod(ask, case):
    named = {
        "namespace": {"shop": 3000, "monitoring": 400},
        "pod": {"web-1": 1000, "web-2": 2000, "probe": 400, NAMELESS_POD["pod"]: 50},
        "user": {"bo": 1440},
        "account": {"chem": 800},
        "slurm_job": {"42": 800},
        "node": {"node1": 5370},
        "workload": {
            "Deployment/web": 3000,
            "Pod/probe": 400,
            "slurm_job/42": 800,
            "container/tune": 160,
            "service/llm.service": 320,
            "user/bo": 640,
            f"Pod/{NAMELESS_POD['pod']}": 50,
        },
    }
    for by, expected in named.items():
        rest = 5370 - sum(expected.values())
        expected = {**expected, **({"(unnamed)": rest} if rest else {}), "(idle)": 10 * HOUR - 5370}
        # The first job starts between two scrapes, as the period does.
        assert seconds(ask(case, by), by) == approx(expected, abs=8), by


def test_an_outage_of_the_store_costs_the_jobs_that_it_never_saw(ask):
    unseen = [use for use in BRIEF if SINCE + 2 * HOUR < use.start and use.end + 300 < SINCE + 5 * HOUR]
    answer = ask("outage", "pod")
    assert len(answer["rows"]) == len(BRIEF) - len(unseen) + 1
    assert answer["missing_gpu_hours"] * HOUR == exactly(sum(use.end - use.start for use in unseen))
    assert "gaps on 1 node" in answer["warnings"][0]


def test_an_outage_at_either_end_is_shared_out_and_called_an_estimate(ask):
    answer = ask("outage-at-ends", "user")
    assert seconds(answer, "user") == exactly({"ann": 10 * HOUR})
    assert answer["estimated_gpu_hours"] == approx(2, abs=60 / HOUR)
    assert [warning for warning in answer["warnings"] if "estimated" in warning]


def test_agents_that_were_down_are_named_with_when(ask):
    answer = ask("down", "user")
    assert answer["gpus"] == 2
    gaps = [
        (gap["node"], gap["missing_gpu_hours"] * HOUR, instant(gap["longest_since"]), instant(gap["longest_until"]))
        for gap in answer["gaps"]
    ]
    assert gaps == [
        ("node2", exactly(10 * HOUR), SINCE, UNTIL),
        ("node1", approx(3 * HOUR, abs=30), approx(SINCE + HOUR, abs=30), approx(SINCE + 4 * HOUR, abs=30)),
    ]


def test_a_period_that_starts_before_the_oldest_data_says_so(ask):
    answer = ask("brief", "pod", since=FIRST - 200 * HOUR)
    assert answer["missing_gpu_hours"] == approx(200, abs=30 / HOUR)
    assert instant(answer["gaps"][0]["longest_until"]) == approx(FIRST, abs=30)


def test_a_period_without_data_is_an_error_and_not_a_bill_of_nothing(store):
    done = run(store.url, FIRST - 9 * HOUR, FIRST - 8 * HOUR, "--select=case=brief")
    assert (done.returncode, done.stdout) == (1, "")
    assert "has no gpu_workload_held_seconds_total" in done.stderr


def test_use_that_cannot_be_measured_is_never_waste(ask):
    ann, bo, idle = ask("unmeasured", "user", "--price=2")["rows"]
    assert ann["unmeasured_gpu_hours"] == approx(0.5, abs=60 / HOUR)
    assert (ann["efficiency"], ann["waste"], ann["cost"]) == (approx(0.5), approx(4, abs=0.02), approx(9, abs=0.01))
    assert (bo["unmeasured_gpu_hours"], bo["cost"]) == (approx(4), approx(8))
    for row in bo, idle:
        assert [row[name] for name in ("busy_gpu_hours", "unused_gpu_hours", "efficiency", "waste")] == [None] * 4


def test_slices_weigh_their_share_and_accounts_without_a_name_may_lapse_and_return(ask):
    answer = ask("slices", "user")
    expected = {"ann": 30 * HOUR / 7, "(other)": 5 * HOUR / 7, "(unattributed)": 0, "(idle)": 5 * HOUR}
    assert seconds(answer, "user") == approx(expected, abs=3)
    assert seconds(answer, "user", "busy_gpu_hours") == exactly({"ann": 3 * HOUR, "(other)": 0, "(unattributed)": 900})
    assert [row["waste"] is None for row in ask("slices", "user", "--price=1")["rows"]] == [False, True, True, True]


def test_prices_go_by_whole_words_of_the_model_and_the_worst_waste_comes_first(ask):
    answer = ask("models", "user", "--price=1", "--price=h100=6", "--price", "A10=0.5")
    figures = [(row["user"], row["cost"], row["waste"]) for row in answer["rows"]]
    close = {"abs": 0.02}
    assert figures == [
        ("ann", approx(12, **close), approx(6, **close)),
        ("bo", approx(8, **close), approx(2, **close)),
        ("cy", approx(0.5, **close), approx(0.5, **close)),
        (None, approx(8 * 6 + 2 + 9 * 0.5, **close), None),
    ]
    assert [row["user"] for row in ask("models", "user")["rows"]][0] == "bo"


def test_a_model_without_a_price_has_no_cost_and_a_price_without_a_model_is_pointed_out(ask):
    answer = ask("models", "node", "--price=H100=6", "--price=A100=2", "--price=A1O=1")
    costs = {row["node"]: row["cost"] for row in answer["rows"] if row["kind"] == "owner"}
    assert (costs, answer["total"]["cost"]) == ({"node1": approx(12, abs=0.02), "west": None}, None)
    assert ["`A1O`" in answer["warnings"][0], "NVIDIA A10 has no price" in answer["warnings"][1]] == [True, True]


def test_two_prices_that_fit_equally_are_refused(store):
    done = run(store.url, SINCE, UNTIL, "--select=case=models", "--price=H100=6", "--price=80GB=2")
    assert (done.returncode, done.stdout) == (1, "")
    assert "both `H100` and `80GB` fit NVIDIA H100 80GB HBM3" in done.stderr


def test_the_table(store):
    since = datetime.fromtimestamp(SINCE, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    done = run(store.url, since, UNTIL, "--select=case=always", "--by=user,node", "--price=2.5")
    title, _, *lines = done.stdout.splitlines()
    assert title.startswith(f"GPU-hours of 1 GPU from {since} to ")
    assert lines == [
        "USER           NODE    HELD  BUSY  UNUSED  EFFICIENCY   KWH   COST  WASTE",
        "ann            node1  10.00  5.00    5.00         50%  3.60  25.00  12.50",
        "All workloads         10.00  5.00    5.00         50%  3.60  25.00  12.50",
        "Total                 10.00  5.00    5.00           -  3.60  25.00  12.50",
    ]


def test_names_stay_text_in_a_query_a_spreadsheet_and_a_terminal(store, ask):
    case = 'odd "\\ case'
    assert set(rows(ask(case, "user"), "user")) == {*AWKWARD_NAMES, "(idle)"}
    flags = [f"--select=case={case}", "--by=user"]
    sheet = list(csv.DictReader(io.StringIO(run(store.url, SINCE - 60, UNTIL, *flags, "--format=csv").stdout)))
    assert {row["user"]: float(row["held_gpu_hours"]) * HOUR for row in sheet if row["kind"] == "owner"} == exactly(
        dict.fromkeys(["'=1+1", "'@SUM(A1)", "'-2", "'007", "'12e45", "'3-1", 'a,"b"', "x?[2J?y", "4211", "zoë"], 60)
    )
    assert (sheet[-1]["kind"], sheet[-1]["busy_gpu_hours"]) == ("idle", "")
    assert "x?[2J?y" in run(store.url, SINCE, UNTIL, *flags).stdout


@pytest.mark.parametrize(
    "name, limits",
    [
        ("prometheus", ["--query.max-samples=700"]),
        ("victoria-metrics", ["-search.maxSeries=12", "-search.maxSamplesPerQuery=20000"]),
    ],
)
def test_a_store_with_tight_limits_gives_the_same(tmp_path, name, limits):
    gpus = [gpu for gpu in all_gpus() if gpu.scrapes[0].labels["case"] in ("brief", "returning", "moves", "models")]
    with contextlib.ExitStack() as stack:
        tight = start(stack, name, tmp_path, *limits)
        usual = start(stack, name, tmp_path / name)
        backfill([tight, usual], gpus, FIRST, LAST)
        with pytest.raises(OSError):
            tight.query("count_over_time(gpu_workload_held_seconds_total[1d])")
        assert report(tight.url, SINCE, UNTIL) == report(usual.url, SINCE, UNTIL)
