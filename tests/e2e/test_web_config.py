import base64
import contextlib
import http.client
import json
import os
import select
import shutil
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from fakes import bcrypt
from support import MIB, gpumeter, need
from tools.certificates import make_certificate, openssl
from tools.harness import BINARY, Reply, cpu_seconds, descendants, free_port, replace_file, wait_for

TLS = {"cert_file": "server.crt", "key_file": "server.key"}
CLIENT_NAMES = "DNS:scraper.example,email:ops@example.org,URI:spiffe://example/scraper,IP:192.0.2.7,IP:2001:db8::7"
# Well formed, and days of work to check.
ENDLESS_HASH = "$2b$31$" + "a" * 53


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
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


@pytest.fixture
def site(node, certificates):
    return Site(node, certificates)


def ask(connection, path="/healthz", headers={}, method="GET"):
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


def is_closed(connection):
    try:
        return bool(select.select([connection], [], [], 0)[0]) and connection.recv(1) == b""
    except ConnectionError:
        return True


def test_tls_serves_whole_bodies_on_one_connection_and_no_plain_http(site):
    site.node.load()
    site.write(TLS).start(interval="1h")
    wait_for(lambda: site.get("/metrics").body.count(b"\ngpu_up{") == 8)
    connection = site.connect()
    first = ask(connection, "/metrics")
    used = connection.sock
    head = ask(connection, "/metrics", method="HEAD")
    last = ask(connection, "/metrics", {"Accept": "application/openmetrics-text"})
    assert len(first.body) == int(head.headers["Content-Length"]) > 3 * 16384, "several TLS records"
    assert last.body.endswith(b"# EOF\n") and connection.sock is used and used.version() == "TLSv1.3"
    with pytest.raises((ConnectionError, http.client.BadStatusLine)):
        site.agent.get("/healthz")


def test_a_last_answer_ends_with_close_notify(site):
    site.write(TLS).start()
    context = site.context()
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    plain = socket.create_connection(("127.0.0.1", site.agent.port), timeout=60)
    with context.wrap_socket(plain, server_hostname="127.0.0.1", suppress_ragged_eofs=False) as connection:
        connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert connection.makefile("rb").read().startswith(b"HTTP/1.0 200")


@pytest.mark.parametrize("bom, newline", [("", "\n"), ("\ufeff", "\r\n")], ids=["clean", "bom-crlf"])
def test_inline_pem_and_files_from_any_editor(site, bom, newline):
    def block(name):
        return "|\n" + "".join(f"    {line}\n" for line in site.text(name).splitlines())

    def save(name, text):
        (site.folder / name).write_bytes((bom + text.replace("\n", newline)).encode())

    rest = f"  client_auth_type: RequireAndVerifyClientCert\nbasic_auth_users:\n  ada: {bcrypt('one')}\n"
    inline = f"  cert: {block('server.crt')}  key: {block('server.key')}  client_ca: {block('root.crt')}"
    files = f"  cert_file: server.crt\n  key_file: {site.folder}/server.key\n  client_ca_file: root.crt\n"
    for name in ("server.crt", "server.key"):
        save(name, site.text(name))
    for pem in (inline, files):
        save("web.yml", f"tls_server_config:\n{pem}{rest}")
        site.start()
        assert site.get(headers=basic("ada", "one"), identity="client").status == 200
        assert site.get(identity="client").status == 401
    save("web.yml", "# comment\n\ntls_server_config:\n  cert_fil: x\n")
    assert "web.yml:4: tls_server_config.cert_fil: " in site.refusal()


@pytest.mark.parametrize(
    "policy, admitted",
    [
        ("NoClientCert", [None, "stranger", "servers-only", "client"]),
        ("RequestClientCert", [None, "stranger", "servers-only", "client"]),
        ("RequireAnyClientCert", ["stranger", "servers-only", "client"]),
        ("VerifyClientCertIfGiven", [None, "client"]),
        ("RequireAndVerifyClientCert", ["client"]),
    ],
)
def test_client_auth_types(site, policy, admitted):
    authority = {} if policy == "NoClientCert" else {"client_ca_file": "root.crt"}
    site.write({**TLS, **authority, "client_auth_type": policy}).start()
    for version in ("TLSv1_2", "TLSv1_3"):
        identities = (None, "stranger", "servers-only", "client")
        assert [who for who in identities if site.admits(identity=who, version=version)] == admitted


def test_a_client_authority_need_not_be_a_root(site):
    site.write({**TLS, "client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": "branch.crt"}).start()
    assert (site.admits(identity="twig"), site.admits(identity="client")) == (True, False)


