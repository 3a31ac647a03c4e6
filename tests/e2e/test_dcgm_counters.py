"""The counters file: as people save it, what is wrong with it, where it comes from, and reloading it."""

import re
import signal

import pytest

from fakes import ApiServer
from hosts import as_user, gpu, host, on_gpu, HELD
from stand_in import counters, dcgm, refusal, start_as
from rounds import rates
from tools.harness import replace_file, wait_for

TEMP, ENERGY, DRIVER = "DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "DCGM_FI_DRIVER_VERSION"
CLEAN = f"{TEMP},gauge,Heat\n{ENERGY},counter,Energy in mJ\n{DRIVER},label,Version\n"
SAVED = {
    "BOM": "\ufeff" + CLEAN,
    "BOM before a comment": "\ufeff# fields\n" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "padded": "  " + CLEAN.replace(",", " ,   ").replace("\n", "  \n "),
    "no-break spaces": CLEAN.replace(",", "\u00a0,\u00a0"),
    "padded with tabs": CLEAN.replace(",", "\t,\t\t"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n   \n,,\n;;\n" + CLEAN.replace("\n", "\n\t\n,,\n"),
    "comments": '# it\'s "open\n  # Clocks,,\n"# saved, by a spreadsheet",,\n#DCGM_FI_DEV_FB_USED,gauge,x\n' + CLEAN,
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "title and header": "Our GPU fields,,\n\nDCGM FIELD, Prometheus metric type, help message\n" + CLEAN,
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace("\n", ',""\n'),
    "quoted after a space": CLEAN.replace(",Heat", ', "Heat" '),
    "capitals": CLEAN.replace("gauge", "GAUGE").replace("counter", "Counter").replace("label", "LABEL"),
    "listed twice": CLEAN + f"{TEMP},counter,Again\ndcgm_gpu_temp,gauge,Alias\n",
}


def served(node, text, until=ENERGY):
    (node.folder / "saved.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    agent = start_as(node.load("geforce", driver={"frozen_at": 0}), "dcgm-exporter", "-f", node.folder / "saved.csv")
    return agent.until(lambda metrics: metrics.select(until)).text


@pytest.mark.parametrize("how", ["clean", *SAVED])
def test_a_file_as_people_save_it_gives_what_a_clean_one_does(node, how):
    text = served(node, SAVED.get(how, CLEAN))
    assert re.sub(r"\{gpu=.*,DCGM_FI_DRIVER_VERSION=\"590.48.01\"\} \d+", "", text).splitlines() == [
        *(f"# HELP {TEMP} Heat", f"# TYPE {TEMP} gauge", TEMP),
        *(f"# HELP {ENERGY} Energy in mJ", f"# TYPE {ENERGY} counter", ENERGY),
    ]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "written, expected",
    [
        (b", Heat, in C; roughly", "Heat, in C; roughly"),
        (b',"Heat, ""roughly"""', 'Heat, "roughly"'),
        (b', "Core" heat', '"Core" heat'),
        (b',"left open', '"left open'),
        (b',"two\r\nlines"', r"two\nlines"),
        (b",back\\slash", r"back\\slash"),
        (b",in \xb0C", "in \ufffdC"),
        (b",", ""),
        (b"", ""),
    ],
)
def test_the_help_is_all_the_rest(node, written, expected):
    text = served(node, f"{TEMP},gauge".encode() + written + f'\n{ENERGY},counter,"Energy"\n'.encode())
    assert f"# HELP {TEMP} {expected}\n" in text and f"# HELP {ENERGY} Energy\n" in text


def test_joined_files_and_rows_in_one_cell(node):
    text = served(node, f'{TEMP},gauge,a\n\ufeff"{ENERGY}, counter, b, c";;\n'.encode())
    assert f"# HELP {TEMP} a\n" in text and f"# HELP {ENERGY} b, c\n" in text


def test_any_type_is_only_echoed_and_a_number_can_be_a_label(node):
    text = served(
        node, f"{TEMP},summary\n{ENERGY},untyped\nDCGM_FI_DEV_POWER_MGMT_LIMIT,label\nDCGM_EXP_XID_ERRORS_COUNT,x"
    )
    assert re.findall(r"# TYPE \w+ (\w+)", text) == ["summary", "untyped", "gauge"]
    assert text.count('DCGM_FI_DEV_POWER_MGMT_LIMIT="320.000000"') == 3


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "text, words",
    [
        (b"# x\r\n\r\nDCGM_FI_DEV_GPU_TMP, gauge, x", [":3:", "`DCGM_FI_DEV_GPU_TMP`", f"is {TEMP}\n"]),
        (b"DGCM_FI_DEV_GPU_TEMP, gauge", [":1:", f"is {TEMP}\n"]),
        (b"dcgm_fi_dev_gpu_temp, gauge", [":1:", f"is {TEMP}\n"]),
        (CLEAN.encode() + b"Totals\n", [":4:", "`Totals`"]),
        (TEMP.encode() + b',gauge,"a\nb"\nDCGM_FI_DEV_NVLINK_BANDWIDTH_L18,gauge', [":3:", "BANDWIDTH_L1"]),
        (TEMP.encode() + b", guage, x", [":1:", "`guage`", "`gauge`"]),
        (TEMP.encode(), [":1:", "has no type"]),
        (DRIVER.encode() + b", gauge", [":1:", "`label`"]),
        (b"\x1b[2J" + b"x" * 900_000 + b",gauge", ["unknown field `?[2J"]),
        (b"# nothing\n", ["names no field"]),
        (CLEAN.encode("utf-16"), ["UTF-16"]),
        (CLEAN.encode() + b"#" * (1 << 20), ["1024 KiB"]),
    ],
    ids=lambda value: None if isinstance(value, list) else repr(value[:30]),
)
def test_a_bad_file_is_one_clear_line(node, text, words):
    (node.folder / "bad.csv").write_bytes(text)
    line = refusal(node.load(), "dcgm-exporter", "-f", node.folder / "bad.csv")
    assert len(line) < 400 and all(word in line for word in ["bad.csv", *words]), line


