"""Sources that can be made to misbehave. tests/rigs has the real ones."""

import concurrent.futures
import ctypes
import http.server
import json
import os
import queue
import socketserver
import ssl
import threading
import urllib.parse

import grpc

from tools.certificates import make_certificate
from tools.protobuf import field


def bcrypt(password, cost=4, kind="2y"):
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(password.encode(), f"${kind}${cost:02}${os.urandom(11).hex()}".encode()).decode()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.close_connection = True
        try:
            self.server.fake.answer(self)
        except OSError:
            pass

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *_):
        pass

    def begin(self, status):
        self.send_response(status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def reply(self, status, body):
        self.begin(status)
        self.chunk(body.encode() if isinstance(body, str) else json.dumps(body).encode())
        self.chunk(b"")


class Fake:
    def serve(self, server):
        self.server, server.fake, server.daemon_threads = server, self, True
        self.stopping = threading.Event()
        self.requests = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.server.shutdown()
        self.server.server_close()


class Impostor(Fake):
    """Gives one body for every path."""

    def __init__(self, body):
        self.body = body
        self.serve(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        self.address = f"127.0.0.1:{self.server.server_address[1]}"

    def answer(self, request):
        request.begin(200)
        request.chunk(self.body)
        request.chunk(b"")


class Docker(Fake):
    def __init__(self, path, containers):
        self.containers, self.hangs = containers, False
        path.parent.mkdir(parents=True, exist_ok=True)
        self.serve(socketserver.ThreadingUnixStreamServer(str(path), Handler))

    def answer(self, request):
        self.requests.append(request.path)
        if self.hangs:
            self.stopping.wait(20)
            return
        record = self.containers.get(request.path.split("/")[2])
        request.reply(200 if record else 404, record or {"message": "No such container"})


class ApiServer(Fake):
    """Lists in pages, of which the first is empty. A watch is sent what is put in `events`, and None ends it."""

    def __init__(self, folder, pods=(), names="IP:127.0.0.1", client_certificate=None):
        self.pods, self.slices, self.token, self.status, self.expired_tokens = list(pods), None, "first", 200, 0
        self.events, self.config_maps, self.own_node = queue.Queue(), {}, None
        self.certificate, key = make_certificate(folder, "api", names)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        if client_certificate:
            context.verify_mode, self.token = ssl.CERT_REQUIRED, None
            context.load_verify_locations(client_certificate)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        self.port = server.server_address[1]
        self.serve(server)

    def kubeconfig(self, folder):
        (folder / "kubeconfig").write_text(
            json.dumps(
                {
                    "current-context": "c",
                    "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
                    "clusters": [
                        {
                            "name": "c",
                            "cluster": {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": "api.crt"},
                        }
                    ],
                    "users": [{"name": "u", "user": {"token": "first"}}],
                }
            )
        )
        return [f"--kubeconfig={folder / 'kubeconfig'}", "--node-name=n1"]

    def answer(self, request):
        url = urllib.parse.urlsplit(request.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        self.requests.append({"path": url.path, **query})
        if request.headers["Authorization"] != (self.token and f"Bearer {self.token}"):
            request.reply(401, {})
        elif self.status != 200:
            request.reply(self.status, {})
        elif "/configmaps/" in url.path:
            data = self.config_maps.get(url.path.removeprefix("/api/v1/namespaces/").replace("/configmaps/", ":"))
            request.reply(404 if data is None else 200, {"data": data})
        elif query.get("fieldSelector", "").startswith("metadata.name="):
            request.reply(200, {"items": [{"spec": {"nodeName": self.own_node}}] if self.own_node else []})
        elif url.path != "/api/v1/pods":
            known = self.slices is not None and "/v1beta1/" in url.path
            request.reply(200 if known else 404, {"metadata": {}, "items": self.slices})
        elif "watch" in query:
            self.watch(request)
        elif "continue" in query and self.expired_tokens:
            self.expired_tokens -= 1
            request.reply(410, {})
        else:
            start = int(query.get("continue", "+ 0")[2:])
            end = start + int(query["limit"]) if "continue" in query else 0
            token = f"+ {end}" if end < len(self.pods) else ""
            request.reply(
                200, {"metadata": {"resourceVersion": "10", "continue": token}, "items": self.pods[start:end]}
            )

    def watch(self, request):
        request.begin(200)
        while not self.stopping.is_set():
            try:
                event = self.events.get(timeout=0.05)
            except queue.Empty:
                continue
            if event is None:
                break
            line = json.dumps(event).encode() + b"\n"
            request.chunk(line[:9])
            request.chunk(line[9:])
        request.chunk(b"")

    def watches(self):
        return [request["resourceVersion"] for request in self.requests if "watch" in request]


def holding(name, *ids, resource="nvidia.com/gpu", claims=()):
    """One PodResources entry, with an entry for each id as the kubelet has it, and a field that is to be skipped."""
    devices = [field(2, field(1, resource), field(2, one)) for one in ids]
    dynamic = [
        field(
            5, field(2, f"{name}-claim"), field(3, "team"), field(4, field(2, driver), field(3, "n1"), field(4, device))
        )
        for driver, device in claims
    ]
    return field(1, field(1, name), field(2, "team"), field(3, field(1, "main"), b"\x18\x01", *devices, *dynamic))


class Kubelet:
    def __init__(self, path, reply):
        self.reply, self.released = reply, threading.Event()
        self.released.set()
        self.server = grpc.server(
            concurrent.futures.ThreadPoolExecutor(4),
            [
                grpc.method_handlers_generic_handler(
                    "v1.PodResourcesLister", {"List": grpc.unary_unary_rpc_method_handler(self.list)}
                )
            ],
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        self.server.add_insecure_port(f"unix://{path}")
        self.server.start()

    def list(self, _request, context):
        self.released.wait(30)
        if self.reply is None:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "too many requests")
        return self.reply

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.released.set()
        self.server.stop(0).wait()
