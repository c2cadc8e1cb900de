"""Codex as its desktop app drives it, with a user who answers each form: `agent_codex_app.py ANSWER FORMS CODEX...`."""

import json
import subprocess
import sys
from pathlib import Path


def main() -> int:
    answer, forms, *codex = sys.argv[1:]
    server = subprocess.Popen([*codex, "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert server.stdout

    def send(**message: object) -> None:
        print(json.dumps(message), file=server.stdin, flush=True)

    send(id="hello", method="initialize", params={"clientInfo": {"name": "test", "version": "1"}})
    for line in server.stdout:
        print(line, end="", flush=True)
        match json.loads(line):
            case {"id": "hello"}:
                send(method="initialized")
                send(
                    id="thread", method="thread/start", params={"cwd": str(Path.cwd()), "approvalPolicy": "on-request"}
                )
            case {"id": "thread", "result": {"thread": {"id": thread}}}:
                prompt = [{"type": "text", "text": "Hello."}]
                send(id="turn", method="turn/start", params={"threadId": thread, "input": prompt})
            case {"id": request, "method": "mcpServer/elicitation/request", "params": form}:
                with open(forms, "a") as file:
                    print(json.dumps(form), file=file)
                send(id=request, result={"action": "accept", "content": {"answer": answer}})
            case {"method": "turn/completed"}:
                server.terminate()
                return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
