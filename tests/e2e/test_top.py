"""What `gpumeter top` shows, in a real terminal."""

import itertools
import re
import signal
import socket
import unicodedata

import pytest

from tools.harness import descendants, replace_file
from top_support import RUNNING, address_of, card, process, top_fixture  # noqa: F401

ALL_PIDS = (21001, 21002, 21003, 31001, 31002, 41001, 51001)


@pytest.mark.sanitized
def test_a_small_screen_has_every_gpu_with_its_owner(node, top):
    node.load()
    top.run().shows("SIMULATED", "8 GPUs, 1 free, 2 idle", "driver 590.48.01", "CUDA 13.1")
    for gpu, rest in [
        (0, r"71\.0G/79\.6G .*°C .*/700W +job 4211 \(mlteam\)"),
        (3, r"job 4230 \(chemlab\) +idle"),
        (4, r"58\.0G/79\.6G .* pod serving/chat-0 \+1"),
        (5, "container finetune"),
        (6, "user guest +idle"),
        (7, r"0/79\.6G .* free"),
    ]:
        top.row(rf"^.{gpu} +\d+% .*{rest}")
    top.press("Tab")
    top.lists(*ALL_PIDS)
    top.row(r"4 +31002 root .* 18\.0G .*pod search/embed-0 +tritonserver")
    top.press("End", "Up", "Enter")
    top.shows("41001", "container finetune", "pytorch:2.9")
    top.press("q")
    assert top.status() == 0


def test_each_meter_has_its_own_figure_and_bar(node, top):
    answers = {"UtilizationRates": [50, 25], "EncoderUtilization": [100, 1000], "DecoderUtilization": [10, 1000]}
    activity = {"gpm 2": 40, "gpm 5": 30, "gpm 20": 100, "gpm 21": 200}
    node.load(gpus=[card(process(21001, 20), answers={**answers, **activity})])
    top.run(size=(120, 30))
    for label, figure, share in [
        ("Load", "50%", 0.5),
        ("Mem bus", "25%", 0.25),
        ("Memory", r"20\.0G/79\.6G", 0.25),
        ("Encoder", "100%", 1),
        ("Decoder", "10%", 0.1),
        ("SM", "40%", 0.4),
        ("Tensor", "30%", 0.3),
    ]:
        pattern = rf"{label} +{figure} (■+)(─*)"
        full, empty = map(len, re.search(pattern, top.row(pattern)).groups())
        assert full == pytest.approx(share * (full + empty), abs=0.6), label
    top.row(r"Power +\d+/700W ■")
    top.row(r"Temp +\d+°C ■")
    top.row(r"NVLink +↑\S+/s ↓\S+/s +PCIe +↑100M/s ↓200M/s +Throttled no")


def test_what_is_unknown_is_not_zero(node, top):
    node.load("vgpu")
    top.run().row(r"Temp +- ")
    top.row(r"Power +-( |$)")
    assert not re.search(r"0°C|\b0W", top.text())


def test_each_gpu_has_a_history_of_its_own(node, top):
    node.load(gpus=[card(load=100), card(load=0)])
    top.run()

    def load_graph_is(pattern):
        def matches(screen):
            # The first graph's lowest row, less the dots for the time without samples.
            lowest = screen.partition("\n── Processes")[0].rpartition("\n")[2]
            return re.fullmatch(pattern, lowest[:39].replace("·", ""))

        top.until(matches, pattern)

    load_graph_is("██+")
    top.press("Down")
    load_graph_is("▁▁+")
    node.edit(gpus=[card(load=0), card(load=100)])
    load_graph_is("▁▁+.?█+")
    top.press("Up")
    load_graph_is("██+.?▁+")
    top.press("t")
    top.shows("0-100%, 5m")


