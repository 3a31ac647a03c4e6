"""gpumeter(1), in roff."""

from __future__ import annotations

from datetime import date
from typing import Iterator

from tools.manual.usage import Command, Flag, Program

FILES = {
    "/etc/default/gpumeter": "Variables for gpumeter.service, one on each line.",
    "/run/gpumeter": "The agents' sockets, and state that lasts until the next boot.",
    "/usr/lib/gpumeter/links": "A link for each tool that gpumeter stands in for.",
    "/usr/lib/gpumeter/sim": "The simulated driver that --demo loads.",
    "/usr/share/gpumeter/counters": "Copies of the built-in counters files.",
}


def escaped(text: str) -> str:
    for character, escape in (("\\", r"\e"), ("-", r"\-"), ("`", r"\(ga"), ("'", r"\(aq")):
        text = text.replace(character, escape)
    return "\n".join(rf"\&{line}" if line.startswith(".") else line for line in text.split("\n"))


def bold(text: str) -> str:
    return rf"\fB{escaped(text)}\fR"


def flag_item(flag: Flag) -> Iterator[str]:
    yield ".TP"
    yield ", ".join(map(bold, flag.names)) + (rf" \fI{escaped(flag.value)}\fR" if flag.value else "")
    yield escaped(flag.help.rstrip(".") + ".")
    if flag.choices:
        yield f"The choices are {', '.join(map(bold, flag.choices))}."
    if flag.default:
        yield f"The default is {bold(flag.default)}."
    if flag.variable:
        yield f"Also {bold(flag.variable)}."


def notes(command: Command) -> Iterator[str]:
    for note in command.notes:
        yield from [".PP", ".nf", escaped(note), ".fi"] if "\n  " in note else [".PP", escaped(note)]


def section(command: Command) -> Iterator[str]:
    yield from [f".SS {escaped(command.usage)}", escaped(command.summary + ".")]
    for name, help in command.operands:
        yield from [".TP", rf"\fI{name}\fR", escaped(help + ".")]
    for title, flags in command.groups.items():
        if title != "Options":
            yield from [".PP", escaped(title + ":")]
        for flag in flags:
            if "--help" not in flag.names:
                yield from flag_item(flag)
    yield from notes(command)


def page(program: Program) -> str:
    lines = [f'.TH GPUMETER 1 {date.today()} "{program.version}"', ".ad l", ".nh"]
    lines += [".SH NAME", r"gpumeter \- say what every NVIDIA GPU is doing, and for whom"]
    lines += [".SH SYNOPSIS", r"\fBgpumeter\fR [\fICOMMAND\fR] [\fIFLAGS\fR]"]
    lines += [".SH DESCRIPTION", escaped(program.top.summary), "A flag beats the variable that is named with it."]
    lines += notes(program.top)
    lines += [".SH OPTIONS", *(line for flag in program.top.flags for line in flag_item(flag))]
    lines += [".SH COMMANDS", *(line for command in program.commands for line in section(command))]
    lines += [".SH FILES", *(line for path, use in FILES.items() for line in (".TP", bold(path), escaped(use)))]
    return "\n".join(lines) + "\n"
