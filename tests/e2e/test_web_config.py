import contextlib
import http.client
import json
import select
import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fakes import bcrypt
from secured import TLS, ask, basic
from support import MIB, need
from tools.harness import cpu_seconds, free_port, replace_file, wait_for

# Well formed, and days of work to check.
ENDLESS_HASH = "$2b$31$" + "a" * 53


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
