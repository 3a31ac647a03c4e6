"""An agent behind TLS or passwords, and its clients."""

import base64
import contextlib
import http.client
import os
import shutil
import ssl

import yaml

from support import gpumeter
from tools.certificates import make_certificate, openssl
from tools.harness import Reply, replace_file, wait_for

TLS = {"cert_file": "server.crt", "key_file": "server.key"}
CLIENT_NAMES = "DNS:scraper.example,email:ops@example.org,URI:spiffe://example/scraper,IP:192.0.2.7,IP:2001:db8::7"


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def make_certificates(folder):
    make_certificate(folder, "root", names=None)
    make_certificate(folder, "branch", names=None, issuer="root")
    make_certificate(folder, "server", issuer="root")
    make_certificate(folder, "renewed", issuer="branch", key="rsa:2048")
    make_certificate(folder, "client", CLIENT_NAMES, issuer="root", usage="clientAuth")
    make_certificate(folder, "twig", names=None, issuer="branch")
    make_certificate(folder, "servers-only", names=None, issuer="root", usage="serverAuth")
    make_certificate(folder, "stranger", CLIENT_NAMES)
    with (folder / "renewed.crt").open("a") as chain:
        chain.write((folder / "branch.crt").read_text())
    (folder / "cut.crt").write_text((folder / "renewed.crt").read_text()[:-200])
    openssl(folder, "pkey -in server.key -aes128 -passout pass:phrase -out encrypted.key")
    return folder


class Site:
    """An agent with a web configuration, which is beside the certificates and not in the working directory."""

    def __init__(self, node, certificates):
        self.node = node.load(gpus=[{"card": "h100"}])
        self.folder = shutil.copytree(certificates, node.folder / "web")
        self.file = self.folder / "web.yml"

    def text(self, name):
        return (self.folder / name).read_text()

    def write(self, tls=None, users=None, **sections):
        replace_file(self.file, yaml.safe_dump({"tls_server_config": tls, "basic_auth_users": users, **sections}))
        return self

    def start(self, **options):
        self.agent = self.node.start(f"--web.config.file={self.file}", **options)
        self.tls = "serving https://" in self.agent.log
        return self

    def refusal(self):
        """All that is said by an agent that does not start."""
        flags = [f"--demo={self.node.file}", "--web.listen-address=127.0.0.1:0", f"--web.config.file={self.file}"]
        result = gpumeter("serve", *flags, env={**os.environ, **self.node.environment})
        assert result.returncode == 1
        (line,) = (result.stdout + result.stderr).splitlines()
        return line

    def context(self, identity=None, version=None, ciphers=None):
        context = ssl.create_default_context(cafile=self.folder / "root.crt")
        if identity:
            context.load_cert_chain(self.folder / f"{identity}.crt", self.folder / f"{identity}.key")
        if version:
            context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
        context.set_ciphers(ciphers or "ALL:@SECLEVEL=0")
        return context

    def connect(self, **client):
        if not self.tls:
            return http.client.HTTPConnection("127.0.0.1", self.agent.port, timeout=60)
        return http.client.HTTPSConnection("127.0.0.1", self.agent.port, timeout=60, context=self.context(**client))

    def get(self, path="/healthz", headers={}, **client):
        with contextlib.closing(self.connect(**client)) as connection:
            return ask(connection, path, headers)

    def status(self, user, password):
        return self.get(headers=basic(user, password)).status

    def admits(self, **client):
        with contextlib.closing(self.connect(**client)) as connection:
            try:
                return ask(connection).status == 200
            except (ssl.SSLError, ConnectionError):
                return False

    def handshake(self, **client):
        """The name in the server's certificate, and the cipher."""
        with contextlib.closing(self.connect(**client)) as connection:
            connection.connect()
            return connection.sock.getpeercert()["subject"][0][0][1], connection.sock.cipher()[0]

    def await_warning(self, words):
        wait_for(lambda: self.get() and words in self.agent.log, words)


def ask(connection, path="/healthz", headers={}, method="GET"):
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())
