"""What `setup embeddings` asks a model hub for."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from conftest import Cell


def test_it_asks_for_a_fixed_revision_and_keeps_no_other_bytes(cell: Cell) -> None:
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        cell.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
        said = cell.run("setup", "embeddings", code=1).stderr
        hub.shutdown()
    assert re.fullmatch(r"/sentence-transformers/all-MiniLM-L6-v2/resolve/[0-9a-f]{40}/config\.json", *asked)
    assert "is not the file that skillcell pins" in said
    assert list(cell.home.rglob("config.json")) == []