@pytest.mark.parametrize(
    "san, admitted",
    [
        ("scraper.example", True),
        ("ops@example.org", True),
        ("spiffe://example/scraper", True),
        ("192.0.2.7", True),
        ("2001:db8::7", True),
        ("scraper", False),
        ("client", False),  # its common name
    ],
)
def test_allowed_sans_match_exactly(site, san, admitted):
    policy = {"client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": "root.crt"}
    site.write({**TLS, **policy, "client_allowed_sans": ["other.example", san]}).start()
    assert site.admits(identity="client") == admitted
    assert not site.admits(identity="stranger") and not site.admits(identity="root")


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize(
    "settings, spoken",
    [
        ({}, ["TLSv1_2", "TLSv1_3"]),
        ({"min_version": "TLS13"}, ["TLSv1_3"]),
        ({"max_version": "TLS12"}, ["TLSv1_2"]),
        ({"min_version": "TLS10", "max_version": "TLS11"}, ["TLSv1", "TLSv1_1"]),
        ({"cipher_suites": ["TLS_AES_128_GCM_SHA256"]}, ["TLSv1_3"]),
    ],
)
def test_versions(site, settings, spoken):
    site.write({**TLS, **settings}).start()
    assert [version for version in ("TLSv1", "TLSv1_1", "TLSv1_2", "TLSv1_3") if site.admits(version=version)] == spoken


@pytest.mark.parametrize("prefer_server", [True, False])
def test_cipher_suites_and_whose_order_counts(site, prefer_server):
    suites = ["TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"]
    site.write({**TLS, "cipher_suites": suites, "prefer_server_cipher_suites": prefer_server}).start()
    aes, chacha = "ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305"
    assert site.handshake(version="TLSv1_2", ciphers=f"{aes}:{chacha}")[1] == (chacha if prefer_server else aes)
    assert not site.admits(version="TLSv1_2", ciphers="ECDHE-ECDSA-AES128-GCM-SHA256")


def test_curve_preferences(site):
    site.write({**TLS, "curve_preferences": ["CurveP521", "X25519"]}).start()

    def agrees_on(curve):  # Python cannot offer X25519 alone
        command = ["openssl", "s_client", "-connect", f"127.0.0.1:{site.agent.port}", "-groups", curve]
        return subprocess.run(command, input=b"", capture_output=True, timeout=60).returncode == 0

    assert list(filter(agrees_on, ("P-256", "P-384", "P-521", "X25519"))) == ["P-521", "X25519"]


def test_headers_are_on_every_answer(site):
    headers = {"X-Frame-Options": "deny", "X-Content-Type-Options": "nosniff", "Strict-Transport-Security": "max-age=9"}
    more = {"Content-Security-Policy": "default-src 'none';\nimg-src 'self'\n", "X-XSS-Protection": ""}
    site.write(users={"ada": bcrypt("one")}, http_server_config={"http2": True, "headers": {**headers, **more}}).start()
    for reply in (site.get(), site.get(headers=basic("ada", "one"))):
        assert {name: ",".join(reply.headers.get_all(name)) for name in headers} == headers
        assert reply.headers["Content-Security-Policy"] == "default-src 'none'; img-src 'self'"
        assert "X-XSS-Protection" not in reply.headers


def test_basic_auth_covers_every_path(site):
    site.write(users={"ada": bcrypt("one")}).start()
    wait_for(lambda: site.get("/readyz", basic("ada", "one")).status == 200)
    for path in ("/", "/metrics", "/api/v1/snapshot", "/healthz", "/readyz", "/nothing"):
        refused = site.get(path)
        assert refused.status == 401 and refused.headers["WWW-Authenticate"].startswith("Basic realm=")
        assert site.get(path, basic("ada", "one")).status == (404 if path == "/nothing" else 200)


def test_only_a_users_own_password_is_taken(site):
    passwords = {"a": "one", "bo": "with:colon", "cyd": "pässword", "empty": "", "long": "x" * 72}
    kinds = ["2a", "2b", "2y", "2y", "2y"]
    users = {user: bcrypt(password, kind=kind) for (user, password), kind in zip(passwords.items(), kinds)}
    # The example in exporter-toolkit's source, so that not every hash comes from the library under test.
    passwords["go"], users["go"] = "fakepassword", "$2y$10$QOauhQNbBCuQDKes6eFzPeMqBSjb7Mr5DUmpZ/VcEd00UAV/LDeSi"
    site.write(users=users).start()
    wrong = [("a", ""), ("a", "on"), ("a", "one\0more"), ("A", "one"), ("bo", "one"), ("a", "x" * 9000)]
    for _ in ("unverified", "verified"):
        assert {site.status(*pair) for pair in wrong + [("nobody", word) for word in passwords.values()]} == {401}
        assert {site.status(*pair) for pair in passwords.items()} == {200}
    assert site.status("long", "x" * 600) == 200, "bcrypt reads 72 bytes"
    token = basic("a", "one")["Authorization"].split()[1]
    assert site.get(headers={"Authorization": f"bAsIc {token}"}).status == 200
    for junk in ("Basic", "Basic =", "Basic ====", "Basic \xff\xfe!!", "Basic ZW1wdHk=", f"Bearer {token}"):
        assert site.get(headers={"Authorization": junk}).status == 401