def test_processes_sort_filter_and_group(node, top):
    node.load()
    top.run(size=(132, 40)).lists(*ALL_PIDS)
    top.press("r")
    top.lists(51001, 41001, 31001, 31002, 21003, 21002, 21001)
    top.press(*["Right"] * 8)
    top.shows("MEMORY▼")
    top.lists(21001, 21002, 21003, 31001, 41001, 31002, 51001)
    for words, pids in [("POD", (31001, 31002)), ("python root", (41001,)), ("gpu:1", (21002,)), ("pod:", ())]:
        top.press("/", "C-u")
        top.enter(words)
        top.lists(*pids)
    top.shows("Nothing matches")
    top.press("Escape")
    top.shows("51001")
    top.press("g")
    top.row(r"job 4211 \(mlteam\) +×3 .* 213G .*Wh +3 processes")
    top.row(r"job 4230 \(chemlab\) +3 .* no process")
    top.row("└ jupyter-lab +6 +51001")
    top.press("g")
    screen = top.shows("3 processes", without=["21001"]).partition("MEMORY▼")[2]
    owners = ["job 4211", "serving/chat-0", "finetune", "search/embed-0", "user guest", "job 4230"]
    assert sorted(owners, key=screen.index) == owners


def test_unknown_figures_sort_last_both_ways(node, top):
    node.load(gpus=[card({"pid": 21001, "memory": 2**64 - 1}, process(21002, 1), process(21003, 2))])
    top.run().press(*["Right"] * 8)
    top.lists(21003, 21002, 21001)
    top.press("r")
    top.lists(21002, 21003, 21001)


def test_the_selection_stays_with_its_process(node, top):
    node.load(gpus=[card(process(21002), process(21003))])
    top.run().lists(21002, 21003)
    top.press("Tab", "Down")
    top.row("▸.* 21003 ")
    node.edit(gpus=[card(process(21001), process(21002), process(21003))])
    top.lists(21001, 21002, 21003)
    top.row("▸.* 21003 ")


def test_graphics_processes_are_listed_too(node, top):
    node.load("geforce")
    top.run(size=(110, 24)).row(r"1801 root +G .* gdm\.service.* Xorg")
    top.row(r"21001 artist +C\+G .* 6\.0G .* blender")


def test_slices_have_their_own_rows(node, top):
    node.load("h100-mig")
    top.run().row(r"^.0 .*MIG .{4} 1/4 free")
    top.row(r"0\.2 +3g\.40gb +\d+% .*30\.0G/.* user mlteam")
    top.row(r"0\.9 +1g\.10gb +0% .* user guest +idle")
    top.row(r"0\.10 +1g\.10gb .* free")
    top.row(r"0\.3 +21002 .* 12\.0G .* vllm")


def test_56_slices_fold_to_fit_and_can_all_be_reached(node, top):
    slices = [{"card": "h100-1g.10gb", "instance": 7 + slot} for slot in range(7)]
    node.load(gpus=[{"card": "h100", "count": 8, "slices": slices}])
    top.run().until(lambda screen: screen.count("7/7 free") == 8 and "56 slices free" in screen)
    top.press("+", "End")
    top.row(r"▸7\.13 +1g\.10gb")
    top.press("-")
    top.row(r"▸7 .*MIG")
    top.press("Enter")
    top.shows("GPU 7", *[f"7.{instance} " for instance in range(7, 14)])


def test_16_gpus_fit_and_1024_processes_can_be_reached(node, top):
    node.load(gpus=[card(*[{"pid": 10000 + 64 * gpu + n, "memory": 1 << 20} for n in range(64)]) for gpu in range(16)])
    screen = top.run().shows("16 GPUs", "/1024")
    assert re.findall(r"^.(\d+) .*/700W", screen, re.MULTILINE) == [str(gpu) for gpu in range(16)]
    top.press("Tab", "End")
    top.row("▸15 +11023 ")


def test_256_cores(node, top):
    node.load(gpus=[card()], host={})
    procfs = node.folder / "proc"
    replace_file(procfs / "meminfo", f"MemTotal: {512 << 20} kB\nMemAvailable: {384 << 20} kB\n")
    ticks = itertools.count(100, 100)

    def while_time_passes(pattern):
        def is_shown(screen):
            # The upper half of the cores are busy.
            now = next(ticks)
            times = [f"{now} 0 0 0" if core >= 128 else f"0 0 0 {now}" for core in range(256)]
            replace_file(procfs / "stat", "".join(f"cpu{n} {one} 0 0 0 0 0 0\n" for n, one in enumerate(times)))
            return re.search(pattern, screen)

        top.until(is_shown, pattern)

    top.run(f"--path.procfs={procfs}")
    while_time_passes(r"CPU 50% +RAM 128G/512G +▁+.?▇+ \d a column")
    top.resize(200, 50)
    while_time_passes(r"▁{128}\n +▇{128}\n")
    top.press("c")
    while_time_passes(r"(?s) 0 +0% ─.*127 +0% ─.*128 100% ■.*255 100% ■")


