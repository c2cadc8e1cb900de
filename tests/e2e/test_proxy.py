"""A cell's requests through a real proxy, proxy.py."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import Cell
from guest_web import TOKEN, web_server
from mcp_clients import running, wait_for
from native_web import serve
from shell_skill import line

pytestmark = [
    pytest.mark.usefixtures("python_cell"),
    pytest.mark.parametrize("flags", [[], ["--native"]], ids=["wasm", "native"]),
]


@dataclass
class Proxy:
    address: str
    log: Path

    def saw(self, words: str) -> bool:
        return bool(wait_for(lambda: words in self.log.read_text()))


@pytest.fixture
def proxy(cell: Cell) -> Iterator[Proxy]:
    port, log = cell.write(cell.user / "port", ""), cell.write(cell.user / "proxy.log", "")
    options = ["--hostname=127.0.0.1", "--port=0", "--num-workers=1", "--num-acceptors=1", "--basic-auth=me:p@ss"]
    with running(cell, sys.executable, "-m", "proxy", *options, f"--port-file={port}", f"--log-file={log}"):
        address = f"127.0.0.1:{wait_for(port.read_text).strip()}"
        cell.env |= dict.fromkeys(("HTTPS_PROXY", "http_proxy"), f"http://me:p%40ss@{address}")
        yield Proxy(address, log)


def test_https_is_tunnelled_with_its_secret_inside(cell: Cell, proxy: Proxy, flags: list[str]) -> None:
    with serve(cell.user) as site:
        cell.env |= {"SSL_CERT_FILE": str(site.authority), "API_TOKEN": TOKEN}
        grants = [*site.grant, "--net", f"[::1]:{site.port}", "--secret", f"API_TOKEN@{site.url}", *flags]
        grants += ["--env", "HTTPS_PROXY"]
        ran = line(
            cell, f'curl -sf -H "Authorization: $API_TOKEN" {site.url}/whoami; env | grep -ic proxy', *grants, code=1
        )
    assert (ran.stdout, site.seen) == ("you are skillcell-secret.API_TOKEN.0\n", [("/whoami", TOKEN)])
    assert proxy.saw(f"CONNECT localhost:{site.port}")


def test_the_same_checks_hold(cell: Cell, proxy: Proxy, flags: list[str]) -> None:
    with web_server() as web:
        by_name = web.url.replace("127.0.0.1", "localhost")
        refused = line(cell, f"curl -s {by_name}/hello", "--net", by_name, *flags, code=None)
        assert "a private address that the policy does not name" in refused.stderr
        ways = [("-d a", "hello"), ("", "echo"), ("-X TRACE", "hello"), ("", "hello")]
        requests = "; ".join(f"curl -s {options} {web.url}/{path}" for options, path in ways)
        ran = line(cell, requests, "--net", f"GET,TRACE {web.url}/hello", *flags)
    assert (ran.stdout, ran.stderr.count("denied:"), len(web.seen)) == ("hello", 3, 1)
    assert proxy.saw("GET 127.0.0.1")
    assert proxy.log.read_text().count(web.url.removeprefix("http://")) == 1


@pytest.mark.parametrize(
    ("exceptions", "is_direct"),
    [
        ("a.test, 127.0.0.1", True),
        ("127.0.0.0/8", True),
        ("*", True),
        ("127.0.0.1:PORT", True),
        ("127.0.0.1:1", False),
        ("*.test", False),
    ],
)
def test_no_proxy(cell: Cell, proxy: Proxy, flags: list[str], exceptions: str, is_direct: bool) -> None:
    with web_server() as web:
        cell.env |= {"http_proxy": proxy.address, "NO_PROXY": exceptions.replace("PORT", web.url.rpartition(":")[2])}
        ran = line(cell, f"curl -sf {web.url}/hello", "--net", web.url, *flags, code=None)
    assert (ran.stdout == "hello", "answered 407" in ran.stderr) == (is_direct, not is_direct)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("http://me:wrong-password@PROXY", "answered 407 Proxy Authentication Required"),
        ("socks5://me:wrong-password@PROXY", "HTTPS_PROXY is not an address such as"),
        ("http://me:wrong-password@PROXY oops", "HTTPS_PROXY is not an address such as"),
    ],
)
def test_a_proxy_that_fails_is_named_and_never_gone_round(
    cell: Cell, proxy: Proxy, flags: list[str], value: str, words: str
) -> None:
    with serve(cell.user) as site:
        cell.env |= {"HTTPS_PROXY": value.replace("PROXY", proxy.address), "SSL_CERT_FILE": str(site.authority)}
        ran = line(cell, f"curl -sf https://127.0.0.1:{site.port}/whoami", *site.grant, *flags, code=None)
    assert words in ran.stderr and "wrong-password" not in ran.stderr
    assert site.seen == []
