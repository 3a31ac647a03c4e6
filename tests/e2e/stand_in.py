"""What the tests of the replaced tools share."""

import os
import subprocess

from support import NodeAgent
from tools.harness import BINARY

KUBELET = "kubelet.sock"


def environment_for(node, more=()):
    """gpumeter's own variables keep a tool's defaults off this machine's ports and files."""
    return {
        **node.environment,
        "GPUMETER_DEMO": str(node.file),
        "GPUMETER_WEB_LISTEN_ADDRESS": "127.0.0.1:0",
        "GPUMETER_INTERVAL": "0.5",
        "GPUMETER_PATH_RUNTIME": f"{node.folder}/run",
        **dict(more),
    }


def start_as(node, tool, *flags, environment=(), command=None):
    agent = NodeAgent(node, [*(command or [BINARY, "as", tool]), *flags], environment_for(node, environment))
    node.agents.append(agent)
    return agent


def refusal(node, tool, *flags, environment=()):
    """The one line with which the tool fails to start."""
    done = subprocess.run(
        [BINARY, "as", tool, *map(str, flags)],
        env={**os.environ, **environment_for(node, environment)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def counters(node, *fields, name="counters.csv"):
    """A counters file. A field is a gauge unless it says otherwise."""
    path = node.folder / name
    draft = path.with_suffix(".draft")
    draft.write_text("".join(f"{field if ',' in field else field + ', gauge'}, help\n" for field in fields))
    draft.replace(path)
    return path


def dcgm(node, *fields, flags=(), **options):
    return start_as(node, "dcgm-exporter", "-f", counters(node, *fields), *flags, **options)


def table(metrics, family, *labels):
    """The family's values, by these labels. No two of its series may be alike in them."""
    found = metrics.select(family)
    keys = [tuple(series.labels.get(label) for label in labels) for series in found]
    assert len(set(keys)) == len(keys), keys
    return {key if len(key) > 1 else key[0]: series.value for key, series in zip(keys, found)}


def await_table(agent, expected, family, *labels):
    """Waits for `table` to be as expected, and otherwise shows how it differs."""
    try:
        return agent.until(lambda metrics: table(metrics, family, *labels) == expected)
    except TimeoutError:
        assert table(agent.metrics(), family, *labels) == expected, agent.log
        raise