def test_every_refusal_costs_the_same_and_a_verified_password_next_to_nothing(site):
    site.write(users={"cheap": bcrypt("one", 4), "costly": bcrypt("two", 12)}).start(interval="1h")
    wait_for(lambda: site.get("/readyz", basic("costly", "two")).status == 200)

    def work(user, password):
        before = cpu_seconds([site.agent.process.pid])
        site.status(user, password)
        return cpu_seconds([site.agent.process.pid]) - before

    refusals = [work(user, "wrong") for user in ("cheap", "costly", "nobody")]
    assert max(refusals) < 4 * min(refusals), "the two costs are 256 times apart"
    assert work("costly", "two") < min(refusals) / 4


@pytest.mark.sanitized
def test_wrong_passwords_hold_up_neither_a_known_scraper_nor_the_exit(site):
    site.write(TLS, {"ada": bcrypt("one"), "slow": ENDLESS_HASH}).start()
    assert site.status("ada", "one") == 200
    with ThreadPoolExecutor(40) as pool:
        try:
            guesses = [pool.submit(site.get, headers=basic("slow", number)) for number in range(40)]
            wait_for(lambda: sum(guess.done() for guess in guesses) >= 8, "32 to wait and the rest to be turned away")
            assert site.status("ada", "one") == 200
            turned_away = [guess.result() for guess in guesses if guess.done()]
            assert [(reply.status, reply.headers["Retry-After"]) for reply in turned_away] == [(429, "1")] * 8
        finally:
            status = site.agent.stop()
    assert status == 0


@pytest.mark.sanitized
def test_users_change_while_passwords_are_checked(site):
    kept = bcrypt("kept", 6)
    site.write(TLS, {"ada": bcrypt("old"), "bo": bcrypt("gone"), "cyd": kept}).start()
    assert (site.status("ada", "old"), site.status("bo", "gone")) == (200, 200)
    connection = site.connect()
    site.write(TLS, {"ada": bcrypt("new"), "cyd": kept})

    def try_until_changed(_):
        def changed():
            assert (site.status("cyd", "kept"), site.status("cyd", "wrong")) == (200, 401)
            return site.status("ada", "new") == 200

        wait_for(changed)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(try_until_changed, range(6)))
    assert [ask(connection, headers=basic(*pair)).status for pair in (("ada", "old"), ("bo", "gone"))] == [401, 401]


def test_a_request_on_an_open_connection_notices_a_change(site):
    connection = site.write().start().connect()
    assert ask(connection).status == 200
    site.write(users={"ada": bcrypt("one")})
    wait_for(lambda: ask(connection).status == 401)


def test_a_certificate_is_replaced_once_its_key_is(site):
    site.write(TLS).start()
    earlier = site.connect()
    earlier.connect()
    replace_file(site.folder / "server.crt", site.text("renewed.crt"))
    site.await_warning("key_file: is not the key of the certificate")
    assert site.handshake()[0] == "server"
    replace_file(site.folder / "server.key", site.text("renewed.key"))
    wait_for(lambda: site.handshake()[0] == "renewed")
    assert ask(earlier).status == 200


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda site: replace_file(site.file, "basic_auth_users: ["), "not valid YAML"),
        (lambda site: site.file.unlink(), "No such file"),
        (lambda site: site.write(None, {"ada": bcrypt("one")}), "turning TLS on or off takes a restart"),
        (lambda site: site.write(TLS), "removing the last user takes a restart"),
    ],
    ids=["junk", "missing", "no-tls", "no-users"],
)
def test_a_bad_change_leaves_the_old_configuration_with_one_warning(site, change, words):
    site.write(TLS, {"ada": bcrypt("one")}).start()
    change(site)
    site.await_warning(words)
    for _ in range(2):
        time.sleep(1.1)  # until it looks again
        assert (site.get().status, site.status("ada", "one")) == (401, 200)
    assert site.agent.log.count("stays in force") == 1
    site.write(TLS, {"ada": bcrypt("two")})
    wait_for(lambda: site.status("ada", "two") == 200)


