"""urllib and requests go through the host's HTTP."""

import base64
from collections.abc import Iterator

import pytest
from conftest import Cell
from guest_web import PLACEHOLDER, TOKEN, Web, certificate, web_server
from python_skill import script

# Each defines `get(url, headers)`, which gives the body as text.
CLIENTS = {
    "urllib": "from urllib.request import *\n"
    "get = lambda url, headers: urlopen(Request(url, headers=headers)).read().decode()\n",
    "requests": "import requests\nget = lambda url, headers: requests.get(url, headers=headers).text\n",
}
BEARER = "import os, sys\nprint(get(sys.argv[1], {'Authorization': 'Bearer ' + os.getenv('API_TOKEN', '')}))"


@pytest.fixture
def web(python_cell: Cell) -> Iterator[Web]:
    python_cell.env["API_TOKEN"] = TOKEN
    with web_server() as server:
        yield server


@pytest.fixture(params=CLIENTS)
def fetch(request: pytest.FixtureRequest) -> str:
    """A script that prints what its argument answers to a bearer token."""
    return CLIENTS[request.param] + BEARER


def with_secret(web: Web) -> tuple[str, ...]:
    return "--net", web.url, "--secret", f"API_TOKEN@{web.url}"


def test_bodies_statuses_and_timeouts(python_cell: Cell, web: Web) -> None:
    source = """
        import sys, urllib.error, urllib.request, requests
        base = sys.argv[1]
        print(len(urllib.request.urlopen(base + "/echo", b"x" * 300_000).read()))
        try: urllib.request.urlopen(base + "/absent")
        except urllib.error.HTTPError as error: print(error.code, error.read())
        with requests.Session() as session:
            print(session.post(base + "/echo", json={"a": 1}).json(), session.get(base + "/gzip").text)
            print(session.get(base + "/redirect?/hello").text)
        try: requests.get(base + "/never", timeout=0.05)
        except requests.Timeout: print("timed out")
    """
    ran = script(python_cell, source, "--net", web.url, "--", web.url)
    assert (ran.stdout, ran.stderr) == ("300000\n404 b'absent'\n{'a': 1} unpacked\nhello\ntimed out\n", "")


def test_a_host_needs_a_grant(python_cell: Cell, web: Web, fetch: str) -> None:
    [denial] = script(python_cell, fetch, "--json", "--", f"{web.url}/hello", code=1).json["denials"]
    assert f"--net {web.url}" in denial["hint"] and web.seen == []
    assert script(python_cell, fetch, "--net", web.url, "--", f"{web.url}/hello").stdout == "hello\n"


def test_https_to_a_server_that_the_host_trusts(python_cell: Cell, fetch: str) -> None:
    trusted = certificate(python_cell.user)
    with web_server(trusted) as secure:
        arguments = ("--net", secure.url, "--", f"{secure.url}/hello")
        assert "certificate" in script(python_cell, fetch, *arguments, code=1).stderr.lower()
        assert secure.seen == []
        python_cell.env["SSL_CERT_FILE"] = str(trusted)
        ran = script(python_cell, fetch, *arguments)
    assert (ran.stdout, ran.stderr) == ("hello\n", "")


def test_a_redirect_is_checked_again(python_cell: Cell, web: Web, fetch: str) -> None:
    with web_server() as other:
        url = f"{web.url}/redirect?{other.url}/hello"
        assert f"--net {other.url}" in script(python_cell, fetch, "--net", web.url, "--", url, code=1).stderr
        assert other.seen == []
        assert script(python_cell, fetch, "--net", web.url, "--net", other.url, "--", url).stdout == "hello\n"


def test_a_secret_reaches_its_host_and_never_the_script(python_cell: Cell, web: Web, fetch: str) -> None:
    ran = script(python_cell, fetch, *with_secret(web), "--", f"{web.url}/whoami")
    assert ran.stdout == f"you are Bearer {PLACEHOLDER}\n"
    assert web.seen == [("/whoami", f"Bearer {TOKEN}")]
    assert TOKEN not in (python_cell.home / "store/audit.jsonl").read_text()


def test_a_secret_goes_to_no_other_granted_host(python_cell: Cell, web: Web, fetch: str) -> None:
    with web_server() as other:
        ran = script(python_cell, fetch, *with_secret(web), "--net", other.url, "--json", "--", other.url, code=1)
    assert "API_TOKEN" in ran.json["denials"][0]["message"] and other.seen == []


def test_a_secret_in_basic_authentication(python_cell: Cell, web: Web) -> None:
    source = f"import os, requests; print(requests.get('{web.url}/whoami', auth=('me', os.environ['API_TOKEN'])).text)"
    ran = script(python_cell, source, *with_secret(web))
    real, seen = (base64.b64encode(f"me:{value}".encode()).decode() for value in (TOKEN, PLACEHOLDER))
    assert (web.seen, ran.stdout) == ([("/whoami", f"Basic {real}")], f"you are Basic {seen}\n")


