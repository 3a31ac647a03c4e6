"""What the tests of `gpumeter top` share."""

import re

import pytest

from support import GIB, is_alive
from tmux import PROMPT, Terminal
from tools.harness import BINARY, descendants, wait_for

# The footer, which is drawn last.
RUNNING = "q quit"


class Top(Terminal):
    """A terminal on a simulated node."""

    def __init__(self, node):
        self.node = node
        super().__init__(node.folder, environment=node.environment)
        self.shell = int(self.ask("pane_pid"))

    def command(self, *flags, demo=True):
        """Without `demo`, the flags say where the readings come from."""
        folder = self.node.folder
        host = [f"--demo={self.node.file}"] if demo else [f"--path.rootfs={folder}", f"--path.sysfs={folder}"]
        return [BINARY, "top", *host, f"--path.runtime={folder}/run", *flags]

    def run(self, *flags, size=None, prefix=(), **options):
        if size:
            self.resize(*size)
        self.start(*prefix, *self.command(*flags, **options))
        self.shows(RUNNING)
        return self

    def watch(self, *agents, flags=(), **options):
        return self.run("--agent=" + ",".join(agents), *flags, demo=False, **options)

    @property
    def pid(self):
        return descendants(self.shell)[1]

    def row(self, pattern):
        """The first line that matches, once there is one."""
        search = re.compile(f"^.*{pattern}.*$", re.MULTILINE).search
        return search(self.until(search, pattern))[0]

    def lists(self, *pids):
        """Waits until the process table has these, in this order."""
        self.until(lambda screen: tuple(listed_pids(screen)) == pids, f"the pids {pids}")

    def status(self):
        """Of the last command, once the shell is back."""
        self.shows(PROMPT, without=[RUNNING])
        self.enter("echo status=$?.")
        return int(re.search(r"status=(\d+)\.", self.row(r"status=\d+\."))[1])

    def close(self):
        left = descendants(self.shell)
        super().close()
        wait_for(lambda: not any(map(is_alive, left)), "top and its probe to end")


@pytest.fixture(name="top")
def top_fixture(node):
    terminal = Top(node)
    yield terminal
    terminal.close()


def listed_pids(screen):
    """Those of five digits, as the scenarios' are, below the process table's titles."""
    return [int(pid) for pid in re.findall(r" (\d{5}) ", screen.partition(" PID")[2])]


def address_of(agent):
    return f"127.0.0.1:{agent.port}"


def process(pid, gibibytes=1, **more):
    return {"pid": pid, "memory": gibibytes * GIB, **more}


def card(*processes, **more):
    return {"card": "h100", "processes": list(processes), **more}