def tls_with(*lines, cert="server.crt", key="server.key"):
    return "\n  ".join(["tls_server_config:", f"cert_file: {cert}", f"key_file: {key}", *lines])


def header(line):
    return f"http_server_config:\n  headers:\n    {line}"


BAD_FILES = [
    ("tls_config: {}", ":1: tls_config: is not a known"),
    ("\nrate_limit: {interval: 1s, burst: 5}", ":2: rate_limit: is not supported"),
    ("SECRET", ":1: must hold"),
    (",", ": must be one YAML document"),
    ("---\n---\nbasic_auth_users: {}", ": must be one YAML document"),
    ('\nbasic_auth_users: "\\SECRET"', ":2: not valid YAML"),
    ("[" * 100000, ":1: nested too deeply"),
    ("#" * (MIB + 1), ": over the limit of 1024 KiB"),
    ("basic_auth_users:\nbasic_auth_users:", ":2: basic_auth_users: is given twice"),
    ("basic_auth_users: [SECRET]", ":1: basic_auth_users: must hold"),
    ("basic_auth_users:\n  ada: SECRET", ":2: basic_auth_users.ada: is not a bcrypt hash"),
    ("basic_auth_users:\n  ada:", ":2: basic_auth_users.ada: is not a bcrypt hash"),
    ("basic_auth_users:\n  ada: $2y$03$" + "a" * 53, ":2: basic_auth_users.ada: is not a bcrypt hash"),
    ("basic_auth_users: {ada:SECRET}", ":1: basic_auth_users.(not shown): "),
    ("tls_server_config:\n  min_version: TLS13", ":1: tls_server_config: needs cert_file"),
    ("tls_server_config:\n  cert_file: server.crt", ":1: tls_server_config: needs key_file"),
    (tls_with(key="SECRET"), ":3: tls_server_config.key_file: cannot read the file: No such file"),
    (tls_with(key="/dev/zero"), ":3: tls_server_config.key_file: cannot read the file: File too large"),
    (tls_with(key="client.key"), ":3: tls_server_config.key_file: is not the key"),
    (tls_with(key="encrypted.key"), ":3: tls_server_config.key_file: has no unencrypted"),
    (tls_with(cert="server.key"), ":2: tls_server_config.cert_file: has no PEM certificate"),
    (tls_with(cert="cut.crt", key="renewed.key"), ":2: tls_server_config.cert_file: has a damaged"),
    (tls_with("key: SECRET"), ":4: tls_server_config.key: cannot be given both"),
    (tls_with("client_auth:"), ":4: tls_server_config.client_auth: is not a known"),
    (tls_with("client_auth_type: SECRET"), ":4: tls_server_config.client_auth_type: must be one of NoClientCert, "),
    (tls_with("client_ca_file: root.crt"), ":4: tls_server_config.client_ca_file: needs a client_auth_type"),
    (tls_with("client_auth_type: RequireAndVerifyClientCert"), ":1: tls_server_config: this client_auth_type needs"),
    (tls_with("client_auth_type: RequestClientCert", "client_ca: SECRET"), ":5: tls_server_config.client_ca: has no"),
    (tls_with("client_allowed_sans: [a]"), ":1: tls_server_config: client_allowed_sans needs"),
    (tls_with("client_allowed_sans: []"), ":4: tls_server_config.client_allowed_sans: is empty"),
    (tls_with("client_allowed_sans: a"), ":4: tls_server_config.client_allowed_sans: must be a list"),
    (tls_with("min_version: 1.2"), ":4: tls_server_config.min_version: must be one of TLS10, "),
    (tls_with("max_version: TLS11"), ":1: tls_server_config: min_version is above max_version"),
    (tls_with("cipher_suites:", "- TLS_RSA_WITH_RC4_128_SHA"), ":5: tls_server_config.cipher_suites: must be one of"),
    (tls_with("cipher_suites: [TLS_AES_128_GCM_SHA256]", "max_version: TLS12"), ":1: tls_server_config: cipher_suites"),
    (tls_with("curve_preferences: [P-256]"), ":4: tls_server_config.curve_preferences: must be one of"),
    ("http_server_config:\n  http2: maybe", ":2: http_server_config.http2: must be true or false"),
    (header("Server: x"), ":3: http_server_config.headers.Server: is not a header"),
    (header("X-Frame-Options: allow"), ":3: http_server_config.headers.X-Frame-Options: must be deny"),
    (header('X-XSS-Protection: "0\\r\\nA: b"'), ":3: http_server_config.headers.X-XSS-Protection: has a control"),
    (header("X-XSS-Protection: " + "0" * 4097), ":3: http_server_config.headers.X-XSS-Protection: is over 4 KiB"),
]