def test_a_secret_in_the_query_needs_the_policys_word(python_cell: Cell, web: Web) -> None:
    source = f"import os, requests; requests.get('{web.url}/hello', params={{'key': os.environ['API_TOKEN']}})"
    assert "query" in script(python_cell, source, *with_secret(web), "--json", code=1).json["denials"][0]["hint"]
    policy = f"defaults:\n  net: ['{web.url}']\n  secrets: {{ API_TOKEN: {{ hosts: ['{web.url}'], query: true }} }}"
    python_cell.write(python_cell.home / "policy.yaml", policy)
    script(python_cell, source)
    assert web.seen == [(f"/hello?key={TOKEN}", None)]


def test_a_placeholder_in_a_body_is_a_denial(python_cell: Cell, web: Web) -> None:
    source = f"import os, requests; requests.post('{web.url}/echo', data=os.environ['API_TOKEN'])"
    assert len(script(python_cell, source, *with_secret(web), "--json", code=1).json["denials"]) == 1
    assert web.seen == []


def test_waiting_for_an_answer_spends_the_calls_time(python_cell: Cell, web: Web) -> None:
    source = f"import requests; requests.get('{web.url}/never')"
    ran = script(python_cell, source, "--net", web.url, "--timeout", "500ms", "--json", code=125)
    assert ran.json["error"]["kind"] == "limit"


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ("requests.get(url, verify=False)", "opts out"),
        ("urlopen(url, context=ssl._create_unverified_context())", "opts out"),
        ("requests.get(url, verify=__file__)", "its own certificate authority"),
        ("urlopen(url, context=ssl.create_default_context(cafile=__file__))", "its own certificate authority"),
        ("requests.get(url, cert=__file__)", "client certificate"),
        ("requests.get(url, headers={'Host': 'other.test'})", "`Host` header"),
        ("requests.get(url, proxies={'https': url.replace('https', 'http')})", "its own proxy"),
    ],
)
def test_a_setting_that_the_host_cannot_follow_stops_the_run(python_cell: Cell, request_: str, reason: str) -> None:
    source = f"import requests, ssl, sys\nfrom urllib.request import urlopen\nurl = sys.argv[1]\n{request_}"
    with web_server(certificate(python_cell.user)) as secure:
        assert reason in script(python_cell, source, "--net", secure.url, "--", secure.url, code=125).stderr
        assert secure.seen == []


def test_a_request_goes_though_its_answer_is_never_read(python_cell: Cell, web: Web) -> None:
    source = """
        import http.client, sys
        closed, left = (http.client.HTTPConnection(sys.argv[1].removeprefix("http://")) for _ in range(2))
        closed.request("POST", "/echo", b"a")
        closed.close()
        left.request("GET", "/hello")
    """
    script(python_cell, source, "--net", web.url, "--", web.url)
    assert web.seen == [("/echo", None), ("/hello", None)]


def test_a_slow_request_spends_only_its_own_threads_time(python_cell: Cell, web: Web) -> None:
    source = """
        import requests, signal, sys
        from concurrent.futures import ThreadPoolExecutor, as_completed, wait
        def get(seconds):
            try: requests.get(sys.argv[1] + "/never", timeout=seconds)
            except requests.Timeout: return seconds
        with ThreadPoolExecutor(8) as pool:
            print(len(list(as_completed([pool.submit(get, 0.2) for _ in range(8)], timeout=1.2))))
            print(len(wait([pool.submit(get, 0.4)], timeout=0.1).done))
        signal.signal(signal.SIGALRM, lambda *_: sys.exit(print("rang")))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        get(30)
    """
    assert script(python_cell, source, "--net", web.url, "--", web.url).stdout == "8\n0\nrang\n"


def test_an_alarm_at_any_point_of_a_request_reaches_the_script(python_cell: Cell, web: Web) -> None:
    source = """
        import requests, signal, sys
        class Rang(BaseException): pass
        def ring(*_): raise Rang
        signal.signal(signal.SIGALRM, ring)
        caught = 0
        for step in range(1, 201):
            try:
                signal.setitimer(signal.ITIMER_REAL, step * 0.00005)
                requests.get(sys.argv[1] + "/never", timeout=0.5)
            except Rang: caught += 1
            except requests.Timeout: pass
        # As in python3, one that rings inside a finalizer is lost.
        print(caught > 190)
    """
    assert script(python_cell, source, "--net", web.url, "--", web.url).stdout == "True\n"
