"""`gpumeter as gpustat`, beside the real gpustat on one simulated node whose processes are real ones."""

import contextlib
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from datetime import datetime
from typing import NamedTuple

import pytest

from support import GIB, MIB, SCENARIOS, conda_tool
from tools.harness import BINARY, descendants, wait_for

OURS = [BINARY, "as", "gpustat"]
RESET = "\x1b[0;10m"
ENTER_SCREEN, LEAVE_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
NO_SUCH_PID = 1 << 22
TIME = r"[A-Z][a-z]{2} [A-Z][a-z]{2} [ 123]\d \d\d:\d\d:\d\d \d{4}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}"

# Runs gpustat for many lists of flags at the price of one start, and without its pauses. The driver is told to
# start even if it has no GPU, as it does in a container that was given none.
MANY_RUNS = """
import contextlib, io, json, sys, time
from gpustat import cli, core
time.sleep = lambda seconds: None
core.N.nvmlInit = lambda: core.N.nvmlInitWithFlags(core.N.NVML_INIT_FLAG_NO_GPUS)
results = []
for flags in json.load(sys.stdin):
    out, status = io.StringIO(), 0
    with contextlib.redirect_stdout(out):
        try:
            cli.main("gpustat", *flags)
        except SystemExit as leaving:
            status = leaving.code
    results.append([status, out.getvalue()])
print(json.dumps(results))
"""


class Outcome(NamedTuple):
    status: int
    text: str


def timeless(text):
    return re.sub(TIME, "TIME", text)


def environment(node, **more):
    inherited = node.client_environment()
    for name in "NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE":
        inherited.pop(name, None)
    return {**inherited, "TERM": "xterm-256color", "GPUMETER_PATH_ROOTFS": str(node.folder), **more}


def run(node, *flags, program=OURS, **variables):
    return subprocess.run(
        [*program, *flags], env=environment(node, **variables), capture_output=True, encoding="utf-8", timeout=60
    )


