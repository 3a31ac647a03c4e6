"""On a host with glibc 2.28, where there is neither the checkout nor any library of the build machine."""

import shlex
import subprocess
from pathlib import Path

import pytest

from support import Node, up
from tmux import Terminal
from tools.certificates import make_certificate
from tools.harness import Agent, wait_for


@pytest.mark.parametrize("kind", ["deb", "rpm", "tar.gz"])
def test_the_demo_works(host, tmp_path, kind):
    host.install(kind)
    with Agent(host.gpumeter("serve", "--demo", "--web.listen-address=127.0.0.1:0"), tmp_path) as agent:
        agent.until(lambda metrics: len(up(metrics)) == 8 and metrics.select("gpu_workload_info"))
        assert b"<title>" in agent.get("/").body
        assert str(host.root / "lib64/libc.so.6") in Path(f"/proc/{agent.process.pid}/maps").read_text()


@pytest.mark.parametrize("kind", ["deb", "rpm"])
def test_an_upgrade_restarts_the_service_and_a_removal_stops_it(host, kind):
    for _ in ("installation", "upgrade"):
        host.install(kind)
        assert host.systemctl_calls() == ["daemon-reload", "try-restart gpumeter.service"]
    host.remove(kind)
    assert host.systemctl_calls() == ["disable --now gpumeter.service"]
    assert list(host.root.glob("usr/**/*gpumeter*")) == []


@pytest.mark.parametrize(
    "bundle",
    ["etc/ssl/certs/ca-certificates.crt", "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "etc/ssl/ca-bundle.pem"],
    ids=["debian", "rhel", "suse"],
)
def test_it_trusts_the_hosts_authorities(host, tmp_path, bundle):
    host.install("tar.gz")
    certificate, key = make_certificate(tmp_path, "server")
    (tmp_path / "web.yml").write_text(f"tls_server_config: {{cert_file: {certificate}, key_file: {key}}}")
    with Node(tmp_path).load().start(f"--web.config.file={tmp_path}/web.yml") as agent:
        ask = host.gpumeter("status", "--timeout=60s", f"--agent=https://127.0.0.1:{agent.port}")
        refused = subprocess.run(ask, capture_output=True, text=True)
        assert refused.returncode != 0 and "certificate" in refused.stdout + refused.stderr
        host.copy(certificate, bundle)
        wait_for(lambda: "H100" in subprocess.run(ask, capture_output=True, text=True).stdout, "the agent's GPUs")


@pytest.mark.parametrize("folder", ["lib/terminfo", "usr/share/terminfo"], ids=["debian", "rhel"])
def test_top_uses_the_hosts_terminfo(host, tmp_path, folder):
    host.install("tar.gz")
    script = tmp_path / "top.sh"
    script.write_text(shlex.join(host.gpumeter("top", "--demo")))
    terminal = Terminal(tmp_path, (120, 40))
    try:
        terminal.start("sh", script)
        terminal.shows("not in this host's terminfo")
        host.copy("/lib/terminfo/x/xterm-256color", f"{folder}/x/xterm-256color")
        terminal.start("sh", script)
        terminal.shows("H100")
    finally:
        terminal.close()
