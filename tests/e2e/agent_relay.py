"""The first process in an agent's sandbox: `agent_relay.py SECONDS LOG COMMAND...`.

It runs the agent and listens where the agent expects its model. The sandbox has a network of its own, so each request
goes to the test as a line of JSON on standard output, and the answer comes back as one on standard input.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Each sandbox has its own loopback, so they can all use the same port.
PORT = 8642
MODEL_URL = f"http://127.0.0.1:{PORT}"

one_at_a_time = threading.Lock()


class Relay(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with one_at_a_time:
            print(json.dumps({"path": self.path, "body": body}), flush=True)
            events = json.loads(sys.stdin.readline())
        if events is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(events.encode())


def main() -> int:
    seconds, log_path, *command = sys.argv[1:]
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Relay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with open(log_path, "a") as log:
        ended = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=int(seconds))
    return ended.returncode


if __name__ == "__main__":
    sys.exit(main())
