"""Reads `--help`, as CLI11 before 2.5 lays it out."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HELP_COLUMN = 30


@dataclass
class Flag:
    names: list[str]
    value: str  # empty for a switch, and in brackets if it may be left out
    choices: list[str]
    default: str
    variable: str
    help: str

    @property
    def is_optional(self) -> bool:
        return re.fullmatch(r"\[\w+\]", self.value) is not None

    @property
    def takes_file(self) -> bool:
        return self.value in ("PATH", "FILE", "FOLDER", "[SCENARIO]")


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    groups: dict[str, list[Flag]]
    operands: list[tuple[str, str]]
    subcommands: list[str]
    notes: list[str]

    @property
    def flags(self) -> list[Flag]:
        return [flag for group in self.groups.values() for flag in group]


@dataclass
class Program:
    version: str
    top: Command
    commands: list[Command]
    tools: list[str]

    @property
    def default(self) -> Command:
        """The command that takes flags which follow no command."""
        return next(command for command in self.commands if command.name == "status")


def entries(text: str) -> list[tuple[str, str]]:
    """Each name with its help, which is beside it if the name is short and else below."""
    found = re.findall(rf"^  (\S.*)((?:\n {{{HELP_COLUMN}}}.*)*)", text, re.MULTILINE)
    width = HELP_COLUMN - 2
    return [(line, " ".join(below.split())) if below else (line[:width].strip(), line[width:]) for line, below in found]


def read_flag(entry: str, help: str) -> Flag:
    entry, _, variable = entry.partition(" (Env:")
    names, _, value = entry.removesuffix(" REQUIRED").removesuffix(" ...").partition(" ")
    # Capitals after an equals sign are part of the value's form, as in KEY=VALUE.
    default = re.search(r"=([^A-Z=\s]+)$", value)
    choices = re.search(r":\{(.*)\}", value)
    # After the value's name come its checks, as in N:INT in [1 - 9].
    value = re.sub(r":(\{|\w+ in ).*", "", value[: default.start()] if default else value)
    return Flag(
        names=names.split(","),
        value=value,
        choices=choices[1].split(",") if choices else [],
        default=default[1] if default else "",
        variable=variable.partition(")")[0],
        help=help,
    )


def read_command(name: str, text: str) -> Command:
    head, *sections = re.split(r"\n{2,}", text.strip())
    summary, usage = head.split("\nUsage: ")
    command = Command(name, summary, usage, {}, [], [], [])
    for section in sections:
        title, _, body = section.partition(":\n")
        if title == "Subcommands":
            command.subcommands = [word for word, _ in entries(body)]
        elif title == "Positionals":
            command.operands = [(words.split()[0], help) for words, help in entries(body)]
        elif body.startswith("  -"):
            command.groups[title] = [read_flag(*entry) for entry in entries(body)]
        else:
            command.notes.append(section)
    return command


def read_program(binary: Path) -> Program:
    def ask(*words: str) -> str:
        return subprocess.check_output([binary, *words], text=True)

    top = read_command("", ask("--help"))
    return Program(
        version=ask("--version").strip(),
        top=top,
        commands=[read_command(name, ask(name, "--help")) for name in top.subcommands],
        tools=ask("as", "--help").rpartition("Tools: ")[2].strip().split(", "),
    )
