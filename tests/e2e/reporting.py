"""What the tests of `gpumeter report` share."""

import json
import shutil

from support import gpumeter, need
from tools.stores import Prometheus, VictoriaMetrics

HOUR = 3600
STORES = {"prometheus": Prometheus, "victoria-metrics": VictoriaMetrics}


def start(stack, name, folder, *flags, **options):
    need(shutil.which(name), name)
    return stack.enter_context(STORES[name](folder / name, *flags, **options))


def run(url, since, until, *flags, **options):
    return gpumeter("report", "--prometheus", url, "--since", since, "--until", until, *flags, **options)


def report(url, since, until, *flags, **options):
    done = run(url, since, until, "--json", *flags, **options)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert done.stderr == "".join(f"gpumeter: warning: {warning}\n" for warning in answer["warnings"])
    return answer


def rows(answer, *columns):
    """By the first name that each has, or else by its kind in brackets."""
    return {
        next(filter(None, (row[column] for column in columns if row["kind"] == "owner")), f"({row['kind']})"): row
        for row in answer["rows"]
    }


def seconds(answer, column, figure="held_gpu_hours"):
    return {name: row[figure] * HOUR for name, row in rows(answer, column).items() if row[figure] is not None}