def test_faults_are_named_and_end(node, top):
    node.load()
    top.run(size=(100, 30)).shows("8 GPUs, 1 free")
    node.scenario["gpus"][0]["answers"] = {"CurrentClocksEventReasons": 0x20, "CurrentClocksThrottleReasons": 0x20}
    node.edit(faults=[{"gpu": 3, "error": "GPU_IS_LOST"}], events=[{"gpu": 1, "xid": 48}])
    assert not re.search(r"\d%|°C|\dW", top.row(r"^.3 .* lost"))
    top.shows("! The GPU is lost; reboot the host", "2 unhealthy", "Throttled heat")
    top.row(r"^.0 .*job 4211.* heat")
    top.row(r"^.1 .*job 4211.* XID 48")
    top.press("Down", "Enter")
    top.row(r"XID 48 .*1 time, \d+s ago")
    top.press("Escape")
    node.edit(faults=[])
    top.row(r"^.3 .* 0% .*job 4230")


def test_an_xid_names_its_owner_and_a_released_driver_is_no_fault(node, machine, top):
    node.load(gpus=[card(process(21001))])
    agent = machine.serve()
    machine.xid(0, 31, "pid=21001, name=python, Ch 00000008")
    top.watch(address_of(agent)).row("job 4211.* XID 31")
    top.press("Down", "Enter")
    top.shows("1 in job 4211 (mlteam), last in python (21001)")
    top.press("Escape")
    assert machine.run("release", "--timeout=60").returncode == 0
    top.row("^.0 .* released")
    top.shows("has let go of the driver", without=["unhealthy", "free", "not answered"])


def test_without_a_driver_it_says_so_and_waits(node, top):
    node.load(
        faults=[{"call": "InitWithFlags", "error": "DRIVER_NOT_LOADED"}, {"call": "Init", "error": "DRIVER_NOT_LOADED"}]
    )
    top.run().shows("The NVIDIA driver is not loaded", "--demo")
    node.edit(faults=[])
    top.shows("8 GPUs", without=["not loaded"])


HOSTILE = "\x1b]2;owned\x07\x1b[5m\x9b2J\r\n\u202e%s%n"
DEFUSED = "?]2;owned??[5m?2J???%s%n"


@pytest.mark.sanitized
def test_hostile_names_stay_text(node, top):
    host = {
        "processes": [{"pid": 21001, "command": "\x1b[5mx\x07", "title": HOSTILE + "y" * 100_000, "uid": 1000}],
        "files": {"/etc/passwd": "\x1b[5m\x0eu:x:1000:1000::/:/bin/sh\n"},
    }
    node.load(gpus=[card(process(21001), answers={"Name": HOSTILE})], host=host)
    output = node.folder / "output"
    top.tmux("pipe-pane", f"cat > {output}")
    top.run(size=(160, 30)).shows("GPU 0  " + DEFUSED, "user ?[5m?u", DEFUSED + "yyy")
    for keys, text in [(["Enter"], "Board"), (["Tab", "Enter"], "COMMAND     " + DEFUSED), (["g"], "└ ?[5mx?")]:
        top.press(*keys)
        top.shows(text)
    top.until(lambda _: b"?[5mx?" in output.read_bytes())
    assert not re.search(rb"\x1b\]|\x1b\[5m|\x07|\x0e|\xc2\x9b|\xe2\x80\xae", output.read_bytes())
    assert top.ask("pane_title") != "owned"


def wide_names(node):
    names = {1000: "plain", 1001: "模型模型模型模型模型模型模型模型", 1002: "e\u0301e\u0301\u200d🚀"}
    host = {
        "processes": [{"pid": 20000 + uid, "command": "marker", "uid": uid} for uid in names],
        "files": {"/etc/passwd": "".join(f"{name}:x:{uid}:{uid}::/:/bin/sh\n" for uid, name in names.items())},
    }
    node.load(gpus=[card(*[process(20000 + uid) for uid in names])], host=host)