@pytest.mark.parametrize("text, words", BAD_FILES, ids=[words for _, words in BAD_FILES])
def test_a_bad_file_stops_the_start_with_its_place_and_no_secret(site, text, words):
    site.file.write_text(text)
    line = site.refusal()
    assert f"{site.file}{words}" in line and "SECRET" not in line.replace(str(site.file), "")


@pytest.mark.parametrize("text", ["", "tls_server_config: {}\nbasic_auth_users:\n", "#" * MIB], ids=len)
def test_a_file_that_asks_for_nothing_is_plain_http(site, text):
    site.file.write_text(text)
    assert site.start().agent.get("/healthz").status == 200


def test_a_handshake_that_trickles_or_never_starts_is_closed(site):
    site.write(TLS).start()
    finished = site.connect()
    assert ask(finished).status == 200
    silent, trickling = (socket.create_connection(("127.0.0.1", site.agent.port)) for _ in range(2))
    trickling.sendall(b"\x16\x03\x01\x3f\xff")  # the head of a handshake record of 16 KiB

    def both_closed():
        with contextlib.suppress(ConnectionError):
            trickling.send(b"\x01")
        return is_closed(silent) and is_closed(trickling)

    wait_for(both_closed, "the handshakes to time out", 120)
    assert ask(finished).status == 200


def test_unfinished_handshakes_count_against_the_connection_limit(site):
    site.write(TLS).start(prefix=["prlimit", "--nofile=200"])
    waiting = [socket.create_connection(("127.0.0.1", site.agent.port)) for _ in range(130)]
    assert site.admits()
    # Of 131, half of 200 may stay. Those that made room were closed before the scraper was answered.
    assert all(is_closed(connection) for connection in waiting[:31])
    for connection in waiting:
        connection.close()


def test_the_views_reach_an_agent_with_a_certificate_and_a_password(site, machine):
    tls = {**TLS, "client_ca_file": "root.crt", "client_auth_type": "RequireAndVerifyClientCert"}
    site.write(tls, {"ann": bcrypt("pass word")}).start(interval=5)
    (site.folder / "password").write_bytes(b"\xef\xbb\xbfpass word\r\n")
    trust, user = ["--agent.ca-file=root.crt"], ["--agent.user=ann"]
    identity = ["--agent.cert-file=client.crt", "--agent.key-file=client.key"]

    def said(*flags, scheme="", password=""):
        agent = f"--agent={scheme}127.0.0.1:{site.agent.port}"
        environment = {"GPUMETER_AGENT_PASSWORD": password, "COLUMNS": ""}
        result = machine.run("status", "--timeout=60", agent, *flags, cwd=site.folder, environment=environment)
        return result.stdout + result.stderr

    wait_for(lambda: "H100" in said(*trust, *identity, *user, "--agent.password-file=password"))
    assert "H100" in said(*trust, *identity, *user, password="pass word")
    assert "refuses the password" in said(*trust, *identity, *user, password="wrong")
    assert "--agent.user" in said(*trust, *identity)
    assert "unreachable" in said(*trust, *user, password="pass word")
    assert "not trusted" in said(scheme="https://")
    assert "hunter2" not in said(scheme="https://ann:hunter2@")
    (local,) = (site.node.folder / "run").glob("*.sock")
    assert local.stat().st_mode & 0o007 == 0


def test_prometheus_scrapes_with_a_certificate_and_a_password(site):
    need(shutil.which("prometheus"), "prometheus")
    policy = {"client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": "root.crt"}
    site.write({**TLS, **policy}, {"prometheus": bcrypt("one")}).start()
    job = {
        "job_name": "gpumeter",
        "scrape_interval": "2s",
        "scheme": "https",
        "tls_config": {"ca_file": "root.crt", "cert_file": "client.crt", "key_file": "client.key"},
        "basic_auth": {"username": "prometheus", "password": "one"},
        "static_configs": [{"targets": [f"127.0.0.1:{site.agent.port}"]}],
    }
    (site.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    port = free_port()
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address=127.0.0.1:{port}"]

    def gpu_up():
        with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as api:
            reply = ask(api, "/api/v1/query?query=gpu_up==1")
            return reply.status == 200 and json.loads(reply.body)["data"]["result"]

    with subprocess.Popen(["prometheus", *flags], cwd=site.folder, stderr=subprocess.DEVNULL) as prometheus:
        try:
            assert len(wait_for(gpu_up, "Prometheus to scrape", 120)) == 1
        finally:
            prometheus.kill()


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
