"""A loopback HTTPS server under a test authority, with files to serve and bodies that come in pieces."""

import hashlib
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PATIENCE = 20


@dataclass
class Site:
    folder: Path
    authority: Path
    port: int = 0
    # The path and the Authorization header of each request.
    seen: list[tuple[str, str | None]] = field(default_factory=list)
    go_on: threading.Event = field(default_factory=threading.Event)

    @property
    def url(self) -> str:
        return f"https://localhost:{self.port}"

    @property
    def grant(self) -> list[str]:
        return ["--net", self.url, "--net", f"https://127.0.0.1:{self.port}"]


def issue(top: Path) -> ssl.SSLContext:
    """Leave the authority in `authority.crt`, and give a server's context."""
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2"
    of_server = "-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE"
    names = "-addext subjectAltName=DNS:localhost,IP:127.0.0.1"
    for name, more in (("authority", ""), ("server", f"{of_server} {names}")):
        command = f"{new} -subj /CN={name} -out {name}.crt -keyout {name}.key {more}"
        subprocess.run(command.split(), cwd=top, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(top / "server.crt", top / "server.key")
    return context


@contextmanager
def serve(top: Path, secure: bool = True) -> Iterator[Site]:
    """Serve the files of `site`, /in-two-parts and /whoami, and answer a POST with its digest."""
    site = Site(top / "site", top / "authority.crt")
    site.folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args: Any) -> None:
            super().__init__(*args, directory=str(site.folder))

        def do_GET(self) -> None:
            site.seen.append((self.path, self.headers["Authorization"]))
            if self.path == "/in-two-parts":
                self.start(b"first\n")
                self.wfile.write(b"second\n" if site.go_on.wait(PATIENCE) else b"too late\n")
            elif self.path == "/whoami":
                answer = f"you are {self.headers['Authorization']}".encode()
                self.start(b"", len(answer), answer.decode())
                for byte in answer:
                    self.wfile.write(bytes([byte]))
                    time.sleep(0.002)
            else:
                super().do_GET()

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.start(hashlib.sha256(body).hexdigest().encode())

        def start(self, first: bytes, length: int | None = None, reason: str | None = None) -> None:
            self.send_response(200, reason)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(first)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if secure:
            server.socket = issue(top).wrap_socket(server.socket, server_side=True)
        site.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.go_on.set()
            server.shutdown()
