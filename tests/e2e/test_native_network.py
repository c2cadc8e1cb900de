"""Real clients in a native cell reach granted hosts with no settings of the user's."""

import hashlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import BINARY, Cell
from guest_web import PLACEHOLDER, TOKEN
from mcp_clients import running
from native_support import git, native, report
from native_web import Site, serve
from package_makers import npm_package, wheel
from python_skill import demo

GO = """package main

import (
	"io"
	"net/http"
	"os"
)

func main() {
	answer, err := http.Get(os.Args[1])
	if err != nil {
		panic(err)
	}
	io.Copy(os.Stdout, answer.Body)
}
"""

CLIENTS = {
    "curl": "curl -sSf $1/hello",
    "urllib": """python3 -c "import urllib.request as r; print(r.urlopen('$1/hello').read().decode())" """,
    "strict urllib": """python3.14 -c "import urllib.request as r; print(r.urlopen('$1/hello').read().decode())" """,
    "requests": """python3 -c "import certifi, requests
print(requests.get('$1/hello', verify=certifi.where()).text)" """,
    "urllib3": """python3 -c "import urllib3; print(urllib3.request('GET', '$1/hello').data.decode())" """,
    "fetch": """node -e "fetch('$1/hello').then(answer => answer.text()).then(console.log)" """,
    "https": """node -e "require('https').get('$1/hello', answer => answer.pipe(process.stdout))" """,
    "git": "git clone -q $1/repository.git /tmp/clone && cat /tmp/clone/hello",
    "pip": "cd /scratch && pip install -qt . --no-index -f $1/wheels/ greeting && python -c 'import greeting'",
    "npm": """cd /scratch && npm install --silent --registry $1 greeting && node -e "require('greeting')" """,
    "go": "./client $1/hello",
}


@pytest.fixture
def site(python_cell: Cell, tmp_path: Path) -> Iterator[Site]:
    with serve(tmp_path) as site:
        python_cell.env |= {"SSL_CERT_FILE": str(site.authority), "API_TOKEN": TOKEN}
        (site.folder / "hello").write_text("hello")
        yield site


def prepare(cell: Cell, site: Site, client: str) -> None:
    wheel(site.folder / "wheels", "greeting", "print('hello')")
    npm_package(site.folder, site.url, "greeting", "console.log('hello')")
    if client == "git":
        cell.write("hello", "hello")
        bare = str(site.folder / "repository.git")
        commit = ["-c", "user.name=n", "-c", "user.email=n@example.com", "commit", "-m", "first"]
        for words in (
            ["init"],
            ["add", "hello"],
            commit,
            ["clone", "--bare", ".", bare],
            ["-C", bare, "update-server-info"],
        ):
            git(cell, *words)
    if client == "go":
        build = ["go", "build", "-o", "client", str(cell.write("client.go", GO))]
        subprocess.run(
            build, cwd=cell.project, env={**cell.env, "CGO_ENABLED": "0", "GOTOOLCHAIN": "local"}, check=True
        )


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_reaches_a_granted_host_and_no_other(python_cell: Cell, site: Site, client: str) -> None:
    prepare(python_cell, site, client)
    refused = report(python_cell, CLIENTS[client], "--read", ".", "--", site.url, code=None)
    assert refused["exit_code"] not in (0, 125) and site.seen == []
    assert any(str(site.port) in denial["hint"] for denial in refused["denials"])

    allowed = report(python_cell, CLIENTS[client], "--read", ".", *site.grant, "--", site.url)
    assert (allowed["stdout"].strip(), allowed["denials"]) == ("hello", [])


def test_a_certificate_that_the_machine_does_not_trust_is_not_passed_off_as_good(python_cell: Cell, site: Site) -> None:
    del python_cell.env["SSL_CERT_FILE"]
    result = report(python_cell, f"curl -sk {site.url}/hello", *site.grant, code=None)
    assert result["exit_code"] != 0 and site.seen == []
    assert "does not trust its certificate" in result["hints"][0]


def test_an_answer_reaches_the_program_before_it_has_ended(python_cell: Cell, site: Site) -> None:
    secret = ("--secret", f"API_TOKEN@{site.url}")
    words = [
        "exec",
        demo(python_cell, {}),
        "--native",
        *site.grant,
        *secret,
        "--command",
        f"curl -sN {site.url}/in-two-parts",
    ]
    with running(python_cell, BINARY, *words, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline() == b"first\n"
        site.go_on.set()
        assert process.stdout.read() == b"second\n"


def test_large_bodies_pass_both_ways_in_little_memory(python_cell: Cell, site: Site) -> None:
    large = bytes(range(256)) * 400_000
    (site.folder / "large").write_bytes(large)
    python_cell.write(python_cell.home / "policy.yaml", "defaults: {limits: {http: 1GiB}}")
    command = f"curl -s {site.url}/large > /tmp/large && curl -s -X POST -T /tmp/large {site.url}/sum; echo; read"
    words = ["exec", demo(python_cell, {}), "--native", *site.grant, "--command", command]
    with running(python_cell, BINARY, *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline().decode().strip() == hashlib.sha256(large).hexdigest()
        status = Path(f"/proc/{process.pid}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) * 1024 < len(large) * 0.8


def test_a_secret_that_comes_back_byte_by_byte_is_still_taken_out(python_cell: Cell, site: Site) -> None:
    command = f'curl -sSi -H "Authorization: Bearer $API_TOKEN" {site.url}/whoami'
    ran = native(python_cell, command, *site.grant, "--secret", f"API_TOKEN@{site.url}")
    assert ran.stdout.endswith(f"you are Bearer {PLACEHOLDER}") and TOKEN not in ran.stdout
    assert site.seen == [("/whoami", f"Bearer {TOKEN}")]


def test_a_server_of_the_cells_own_is_reached_with_no_grant(cell: Cell) -> None:
    command = "cd /skill; python3 -m http.server 8000 2>/dev/null >&2 & "
    command += "until curl -sf localhost:8000/SKILL.md; do sleep 0.02; done; kill %1"
    result = report(cell, command)
    assert "name: demo" in result["stdout"] and result["denials"] == []
