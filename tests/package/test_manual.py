"""The manual page in a real formatter, and the completions in real shells."""

import re
import shutil

import pytest

from scratch_host import output
from support import gpumeter, need
from tmux import Terminal

START = {
    "bash": "source {share}/bash-completion/completions/gpumeter; PS1=shell-up:",
    "zsh": "exec zsh --no-globalrcs",
    "fish": "exec fish --no-config -C 'source {share}/fish/vendor_completions.d/gpumeter.fish; "
    "set fish_autosuggestion_enabled 0; function fish_prompt; echo -n shell-up:; end'",
}
COMPLETED = {
    "doc": "doctor",
    "serve --web.li": "serve --web.listen-address",
    "serve --log.level de": "serve --log.level debug",
    "serve --metrics=tke": "serve --metrics=tkestack",
    "serve --web.config.file we": "serve --web.config.file web-settings.yml",
    "health --np": "health --npd",
    "--js": "--json",
    "as dcg": "as dcgm-exporter",
}


def test_the_page_has_every_flag_and_variable_of_every_command(tree):
    need(shutil.which("mandoc"), "mandoc")
    path = tree / "share/man/man1/gpumeter.1.gz"
    assert output("mandoc", "-Tlint", "-Wwarning", path) == ""
    page = " ".join(re.sub(".\b", "", output("mandoc", "-Tascii", "-Owidth=999", path)).split())
    commands = re.findall(r"^  (\w+)  ", gpumeter("--help").stdout.partition("Examples")[0], re.MULTILINE)
    assert {"serve", "top", "release"} <= set(commands)
    for command in commands:
        section = page.partition(f"gpumeter {command} [OPTIONS]")[2].partition(" [OPTIONS]")[0]
        assert section, command
        for word in re.findall(r"(?<=^  )--[\w.-]+|GPUMETER_\w+", gpumeter(command, "--help").stdout, re.MULTILINE):
            assert word in section, command
    assert "--interval DURATION Time between samples. The default is 5s. Also GPUMETER_INTERVAL." in page


@pytest.mark.parametrize("shell", START)
def test_tab_completes(tree, tmp_path, shell):
    need(shutil.which(shell), shell)
    (tmp_path / "web-settings.yml").touch()
    (tmp_path / ".zshrc").write_text(
        f"fpath=({tree}/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D; PS1=shell-up:"
    )
    terminal = Terminal(tmp_path, (400, 24))
    try:
        terminal.enter(START[shell].format(share=tree / "share"))
        terminal.until(lambda screen: re.search("^shell-up:$", screen, re.MULTILINE), "the prompt")
        for typed, completed in COMPLETED.items():
            terminal.type(f"gpumeter {typed}\t")
            terminal.until(lambda screen: f"shell-up:gpumeter {completed}" in screen, completed)
            terminal.press("C-u")
            terminal.until(lambda screen: "shell-up:gpumeter" not in screen, "an empty line")
    finally:
        terminal.close()
