"""Completion of commands, flags, their choices and the tools of `as`, for three shells."""

from __future__ import annotations

import re
from shlex import quote
from typing import Iterator

from tools.manual.usage import Command, Flag, Program

BASH = """\
_gpumeter() {{
  local word=$2 flag=$3 command=${{COMP_WORDS[1]}} words
  # Bash makes three words of --flag=value.
  [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ ${{COMP_WORDS[COMP_CWORD]}} == = ]] && word=
  [[ $command == -* ]] && command={default}
  case $command:$flag in
{values}
    *)
      case $command:$word in
{flags}
      esac
      ;;
  esac
  ((COMP_CWORD > 1)) || words+={first}
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _gpumeter gpumeter
"""

ZSH = """\
#compdef gpumeter
local command=$words[2]
if [[ $command == -* ]]; then
  command={default}
elif (( CURRENT == 2 )); then
  local -a commands=({commands})
  _describe command commands
  return
else
  shift words
  (( CURRENT-- ))
fi
case $command in
{cases}
esac
"""


def names(flags: list[Flag]) -> list[str]:
    return [name for flag in flags for name in flag.names]


def bash(program: Program) -> str:
    values = [f"    as:as) words={quote(' '.join(program.tools))} ;;"]
    flags = []
    for command in program.commands:
        for flag in command.flags:
            if flag.value and not flag.is_optional:
                values.append(f"    {command.name}:{flag.names[-1]}) words={quote(' '.join(flag.choices))} ;;")
        flags.append(f"        {command.name}:-*) words={quote(' '.join(names(command.flags)))} ;;")
    return BASH.format(
        default=program.default.name,
        values="\n".join(values),
        flags="\n".join(flags),
        first=quote(" ".join(["", *program.top.subcommands, "--version"])),
    )


def zsh_specs(program: Program, command: Command) -> Iterator[str]:
    for flag in command.flags:
        help = re.sub(r"[\\\[\]:]", r"\\\g<0>", flag.help)
        action = f"({' '.join(flag.choices)})" if flag.choices else "_files" if flag.takes_file else " "
        value = flag.value.replace(":", r"\:")
        joint, argument = ("=-", f"::{value}:{action}") if flag.is_optional else ("=", f":{value}:{action}")
        for name in flag.names:
            yield f"*{name}{joint}[{help}]{argument}" if flag.value else f"{name}[{help}]"
    if command.name == "as":
        yield f"1:tool:({' '.join(program.tools)})"
    if command.operands or command.name == "as":
        yield "*:argument:_files"


def zsh(program: Program) -> str:
    return ZSH.format(
        default=program.default.name,
        commands=" ".join(quote(f"{command.name}:{command.summary}") for command in program.commands),
        cases="\n".join(
            f"  {command.name}) _arguments -S " + " \\\n    ".join(map(quote, zsh_specs(program, command))) + " ;;"
            for command in program.commands
        ),
    )


def fish_rules(program: Program) -> Iterator[list[str]]:
    for command in program.commands:
        yield ["-n", "__fish_use_subcommand", "-f", "-a", command.name, "-d", command.summary]
        chosen = f"__fish_seen_subcommand_from {command.name}"
        if command is program.default:
            chosen += "; or __fish_use_subcommand"
        for flag in command.flags:
            rule = ["-n", chosen, "-d", flag.help]
            for name in flag.names:
                rule += ["-l" if name.startswith("--") else "-s", name.lstrip("-")]
            if flag.value and not flag.is_optional:
                rule += ["-r", "-F"] if flag.takes_file else ["-x", "-a", " ".join(flag.choices)]
            yield rule
    yield ["-n", "__fish_prev_arg_in as", "-f", "-a", " ".join(program.tools)]


def fish(program: Program) -> str:
    return "".join(f"complete -c gpumeter {' '.join(map(quote, rule))}\n" for rule in fish_rules(program))
