"""How `gpumeter top` takes the terminal and gives it back."""

import os
import resource
import signal
import subprocess

import pytest

from support import gpumeter, is_alive, state_of
from tmux import PROMPT
from tools.harness import descendants, wait_for
from top_support import RUNNING, card, process, top_fixture  # noqa: F401


@pytest.fixture(autouse=True)
def one_gpu(node):
    node.load(gpus=[card(process(21001))])


def modes(top):
    return subprocess.run(["stty", "-g", "-F", top.ask("pane_tty")], capture_output=True, check=True).stdout


def switches(top):
    return {flag: top.ask(flag) for flag in ["alternate_on", "cursor_flag", "keypad_cursor_flag"]}


def screen_is_the_shells(top):
    return switches(top) == {"alternate_on": "0", "cursor_flag": "1", "keypad_cursor_flag": "0"}


@pytest.mark.parametrize("ending", ["q", "C-c", "C-\\", signal.SIGTERM, signal.SIGHUP, signal.SIGABRT], ids=str)
def test_every_ending_restores_the_terminal(node, top, ending):
    # An interactive shell would mend the modes itself.
    script = 'trap : INT QUIT; stty -g > before; "$@"; echo $? > status; stty -g > after'
    top.run(prefix=["sh", "-c", script, "sh"]).shows("21001")
    _, pid, probe = descendants(top.pid)
    assert not screen_is_the_shells(top)
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
    top.press(ending) if isinstance(ending, str) else os.kill(pid, ending)
    top.shows(PROMPT, without=[RUNNING])
    assert screen_is_the_shells(top)
    before, after, status = ((node.folder / name).read_text() for name in ["before", "after", "status"])
    assert (after, int(status)) == (before, 128 + signal.SIGABRT if ending == signal.SIGABRT else 0)
    wait_for(lambda: not is_alive(probe), "the probe to end")


def test_it_can_be_suspended_resumed_and_killed_as_a_job(top):
    top.run().shows("21001")
    pid, while_running = top.pid, (modes(top), switches(top))

    def suspend():
        top.press("C-z")
        top.shows(PROMPT, without=[RUNNING])
        assert screen_is_the_shells(top) and state_of(pid) == "T"

    suspend()
    top.resize(100, 30)
    top.enter("fg")
    top.until(lambda screen: RUNNING in screen.splitlines()[29] and "21001" in screen)
    assert (modes(top), switches(top)) == while_running
    top.press("Right")
    top.shows("PID▲")

    suspend()
    top.enter("bg")
    wait_for(lambda: state_of(pid) != "T", "it to run in the background")
    top.enter("echo $((6 * 7))!")
    top.shows("42!", without=[RUNNING])
    top.enter("fg")
    top.shows("PID▲")

    suspend()
    top.enter("kill %1")
    wait_for(lambda: not is_alive(pid), "it to end")
    assert screen_is_the_shells(top)


def test_a_closed_terminal_ends_it_even_under_nohup(top):
    top.run(prefix=["env", "--ignore-signal=HUP"]).shows("21001")
    pid = top.pid
    top.tmux("kill-server")
    wait_for(lambda: not is_alive(pid), "it to end")


@pytest.mark.parametrize("from_the_start", [False, True])
def test_it_answers_while_the_driver_is_wedged(node, top, from_the_start):
    if not from_the_start:
        top.run().shows("21001")
    node.edit(faults=[{"hang": True}])
    if from_the_start:
        top.run()
    top.shows("The driver is stalled", without=["°C"])
    top.press("?")
    top.shows("Keys")
    top.press("q")
    assert top.status() == 0


def test_keys_that_terminfo_lacks_are_not_taken_for_letters(top):
    top.run().shows("21001")
    top.type("\x1b[99;9q\x1b[1;77r")
    top.press("?")
    top.shows("Keys")
    top.press("Escape")
    top.shows("GPU▲")
    top.type("\x1b[C")
    top.shows("PID▲")


@pytest.mark.parametrize("term", ["xterm-256color", "linux", "vt100"])
def test_other_terminals(top, term):
    top.run(prefix=["env", f"TERM={term}"]).row("21001 mlteam")


@pytest.mark.parametrize(
    "prefix, flags, complaint",
    [
        (["env", "TERM=unheard-of"], [], "the terminal `unheard-of` is not in this host's terminfo"),
        (["env", "-u", "TERM"], [], "set TERM"),
        (["env", "TERM=dumb"], [], "the terminal `dumb` cannot show a full screen"),
        ([], ["--agent=a/b"], "`a/b` is not an agent's address"),
    ],
)
def test_what_cannot_work_is_one_line(top, prefix, flags, complaint):
    top.resize(200, 24)
    top.start(*prefix, *top.command(*flags))
    said, prompt = top.shows(complaint, PROMPT).strip().splitlines()
    assert said.startswith("gpumeter: ") and screen_is_the_shells(top)
    assert top.status() == 1


def test_a_bad_scenario_is_said_after_the_screen_is_gone(node, top):
    node.edit(gpus=[{"card": "unheard-of"}])
    top.start(*top.command())
    top.shows("gpumeter: ", PROMPT)
    assert screen_is_the_shells(top) and top.status() == 1


def test_it_needs_a_terminal(node):
    done = gpumeter("top", f"--demo={node.file}", stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "gpumeter: top needs a terminal; for a pipe or a script, use `gpumeter status`\n"
