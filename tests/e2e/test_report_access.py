"""How `gpumeter report` gets into a store, and what it does when that goes wrong."""

import contextlib
import http.server
import json
import os
import pty
import shutil
import subprocess
import time

import pytest

import fakes
from reporting import HOUR, report, run, seconds, start
from support import gpumeter, need
from tools.certificates import make_certificate
from tools.backfill import Gpu, Scrape, Use, backfill
from tools.harness import BINARY, free_port, wait_for

SINCE = int(time.time()) - 8 * HOUR
UNTIL = SINCE + 6 * HOUR
SPAN = SINCE - HOUR, UNTIL + HOUR
GPUS = [Gpu("GPU-1", [Use({"kind": "user", "user": "ann"}, *SPAN, busy=1)], [Scrape({"instance": "node1"}, *SPAN)])]


def assert_right(url, *flags, **options):
    answer = report(url, SINCE, UNTIL, "--by=user", *flags, **options)
    assert seconds(answer, "user") == pytest.approx({"ann": 6 * HOUR})
    return answer


def complaint(url, *flags, status=1):
    done = run(url, SINCE, UNTIL, *flags)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    return done.stderr


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        # It then never compacts, so its folder can be copied.
        started = start(stack, "prometheus", tmp_path_factory.mktemp("store"), "--storage.tsdb.min-block-duration=1d")
        backfill([started], GPUS, *SPAN)
        yield started


@contextlib.contextmanager
def running(command, log, ready):
    need(shutil.which(command[0]), command[0])
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            wait_for(lambda: ready in log.read_text(), command[0], 120)
            yield
        finally:
            process.kill()


def test_tls_a_client_certificate_and_a_password_at_a_real_prometheus(store, tmp_path):
    (certificate, key), (own, own_key) = (make_certificate(tmp_path, name) for name in ("server", "client"))
    tls = {"cert_file": certificate, "key_file": key, "client_ca_file": own}
    web = {
        "tls_server_config": {**tls, "client_auth_type": "RequireAndVerifyClientCert"},
        "basic_auth_users": {"ann": fakes.bcrypt("pass word")},
    }
    (tmp_path / "web.yml").write_text(json.dumps(web, default=str))
    (tmp_path / "password").write_bytes(b"\xef\xbb\xbfpass word\r\n")
    (tmp_path / "wrong").write_text("password\n")
    shutil.copytree(store.folder / "data", tmp_path / "data")
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", f"--config.file={store.folder}/scrapes.yml", f"--storage.tsdb.path={tmp_path}/data"]
    command += [f"--web.listen-address={address}", f"--web.config.file={tmp_path}/web.yml", "--web.route-prefix=/p"]
    url = f"https://{address}/p/"
    trust = [f"--prometheus.ca-file={certificate}"]
    identity = [*trust, f"--prometheus.cert-file={own}", f"--prometheus.key-file={own_key}", "--prometheus.user=ann"]
    with running(command, tmp_path / "log", "Server is ready"):
        assert_right(url, *identity, f"--prometheus.password-file={tmp_path}/password")
        assert_right(url, *identity, env={**os.environ, "GPUMETER_PROMETHEUS_PASSWORD": "pass word"})
        assert "refuses access (HTTP 401)" in complaint(url, *identity, f"--prometheus.password-file={tmp_path}/wrong")
        assert "its certificate is not trusted" in complaint(url)
        assert address in complaint(url, *trust)


def test_a_bearer_token_at_a_real_proxy(store, tmp_path):
    (tmp_path / "auth.yml").write_text(json.dumps({"users": [{"bearer_token": "s3cret", "url_prefix": store.url}]}))
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret \r\n")
    address = f"127.0.0.1:{free_port()}"
    command = ["vmauth", f"-auth.config={tmp_path}/auth.yml", f"-httpListenAddr={address}"]
    with running(command, tmp_path / "log", "starting http server"):
        wait_for(lambda: "refuses access" in complaint(f"http://{address}"), "the proxy to listen")
        assert_right(f"http://{address}", f"--prometheus.token-file={tmp_path}/token")
        assert_right(f"http://{address}", env={**os.environ, "GPUMETER_PROMETHEUS_TOKEN": "s3cret"})