def shown(node, *flags, **options):
    done = run(node, *flags, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def gpus(node, *flags):
    return json.loads(shown(node, "--json", *flags))["gpus"]


def originals(node, flag_lists):
    done = subprocess.run(
        [conda_tool("python"), "-c", MANY_RUNS],
        input=json.dumps(flag_lists),
        env=environment(node),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return [Outcome(status, timeless(text)) for status, text in json.loads(done.stdout)]


def assert_same(node, *flag_lists):
    """Returns the outcomes, so that a test can see that they hold what it is about."""
    flag_lists = [flags.split() if isinstance(flags, str) else flags for flags in flag_lists]
    expected = originals(node, flag_lists)
    for flags, outcome in zip(flag_lists, expected):
        done = run(node, *flags)
        assert Outcome(done.returncode, timeless(done.stdout)) == outcome, flags
        assert bool(done.stderr) == (outcome.status != 0) or "--debug" in flags, flags
    return expected


@pytest.fixture
def start():
    """Starts a process with these words for its command line. It is stopped, so that its figures stay as they are."""
    started = []

    def start_process(*words, program="/bin/sh", stop=True, **options):
        process = subprocess.Popen(words, executable=program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        started.append(process)
        if stop:
            process.stdin.write(b"echo\n")
            process.stdin.flush()
            process.stdout.readline()
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
        return process.pid

    yield start_process
    for process in started:
        process.kill()
        process.communicate()


def card(name="rtx4080", processes=(), **answers):
    return {"card": name, "answers": answers, "processes": list(processes)}


def figures(celsius, fan, load, encoder, decoder, milliwatts):
    return {
        "Temperature 0": celsius,
        "TemperatureV": [0, celsius],
        "FanSpeed": fan,
        "FanSpeed_v2 0": fan,
        "UtilizationRates": [load, 1],
        "EncoderUtilization": [encoder, 167000],
        "DecoderUtilization": [decoder, 167000],
        "PowerUsage": milliwatts,
    }


def load(node, *cards, **changes):
    return node.load("geforce", driver={"frozen_at": 1234}, gpus=list(cards), host={}, **changes)


@pytest.fixture
def busy(node, start):
    """One GPU is just below each figure at which a colour turns bold, and the next just reaches them."""
    draws, trains, renders = sorted(
        [
            start("/usr/lib/xorg/Xorg", "-s", ":0"),
            start("python", "-s", "train.py", "--name=é 😀", "", '"a\\b"', "{}%s"),
            start("./blender", "-s"),
        ]
    )
    first = [
        {"pid": draws, "memory": 256 * MIB, "lists": ["graphics"]},
        {"pid": trains, "memory": 3 * GIB - 1},
        {"pid": renders, "memory": 0, "lists": ["compute", "graphics"]},
    ]
    return load(
        node,
        card(processes=first, **figures(49, 29, 29, 49, 7, 127999)),
        card(processes=[{"pid": trains, "memory": 1}], Name="Tesla T4", **figures(50, 30, 30, 50, 100, 128000)),
        card("h100"),
    )


TABLES = [
    *["", "-c", "-u", "-p", "-f", "-F", "-e", "-P", "-a", "-cu", "-cp", "-up", "-cupfF", "-af", "-fP", "-ce dec"],
    *["--show-cmd", "--show-user", "--show-pid", "--show-full-cmd", "--show-fan-speed", "--show-fan", "--show-all"],
    *["--show-codec", "-e enc", "-edec", "-e=enc,dec", "--show-codec=dec", "--show-codec=", "-e enc -a", "-a -e enc"],
    *["--show-power", "-P draw", "-Plimit", "-P limit,draw", "--show-power draw,limit", "-P -P draw", "-P -e -c"],
    *["--no-header", "--no-processes", "-af --no-processes", "--debug", "-i 0", "--watch=-1", "--interval -.5"],
    *[f"--gpuname-width {width}" for width in (0, 1, 2, 8, 28, 29, 40)],
    *["--id 1", "--id=2,0", "--id 0,0", "--show-u --show-c=1 --no-h", "--no-p --gpu=+5", "--show-a --wat 0"],
]


@pytest.mark.parametrize("colour", ["", "--color"])
def test_each_flag_gives_gpustats_table(busy, colour):
    outcomes = assert_same(busy, *(f"{colour} {flags}" for flags in TABLES))
    assert [outcome.status for outcome in outcomes].count(0) == len(TABLES) - 1
    assert all(("\x1b[" in outcome.text) == bool(colour) for outcome in outcomes if outcome.status == 0)


def test_the_program_itself_prints_the_same(busy):
    for flags in ["--json"], ["-af", "--force-color"]:
        original = shown(busy, *flags, program=[conda_tool("gpustat")])
        assert timeless(shown(busy, *flags)) == timeless(original)
        assert "train.py" in original


def test_json_ignores_what_shapes_the_table(busy):
    program = [conda_tool("gpustat")]
    for flags in ["--js", "--id", "1, 0", "--color", "--no-processes", "--gpuname-width=3"], ["--json", "-i0"]:
        assert timeless(shown(busy, *flags)) == timeless(shown(busy, *flags, program=program))


def test_bad_flags_end_as_in_gpustat(node):
    load(node, card())
    misuse = ["-x", "-cx", "--nonsense", "word", "--show", "--no", "-ec", "-e both", "-P max", "-i soon", "--id"]
    misuse += ["--id --json", "--json=1", "-c=1", "--gpuname-width", "--gpuname-width -1", "--gpuname-width 1.5"]
    misuse += ["--color --no-color", "--no-color --force-color", "-- -c", "-", "-e x -h"]
    failures = ["--json -i", "--json --watch 2", "--id 1", "--id 0,9", "--id x", "--id -1", "--id=", "--id 0,"]
    outcomes = assert_same(node, *misuse, *failures)
    assert outcomes == [(2, "")] * len(misuse) + [(1, "")] * len(failures)


def test_the_help_has_every_flag_of_gpustats_and_the_version_starts_alike(node):
    usage, version = originals(load(node), [["--help"], ["--version"]])
    flag = r"(?<![\w-])--?[a-zA-Z][\w-]*"
    assert set(re.findall(flag, usage.text)) <= set(re.findall(flag, shown(node, "-ch")))
    assert shown(node, "-v").startswith(version.text.strip() + " (gpumeter ")


def test_a_link_is_gpustat_and_takes_gpumeters_flags(node):
    link = load(node).folder / "gpustat"
    link.symlink_to(BINARY)
    text = shown(node, "--demo", "gb10", "-cup", program=[link], GPUMETER_PATH_ROOTFS="")
    assert text.endswith(" | root:ollama/21001(63488M)\n")


def test_a_user_without_a_name_is_a_number(node):
    in_a_pod = f"/kubepods/pod11111111-2222-3333-4444-555555555555/{'a' * 64}"
    host = {"processes": [{"pid": 5, "command": "vllm", "uid": 54321, "cgroup": in_a_pod}]}
    load(node, card(processes=[{"pid": 5, "memory": GIB}])).edit(host=host)
    assert shown(node, f"--demo={node.file}").endswith(" | 54321(1024M)\n")


def test_the_time_is_local(node):
    load(node, card())
    before = datetime.utcnow().replace(microsecond=0)
    header = re.search(TIME, shown(node, TZ="EAST-5"))[0]
    stamp = json.loads(shown(node, "--json", TZ="EAST-5"))["query_time"]
    for time in datetime.strptime(header, "%a %b %d %H:%M:%S %Y"), datetime.fromisoformat(stamp):
        assert 5 * 3600 <= (time - before).total_seconds() <= 5 * 3600 + (datetime.utcnow() - before).total_seconds()


def with_real_processes(node, name, start):
    """The last two GPUs of a built-in scenario, with real processes whose pids rise in the driver's order."""
    node.load(name, driver={"frozen_at": 1234}, host={})
    cards = [{**gpu, "count": 1} for gpu in node.scenario["gpus"][-2:]]
    devices = [device for gpu in cards for device in (gpu, *gpu.get("slices", []))]
    for device in devices:
        device["processes"] = [dict(process) for process in device.get("processes", [])]
    processes = [process for device in devices for process in device["processes"]]
    for process, pid in zip(processes, sorted(start("worker", "-s") for _ in processes)):
        process["pid"] = pid
    node.edit(gpus=cards)
    return processes


@pytest.mark.parametrize("name", sorted(set(SCENARIOS) - {"a100-mig", "driver535"}))
def test_each_kind_of_host_looks_as_in_gpustat(node, start, name):
    processes = with_real_processes(node, name, start)
    ours = timeless(shown(node, "-af", "--color"))
    # gpustat falls back on an older call only if the symbol is absent, and the simulator has every symbol.
    node.edit(driver={"missing": [call for call in node.scenario["driver"].get("missing", []) if "_v3" not in call]})
    (table,) = originals(node, [["-af", "--color"]])
    assert table == (0, ours)
    assert all(f"/{process['pid']}(" in table.text for process in processes)
    assert timeless(shown(node, "--json")) == timeless(shown(node, "--json", program=[conda_tool("gpustat")]))


@pytest.mark.parametrize("name", ["a100-mig", "driver535"])
def test_processes_that_gpustat_cannot_list_are_listed(node, start, name):
    processes = with_real_processes(node, name, start)
    assert_same(node, "-a --color --no-processes")
    listed = [(one["pid"], one["gpu_memory_usage"]) for gpu in gpus(node) for one in gpu["processes"]]
    assert listed == [(process["pid"], process["memory"] // MIB) for process in processes] != []


def test_a_process_on_two_slices_is_listed_once_with_all_its_memory(node, start):
    pid = start("worker", "-s")
    holdings = enumerate([{"pid": pid, "memory": GIB}, {"pid": pid, "memory": 2 * GIB}], 7)
    slices = [{"card": "h100-1g.10gb", "instance": number, "processes": [held]} for number, held in holdings]
    assert shown(load(node, {"card": "h100", "slices": slices}), "-cp").endswith(f" | worker/{pid}(3072M)\n")


def test_unknown_figures_and_no_gpus_look_as_in_gpustat(node):
    lists = dict.fromkeys(["ComputeRunningProcesses", "GraphicsRunningProcesses"])
    refused = [
        {"gpu": 2, "call": call + version, "error": "NOT_SUPPORTED"} for call in lists for version in ("_v2", "_v3")
    ]
    no_limit = dict.fromkeys(["EnforcedPowerLimit", "PowerManagementLimit"], "NOT_SUPPORTED")
    nothing = dict.fromkeys([*figures(*[0] * 6), "Memory"], "NOT_SUPPORTED")
    load(node, card(**no_limit), card(**nothing), card(), faults=refused)
    table, _ = assert_same(node, "-a --color", "-P draw --color")
    assert table.text.count("??") == 9 and table.text.count("(Not Supported)") == 1
    assert timeless(shown(node, "--json")) == timeless(shown(node, "--json", program=[conda_tool("gpustat")]))
    assert "gpustat: GPU 1: temperature: unsupported\n" in run(node, "--debug").stderr

    load(node)
    assert assert_same(node, "--no-header", "--color", "")[0] == (0, "(No GPUs are available)\n")
    assert '"gpus": []\n' in shown(node, "--json")


def test_lost_and_failed_gpus_look_as_in_gpustat(node):
    load(node, card(), card(), card(), faults=[{"gpu": 0, "error": "GPU_IS_LOST"}, {"gpu": 2, "error": "UNKNOWN"}])
    table, *_ = assert_same(node, "", "-af --color", "-P draw --color --id 2")
    assert "[0] ((GPU is lost))" in table.text and "[2] ((Unknown Error))" in table.text
    assert timeless(shown(node, "--json")) == timeless(shown(node, "--json", program=[conda_tool("gpustat")]))


@pytest.mark.sanitized
def test_a_forbidden_gpu_or_a_crash_takes_nothing_else_with_it(node):
    faults = [{"gpu": 0, "error": "NO_PERMISSION"}, {"gpu": 1, "call": "PowerUsage", "crash": True}]
    forbidden, crashing = gpus(load(node, card(), card(**figures(61, 0, 0, 0, 0, 99000)), faults=faults))
    assert forbidden == {"index": 0, "name": "((No Permission))", "processes": None}
    assert (crashing["temperature.gpu"], crashing["power.draw"]) == (61, None)


def test_without_a_driver_it_says_why_and_fails(node):
    load(node, card(), faults=[{"error": "DRIVER_NOT_LOADED"}])
    assert assert_same(node, "", "--json") == [(1, "")] * 2
    assert "driver is not loaded" in run(node).stderr
    done = run(node, f"--nvml-library={node.folder}/absent.so")
    assert (done.returncode, done.stdout) == (1, "") and "No NVIDIA driver is installed" in done.stderr


def test_a_wedged_driver_does_not_hang_it(node):
    done = run(load(node, card(), faults=[{"hang": True}]), "--timeout=0.5")
    assert (done.returncode, done.stdout) == (1, "") and "The driver " in done.stderr


def test_a_wedged_gpu_is_named_and_the_others_are_shown(node):
    load(node, card(), card(Name="Sound"), faults=[{"gpu": 0, "call": "UtilizationRates", "hang": True}])
    assert [gpu["name"] for gpu in gpus(node)] == ["((GPU is stalled))", "Sound"]


def test_a_gpu_that_is_slow_to_start_is_waited_for(node):
    load(node, card(Name="Slow"), card(Name="Quick"), faults=[{"gpu": 0, "call": "UUID", "delay": 4}])
    assert [gpu["name"] for gpu in gpus(node)] == ["Slow", "Quick"]


def test_the_driver_is_asked_only_for_what_is_shown(node):
    def asked(*flags):
        shown(node, *flags)
        return " ".join(name for name, cost in node.costs().items() if cost.calls)

    load(node, card())
    assert not re.search("Fan|Power|coder|Processes|Samples|Gpm|Clock|Ecc", asked("--no-processes"))
    assert not re.search("Fan|Power|coder", asked())
    assert all(word in asked("-a") for word in ("Fan", "Power", "Encoder", "Decoder", "Processes"))


def test_a_process_out_of_sight_is_listed_with_nothing_made_up(node):
    hidden = [{"pid": NO_SUCH_PID, "memory": GIB}, {"pid": 2**32 - 1, "memory": 2 * GIB, "lists": ["mps"]}]
    load(node, card(processes=hidden))
    unknown = {"username": "?", "command": "?", "full_command": ["?"], "cpu_percent": None, "cpu_memory_usage": None}
    assert gpus(node)[0]["processes"] == [
        {**unknown, "gpu_memory_usage": 1024, "pid": NO_SUCH_PID},
        {**unknown, "gpu_memory_usage": 2048, "pid": None},
    ]
    assert shown(node, "-af").endswith(
        f"| ?:?/{NO_SUCH_PID}(1024M) ?:?/?(2048M)\n"
        f" ├─ {NO_SUCH_PID} (   ?%,      ?): ?\n └─      ? (   ?%,      ?): ?\n"
    )


def test_a_rewritten_title_is_split_as_in_gpustat(node, start):
    load(node, card(processes=[{"pid": start("/opt/ray worker --id=a/b"), "memory": GIB}]))
    assert "| ray(1024M)" in assert_same(node, "-cf", "-cf --color")[0].text


def test_cpu_use_is_in_percent_of_one_core(node, start):
    pid = start("spin", "-c", "while :; do :; done", stop=False)
    load(node, card(processes=[{"pid": pid, "memory": GIB}]))
    # A busy host gives it only part of a core, and the kernel counts in ticks of a tenth of the window.
    used = wait_for(lambda: gpus(node)[0]["processes"][0]["cpu_percent"], "some CPU use")
    assert 1 < used < 130


@pytest.mark.sanitized
def test_names_cannot_reach_the_terminal(node, start):
    attack = "\x1b]0;x\x07\x9b2J\r\n\u202e"
    pid = start(f"/a{attack}/b{attack}", "-s", attack, b"\xff\x9b")
    load(node, card(processes=[{"pid": pid, "memory": GIB}], Name=f"GPU{attack}"))
    node.edit(driver={"answers": {"SystemGetDriverVersion": f"590{attack}"}})
    (node.folder / "etc").mkdir()
    (node.folder / "etc/passwd").write_text(f"eve\x1b[2J:x:{os.getuid()}:0::/:/bin/sh\n")

    safe = "?]0;x??2J???"
    header, row, branch = shown(node, "-af").splitlines()
    assert header.endswith(f"590{safe}") and row.startswith(f"[0] GPU{safe} |")
    assert row.endswith(f"| eve?[2J:b{safe}/{pid}(1024M)")
    assert branch.endswith(f": /a{safe}/b{safe} -s {safe} \ufffd\ufffd")
    text = shown(node, "--json")
    assert re.fullmatch("[ -~\n]*", text)
    assert json.loads(text)["gpus"][0]["processes"][0]["full_command"][2] == attack
    assert "\x1b" not in run(node, "--id", attack).stderr + run(node, attack).stderr


class Session:
    """A program on a terminal of its own."""

    def __init__(self, command, variables):
        self.terminal, theirs = pty.openpty()
        # A shell without job control leaves SIGINT ignored in what it starts in the background.
        with_sigint = "import os, signal, sys; signal.signal(2, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen(
            [sys.executable, "-c", with_sigint, *command], env=variables, stdin=theirs, stdout=theirs, stderr=theirs
        )
        os.close(theirs)
        self.received = b""

    def text(self):
        with contextlib.suppress(OSError):  # once the program has ended
            while select.select([self.terminal], [], [], 0)[0]:
                self.received += os.read(self.terminal, 65536)
        # These sequences mean the same to a terminal.
        text = self.received.decode(errors="replace").replace("\x1b(B\x1b[m", RESET).replace("\x1b[1;1H", "\x1b[H")
        return timeless(text)

    def frames(self):
        return re.findall("\x1b\\[H(.*?)\x1b\\[J", self.text(), re.DOTALL)

    def until(self, text):
        """The next frame that has this."""
        seen = len(self.frames())
        return wait_for(lambda: next((frame for frame in self.frames()[seen:] if text in frame), None), text)

    def end(self, number=None):
        if number:
            self.process.send_signal(number)
        wait_for(lambda: self.text() and self.process.poll() is not None, "the end")
        return Outcome(self.process.returncode, self.text())


@pytest.fixture
def on_terminal(node):
    sessions = []

    def open_session(*flags, program=OURS, **variables):
        sessions.append(Session([*program, *flags], environment(node, **variables)))
        return sessions[-1]

    yield open_session
    for session in sessions:
        session.process.kill()
        session.process.wait()
        os.close(session.terminal)


def test_a_terminal_gets_colour_unless_told_otherwise(node, on_terminal):
    load(node, card())
    coloured = on_terminal(program=[conda_tool("gpustat")]).end()
    plain = Outcome(0, re.sub("\x1b\\[[0-9;]*m", "", coloured.text))
    assert on_terminal().end() == coloured != plain
    assert on_terminal("--color", NO_COLOR="1").end() == coloured
    assert on_terminal("--no-color", FORCE_COLOR="1").end() == plain
    assert on_terminal(NO_COLOR="1").end() == on_terminal(TERM="dumb").end() == plain
    assert RESET in shown(node, FORCE_COLOR="1") and RESET in shown(node, CLICOLOR_FORCE="1")


def test_watching_draws_gpustats_frames_and_restores_the_screen(busy, on_terminal):
    frames = []
    for program in [conda_tool("gpustat")], OURS:
        session = on_terminal("-afi", "0.01", program=program)
        frames.append([session.until("train.py") for _ in range(2)])
        status, text = session.end(signal.SIGINT)
        assert status == 0 and text.startswith(ENTER_SCREEN) and text.rfind(LEAVE_SCREEN) > text.rfind("train.py")
    assert frames[0] == frames[1]


@pytest.mark.sanitized
def test_watching_follows_the_host_until_the_driver_goes(node, start, on_terminal):
    load(node, card(), card(Name="Second"))
    session = on_terminal("-c", "--no-color", "--watch=0.2")
    session.until("Second")
    node.edit(gpus=[card(processes=[{"pid": start("newcomer", "-s"), "memory": GIB}]), card(Name="Second")])
    session.until("newcomer(1024M)")
    node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}])
    session.until("[1] ((GPU is lost))")
    node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
    status, text = session.end()
    assert status == 1 and "driver is not loaded" in text.split(LEAVE_SCREEN)[1]


def test_watching_outlasts_a_stall(node, on_terminal):
    load(node, card(Name="Only"))
    session = on_terminal("--no-color", "-i", "0.1")
    session.until("[0] Only |")
    node.edit(faults=[{"call": "UtilizationRates", "hang": True}])
    session.until("[0] ((GPU is stalled)) |  ?°C")
    node.edit(faults=[])
    session.until("[0] Only |")


@pytest.mark.parametrize("faults", [[], [{"hang": True}]])
def test_a_signal_restores_the_screen_and_leaves_no_probe(node, on_terminal, faults):
    load(node, card(), faults=faults)
    session = on_terminal("-i", "3600", "--timeout=1h")
    wait_for(lambda: ENTER_SCREEN in session.text(), "the second screen")
    probes = wait_for(lambda: set(descendants(session.process.pid)) - {session.process.pid}, "the probe")
    status, text = session.end(signal.SIGTERM)
    assert status == 128 + signal.SIGTERM and text.endswith(LEAVE_SCREEN)
    wait_for(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in probes), "the probe's end")


def test_watching_into_a_pipe_is_plain_and_ends_with_its_reader(node):
    (once,) = originals(load(node, card()), [["--no-header"]])
    command = [*OURS, "--no-header", "-i", "0.1"]
    with subprocess.Popen(command, env=environment(node), stdout=subprocess.PIPE, encoding="utf-8") as watcher:
        lines = [watcher.stdout.readline() for _ in range(3)]
        watcher.stdout.close()
        assert watcher.wait(30) == 128 + signal.SIGPIPE
    assert lines == [once.text] * 3
