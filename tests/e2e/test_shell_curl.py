"""curl goes through the host's HTTP, and prints what the real one prints."""

import base64
import subprocess
from collections.abc import Iterator

import pytest
from conftest import Cell
from guest_web import PLACEHOLDER, TOKEN, Web, certificate, web_server
from shell_runs import GNU
from shell_skill import line

LINES = [
    "curl -s $U/hello $U/hello",
    "curl -sS $U/absent; curl -sf $U/absent; echo $?; curl -s --fail-with-body $U/absent; echo $?",
    "curl -s -o /dev/null -w '%{http_code} %{size_download}\\n' $U/absent",
    "curl -s -o /dev/null -w '%{http_code} %{redirect_url}' $U/redirect?/hello; curl -sL $U/redirect?/hello",
    "curl -s -d a=1 -d @in.txt --data-urlencode 'q=a b&c' $U/echo",
    "curl -s -X PUT -H 'Content-Type: text/plain' --data-binary @in.txt $U/echo; curl -s --json '{}' $U/echo",
    "echo piped | curl -s -d @- $U/echo; curl -s -T in.txt $U/echo",
    "curl -sG -d a=1 -o /dev/null -w '%{url_effective}' $U/hello",
    "curl -s -F a=1 -F f=@in.txt $U/echo | grep -v '^--'",
    "curl -s -u me:word $U/whoami; curl -s -H 'Authorization: Token x' $U/whoami",
    "curl -s --compressed $U/gzip",
    "curl -sO $U/hello; curl -s --create-dirs -o a/b $U/hello; cat hello a/b; rm -r hello a",
    "curl -si $U/hello | grep -i '^content-length' | tr A-Z a-z; curl -s -D - -o /dev/null $U/absent | grep -c 404",
    "curl -s -m 0.1 $U/never; echo $?",
]


@pytest.fixture
def web(python_cell: Cell) -> Iterator[Web]:
    with web_server() as server:
        python_cell.env |= {"API_TOKEN": TOKEN, "U": server.url}
        yield server


@pytest.mark.parametrize("command", LINES)
def test_the_common_flags(python_cell: Cell, web: Web, command: str) -> None:
    python_cell.write("in.txt", "two\nlines\n")
    env = {"PATH": str(GNU / "bin"), "U": web.url}
    real = subprocess.run([GNU / "bin/bash", "-c", command], capture_output=True, cwd=python_cell.project, env=env)
    asked = list(web.seen)
    ran = line(python_cell, command, "--write", ".", "--net", web.url, "--env", "U")
    assert real.stdout and ran.stdout == real.stdout.decode(), ran.stderr
    assert web.seen == asked * 2


def test_a_host_needs_a_grant_after_a_redirect_too(python_cell: Cell, web: Web) -> None:
    with web_server() as other:
        for url in (other.url, f"{web.url}/redirect?{other.url}/hello"):
            result = line(python_cell, f"curl -L {url}", "--net", web.url, "--json", code=None).json
            assert result["exit_code"] != 0 and f"--net {other.url}" in result["denials"][0]["hint"]
        assert other.seen == []


def test_a_secret_reaches_its_host_and_never_the_shell(python_cell: Cell, web: Web) -> None:
    both = f'curl -s -H "Authorization: Bearer $API_TOKEN" {web.url}/whoami; curl -su "me:$API_TOKEN" {web.url}/hello'
    ran = line(python_cell, both, "--net", web.url, "--secret", f"API_TOKEN@{web.url}")
    assert ran.stdout == f"you are Bearer {PLACEHOLDER}hello"
    basic = base64.b64encode(f"me:{TOKEN}".encode()).decode()
    assert web.seen == [("/whoami", f"Bearer {TOKEN}"), ("/hello", f"Basic {basic}")]


def test_certificates_are_always_checked(python_cell: Cell) -> None:
    trusted = certificate(python_cell.user)
    with web_server(trusted) as secure:
        for flags, said in (("-sS", "certificate"), ("-k", "-k")):
            ran = line(python_cell, f"curl {flags} {secure.url}/hello", "--net", secure.url, code=None)
            assert ran.code != 0 and said in ran.stderr.lower()
        assert secure.seen == []
        python_cell.env["SSL_CERT_FILE"] = str(trusted)
        assert line(python_cell, f"curl -s {secure.url}/hello", "--net", secure.url).stdout == "hello"
