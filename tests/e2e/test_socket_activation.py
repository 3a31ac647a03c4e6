import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from secured import TLS, ask
from tools.harness import BINARY, descendants, wait_for

# Does as systemd does: the sockets from descriptor 3 on, their count, and the pid that they are for.
ACTIVATE = """
import fcntl, json, os, sys
copies = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 100) for fd in json.loads(sys.argv[1])]
os.closerange(3, 100)
for place, fd in enumerate(copies, 3):
    os.dup2(fd, place)
os.execve(sys.argv[2], sys.argv[2:], {"LISTEN_PID": str(os.getpid()), "LISTEN_FDS": str(len(copies)), **os.environ})
"""


@contextlib.contextmanager
def activated(node, sockets, *flags, **environment):
    fds = [one.fileno() for one in sockets]
    serve = [BINARY, "serve", f"--demo={node.file}", f"--path.runtime={node.folder}/run", "--web.systemd-socket"]
    with subprocess.Popen(
        [sys.executable, "-c", ACTIVATE, json.dumps(fds), *serve, *flags],
        pass_fds=fds,
        env={**os.environ, **node.environment, **environment},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_socket_activation_serves_every_socket_and_keeps_them_from_the_probe(site):
    site.write(TLS)
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = [first.getsockname()[1], second.getsockname()[1]]
        clients = [http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=site.context()) for port in ports]
        with activated(site.node, [first, second], f"--web.config.file={site.file}") as process:
            for client in clients:
                wait_for(lambda: ask(client, "/readyz").status == 200)
            children = descendants(process.pid)[1:]
            held = {
                os.path.realpath(fd).rpartition("/")[2] for pid in children for fd in Path(f"/proc/{pid}/fd").iterdir()
            }
            assert children and not held & {f"socket:[{os.fstat(one.fileno()).st_ino}]" for one in (first, second)}
            process.terminate()
            log = process.stderr.read()
    assert log.count("serving ") == 2 and all(f"serving https://127.0.0.1:{port}/" in log for port in ports)


@pytest.mark.parametrize(
    "make, environment, words",
    [
        (lambda: [], {}, "systemd passed no socket"),
        (lambda: [socket.create_server(("127.0.0.1", 0))], {"LISTEN_PID": "1"}, "for another process"),
        (lambda: [socket.create_server(("127.0.0.1", 0))], {"LISTEN_FDS": "2"}, "descriptor 4 from systemd is not"),
        (lambda: [socket.socket()], {}, "descriptor 3 from systemd is not a listening TCP socket"),
        (lambda: [socket.create_server("", family=socket.AF_UNIX)], {}, "is not a listening TCP socket"),
    ],
    ids=["none", "other-pid", "too-few", "not-listening", "unix"],
)
def test_socket_activation_without_a_fit_socket_stops_the_start(node, make, environment, words):
    with activated(node.load(), make(), **environment) as process:
        assert process.wait(60) == 1
        (line,) = process.stderr.read().splitlines()
    assert words in line