class Meddler(fakes.Fake):
    """Stands before a store. `meddle` takes the number of the request and its answer, and gives a status and a body."""

    def __init__(self, store, meddle):
        self.store, self.meddle = store, meddle
        handler = type("Handler", (fakes.Handler,), {"do_POST": fakes.Handler.do_GET})
        self.serve(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}"

    def answer(self, request):
        self.requests.append(request.rfile.read(int(request.headers["Content-Length"])))
        status, body = self.meddle(len(self.requests), json.loads(self.store.request(request.path, self.requests[-1])))
        request.reply(status, body)


TIMEOUT = {"status": "error", "errorType": "timeout", "error": "query timed out in expression evaluation"}


@pytest.mark.parametrize("status, body", [(429, "slow down"), (503, "Service Unavailable"), (503, TIMEOUT), (504, "")])
def test_a_query_that_is_put_off_or_times_out_is_asked_again(store, status, body):
    with Meddler(store, lambda number, answer: (status, body) if number == 2 else (200, answer)) as meddler:
        assert assert_right(meddler.url)["warnings"] == []


@pytest.mark.parametrize(
    "more, words", [({"warnings": ["store 3 is down"]}, "store 3 is down"), ({"isPartial": True}, "did not answer")]
)
def test_a_partial_answer_is_passed_on_once(store, more, words):
    with Meddler(store, lambda _, answer: (200, {**answer, **more})) as meddler:
        (warning,) = assert_right(meddler.url)["warnings"]
        assert words in warning


@pytest.mark.parametrize(
    "status, body, words",
    [
        (422, {**TIMEOUT, "error": "x" * 5000 + " too \x1b many"}, "too ? many"),
        (200, "<html>Sign in</html>", "no Prometheus API (HTTP 200)"),
        (200, {"status": "success", "data": {"result": [{"metric": 1}]}}, "no Prometheus API"),
        (200, "[" * 100_000, "no Prometheus API"),
        (302, "", "no Prometheus API (HTTP 302)"),
        (500, "it broke", "HTTP 500: it broke"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("first", [1, 3])
def test_a_store_that_keeps_failing_gives_no_report_and_few_queries(store, status, body, words, first):
    with Meddler(store, lambda number, answer: (status, body) if number >= first else (200, answer)) as meddler:
        assert words in complaint(meddler.url)
        assert len(meddler.requests) < 10


def test_a_store_that_hangs_is_given_up(store):
    with Meddler(store, lambda *_: (meddler.stopping.wait(), (200, ""))[1]) as meddler:
        assert "timed out" in complaint(meddler.url, "--timeout=0.3s")


def test_a_wrong_path_and_a_full_disk_are_errors(store):
    assert "give the URL that comes before /api/v1" in complaint(store.url + "/graph")
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "report", "--prometheus", store.url], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"cannot write the report" in done.stderr) == (1, True)


def test_progress_shows_on_a_terminal_and_stays_out_of_the_report(store):
    terminal, other_end = pty.openpty()
    command = [BINARY, "report", "--prometheus", store.url, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=other_end, timeout=60)
    assert b"Read 0 of 1 GPUs" in os.read(terminal, 4096)
    assert json.loads(done.stdout)["gpus"] == 1
    os.close(terminal)
    os.close(other_end)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--by=team"], "team not in"),
        (["--since=7"], "--since: `7` is not a time"),
        (["--since=1h", "--until=2h"], "--since must be before --until"),
        (["--price=2,50"], "`2,50` is not a price"),
        (['--select=a"}=b'], "is not LABEL=VALUE"),
        (["--prometheus=127.0.0.1:9090"], "starts with http://"),
        (["--prometheus=http://ann:secret@127.0.0.1"], "a password does not go in the URL"),
        (["--prometheus.user=ann"], "goes with --prometheus.password-file"),
        (["--prometheus.ca-file={folder}/token"], "https://"),
        (["--prometheus.token-file={folder}/token"], "leave out the word Bearer"),
        (["--prometheus.token-file={folder}/wide"], "UTF-16"),
    ],
)
def test_misuse_is_refused_with_its_cause(store, tmp_path, flags, words):
    (tmp_path / "token").write_text("Bearer secret")
    (tmp_path / "wide").write_text("secret", encoding="utf-16")
    done = gpumeter("report", "--prometheus", store.url, *(flag.replace("{folder}", str(tmp_path)) for flag in flags))
    assert (done.returncode, words in done.stderr, "secret" in done.stderr) == (2, True, False), done.stderr
