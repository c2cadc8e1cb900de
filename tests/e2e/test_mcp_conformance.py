"""The server scenarios of @modelcontextprotocol/conformance that apply. tests/README.md says why the others do not."""

import json
import subprocess

from conftest import NODE_MODULES, Cell
from gateway_servers import gateway
from mcp_clients import http_server, listening, script

APPLY = """
server-initialize ping tools-list resources-list prompts-list
server-sse-multiple-streams dns-rebinding-protection
tools-call-simple-text tools-call-image tools-call-audio tools-call-embedded-resource
tools-call-mixed-content tools-call-error tools-call-with-progress
"""


def test_the_scenarios_that_apply(cell: Cell) -> None:
    # The scenarios call tools by fixed bare names, which an upstream supplies.
    gateway(cell, "fixtures").cell.run("refresh")
    suite = NODE_MODULES / "@modelcontextprotocol/conformance/dist/index.js"
    with http_server(cell) as url, listening(cell, "node", script(cell, "proxy.mjs"), url) as proxy:
        command = ["node", str(suite), "server", "--url", proxy, "--output-dir", "results"]
        subprocess.run(command, cwd=cell.project, env=cell.env, capture_output=True, timeout=300)
    for scenario in APPLY.split():
        [file] = cell.project.glob(f"results/server-{scenario}-2*/checks.json")
        checks = json.loads(file.read_text())
        assert {check["status"] for check in checks} - {"INFO"} == {"SUCCESS"}, checks
