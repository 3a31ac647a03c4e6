"""A real terminal: one pane on a private tmux server."""

import os
import shlex
import subprocess

from tools.harness import wait_for

PROMPT = "ready>"


class Terminal:
    """It starts with an interactive shell, so that job control and what a program leaves behind are real too."""

    def __init__(self, folder, size=(80, 24), environment=()):
        self.socket = folder / "tmux"
        inherited = {name: os.environ[name] for name in ["PATH"]}
        self.environment = {**inherited, "HOME": str(folder), "LANG": "C.UTF-8", **dict(environment)}
        shell = ["env", f"PS1={PROMPT} ", "HISTFILE=", "bash", "--norc", "--noprofile"]
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", folder, *shell)
        self.shows(PROMPT)

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words]
        done = subprocess.run([*map(str, command)], env=self.environment, capture_output=True, timeout=30, check=True)
        return done.stdout.decode()

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, line):
        self.type(line + "\n")

    def start(self, *words, after=""):
        self.enter(f"clear; {shlex.join(map(str, words))}{after}")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def until(self, condition, what="a condition"):
        """The first screen that meets `condition` and stands still, so that it is not half drawn."""

        def attempt():
            screen = self.text()
            return condition(screen) and screen == self.text() and screen

        try:
            return wait_for(attempt, what)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; the screen is:\n{self.text()}") from None

    def shows(self, *texts, without=()):
        def has_all(screen):
            return all(text in screen for text in texts) and not any(text in screen for text in without)

        return self.until(has_all, f"{texts} without {without}")

    def close(self):
        try:
            self.tmux("kill-server")
        except subprocess.CalledProcessError:
            pass  # a test has closed it