def test_a_file_just_under_the_limit_loads(node):
    assert TEMP in served(node, CLEAN + f'{TEMP},gauge,"open\n' * ((1 << 20) // 34 - 5))


def test_a_missing_file_is_an_error_unless_the_image_would_have_had_it(node):
    assert "nope.csv: No such file" in refusal(node.load(), "dcgm-exporter", "-f", node.folder / "nope.csv")
    assert "1.x, 4.9, default" in refusal(node, "dcgm-exporter", "-f", "builtin:nope")


@pytest.mark.parametrize(
    "tool, path, count, some",
    [
        ("dcgm-exporter", "", 24, "DCGM_FI_DEV_FB_RESERVED"),
        ("dcgm-exporter", "/etc/dcgm-exporter/dcp-metrics-included.csv", 24, "DCGM_FI_PROF_DRAM_ACTIVE"),
        ("dcgm-exporter", "/etc/dcgm-exporter/1.x-compatibility-metrics.csv", 19, "dcgm_gpu_utilization"),
        ("dcgm-exporter", "builtin:4.9", 25, "DCGM_FI_DEV_FB_USED_BYTES"),
        ("tkestack-exporter", "", 31, "DCGM_FI_DEV_RELIABILITY_VIOLATION"),
        ("tkestack-exporter", "/etc/dcgm-exporter/dcp-metrics-included.csv", 42, "DCGM_FI_PROF_PIPE_FP16_ACTIVE"),
    ],
)
def test_the_built_in_lists(node, tool, path, count, some):
    """The counts leave out the driver's label, the XID that has not come, and retired pages, which an H100 lacks."""
    agent = start_as(node.load(gpus=[gpu(0)]), tool, environment={"DCGM_EXPORTER_COLLECTORS": path})
    agent.until(lambda metrics: len(metrics.families) == count and some in metrics.families)


def only(agent, *families):
    return agent.until(lambda metrics: metrics.families.keys() == set(families))


def test_the_default_path_is_read_and_is_followed_when_kubernetes_swaps_its_link(node):
    folder = node.folder / "root/etc/dcgm-exporter"
    for name, field in (("first", TEMP), ("second", ENERGY)):
        replace_file(folder / name / "default-counters.csv", f"{field},gauge,\n")
    (folder / "..data").symlink_to("first")
    (folder / "default-counters.csv").symlink_to("..data/default-counters.csv")
    agent = start_as(node.load("geforce"), "dcgm-exporter", f"--path.rootfs={node.folder}/root")
    only(agent, TEMP)
    (folder / "..next").symlink_to("second")
    (folder / "..next").replace(folder / "..data")
    only(agent, ENERGY)
    (folder / "..data").unlink()
    wait_for(lambda: "No such file" in agent.log)
    only(agent, ENERGY)


@pytest.mark.sanitized
def test_a_changed_file_is_served_at_once_and_a_bad_one_leaves_the_old_set(node):
    agent = dcgm(node.load(gpus=[gpu(0)]), TEMP, flags=["-c", "600000"])
    only(agent, TEMP)
    counters(node, ENERGY, "DCGM_FI_DEV_FB_TOTAL")
    only(agent, ENERGY, "DCGM_FI_DEV_FB_TOTAL")
    counters(node, ENERGY, "DCGM_FI_DEV_NOPE")
    wait_for(lambda: re.search(r"counters.csv:2: unknown field .*former fields stay", agent.log))
    only(agent, ENERGY, "DCGM_FI_DEV_FB_TOTAL")
    assert agent.get("/health").body == b"OK" and "not served" not in agent.log
    assert (node.calls("InitWithFlags"), node.calls("TemperatureV")) == (1, 1)


def test_a_reload_takes_nothing_from_the_ledger_beside_it(node):
    node.load(gpus=[gpu(0, on_gpu(1, 50))], host=host(as_user(1, 1000)))
    agent = node.serve("--metrics=native,dcgm", f"--dcgm.collectors={counters(node, TEMP)}")
    counters(node, "DCGM_FI_PROF_PIPE_INT_ACTIVE")
    rate = rates(agent, 4)
    assert (rate(HELD, user="ann"), rate("gpu_busy_seconds_total")) == pytest.approx((1, 0.5), abs=0.06)
    metrics = agent.until(lambda m: m.select("DCGM_FI_PROF_PIPE_INT_ACTIVE") and m.select("gpu_sm_activity_ratio"))
    assert metrics.get("DCGM_FI_PROF_PIPE_INT_ACTIVE") == pytest.approx(0.04) and not metrics.select(TEMP)


@pytest.mark.sanitized
def test_a_config_map_replaces_the_file_and_sighup_reads_it_again(node):
    with ApiServer(node.folder) as api:
        flags = [*api.kubeconfig(node.folder), "-f", "/nowhere", "-m", "team:fields"]
        assert "ConfigMap team/fields: it does not exist" in refusal(node.load("geforce"), "dcgm-exporter", *flags)
        api.config_maps["team:fields"] = {"other": ""}
        assert "no key `metrics`" in refusal(node, "dcgm-exporter", *flags)
        api.config_maps["team:fields"] = {"metrics": f"{TEMP}, gauge, x"}
        agent = start_as(node, "dcgm-exporter", *flags)
        only(agent, TEMP)
        api.config_maps["team:fields"] = {"metrics": f"{ENERGY}, counter, x"}
        agent.process.send_signal(signal.SIGHUP)
        only(agent, ENERGY)
        assert {request["path"] for request in api.requests} == {"/api/v1/namespaces/team/configmaps/fields"}