def marker_columns(screen):
    def width(character):
        return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) == "W")

    return [sum(map(width, row.partition("marker")[0])) for row in screen.splitlines() if "marker" in row]


def test_wide_characters_keep_the_columns(node, top):
    wide_names(node)
    screen = top.run(size=(101, 24)).shows("模型", "🚀", "plain")
    assert marker_columns(screen) == [top.row("COMMAND").index("COMMAND")] * 3


def test_plain_terminals_get_ascii_and_no_colour(node, top):
    wide_names(node)
    screen = top.run(prefix=["env", "LANG=C", "NO_COLOR=1"]).shows("plain", "????", "|--")
    assert screen.isascii() and len(set(marker_columns(screen))) == 1
    colour = re.compile(r"\x1b\[(\d+;)*[34][0-8]m")
    assert not colour.search(top.text("-e"))
    top.press("q")
    top.status()
    top.run().shows("plain")
    assert colour.search(top.text("-e"))


@pytest.mark.sanitized
def test_every_page_survives_every_size(node, top):
    node.load("h100-mig")
    top.run(prefix=["env", "COLUMNS=80", "LINES=24"]).shows("21003")
    for keys in [[], ["Enter"], ["c"], ["?"], ["Tab", "g"], ["Enter"]]:
        top.press(*keys or ["Home"])
        for size, text in [((1, 1), ""), ((19, 5), "Too small"), ((20, 7), "? help"), ((300, 90), "CUDA 13.1")]:
            top.resize(*size)
            top.shows(text, without=["Too small"] if size > (19, 5) else [])
        top.resize(45, 12)
        top.until(lambda screen: RUNNING in screen.splitlines()[11] and "SIMULATED" in screen.splitlines()[0])
    top.press("q")
    assert top.status() == 0


def test_help_explains_keys_and_columns(node, top):
    node.load()
    top.run().press("?")
    top.row("^k +Send")
    top.press("End")
    top.row("^IDLE +For how long")
    top.press("Escape")
    top.shows("job 4211")


def test_a_cluster_marks_hosts_that_do_not_answer(node, top):
    node.load(gpus=[card(process(21001)), card()])
    node.scenario["host"]["processes"][0]["title"] = "python --token=secret"
    node.edit()
    first, second = node.serve(), node.serve()
    with socket.create_server(("127.0.0.1", 0)) as mute, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        silent, refusing = (f"127.0.0.1:{one.getsockname()[1]}" for one in (mute, closed))
        top.watch(
            silent,
            address_of(first),
            refusing,
            address_of(second),
            size=(120, 30),
            flags=["--timeout=10m", "--path.procfs=/proc"],
        )
        top.row(f"{silent} +Waiting")
        top.row(f"{refusing} +unreachable: ")
        top.shows("2 SIMULATED", "4 hosts  1 unreachable, 4 GPUs")
        top.lists(21001, 21001)
        top.press("Tab", "k")
        assert "secret" not in top.shows("Cannot signal 21001: only top on its own host can")
        second.stop()
        top.row(f"{address_of(second)} +unreachable: ")
        top.lists(21001)
        top.press("q")
        assert top.status() == 0


def test_old_figures_are_called_old(node, top):
    node.load(gpus=[card()], host={})
    agent = node.serve()
    top.watch(address_of(agent), flags=["--timeout=10m"]).shows("1 free")
    agent.process.send_signal(signal.SIGSTOP)
    try:
        top.shows("Nothing new for")
    finally:
        agent.process.send_signal(signal.SIGCONT)
    top.shows("1 free", without=["Nothing new for"])


def test_100_hosts_fold_to_a_row_each(node, top):
    node.load(gpus=[card(load=100), card()], host={})
    agent = node.serve()
    top.watch(*[address_of(agent)] * 100, flags=["--timeout=60s"]).shows("100 hosts  200 GPUs, 200 free")
    top.press("End")
    top.row(r"▸127\.0\.0\.1:\d+ +▇▁ +2 GPUs, 2 free")
    top.shows("-100/100")
    top.press("+", "End")
    top.shows("-300/300")


def test_it_follows_a_local_agent_and_starts_no_probe(node, top):
    node.load(gpus=[card(process(21001))])
    node.serve()
    top.run(demo=False).row("21001 mlteam .* job 4211")
    assert descendants(top.pid) == [top.pid]
